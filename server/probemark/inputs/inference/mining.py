"""Finds the calls that doctests, tests and callers make, and turns their arguments into recipes."""

import ast
import builtins
import contextlib
import itertools
import re
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

from probemark.analysis.graph import Graph, Symbol
from probemark.inputs.inference.mined_call import Arguments, MinedCall, has_gap, library_call
from probemark.inputs.inference.verbatim import verbatim, verbatim_definition
from probemark.inputs.recipes.recipe import OMIT, Name, Node, literal, pair
from probemark.inputs.values.source_constants import fold
from probemark.source.outline import ImportedName, imported_names
from probemark.source.syntax import dotted_name

MOST_ROWS = 25
MOST_ITEMS = 60
MOST_HISTORY = 8
PROMPTED = re.compile(r"^[ \t]*>>> ?(.*(?:\n[ \t]*\.\.\.(?: .*|$))*)", re.MULTILINE)
TEST_LIBRARIES = frozenset({"pytest", "unittest", "mock", "hypothesis", "doctest"})
Bind = Callable[[MinedCall], Node | None]


def doctest_statements(docstring: str) -> list[ast.stmt]:
    """The statements after the `>>>` prompts of a docstring, without those that do not parse."""
    found: list[ast.stmt] = []
    for example in PROMPTED.findall(docstring):
        with contextlib.suppress(SyntaxError, ValueError, RecursionError):
            found += ast.parse(textwrap.dedent(re.sub(r"\n[ \t]*\.\.\. ?", "\n", example))).body
    return found


class Miner:
    """Collects the calls in some statements of one file, without running them, keeping what each local name holds."""

    def __init__(self, graph: Graph, file: str, is_importable: Callable[[str], bool], bind: Bind) -> None:
        """`bind` makes a recipe of a call to the project's own code, when it knows the callee's signature."""
        self.calls: list[MinedCall] = []
        self._graph, self._file, self._is_importable, self._bind = graph, file, is_importable, bind
        self._locals: dict[str, Node | None] = {}
        self._imports: dict[str, ImportedName] = {}
        self._depth = 0

    def read_function(self, function: Any, preparation: list[ast.stmt]) -> None:
        """Reads a test or a caller after the statements of its `setUp`, once for each row of its parameter tables."""
        for row in self._table_rows(function):
            self._locals = {}
            self.read(preparation)
            self._locals |= {item.arg: None for item in ast.walk(function.args) if isinstance(item, ast.arg)} | row
            self.read(function.body)

    def read(self, statements: list[ast.stmt]) -> None:
        """Reads statements in order, and adds the calls in them to `calls`."""
        for statement in statements:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                self._imports.update(imported_names(statement))
            elif isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
                value = self.value(statement.value)
                for target in getattr(statement, "targets", None) or [statement.target]:  # type: ignore[union-attr]
                    self._assign(target, value)
            elif isinstance(statement, ast.For):
                self._read_loop(statement)
            elif isinstance(statement, ast.FunctionDef | ast.ClassDef | ast.AsyncFunctionDef):
                self._locals[statement.name] = verbatim_definition(statement, self._name)
            else:
                self._read_parts(statement)

    def _read_loop(self, loop: ast.For) -> None:
        """Reads the body once for each known item, or just once if the items are unknown or loops are deeply nested."""
        items = self.value(loop.iter)
        rows: Arguments = (None,)
        if items and items.kind in ("list", "tuple", "set") and items.children and self._depth < 2:
            rows = items.children[:MOST_ROWS]
        for item in rows:
            self._assign(loop.target, item)
            self._depth += 1
            self.read(loop.body)
            self._depth -= 1

    def _read_parts(self, node: ast.AST) -> None:
        """Reads the statements and expressions inside any other syntax, for the calls in them."""
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.stmt):
                self.read([child])
            elif isinstance(child, ast.expr):
                self.value(child)
            else:
                self._read_parts(child)

    def _assign(self, target: ast.expr, value: Node | None) -> None:
        """Notes that a variable, or each of several unpacked ones, now holds this value."""
        if isinstance(target, ast.Tuple | ast.List):
            fits = value is not None and value.kind in ("tuple", "list") and len(value.children) == len(target.elts)
            for index, item in enumerate(target.elts):
                self._assign(item, value.children[index] if value and fits else None)
        elif chain := dotted_name(target):
            self._locals[".".join(chain)] = value
        elif isinstance(target, ast.Subscript):
            self._method_call(target.value, "__setitem__", (self.value(target.slice), value), {})

    def _table_rows(self, function: Any) -> Iterator[dict[str, Node | None]]:
        """The arguments that `pytest.mark.parametrize` gives a function, by name. One empty row if it has no table."""
        tables = []
        for decorator in function.decorator_list:
            if getattr(getattr(decorator, "func", None), "attr", "") == "parametrize" and decorator.args[1:]:
                heading, rows = decorator.args[0], self.value(decorator.args[1])
                listed = [str(fold(item)) for item in getattr(heading, "elts", ())]
                names = listed or re.findall(r"\w+", str(fold(heading)))
                cells = [row.children if len(names) > 1 else (row,) for row in rows.children] if rows else []
                known = [[None if cell.kind == "omit" else cell for cell in row] for row in cells]
                tables.append([dict(zip(names, row, strict=False)) for row in known] or [{}])
        for combination in itertools.islice(itertools.product(*tables), MOST_ROWS * 2):
            yield {name: value for row in combination for name, value in row.items()}

    def value(self, node: ast.expr) -> Node | None:
        """The recipe for an expression, or None if it cannot be read. Also notes every call inside it."""
        if (constant := fold(node)) is not None or isinstance(node, ast.Constant):
            return None if constant is ... else literal(constant)
        if isinstance(node, ast.List | ast.Tuple | ast.Set):
            items = [self.value(item) for item in node.elts[:MOST_ITEMS]]
            if isinstance(node, ast.Tuple) and any(items) and self._depth == 0 and not self._locals:
                items = [item or OMIT for item in items]  # A row of a table is useful in part.
            known = tuple(filter(None, items))
            return Node(type(node).__name__.lower(), None, known) if known or not items else None  # type: ignore[arg-type]
        if isinstance(node, ast.Dict):
            written = zip(node.keys, node.values, strict=True)
            entries = [(key and self.value(key), self.value(item)) for key, item in written]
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
        if isinstance(node, ast.Starred | ast.Await | ast.Yield | ast.YieldFrom | ast.NamedExpr | ast.Slice):
            return None
        return verbatim(node, self._name)

    def _name(self, chain: tuple[str, ...]) -> Node | None:
        """The value of a local name or of a constant in a test file, or else a reference to the importable name."""
        if ".".join(chain) in self._locals:
            return self._locals[".".join(chain)]
        if chain[0] in self._locals:
            if owner := self._locals.get(".".join(chain[:-1])):
                self.calls.append(MinedCall(chain[-1], None, owner, (), {}))
            return None
        symbol = self._graph.resolve(self._file, chain) if chain[0] not in self._imports else None
        unit = self._graph.definition(symbol) if symbol else None
        if symbol and unit and symbol.file == self._file and not self._is_importable(symbol.file) and self._depth < 4:
            self._depth += 1
            assigned = unit.node.value if isinstance(unit.node, ast.Assign | ast.AnnAssign) else None
            held = self.value(assigned) if assigned else None
            self._depth -= 1
            return held
        name = self.resolve(chain)
        return Node("name", name) if name else None

    def resolve(self, chain: tuple[str, ...]) -> Name | None:
        """Where a dotted name can be imported from. None if it is unknown, or belongs to tests or to a test library."""
        graph, file, imported = self._graph, self._file, self._imports.get(chain[0])
        for length in range(len(chain), 0, -1):
            head, rest = chain[:length], chain[length:]
            symbol = graph.resolve_import(file, imported, head[1:]) if imported else graph.resolve(file, head)
            if symbol and graph.kind(symbol) != "import":
                if not self._is_importable(symbol.file):
                    return None
                return Name(graph.version.placement(symbol.file).module, ".".join(filter(None, (symbol.name, *rest))))
        imported = imported or next((unit.imported for unit in graph.units(Symbol(file, chain[0]))), None)
        if imported and not imported.level and imported.module.partition(".")[0] not in TEST_LIBRARIES:
            return Name(imported.module, ".".join(filter(None, (imported.name, *chain[1:]))))
        return Name("builtins", ".".join(chain)) if not imported and hasattr(builtins, chain[0]) else None

    def _call(self, node: ast.Call) -> Node | None:
        """Notes a call, and returns a recipe for its result if the callee can be imported."""
        chain = dotted_name(node.func)
        if chain and chain[-1] in ("raises", "assertRaises"):
            return None
        plain = itertools.takewhile(lambda item: not isinstance(item, ast.Starred), node.args)
        positional = tuple(map(self.value, plain))
        for spread in (self.value(item.value) for item in node.args if isinstance(item, ast.Starred)):
            positional += spread.children if spread and spread.kind in ("list", "tuple") else ()
        positional = tuple(None if item is None or has_gap(item) else item for item in positional)
        keywords = {item.arg: self.value(item.value) for item in node.keywords if item.arg}
        keywords = {name: None if item is None or has_gap(item) else item for name, item in keywords.items()}
        if chain and chain[-1] == "param":
            if len(positional) > 1:
                return Node("tuple", None, tuple(item or OMIT for item in positional))
            return positional[0] if positional else None
        is_local = chain is None or chain[0] in self._locals or chain[0] in ("self", "cls")
        name = self.resolve(chain) if chain and not is_local else None
        if name is None:
            if isinstance(node.func, ast.Attribute):
                self._method_call(node.func.value, node.func.attr, positional, keywords)
            elif chain and chain[0] not in self._locals:
                self.calls.append(MinedCall(chain[-1], None, None, positional, keywords))
            return None
        call = MinedCall(name.dotted.rpartition(".")[2], name, None, positional, keywords)
        self.calls.append(call)
        return self._bind(call) or library_call(call)

    def _method_call(self, owner: ast.expr, member: str, positional: Arguments, named: dict[str, Node | None]) -> None:
        """Notes a call on `owner`. If that is a variable that holds a known object, the call joins its history."""
        receiver, chain = self.value(owner), dotted_name(owner) or ()
        call = MinedCall(member, None, receiver, positional, named, not chain or chain[0] in self._locals)
        self.calls.append(call)
        variable = ".".join(chain)
        if receiver and variable in self._locals and receiver.kind in ("call", "object") and (step := self._bind(call)):
            past = receiver.children if receiver.kind == "object" else (receiver,)
            if len(past) <= MOST_HISTORY:
                self._locals[variable] = Node("object", None, (*past, step))
