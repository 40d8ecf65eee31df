"""Candidates from the registry: what others have written for the same interface."""

import itertools

from probemark import api
from probemark.errors import UserError
from probemark.features.mint.site import MintSite
from probemark.features.mint.steps import Problem, RegistrySkipped
from probemark.features.registry.claims import interface_hash
from probemark.features.registry.client import local_store, remote_of
from probemark.features.registry.search import Lookup
from probemark.inputs.recipes.written import renamed

MOST_SHARED = 4


def shared_candidates(site: MintSite, url: str | None) -> tuple[list[str], list[Problem]]:
    """The sources of confirmed one-file entries, and what went wrong. Without the registry, a mint goes on."""
    remote = remote_of(site.root, site.path.parent, url)
    if remote is None and not local_store(site.root).path.exists():
        return [], []
    session = site.open_session(site.with_stub)
    lookup = Lookup(site.root, remote, site.pool, session.interpreter(site.symbol.file).executable)
    try:
        found = lookup.confirmed("interface", interface_hash(api.load_target(session, site.symbol)), site.stub.name)
        entries = (entry for entry, _ in found if sum(map(bool, entry.files.values())) == 1)
        sources = (renamed(entry.files[entry.file], entry.target, site.stub.name) for entry in entries)
        return list(itertools.islice(sources, MOST_SHARED)), [*lookup.problems]
    except UserError as error:
        return [], [RegistrySkipped(error)]
