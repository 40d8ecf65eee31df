"""The overlays that turn the work tree into a commit, into the index, or into itself with nothing left out."""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, field

from probemark.errors import UserError
from probemark.source.checkout.disk import OnDisk, holds_blob, look_at
from probemark.source.checkout.filters import Filters
from probemark.source.checkout.limits import past_limits
from probemark.source.checkout.overlooked import IndexFlags
from probemark.source.gaps import Gap
from probemark.source.git import LARGEST_BLOB, NOT_FETCHED, Repository, Status, Tree, TreeEntry
from probemark.source.layout import NEVER_SOURCE
from probemark.source.source_file import is_named_as_code, is_script, is_source_on_disk, may_be_script
from probemark.source.version import read_cached, why_unreadable

# They come and go as people type, and no code reads them.
EDITORS_FILES = re.compile(r"(?:^|/)(?:\..*\.sw[a-px]|.*~|\.#.*|#.*#|\.DS_Store|4913)$")


@dataclass
class Overlays:
    """What several versions need beside the files on disk. See `Version` for the parts."""

    contents: list[dict[str, bytes | None]]  # For each version, with the same keys.
    hidden: set[str] = field(default_factory=set)  # From each version that is a commit or the index.
    gaps: dict[str, Gap] = field(default_factory=dict)
    listed: list[str] = field(default_factory=list)

    def leave_out(self, file: str, gap: Gap) -> None:
        self.gaps[file] = gap
        for contents in self.contents:
            contents.pop(file, None)
        if gap.is_new:
            self.hidden.add(file)

    def add_submodule(self, folder: str, inner: Overlays) -> None:
        for contents, others in zip(self.contents, inner.contents, strict=True):
            contents |= {f"{folder}/{file}": content for file, content in others.items()}
        self.hidden |= {f"{folder}/{file}" for file in inner.hidden}
        self.gaps |= {f"{folder}/{file}": gap for file, gap in inner.gaps.items()}
        self.listed += [f"{folder}/{file}" for file in inner.listed]


class Checkout:
    """A repository's work tree, beside its commits."""

    def __init__(self, repository: Repository, own_folder: str, is_ledger: Callable[[str], bool]) -> None:
        """`own_folder` is probemark's, and holds no data of the project. No limit applies to the ledger's files."""
        self.repository = repository
        self._own_prefix, self._is_ledger = f"{own_folder}/", is_ledger
        self._flags, self._filters = IndexFlags(repository), Filters(repository)
        self._submodules: dict[str, Checkout] = {}

    def beside_work_tree(self, status: Status, saved: Iterable[str] = ()) -> Overlays:
        """The status's commit, and the work tree. `saved` names files to compare even if git sees no change."""
        tree, overlooked = self.repository.tree(status.commit), self._flags.overlooked()
        elsewhere = overlooked.not_checked_out
        suspects = status.differing | overlooked.differing | (status.unreadable & tree.files.keys())
        self._filters.refresh(suspects)
        suspects |= {file for file in saved if file in tree.files}
        names = self._without_environments(suspects - elsewhere.keys(), tree.files.keys() | tree.links.keys())
        disk = {file: look_at(self._path(file)) for file in names if not file.startswith(self._own_prefix)}
        found = Overlays([{}, {}], listed=[*tree.files, *elsewhere])
        files = self._without_links(found, tree, disk)
        unsuffixed = set(filter(may_be_script, files))
        found.listed += files - unsuffixed  # The scripts among the others are in the overlays.
        code = {file for file in unsuffixed if is_source_on_disk(self._path(file))}
        code |= self._code_in([tree.files, elsewhere], files | elsewhere.keys())
        sizes = self._data_sizes(tree, {file: disk[file] for file in files - code})
        unedited = {file for file, entry in elsewhere.items() if tree.files.get(file) == entry}
        sizes |= {file: entry.size for file, entry in elsewhere.items() if file not in code}
        # Data that is neither edited, checked out nor fetched is not worth a download.
        sizes |= {file: LARGEST_BLOB + 1 for file in unedited - code if sizes[file] == NOT_FETCHED}
        left = past_limits(sizes, sizes.keys() - tree.files.keys(), unedited)
        taken = (code | sizes.keys()) - left.keys()
        found.contents[1] = {file: read_cached(self._path(file)) for file in taken - elsewhere.keys()}
        withheld = self._fill(found.contents[0], tree.files, taken)
        withheld |= self._fill(found.contents[1], elsewhere, taken & elsewhere.keys())
        for file in files & taken:
            if found.contents[1][file] is None and (cause := why_unreadable(self._path(file))):
                withheld[file] = Gap("unreadable", file not in tree.files and file not in code, text=cause)
        self._leave_out(found, left | withheld, code, unedited)
        self._add_submodules(found, status.commit)
        return found

    def of_commits(self, commits: list[str]) -> Overlays:
        """Each of these commits, whatever the work tree holds but for the files that git ignores."""
        status, overlooked = self.repository.status("HEAD"), self._flags.overlooked()
        self._filters.refresh(status.differing)
        checked_out, *trees = map(self.repository.tree, (status.commit, *commits))
        tracked, links = ({file for tree in trees for file in getattr(tree, part)} for part in ("files", "links"))
        suspects = status.differing | overlooked.differing | overlooked.not_checked_out.keys()
        names = self._without_environments(suspects | (status.unreadable & tracked), tracked)
        names |= {file for tree in trees for file, _ in tree.files.items() ^ checked_out.files.items()}
        names |= checked_out.links.keys()
        found = Overlays([{} for _ in trees], listed=sorted(tracked))
        self._note_links_and_pins(found, trees, links)
        code = self._code_in([tree.files for tree in trees], names - links)
        for file in names - links - code - tracked:
            if not file.startswith(self._own_prefix) and look_at(self._path(file)).kind in ("file", "link"):
                found.hidden.add(file)
        entries = {file: [tree.files.get(file) for tree in trees] for file in names - links}
        unedited = {file for file, each in entries.items() if len(set(each)) == 1}
        sizes = {
            file: max(entry.size for entry in entries[file] if entry) for file in (entries.keys() & tracked) - code
        }
        left = past_limits(sizes, frozenset(), unedited)
        taken = (code | sizes.keys()) - left.keys()
        for contents, tree in zip(found.contents, trees, strict=True):
            left |= self._fill(contents, tree.files, taken)
        self._leave_out(found, left, code, unedited)
        return found

    def _path(self, file: str) -> str:
        return f"{self.repository.root}/{file}"

    def _without_environments(self, files: Set[str], tracked: Set[str]) -> set[str]:
        """The files that are not in a virtual environment, even one that nobody told git to ignore."""
        tops = {file.partition("/")[0] for file in files}
        environments = {top for top in tops if os.path.exists(self._path(f"{top}/pyvenv.cfg"))}
        parts = ((file, file.split("/")) for file in files)
        return {
            file
            for file, names in parts
            if file in tracked or (names[0] not in environments and NEVER_SOURCE.isdisjoint(names))
        }

    def _without_links(self, found: Overlays, tree: Tree, disk: Mapping[str, OnDisk]) -> set[str]:
        """Notes each link that came, went or was retargeted as a gap. Returns the plain files that may differ."""
        links = [file for file in disk if file in tree.links or disk[file].kind == "link"]
        for file in links:
            before, now = self._link_target(tree, file), disk[file].text if disk[file].kind == "link" else None
            replaces_folder = any(other.startswith(f"{file}/") for other in disk)
            if before != now:
                is_new = before is None and file not in tree.files and not replaces_folder
                found.leave_out(file, Gap("link", is_new, link_targets=tuple(filter(None, (before, now)))))
        behind_links = tuple(f"{file}/" for file in links)
        plain = (file for file in disk.keys() - links if not file.startswith(behind_links))
        return {
            file
            for file in plain
            if file in tree.files or (disk[file].kind in ("file", "unreadable") and not EDITORS_FILES.search(file))
        }

    def _note_links_and_pins(self, found: Overlays, trees: list[Tree], links: Set[str]) -> None:
        """Notes as gaps the links and the submodules in which commits differ."""
        for file in links:
            if len({tree.links.get(file) for tree in trees}) > 1:
                targets = filter(None, (self._link_target(tree, file) for tree in trees))
                found.gaps[file] = Gap("link", link_targets=tuple(targets))
        for folder in {folder for tree in trees for folder in tree.submodules}:
            if len({tree.submodules.get(folder) for tree in trees}) > 1:
                found.gaps[folder] = Gap("submodule")

    def _link_target(self, tree: Tree, file: str) -> str | None:
        blob = tree.links.get(file)
        return blob and os.fsdecode(self.repository.blobs([blob])[blob])

    def _code_in(self, trees: list[Mapping[str, TreeEntry]], files: Set[str]) -> set[str]:
        """The files that are modules or the ledger's, or that are scripts in one of these trees."""
        code = {file for file in files if is_named_as_code(file) or self._is_ledger(file)}
        entries = [(file, tree[file]) for tree in trees for file in filter(may_be_script, tree.keys() & files)]
        small = [(file, entry.blob) for file, entry in entries if entry.size <= LARGEST_BLOB]
        blobs = self.repository.blobs(blob for _, blob in small)
        return code | {file for file, blob in small if is_script(file, blobs[blob])}

    def _data_sizes(self, tree: Tree, disk: Mapping[str, OnDisk]) -> dict[str, int]:
        """The larger of the two sizes of each file that really differs. git lists those with another mode, too."""
        sizes = {}
        for file, found in disk.items():
            entry = tree.files.get(file)
            if not (entry and holds_blob(self._path(file), entry)):
                sizes[file] = max(found.size, entry.size if entry else 0)
        return sizes

    def _fill(
        self, contents: dict[str, bytes | None], tree: Mapping[str, TreeEntry], files: Set[str]
    ) -> dict[str, Gap]:
        """Adds what a tree has for these files, and returns those whose content cannot be had."""
        contents |= dict.fromkeys(files - tree.keys())
        withheld = {file: Gap("past-size") for file in files if file in tree and tree[file].size > LARGEST_BLOB}
        wanted = {file: tree[file] for file in files if file in tree and file not in withheld}
        for file, content in self._filters.contents(wanted).items():
            if isinstance(content, Gap):
                withheld[file] = content
            else:
                contents[file] = content
        return withheld

    def _leave_out(self, found: Overlays, gaps: Mapping[str, Gap], code: Set[str], unedited: Set[str]) -> None:
        """Takes these files out of the overlays. One that is the same in all versions is no gap between them."""
        for file, gap in gaps.items():
            found.leave_out(file, dataclasses.replace(gap, is_code=True) if file in code else gap)
            if file in unedited:
                del found.gaps[file]

    def _add_submodules(self, found: Overlays, commit: str) -> None:
        for name, repository, pinned in self.repository.submodules(commit):
            if name not in self._submodules:
                self._submodules[name] = Checkout(repository, self._own_prefix[:-1], self._is_ledger)
            inner = self._submodules[name]
            try:
                found.add_submodule(name, inner.beside_work_tree(repository.status(pinned)))
            except UserError:  # That commit was never fetched.
                found.add_submodule(name, inner.beside_work_tree(repository.status("HEAD")))
