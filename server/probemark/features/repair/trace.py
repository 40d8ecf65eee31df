"""Cuts the record of a call down to the lines that its failure, or its result, came from."""

import ast
from collections.abc import Container
from dataclasses import dataclass
from typing import Any, Literal

from probemark.phrases import clip
from probemark.protocol.observation import Failure, LineTrace, Observation, TracedCall
from probemark.source.source_file import Location
from probemark.source.syntax import BLOCKS
from probemark.source.version import Version

MOST_STEPS = 12
MOST_CONDITIONS = 2
DEEPEST = 3

# entry: the function's arguments.  fact: variables, a truth value, an exception or a result.  end: no `return` follows.
StepKind = Literal["entry", "fact", "return", "end"]


@dataclass(frozen=True)
class TraceStep:
    location: Location
    function: str
    code: str  # Empty for an entry, and where the file cannot be read.
    kind: StepKind
    values: str  # As Python shows them: `name = None`.


def trace_of(seen: Observation, version: Version) -> tuple[TraceStep, ...]:
    """The lines of a traced run that led to its ending, in the order in which they ran."""
    if not seen.trace or not seen.trace.lines:
        return ()
    walk = _BackwardWalk(seen.trace, version)
    if seen.trace.failed and seen.failure:
        walk.from_failure(seen.failure)
    elif seen.outcome:
        walk.from_result(len(seen.trace.lines) - 1, 0, seen.outcome.notation)
    steps = [*reversed(walk.steps.values())]
    return (*steps[:1], *steps[1:][1 - MOST_STEPS :])


def failure_notation(failure: Failure) -> str:
    """An exception as the last line of a traceback has it."""
    return f"{failure.error}: {clip(failure.text)}" if failure.text else failure.error


def statement_at(tree: ast.AST, line: int) -> Any:
    """The innermost statement that spans a line, or None."""
    for child in ast.iter_child_nodes(tree):
        first, last = getattr(child, "lineno", 0), getattr(child, "end_lineno", line)
        if not isinstance(child, ast.expr) and first <= line <= last and (found := statement_at(child, line)):
            return found
    return tree if isinstance(tree, ast.stmt) else None


def own_nodes(statement: Any, span: tuple[int, int, int, int] | None = None) -> list[Any]:
    """The expressions of a statement without its blocks; with `span`, those of them that lie in it, if any do."""
    if statement is None:
        return []
    fields = (value for name, value in ast.iter_fields(statement) if name not in BLOCKS)
    parts = (item for value in fields for item in (value if isinstance(value, list) else [value]))
    nodes: list[Any] = [node for part in parts if isinstance(part, ast.AST) for node in ast.walk(part)]
    nodes = [node for node in nodes if isinstance(node, ast.expr)]
    if not span:
        return nodes
    start, end = (span[0], span[2]), (span[1], span[3])
    inside = (node for node in nodes if start <= (node.lineno, node.col_offset))
    return [node for node in inside if (node.end_lineno, node.end_col_offset) <= end] or nodes


def names_read(nodes: list[Any], known: Container[str]) -> set[str]:
    """The `known` names that these very nodes read, without looking inside them. `self.name` hides `self`."""
    attributes: list[Any] = [node for node in nodes if isinstance(node, ast.Attribute) and ast.unparse(node) in known]
    holders = [node.value for node in attributes]
    names: list[Any] = [
        node for node in nodes if isinstance(node, ast.Name) and node.id in known and node not in holders
    ]
    return {ast.unparse(node) for node in (*attributes, *names) if isinstance(node.ctx, ast.Load)}


class _BackwardWalk:
    """Goes backwards through the lines. Those of a callee come just before the line that called it."""

    def __init__(self, trace: LineTrace, version: Version) -> None:
        self.steps: dict[Location, TraceStep] = {}
        self._version, self._lines, self._failed = version, trace.lines, trace.failed
        self._calls = {call.number: call for call in trace.calls}

    def from_failure(self, failure: Failure) -> None:
        notation = failure_notation(failure)
        sought = ["None"] if "NoneType" in notation else []  # Later, the values that a callee needed from its caller.
        for place in reversed(self._failed):
            call = self._calls[place.call]
            wanted = names_read(own_nodes(self._statement(call, place.line), place.span), call.variables)
            wanted = {name for name in wanted if call.variables[name] in sought} or wanted
            here = (at for at, item in enumerate(self._lines) if (item.call, item.line) == (place.call, place.line))
            index = max(here, default=0)
            if place is self._failed[-1]:
                self._add(call, place.line, "fact", notation)
                self._into_callee(call, index, 0)
            else:
                self._add(call, place.line, "fact", _listed(call.variables, wanted))
            sought = self._to_entry(call, index, wanted, 0)

    def from_result(self, index: int, depth: int, result: str) -> None:
        call, line = self._calls[self._lines[index].call], self._lines[index].line
        statement = self._statement(call, line)
        if isinstance(statement, ast.Return):
            self._add(call, line, "return", clip(result))
        else:
            self._add(call, line, "end" if result == "None" else "fact", clip(result))
        self._into_callee(call, index, depth)
        wanted = names_read(own_nodes(statement), call.variables)
        self._to_entry(call, index, wanted, depth, 0 if depth else MOST_CONDITIONS)

    def _to_entry(self, call: TracedCall, before: int, wanted: set[str], depth: int, conditions: int = 0) -> list[str]:
        """Adds the lines that set the `wanted` names, and the last `conditions`. Returns the arguments they used."""
        following = self._lines[before].line
        for index in (index for index in reversed(range(before)) if self._lines[index].call == call.number):
            ran, later = self._lines[index], following
            following, assigned = ran.line, wanted & ran.assigned.keys()
            statement = self._statement(call, ran.line) if assigned or conditions else None
            read = names_read(own_nodes(statement), call.variables)
            if conditions and isinstance(statement, ast.If) and later >= statement.body[0].lineno:
                self._add(call, statement.lineno, "fact", str(later <= (statement.body[-1].end_lineno or 0)).lower())
                wanted, conditions = wanted | read, conditions - 1
            elif assigned:
                self._add(call, ran.line, "fact", _listed(ran.assigned, assigned))
                self._into_callee(call, index, depth)
                is_replaced = isinstance(statement, ast.Assign | ast.AnnAssign | ast.For)
                wanted = (wanted - assigned if is_replaced else wanted) | read
        given = wanted & call.arguments.keys()
        if given and call.function.isidentifier():
            self._add(call, call.line, "entry", _listed(call.arguments, given))
        return [call.arguments[name] for name in given]

    def _into_callee(self, call: TracedCall, index: int, depth: int) -> None:
        last = self._lines[index - 1]
        if index and depth < DEEPEST and last.result is not None:
            callee = self._calls[last.call]
            if callee.caller == call.number and callee.function.isidentifier() and callee.function != "__init__":
                self.from_result(index - 1, depth + 1, last.result)

    def _statement(self, call: TracedCall, line: int) -> Any:
        outline = self._version.outline(self._version.name_of(call.path))
        return statement_at(outline.tree, line) if outline else None

    def _add(self, call: TracedCall, line: int, kind: StepKind, values: str) -> None:
        """Adds a step, unless its line has one: of a loop, the last round tells enough."""
        location = Location(self._version.name_of(call.path), line)
        outline = self._version.outline(location.file)
        code = outline.lines[line - 1].strip() if outline and kind != "entry" else ""
        self.steps.setdefault(location, TraceStep(location, call.function, code, kind, values))


def _listed(values: dict[str, str], names: set[str]) -> str:
    return ", ".join(f"{name} = {text}" for name, text in values.items() if name in names)
