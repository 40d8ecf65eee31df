"""Policies in words and JSON."""
