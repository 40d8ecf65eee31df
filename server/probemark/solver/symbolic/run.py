"""One version's run over all inputs: its calls, and the values of its global names."""

from __future__ import annotations

import ast
import dataclasses
import functools
import inspect
from typing import Any

from probemark.analysis.rebinding import SCOPES, bound_names
from probemark.solver.problem.program import Chain, Definition, Program
from probemark.solver.symbolic.comparing import DATA
from probemark.solver.symbolic.expressions import assign, evaluate
from probemark.solver.symbolic.library import library_value
from probemark.solver.symbolic.machine import Machine, State
from probemark.solver.symbolic.scope import Scope
from probemark.solver.symbolic.statements import execute
from probemark.solver.symbolic.values import Error, Lazy, Ref, Routine, Seq, Unsupported, Value, kind_of, merge, seq

DEEPEST = 200  # Well below the depth at which Python gives up.
Function = ast.FunctionDef | ast.Lambda


@dataclasses.dataclass(frozen=True, eq=False)
class Optional:
    """An argument that the caller may leave out."""

    is_omitted: Any
    value: Value
    kind = "default"


@functools.cache
def _shape(node: Function) -> tuple[inspect.Signature, frozenset[str], bool]:
    """Its parameters, with the nodes of their defaults; its local names; and whether it is a generator."""
    given, make = node.args, inspect.Parameter
    plain = [*given.posonlyargs, *given.args]
    defaults = [make.empty] * (len(plain) - len(given.defaults)) + given.defaults
    parameters = [
        make(item.arg, make.POSITIONAL_ONLY if item in given.posonlyargs else make.POSITIONAL_OR_KEYWORD, default=value)
        for item, value in zip(plain, defaults, strict=True)
    ]
    parameters += [make(given.vararg.arg, make.VAR_POSITIONAL)] if given.vararg else []
    named = zip(given.kwonlyargs, given.kw_defaults, strict=True)
    parameters += [make(item.arg, make.KEYWORD_ONLY, default=value or make.empty) for item, value in named]
    body: list[Any] = node.body if isinstance(node, ast.FunctionDef) else [node.body]
    own = list(body)
    for item in own:
        own += () if isinstance(item, SCOPES) else ast.iter_child_nodes(item)
    if given.kwarg or any(isinstance(item, ast.Global) for item in own):
        raise Unsupported(f"`**{given.kwarg.arg}`" if given.kwarg else "`global`")
    shared = {name for item in own if isinstance(item, ast.Nonlocal) for name in item.names}
    names = {*bound_names(body), *(parameter.name for parameter in parameters)} - shared
    is_generator = any(isinstance(item, ast.Yield | ast.YieldFrom) for item in own)
    return inspect.Signature(parameters), frozenset(names), is_generator


class Run:
    def __init__(self, program: Program, machine: Machine) -> None:
        self.program, self.machine = program, machine
        self.constants: set[str] = set()  # The names of those that were read.
        self._values: dict[Definition, Value] = {}
        self._importing: list[Definition] = []  # Definitions whose values are being worked out.
        self._calls: list[tuple[Function, tuple[Any, ...]]] = []  # In progress, each with the path to it.

    def global_value(self, file: str, chain: Chain) -> Value:
        found = self.program.names.get((file, chain))
        if found is None:
            raise Unsupported(f"`{'.'.join(chain)}`")
        if self._importing and found.node:
            first = self._importing[-1]
            if found.file == first.file and found.node.lineno >= first.node.lineno:
                raise Unsupported(f"`{found.name}`, which is used before it is defined")
        return self.value_of(found)

    def value_of(self, definition: Definition) -> Value:
        if definition.kind in ("refused", "dataclass"):
            raise Unsupported(definition.name if definition.kind == "refused" else f"the class `{definition.name}`")
        if definition.kind == "library":
            return library_value(self.machine, definition.name)
        if definition not in self._values:
            self._values[definition] = self._on_import(definition)
        self.constants.update([definition.name] * (definition.kind == "constant"))
        return self._values[definition]

    def _on_import(self, definition: Definition) -> Value:
        """Apart from the inputs, as the import of its module would."""
        m = self.machine
        if definition in self._importing:
            raise Unsupported(f"`{definition.name}`, which depends on itself")
        before = m.state, m.raised, m.stuck, m.left_out, m.writes, m.place
        m.state, m.raised, m.stuck, m.left_out = State((), {}), [], [], []
        self._importing.append(definition)
        ends, stuck = m.attempt(lambda: self._define(definition)), m.stuck
        self._importing.pop()
        m.state, m.raised, m.stuck, m.left_out, m.writes, m.place = before
        if not ends:
            raise Unsupported(f"`{definition.name}`" + (f", which needs {stuck[0][1]}" if stuck else ""))
        return ends[0][1]

    def _define(self, definition: Definition) -> Value:
        node, scope = definition.node, Scope(self, definition.file)
        self.machine.place = f"{definition.file}:{node.lineno}"
        if definition.kind == "function":
            return self.function(scope, node)
        if definition.kind == "exception":
            parent = evaluate(scope, node.bases[0])
            if not isinstance(parent, Error) or not parent.is_class:
                raise Unsupported(f"the class `{definition.name}`")
            return Error((f"{definition.file}:{definition.name}", *parent.lineage), is_class=True)
        value, targets = evaluate(scope, node.value), getattr(node, "targets", None) or [node.target]
        if isinstance(value, Ref) and not value.fixed and definition.is_read_only and len(targets) == 1:
            value.origin, value.fixed = f"the constant {definition.name}", self.machine.load(value)
        named = scope.inner(targets)
        for target in targets:
            assign(named, target, value)
        value = named.read(definition.name)
        if isinstance(value, Ref) and value.kind == "frozenset":
            value.fixed = self.machine.load(value)
        is_table = isinstance(value, Ref) and value.fixed and (definition.is_read_only or value.kind == "frozenset")
        if not _is_immutable(value.fixed if is_table else value):
            raise Unsupported("a value that the project may change")
        return value

    def function(self, outer: Scope, node: Function) -> Routine:
        signature, _, _ = _shape(node)
        given = (item for item in signature.parameters.values() if item.default is not item.empty)
        defaults = {item.name: evaluate(outer, item.default) for item in given}
        if not all(map(_is_immutable, defaults.values())):
            raise Unsupported("a default that can change")
        outer.is_captured = True
        return Routine(functools.partial(self._call, outer, node, defaults))

    def _call(
        self, outer: Scope, node: Function, defaults: dict[str, Value], values: list[Value], named: dict[str, Value]
    ) -> Value:
        m, (signature, names, is_generator) = self.machine, _shape(node)
        try:
            given = {**defaults, **signature.bind(*values, **named).arguments}
        except TypeError:
            m.fail("TypeError")
        s = Scope(self, outer.file, names, outer)
        for name, parameter in signature.parameters.items():
            value = seq("tuple", given.get(name, ())) if parameter.kind == parameter.VAR_POSITIONAL else given[name]
            if isinstance(value, Optional):
                m.fail_if(name not in defaults and value.is_omitted, "TypeError")
                value = merge(value.is_omitted, defaults.get(name, value.value), value.value)
            s.write(name, value)
        if not is_generator:
            return self._body(s, node)

        def feed(consume: Any) -> None:
            s.emit = consume
            self._body(s, node)

        return Lazy(feed)

    def _body(self, s: Scope, node: Function) -> Value:
        m, place = self.machine, self.machine.place
        m.solver.check_time()
        paths = {path for other, path in self._calls if other is node} | {m.state.path}
        m.refuse_if(len(self._calls) >= DEEPEST, f"more than {DEEPEST} nested calls")
        if len(paths) > 1 and m.rounds > m.bound and not m.solver.may_hold(m.state.guard):
            m.leave([])
        m.limit(len(paths) <= m.rounds + 1, f"recursion up to {m.bound} deep")
        self._calls.append((node, m.state.path))
        s.visit(node, "entry")
        if isinstance(node, ast.Lambda):
            s.visit(node.body, "arm")
            ends = m.attempt(lambda: evaluate(s, node.body))
        else:
            ends = m.attempt(lambda: execute(s, node.body))
        self._calls.pop()
        ends, m.place = s.returns + ends, place
        for state, _ in () if s.is_captured else ends:
            for name in s.names:
                state.slots.pop((s, name), None)
        return m.join(ends)


def _is_immutable(value: Value) -> bool:
    if isinstance(value, Seq):
        return all(map(_is_immutable, value.items))
    if hasattr(value, "entries"):
        return all(_is_immutable(entry.value) for entry in value.entries)
    if isinstance(value, Routine):
        return bool(value.library_name)
    return not isinstance(value, Ref) and kind_of(value) in (*DATA, "range", "exception")
