"""The files that differ in a way that no run can judge. Each gets a result, since silence would read as approval."""

import dataclasses
import os
import posixpath
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from probemark.analysis.graph import Symbol
from probemark.analysis.path_names import PathNames
from probemark.search.obstacles import Obstacle, ObstacleKind
from probemark.session.session import Session
from probemark.source.gaps import Gap, is_prose_or_media
from probemark.source.layout import walk_sources
from probemark.source.outline import MODULE
from probemark.source.package_dirs import SETUP_SCRIPT
from probemark.source.source_file import PACKAGE_FILE, Location, is_source, is_source_on_disk
from probemark.verdict.decision.evidence import Evidence, Place

SQLITE_HEADER = b"SQLite format 3\0"
CYTHON = (".pyx", ".pxd", ".pxi")
BINARIES = (".so", ".pyd", ".dylib", ".dll", ".pyc")
NATIVE_SOURCES = (".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".cu", ".rs", ".f", ".f90")
DATA = (".json", ".jsonl", ".yaml", ".yml", ".toml", ".ini", ".csv", ".tsv", ".xml", ".sql", ".pkl", ".pickle", ".npy")
TEMPLATES = (".html", ".htm", ".j2", ".jinja", ".jinja2", ".mako", ".tmpl", ".tpl")
MOST_FOLDERS_BEHIND_LINK = 200


def unjudged_files(session: Session, is_wanted: Callable[[str], bool]) -> list[Evidence]:
    """Evidence on each wanted file that code may feel. Those past the limit in number get one for each folder."""
    found: dict[object, Obstacle] = {}
    for obstacle in _Unjudged(session).obstacles(filter(is_wanted, may_be_unjudged(session))):
        file = obstacle.symbol.file
        key = (obstacle.kind, posixpath.dirname(file)) if obstacle.kind == "past-count" else file
        first = found.get(key)
        found[key] = dataclasses.replace(first, others=first.others + 1) if first else obstacle
    return [Evidence(Place(MODULE, Location(item.symbol.file, 1)), obstacle=item) for item in found.values()]


def may_be_unjudged(session: Session) -> list[str]:
    """The files that `unjudged_files` looks into. Finding them is cheap."""
    old, new = session.old, session.new
    data = (file for file in {*old.overlay, *new.overlay} if not (old.holds_code(file) or new.holds_code(file)))
    return sorted({*new.gaps, *(file for file in data if old.read(file) != new.read(file))})


class _Unjudged:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._names = PathNames(session.new, session.is_judged)
        self._build_names = PathNames(session.new, lambda file: posixpath.basename(file) == SETUP_SCRIPT)

    def obstacles(self, files: Iterator[str]) -> Iterator[Obstacle]:
        for file in files:
            gap = self._session.new.gaps.get(file)
            kind = self._kind_of_gap(file, gap) if gap else self._kind_of_content(file)
            # Code may read data from anywhere, even from a folder that is not judged.
            if kind and (self._session.is_judged(file) or self._is_named_data(file, gap)):
                yield Obstacle(kind, Symbol(file, MODULE), is_new=kind == "unreadable", text=gap.text if gap else "")

    def _is_named_data(self, file: str, gap: Gap | None) -> bool:
        return not is_source(file) and not (gap and gap.is_code) and self._names.has_name_of(file)

    def _kind_of_content(self, file: str) -> ObstacleKind | None:
        """For a file that both versions show as it is."""
        old, new = self._session.old.read(file), self._session.new.read(file)
        if self._is_compiled(file, is_new=old is None):
            return "compiled"
        is_database = any(content and content.startswith(SQLITE_HEADER) for content in (old, new))
        if is_database:
            return "database" if self._names.may_lead_to(file) else None
        is_resource = file.lower().endswith((*DATA, *TEMPLATES)) and (
            self._is_in_package(file) or "templates" in file.split("/")
        )
        return "unread" if is_resource and old is not None and file in self._session.edits.data.unclaimed() else None

    def _kind_of_gap(self, file: str, gap: Gap) -> ObstacleKind | None:
        if gap.cause == "link":
            is_felt = self._is_link_felt(file, gap)
        elif gap.is_code or gap.cause == "submodule" or self._is_compiled(file, gap.is_new):
            is_felt = True
        elif gap.is_new:
            is_felt = self._names.may_lead_to(file)
        else:
            is_felt = gap.cause == "unreadable" or self._is_data(file)
        return gap.cause if is_felt else None

    def _is_link_felt(self, file: str, gap: Gap) -> bool:
        """Whether a link leads to code or data, or took their place. A new one counts only if code names it."""
        version, folder = self._session.new, posixpath.dirname(file)
        targets = [version.path_of(file), *(os.path.join(version.path_of(folder), to) for to in gap.link_targets)]
        holds_code = is_source(file) or any(map(_holds_code, targets))
        if gap.is_new:
            is_imported = holds_code and self._names.has_word(PurePosixPath(file).stem)
            return os.path.exists(targets[0]) and (is_imported or self._names.may_lead_to(file))
        had_code = any(source.startswith(f"{file}/") or source == file for source in self._session.old.sources)
        return holds_code or had_code or self._is_data(file)

    def _is_compiled(self, file: str, is_new: bool) -> bool:
        """Whether a file is compiled code, or its source, that Python code may use."""
        if is_new:  # New source changes nothing until it is built, and what is built not until it is imported.
            return file.endswith(BINARIES) and self._is_binary_named(file)
        if file.endswith(BINARIES):
            return self._is_in_package(file) or self._is_binary_named(file)
        if file.lower().endswith(NATIVE_SOURCES):
            return self._is_in_package(file) or self._build_names.may_lead_to(file) or self._names.has_name_of(file)
        return file.endswith(CYTHON)

    def _is_binary_named(self, file: str) -> bool:
        return self._names.has_word(posixpath.basename(file).partition(".")[0])

    def _is_data(self, file: str) -> bool:
        """Whether code may read a file: it names it, or the file is of a kind or in a place meant for that."""
        if is_prose_or_media(file):
            return self._names.may_lead_to(file)
        return file.lower().endswith(DATA) or self._is_in_package(file) or self._names.may_lead_to(file)

    def _is_in_package(self, file: str) -> bool:
        files = (str(folder / PACKAGE_FILE) for folder in PurePosixPath(file).parents)
        return any(version.read(name) is not None for name in files for version in self._session.versions.values())


def _holds_code(path: str) -> bool:
    """Whether this is a source file, or a folder with one."""
    return is_source_on_disk(path) or next(walk_sources(Path(path), MOST_FOLDERS_BEHIND_LINK), None) is not None
