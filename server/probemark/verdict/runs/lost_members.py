"""Finds the public members that a class has lost. A search calls only those that both versions have."""

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.inputs.recipes.render import Input
from probemark.search.target import load_target
from probemark.session.session import Session
from probemark.source.outline import is_private


def lost_member(session: Session, symbol: Symbol) -> str | None:
    """The first one that the new class does not inherit either. Both versions must import."""
    graphs = session.edits.graphs
    if graphs[NEW].kind(symbol) != "class":
        return None
    kept = {member.member for member in graphs[NEW].members(symbol)}
    before = graphs[OLD].members(session.edits.counterpart(NEW, symbol))
    for name in (item.member for item in before if item.member not in kept and not is_private(item.member)):
        target = load_target(session, symbol)
        old, new = target.run_alone(Input("", f"hasattr({target.sides[OLD].symbol.name}, {name!r})"))
        if (old.behavior.value, new.behavior.value) == ("True", "False"):
            return name
    return None
