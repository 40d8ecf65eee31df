"""Tries inputs on the versions of one target, and follows up where they differ."""
