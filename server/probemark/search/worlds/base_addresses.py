"""Recognises an input that gives a service's base address a query or a fragment. Nobody would pass that."""

import re

from probemark.inputs.recipes.recipe import walk
from probemark.search.sides.trial import Trial

ADDRESS = re.compile(r"https?://[^?#]+", re.IGNORECASE)


class BaseAddresses:
    def __init__(self) -> None:
        self._adds_paths = False  # Whether the baseline was seen to add a path to an address that it was given.

    def learn_from(self, trial: Trial) -> None:
        urls = _requested_urls(trial)
        self._adds_paths |= any(_has_added_path(url, given) for url in urls for given in _given_addresses(trial))

    def is_misused(self, trial: Trial) -> bool:
        """Whether the baseline adds paths, and this input gives it an address to which none can be added."""
        urls = _requested_urls(trial)
        given = _given_addresses(trial) if self._adds_paths and urls else set()
        with_query = {address for address in given if _split(address)[1]}
        # What was added to such an address went into its query or its fragment, and not into its path.
        paths = {_without_query(url) for url in urls if url not in with_query}
        has_lost_path = any(_without_query(_split(address)[0]) in paths for address in with_query)
        return bool(with_query) and (with_query == given or has_lost_path)


def _requested_urls(trial: Trial) -> list[str]:
    return [record["to"].partition(" ")[2] for record in trial.old.behavior.sent if record["kind"] == "http"]


def _given_addresses(trial: Trial) -> set[str]:
    texts = (node.value for _, node in walk(trial.case) if node.kind == "literal" and type(node.value) is str)
    return set(filter(ADDRESS.match, texts))


def _split(address: str) -> tuple[str, str]:
    """The part before the query or the fragment, and the rest."""
    base = re.split("[?#]", address)[0]
    return base, address.removeprefix(base)


def _has_added_path(url: str, address: str) -> bool:
    base, query = _split(address)
    if query:
        return f"{query.rstrip('/')}/" in url
    return bool(re.match(f"{re.escape(base.rstrip('/'))}/[^?]", url, re.IGNORECASE))


def _without_query(url: str) -> str:
    return url.partition("?")[0].rstrip("/").lower()
