"""`suppose`, `crashes`, `explain` and `repair`."""

import codecs
import sys
from argparse import Namespace
from pathlib import Path

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.cli.terminal.options import options_from
from probemark.cli.terminal.output import print_json
from probemark.cli.terminal.progress import ProgressBar
from probemark.cli.terminal.show import say
from probemark.errors import UserError
from probemark.features.repair.crashes import crashes_in, is_checkable
from probemark.features.repair.explain import explain
from probemark.features.repair.mend import diagnose, repair
from probemark.features.repair.results import Explanation
from probemark.features.repair.suppose import suppose
from probemark.features.repair.tracebacks import LONGEST, crash_at, exception_named, read_traceback
from probemark.phrases import plural
from probemark.report import repair as report
from probemark.report.errors import error_text
from probemark.source.git import NoHistory
from probemark.source.layout import project_root, read_disk
from probemark.source.source_file import is_source_on_disk
from probemark.source.text_files import refuse_notebook, write_file
from probemark.source.version import Version

FOUND, UNANSWERED = 1, 3
HOW_TO_EXPLAIN = "Write `explain FILE:LINE --raises NAME` or `explain FILE:TARGET`, or pipe a traceback in."


def suppose_values(arguments: Namespace) -> int:
    with api.Pool() as pool, ProgressBar("Searching"):
        session, symbol = api.open_target(arguments.target, pool, options_from(arguments))
        found = suppose(session, symbol, ", ".join(arguments.given))
    return _show(found, arguments)


def find_crashes(arguments: Namespace) -> int:
    found, skipped = [], []
    with api.Pool() as pool, ProgressBar("Searching") as bar:
        wanted = [item for text in arguments.targets for item in _functions(text, pool, options_from(arguments))]
        for done, (session, symbol) in enumerate(wanted):
            bar.report(done, len(wanted))
            try:
                found += [(symbol, cause) for cause in crashes_in(session, symbol)]
            except api.NotRunnable as error:
                skipped.append(error_text(error))
    checked, problems = len(wanted) - len(skipped), list(dict.fromkeys(skipped))
    if arguments.json:
        crashes = [{"target": symbol.name, **report.cause_json(cause)} for symbol, cause in found]
        print_json({"crashes": crashes, "checked": checked, "problems": problems})
    else:
        for symbol, cause in found:
            place = f"{cause.location.file}:{cause.location.line} "
            say((place, "dim"), (symbol.name, "bold"), f"\n{report.cause_report(cause)}\n")
        count = f"{len(found)} {'crash' if len(found) == 1 else 'crashes'}"
        say("\n".join([*problems, f"{count} in {plural(checked, 'function')} with hints."]))
    if found:
        return FOUND
    return UNANSWERED if problems else 0


def explain_failure(arguments: Namespace) -> int:
    place, options = arguments.place if arguments.place != "-" else None, options_from(arguments)
    name, _, line = (place or "").rpartition(":")
    if line.isdecimal() != bool(arguments.raises) or (not place and sys.stdin.isatty()):
        raise UserError(HOW_TO_EXPLAIN)
    found: Explanation
    with api.Pool() as pool, ProgressBar("Searching"):
        if not place:
            version = Version(project_root(Path.cwd()))
            found = explain(api.open_version(version, pool, options), read_traceback(version, _pasted()))
        elif arguments.raises:
            version, file = api.locate_file(name)
            session = api.open_version(version, pool, options)
            found = explain(session, crash_at(version, file, int(line), arguments.raises))
        else:
            found = diagnose(*_with_baseline(place, pool, options))
    return _show(found, arguments)


def repair_target(arguments: Namespace) -> int:
    if arguments.line is not None and not arguments.raises:
        raise UserError("--line says where an exception is raised. Name it with --raises.")
    with api.Pool() as pool, ProgressBar("Repairing"):
        session, symbol = _with_baseline(arguments.target, pool, options_from(arguments, baseline=arguments.base))
        done = repair(session, symbol, arguments.raises and exception_named(arguments.raises), arguments.line)
    is_written = arguments.write and bool(done.steps)
    if is_written:
        path = Path(session.new.path_of(symbol.file))
        refuse_notebook(path)
        if read_disk(path) != done.before:
            raise UserError(f"{symbol.file} changed during the repair, so nothing was written. Run it again.")
        write_file(path, done.after)
    if arguments.json:
        print_json({**report.repair_json(done), "written": is_written})
    else:
        say(report.repair_report(done))
        if done.steps:
            say((f"Wrote {symbol.file}." if is_written else "Nothing was written. Add --write to do that.", "bold"))
    if done.remaining.causes:
        return FOUND
    return 0 if done.remaining.tally.calls else UNANSWERED


def _with_baseline(text: str, pool: api.Pool, options: api.Options) -> tuple[api.Session, Symbol]:
    """A target, and a session over its work tree and the baseline, if the project has history."""
    version, symbol = api.locate_target(text)
    folder = Path(version.path_of(symbol.file)).parent
    try:
        return api.Workspace(version.root, pool).against_git(options, folder=folder), symbol
    except NoHistory:
        if options.baseline:
            raise
        return api.open_version(version, pool, options), symbol


def _functions(text: str, pool: api.Pool, options: api.Options) -> list[tuple[api.Session, Symbol]]:
    """The checkable functions of `FILE` or `FILE:TARGET`. A class stands for its methods."""
    has_target = is_source_on_disk(text.rpartition(":")[0])
    version, file = api.locate_file(text.rpartition(":")[0] if has_target else text)
    session = api.open_version(version, pool, options)
    if error := version.syntax_error(file):
        raise UserError(error.explain(file))
    prefix = f"{api.locate_target(text)[1].name}." if has_target else ""
    symbols = (Symbol(file, name) for name in version.targets(file) if f"{name}.".startswith(prefix))
    return [(session, symbol) for symbol in symbols if is_checkable(session, symbol)]


def _pasted() -> str:
    """The text on standard input. PowerShell redirects in UTF-16."""
    data = sys.stdin.buffer.read(LONGEST * 2 + 4)
    return data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8", "replace")


def _show(found: Explanation, arguments: Namespace) -> int:
    if arguments.json:
        print_json(report.explanation_json(found))
    else:
        say(report.explanation_report(found))
    return 0 if found.causes else UNANSWERED
