"""Tries inputs on one target: one loop, one shrinker, one confirmation, and one meaning of behaving the same."""
