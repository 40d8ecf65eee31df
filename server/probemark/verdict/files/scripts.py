"""Evidence on a module as a whole: whether it still imports, what it offers, and what its statements do."""

import ast
import dataclasses
from collections.abc import Container

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.equivalence.meaning import meaning_of
from probemark.analysis.graph import Symbol
from probemark.analysis.impact.exports import lost_exports
from probemark.analysis.impact.module_effects import ModuleEffect
from probemark.analysis.spoiling.idle import idle_steps
from probemark.inputs.recipes.render import Input
from probemark.protocol.observation import Observation
from probemark.protocol.running import RunnerSetup
from probemark.search.confirm import confirm
from probemark.search.loading import LoadedVersions, import_modules, symbols_by_version
from probemark.search.obstacles import NotRunnable
from probemark.search.sameness import Mismatch, find_mismatch
from probemark.search.tally import Tally
from probemark.session.session import Session
from probemark.source.outline import MAIN, MODULE, is_private
from probemark.source.source_file import Location
from probemark.verdict.decision.evidence import Difference, Evidence, Place, Runs, ScriptProblem
from probemark.verdict.differences.showing import as_difference

ONLY_MAKE_VALUES = ("builtins.", "typing.", "re.", "collections.", "pathlib.", "os.path.", "threading.", "datetime.")


def import_evidence(session: Session, file: str) -> Evidence | None:
    """Evidence only if the file imported before the edit and no longer does."""
    try:
        import_modules(session, symbols_by_version(session, Symbol(file, MODULE)))
    except NotRunnable as error:
        if error.obstacle.is_new:
            return Evidence(Place(MODULE, Location(file, 1)), obstacle=error.obstacle)
    return None


def imports_in_all(session: Session, file: str) -> bool:
    try:
        return bool(import_modules(session, symbols_by_version(session, Symbol(file, MODULE))))
    except NotRunnable:
        return False


def importer_evidence(session: Session, file: str) -> Evidence | None:
    """For a file whose text is as it was. That another file's edit breaks its import is a change in what it does."""
    broken = import_evidence(session, file)
    if broken is None:
        return None
    jobs = [dataclasses.replace(session.import_job(name, file), file="", package="") for name in session.names]
    modules = session.pool.load(jobs, session.cancel)
    if any(module.failure for module in modules):
        return broken
    setups = [RunnerSetup("builtins", session.new.settings(file).memory << 20) for _ in jobs]
    given = Input("", f"__import__({session.new.placement(file).module!r}) and None")
    run = confirm(LoadedVersions(session, modules, setups), given)
    old, new = run.observations
    if not (run.repeats and old.ending == "returned" and new.ending == "raised"):
        return broken
    return dataclasses.replace(broken, runs=Runs(Tally(tried=1), (as_difference(given, "exception", old, new),)))


def export_evidence(session: Session, file: str) -> Evidence | None:
    """A difference if the module has stopped offering a name whose definition is still there."""
    for name, is_only_unlisted in lost_exports(session.edits, file)[:1]:
        found = run_both(session, file, Input("", f"{name!r} in {'__all__' if is_only_unlisted else 'globals()'}"))
        place = Place(MODULE, Location(file, 1))
        if isinstance(found, Difference):
            return Evidence(place, runs=Runs(Tally(tried=1), (found,)))
        if found != "no-difference":
            return Evidence(place, module_effect=ModuleEffect("export", 1, name))
    return None


def script_evidence(session: Session, file: str, affected: Container[str]) -> Evidence | None:
    """Runs a file's top-level statements once. That can show a difference, but is too little for `same`.

    None unless they were edited, or are among the `affected`, which use an edit: `MODULE` or `MAIN`.
    """
    lines = {name: _line_to_run(session, Symbol(file, name), name in affected) for name in (MAIN, MODULE)}
    line = lines[MAIN] or lines[MODULE] or _unread_action(session, file)
    if not line or import_evidence(session, file):
        return None
    arguments = "__name__, run_name='__main__'" if lines[MAIN] else "__name__"
    found = run_both(session, file, Input("import runpy", f"runpy.run_module({arguments}) and None"))
    place = Place(MODULE, Location(file, line))
    if isinstance(found, Difference):
        return Evidence(place, runs=Runs(Tally(tried=1), (found,)))
    return Evidence(place, runs=Runs(Tally(tried=1)), script_problem=found)


def _line_to_run(session: Session, statements: Symbol, is_affected: bool) -> int | None:
    """The first line of a file's statements of one kind, if they mean something else now. A new script is no edit."""
    edits = session.edits
    old = edits.counterpart(NEW, statements)
    if not session.old.outline(old.file) or (statements.name == MAIN and not edits.graphs[OLD].units(old)):
        return None
    alignment = meaning_of(edits).align(old, statements)
    idle = idle_steps(alignment.steps[OLD]) | idle_steps(alignment.steps[NEW])
    edited = [[step for step in steps if step not in idle] for steps in alignment.edited]
    is_touched = is_affected or edits.indirect.touches(NEW, statements)
    steps = edited[NEW] or ([step for step in alignment.steps[NEW] if step not in idle] if is_touched else [])
    if not steps:
        return 1 if edited[OLD] else None
    return int(steps[0].unit.first_line)


def _unread_action(session: Session, file: str) -> int | None:
    """The line of an edited private variable that nothing reads, if a call makes it: that call is its point."""
    for side, graph in enumerate(session.edits.graphs):
        for symbol in session.edits.in_file(side, session.edits.names_of(file)[side]):
            unit = graph.units(symbol)[0]
            is_call = unit.kind == "variable" and isinstance(getattr(unit.node, "value", None), ast.Call)
            if is_call and is_private(symbol.name) and not symbol.owner and not graph.users(symbol):
                edited = meaning_of(session.edits).alignment(side, symbol).edited[side]
                callees = filter(None, (step.term.children[-1].callee for step in edited))
                if any(item.kind != "library" or not item.value.startswith(ONLY_MAKE_VALUES) for item in callees):
                    return unit.first_line if side == NEW else 1
    return None


def run_both(session: Session, file: str, given: Input) -> Difference | ScriptProblem:
    """Runs one input among the names of a file, in each version."""
    symbols = symbols_by_version(session, Symbol(file, MODULE))
    try:
        modules = import_modules(session, symbols)
    except NotRunnable:
        return "not-imported"
    setups = [
        RunnerSetup(version.placement(symbol.file).module, version.settings(symbol.file).memory << 20)
        for version, symbol in zip(session.versions.values(), symbols.values(), strict=True)
    ]
    run = confirm(LoadedVersions(session, modules, setups), given)
    old, new = run.observations
    if any(not seen.is_finished or seen.is_blocked for seen in (old, new)):
        return "unfinished"
    # Running a library's module a second time may fail for that reason alone.
    if "__main__" not in given.call and (old.failure or new.failure):
        return "runs-once"
    if not run.repeats or old.draws != new.draws:
        return "flaky"
    old, new = map(_without_clean_exit, (old, new))
    match find_mismatch(old, new):
        case Mismatch(aspect="value") if old.failure:
            return as_difference(given, "exception", old, new)
        case Mismatch(aspect="value" | "exception" | "output" | "effects" as aspect):
            return as_difference(given, aspect, old, new)
    return "no-difference"


def _without_clean_exit(seen: Observation) -> Observation:
    """A script that exits with 0 has done what one does that runs to its end."""
    if exit_status(seen) != "0" or not seen.failure:
        return seen
    behavior = dataclasses.replace(seen.behavior, value="None", exception=None)
    return dataclasses.replace(seen, ending="returned", behavior=behavior, failure=None)


def exit_status(seen: Observation) -> str | None:
    """The status with which a run of a script ended. None if it raised something other than `SystemExit`."""
    if seen.behavior.exception == "SystemExit":
        return str(seen.behavior.value[2]["{}.code"])
    return None if seen.behavior.exception else "0"
