"""Where a project begins, and under which name a file is imported."""

from __future__ import annotations

import fnmatch
import os
import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from probemark.source.settings import Settings

MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", ".bisim")
NEVER_SOURCE = frozenset({"site-packages", "node_modules", "__pycache__"})
RELATIVE_IMPORT = re.compile(rb"^[ \t]*from[ \t]+(\.+)", re.MULTILINE)
ABSOLUTE_IMPORT = re.compile(rb"^[ \t]*(?:from|import)[ \t]+(\w+)[. ]", re.MULTILINE)

Read = Callable[[Path], bytes | None]


@dataclass(frozen=True)
class Placement:
    import_root: Path
    module: str


def git_root(path: Path) -> Path | None:
    return next((folder for folder in (path, *path.parents) if os.path.lexists(folder / ".git")), None)


def project_root(path: Path) -> Path:
    """The git work tree; outside git, the nearest folder with packaging files, or else the import root."""
    root = git_root(path)
    if root is not None:
        return root
    start = path if path.is_dir() else place(path, Path(path.anchor), read_disk).import_root
    return next((folder for folder in (start, *start.parents) if _has_marker(folder)), start)


def read_disk(path: Path) -> bytes | None:
    """None for a pipe or a device too, which may never end."""
    try:
        return path.read_bytes() if path.is_file() else None
    except (OSError, ValueError):
        return None


def place(path: Path, root: Path, read: Read) -> Placement:
    """Walk up through `__init__.py` files, then through folders that are packages without one."""
    folder = path.parent
    while folder != folder.parent and read(folder / "__init__.py") is not None and folder.name.isidentifier():
        if folder.name == "src" and not re.search(rb"\b(from|import) src\b", read(path) or b""):
            break
        folder = folder.parent
    folder = _namespace_root(path, folder, root, read)
    # No import statement can name `report.v2.py`; the worker finds it by its path.
    parts = tuple(part.replace(".", "_") for part in path.relative_to(folder).with_suffix("").parts)
    if parts == ("__init__",):
        return Placement(folder, "__init__")
    return Placement(folder, ".".join(parts[:-1] if parts[-1] == "__init__" else parts))


def _namespace_root(path: Path, folder: Path, root: Path, read: Read) -> Path:
    source = read(path) or b""
    imported = {name.decode() for name in ABSOLUTE_IMPORT.findall(source)}
    levels = max(map(len, RELATIVE_IMPORT.findall(source)), default=0)
    found = folder
    while folder.name.isidentifier() and folder != root and folder.is_relative_to(root) and not _has_marker(folder):
        names_itself = folder.name in imported and not _is_module(folder / folder.name, read)
        needed = len(path.relative_to(folder).parts) <= levels
        if folder.name == "src" and not names_itself and not needed:
            return folder
        folder = folder.parent
        if names_itself or needed or read(folder / "__init__.py") is not None:
            found = folder
    return found.parent if len(path.relative_to(found).parts) <= levels else found


def _is_module(stem: Path, read: Read) -> bool:
    return stem.is_dir() or read(stem.with_suffix(".py")) is not None


def _has_marker(folder: Path) -> bool:
    return not (folder / "__init__.py").exists() and any((folder / marker).exists() for marker in MARKERS)


def search_path(placement: Placement, root: Path, settings: Settings) -> list[Path]:
    """The file's import root first, then the places from which its project is usually run."""
    above = [
        folder for folder in (placement.import_root, *placement.import_root.parents) if folder.is_relative_to(root)
    ]
    homes = [folder for folder in above if folder == root or _has_marker(folder)]
    extra = [(settings.folder / entry).resolve() for entry in settings.pythonpath]
    usual = [folder for home in homes for folder in (home / "src", home) if folder.is_dir()]
    return list(dict.fromkeys([placement.import_root, *extra, *usual]))


def is_excluded(path: Path, settings: Settings) -> bool:
    """A pattern may match a file, or a folder that it is in, at any depth below the settings' folder."""
    parts = (path.relative_to(settings.folder) if path.is_relative_to(settings.folder) else path).parts
    tails = ["/".join(parts[index:]) for index in range(len(parts))]
    patterns = [posixpath.normpath(pattern) + inside for pattern in settings.exclude for inside in ("", "/*")]
    return any(fnmatch.fnmatch(tail, pattern) for pattern in patterns for tail in tails)


def is_foreign_folder(folder: Path) -> bool:
    """Environments, caches and hidden folders are never walked."""
    if folder.name in NEVER_SOURCE or folder.name.startswith("."):
        return True
    return os.path.exists(folder / "pyvenv.cfg") or os.path.exists(folder / "conda-meta")


def walk_sources(root: Path, most: int = 5000) -> Iterator[Path]:
    """For a folder that git does not know."""
    for count, (folder, folders, names) in enumerate(os.walk(root)):
        if count > most:
            return
        folders[:] = sorted(name for name in folders if not is_foreign_folder(Path(folder, name)))
        yield from (Path(folder, name) for name in sorted(names) if name.endswith(".py"))
