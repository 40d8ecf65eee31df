"""Finds the rows of a table that differ between two versions, in its source or in its value at run time."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from probemark.inputs.clues.clues import Row
from probemark.inputs.recipes.recipe import Node
from probemark.inputs.values.source_constants import fold

# A table is a dict of tables, a tuple of tables, a plain value, or an `_Unknown`.
Table = Any


@dataclass(frozen=True)
class _Unknown:
    """A part that is no plain value. Its text still says whether it was edited."""

    text: str


def written_tables(code: ast.AST) -> Table:
    """The outermost displays in some code, such as `{...}` and `[...]`, together as one table."""
    if isinstance(code, ast.Dict | ast.List | ast.Tuple | ast.Set):
        return _from_syntax(code)
    return tuple(filter(None, map(written_tables, ast.iter_child_nodes(code))))


def _from_syntax(node: Any) -> Table:
    if isinstance(node, ast.Dict):
        entries = zip(node.keys, node.values, strict=True)
        return {_as_key(_from_syntax(key)): _from_syntax(value) for key, value in entries if key}
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        return tuple(map(_from_syntax, node.elts))
    if isinstance(node, ast.Call):  # A record.
        return tuple(map(_from_syntax, [*node.args, *(item.value for item in node.keywords)]))
    return _Unknown(ast.unparse(node)) if (value := fold(node)) is None else value


def live_table(node: Node) -> Table:
    """A value that the worker exported, as a table."""
    if node.kind == "dict":
        return {_as_key(live_table(entry.children[0])): live_table(entry.children[1]) for entry in node.children}
    if node.kind in ("list", "tuple", "set"):
        return tuple(map(live_table, node.children))
    return node.value if node.kind == "literal" else _Unknown(str(node.value))


def _as_key(table: Table) -> Table:
    return tuple(map(_as_key, table)) if isinstance(table, dict | tuple) else table


def edited_rows(ours: Table, theirs: Table) -> Iterator[Row]:
    """For each part of our table that theirs lacks, the keys that lead to it, and then its values."""
    if isinstance(ours, dict):
        others = theirs if isinstance(theirs, dict) else {}
        for key, value in ours.items():
            if key not in others or repr(others[key]) != repr(value):
                yield from ((*_values(key), *row) for row in [*edited_rows(value, others.get(key))] or [()])
    elif isinstance(ours, tuple):
        yield from _edited_items(ours, theirs if isinstance(theirs, tuple) else ())
    else:
        yield _values(ours)


def _edited_items(ours: tuple[Table, ...], theirs: tuple[Table, ...]) -> Iterator[Row]:
    """The rows for a sequence. An edited item is paired with the other side's, in order, so as to look inside it."""
    our_texts, their_texts = set(map(repr, ours)), set(map(repr, theirs))
    others = (item for item in theirs if repr(item) not in our_texts)
    # In a record, the cells beside an edited one say which record it is. In a long sequence, the position does.
    is_record = len(ours) <= 8
    beside = [value for item in ours if is_record and not isinstance(item, dict | tuple) for value in _values(item)]
    for position, item in enumerate(ours):
        if repr(item) not in their_texts:
            for row in edited_rows(item, other := next(others, None)):
                labels = _labels(item, other)
                yield tuple(dict.fromkeys([*beside, *labels, *row, *([] if is_record else [position])]))


def _labels(record: Table, other: Table) -> list[Any]:
    """The plain values that a record written as a dict has kept."""
    if not (isinstance(record, dict) and isinstance(other, dict)) or len(record) > 8:
        return []
    kept = (value for key, value in record.items() if other.get(key) == value and not isinstance(value, dict | tuple))
    return [plain for value in kept for plain in _values(value)]


def _values(table: Table) -> Row:
    if isinstance(table, tuple):
        return tuple(value for part in table for value in _values(part))
    return () if isinstance(table, _Unknown | bool | None) else (table,)
