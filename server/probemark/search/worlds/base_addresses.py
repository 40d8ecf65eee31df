"""Recognises an input that gives a service's base address a query or a fragment. Nobody would pass that."""

import re

from probemark.inputs.recipes.recipe import walk
from probemark.search.sides.trial import Trial

ADDRESS = re.compile(r"https?://[^?#]+", re.IGNORECASE)


class BaseAddresses:
    def __init__(self) -> None:
        self._is_extended = False  # Whether the baseline was seen to add a path to an address that it was given.

    def is_misused(self, trial: Trial) -> bool:
        """It learns from each trial that it is asked about."""
        sent = [record["to"].partition(" ")[2] for record in trial.old.behavior.sent if record["kind"] == "http"]
        texts = (node.value for _, node in walk(trial.case) if node.kind == "literal" and type(node.value) is str)
        given = {text: found[0] for text in texts if (found := ADDRESS.match(text))} if sent else {}
        bases = (f"{re.escape(base.rstrip('/'))}/[^?]" for text, base in given.items() if text == base)
        self._is_extended |= any(re.match(base, url, re.IGNORECASE) for base in bases for url in sent)
        odd = {text: base for text, base in given.items() if text != base}
        self._is_extended |= any(f"{text.removeprefix(odd[text]).rstrip('/')}/" in url for text in odd for url in sent)
        # What was added to such an address went into its query or its fragment, and not into its path.
        paths = {_without_query(url) for url in sent if url not in odd}
        has_lost_path = any(_without_query(base) in paths for base in odd.values())
        return self._is_extended and bool(odd) and (len(odd) == len(given) or has_lost_path)


def _without_query(url: str) -> str:
    return url.partition("?")[0].rstrip("/").lower()
