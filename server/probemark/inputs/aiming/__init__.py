"""Varies working inputs towards the edit's clues: the sizes, keys, errors, types and texts that chance would miss."""
