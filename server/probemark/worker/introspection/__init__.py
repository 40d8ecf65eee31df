"""Reads modules, classes and functions without running any of their code."""
