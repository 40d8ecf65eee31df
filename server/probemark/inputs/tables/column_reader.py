"""Reads which of a function's parameters are tables or files of data, and which columns it needs of each."""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from probemark.analysis.graph import Graph, Symbol
from probemark.inputs.tables import vocabulary as words
from probemark.inputs.tables.samples import KINDS
from probemark.inputs.tables.uses import ColumnUse, TableUse
from probemark.inputs.values.source_constants import fold
from probemark.protocol.tables import DATA_SUFFIXES
from probemark.source.syntax import dotted_name

DEEPEST_CALL, MOST_CALLS = 4, 60

# For a call in a function: the project's function that it goes to, and how many of that's parameters are bound.
CalleeFinder = Callable[[Graph, Symbol, ast.Call], tuple[Symbol | None, int]]


@dataclass(frozen=True)
class _Value:
    """What an expression may be, as far as tables go."""

    tables: tuple[TableUse, ...] = ()  # Those that it comes from.
    columns: tuple[ColumnUse, ...] = ()
    parameter: TableUse | None = None  # If it is one, unchanged.
    file: str = ""  # Below that parameter.
    texts: tuple[str, ...] = ()


class ColumnReader:
    """Follows values through one function and its callees, in the order of the text."""

    def __init__(self, uses: dict[str, TableUse], callee_of: CalleeFinder) -> None:
        """`uses` is filled in, by parameter. Several versions of a function may add to it."""
        self._uses, self._created, self._calls = uses, set[str](), 0
        self._callee_of = callee_of
        self._variables: dict[str, _Value] = {}
        self._subject = _Value()  # The table that the expressions of polars are about.
        self._functions: list[tuple[Graph, Symbol]] = []

    def read(self, graph: Graph, symbol: Symbol) -> None:
        unit, given = graph.definition(symbol), {}
        if unit and unit.kind == "function":
            for item in _parameters(unit.node):
                use = self._uses.setdefault(item, TableUse())
                given[item] = _Value((use,), (use.itself,), use)
        self._function(graph, symbol, given)
        if symbol.owner and symbol.member == "__init__":  # What it keeps is used by the other methods.
            kept = {name: value for name, value in self._variables.items() if name.startswith("self.")}
            for member in graph.members(symbol.owner):
                self._function(graph, member, kept)

    def _function(self, graph: Graph, symbol: Symbol, given: dict[str, _Value]) -> None:
        unit, self._calls = graph.definition(symbol), self._calls + 1
        if unit and unit.kind == "function" and len(self._functions) < DEEPEST_CALL and self._calls < MOST_CALLS:
            self._functions.append((graph, symbol))
            self._variables = dict(given)
            for statement in unit.node.body:
                self._value(statement)
            self._functions.pop()

    def _value(self, node: ast.AST) -> _Value:
        if special := getattr(self, f"_of_{type(node).__name__.lower()}", None):
            found: _Value = special(node)
            return found
        return _joined([self._value(child) for child in ast.iter_child_nodes(node)])

    def _of_constant(self, node: ast.Constant) -> _Value:
        return _Value(texts=(node.value,) if isinstance(node.value, str) else ())

    def _of_name(self, node: ast.Name) -> _Value:
        return self._variables.get(node.id) or _Value(
            texts=tuple(item for item in self._constants(node) if isinstance(item, str))
        )

    def _of_assign(self, node: Any) -> _Value:
        value = self._value(node.value) if node.value else _Value()
        for target in getattr(node, "targets", None) or [node.target]:
            self._bind(target, value)
        return _Value()

    _of_annassign = _of_namedexpr = _of_assign

    def _of_for(self, node: Any) -> _Value:
        source = self._value(node.iter)
        self._bind(node.target, _Value(source.tables, source.columns, texts=source.texts))
        if source.parameter and not source.parameter.attributes and isinstance(node.target, ast.Name):
            self._variables[node.target.id] = _Value(parameter=source.parameter)  # It may list names of columns.
        return _joined([self._value(part) for part in (*getattr(node, "body", ()), *getattr(node, "ifs", ()))])

    _of_comprehension = _of_for

    def _of_listcomp(self, node: Any) -> _Value:
        return _joined([self._value(part) for part in (*node.generators, node.elt)])

    _of_generatorexp = _of_setcomp = _of_listcomp

    def _of_lambda(self, node: ast.Lambda) -> _Value:
        self._variables |= dict.fromkeys(_parameters(node)[:1], _Value(self._subject.tables, self._subject.columns))
        return self._value(node.body)

    def _bind(self, target: ast.expr, value: _Value) -> None:
        if isinstance(target, ast.Tuple):
            for item in target.elts:
                self._bind(item, _Value(value.tables))
        elif isinstance(target, ast.Subscript):
            self._note_attribute(self._value(target.value), "__setitem__")
            self._created.update(self._value(target.slice).texts)
        elif chain := dotted_name(target):
            self._variables[".".join(chain)] = value

    def _of_attribute(self, node: ast.Attribute, is_called: bool = False) -> _Value:
        if known := self._variables.get(".".join(dotted_name(node) or ())):
            return known
        owner, name = self._value(node.value), node.attr
        self._note_attribute(owner, name)
        for column in owner.columns:
            if name in ("dt", "str"):
                column.expect("moment" if name == "dt" else "text")
            column.has_zone |= name in ("tz_convert", "convert_time_zone")
        is_known = name in words.FRAME_ATTRIBUTES | words.SERIES_ATTRIBUTES | words.ARRAY_ATTRIBUTES | words.KEEPING
        is_member = is_called or is_known or name in ("columns", "index", "shape", "size", "empty", "height", "Index")
        if not is_member and (owner.parameter or not owner.columns):
            return self._columns_of(owner, _Value(texts=(name,)))
        keeps_kind = is_called or name in words.KEEPING or name in ("dt", "str")
        return _Value(owner.tables, owner.columns if keeps_kind else ())

    def _of_subscript(self, node: ast.Subscript) -> _Value:
        owner, key = self._value(node.value), node.slice
        if isinstance(key, ast.Tuple) and owner.parameter and any(isinstance(item, ast.Slice) for item in key.elts):
            owner.parameter.is_matrix = True
        if isinstance(key, ast.Tuple) and len(key.elts) == 2:
            self._value(key.elts[0])
            key = key.elts[1]
        selected = self._value(key)
        if isinstance(key, ast.Compare | ast.BinOp | ast.UnaryOp) or (isinstance(key, ast.Call) and selected.tables):
            self._note_attribute(owner, "loc" if any(table.columns for table in owner.tables) else "__getitem__")
            return _Value(owner.tables, () if owner.parameter else owner.columns)
        if isinstance(key, ast.Subscript | ast.Attribute) and selected.columns and selected.tables == owner.tables:
            selected.columns[0].expect("bool")
            self._note_attribute(owner, "loc")
        return self._columns_of(owner, selected) if selected.texts or selected.parameter else _Value(owner.tables)

    def _of_compare(self, node: ast.Compare) -> _Value:
        parts = [node.left, *node.comparators]
        values = [self._value(part) for part in parts]
        if not isinstance(node.ops[0], ast.In | ast.NotIn | ast.Is | ast.IsNot):
            self._note_values(_joined(values).columns, parts)
        return _Value(_joined(values).tables)

    def _of_binop(self, node: ast.BinOp) -> _Value:
        left, right = self._value(node.left), self._value(node.right)
        if isinstance(node.op, ast.Div) and left.parameter and right.texts:
            return _Value(parameter=left.parameter, file=right.texts[0])
        both, is_logic = _joined([left, right]), isinstance(node.op, ast.BitAnd | ast.BitOr)
        if not isinstance(node.op, ast.Add | ast.Sub) or both.texts:
            for column in both.columns:
                column.expect("bool" if is_logic else "text" if both.texts else "float")
        if isinstance(node.op, ast.MatMult) and left.parameter:
            left.parameter.is_matrix = True
        return _Value(both.tables, both.columns if isinstance(node.op, ast.Add) else ())

    def _of_unaryop(self, node: ast.UnaryOp) -> _Value:
        value = self._value(node.operand)
        if isinstance(node.op, ast.Invert):
            for column in value.columns:
                column.expect("bool")
        return _Value(value.tables)

    def _of_call(self, node: ast.Call) -> _Value:
        name, library = getattr(node.func, "attr", getattr(node.func, "id", "")), self._library_of(node.func)
        owner = self._of_attribute(node.func, True) if isinstance(node.func, ast.Attribute) else _Value()
        outer, self._subject = self._subject, owner if owner.tables else self._subject
        plain = [self._value(item) for item in node.args]
        named = {item.arg or "": self._value(item.value) for item in node.keywords}
        subject, self._subject = self._subject, outer
        if self._follow(node, name, owner, plain, named):
            return _Value(_joined([owner, *plain, *named.values()]).tables)
        if name in ("Path", "str", "join") and plain and plain[0].parameter and not owner.tables:
            return _Value(parameter=plain[0].parameter, file="".join(_joined(plain[1:]).texts) or plain[0].file)
        if library == "polars" and name in words.COLUMN_FUNCTIONS:
            owner = self._columns_of(subject, _joined(plain) if len(plain) != 1 else plain[0])
            name = "copy" if name == "col" else name
        elif name in words.READERS and plain and plain[0].parameter:
            owner = self._file(node, plain[0])
        elif library and plain and not owner.tables:  # `pd.merge(a, b)` does what `a.merge(b)` does.
            for value in plain if name in words.JOINS else plain[:1]:
                if value.parameter:
                    value.parameter.functions.add(f"{library}.{name}")
                    value.parameter.is_matrix |= "axis" in named
            owner, plain = plain[0], plain[1:]
            if library != "numpy" and name not in words.PARSING and owner.columns and not owner.parameter:
                self._note_attribute(_Value(owner.tables), "loc")
        elif not owner.tables:
            return _Value(_joined(plain).tables, texts=_joined(plain).texts if name in ("list", "tuple") else ())
        return self._method(node, name, owner, plain, named)

    def _method(
        self, node: ast.Call, name: str, owner: _Value, plain: list[_Value], named: dict[str, _Value]
    ) -> _Value:
        """Notes what a call says about the columns of `owner`, and returns its result."""
        other = _Value(_joined(plain[:1]).tables) if name in words.JOINS or name == "concat" else _Value()
        if name in words.JOINS and plain and plain[0].parameter and named.keys() & words.KEY_KEYWORDS:
            plain[0].parameter.attributes.add("merge")
        for keyword, value in named.items():
            if keyword in words.COLUMN_KEYWORDS and name not in ("rename", "reindex", "DataFrame"):
                sides = [other] if keyword.startswith("right_") else [owner] if "_" in keyword else [owner, other]
                for column in (item for side in sides for item in self._columns_of(side, value).columns):
                    column.is_key |= keyword in words.KEY_KEYWORDS and "sort" not in name
                    if keyword in ("parse_dates", "index_column") or (
                        keyword == "on" and name not in ("merge", "join")
                    ):
                        column.expect("moment")
            elif name in ("agg", "aggregate") and value.texts:
                self._apply(value.texts[-1], self._columns_of(owner, _Value(texts=value.texts[:-1])).columns)
        if name in words.NAMING:
            for column in (item for value in plain for item in self._columns_of(owner, value).columns):
                column.is_key |= name in words.KEYED
        self._written_out(node, name, owner)
        self._apply(name, owner.columns)
        if name in words.COMPARING | words.TEXT_TESTS:
            self._note_values(owner.columns, [*node.args, *(item.value for item in node.keywords if name == "clip")])
        self._created.update(named if name in words.CREATING else ())
        self._created.update(text for key in words.NAME_KEYWORDS & named.keys() for text in named[key].texts)
        self._created.update(_joined(plain).texts if name in ("alias", "rename", "to_frame") else ())
        if "axis" in named and owner.tables and not owner.tables[0].columns:
            owner.tables[0].is_matrix = True
        return _Value(_joined([owner, other]).tables, owner.columns if name in words.KEEPING else ())

    def _written_out(self, node: ast.Call, name: str, owner: _Value) -> None:
        """The columns that are the keys of a dict, or words in the text of a query."""
        for given in (*node.args, *(item.value for item in node.keywords)):
            if isinstance(given, ast.Dict) and name in ("rename", "agg", "astype", "fillna", *words.READERS):
                for key, item in zip(given.keys, given.values, strict=True):
                    columns = self._columns_of(owner, self._value(key)).columns if key else ()
                    self._apply(str(fold(item) or getattr(item, "id", "")), columns)
                    self._note_values(columns, [item] if name == "fillna" else [])
                    self._created.update(self._value(item).texts if name == "rename" else ())
            elif name in ("query", "eval") and isinstance(text := fold(given), str):
                with contextlib.suppress(SyntaxError, ValueError):
                    tree = ast.parse(text.replace("@", "_at_").strip())
                    names = [item for item in ast.walk(tree) if isinstance(item, ast.Name) and item.id[:4] != "_at_"]
                    self._created.update(item.id for item in names if isinstance(item.ctx, ast.Store))
                    outer = self._variables
                    self._variables = {item.id: self._columns_of(owner, _Value(texts=(item.id,))) for item in names}
                    self._value(tree)
                    self._variables = outer

    def _follow(self, node: ast.Call, name: str, owner: _Value, plain: list[_Value], named: dict[str, _Value]) -> bool:
        """Reads the project's function that is called, or that a table is piped into. False if there is none."""
        graph, symbol = self._functions[-1]
        if name == "pipe" and node.args:
            node, plain = ast.Call(node.args[0], [], []), [_Value(owner.tables, parameter=owner.parameter), *plain[1:]]
        callee, skipped = self._callee_of(graph, symbol, node)
        unit = graph.definition(callee) if callee else None
        if callee is None or unit is None or unit.kind != "function":
            return False
        outer = self._variables
        kept = {key: value for key, value in outer.items() if key.startswith("self.")}
        self._function(
            graph, callee, {**kept, **dict(zip(_parameters(unit.node)[skipped:], plain, strict=False)), **named}
        )
        self._variables = outer
        return True

    def _file(self, node: ast.Call, path: _Value) -> _Value:
        assert path.parameter is not None
        use = path.parameter.files.setdefault(path.file if path.file.endswith(DATA_SUFFIXES) else "", TableUse())
        use.reader = node
        return _Value((use,))

    def _columns_of(self, owner: _Value, names: _Value) -> _Value:
        """The columns with these names. One that no table is known to have is taken to be the first table's."""
        if not owner.tables:
            return _Value()
        texts = names.texts
        if names.parameter and not (texts or names.parameter.columns or names.parameter in owner.tables):
            names.parameter.names_column = True
            texts = tuple(name for name, use in self._uses.items() if use is names.parameter)
        found = []
        for text in texts:
            holder = next((table for table in owner.tables if text in table.columns), None)
            if holder or text not in self._created:
                found.append((holder or owner.tables[0]).columns.setdefault(text, ColumnUse()))
        return _Value(owner.tables, tuple(found))

    def _note_attribute(self, owner: _Value, name: str) -> None:
        """What is done with a copy or a part says as much as what is done with the parameter itself."""
        if owner.parameter or (name in words.FRAME_ATTRIBUTES and len(owner.tables) == 1):
            (owner.parameter or owner.tables[0]).attributes.add(name)
        elif name in words.SERIES_ATTRIBUTES and owner.columns and owner.tables[0].columns:
            owner.tables[0].attributes.add("loc")

    def _apply(self, function: str, columns: tuple[ColumnUse, ...]) -> None:
        for column in columns:
            if function in words.PARSING:
                column.kind, column.is_parsed = "moment", True
            elif function in words.NUMERIC or function in ("float", "str"):
                column.expect("text" if function == "str" else "float")

    def _note_values(self, columns: tuple[ColumnUse, ...], nodes: list[ast.expr]) -> None:
        for value in (item for node in nodes for item in self._constants(node)):
            for column in columns:
                column.values.append(value)
                kind = KINDS.get(type(value), "text")
                if column.kind is None and not (kind == "text" and value[:4].isdigit()):
                    column.expect("float" if kind == "int" else kind)

    def _constants(self, node: ast.expr, depth: int = 0) -> list[Any]:
        """The plain values in a literal, or in the module's constant that is named. Of a dict, its keys."""
        if isinstance(value := fold(node), int | float | str):
            return [value]
        graph, symbol = self._functions[-1]
        chain = dotted_name(node)
        home = graph.resolve(symbol.file, chain) if chain and chain[0] not in self._variables and not depth else None
        unit = graph.definition(home) if home else None
        if unit and unit.kind == "variable" and getattr(unit.node, "value", None):
            return self._constants(unit.node.value, 1)
        items = getattr(node, "elts", None) or getattr(node, "keys", ())
        return [value for item in items if item for value in self._constants(item, depth)]

    def _library_of(self, function: ast.expr) -> str:
        graph, symbol = self._functions[-1]
        top = (dotted_name(function) or ("",))[0]
        imports = (unit.imported for unit in graph.units(Symbol(symbol.file, top)) if unit.imported)
        found = next((item.module.partition(".")[0] for item in imports), "")
        return found if found in ("pandas", "polars", "numpy") and top not in self._variables else ""


def _parameters(function: Any) -> list[str]:
    return [item.arg for item in (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs)]


def _joined(values: list[_Value]) -> _Value:
    tables = dict.fromkeys(table for value in values for table in value.tables)
    columns = dict.fromkeys(column for value in values for column in value.columns)
    return _Value(tuple(tables), tuple(columns), texts=tuple(text for value in values for text in value.texts))
