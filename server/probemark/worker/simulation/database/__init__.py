"""The scratch databases."""
