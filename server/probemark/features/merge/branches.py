"""The four versions of a merge. git merges in a scratch folder, so the repository gains no object."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from probemark import api
from probemark.errors import UserError
from probemark.source.git import Repository
from probemark.source.source_file import is_source
from probemark.source.version import Version

SIDES = ("base", "ours", "theirs", "merged")
IDENTITY = {f"GIT_{role}_{part}": "probemark" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}


@dataclass(frozen=True)
class Branches:
    commits: dict[str, str]  # Of all but the merged version.
    versions: dict[str, Version]
    unmerged: frozenset[str]  # Files in which git finds a conflict.
    moved_away: frozenset[str]  # The former names of files that a branch moved.


def read_branches(root: Path, base: str, ours: str, theirs: str) -> Branches:
    """Makes the four versions. `base` may end in `...`, for the merge base of that ref and `ours`."""
    workspace = api.Workspace(root, api.Pool())
    workspace.require_git()
    plain = workspace.repository
    commits = {"ours": plain.resolve(ours), "theirs": plain.resolve(theirs)}
    commits = {"base": plain.resolve(base, commits["ours"]), **commits}
    objects = root / os.fsdecode(plain.git("rev-parse", "--git-path", "objects").removesuffix(b"\n"))
    with tempfile.TemporaryDirectory(prefix="probemark-merge-") as scratch:
        Path(scratch, "info").mkdir()
        Path(scratch, "info", "alternates").write_bytes(os.fsencode(objects.resolve()) + b"\n")
        workspace.repository = Repository(root, {**IDENTITY, "GIT_OBJECT_DIRECTORY": scratch})
        tree, unmerged = _merge(workspace.repository, *commits.values())
        versions = workspace.versions_of([*commits.values(), tree])
    moves = {new: old for side in ("ours", "theirs") for old, new in _moves(plain, commits["base"], commits[side])}
    by_side = {side: _with_new_names(version, moves) for side, version in zip(SIDES, versions, strict=True)}
    return Branches(commits, by_side, unmerged, frozenset(moves.values()))


def _moves(repository: Repository, base: str, tip: str) -> list[tuple[str, str]]:
    """The old and the new name of each source file that a branch renamed."""
    fields = repository.git("diff-tree", "-r", "-z", "-M", "--name-status", "--diff-filter=R", base, tip).split(b"\0")
    pairs = ((os.fsdecode(old), os.fsdecode(new)) for old, new in zip(fields[1::3], fields[2::3], strict=True))
    return [(old, new) for old, new in pairs if is_source(old) and is_source(new)]


def _with_new_names(version: Version, moves: dict[str, str]) -> Version:
    """The version with each moved file under its new name too. The old one stays, for those that import it."""
    copies = {new: version.read(old) for new, old in moves.items() if version.read(new) is None}
    return version.with_files(copies)


def _merge(repository: Repository, base: str, ours: str, theirs: str) -> tuple[str, frozenset[str]]:
    """The merged tree, and the files in which git finds a conflict.

    Copies of the branches get `base` as their only parent, so that git takes it whatever the history says.
    """

    def copy(commit: str, *parent: str) -> str:
        return repository.git("commit-tree", "--no-gpg-sign", "-m", "-", *parent, f"{commit}^{{tree}}").decode().strip()

    start = copy(base)
    tips = [copy(tip, "-p", start) for tip in (ours, theirs)]
    words = ("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", *tips)
    try:
        tree, *unmerged = map(os.fsdecode, filter(None, repository.git(*words, fine=(0, 1)).split(b"\0")))
    except UserError as error:
        raise UserError(f"{error} merge-check needs git 2.38 or later.") from None
    return tree, frozenset(unmerged)
