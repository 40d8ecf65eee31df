"""A value as a person reads it."""

from __future__ import annotations

import io
from typing import Any

from .snapshot import StateSnapshot


def display(value: Any) -> str:
    """A value's `repr`, without an address, and shortened if it is a large container."""
    if type(value) in (io.StringIO, io.BytesIO) and not value.closed:
        return f"{type(value).__name__}({value.getvalue()!r})"
    if type(value).__repr__ is object.__repr__:  # type: ignore[comparison-overlap]
        return f"<{type(value).__name__} object>"
    if type(value) in (list, tuple, dict) and len(StateSnapshot(value).mutable) > 30:
        import reprlib  # Shared parts can unfold to any size.

        return reprlib.repr(value)
    return repr(value)
