"""The part of a search that is particular to tables and arrays."""
