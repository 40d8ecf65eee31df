"""Reads an SQL query for what a row has to be like to meet it, and to fail it by one condition."""

import contextlib
import functools
import json
import logging
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import sqlglot
from sqlglot import exp

from probemark.protocol.world import DatabaseTable

OPERATORS: dict[type, str] = {exp.EQ: "=", exp.NEQ: "!=", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
MOST_LISTED = 4
OF_POSTGRES = re.compile(r"::|ARRAY\[|@>")

logging.getLogger("sqlglot").setLevel(logging.CRITICAL)  # It would print what it cannot read.


class ColumnRef(NamedTuple):
    alias: str
    name: str


class ColumnTest(NamedTuple):
    """`operator` is a comparison, `like`, `null`, or `has` for the parts of an array or a document.

    `holds` says whether the row is to pass."""

    column: ColumnRef
    operator: str
    operand: Any
    holds: bool


Way = list[ColumnTest]


@dataclass
class QueryNeeds:
    tables: dict[str, DatabaseTable]  # By alias, the main one first.
    meeting: list[Way] = field(default_factory=list)
    missing: list[Way] = field(default_factory=list)
    links: list[tuple[ColumnRef, ColumnRef]] = field(default_factory=list)
    arranged_by: list[ColumnRef] = field(default_factory=list)  # What it sorts, groups or sums up.
    rows_spanned: int = 0  # Its limit and its offset together.


@functools.lru_cache(maxsize=500)
def parsed(sql: str) -> Any:
    """The tree of a statement, or None if it cannot be read."""
    for dialect in ("postgres", "sqlite") if OF_POSTGRES.search(sql) else ("sqlite", "postgres"):
        with contextlib.suppress(sqlglot.errors.SqlglotError, RecursionError):
            return sqlglot.parse_one(sql, read=dialect)
    return None


def read_query(sql: str, known: Mapping[str, DatabaseTable]) -> QueryNeeds | None:
    """None if it uses none of these tables. A subquery counts as a join: one that must be empty is a row left out."""
    tree = parsed(sql)
    named = (table for table in tree.find_all(exp.Table) if table.name in known) if tree else ()
    needs = QueryNeeds({table.alias_or_name: known[table.name] for table in named})
    return _Reader(needs).read(tree) if needs.tables else None


class _Reader:
    def __init__(self, needs: QueryNeeds) -> None:
        self._needs = needs

    def read(self, tree: Any) -> QueryNeeds:
        needs = self._needs
        parts = [where.this for where in tree.find_all(exp.Where)]
        parts += filter(None, (join.args.get("on") for join in tree.find_all(exp.Join)))
        parts = [part for part in parts if self._ways(part, True) != [[]]]
        needs.meeting, needs.missing = self._all(parts, True), self._any(parts, False)
        arranging = tree.find_all(exp.Order, exp.Group, exp.Distinct, exp.AggFunc, exp.Case)
        columns = (self._column(column) for node in arranging for column in node.find_all(exp.Column))
        needs.arranged_by = list(dict.fromkeys(filter(None, columns)))
        counts = (_literal(node.expression) for node in tree.find_all(exp.Limit, exp.Offset))
        needs.rows_spanned = sum(count for count in counts if type(count) is int and count > 0)
        return needs

    def _ways(self, node: Any, holds: bool) -> list[Way]:
        """The ways to make a condition come out so, each by another of its parts. There is at least one."""
        if isinstance(node, exp.Paren | exp.Not):
            return self._ways(node.this, holds != isinstance(node, exp.Not))
        if isinstance(node, exp.And | exp.Or):
            combine = self._all if isinstance(node, exp.And) == holds else self._any
            return combine(list(node.flatten()), holds) or [[]]
        if isinstance(node, exp.Between):
            bounds = [exp.GTE(this=node.this.copy(), expression=node.args["low"].copy())]
            upper = exp.LTE(this=node.this.copy(), expression=node.args["high"].copy())
            return self._ways(exp.and_(*bounds, upper), holds)
        if isinstance(node, exp.In) and node.expressions:
            listed = node.expressions[:MOST_LISTED]
            return self._ways(
                exp.or_(*(exp.EQ(this=node.this.copy(), expression=item.copy()) for item in listed)), holds
            )
        if isinstance(node, exp.EQ) and isinstance(node.expression, exp.Any) and node.expression.find(exp.Array):
            return self._ways(exp.In(this=node.this.copy(), expressions=_items(node.expression)), holds)
        if isinstance(node, exp.Escape):
            return self._ways(node.this, holds)
        return [list(self._tests(node, holds != bool(node.args.get("negate"))))]

    def _all(self, parts: list[Any], holds: bool) -> list[Way]:
        ways = [self._ways(part, holds) for part in parts]
        first = [options[0] for options in ways]
        others = ([*first[:at], other, *first[at + 1 :]] for at, options in enumerate(ways) for other in options[1:])
        return [[test for way in chosen for test in way] for chosen in (first, *others)]

    def _any(self, parts: list[Any], holds: bool) -> list[Way]:
        opposite = [self._ways(part, not holds)[0] for part in parts]
        return [
            [*way, *(test for other in (*opposite[:at], *opposite[at + 1 :]) for test in other)]
            for at, part in enumerate(parts)
            for way in self._ways(part, holds)
            if way
        ]

    def _tests(self, node: Any, holds: bool) -> Iterator[ColumnTest]:
        """The test that a plain condition makes, if it is of one column against a value. Two columns are linked."""
        if isinstance(node, exp.Column):
            yield from (ColumnTest(column, "=", 1, holds) for column in filter(None, [self._column(node)]))
            return
        left, right = node.this, node.args.get("query") or node.args.get("expression")
        if not isinstance(left, exp.Expression) or right is None:
            return
        if isinstance(node, exp.In):
            right = next(iter(right.this.selects), right)
        ours, theirs = self._only_column(left), self._only_column(right)
        operator = "like" if isinstance(node, exp.Like | exp.ILike) else OPERATORS.get(type(node), "=")
        if ours and theirs:
            if operator == "=" and (ours, theirs) not in self._needs.links:
                self._needs.links.append((ours, theirs))
        elif ours and isinstance(right, exp.Null):
            yield ColumnTest(ours, "null", None, holds)
        elif (column := ours or theirs) and self._kind(column) in ("texts", "ints"):
            other = right if ours else left
            yield ColumnTest(column, "has", list(map(_literal, _items(other) or [other])), holds)
        elif ours and self._kind(ours) == "json" and (part := _json_part(node)):
            yield ColumnTest(ours, "has", part, holds)
        elif column := ours or theirs:
            value = _literal(right if ours else left)
            if value is not None:
                yield ColumnTest(column, operator if ours else MIRRORED.get(operator, operator), value, holds)

    def _kind(self, ref: ColumnRef) -> str:
        return next(column.kind for column in self._needs.tables[ref.alias].columns if column.name == ref.name)

    def _only_column(self, node: Any) -> ColumnRef | None:
        """The column of an expression such as `lower(name)`."""
        found = None if node.find(exp.Select) else node.find(exp.Column)
        return found and self._column(found)

    def _column(self, node: Any) -> ColumnRef | None:
        tables = self._needs.tables
        aliases = [node.table] if node.table in tables else list(tables)
        return next((ColumnRef(alias, node.name) for alias in aliases if tables[alias].column(node.name)), None)


def _items(node: Any) -> list[Any]:
    """Those of the array in an expression. PostgreSQL also takes one as a text, such as `'{a,b}'`."""
    if array := node.find(exp.Array):
        return [item.copy() for item in array.expressions]
    listed = re.fullmatch(r"\{(.+)\}", str(_literal(node)))
    return [exp.Literal.string(item.strip('"')) for item in listed[1].split(",")] if listed else []


def _json_part(node: Any) -> dict[str, Any] | None:
    """What a document has to hold to pass a test such as `data @> '{"a": 1}'`, `data ->> 'a' = 'b'` or `data ? 'a'`."""
    value = _literal(node.expression)
    with contextlib.suppress(ValueError, TypeError):
        value = json.loads(value)
    if keys := [str(key.this) for key in node.this.find_all(exp.JSONPathKey)]:
        return functools.reduce(lambda inner, key: {key: inner}, reversed(keys[:-1]), {keys[-1]: value})
    return value if isinstance(value, dict) else {value: 1} if isinstance(value, str) else None


def _literal(node: Any) -> Any:
    """The value in an expression such as `lower('a')` or `'%' || 'a'`."""
    if isinstance(node, exp.Boolean):
        return int(node.this)
    found = [] if node is None or node.find(exp.Select) else list(node.find_all(exp.Literal, bfs=False))
    if not found or found[0].is_string:
        return "".join(item.this for item in found) if found else None
    number = float(found[0].this) if "." in found[0].this or "e" in found[0].this.lower() else int(found[0].this)
    return -number if node.find(exp.Neg) else number
