"""What the user says about a target: in the settings, or in `# probemark:` comments on it."""

from __future__ import annotations

import ast
import itertools
import os
import re
import tokenize
from typing import Any

from probemark.analysis.graph import Graph, Symbol
from probemark.errors import UserError
from probemark.source.settings import Directives, Settings, is_code

COMMENT = re.compile(r"#\s*probemark:\s*(\w*)\s*(.*)$")


def directives_for(graph: Graph, symbol: Symbol, settings: Settings) -> Directives:
    file = os.path.relpath(graph.version.path_of(symbol.file), settings.folder)
    stated = settings.targets.get(f"{file}:{symbol.name}", Directives())
    said: dict[str, list[str]] = {"example": list(stated.examples), "assume": list(stated.assume), "ignore": []}
    for line, word, rest in _comments(graph, symbol):
        place = f"{symbol.file}:{line}: `# probemark: {word}`"
        if word not in said:
            raise UserError(f"{place} is not known. Write `example CALL`, `assume CONDITION` or `ignore`.")
        if word != "ignore" and not is_code(rest, "eval" if word == "assume" else "exec"):
            raise UserError(f"{place} must be followed by Python code, not {rest!r}. Correct the comment.")
        said[word].append(rest)
    unit = graph.definition(symbol)
    said["assume"] += [ast.unparse(call.value.args[0]) for call in leading_assumptions(unit and unit.node)]
    ignored = (
        stated.ignore
        or bool(said["ignore"])
        or bool(symbol.owner and directives_for(graph, symbol.owner, settings).ignore)
    )
    return Directives(tuple(said["example"]), tuple(said["assume"]), ignored)


def leading_assumptions(node: object) -> list[Any]:
    """The statements `assume(CONDITION)` that a function begins with."""
    if not isinstance(node, ast.FunctionDef):
        return []
    return list(itertools.takewhile(_is_assumption, node.body[ast.get_docstring(node) is not None :]))


def _is_assumption(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name("assume"), [condition], [])):
            return not isinstance(condition, ast.Starred)
    return False


def _comments(graph: Graph, symbol: Symbol) -> list[tuple[int, str, str]]:
    """From the comment lines above the definition down to its first statement."""
    unit = graph.definition(symbol)
    if unit is None or unit.kind not in ("function", "class"):
        return []
    lines, first = unit.outline.lines, unit.first_line
    while first > 1 and lines[first - 2].lstrip().startswith("#"):
        first -= 1
    last = unit.node.lineno
    if unit.kind == "function":
        body = unit.node.body[ast.get_docstring(unit.node) is not None :]
        last = max(last, body[0].lineno - 1 if body else last)
    if not any("probemark" in line for line in lines[first - 1 : last]):
        return []
    matches = ((line, COMMENT.search(text)) for line, text in _comments_up_to(lines, last))
    return [(line, match[1], match[2].strip()) for line, match in matches if match and line >= first]


def _comments_up_to(lines: list[str], last: int) -> list[tuple[int, str]]:
    """From the top of the file, since only the tokenizer knows a comment from a line of a string."""
    tokens = tokenize.generate_tokens((line + "\n" for line in lines).__next__)
    above = itertools.takewhile(lambda token: token.start[0] <= last, tokens)
    try:
        return [(token.start[0], token.string) for token in above if token.type == tokenize.COMMENT]
    except (tokenize.TokenError, SyntaxError):  # An f-string that is newer than our tokenizer.
        return list(enumerate(lines[:last], 1))
