"""Cuts the record of a call down to the lines that its failure, or its result, came from."""

from __future__ import annotations

import ast
from collections.abc import Container
from dataclasses import dataclass
from typing import Any

from probemark.phrases import clip
from probemark.runtime.process import Message
from probemark.source.syntax import BLOCKS
from probemark.source.version import Version

MOST_STEPS = 12
MOST_CONDITIONS = 2
DEEPEST = 3


@dataclass(frozen=True)
class Step:
    file: str
    line: int
    code: str
    note: str  # What happened there: `name = None`.

    def as_json(self) -> dict[str, Any]:
        return {"file": self.file, "line": self.line, "code": self.code, "note": self.note}


def trace_of(reply: Message, version: Version) -> tuple[Step, ...]:
    """In the order in which they ran. The reply is to an input that asked for its `journey`."""
    journey = reply.get("journey")
    if not journey or not journey["lines"]:
        return ()
    walk = _Walk(journey, version)
    if journey["failed"]:
        walk.from_failure(journey["failed"], failure_text(reply))
    else:
        walk.from_result(len(journey["lines"]) - 1, 0, reply["shown"])
    # Of a loop, the last round tells enough.
    latest: dict[tuple[str, int], Step] = {}
    for step in walk.steps:
        latest.setdefault((step.file, step.line), step)
    steps = [*reversed(latest.values())]
    return (*steps[:1], *steps[1:][1 - MOST_STEPS :])


def failure_text(reply: Message) -> str:
    return f"{reply['error']}: {clip(reply['text'])}" if reply["text"] else str(reply["error"])


def statement_at(tree: ast.AST, line: int) -> Any:
    """The innermost one."""
    for child in ast.iter_child_nodes(tree):
        first, last = getattr(child, "lineno", 0), getattr(child, "end_lineno", line)
        if not isinstance(child, ast.expr) and first <= line <= last and (found := statement_at(child, line)):
            return found
    return tree if isinstance(tree, ast.stmt) else None


def own_nodes(statement: Any, span: list[Any] | None = None) -> list[Any]:
    """Of a statement without its blocks; with `span`, those of them that lie in it, if any do."""
    fields = (value for name, value in ast.iter_fields(statement) if name not in BLOCKS) if statement else ()
    parts = (item for value in fields for item in (value if isinstance(value, list) else [value]))
    nodes: list[Any] = [node for part in parts if isinstance(part, ast.AST) for node in ast.walk(part)]
    nodes = [node for node in nodes if isinstance(node, ast.expr)]
    if not span or None in span:
        return nodes
    start, end = (span[0], span[2]), (span[1], span[3])
    inside = (node for node in nodes if start <= (node.lineno, node.col_offset))
    return [node for node in inside if (node.end_lineno, node.end_col_offset) <= end] or nodes


def names_read(nodes: list[Any], known: Container[str]) -> set[str]:
    """Variables, and attributes such as `self.name`, among those whose values were recorded."""
    attributes: list[Any] = [node for node in nodes if isinstance(node, ast.Attribute) and ast.unparse(node) in known]
    holders = [node.value for node in attributes]
    names: list[Any] = [
        node for node in nodes if isinstance(node, ast.Name) and node.id in known and node not in holders
    ]
    return {ast.unparse(node) for node in (*attributes, *names) if isinstance(node.ctx, ast.Load)}


class _Walk:
    """Backwards through the lines. Those of a callee come just before the line that called it."""

    def __init__(self, journey: Message, version: Version) -> None:
        self.steps: list[Step] = []
        self._version, self._lines = version, journey["lines"]
        self._calls = {call["number"]: call for call in journey["calls"]}

    def from_failure(self, failed: list[Message], failure: str) -> None:
        passed: list[str] | None = None  # The values that the callee needed from its caller.
        for place in reversed(failed):
            call = self._calls[place["call"]]
            values, statement = call["values"], self._statement(call, place["line"])
            wanted = names_read(own_nodes(statement, place["span"]), values)
            sought = passed if passed is not None else ["None"] * ("NoneType" in failure)
            wanted = {name for name in wanted if values[name] in sought} or wanted
            here = (item["call"] == place["call"] and item["line"] == place["line"] for item in self._lines)
            index = max((index for index, is_here in enumerate(here) if is_here), default=0)
            self._add(call, place["line"], failure if passed is None else _listed(values, wanted))
            if passed is None:
                self._into_callee(call, index, 0)
            passed = self._back(call, index, wanted, 0)

    def from_result(self, index: int, depth: int, shown: str) -> None:
        last = self._lines[index]
        call = self._calls[last["call"]]
        statement = self._statement(call, last["line"])
        if isinstance(statement, ast.Return):
            self._add(call, last["line"], f"returns {clip(shown)}")
        else:
            self._add(call, last["line"], "the function ends after this line" if shown == "None" else clip(shown))
        self._into_callee(call, index, depth)
        self._back(call, index, names_read(own_nodes(statement), call["values"]), depth, MOST_CONDITIONS * (not depth))

    def _back(self, call: Message, before: int, wanted: set[str], depth: int, conditions: int = 0) -> list[str]:
        """Also tells the last few `conditions`. Returns the values of the arguments that were wanted."""
        following = self._lines[before]["line"]
        for index in (index for index in reversed(range(before)) if self._lines[index]["call"] == call["number"]):
            ran, later = self._lines[index], following
            following, assigned = ran["line"], wanted & ran["set"].keys()
            statement = self._statement(call, ran["line"]) if assigned or conditions else None
            if conditions and isinstance(statement, ast.If) and later >= statement.body[0].lineno:
                self._add(call, statement.lineno, str(later <= (statement.body[-1].end_lineno or 0)).lower())
                wanted, conditions = wanted | names_read(own_nodes(statement), call["values"]), conditions - 1
            elif assigned:
                self._add(call, ran["line"], _listed(ran["set"], assigned))
                self._into_callee(call, index, depth)
                is_replaced = isinstance(statement, ast.Assign | ast.AnnAssign | ast.For)
                wanted = (wanted - assigned if is_replaced else wanted) | names_read(
                    own_nodes(statement), call["values"]
                )
        given = wanted & call["arguments"].keys()
        if given and call["function"].isidentifier():
            self._add(call, call["line"], _listed(call["arguments"], given), is_entry=True)
        return [call["arguments"][name] for name in given]

    def _into_callee(self, call: Message, index: int, depth: int) -> None:
        last = self._lines[index - 1] if index and depth < DEEPEST else {}
        callee = self._calls[last["call"]] if "result" in last else None
        name = callee["function"] if callee and callee["caller"] == call["number"] else ""
        if name.isidentifier() and name != "__init__":
            self.from_result(index - 1, depth + 1, last["result"])

    def _statement(self, call: Message, line: int) -> Any:
        outline = self._version.outline(self._version.name_of(call["path"]))
        return statement_at(outline.tree, line) if outline else None

    def _add(self, call: Message, line: int, note: str, is_entry: bool = False) -> None:
        file = self._version.name_of(call["path"])
        outline = self._version.outline(file)
        code = f"in {call['function']}" if is_entry or not outline else clip(outline.lines[line - 1].strip())
        self.steps.append(Step(file, line, code, note))


def _listed(values: dict[str, str], names: set[str]) -> str:
    return ", ".join(f"{name} = {text}" for name, text in values.items() if name in names)
