"""Puts the values that an edit points to into an input: its rows, its bounds, its characters, and ties."""

import contextlib
import dataclasses
import itertools
import math
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

from probemark import tuning
from probemark.inputs.aiming.places import Place, is_resizable, literals, places
from probemark.inputs.aiming.sizes import long_texts
from probemark.inputs.clues.clues import EditClues, Row
from probemark.inputs.recipes.derived import derived
from probemark.inputs.recipes.recipe import Form, Guesswork, Name, Node, Shape, replaced, walk
from probemark.inputs.recipes.shapes import within_bounds

NUMBERS = (int, float, Decimal)
INSERTIONS: tuple[Callable[[Any, Any], Any], ...] = (
    lambda text, piece: text + piece,
    lambda text, piece: text[:-1] + piece,
    lambda text, piece: _up_to_first_mark(text) + piece,
    lambda text, piece: piece,
    lambda text, piece: text[: (len(text) + 1) // 2] + piece + (text[(len(text) + 1) // 2 :] or text),
    lambda text, piece: piece + text,
    lambda text, piece: piece + text[1:],
)
FRACTION = re.compile(r"(?<=[0-9]\.)[0-9]+")
FRESH_COPIES = {int: "$a('$0')", float: "$a('$0')", str: "''.join($a($0))"}


def with_row(case: Node, row: Row) -> Iterator[Node]:
    """Cases that hold a row's values: all at once in their order, from each place on, and then each alone."""
    leaves = sorted(literals(case, str, bytes, *NUMBERS)[: tuning.MOST_AIMED_PLACES], key=lambda place: place[0])
    for start in range(len(leaves)):
        for values in (row, row[1::-1]):
            yield _filled(case, leaves[start:], list(values))
    for value, leaf in itertools.product(row, leaves):
        yield _filled(case, [leaf], [value])


def _filled(case: Node, leaves: list[Place], values: list[Any]) -> Node:
    """The case with each leaf holding the first of the values that suits it and is still unused."""
    for path, node in leaves:
        for value in values:
            converted = _converted(value, type(node.value))
            if converted is not None and within_bounds(node.shape, converted):
                case = replaced(case, path, node.holding(converted))
                values.remove(value)
                break
    return case


def _converted(value: Any, kind: type) -> Any:
    """A value as one of this type, or None if it is of another sort."""
    if type(value) is kind:
        return value
    if kind in (float, Decimal) and type(value) in NUMBERS:
        return kind(str(value))
    return value.encode(errors="replace") if kind is bytes and isinstance(value, str) else None


def with_characters(case: Node, pieces: list[str]) -> Iterator[Node]:
    """Cases in which a text is one of the pieces, or has it at its end, at its start, inside, or for a character."""
    leaves = literals(case, str, bytes)[: tuning.MOST_AIMED_PLACES]
    for insert, (path, node), piece in itertools.product(INSERTIONS, leaves, pieces):
        value = insert(node.value, _converted(piece, type(node.value)))
        if value != node.value and within_bounds(node.shape, value):
            yield replaced(case, path, node.holding(value))


def _up_to_first_mark(text: Any) -> Any:
    """The start of a text, which may be a prefix that the code asks for, as in `ID-` or `file:`."""
    marks = (index for index in range(len(text)) if not text[index : index + 1].isalnum())
    return text[: next(marks, 0) + 1]


def with_inexact_fractions(case: Node, scales: list[int]) -> Iterator[Node]:
    """Cases with a fraction that a float cannot scale exactly (`0.29 * 100` is below 29), as a number or in a text."""
    for scale, (path, node) in itertools.product(scales, literals(case, float, str)[: tuning.MOST_AIMED_PLACES]):
        inexact = (units for units in range(1, 2000) if int(units / scale * scale) != units)
        for units in itertools.islice(inexact, 2):
            written = f"{Decimal(units) / scale:f}"
            value: Any = units / scale
            if isinstance(node.value, str):
                value = FRACTION.sub(written.partition(".")[2], node.value) if FRACTION.search(node.value) else written
            if within_bounds(node.shape, value):
                yield replaced(case, path, node.holding(value))


def at_field_bounds(case: Node, clues: EditClues) -> Iterator[Node]:
    """Cases with a model's field at and around its bounds in either version. The model itself refuses what it must."""
    for path, node in places(case):
        if not (node.slot and node.slot.is_validated):
            continue
        bounds = [limit for shape in (node.slot, node.shape) if shape for _, limit in shape.bounds]
        limits = dict.fromkeys([*clues.numbers[: tuning.MOST_SIZES], *bounds])
        unbounded = dataclasses.replace(node, shape=node.shape and dataclasses.replace(node.shape, bounds=()))
        for limit, step in itertools.product(limits, (0, 1, -1)):
            if (edge := _of_size(unbounded, limit + step)) is not None:
                yield replaced(case, path, edge)


def _of_size(node: Node, size: float) -> Node | None:
    """A number with this value, or a text or a list of this length. None if there is no such thing."""
    if node.kind == "literal" and type(node.value) in NUMBERS:
        with contextlib.suppress(ArithmeticError, ValueError):
            return node.holding(int(size) if type(node.value) is int else _converted(size, type(node.value)))
    if not 0 <= size <= tuning.LARGEST_SIZE:
        return None
    if node.kind == "literal" and isinstance(node.value, str | bytes):
        return next(long_texts(node, int(size)))
    is_short_list = node.kind == "list" and size <= tuning.LONGEST_CONTAINER
    return node.having(node.children[:1] * int(size)) if is_short_list else None


def with_ties(case: Node) -> Iterator[Node]:
    """Cases with two items that are equal but for one part, so that a key may rank them alike."""
    for path, node in places(case):
        if is_resizable(node) and node.children and within_bounds(node.shape, (None, None)):
            item = node.children[0]
            for inner, leaf in literals(node.having([item]), str, *NUMBERS)[: tuning.MOST_AIMED_PLACES]:
                for value in _lookalikes(leaf.value):
                    if value != leaf.value and within_bounds(leaf.shape, value):
                        twin = replaced(item, inner[1:], leaf.holding(value))
                        yield from (replaced(case, path, node.having(both)) for both in ([item, twin], [twin, item]))


def _lookalikes(value: Any) -> tuple[Any, ...]:
    """Other values with the same length, the same letters or the same size."""
    if isinstance(value, str):
        return value[:-1] + ("c" if value.endswith("b") else "b"), value.swapcase()
    return value + 1, -value


def with_equal_copies(case: Node) -> Iterator[Node]:
    """Cases with a value that equals a constant, or another value, and is not the same object."""
    leaves = literals(case, *FRESH_COPIES)[: tuning.MOST_AIMED_PLACES]
    for path, node in leaves:
        yield replaced(case, path, _fresh_copy(node))
    for (first_path, first), (path, node) in itertools.permutations(leaves, 2):
        value = "ab" if isinstance(node.value, str) else type(node.value)(1000)  # Python shares shorter ones.
        if type(first.value) is type(node.value) and all(within_bounds(item.shape, value) for item in (first, node)):
            yield replaced(replaced(case, first_path, first.holding(value)), path, _fresh_copy(node.holding(value)))
    compound = [(path, node) for path, node in places(case) if node.slot and node.children]
    for (_, first), (path, node) in itertools.permutations(compound[: tuning.MOST_AIMED_PLACES], 2):
        if first.shape and node.shape and _outline(first.shape) == _outline(node.shape):
            yield replaced(case, path, first.placed(node.slot))


def _outline(shape: Shape) -> tuple[Any, ...]:
    return (shape.kind, shape.name, shape.keys, shape.bounds, *map(_outline, shape.of))


def _fresh_copy(node: Node) -> Node:
    kind = type(node.value)
    if kind is not str and not abs(node.value) < 10**9:  # It is not written as digits alone.
        return node
    maker = Name("builtins", "list" if kind is str else kind.__name__)
    count = Node("literal", node.value, (), Shape("choice"))
    return derived(node, Form(FRESH_COPIES[kind], (maker,)), [count])


def with_nan(case: Node) -> Iterator[Node]:
    """Cases with `nan` in place of one number, unless that is known to be an integer."""
    for path, node in literals(case, int, float)[: tuning.MOST_AIMED_PLACES]:
        is_guessed = node.shape is not None and node.shape.guesswork > Guesswork.STATED
        if (is_guessed or isinstance(node.value, float)) and within_bounds(node.shape, math.nan):
            yield replaced(case, path, node.holding(math.nan))


def with_missing_values(case: Node) -> Iterator[Node]:
    """Cases in which a pandas table or series has a row with a missing value, first or last."""
    for path, node in walk(case):
        is_table = node.kind == "form" and any(name.module == "pandas" for name in node.value.names)
        rows = node.children[0] if is_table and node.children else None
        if rows is None or rows.kind != "list" or not rows.children:
            continue
        row = rows.children[0]
        for inner, cell in literals(rows.having([row]), str, int, float):
            missing = None if isinstance(cell.value, str) else math.nan
            gap = replaced(row, inner[1:], Node("literal", missing, (), Shape("choice", guesswork=Guesswork.GUESSED)))
            for items in ([gap, row, row], [*rows.children, gap]):
                yield replaced(case, (*path, 0), rows.having(items))


def with_each_last_digit(case: Node) -> Iterator[Node]:
    """Cases in which a code ends in each digit in turn. If that is a check digit, one of them is valid."""
    for path, node in literals(case, str)[: tuning.MOST_AIMED_PLACES]:
        if sum(map(str.isdigit, node.value)) >= tuning.FEWEST_DIGITS_IN_CODE:
            yield from (replaced(case, path, node.holding(node.value[:-1] + last)) for last in "0123456789X")
