"""Repairs a function one small edit at a time, until nothing is wrong with it or no edit can be vouched for."""

import contextlib
import dataclasses

from probemark import api, tuning
from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.features.repair.causes import cause_of_fault
from probemark.features.repair.crash_search import CaseFilter, CrashSearch, Fault
from probemark.features.repair.crashes import crash_faults
from probemark.features.repair.cures import cure
from probemark.features.repair.explain import AimedSearch
from probemark.features.repair.hints import has_hints, is_allowed
from probemark.features.repair.recorded_results import RecordedResults
from probemark.features.repair.results import Cause, Diagnosis, Repair, RepairStep, Stuck
from probemark.features.repair.tracebacks import Crash
from probemark.features.repair.variants import Variants
from probemark.features.repair.witnessed import WitnessRepair
from probemark.inputs.recipes.recipe import Guesswork, Node, guesswork_of

ALSO_ACCIDENTS = ("ZeroDivisionError", "IndexError")


def repair(session: api.Session, symbol: Symbol, raises: str | None = None, line: int | None = None) -> Repair:
    """The session's old version is the baseline. With `raises`, that is the only crash that is looked for."""
    steps: list[RepairStep] = []
    first = latest = _Examination(session, symbol, raises, line)
    while len(steps) < tuning.MOST_REPAIR_EDITS and (step := latest.next_step()):
        steps = [*(dataclasses.replace(item, line=step.edit.moved(item.line)) for item in steps), step]
        edited = session.with_versions({"old": session.old, "new": latest.variants.edited(step.edit).new})
        line = line and step.edit.moved(line)
        latest = _Examination(edited, symbol, raises, line, first.most_guesswork)
    remaining = latest.unmended()
    if steps and latest.witnesses.violations:  # Nothing is offered unless all witnesses hold.
        stuck = Stuck("fit-in-part", then=(steps[0].line, remaining[0]))
        remaining[0] = dataclasses.replace(next(iter(first.witnesses.violations), steps[0].cause), stuck=stuck)
        steps, latest = [], first
    return Repair(first.variants.source, latest.variants.source, steps, latest.diagnosis(remaining))


def diagnose(session: api.Session, symbol: Symbol) -> Diagnosis:
    """All that `repair` would try to mend."""
    found = _Examination(session, symbol)
    violation = [found.witnesses.first_with_fixes()] if found.witnesses.violations else []
    return found.diagnosis([*violation, *found.causes.values()])


class _Examination:
    """One version of the function: what is wrong with it, and what could be done about that."""

    def __init__(
        self,
        session: api.Session,
        symbol: Symbol,
        raises: str | None = None,
        line: int | None = None,
        most_guesswork: Guesswork = Guesswork.STRAY,
    ) -> None:
        """`most_guesswork` keeps a crash that was mended for likely inputs from being chased on absurd ones."""
        self.variants, self._raises, budget = Variants(session, symbol), raises, session.budget(symbol.file)
        self._crashes: CrashSearch
        wanted: dict[Fault, CaseFilter]  # With the inputs that may show each.
        if raises:
            budget = budget if most_guesswork == Guesswork.STRAY else budget.times(0.5)
            self._crashes = AimedSearch(session.side(NEW), symbol, Crash(raises, None, ((symbol, line),)), budget).run()
            accidents = (fault for fault in self._crashes.matches() if fault.offset is not None)
            wanted = dict.fromkeys((fault for fault in accidents if self._guesswork(fault) <= most_guesswork), bool)
        else:
            self._crashes = CrashSearch(api.load_target(session.side(NEW), symbol, is_deep=True), budget).run()
            wanted = self._regressions()
            if has_hints(self.variants.unit):
                wanted |= dict.fromkeys(crash_faults(self._crashes, ALSO_ACCIDENTS), is_allowed)
        faults = list(wanted)[: tuning.MOST_REPAIRED_FAULTS]
        self.causes = {item: cause for item in faults if (cause := cause_of_fault(self._crashes, item, wanted[item]))}
        self.most_guesswork = max([Guesswork.GUESSED, *map(self._guesswork, self.causes)])
        self.witnesses = WitnessRepair(self.variants)
        self._stuck: dict[Fault | None, Stuck] = {}  # None stands for the witnesses.

    def next_step(self) -> RepairStep | None:
        """An edit for the witnesses, or else for a crash: they say what is right, and it only what is wrong."""
        causes = self._all_causes()[:1] if self.witnesses.violations else self._all_causes()
        if not causes:
            return None
        record = RecordedResults(self.variants, self._crashes)
        for fault, cause in causes:
            try:
                if fault is None:
                    edit, altered = self.witnesses.demanded_edit(record)
                else:
                    edit, altered = cure(self.variants, self._crashes, record, fault, cause.input), 0
                return RepairStep(edit, edit.first, cause, record.worked, altered)
            except Stuck as stuck:
                self._stuck[fault] = stuck
        return None

    def unmended(self) -> list[Cause]:
        """Every violation and crash, with the reason why it is left."""
        untried = Stuck("witnesses-first" if self._stuck else "too-many-edits")
        return [dataclasses.replace(item, stuck=self._stuck.get(fault, untried)) for fault, item in self._all_causes()]

    def diagnosis(self, causes: list[Cause]) -> Diagnosis:
        tally, unreached = self._crashes.search.tally(), self._crashes.unreached_lines()
        passed_over = () if causes else self._passed_over()
        return Diagnosis(
            self.variants.symbol, causes, tally, unreached, has_hints(self.variants.unit), self._raises, passed_over
        )

    def _passed_over(self) -> tuple[Cause, ...]:
        """A failure that is left alone, so that nobody takes the function for one that cannot fail."""
        crashes = self._crashes
        if isinstance(crashes, AimedSearch):
            faults = [fault for fault in crashes.matches() if fault.offset is None]
        else:
            accidents = (fault for fault in crashes.faults if fault.offset is not None)
            faults = [fault for fault in accidents if self._guesswork(fault) == Guesswork.STATED]
        return tuple(filter(None, (cause_of_fault(crashes, fault) for fault in faults[:1])))

    def _all_causes(self) -> list[tuple[Fault | None, Cause]]:
        return [*((None, cause) for cause in self.witnesses.violations), *self.causes.items()]

    def _regressions(self) -> dict[Fault, CaseFilter]:
        """The accidents on inputs with which the baseline worked. Without hints, only that shows an input is meant."""
        session, symbol, crashes = self.variants.session, self.variants.symbol, self._crashes
        accidents = {fault: kept[::3] for fault, kept in crashes.faults.items() if fault.offset is not None}
        most_guesswork = max(Guesswork.GUESSED, crashes.search.least_guesswork)

        def worked(case: Node) -> bool:
            if guesswork_of(case) > most_guesswork or not crashes.is_direct(case):
                return False
            return crashes.works(case, baseline.run_all([crashes.target.render(case).as_call()])[0][0])

        if accidents and session.edits.is_edited(NEW, symbol):
            with contextlib.suppress(api.NotRunnable):
                baseline = api.load_target(session.side(OLD), symbol)
                return {fault: worked for fault, kept in accidents.items() if any(worked(item.case) for item in kept)}
        return {}

    def _guesswork(self, fault: Fault) -> Guesswork:
        return self._crashes.faults[fault][0].guesswork
