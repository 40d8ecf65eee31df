"""One version of a project: the files on disk, and an overlay of those that differ."""

from __future__ import annotations

import contextlib
import errno
import functools
import hashlib
import os
import stat
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from probemark import system
from probemark.source.gaps import Gap, Unreadable
from probemark.source.layout import Placement, place, read_disk, walk_files, walk_sources
from probemark.source.memo import ByFile, cached_on_first_argument
from probemark.source.notebooks import as_source, require_intact
from probemark.source.outline import LARGE_SOURCE, Outline, outline_of
from probemark.source.package_dirs import PackageDir, package_dirs_in
from probemark.source.settings import Settings, load_settings
from probemark.source.source_file import SourceFile, is_named_as_code, is_script, is_source_on_disk, may_be_script
from probemark.source.syntax import Unparsable

# A file written this recently can change again and keep its time stamp.
SETTLED_NANOSECONDS = 2_000_000_000
LARGEST_REMEMBERED = 1 << 20
MOST_DATA_FOLDERS = 300
NO_FILE_ERRORS = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG)

_contents = ByFile[bytes | None](10_000, each=1)
_digests = ByFile[str](10_000, each=3)
_outlines = ByFile[Outline](600, each=4)


class Version:
    """Files are named by their path below the root, with forward slashes."""

    def __init__(
        self,
        root: Path,
        overlay: Mapping[str, bytes | None] | None = None,
        list_sources: Callable[[], Iterable[str]] | None = None,
        hidden: Iterable[str] = (),
        gaps: Mapping[str, Gap] | None = None,
    ) -> None:
        """`hidden` are further files on disk that it lacks, too many or too large to analyse.

        `gaps` are the files that differ among the versions that it was made with, and that no overlay has.
        """
        self.root = root
        self.overlay = dict(overlay or {})
        self.hidden, self.gaps = frozenset(hidden), gaps or {}
        self.is_listed = list_sources is not None  # Then `sources` needs no walk.
        self._list_sources = list_sources or (lambda: map(self.name_of, walk_sources(root)))
        self._read: dict[str, bytes | None] = {}
        self._outlines: dict[str, Outline | Unparsable | None] = {}
        self._settings: dict[str, Settings] = {}
        self._prefix = os.path.join(root, "")
        self._find_python: Callable[[str], str | None] = lambda file: None

    def parse_with(self, find_python: Callable[[str], str | None]) -> None:
        """Let each file's own interpreter parse what ours cannot. Only for a trusted project."""
        self._find_python = find_python
        self._outlines = {file: found for file, found in self._outlines.items() if not isinstance(found, Unparsable)}

    def with_files(self, files: Mapping[str, bytes | None]) -> Version:
        """Another version, in which these files have these contents. None deletes a file."""
        return DerivedVersion(self, files)

    @property
    def untracked(self) -> Version:
        """The same version, without the note-taking of a `TrackedVersion`."""
        return self

    def settings(self, file: str) -> Settings:
        """The settings that apply to a file. They come from the work tree, whatever the version."""
        folder = os.path.dirname(self.path_of(file))
        if folder not in self._settings:
            self._settings[folder] = load_settings(Path(folder), self.root)
        return self._settings[folder]

    def name_of(self, path: Path | str) -> str:
        """The name below the root of the file at this path."""
        text = str(path)
        if text.startswith(self._prefix):
            return text[len(self._prefix) :].replace(os.sep, "/")
        try:
            return os.path.relpath(text, self.root).replace(os.sep, "/")
        except ValueError:  # It is on another drive.
            return text

    def path_of(self, file: str) -> str:
        return os.path.normpath(os.path.join(self._prefix, file))

    @property
    def hidden_paths(self) -> list[str]:
        return _sorted_paths(self._prefix, self.hidden)

    def read(self, file: str) -> bytes | None:
        """The content of a file, or None. Of a notebook, its code. It is read once, so the disk may move on."""
        if file not in self._read:
            is_on_disk = file not in self.overlay and file not in self.hidden
            self._read[file] = as_source(
                file, read_cached(self.path_of(file)) if is_on_disk else self.overlay.get(file)
            )
        return self._read[file]

    def start_of(self, file: str, size: int) -> bytes:
        """The first bytes of a file that may be too large to read. They are only a hint, so nothing depends on them."""
        if file in self.overlay:
            return (self.overlay[file] or b"")[:size]
        with contextlib.suppress(OSError), open(self.path_of(file), "rb") as opened:
            return opened.read(size)
        return b""

    def data_files(self, suffixes: tuple[str, ...]) -> list[str]:
        """The files on disk with such names, those that git ignores too, in the first few hundred folders."""
        paths = walk_files(self.root, MOST_DATA_FOLDERS)
        return [self.name_of(path) for path in paths if path.name.lower().endswith(suffixes) and path.is_file()]

    def holds_code(self, file: str) -> bool:
        """Whether a file is a module by its name, or a script by its first line in this version."""
        if not may_be_script(file):
            return is_named_as_code(file)
        if file in self.overlay:
            return is_script(file, self.overlay[file])
        return file not in self.hidden and is_source_on_disk(self.path_of(file))

    def digest(self, path: str) -> str | None:
        """A hash of the content of the file at this path, or None if this version lacks it."""
        content = self.read(self.name_of(path))
        return None if content is None else _digests.get(path, content, lambda: hashlib.sha1(content).hexdigest())

    def outline(self, file: str) -> Outline | None:
        """The parsed file, or None if it is missing or does not parse."""
        found = self._parsed(file)
        return found if isinstance(found, Outline) else None

    def targets(self, file: str) -> list[str]:
        """The names of a file's functions, classes and methods. A file that does not parse has none."""
        outline = self.outline(file)
        return outline.targets() if outline else []

    def syntax_error(self, file: str) -> Unparsable | None:
        found = self._parsed(file)
        return found if isinstance(found, Unparsable) else None

    @cached_on_first_argument
    def placement(self, file: str) -> Placement:
        """The name under which the file is imported, and the folder from which."""
        path = Path(self.path_of(file))
        return place(path, self.root, self._read_path, self.package_dirs(path.parent))

    @cached_on_first_argument
    def package_dirs(self, folder: Path) -> tuple[PackageDir, ...]:
        """Those that the packaging files in this folder and above it name, the nearest first."""
        if not folder.is_relative_to(self.root):
            return ()
        above = () if folder == self.root else self.package_dirs(folder.parent)
        return (*package_dirs_in(folder, self._read_path), *above)

    @functools.cached_property
    def listed(self) -> set[str]:
        """The sources, and any other files that came with them."""
        return {*self._list_sources(), *self.overlay}

    @functools.cached_property
    def sources(self) -> list[str]:
        present = (name for name in self.listed if self.overlay.get(name, b"") is not None)
        return sorted(filter(self.holds_code, present))

    @functools.cached_property
    def by_tail(self) -> dict[str, list[str]]:
        """Source files by the last part of their module's name."""
        found: dict[str, list[str]] = {}
        for file in self.sources:
            found.setdefault(SourceFile(file).module_path.rpartition("/")[2], []).append(file)
        return found

    @cached_on_first_argument
    def sources_with(self, word: str) -> list[str]:
        """The source files whose text holds this word. Only those need to be parsed to find its uses."""
        needle = word.encode() if word.isascii() else b""
        return [file for file in self.sources if needle in (self.read(file) or b"")]

    def _read_path(self, path: Path) -> bytes | None:
        return self.read(self.name_of(path))

    def _parsed(self, file: str) -> Outline | Unparsable | None:
        if file not in self._outlines:
            source = self.read(file)
            try:
                if source is None and file not in self.overlay and (cause := why_unreadable(self.path_of(file))):
                    raise Unreadable(1, cause)  # It has not lost its targets.
                self._outlines[file] = None if source is None else self._outline_of(file, source)
            except Unparsable as error:
                self._outlines[file] = error
        return self._outlines[file]

    def _outline_of(self, file: str, source: bytes) -> Outline:
        require_intact(file, source)
        path = self.path_of(file)
        # Of a large file, only the baseline and the latest save are kept, and they share what they can.
        earlier, most = (_outlines.latest(path), 2) if len(source) >= LARGE_SOURCE else (None, None)
        try:
            return _outlines.get(path, source, lambda: outline_of(source, earlier=earlier), most)
        except Unparsable:
            if python := self._find_python(file):
                return _outlines.get(path, source, lambda: outline_of(source, python), most)
            raise


class DerivedVersion(Version):
    """A version that takes all but some files from another."""

    def __init__(self, base: Version, files: Mapping[str, bytes | None]) -> None:
        super().__init__(base.root, {**base.overlay, **files}, lambda: base.sources, base.hidden, base.gaps)
        self.is_listed, self._find_python = base.is_listed, base._find_python
        self._base, self._files = base, dict(files)

    def read(self, file: str) -> bytes | None:
        return as_source(file, self._files[file]) if file in self._files else self._base.read(file)

    def settings(self, file: str) -> Settings:
        return self._base.settings(file)


@functools.lru_cache(maxsize=4)
def _sorted_paths(prefix: str, files: frozenset[str]) -> list[str]:
    """There may be thousands, and they seldom change from one save to the next."""
    return sorted(os.path.normpath(prefix + file) for file in files)


def why_unreadable(path: str) -> str | None:
    """The system's words for why a file that is there cannot be read. None if it can, or if there is no file."""
    try:
        if stat.S_ISREG(os.stat(path).st_mode):
            with open(path, "rb") as file:
                file.read(1)
    except OSError as error:
        return None if error.errno in NO_FILE_ERRORS else error.strerror
    except ValueError:
        return None
    return None


def is_settled(status: os.stat_result) -> bool:
    """Whether a file's next change is sure to show in its time stamp."""
    return time.time_ns() - system.last_change_ns(status) >= SETTLED_NANOSECONDS


def read_cached(path: str) -> bytes | None:
    """Like `read_disk`, but a small file is read again only once it has changed."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    if not is_settled(status) or status.st_size > LARGEST_REMEMBERED:
        return read_disk(Path(path))
    stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
    return _contents.get(path, stamp, lambda: read_disk(Path(path)))
