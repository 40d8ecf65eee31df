"""The integer subset of C, translated into Python that wraps as `gcc -fwrapv` does."""
