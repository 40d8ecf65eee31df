"""Candidates from the registry: what others have written for the same interface."""

from __future__ import annotations

import itertools

from probemark.engine.change import Change
from probemark.errors import UserError
from probemark.features.mint.site import Site
from probemark.features.registry.claims import Examiner, interface_of_target
from probemark.features.registry.client import local_store, remote_of
from probemark.features.registry.search import Lookup
from probemark.inputs.recipes.written import renamed
from probemark.source.version import Version

MOST_SHARED = 4


def shared_candidates(site: Site, url: str | None) -> tuple[list[str], list[str]]:
    """Their sources, and what went wrong. Without the registry, a mint goes on."""
    remote = remote_of(site.root, site.path.parent, url)
    if remote is None and not local_store(site.root).path.exists():
        return [], []
    version = Version(site.root, {site.symbol.file: site.encoded(site.with_stub)})
    change = Change(version, version, site.pool, site.options)
    change.cancel = site.cancel
    lookup = Lookup(site.root, remote, Examiner(site.pool, change.interpreter(site.symbol.file).executable))
    try:
        found = lookup.confirmed("interface", interface_of_target(change, site.symbol), site.stub.name)
        entries = (item.entry for item in found if sum(map(bool, item.entry.files.values())) == 1)
        sources = (renamed(entry.files[entry.file], entry.target, site.stub.name) for entry in entries)
        return list(itertools.islice(sources, MOST_SHARED)), lookup.problems
    except UserError as error:
        return [], [f"The registry was not asked. {error}"]
