"""Has the workers try many combinations of plain values by themselves, beside each batch of a comparison.

That shows only which combinations to try as ordinary inputs. It is never evidence, for a difference or against one.
"""

from random import Random

from probemark import tuning
from probemark.inputs.generation.cases import Cases
from probemark.inputs.generation.simplify import magnitude
from probemark.inputs.recipes.recipe import OMIT, Guesswork, Node, case_of, form, guesswork_of, walk
from probemark.inputs.recipes.render import render_value
from probemark.inputs.recipes.shapes import is_free
from probemark.protocol.observation import Observation
from probemark.protocol.running import Call
from probemark.protocol.sweeps import SWEEP, UNFINISHED, combinations
from probemark.search.sides.trial import Trial
from probemark.search.target import LoadedTarget

PLAIN_KINDS = frozenset({"literal", "list", "tuple", "set", "dict", "pair", "name", "call"})


class Sweeper:
    def __init__(self, target: LoadedTarget, cases: Cases) -> None:
        self._target, self._cases, self._rng = target, cases, Random(0)
        self.tried = 0
        self._values: dict[int, dict[str, Node]] = {}  # By a parameter's position, and then by their text.
        self._pending: list[tuple[int, list[Node]]] = []  # The positions and values of the sweep under way.
        self._turn = 0
        is_restricted = target.scope.assumptions or target.ruled_out or target.application.is_application
        # How many more sweeps may point at inputs without ending the search. At 0 there are no more sweeps.
        self._misses_left = tuning.SWEEPS_IN_VAIN if target.signature.role == "function" and not is_restricted else 0

    def learn(self, trial: Trial) -> None:
        """Keeps the arguments of a call that worked. A target that does more than compute is not swept."""
        if not self._misses_left:
            return
        if not all(map(_only_computes, trial.observations)) or self._cases.siblings:
            self._misses_left = 0
        elif trial.returned and trial.guesswork <= Guesswork.GUESSED and self._rng.random() < tuning.SWEEP_KEEP_CHANCE:
            call = trial.case.children[-1]
            if call.value is self._target.signature:
                for position, value in enumerate(call.children):
                    self._add(position, value)

    def next_call(self) -> Call | None:
        """A sweep in which one parameter has only new values, so that no combination is tried again."""
        parameters = self._target.signature.parameters
        is_complete = all(at in self._values or item.optional or item.variadic for at, item in enumerate(parameters))
        if not (self._misses_left and self._values and is_complete):
            return None
        self._turn += 1
        varied = list(self._values)[self._turn % len(self._values)]
        self._pending = [(position, self._sample(position)) for position in sorted(self._values) if position != varied]
        self._pending.append((varied, self._new_values(varied)))
        if len(self._pending) == 1:  # With nothing to combine it with, a text or a list is made of two.
            lists = (list(filter(_can_be_joined, values)) for values in (self._pending[0][1], self._sample(varied)))
            self._pending = [(varied, values) for values in lists]
        return self._as_call() if all(values for _, values in self._pending) else None

    def suspects(self, observations: tuple[Observation, ...]) -> list[Node]:
        """The cases on which the versions seemed to differ in the last sweep."""
        if any(seen.ending != "returned" for seen in observations):
            self._misses_left = 0
            return []
        old, new = (seen.behavior.output.split() for seen in observations)
        self.tried += min(len(old), len(new))
        if old[: len(new)] == new[: len(old)]:
            return []
        self._misses_left -= 1  # If they really differ, the search soon ends.
        marks = zip(combinations([len(values) for _, values in self._pending]), old, new, strict=False)
        differing = [choices for choices, ours, theirs in marks if ours != theirs and UNFINISHED not in (ours, theirs)]
        return [self._case(positions) for positions in differing[: tuning.MOST_SWEEP_SUSPECTS]]

    def _add(self, position: int, value: Node) -> bool:
        """Whether the value is plain, and new."""
        if any(node.kind not in PLAIN_KINDS for _, node in walk(value)) or magnitude(value) > tuning.LARGEST_SWEPT:
            return False
        known = self._values.setdefault(position, {})
        return len(known) < tuning.MOST_SWEPT_VALUES and known.setdefault(render_value(value), value) is value

    def _sample(self, position: int) -> list[Node]:
        known = list(self._values[position].values())
        return self._rng.sample(known, min(len(known), tuning.VALUES_PER_SWEEP))

    def _new_values(self, position: int) -> list[Node]:
        builder, found = self._cases.builder, []
        slot = builder.catalog.slots.of(self._target.signature)[position]
        for _ in range(tuning.VALUES_PER_SWEEP):
            builder.begin()
            value = builder.make(slot)
            if guesswork_of(value) <= Guesswork.GUESSED and self._add(position, value):
                found.append(value)
        return found

    def _as_call(self) -> Call:
        names, arguments = [f"_value{number}" for number in range(len(self._pending))], dict[int, Node]()
        for (position, _), name in zip(self._pending, names, strict=True):
            arguments[position] = form(f"$0 + {name}", arguments[position]) if position in arguments else form(name)
        makers = [Node("list", None, tuple(form("lambda: $0", item) for item in values)) for _, values in self._pending]
        lists = ", ".join(f"${number + 1}" for number in range(len(makers)))
        text = f"{SWEEP}({tuning.SWEEP_SECONDS}, lambda {', '.join(names)}: $0, {lists})"
        return self._target.render(case_of(form(text, self._call_with(arguments), *makers)), bind=False).as_call()

    def _case(self, choices: list[int]) -> Node:
        arguments: dict[int, Node] = {}
        for (position, values), at in zip(self._pending, choices, strict=True):
            arguments[position] = _joined(arguments[position], values[at]) if position in arguments else values[at]
        return case_of(OMIT, self._call_with(arguments))

    def _call_with(self, arguments: dict[int, Node]) -> Node:
        signature = self._target.signature
        return Node("call", signature, tuple(arguments.get(at, OMIT) for at in range(len(signature.parameters))))


def _can_be_joined(value: Node) -> bool:
    is_unlimited = is_free(value) and not any(shape and shape.bounds for shape in (value.shape, value.slot))
    return is_unlimited and (value.kind == "list" or (value.kind == "literal" and type(value.value) is str))


def _joined(first: Node, second: Node) -> Node:
    if first.kind != second.kind:  # The sweep got a TypeError from both versions.
        return first
    return (
        first.having([*first.children, *second.children])
        if first.kind == "list"
        else first.holding(first.value + second.value)
    )


def _only_computes(seen: Observation) -> bool:
    has_effects = seen.behavior.output or seen.behavior.effects or seen.behavior.globals or seen.world or seen.needs
    return not (has_effects or seen.laziness or seen.draws or seen.works_on_tables or seen.is_stalled)
