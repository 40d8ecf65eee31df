"""Proves that two versions agree, or finds the input on which they do not, with a solver."""
