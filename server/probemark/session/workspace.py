"""Opens sessions over a project's work tree, its index and its commits."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from probemark.errors import UserError
from probemark.ledger.accepted import accepted_sources
from probemark.ledger.bisim import is_bisim
from probemark.ledger.files import HOME
from probemark.ledger.store import FOLDER
from probemark.runtime.pool import Pool
from probemark.session.cache_store import CacheStore, own_code
from probemark.session.session import Options, Session
from probemark.source.git import LARGEST_BLOB, STAGED, NoHistory, Repository, Status
from probemark.source.layout import NEVER_SOURCE, git_root, read_disk
from probemark.source.settings import load_settings
from probemark.source.source_file import is_source
from probemark.source.version import Version

MOST_DATA_FILES = 200


class Workspace:
    def __init__(self, root: Path, pool: Pool) -> None:
        """`root` comes from `source.layout.project_root`. Nothing here runs the project's code."""
        self.root = root
        self._pool = pool
        self._cache = CacheStore()
        own_code()  # Now, so that a server which outlives an upgrade does not pass for the new one.
        self.repository = Repository(root)

    def against_git(self, options: Options, saved: Iterable[str] = (), folder: Path | None = None) -> Session:
        """The work tree beside its baseline.

        `saved` names files to compare even if git sees no change. `folder` is where the settings are looked for.
        """
        self.require_git()
        status = self.repository.status(options.baseline or load_settings(folder or self.root, self.root).baseline)
        old, listed = self._baseline(self.repository, status, saved)
        return self._against_work_tree(old | accepted_sources(self.root, status.commit), options, status.commit, listed)

    def _baseline(
        self, repository: Repository, status: Status, saved: Iterable[str] = ()
    ) -> tuple[dict[str, bytes | None], list[str]]:
        """The old contents of the files that differ, and the names of all files; those of submodules too."""
        tracked = repository.files(status.commit)
        differing = self._without_environments(status.differing, tracked)
        differing -= {file for file in differing if file.startswith(f"{HOME}/")}
        code = {file for file in differing if is_source(file)} | {file for file in saved if file in tracked}
        # Code and the data that it reads change together; a new data file cannot have been read by the old code.
        data = sorted(file for file in differing - code if file in tracked and tracked[file][1] <= LARGEST_BLOB)
        old = repository.contents(status.commit, frozenset([*code, *data[:MOST_DATA_FILES]]))
        listed = [*tracked, *differing]
        for name, inner, commit in repository.submodules(status.commit):
            try:
                contents, files = self._baseline(inner, inner.status(commit))
            except UserError:  # That commit was never fetched.
                contents, files = self._baseline(inner, inner.status("HEAD"))
            old |= {f"{name}/{file}": content for file, content in contents.items()}
            listed += [f"{name}/{file}" for file in files]
        return old, listed

    def between(self, base: str, head: str, options: Options) -> Session:
        """Two refs, whatever the work tree holds. `head` may be `STAGED`, and `base` may end in `...`."""
        self.require_git()
        self.repository.status("HEAD")  # Says so if there is no commit yet.
        tip = self.repository.resolve("HEAD" if head == STAGED else head)
        commit = self.repository.resolve(base, tip)
        old, new = self.versions_of([commit, head if head == STAGED else tip])
        if head == STAGED:
            old = Version(self.root, old.overlay | accepted_sources(self.root, commit), lambda: new.sources)
        return Session.open({"old": old, "new": new}, self._pool, options, commit=commit, cache=self._cache)

    def versions_of(self, commits: list[str]) -> list[Version]:
        """A version for each commit, as an overlay on the work tree, which still gives what git ignores."""
        repository, status = self.repository, self.repository.status("HEAD")
        checked_out, *trees = (repository.files(commit) for commit in (status.commit, *commits))
        tracked = {file: entry for tree in trees for file, entry in tree.items()}
        differing = self._without_environments(status.differing, tracked)
        differing |= {file for tree in trees for file, _ in tree.items() ^ checked_out.items()}
        code = {file for file in differing if is_source(file) or file.startswith(f"{FOLDER}/") or is_bisim(file)}
        data = sorted(file for file in differing - code if file in tracked)
        files = frozenset([*code, *data[:MOST_DATA_FILES]])
        return [Version(self.root, repository.contents(commit, files), tracked.keys) for commit in commits]

    def require_git(self) -> None:
        if git_root(self.root) is None:
            raise NoHistory(
                f"{self.root} is not in a git repository, so there is nothing to compare with. "
                "Run `git init` and commit, or compare two files with `probemark diff`."
            )

    def against(self, originals: Mapping[str, bytes], options: Options) -> Session:
        """The work tree beside these earlier contents of its files, for a project without history."""
        return self._against_work_tree(originals, options, None, None)

    def _against_work_tree(
        self, old: Mapping[str, bytes | None], options: Options, commit: str | None, listed: list[str] | None
    ) -> Session:
        new = {file: read_disk(self.root / file) for file in old if is_source(file)}
        list_sources = None if listed is None else lambda: listed
        versions = {"old": Version(self.root, old, list_sources), "new": Version(self.root, new, list_sources)}
        return Session.open(versions, self._pool, options, commit=commit, cache=self._cache)

    def _without_environments(self, files: frozenset[str], tracked: Mapping[str, object]) -> set[str]:
        """The files that are not in a virtual environment, even one that nobody told git to ignore."""
        tops = {file.partition("/")[0] for file in files}
        environments = {top for top in tops if os.path.exists(self.root / top / "pyvenv.cfg")}
        parts = ((file, file.split("/")) for file in files)
        return {
            file
            for file, names in parts
            if file in tracked or (names[0] not in environments and NEVER_SOURCE.isdisjoint(names))
        }
