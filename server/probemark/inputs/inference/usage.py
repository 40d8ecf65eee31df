"""What a function does with a parameter, which says what it expects to be given."""

from __future__ import annotations

import ast
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from probemark.analysis.graph import Graph, Symbol
from probemark.inputs.inference.expectations import (
    EVERY_ARGUMENT,
    FIRST_ARGUMENT,
    KEEPS_ITEMS,
    KEEPS_TYPE,
    KEYWORDS,
    READS_FORMAT,
    REGEX_METHODS,
    SECOND_ARGUMENT,
)
from probemark.inputs.values.formats import FORMATS
from probemark.inputs.values.source_constants import fold
from probemark.source.memo import kept_on_owner
from probemark.source.outline import Unit
from probemark.source.syntax import dotted_name

MOST_CALL_DEPTH = 3


@dataclass
class Usage:
    votes: Counter[str] = field(default_factory=Counter)
    attributes: dict[str, Usage] = field(default_factory=dict)
    parts: dict[str, Usage] = field(default_factory=dict)  # element, value (under a key), result (of a call)
    keys: dict[str, Usage] = field(default_factory=dict)
    positions: dict[int, Usage] = field(default_factory=dict)
    literals: list[Any] = field(default_factory=list)
    tested_types: list[tuple[str, str]] = field(default_factory=list)  # (file, expression)
    passed_as: list[tuple[str, str]] = field(default_factory=list)  # The hints of the parameters that it is passed to.
    alike: list[tuple[str, str]] = field(default_factory=list)  # Constants that it is compared with.
    looked_up_in: list[tuple[str, str]] = field(default_factory=list)
    matched_by: list[tuple[str, str]] = field(default_factory=list)  # Constants that hold regular expressions.
    patterns: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # What else it is called.
    # Functions that it is spread into with `**`, and the positions and names that those calls fill themselves.
    forwarded: list[tuple[Symbol, int, set[str]]] = field(default_factory=list)
    arity: int | None = None

    def part(self, name: str) -> Usage:
        return self.parts.setdefault(name, Usage())


def read_usage(graph: Graph, symbol: Symbol, unit: Unit, parameter: str, usage: Usage) -> None:
    _Reader(graph, symbol, unit, 0, set()).variable(parameter, usage)


@kept_on_owner
def _index(unit: Unit) -> tuple[dict[int, Any], dict[str, list[Any]]]:
    """Each node's parent, and the places where each name or `self.name` is read."""
    parents: dict[int, Any] = {}
    reads: dict[str, list[ast.AST]] = {}
    for node in ast.walk(unit.node):
        for child in ast.iter_child_nodes(node):
            parents[id(child)] = node
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
            chain = dotted_name(node)
            if chain and (len(chain) == 1 or (len(chain) == 2 and chain[0] == "self")):
                reads.setdefault(".".join(chain), []).append(node)
    return parents, reads


class _Reader:
    def __init__(self, graph: Graph, symbol: Symbol, unit: Unit, depth: int, seen: set[tuple[int, str]]) -> None:
        self._graph, self._symbol, self._unit, self._depth, self._seen = graph, symbol, unit, depth, seen
        self._parents, self._reads = _index(unit)

    def variable(self, name: str, usage: Usage) -> None:
        if (id(self._unit), name) in self._seen or len(self._seen) > 150:
            return
        self._seen.add((id(self._unit), name))
        usage.names.append(name.removeprefix("self."))
        rebound = self._rebound_at(name)
        for node in self._reads.get(name, ()):
            if node.lineno <= rebound:
                self.use(node, usage)

    def _rebound_at(self, name: str) -> float:
        """After `x = parse(x)` the name stands for something else."""
        for statement in self._unit.node.body:
            if isinstance(statement, ast.Assign) and dotted_name(statement.targets[0]) == (name,):
                function = getattr(statement.value, "func", None)
                called = getattr(function, "attr", getattr(function, "id", None))
                own = any(
                    statement.lineno <= node.lineno <= (statement.end_lineno or 0) for node in self._reads.get(name, ())
                )
                if own and called and called not in KEEPS_ITEMS | KEEPS_TYPE:
                    return statement.end_lineno or statement.lineno
        return float("inf")

    def use(self, node: Any, usage: Usage) -> None:
        parent = self._parents.get(id(node))
        method = getattr(self, f"_in_{type(parent).__name__.lower()}", None)
        if method is not None:
            method(node, parent, usage)

    def _bind(self, target: Any, usage: Usage) -> None:
        if isinstance(target, ast.Name):
            self.variable(target.id, usage)
        elif isinstance(target, ast.Tuple | ast.List):
            usage.votes["unpacked"] += 1
            for index, item in enumerate(target.elts):
                self._bind(item, usage.positions.setdefault(index, Usage()))
        elif (chain := dotted_name(target)) and len(chain) == 2 and chain[0] == "self" and self._symbol.owner:
            for member in self._graph.members(self._symbol.owner)[:60]:
                unit = self._graph.definition(member)
                if unit and unit.kind == "function" and chain[1] in unit.text and self._depth < MOST_CALL_DEPTH:
                    _Reader(self._graph, member, unit, self._depth + 2, self._seen).variable(".".join(chain), usage)

    def _in_attribute(self, node: Any, parent: ast.Attribute, usage: Usage) -> None:
        inner, call = usage.attributes.setdefault(parent.attr, Usage()), self._parents.get(id(parent))
        self.use(parent, inner)
        if not (isinstance(call, ast.Call) and call.func is parent):
            return
        if parent.attr == "format":
            usage.patterns.append(FORMATS["template"][1])
        elif parent.attr in ("get", "pop", "setdefault") and call.args:
            self._keyed(call, call.args[0], usage)
        elif parent.attr in ("items", "values", "keys"):
            element = inner.part("result").part("element")
            both = {"items": element.positions, "keys": {0: element}, "values": {1: element}}[parent.attr]
            usage.parts.update({("element", "value")[index]: part for index, part in both.items() if index < 2})
        elif parent.attr in KEEPS_TYPE:
            self.use(call, usage)

    def _keyed(self, access: Any, key: Any, usage: Usage) -> None:
        constant = fold(key)
        self.use(access, usage.keys.setdefault(constant, Usage()) if isinstance(constant, str) else usage.part("value"))

    def _in_subscript(self, node: Any, parent: ast.Subscript, usage: Usage) -> None:
        if parent.value is not node:
            self._looked_up(parent.value, usage)
        elif isinstance(parent.slice, ast.Slice):
            usage.votes["sized"] += 2
            self.use(parent, usage)
        elif isinstance(index := fold(parent.slice), int):
            usage.votes["sized"] += 2
            self.use(parent, usage.part("element"))
            usage.positions.setdefault(index, usage.part("element"))
        elif self._is_position(parent.slice):
            usage.votes["sized"] += 2
            self.use(parent, usage.part("element"))
        else:
            usage.votes["dict" if isinstance(index, str) else "indexed"] += 2
            self._keyed(parent, parent.slice, usage)
        if parent.value is node and not isinstance(parent.ctx, ast.Load):
            usage.votes["mutable"] += 1

    def _is_position(self, index: ast.expr) -> bool:
        """Arithmetic, or a variable that counts."""
        counting = (
            rf"for {index.id}\b.* in (range|enumerate)\(|\b{index.id} [-+]= " if isinstance(index, ast.Name) else None
        )
        return bool(re.search(counting, self._unit.text)) if counting else isinstance(index, ast.BinOp | ast.UnaryOp)

    def _looked_up(self, container: Any, usage: Usage) -> None:
        usage.votes["key"] += 1
        if isinstance(container, ast.Tuple | ast.List | ast.Set | ast.Dict):
            usage.literals += [
                fold(item) for item in getattr(container, "elts", getattr(container, "keys", ())) if item
            ]
        elif isinstance(text := fold(container), str):
            usage.literals += list(text[:10])
        elif chain := dotted_name(container):
            usage.looked_up_in.append((self._symbol.file, self._qualified(chain)))

    def _qualified(self, chain: tuple[str, ...]) -> str:
        owner = self._symbol.owner
        return ".".join((owner.name, *chain[1:]) if owner and chain[0] in ("self", "cls") else chain)

    def _in_slice(self, node: Any, parent: Any, usage: Usage) -> None:
        usage.votes["int"] += 2

    def _in_for(self, node: Any, parent: Any, usage: Usage) -> None:
        if parent.iter is node:
            usage.votes["async-iterator" if isinstance(parent, ast.AsyncFor) else "iterable"] += 2
            self._bind(parent.target, usage.part("element"))
        else:
            usage.votes["tested"] += 1

    _in_asyncfor = _in_comprehension = _in_for

    def _in_yieldfrom(self, node: Any, parent: Any, usage: Usage) -> None:
        usage.votes["iterable"] += 2

    _in_starred = _in_yieldfrom

    def _in_await(self, node: Any, parent: Any, usage: Usage) -> None:
        usage.votes["awaitable"] += 1
        self.use(parent, usage.part("awaited"))

    def _in_expr(self, node: Any, parent: Any, usage: Usage) -> None:
        usage.votes["discarded"] += 1

    def _in_raise(self, node: Any, parent: Any, usage: Usage) -> None:
        usage.votes["exception"] += 2

    def _in_assign(self, node: Any, parent: Any, usage: Usage) -> None:
        if parent.value is node:
            usage.votes["kept"] += 1
            for target in getattr(parent, "targets", None) or [parent.target]:
                self._bind(target, usage)

    _in_annassign = _in_namedexpr = _in_assign

    def _in_return(self, node: Any, parent: Any, usage: Usage) -> None:
        usage.votes["kept"] += 1

    def _in_if(self, node: Any, parent: Any, usage: Usage) -> None:
        usage.votes["tested"] += 1

    _in_while = _in_assert = _in_if

    def _in_ifexp(self, node: Any, parent: Any, usage: Usage) -> None:
        if parent.test is node:
            usage.votes["tested"] += 1
        else:
            self.use(parent, usage)

    def _in_boolop(self, node: Any, parent: ast.BoolOp, usage: Usage) -> None:
        usage.votes["tested"] += 1
        if isinstance(parent.op, ast.Or):
            self._compared(parent.values[-1], usage)
            self.use(parent, usage)

    def _in_unaryop(self, node: Any, parent: ast.UnaryOp, usage: Usage) -> None:
        usage.votes["tested" if isinstance(parent.op, ast.Not) else "number"] += 1

    def _in_formattedvalue(self, node: Any, parent: ast.FormattedValue, usage: Usage) -> None:
        specification = ast.unparse(parent.format_spec).rstrip("'\"") if parent.format_spec else " "
        usage.votes[
            "number" if specification[-1] in "feg%," else "int" if specification[-1] in "dxXob" else "shown"
        ] += 1

    def _in_binop(self, node: Any, parent: Any, usage: Usage) -> None:
        left, right = (
            (parent.target, parent.value) if isinstance(parent, ast.AugAssign) else (parent.left, parent.right)
        )
        other, operator = right if left is node else left, type(parent.op)
        constant = fold(other)
        textual = isinstance(constant, str | bytes) or isinstance(other, ast.JoinedStr)
        if operator is ast.Mod and left is node:
            usage.patterns.append(FORMATS["percent template"][1])
        if operator is ast.Mod and textual:
            usage.votes["number" if any(code in str(constant) for code in ("%d", "f", "%0")) else "shown"] += 1
        elif operator is ast.Mult and (textual or isinstance(other, ast.List | ast.Tuple)):
            usage.votes["int"] += 2
        elif operator is ast.Add and (textual or isinstance(other, ast.List | ast.Tuple)):
            usage.votes[
                type(constant).__name__ if constant else "str" if textual else type(other).__name__.lower()
            ] += 2
        elif operator is ast.Div and textual:
            usage.votes["path"] += 3
        elif "timedelta" in (dotted_name(getattr(other, "func", other)) or ()):
            usage.votes["moment"] += 3
        elif operator in (ast.LShift, ast.RShift, ast.BitAnd, ast.BitOr, ast.BitXor):
            usage.votes["int" if constant is not None or operator in (ast.LShift, ast.RShift) else "bits"] += 2
        else:
            usage.votes["addable" if operator is ast.Add and constant is None else "number"] += 1
            self._compared(other, usage, keep=False)

    _in_augassign = _in_binop

    def _compared(self, other: Any, usage: Usage, keep: bool = True) -> None:
        constant, chain = fold(other), dotted_name(other)
        if constant is not None:
            usage.votes["number" if type(constant) is int else type(constant).__name__] += 1
            usage.literals += [constant] * keep
        elif isinstance(other, ast.List | ast.Dict | ast.Tuple | ast.Set):
            usage.votes[type(other).__name__.lower()] += 1
        elif isinstance(other, ast.Call) and dotted_name(other.func) == ("len",):
            usage.votes["int"] += 2
        elif chain and self._graph.resolve(self._symbol.file, chain):
            usage.alike.append((self._symbol.file, ".".join(chain)))

    def _in_compare(self, node: Any, parent: ast.Compare, usage: Usage) -> None:
        operands = [parent.left, *parent.comparators]
        index = next(position for position, operand in enumerate(operands) if operand is node)
        operator, other = parent.ops[max(index - 1, 0)], operands[index - 1 if index else 1]
        if isinstance(operator, ast.In | ast.NotIn):
            if index == 0:
                self._looked_up(other, usage)
            else:
                usage.votes["container"] += 1
                if isinstance(key := fold(other), str):
                    usage.votes["str" if not key.isidentifier() else "container"] += 2
                    usage.keys.setdefault(key, Usage())
        elif isinstance(other, ast.Constant) and other.value is None:
            usage.votes["none"] += 1
        else:
            usage.votes["ordered"] += isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE)
            self._compared(other, usage)

    def _in_keyword(self, node: Any, parent: ast.keyword, usage: Usage) -> None:
        if parent.arg is None:
            usage.votes["dict"] += 2
            call = self._parents[id(parent)]
            if callee := self._callee(call)[0]:
                usage.forwarded.append((callee, len(call.args), {item.arg for item in call.keywords if item.arg}))
        elif not self._passed_on(self._parents[id(parent)], parent.arg, usage):
            usage.names.append(parent.arg)
            usage.votes[KEYWORDS.get(parent.arg, "kept")] += 1

    def _in_call(self, node: Any, parent: ast.Call, usage: Usage) -> None:
        if parent.func is node:
            usage.votes["callable"] += 5
            usage.arity = None if any(isinstance(item, ast.Starred) for item in parent.args) else len(parent.args)
            self.use(parent, usage.part("result"))
            return
        position = next(index for index, argument in enumerate(parent.args) if argument is node)
        name = getattr(parent.func, "attr", getattr(parent.func, "id", ""))
        if name == "isinstance" and position == 0 and len(parent.args) == 2:
            usage.tested_types.append((self._symbol.file, ast.unparse(parent.args[1])))
        elif name in ("getattr", "hasattr") and position == 0 and len(parent.args) > 1:
            if isinstance(attribute := fold(parent.args[1]), str) and attribute.isidentifier():
                usage.votes["duck"] += name == "hasattr" or len(parent.args) > 2
                self.use(parent, usage.attributes.setdefault(attribute, Usage()))
        elif not self._passed_on(parent, position, usage):
            self._library_call(parent, name, position, usage)

    def _library_call(self, call: ast.Call, name: str, position: int, usage: Usage) -> None:
        chain = dotted_name(call.func) or ("",)
        if expected := READS_FORMAT.get((name, position)):
            usage.patterns.append(FORMATS[expected][1])
        is_split = name == "split" and position == 0 and self._graph.resolve(self._symbol.file, chain[:-1] or ("",))
        if name in REGEX_METHODS or chain[0] == "re" or is_split or (name == "join" and "path" in chain):
            usage.votes["str"] += 2
            pattern = call.args[0] if chain[0] == "re" else getattr(call.func, "value", None)
            if pattern and (held := dotted_name(pattern)) and (name in REGEX_METHODS or name == "split"):
                usage.matched_by.append((self._symbol.file, self._qualified(held)))
            elif pattern and isinstance(text := fold(pattern), str):
                usage.patterns.append(text)
        elif name in ("get", "index", "count") and position == 0 and isinstance(call.func, ast.Attribute):
            self._looked_up(call.func.value, usage)
        elif name in ("min", "max"):
            usage.votes["numbers" if len(call.args) == 1 else "ordered"] += 1
        elif kind := FIRST_ARGUMENT.get(name) if position == 0 or name in EVERY_ARGUMENT else SECOND_ARGUMENT.get(name):
            usage.votes[kind] += 2
        else:
            usage.votes["shown" if name in ("str", "repr", "print", "format") else "kept"] += 1
        if position == 0 and name in KEEPS_ITEMS:
            self.use(call, usage)
        elif name == "next" and position == 0:
            self.use(call, usage.part("element"))
        elif name in ("enumerate", "zip"):
            outer = Usage()
            outer.part("element").positions[1 if name == "enumerate" else position] = usage.part("element")
            self.use(call, outer)

    def _passed_on(self, call: Any, argument: int | str, usage: Usage) -> bool:
        """Follow it into a function of the project."""
        callee, skip = self._callee(call)
        unit = self._graph.definition(callee) if callee else None
        if callee is None or unit is None or unit.kind != "function":
            return False
        arguments = unit.node.args
        ordered = [*arguments.posonlyargs, *arguments.args][skip:]
        named = {item.arg: item for item in (*ordered, *arguments.kwonlyargs)}
        parameter = named.get(argument) if isinstance(argument, str) else dict(enumerate(ordered)).get(argument)
        usage.votes["kept"] += 1
        if (
            parameter
            and parameter.annotation
            and ast.unparse(parameter.annotation).rpartition(".")[2] not in ("Any", "object")
        ):
            usage.passed_as.append((callee.file, ast.unparse(parameter.annotation)))
        if parameter and self._depth < MOST_CALL_DEPTH:
            _Reader(self._graph, callee, unit, self._depth + 1, self._seen).variable(parameter.arg, usage)
        return True

    def _callee(self, call: Any) -> tuple[Symbol | None, int]:
        """The function that is called, and how many of its parameters are already bound."""
        graph, owner, function = self._graph, self._symbol.owner, getattr(call, "func", None)
        chain = dotted_name(function) if function else None
        if owner and isinstance(function, ast.Attribute) and ast.unparse(function.value).startswith("super("):
            inherited = (Symbol(cls.file, f"{cls.name}.{function.attr}") for cls in graph.lineage(owner)[1:])
            return next((item for item in inherited if graph.units(item)), None), 1
        if chain is None:
            return None, 0
        found = graph.resolve(self._symbol.file, tuple(self._qualified(chain).split(".")))
        if found and graph.kind(found) == "class":
            return next((item for item in graph.members(found) if item.member in ("__init__", "__new__")), None), 1
        unit = graph.definition(found) if found and found.owner else None
        decorators = {dotted_name(item) for item in getattr(unit.node, "decorator_list", ())} if unit else set()
        bound = unit is not None and ("staticmethod",) not in decorators
        return found, int(bound and (chain[0] in ("self", "cls") or ("classmethod",) in decorators))
