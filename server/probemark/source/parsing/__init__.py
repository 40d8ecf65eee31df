"""The ways to a syntax tree beside `ast.parse`: through a newer Python, and from an earlier tree."""
