"""The names that a module offers to others although it does not define them, and its `__all__`."""

import ast

from probemark.analysis.edits import NEW, OLD, Edits
from probemark.analysis.equivalence.meaning import meaning_of
from probemark.analysis.graph import Graph, Symbol
from probemark.source.outline import STAR, is_private
from probemark.source.source_file import SourceFile


def redirected_exports(edits: Edits, file: str) -> list[Symbol]:
    """The exported imports and aliases that now lead to another function or class than before."""
    old_file, found = edits.names_of(file)[OLD], []
    old, new = edits.graphs
    stars = (new.import_target(file, unit.imported) for unit in new.units(Symbol(file, STAR)) if unit.imported)
    starred = [
        name
        for source in stars
        if source and edits.star_imports_differ(NEW, file)
        for name in new.version.targets(source.file)
    ]
    for name in dict.fromkeys([*(symbol.name for symbol in edits.in_file(NEW, file)), *starred]):
        symbol = Symbol(file, name)
        is_exported = "." not in name and (
            _is_exported(old, Symbol(old_file, name)) or old.kind(Symbol(old_file, name)) == "variable"
        )
        if is_exported and not is_private(name) and new.kind(symbol) not in ("function", "class"):
            before, after = (
                referents.of(at, (name,))
                for referents, at in zip(meaning_of(edits).referents, (old_file, file), strict=True)
            )
            is_code = before.kind == "symbol" and not before.rest and old.kind(before.value) in ("function", "class")
            if is_code and after.kind != "unknown" and after.value != meaning_of(edits).partner(OLD, before.value):
                found.append(symbol)
    return found


def lost_exports(edits: Edits, file: str) -> list[tuple[str, bool]]:
    """The names that a module no longer offers though they are defined, each with whether only `__all__` lost it."""
    old, new = edits.graphs
    old_file = edits.names_of(file)[OLD]
    if not (old.version.outline(old_file) and new.version.outline(file)):
        return []
    listed, still_listed = _listed(old, old_file), _listed(new, file)
    stars = (old.import_target(old_file, unit.imported) for unit in old.units(Symbol(old_file, STAR)) if unit.imported)
    starred = [name for source in stars if source for name in old.version.targets(source.file) if "." not in name]
    found = []
    for name in dict.fromkeys([*(listed or ()), *old.names_in(old_file), *starred]):
        symbol = Symbol(old_file, name)
        if new.look_up_global(file, name):
            if listed and name in listed and still_listed is not None and name not in still_listed:
                found.append((name, True))
        elif name.isidentifier() and _is_exported(old, symbol):
            home = old.resolve(old_file, (name,))
            if new.units(edits.counterpart(OLD, home)) if home else name in (listed or ()):
                found.append((name, False))
    return found


def _is_exported(graph: Graph, symbol: Symbol) -> bool:
    """Whether a name that is not defined in its module is meant for that module's users."""
    if graph.kind(symbol) not in ("import", None) or not graph.look_up_global(*symbol):
        return False
    listed = _listed(graph, symbol.file)
    return (
        symbol.name in listed
        if listed is not None
        else SourceFile(symbol.file).is_package and not is_private(symbol.name)
    )


def _listed(graph: Graph, file: str) -> list[str] | None:
    """The names that `__all__` spells out. None if there is none, or if it is computed."""
    values = [getattr(unit.node, "value", None) for unit in graph.units(Symbol(file, "__all__"))]
    if not values or not all(isinstance(value, ast.List | ast.Tuple) for value in values):
        return None
    items = (item for value in values for item in getattr(value, "elts", ()))
    return [item.value for item in items if isinstance(item, ast.Constant) and isinstance(item.value, str)]
