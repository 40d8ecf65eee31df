"""Real calls, under `.probemark/recorded/`. They may hold secrets, so they are hidden from git and other users."""

import contextlib
import functools
import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from probemark import system
from probemark.errors import UserError
from probemark.ledger.files import HOME

FOLDER = f"{HOME}/recorded"
FORMAT_VERSION = 1
MOST_DIRECT, MOST_THROUGH = 96, 64
MOST_SMALL, SMALL = 416, 2500  # Further direct calls, and the characters that each may take.
REQUESTS, MOST_REQUESTS = " <requests>", 24  # After the name of a target; and how many each keeps.
LARGEST_FILE = 64 << 20

# `call` is the recorder's recipe, `branches` those that it was the first to take, and `run` the capture that saw it.
# With `through`, a file and a target, it is a call of that target which led to this one.
RecordedCall = dict[str, Any]


class Recordings:
    """Reads a project's recorded calls, each file of them once."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._targets = functools.cache(lambda file: _read(_path(root, file)))

    @functools.cached_property
    def stamp(self) -> str:
        """A digest that changes whenever the recordings do, and reveals nothing of them. Empty if there are none."""
        found = []
        with contextlib.suppress(OSError), os.scandir(self._root / FOLDER) as entries:
            files = ((entry.name, entry.stat()) for entry in entries if entry.name.endswith(".json"))
            found = sorted((name, status.st_mtime_ns, status.st_size, status.st_ino) for name, status in files)
        return hashlib.sha256(repr(found).encode()).hexdigest() if found else ""

    def requests_through(self, file: str, target: str) -> list[dict[str, Any]]:
        """The requests that this view has served, or that were the first to take one of this function's branches."""
        return [entry["call"] for entry in self.of(file, target + REQUESTS)]

    def of(self, file: str, target: str) -> list[RecordedCall]:
        return self._targets(file).get(target, []) if self.stamp else []


def add(root: Path, new: Mapping[str, Mapping[str, list[RecordedCall]]]) -> None:
    """Merges calls, given by file and target, into the recordings. Adding the same ones again changes nothing."""
    with private_folder(root) as folder:
        for file, targets in new.items():
            before = _read(path := _path(root, file))
            after = before | {name: _sample([*found, *before.get(name, ())]) for name, found in targets.items()}
            after |= {name: after[name][:MOST_REQUESTS] for name in targets if name.endswith(REQUESTS)}
            if after != before:
                partial = folder / "partial"
                partial.unlink(missing_ok=True)
                partial.touch(0o600)
                partial.write_bytes(json.dumps({"version": FORMAT_VERSION, "file": file, "targets": after}).encode())
                system.replace_file(partial, path)


@contextlib.contextmanager
def private_folder(root: Path) -> Iterator[Path]:
    """Creates and locks the folder of recordings, closed to other users and hidden from git."""
    folder = root / FOLDER
    if (folder / ".gitignore").resolve() != root.resolve() / FOLDER / ".gitignore":
        raise UserError(f"{folder} leads through a link, so nothing was recorded. Make it a plain folder.")
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if folder.stat().st_mode & 0o077:
            folder.chmod(0o700)
        with (folder / ".gitignore").open("ab") as lock, system.locked(lock):
            if (folder / ".gitignore").read_bytes() != b"*\n":
                lock.truncate(0)
                lock.write(b"*\n")
                lock.flush()
            yield folder
    except OSError as error:
        raise UserError(f"Cannot write {error.filename or folder}: {error.strerror}. Make it writable.") from None


def _sample(entries: list[RecordedCall]) -> list[RecordedCall]:
    """The calls worth keeping, without duplicates, up to the limits for direct and indirect calls.

    Calls that take a new branch come first. Otherwise the latest capture's do, in an order drawn from their digests.
    """
    latest, distinct = entries[0].get("run"), dict[str, RecordedCall]()
    for entry in entries:
        known = distinct.setdefault(json.dumps([entry["call"], entry.get("through")]), entry)
        if known is not entry and known.get("run") == entry.get("run"):
            known["branches"] = sorted({*known["branches"], *entry["branches"]})
    shuffled = sorted(distinct, key=lambda text: hashlib.sha1(text.encode()).digest())
    ordered = sorted((distinct[text] for text in shuffled), key=lambda entry: entry.get("run") != latest)
    kept = []
    for is_through, most in ((False, MOST_DIRECT), (True, MOST_THROUGH)):
        taken: set[int] = set()
        novel, others = list[RecordedCall](), list[RecordedCall]()
        for entry in (entry for entry in ordered if ("through" in entry) == is_through):
            (others if taken.issuperset(entry["branches"]) else novel).append(entry)
            taken.update(entry["branches"])
        ranked = [*novel, *others]
        kept += ranked[:most]
        if not is_through:
            kept += [entry for entry in ranked[most:] if len(json.dumps(entry)) < SMALL][:MOST_SMALL]
    return kept


def _path(root: Path, file: str) -> Path:
    return root / FOLDER / f"{hashlib.sha1(os.fsencode(file)).hexdigest()[:20]}.json"


def _read(path: Path) -> dict[str, list[RecordedCall]]:
    """The calls in one file, by target. A damaged file counts as empty, since the next capture writes it again."""
    try:
        content = json.loads(path.read_bytes()) if path.stat().st_size <= LARGEST_FILE else {}
        if content["version"] > FORMAT_VERSION:
            raise UserError(f"{path} was recorded by a newer probemark. Upgrade, or delete {path.parent}.")
        return {name: list(filter(_is_entry, entries)) for name, entries in content["targets"].items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return {}


def _is_entry(entry: Any) -> bool:
    match entry:
        case {"call": dict(), "branches": list(branches)}:
            through = entry.get("through", ["", ""])
            is_place = isinstance(through, list) and [*map(type, through)] == [str, str]
            return is_place and all(type(number) is int for number in branches)
    return False
