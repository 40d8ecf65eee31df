"""Sweeps a policy's target, and looks for the smallest edits after which a new sweep finds no divergence."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.engine.change import Change
from probemark.engine.searching.deadline import Deadline
from probemark.engine.witnessing.witnesses import Witnesses
from probemark.errors import UserError
from probemark.features.policy.policy import Policy
from probemark.features.policy.sweep import Check, Sweep, number_in, sweep
from probemark.features.policy.writing import rule_edits, whole_edit
from probemark.features.repair.edits import Edit, smallest_first
from probemark.features.repair.proposals import Clues, token_edits
from probemark.features.repair.variants import Variants, between

MOST_EDITS = 4
MOST_FOLLOWED = 3  # Edits that help but do not suffice, at each step.
MOST_CHECKS = 80
MOST_HELPERS = 12
LONGER = 8  # Times the budget of a search.


@dataclass(frozen=True)
class Mending:
    edits: tuple[Edit, ...]  # Each applies to the text that the one before it left.
    source: bytes
    sweep: Sweep

    def as_json(self) -> dict[str, Any]:
        return {"edits": [{"line": edit.first, "why": edit.what} for edit in self.edits]}


def require_sound(policy: Policy) -> None:
    if policy.problems:
        first, more = policy.problems[0], len(policy.problems) - 1
        raise UserError(f"{policy.path}:{first.line}: {first.message}" + f" `--lint` shows {more} more." * bool(more))


def mend(change: Change, symbol: Symbol, found: Sweep) -> Mending | None:
    """Single tokens first, then conditions and branches from the policy, and last the whole body."""
    if change.edits.graphs[NEW].kind(symbol) != "function":
        return None
    mender = _Mender(change, symbol, found.binding.policy)
    variants = Variants(change, symbol)
    for depth, has_rules in ((2, False), (1, True), (MOST_EDITS, True)):
        if mending := mender.search(variants, found, depth, has_rules):
            return mending
    whole = whole_edit(found.binding, variants.unit)
    after = mender.swept(variants, whole) if whole else None
    return mender.accepted(variants, whole, after) if whole and after else None


class _Mender:
    def __init__(self, change: Change, symbol: Symbol, policy: Policy) -> None:
        self._symbol, self._policy = symbol, policy
        self._deadline = Deadline(change.budget(symbol.file) * LONGER)
        self._holding = self._witnesses(change)

    def search(self, variants: Variants, found: Sweep, depth: int, has_rules: bool) -> Mending | None:
        checks = _telling(found)
        inputs, helpful = [check.input for check in checks], list[tuple[int, Edit]]()
        first, wrong_now = found.divergences[0].check, len(set(checks).intersection(found.wrong))
        for edit, reply in variants.sift(self._proposals(variants, found, has_rules), first.input):
            if self._deadline.has_passed:
                return None
            if first.is_met(reply) and (replies := variants.run(edit, inputs)):
                wrong = sum(not check.is_met(reply) for check, reply in zip(checks, replies, strict=True))
                after = None if wrong else self.swept(variants, edit)
                if after and (mending := self.accepted(variants, edit, after)):
                    return mending
                helpful += [(wrong, edit)] * (wrong < wrong_now)
        for _, edit in sorted(helpful, key=lambda item: item[0])[:MOST_FOLLOWED] if depth > 1 else ():
            after = self.swept(variants, edit)
            if after and after.divergences:
                later = self.search(Variants(self._edited(variants, edit), self._symbol), after, depth - 1, has_rules)
                if later:
                    return Mending((edit, *later.edits), later.source, later.sweep)
        return None

    def swept(self, variants: Variants, edit: Edit) -> Sweep | None:
        with contextlib.suppress(UserError):
            return sweep(self._edited(variants, edit), self._symbol, self._policy)
        return None

    def accepted(self, variants: Variants, edit: Edit, after: Sweep) -> Mending | None:
        """People's witnesses are not the policy's to overrule."""
        if after.is_clean and self._holding <= self._witnesses(self._edited(variants, edit)):
            return Mending((edit,), edit.applied(variants.source), after)
        return None

    def _edited(self, variants: Variants, edit: Edit) -> Change:
        version = variants.edited(edit).versions[NEW]
        return between(variants.change, version, version)

    def _witnesses(self, change: Change) -> set[str]:
        """Those of the file that hold, since an edit may be in a helper."""
        outcomes = (Witnesses(change).run(item) for item in change.book.witnessed() if item.file == self._symbol.file)
        return {entry.place for by_entry in outcomes for entry, outcome in by_entry.items() if outcome.holds}

    def _proposals(self, variants: Variants, found: Sweep, has_rules: bool) -> list[Edit]:
        binding, graph = found.binding, variants.change.edits.graphs[NEW]
        marks = [(name, mark) for name, domain in binding.domains.items() for mark in domain.marks]
        written = [binding.python(name, mark) for name, mark in marks]
        written += [rule.outcome.python or "" for rule in self._policy.rules]
        misses = [(item.code, item.check.wanted["shown"]) for item in found.divergences if item.check.wanted]
        clues = Clues([_plain(text) for text in written], [(_plain(got), _plain(wanted)) for got, wanted in misses])
        near = (item for item in graph.nearest([self._symbol], MOST_HELPERS) if item.file == self._symbol.file)
        units = (unit for item in near for unit in graph.units(item) if unit.kind in ("function", "variable"))
        edits = [edit for unit in units for edit in token_edits(unit, clues)]
        rules = list(dict.fromkeys(item.check.rule for item in found.divergences))
        return smallest_first([*edits, *(rule_edits(binding, variants.unit, rules) if has_rules else ())])


def _telling(found: Sweep) -> list[Check]:
    """A few cases that most wrong edits fail: each divergence, and an even share of the rest."""
    wrong = set(found.wrong)
    right = [check for check in found.checks if check not in wrong]
    shares = (cases[:: len(cases) // MOST_CHECKS + 1] for cases in (found.wrong, right))
    return list(
        dict.fromkeys([*(item.check for item in found.divergences), *(check for share in shares for check in share)])
    )


def _plain(text: str) -> Any:
    number: Decimal | None = number_in(text)
    if number is not None:
        return float(number) if number % 1 else int(number)
    return text[1:-1] if text.startswith("'") and "\\" not in text else None
