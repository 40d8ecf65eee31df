"""Looks for the small edits that make violated witnesses hold, and for the one among them that the witnesses demand."""

import ast
import contextlib
import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

from probemark import api, tuning
from probemark.analysis.graph import Link, Symbol
from probemark.features.repair.causes import cause_of_run, run_traced
from probemark.features.repair.edits import SourceEdit, smallest_first
from probemark.features.repair.guards import guard_edits
from probemark.features.repair.proposals import Clues, restorations, token_edits
from probemark.features.repair.recorded_results import EditImpact, RecordedResults
from probemark.features.repair.results import Cause, Stuck
from probemark.features.repair.variants import Variants
from probemark.ledger.index import LedgerEntry
from probemark.protocol.observation import Observation
from probemark.source.outline import Unit

LONGEST_TRACE = 1000  # Lines. One that is this long may have been cut.


class WitnessRepair:
    """The witnesses of one function, and the edits that would make them hold."""

    def __init__(self, variants: Variants) -> None:
        self._variants = variants
        self._evaluate = functools.cache(lambda given: variants.target.run_alone(given)[0])
        entries = variants.session.ledger.entries(variants.symbol, "witness")
        checks = [api.check_witness(variants.target, entry) for entry in entries]
        violated = [check for check in checks if check.holds is False]
        self._holding = [check.entry for check in checks if check.holds]
        self._violated = {check.entry: run_traced(variants.target, check.entry.input) for check in violated}
        self.violations = [
            cause_of_run(variants.target, check.entry.input, self._violated[check.entry], violation=check)
            for check in violated
        ]

    def first_with_fixes(self) -> Cause:
        """The first violation, with an edit for each of the lines that decide it."""
        by_line: dict[int, SourceEdit] = {}
        for edit in self._fitting():
            by_line.setdefault(edit.first, edit)
        return dataclasses.replace(self.violations[0], fixes=list(by_line.values())[: tuning.MOST_SUSPECT_LINES])

    def demanded_edit(self, record: RecordedResults) -> tuple[SourceEdit, int]:
        """The edit and the number of recorded results that it alters, or raises `Stuck`.

        A result may change only if every edit that fits the witnesses changes it, or if it goes back to the baseline's.
        """
        fitting, challenged, banned = self._fitting(), set[SourceEdit](), set[SourceEdit]()
        rivals = list(fitting)[: tuning.MOST_RIVAL_EDITS]
        if not rivals:
            raise Stuck("no-fit")
        while True:
            restoring = self._restoring(record, [edit for edit in rivals if edit not in banned])
            chosen, impact = restoring or _least_altering(record, rivals, banned)
            if not restoring:
                self._require_unrelated(chosen, fitting[chosen])
            if chosen in challenged:
                return chosen, len({(given.setup if given.watch else "", given.call) for given in impact.altered})
            if len(challenged) == tuning.MOST_FIT_CHALLENGES:
                raise Stuck("many-fits", rivals)
            challenged.add(chosen)
            if not record.challenge(chosen):
                banned.add(chosen)

    def _fitting(self) -> dict[SourceEdit, list[LedgerEntry]]:
        """The edits that mend the first violation and most others, and add none, with the violations they leave."""
        first, entries, left = next(iter(self._violated)), [*self._holding, *self._violated], {}
        inputs = [api.deciding_input(entry) for entry in entries]
        for edit, seen in self._variants.sift(self._candidates(first), api.deciding_input(first)):
            if self._holds(first, seen) and (runs := self._variants.run(edit, inputs)):
                violated = [entry for entry, run in zip(entries, runs, strict=True) if not self._holds(entry, run)]
                if {first, *self._holding}.isdisjoint(violated):
                    left[edit] = violated
        fewest = min(map(len, left.values()), default=0)
        return {edit: violated for edit, violated in left.items() if len(violated) == fewest}

    def _holds(self, entry: LedgerEntry, seen: Observation) -> bool:
        return bool(api.check_run(entry, seen, self._evaluate).holds)

    def _restoring(self, record: RecordedResults, edits: list[SourceEdit]) -> tuple[SourceEdit, EditImpact] | None:
        """The first edit that undoes one line, and after which each result that it alters is the baseline's again."""
        for edit in edits:
            impact = record.impact(edit) if edit in self._undoing and edit.first == edit.last else None
            if impact and record.is_as_baseline(impact.altered | impact.failing):
                return edit, impact
        return None

    def _require_unrelated(self, edit: SourceEdit, left: list[LedgerEntry]) -> None:
        """Raises `Stuck` if a witness that is left violated runs the edited code: the edit may then fit by chance."""
        node = self._variants.unit.node
        is_shared = not node.body[0].lineno <= edit.first <= node.end_lineno  # A constant, or a default.
        for entry in left:
            lines = self._lines_run(entry)
            if is_shared or lines is None or edit.first in lines:
                raise Stuck("fit-by-chance", [edit], [entry.input])

    def _lines_run(self, entry: LedgerEntry) -> set[int] | None:
        """The lines that a violated witness runs. None if they were not all recorded."""
        unit, trace = self._variants.unit, self._violated[entry].trace
        if trace is None or not 0 < len(trace.lines) < LONGEST_TRACE:
            return None
        # A line of a long statement may leave no event of its own.
        seen = {item.line for item in trace.lines} | {unit.node.lineno}
        headers = [site.statement for site in unit.sites if site.kind == "statement" and site.node.lineno in seen]
        return {line for node in headers for line in range(node.lineno, _header_end(node) + 1)} | seen

    @functools.cached_property
    def _undoing(self) -> list[SourceEdit]:
        places = [(self._variants.symbol, self._variants.unit), *self._own_constants()]
        return [edit for symbol, unit in places for edit in restorations(self._variants.session.old, symbol, unit)]

    def _candidates(self, entry: LedgerEntry) -> list[SourceEdit]:
        unit, seen, expected, clues = self._variants.unit, self._violated[entry], entry.record.expected, self._clues()
        assert expected is not None
        edits = token_edits(unit, clues, self._lines_run(entry))
        imported = [edit for edit in edits if edit.first < unit.node.body[0].lineno]
        imported += [edit for _, constant in self._own_constants() for edit in token_edits(constant, clues)]
        edits = [edit for edit in edits if edit.first >= unit.node.body[0].lineno][: tuning.MOST_BODY_EDITS]
        if seen.is_accidental_failure:
            value = expected.expression or expected.shown
            answer = f"raise {expected.raises}" if expected.raises else f"return {value}"
            edits += guard_edits(unit, seen, self._variants.target.signature.returns, [answer])
        return smallest_first([*self._undoing, *edits, *smallest_first(imported)[: tuning.MOST_IMPORTED_EDITS]])

    def _own_constants(self) -> Iterator[tuple[Symbol, Unit]]:
        """The constants of the function's file that nothing else reads."""
        session, graph, symbol = self._variants.session, self._variants.session.graph, self._variants.symbol
        for read in dict.fromkeys(edge.to for edge in graph.edges(symbol) if edge.link == Link.SURE):
            is_constant = read.file == symbol.file and graph.kind(read) == "variable" and len(graph.units(read)) == 1
            if is_constant and all(user == symbol or not session.is_judged(user.file) for user, _ in graph.users(read)):
                yield read, graph.units(read)[0]

    def _clues(self) -> Clues:
        values, misses = [], []
        for entry, seen in list(self._violated.items())[:3]:
            nodes = (node for text in (entry.record.setup, entry.record.call) for node in ast.walk(ast.parse(text)))
            values += [node.value for node in nodes if isinstance(node, ast.Constant)]
            got = _literals_in(seen.outcome.notation if seen.outcome else "")
            wanted = _literals_in(entry.record.expected.shown if entry.record.expected else "")
            misses += [(ours, theirs) for ours, theirs in zip(got, wanted, strict=False) if ours != theirs][:2]
        return Clues([*(wanted for _, wanted in misses), *values], misses)


def _least_altering(
    record: RecordedResults, rivals: list[SourceEdit], banned: set[SourceEdit]
) -> tuple[SourceEdit, EditImpact]:
    """The edit that alters only what all the others alter too, or raises `Stuck`.

    An edit that is `banned` or that fails cannot be chosen, but still counts among the others.
    """
    impacts = {edit: impact for edit in rivals if (impact := record.impact(edit))}
    usable = [edit for edit in impacts if not impacts[edit].failing and edit not in banned]
    if not usable:
        edit, impact = next(iter(impacts.items()), (rivals[0], EditImpact()))
        raise Stuck("fit-fails" if impact.failing else "fit-violates", [edit], [*impact.failing])
    chosen = min(usable, key=lambda edit: len(impacts[edit].altered))
    for rival, impact in impacts.items():
        if spared := [given for given in impacts[chosen].altered if given not in impact.altered]:
            raise Stuck("fits-disagree", [chosen, rival], spared)
    return chosen, impacts[chosen]


def _header_end(statement: Any) -> int:
    body = getattr(statement, "body", None)
    return int(max(body[0].lineno - 1, statement.lineno) if body else statement.end_lineno)


def _literals_in(notation: str) -> list[Any]:
    """The numbers and texts in a result as witnesses store it. A number in a text counts, as in `Decimal('1.5')`."""
    found = []
    with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        tree = ast.parse(notation.removeprefix("yields "), mode="eval")
        negated = [node.operand for node in ast.walk(tree) if isinstance(node, ast.UnaryOp)]
        for node in (node for node in ast.walk(tree) if isinstance(node, ast.Constant)):
            value: Any = node.value
            found.append(-value if node in negated and isinstance(value, int | float) else value)
            if isinstance(value, str) and value.replace(".", "", 1).lstrip("-").isdecimal():
                found.append(float(value))
    return found
