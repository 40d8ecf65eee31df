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
from probemark.solver.logic.terms import Expr, Term
from probemark.solver.symbolic.values import UNBOUND, Error, Ref, Union, Unsupported, Value, kind_of, merge


class PathEnded(Exception):
    """No input goes on from here: each has returned, raised, or been left out."""


@dataclass
class State:
    path: tuple[Term, ...]  # What holds for the inputs that are here.
    slots: dict[Any, Value]  # Variables by (frame, name), and contents by `Ref`.

    def where(self, guard: Expr) -> State:
        return State(self.path if guard is True else (*self.path, guard), dict(self.slots))

    @property
    def guard(self) -> Expr:
        return t.all_of(self.path)


End = tuple[State, Value]


def builtin_error(name: str, is_class: bool = False) -> Error:
    return Error(tuple(parent.__name__ for parent in getattr(builtins, name).__mro__[:-1]), is_class)


class Machine:
    def __init__(self, solver: Solver, bound: int, rounds: int, state: State) -> None:
        """`rounds` limits the loops and the recursion that depend on the input."""
        self.solver, self.bound, self.rounds, self.state = solver, bound, rounds, state
        self.raised: list[End] = []
        self.left_out: list[tuple[Expr, str]] = []  # Inputs beyond a bound, with the words for that bound.
        self.stuck: list[tuple[Expr, str]] = []  # Inputs that meet a construct without an encoding.
        self.visits: dict[tuple[int, str], list[Expr]] = {}  # By the id of a node, and the kind of site.
        self.place = ""  # Of the statement at hand.
        self.writes = 0

    def known(self, flag: Expr) -> Expr:
        if not isinstance(flag, Term):
            return flag
        return True if flag in self.state.path else False if t.not_(flag) in self.state.path else flag

    def branch(self, test: Expr, then: Callable[[], Value], otherwise: Callable[[], Value] = lambda: None) -> Value:
        test = self.known(test)
        if not isinstance(test, Term):
            return then() if test else otherwise()
        return self._fork([(test, then), (t.not_(test), otherwise)])

    def each(self, values: Sequence[Value], action: Callable[..., Value]) -> Value:
        """Calls `action` with values of one type each."""
        for index, value in enumerate(values):
            if isinstance(value, Union):
                choices = ((guard, [*values[:index], one, *values[index + 1 :]]) for guard, one in value.options)
                return self._fork([(guard, functools.partial(self.each, chosen, action)) for guard, chosen in choices])
        return action(*values)

    def _fork(self, arms: Iterable[tuple[Expr, Callable[[], Value]]]) -> Value:
        start, ends = self.state, list[End]()
        for guard, action in [(self.known(guard), action) for guard, action in arms]:
            if guard is not False:
                self.state = start.where(guard)
                ends += self.attempt(action)
        return self.join(ends)

    def attempt(self, action: Callable[[], Value]) -> list[End]:
        """Where the inputs that get through `action` are afterwards."""
        try:
            value = action()
        except PathEnded:
            return []
        except Unsupported as construct:
            self.stuck.append((self.state.guard, f"{construct} ({self.place})"))
            return []
        return [(self.state, value)]

    def join(self, ends: Sequence[End]) -> Value:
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
                is_new = isinstance(key, Ref) and (a is UNBOUND or b is UNBOUND)
                slots[key] = (b if a is UNBOUND else a) if is_new else merge(test, a, b)
            path = state.path[:shared] + ((either,) if isinstance(either, Term) else ())
            state, value = State(path, slots), merge(test, other, value)
        self.state = state
        return value

    def divert(self, flag: Expr, ends: list[End], value: Value = None) -> None:
        """The inputs for which `flag` holds go to `ends`, and the others go on."""
        flag = self.known(flag)
        if flag is not False:
            ends.append((self.state.where(flag), value))
            if flag is True:
                raise PathEnded
            self.state.path += (t.not_(flag),)

    def leave(self, ends: list[End], value: Value = None) -> NoReturn:
        ends.append((self.state, value))
        raise PathEnded

    def fail_if(self, flag: Expr, error: str) -> None:
        if flag is not False:
            self.divert(flag, self.raised, builtin_error(error))

    def fail(self, error: str) -> NoReturn:
        self.leave(self.raised, builtin_error(error))

    def limit(self, within: Expr, words: str) -> None:
        self._exclude(t.not_(within), self.left_out, words)

    def refuse_if(self, flag: Expr, construct: str) -> None:
        self._exclude(flag, self.stuck, f"{construct} ({self.place})")

    def _exclude(self, flag: Expr, notes: list[tuple[Expr, str]], words: str) -> None:
        if self.known(flag) is not False:
            notes.append((t.and_(self.state.guard, flag), words))
            self.divert(flag, [])

    @contextlib.contextmanager
    def purely(self, construct: str) -> Iterator[None]:
        """For work that is modelled in another order than Python's, which shows only if it raises or writes."""
        outer, self.raised, writes, guard = self.raised, [], self.writes, self.state.guard
        try:
            yield
        finally:
            guards = [state.guard for state, _ in self.raised] + [guard] * (self.writes != writes)
            self.stuck += [(guard, f"{construct} that raises or has an effect ({self.place})") for guard in guards]
            self.raised = outer

    def new(self, content: Value) -> Value:
        """A str or a tuple is its own content."""
        if content.kind in ("str", "tuple"):
            return content
        ref = Ref(content.kind)
        self.state.slots[ref] = content
        return ref

    def load(self, value: Value) -> Value:
        return (value.fixed or self.state.slots[value]) if isinstance(value, Ref) else value

    def store(self, ref: Ref, content: Value) -> None:
        if ref.fixed or ref.kind == "frozenset":
            raise Unsupported(f"a change to {ref.origin or 'a frozenset'}")
        self.writes += 1
        self.state.slots[ref] = content

    def call(self, routine: Value, *arguments: Value) -> Value:
        if kind_of(routine) != "function":
            raise Unsupported(f"a {kind_of(routine)} used as a function")
        return routine.run(list(arguments), {})
