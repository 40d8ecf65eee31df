"""`prove`."""

from __future__ import annotations

from argparse import Namespace

from probemark.cli.terminal.output import print_json, progress
from probemark.engine.change import Change, Options
from probemark.engine.result import EXIT_CODES, Result
from probemark.extras import require_extra
from probemark.features.prove.pair import is_in_c, prove_targets
from probemark.features.prove.proof import proved
from probemark.inputs.recipes.written import checked
from probemark.runtime.pool import Pool
from probemark.solver.problem.job import SECONDS, SolverOptions


def prove_pair(arguments: Namespace) -> int:
    assume = tuple(text if is_in_c(arguments.old) else checked(text, "--assume") for text in arguments.assume)
    options = Options(arguments.python, budget=arguments.budget, assume=assume)
    with Pool() as pool, progress("Proving"):
        result = prove_targets(arguments.old, arguments.new, pool, options, effort_from(arguments))
    if arguments.json:
        print_json(result.as_json())
    else:
        from probemark.cli.terminal.show import show_result

        show_result(result)
    return EXIT_CODES[result.verdict]


def with_proofs(change: Change, results: list[Result], arguments: Namespace) -> list[Result]:
    found = []
    with progress("Proving") as report:
        for result in proved(change, results, effort_from(arguments)):
            found.append(result)
            report(len(found), len(results))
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
