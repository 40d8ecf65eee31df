"""Heavy parts that are installed only on request."""

import importlib.util
import shutil
import sys
from pathlib import Path

from probemark import system
from probemark.errors import UserError

# The modules of each extra in `pyproject.toml`, with the requirement that gives each.
EXTRAS = {
    "anthropic": {"anthropic": "anthropic>=2,<3"},
    "cvc5": {"cvc5": "cvc5"},
    "mcp": {"mcp": "mcp>=2,<3"},
    "proofs": {"z3": "z3-solver>=4.13"},
    "registry": {"starlette": "starlette", "uvicorn": "uvicorn"},
}


def has_extra(extra: str) -> bool:
    return all(map(importlib.util.find_spec, EXTRAS[extra]))


def require_extra(extra: str, purpose: str) -> None:
    """Raises a `UserError` with a command to install the extra, if it is missing. `purpose` says what needs it.

    The command names the libraries, since probemark itself may have come from a clone or a wheel.
    """
    missing = [wanted for module, wanted in EXTRAS[extra].items() if importlib.util.find_spec(module) is None]
    if missing:
        raise UserError(f"{purpose} needs probemark's `{extra}` extra. Install it with: {_install_command(missing)}")


def _install_command(wanted: list[str]) -> str:
    """The shell command that installs these requirements beside probemark. pipx and uv environments have no pip."""
    home = Path(sys.prefix)
    if (home / "pipx_metadata.json").exists():
        return system.join_command(["pipx", "inject", home.name, *wanted])
    with_pip = system.join_command([sys.executable, "-m", "pip", "install", *wanted])
    if importlib.util.find_spec("pip"):
        return with_pip
    if (home / "uv-receipt.toml").exists() or shutil.which("uv"):
        return system.join_command(["uv", "pip", "install", "--python", sys.executable, *wanted])
    return f"{system.join_command([sys.executable])} -m ensurepip && {with_pip}"
