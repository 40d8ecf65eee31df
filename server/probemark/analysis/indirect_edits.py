"""Code whose text is as it was, and which counts as edited because something that it looks at has changed."""

import ast
import functools
import re
from collections.abc import Iterator, Mapping
from typing import Any

from probemark.analysis.data_files import DataEdits
from probemark.analysis.graph import Graph, Symbol
from probemark.analysis.ordering import Reordering, reorderings
from probemark.protocol.sites import FUNCTIONS
from probemark.source.memo import cached_on_first_argument
from probemark.source.outline import STAR, Outline, imported_names
from probemark.source.source_file import SourceFile
from probemark.source.syntax import dotted_name, fingerprint

OLD, NEW = 0, 1
READS_DOCSTRINGS = re.compile(rb"__doc__|getdoc")
LISTS_NAMES = re.compile(rb"globals\(\)|getmembers|__subclasses__|sys\.modules\[__name__\]")


class IndirectEdits:
    """Edited data, a docstring that is read, a module that came or went, or an order of statements that matters."""

    def __init__(self, graphs: tuple[Graph, Graph], differing: list[str], moved: Mapping[str, str]) -> None:
        """`differing` are the source files whose text differs, and `moved` gives the new names of renamed ones."""
        self._graphs, self._differing, self._moved = graphs, differing, moved
        self.data = DataEdits(graphs[OLD].version, graphs[NEW].version)

    @functools.cached_property
    def files(self) -> set[str]:
        """The source files that may hold such code, beside those whose text differs."""
        version, found = self._graphs[NEW].version, set(self.data.readers())
        for file in self._differing:
            has_come_or_gone = (version.read(file) is None) != (self._graphs[OLD].version.read(file) is None)
            if has_come_or_gone or self._edited_docstrings(file) or self._has_other_exports(file):
                mentioning = version.sources_with(SourceFile(file).module_path.rpartition("/")[2])
                found.update(other for other in mentioning if self._may_notice(other, file, has_come_or_gone))
        return {
            file
            for file in found
            if any(self.touches(NEW, Symbol(file, name), True) for name in self._graphs[NEW].names_in(file))
        }

    def touches(self, side: int, symbol: Symbol, is_candidate: bool = False) -> bool:
        if not (is_candidate or self.may_touch(symbol.file)):
            return False
        if self._statements(side, symbol) or any(symbol.name in item.readers for item in self.reorderings(symbol.file)):
            return True
        imports = (unit for unit in self._graphs[side].units(symbol) if unit.imported)
        return any(self._imports_something_else(symbol.file, unit.node, symbol.name) for unit in imports)

    def may_touch(self, file: str) -> bool:
        return file in self._differing or file in self.files

    def statements(self, side: int, symbol: Symbol) -> list[ast.stmt]:
        """The statements of a symbol that count as edited."""
        return self._statements(side, symbol) if self.may_touch(symbol.file) else []

    @cached_on_first_argument
    def reorderings(self, file: str) -> list[Reordering]:
        is_in_both = file in self._differing and all(graph.version.outline(file) for graph in self._graphs)
        return reorderings(*self._graphs, file) if is_in_both else []

    @cached_on_first_argument
    def _statements(self, side: int, symbol: Symbol) -> list[ast.stmt]:
        file = self._moved.get(symbol.file, symbol.file) if side == OLD else symbol.file
        found: list[ast.stmt] = []
        for unit in self._graphs[side].units(symbol):
            found += (statement for statement, _ in self.data.mentions(file, unit))
            if unit.kind not in ("function", "variable"):
                continue
            text = unit.text.encode(errors="replace")
            if READS_DOCSTRINGS.search(text):
                found += (
                    site.statement
                    for site in unit.sites
                    if self._reads_edited_docstring(side, symbol.file, site.statement)
                )
            if LISTS_NAMES.search(text) and self._has_other_names(symbol.file):
                found += (site.statement for site in unit.sites if _mentions(site.statement, LISTS_NAMES))
            if b"import " in text:
                found += (
                    site.statement for site in unit.sites if self._imports_something_else(symbol.file, site.statement)
                )
        return list(dict.fromkeys(found))

    def _may_notice(self, file: str, other: str, has_come_or_gone: bool) -> bool:
        source = self._graphs[NEW].version.read(file) or b""
        return file != other and (has_come_or_gone or b"import *" in source or bool(READS_DOCSTRINGS.search(source)))

    def _imports_something_else(self, file: str, node: ast.stmt, name: str | None = None) -> bool:
        """Whether an import finds a module of the project in only one version, or takes other names with `*`."""
        if not isinstance(node, ast.Import | ast.ImportFrom):
            return False
        for bound, imported in imported_names(node):
            if name is None or name.rpartition(".")[2] == bound:
                old, new = (graph.import_target(file, imported) for graph in self._graphs)
                homes = {graph.module_file(file, imported.level, imported.module) is None for graph in self._graphs}
                is_submodule = not (old or new or Symbol("", "?")).name
                if len(homes) > 1 or (is_submodule and (old is None) != (new is None)):
                    # A module that only this version imports is an ordinary edit.
                    return all(self._has_import(graph, file, node) for graph in self._graphs)
                if bound == STAR and new and self._has_other_exports(new.file):
                    return True
        return False

    def _has_import(self, graph: Graph, file: str, node: ast.stmt) -> bool:
        outline, wanted = graph.version.outline(file), fingerprint(node)
        imports = (item for item in ast.walk(outline.tree) if type(item) is type(node)) if outline else iter(())
        return any(fingerprint(item) == wanted for item in imports)

    def _has_other_exports(self, file: str) -> bool:
        old, new = ([unit.fingerprint for unit in graph.units(Symbol(file, "__all__"))] for graph in self._graphs)
        return old != new

    def _has_other_names(self, file: str) -> bool:
        old, new = (graph.version.targets(file) for graph in self._graphs)
        return bool(old) and old != new

    @cached_on_first_argument
    def _edited_docstrings(self, file: str) -> set[str]:
        """The names in a file whose docstring differs. The module's own has the empty name."""
        outlines = [graph.version.outline(file) for graph in self._graphs] if file in self._differing else []
        if not outlines or not all(outlines):
            return set()
        old, new = (dict(_docstrings(outline)) for outline in outlines if outline)
        return {name for name in old.keys() & new.keys() if old[name] != new[name]}

    def _reads_edited_docstring(self, side: int, file: str, statement: ast.stmt) -> bool:
        """Whether a statement reads an edited docstring. If it does not say whose, any that it can see counts."""
        if isinstance(statement, ast.Assign) and any(
            getattr(item, "attr", "") == "__doc__" for item in statement.targets
        ):
            return False  # It only hands one on, as `functools.wraps` does.
        for node in _own_expressions(statement):
            if isinstance(node, ast.Name) and node.id == "__doc__" and "" in self._edited_docstrings(file):
                return True
            if isinstance(node, ast.Attribute) and node.attr == "__doc__":
                holder = node.value
            elif isinstance(node, ast.Call) and node.args and (dotted_name(node.func) or ("",))[-1] == "getdoc":
                holder = node.args[0]
            else:
                continue
            known = self._graphs[side].resolve(file, chain) if (chain := dotted_name(holder)) else None
            if known and known.name in self._edited_docstrings(known.file):
                return True
            visible = self._graphs[side].visible_files(file)
            if not known and any(self._edited_docstrings(other) - {""} for other in visible):
                return True
        return False


def _docstrings(outline: Outline) -> Iterator[tuple[str, str | None]]:
    yield "", ast.get_docstring(outline.tree, clean=False)
    for name, unit in outline.units:
        if isinstance(unit.node, (*FUNCTIONS, ast.ClassDef)):
            yield name, ast.get_docstring(unit.node, clean=False)


def _own_expressions(statement: Any) -> Iterator[ast.AST]:
    """The nodes of a statement, without those of the statements that are nested in it."""
    for child in ast.iter_child_nodes(statement):
        if not isinstance(child, ast.stmt):
            yield child
            yield from _own_expressions(child)


def _mentions(statement: ast.stmt, pattern: re.Pattern[bytes]) -> bool:
    parts = (child for child in ast.iter_child_nodes(statement) if not isinstance(child, ast.stmt))
    return any(pattern.search(ast.unparse(part).encode(errors="replace")) for part in parts)
