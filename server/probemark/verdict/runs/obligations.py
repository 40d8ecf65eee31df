"""Lists the places that an edit touches, each with how far the runs have got with it."""

import ast
from collections.abc import Container, Iterator, Set
from typing import Any

from probemark.analysis.edits import OLD
from probemark.analysis.graph import Symbol
from probemark.protocol.sites import Site
from probemark.search.sides.edit_coverage import EditCoverage, RequiredSite
from probemark.source.source_file import Location
from probemark.verdict.decision.evidence import Obligation, ObligationProgress

LONGEST_CODE = 40


def obligations(coverage: EditCoverage, isolated: Set[int], new_parameters: Set[int]) -> Iterator[Obligation]:
    """Those of one version.

    Beside the search's own agreements, `isolated` holds the sites that agreed with this edit set apart from the others,
    and `new_parameters` those that ran in the new version alone.
    """
    side, compared = coverage.side, coverage.agreed | isolated
    found = coverage.required(compared | new_parameters)
    if new_parameters or not all(found.values()):
        never_ran = set(unmet_sites(coverage, coverage.started | compared | new_parameters))
        not_compared = set(unmet_sites(coverage, compared))
    else:
        never_ran = not_compared = set()
    for required, is_met in found.items():
        progress: ObligationProgress = "never-ran" if required in never_ran else "ran"
        if is_met:
            progress = "new-parameter" if required in not_compared else "agreed"
        site = required.site
        yield Obligation(
            Location(required.symbol.file, line_of(site.node)),
            in_baseline=side.index == OLD,
            kind="loop" if site.kind in ("true", "false") and not isinstance(site.node, ast.If) else site.kind,
            progress=progress,
            function=_clearing_symbol(coverage, required),
            code=ast.unparse(site.node)[:LONGEST_CODE] if site.kind == "arm" and not is_met else "",
            is_skipped_on_import=not is_met and coverage.is_skipped_on_import(required),
        )


def unmet_sites(
    coverage: EditCoverage, hits: Set[int], cleared: Set[Symbol] = frozenset(), closed: Container[Site] = ()
) -> list[RequiredSite]:
    """The required sites that are not among `hits`, nor in a `cleared` helper, nor `closed` to every call."""
    missed = (required for required, has_run in coverage.required(hits, closed).items() if not has_run)
    return [required for required in missed if _clearing_symbol(coverage, required) not in cleared]


def line_of(node: Any) -> int:
    """The line of a site's node. A `case` clause has none of its own."""
    return int(node.pattern.lineno if isinstance(node, ast.match_case) else node.lineno)


def _clearing_symbol(coverage: EditCoverage, required: RequiredSite) -> Symbol | None:
    """The symbol whose own `same` would meet this site, as the new version names it."""
    if not required.is_edited:
        return None
    side = coverage.side
    return side.edits.counterpart(OLD, required.symbol) if side.index == OLD else required.symbol
