"""The inline wizard: minting a stub in an editor."""
