"""Evidence from the solver. Every input that it finds is run before it counts."""
