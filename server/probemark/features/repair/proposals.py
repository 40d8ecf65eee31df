"""Proposes edits of single tokens, and the undoing of hunks. It runs nothing, and has no opinion on which is right."""

import ast
import contextlib
import dataclasses
import difflib
import math
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any

from probemark import tuning
from probemark.analysis.graph import Symbol
from probemark.features.repair.edits import (
    EditKind,
    SourceEdit,
    between,
    end_of,
    replace,
    smallest_first,
    splice,
    start_of,
    text_of,
    written,
)  # fmt: skip
from probemark.source.outline import Unit
from probemark.source.version import Version

SIGNS: dict[type, str] = {
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=", ast.In: "in",
    ast.NotIn: "not in", ast.Is: "is", ast.IsNot: "is not", ast.And: "and", ast.Or: "or", ast.Add: "+", ast.Sub: "-",
    ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.LShift: "<<", ast.RShift: ">>",
    ast.BitAnd: "&", ast.BitOr: "|",
}  # fmt: skip
# The likeliest slip first.
OTHER_SIGNS = {
    "<": "<=,>,>=,==,!=", "<=": "<,>=,>,==", ">": ">=,<,<=,==,!=", ">=": ">,<=,<,==", "==": "!=,>=,<=,>,<",
    "!=": "==,>,<", "in": "not in", "not in": "in", "is": "is not", "is not": "is", "and": "or", "or": "and",
    "+": "-,*", "-": "+", "*": "/,//,+", "/": "//,*", "//": "/,%,*", "%": "//", "<<": ">>", ">>": "<<", "&": "|",
    "|": "&",
}  # fmt: skip
TWINS = {"min": "max", "any": "all", "floor": "ceil", "lower": "upper", "lstrip": "rstrip", "startswith": "endswith"}
TWINS |= {after: before for before, after in TWINS.items()}
WORD = re.compile(r"\w+|[<>=!]+|.")


@dataclasses.dataclass(frozen=True)
class Clues:
    """Where other constants can come from."""

    values: Sequence[Any] = ()  # Numbers and texts that may belong in the code. Integers are also tried off by one.
    misses: Sequence[tuple[Any, Any]] = ()  # A result, and what it should have been.


def token_edits(unit: Unit, clues: Clues, lines: Container[int] | None = None) -> list[SourceEdit]:
    """Another operator or constant in a function or an assignment, smallest first. `lines` says where to look."""
    nodes = list(_behavior_nodes(unit.node))
    own = [value for node in nodes if (value := _constant(node)) is not None]
    found: list[SourceEdit] = []
    for node in (node for node in nodes if lines is None or getattr(node, "lineno", 0) in lines):
        found += _operator_edits(unit, node)
        if (value := _constant(node)) is not None:
            others = _other_constants(value, own, clues)
            like = text_of(unit, node)
            found += (replace(unit, node, written(unit, new, like), size) for new, size in others if new != value)
    return smallest_first(found)


def restorations(old: Version, symbol: Symbol, unit: Unit) -> list[SourceEdit]:
    """Edits that each take back one word, one line, one hunk, or all, of what differs from the old definition."""
    outline = old.outline(symbol.file)
    baseline = outline.definition(symbol.name) if outline else None
    if baseline is None:
        return []
    now, before, top = unit.text.split("\n"), baseline.text.split("\n"), unit.first_line
    matcher = difflib.SequenceMatcher(None, now, before, autojunk=False)
    hunks = [span for tag, *span in matcher.get_opcodes() if tag != "equal"]
    singles = [[a + n, a + n + 1, c + n, c + n + 1] for a, b, c, d in hunks if b - a == d - c for n in range(b - a)]
    found = [edit for a, _, c, _ in singles for edit in _restored_words(top + a, now[a], before[c])]
    whole = [[hunks[0][0], hunks[-1][1], hunks[0][2], hunks[-1][3]]] if hunks else []
    for a, b, c, d in (*singles, *hunks, *whole):
        kind: EditKind = "restore" if d > c else "remove"
        quoted, size = " ".join(line.strip() for line in before[c:d]), 0.5 + max(b - a, d - c) / 10
        found.append(SourceEdit(top + a, top + b - 1, tuple(before[c:d]), kind, (quoted,), size))
    return smallest_first(found)


def _restored_words(line: int, now: str, before: str) -> Iterator[SourceEdit]:
    ours, theirs = WORD.findall(now), WORD.findall(before)
    spans = [span for tag, *span in difflib.SequenceMatcher(None, ours, theirs).get_opcodes() if tag != "equal"]
    if len(spans) > 1:
        for a, b, c, d in spans:
            text = "".join([*ours[:a], *theirs[c:d], *ours[b:]])
            yield SourceEdit(line, line, (text,), "restore-part", (text.strip(),), 0.5)


def _behavior_nodes(node: ast.AST) -> Iterator[Any]:
    """The nodes below one, without hints, docstrings, decorators and error messages. A negative number is one node."""
    yield node
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if not (is_docstring or isinstance(node, ast.Raise) or _constant(node) is not None):
        for name, value in ast.iter_fields(node):
            if name not in ("annotation", "returns", "decorator_list", "msg"):
                children = value if isinstance(value, list) else [value]
                # Before Python 3.12, only the code of an f-string has true positions, and only on one line.
                if isinstance(node, ast.JoinedStr):
                    is_placed = node.lineno == node.end_lineno
                    children = [item for item in children if is_placed and isinstance(item, ast.FormattedValue)]
                for child in children:
                    if isinstance(child, ast.AST):
                        yield from _behavior_nodes(child)


def _constant(node: ast.AST) -> Any:
    match node:
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
            return -value
        case ast.Constant(int() | float() | str() as value):
            return value
    return None


def _operator_edits(unit: Unit, node: Any) -> Iterator[SourceEdit]:
    gaps: Iterable[tuple[Any, Any, Any]] = ()
    match node:
        case ast.Compare(left, operators, rest):
            gaps = zip([left, *rest], operators, rest, strict=False)
        case ast.BoolOp(operator, values):
            gaps = zip(values, [operator] * len(values), values[1:], strict=False)
        case ast.BinOp(left, operator, right) | ast.AugAssign(left, operator, right):
            gaps = [(left, operator, right)]
        case ast.UnaryOp(ast.Not()):
            yield replace(unit, node, text_of(unit, node).removeprefix("not").lstrip(), 1.4)
        case ast.If(test) | ast.While(test) | ast.IfExp(test) if isinstance(test, ast.Name | ast.Call | ast.Attribute):
            yield replace(unit, test, f"not {text_of(unit, test)}", 1.5)
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name) as callee) if name in TWINS:
            yield replace(unit, callee, text_of(unit, callee).removesuffix(name) + TWINS[name], 1.3)
    for left, operator, right in gaps:
        sign, gap = SIGNS.get(type(operator), ""), between(unit, end_of(left), start_of(right))
        found = re.match(rf"((?:[\s)\\]|#.*\n)*){re.escape(sign)}", gap)
        if sign and found:
            for rank, other in enumerate(OTHER_SIGNS[sign].split(",")):
                edit = splice(unit, end_of(left), start_of(right), found[1] + other + gap[found.end() :], 1 + rank / 5)
                yield dataclasses.replace(edit, kind="operator", quoted=(sign, other, text_of(unit, node)))


def _other_constants(value: Any, own: list[Any], clues: Clues) -> Iterator[tuple[Any, float]]:
    if isinstance(value, bool):
        yield not value, 1.1
    elif isinstance(value, str):
        yield from ((text, 1.2) for got, wanted in clues.misses for text in _mended_texts(value, got, wanted))
        texts = dict.fromkeys(item for item in (*clues.values, *own) if isinstance(item, str) and len(item) < 40)
        yield from ((text, 1.6) for text in list(texts)[: tuning.MOST_BORROWED_VALUES])
        with contextlib.suppress(ValueError):  # As in `Decimal("0.15")`.
            yield from ((str(number), size) for number, size in _other_constants(float(value), [], clues))
    else:
        for number, size in _other_numbers(value, own, clues):
            if abs(number) < 1e18 and (isinstance(value, float) or number == int(number)):
                yield (float(f"{number:.12g}") if isinstance(value, float) else int(number)), size


def _other_numbers(value: Any, own: list[Any], clues: Clues) -> Iterator[tuple[Any, float]]:
    if not abs(value) < 1e18:
        return
    yield from ((number, 1.1) for number in (value + 1, value - 1))
    for got, wanted in ((got, wanted) for got, wanted in clues.misses if _is_number(got) and _is_number(wanted)):
        yield from ((number, 1.3) for number in (value + wanted - got, value + got - wanted))
        yield from ((value * a / b, 1.3) for a, b in ((wanted, got), (got, wanted)) if b)
    yield from ((number, 1.4) for number in (0, 1, -value, value * 2, value / 2, value * 10, value / 10))
    given, near = (
        list(dict.fromkeys(filter(_is_number, items)))[: tuning.MOST_BORROWED_VALUES] for items in (clues.values, own)
    )
    yield from ((number, 1.5) for number in (*given, *near, value + 2, value - 2))
    yield from ((number + step, 1.7) for number in given if isinstance(number, int) for step in (-1, 1))
    yield from ((value + step, 1.8) for distance in (3, 4, 5) for step in (distance, -distance))
    yield from ((number, 1.9) for number in range(2, 13))


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e18 and math.isfinite(value)


def _mended_texts(text: str, got: Any, wanted: Any) -> Iterator[str]:
    """If the text shows in the result, what stands in its place in the result that was wanted."""
    if isinstance(got, str) and isinstance(wanted, str) and text and text in got and got.count(text) < 9:
        first, *rest = map(re.escape, got.split(text))
        if found := re.fullmatch(first + "(.*?)" + r"(?:\1)".join(rest), wanted, re.DOTALL):
            yield found[1]
