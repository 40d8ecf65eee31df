"""Answers the engine's questions about signatures, classes and type hints."""
