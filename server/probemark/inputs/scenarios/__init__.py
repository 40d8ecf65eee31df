"""Grows scenarios from what code asks for: rows from its queries, replies and requests from what it reads of them."""
