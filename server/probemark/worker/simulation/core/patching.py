"""Changes a library as soon as it has been imported, before any other code holds its parts."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Callable
from typing import Any

Patch = Callable[[Any], None]

_waiting: dict[str, list[Patch]] = {}


def when_imported(name: str, patch: Patch) -> None:
    """Calls `patch` with a module: now, if it is there, and otherwise when its import ends."""
    if name in sys.modules:
        _apply(patch, sys.modules[name])
        return
    if not _waiting:
        _watch_imports()
    _waiting.setdefault(name, []).append(patch)


def wrap(holder: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Has `wrapper` called in place of a function or a method. It gets the original first, and then the arguments."""
    original = getattr(holder, name)

    @functools.wraps(original)
    def wrapped(*arguments: Any, **keywords: Any) -> Any:
        return wrapper(original, *arguments, **keywords)

    setattr(holder, name, wrapped)


def _apply(patch: Patch, module: Any) -> None:
    # Another release of a library may lack the part. The sandbox still refuses what that does.
    with contextlib.suppress(AttributeError, ImportError, KeyError):
        patch(module)


def _watch_imports() -> None:
    bootstrap = vars(sys.modules["_frozen_importlib"])
    load = bootstrap["_load_unlocked"]

    def load_and_patch(spec: Any) -> Any:
        module = load(spec)
        for patch in _waiting.get(spec.name, ()):
            _apply(patch, module)
        return module

    bootstrap["_load_unlocked"] = load_and_patch
