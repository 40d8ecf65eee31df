"""The code that a proof is about: a target, and what each global name that it can reach stands for."""

from __future__ import annotations

import ast
import builtins
import copy
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from probemark.analysis.directives import leading_assumptions
from probemark.analysis.graph import Graph, Symbol
from probemark.analysis.rebinding import Stability
from probemark.source.syntax import dotted_name

MOST_DEFINITIONS = 300
Chain = tuple[str, ...]


class Definition(NamedTuple):
    """`name` is a library's dotted name for it, the reason for a refusal, or else its own."""

    kind: Literal["function", "constant", "exception", "dataclass", "library", "refused"]
    name: str
    file: str = ""
    node: Any = None
    is_read_only: bool = True  # For a constant: even a list or a dict in it stays as it is.


@dataclass
class Program:
    """Plain data, for the solver's process."""

    target: Definition
    assumptions: list[ast.Lambda] = field(default_factory=list)  # Each takes the target's parameters.
    skipped: list[ast.Expr] = field(default_factory=list)  # The `assume(...)` calls that the target begins with.
    names: dict[tuple[str, Chain], Definition] = field(default_factory=dict)  # By the file that mentions them.

    @property
    def definitions(self) -> list[Definition]:
        return list(dict.fromkeys([self.target, *self.names.values()]))


def read_program(graph: Graph, symbol: Symbol, assumptions: Iterable[str] = ()) -> Program:
    reader = Reader(graph)
    program = Program(reader.define(symbol))
    if program.target.kind == "function":
        node = copy.copy(program.target.node)
        program.skipped = leading_assumptions(node)
        node.body = [item for item in node.body if item not in program.skipped]
        program.target = program.target._replace(node=node)
        program.assumptions = [ast.Lambda(node.args, ast.parse(text, mode="eval").body) for text in assumptions]
    pending = [program.target, *(program.target._replace(node=item) for item in program.assumptions)]
    for definition in pending:
        for node in ast.walk(definition.node) if definition.node and len(pending) < MOST_DEFINITIONS else ():
            chain = dotted_name(node) if isinstance(node, ast.Name | ast.Attribute) else None
            key = (definition.file, chain or ())
            if chain and key not in program.names and (found := reader.look_up(definition.file, chain)):
                program.names[key] = found
                pending += [found] * (found not in pending)
    return program


def _refused(why: str) -> Definition:
    return Definition("refused", why)


class Reader:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._stability = graph, Stability(graph)

    def look_up(self, file: str, chain: Chain, hops: int = 0) -> Definition | None:
        """None for an attribute of a value, and for a name that only a local variable can have."""
        name, rest, graph = chain[0], chain[1:], self._graph
        units = graph.units(Symbol(file, name))
        if not units:
            if rest or not hasattr(builtins, name):
                return None
            why = self._stability.why_rebound(file, name, bindings=0)
            return _refused(why) if why else Definition("library", name)
        imported = units[0].imported
        if imported is None:
            member = Symbol(file, ".".join(chain))
            return self.define(member) if graph.units(member) else None
        if why := self._stability.why_rebound(file, name) or ("a circular import" if hops > 8 else None):
            return _refused(why)
        path = (*filter(None, imported.module.split(".")), *filter(None, [imported.name]), *rest)
        for end in range(len(path) - 1, -1, -1) if imported.level else range(len(path) - 1, 0, -1):
            if home := graph.module_file(file, imported.level, ".".join(path[:end])):
                is_defined = graph.units(Symbol(home, path[end]))
                return self.look_up(home, path[end:], hops + 1) if is_defined else _refused(f"`{'.'.join(chain)}`")
        why = "a relative import" if imported.level else self._stability.why_patched(path[-1], path[0])
        return None if len(path) > 2 else _refused(why) if why else Definition("library", ".".join(path))

    def define(self, symbol: Symbol) -> Definition:
        units, owner, name = self._graph.units(symbol), symbol.owner, symbol.name
        if not units or units[0].imported:
            return _refused(f"`{name}`, which is defined elsewhere")
        node = units[0].node
        if owner:
            around = self._graph.units(owner)[0].node
            marks = [dotted_name(mark) for mark in getattr(node, "decorator_list", ())]
            is_plain = not (around.bases or around.keywords or around.decorator_list or owner.owner) and len(units) == 1
            is_static = marks == [("staticmethod",)] and not self._graph.units(Symbol(symbol.file, "staticmethod"))
            if not (is_plain and is_static and not units[0].guards):
                return _refused(f"`{name}`, a member of a class")
            why = self._stability.why_rebound(symbol.file, owner.name) or self._stability.why_patched(symbol.member)
            return _refused(why) if why else Definition("function", name, symbol.file, node)
        if why := self._stability.why_rebound(symbol.file, name):
            return _refused(why)
        if isinstance(node, ast.ClassDef) and self._is_plain_dataclass(symbol.file, node):
            return Definition("dataclass", name, symbol.file, node)
        if getattr(node, "decorator_list", None):
            return _refused(f"the decorator `@{ast.unparse(node.decorator_list[0])[:40]}` on `{name}`")
        if isinstance(node, ast.FunctionDef):
            return Definition("function", name, symbol.file, node)
        if isinstance(node, ast.ClassDef) and len(node.bases) == 1 and not node.keywords and _is_empty(node):
            return Definition("exception", name, symbol.file, node)
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            return Definition("constant", name, symbol.file, node, self._stability.is_only_read(name))
        return _refused(f"the class `{name}`" if isinstance(node, ast.ClassDef) else f"`{name}`")

    def _is_plain_dataclass(self, file: str, node: ast.ClassDef) -> bool:
        """It has fields, at most constants for their defaults, and nothing else."""
        marks = [dotted_name(getattr(mark, "func", mark)) for mark in node.decorator_list]
        mark = self.look_up(file, marks[0]) if len(marks) == 1 and marks[0] and not node.bases else None
        values = [item.value if isinstance(item, ast.AnnAssign | ast.Expr) else item for item in node.body]
        is_plain = all(value is None or isinstance(value, ast.Constant) for value in values)
        return is_plain and not node.keywords and mark == Definition("library", "dataclasses.dataclass")


def _is_empty(node: ast.ClassDef) -> bool:
    return all(isinstance(getattr(item, "value", item), ast.Pass | ast.Constant) for item in node.body) and not any(
        isinstance(item, ast.Assign | ast.AnnAssign) for item in node.body
    )
