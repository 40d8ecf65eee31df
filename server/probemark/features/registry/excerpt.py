"""The part of a project that a target needs, so that a push sends no more, and others can run it."""

import ast
import os
from pathlib import PurePosixPath
from typing import Any

from probemark.analysis.graph import Graph, Symbol
from probemark.source.outline import STAR
from probemark.source.source_file import PACKAGE_FILE

MOST_SYMBOLS = 2000


def excerpt(graph: Graph, symbol: Symbol) -> tuple[str, dict[str, str]]:
    """The target's file, and the text of each file, by path from its import root."""
    version = graph.version
    needed, known = [Symbol(symbol.file, symbol.name.partition(".")[0])], set[Symbol]()
    statements: dict[str, set[Any]] = {}
    while needed and len(known) < MOST_SYMBOLS:
        item = needed.pop()
        outline = version.outline(item.file)
        if item in known or outline is None:
            continue
        known.add(item)
        kept = statements.setdefault(item.file, set())
        for unit in graph.units(item):
            kept.update(node for node in outline.tree.body if node.lineno <= unit.node.lineno <= (node.end_lineno or 0))
        needed += [edge.to for edge in graph.edges(item)] if item.name else []
        needed += [*graph.members(item)] if graph.kind(item) == "class" else []
        # A statement is sent whole, so all that it names must come with it.
        names = {node.id for top in kept for node in ast.walk(top) if isinstance(node, ast.Name)}
        names |= {STAR, item.name.partition(".")[0]}
        needed += [Symbol(item.file, name) for name in names if name in outline.names]
    texts = {_path(graph, file): _text(graph, file, kept, known) for file, kept in statements.items()}
    packages = {f"{folder}/{PACKAGE_FILE}": "" for path in texts for folder in PurePosixPath(path).parents[:-1][::-1]}
    return _path(graph, symbol.file), packages | texts


def _text(graph: Graph, file: str, kept: set[Any], known: set[Symbol]) -> str:
    """The text of a file's `kept` statements, importing only `known` names."""
    outline = graph.version.outline(file)
    assert outline is not None
    parts = []
    for node in outline.tree.body:
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            parts.append(ast.unparse(node))
        elif node in kept and isinstance(node, ast.ImportFrom):
            used = [alias for alias in node.names if Symbol(file, alias.asname or alias.name) in known]
            parts.append(ast.unparse(ast.ImportFrom(node.module, used or node.names, node.level)))
        elif node in kept:
            first = min([node.lineno, *(item.lineno for item in getattr(node, "decorator_list", ()))])
            is_definition = hasattr(node, "decorator_list")
            text = "\n".join(outline.lines[first - 1 : node.end_lineno])
            parts.append(f"\n\n{text}\n\n" if is_definition else text)
    return "\n".join(dict.fromkeys(parts)).replace("\n\n\n\n\n", "\n\n\n").strip("\n") + "\n"


def _path(graph: Graph, file: str) -> str:
    return os.path.relpath(graph.version.path_of(file), graph.version.placement(file).import_root).replace(os.sep, "/")
