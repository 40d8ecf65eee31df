"""Tells how two tables differ, and lays out the few rows that show it."""
