"""Asks a model for inputs that run unreached code. `reach` runs each one before it believes it."""

from __future__ import annotations

import ast
import re
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.engine.change import Change
from probemark.errors import UserError
from probemark.models.context import fenced, shown
from probemark.models.model import Model, excerpt
from probemark.models.replies import code_in, parsed
from probemark.phrases import clip, plural
from probemark.protocol.sites import FUNCTIONS, Site
from probemark.source.outline import imported_names

ROUNDS = 2
MOST_INPUTS = 6
MOST_PLACES = 20
MOST_LINES = 200
LONGEST_PROPOSAL = 4000
PROMPT_MARK = re.compile(r"^[ \t]*(>>>|\.\.\.) ", re.MULTILINE)
SIMPLE = (ast.Expr, ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Import, ast.ImportFrom)
REQUEST = """\
Write up to {count} inputs for `{name}` that get there. Put each in its own ```python block: any statements that \
prepare it, then the call on the last line. The module's names are in scope. Use arguments that a real caller could \
pass. Patch nothing, use no files and no network, and do not repeat the definition."""


class ModelProposer:
    def __init__(self, change: Change, model: Model, rounds: int = ROUNDS, most: int = MOST_INPUTS) -> None:
        self._change, self._model, self._rounds, self._most = change, model, rounds, most
        self._graph = change.edits.graphs[NEW]
        self.proposed: list[tuple[str, str]] = []

    def __call__(self, symbol: Symbol, unreached: Callable[[], list[Site]]) -> Iterator[tuple[str, str]]:
        """The model is not asked when nothing is left to reach."""
        for _ in range(self._rounds):
            if not (places := unreached()):
                return
            reply = self._model.ask(self._prompt(symbol, places), self._change.cancel)
            found = (given for tree in _trees(reply) for given in self._inputs(tree, symbol))
            new = [given for given in dict.fromkeys(found) if given not in self.proposed][: self._most]
            if not new:
                break
            self.proposed += new
            yield from new
        if unreached():
            self._model.forget()
            if not self.proposed:
                cause = f"holds no call of {symbol.name}: {excerpt(reply)}"
                raise UserError(f"The reply from {self._model.label} {cause} Try again, or choose another model.")

    @property
    def remark(self) -> str:
        return f" Tried {plural(len(self.proposed), 'input')} from {self._model.label}." * bool(self.proposed)

    def _prompt(self, symbol: Symbol, places: list[Site]) -> str:
        home = self._graph.resolve(symbol.file, tuple(symbol.name.split("."))) or symbol
        gaps = "\n".join(list(dict.fromkeys(map(_described, places)))[:MOST_PLACES])
        tried = "\n\n".join(f"{setup}\n{call}".strip() for setup, call in self.proposed)
        earlier = f"These were tried, and do not get there:\n\n{fenced(tried)}\n\n" * bool(tried)
        request = REQUEST.format(count=self._most, name=symbol.name)
        return f"{shown(self._graph, home)}In the tests so far:\n{gaps}\n\n{earlier}{request}"

    def _inputs(self, tree: ast.Module, symbol: Symbol) -> Iterator[tuple[str, str]]:
        """Models also print and assert calls, put many in one block, and copy or import what is already in scope."""
        outline = self._graph.version.outline(symbol.file)
        own, is_class = set(outline.names if outline else ()), self._graph.kind(symbol) == "class"
        setup: list[str] = []
        for statement in tree.body:
            if not own.isdisjoint(names := _defined(statement)):
                if isinstance(statement, ast.Import | ast.ImportFrom) and not own.issuperset(names):
                    statement.names = [item for item in statement.names if (item.asname or item.name) not in own]
                else:
                    continue
            last = statement is tree.body[-1]
            call = _call_in(statement, symbol.member)
            if last and isinstance(statement, ast.Expr) and (is_class or call is None):
                call = _unprinted(statement.value)  # Operators and sequences do not name the target.
            if call and (last or not is_class) and len(text := "\n".join(setup)) < LONGEST_PROPOSAL:
                yield text, ast.unparse(call)
            # An earlier call matters if it has a receiver or its result has a name.
            is_alone = call and not symbol.owner and not is_class and isinstance(statement, ast.Expr)
            if isinstance(statement, (*SIMPLE, *FUNCTIONS, ast.ClassDef, ast.For)) and not is_alone:
                setup.append(ast.unparse(statement))


def _trees(reply: str) -> Iterator[ast.Module]:
    """What does not parse as a whole may still have lines that do."""
    for block in code_in(reply) or [reply]:
        text = PROMPT_MARK.sub("", block)
        whole = parsed(textwrap.dedent(text)) if len(text) <= LONGEST_PROPOSAL else None
        lines = (line for line in text.split("\n")[:MOST_LINES] if "(" in line and len(line) <= LONGEST_PROPOSAL)
        yield from [whole] if whole else filter(None, (parsed(line.strip(" \t`-*")) for line in lines))


def _defined(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return [name for name, _ in imported_names(statement)]
    return [statement.name] if isinstance(statement, (*FUNCTIONS, ast.ClassDef)) else []


def _call_in(statement: ast.stmt, name: str) -> ast.expr | None:
    if isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
        return None
    for node in ast.walk(statement):
        subject = node.func if isinstance(node, ast.Call) else node if isinstance(node, ast.Attribute) else None
        if isinstance(node, ast.expr) and name in (getattr(subject, "id", None), getattr(subject, "attr", None)):
            return node
    return None


def _unprinted(value: ast.expr) -> ast.expr:
    is_print = isinstance(value, ast.Call) and getattr(value.func, "id", "") == "print" and value.args
    return value.args[-1] if isinstance(value, ast.Call) and is_print else value


def _described(site: Site) -> str:
    node: Any = site.node
    head = clip(ast.unparse(node).strip().partition("\n")[0])
    if site.kind not in ("true", "false"):
        return f"- `{head}` never runs"
    if isinstance(node, ast.If | ast.While):
        return f"- `{clip(ast.unparse(node.test))}` is never {site.kind}"
    return f"- `{head}` {'is never entered' if site.kind == 'true' else 'never runs to its end'}"
