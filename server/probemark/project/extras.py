"""Heavy parts that are installed only on request."""

from __future__ import annotations

import importlib.util
import shlex
import sys

from probemark.project.errors import UserError

# The modules of each extra in `pyproject.toml`, with the requirement that gives each.
EXTRAS = {
    "anthropic": {"anthropic": "anthropic>=2,<3"},
    "cvc5": {"cvc5": "cvc5"},
    "mcp": {"mcp": "mcp>=2,<3"},
    "registry": {"starlette": "starlette", "uvicorn": "uvicorn"},
}


def require_extra(extra: str, purpose: str) -> None:
    """The command names the libraries, since probemark itself may have come from a clone or a wheel."""
    missing = [wanted for module, wanted in EXTRAS[extra].items() if importlib.util.find_spec(module) is None]
    if missing:
        command = shlex.join([sys.executable, "-m", "pip", "install", *missing])
        raise UserError(f"{purpose} needs probemark's `{extra}` extra. Install it with: {command}")
