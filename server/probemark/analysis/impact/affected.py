"""The targets that an edit can affect: those that were edited, and those that use what was."""

from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from typing import NamedTuple

from probemark.analysis.applications.libraries import libraries_reached
from probemark.analysis.edits import NEW, OLD, Edits
from probemark.analysis.equivalence.meaning import meaning_of
from probemark.analysis.graph import CONSTRUCTORS, Graph, Link, Symbol
from probemark.analysis.impact.exports import redirected_exports
from probemark.analysis.impact.members import distant_users, member_changes
from probemark.analysis.impact.module_effects import imports_kept_for_effect
from probemark.source.notebooks import runs_by_cells
from probemark.source.outline import MAIN, MODULE, STAR
from probemark.source.syntax import dotted_name

ENTRY_DECORATORS = frozenset({
    "route", "api_route", "get", "post", "put", "patch", "delete", "errorhandler", "exception_handler", "task",
    "command",
})  # fmt: skip


@dataclass(frozen=True)
class Affected:
    """A target, and the edited symbol that it is nearest to."""

    symbol: Symbol
    cause: Symbol
    distance: int
    used: Symbol | None = None  # The next symbol on its way to the cause.


class Users(NamedTuple):
    targets: list[Affected]  # Functions and classes, the nearest first.
    on_import: list[Affected]  # Variables, and a module's own statements.


def own_targets(edits: Edits, file: str) -> list[Affected]:
    """The edited, added and removed targets of one file, and the classes that have gained or lost a member."""
    found: dict[Symbol, Affected] = {}
    for side in (NEW, OLD):
        for symbol in edits.in_file(side, file):
            if edits.graphs[side].kind(symbol) in ("function", "class") and (target := _as_target(edits, side, symbol)):
                found.setdefault(target, Affected(target, target, 0))
    owners = {symbol.owner for symbol in found if symbol.owner and None in edits.kinds(symbol)}
    classes = (owner for owner in sorted(owners) if any(member_changes(edits, owner)))
    for symbol in (*classes, *redirected_exports(edits, file)):
        found.setdefault(symbol, Affected(symbol, symbol, 0))
    return list(found.values())


def _as_target(edits: Edits, side: int, symbol: Symbol) -> Symbol | None:
    """The name under which a symbol is judged. None for one that a renamed file defines, since that file lists it."""
    renamed, new = edits.counterpart(OLD, symbol), edits.graphs[NEW]
    if side == NEW or renamed == symbol:
        return symbol
    if new.kind(renamed) in ("function", "class"):
        return None
    return renamed if new.units(renamed) or new.resolve(renamed.file, tuple(renamed.name.split("."))) else symbol


def users_of_edits(edits: Edits, files: list[str], wanted: Callable[[str], bool]) -> Users:
    """What uses the edits in these files, in the `wanted` files. An equivalent edit has no users."""
    found: dict[Symbol, Affected] = {}
    for side in (NEW, OLD):
        for user, used, link in _walk_users(edits, side, _starts(edits, side, files), wanted):
            if user.symbol not in found and _needs_own_result(edits, user, used, link):
                found[user.symbol] = user
    for file in filter(wanted, files):
        if imports_kept_for_effect(edits, file):
            targets = (Symbol(file, name) for name in edits.graphs[NEW].version.targets(file))
            unedited = (symbol for symbol in targets if not edits.is_edited(NEW, symbol))
            found |= {symbol: Affected(symbol, Symbol(file, MODULE), 1) for symbol in unedited if symbol not in found}
    is_target = {symbol: edits.graphs[NEW].kind(symbol) != "variable" for symbol in found}
    return Users(*([item for item in found.values() if is_target[item.symbol] is kind] for kind in (True, False)))


def users_among(edits: Edits, symbols: Set[Symbol], files: list[str], wanted: Callable[[str], bool]) -> list[Affected]:
    """Those of these edited functions that would be users of the edits in `files` if they were not edited."""
    found: dict[Symbol, Affected] = {}
    for side in (NEW, OLD):
        for user, _, _ in _walk_users(edits, side, _starts(edits, side, files), wanted):
            if user.symbol in symbols:
                found.setdefault(user.symbol, user)
    return list(found.values())


def _starts(edits: Edits, side: int, files: list[str]) -> list[Symbol]:
    graph = edits.graphs[side]
    starts = [symbol for file in files for symbol in edits.in_file(side, file) if symbol.name != MAIN]
    if side == OLD:  # It adds only the users of what is gone, or of what a name used to mean.
        starts = [symbol for symbol in starts if edits.graphs[NEW].kind(symbol) != graph.kind(symbol)]
        # An import may still look for the symbols of a renamed file under its old name.
        renamed = (file for file in dict.fromkeys(files) if file in edits.moved[OLD])
        starts += [Symbol(file, name) for file in renamed for name in graph.names_in(file)]
    return starts


def _walk_users(
    edits: Edits, side: int, starts: list[Symbol], wanted: Callable[[str], bool]
) -> Iterator[tuple[Affected, Symbol, Link]]:
    """Each user, with the symbol that it uses and how sure that is."""
    graph, meaning = edits.graphs[side], meaning_of(edits)

    def is_real(symbol: Symbol) -> bool:
        if side == OLD and edits.counterpart(OLD, symbol) != symbol:
            return True
        # A function or variable that came or went shows in the code that names it, unless it is found without its name.
        is_unnamed = symbol.owner or symbol.name == MODULE or any(unit.is_registered for unit in graph.units(symbol))
        is_in_both = edits.graphs[1 - side].look_up_global(symbol.file, symbol.name)
        has_own_effect = (
            is_unnamed or is_in_both or meaning.partner(side, symbol) or edits.indirect.touches(side, symbol)
        )
        return meaning.weight(side, symbol) == "real" and bool(has_own_effect)

    # With each entry goes whether all of its users are affected. Otherwise only those are whose own meaning differs.
    queue = [(Affected(symbol, symbol, 0), is_real(symbol)) for symbol in starts]
    queue = [(entry, matters) for entry, matters in queue if matters or _may_matter(edits, side, entry.symbol)]
    seen = {(entry.symbol, matters) for entry, matters in queue}
    for entry, matters in queue:
        is_wording = meaning.weight(side, entry.cause) == "wording"
        for user, link in _direct_users(graph, entry.symbol, wanted, entry.distance == 0 and wanted(entry.symbol.file)):
            found = Affected(user, entry.cause, entry.distance + 1, entry.symbol)
            is_affected = (
                matters or meaning.weight(side, user) == "real" or (is_wording and reads_messages(graph, user))
            )
            if is_affected:
                yield found, entry.symbol, link
            inherits = graph.kind(user) == "class" and graph.kind(entry.symbol) == "function" and link == Link.BY_NAME
            leads_on = is_affected or is_wording or meaning.is_stand_in(side, user)
            if leads_on and not inherits and seen.isdisjoint({(user, True), (user, is_affected)}):
                seen.add((user, is_affected))
                queue.append((found, is_affected))


def _may_matter(edits: Edits, side: int, symbol: Symbol) -> bool:
    """Whether some users of a symbol may be affected although its own code means the same."""
    meaning = meaning_of(edits)
    is_new_name = edits.graphs[1 - side].kind(edits.counterpart(side, symbol)) != edits.graphs[side].kind(symbol)
    return is_new_name or meaning.is_stand_in(side, symbol) or meaning.weight(side, symbol) == "wording"


def reads_messages(graph: Graph, symbol: Symbol) -> bool:
    """Whether a function gives a caught exception a name, and so may do something with its text."""
    handlers = (site.node for unit in graph.units(symbol) for site in unit.sites if site.kind == "handler")
    return any(getattr(handler, "name", None) for handler in handlers)


def _direct_users(
    graph: Graph, symbol: Symbol, wanted: Callable[[str], bool], is_cause: bool
) -> list[tuple[Symbol, Link]]:
    """The symbols in the `wanted` files that use or inherit this one, each with how sure that is."""
    if symbol.name == MODULE and runs_by_cells(symbol.file, graph.version.read(symbol.file)):
        return []  # What a cell shows or saves is nothing to the notebook's functions.
    if symbol.name == STAR:
        return [(Symbol(symbol.file, name), Link.SURE) for name in graph.names_in(symbol.file) if name != STAR]
    files = (
        [symbol.file] if symbol.name in (MODULE, MAIN) else [symbol.file, *graph.version.sources_with(symbol.member)]
    )
    found = graph.users(symbol, filter(wanted, dict.fromkeys(files)))
    if is_entry_point(graph, symbol):  # What holds it only hands it requests, so the others there are not its users.
        found = [(user, link) for user, link in found if link != Link.IMPLIED]
    else:
        found += [(table, Link.IMPLIED) for table in _tables_holding(graph, symbol)]
    owner = symbol.owner
    if owner and graph.kind(symbol) == "function":
        # A subclass that inherits an edited method is tried as a whole.
        owner_users = graph.users(owner, filter(wanted, graph.version.sources_with(owner.member)))
        classes = [user for user, _ in owner_users if graph.kind(user) == "class" and symbol in graph.members(user)]
        found += [(subclass, Link.BY_NAME) for subclass in classes]
        if is_cause:
            found += [(user, Link.BY_NAME) for user in distant_users(graph, symbol, filter(wanted, files))]
    return found


def is_entry_point(graph: Graph, symbol: Symbol) -> bool:
    """Whether a function is a route, a task or a subcommand of a framework."""
    decorators = (item for unit in graph.units(symbol) for item in getattr(unit.node, "decorator_list", ()))
    chains = filter(None, (dotted_name(getattr(item, "func", item)) for item in decorators))
    is_registered = any(len(chain) > 1 and chain[-1] in ENTRY_DECORATORS for chain in chains)
    return is_registered and bool(libraries_reached(graph, symbol.file))


def _tables_holding(graph: Graph, symbol: Symbol) -> Iterator[Symbol]:
    """The variables of other modules in which a decorator of the project keeps this function."""
    decorators = (item for unit in graph.units(symbol) for item in getattr(unit.node, "decorator_list", ()))
    for chain in (dotted_name(getattr(item, "func", item)) for item in decorators):
        found = graph.resolve(symbol.file, chain) or graph.resolve(symbol.file, chain[:-1]) if chain else None
        outline, unit = (graph.version.outline(found.file), graph.definition(found)) if found else (None, None)
        if found and outline and unit and found.file != symbol.file:
            names = outline.variables_changed_by(unit.node) if unit.kind == "function" else [found.name]
            yield from (Symbol(found.file, name) for name in names if outline.kind_of(name) == "variable")


def _needs_own_result(edits: Edits, user: Affected, used: Symbol, link: Link) -> bool:
    """Whether a user of edited code is itself unedited, and has no other result that speaks for it."""
    kinds, graph = edits.kinds(user.symbol), edits.graphs[NEW]
    if kinds[OLD] != kinds[NEW] or edits.is_edited(NEW, user.symbol):
        return False
    if kinds[NEW] == "class":
        # Its own methods and its constructor have results of their own.
        own_method = used.owner == user.symbol and "function" in edits.kinds(used)
        has_constructor = any(item.member in CONSTRUCTORS for item in graph.members(user.symbol))
        only_a_hint = link == Link.IMPLIED and used.owner != user.symbol and used.member not in CONSTRUCTORS
        is_redeclared = meaning_of(edits).weight(NEW, user.symbol) == "real"
        return is_redeclared or (not own_method and not (only_a_hint and (has_constructor or used.name == MODULE)))
    return kinds[NEW] in ("function", "variable")
