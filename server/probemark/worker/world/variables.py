"""Tells who looks up which environment variable. That raises no audit event."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

# Their code stands between `os.environ` and its reader.
MAPPING_MODULES = ("os", "collections.abc", "_collections_abc")


def watch_variables(*listeners: Callable[[str, FrameType], None]) -> None:
    """From now on, each listener gets the name of every variable that is looked up, and the frame that wants it."""
    environment: Any = type(os.environ)
    look_up = environment.__getitem__

    def watched(variables: Any, name: Any) -> Any:
        reader = sys._getframe(1)
        while reader.f_back and reader.f_globals.get("__name__") in MAPPING_MODULES:
            reader = reader.f_back
        if isinstance(name, (str, bytes)):
            for listener in listeners:
                listener(os.fsdecode(name), reader)
        return look_up(variables, name)

    environment.__getitem__ = watched
