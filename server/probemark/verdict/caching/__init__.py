"""Keeps evidence for as long as everything that it depended on stays the same."""
