"""Where a project begins, and under which name a file is imported."""

import fnmatch
import os
import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from probemark.source.package_dirs import SETUP_SCRIPT, PackageDir
from probemark.source.settings import TEST_FILES, TOOLING_FILES, Settings
from probemark.source.source_file import PACKAGE_FILE, SUFFIX, is_source, is_source_on_disk

MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", ".bisim")
NEVER_SOURCE = frozenset({"site-packages", "node_modules", "__pycache__"})
RELATIVE_IMPORT = re.compile(rb"^[ \t]*from[ \t]+(\.+)", re.MULTILINE)
ABSOLUTE_IMPORT = re.compile(rb"^[ \t]*(?:from|import)[ \t]+(\w+)[. ]", re.MULTILINE)
IMPORTS_PACKAGING = re.compile(rb"^[ \t]*(?:from|import)[ \t].*\b(?:setuptools|distutils|skbuild)\b", re.MULTILINE)
IMPORTS_NOX = re.compile(rb"^(?:from|import)[ \t]+nox", re.MULTILINE)
SCRIPT_ENDING = "_script"

Read = Callable[[Path], bytes | None]


@dataclass(frozen=True)
class Placement:
    """How a file is imported: the folder that must be on `sys.path`, and the module's dotted name."""

    import_root: Path
    module: str
    package_dirs: tuple[PackageDir, ...] = ()  # Those of the projects that it is in.


def folders_up_to(folder: Path, root: Path) -> list[Path]:
    """The folder and its parents as far as `root`, the nearest first. Empty for a folder outside `root`."""
    return [above for above in (folder, *folder.parents) if above.is_relative_to(root)]


def git_root(path: Path) -> Path | None:
    return next((folder for folder in (path, *path.parents) if os.path.lexists(folder / ".git")), None)


def project_root(path: Path) -> Path:
    """The git work tree; outside git, the nearest folder with packaging files, or else the import root."""
    if root := git_root(path):
        return root
    start = path if os.path.isdir(path) else place(path, Path(path.anchor), read_disk).import_root
    return next((folder for folder in (start, *start.parents) if _is_project(folder)), start)


def read_disk(path: Path) -> bytes | None:
    """A regular file's content. None if it is missing or unreadable, or is a pipe or device, which may never end."""
    try:
        return path.read_bytes() if path.is_file() else None
    except (OSError, ValueError):
        return None


def place(path: Path, root: Path, read: Read, package_dirs: tuple[PackageDir, ...] = ()) -> Placement:
    """Finds a file's import root and module name: by the packaging files, or else by the packages that it is in."""
    if not is_source(path):
        # Python runs a script from its own folder. It often shares its name with the package that it imports.
        return Placement(path.parent, re.sub(r"\W", "_", path.name) + SCRIPT_ENDING, package_dirs)
    if declared := _declared_package(path, read, package_dirs):
        module = _module_name(declared.name, path.relative_to(declared.folder))
        return Placement(declared.import_root or declared.project, module, package_dirs)
    folder = path.parent
    while folder != folder.parent and read(folder / PACKAGE_FILE) is not None and folder.name.isidentifier():
        if folder.name == "src" and not re.search(rb"\b(from|import) src\b", read(path) or b""):
            break
        folder = folder.parent
    folder = _namespace_root(path, folder, root, read)
    return Placement(folder, _module_name("", path.relative_to(folder)), package_dirs)


def _module_name(package: str, below: Path) -> str:
    # No import statement can name `report.v2.py`; the worker finds it by its path.
    parts = (part.replace(".", "_") for part in below.with_suffix("").parts)
    return ".".join(filter(None, (package, *parts))).removesuffix(".__init__")


def _declared_package(path: Path, read: Read, package_dirs: tuple[PackageDir, ...]) -> PackageDir | None:
    """The innermost declared folder that holds the file, unless walking up through its packages does as well."""
    holding = (item for item in package_dirs if path.is_relative_to(item.folder))
    found = max(holding, key=lambda item: len(item.folder.parts), default=None)
    if found is None or not all(part.isidentifier() for part in path.relative_to(found.folder).parts[:-1]):
        return None
    if found.import_root is None:
        return found
    is_usual = found.import_root in (found.project, found.project / "src") or path == found.import_root / PACKAGE_FILE
    # A checkout can be run as it lies, whatever it is installed as.
    imports_root = found.import_root.name.encode() in ABSOLUTE_IMPORT.findall(read(path) or b"")
    return (
        None if is_usual or (imports_root and not os.path.isdir(found.import_root / found.import_root.name)) else found
    )


def _namespace_root(path: Path, folder: Path, root: Path, read: Read) -> Path:
    """The import root at or above `folder`, past the packages without `__init__.py` that the file's imports need."""
    source = read(path) or b""
    imported = {name.decode() for name in ABSOLUTE_IMPORT.findall(source)}
    levels = max(map(len, RELATIVE_IMPORT.findall(source)), default=0)
    found = folder
    while folder.name.isidentifier() and folder != root and folder.is_relative_to(root) and not _is_project(folder):
        namesake = folder / folder.name
        names_itself = (
            folder.name in imported and not os.path.isdir(namesake) and read(namesake.with_suffix(SUFFIX)) is None
        )
        needed = len(path.relative_to(folder).parts) <= levels
        if folder.name == "src" and not names_itself and not needed:
            return folder
        folder = folder.parent
        if names_itself or needed or read(folder / PACKAGE_FILE) is not None:
            found = folder
    # On `sys.path`, a package's own modules would hide others, as its `email.py` would the standard library's.
    while (
        found != root and found.name.isidentifier() and found.name != "src" and read(found / PACKAGE_FILE) is not None
    ):
        found = found.parent
    return found.parent if len(path.relative_to(found).parts) <= levels else found


def _is_project(folder: Path) -> bool:
    return not os.path.exists(folder / PACKAGE_FILE) and any(os.path.exists(folder / name) for name in MARKERS)


def search_path(placement: Placement, root: Path, settings: Settings) -> list[Path]:
    """The `sys.path` for a file: its import root, the configured folders, then those a project is usually run from."""
    above = folders_up_to(placement.import_root, root)
    projects = [folder for folder in above if folder == root or _is_project(folder)]
    extra = [(settings.folder / entry).resolve() for entry in settings.pythonpath]
    usual = [folder for project in projects for folder in (project / "src", project) if folder.is_dir()]
    declared = [item.import_root for item in placement.package_dirs if item.import_root]
    return list(dict.fromkeys([placement.import_root, *extra, *usual, *declared]))


def is_test_file(file: str) -> bool:
    """Whether a file, named from the project's root, is a test by its name or by a folder that it is in."""
    parts = file.split("/")
    return any(fnmatch.fnmatch("/".join(parts[at:]), name) for name in TEST_FILES for at in range(len(parts)))


def is_excluded(path: Path, settings: Settings) -> bool:
    """Whether an `exclude` pattern matches the file or a folder that it is in, at any depth in the project."""
    parts = (path.relative_to(settings.folder) if path.is_relative_to(settings.folder) else path).parts
    tails = ["/".join(parts[index:]) for index in range(len(parts))]
    if settings.has_own_exclude:
        return any(fnmatch.fnmatch(tail, pattern) for pattern in exclude_patterns(settings) for tail in tails)
    if any(fnmatch.fnmatch(tail, pattern) for pattern in TEST_FILES for tail in tails):
        return True
    tooling = (index for index, tail in enumerate(tails) if any(fnmatch.fnmatch(tail, name) for name in TOOLING_FILES))
    return any(_is_tooling(path.parents[len(parts) - index - 1], parts[index], settings) for index in tooling)


def _is_tooling(folder: Path, name: str, settings: Settings) -> bool:
    """Whether a `setup.py`, `noxfile.py` or `docs` in this folder serves a project, and is no part of its code."""
    if folder == settings.folder or IMPORTS_PACKAGING.search(read_disk(folder / SETUP_SCRIPT) or b""):
        return True
    if os.path.exists(folder / PACKAGE_FILE):
        return False
    signs = ("pyproject.toml", "setup.cfg", f"{name}/conf{SUFFIX}")
    return any(os.path.exists(folder / sign) for sign in signs) or bool(
        IMPORTS_NOX.search(read_disk(folder / name) or b"")
    )


def exclude_patterns(settings: Settings) -> list[str]:
    """Two `fnmatch` patterns for each `exclude` setting: one for the path itself, and one for what is below it."""
    return [posixpath.normpath(pattern) + inside for pattern in settings.exclude for inside in ("", "/*")]


def is_foreign_folder(folder: Path) -> bool:
    """Whether the folder is an environment, a cache or hidden, and so holds none of the project's source."""
    if folder.name in NEVER_SOURCE or folder.name.startswith("."):
        return True
    return os.path.exists(folder / "pyvenv.cfg") or os.path.exists(folder / "conda-meta")


def walk_sources(root: Path, most: int = 5000) -> Iterator[Path]:
    """The source files in the first `most` folders below `root`, for a project that git cannot list."""
    return filter(is_source_on_disk, walk_files(root, most))


def walk_files(root: Path, most: int) -> Iterator[Path]:
    for count, (folder, folders, names) in enumerate(os.walk(root)):
        if count > most:
            return
        folders[:] = sorted(name for name in folders if not is_foreign_folder(Path(folder, name)))
        yield from (Path(folder, name) for name in sorted(names))
