"""Implementations by behavioral address, shared through a server that stores them and never runs them."""
