"""One way in which a function ends, told in full: the smallest input, the arguments to blame, and the trace."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from probemark.engine.searching.lab import PATIENT_LIMITS, Lab
from probemark.engine.searching.observation import ran
from probemark.engine.searching.reproduce import with_surroundings
from probemark.engine.wording import clip, summary
from probemark.features.repair.hunt import RETURNS_NONE, Fault, Hunt
from probemark.features.repair.trace import Step, failure_text, trace_of
from probemark.features.repair.variants import run_all
from probemark.inputs.recipes.recipe import OMIT, Guesswork, Node, guesswork_of, replaced
from probemark.inputs.recipes.render import Input, render_value
from probemark.runtime.process import Message

RECEIVER = "self"
OTHER_VALUES = 24
MOST_ATTEMPTS = 3
# An innocent argument may still have a few values that avoid the line altogether, such as an empty list.
INNOCENT_SHARE = 0.75


@dataclass(frozen=True)
class Cause:
    input: Input
    outcome: str  # Such as: raises KeyError: 'a'.
    file: str
    line: int
    trace: tuple[Step, ...]
    reply: Message = field(repr=False)
    because: str = ""
    blamed: tuple[str, ...] = ()
    innocent: tuple[str, ...] = ()
    suspects: tuple[int, ...] = ()  # For a violated witness: the lines on which a small edit makes it hold.

    @property
    def story(self) -> str:
        return f"{summary(self.input)} {self.outcome}"

    def as_json(self) -> dict[str, Any]:
        return {
            "setup": self.input.setup,
            "call": self.input.call,
            "outcome": self.outcome,
            "file": self.file,
            "line": self.line,
            "because": self.because,
            "blamed": list(self.blamed),
            "innocent": list(self.innocent),
            "suspects": list(self.suspects),
            "trace": [step.as_json() for step in self.trace],
        }


class _Argument(NamedTuple):
    shown: str
    others: list[Node]  # The input, with other values in its place.
    left_out: Node | None = None  # The input without it, if it has a default.


def cause_of(hunt: Hunt, fault: Fault, is_allowed: Callable[[Node], bool] = bool) -> Cause | None:
    """None if it does not happen again alone, in a fresh process."""
    for trial in [trial for trial in hunt.faults[fault] if is_allowed(trial.case)][:MOST_ATTEMPTS]:
        for case in dict.fromkeys([hunt.shrunk(fault, trial.case, is_allowed), trial.case]):
            given = hunt.lab.render(case, bind=False)
            reply = followed(hunt.lab, given)
            if hunt.fault_of(case, reply) == fault:
                blamed, innocent = _blame(hunt, fault, case, set(reply["hits"]))
                is_none = fault.error == RETURNS_NONE
                outcome = "returns None, against its hint" if is_none else f"raises {failure_text(reply)}"
                return told(hunt.lab, given, reply, outcome, _because(blamed, innocent), (*blamed,), (*innocent,))
    return None


def followed(lab: Lab, given: Input) -> Message:
    with lab.runners() as runners:
        return runners.run([given.message(show=True, journey=True)], PATIENT_LIMITS)[0][0]


def told(lab: Lab, given: Input, reply: Message, outcome: str, *verdict: Any) -> Cause:
    """`verdict` holds the fields from `because` on."""
    side = lab.sides[0]
    trace, unit = trace_of(reply, side.graph.version), side.graph.definition(side.symbol)
    place = (trace[-1].file, trace[-1].line) if trace else (side.symbol.file, unit.node.lineno if unit else 1)
    return Cause(with_surroundings(given, reply), outcome, *place, trace, reply, *verdict)


def _blame(hunt: Hunt, fault: Fault, case: Node, path: set[int]) -> tuple[dict[str, str], list[str]]:
    """Each argument is replaced in turn, with the others as they are. The blamed come with their values."""
    blamed, innocent = {}, []
    for name, argument in _arguments(hunt, case).items():
        inputs = {hunt.lab.render(other): other for other in [*argument.others, *filter(None, [argument.left_out])]}
        inputs.pop(hunt.lab.render(case), None)
        replies = run_all(hunt.lab, [given.message() for given in inputs])
        ended = [(other, reply) for other, reply in zip(inputs.values(), replies, strict=True) if ran(reply)]
        faults = [hunt.fault_of(*both) for both in ended]
        same, cured = faults.count(fault), faults.count(None)
        is_needed = any(other is argument.left_out and hunt.fault_of(other, reply) != fault for other, reply in ended)
        gets_past = any(reply["outcome"] == "returned" and path <= set(reply["hits"]) for reply in replies)
        is_decisive = is_needed or (gets_past and fault.error != RETURNS_NONE)
        if faults and (is_decisive or not same or same < (same + cured) * INNOCENT_SHARE):
            blamed[name] = argument.shown
        elif faults:
            innocent.append(name)
    return blamed, innocent


def _arguments(hunt: Hunt, case: Node) -> dict[str, _Argument]:
    call, builder, last = case.children[-1], hunt.cases.builder, len(case.children) - 1
    if call.kind != "call":
        return {}
    worked = [trial.case for trials in hunt.paths.values() for trial in trials[:3] if trial.guesswork < Guesswork.STRAY]
    alike = [item for item in worked if item.children[-1].kind == "call" and item.children[-1].value is call.value]
    alike = builder.rng.sample(alike, min(len(alike), OTHER_VALUES // 2))
    found = {}
    if call.value.needs_receiver:
        receivers = [*alike, *(hunt.cases.make() for _ in range(OTHER_VALUES // 2))]
        others = [case.having([*item.children[:-1], call]) for item in receivers if hunt.is_direct(item)]
        found[RECEIVER] = _Argument("", others)
    for index, (parameter, slot) in enumerate(
        zip(call.value.parameters, hunt.lab.catalog.slots.of(call.value), strict=True)
    ):
        own = call.children[index]
        if call.value.takes(parameter) and not (parameter.variadic and not own.children):
            builder.begin()
            made = [builder.make(slot) for _ in range(OTHER_VALUES)]
            values = [item.children[-1].children[index] for item in alike]
            values += [
                value for value in made if guesswork_of(value) <= max(min(map(guesswork_of, made)), Guesswork.GUESSED)
            ]
            shown = parameter.default if own.kind == "omit" else own
            text = render_value(shown).partition("\n")[0] if shown and not parameter.variadic else ""
            others = [replaced(case, (last, index), value) for value in values]
            left_out = replaced(case, (last, index), OMIT) if parameter.optional else None
            found[parameter.name] = _Argument(text, others, left_out)
    return found


def _because(blamed: dict[str, str], innocent: list[str]) -> str:
    names = [
        "the state of self" if name == RECEIVER else f"{name}={clip(value)}" if value else name
        for name, value in blamed.items()
    ]
    if not names:
        return "no single argument is to blame: it also fails with other values" if innocent else "it takes no input"
    guilty = f"{_joined(names)} {'is' if len(names) == 1 else 'together are'} to blame"
    return guilty + (f"; {_joined(innocent)} {'is' if len(innocent) == 1 else 'are'} innocent" if innocent else "")


def _joined(names: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
