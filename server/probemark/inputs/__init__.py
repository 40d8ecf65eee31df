"""Input recipes: generated, mutated, shrunk and shown as Python. Pure and seeded."""
