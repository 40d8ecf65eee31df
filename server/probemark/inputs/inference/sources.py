"""Finds the places in a project's text that can tell how something is used."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from probemark.analysis.graph import Graph, Symbol
from probemark.source.memo import kept_on_owner
from probemark.source.outline import Outline, Unit
from probemark.source.syntax import dotted_name

MOST_FILES = 10
MOST_PLACES = 40
PREPARING = ("setUp", "setup_method", "setup", "setUpClass")
CHANGES_STATE = re.compile(
    r"\bself(\.\w+|\[)[^=\n(]*[-+*|&]?=(?!=)|\bdel self"
    r"|\.(append|add|extend|insert|update|pop\w*|remove|setdefault|write|clear)\w*\("
    r"|super\(.*\)\.__(set|del)"
)
OWN_ATTRIBUTE = re.compile(r"\bself\.(\w+)")


class Place(NamedTuple):
    """A docstring with examples, or a function that makes calls."""

    file: str
    code: Any
    preparation: tuple[ast.stmt, ...] = ()


class Sources:
    def __init__(self, graph: Graph, is_importable: Callable[[str], bool]) -> None:
        self._graph = graph
        self._is_importable = is_importable
        self.classes = functools.cache(self._classes)
        self.attributes = functools.cache(self._attributes)

    def places(self, home: str, member: str, everywhere: bool) -> list[Place]:
        """Docstrings first, then tests, then callers."""
        version, word = self._graph.version, re.compile(rf"\b{re.escape(member)}\b")
        files = [home]
        if everywhere and not member.endswith("__"):
            package = home.removeprefix("src/").partition("/")[0].removesuffix(".py").encode()
            related = (file for file in version.sources_with(member) if file != home)
            related = (file for file in related if package in file.encode() or package in (version.read(file) or b""))
            files += sorted(
                related,
                key=lambda file: (f" {member}(".encode() not in (version.read(file) or b""), self._is_importable(file)),
            )[:MOST_FILES]
        docstrings, tests, callers = [], [], []  # type: ignore[var-annotated]
        for file in files:
            outline = version.outline(file)
            if outline is None:
                continue
            docstrings += [Place(file, text) for text in _examples_in(outline) if word.search(text)]
            for units in outline.names.values() if everywhere else ():
                if (
                    units[0].kind == "function"
                    and member in units[0].text
                    and word.search(units[0].text.partition("\n")[2] or units[0].text)
                ):
                    found = Place(file, units[0].node, _preparation(outline, units[0]))
                    (callers if self._is_importable(file) else tests).append(found)
        return [*docstrings[:MOST_PLACES], *tests[:MOST_PLACES], *callers[: MOST_PLACES // 2]]

    def _classes(self, file: str) -> list[Symbol]:
        found = []
        for visible in self._graph.visible_files(file):
            outline = self._graph.version.outline(visible)
            found += (
                [Symbol(visible, name) for name in outline.names if outline.kind_of(name) == "class"] if outline else []
            )
        return found

    def _attributes(self, cls: Symbol) -> frozenset[str]:
        found = {member.member for member in self._graph.members(cls)}
        for ancestor in self._graph.lineage(cls):
            for unit in self._graph.units(ancestor):
                found.update(re.findall(r"\bself\.(\w+)\s*[=:,]", unit.text))
                fields = (item for item in getattr(unit.node, "body", ()) if isinstance(item, ast.AnnAssign))
                found.update(name for item in fields for name in dotted_name(item.target) or ())
        return frozenset(found)

    def functions_returning(self, file: str, class_name: str) -> list[str]:
        outline = self._graph.version.outline(file)
        units = ((name, outline.definition(name)) for name in outline.targets() if "." not in name) if outline else ()
        hinted = ((name, unit.node.returns) for name, unit in units if unit and unit.kind == "function")
        return [name for name, hint in hinted if hint and ast.unparse(hint).strip("'\"") == class_name][:4]

    def changed_attributes(self, method: Symbol, depth: int = 0) -> set[str] | None:
        """By the look of its text and that of the methods that it calls. None if it seems to change nothing."""
        text = "\n".join(unit.text.partition(":")[2] for unit in self._graph.units(method))
        lines = [line for line in text.split("\n") if CHANGES_STATE.search(line) and ">>>" not in line]
        found = {name for line in lines for name in OWN_ATTRIBUTE.findall(line)} if lines else None
        members = self._graph.members(method.owner) if method.owner and depth < 2 else []
        for called in (member for member in members if f"self.{member.member}(" in text and member != method):
            if (more := self.changed_attributes(called, depth + 1)) is not None:
                found = more | (found or set())
        return found


@kept_on_owner
def _examples_in(outline: Outline) -> list[str]:
    nodes = [
        outline.tree,
        *(unit.node for units in outline.names.values() for unit in units if unit.kind in ("function", "class")),
    ]
    return [text for node in nodes if (text := ast.get_docstring(node, clean=False)) and ">>>" in text]


def _preparation(outline: Outline, test: Unit) -> tuple[ast.stmt, ...]:
    units = (outline.definition(f"{test.owner}.{name}") for name in PREPARING)
    return tuple(statement for unit in units if unit and unit.kind == "function" for statement in unit.node.body)
