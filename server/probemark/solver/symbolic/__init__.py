"""Reads Python code as a formula: every path at once, merged where paths meet. It never runs the code."""
