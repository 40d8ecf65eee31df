"""Works out from the policy what the screen must show for each case, and has that tried in the sandbox."""

import ast
import dataclasses
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from probemark import api, tuning
from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.features.policy.app.fields import TermField, fields_of, rule_line
from probemark.features.policy.app.generation import template
from probemark.features.policy.conditions import Case, Value
from probemark.features.policy.minting import PolicyCode, with_texts
from probemark.features.policy.policy import Policy, value_notation
from probemark.features.policy.screen import hiding_rule, needs_confirming
from probemark.features.policy.sweep import Sweep, SweptCase
from probemark.inputs.recipes.render import Input
from probemark.protocol.running import Limits

DRIVER_FILE, STAND_IN_FILE = "_probemark_driver.py", "_probemark_application.py"
LIMITS = Limits(steps=10**9, seconds=120.0)  # For one run of the application, which takes a few seconds.
CASES_PER_RUN = 20
OLDEST_TEXTUAL = "3"


@dataclass(frozen=True)
class Expectation:
    """A case as it is typed, and what the screen must then show."""

    entries: list[dict[str, Any]]  # For each field, its `value` and its `choices`.
    texts: dict[str, str]  # By part of the screen.
    confirmed: str = ""  # The outcome's line once the button is pressed, if there is a button.
    setup: str = ""
    call: str = ""  # Its result must show too.


@dataclass(frozen=True)
class ScreenDifference:
    case: Case
    part: str  # `fields`, `outcome`, `result`, `rule` or `confirm`.
    wanted: str
    shown: str


@dataclass(frozen=True)
class Driving:
    driven: int  # How many cases were entered.
    cases: int  # How many there were to choose from.
    difference: ScreenDifference | None = None


def drive(code: PolicyCode, path: Path, application: str, progress: Callable[[int, int], None]) -> Driving:
    """Enters the sweep's cases, and numbers beyond each limit, into the text `application` as if it were at `path`."""
    policy, fields = code.sweep.binding.policy, fields_of(code.sweep.binding)
    usable = [item for item in code.sweep.runs if all(fields[name].takes(value) for name, value in item.case.items())]
    if not usable:
        raise UserError("No value is within the terms' limits. Correct their `min`, `max` and `step`.")
    beyond_limits = list(_beyond_limits(policy, fields, usable))
    cases = [*((item.case, _expectation(policy, fields, item)) for item in _chosen(code.sweep, usable)), *beyond_limits]
    if not path.is_relative_to(code.session.new.root):  # The sandbox is shown texts only inside the project.
        path = code.session.new.root / STAND_IN_FILE
    driver = path.with_name(DRIVER_FILE)
    session = with_texts(code.session, {path: application, driver: template("driver_template.py")})
    modules = [session.new.placement(file).module for file in (session.new.name_of(path), code.symbol.file)]
    target = _load_driver(session, driver)
    for first in range(0, len(cases), CASES_PER_RUN):
        progress(first, len(cases))
        screens = [dataclasses.asdict(expected) for _, expected in cases[first : first + CASES_PER_RUN]]
        if found := _run(target, Input("", f"drive({modules[0]!r}, {modules[1]!r}, {screens!r})")):
            number, *texts = found
            difference = ScreenDifference(cases[first + number][0], *texts)
            return Driving(first + number + 1, len(usable) + len(beyond_limits), difference)
    return Driving(len(cases), len(usable) + len(beyond_limits))


def _load_driver(session: api.Session, driver: Path) -> api.LoadedTarget:
    try:
        return api.load_target(session, Symbol(session.new.name_of(driver), "drive"))
    except api.NotRunnable as error:
        failure = error.obstacle.failure
        if failure and (failure.missing or "").partition(".")[0] == "textual":
            raise UserError(
                f"The application needs Textual {OLDEST_TEXTUAL} or later, which {error.obstacle.python} lacks. "
                "Add `textual` to the project's environment, or choose its interpreter with the python setting."
            ) from None
        raise


def _run(target: api.LoadedTarget, given: Input) -> Any:
    with target.runners(is_thorough=False) as runners:
        ((seen,),) = runners.run([given.as_call(show=True)], LIMITS)
    if seen.ending != "returned" or seen.outcome is None:
        cause = f"raised {seen.failure.error}: {seen.failure.text}" if seen.failure else api.pins.shown_result(seen)
        raise UserError(
            f"Nothing was written, since the application {cause.rstrip('.')}. It needs Textual {OLDEST_TEXTUAL} or "
            "later, and a file name that no module has."
        )
    return ast.literal_eval(seen.outcome.text)


def _chosen(found: Sweep, usable: list[SweptCase]) -> list[SweptCase]:
    """All cases, in an order that takes little typing. Of too many, first those that show something new."""
    policy, domains = found.binding.policy, found.binding.domains
    nearest = sorted(usable, key=lambda item: sum(domains[name].distance(value) for name, value in item.case.items()))
    looks = {item: (item.rule.number, *_look(policy, item)) for item in nearest}
    traits: list[Callable[[SweptCase], set[Hashable]]] = [
        lambda item: {looks[item]},
        lambda item: set(item.case.items()),
        lambda item: {(looks[item], pair) for pair in item.case.items()},
    ]
    telling = []
    for traits_of in traits:
        met: set[Hashable] = set()
        for item in nearest:
            if not traits_of(item) <= met:
                met |= traits_of(item)
                telling.append(item)
    chosen = list(dict.fromkeys([*telling, *nearest]))[: tuning.MOST_DRIVEN_CASES]
    # A choice takes more keys to change than a number does.
    order = sorted(domains, key=lambda name: not domains[name].term.values)
    return sorted(chosen, key=lambda item: [value_notation(item.case[name]) for name in order])


def _look(policy: Policy, swept: SweptCase) -> tuple[bool, ...]:
    hidden = (hiding_rule(policy, term, swept.case) is not None for term in policy.terms)
    return (needs_confirming(policy, swept.rule, swept.case), *hidden)


def _expectation(policy: Policy, fields: dict[str, TermField], swept: SweptCase) -> Expectation:
    outcome = policy.screen.label(swept.rule.outcome.name)
    shown = (item for name, item in fields.items() if not hiding_rule(policy, name, swept.case))
    texts = {"fields": " ".join(f"{item.label} {item.limits}".strip() for item in shown), "outcome": outcome}
    texts |= {"rule": rule_line(swept.rule), "confirm": ""}
    confirmed = ""
    if needs_confirming(policy, swept.rule, swept.case):
        texts |= {"outcome": f"Please confirm: {outcome}", "confirm": "Confirm"}
        confirmed = f"{outcome} (confirmed)"
    return Expectation(_entries(fields, swept.case), texts, confirmed, swept.input.setup, swept.input.call)


def _beyond_limits(
    policy: Policy, fields: dict[str, TermField], usable: list[SweptCase]
) -> Iterator[tuple[Case, Expectation]]:
    for name, item in fields.items():
        if usual := next((swept.case for swept in usable if not hiding_rule(policy, name, swept.case)), None):
            for case in ({**usual, name: value} for value in item.refused_values()):
                yield case, Expectation(_entries(fields, case), {"outcome": "No outcome yet", "rule": ""})


def _entries(fields: dict[str, TermField], case: Case) -> list[dict[str, Any]]:
    return [{"value": _typed(case[name]), "choices": list(item.domain.term.values)} for name, item in fields.items()]


def _typed(value: Value) -> str | bool:
    return value if isinstance(value, str | bool) else value_notation(value)
