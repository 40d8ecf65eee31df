"""Parses source as Python would read it, and says when two pieces of code differ in more than their formatting."""

import ast
import codecs
import contextlib
import io
import operator
import sys
import threading
import tokenize
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from probemark.source.parsing.newer_syntax import parse_newer
from probemark.source.parsing.reparse import reparse

LARGEST_SOURCE = 2 << 20
# Walks over a tree recurse, a few frames for each level. Each `elif` and each `+` is a level.
DEEPEST_CODE = 150
TOO_DEEP = f"the code is nested more than {DEEPEST_CODE} levels deep"
COSMETIC_FIELDS = frozenset({"kind", "type_comment", "ctx"})
HINTS = frozenset({"annotation", "returns", "type_params"})
BLOCKS = frozenset({"body", "orelse", "finalbody", "handlers", "cases"})
ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
}  # fmt: skip


@dataclass
class Unparsable(Exception):
    """Source that cannot be read: it has a syntax error or, with `past_limit`, is too large or too deep."""

    line: int
    text: str
    past_limit: bool = False

    def explain(self, file: str, of_cell: str = "") -> str:
        if self.past_limit:
            return f"{file} is not checked: {self.text}. Split it, or list it under exclude in [tool.probemark]."
        return f"{file} does not parse: {self.text} (line {self.line}{of_cell}). Correct that and save again."


def parse(
    source: bytes, python: str | None = None, earlier: tuple[list[str], ast.Module] | None = None
) -> tuple[ast.Module, str]:
    """The syntax tree and the decoded text of a file. Raises `Unparsable`.

    `python` is the interpreter of a trusted project, which is asked about syntax that ours does not know.
    `earlier` are the lines and the tree of a similar text, with which it shares what it can.
    """
    if len(source) > LARGEST_SOURCE:
        raise Unparsable(1, f"the file is larger than {LARGEST_SOURCE >> 20} MB", past_limit=True)
    if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise Unparsable(1, "the file is saved as UTF-16 or UTF-32, which Python does not read")
    try:
        with warnings.catch_warnings(action="ignore"):
            text = decode(source)
            trees = reparse(text.split("\n"), *earlier) if earlier else None
            tree, new = trees or (parse_text(text, python),) * 2
    except SyntaxError as error:
        raise Unparsable(error.lineno or 1, error.msg) from None
    except UnicodeDecodeError as error:
        line = source.count(b"\n", 0, error.start) + 1
        raise Unparsable(line, f"the file is not valid {error.encoding} and names no other encoding") from None
    except (ValueError, LookupError) as error:
        raise Unparsable(1, str(error)) from None
    except (RecursionError, MemoryError):
        raise Unparsable(1, TOO_DEEP, past_limit=True) from None
    if deepest := _too_deep_line(new):
        raise Unparsable(deepest, TOO_DEEP, past_limit=True)
    return tree, text


def _too_deep_line(tree: ast.Module) -> int | None:
    """A line on which code is nested more than `DEEPEST_CODE` levels deep, or None."""
    level: list[Any] = [tree]
    for left in range(DEEPEST_CODE, -1, -1):
        children: list[Any] = [child for node in level for child in ast.iter_child_nodes(node)]
        # A level takes at least a character, so what fits on a short line need not be walked.
        level = [
            node
            for node in children
            if not hasattr(node, "lineno")
            or node.lineno < node.end_lineno
            or node.end_col_offset - node.col_offset > left
        ]
        if not level:
            return None
    return next((node.lineno for node in level if hasattr(node, "lineno")), 1)


def parse_text(text: str, python: str | None = None) -> ast.Module:
    """`ast.parse`, falling back on the interpreter `python` for syntax that is newer than ours."""
    try:
        return ast.parse(text)
    except SyntaxError:
        if tree := parse_newer(text, python):
            return tree
        raise


def parse_in_one_thread_at_a_time() -> None:
    """Early releases of Python 3.11 and 3.12 raise SystemError in `ast.parse` if another thread parses meanwhile."""
    lock, parse_freely = threading.RLock(), ast.parse

    def parse_alone(*arguments: Any, **keywords: Any) -> Any:
        with lock:
            return parse_freely(*arguments, **keywords)

    if sys.version_info < (3, 12, 2):
        vars(ast)["parse"] = parse_alone


def decode(source: bytes) -> str:
    """A source file's text with plain line ends, so that splitting at them counts lines as Python does."""
    plain = source.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return plain.decode(tokenize.detect_encoding(io.BytesIO(plain).readline)[0])


def fingerprint(node: Any, without: frozenset[str] = COSMETIC_FIELDS) -> Any:
    """A hashable value that is equal for code which differs only in comments, docstrings and formatting."""
    if isinstance(node, ast.Constant):
        return hex(node.value) if type(node.value) is int else repr(node.value)
    if isinstance(node, ast.AST):
        parts = (fingerprint(getattr(node, name, None), without) for name in node._fields if name not in without)
        return (type(node).__name__, *parts)
    if isinstance(node, list):
        return tuple(fingerprint(item, without) for item in node if not _is_docstring(item))
    return node


def header_fingerprint(node: ast.AST) -> Any:
    """The fingerprint of a statement without its nested blocks and its type hints."""
    without = COSMETIC_FIELDS | HINTS
    fields = (name for name in node._fields if name not in without and name not in BLOCKS and name != "simple")
    return (type(node).__name__, *(fingerprint(getattr(node, name, None), without) for name in fields))


def hints_fingerprint(node: ast.AST) -> Any:
    """The fingerprint of a function's parameters with their hints, and of what it returns."""
    return fingerprint([getattr(node, "args", None), getattr(node, "returns", None)])


def dotted_name(node: ast.AST) -> tuple[str, ...] | None:
    """`("a", "b")` for the expression `a.b`. None for anything but a name or a chain of attributes on one."""
    if isinstance(node, ast.Name):
        return (node.id,)
    if isinstance(node, ast.Attribute) and (start := dotted_name(node.value)):
        return (*start, node.attr)
    return None


def literal_number(node: ast.AST) -> int | float | None:
    """The value of a number, or of plain arithmetic on numbers such as `-1` and `60 * 60`. None for anything else."""
    match node:
        case ast.Constant(int() | float() as value) if not isinstance(value, bool):
            return value
        case ast.UnaryOp(ast.USub(), operand) if (inner := literal_number(operand)) is not None:
            return -inner
        case ast.BinOp(left, sign, right) if type(sign) in ARITHMETIC:
            first, second = literal_number(left), literal_number(right)
            is_explosive = isinstance(sign, ast.Pow | ast.LShift) and not (
                0 <= (second or 0) <= 128 and abs(first or 0) <= 1024
            )
            if first is not None and second is not None and not is_explosive:
                with contextlib.suppress(ArithmeticError, TypeError):
                    found = ARITHMETIC[type(sign)](first, second)
                    return found if isinstance(found, int | float) else None
    return None


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
