"""The state of a run over all inputs at once. Paths split at a condition and are merged where they meet again."""

from __future__ import annotations

import builtins
import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from probemark.solver.logic import terms as t
from probemark.solver.logic.solver import Solver
from probemark.solver.logic.terms import Expr, SmtTerm
from probemark.solver.symbolic import values as v
from probemark.solver.symbolic.values import UNBOUND, Ref, Unsupported, Value


class PathEnded(Exception):
    """No input goes on from here: each has returned, raised, or been left out."""


@dataclass
class PathState:
    """The variables and objects of the inputs that have taken one path."""

    path: tuple[SmtTerm, ...]  # What holds for the inputs that are here.
    slots: dict[Any, Value]  # Variables by (frame, name), and contents by `Ref`.

    def where(self, guard: Expr) -> PathState:
        """A copy of the state for those of its inputs that meet the guard."""
        return PathState(self.path if guard is True else (*self.path, guard), dict(self.slots))

    @property
    def guard(self) -> Expr:
        """The condition that an input takes this path."""
        return t.all_of(self.path)


PathEnd = tuple[PathState, Value]
Exclusions = list[tuple[Expr, str]]  # The guards of inputs that no proof covers, each with the reason.


def builtin_error(name: str, is_class: bool = False) -> v.ErrorValue:
    return v.ErrorValue(tuple(parent.__name__ for parent in getattr(builtins, name).__mro__[:-1]), is_class)


class Machine:
    """Holds the current path, and the paths that have raised or have been excluded."""

    def __init__(self, solver: Solver, bound: int, rounds: int, state: PathState) -> None:
        """`rounds` limits the loops and the recursion that depend on the input. Messages name only `bound`."""
        self.solver, self.bound, self.rounds, self.state = solver, bound, rounds, state
        self.raised: list[PathEnd] = []
        self.beyond_bound: Exclusions = []  # Inputs beyond a bound, with the words for that bound.
        self.unsupported: Exclusions = []  # Inputs that meet a construct without an encoding.
        self.visits: dict[tuple[int, str], list[Expr]] = {}  # By the id of a node, and the kind of site.
        self.place = ""  # Of the statement at hand.
        self.writes = 0  # Counts the changes to objects and to outer variables.

    def decided_on_path(self, flag: Expr) -> Expr:
        """True or False if the current path already decides the condition, and otherwise the condition."""
        if not isinstance(flag, SmtTerm):
            return flag
        if flag in self.state.path:
            return True
        return False if t.not_(flag) in self.state.path else flag

    def branch(self, test: Expr, then: Callable[[], Value], otherwise: Callable[[], Value] = lambda: None) -> Value:
        """Runs `then` for the inputs that pass the test and `otherwise` for the rest, and merges the results."""
        test = self.decided_on_path(test)
        if not isinstance(test, SmtTerm):
            return then() if test else otherwise()
        return self._fork([(test, then), (t.not_(test), otherwise)])

    def and_then(self, test: Expr, then: Callable[[], Expr]) -> Expr:
        """`test and then()`: `then` runs only for the inputs that pass the test."""
        return self.branch(test, then, lambda: False)

    def per_type(self, values: Sequence[Value], action: Callable[..., Value]) -> Value:
        """Calls `action` for each combination of types that the values can have, and merges the results."""
        for index, value in enumerate(values):
            if isinstance(value, v.Alternatives):
                choices = ((guard, [*values[:index], one, *values[index + 1 :]]) for guard, one in value.options)
                arms = [(guard, functools.partial(self.per_type, chosen, action)) for guard, chosen in choices]
                return self._fork(arms)
        return action(*values)

    def _fork(self, arms: Iterable[tuple[Expr, Callable[[], Value]]]) -> Value:
        """Runs each action for the inputs that meet its guard, and merges the results. The guards must not overlap."""
        start, ends = self.state, list[PathEnd]()
        for guard, action in [(self.decided_on_path(guard), action) for guard, action in arms]:
            if guard is not False:
                self.state = start.where(guard)
                ends += self.attempt(action)
        return self.join(ends)

    def attempt(self, action: Callable[[], Value]) -> list[PathEnd]:
        """Runs `action`, and returns its state and value in a list, which is empty if no input gets through."""
        try:
            value = action()
        except PathEnded:
            return []
        except Unsupported as construct:
            self.unsupported.append((self.state.guard, f"{construct} ({self.place})"))
            return []
        return [(self.state, value)]

    def with_exits(self, action: Callable[[list[PathEnd]], Value]) -> Value:
        """Runs `action` with a list for the paths that leave it early, and merges those with the one that finishes."""
        exits: list[PathEnd] = []
        finished = self.attempt(lambda: action(exits))
        return self.join(exits + finished)

    def join(self, ends: Sequence[PathEnd]) -> Value:
        """Merges paths into the current state, and returns their merged value. Raises `PathEnded` if there are none."""
        if not ends:
            raise PathEnded
        state, value = ends[-1]
        for earlier, other in reversed(ends[:-1]):
            self.solver.check_time()
            pairs = enumerate(zip(earlier.path, state.path, strict=False))
            shared = next((index for index, (a, b) in pairs if a is not b), min(len(earlier.path), len(state.path)))
            test = t.all_of(earlier.path[shared:])
            either = t.or_(test, t.all_of(state.path[shared:]))
            slots = {}
            for key in earlier.slots | state.slots:
                a, b = earlier.slots.get(key, UNBOUND), state.slots.get(key, UNBOUND)
                if isinstance(key, Ref) and (a is UNBOUND or b is UNBOUND):  # An object that only one path has made.
                    slots[key] = b if a is UNBOUND else a
                else:
                    slots[key] = v.merge(test, a, b)
            path = (*state.path[:shared], either) if isinstance(either, SmtTerm) else state.path[:shared]
            state, value = PathState(path, slots), v.merge(test, other, value)
        self.state = state
        return value

    def divert(self, flag: Expr, ends: list[PathEnd], value: Value = None) -> None:
        """Moves the inputs for which `flag` holds to `ends`, with `value`. The others go on."""
        flag = self.decided_on_path(flag)
        if flag is not False:
            ends.append((self.state.where(flag), value))
            if flag is True:
                raise PathEnded
            self.state.path += (t.not_(flag),)

    def leave(self, ends: list[PathEnd], value: Value = None) -> NoReturn:
        """Moves all inputs of the current path to `ends`, with `value`."""
        ends.append((self.state, value))
        raise PathEnded

    def fail_if(self, flag: Expr, error: str) -> None:
        """Makes the inputs for which `flag` holds raise the named builtin exception."""
        if flag is not False:
            self.divert(flag, self.raised, builtin_error(error))

    def fail(self, error: str) -> NoReturn:
        """Makes all inputs of the current path raise the named builtin exception."""
        self.leave(self.raised, builtin_error(error))

    def limit(self, within: Expr, words: str) -> None:
        """Leaves the inputs that are not `within` a bound out of the proof, which then states `words` as a limit."""
        self._exclude(t.not_(within), self.beyond_bound, words)

    def limit_rounds(self, within: Expr) -> None:
        """Leaves the inputs that need more rounds of a loop out of the proof."""
        self.limit(within, f"up to {self.bound} rounds of a loop")

    def end_if_unreachable(self) -> None:
        """Ends a path that no input takes. A loop over data of a known length ends, which only the solver can see."""
        if self.rounds > self.bound and not self.solver.may_hold(self.state.guard):
            raise PathEnded

    def refuse_if(self, flag: Expr, construct: str) -> None:
        """Notes that the inputs for which `flag` holds meet an unsupported construct, and ends their path."""
        self._exclude(flag, self.unsupported, f"{construct} ({self.place})")

    def _exclude(self, flag: Expr, notes: Exclusions, words: str) -> None:
        """Ends the path of the inputs for which `flag` holds, and adds their guard with `words` to `notes`."""
        if self.decided_on_path(flag) is not False:
            notes.append((t.and_(self.state.guard, flag), words))
            self.divert(flag, [])

    @contextlib.contextmanager
    def without_effects(self, construct: str) -> Iterator[None]:
        """Refuses the inputs that raise or write in the block, which is modelled in another order than Python's."""
        outer, self.raised, writes, guard = self.raised, [], self.writes, self.state.guard
        try:
            yield
        finally:
            words = f"{construct} that raises or has an effect ({self.place})"
            self.unsupported += [(state.guard, words) for state, _ in self.raised]
            if self.writes != writes:
                self.unsupported.append((guard, words))
            self.raised = outer

    def new(self, content: Value) -> Value:
        """A new list, dict or set with this content. A str or a tuple is returned as it is."""
        if content.kind in ("str", "tuple"):
            return content
        ref = Ref(content.kind)
        self.state.slots[ref] = content
        return ref

    def load(self, value: Value) -> Value:
        """The current content of a list, dict or set. Any other value is returned as it is."""
        return (value.fixed or self.state.slots[value]) if isinstance(value, Ref) else value

    def store(self, ref: Ref, content: Value) -> None:
        """Replaces the content of a list, dict or set on the current path."""
        if ref.fixed or ref.kind == "frozenset":
            raise Unsupported(f"a change to {ref.origin or 'a frozenset'}")
        self.writes += 1
        self.state.slots[ref] = content

    def call(self, routine: Value, *arguments: Value) -> Value:
        """Calls a symbolic function with positional arguments."""
        if v.kind_of(routine) != "function":
            raise Unsupported(f"a {v.kind_of(routine)} used as a function")
        return routine.run(list(arguments), {})
