"""The targets that need no search, because their edit cannot matter."""

import sys
from collections.abc import Set
from typing import Literal

from probemark import tuning
from probemark.analysis.edits import NEW, OLD, Edits
from probemark.analysis.equivalence.meaning import meaning_of
from probemark.analysis.graph import Link, Symbol
from probemark.analysis.impact.affected import reads_messages
from probemark.analysis.impact.members import member_changes
from probemark.analysis.impact.module_effects import module_effects
from probemark.inputs.recipes.render import Input
from probemark.search.target import LoadedTarget
from probemark.session.session import Session
from probemark.source.source_file import SourceFile
from probemark.source.syntax import header_fingerprint, hints_fingerprint


def equivalence_of(session: Session, symbol: Symbol, without_import: bool = False) -> Literal["code", "wording"] | None:
    """What alone differs in an edited target and in all that it may use. None if that may be behavior.

    `without_import`: nothing shows that the new version imports, so its hints must be as they were too.
    """
    edits, meaning = session.edits, meaning_of(session.edits)
    symbols = (edits.counterpart(NEW, symbol), symbol)
    if not edits.is_edited(NEW, symbol) or module_effects(edits, symbol.file):
        return None
    homes = [meaning.home(side, own) for side, own in enumerate(symbols)]
    own = meaning.align(*homes)
    is_code = all(graph.kind(home) in ("function", "class") for graph, home in zip(edits.graphs, homes, strict=True))
    if not is_code or not own.has_same_gist or any(member_changes(edits, symbol)):
        return None
    weights = {"none" if own.is_equivalent else "wording"}
    for side, graph in enumerate(edits.graphs):
        starts = [homes[side], *(graph.members(homes[side]) if graph.kind(homes[side]) == "class" else [])]
        used = graph.nearest(starts, len(starts) + tuning.MOST_FOLLOWED_FOR_EQUIVALENCE, Link.IMPLIED)
        weights.update(meaning.weight(side, item) for item in used)
        if any(_may_be_edited_elsewhere(edits, side, item) for item in used):
            return None
        is_cut_off = len(used) == len(starts) + tuning.MOST_FOLLOWED_FOR_EQUIVALENCE
        if is_cut_off or ("wording" in weights and any(reads_messages(graph, item) for item in used)):
            return None
    if "real" in weights or (without_import and not _has_same_header(session, homes)):
        return None
    return "wording" if "wording" in weights else "code"


def means_the_same(edits: Edits, symbol: Symbol) -> bool:
    """Whether an edited function's own code and parameters are as good as unedited. What it uses may still differ."""
    if edits.kinds(symbol) != ("function", "function") or module_effects(edits, symbol.file):
        return False
    sides = list(enumerate((edits.counterpart(NEW, symbol), symbol)))
    old, new = ([header_fingerprint(unit.node) for unit in edits.graphs[side].units(own)] for side, own in sides)
    return old == new and all(meaning_of(edits).weight(side, own) == "none" for side, own in sides)


def uses_only(session: Session, symbol: Symbol, cleared: Set[Symbol]) -> bool:
    """Whether all of a target's ways to an edit, in either version, lead through these functions, and there is one."""
    meaning, has_way = meaning_of(session.edits), False
    for side, graph in enumerate(session.edits.graphs):
        pending = [symbol, *(graph.members(symbol) if graph.kind(symbol) == "class" else [])]
        seen = set(pending)
        for item in pending:
            if item in cleared:
                has_way = True
            elif meaning.weight(side, item) == "real" or len(seen) > tuning.MOST_FOLLOWED_FOR_EQUIVALENCE:
                return False
            else:
                used = {edge.to for edge in graph.edges(item)} - seen
                pending += sorted(used)
                seen |= used
    return has_way and not module_effects(session.edits, symbol.file)


def has_idle_member_changes(target: LoadedTarget) -> bool:
    """Whether a class has only gained or lost methods that nothing would call on its behalf."""
    session, symbol = target.session, target.symbol
    changes, meaning = member_changes(session.edits, symbol), meaning_of(session.edits)
    members = ((side, item) for side in target.sides for item in side.graph.members(side.symbol))
    others = ((side, item) for side, item in members if item.member not in changes.if_inherited)
    if changes.certain or not changes.if_inherited or meaning.weight(NEW, symbol) == "real":
        return False
    if any(meaning.weight(side.index, item) == "real" for side, item in others if side.graph.kind(item) == "variable"):
        return False
    asking = f"any(hasattr(base, name) for base in {symbol.name}.__mro__[1:] for name in {changes.if_inherited!r})"
    return all(seen.behavior.value == "False" for seen in target.run_alone(Input("", asking)))


def _may_be_edited_elsewhere(edits: Edits, side: int, symbol: Symbol) -> bool:
    """Whether an import that seems to be a library's has the name of an edited module, as after an editable install."""
    graph = edits.graphs[side]
    outside = (
        unit.imported
        for unit in graph.units(symbol)
        if unit.imported and not graph.import_target(symbol.file, unit.imported)
    )
    names = {imported.module.partition(".")[0] for imported in outside} - sys.stdlib_module_names
    return bool(names) and any(
        not names.isdisjoint(SourceFile(file).module_path.split("/")) for file in edits.differing_files
    )


def _has_same_header(session: Session, homes: list[Symbol]) -> bool:
    units = [session.edits.graphs[side].units(homes[side]) for side in (OLD, NEW)]
    old, new = ([(header_fingerprint(unit.node), hints_fingerprint(unit.node)) for unit in side] for side in units)
    return old == new
