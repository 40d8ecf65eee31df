"""Looks for the smallest edit that ends a crash and alters nothing else."""

from probemark import tuning
from probemark.features.repair.causes import run_traced
from probemark.features.repair.crash_search import CrashSearch, Fault
from probemark.features.repair.edits import SourceEdit, smallest_first
from probemark.features.repair.guards import guard_edits
from probemark.features.repair.proposals import Clues, restorations, token_edits
from probemark.features.repair.recorded_results import RecordedResults, differs
from probemark.features.repair.results import Stuck
from probemark.features.repair.trace import own_nodes
from probemark.features.repair.variants import Variants
from probemark.inputs.recipes.render import Input
from probemark.protocol.observation import Observation


def cure(variants: Variants, crashes: CrashSearch, record: RecordedResults, fault: Fault, first: Input) -> SourceEdit:
    """The edit, or raises `Stuck`. Where the baseline had results for the inputs that crash, it must give those."""
    trials, undoing = crashes.faults[fault], restorations(variants.session.old, variants.symbol, variants.unit)
    record.add(trials)
    inputs, case, known = [first, *(trial.input for trial in trials)], trials[0].case, []
    if undoing:
        baseline = zip(inputs, variants.run_baseline(inputs), strict=True)
        known = [(given, seen) for given, seen in baseline if crashes.works(case, seen)]
    # The first input may have two faults, and then no single edit makes it work.
    unknown: list[tuple[Input, Observation | None]] = [(given, None) for given in (first, *inputs[2::8])]
    objections: dict[SourceEdit, Stuck] = {}
    challenges = 0
    for given, meant in known[:1] or unknown:
        edits = smallest_first([*undoing, *_candidates(variants, crashes, given, meant)])
        for edit, after in variants.sift([edit for edit in edits if edit not in objections], given):
            if not crashes.works(case, after) or (meant and differs(meant, after)):
                continue
            others = variants.run(edit, [item for item, _ in known]) if known else []
            if others is None or any(differs(old, new) for (_, old), new in zip(known, others, strict=True)):
                continue  # Such as a guard that returns the baseline's result for one input, to all of them.
            objection = _objection(record, edit, fault, edit in undoing)
            if objection is None:
                challenges += 1
                holds = record.challenge(edit, fault)
                objection = (
                    _objection(record, edit, fault, edit in undoing) if holds else Stuck("cure-violates", [edit])
                )
            if objection is None:
                return edit
            objections[edit] = objection
            if challenges == tuning.MOST_CURE_CHALLENGES:
                raise next(iter(objections.values()))
    raise next(iter(objections.values()), Stuck("no-cure"))


def _candidates(variants: Variants, crashes: CrashSearch, given: Input, meant: Observation | None) -> list[SourceEdit]:
    """Slips of the pen on the lines that the input runs, and guards. `meant` is what the baseline does with it."""
    seen, (coverage,) = run_traced(variants.target, given), crashes.search.coverage
    lines = {item.line for item in seen.trace.lines} if seen.trace else set()
    # Where a condition never went both ways, nothing shows what another operator or constant would break.
    missed = (site for number, site in coverage.own.items() if number not in coverage.started)
    untried = {node.lineno for site in missed if site.kind != "compare" for node in own_nodes(site.statement)}
    slips = [edit for edit in token_edits(variants.unit, Clues(), lines - untried) if edit.size <= tuning.LARGEST_SLIP]
    answers = []
    if meant and meant.outcome:
        answers.append(f"raise {meant.failure.error}()" if meant.failure else f"return {meant.outcome.notation}")
    return [*slips, *guard_edits(variants.unit, seen, crashes.target.signature.returns, answers)]


def _objection(record: RecordedResults, edit: SourceEdit, fault: Fault, is_undoing: bool) -> Stuck | None:
    impact = record.impact(edit, fault, is_whole=is_undoing)
    if impact is None:
        return Stuck("cure-does-not-load", [edit])
    if impact.altered:
        return Stuck("cure-alters", [edit], [*impact.altered])
    # Failures that the baseline has too were only hidden by the crash.
    if impact.failing and not (is_undoing and record.is_as_baseline(impact.failing)):
        return Stuck("cure-leaves-failure", [edit], [*impact.failing])
    return None
