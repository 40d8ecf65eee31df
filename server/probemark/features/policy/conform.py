"""Sweeps a policy's target, and looks for the smallest edits after which a new sweep finds no divergence."""

import contextlib
from dataclasses import dataclass
from typing import Any

from probemark import api, tuning
from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.features.policy.policy import Policy
from probemark.features.policy.sweep import Sweep, SweptCase, evenly, number_in, sweep
from probemark.features.policy.writing import rule_edits, whole_edit
from probemark.features.repair.edits import SourceEdit, smallest_first
from probemark.features.repair.proposals import Clues, token_edits
from probemark.features.repair.variants import Variants, holding_witnesses
from probemark.protocol.observation import Observation


@dataclass(frozen=True)
class Mending:
    edits: tuple[SourceEdit, ...]  # Each applies to the text that the one before it left.
    source: bytes
    sweep: Sweep


def mend(session: api.Session, symbol: Symbol, found: Sweep) -> Mending | None:
    """Tries single tokens first, then conditions and branches from the policy, and last the whole body."""
    if not found.divergences or session.graph.kind(symbol) != "function":
        return None
    mender, variants = _Mender(session, symbol, found.binding.policy), Variants(session, symbol)
    for depth, has_rules in ((2, False), (1, True), (tuning.MOST_CONFORM_EDITS, True)):
        if mending := mender.search(variants, found, depth, has_rules):
            return mending
    whole = whole_edit(found.binding, variants.unit)
    return mender.accept(variants, whole) if whole else None


class _Mender:
    def __init__(self, session: api.Session, symbol: Symbol, policy: Policy) -> None:
        self._symbol, self._policy = symbol, policy
        self._meter = api.Meter(session.budget(symbol.file).times(tuning.CONFORM_BUDGETS))
        # Those of the whole file, since an edit may be in a helper.
        self._witnessed = [item for item in session.ledger.witnessed() if item.file == symbol.file]
        self._holding = holding_witnesses(session, self._witnessed)

    def search(self, variants: Variants, found: Sweep, depth: int, has_rules: bool) -> Mending | None:
        """At most `depth` edits. With `has_rules`, they may take conditions and branches from the policy."""
        cases, helpful = _telling_cases(found), list[tuple[int, SourceEdit]]()
        first, wrong_now = found.divergences[0].swept, len(set(cases).intersection(found.wrong))
        for edit, seen in variants.sift(self._proposals(variants, found, has_rules), first.input):
            if self._meter.is_spent:
                return None
            self._meter.calls += 1
            if first.is_met(seen) and (runs := variants.run(edit, [swept.input for swept in cases])):
                self._meter.calls += len(runs)
                wrong = sum(not swept.is_met(run) for swept, run in zip(cases, runs, strict=True))
                if not wrong and (mending := self.accept(variants, edit)):
                    return mending
                if wrong < wrong_now and depth > 1:
                    helpful.append((wrong, edit))
        for _, edit in sorted(helpful, key=lambda item: item[0])[: tuning.MOST_PARTIAL_EDITS]:
            edited = variants.edited(edit)
            after = self._sweep(edited)
            if after and after.divergences:
                later = self.search(Variants(edited, self._symbol), after, depth - 1, has_rules)
                if later:
                    return Mending((edit, *later.edits), later.source, later.sweep)
        return None

    def accept(self, variants: Variants, edit: SourceEdit) -> Mending | None:
        """None unless the edit leaves a clean sweep and keeps the witnesses, which the policy cannot overrule."""
        edited = variants.edited(edit)
        after = self._sweep(edited)
        if after and after.is_clean and self._holding <= holding_witnesses(edited, self._witnessed):
            return Mending((edit,), edit.applied(variants.source), after)
        return None

    def _sweep(self, edited: api.Session) -> Sweep | None:
        with contextlib.suppress(UserError):
            after = sweep(edited, self._symbol, self._policy)
            self._meter.calls += len(after.runs)
            return after
        return None

    def _proposals(self, variants: Variants, found: Sweep, has_rules: bool) -> list[SourceEdit]:
        binding, graph = found.binding, variants.session.graph
        written = [binding.python(name, mark) for name, domain in binding.domains.items() for mark in domain.marks]
        written += [rule.outcome.python or "" for rule in self._policy.rules]
        misses = [(_result(item.seen), _result(item.swept.wanted)) for item in found.divergences if item.swept.wanted]
        clues = Clues([_literal(text) for text in written], misses)
        near = graph.nearest([self._symbol], tuning.MOST_CONFORM_HELPERS)
        units = (unit for item in near if item.file == self._symbol.file for unit in graph.units(item))
        edits = [edit for unit in units if unit.kind in ("function", "variable") for edit in token_edits(unit, clues)]
        rules = list(dict.fromkeys(item.swept.rule for item in found.divergences))
        return smallest_first([*edits, *(rule_edits(binding, variants.unit, rules) if has_rules else ())])


def _telling_cases(found: Sweep) -> list[SweptCase]:
    """A few cases that most wrong edits fail: each divergence, and an even share of the rest."""
    wrong, most = set(found.wrong), tuning.MOST_CONFORM_CASES
    right = [swept for swept in found.runs if swept not in wrong]
    cases = [*(item.swept for item in found.divergences), *evenly(found.wrong, most), *evenly(right, most)]
    return list(dict.fromkeys(cases))


def _result(seen: Observation) -> Any:
    return _literal(seen.outcome.notation) if seen.outcome else None


def _literal(text: str) -> Any:
    """The number or the plain text that a piece of Python stands for, or None."""
    if (number := number_in(text)) is not None:
        return float(number) if number % 1 else int(number)
    return text[1:-1] if text.startswith("'") and "\\" not in text else None
