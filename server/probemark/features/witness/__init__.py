"""Pins results as witnesses, finds inputs that reach more code, and exports witnesses as tests."""
