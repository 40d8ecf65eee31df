"""Finds the places in a project's text that can tell how something is used."""

import ast
import functools
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from probemark import tuning
from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Graph, Symbol
from probemark.source.memo import cached_on_first_argument
from probemark.source.outline import Outline, Unit
from probemark.source.source_file import SourceFile
from probemark.source.syntax import dotted_name

SETUP_METHODS = ("setUp", "setup_method", "setup", "setUpClass")
CHANGES_STATE = re.compile(
    r"\bself(\.\w+|\[)[^=\n(]*[-+*|&]?=(?!=)|\bdel self"
    r"|\.(append|add|extend|insert|update|pop\w*|remove|setdefault|write|clear)\w*\("
    r"|super\(.*\)\.__(set|del)"
)
OWN_ATTRIBUTE = re.compile(r"\bself\.(\w+)")


class CallSource(NamedTuple):
    """A docstring with examples, or a function that makes calls."""

    file: str
    code: Any
    preparation: tuple[ast.stmt, ...] = ()
    side: int = OLD  # The version whose file it is in.


class SourceSearch:
    def __init__(self, graph: Graph, is_importable: Callable[[str], bool]) -> None:
        self._graph = graph
        self._is_importable = is_importable
        self.classes = functools.cache(self._classes)
        self.attributes = functools.cache(self._attributes)

    def call_sources(self, home: str, member: str, everywhere: bool) -> list[CallSource]:
        """The docstrings of `home` that mention `member`. With `everywhere`, also other files', tests and callers."""
        word, most = re.compile(rf"\b{re.escape(member)}\b"), tuning.MOST_MINED_SOURCES
        others = self._files_with(member, home) if everywhere and not member.endswith("__") else []
        docstrings, tests, callers = [], [], []  # type: ignore[var-annotated]
        for file in (home, *others):
            outline = self._graph.version.outline(file)
            if outline is None:
                continue
            docstrings += [CallSource(file, text) for text in _examples_in(outline) if word.search(text)]
            if not everywhere:
                continue
            for unit, *_ in outline.names.values():
                is_candidate = unit.kind == "function" and member in unit.text
                if is_candidate and word.search(unit.text.partition("\n")[2] or unit.text):
                    found = CallSource(file, unit.node, _preparation(outline, unit))
                    (callers if self._is_importable(file) else tests).append(found)
        return [*docstrings[:most], *tests[:most], *callers[: most // 2]]

    def tests_missing_from(self, baseline: Graph, home: str, member: str) -> list[CallSource]:
        """The tests of `member` that this version has and the baseline lacks."""
        version, found = self._graph.version, []
        for file in self._files_with(member, home):
            committed = baseline.version.read(file) or b""
            is_new = not self._is_importable(file) and version.read(file) != committed
            if is_new and (outline := version.outline(file)):
                units = (unit for unit, *_ in outline.names.values() if unit.kind == "function" and member in unit.text)
                edited = (unit for unit in units if unit.text.encode() not in committed)
                found += [CallSource(file, unit.node, _preparation(outline, unit), NEW) for unit in edited]
        return found[: tuning.MOST_MINED_SOURCES]

    def _files_with(self, member: str, home: str) -> list[str]:
        """Other files that mention `member` and the package of `home`: those that call it first, and tests first."""
        version, call = self._graph.version, f" {member}(".encode()
        package = SourceFile(home.removeprefix("src/").partition("/")[0]).module_path.encode()
        texts = {file: version.read(file) or b"" for file in version.sources_with(member) if file != home}
        related = [file for file, text in texts.items() if package in file.encode() or package in text]
        related.sort(key=lambda file: (call not in texts[file], self._is_importable(file)))
        return related[: tuning.MOST_MINED_FILES]

    def _classes(self, file: str) -> list[Symbol]:
        """The classes that are defined in the files that `file` can see."""
        found = []
        for visible in self._graph.visible_files(file):
            if outline := self._graph.version.outline(visible):
                found += [Symbol(visible, name) for name in outline.names if outline.kind_of(name) == "class"]
        return found

    def _attributes(self, cls: Symbol) -> frozenset[str]:
        """The names of a class's members and fields, and of what it and its bases assign on `self`."""
        found = {member.member for member in self._graph.members(cls)}
        for ancestor in self._graph.lineage(cls):
            for unit in self._graph.units(ancestor):
                found.update(re.findall(r"\bself\.(\w+)\s*[=:,]", unit.text))
                fields = (item for item in getattr(unit.node, "body", ()) if isinstance(item, ast.AnnAssign))
                found.update(name for item in fields for name in dotted_name(item.target) or ())
        return frozenset(found)

    def functions_returning(self, file: str, class_name: str) -> list[str]:
        """The first few top-level functions of a file whose return hint is this class."""
        outline = self._graph.version.outline(file)
        units = ((name, outline.definition(name)) for name in outline.targets() if "." not in name) if outline else ()
        hinted = ((name, unit.node.returns) for name, unit in units if unit and unit.kind == "function")
        return [name for name, hint in hinted if hint and ast.unparse(hint).strip("'\"") == class_name][:4]

    def changed_attributes(self, method: Symbol, depth: int = 0) -> set[str] | None:
        """The attributes of `self` that a method seems to change, by its text and that of the methods that it calls.

        None if it seems to change nothing at all.
        """
        text = "\n".join(unit.text.partition(":")[2] for unit in self._graph.units(method))
        lines = [line for line in text.split("\n") if CHANGES_STATE.search(line) and ">>>" not in line]
        found = {name for line in lines for name in OWN_ATTRIBUTE.findall(line)} if lines else None
        members = self._graph.members(method.owner) if method.owner and depth < 2 else []
        for called in (member for member in members if f"self.{member.member}(" in text and member != method):
            if (more := self.changed_attributes(called, depth + 1)) is not None:
                found = more | (found or set())
        return found


@cached_on_first_argument
def _examples_in(outline: Outline) -> list[str]:
    """A file's docstrings that hold doctests."""
    units = (unit for units in outline.names.values() for unit in units)
    nodes = [outline.tree, *(unit.node for unit in units if unit.kind in ("function", "class"))]
    return [text for node in nodes if (text := ast.get_docstring(node, clean=False)) and ">>>" in text]


def _preparation(outline: Outline, test: Unit) -> tuple[ast.stmt, ...]:
    """The statements of the `setUp` or similar method in a test's class."""
    units = (outline.definition(f"{test.owner}.{name}") for name in SETUP_METHODS)
    return tuple(statement for unit in units if unit and unit.kind == "function" for statement in unit.node.body)
