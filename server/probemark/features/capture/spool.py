"""The folder into which one capture's processes write, and how its lines get into the store."""

from __future__ import annotations

import contextlib
import gc
import json
import os
import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from probemark import system
from probemark.errors import UserError
from probemark.ledger import recorded
from probemark.source.layout import project_root

# A hidden name, so that the server's watcher is not woken by every line.
SPOOLS = f"{recorded.FOLDER}/.spools"

Calls = dict[str, dict[str, list[recorded.RecordedCall]]]  # By file and target.


@dataclass
class CaptureSummary:
    by_target: Counter[str] = field(default_factory=Counter)  # The calls that were kept, by `FILE:TARGET`.
    indirect: set[str] = field(default_factory=set)  # Targets that a kept call of another, or a request, leads to.
    missed: Counter[tuple[str, str]] = field(default_factory=Counter)  # By target, and by what could not be rebuilt.
    pythons: dict[str, str] = field(default_factory=dict)  # The version of each interpreter that started.
    working: str | None = None  # The first of them to make a call.
    requests: int = 0

    @property
    def calls(self) -> int:
        return self.by_target.total()

    @property
    def targets(self) -> set[str]:
        return {*self.by_target, *self.indirect}


class Spool:
    """One capture's folder, with a file of JSON lines for each Python that it started."""

    def __init__(self, root: Path, folder: Path) -> None:
        self.root, self.folder = root, folder
        self.summary = CaptureSummary()
        self._offsets: dict[Path, int] = {}
        self._pythons: dict[Path, str] = {}
        self._counted: set[int] = set()

    @staticmethod
    def create(root: Path, plan: dict[str, Any]) -> Spool:
        """Makes a spool with the recorder's `plan` in it, after storing what killed captures have left behind."""
        for left in _spools(root):
            if not _is_alive(left.name.partition("-")[0]):
                Spool(root, left).finish()
        with recorded.private_folder(root) as folder:
            for inner in (root / SPOOLS, folder / ".code"):
                if inner.is_symlink():
                    inner.unlink()
                inner.mkdir(exist_ok=True)
            made = Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=root / SPOOLS))
            (made / "plan.json").write_text(json.dumps({**plan, "cache": str(folder / ".code")}), encoding="ascii")
        return Spool(root, made)

    def collect(self) -> None:
        """Stores the lines that have been written since the last call."""
        new: Calls = {}
        for path in sorted(self.folder.glob("*.jsonl")):
            with contextlib.suppress(OSError), path.open("rb") as stream:
                stream.seek(self._offsets.setdefault(path, 0))
                for line in (line for line in stream if line.endswith(b"\n")):
                    self._offsets[path] += len(line)
                    with contextlib.suppress(ValueError, KeyError, TypeError, RecursionError):
                        self._read_line(json.loads(line), path, new)
        if new:
            recorded.add(self.root, new)

    def finish(self) -> None:
        """Stores the remaining lines and deletes the folder, unless a process that is still running writes to it."""
        is_in_use = any(_is_alive(path.stem) for path in self.folder.glob("*.jsonl"))
        gc.disable()  # Recipes are many small lists, and scanning them for cycles takes longer than reading them.
        try:
            self.collect()
        finally:
            gc.enable()
        if not is_in_use:
            shutil.rmtree(self.folder, ignore_errors=True)

    def _read_line(self, line: dict[str, Any], path: Path, new: Calls) -> None:
        """Counts one line of the file `path` in the summary and, if it is a call, adds it to `new`."""
        summary = self.summary
        if "python" in line:
            summary.pythons[line["python"]] = ".".join(map(str, line["version"]))
            self._pythons[path] = line["python"]
            return
        if "request" in line:
            summary.requests += 1
            summary.working = summary.working or self._pythons.get(path)
            for file, name, branches in line["places"]:
                entry = {"call": line["request"], "branches": branches, "run": self.folder.name}
                new.setdefault(file, {}).setdefault(name + recorded.REQUESTS, []).append(entry)
                summary.indirect.add(f"{file}:{name}")
            return
        target = f"{line['file']}:{line['target']}"
        if "missed" in line:
            summary.missed[target, line["missed"]] += line["count"]
            return
        branches = [line["branch"]] if "branch" in line else []
        entry = {"call": line["call"], "branches": branches, "run": self.folder.name}
        summary.working = summary.working or self._pythons.get(path)
        if "through" in line:
            entry["through"] = line["through"]
            summary.indirect.add(target)
        elif (digest := hash((target, repr(line["call"])))) not in self._counted:
            self._counted.add(digest)
            summary.by_target[target] += 1
        new.setdefault(line["file"], {}).setdefault(line["target"], []).append(entry)


def attach(pid: int, folder: Path) -> CaptureSummary:
    """Stores what a running capture has recorded so far. `pid` is the capture's, or that of a Python under it."""
    for start in (folder, Path(system.current_folder_of(pid) or folder)):
        root = project_root(start) if os.path.isdir(start) else folder
        for found in _spools(root):
            if found.name.startswith(f"{pid}-") or (found / f"{pid}.jsonl").exists():
                spool = Spool(root, found)
                spool.collect()
                return spool.summary
    raise UserError(
        f"Process {pid} is not being recorded in this project. Start it with `probemark capture -- COMMAND`, "
        "and give the number of that command or of a Python that it runs."
    )


def _spools(root: Path) -> list[Path]:
    """The project's spool folders, except links: those can lead anywhere, and old spools get deleted."""
    found = sorted((root / SPOOLS).glob("*-*"))
    return [path for path in found if path.resolve() == root.resolve() / SPOOLS / path.name]


def _is_alive(pid: str) -> bool:
    return pid.isdecimal() and system.is_process_alive(int(pid))
