"""Rounds of candidates that a language model writes."""

from __future__ import annotations

import ast
import textwrap
from typing import Any

from probemark.errors import UserError
from probemark.features.mint.imports import names_bound, names_used
from probemark.features.mint.rounds import Request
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
MOST_DROPPED = 4


class ModelRounds:
    origin = "model"

    def __init__(self, model: Model, count: int = 6) -> None:
        self._model, self._count = model, count

    def candidates(self, request: Request) -> list[str]:
        """A model that gives too few is asked once more."""
        prompt = prompt_for(request, self._count)
        found = self._whole(self._model.ask_for_code(prompt, request.cancel), request.stub)
        if len(found) <= self._count // 2:
            again = f"{prompt}\n\nThese are written already, so yours must behave differently:\n\n"
            try:
                more = self._model.ask_for_code(again + "\n\n".join(map(fenced, found)), request.cancel)
            except UserError:  # What the first reply gave is still of use.
                more = []
            found += self._whole(more, request.stub)
        return list(dict.fromkeys(found))[: self._count]

    def forget(self) -> None:
        self._model.forget()

    def _whole(self, pieces: list[str], stub: Stub) -> list[str]:
        """One block may hold several implementations, and another only an example."""
        found = [part for piece in pieces for part in _separated(piece, stub.name.rpartition(".")[2])]
        return found or pieces[:1]


def prompt_for(request: Request, count: int) -> str:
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
    if request.dropped:
        parts += ["Earlier attempts could not be run:\n" + "\n".join(request.dropped[-MOST_DROPPED:])]
    parts += [f"This is attempt {request.number + 1}."] * bool(request.number)
    return "\n\n".join([*parts, VARIETY, FORM])


def _constraint(record: Record) -> str:
    verdict = record.expected.shown if record.expected else "no caller passes this"
    return f"{record.setup}\n{record.call}  # -> {' '.join(verdict.splitlines())}".lstrip()


def _skeleton(text: Text, stub: Stub) -> str:
    """Imports, names and signatures. Only the classes that the stub belongs to or mentions show their fields."""
    near = names_used(text.find(stub.name)) | {stub.name.partition(".")[0]}
    nodes = [node for node in text.tree.body if getattr(node, "name", "") != stub.name]
    parts, room = {}, MOST_CONTEXT
    for node in sorted(nodes, key=lambda node: near.isdisjoint(names_bound(node))):
        part = "\n".join(map(ast.unparse, _outlined(node, is_near=not near.isdisjoint(names_bound(node)))))
        if part and len(part) <= room:
            parts[node], room = part, room - len(part)
    return "\n".join(parts[node] for node in nodes if node in parts)


def _outlined(node: Any, is_near: bool) -> list[Any]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return [node]
    if not isinstance(node, DEFINITIONS):
        is_variable = isinstance(node, ast.Assign | ast.AnnAssign)
        return ast.parse("\n".join(f"{name} = ..." for name in sorted(names_bound(node)) if is_variable)).body
    summary = (ast.get_docstring(node) or "").partition("\n")[0]
    kept: list[Any] = [ast.Expr(ast.Constant(summary))] * bool(summary)
    for item in node.body if is_near and isinstance(node, ast.ClassDef) else ():
        is_field = isinstance(item, ast.Assign | ast.AnnAssign) or getattr(item, "name", "") == "__init__"
        kept += [item] if is_field else _outlined(item, is_near=False)
    node.body = kept or [ast.Expr(ast.Constant(...))]
    return [node]


def _separated(piece: str, name: str) -> list[str]:
    try:
        text = Text(textwrap.dedent(piece))
    except UserError:
        return [piece] * (name in piece)  # It is dropped later, with the reason.
    rivals = [node for node in text.tree.body if isinstance(node, DEFINITIONS) and node.name == name]
    if len(rivals) < 2:
        return [piece] * any(isinstance(node, DEFINITIONS) and node.name == name for node in ast.walk(text.tree))
    chosen = ([node for node in text.tree.body if node is rival or node not in rivals] for rival in rivals)
    return ["\n".join(line for node in nodes for line in text.block([node], "", "    ")) + "\n" for nodes in chosen]
