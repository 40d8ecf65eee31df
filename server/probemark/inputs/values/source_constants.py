"""The values that the code around a target mentions: literals, constants, patterns, and caught exceptions."""

import ast
import contextlib
import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from random import Random
from typing import Any

from probemark import tuning
from probemark.inputs.recipes.literals import COMPILE, KINDS
from probemark.inputs.recipes.recipe import Name, Node, literal, walk
from probemark.inputs.values.patterns import LOOKS_LIKE_A_PATTERN, TIME_FORMAT, pattern_in
from probemark.source.syntax import BLOCKS, HINTS, dotted_name

EDITED, OWN, NEARBY = 0, 1, 2  # The tiers: in the edit, in the target, and in code near it.
LONGEST_TEXT = 300
QUOTED = re.compile(r"""(?<!\w)(?:'([^'\n]{1,120})'|"([^"\n]{1,120})"|``([^`\n]{1,60})``)""")
NUMBER = re.compile(r"-?\d{1,30}(\.\d{1,12})?")
LOG_METHODS = frozenset({"debug", "info", "warning", "warn", "error", "exception", "critical"})
# The characters on which a method of `str` does more than its obvious replacement.
TRICKY_CHARACTERS = {
    "splitlines": "\r\x0c\u2028", "split": "\t\r\xa0", "strip": "\t\r\xa0", "lstrip": "\t\r\xa0", "rstrip": "\t\r\xa0",
    "isspace": "\t\r\xa0", "isdigit": "²٣", "isdecimal": "²٣", "isnumeric": "²½", "isalpha": "é_", "isalnum": "é_",
    "casefold": "ß",
}  # fmt: skip
FOLDED: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
}  # fmt: skip
Resolve = Callable[[tuple[str, ...]], Name | None]  # Says where a dotted name can be imported from.


class SourceConstants:
    """Values from the source, by kind ("number", "text", "pattern" and so on) and by how near the edit they are."""

    def __init__(self) -> None:
        self._tiers: dict[str, tuple[list[Any], ...]] = {}
        self._known: set[tuple[str, int, type, Any]] = set()
        self.words: set[str] = set()  # Names and attributes, which say what the code cares about.

    def has(self, kind: str) -> bool:
        return kind in self._tiers

    def pick(self, kind: str, rng: Random, default: Any = None) -> Any:
        """A random value of this kind, or `default` if there is none."""
        tiers = self._tiers.get(kind)
        if tiers is None:
            return default
        weights = [weight if tier else 0 for weight, tier in zip(tuning.CONSTANT_TIER_WEIGHTS, tiers, strict=True)]
        return rng.choice(rng.choices(tiers, weights)[0])

    def closest(self, kind: str, most: int) -> list[Any]:
        """Up to `most` values of this kind, those nearest to the edit first."""
        return [value for tier in self._tiers.get(kind, ()) for value in tier][:most]

    def tier_of(self, kind: str, value: Any) -> int | None:
        """How near the edit a value is mentioned. None if it is not."""
        return next((tier for tier in (EDITED, OWN, NEARBY) if (kind, tier, type(value), value) in self._known), None)

    def _store(self, kind: str, value: Any, tier: int) -> None:
        """Keeps a value once for its kind and tier."""
        key = (kind, tier, type(value), value)
        if key not in self._known:
            self._known.add(key)
            self._tiers.setdefault(kind, ([], [], []))[tier].append(value)

    def add(self, value: Any, tier: int) -> None:
        """Adds a number, a text or a date. Other values are ignored."""
        kind = KINDS.get(type(value))
        if kind in ("int", "float", "decimal", "fraction"):
            if not isinstance(value, float | Decimal) or Decimal(value).is_finite():
                self._store("number", value, tier)
        elif kind in ("str", "bytes"):
            self._add_text(value if kind == "str" else value.decode("latin-1"), tier)
        elif kind in ("date", "datetime", "time", "timedelta"):
            self._store(kind, value, tier)

    def add_node(self, node: Node, tier: int) -> None:
        """Adds the plain values and patterns inside a value that was seen at run time, and the lengths of its lists."""
        if node.kind == "form" and node.value.names == (COMPILE,):
            self._add_pattern(node, tier)
        elif node.kind == "literal":
            self.add(node.value, tier)
        else:
            for child in node.children:
                self.add_node(child, tier)
            if node.kind in ("list", "tuple") and node.children:
                self.add(len(node.children), NEARBY)

    def add_example(self, node: Node, tier: int) -> None:
        """Adds the texts inside an argument that a test or a docstring passes, as samples."""
        for _, inner in walk(node):
            if inner.kind == "literal" and isinstance(inner.value, str) and len(inner.value) > 2:
                self._store("sample", inner.value, tier)

    def add_code(self, node: Any, tier: int, resolve: Resolve, deep: bool = True) -> None:
        """Adds what a syntax tree mentions. Without `deep`, the blocks of a compound statement are left out."""
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            for groups in QUOTED.findall(str(node.value.value))[:60]:
                self._store("sample", "".join(groups), max(tier, OWN))
            return
        is_call = isinstance(node, ast.Call)
        if isinstance(node, ast.Constant | ast.BinOp | ast.UnaryOp) and (value := fold(node)) is not None:
            self.add(value, tier)
        elif isinstance(node, ast.Name | ast.Attribute):
            self.words.add(node.id if isinstance(node, ast.Name) else node.attr)
            if tier == EDITED:
                for character in TRICKY_CHARACTERS.get(getattr(node, "attr", ""), ""):
                    self.add(character, OWN)
        elif isinstance(node, ast.ExceptHandler) and node.type:
            for caught in getattr(node.type, "elts", [node.type]):
                if (chain := dotted_name(caught)) and (error := resolve(chain)):
                    self._store("exception", error, tier)
        elif isinstance(node, ast.Raise) or (is_call and getattr(node.func, "attr", "") in LOG_METHODS):
            return  # Messages are for people.
        elif is_call and getattr(node.func, "attr", "") in ("execute", "executemany") and node.args:
            for part in (node.func, *(node.args[1:] if isinstance(node.args[0], ast.Constant) else node.args)):
                self.add_code(part, tier, resolve)
            return  # SQL is no value for an argument.
        elif is_call and (dotted_name(node.func) or ("",))[0] == "re" and node.args:
            self._add_pattern(literal(fold(node.args[0])), tier)
        for name, value in ast.iter_fields(node):
            if name not in HINTS and (deep or name not in BLOCKS or isinstance(node, ast.expr)):
                for child in value if isinstance(value, list) else (value,):
                    if isinstance(child, ast.AST) and child._fields:
                        self.add_code(child, tier, resolve)

    def _add_text(self, text: str, tier: int) -> None:
        """Adds a text, and also as a pattern, time format, number or separator if it looks like one."""
        if LOOKS_LIKE_A_PATTERN.search(text):
            self._add_pattern(literal(text), tier)
        if len(text) > LONGEST_TEXT or (tier == NEARBY and text.count(" ") > 3):
            return
        self._store("text", text, tier)
        if TIME_FORMAT.search(text):
            self._store("time format", text, tier)
        elif NUMBER.fullmatch(text):
            self._store("number", Decimal(text) if "." in text else int(text), tier)
        elif 0 < len(text) <= 3 and not text.isalnum():
            self._store("separator", text, tier)

    def _add_pattern(self, node: Node, tier: int) -> None:
        if (parsed := pattern_in(node)) is not None:
            self._store("pattern", parsed, tier)


def fold(node: ast.AST) -> Any:
    """The value of constant arithmetic such as `-1` or `1 << 20`; None for anything else."""
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        value = fold(node.operand)
        return -value if isinstance(value, int | float) else None
    if isinstance(node, ast.BinOp) and type(node.op) in FOLDED:
        left, right = fold(node.left), fold(node.right)
        if isinstance(left, int | float) and isinstance(right, int | float):
            explosive = isinstance(node.op, ast.Pow | ast.LShift) and (abs(right) > 400 or abs(left) > 1 << 20)
            with contextlib.suppress(ArithmeticError, TypeError, ValueError):
                value = None if explosive else FOLDED[type(node.op)](left, right)
                return value if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)) else None
        elif isinstance(node.op, ast.Add) and isinstance(left, str) and isinstance(right, str):
            return left + right
    return None
