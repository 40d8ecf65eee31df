"""Puts how a project's code would be run into words and JSON."""

from collections import Counter
from typing import Any

from probemark import api, system
from probemark.phrases import plural
from probemark.report.unverified_reasons import INSTALL_POSTGRES, obstacle_text
from probemark.source.required_python import why_too_new

Row = tuple[str, str, bool]  # A title, a text, and whether all is well.

FRAMEWORKS = {
    "django": "Django, with the settings ",
    "flask": "Flask, started by ",
    "asgi": "FastAPI or Starlette, started by ",
    "": "no web framework",
}
ON_WINDOWS = "Windows also keeps such code from writing your files, though not from the network"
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
    if "low integrity" in layers:
        rows.append(("", ON_WINDOWS, True))
    if warning := why_too_new(python.executable, found.python_version):
        rows.append(("", warning, False))
    for module in modules:
        rows.append(("module", f"{module.placement.module}, from the import root {module.placement.import_root}", True))
        rows.append(("", obstacle_text(module.obstacle) if module.obstacle else "imports", not module.obstacle))
    applications = {item.guess: item for module in modules if (item := module.application)}
    return rows + [row for item in applications.values() for row in _application_rows(item)]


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
                "application": module.application and _application_json(module.application),
            }
            for module in modules
        ],
    }


def _application_rows(health: api.ApplicationHealth) -> list[Row]:
    guess, found = health.guess, health.found
    starts = "; or ".join(start.replace("\n", "; ") for start in guess.starts)
    rows = [("application", f"{FRAMEWORKS[guess.framework]}{starts}", True)]
    if found.problem:
        rows.append(
            ("", f"does not start: {found.problem.rstrip('.')}. Correct the guess with the app or env setting.", False)
        )
    counts = Counter(entry.kind == "request" for entry in found.entries)
    parts = (plural(counts[True], "route"), plural(counts[False], "command"), plural(len(found.tables), "table"))
    rows.append(("", f"{', '.join(parts)}; databases and services are simulated", True))
    if guess.needs_postgres:
        programs = api.postgres_programs()
        text = (
            f"a throwaway PostgreSQL server, from {programs}" if programs else f"SQLite stands in. {INSTALL_POSTGRES}"
        )
        rows.append(("database", text, bool(programs)))
    rows += [("seeds", seed.replace("\n", "; "), True) for seed in guess.seeds]
    return [*rows, ("variables", ", ".join(name for name, _ in guess.environment), True)]


def _application_json(health: api.ApplicationHealth) -> dict[str, Any]:
    guess, found = health.guess, health.found
    return {
        "framework": guess.framework or None,
        "starts": list(guess.starts),
        "database": "postgresql" if guess.needs_postgres and api.postgres_programs() else "sqlite",
        "seeds": list(guess.seeds),
        "variables": dict(guess.environment),
        "problem": found.problem or None,
        "routes": [f"{entry.words[0]} {entry.address}" for entry in found.entries if entry.kind == "request"],
        "commands": [" ".join(entry.words) or entry.address for entry in found.entries if entry.kind != "request"],
        "tables": [table.name for table in found.tables],
    }


def _sandbox(found: api.Surroundings) -> tuple[str, list[str]]:
    """Its level, and all of its layers."""
    return "kernel" if system.is_fully_contained(found.layers) else "audit", [*found.layers, "audit hooks"]
