"""Rounds of candidates that a language model writes."""

import ast
import textwrap
from collections.abc import Callable
from typing import Any

from probemark.errors import UserError
from probemark.features.mint.imports import names_bound, names_used
from probemark.features.mint.rounds import RoundRequest
from probemark.features.mint.steps import Problem
from probemark.features.mint.stubs import Stub
from probemark.features.mint.text import DEFINITIONS, Text
from probemark.ledger.record import Record
from probemark.models.context import MOST_CONTEXT, fenced
from probemark.models.model import Model

VARIETY = (
    "The description leaves things open: empty input, ties, rounding, boundaries, signs, spacing and case, what is an "
    "error and which one. Each implementation must be one that a careful programmer could defend, and they must "
    "deliberately differ in what they return or raise on such inputs, not merely in style. Put the likeliest first."
)
FORM = (
    "Give each implementation in a ```python block of its own, complete, with its imports and any helpers. Keep the "
    "name and the signature. Use the standard library and what the module already has. Be deterministic: no random "
    "numbers, clock, files or network. Add no tests, examples or explanations."
)
MOST_PROBLEMS = 4


class ModelRounds:
    origin = "model"

    def __init__(self, model: Model, problem_text: Callable[[Problem], str], count: int = 6) -> None:
        """`problem_text` words for the model why an earlier candidate was dropped."""
        self._model, self._problem_text, self._count = model, problem_text, count

    def candidates(self, request: RoundRequest) -> list[str]:
        """Asks the model for implementations, and once more if it gives too few."""
        prompt = _prompt(request, self._count, list(map(self._problem_text, request.problems[-MOST_PROBLEMS:])))
        found = _implementations(self._model.ask_for_code(prompt, request.cancel), request.stub)
        if len(found) <= self._count // 2:
            again = f"{prompt}\n\nThese are written already, so yours must behave differently:\n\n"
            try:
                more = self._model.ask_for_code(again + "\n\n".join(map(fenced, found)), request.cancel)
            except UserError:  # What the first reply gave is still of use.
                more = []
            found += _implementations(more, request.stub)
        return list(dict.fromkeys(found))[: self._count]

    def forget(self) -> None:
        self._model.forget()


def _implementations(blocks: list[str], stub: Stub) -> list[str]:
    """The implementations in a reply's blocks. One block may hold several, and another only an example."""
    return [part for block in blocks for part in _separated(block, stub.name.rpartition(".")[2])] or blocks[:1]


def _prompt(request: RoundRequest, count: int, problems: list[str]) -> str:
    stub = request.stub
    parts = [f"Write {count} Python implementations of `{stub.name}`. It should do this:", stub.intent]
    parts += ["This is its stub:", fenced(stub.source)]
    if module := _skeleton(Text(request.text), stub):
        parts += ["It stands in a module that has these names. Use them, and do not write them again:", fenced(module)]
    if request.records:
        parts += ["Every implementation must agree with these answers from its author, by a general rule:"]
        parts += [fenced("\n\n".join(map(_constraint, request.records)))]
    if request.nearest:
        parts += ["This one came closest, but does not agree with them all:", fenced(request.nearest)]
    if problems:
        parts += ["Earlier attempts could not be run:\n" + "\n".join(problems)]
    if request.number:
        parts += [f"This is attempt {request.number + 1}."]
    return "\n\n".join([*parts, VARIETY, FORM])


def _constraint(record: Record) -> str:
    verdict = record.expected.shown if record.expected else "no caller passes this"
    return f"{record.setup}\n{record.call}  # -> {' '.join(verdict.splitlines())}".lstrip()


def _skeleton(text: Text, stub: Stub) -> str:
    """The file's imports, names and signatures. Only classes that the stub is in or mentions show their fields."""
    near = names_used(text.find(stub.name)) | {stub.name.partition(".")[0]}
    nodes = [node for node in text.tree.body if getattr(node, "name", "") != stub.name]
    parts, room = {}, MOST_CONTEXT
    for node in sorted(nodes, key=lambda node: near.isdisjoint(names_bound(node))):
        part = "\n".join(map(ast.unparse, _outlined(node, is_near=not near.isdisjoint(names_bound(node)))))
        if part and len(part) <= room:
            parts[node], room = part, room - len(part)
    return "\n".join(parts[node] for node in nodes if node in parts)


def _outlined(node: Any, is_near: bool) -> list[Any]:
    """A statement without its code and values, or nothing if it defines no name."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        return [node]
    if not isinstance(node, DEFINITIONS):
        is_variable = isinstance(node, ast.Assign | ast.AnnAssign)
        return ast.parse("\n".join(f"{name} = ..." for name in sorted(names_bound(node)) if is_variable)).body
    summary = (ast.get_docstring(node) or "").partition("\n")[0]
    kept: list[Any] = [ast.Expr(ast.Constant(summary))] if summary else []
    if is_near and isinstance(node, ast.ClassDef):
        for item in node.body:
            is_field = isinstance(item, ast.Assign | ast.AnnAssign) or getattr(item, "name", "") == "__init__"
            kept += [item] if is_field else _outlined(item, is_near=False)
    node.body = kept or [ast.Expr(ast.Constant(...))]
    return [node]


def _separated(piece: str, name: str) -> list[str]:
    """One source for each definition of `name` in the piece, each with all of the piece's other statements."""
    try:
        text = Text(textwrap.dedent(piece))
    except UserError:
        return [piece] if name in piece else []  # It is dropped later, with the reason.
    rivals = [node for node in text.tree.body if isinstance(node, DEFINITIONS) and node.name == name]
    if len(rivals) < 2:
        is_defined = any(isinstance(node, DEFINITIONS) and node.name == name for node in ast.walk(text.tree))
        return [piece] if is_defined else []
    chosen = ([node for node in text.tree.body if node is rival or node not in rivals] for rival in rivals)
    return ["\n".join(line for node in nodes for line in text.block([node], "", "    ")) + "\n" for nodes in chosen]
