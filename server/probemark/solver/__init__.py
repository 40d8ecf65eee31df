"""Reasons about two versions of a function with Z3, in a process of its own. It never runs them."""
