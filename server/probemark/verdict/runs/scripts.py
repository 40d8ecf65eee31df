"""Evidence on a module as a whole: whether it still imports, and what its top-level statements do."""

import ast

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Link, Symbol
from probemark.inputs.recipes.render import Input
from probemark.protocol.running import RunnerSetup
from probemark.search.confirm import confirm
from probemark.search.loading import LoadedVersions, import_modules, symbols_by_version
from probemark.search.obstacles import NotRunnable
from probemark.search.sameness import Mismatch, find_mismatch
from probemark.search.tally import Tally
from probemark.session.session import Session
from probemark.source.outline import MODULE, is_main_guard
from probemark.source.source_file import Location
from probemark.source.syntax import fingerprint
from probemark.verdict.decision.evidence import Difference, Evidence, Place, Runs, ScriptProblem
from probemark.verdict.runs.reproduce import as_difference

MOST_VARIABLES = 200


def import_evidence(session: Session, file: str) -> Evidence | None:
    """Evidence only if the file imported before the edit and no longer does."""
    try:
        import_modules(session, symbols_by_version(session, Symbol(file, MODULE)))
    except NotRunnable as error:
        if error.obstacle.is_new:
            return Evidence(Place(MODULE, Location(file, 1)), obstacle=error.obstacle)
    return None


def script_evidence(session: Session, file: str, has_other_results: bool) -> Evidence | None:
    """Runs a file's edited top-level statements once. That can show a difference, but is too little for `same`.

    None if none were edited, or if they show nothing and the file's other results speak for the edit.
    """
    guard_line = _edited_main_guard(session, file)
    line = guard_line or _edited_statement(session, file)
    if not line or import_evidence(session, file):
        return None
    place, found = Place(MODULE, Location(file, line)), _run_both(session, file, as_main=bool(guard_line))
    if isinstance(found, Difference):
        return Evidence(place, runs=Runs(Tally(tried=1), (found,)))
    return (
        Evidence(place, runs=Runs(Tally(tried=1)), script_problem=found)
        if guard_line or not has_other_results
        else None
    )


def _edited_main_guard(session: Session, file: str) -> int | None:
    """The line of the baseline's `if __name__ == "__main__":` in the new version, if its statements were edited."""
    outlines = (session.old.outline(session.edits.names_of(file)[OLD]), session.new.outline(file))
    bodies = [outline.tree.body if outline else [] for outline in outlines]
    old, new = ([node for node in body if isinstance(node, ast.If) and is_main_guard(node.test)] for body in bodies)
    if not old or not all(outlines) or fingerprint(old) == fingerprint(new):
        return None
    return new[0].lineno if new else 1


def _edited_statement(session: Session, file: str) -> int | None:
    """The line of an edited statement that defines nothing, or of an edited variable that such a statement reads."""
    edits, names = session.edits, session.edits.names_of(file)
    if not session.old.outline(names[OLD]) or not session.new.outline(file):
        return None
    for side in (NEW, OLD):
        graph, statements = edits.graphs[side], Symbol(names[side], MODULE)
        used = graph.nearest([statements], MOST_VARIABLES, Link.SURE) if graph.units(statements) else []
        for symbol in used:
            if symbol.file == statements.file and graph.kind(symbol) == "variable" and edits.is_edited(side, symbol):
                touched = edits.touched(side, symbol)
                return touched[0][0].first_line if touched and side == NEW else 1
    return None


def _run_both(session: Session, file: str, as_main: bool) -> Difference | ScriptProblem:
    symbols = symbols_by_version(session, Symbol(file, MODULE))
    try:
        modules = import_modules(session, symbols)
    except NotRunnable:
        return "not-imported"
    setups = [
        RunnerSetup(version.placement(symbol.file).module, version.settings(symbol.file).memory << 20)
        for version, symbol in zip(session.versions.values(), symbols.values(), strict=True)
    ]
    arguments = "__name__, run_name='__main__'" if as_main else "__name__"
    given = Input("import runpy", f"runpy.run_module({arguments}) and None")
    run = confirm(LoadedVersions(session, modules, setups), given)
    old, new = run.observations
    if any(not seen.is_finished or seen.is_blocked for seen in (old, new)):
        return "unfinished"
    # Running a library's module a second time may fail for that reason alone.
    if not as_main and (old.failure or new.failure):
        return "runs-once"
    if not run.repeats or old.draws != new.draws:
        return "flaky"
    match find_mismatch(old, new):
        case Mismatch(aspect="exception" | "output" | "effects" as aspect):
            return as_difference(given, aspect, old, new)
    return "no-difference"
