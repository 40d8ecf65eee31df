"""Runs the code that only a new optional parameter opens. It has no old behavior, so the new version runs it alone."""

import ast
from collections.abc import Set
from dataclasses import dataclass

from probemark.analysis.edits import NEW
from probemark.analysis.graph import Link, Symbol
from probemark.analysis.mentions import mentions_of
from probemark.analysis.new_parameters import new_parameter_defaults, sites_closed_to_old_calls
from probemark.analysis.spoiling.demand import Demand
from probemark.search.examples import ReachEverything
from probemark.search.search import explore
from probemark.search.sides.side import Side
from probemark.search.target import load_target
from probemark.session.budget import Budget
from probemark.verdict.runs.findings import Findings
from probemark.verdict.runs.obligations import unmet_sites


@dataclass(frozen=True)
class NewParameterRuns:
    names: tuple[str, ...] = ()
    hits: Set[int] = frozenset()  # By the numbers of the comparison's new side.

    def is_asked_by(self, demand: Demand) -> bool:
        """Whether a demand is on code that reads one of the new parameters."""
        nodes = (node for spoil in demand.spoils for node in ast.walk(spoil.node))
        return any(getattr(node, "id", None) in self.names for node in nodes)


def run_new_parameters(findings: Findings, budget: Budget, cleared: Set[Symbol]) -> NewParameterRuns:
    """Runs such code if it is all that a comparison without findings has left unmet."""
    target, (old, new) = findings.search.target, findings.search.coverage
    units = [side.graph.units(side.symbol) for side in target.sides]
    is_one_function = all(len(found) == 1 and found[0].kind == "function" for found in units)
    defaults = new_parameter_defaults(units[0][0], units[1][0]) if is_one_function else {}
    if not defaults or findings.differences or findings.doubt or not findings.agreements:
        return NewParameterRuns()
    unmet = unmet_sites(new, new.agreed, cleared)
    if not unmet or _leads_to_itself(new.side) or unmet_sites(old, old.agreed, cleared):
        return NewParameterRuns()
    closed = sites_closed_to_old_calls(units[1][0], defaults)
    if unmet_sites(new, new.agreed, cleared, closed):
        return NewParameterRuns()
    alone = load_target(target.session.side(NEW), target.symbol, is_deep=True)
    (reached,) = explore(alone, ReachEverything(), budget).coverage
    return NewParameterRuns(
        tuple(defaults),
        new.translated(reached, reached.started, {item.symbol for item in unmet}),
    )


def _leads_to_itself(side: Side) -> bool:
    """Whether the target may call itself. Then an old call can come to pass the new parameter."""
    mentions = (found for unit in side.graph.units(side.symbol) for found in mentions_of(unit).found)
    names = {name for found in mentions for name in found.chain}
    edges = (edge for symbol in side.near for edge in side.graph.edges(symbol) if edge.link != Link.IMPLIED)
    return not names.isdisjoint(side.symbol.name.split(".")) or any(edge.to == side.symbol for edge in edges)
