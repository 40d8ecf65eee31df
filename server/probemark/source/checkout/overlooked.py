"""The files that `git status` was told to overlook: `assume-unchanged`, `skip-worktree` and sparse checkouts."""

import functools
import os
from dataclasses import dataclass

from probemark.source.checkout.disk import holds_blob, look_at, stamp_of
from probemark.source.git import Repository, TreeEntry

SKIP_WORKTREE_TAGS = (b"S", b"s")  # In `git ls-files -v`, where any small letter stands for `assume-unchanged`.


@dataclass(frozen=True)
class Overlooked:
    differing: frozenset[str]  # Those that may differ from the commit that is checked out.
    not_checked_out: dict[str, TreeEntry]  # Their absence is no deletion: the index has their content.


class IndexFlags:
    """Asks git only when the index has changed."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._stamp: object = ()
        self._flagged: dict[str, tuple[bool, TreeEntry | None]] = {}  # Whether each may be absent, and its entry.

    def overlooked(self) -> Overlooked:
        if (stamp := stamp_of(self._repository.own_files["index"])) != self._stamp:
            self._flagged, self._stamp = self._read_flags(), stamp
        differing, not_checked_out = set(), {}
        is_folder = functools.cache(os.path.isdir)  # A sparse checkout lacks whole folders.
        for file, (may_be_absent, entry) in self._flagged.items():
            path = f"{self._repository.root}/{file}"
            if may_be_absent and (not is_folder(os.path.dirname(path)) or look_at(path).kind == "absent"):
                if entry:
                    not_checked_out[file] = entry
            elif entry is None or not holds_blob(path, entry):
                differing.add(file)
        return Overlooked(frozenset(differing), not_checked_out)

    def _read_flags(self) -> dict[str, tuple[bool, TreeEntry | None]]:
        lines = self._repository.git("ls-files", "-z", "-v").split(b"\0")
        tags = {os.fsdecode(line[2:]): line[:1] for line in lines if line[:1] == b"S" or line[:1].islower()}
        files = self._repository.staged_tree().files if tags else {}
        return {file: (tag in SKIP_WORKTREE_TAGS, files.get(file)) for file, tag in tags.items()}
