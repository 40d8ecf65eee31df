"""How a project's code would be run, and why a module does not import."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from probemark.analysis.edits import NEW
from probemark.engine.change import Change
from probemark.engine.excuses import why_not_imported


@dataclass(frozen=True)
class Surroundings:
    executable: str
    origin: str
    version: str
    layers: tuple[str, ...]
    forks: bool

    @property
    def level(self) -> str:
        return "kernel" if any("seccomp" in layer for layer in self.layers) else "audit"

    def as_json(self) -> dict[str, Any]:
        return {
            "interpreter": {"path": self.executable, "origin": self.origin, "version": self.version},
            "sandbox": {"level": self.level, "layers": [*self.layers, "audit hooks"]},
            "processes": "fork" if self.forks else "spawn",
        }


@dataclass(frozen=True)
class ModuleHealth:
    file: str
    module: str
    import_root: str
    problem: str | None

    def as_json(self) -> dict[str, Any]:
        return {"file": self.file, "module": self.module, "import_root": self.import_root, "problem": self.problem}


def surroundings(change: Change, file: str) -> Surroundings:
    """Asked of a real worker: what the kernel offers is known only by trying."""
    interpreter, launch = change.interpreter(file), change.load(NEW, file).launch
    host = change.pool.host(launch, change.cancel)
    return Surroundings(interpreter.executable, interpreter.origin, host.version, tuple(host.layers), launch.forks)


def module_health(change: Change, file: str) -> ModuleHealth:
    version = change.versions[NEW]
    placement, problem = version.placement(file), None
    if error := version.syntax_error(file):
        problem = error.explain(file)
    elif failure := change.pool.stages([change.load(NEW, file)], change.cancel)[0].failure:
        problem = why_not_imported(failure, file, change.interpreter(file).executable)
    return ModuleHealth(file, placement.module, str(placement.import_root), problem)
