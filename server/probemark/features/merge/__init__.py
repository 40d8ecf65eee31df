"""Checks that a merge keeps what both of its branches did."""
