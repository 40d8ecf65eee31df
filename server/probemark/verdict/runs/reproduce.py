"""Turns a mismatch into a difference that people can trust: run alone in fresh processes, and written so it shows."""

import ast
import contextlib
import dataclasses
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from probemark.inputs.recipes.recipe import Guesswork
from probemark.inputs.recipes.render import Input
from probemark.inputs.recipes.written import with_surroundings
from probemark.protocol.observation import Hits, Observation
from probemark.protocol.views import ANCESTRY, MOST_ITEMS
from probemark.runtime.runners import Runners
from probemark.search.confirm import COPIES, COPIES_FOR_ORDER, confirm
from probemark.search.loading import PATIENT_LIMITS, SEARCH_LIMITS, LoadedVersions
from probemark.search.sameness import AWAITS, Aspect, Mismatch, MismatchFilter, is_comparable
from probemark.search.target import LoadedTarget
from probemark.source.outline import Unit
from probemark.verdict.decision.evidence import CaughtError, Difference
from probemark.verdict.runs.long_results import narrowed, print_alike

MOST_FOLLOW_UPS = 3
# Honest code may take any time on a large number. Only on a tiny one does not finishing mean never.
TINY = 9
FEW_STEPS = 1000
# Forks of one import share its process id, addresses and scratch folder. Only another import shows those as noise, and
# that can take seconds, so it is paid for only by code that mentions such a thing.
OF_THE_PROCESS = re.compile(
    r"\b(getp?pid|current_process|get_native_id|process_time|os\.times|st_ino|st_[acm]time)(_ns)?\b"
)
ADDRESSES = re.compile(r"\b(id|hash|get_ident)\(")


class Flaky(Exception):
    """One version disagrees with itself."""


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


class Reproducer:
    """Each method raises `Flaky` if a version disagrees with itself."""

    def __init__(self, target: LoadedTarget, mismatches: MismatchFilter | None = None) -> None:
        self._target, self._mismatches = target, mismatches or MismatchFilter()
        self._ahead: Runners | None = None

    @contextlib.contextmanager
    def forking_ahead(self) -> Iterator[None]:
        """Starts the forks for the next run now, while its input is still being chosen."""
        with self._target.runners(COPIES) as ahead:
            self._ahead = ahead.start()
            try:
                yield
            finally:
                self._ahead = None

    def rerun(
        self, given: Input, guesswork: Guesswork = Guesswork.STATED, copies: int = COPIES, is_patient: bool = False
    ) -> Rerun:
        """Runs an input alone, in so many forks of each version."""
        ahead, self._ahead = self._ahead, None
        runners = ahead if ahead and copies == COPIES else self._target.runners(copies)
        run = confirm(self._target, given, PATIENT_LIMITS if is_patient else SEARCH_LIMITS, runners, self._agree)
        if not run.repeats:
            if self._mismatches.ignores_order_of_effects or all(
                len(seen.behavior.effects) < 2 for seen in run.observations
            ):
                raise Flaky
            self._mismatches.ignores_order_of_effects = True
            return self.rerun(given, guesswork, copies, is_patient)
        old, new = run.observations
        found = self._mismatches.mismatch(old, new, guesswork)
        if found and copies == COPIES and old.ran and new.ran and _differ_only_in_order(old, new):
            return self.rerun(given, guesswork, COPIES_FOR_ORDER, is_patient)
        return Rerun(given, guesswork, old, new, found)

    def difference(self, run: Rerun) -> Difference | None:
        """The difference behind a run's mismatch, or None if it does not show where a user could look."""
        if run.old.ran and not all(self._agree(run.old, again) for again in self._in_other_imports(run)):
            raise Flaky
        match run.found:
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

    def _agree(self, first: Observation, again: Observation) -> bool:
        return not (first.ran and again.ran and self._mismatches.mismatch(first, again))

    def _with_visible_outcome(self, run: Rerun) -> Difference | None:
        """Extends the call until what differs is what is printed: `f(1)` becomes `f(1).total()`."""
        for _ in range(MOST_FOLLOW_UPS):
            found = run.found
            if found is None or found.is_unclear or not is_comparable(run.old, run.new):
                return None
            aspect: Aspect = "exception" if found.aspect == "exception" else "value"
            is_whole_value = found.aspect == "value" and found.accessor == "{}"
            if is_whole_value and print_alike(run.old, run.new):
                run = self._narrowed(run)
            if is_whole_value or (run.old.outcome != run.new.outcome and not _prints_only_addresses(run, found)):
                return as_difference(run.input, aspect, run.old, run.new)
            if found.aspect != "value":
                return None
            call = found.accessor.replace("{}", _as_operand(run), 1)
            run = self.rerun(dataclasses.replace(run.input, call=call, watch=()), run.guesswork)
        return None

    def _awaits_difference(self, run: Rerun) -> Difference | None:
        """Asks for the type of what the call gives, after awaiting that as often as both versions need."""
        setup, call = run.input.setup, run.input.call
        for _ in range(min(run.old.behavior.awaits, run.new.behavior.awaits)):
            setup, call = "\n".join(filter(None, ("import asyncio", run.input.setup))), f"asyncio.run({call})"
        given = dataclasses.replace(run.input, setup=setup, call=f"type({call}).__name__", watch=())
        return self._with_visible_outcome(self.rerun(given, run.guesswork))

    def _exception_difference(self, run: Rerun, accessor: str) -> Difference | None:
        """Catches the exception in the setup, and reads the detail that differs."""
        *before, last = _statements(run)
        catching = ["try:", f"    {last}", "except BaseException as caught:", "    error = caught"]
        setup = "\n".join(filter(None, (run.input.setup, *before, *catching)))
        detail = ANCESTRY if accessor == "{}" else accessor
        found = self._with_visible_outcome(
            self.rerun(Input(setup, detail.replace("{}", "error", 1), seed=run.input.seed))
        )
        caught = CaughtError(run.input, run.old.behavior.exception or "", detail)
        return found and dataclasses.replace(found, aspect="exception", caught=caught)
    def _narrowed(self, run: Rerun) -> Rerun:
        """The run of a call that reads the part of a long result that differs. Without one, the run itself."""

        def rerun(call: str, copies: int) -> Rerun:
            return self.rerun(dataclasses.replace(run.input, call=call, watch=()), run.guesswork, copies)

        def differs(call: str) -> bool:
            found = rerun(call, 1).found
            return found is not None and found.aspect == "value"

        call = narrowed(_as_operand(run), run.old, differs)
        return rerun(call, COPIES) if call else run

    def _state_difference(self, run: Rerun, accessor: str) -> Difference | None:
        """Reads what the call changed, after it. If that takes a call, this later call is the one reported."""
        given = run.input
        setup = "\n".join(filter(None, (given.setup, _as_statement(run))))
        later = self._with_visible_outcome(self.rerun(Input(setup, accessor, seed=given.seed), run.guesswork))
        if later is None:
            return None
        before = self.rerun(Input(given.setup, later.input.call, seed=given.seed), run.guesswork, copies=1)
        if before.found and before.found.aspect in ("value", "exception"):
            return None  # It was different before the call.
        aspect: Aspect = "state" if given.receiver and given.receiver in accessor else "arguments"
        if "(" in later.input.call:
            return dataclasses.replace(later, aspect=aspect)
        return Difference(_with_surroundings(given, run.old, run.new), aspect, later.old, later.new, later.input.call)

    def _in_other_imports(self, run: Rerun) -> Iterator[Observation]:
        """What the baseline does with an input when it is imported again. Nothing if that cannot matter."""
        side, session = self._target.sides[0], self._target.session
        units = [unit for symbol in side.near for unit in side.graph.units(symbol)]
        variables = [unit for unit in units if unit.kind == "variable"]
        imports = 0
        if any(ADDRESSES.search(unit.text) for unit in variables) or any(
            OF_THE_PROCESS.search(unit.text) for unit in units
        ):
            imports = 1
        if run.new.ran and any(map(_makes_set_of_objects, variables)) and _differ_only_in_order(run.old, run.new):
            imports = COPIES_FOR_ORDER - 1
        for copy in range(1, imports + 1):
            job = dataclasses.replace(session.import_job(session.names[0], side.symbol.file), copy=copy)
            modules = session.pool.load([job], session.cancel)
            if not modules[0].failure:
                with LoadedVersions(session, modules, self._target.setups[:1]).runners(first_layout=1) as runners:
                    yield runners.run([run.input.as_call(show=True)], PATIENT_LIMITS)[0][0]


def _makes_set_of_objects(unit: Unit) -> bool:
    """Whether a statement may make a set whose order follows from addresses."""
    nodes = list(ast.walk(unit.node))
    if any(isinstance(node, ast.Name) and node.id in ("set", "frozenset") for node in nodes):
        return True
    sets = (node for node in nodes if isinstance(node, ast.Set | ast.SetComp))
    return any(not isinstance(part, ast.Constant) for node in sets for part in ast.iter_child_nodes(node))


def as_difference(given: Input, aspect: Aspect, old: Observation, new: Observation, variable: str = "") -> Difference:
    """A difference whose input names its surroundings, and whose observations lack what only a search needs."""
    kept = [dataclasses.replace(seen, hits=Hits()) for seen in (old, new)]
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
        last = f"import contextlib\nwith contextlib.suppress(Exception):\n    {last}"
    return "\n".join([*before, last])


def _differ_only_in_order(old: Observation, new: Observation) -> bool:
    return sorted(json.dumps(old.behavior.in_version_1())) == sorted(json.dumps(new.behavior.in_version_1()))
