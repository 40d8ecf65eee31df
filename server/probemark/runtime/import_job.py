"""A request for a module of one version, and the keys under which the processes that serve it are kept."""

from __future__ import annotations

import dataclasses
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from probemark.protocol.module_parts import leading_imports
from probemark.runtime.host import Launch
from probemark.runtime.numbering import Placed
from probemark.source.package_dirs import PackageDir
from probemark.source.source_file import PACKAGE_FILE, is_source
from probemark.source.syntax import fingerprint
from probemark.source.version import Version


@dataclass(frozen=True)
class ImportJob:
    name: str  # The version's. Jobs with different names never share a process.
    launch: Launch
    version: Version
    file: str
    search_path: tuple[Path, ...]
    seconds: float
    counted_on_import: tuple[Placed, ...] = ()  # Instrumented before the import, because they run during it.
    file_being_edited: str | None = None  # The file that is likely to be edited next.
    commit: str | None = None  # What the files outside the overlay are known to equal.
    package: str | None = None  # In a prelude, the package to import. Empty if the project is only started.
    copy: int = 0  # Another number asks for a separate import of the same version.
    renamed_packages: tuple[PackageDir, ...] = ()  # Those whose folders have other names than they are imported by.
    only_for: str = ""  # The target in a notebook, which is imported without the cells that this does not need.

    @property
    def module(self) -> str:
        return self.version.placement(self.file).module if self.package is None else self.package

    @functools.cached_property
    def key(self) -> Any:
        """The key of the finished import."""
        return self._key(None)

    @functools.cached_property
    def pause_key(self) -> Any:
        """The key of the import that is paused at the top of the edited file, or None if there is no such file."""
        outline = self.version.outline(self.file_being_edited) if self.file_being_edited else None
        return outline and (
            self._key(self.file_being_edited),
            self.file_being_edited,
            fingerprint(leading_imports(outline.tree)),
        )

    @functools.cached_property
    def patch_base_key(self) -> Any:
        """The key of the import whose forks get the edited file's new function bodies, or None if none can."""
        is_possible = all(file != self.file_being_edited for file, _ in self.counted_on_import)
        return (self.key, self.file_being_edited) if self.file_being_edited and is_possible else None

    @functools.cached_property
    def prelude(self) -> ImportJob | None:
        """The job that all modules of its package start from: the `setup` setting, the application or the package."""
        is_found_by_path = Path(self.file).name.count(".") > 1 or not is_source(self.file) or self.only_for
        if self.package is not None or not self.launch.forks or is_found_by_path:
            return None
        version, top = self.version, self.module.partition(".")[0]
        renamed = (item.folder for item in self.renamed_packages if item.name == top)
        file = version.name_of(next(renamed, version.placement(self.file).import_root / top) / PACKAGE_FILE)
        has_framework = self.launch.application is not None and bool(self.launch.application.starts)
        if b"import" in (version.read(file) or b"") and not has_framework:
            return dataclasses.replace(self, file=file, package=top)
        return dataclasses.replace(self, file="", package="") if self.launch.setup or has_framework else None

    @property
    def counted_in_order(self) -> list[Placed]:
        """The units counted on import. The edited file's come last, so that an edit leaves the others' numbers."""
        return sorted(
            self.counted_on_import,
            key=lambda placed: (placed[0] == self.file_being_edited, placed[0], placed[1].node.lineno),
        )

    def _key(self, without: str | None) -> Any:
        """All that two imports must share to be interchangeable, but for one file's units counted on import."""
        counted_on_import = frozenset(
            (file, unit.node.lineno, len(unit.sites)) for file, unit in self.counted_on_import if file != without
        )
        absent = frozenset(file for file, text in self.version.overlay.items() if text is None and is_source(file))
        places = (self.version.path_of(self.file), self.search_path, self.renamed_packages)
        return (self.name, self.copy, self.launch, places, self.package, counted_on_import, absent, self.only_for)
