"""Prints results, errors and progress."""
