"""Spreads a check over a CI system's matrix."""

import hashlib
import os
from collections.abc import Callable

from probemark.analysis.graph import Symbol


def share_of(index: int, count: int) -> Callable[[Symbol], bool]:
    """Picks the targets of one share, counted from 1. It goes by name alone, so machines agree without talking."""

    def is_ours(symbol: Symbol) -> bool:
        digest = hashlib.sha256(os.fsencode(f"{symbol.file}:{symbol.name}")).digest()
        return int.from_bytes(digest[:8]) % count == index - 1

    return is_ours
