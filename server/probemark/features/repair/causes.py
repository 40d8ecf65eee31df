"""Finds the smallest input with a fault, the arguments that are to blame for it, and its trace."""

from typing import Any, NamedTuple

from probemark import api, tuning
from probemark.features.repair.crash_search import RETURNS_NONE, CaseFilter, CrashSearch, Fault
from probemark.features.repair.results import RECEIVER, Cause
from probemark.features.repair.trace import trace_of
from probemark.inputs.recipes.recipe import OMIT, Guesswork, Node, guesswork_of, replaced
from probemark.inputs.recipes.render import Input, render_value
from probemark.inputs.recipes.written import with_surroundings
from probemark.protocol.observation import Observation


class _Argument(NamedTuple):
    shown: str
    others: list[Node]  # The input, with other values in its place.
    left_out: Node | None = None  # The input without it, if it has a default.


def cause_of_fault(crashes: CrashSearch, fault: Fault, is_allowed: CaseFilter = bool) -> Cause | None:
    """None if no allowed input shows the fault in a traced run of its own."""
    for trial in [trial for trial in crashes.faults[fault] if is_allowed(trial.case)][: tuning.ATTEMPTS_PER_FAULT]:
        cases = (crashes.shrunk(fault, trial.case, is_allowed), trial.case)
        ways = {crashes.target.render(case, False, for_people): case for case in cases for for_people in (True, False)}
        for given, case in ways.items():
            seen = run_traced(crashes.target, given)
            if crashes.fault_of(case, seen) == fault:
                blamed, innocent = _blame(crashes, fault, case, set(seen.hits.call))
                return cause_of_run(crashes.target, given, seen, is_crash=True, blamed=blamed, innocent=innocent)
    return None


def run_traced(target: api.LoadedTarget, given: Input) -> Observation:
    with target.runners() as runners:
        return runners.run([given.as_call(show=True, trace=True)], api.PATIENT_LIMITS)[0][0]


def cause_of_run(target: api.LoadedTarget, given: Input, seen: Observation, **more: Any) -> Cause:
    """A cause that is placed where the run's trace ends. `more` sets its further fields."""
    trace = trace_of(seen, target.session.new)
    location = trace[-1].location if trace else api.Place.of(target.symbol, target.session.graph).location
    return Cause(with_surroundings(given, seen), seen, location, trace, **more)


def _blame(crashes: CrashSearch, fault: Fault, case: Node, path: set[int]) -> tuple[dict[str, str], list[str]]:
    """The blamed arguments with their values, and the innocent ones. Each is replaced in turn, to see which it is."""
    target, blamed, innocent = crashes.target, {}, []
    for name, argument in _arguments(crashes, case).items():
        inputs = {target.render(other): other for other in filter(None, [*argument.others, argument.left_out])}
        inputs.pop(target.render(case), None)
        rows = target.run_all([given.as_call() for given in inputs])
        ended = [(other, seen) for other, (seen,) in zip(inputs.values(), rows, strict=True) if seen.ran]
        faults = [crashes.fault_of(*run) for run in ended]
        same, cured = faults.count(fault), faults.count(None)
        is_needed = any(other is argument.left_out and crashes.fault_of(other, seen) != fault for other, seen in ended)
        gets_past = any(seen.ending == "returned" and path <= set(seen.hits.call) for _, seen in ended)
        is_decisive = is_needed or (gets_past and fault.error != RETURNS_NONE)
        if faults and (is_decisive or not same or same < (same + cured) * tuning.INNOCENT_SHARE):
            blamed[name] = argument.shown
        elif faults:
            innocent.append(name)
    return blamed, innocent


def _arguments(crashes: CrashSearch, case: Node) -> dict[str, _Argument]:
    """The arguments of the case's last call. Their other values are new ones, and those of calls that worked."""
    call, cases, last, count = case.children[-1], crashes.search.cases, len(case.children) - 1, tuning.BLAME_VALUES
    if call.kind != "call":
        return {}
    worked = [item.case for kept in crashes.paths.values() for item in kept[:3] if item.guesswork < Guesswork.STRAY]
    alike = [item for item in worked if item.children[-1].kind == "call" and item.children[-1].value is call.value]
    alike = cases.builder.rng.sample(alike, min(len(alike), count // 2))
    found, slots = {}, crashes.target.catalog.slots.of(call.value)
    if call.value.needs_receiver:
        receivers = filter(crashes.is_direct, [*alike, *(cases.make() for _ in range(count // 2))])
        found[RECEIVER] = _Argument("", [case.having([*item.children[:-1], call]) for item in receivers])
    for index, (parameter, slot, own) in enumerate(zip(call.value.parameters, slots, call.children, strict=True)):
        if call.value.takes(parameter) and not (parameter.variadic and not own.children):
            cases.builder.begin()
            made = [cases.builder.make(slot) for _ in range(count)]
            most_guesswork = max(min(map(guesswork_of, made)), Guesswork.GUESSED)
            values = [item.children[-1].children[index] for item in alike]
            values += [value for value in made if guesswork_of(value) <= most_guesswork]
            shown = parameter.default if own.kind == "omit" else own
            text = render_value(shown).partition("\n")[0] if shown and not parameter.variadic else ""
            left_out = replaced(case, (last, index), OMIT) if parameter.optional else None
            found[parameter.name] = _Argument(text, [replaced(case, (last, index), item) for item in values], left_out)
    return found
