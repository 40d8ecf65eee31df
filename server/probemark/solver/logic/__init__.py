"""Formulas over unbounded integers, and the solvers that decide them. Knows nothing of Python programs."""
