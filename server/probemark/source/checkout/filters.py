"""A committed file as a checkout would write it: with its line ends, its encoding, and what Git LFS keeps apart.

A filter is a program that git's configuration names. It is run only for a trusted project, and only where the kernel
can keep it off the network. Git LFS itself is never asked for a file, since it would download a missing one.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from probemark.source.checkout.disk import look_at, stamp_of
from probemark.source.gaps import Gap
from probemark.source.git import LARGEST_BLOB, Repository, TreeEntry
from probemark.source.version import read_cached

ATTRIBUTES = ("text", "eol", "filter", "ident", "working-tree-encoding")
ATTRIBUTES_FILE = ".gitattributes"
LFS_POINTER = re.compile(rb"version https://\S+\r?\noid sha256:([0-9a-f]{64})\r?\nsize (\d+)\s*")
TRUE = ("true", "yes", "on", "1")


class Filters:
    """Asks git about a file once, and again only after the index, the attributes or the configuration have changed."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._stamp: object = None
        self._settings: dict[str, str] = {}
        self._attributes: dict[str, dict[str, str]] = {}
        self._converted: dict[tuple[str, str], bytes] = {}

    def refresh(self, differing: Iterable[str]) -> None:
        """Forgets what may be outdated, given the files that differ from the commit."""
        repository = self._repository
        edited = sorted(str(repository.root / file) for file in differing if file.endswith(ATTRIBUTES_FILE))
        stamp = (repository.is_trusted, [stamp_of(path) for path in (*repository.own_files.values(), *edited)])
        if stamp != self._stamp:
            self._stamp, self._attributes, self._converted = stamp, {}, {}

    def contents(self, entries: Mapping[str, TreeEntry]) -> dict[str, bytes | Gap]:
        """The content of each file, or why it cannot be had."""
        self._ask_attributes([file for file in entries if file not in self._attributes])
        blobs = self._repository.blobs(entry.blob for entry in entries.values())
        return {file: self._checked_out(file, entry.blob, blobs[entry.blob]) for file, entry in entries.items()}

    def _ask_attributes(self, files: list[str]) -> None:
        if not files:
            return
        if not self._attributes:
            self._settings = self._repository.conversion_settings()
        self._attributes |= {file: {} for file in files}
        fields = self._repository.git("check-attr", "-z", "--stdin", *ATTRIBUTES, feed="\0".join(files)).split(b"\0")
        for file, name, value in zip(*(map(os.fsdecode, fields[start::3]) for start in range(3)), strict=False):
            if value != "unspecified":
                self._attributes[file][name] = value

    def _checked_out(self, file: str, blob: str, stored: bytes) -> bytes | Gap:
        attributes = self._attributes[file]
        driver = attributes.get("filter", "")
        if driver == "lfs":
            pointer = LFS_POINTER.fullmatch(stored)
            return self._from_lfs(file, pointer[1].decode(), int(pointer[2]), stored) if pointer else stored
        programs = {self._settings.get(f"filter.{driver}.{step}", "") for step in ("smudge", "process")}
        needs_program = bool(programs - {"", "cat"})
        if needs_program or attributes.get("ident") == "set" or "working-tree-encoding" in attributes:
            if (file, blob) not in self._converted:
                converted = self._repository.converted(file, blob, driver if needs_program else None)
                if converted is None:
                    return Gap("filtered", text=driver or "working-tree-encoding")
                self._converted[file, blob] = converted
            stored = self._converted[file, blob]
        return self._with_line_ends(file, stored, attributes)

    def _from_lfs(self, file: str, digest: str, size: int, pointer: bytes) -> bytes | Gap:
        """A large file's content from Git LFS's store on this machine, or from the work tree if that has the same."""
        if size > LARGEST_BLOB:
            return Gap("past-size")
        path = str(self._repository.root / file)
        store = Path(self._repository.own_files["config"]).parent / self._settings.get("lfs.storage", "lfs")
        on_disk = read_cached(path) if look_at(path).size <= LARGEST_BLOB else None
        if on_disk == pointer:  # It was never fetched, and is not edited.
            return pointer
        for content in (read_cached(str(store / "objects" / digest[:2] / digest[2:4] / digest)), on_disk):
            if content is not None and hashlib.sha256(content).hexdigest() == digest:
                return content
        return Gap("filtered", text="lfs")

    def _with_line_ends(self, file: str, content: bytes, attributes: dict[str, str]) -> bytes:
        """Where git normalizes line ends they are no part of an edit, so a file gets those of the work tree's copy."""
        autocrlf = self._settings.get("core.autocrlf", "false").lower()
        text = attributes.get("text", "set" if "eol" in attributes else "")
        if text == "unset" or not (text or autocrlf in (*TRUE, "input")):
            return content
        if b"\0" in content or (text != "set" and b"\r" in content):  # git leaves these alone.
            return content
        path = str(self._repository.root / file)
        on_disk = (read_cached(path) if look_at(path).size <= LARGEST_BLOB else None) or b""
        if b"\n" in on_disk:
            wants_crlf = on_disk.count(b"\r\n") * 2 > on_disk.count(b"\n")
        else:
            wants_crlf = attributes.get("eol", "crlf" if autocrlf in TRUE else self._settings.get("core.eol")) == "crlf"
        plain = content.replace(b"\r\n", b"\n")
        return plain.replace(b"\n", b"\r\n") if wants_crlf else plain
