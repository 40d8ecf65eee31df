"""Which statements at the top of a module or of a class have changed places with one that they can notice."""

import ast
import difflib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from probemark.analysis.graph import Graph, Link, Symbol
from probemark.analysis.mentions import ON_IMPORT
from probemark.source.outline import MODULE, STAR, Unit
from probemark.source.syntax import dotted_name

MOST_PAIRS = 20_000
MOST_FOLLOWED = 25
HARMLESS_CALLS = ("logging", "warnings", "log", "logger")

Key = tuple[str, int]  # A name, and which of its statements.


@dataclass(frozen=True)
class Reordering:
    line: int  # In the new version.
    readers: tuple[str, ...]  # The names that may now get another value.
    has_effects: bool  # Both statements act on something, as two routes do on their application.


def reorderings(old: Graph, new: Graph, file: str) -> list[Reordering]:
    before, after = _in_order(old, file), _in_order(new, file)
    keys = [[key for key in side if key in before and key in after] for side in (before, after)]
    if keys[0] == keys[1]:
        return []
    blocks = difflib.SequenceMatcher(None, keys[0], keys[1], autojunk=False).get_matching_blocks()
    stayed = {key for block in blocks for key in keys[1][block.b : block.b + block.size]}
    earlier = {key: position for position, key in enumerate(keys[0])}
    later = {key: position for position, key in enumerate(keys[1])}
    crossed = [
        (moved, other)
        for moved in keys[1]
        if moved not in stayed
        for other in keys[1]
        if (earlier[moved] < earlier[other]) != (later[moved] < later[other])
        and after[moved].owner == after[other].owner
    ]
    reads = {
        key: _read_on_import(new, Symbol(file, key[0]), after[key]) for pair in crossed[:MOST_PAIRS] for key in pair
    }
    found = []
    for first, second in crossed[:MOST_PAIRS]:
        units = (after[first], after[second])
        readers = [ours[0] for ours, theirs in ((first, second), (second, first)) if theirs[0] in reads[ours]]
        if first[0] == second[0] or (STAR in (first[0], second[0]) and units[0].kind == units[1].kind == "import"):
            readers += [first[0], second[0]]
        if _is_declaration(new, file, units[0]) and _is_declaration(new, file, units[1]):
            readers.append(units[0].owner)
        has_effects = _act_on_the_same(*units) or _register_with_the_same(new, file, units)
        if readers or has_effects:
            found.append(
                Reordering(units[0].first_line, tuple(name for name in readers if name != MODULE), has_effects)
            )
    return found


def _in_order(graph: Graph, file: str) -> dict[Key, Unit]:
    """A file's units from top to bottom. A name's statements are told apart by their code where that is unique."""
    outline = graph.version.outline(file)
    units = sorted(
        outline.units if outline else [], key=lambda item: (item[1].node.lineno, item[1].node.col_offset, item[0])
    )
    counts, found = Counter(name for name, _ in units), {}
    for name, unit in units:
        found[name, hash(unit.fingerprint) if counts[name] > 1 else 0] = unit
    return found


def _read_on_import(graph: Graph, symbol: Symbol, unit: Unit) -> set[str]:
    """The variables of its own file that a unit reads while the module loads, itself or through what it calls."""
    edges = (edge for edge in graph.edges(symbol) if edge.unit is unit and edge.site == ON_IMPORT)
    used = graph.nearest([edge.to for edge in edges if edge.link == Link.SURE], MOST_FOLLOWED, Link.SURE)
    # A name that is bound once is either there or not, and the import shows which.
    return {item.name for item in used if item.file == symbol.file and len(graph.units(item)) > 1}


def _is_declaration(graph: Graph, file: str, unit: Unit) -> bool:
    """Whether a unit is a member of an enum, a form or a model, whose order the class may keep."""
    owner = graph.definition(Symbol(file, unit.owner)) if unit.owner else None
    if owner is None or owner.kind != "class" or not owner.node.bases or unit.kind != "variable":
        return False
    is_enum = any(word in ast.unparse(base) for base in owner.node.bases for word in ("Enum", "Flag", "Choices"))
    return is_enum or isinstance(getattr(unit.node, "value", None), ast.Call)


def _act_on_the_same(first: Unit, second: Unit) -> bool:
    """Whether both register with the same thing, or one is a bare call and the other could see what it does."""
    if first.is_registered and second.is_registered:
        return not _registries(first).isdisjoint(_registries(second))
    return any(
        _is_action(ours) and (_is_action(theirs) or theirs.kind == "import")
        for ours, theirs in ((first, second), (second, first))
    )


def _register_with_the_same(graph: Graph, file: str, units: tuple[Unit, Unit]) -> bool:
    """Whether both hand something to one table of the project's: by a decorator, or by importing a module that does."""
    if all(unit.is_registered for unit in units):
        return not _keeping_decorators(graph, file, units[:1]).isdisjoint(_keeping_decorators(graph, file, units[1:]))
    homes = [graph.import_target(file, unit.imported) for unit in units if unit.imported]
    files = {home.file for home in homes if home}
    if len(files) < 2:
        return False
    first, second = (
        _keeping_decorators(graph, home, (unit for units in graph.names_in(home).values() for unit in units))
        for home in files
    )
    return not first.isdisjoint(second)


def _keeping_decorators(graph: Graph, file: str, units: Iterable[Unit]) -> set[Symbol]:
    """The project's objects, and its functions that change a variable, with which these units are decorated."""
    decorators = (item for unit in units if unit.is_registered for item in unit.node.decorator_list)
    found = set()
    for chain in filter(None, (dotted_name(getattr(item, "func", item)) for item in decorators)):
        symbol = graph.resolve(file, chain) or graph.resolve(file, chain[:-1])
        unit = graph.definition(symbol) if symbol else None
        if symbol and unit and (unit.kind != "function" or unit.outline.variables_changed_by(unit.node)):
            found.add(symbol)
    return found


def _registries(unit: Unit) -> set[str]:
    """What a unit's decorators belong to, if they are methods or are given a key: `app` for `@app.get("/")`."""
    calls = ((getattr(item, "func", item), bool(getattr(item, "args", ()))) for item in unit.node.decorator_list)
    chains = ((dotted_name(callee) or ("",), has_key) for callee, has_key in calls)
    return {chain[0] for chain, has_key in chains if has_key or len(chain) > 1 or "register" in chain[0]}


def _is_action(unit: Unit) -> bool:
    """Whether a statement is there for what it does, and not for a name that it binds."""
    if isinstance(unit.node, ast.Expr):
        return (dotted_name(getattr(unit.node.value, "func", unit.node.value)) or ("",))[0] not in HARMLESS_CALLS
    return isinstance(unit.node, ast.Assign) and any(
        isinstance(item, ast.Subscript | ast.Attribute) for item in unit.node.targets
    )
