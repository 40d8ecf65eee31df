"""Asks for proofs of the targets of a check, and says beforehand where none is possible."""

from collections.abc import Iterable, Iterator

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.extras import require_extra
from probemark.solver.problem.hints import NoEncoding
from probemark.solver.problem.job import SolverOptions


def with_proofs(session: api.Session, results: Iterable[api.Result], options: SolverOptions) -> Iterator[api.Result]:
    """The results, with `same` only where it is proved. A helper moved with its callers is part of theirs."""
    pipeline = api.Pipeline(session)
    for result in results:
        is_open = result.verdict in ("same", "unverified") and not pipeline.is_edited_with_all_callers(result.symbol)
        yield pipeline.prove(result.symbol, options, result.evidence) if is_open else result


def require_provable(session: api.Session, symbol: Symbol) -> None:
    """Refuses a target that the solver cannot even read."""
    require_extra("proofs", "A proof")
    try:
        api.SolverTask(session, symbol)
    except NoEncoding as construct:
        way_out = "Leave out --prove to rely on the search"
        raise UserError(f"No proof is possible: the solver cannot reason about {construct}. {way_out}.") from None
