"""Weighted random choice."""

from collections.abc import Mapping
from random import Random


def draw(rng: Random, weights: Mapping[str, float]) -> str:
    """One of the keys, each as likely as its weight."""
    return rng.choices(list(weights), list(weights.values()))[0]
