"""The verdict on one target."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.engine.address import addresses
from probemark.engine.binding import broken_call
from probemark.engine.change import Change
from probemark.engine.excuses import blocked_doubt, why_not_imported, why_nothing_ran, why_unreached
from probemark.engine.new_options import settle_new_options
from probemark.engine.result import Place, Reason, Result
from probemark.engine.searching.apart import settle_apart
from probemark.engine.searching.examples import examples_of
from probemark.engine.searching.executed import Gap
from probemark.engine.searching.findings import Doubt, Findings
from probemark.engine.searching.hunt import Hunt, glance, hunt
from probemark.engine.searching.lab import Lab
from probemark.engine.searching.search import STALLED_AFTER, Search
from probemark.engine.survey import NOT_DEFINED
from probemark.engine.witnessing.book import RUNNABLE
from probemark.engine.wording import plural
from probemark.inputs.recipes.recipe import Signature
from probemark.inputs.recipes.render import Input
from probemark.inputs.recipes.shapes import read_signature
from probemark.inputs.recipes.written import example_input
from probemark.runtime.loaded_module import LoadedModule
from probemark.source.outline import MODULE, is_private
from probemark.source.syntax import header_fingerprint

MOST_HELPERS = 3


def compare(
    change: Change,
    symbol: Symbol,
    quick: bool = False,
    earlier: Result | None = None,
    volatile: str | None = None,
    as_helper: bool = False,
    suggested: Sequence[Input] = (),
) -> Result:
    """`symbol` names the target in the new version. `earlier` is the quick pass's result, whose findings stand."""
    edits = change.edits
    symbols = {OLD: edits.counterpart(NEW, symbol), NEW: symbol}
    old_unit, new_unit = (edits.graphs[side].definition(symbols[side]) for side in (OLD, NEW))
    unit = new_unit or old_unit
    blank = Result(symbol.file, symbol.name, unit.node.lineno if unit else 1, "unverified", "")
    for side in (NEW, OLD):
        if change.versions[side].syntax_error(symbols[side].file):
            return dataclasses.replace(
                syntax_result(change, side, symbols[side].file), file=symbol.file, target=symbol.name
            )
    if old_unit is None and not _is_inherited(change, OLD, symbols[OLD]):
        return dataclasses.replace(blank, verdict="added", message="new, so there is nothing to compare it with")
    if new_unit is None and not _is_inherited(change, NEW, symbol):
        return dataclasses.replace(blank, verdict="removed", message="only in the baseline")
    lab = Lab(change, symbols, deep=not quick, volatile=volatile)
    if failed := _import_failure(change, blank, [side.stage for side in lab.sides], symbols):
        return failed
    target = lab.target()
    if target is None:
        return dataclasses.replace(blank, reason="unsupported", message=NOT_DEFINED)
    if broken := _broken_signature(lab, target):
        return dataclasses.replace(
            blank, verdict="signature", message=f"old calls of {symbol.name} no longer work: {broken}"
        )
    lab.prepare(target)
    if quick:
        return _verdict(blank, glance(lab, target), earlier, quick)
    stored = [entry.input for entry in change.book.entries(symbol, *RUNNABLE)]
    budget = change.budget(symbol.file) / (MOST_HELPERS if as_helper else 1)
    is_known = bool(earlier and earlier.differences)
    done = hunt(lab, target, budget, [*stored, *suggested, *map(example_input, lab.examples)], is_known)
    search, findings, _ = done
    change.compared.add(symbol)
    if not as_helper:
        old_address, new_address = addresses(lab, target)
        coverage, examples = search.executed[NEW].coverage(), examples_of(search)[0]
        blank = dataclasses.replace(
            blank, old_address=old_address, new_address=new_address, coverage=coverage, examples=examples
        )
    has_new_options = not is_known and settle_new_options(done, budget)
    if not is_known:
        settle_apart(done, budget)
    if not as_helper and findings.agreed and not findings.differences and not findings.doubt:
        _try_helpers(change, search.gaps())
    result = _verdict(blank, done, earlier, quick)
    if result.verdict == "same" and not has_new_options:  # An edited caller may pass one.
        change.cleared.update(symbols.values())
    return result


def _try_helpers(change: Change, gaps: list[Gap]) -> None:
    """Edited code that the target cannot lead to may still be cleared by calling its helper directly."""
    edits = change.edits
    helpers = dict.fromkeys(gap.symbol if gap.side == NEW else edits.counterpart(OLD, gap.symbol) for gap in gaps)
    is_open = all(edits.graphs[NEW].kind(helper) == "function" and helper not in change.compared for helper in helpers)
    for helper in helpers if is_open and len(helpers) <= MOST_HELPERS else ():
        if compare(change, helper, as_helper=True).verdict != "same":
            return


def _is_inherited(change: Change, side: int, symbol: Symbol) -> bool:
    """A method that overrides, or no longer overrides, a base class's can be called in both versions."""
    return change.edits.graphs[side].resolve(symbol.file, tuple(symbol.name.split("."))) is not None


def _verdict(blank: Result, done: Hunt, earlier: Result | None, quick: bool) -> Result:
    search, findings, _ = done
    blank = dataclasses.replace(blank, inputs_tried=search.tried)
    differences = findings.differences or (earlier.differences if earlier else ())
    if differences:
        never_run = [] if quick or not search.calls else search.executed[NEW].gaps(search.executed[NEW].started)
        lines = _lines(blank.file, never_run) if search.idle > STALLED_AFTER else ()
        return dataclasses.replace(
            blank, verdict="changed", message=differences[0].story, differences=differences, unreached_lines=lines
        )
    if quick:
        return dataclasses.replace(
            blank, reason="unreached", message=f"no difference in {plural(search.calls, 'call')} so far"
        )
    gaps = search.gaps()
    doubt = findings.doubt or _doubt(search, findings, gaps)
    if doubt:
        lines = _lines(blank.file, gaps) if doubt.reason == "unreached" else ()
        return dataclasses.replace(blank, reason=doubt.reason, message=doubt.message, unreached_lines=lines)
    message = f"no difference in {plural(search.calls, 'call')}" + (f"; {findings.note}" if findings.note else "")
    return dataclasses.replace(blank, verdict="same", message=message)


def _doubt(search: Search, findings: Findings, gaps: list[Gap]) -> Doubt | None:
    side = search.lab.sides[OLD]
    unit = side.graph.definition(side.symbol)
    own_path = side.graph.version.path_of(side.symbol.file)
    # A function that only raises has run. One whose every call dies in something that it calls has not.
    raises_itself = any(
        path == own_path and unit and unit.node.lineno <= line <= unit.node.end_lineno
        for _, path, line in search.failures
    )
    if not findings.agreed or not search.calls or not (search.outcomes["returned"] or raises_itself):
        return why_nothing_ran(search, findings.blocked)
    if gaps and findings.blocked and not any(executed.gaps(executed.started) for executed in search.executed):
        return blocked_doubt(findings.blocked)
    return why_unreached(gaps, search) if gaps else None


def _lines(file: str, gaps: list[Gap]) -> tuple[int, ...]:
    """A condition that went only one way did run: its line is marked only when no whole statement can be."""
    here = [gap for gap in gaps if gap.side == NEW and gap.symbol.file == file]
    return tuple(sorted({gap.line for gap in [gap for gap in here if gap.site.kind not in ("true", "false")] or here}))


def _broken_signature(lab: Lab, target: Signature) -> str | None:
    old, new = lab.sides
    headers = [[header_fingerprint(unit.node) for unit in side.graph.units(side.symbol)] for side in lab.sides]
    if old.graph.kind(old.symbol) == "function" and headers[0] == headers[1]:
        return None
    described = new.stage.describe("target", new.module, new.symbol.name)
    if described is None:
        return "it no longer exists once its module is imported"
    names_matter = not is_private(old.symbol.name) and (
        not old.symbol.name.endswith("__") or not target.needs_receiver or old.symbol.member == "__call__"
    )
    changed = read_signature(described)
    lab.by_position = (
        any(
            a.name != b.name and a.kind == "either" for a, b in zip(target.parameters, changed.parameters, strict=False)
        )
        and not names_matter
    )
    return broken_call(target, changed, names_matter)


def through_callers(result: Result, callers: list[Result]) -> Result:
    """A private helper that was edited together with its callers is as changed as they are."""
    names = ", ".join(caller.target for caller in callers[:3])
    changed = next((caller for caller in callers if caller.verdict == "changed"), None)
    if changed:
        cause = Place(changed.file, changed.target, changed.line)
        return (
            result
            if result.verdict == "changed"
            else dataclasses.replace(
                result, verdict="changed", message=changed.message, differences=changed.differences, cause=cause
            )
        )
    quiet = dataclasses.replace(
        result, differences=(), unreached_lines=(), inputs_tried=sum(caller.inputs_tried for caller in callers)
    )
    if callers and all(caller.verdict == "same" for caller in callers):
        return dataclasses.replace(
            quiet, verdict="same", message=f"edited together with its callers ({names}), which show no difference"
        )
    if result.verdict == "changed":
        return result
    message = (
        f"its parameters changed together with its callers ({names}), which could not be verified. See their results."
    )
    return dataclasses.replace(quiet, verdict="unverified", reason="unreached", message=message)


def syntax_result(change: Change, side: int, file: str) -> Result:
    error = change.versions[side].syntax_error(file)
    assert error is not None
    message = error.explain(file if side == NEW else f"the baseline's {file}")
    place = Place(file, MODULE, error.line) if side == NEW else None
    reason: Reason = "unsupported" if error.past_limit else "syntax-error"
    return Result(
        file,
        MODULE,
        error.line,
        "unverified",
        message,
        reason,
        failure=place,
        broken=side == NEW and not error.past_limit,
    )


def import_result(change: Change, file: str) -> Result | None:
    """A result only if the file imported before the edit and no longer does."""
    symbols = {side: Symbol(name, MODULE) for side, name in enumerate(change.edits.names_of(file))}
    stages = change.pool.stages([change.load(side, symbols[side].file) for side in (OLD, NEW)], change.cancel)
    found = _import_failure(change, Result(file, MODULE, 1, "unverified", ""), stages, symbols)
    return found if found and found.broken else None


def _import_failure(
    change: Change, blank: Result, stages: list[LoadedModule], symbols: dict[int, Symbol]
) -> Result | None:
    for side in (NEW, OLD):
        if failure := stages[side].failure:
            file = symbols[side].file
            message = why_not_imported(failure, file, change.interpreter(file, side).executable, side == OLD)
            lines = [line for name, line in failure.frames if name == file and side == NEW]
            place = Place(file, MODULE, lines[0]) if lines else None
            return dataclasses.replace(
                blank, reason="import-failed", message=message, failure=place, broken=stages[OLD].failure is None
            )
    return None
