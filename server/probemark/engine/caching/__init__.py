"""Keeps results for as long as all that they depended on stays the same."""
