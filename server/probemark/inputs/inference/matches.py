"""Finds the regular expressions whose matches a function may be given."""

import ast
import re

from probemark.inputs.values.patterns import parse_pattern
from probemark.inputs.values.source_constants import fold

Pattern = tuple[str, int]  # Its text and its flags.


def patterns_of(module: ast.Module, function: str) -> tuple[list[Pattern], list[Pattern]]:
    """The patterns whose `sub` is given this function as the replacement, and all the patterns in the module."""
    nodes = list(ast.walk(module))
    written = {node: pattern for node in nodes if (pattern := _pattern_in(node))}
    assignments = (node for node in nodes if isinstance(node, ast.Assign) and node.value in written)
    named = {_last_name(node.targets[0]): written[node.value] for node in assignments}
    own = []
    for node in nodes:
        match node:
            case ast.Call(ast.Attribute(holder, "sub" | "subn"), arguments) if function in map(_last_name, arguments):
                own.append(written.get(node) or written.get(holder) or named.get(_last_name(holder)))
    return list(filter(None, own)), list(dict.fromkeys(written.values()))


def _pattern_in(node: ast.AST) -> Pattern | None:
    """The pattern that a call of a function of `re` is given."""
    match node:
        case ast.Call(ast.Attribute(ast.Name("re")), [first, *_]) if isinstance(text := fold(first), str):
            names = {part.attr for part in ast.walk(node) if isinstance(part, ast.Attribute)}
            flags = sum({int(re.RegexFlag[name]) for name in names & re.RegexFlag.__members__.keys()})
            return (text, flags) if parse_pattern(text, flags) is not None else None
    return None


def _last_name(node: ast.AST) -> str:
    return str(getattr(node, "attr", getattr(node, "id", "?")))
