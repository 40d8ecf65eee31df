"""Finds the calls that doctests, tests and callers make, and turns their arguments into recipes."""

from __future__ import annotations

import ast
import builtins
import contextlib
import copy
import itertools
import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from probemark.analysis.graph import Graph, Symbol
from probemark.inputs.recipes.recipe import OMIT, Name, Node, Signature, form, literal, pair
from probemark.inputs.recipes.render import NAME_HOLES
from probemark.inputs.values.source_constants import fold
from probemark.source.outline import Import, imported_names
from probemark.source.syntax import dotted_name

MOST_ROWS = 25
MOST_ITEMS = 60
MOST_HISTORY = 8
PROMPTED = re.compile(r"^[ \t]*>>> ?(.*(?:\n[ \t]*\.\.\.(?: .*|$))*)", re.MULTILINE)
TEST_LIBRARIES = frozenset({"pytest", "unittest", "mock", "hypothesis", "doctest"})


@dataclass(frozen=True)
class Call:
    """An argument that could not be read is None."""

    member: str
    callee: Name | None  # None for a method.
    receiver: Node | None
    positional: tuple[Node | None, ...]
    keywords: dict[str, Node | None]
    is_on_object: bool = False  # Else, without a callee, it may be a function of a module that we do not know.

    def arguments_for(self, signature: Signature) -> tuple[Node | None, ...] | None:
        """One for each parameter, or None when the call does not fit."""
        positional, keywords = list(self.positional), dict(self.keywords)
        found: list[Node | None] = []
        for parameter in signature.parameters:
            if parameter.kind == "varargs":
                found.append(None if None in positional else Node("star", None, tuple(filter(None, positional))))
                positional = []
            elif parameter.kind == "varkw":
                found.append(Node("starstar", None, tuple(pair(literal(k), v) for k, v in keywords.items() if v)))
                keywords = {}
            elif positional and parameter.kind != "keyword":
                found.append(positional.pop(0))
            else:
                found.append(keywords.pop(parameter.name, OMIT if parameter.optional else None))
        return None if positional or keywords else tuple(found)


def doctest_statements(docstring: str) -> list[ast.stmt]:
    found: list[ast.stmt] = []
    for example in PROMPTED.findall(docstring):
        with contextlib.suppress(SyntaxError, ValueError, RecursionError):
            found += ast.parse(textwrap.dedent(re.sub(r"\n[ \t]*\.\.\. ?", "\n", example))).body
    return found


class Miner:
    """Reads statements in order, keeping what each local name holds."""

    def __init__(
        self,
        graph: Graph,
        file: str,
        is_importable: Callable[[str], bool],
        bind: Callable[[Call], Node | None],
    ) -> None:
        """`bind` makes a recipe of a call to the project's own code, when it knows the callee's signature."""
        self.calls: list[Call] = []
        self._graph, self._file, self._is_importable, self._bind = graph, file, is_importable, bind
        self._locals: dict[str, Node | None] = {}
        self._imports: dict[str, Import] = {}
        self._depth = 0

    def read_function(self, function: Any, preparation: list[ast.stmt]) -> None:
        for row in self._table_rows(function):
            self._locals = {}
            self.read(preparation)
            self._locals |= {item.arg: None for item in ast.walk(function.args) if isinstance(item, ast.arg)} | row
            self.read(function.body)

    def read(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                self._imports.update(imported_names(statement))
            elif isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
                value = self.value(statement.value)
                for target in getattr(statement, "targets", None) or [statement.target]:  # type: ignore[union-attr]
                    self._assign(target, value)
            elif isinstance(statement, ast.For):
                items = self.value(statement.iter)
                rows = items.children[:MOST_ROWS] if items and items.kind in ("list", "tuple", "set") else ()
                for item in rows if self._depth < 2 and rows else (None,):
                    self._assign(statement.target, item)
                    self._nested(statement.body)
            elif isinstance(statement, ast.FunctionDef | ast.ClassDef | ast.AsyncFunctionDef):
                self._locals[statement.name] = self._definition(statement)
            else:
                self._read_parts(statement)

    def _nested(self, statements: list[ast.stmt]) -> None:
        self._depth += 1
        self.read(statements)
        self._depth -= 1

    def _read_parts(self, node: ast.AST) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.stmt):
                self.read([child])
            elif isinstance(child, ast.expr):
                self.value(child)
            else:
                self._read_parts(child)

    def _assign(self, target: ast.expr, value: Node | None) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            fits = value is not None and value.kind in ("tuple", "list") and len(value.children) == len(target.elts)
            for index, item in enumerate(target.elts):
                self._assign(item, value.children[index] if value and fits else None)
        elif chain := dotted_name(target):
            self._locals[".".join(chain)] = value
        elif isinstance(target, ast.Subscript):
            self._method_call(target.value, "__setitem__", (self.value(target.slice), value), {})

    def _table_rows(self, function: Any) -> Iterator[dict[str, Node | None]]:
        """The cases of `pytest.mark.parametrize`."""
        tables = []
        for decorator in function.decorator_list:
            if (
                isinstance(decorator, ast.Call)
                and getattr(decorator.func, "attr", "") == "parametrize"
                and decorator.args[1:]
            ):
                heading, rows = decorator.args[0], self.value(decorator.args[1])
                names = [str(fold(item)) for item in getattr(heading, "elts", ())] or re.findall(
                    r"\w+", str(fold(heading))
                )
                cells = [row.children if len(names) > 1 else (row,) for row in (rows.children if rows else ())]
                known = [[None if cell.kind == "omit" else cell for cell in row] for row in cells]
                tables.append([dict(zip(names, row, strict=False)) for row in known] or [{}])
        for combination in itertools.islice(itertools.product(*tables), MOST_ROWS * 2):
            yield {name: value for row in combination for name, value in row.items()}

    def value(self, node: ast.expr) -> Node | None:
        """Also notes every call inside the expression."""
        if (constant := fold(node)) is not None or isinstance(node, ast.Constant):
            return None if constant is ... else literal(constant)
        if isinstance(node, ast.List | ast.Tuple | ast.Set):
            items = [self.value(item) for item in node.elts[:MOST_ITEMS]]
            if isinstance(node, ast.Tuple) and any(items) and self._depth == 0 and not self._locals:
                items = [item or OMIT for item in items]  # A row of a table is useful in part.
            known = tuple(filter(None, items))
            return Node(type(node).__name__.lower(), None, known) if known or not items else None  # type: ignore[arg-type]
        if isinstance(node, ast.Dict):
            entries = [
                (key and self.value(key), self.value(item)) for key, item in zip(node.keys, node.values, strict=True)
            ]
            return Node("dict", None, tuple(pair(key, item) for key, item in entries[:MOST_ITEMS] if key and item))
        if isinstance(node, ast.Call):
            return self._call(node)
        if chain := dotted_name(node):
            return self._name(chain)
        if isinstance(node, ast.Attribute):
            self._method_call(node.value, node.attr, (), {})
            return None
        if not isinstance(node, ast.Lambda):
            self._read_parts(node)
        return (
            None
            if isinstance(node, ast.Starred | ast.Await | ast.Yield | ast.YieldFrom | ast.NamedExpr | ast.Slice)
            else self._code(node)
        )

    def _name(self, chain: tuple[str, ...]) -> Node | None:
        if ".".join(chain) in self._locals:
            return self._locals[".".join(chain)]
        if chain[0] in self._locals:
            if owner := self._locals.get(".".join(chain[:-1])):
                self.calls.append(Call(chain[-1], None, owner, (), {}))
            return None
        symbol = self._graph.resolve(self._file, chain) if chain[0] not in self._imports else None
        unit = self._graph.definition(symbol) if symbol else None
        if symbol and unit and symbol.file == self._file and not self._is_importable(symbol.file) and self._depth < 4:
            self._depth += 1
            held = (
                self.value(unit.node.value)
                if isinstance(unit.node, ast.Assign | ast.AnnAssign) and unit.node.value
                else None
            )
            self._depth -= 1
            return held
        name = self.resolve(chain)
        return Node("name", name) if name else None

    def resolve(self, chain: tuple[str, ...]) -> Name | None:
        graph, imported = self._graph, self._imports.get(chain[0])
        for length in range(len(chain), 0, -1):
            head, rest = chain[:length], chain[length:]
            symbol = (
                graph.resolve_import(self._file, imported, head[1:]) if imported else graph.resolve(self._file, head)
            )
            if symbol and graph.kind(symbol) != "import":
                dotted = ".".join(filter(None, (symbol.name, *rest)))
                return (
                    Name(graph.version.placement(symbol.file).module, dotted)
                    if self._is_importable(symbol.file)
                    else None
                )
        imported = imported or next((unit.imported for unit in graph.units(Symbol(self._file, chain[0]))), None)
        if imported and not imported.level and imported.module.partition(".")[0] not in TEST_LIBRARIES:
            return Name(imported.module, ".".join(filter(None, (imported.name, *chain[1:]))))
        return Name("builtins", ".".join(chain)) if not imported and hasattr(builtins, chain[0]) else None

    def _call(self, node: ast.Call) -> Node | None:
        chain = dotted_name(node.func)
        if chain and chain[-1] in ("raises", "assertRaises"):
            return None
        positional = tuple(
            map(self.value, itertools.takewhile(lambda item: not isinstance(item, ast.Starred), node.args))
        )
        for spread in (self.value(item.value) for item in node.args if isinstance(item, ast.Starred)):
            positional += spread.children if spread and spread.kind in ("list", "tuple") else ()
        positional = tuple(None if item is None or _has_gap(item) else item for item in positional)
        keywords = {item.arg: self.value(item.value) for item in node.keywords if item.arg}
        keywords = {name: None if item is None or _has_gap(item) else item for name, item in keywords.items()}
        if chain and chain[-1] == "param":
            return (
                Node("tuple", None, tuple(item or OMIT for item in positional))
                if len(positional) > 1
                else (*positional, None)[0]
            )
        is_local = chain is None or chain[0] in self._locals or chain[0] in ("self", "cls")
        name = self.resolve(chain) if chain and not is_local else None
        if name is None:
            if isinstance(node.func, ast.Attribute):
                self._method_call(node.func.value, node.func.attr, positional, keywords)
            elif chain and chain[0] not in self._locals:
                self.calls.append(Call(chain[-1], None, None, positional, keywords))
            return None
        call = Call(name.dotted.rpartition(".")[2], name, None, positional, keywords)
        self.calls.append(call)
        return self._bind(call) or _library_call(call)

    def _method_call(
        self, owner: ast.expr, member: str, positional: tuple[Node | None, ...], keywords: dict[str, Node | None]
    ) -> None:
        receiver, chain = self.value(owner), dotted_name(owner) or ()
        call = Call(member, None, receiver, positional, keywords, not chain or chain[0] in self._locals)
        self.calls.append(call)
        variable = ".".join(chain)
        if receiver and variable in self._locals and receiver.kind in ("call", "object") and (step := self._bind(call)):
            past = receiver.children if receiver.kind == "object" else (receiver,)
            if len(past) <= MOST_HISTORY:
                self._locals[variable] = Node("object", None, (*past, step))

    def _definition(self, node: Any) -> Node | None:
        """A function or class of the test's own, kept as text."""
        renamed = copy.copy(node)
        renamed.name = "HOLE_it_"
        made = self._code(renamed)
        if made is None or len(made.value.expression) > 600:
            return None
        return made.holding(type(made.value)("$it", made.value.names, made.value.expression, node.name))

    def _code(self, node: ast.AST) -> Node | None:
        """Any other expression stays text, if all its free names can be imported or are known."""
        node = copy.deepcopy(node)
        names: list[Name] = []
        children: list[Node] = []
        bound = {item.arg for item in ast.walk(node) if isinstance(item, ast.arg)}
        bound |= {item.id for item in ast.walk(node) if isinstance(item, ast.Name) and isinstance(item.ctx, ast.Store)}
        for item in ast.walk(node):
            if isinstance(item, ast.Name) and item.id not in bound:
                value = self._name((item.id,))
                if value is None or _has_gap(value) or len(names) == len(NAME_HOLES):
                    return None
                if value.kind == "name":
                    item.id = f"HOLE_{NAME_HOLES[len(names)]}_"
                    names.append(value.value)
                else:
                    item.id = f"HOLE_{len(children)}_"
                    children.append(value)
        text = re.sub(r"HOLE_(\d+)_", r"($\1)", ast.unparse(node).replace("$", "$$"))
        text = re.sub(r"HOLE_([a-z]+)_", r"$\1", text)
        return form(
            text, *children, names=names, mutable=isinstance(node, ast.ListComp | ast.GeneratorExp | ast.DictComp)
        )


def _has_gap(node: Node) -> bool:
    return node.kind == "omit" or (node.kind != "call" and any(map(_has_gap, node.children)))


def _library_call(call: Call) -> Node | None:
    arguments = [*call.positional, *call.keywords.values()]
    if call.callee is None or None in arguments:
        return None
    known = list(filter(None, arguments))
    if call.callee in (("decimal", "Decimal"), ("builtins", "float")) and [item.kind for item in known] == ["literal"]:
        with contextlib.suppress(ArithmeticError, ValueError, TypeError):
            value = (Decimal if call.member == "Decimal" else float)(known[0].value)
            return literal(value) if not isinstance(value, Decimal) or value.is_finite() else None
    labels = [""] * len(call.positional) + [f"{name}=" for name in call.keywords]
    holes = ", ".join(f"{label}${index}" for index, label in enumerate(labels))
    return form(f"$a({holes})", *known, names=[call.callee], mutable=call.callee.module != "datetime")
