"""What a function does when some of its arguments have given values. The others are searched."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from probemark.analysis.graph import Symbol
from probemark.engine.bench import open_lab
from probemark.engine.change import Change
from probemark.engine.excuses import why_nothing_ran
from probemark.engine.searching.observation import ran
from probemark.errors import UserError
from probemark.features.repair.causes import Cause, cause_of, followed, told
from probemark.features.repair.explain import Explanation
from probemark.features.repair.hunt import FEWEST_INPUTS, Hunt
from probemark.features.repair.trace import failure_text
from probemark.features.repair.variants import function_unit
from probemark.inputs.recipes.recipe import Form, Guesswork, Node, Signature
from probemark.inputs.recipes.render import Input
from probemark.inputs.recipes.written import imports_for
from probemark.phrases import clip, plural
from probemark.source.settings import is_code

MOST_FAILURES = 3
MOST_RESULTS = 2
LONGEST_GIVEN = 10_000


def suppose(change: Change, symbol: Symbol, given: str) -> Explanation:
    """`given` is written as keyword arguments are: `raw=None, width=0`."""
    function_unit(change, symbol)
    values = _read(given)
    lab = open_lab(change, symbol, deep=True)
    target = lab.target()
    assert target is not None
    hunt = Hunt(lab, _pinned(target, symbol, values))
    hunt.run(change.budget(symbol.file), enough=lambda: hunt.idle > FEWEST_INPUTS)
    subject = "With " + ", ".join(f"{name}={clip(text)}" for name, text in values.items())
    results, failures = list(_results(hunt)), list(_failures(hunt))
    failures.sort(key=lambda cause: values.keys() <= set(cause.innocent))
    if not (results or failures):
        for text in values.values():
            _require_value(hunt, text)
        return Explanation(symbol, [], f"{subject}, {symbol.name} was {why_nothing_ran(hunt, '').message}")
    if not failures:
        count = f" None of {plural(hunt.calls, 'call')} with likely values failed." * (hunt.calls > 1)
        return Explanation(symbol, results, f"{subject}, {results[0].story}.{count}")
    first = failures[0]
    path = " → ".join(f"{step.note} (line {step.line})" for step in first.trace[:-1][-3:] if step.note)
    message = f"{subject}, {first.story} at {first.file}:{first.line}." + f" The way there: {path}." * bool(path)
    message += f" It is not the supposed value: {first.because}." * (values.keys() <= set(first.innocent))
    return Explanation(symbol, failures + results, message + " Other calls return." * bool(results))


def _read(given: str) -> dict[str, str]:
    if len(given) > LONGEST_GIVEN:
        raise UserError(
            f"The values are longer than {LONGEST_GIVEN:,} characters. Name a constant of the module instead."
        )
    call = ast.parse(f"f({given}\n)", mode="eval").body if is_code(f"f({given}\n)", "eval") else None
    match call:
        case ast.Call(ast.Name(), [], [_, *_] as keywords) if all(item.arg for item in keywords):
            return {str(item.arg): ast.unparse(item.value) for item in keywords}
    raise UserError(f"{clip(given)!r} is not NAME=VALUE. Write the value in Python, as in raw=None or \"raw='a b'\".")


def _pinned(target: Signature, symbol: Symbol, values: dict[str, str]) -> dict[str, Node]:
    names = [parameter.name for parameter in target.parameters if not parameter.variadic]
    if unknown := [name for name in values if name not in names]:
        raise UserError(f"{symbol.name} has no parameter {unknown[0]}. It has: {', '.join(names) or 'none'}.")
    return {
        name: Node("form", Form(text.replace("$", "$$"), statements="\n".join(imports_for(text))))
        for name, text in values.items()
    }


def _failures(hunt: Hunt) -> Iterator[Cause]:
    """With likely values for the other parameters, as far as there are any."""
    shelves = [*hunt.paths.values(), *hunt.faults.values()]
    least = max(min((trial.guesswork for trials in shelves for trial in trials), default=0), Guesswork.GUESSED)
    faults = [fault for fault, trials in hunt.faults.items() if trials[0].guesswork <= least and fault.path]
    faults.sort(key=lambda fault: (fault.offset is None, hunt.faults[fault][0].guesswork))
    by_line = {(fault.error, fault.path, fault.line): fault for fault in reversed(faults)}
    for fault in [fault for fault in faults if fault in by_line.values()][:MOST_FAILURES]:
        if cause := cause_of(hunt, fault):
            yield cause


def _results(hunt: Hunt) -> Iterator[Cause]:
    plainest = sorted(
        (min(trials, key=lambda item: item.rank) for trials in hunt.paths.values()), key=lambda item: item.rank
    )
    for trial in plainest[:MOST_RESULTS]:
        given = hunt.lab.render(trial.case, bind=False)
        if ran(reply := followed(hunt.lab, given)):
            shown = clip(reply["shown"])
            outcome = shown if shown.startswith(("yields ", "raises ")) else f"returns {shown}"
            effects = " and ".join(reply["seen"].get("effects", ())) if reply.get("blocked") else ""
            yield told(hunt.lab, given, reply, f"tries to {effects}, which the sandbox refuses" if effects else outcome)


def _require_value(hunt: Hunt, text: str) -> None:
    reply = followed(hunt.lab, Input("\n".join(imports_for(text)), text))
    if "error" in reply:
        advice = "Put text in quotes, and use only names that the module has."
        raise UserError(f"The value {clip(text)} raises {failure_text(reply)}. {advice}")
