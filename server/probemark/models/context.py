"""The code that a prompt shows: a target, and the project's definitions that it uses."""

import re
import textwrap

from probemark.analysis.graph import Graph, Link, Symbol
from probemark.source.outline import MODULE, Unit

MOST_DEFINITIONS = 16
MOST_CONTEXT = 8000  # Characters, beside the target itself.


def shown(graph: Graph, symbol: Symbol) -> str:
    """The part of a prompt that shows a target and the definitions it uses. One that does not fit is left out."""
    parts, room = list[str](), MOST_CONTEXT
    for other in _used_by(graph, symbol):
        text = "\n".join(dict.fromkeys(map(_text_without_methods, graph.units(other))))
        text = f"# In class {other.owner.name}:\n{text}" if other.owner else text
        if text and text not in parts and len(text) <= room:
            parts.append(text)
            room -= len(text)
    # A method stays indented, or the text of its long strings would change.
    own = f"class {symbol.owner.member}:\n" if symbol.owner else ""
    own += "\n\n".join(unit.text for unit in graph.units(symbol))
    prompt = f"This is `{symbol.name}`:\n\n{fenced(own)}\n\n"
    if parts:
        prompt += "For reference, it can use these definitions:\n\n" + fenced("\n\n".join(parts)) + "\n\n"
    return prompt


def fenced(code: str) -> str:
    """The code as a Markdown block, with a fence that is longer than any run of backticks in it."""
    marks = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
    return f"{marks}python\n{code.rstrip()}\n{marks}"


def _used_by(graph: Graph, symbol: Symbol) -> list[Symbol]:
    """The definitions to show beside a target: a method's class and constructor, then what it surely uses."""
    starts = [symbol, *graph.members(symbol)] if graph.kind(symbol) == "class" else [symbol]
    near = graph.nearest(starts, len(starts) + MOST_DEFINITIONS, Link.SURE)
    owner = [symbol.owner, Symbol(symbol.file, f"{symbol.owner.name}.__init__")] if symbol.owner else []
    return [item for item in dict.fromkeys([*owner, *near]) if item.name != MODULE and symbol not in (item, item.owner)]


def _text_without_methods(unit: Unit) -> str:
    """A unit's dedented text. A class is cut before its first method, since methods are shown only if used."""
    lines = unit.text.split("\n")
    if unit.kind == "class":
        methods = (item for item in unit.node.body if hasattr(item, "decorator_list"))
        starts = (min(part.lineno for part in (item, *item.decorator_list)) for item in methods)
        lines = lines[: next(starts, unit.first_line + len(lines)) - unit.first_line]
    return textwrap.dedent("\n".join(lines)).rstrip()
