"""What the user says about a target: in the settings, or in `# probemark:` comments on it."""

import ast
import itertools
import os
import re
import tokenize
from typing import Any

from probemark.analysis.graph import Graph, Symbol
from probemark.analysis.placeholders import body_without_docstring
from probemark.errors import UserError
from probemark.source.setting_rules import is_code
from probemark.source.settings import Directives, Settings

COMMENT = re.compile(r"#\s*probemark:\s*(\w*)\s*(.*)$")


def directives_for(graph: Graph, symbol: Symbol, settings: Settings) -> Directives:
    """A target's directives, merged from the settings, its comments and its leading `assume(…)` calls."""
    file = os.path.relpath(graph.version.path_of(symbol.file), settings.folder).replace(os.sep, "/")
    in_settings = settings.targets.get(f"{file}:{symbol.name}", Directives())
    by_keyword = {"example": list(in_settings.examples), "assume": list(in_settings.assume), "ignore": []}
    for line, word, rest in _directive_comments(graph, symbol):
        place = f"{symbol.file}:{line}: `# probemark: {word}`"
        if word not in by_keyword:
            raise UserError(f"{place} is not known. Write `example CALL`, `assume CONDITION` or `ignore`.")
        if word != "ignore" and not is_code(rest, "eval" if word == "assume" else "exec"):
            raise UserError(f"{place} must be followed by Python code, not {rest!r}. Correct the comment.")
        by_keyword[word].append(rest)
    unit = graph.definition(symbol)
    by_keyword["assume"] += [ast.unparse(call.value.args[0]) for call in leading_assumptions(unit and unit.node)]
    ignored = in_settings.ignore or bool(by_keyword["ignore"])
    if symbol.owner and not ignored:
        ignored = directives_for(graph, symbol.owner, settings).ignore
    return Directives(tuple(by_keyword["example"]), tuple(by_keyword["assume"]), ignored)


def leading_assumptions(node: object) -> list[Any]:
    """The statements `assume(CONDITION)` that a function begins with."""
    if not isinstance(node, ast.FunctionDef):
        return []
    return list(itertools.takewhile(_is_assumption, body_without_docstring(node)))


def _is_assumption(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name("assume"), [condition], [])):
            return not isinstance(condition, ast.Starred)
    return False


def _directive_comments(graph: Graph, symbol: Symbol) -> list[tuple[int, str, str]]:
    """The line, keyword and argument of each `# probemark:` comment above a definition or before its code."""
    unit = graph.definition(symbol)
    if unit is None or unit.kind not in ("function", "class"):
        return []
    lines, first = unit.outline.lines, unit.first_line
    while first > 1 and lines[first - 2].lstrip().startswith("#"):
        first -= 1
    last = unit.node.lineno
    if unit.kind == "function" and (body := body_without_docstring(unit.node)):
        last = max(last, body[0].lineno - 1)
    if not any("probemark" in line for line in lines[first - 1 : last]):
        return []
    matches = ((line, COMMENT.search(text)) for line, text in _comments_up_to(lines, last))
    return [(line, match[1], match[2].strip()) for line, match in matches if match and line >= first]


def _comments_up_to(lines: list[str], last: int) -> list[tuple[int, str]]:
    """The line and text of each comment up to line `last`. Only the tokenizer can tell one from a string's line."""
    tokens = tokenize.generate_tokens((line + "\n" for line in lines).__next__)
    above = itertools.takewhile(lambda token: token.start[0] <= last, tokens)
    try:
        return [(token.start[0], token.string) for token in above if token.type == tokenize.COMMENT]
    except (tokenize.TokenError, SyntaxError):  # An f-string that is newer than our tokenizer.
        return list(enumerate(lines[:last], 1))
