"""Which files were renamed. It goes by their content, so `mv` counts as much as `git mv`."""

from __future__ import annotations

import posixpath
from collections.abc import Set

from probemark.source.version import Version

LEAST_LIKENESS = 0.5
MOST_PAIRS = 10_000


def moved_files(old: Version, new: Version) -> dict[str, str]:
    """The new name for each old one."""
    named = sorted(file for file in {*old.overlay, *new.overlay} if file.endswith(".py"))
    gone = {file: _lines(old, file) for file in named if new.read(file) is None and old.read(file)}
    come = {file: _lines(new, file) for file in named if gone and old.read(file) is None and new.read(file)}
    is_small = len(gone) * len(come) <= MOST_PAIRS
    pairs = []
    for before, lines in gone.items():
        for after, others in come.items():
            keeps_name = posixpath.basename(before) == posixpath.basename(after)
            if is_small or keeps_name:
                likeness = max(_likeness(lines, others), _likeness(_targets(old, before), _targets(new, after)))
                pairs += [(-likeness, not keeps_name, before, after)] * (likeness >= LEAST_LIKENESS)
    found: dict[str, str] = {}
    for *_, before, after in sorted(pairs):
        if before not in found and after not in found.values():
            found[before] = after
    return found


def _lines(version: Version, file: str) -> set[bytes]:
    return {line.strip() for line in (version.read(file) or b"").splitlines()} - {b""}


def _targets(version: Version, file: str) -> set[str]:
    """Any two scripts have a `main`."""
    outline = version.outline(file)
    return {*(outline.targets() if outline else ())} - {"main"}


def _likeness(ours: Set[object], theirs: Set[object]) -> float:
    return len(ours & theirs) / max(len(ours), len(theirs), 1)
