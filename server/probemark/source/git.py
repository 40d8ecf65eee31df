"""Reads a repository's objects. Never writes to the work tree or the index."""

from __future__ import annotations

import functools
import os
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from probemark import system
from probemark.errors import UserError

LARGEST_BLOB = 8 << 20
NOT_FETCHED = -1
MERGE_BASE_SUFFIX = "..."
STAGED = ":staged"  # Stands for the index where a commit is expected. No ref can have this name.
REGULAR_FILE_MODES = (b"100644", b"100755")
LINK_MODE, SUBMODULE_MODE = b"120000", b"160000"
GIT_FLAGS = ("--no-optional-locks", "-c", "core.fsmonitor=false")
OWN_FILES = ("index", "config", "info/attributes")
CONVERSION_SETTINGS = r"^(filter\..*|core\.autocrlf|core\.eol|lfs\.storage)$"
FILTER_SECONDS = 20
FIELDS_BEFORE_PATH = {b"1": 8, b"u": 10, b"?": 1}  # In a status entry of a changed, unmerged or untracked file.
# In a hook these name the outer repository.
LOCATING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


class NoHistory(UserError):
    """There is no repository, or no commit in it."""


@dataclass(frozen=True)
class Status:
    commit: str
    differing: frozenset[str]  # Files that may differ between that commit and the work tree.
    unreadable: frozenset[str]  # The names that git complained of. It leaves out a file that it cannot look at.


class TreeEntry(NamedTuple):
    blob: str
    size: int  # `NOT_FETCHED` if a partial clone does not have the blob yet.


@dataclass(frozen=True)
class Tree:
    """What a commit, or the index, has under each name."""

    files: dict[str, TreeEntry] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)  # The blob that holds each one's target.
    submodules: dict[str, str] = field(default_factory=dict)  # The commit that each is pinned to.

    def add(self, name: bytes, mode: bytes, identifier: bytes, size: bytes) -> None:
        if mode in REGULAR_FILE_MODES:
            self.files[os.fsdecode(name)] = TreeEntry(identifier.decode(), int(size) if size.isdigit() else NOT_FETCHED)
        elif mode in (LINK_MODE, SUBMODULE_MODE):
            (self.links if mode == LINK_MODE else self.submodules)[os.fsdecode(name)] = identifier.decode()


class Repository:
    def __init__(self, root: Path, environment: Mapping[str, str] | None = None) -> None:
        self.root = root
        self.is_trusted = True  # Whether the programs that its configuration names as filters may run.
        self._env = environment and {**os.environ, **environment}
        self._commit = ""
        self._tree = Tree()
        self._blobs: dict[str, bytes] = {}
        self._not_fetched: set[str] = set()
        self._submodules: dict[str, Repository] = {}

    def status(self, ref: str) -> Status:
        """The commit that `ref` names, and the files that may differ between it and the work tree."""
        options = ("--porcelain=v2", "--branch", "--no-ahead-behind", "-uall", "--no-renames", "--ignore-submodules")
        # To see whether a file was edited, git passes it through its filter.
        done = self._run([*(() if self.is_trusted else self._filters_off()), "status", "-z", *options])
        head, differing = "", set()
        for entry in done.stdout.split(b"\0"):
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
        unreadable = (os.fsdecode(line.rpartition(b": ")[0]) for line in done.stderr.splitlines())
        return Status(commit, frozenset(differing), frozenset(unreadable))

    def tree(self, commit: str) -> Tree:
        """The tree of a commit, or of `STAGED`."""
        if commit == STAGED:
            return self.staged_tree()
        if commit != self._commit:
            self._commit, self._tree, self._blobs = commit, self._read_tree(commit), {}
        return self._tree

    def _read_tree(self, commit: str) -> Tree:
        if self._promising_remotes:  # Asking for the sizes would fetch every blob, one at a time.
            listed = _entries(self.git("ls-tree", "-r", "-z", commit))
            return self._with_sizes([(name, mode, blob) for name, (mode, _, blob) in listed], f"{commit}^{{tree}}")
        tree = Tree()
        for name, (mode, _, identifier, size) in _entries(self.git("ls-tree", "-r", "-z", "--long", commit)):
            tree.add(name, mode, identifier, size)
        return tree

    def staged_tree(self) -> Tree:
        listed = _entries(self.git("ls-files", "-z", "--stage"))
        return self._with_sizes([(name, mode, blob) for name, (mode, blob, _) in listed], "HEAD^{tree}")

    def _with_sizes(self, entries: list[tuple[bytes, bytes, bytes]], root_tree: str) -> Tree:
        """The tree of these names, modes and ids. Only blobs below `root_tree` may be absent, and none is fetched."""
        absent = self._absent_below(root_tree)
        self._not_fetched |= absent
        wanted = sorted({blob.decode() for _, mode, blob in entries if mode != SUBMODULE_MODE} - absent)
        answers = self.git("cat-file", "--batch-check=%(objectsize)", feed="\n".join(wanted)).splitlines()
        sizes, tree = dict(zip(wanted, answers, strict=True)), Tree()
        for name, mode, identifier in entries:
            tree.add(name, mode, identifier, sizes.get(identifier.decode(), b""))
        return tree

    def _absent_below(self, root_tree: str) -> set[str]:
        if not self._promising_remotes:
            return set()
        lines = self.git("rev-list", "--objects", "--quiet", "--missing=print", root_tree, fine=(0, 128)).splitlines()
        return {line[1:].decode() for line in lines if line.startswith(b"?")}

    @functools.cached_property
    def _promising_remotes(self) -> list[str]:
        """The remotes from which a partial clone fetches what it lacks. Other clones have none."""
        lines = self.git("config", "--bool", "--get-regexp", r"^remote\..*\.promisor$", fine=(0, 1)).splitlines()
        names = (os.fsdecode(line).removesuffix(".promisor true") for line in lines if line.endswith(b" true"))
        return [name.removeprefix("remote.") for name in names]

    def _fetch(self, blobs: set[str]) -> None:
        """Fetches blobs as git itself would, but in one go. If that fails, reading them says why."""
        options = ("--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--stdin")
        words = ("-c", "fetch.negotiationAlgorithm=noop", "fetch", "--no-auto-gc", *options, "--end-of-options")
        self.git(*words, self._promising_remotes[0], feed="".join(f"{blob}\n" for blob in blobs), fine=(0, 1, 128))
        self._not_fetched -= blobs

    def blobs(self, identifiers: Iterable[str]) -> Mapping[str, bytes]:
        """Contents as git stores them, by id: those of these blobs, and perhaps others."""
        missing = sorted(set(identifiers) - self._blobs.keys())
        if absent := self._not_fetched.intersection(missing):
            self._fetch(absent)
        output = self.git("cat-file", "--batch", feed="\n".join(missing)) if missing else b""
        start = 0
        for blob in missing:
            body = output.index(b"\n", start) + 1
            header = output[start:body].split()
            if len(header) < 3:
                raise UserError(f"git cannot read the object {blob} in {self.root}. Run `git fetch` or `git fsck`.")
            start = body + int(header[2]) + 1
            self._blobs[blob] = output[body : start - 1]
        return self._blobs

    def converted(self, file: str, blob: str, driver: str | None) -> bytes | None:
        """A blob as a checkout would write it, through the filter `driver` if one is named. None if that fails.

        A filter runs only in a trusted repository, and without the network.
        """
        words = ["cat-file", "--filters", f"--path={file}", blob]
        if driver is None:
            done = self._run([*self._filters_off(), *words], fine=(0, 128))
            return None if done.returncode else done.stdout
        # Unless a filter is required, git passes over its failure and gives the content as it is stored.
        command = [git_program(), *GIT_FLAGS, "-c", f"filter.{driver}.required=true", *words]
        return system.output_offline(command, str(self.root), self._env, FILTER_SECONDS) if self.is_trusted else None

    def conversion_settings(self) -> dict[str, str]:
        """The part of git's configuration that says how files are checked out."""
        output = self.git("config", "-z", "--get-regexp", CONVERSION_SETTINGS, fine=(0, 1))
        pairs = (os.fsdecode(entry).partition("\n") for entry in output.split(b"\0") if entry)
        return {name: value if has_value else "true" for name, has_value, value in pairs}

    @functools.cached_property
    def own_files(self) -> dict[str, str]:
        """The paths of git's index, configuration and attributes, by their usual names."""
        lines = self.git("rev-parse", *(word for name in OWN_FILES for word in ("--git-path", name))).splitlines()
        return {name: os.path.join(self.root, os.fsdecode(line)) for name, line in zip(OWN_FILES, lines, strict=False)}

    def submodules(self, commit: str) -> list[tuple[str, Repository, str]]:
        """For each submodule that is checked out: its folder, its repository, and the commit that `commit` pins."""
        pinned = self.tree(commit).submodules
        for name in pinned.keys() - self._submodules.keys():
            inner = self._submodules[name] = Repository(self.root / name)
            inner._env = {key: text for key, text in os.environ.items() if key not in LOCATING_VARIABLES}
        for inner in self._submodules.values():
            inner.is_trusted = self.is_trusted
        present = (name for name in pinned if os.path.exists(self.root / name / ".git"))
        return [(name, self._submodules[name], pinned[name]) for name in present]

    def tracks(self, file: str) -> bool:
        """Whether the file is in the commit that was last read, or in one of its submodules."""
        inside = ((inner, file.removeprefix(f"{name}/")) for name, inner in list(self._submodules.items()))
        return file in self._tree.files or any(rest != file and inner.tracks(rest) for inner, rest in inside)

    def folders(self) -> list[Path]:
        """The folders in which git records commits and branch switches. A linked work tree has two."""
        lines = self.git("rev-parse", "--git-dir", "--git-common-dir").splitlines()
        return list(dict.fromkeys((self.root / os.fsdecode(line)).resolve() for line in lines))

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
        return self._run(words, feed, fine).stdout

    def _run(
        self, words: Sequence[str], feed: str = "", fine: tuple[int, ...] = (0,)
    ) -> subprocess.CompletedProcess[bytes]:
        try:
            command = [git_program(), *GIT_FLAGS, *words]
            done = subprocess.run(command, cwd=self.root, env=self._env, input=os.fsencode(feed), capture_output=True)
        except OSError:
            raise NoHistory("git is not installed, so there is nothing to compare with. Put it on PATH.") from None
        if done.returncode not in fine:
            cause = done.stderr.decode(errors="replace").strip().splitlines() or ["it gave no reason"]
            raise UserError(f"git failed in {self.root}: {cause[0]}. Run `git status` there to see more.")
        return done

    def _filters_off(self) -> list[str]:
        """Options of git's that switch off every filter in its configuration."""
        drivers = {name.rpartition(".")[0] for name in self.conversion_settings() if name.startswith("filter.")}
        if odd := next((driver for driver in drivers if "=" in driver), None):
            raise UserError(f"git's configuration in {self.root} has {odd}, which cannot be switched off. Rename it.")
        steps = ("clean=", "smudge=", "process=", "required=false")
        return [word for driver in sorted(drivers) for step in steps for word in ("-c", f"{driver}.{step}")]


def _entries(listing: bytes) -> list[tuple[bytes, list[bytes]]]:
    """The name and the other fields of each line that `ls-tree -z` or `ls-files -z --stage` printed."""
    lines = (line.partition(b"\t") for line in listing.split(b"\0") if line)
    return [(name, details.split()) for details, _, name in lines]


def git_program() -> str:
    """By its full path, since Windows would first look for a bare name in the current folder."""
    return _git_on(os.environ.get("PATH"))


@functools.lru_cache(maxsize=1)
def _git_on(path: str | None) -> str:
    if found := system.find_program("git", path):
        return found
    raise FileNotFoundError("git")
