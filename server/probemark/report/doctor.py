"""Puts how a project's code would be run into words and JSON."""

from typing import Any

from probemark import api
from probemark.report.unverified_reasons import obstacle_text

Row = tuple[str, str, bool]  # A title, a text, and whether all is well.

SANDBOX_LEVELS = {
    "kernel": "enforced by the kernel",
    "audit": "Python's audit hooks only: code that goes around Python, through C, is not stopped",
}


def health_rows(found: api.Surroundings, modules: list[api.ModuleHealth]) -> list[Row]:
    python, (level, layers) = found.interpreter, _sandbox(found)
    rows = [
        ("interpreter", f"{python.executable} (Python {found.python_version}, from {python.origin})", True),
        ("sandbox", f"{SANDBOX_LEVELS[level]} ({', '.join(layers)})", level == "kernel"),
    ]
    for module in modules:
        rows.append(("module", f"{module.placement.module}, from the import root {module.placement.import_root}", True))
        rows.append(("", obstacle_text(module.obstacle) if module.obstacle else "imports", not module.obstacle))
    return rows


def health_json(found: api.Surroundings, modules: list[api.ModuleHealth]) -> dict[str, Any]:
    python, (level, layers) = found.interpreter, _sandbox(found)
    return {
        "interpreter": {"path": python.executable, "origin": python.origin, "version": found.python_version},
        "sandbox": {"level": level, "layers": layers},
        "processes": "fork" if found.forks else "spawn",
        "modules": [
            {
                "file": module.file,
                "module": module.placement.module,
                "import_root": str(module.placement.import_root),
                "problem": module.obstacle and obstacle_text(module.obstacle),
            }
            for module in modules
        ],
    }


def _sandbox(found: api.Surroundings) -> tuple[str, list[str]]:
    """Its level, and all of its layers."""
    return "kernel" if any("seccomp" in layer for layer in found.layers) else "audit", [*found.layers, "audit hooks"]
