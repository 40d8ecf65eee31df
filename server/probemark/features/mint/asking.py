"""Puts one input as a question, and turns the answer into what a witness expects."""

from __future__ import annotations

import ast
import contextlib

from probemark.engine.bench import failure_of
from probemark.engine.witnessing.pins import equals, pin
from probemark.errors import UserError
from probemark.features.mint.candidates import ENDLESS, Candidate, behavior
from probemark.features.mint.contest import Sample
from probemark.features.mint.steps import Answer, Option, Question
from probemark.inputs.recipes.written import as_input, checked, expectation_input
from probemark.ledger.record import Expected
from probemark.runtime.process import Message
from probemark.source.settings import is_code


class Asking:
    def __init__(
        self, sample: Sample, alive: list[Candidate], is_confirmation: bool, number: int, behaviors: int
    ) -> None:
        """What is shown was run again, alone."""
        self.sample = sample
        mutates = any("state" in sample.replies[item].get("seen", ()) for item in alive)
        self._input = given = sample.input if mutates else alive[0].lab.render(sample.case, bind=False)
        groups: dict[str | None, list[tuple[Candidate, Message]]] = {}
        for candidate in alive:
            reply = candidate.show(given)
            groups.setdefault(behavior(reply), []).append((candidate, reply))
        finished = sorted((group for key, group in groups.items() if key not in (None, ENDLESS)), key=len, reverse=True)
        self.is_sound = bool(finished) and (is_confirmation or len(groups) > 1)
        self._runs = [group[0] for group in finished]
        busiest = max((reply for _, reply in self._runs), key=lambda reply: len(reply["seen"]), default=None)
        self._pins = [pin(reply, busiest) for _, reply in self._runs]
        options = tuple(Option(item.shown, len(group)) for item, group in zip(self._pins, finished, strict=True))
        self.question = Question(given.setup, given.call, options, is_confirmation, number, len(alive), behaviors)

    def expected(self, answer: Answer) -> Expected | None:
        """None for an invalid input."""
        text = str(answer.value).strip()
        if answer.kind == "invalid":
            return None
        if answer.kind == "choose":
            if type(answer.value) is not int or not 0 <= answer.value < len(self._pins):
                raise UserError(f"There is no such option. Choose one of the {len(self._pins)} shown.")
            return self._chosen(answer.value)
        if answer.kind == "raises":
            name = text.rpartition(".")[2]
            if not name.isidentifier():
                raise UserError(f"{text!r} is not the name of an exception. Write one such as ValueError.")
            return Expected(f"raises {name}", raises=name)
        shown = [item.shown for item in self._pins]
        if shown.count(text) == 1:
            return self._chosen(shown.index(text))
        expression = checked(text, "The expected value")
        reply = self._evaluate(expression)
        if reply["outcome"] != "returned":
            raise UserError(
                f"The expected value {expression} {failure_of(reply) or reply['shown']}. "
                "Write it as Python, with quotes around text."
            )
        return Expected(expression, expression=expression)

    def _chosen(self, index: int) -> Expected:
        """As a person would write it where that says as much, since it makes the plainer test."""
        pinned, (_, reply) = self._pins[index], self._runs[index]
        aspects = list(pinned.observed or ())
        if aspects == ["exception"]:
            return Expected(pinned.shown, raises=reply["error"])
        if aspects == ["value"] and is_code(pinned.shown, "eval") and _is_comparable(pinned.shown):
            written = self._evaluate(pinned.shown)
            if written["outcome"] == "returned" and equals(written["seen"]["value"], reply["seen"]["value"]):
                return Expected(pinned.shown, expression=pinned.shown)
        return pinned

    def _evaluate(self, expression: str) -> Message:
        given = as_input(self._input.setup, self._input.call)
        return self._runs[0][0].show(expectation_input(given, expression))


def _is_comparable(shown: str) -> bool:
    """An object of the project's need not be equal to its twin."""
    with contextlib.suppress(ValueError, TypeError, SyntaxError):
        ast.literal_eval(shown)
        return True
    return shown.startswith(("Decimal(", "Fraction(", "datetime."))
