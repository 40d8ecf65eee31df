"""Shows code the files of its own version when it opens, looks at or lists them, and notes which it has read."""

from __future__ import annotations

import builtins
import contextlib
import errno
import io
import json
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from importlib.machinery import SOURCE_SUFFIXES
from typing import Any

from ...protocol.overlay import IN_FILE, Overlay
from ..introspection.builtin import Builtin
from ..world.guard import WRITE_FLAGS, is_importing

# The standard library's own references to what is replaced: a module, and perhaps a class in it.
HOLDERS = (("pathlib", "_NormalAccessor"), ("glob", "_Globber"), ("glob", "_StringGlobber"), ("bz2", None))
SUPPORTS = (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks, os.supports_effective_ids)

_open, _os_open, _stat, _access, _getcwd = io.open, os.open, os.stat, os.access, os.getcwd


class VersionFiles:
    def __init__(self) -> None:
        self.root = ""  # The project's folder, with a separator at its end. Empty until the project is entered.
        self.search_path: list[str] = []
        self.overlay = Overlay({})
        self.data_files: set[str] = set()
        self.serves_calls = False  # Whether a call's relative paths may lead into the project too, as an import's do.
        self.has_served_call = False
        self._sent: dict[str, str | None] = {}

    def use(self, sent: dict[str, str | None]) -> None:
        """Goes on with the overlay of a request."""
        if sent != self._sent:
            self._sent = sent
            if listing := sent.get(IN_FILE):
                with _open(listing, "rb") as file:
                    sent = json.load(file)
            self.overlay = Overlay(sent)

    def install(self) -> None:
        """Replaces `open`, and the functions of `os` that read, look and list. All others are built on these."""
        wrappers: dict[str, Callable[[Any], Callable[..., Any]]] = {
            "open": self._opening_descriptor,
            "stat": lambda original: self._looking(original, follows_links=True),
            "lstat": lambda original: self._looking(original, follows_links=False),
            "access": self._checking_access,
            "listdir": self._listing,
            "scandir": self._scanning,
        }
        if hasattr(os, "listxattr"):  # `shutil.copy2` asks for these.
            wrappers["listxattr"] = self._listing_attributes
        replaced: dict[Any, Any] = {_open: _as_builtin(self._open_file, "open")}
        vars(builtins)["open"] = vars(io)["open"] = replaced[_open]
        vars(io)["open_code"] = _as_builtin(lambda path: self._open_file(path, "rb"), "open_code")
        for name, wrap in wrappers.items():
            original = getattr(os, name)
            setattr(os, name, replaced.setdefault(original, _as_builtin(wrap(original), name)))
            for able in SUPPORTS:
                if original in able:
                    able.add(replaced[original])
        _replace_held_references(replaced)

    def is_file(self, path: str) -> bool:
        """Whether this version has a file at a resolved path. Asking is no reading of it."""
        kind = self.overlay.kind(path)
        return kind == "file" if kind else os.path.isfile(path)

    def is_folder(self, path: str) -> bool:
        kind = self.overlay.kind(path)
        return kind == "folder" if kind else os.path.isdir(path)

    def _locate(self, given: Any, follows_links: bool = True) -> str | None:
        """The resolved path, if what was given is the name of a place in the project."""
        if not self.root or not isinstance(given, (str, bytes, os.PathLike)):
            return None
        try:
            path = os.fsdecode(given)
            if not path or "\0" in path:
                return None
            place = self.overlay.resolve(path if os.path.isabs(path) else os.path.join(_getcwd(), path), follows_links)
        except (OSError, TypeError, RecursionError):
            return None
        is_inside = (place + os.sep).startswith(self.root) and "site-packages" not in place[len(self.root) :]
        return place if is_inside else None

    def _note_seen(self, paths: Iterable[str]) -> None:
        """Counts files of the overlay as read. Of a module that was only edited, a look tells next to nothing."""
        for path in paths:
            is_module = path.endswith(SOURCE_SUFFIXES[0])
            if not (is_module and self.overlay.files[path] is not None and _access(path, os.F_OK)):
                self.data_files.add(path)

    def _content_of(self, given: Any) -> str | None:
        """The file to read in place of this one, if there is such a file. The project's files are noted."""
        place = self._locate(given)
        kind = place and self.overlay.kind(place)
        if place is not None:
            self.data_files.add(place)
        if kind == "absent":
            raise _error(errno.ENOENT, given)
        return self.overlay.files[place] if place and kind == "file" else None

    def _open_file(self, file: Any, mode: str = "r", *arguments: Any, **keywords: Any) -> Any:
        if self.root and isinstance(mode, str) and "r" in mode and "+" not in mode:
            given, file = file, self._in_project(file)
            if file is not given:
                keywords.pop("opener", None)  # Python 3.9's pathlib passes one that ignores the name.
            if content := self._content_of(file):
                keywords["opener"] = lambda _, flags: _os_open(content, flags)  # So the file keeps its name.
        return _open(file, mode, *arguments, **keywords)

    def _in_project(self, file: Any) -> Any:
        """A script expects to be started in its project, not in the scratch folder, so a relative path may be there."""
        if not isinstance(file, (str, os.PathLike)):
            return file
        path = os.fsdecode(file)
        if "\0" in path or os.path.isabs(path) or os.path.exists(path):
            return file
        is_in_call = not is_importing(sys._getframe())
        # A made-up name must not lead a call to the project's own source, nor to `.env`.
        is_data = not path.endswith(SOURCE_SUFFIXES[0]) and not any(
            part.startswith(".") for part in os.path.normpath(path).split(os.sep)
        )
        if is_in_call and not (self.serves_calls and is_data):
            return file
        places = (os.path.normpath(os.path.join(folder, path)) for folder in self.search_path)
        found = next(filter(os.path.isfile, places), file)
        self.has_served_call |= is_in_call and found is not file
        return found

    def _opening_descriptor(self, original: Callable[..., int]) -> Callable[..., int]:
        def open_descriptor(path: Any, flags: int, *arguments: Any, **keywords: Any) -> int:
            is_plain_read = isinstance(flags, int) and not flags & WRITE_FLAGS and keywords.get("dir_fd") is None
            return original((self._content_of(path) if is_plain_read else None) or path, flags, *arguments, **keywords)

        return open_descriptor

    def _differing(self, path: Any, keywords: dict[str, Any], follows_links: bool = True) -> tuple[str, str | None]:
        """The resolved path and what the overlay has there, if it has a say. That counts as a look."""
        is_worth_it = self.overlay.files and keywords.get("dir_fd") is None
        place = self._locate(path, follows_links and keywords.get("follow_symlinks", True)) if is_worth_it else None
        kind = self.overlay.kind(place) if place else None
        if place and kind:
            self._note_seen(self.overlay.files_at(place))
        return place or "", kind

    def _looking(self, original: Callable[..., os.stat_result], follows_links: bool) -> Callable[..., os.stat_result]:
        def look(path: Any, **keywords: Any) -> os.stat_result:
            place, kind = self._differing(path, keywords, follows_links)
            if kind is None:
                return original(path, **keywords)
            on_disk = None
            with contextlib.suppress(OSError):
                on_disk = original(path, **keywords)
            if kind == "absent":
                raise _error(errno.ENOENT, path)
            if kind == "folder":
                return on_disk if on_disk and stat.S_ISDIR(on_disk.st_mode) else _stat(self.root)
            content = _stat(self.overlay.files[place] or place)
            # Its times and its mode stay the work tree's, or no two versions would agree on them.
            return _with_size(on_disk, content.st_size) if on_disk and stat.S_ISREG(on_disk.st_mode) else content

        return look

    def _checking_access(self, original: Callable[..., bool]) -> Callable[..., bool]:
        def access(path: Any, mode: int, **keywords: Any) -> bool:
            place, kind = self._differing(path, keywords)
            on_disk = original(path, mode, **keywords)
            if kind is None or (kind != "absent" and _access(place, os.F_OK)):
                return on_disk
            return kind != "absent" and _access(self.overlay.files.get(place) or self.root, mode)

        return access

    def _listing_attributes(self, original: Callable[..., list[str]]) -> Callable[..., list[str]]:
        def listxattr(path: Any = None, **keywords: Any) -> list[str]:
            place, kind = self._differing(path, keywords)
            is_only_here = kind in ("file", "folder") and not _access(place, os.F_OK)
            return [] if is_only_here else original(path, **keywords)

        return listxattr

    def _listed(self, path: Any, on_disk: Callable[[], list[str]]) -> tuple[str, list[str]] | None:
        """The resolved folder and the names in it, if the overlay has a say in them."""
        folder, kind = self._differing("." if path is None else path, {})
        if kind in ("absent", "file"):
            with contextlib.suppress(OSError):
                on_disk()  # So that it is noted as listed.
            raise _error(errno.ENOENT if kind == "absent" else errno.ENOTDIR, path)
        if not (folder and self.overlay.touches(folder)):
            return None
        self._note_seen(self.overlay.files_in(folder))
        try:
            return folder, self.overlay.names(folder, on_disk())
        except (FileNotFoundError, NotADirectoryError):
            if kind != "folder":
                raise
            return folder, self.overlay.names(folder, [])

    def _listing(self, original: Callable[..., list[Any]]) -> Callable[..., list[Any]]:
        def listdir(path: Any = None) -> list[Any]:
            listed = self._listed(path, lambda: list(map(os.fsdecode, original(path))))
            return original(path) if listed is None else [_spelled_like(path, name) for name in listed[1]]

        return listdir

    def _scanning(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def scandir(path: Any = None) -> Any:
            entries: dict[str, Any] = {}

            def on_disk() -> list[str]:
                with original(path) as scan:
                    entries.update((os.fsdecode(entry.name), entry) for entry in scan)
                return list(entries)

            if (listed := self._listed(path, on_disk)) is None:
                return original(path)
            folder, names = listed
            for name in names:
                if self.overlay.kind(os.path.join(folder, name)):
                    entries[name] = _Entry("." if path is None else os.fspath(path), _spelled_like(path, name))
            return _Scan([entries[name] for name in names])

        return scandir


class _Entry:
    """Stands for an `os.DirEntry`, which cannot be made."""

    def __init__(self, folder: Any, name: Any) -> None:
        self.name, self.path = name, os.path.join(folder, name)

    def __fspath__(self) -> Any:
        return self.path

    def __repr__(self) -> str:
        return f"<DirEntry {self.name!r}>"

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self.path, follow_symlinks=follow_symlinks)

    def inode(self) -> int:
        return self.stat().st_ino

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return stat.S_ISDIR(self.stat(follow_symlinks=follow_symlinks).st_mode)

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return stat.S_ISREG(self.stat(follow_symlinks=follow_symlinks).st_mode)

    def is_symlink(self) -> bool:
        return False

    def is_junction(self) -> bool:
        return False


class _Scan:
    """Stands for the iterator that `os.scandir` returns."""

    def __init__(self, entries: list[Any]) -> None:
        self._entries = iter(entries)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        return next(self._entries)

    def __enter__(self) -> _Scan:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter(())


def _as_builtin(function: Callable[..., Any], name: str) -> Builtin:
    builtin = Builtin(function)
    builtin.__name__ = builtin.__qualname__ = name
    return builtin


def _replace_held_references(replaced: dict[Any, Any]) -> None:
    """Gives the new functions to the modules that were imported earlier, and have kept the originals."""
    for module, name in HOLDERS:
        holder = sys.modules.get(module)
        holder = getattr(holder, name, None) if name else holder
        for attribute in ("_builtin_open", "open", "stat", "lstat", "listdir", "scandir"):
            held = getattr(holder, attribute, None)
            if isinstance(held, (type(len), Builtin)):
                setattr(holder, attribute, replaced.get(held) or getattr(os, attribute))


def _spelled_like(path: Any, name: str) -> Any:
    """The name as bytes, if the path was given as bytes."""
    return os.fsencode(name) if path is not None and isinstance(os.fspath(path), bytes) else name


def _with_size(status: os.stat_result, size: int) -> os.stat_result:
    parts: Any = status.__reduce__()[1]
    fields, named = parts
    return os.stat_result((*fields[: stat.ST_SIZE], size, *fields[stat.ST_SIZE + 1 :]), named)


def _error(number: int, path: Any) -> OSError:
    return OSError(number, os.strerror(number), os.fspath(path))
