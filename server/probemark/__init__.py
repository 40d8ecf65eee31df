"""Tells whether an edit changed what Python code does. The command line and the protocol are the public surface."""

__version__ = "0.1.0"
