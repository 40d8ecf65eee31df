"""The evidence as plain data, and the pure function that turns it into a result."""
