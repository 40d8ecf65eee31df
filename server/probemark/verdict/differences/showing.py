"""Rewrites an input until what differs shows in its outcome, where a person or a script can look at it."""

import ast
import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

from probemark.inputs.recipes.recipe import Guesswork
from probemark.inputs.recipes.render import Input
from probemark.inputs.recipes.written import with_surroundings
from probemark.protocol.observation import Hits, Observation
from probemark.protocol.tables import is_table
from probemark.protocol.views import ANCESTRY, MOST_ITEMS
from probemark.search.confirm import COPIES
from probemark.search.sameness import AWAITS, Aspect, Mismatch, is_comparable
from probemark.verdict.decision.evidence import CaughtError, Difference
from probemark.verdict.differences.long_results import narrowed, print_alike

MOST_FOLLOW_UPS = 3
# Honest code may take any time on a large number. Only on a tiny one does not finishing mean never.
TINY = 9
FEW_STEPS = 1000


@dataclass(frozen=True)
class Rerun:
    """An input that was run alone, and on which each version agreed with itself."""

    input: Input
    guesswork: Guesswork
    old: Observation
    new: Observation
    found: Mismatch | None

    def never_finishes(self, largest_number: float) -> bool:
        """Whether one version loops for ever: it ran out of steps on a tiny input that took the other very few."""
        steps = (self.old if self.old.ran else self.new).steps
        return bool(self.found and self.found.aspect == "termination") and largest_number <= TINY and steps < FEW_STEPS


class Showing:
    def __init__(self, rerun: Callable[..., Rerun]) -> None:
        """`rerun(input, guesswork, copies)` runs an input alone, in fresh processes."""
        self._rerun = rerun

    def difference(self, run: Rerun) -> Difference | None:
        """The difference behind a run's mismatch, or None if it does not show where a user could look."""
        match run.found:
            case Mismatch(aspect="response" | "database" | "sent" as aspect):
                return as_difference(run.input, aspect, run.old, run.new)
            case Mismatch(aspect="value", detail=detail) if detail == AWAITS:
                return self._awaits_difference(run)
            case Mismatch(aspect="value", accessor=accessor) if run.old.behavior.exception:
                return self._exception_difference(run, accessor)
            case Mismatch(aspect="value" | "exception"):
                return self._with_visible_outcome(run)
            case Mismatch(aspect="state", accessor=accessor):
                return self._state_difference(run, accessor)
            case Mismatch(
                aspect="termination" | "output" | "globals" | "effects" | "aliasing" as aspect, member=member
            ):
                return as_difference(run.input, aspect, run.old, run.new, member)
        return None

    def _with_visible_outcome(self, run: Rerun) -> Difference | None:
        """Extends the call until what differs is what is printed: `f(1)` becomes `f(1).total()`."""
        for _ in range(MOST_FOLLOW_UPS):
            found = run.found
            if found is None or found.is_unclear or not is_comparable(run.old, run.new):
                return None
            aspect: Aspect = "exception" if found.aspect == "exception" else "value"
            is_whole_value = found.aspect == "value" and found.accessor == "{}"
            if is_whole_value and print_alike(run.old, run.new) and not is_table(run.old.behavior.value):
                run = self._narrowed(run)
            if is_whole_value or (run.old.outcome != run.new.outcome and not _prints_only_addresses(run, found)):
                return as_difference(run.input, aspect, run.old, run.new)
            if found.aspect != "value":
                return None
            call = found.accessor.replace("{}", _as_operand(run), 1)
            run = self._rerun(dataclasses.replace(run.input, call=call, watch=()), run.guesswork)
        return None

    def _awaits_difference(self, run: Rerun) -> Difference | None:
        """Asks for the type of what the call gives, after awaiting that as often as both versions need."""
        setup, call = run.input.setup, run.input.call
        for _ in range(min(run.old.behavior.awaits, run.new.behavior.awaits)):
            setup, call = "\n".join(filter(None, ("import asyncio", run.input.setup))), f"asyncio.run({call})"
        given = dataclasses.replace(run.input, setup=setup, call=f"type({call}).__name__", watch=())
        return self._with_visible_outcome(self._rerun(given, run.guesswork))

    def _exception_difference(self, run: Rerun, accessor: str) -> Difference | None:
        """Catches the exception in the setup, and reads the detail that differs."""
        *before, last = _statements(run)
        catching = ["try:", f"    {last}", "except BaseException as caught:", "    error = caught"]
        setup = "\n".join(filter(None, (run.input.setup, *before, *catching)))
        detail = ANCESTRY if accessor == "{}" else accessor
        found = self._with_visible_outcome(
            self._rerun(Input(setup, detail.replace("{}", "error", 1), seed=run.input.seed))
        )
        caught = CaughtError(run.input, run.old.behavior.exception or "", detail)
        return found and dataclasses.replace(found, aspect="exception", caught=caught)

    def _narrowed(self, run: Rerun) -> Rerun:
        """The run of a call that reads the part of a long result that differs. Without one, the run itself."""

        def rerun(call: str, copies: int) -> Rerun:
            return self._rerun(dataclasses.replace(run.input, call=call, watch=()), run.guesswork, copies)

        def differs(call: str) -> bool:
            found = rerun(call, 1).found
            return found is not None and found.aspect == "value"

        call = narrowed(_as_operand(run), run.old, differs)
        return rerun(call, COPIES) if call else run

    def _state_difference(self, run: Rerun, accessor: str) -> Difference | None:
        """Reads what the call changed, after it. If that takes a call, this later call is the one reported."""
        given = run.input
        setup = "\n".join(filter(None, (given.setup, _as_statement(run))))
        later = self._with_visible_outcome(self._rerun(Input(setup, accessor, seed=given.seed), run.guesswork))
        if later is None:
            return None
        before = self._rerun(Input(given.setup, later.input.call, seed=given.seed), run.guesswork, copies=1)
        if before.found and before.found.aspect in ("value", "exception"):
            return None  # It was different before the call.
        aspect: Aspect = "state" if given.receiver and given.receiver in accessor else "arguments"
        if "(" in later.input.call:
            return dataclasses.replace(later, aspect=aspect)
        return Difference(_with_surroundings(given, run.old, run.new), aspect, later.old, later.new, later.input.call)


def as_difference(given: Input, aspect: Aspect, old: Observation, new: Observation, variable: str = "") -> Difference:
    """A difference whose input names its surroundings, and whose observations lack what only a search needs."""
    kept = [dataclasses.replace(seen, hits=Hits(), world=None) for seen in (old, new)]
    return Difference(_with_surroundings(given, old, new), aspect, kept[0], kept[1], variable)


def _with_surroundings(given: Input, old: Observation, new: Observation) -> Input:
    return with_surroundings(given, old if old.draws or old.read_clock else new)


def _prints_only_addresses(run: Rerun, found: Mismatch) -> bool:
    """Whether the results print like `<function <lambda> at 0x…>`, which says nothing about their behavior."""
    texts = (seen.outcome.text for seen in (run.old, run.new) if seen.outcome)
    return found.accessor != "{}" and any("<" in text and "0x…" in text for text in texts)


def _as_operand(run: Rerun) -> str:
    """The call as an expression whose value can be read from."""
    call = run.input.call
    if run.old.laziness == "coroutine":
        return f"__import__('asyncio').run({call})"
    is_primary = isinstance(ast.parse(call, mode="eval").body, ast.Call | ast.Attribute | ast.Subscript | ast.Name)
    return call if is_primary else f"({call})"


def _statements(run: Rerun) -> list[str]:
    """The call as lines of setup, the last of which runs it to its end."""
    call = run.input.call
    return {
        None: [call],
        "coroutine": ["import asyncio", f"asyncio.run({call})"],
        "async": [
            "import asyncio",
            f"async def drain(): return [item async for item in {call}]",
            "asyncio.run(drain())",
        ],
        "context": [f"with {call}: pass"],
        "finite": [f"[*{call}]"],
        "endless": [f"[*zip(range({MOST_ITEMS}), {call})]"],
    }[run.old.laziness or run.new.laziness]


def _as_statement(run: Rerun) -> str:
    """The call as lines of setup, which run it to its end whatever it raises."""
    *before, last = _statements(run)
    if run.old.failure or run.new.failure:
        last = f"import contextlib\nwith contextlib.suppress(BaseException):\n    {last}"
    return "\n".join([*before, last])
