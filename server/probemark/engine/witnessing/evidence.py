"""The evidence: the address's kind of hash, over the inputs that people put in the ledger."""

from __future__ import annotations

from probemark.engine.address import digest_of
from probemark.engine.bench import run_alone
from probemark.engine.searching.lab import Lab
from probemark.engine.witnessing.book import RUNNABLE


def evidence(lab: Lab) -> str | None:
    """None without such inputs, or when a result does not repeat."""
    entries = sorted(lab.change.book.entries(lab.sides[0].symbol, *RUNNABLE), key=lambda entry: entry.record.id)
    runs = [(entry.input, run_alone(lab, entry.input, copies=2)) for entry in entries]
    first, again = (digest_of([(given, replies[copy]) for given, replies in runs]) for copy in (0, 1))
    return first if entries and first == again else None
