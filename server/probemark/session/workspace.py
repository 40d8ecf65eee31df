"""Opens sessions over a project's work tree, its index and its commits."""

import dataclasses
from collections.abc import Iterable, Mapping
from pathlib import Path

from probemark.ledger.accepted import accepted_sources
from probemark.ledger.bisim import is_bisim
from probemark.ledger.files import HOME
from probemark.ledger.store import is_record_place
from probemark.runtime.pool import Pool
from probemark.session.cache_store import CacheStore, own_code
from probemark.session.session import Options, Session
from probemark.source.checkout.comparison import Checkout, Overlays
from probemark.source.git import STAGED, NoHistory, Repository
from probemark.source.layout import git_root, read_disk
from probemark.source.settings import load_settings
from probemark.source.version import Version


class Workspace:
    def __init__(self, root: Path, pool: Pool) -> None:
        """`root` comes from `source.layout.project_root`. Nothing here runs the project's code."""
        self.root = root
        self._pool = pool
        self._cache = CacheStore()
        own_code()  # Now, so that a server which outlives an upgrade does not pass for the new one.
        self.repository = Repository(root)
        self._last_checkout: Checkout | None = None

    def against_git(self, options: Options, saved: Iterable[str] = (), folder: Path | None = None) -> Session:
        """The work tree beside its baseline.

        `saved` names files to compare even if git sees no change. `folder` is where the settings are looked for.
        """
        self.require_git()
        self.repository.is_trusted = options.trusted
        status = self.repository.status(options.baseline or load_settings(folder or self.root, self.root).baseline)
        found = self._checkout().beside_work_tree(status, saved)
        committed, before_accepting = dict(found.contents[0]), {}
        for file in self._accept(found, status.commit):
            if file not in found.contents[1]:
                found.contents[1][file] = read_disk(self.root / file)
            before_accepting[file] = committed.get(file, found.contents[1][file])
        old = Version(self.root, found.contents[0], lambda: found.listed, found.hidden, found.gaps)
        new = Version(self.root, found.contents[1], lambda: found.listed, gaps=found.gaps)
        return dataclasses.replace(self._open(old, new, options, status.commit), before_accepting=before_accepting)

    def between(self, base: str, head: str, options: Options) -> Session:
        """Two refs, whatever the work tree holds. `head` may be `STAGED`, and `base` may end in `...`."""
        self.require_git()
        self.repository.is_trusted = options.trusted
        self.repository.status("HEAD")  # Says so if there is no commit yet.
        tip = self.repository.resolve("HEAD" if head == STAGED else head)
        commit = self.repository.resolve(base, tip)
        found = self._checkout().of_commits([commit, head if head == STAGED else tip])
        if head == STAGED:
            self._accept(found, commit)
        old, new = self._versions(found)
        return self._open(old, new, options, commit)

    def versions_of(self, commits: list[str]) -> list[Version]:
        """A version for each commit, as an overlay on the work tree, which still gives what git ignores."""
        return self._versions(self._checkout().of_commits(commits))

    def require_git(self) -> None:
        if git_root(self.root) is None:
            raise NoHistory(
                f"{self.root} is not in a git repository, so there is nothing to compare with. "
                "Run `git init` and commit, or compare two files with `probemark diff`."
            )

    def against(self, originals: Mapping[str, bytes], options: Options) -> Session:
        """The work tree beside these earlier contents of its files, for a project without history."""
        new = {file: read_disk(self.root / file) for file in originals}
        return self._open(Version(self.root, originals), Version(self.root, new), options, None)

    def _checkout(self) -> Checkout:
        if self._last_checkout is None or self._last_checkout.repository is not self.repository:
            self._last_checkout = Checkout(self.repository, HOME, lambda file: is_record_place(file) or is_bisim(file))
        return self._last_checkout

    def _accept(self, found: Overlays, commit: str) -> Iterable[str]:
        """Makes the accepted files part of the first version, and returns them. One that is a gap stays a gap."""
        accepted = {file: text for file, text in accepted_sources(self.root, commit).items() if file not in found.gaps}
        found.contents[0] |= accepted
        return accepted

    def _versions(self, found: Overlays) -> list[Version]:
        return [Version(self.root, files, lambda: found.listed, found.hidden, found.gaps) for files in found.contents]

    def _open(self, old: Version, new: Version, options: Options, commit: str | None) -> Session:
        return Session.open({"old": old, "new": new}, self._pool, options, commit=commit, cache=self._cache)
