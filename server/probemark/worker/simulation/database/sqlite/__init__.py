"""Scratch databases that are SQLite in memory."""
