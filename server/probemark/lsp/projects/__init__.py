"""Follows each open project: takes a snapshot on save, checks it, and publishes the results."""
