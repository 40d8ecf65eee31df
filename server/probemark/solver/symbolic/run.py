"""One version's run over all inputs: its calls, and the values of its global names."""

import ast
import dataclasses
import functools
import inspect
import itertools
from typing import Any

from probemark.analysis.rebinding import SCOPES, bound_names
from probemark.solver.problem.program import Definition, DottedName, Program
from probemark.solver.symbolic import values as v
from probemark.solver.symbolic.comparing import DATA
from probemark.solver.symbolic.expressions import assign, evaluate
from probemark.solver.symbolic.library import library_value
from probemark.solver.symbolic.machine import Machine, PathState
from probemark.solver.symbolic.scope import LocalScope
from probemark.solver.symbolic.statements import execute_block
from probemark.solver.symbolic.values import Ref, Seq, Unsupported, Value

DEEPEST_CALLS = 200  # Well below the depth at which Python gives up.
FunctionNode = ast.FunctionDef | ast.Lambda
Named = dict[str, Value]  # Values by the name of their parameter.


@dataclasses.dataclass(frozen=True, eq=False)
class OptionalArgument:
    """An argument that the caller may leave out."""

    is_omitted: Any
    value: Value
    kind = "default"


@functools.cache
def _analyze_function(node: FunctionNode) -> tuple[inspect.Signature, frozenset[str], bool]:
    """The function's signature, with syntax nodes as defaults; its local names; and whether it is a generator."""
    given, make = node.args, inspect.Parameter
    plain = [*given.posonlyargs, *given.args]
    defaults = [make.empty] * (len(plain) - len(given.defaults)) + given.defaults
    parameters = [
        make(item.arg, make.POSITIONAL_ONLY if item in given.posonlyargs else make.POSITIONAL_OR_KEYWORD, default=value)
        for item, value in zip(plain, defaults, strict=True)
    ]
    if given.vararg:
        parameters.append(make(given.vararg.arg, make.VAR_POSITIONAL))
    named = zip(given.kwonlyargs, given.kw_defaults, strict=True)
    parameters += [make(item.arg, make.KEYWORD_ONLY, default=value or make.empty) for item, value in named]
    body: list[Any] = node.body if isinstance(node, ast.FunctionDef) else [node.body]
    own = list(body)
    for item in own:
        if not isinstance(item, SCOPES):
            own += ast.iter_child_nodes(item)
    if given.kwarg or any(isinstance(item, ast.Global) for item in own):
        raise Unsupported(f"`**{given.kwarg.arg}`" if given.kwarg else "`global`")
    shared = {name for item in own if isinstance(item, ast.Nonlocal) for name in item.names}
    names = {*bound_names(body), *(parameter.name for parameter in parameters)} - shared
    is_generator = any(isinstance(item, ast.Yield | ast.YieldFrom) for item in own)
    return inspect.Signature(parameters), frozenset(names), is_generator


class ProgramRun:
    def __init__(self, program: Program, machine: Machine) -> None:
        self.program, self.machine = program, machine
        self.constants: set[str] = set()  # The names of those that were read.
        self._values: dict[Definition, Value] = {}
        self._importing: list[Definition] = []  # Definitions whose values are being worked out.
        self._calls: list[tuple[FunctionNode, tuple[Any, ...]]] = []  # In progress, each with the path to it.

    def global_value(self, file: str, chain: DottedName) -> Value:
        """The value of a global name as `file` sees it."""
        found = self.program.names.get((file, chain))
        if found is None:
            raise Unsupported(f"`{'.'.join(chain)}`")
        if self._importing and found.node:
            first = self._importing[-1]
            if found.file == first.file and found.node.lineno >= first.node.lineno:
                raise Unsupported(f"`{found.name}`, which is used before it is defined")
        return self.value_of(found)

    def value_of(self, definition: Definition) -> Value:
        """The value of a definition, which is worked out on its first use."""
        if definition.kind in ("refused", "dataclass"):
            raise Unsupported(definition.name if definition.kind == "refused" else f"the class `{definition.name}`")
        if definition.kind == "library":
            return library_value(self.machine, definition.name)
        if definition not in self._values:
            self._values[definition] = self._import_value(definition)
        if definition.kind == "constant":
            self.constants.add(definition.name)
        return self._values[definition]

    def _import_value(self, definition: Definition) -> Value:
        """Works out a definition's value in an empty state, as the import of its module would."""
        m = self.machine
        if definition in self._importing:
            raise Unsupported(f"`{definition.name}`, which depends on itself")
        before = m.state, m.raised, m.unsupported, m.beyond_bound, m.writes, m.place
        m.state, m.raised, m.unsupported, m.beyond_bound = PathState((), {}), [], [], []
        self._importing.append(definition)
        ends, unsupported = m.attempt(lambda: self._define(definition)), m.unsupported
        self._importing.pop()
        m.state, m.raised, m.unsupported, m.beyond_bound, m.writes, m.place = before
        if not ends:
            raise Unsupported(f"`{definition.name}`" + (f", which needs {unsupported[0][1]}" if unsupported else ""))
        return ends[0][1]

    def _define(self, definition: Definition) -> Value:
        """Evaluates a function's, an exception's or a constant's definition. Refuses a constant that can change."""
        node, scope = definition.node, LocalScope(self, definition.file)
        self.machine.place = f"{definition.file}:{node.lineno}"
        if definition.kind == "function":
            return self.function(scope, node)
        if definition.kind == "exception":
            parent = evaluate(scope, node.bases[0])
            if not isinstance(parent, v.ErrorValue) or not parent.is_class:
                raise Unsupported(f"the class `{definition.name}`")
            return v.ErrorValue((f"{definition.file}:{definition.name}", *parent.lineage), is_class=True)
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

    def function(self, outer: LocalScope, node: FunctionNode) -> v.FunctionValue:
        """The value that a `def` or a `lambda` makes in the scope `outer`."""
        signature, _, _ = _analyze_function(node)
        given = (item for item in signature.parameters.values() if item.default is not item.empty)
        defaults = {item.name: evaluate(outer, item.default) for item in given}
        if not all(map(_is_immutable, defaults.values())):
            raise Unsupported("a default that can change")
        outer.is_captured = True
        return v.FunctionValue(functools.partial(self._call, outer, node, defaults))

    def _call(self, outer: LocalScope, node: FunctionNode, defaults: Named, values: list[Value], named: Named) -> Value:
        """Binds the arguments and runs the function. For a generator, returns an iterator that will run it."""
        m, (signature, names, is_generator) = self.machine, _analyze_function(node)
        try:
            given = {**defaults, **signature.bind(*values, **named).arguments}
        except TypeError:
            m.fail("TypeError")
        s = LocalScope(self, outer.file, names, outer)
        for name, parameter in signature.parameters.items():
            value = v.seq("tuple", given.get(name, ())) if parameter.kind == parameter.VAR_POSITIONAL else given[name]
            if isinstance(value, OptionalArgument):
                m.fail_if(name not in defaults and value.is_omitted, "TypeError")
                value = v.merge(value.is_omitted, defaults.get(name, value.value), value.value)
            s.write(name, value)
        if not is_generator:
            return self._run_body(s, node)

        def feed(consume: Any) -> None:
            s.on_yield = consume
            self._run_body(s, node)

        return v.LazyIterator(feed)

    def _run_body(self, s: LocalScope, node: FunctionNode) -> Value:
        """Runs a function's body within the limit on recursion, and merges the values that it returns."""
        m, place = self.machine, self.machine.place
        m.solver.check_time()
        paths = {path for other, path in self._calls if other is node} | {m.state.path}
        m.refuse_if(len(self._calls) >= DEEPEST_CALLS, f"more than {DEEPEST_CALLS} nested calls")
        if len(paths) > 1:
            m.end_if_unreachable()
        m.limit(len(paths) <= m.rounds + 1, f"recursion up to {m.bound} deep")
        self._calls.append((node, m.state.path))
        s.note_visit(node, "entry")
        if isinstance(node, ast.Lambda):
            s.note_visit(node.body, "arm")
            ends = m.attempt(lambda: evaluate(s, node.body))
        else:
            ends = m.attempt(lambda: execute_block(s, node.body))
        self._calls.pop()
        ends, m.place = s.returns + ends, place
        if not s.is_captured:
            for (state, _), name in itertools.product(ends, s.names):
                state.slots.pop((s, name), None)
        return m.join(ends)


def _is_immutable(value: Value) -> bool:
    if isinstance(value, Seq):
        return all(map(_is_immutable, value.items))
    if hasattr(value, "entries"):
        return all(_is_immutable(entry.value) for entry in value.entries)
    if isinstance(value, v.FunctionValue):
        return bool(value.library_name)
    return not isinstance(value, Ref) and v.kind_of(value) in (*DATA, "range", "exception")
