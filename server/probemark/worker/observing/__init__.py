"""Turns what a call returned, raised, changed and reached into plain data."""
