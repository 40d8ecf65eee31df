"""The public variables that are compared as values, since code outside the project may read them."""

from typing import Any

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.equivalence.meaning import meaning_of
from probemark.analysis.graph import Symbol
from probemark.analysis.impact.affected import Affected
from probemark.search.loading import import_modules, symbols_by_version
from probemark.search.obstacles import NotRunnable
from probemark.session.session import Session

SEQUENCES = ("list", "tuple")
COLLECTIONS = (*SEQUENCES, "set", "frozenset")


def constants_to_compare(session: Session, files: list[str], on_import: list[Affected]) -> list[Affected]:
    """The edited ones, and those that are made from an edited variable.

    One that the project reads has its readers' results. It gets its own only if it is plain data with other contents.
    """
    edits, found = session.edits, []
    edited = (Affected(symbol, symbol, 0) for file in files for symbol in edits.in_file(NEW, file))
    derived = (item for item in on_import if session.graph.kind(item.cause) == "variable")
    for item in (*edited, *derived):
        symbol = item.symbol
        if symbol.name.isidentifier() and symbol.name[0] != "_" and edits.kinds(symbol) == ("variable", "variable"):
            is_unread = symbol == item.cause and not any(
                session.is_judged(user.file) for user, _ in session.graph.users(symbol)
            )
            if _may_be_behavior(session, item, is_unread) and (is_unread or _has_other_contents(session, symbol)):
                found.append(item)
    return found


def _may_be_behavior(session: Session, item: Affected, is_unread: bool) -> bool:
    """False for another spelling, a type alias, a logger, and a text that is only used as a message."""
    meaning, symbol = meaning_of(session.edits), item.symbol
    if any(referents.of(symbol.file, (symbol.name,)).kind == "type-alias" for referents in meaning.referents):
        return False
    if symbol != item.cause or session.edits.indirect.touches(NEW, symbol):
        return True
    users = [user for user, _ in session.graph.users(symbol)] if not is_unread else []
    if users and all(meaning.weight(NEW, user) == "wording" for user in users):
        return False
    return not meaning.align(session.edits.counterpart(NEW, symbol), symbol).has_same_gist


def _has_other_contents(session: Session, symbol: Symbol) -> bool:
    symbols = symbols_by_version(session, symbol)
    try:
        modules = import_modules(session, symbols)
    except NotRunnable:
        return False  # Its readers say so.
    values = []
    for loaded, (name, own) in zip(modules, symbols.items(), strict=True):
        module = session.versions[name].placement(own.file).module
        values += [value for *_, value in loaded.describe("values", module, [[module, own.name]]) or () if value]
    return (
        len(values) == 2
        and (_contents(values[OLD]) != _contents(values[NEW]) or _is_reordered(*values))
        and "pattern" not in (values[OLD][0], values[NEW][0])
    )


def _is_reordered(old: Any, new: Any) -> bool:
    return old[0] in SEQUENCES and new[0] in SEQUENCES and list(map(_contents, old[1])) != list(map(_contents, new[1]))


def _contents(exported: Any) -> Any:
    """An exported value without the kinds of its containers and their order, which are its readers' business."""
    if exported and exported[0] in COLLECTIONS:
        return sorted({repr(_contents(item)) for item in exported[1]})
    if exported and exported[0] == "dict":
        return sorted(repr([_contents(part) for part in pair]) for pair in exported[1])
    return exported
