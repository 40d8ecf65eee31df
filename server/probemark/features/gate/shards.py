"""Spreads a check over a CI system's matrix."""

from __future__ import annotations

import hashlib
import os

from probemark.analysis.graph import Symbol
from probemark.engine.check import Share


def share_of(index: int, count: int) -> Share:
    """By the target's name alone, so that machines agree without talking. `index` counts from 1."""

    def is_ours(symbol: Symbol) -> bool:
        digest = hashlib.sha256(os.fsencode(f"{symbol.file}:{symbol.name}")).digest()
        return int.from_bytes(digest[:8]) % count == index - 1

    return is_ours
