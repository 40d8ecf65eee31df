"""Puts one input as a question, and turns the answer into what a witness expects."""

import ast
import contextlib
from collections import Counter

from probemark import api
from probemark.errors import UserError
from probemark.features.mint.candidates import Candidate
from probemark.features.mint.samples import ENDLESS, Sample
from probemark.features.mint.steps import AnswerOption, MintAnswer
from probemark.inputs.recipes.recipe import OMIT
from probemark.inputs.recipes.written import as_input, checked, expectation_input
from probemark.ledger.record import Expected
from probemark.protocol.observation import Observation
from probemark.source.setting_rules import is_code


class Asking:
    def __init__(self, sample: Sample, alive: list[Candidate]) -> None:
        """Runs the input again, alone and just as it will be shown, for the options."""
        mutates = any(sample.runs[item].behavior.state for item in alive)
        self.sample, self._evaluator = sample, alive[0]
        is_as_written = mutates or sample.case is OMIT
        self.input = sample.input if is_as_written else alive[0].target.render(sample.case, bind=False)
        again = Sample(sample.case, self.input)
        for candidate in alive:
            again.note(candidate, candidate.run_alone(self.input))
        counts = Counter(again.behaviors.values())
        self.shows_disagreement = len(counts) > 1
        finished = {key: count for key, count in counts.most_common() if key is not None and key != ENDLESS}
        self.is_callable = any(seen.ran for seen in again.runs.values())
        self._runs = [again.results[key] for key in finished]
        busiest = max(self._runs, key=lambda seen: len(seen.behavior.in_version_1()), default=None)
        self._pins = [api.pins.pin(seen, busiest) for seen in self._runs]
        self.options = tuple(map(AnswerOption, (pin.shown for pin in self._pins), finished.values()))

    def expected(self, answer: MintAnswer) -> Expected | None:
        """What the answer holds the code to. None for an invalid input."""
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
        if (seen := self._evaluate(expression)).ending != "returned":
            problem = f"The expected value {expression} {api.pins.shown_result(seen)}."
            raise UserError(f"{problem} Write it as Python, with quotes around text.")
        return Expected(expression, expression=expression)

    def _chosen(self, index: int) -> Expected:
        """An option, as a person would write it where that says as much, since it makes the plainer test."""
        pinned, behavior = self._pins[index], self._runs[index].behavior
        aspects = list(pinned.observed or ())
        if aspects == ["exception"]:
            return Expected(pinned.shown, raises=behavior.exception)
        if aspects == ["value"] and is_code(pinned.shown, "eval") and _is_comparable(pinned.shown):
            written = self._evaluate(pinned.shown)
            if written.ending == "returned" and api.pins.equals_written(written.behavior.value, behavior.value):
                return Expected(pinned.shown, expression=pinned.shown)
        return pinned

    def _evaluate(self, expression: str) -> Observation:
        return self._evaluator.run_alone(expectation_input(as_input(self.input.setup, self.input.call), expression))


def _is_comparable(shown: str) -> bool:
    """Whether `==` compares values of this text by content. An object of the project's need not equal its twin."""
    with contextlib.suppress(ValueError, TypeError, SyntaxError):
        ast.literal_eval(shown)
        return True
    return shown.startswith(("Decimal(", "Fraction(", "datetime."))
