"""Which files were renamed. It goes by their content, so `mv` counts as much as `git mv`."""

import posixpath
from collections.abc import Set

from probemark.source.source_file import SourceFile, is_source
from probemark.source.version import Version

LEAST_LIKENESS = 0.5
MOST_PAIRS = 10_000


def moved_files(old: Version, new: Version) -> dict[str, str]:
    """The new name of each source file that was renamed, by its old name."""
    named = sorted(file for file in {*old.overlay, *new.overlay} if is_source(file))
    removed = {file: _distinct_lines(old, file) for file in named if new.read(file) is None and old.read(file)}
    added = {
        file: _distinct_lines(new, file) for file in named if removed and old.read(file) is None and new.read(file)
    }
    # A module that became a package, or the other way round, is the same module whatever is left in it.
    by_module = {
        SourceFile(file).module_path: file for file in named if old.read(file) is None and new.read(file) is not None
    }
    found = {file: by_module[path] for file in removed if (path := SourceFile(file).module_path) in by_module}
    is_small = len(removed) * len(added) <= MOST_PAIRS
    pairs = []
    for before, lines in removed.items():
        for after, others in added.items():
            keeps_name = posixpath.basename(before) == posixpath.basename(after)
            if is_small or keeps_name:
                likeness = max(_overlap(lines, others), _overlap(_targets(old, before), _targets(new, after)))
                if likeness >= LEAST_LIKENESS:
                    pairs.append((-likeness, not keeps_name, before, after))
    for *_, before, after in sorted(pairs):
        if before not in found and after not in found.values():
            found[before] = after
    return found


def _distinct_lines(version: Version, file: str) -> set[bytes]:
    return {line.strip() for line in (version.read(file) or b"").splitlines()} - {b""}


def _targets(version: Version, file: str) -> set[str]:
    """The names of the file's functions and classes, without `main`, which any two scripts share."""
    outline = version.outline(file)
    return set(outline.targets()) - {"main"} if outline else set()


def _overlap(ours: Set[object], theirs: Set[object]) -> float:
    return len(ours & theirs) / max(len(ours), len(theirs), 1)
