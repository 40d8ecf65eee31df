"""A version's files as the disk with an overlay. The worker shows them to code, and the pool checks what it saw."""

from __future__ import annotations

import os
import stat
from collections.abc import Mapping
from typing import Literal

IN_FILE = ""  # As the only key of an overlay that is sent: the overlay is too long, and lies in that file as JSON.
MOST_LINKS = 40

PathKind = Literal["file", "folder", "absent"]

_lstat, _listdir, _readlink = os.lstat, os.listdir, os.readlink  # The worker replaces the first two.


class Overlay:
    """All paths are absolute."""

    def __init__(self, files: Mapping[str, str | None]) -> None:
        """`files` has, by path, the file that holds its content, or None if the version lacks it."""
        self.files = files
        self._children: dict[str, set[str]] = {}  # By folder: the names that are in `files`, or lead to one that is.
        self._filled: set[str] = set()  # The folders that hold a file of the overlay, at any depth.
        self._emptied: dict[str, bool] = {}
        self._resolved: dict[str, str] = {}
        for path, content in files.items():
            self._add(path, content is not None)

    def resolve(self, path: str, follows_last: bool = True, hops: int = 0) -> str:
        """The path without links. One that the overlay replaces or removes is not followed."""
        folder, _, name = (path.replace(os.altsep, os.sep) if os.altsep else path).rpartition(os.sep)
        if folder not in self._resolved:
            is_top = not os.path.splitdrive(folder)[1]
            self._resolved[folder] = folder + os.sep if is_top else self.resolve(folder, True, hops)
        parent = self._resolved[folder]
        if name in ("", ".", ".."):
            return os.path.dirname(parent) if name == ".." else parent
        place = parent.rstrip(os.sep) + os.sep + name
        if not follows_last or place in self.files or hops > MOST_LINKS or self._is_behind_file(place):
            return place
        try:
            target = _readlink(place)
        except (OSError, ValueError):
            return place
        return self.resolve(os.path.join(parent, target), True, hops + 1)

    def kind(self, path: str) -> PathKind | None:
        """What the version has at a resolved path, or None if that is for the disk to say."""
        if self.files.get(path) is not None:
            return "file"
        if path in self._filled:
            return "folder"
        if path in self.files:
            return None if is_folder_on_disk(path) else "absent"
        return "absent" if self._is_behind_file(path) or self._is_emptied(path) else None

    def touches(self, folder: str) -> bool:
        """Whether the overlay has a say in what this folder holds."""
        return folder in self._children

    def names(self, folder: str, on_disk: list[str]) -> list[str]:
        """The names in a folder, given those that the disk has there."""
        own = {name: self.kind(folder + os.sep + name) for name in self._children.get(folder, ())}
        added = sorted({name for name, kind in own.items() if kind in ("file", "folder")}.difference(on_disk))
        return [name for name in on_disk if own.get(name) != "absent"] + added

    def files_at(self, path: str) -> list[str]:
        """The overlay's files that a look at this path tells of: the file, or all in a folder that came or went."""
        if path in self.files:
            return [path]
        if path in self._children and (self._is_emptied(path) or not is_folder_on_disk(path)):
            return self.files_in(path)
        return []

    def files_in(self, folder: str) -> list[str]:
        """The overlay's files that a listing of this folder tells of."""
        return [file for name in self._children.get(folder, ()) for file in self.files_at(folder + os.sep + name)]

    def _add(self, path: str, is_present: bool) -> None:
        while path:
            folder, _, name = path.rpartition(os.sep)
            is_known = folder in self._children and (folder in self._filled or not is_present)
            self._children.setdefault(folder, set()).add(name)
            if is_known:
                return
            if is_present:
                self._filled.add(folder)
            path = folder

    def _is_behind_file(self, path: str) -> bool:
        """Whether the way to this path leads through what is a file, or nothing, in this version."""
        while path := path.rpartition(os.sep)[0]:
            if path in self.files:
                return self.kind(path) in ("file", "absent")
        return False

    def _is_emptied(self, folder: str) -> bool:
        """Whether the version lacks all that the disk has in a folder. git keeps no empty folder."""
        if folder not in self._children or folder in self._filled:
            return False
        if folder not in self._emptied:
            try:
                names = set(_listdir(folder)) - {"__pycache__"}
            except OSError:
                return False
            is_covered = names <= self._children[folder]
            self._emptied[folder] = is_covered and all(self.kind(folder + os.sep + name) == "absent" for name in names)
        return self._emptied[folder]


def is_folder_on_disk(path: str) -> bool:
    try:
        return stat.S_ISDIR(_lstat(path).st_mode)
    except (OSError, ValueError):
        return False
