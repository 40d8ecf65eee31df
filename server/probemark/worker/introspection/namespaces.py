"""A module's own names. Some modules put a proxy in their place in `sys.modules`, which does not list them."""

from __future__ import annotations

import sys
from typing import Any

EXECUTED: dict[str, dict[str, Any]] = {}  # Filled by the loader, for the project's modules.


def namespace_of(module: str) -> dict[str, Any]:
    return EXECUTED[module] if module in EXECUTED else getattr(sys.modules.get(module), "__dict__", {})
