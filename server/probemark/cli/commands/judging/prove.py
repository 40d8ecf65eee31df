"""`prove`, and `check --prove`."""

from argparse import Namespace

from probemark import api
from probemark.cli.terminal.options import options_from
from probemark.cli.terminal.progress import ProgressBar
from probemark.cli.terminal.reports import print_result
from probemark.extras import require_extra
from probemark.features.prove.pair import is_in_c, prove_targets
from probemark.features.prove.proving import with_proofs
from probemark.inputs.recipes.written import checked
from probemark.solver.problem.job import SECONDS, SolverOptions


def prove_pair(arguments: Namespace) -> int:
    assume = tuple(text if is_in_c(arguments.old) else checked(text, "--assume") for text in arguments.assume)
    options = options_from(arguments, assume=assume)
    with api.Pool() as pool, ProgressBar("Proving"):
        result = prove_targets(arguments.old, arguments.new, pool, options, effort_from(arguments))
    return print_result(result, arguments.json)


def prove_results(session: api.Session, results: list[api.Result], arguments: Namespace) -> list[api.Result]:
    """The results of a check, where `same` now needs a proof."""
    found = []
    with ProgressBar("Proving") as bar:
        for result in with_proofs(session, results, effort_from(arguments)):
            found.append(result)
            bar.report(len(found), len(results))
    return found


def effort_from(arguments: Namespace) -> SolverOptions:
    if arguments.cross_check:
        require_extra("cvc5", "--cross-check")
    return SolverOptions(
        bound=arguments.bound,
        seconds=arguments.timeout or SECONDS,
        minimize=not arguments.no_minimize,
        width=getattr(arguments, "int_width", None),
        cross_check=arguments.cross_check,
    )
