"""The variables of one call, or of one comprehension."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any, Protocol

from probemark.analysis.rebinding import bound_names
from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr
from probemark.solver.problem.program import Chain, Program
from probemark.solver.symbolic.machine import End, Machine
from probemark.solver.symbolic.values import UNBOUND, Routine, Union, Unsupported, Value, options_of


class Run(Protocol):
    """What a scope needs from the run that it belongs to."""

    machine: Machine
    program: Program

    def function(self, scope: Scope, node: ast.FunctionDef | ast.Lambda) -> Routine: ...

    def global_value(self, file: str, chain: Chain) -> Value: ...


class Scope:
    def __init__(self, run: Run, file: str, names: frozenset[str] = frozenset(), parent: Scope | None = None) -> None:
        self.run, self.machine, self.file, self.names, self._parent = run, run.machine, file, names, parent
        self.returns: list[End] = []
        self.breaks: list[End] = []
        self.continues: list[End] = []
        self.handling: Value = None  # The exception that a bare `raise` raises again.
        self.emit: Callable[[Value], object] | None = None  # In a generator, takes what it yields.
        self.is_captured = False  # Then its variables outlive the call.

    def inner(self, targets: list[Any]) -> Scope:
        self.is_captured = True
        return Scope(self.run, self.file, frozenset(bound_names(targets)), self)

    def _owner(self, name: str) -> Scope | None:
        return self if name in self.names else self._parent._owner(name) if self._parent else None

    def is_global(self, chain: Chain) -> bool:
        return self._owner(chain[0]) is None and (self.file, chain) in self.run.program.names

    def read_global(self, chain: Chain) -> Value:
        return self.run.global_value(self.file, chain)

    def read(self, name: str) -> Value:
        owner, m = self._owner(name), self.machine
        if owner is None:
            return self.read_global((name,))
        value = m.state.slots.get((owner, name), UNBOUND)
        options = options_of(value)
        if (is_unbound := t.any_of(guard for guard, option in options if option is UNBOUND)) is False:
            return value
        # In a comprehension, the version of Python decides which error it is.
        m.refuse_if(t.and_(owner is not self, is_unbound), f"`{name}`, which may be unbound")
        m.fail_if(is_unbound, "UnboundLocalError")
        bound = tuple((guard, option) for guard, option in options if option is not UNBOUND)
        m.state.slots[owner, name] = value = Union(bound) if len(bound) > 1 else bound[0][1]
        return value

    def write(self, name: str, value: Value) -> None:
        owner = self._owner(name)
        if owner is None:
            raise Unsupported(f"the assignment to the global `{name}`")
        self.machine.writes += owner is not self
        self.machine.state.slots[owner, name] = value

    def visit(self, node: ast.AST, kind: str, guard: Expr = True) -> None:
        if (visits := self.machine.visits.get((id(node), kind))) is not None:
            visits.append(t.and_(self.machine.state.guard, guard))
