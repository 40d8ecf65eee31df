"""Address, search, comparison and verdict. Knows no editor and prints nothing."""
