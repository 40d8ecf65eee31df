"""Code that only a new optional parameter opens has no old behavior. It is run in the new version alone."""

from __future__ import annotations

import contextlib

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Link
from probemark.analysis.mentions import mentions_of
from probemark.analysis.new_parameters import closed_sites, new_options
from probemark.engine.searching.hunt import Hunt
from probemark.engine.searching.lab import Lab
from probemark.engine.searching.search import Search
from probemark.engine.searching.side import Side
from probemark.engine.survey import explore


def settle_new_options(done: Hunt, budget: float) -> bool:
    """True if such code was all that was left, and has now run."""
    search, findings, _ = done
    sides, executed = search.lab.sides, search.executed[NEW]
    units = [side.graph.units(side.symbol) for side in sides]
    is_plain = all(len(found) == 1 and found[0].kind == "function" for found in units)
    options = new_options(units[OLD][0], units[NEW][0]) if is_plain else {}
    if not options or findings.differences or findings.doubt or not findings.agreed or not executed.gaps():
        return False
    if _leads_to_itself(sides[NEW]) or search.executed[OLD].gaps():
        return False
    if executed.gaps(closed=closed_sites(units[NEW][0], options)):
        return False
    lab = Lab(search.lab.change, {NEW: sides[NEW].symbol}, deep=True)
    if (target := lab.target()) is None:
        return False
    lab.prepare(target)
    with contextlib.closing(Search(lab, target)) as alone:
        explore(alone, budget)
    executed.adopt(alone.executed[0], alone.executed[0].started, {gap.symbol for gap in executed.gaps()})
    if executed.gaps():
        return False
    findings.note = f"what only the new `{'`, `'.join(options)}` opens has run, with nothing to compare it with"
    return True


def _leads_to_itself(side: Side) -> bool:
    """Then an old call can come to pass the option."""
    mentioned = {
        name for unit in side.graph.units(side.symbol) for found in mentions_of(unit).found for name in found.chain
    }
    edges = (edge for symbol in side.near for edge in side.graph.edges(symbol) if edge.link != Link.IMPLIED)
    return not mentioned.isdisjoint(side.symbol.name.split(".")) or any(edge.to == side.symbol for edge in edges)
