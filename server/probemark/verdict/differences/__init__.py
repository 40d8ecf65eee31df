"""Turns a mismatch into a difference that repeats, with an input that shows it."""
