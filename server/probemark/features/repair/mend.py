"""Repairs a function one small edit at a time, until nothing is wrong with it or no edit can be vouched for."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.engine.bench import NotRunnable, open_lab
from probemark.engine.change import Change
from probemark.engine.excuses import why_nothing_ran
from probemark.engine.searching.observation import is_sound
from probemark.features.repair.causes import Cause, cause_of
from probemark.features.repair.crashes import crash_faults
from probemark.features.repair.cures import cure
from probemark.features.repair.edits import Edit
from probemark.features.repair.explain import Explanation, Sought
from probemark.features.repair.hints import has_hints, is_allowed
from probemark.features.repair.hunt import Fault, Hunt
from probemark.features.repair.record import Record, Stuck
from probemark.features.repair.variants import Variants, between, run_all
from probemark.features.repair.witnessed import Witnessed
from probemark.inputs.recipes.recipe import Guesswork, Node, guesswork_of
from probemark.phrases import line_list, plural
from probemark.source.syntax import decode

MOST_STEPS = 6
MOST_FAULTS = 5
ALSO_ACCIDENTS = ("ZeroDivisionError", "IndexError")
NO_HINTS = " It has no hints, so a failure counts only if the baseline worked there, or if you name it with --raises."


@dataclass(frozen=True)
class Mend:
    edit: Edit  # In the text as the earlier ones left it.
    line: int  # In the repaired text.
    why: str


@dataclass(frozen=True)
class Repair:
    symbol: Symbol
    before: bytes
    after: bytes
    mends: list[Mend]
    remaining: list[Cause]
    unreached_lines: tuple[int, ...]
    is_checked: bool  # False when no input got the function to run.
    message: str

    def as_json(self) -> dict[str, Any]:
        return {
            "file": self.symbol.file,
            "target": self.symbol.name,
            "edits": [{"line": mend.line, "why": mend.why} for mend in self.mends],
            "source": decode(self.after),
            "remaining": [cause.as_json() for cause in self.remaining],
            "unreached_lines": list(self.unreached_lines),
            "message": self.message,
        }


def repair(change: Change, symbol: Symbol, raises: str | None = None, line: int | None = None) -> Repair:
    """The change's old version is the baseline. With `raises`, that is the only crash that is looked for."""
    mends: list[Mend] = []
    first = latest = _Examination(change, symbol, raises, line)
    while len(mends) < MOST_STEPS and (mend := latest.next_mend()):
        mends = [*(dataclasses.replace(item, line=mend.edit.moved(item.line)) for item in mends), mend]
        edited = between(change, change.versions[OLD], latest.variants.edited(mend.edit).versions[NEW])
        line = line and mend.edit.moved(line)
        latest = _Examination(edited, symbol, raises, line, first.least_trust)
    remaining, unreached = latest.causes(), latest.hunt.unreached_lines()
    if mends and latest.witnessed.violated:  # Nothing is offered unless all witnesses hold.
        partial = (
            f"an edit of line {mends[0].line} makes it hold, but then {remaining[0].story}: {remaining[0].because}"
        )
        remaining = [dataclasses.replace(first.first_violation, because=partial), *remaining[1:]]
        mends, latest, unreached = [], first, first.hunt.unreached_lines()
    message = _message(latest, mends, remaining, unreached)
    sources = first.variants.source, latest.variants.source
    return Repair(symbol, *sources, mends, remaining, unreached, bool(latest.hunt.calls), message)


def diagnose(change: Change, symbol: Symbol) -> Explanation:
    """All that `repair` would try to mend, explained."""
    examination = _Examination(change, symbol, None, None)
    witnessed = examination.witnessed
    causes = [*([witnessed.explained()] if witnessed.violated else []), *examination.crashes.values()]
    nothing = _message(examination, [], [], examination.hunt.unreached_lines())
    return Explanation(symbol, causes, f"{causes[0].story}: {causes[0].because}." if causes else nothing)


class _Examination:
    """One version of the function: what is wrong with it, and what could be done about that."""

    def __init__(
        self,
        change: Change,
        symbol: Symbol,
        raises: str | None,
        line: int | None,
        least_trust: Guesswork = Guesswork.STRAY,
    ) -> None:
        """`least_trust` keeps a crash that was mended for likely inputs from being chased on absurd ones."""
        self.variants, self.raises = Variants(change, symbol), raises
        lab, budget = open_lab(change, symbol, deep=True), change.budget(symbol.file)
        wanted: dict[Fault, Callable[[Node], bool]]  # With the inputs that may show each.
        if raises:
            sought = Sought(change, symbol, line, raises)
            self.hunt = sought.search(lab, budget if least_trust == Guesswork.STRAY else budget / 2)
            faults = [fault for fault in sought.faults(self.hunt) if self._trust(fault) <= least_trust]
            wanted = dict.fromkeys((fault for fault in faults if fault.offset is not None), bool)
        else:
            self.hunt = Hunt(lab)
            self.hunt.run(budget)
            is_hinted = has_hints(self.variants.unit)
            wanted = dict.fromkeys(crash_faults(self.hunt, ALSO_ACCIDENTS) if is_hinted else (), is_allowed)
            wanted = dict(self._regressions()) | wanted
        found = {fault: cause_of(self.hunt, fault, wanted[fault]) for fault in list(wanted)[:MOST_FAULTS]}
        self.crashes = {fault: cause for fault, cause in found.items() if cause}
        self.least_trust = max([Guesswork.GUESSED, *map(self._trust, self.crashes)])
        self.witnessed = Witnessed(self.variants)
        self._excuses: dict[Fault | None, str] = {}

    @functools.cached_property
    def first_violation(self) -> Cause:
        return self.witnessed.cause(self.witnessed.violated[0])

    def causes(self) -> list[Cause]:
        violations = [(None, self.witnessed.cause(entry)) for entry in self.witnessed.violated]
        unmended = (
            f"it was left, since a repair makes at most {MOST_STEPS} edits"
            if not self._excuses
            else "it has to wait for the witnesses"
        )
        return [
            dataclasses.replace(cause, because=self._excuses.get(fault, unmended))
            for fault, cause in (*violations, *self.crashes.items())
        ]

    def next_mend(self) -> Mend | None:
        """Witnesses first: they say what is right, and a crash only what is wrong."""
        faults: list[Fault | None] = [None] if self.witnessed.violated else [*self.crashes]
        if not faults:
            return None
        record = Record(self.variants, self.hunt)
        for fault in faults:
            cause = self.first_violation if fault is None else self.crashes[fault]
            try:
                if fault is None:
                    edit, altered = self.witnessed.demanded(record)
                else:
                    edit, altered = cure(self.variants, self.hunt, record, fault, cause.input), 0
            except Stuck as stuck:
                self._excuses[fault] = str(stuck)
                continue
            others = plural(altered, "call") if altered else "none"
            checked = f"Tried on {plural(record.worked, 'input')} that worked: it alters {others}."
            checked = checked if record.worked else "No input worked before, so there was no result to keep."
            return Mend(edit, edit.first, f"{edit.what}, because {cause.story}. {checked}")
        return None

    def _regressions(self) -> Iterator[tuple[Fault, Callable[[Node], bool]]]:
        """Without hints, it is the baseline that shows an input to be meant."""
        change, symbol = self.variants.change, self.variants.symbol
        suspects = {fault: trials for fault, trials in self.hunt.faults.items() if fault.offset is not None}
        if not suspects or not change.edits.is_edited(NEW, symbol):
            return
        with contextlib.suppress(NotRunnable):
            lab = open_lab(change, symbol, (OLD,))

            def worked(case: Node) -> bool:
                is_likely = guesswork_of(case) <= max(
                    Guesswork.GUESSED, self.hunt.least_guesswork
                ) and self.hunt.is_direct(case)
                reply = run_all(lab, [self.hunt.lab.render(case).message()])[0] if is_likely else {}
                return is_likely and is_sound(reply) and not self.hunt.is_forbidden_none(case, reply)

            yield from (
                (fault, worked) for fault, trials in suspects.items() if any(worked(item.case) for item in trials[::3])
            )

    def _trust(self, fault: Fault) -> Guesswork:
        return self.hunt.faults[fault][0].guesswork


def _message(last: _Examination, mends: list[Mend], remaining: list[Cause], unreached: tuple[int, ...]) -> str:
    name, hunt = last.variants.symbol.name, last.hunt
    done = f"{name} is repaired with {plural(len(mends), 'edit')}" if mends else f"No repair is offered for {name}"
    if remaining:
        return f"{done}{', in part' * bool(mends)}. Stuck: {remaining[0].story}: {remaining[0].because}."
    if not hunt.calls:
        return f"{done}: it was {why_nothing_ran(hunt, '').message}"
    missed = f", but none reached {line_list(unreached)}" if unreached else ", which reached every line"
    clean = f"No {last.raises}" if last.raises else "Clean"
    advice = NO_HINTS * (not mends and not last.raises and not has_hints(last.variants.unit))
    return (
        f"{done if mends else f'Nothing to repair in {name}'}. {clean} in {plural(hunt.calls, 'call')}{missed}.{advice}"
    )
