"""Reads from an edit which inputs could tell the versions apart."""
