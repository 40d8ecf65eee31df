"""The variables of one call, or of one comprehension."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from typing import Any, Protocol

from probemark.analysis.rebinding import bound_names
from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr
from probemark.solver.problem.program import DottedName, Program
from probemark.solver.symbolic import values as v
from probemark.solver.symbolic.machine import Machine, PathEnd
from probemark.solver.symbolic.values import UNBOUND, Unsupported, Value


class ScopeOwner(Protocol):
    """What a scope needs from the run that it belongs to."""

    machine: Machine
    program: Program

    def function(self, scope: LocalScope, node: ast.FunctionDef | ast.Lambda) -> v.FunctionValue: ...

    def global_value(self, file: str, chain: DottedName) -> Value: ...


class LocalScope:
    """The names that one call or comprehension binds, and the paths that have left it by a jump."""

    def __init__(self, run: ScopeOwner, file: str, names: Iterable[str] = (), parent: LocalScope | None = None) -> None:
        self.run, self.machine, self.file, self.names, self._parent = run, run.machine, file, frozenset(names), parent
        self.returns: list[PathEnd] = []
        self.breaks: list[PathEnd] = []
        self.continues: list[PathEnd] = []
        self.handling: Value = None  # The exception that a bare `raise` raises again.
        self.on_yield: Callable[[Value], object] | None = None  # In a generator, takes what it yields.
        self.is_captured = False  # Then its variables outlive the call.

    def inner(self, targets: list[Any]) -> LocalScope:
        """A scope within this one, in which the names in these assignment targets are local."""
        self.is_captured = True
        return LocalScope(self.run, self.file, bound_names(targets), self)

    def _owner(self, name: str) -> LocalScope | None:
        """The innermost scope that has the name as a local variable, or None for a global."""
        if name in self.names:
            return self
        return self._parent._owner(name) if self._parent else None

    def is_global(self, chain: DottedName) -> bool:
        """Whether the dotted name as a whole stands for a definition, as `math.gcd` does."""
        return self._owner(chain[0]) is None and (self.file, chain) in self.run.program.names

    def read(self, name: str) -> Value:
        """The value of a variable. The inputs for which it is unbound raise `UnboundLocalError`."""
        owner, m = self._owner(name), self.machine
        if owner is None:
            return self.run.global_value(self.file, (name,))
        value = m.state.slots.get((owner, name), UNBOUND)
        options = v.options_of(value)
        if (is_unbound := t.any_of(guard for guard, option in options if option is UNBOUND)) is False:
            return value
        # In a comprehension, the version of Python decides which error it is.
        m.refuse_if(t.and_(owner is not self, is_unbound), f"`{name}`, which may be unbound")
        m.fail_if(is_unbound, "UnboundLocalError")
        bound = tuple((guard, option) for guard, option in options if option is not UNBOUND)
        m.state.slots[owner, name] = value = v.Alternatives(bound) if len(bound) > 1 else bound[0][1]
        return value

    def write(self, name: str, value: Value) -> None:
        owner = self._owner(name)
        if owner is None:
            raise Unsupported(f"the assignment to the global `{name}`")
        if owner is not self:
            self.machine.writes += 1
        self.machine.state.slots[owner, name] = value

    def note_visit(self, node: ast.AST, kind: str, guard: Expr = True) -> None:
        """Notes that the current inputs that meet `guard` reach this site, if the site was asked about."""
        if (visits := self.machine.visits.get((id(node), kind))) is not None:
            visits.append(t.and_(self.machine.state.guard, guard))
