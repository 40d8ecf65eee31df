"""Reads the tables and arrays of pandas, polars and numpy, and those in files. It imports none of them itself."""
