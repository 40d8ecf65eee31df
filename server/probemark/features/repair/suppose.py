"""Finds what a function does when some of its arguments have given values. The others are searched."""

import ast
from collections.abc import Iterator

from probemark import api, tuning
from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.features.repair.causes import cause_of_fault, cause_of_run, run_traced
from probemark.features.repair.crash_search import CrashSearch, Fault
from probemark.features.repair.results import Cause, Supposition
from probemark.features.repair.trace import failure_notation
from probemark.features.repair.variants import function_unit
from probemark.inputs.recipes.recipe import Form, Guesswork, Node
from probemark.inputs.recipes.render import Input
from probemark.inputs.recipes.written import imports_for
from probemark.phrases import clip
from probemark.source.setting_rules import is_code

LONGEST_GIVEN = 10_000


def suppose(session: api.Session, symbol: Symbol, given: str) -> Supposition:
    """`given` is written as keyword arguments are: `raw=None, width=0`."""
    function_unit(session, symbol)
    values = _read_values(given)
    target = api.load_target(session.side(NEW), symbol, is_deep=True)
    names = [parameter.name for parameter in target.signature.parameters if not parameter.variadic]
    if unknown := [name for name in values if name not in names]:
        raise UserError(f"{symbol.name} has no parameter {unknown[0]}. It has: {', '.join(names) or 'none'}.")
    found = _PinnedSearch(target, values).run()
    results = list(_results(found))
    failures = sorted(_failures(found), key=lambda cause: values.keys() <= set(cause.innocent))
    if not (results or failures):
        for text in values.values():
            if failure := run_traced(target, Input("\n".join(imports_for(text)), text)).failure:
                advice = "Put text in quotes, and use only names that the module has."
                raise UserError(f"The value {clip(text)} raises {failure_notation(failure)}. {advice}")
    return Supposition(symbol, failures + results, found.search.tally(), values)


class _PinnedSearch(CrashSearch):
    """A search in which some of the target's parameters always have the same values."""

    def __init__(self, target: api.LoadedTarget, values: dict[str, str]) -> None:
        super().__init__(target, target.session.budget(target.symbol.file))
        self._values = values
        self._pinned = {
            name: Node("form", Form(text.replace("$", "$$"), statements="\n".join(imports_for(text))))
            for name, text in values.items()
        }

    def is_met(self, search: api.Search) -> bool:
        return min(search.tried, search.idle) > tuning.FEWEST_CRASH_INPUTS

    def has_unreached_code(self, search: api.Search) -> bool:
        return False  # Its callers would not pass the values.

    def admit(self, case: Node) -> Node:
        if self.target.signature.role == "constructor":
            case = case.having(case.children[:1])
        if not self.is_direct(case):
            return case
        *steps, call = case.children
        given = zip(call.value.parameters, call.children, strict=True)
        return case.having([*steps, call.having([self._pinned.get(item.name, value) for item, value in given])])

    def keep(self, trial: api.Trial) -> bool:
        # A value is missing when a positional-only parameter is left out, and with it all that follow.
        has_values = all(text in trial.input.call for text in self._values.values())
        return has_values and self.is_direct(trial.case) and super().keep(trial)


def _read_values(given: str) -> dict[str, str]:
    if len(given) > LONGEST_GIVEN:
        advice = "Name a constant of the module instead."
        raise UserError(f"The values are longer than {LONGEST_GIVEN:,} characters. {advice}")
    call = ast.parse(f"f({given}\n)", mode="eval").body if is_code(f"f({given}\n)", "eval") else None
    match call:
        case ast.Call(ast.Name(), [], [_, *_] as keywords) if all(item.arg for item in keywords):
            return {str(item.arg): ast.unparse(item.value) for item in keywords}
    raise UserError(f"{clip(given)!r} is not NAME=VALUE. Write the value in Python, as in raw=None or \"raw='a b'\".")


def _failures(found: CrashSearch) -> Iterator[Cause]:
    """One for each error and line, with likely values for the other parameters as far as there are any."""
    trials = (trial for kept in (*found.paths.values(), *found.faults.values()) for trial in kept)
    most_guesswork = max(min((trial.guesswork for trial in trials), default=0), Guesswork.GUESSED)
    faults = [fault for fault, kept in found.faults.items() if kept[0].guesswork <= most_guesswork and fault.path]
    by_line: dict[tuple[str, str, int], Fault] = {}
    for fault in sorted(faults, key=lambda fault: (fault.offset is None, found.faults[fault][0].guesswork)):
        by_line.setdefault((fault.error, fault.path, fault.line), fault)
    return filter(None, (cause_of_fault(found, fault) for fault in list(by_line.values())[: tuning.MOST_CAUSES]))


def _results(found: CrashSearch) -> Iterator[Cause]:
    plainest = (min(kept, key=lambda trial: trial.rank) for kept in found.paths.values())
    for trial in sorted(plainest, key=lambda trial: trial.rank)[: tuning.MOST_SUPPOSED_RESULTS]:
        given = found.target.render(trial.case, bind=False)
        if (seen := run_traced(found.target, given)).ran:
            yield cause_of_run(found.target, given, seen)
