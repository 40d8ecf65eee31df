"""Proposes edits that keep a call from failing as it did: a default, a guard, an early return, a name put right."""

import ast
import builtins
import difflib
import re
from collections.abc import Iterator, Sequence
from typing import Any

from probemark import tuning
from probemark.features.repair.edits import SourceEdit, indent_of, replace, smallest_first, text_of, written
from probemark.features.repair.trace import names_read, own_nodes, statement_at
from probemark.inputs.recipes.recipe import Shape
from probemark.inputs.recipes.shapes import options_of
from probemark.phrases import clip
from probemark.protocol.observation import Failure, LineTrace, Observation
from probemark.protocol.sites import FUNCTIONS
from probemark.source.outline import Unit

EMPTY = {
    "str": '""', "int": "0", "float": "0.0", "bool": "False", "bytes": 'b""', "list": "[]", "sequence": "[]",
    "iterable": "[]", "dict": "{}", "set": "set()", "tuple": "()", "number": "0", "none": "None",
}  # fmt: skip
DEFAULTS = ('""', "0", "[]", "{}")
FALSY = frozenset({"''", "b''", "0", "0.0", "[]", "{}", "()", "set()", "None", "False"})
PRIMARY = (ast.Name, ast.Attribute, ast.Call, ast.Subscript)
FRESH_NAMES = ("found", "found_value", "found_value_")
OPPOSITES = {" is None": " is not None", " == ": " != ", " not in ": " in ", " <= ": " > ", " < ": " >= "}


def guard_edits(unit: Unit, seen: Observation, returns: Shape | None, answers: Sequence[str]) -> list[SourceEdit]:
    """The edits for a traced run, smallest first. `answers` are statements that are known to be right for it."""
    if not seen.trace or not seen.trace.lines:
        return []
    found = _FailingStatement(unit, seen.trace, seen.failure or Failure(""), returns, answers)
    if found.statement is None:
        return []
    return smallest_first([*found.names(), *found.defaults(), *found.guards()] if seen.failure else found.results())


class _FailingStatement:
    """The statement of the function at which the call went wrong, and the values there. Each method yields edits."""

    def __init__(
        self, unit: Unit, trace: LineTrace, failure: Failure, returns: Shape | None, answers: Sequence[str]
    ) -> None:
        self._unit, self._error, self._text, node = unit, failure.error, failure.text, unit.node
        calls = {call.number: call for call in trace.calls}
        home = next((call for call in trace.calls if (call.function, call.line) == (node.name, unit.first_line)), None)
        in_file = (item for item in trace.failed or trace.lines if home and calls[item.call].path == home.path)
        places = [place for place in in_file if node.lineno <= place.line <= node.end_lineno]
        self.statement: Any = statement_at(node, places[-1].line) if places else None
        if home is None or self.statement is None:
            return
        self._values, self._arguments = calls[places[-1].call].variables, home.arguments
        self._nodes = own_nodes(self.statement, places[-1].span)
        self._parents = {child: item for item in ast.walk(node) for child in ast.iter_child_nodes(item)}
        lines = {item.line for item in trace.lines if item.call == home.number}
        self._earlier = [item for item in self._parents if isinstance(item, ast.If) and item.lineno in lines]
        # Statements that leave the function, each with what it adds to an edit's size.
        self._exits = [(answer, -0.5) for answer in answers] + list(self._ways_out(returns))

    def names(self) -> Iterator[SourceEdit]:
        """A misspelt name, or a value of the wrong type."""
        missing = re.search(r"(?:'(\w+)' object has no attribute|name) '(\w+)'", self._text)
        kind = getattr(builtins, missing[1] or "", None) if missing else None
        known = dir(kind) if kind else [*self._values, *self._unit.outline.names, *dir(builtins)]
        words = {name.rpartition(".")[2] for name in known}
        for node in self._nodes:
            if missing and missing[2] == (getattr(node, "attr", None) or getattr(node, "id", None)):
                for rank, word in enumerate(difflib.get_close_matches(missing[2], words - {missing[2]}, 3, 0.7)):
                    yield replace(self._unit, node, self._source(node).removesuffix(missing[2]) + word, 0.9 + rank / 10)
        if self._error in ("TypeError", "AttributeError") and "NoneType" not in self._text:
            for node in (node for node in self._nodes if isinstance(node, PRIMARY) and self._is_value(node)):
                for rank, name in enumerate(("str", "int", "list", "float")):
                    yield replace(self._unit, node, f"{name}({self._source(node)})", 2.2 + rank / 10)

    def defaults(self) -> Iterator[SourceEdit]:
        for node in self._maybe_none():
            text, parent = self._source(node), self._parents[node]
            is_bare = isinstance(parent, ast.Call | ast.For | ast.comprehension | ast.keyword)
            # A limit that is None is no limit rather than 0, so a narrower test comes first.
            size = 2.8 if isinstance(parent, ast.Compare) else 2
            for rank, default in enumerate(map(self._quoted, DEFAULTS)):
                yield from self._with_default(node, default, 1.9 + rank / 50)
                new = f"{text} or {default}" if is_bare else f"({text} or {default})"
                yield replace(self._unit, node, new, size + rank / 50)
        if self._error == "KeyError":
            for node in filter(self._is_read, self._nodes):
                for rank, default in enumerate(map(self._quoted, ("None", *DEFAULTS))):
                    new = f"{self._source(node.value)}.get({self._source(node.slice)}, {default})"
                    yield replace(self._unit, node, new.replace(", None)", ")"), 2 + rank / 50)

    def guards(self) -> Iterator[SourceEdit]:
        statement = self.statement
        while self._unit.outline.lines[statement.lineno - 1].lstrip().startswith("elif"):
            statement = self._parents[statement]
        body = self._unit.node.body
        top = body[0] if ast.get_docstring(self._unit.node) is None else body[:2][-1]
        is_in_loop = any(isinstance(item, ast.For) for item in self._around(statement))
        exits = [*self._exits, ("continue", -0.05)] if is_in_loop else self._exits
        names = names_read(self._nodes, self._values) or names_read(own_nodes(self.statement), self._values)
        here = [*_conditions({name: self._values[name] for name in sorted(names)}), *self._limits()]
        for rank, (condition, complaint) in enumerate(here):
            yield from self._guarded(statement, condition, complaint, exits, 3 + rank / 100)
            yield from self._narrowed([self.statement], condition, 2.6 + rank / 100)
        for rank, (condition, complaint) in enumerate(_conditions(self._arguments)):
            yield from self._guarded(top, condition, complaint, self._exits, 3.05 + rank / 100)
            yield from self._narrowed(self._earlier, condition, 3.7 + rank / 100)
        for node in (node for node in self._maybe_none() if isinstance(node, ast.Call) and statement is self.statement):
            yield from self._hoisted(node, exits)

    def results(self) -> Iterator[SourceEdit]:
        """Another result, for a call that returned None against its hint."""
        unit, statement, last = self._unit, self.statement, self._unit.node.body[-1]
        for leaving, size in [*self._exits, (self._raising(f"{unit.node.name} has no result for these arguments"), 2)]:
            if not isinstance(statement, ast.Return):
                lines = (indent_of(unit, last) + leaving,)
                yield SourceEdit(last.end_lineno + 1, last.end_lineno, lines, "add", (leaving,), 3 + size)
            elif statement.value is None or isinstance(statement.value, ast.Constant):
                yield replace(unit, statement, leaving, 2 + size)
            else:
                value, text = statement.value, self._source(statement.value)
                if leaving.startswith("return ") and isinstance(value, PRIMARY):
                    yield from self._with_default(value, leaving.removeprefix("return "), 1.9 + size)
                    yield replace(unit, value, f"{text} or {leaving.removeprefix('return ')}", 2 + size)
                if isinstance(value, ast.Call):
                    yield from self._hoisted(value, [(leaving, size)])
                else:
                    yield from self._guarded(statement, f"{text} is None", "", [(leaving, size)], 3)

    def _guarded(
        self, at: Any, condition: str, complaint: str, exits: list[tuple[str, float]], size: float
    ) -> Iterator[SourceEdit]:
        """`if condition:` above a statement, with each of the exits, and with a `raise` of the complaint."""
        unit, first = self._unit, at.lineno
        indent = indent_of(unit, at)
        step = indent_of(unit, unit.node.body[0]).removeprefix(indent_of(unit, unit.node)) or "    "
        while self._unit.outline.lines[first - 2].lstrip().startswith("#"):  # A comment stays with its statement.
            first -= 1
        for leaving, more in [*exits, (self._raising(complaint), 2)] if complaint else exits:
            lines = (f"{indent}if {condition}:", f"{indent}{step}{leaving}")
            yield SourceEdit(first, first - 1, lines, "guard", (condition, leaving), size + more)

    def _with_default(self, node: Any, default: str, size: float) -> Iterator[SourceEdit]:
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "get" and len(node.args) == 1:
            yield replace(self._unit, node, f"{self._source(node)[:-1].rstrip().rstrip(',')}, {default})", size)

    def _narrowed(self, statements: list[Any], condition: str, size: float) -> Iterator[SourceEdit]:
        """The tests of these statements, made to settle the condition first."""
        for test in (item.test for item in statements if isinstance(item, ast.If | ast.While)):
            text = f"({self._source(test)})" if isinstance(getattr(test, "op", None), ast.Or) else self._source(test)
            yield replace(self._unit, test, f"{_negated(condition)} and {text}", size)
            yield replace(self._unit, test, f"{condition} or {self._source(test)}", size + 1)

    def _hoisted(self, call: Any, exits: list[tuple[str, float]]) -> Iterator[SourceEdit]:
        """A name for the result of a call, and a guard that tests it."""
        unit, statement, text = self._unit, self.statement, self._source(call)
        name = next((name for name in FRESH_NAMES if not re.search(rf"\b{name}\b", unit.text)), FRESH_NAMES[-1])
        renamed, indent = replace(unit, call, name, 0), indent_of(unit, statement)
        kept = (*unit.outline.lines[statement.lineno - 1 : renamed.first - 1], *renamed.lines)
        for guard in self._guarded(statement, f"{name} is None", f"{clip(text)} gave None", exits, 3.5):
            lines = (*f"{indent}{name} = {text}".split("\n"), *guard.lines, *kept)
            yield SourceEdit(statement.lineno, renamed.last, lines, "name-and-guard", (text, *guard.quoted), guard.size)

    def _ways_out(self, returns: Shape | None) -> Iterator[tuple[str, float]]:
        """What the function does elsewhere when it gives up, and what its hint suggests."""
        own = [node for node in self._parents if isinstance(node, ast.Return | ast.Raise) and self._is_own(node)]
        if any(isinstance(node, ast.Yield | ast.YieldFrom) and self._is_own(node) for node in self._parents):
            yield "return", 0
            return
        kinds = [option.kind for option in options_of(returns)] if returns else []
        if "none" in kinds or not (returns or any(getattr(node, "value", None) for node in own)):
            yield ("return None" if len(kinds) > 1 else "return"), 0
        yield from ((f"return {self._quoted(EMPTY[kind])}", 0.1) for kind in kinds if kind in EMPTY and kind != "none")
        for node in sorted(own, key=lambda node: node.lineno)[: tuning.MOST_GUARD_SUBJECTS]:
            is_fixed = not names_read(own_nodes(node), self._values) and node.lineno == node.end_lineno
            if is_fixed and (getattr(node, "exc", None) or getattr(node, "value", None)):
                yield self._source(node), 0.2

    def _limits(self) -> Iterator[tuple[str, str]]:
        """The conditions under which an index, a key or a division fails."""
        for node in self._nodes:
            if self._is_read(node):
                holder, key = self._source(node.value), self._source(node.slice)
                if self._error == "KeyError":
                    yield f"{key} not in {holder}", f"{key} is not in {holder}"
                elif self._error == "IndexError" and key in ("0", "-1"):
                    yield f"not {holder}", f"{holder} must not be empty"
                elif self._error == "IndexError":
                    too_short = f"< {key.lstrip('-')}" if key.startswith("-") else f"<= {key}"
                    yield f"len({holder}) {too_short}", f"{holder} is too short"
        for node in [*self._nodes, self.statement]:
            is_division = isinstance(getattr(node, "op", None), ast.Div | ast.FloorDiv | ast.Mod)
            if is_division and self._error == "ZeroDivisionError":
                divisor = self._source(node.right if isinstance(node, ast.BinOp) else node.value)
                yield f"{divisor} == 0", f"{divisor} must not be 0"
        wrong = re.match(r"'(\w+)' object has no attribute", self._text)
        if wrong and wrong[1] != "NoneType":
            for name in sorted(names_read(self._nodes, self._values)):
                yield f"isinstance({name}, {wrong[1]})", f"{name} must not be of type {wrong[1]}"

    def _maybe_none(self) -> list[Any]:
        """The failing expression's parts that were None, or that may have been."""
        parts = [node for node in self._nodes if isinstance(node, PRIMARY) and self._is_value(node)]
        known = [node for node in parts if self._values.get(ast.unparse(node)) == "None"]
        unknown = [node for node in parts if ast.unparse(node) not in self._values and not isinstance(node, ast.Name)]
        return (known + unknown)[: tuning.MOST_GUARD_SUBJECTS] if "NoneType" in self._text else []

    def _is_value(self, node: Any) -> bool:
        is_called = getattr(self._parents[node], "func", None) is node
        return isinstance(getattr(node, "ctx", ast.Load()), ast.Load) and not is_called

    def _is_read(self, node: Any) -> bool:
        return isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice) and self._is_value(node)

    def _is_own(self, node: Any) -> bool:
        owner = next(item for item in self._around(node) if isinstance(item, (*FUNCTIONS, ast.Lambda)))
        return owner is self._unit.node

    def _around(self, node: Any) -> Iterator[Any]:
        while node := self._parents.get(node):
            yield node

    def _raising(self, complaint: str) -> str:
        return f"raise ValueError({written(self._unit, complaint)})"

    def _quoted(self, text: str) -> str:
        return text.replace('""', written(self._unit, ""))

    def _source(self, node: Any) -> str:
        return text_of(self._unit, node)


def _conditions(values: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Conditions that hold for these values, each with the message for a `raise`."""
    for name, text in values.items():
        if text == "None":
            yield f"{name} is None", f"{name} must not be None"
        elif text in ("0", "0.0"):
            yield f"{name} == 0", f"{name} must not be 0"
        elif text in FALSY - {"False"}:
            yield f"not {name}", f"{name} must not be empty"
        if text == "None":
            yield f"not {name}", f"{name} must not be empty"
        if re.fullmatch(r"-[\d.]+|0|0\.0", text):
            yield from [(f"{name} < 0", f"{name} must not be negative"), (f"{name} <= 0", f"{name} must be positive")]


def _negated(condition: str) -> str:
    for sign, opposite in OPPOSITES.items():
        if sign in condition:
            return condition.replace(sign, opposite, 1)
    return condition.removeprefix("not ") if condition.startswith("not ") else f"not {condition}"
