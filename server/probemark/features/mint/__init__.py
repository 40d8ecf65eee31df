"""Writes a function or a class by asking only where candidate implementations disagree."""
