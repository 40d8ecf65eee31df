"""Asks a model for inputs that run unreached code. `reach` runs each one before it believes it."""

import ast
import re
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.models.context import fenced, shown
from probemark.models.model import Model, excerpt
from probemark.models.replies import code_in, parsed
from probemark.phrases import clip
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
    """A last resort for `reach`."""

    def __init__(self, session: api.Session, model: Model, rounds: int = ROUNDS, most: int = MOST_INPUTS) -> None:
        self._graph, self._cancel = session.graph, session.cancel
        self.model, self._rounds, self._most = model, rounds, most
        self.proposed: list[tuple[str, str]] = []

    def __call__(self, symbol: Symbol, unreached: Callable[[], list[Site]]) -> Iterator[tuple[str, str]]:
        """Yields new inputs, a round at a time, for as long as something is left to reach."""
        for _ in range(self._rounds):
            if not (places := unreached()):
                return
            reply = self.model.ask(self._prompt(symbol, places), self._cancel)
            found = (given for tree in _parsed_blocks(reply) for given in self._inputs(tree, symbol))
            new = [given for given in dict.fromkeys(found) if given not in self.proposed][: self._most]
            if not new:
                break
            self.proposed += new
            yield from new
        if unreached():
            self.model.forget()
            if not self.proposed:
                cause = f"holds no call of {symbol.name}: {excerpt(reply)}"
                raise UserError(f"The reply from {self.model.label} {cause} Try again, or choose another model.")

    def _prompt(self, symbol: Symbol, places: list[Site]) -> str:
        home = self._graph.resolve(symbol.file, tuple(symbol.name.split("."))) or symbol
        gaps = "\n".join(list(dict.fromkeys(map(_prompt_line, places)))[:MOST_PLACES])
        tried = "\n\n".join(f"{setup}\n{call}".strip() for setup, call in self.proposed)
        earlier = f"These were tried, and do not get there:\n\n{fenced(tried)}\n\n" if tried else ""
        request = REQUEST.format(count=self._most, name=symbol.name)
        return f"{shown(self._graph, home)}In the tests so far:\n{gaps}\n\n{earlier}{request}"

    def _inputs(self, tree: ast.Module, symbol: Symbol) -> Iterator[tuple[str, str]]:
        """The setups and calls in a block of a reply.

        Models also print and assert calls, put many in one block, and copy or import what is already in scope.
        """
        outline = self._graph.version.outline(symbol.file)
        own, is_class = set(outline.names if outline else ()), self._graph.kind(symbol) == "class"
        setup: list[str] = []
        for statement in tree.body:
            if not own.isdisjoint(names := _defined_names(statement)):
                if not isinstance(statement, ast.Import | ast.ImportFrom) or own.issuperset(names):
                    continue
                statement.names = [item for item in statement.names if (item.asname or item.name) not in own]
            is_last = statement is tree.body[-1]
            call = _call_in(statement, symbol.member)
            if is_last and isinstance(statement, ast.Expr) and (is_class or call is None):
                call = _without_print(statement.value)  # Operators and sequences do not name the target.
            if call and (is_last or not is_class) and len(text := "\n".join(setup)) < LONGEST_PROPOSAL:
                yield text, ast.unparse(call)
            # An earlier call matters if it has a receiver or its result has a name.
            is_alone = call and not symbol.owner and not is_class and isinstance(statement, ast.Expr)
            if isinstance(statement, (*SIMPLE, *FUNCTIONS, ast.ClassDef, ast.For)) and not is_alone:
                setup.append(ast.unparse(statement))


def _parsed_blocks(reply: str) -> Iterator[ast.Module]:
    """Each code block of a reply or, if it does not parse as a whole, those of its lines that do."""
    for block in code_in(reply) or [reply]:
        text = PROMPT_MARK.sub("", block)
        whole = parsed(textwrap.dedent(text)) if len(text) <= LONGEST_PROPOSAL else None
        lines = (line for line in text.split("\n")[:MOST_LINES] if "(" in line and len(line) <= LONGEST_PROPOSAL)
        yield from [whole] if whole else filter(None, (parsed(line.strip(" \t`-*")) for line in lines))


def _defined_names(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return [name for name, _ in imported_names(statement)]
    return [statement.name] if isinstance(statement, (*FUNCTIONS, ast.ClassDef)) else []


def _call_in(statement: ast.stmt, name: str) -> ast.expr | None:
    """The statement's outermost call of `name`, or read of an attribute of that name."""
    if isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
        return None
    for node in ast.walk(statement):
        match node:
            case ast.Call(ast.Name(found) | ast.Attribute(attr=found)) | ast.Attribute(attr=found) if found == name:
                return node
    return None


def _without_print(value: ast.expr) -> ast.expr:
    match value:
        case ast.Call(ast.Name("print"), [*_, printed]):
            return printed
    return value


def _prompt_line(site: Site) -> str:
    node: Any = site.node
    head = clip(ast.unparse(node).strip().partition("\n")[0])
    if site.kind not in ("true", "false"):
        return f"- `{head}` never runs"
    if isinstance(node, ast.If | ast.While):
        return f"- `{clip(ast.unparse(node.test))}` is never {site.kind}"
    return f"- `{head}` {'is never entered' if site.kind == 'true' else 'never runs to its end'}"
