"""Reads a repository's objects. Never writes to the work tree or the index."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from probemark.errors import UserError

LARGEST_BLOB = 8 << 20
MERGE_BASE_SUFFIX = "..."
STAGED = ":staged"  # Stands for the index where a commit is expected. No ref can have this name.
REGULAR_FILE_MODES = (b"100644", b"100755")
SUBMODULE_MODE = b"160000"
FIELDS_BEFORE_PATH = {b"1": 8, b"u": 10, b"?": 1}  # In a status entry of a changed, unmerged or untracked file.
# In a hook these name the outer repository.
LOCATING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


class NoHistory(UserError):
    """There is no repository, or no commit in it."""


@dataclass(frozen=True)
class Status:
    commit: str
    differing: frozenset[str]  # Files that may differ between that commit and the work tree.


class Repository:
    def __init__(self, root: Path, environment: Mapping[str, str] | None = None) -> None:
        self.root = root
        self._env = environment and {**os.environ, **environment}
        self._commit = ""
        self._tree: dict[str, tuple[str, int]] = {}
        self._blobs: dict[str, bytes] = {}
        self._submodule_commits: dict[str, str] = {}
        self._submodules: dict[str, Repository] = {}

    def status(self, ref: str) -> Status:
        """The commit that `ref` names, and the files that may differ between it and the work tree."""
        options = ("--porcelain=v2", "--branch", "--no-ahead-behind", "-uall", "--no-renames", "--ignore-submodules")
        head, differing = "", set()
        for entry in self.git("status", "-z", *options).split(b"\0"):
            if entry.startswith(b"# branch.oid "):
                head = entry.split()[2].decode()
            elif entry[:1] in FIELDS_BEFORE_PATH:
                differing.add(os.fsdecode(entry.split(b" ", FIELDS_BEFORE_PATH[entry[:1]])[-1]))
        if head == "(initial)":
            raise NoHistory(f"{self.root} has no commit yet, so there is nothing to compare with. Commit once first.")
        commit = head if ref == "HEAD" else self.resolve(ref)
        if commit != head:
            names = self.git("diff-tree", "-r", "-z", "--name-only", "--no-renames", commit, head)
            differing.update(os.fsdecode(name) for name in names.split(b"\0") if name)
        return Status(commit, frozenset(differing))

    def contents(self, commit: str, files: frozenset[str]) -> dict[str, bytes | None]:
        """The files' contents in a commit: None for one that it lacks. Those too large to be code are left out."""
        tree = self.files(commit)
        present = {file: tree[file][0] for file in files if file in tree and tree[file][1] <= LARGEST_BLOB}
        missing = sorted(set(present.values()) - self._blobs.keys())
        output = self.git("cat-file", "--batch", feed="\n".join(missing)) if missing else b""
        start = 0
        for blob in missing:
            body = output.index(b"\n", start) + 1
            header = output[start:body].split()
            if len(header) < 3:
                raise UserError(f"git cannot read the object {blob} in {self.root}. Run `git fetch` or `git fsck`.")
            start = body + int(header[2]) + 1
            self._blobs[blob] = output[body : start - 1]
        absent = {file: None for file in files if file not in tree and not (self.root / file).is_symlink()}
        return {**absent, **{file: self._blobs[blob] for file, blob in present.items()}}

    def files(self, commit: str) -> dict[str, tuple[str, int]]:
        """The object id and the size of each regular file in a commit."""
        if commit == STAGED:
            return self._staged_files()
        if commit != self._commit:
            tree, pinned = {}, {}
            for entry in filter(None, self.git("ls-tree", "-r", "-z", "--long", commit).split(b"\0")):
                details, _, name = entry.partition(b"\t")
                mode, _, blob, size = details.split()
                if mode in REGULAR_FILE_MODES:
                    tree[os.fsdecode(name)] = (blob.decode(), int(size) if size.isdigit() else 0)
                elif mode == SUBMODULE_MODE:
                    pinned[os.fsdecode(name)] = blob.decode()
            self._commit, self._tree, self._submodule_commits, self._blobs = commit, tree, pinned, {}
        return self._tree

    def submodules(self, commit: str) -> list[tuple[str, Repository, str]]:
        """For each submodule that is checked out: its folder, its repository, and the commit that `commit` pins."""
        self.files(commit)
        for name in self._submodule_commits.keys() - self._submodules.keys():
            inner = self._submodules[name] = Repository(self.root / name)
            inner._env = {key: text for key, text in os.environ.items() if key not in LOCATING_VARIABLES}
        present = (name for name in self._submodule_commits if os.path.exists(self.root / name / ".git"))
        return [(name, self._submodules[name], self._submodule_commits[name]) for name in present]

    def tracks(self, file: str) -> bool:
        """Whether the file is in the commit that was last read, or in one of its submodules."""
        inside = ((inner, file.removeprefix(f"{name}/")) for name, inner in list(self._submodules.items()))
        return file in self._tree or any(rest != file and inner.tracks(rest) for inner, rest in inside)

    def folders(self) -> list[Path]:
        """The folders in which git records commits and branch switches. A linked work tree has two."""
        lines = self.git("rev-parse", "--git-dir", "--git-common-dir").splitlines()
        return list(dict.fromkeys((self.root / os.fsdecode(line)).resolve() for line in lines))

    def _staged_files(self) -> dict[str, tuple[str, int]]:
        entries = (entry.partition(b"\t") for entry in self.git("ls-files", "-z", "--stage").split(b"\0") if entry)
        blobs = {name: details.split()[1].decode() for details, _, name in entries if details[:6] in REGULAR_FILE_MODES}
        sizes = self.git("cat-file", "--batch-check=%(objectsize)", feed="\n".join(blobs.values())).splitlines()
        pairs = zip(blobs.items(), sizes, strict=True)
        return {os.fsdecode(name): (blob, int(size) if size.isdigit() else 0) for (name, blob), size in pairs}

    def resolve(self, ref: str, head: str = "HEAD") -> str:
        """The id of the commit that `ref` names. `main...` stands for the merge base of `main` and `head`."""
        name = ref.removesuffix(MERGE_BASE_SUFFIX)
        try:
            commit = self.git("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}").decode().strip()
            return commit if name == ref else self.git("merge-base", commit, head).decode().strip()
        except UserError:
            way_out = "Name a branch, a tag or a commit, or fetch it first."
            raise UserError(f"git knows no commit {ref!r} in {self.root}. {way_out}") from None

    def git(self, *words: str, feed: str = "", fine: tuple[int, ...] = (0,)) -> bytes:
        """Runs git with `feed` as its input and returns its output. An exit code not in `fine` is a `UserError`."""
        command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *words]
        try:
            done = subprocess.run(command, cwd=self.root, env=self._env, input=feed.encode(), capture_output=True)
        except OSError:
            raise NoHistory("git is not installed, so there is nothing to compare with. Put it on PATH.") from None
        if done.returncode not in fine:
            cause = done.stderr.decode(errors="replace").strip().splitlines() or ["it gave no reason"]
            raise UserError(f"git failed in {self.root}: {cause[0]}. Run `git status` there to see more.")
        return done.stdout
