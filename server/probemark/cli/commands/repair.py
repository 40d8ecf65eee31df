"""`suppose`, `crashes`, `explain` and `repair`."""

from __future__ import annotations

import codecs
import sys
from argparse import Namespace
from pathlib import Path

from probemark.analysis.graph import Symbol
from probemark.cli.terminal.output import print_json, progress
from probemark.cli.terminal.show import say
from probemark.engine.bench import NotRunnable
from probemark.engine.change import Change, Options
from probemark.engine.pair import locate_file, locate_target
from probemark.engine.workspace import Workspace
from probemark.errors import UserError
from probemark.features.repair.crashes import crashes_in, is_checkable
from probemark.features.repair.explain import Explanation, explain
from probemark.features.repair.mend import diagnose, repair
from probemark.features.repair.reports import cause_report, explanation_report, repair_report
from probemark.features.repair.suppose import suppose
from probemark.features.repair.tracebacks import LONGEST, crash_at, exception_named, read_traceback
from probemark.phrases import plural
from probemark.runtime.pool import Pool
from probemark.source.git import NoHistory
from probemark.source.layout import project_root, read_disk
from probemark.source.text_files import write_file
from probemark.source.version import Version

FOUND, UNANSWERED = 1, 3
HOW_TO_EXPLAIN = "Write `explain FILE:LINE --raises NAME` or `explain FILE:TARGET`, or pipe a traceback in."


def suppose_values(arguments: Namespace) -> int:
    version, symbol = locate_target(arguments.target)
    with Pool() as pool, progress("Searching"):
        found = suppose(_alone(version, pool, arguments), symbol, ", ".join(arguments.given))
    return _show(found, arguments)


def find_crashes(arguments: Namespace) -> int:
    found, checked, skipped = [], 0, []
    with Pool() as pool, progress("Searching") as report:
        wanted = [item for text in arguments.targets for item in _functions(text, pool, arguments)]
        for done, (change, symbol) in enumerate(wanted):
            report(done, len(wanted))
            try:
                found += [(symbol, cause) for cause in crashes_in(change, symbol)]
                checked += 1
            except NotRunnable as error:
                skipped.append(str(error))
    problems = list(dict.fromkeys(skipped))
    if arguments.json:
        crashes = [{"target": symbol.name, **cause.as_json()} for symbol, cause in found]
        print_json({"crashes": crashes, "checked": checked, "problems": problems})
    else:
        for symbol, cause in found:
            say((f"{cause.file}:{cause.line} ", "dim"), (symbol.name, "bold"), f"\n{cause_report(cause)}\n")
        count = f"{len(found)} {'crash' if len(found) == 1 else 'crashes'}"
        say("\n".join([*problems, f"{count} in {plural(checked, 'function')} with hints."]))
    return FOUND if found else UNANSWERED if problems else 0


def explain_failure(arguments: Namespace) -> int:
    place = arguments.place if arguments.place != "-" else None
    name, _, line = (place or "").rpartition(":")
    if line.isdecimal() != bool(arguments.raises) or (not place and sys.stdin.isatty()):
        raise UserError(HOW_TO_EXPLAIN)
    with Pool() as pool, progress("Searching"):
        if not place:
            change = _alone(version := Version(project_root(Path.cwd())), pool, arguments)
            found = explain(change, read_traceback(version, _pasted()))
        elif arguments.raises:
            version, file = locate_file(name)
            change = _alone(version, pool, arguments)
            found = explain(change, crash_at(version, file, int(line), arguments.raises))
        else:
            version, symbol = locate_target(place)
            found = diagnose(_with_baseline(version, symbol, pool, arguments), symbol)
    return _show(found, arguments)


def repair_target(arguments: Namespace) -> int:
    if arguments.line is not None and not arguments.raises:
        raise UserError("--line says where an exception is raised. Name it with --raises.")
    version, symbol = locate_target(arguments.target)
    raises = arguments.raises and exception_named(arguments.raises)
    with Pool() as pool, progress("Repairing"):
        done = repair(_with_baseline(version, symbol, pool, arguments), symbol, raises, arguments.line)
    is_written = arguments.write and bool(done.mends)
    if is_written:
        path = Path(version.path_of(symbol.file))
        if read_disk(path) != done.before:
            raise UserError(f"{symbol.file} changed during the repair, so nothing was written. Run it again.")
        write_file(path, done.after)
    if arguments.json:
        print_json({**done.as_json(), "written": is_written})
    else:
        say(repair_report(done))
        if done.mends:
            say((f"Wrote {symbol.file}." if is_written else "Nothing was written. Add --write to do that.", "bold"))
    return FOUND if done.remaining else 0 if done.is_checked else UNANSWERED


def _alone(version: Version, pool: Pool, arguments: Namespace) -> Change:
    return Change(version, version, pool, Options(arguments.python, budget=arguments.budget))


def _with_baseline(version: Version, symbol: Symbol, pool: Pool, arguments: Namespace) -> Change:
    options = Options(arguments.python, baseline=getattr(arguments, "base", None), budget=arguments.budget)
    try:
        return Workspace(version.root, pool).against_git(options, folder=Path(version.path_of(symbol.file)).parent)
    except NoHistory:
        if options.baseline:
            raise
        return _alone(version, pool, arguments)


def _functions(text: str, pool: Pool, arguments: Namespace) -> list[tuple[Change, Symbol]]:
    """A class stands for its methods."""
    version, file = locate_file(text.rpartition(":")[0] if ".py:" in text else text)
    change, outline = _alone(version, pool, arguments), version.outline(file)
    if error := version.syntax_error(file):
        raise UserError(error.explain(file))
    prefix = f"{locate_target(text)[1].name}." if ".py:" in text else ""
    symbols = (Symbol(file, name) for name in (outline.targets() if outline else ()) if f"{name}.".startswith(prefix))
    return [(change, symbol) for symbol in symbols if is_checkable(change, symbol)]


def _pasted() -> str:
    """PowerShell redirects in UTF-16."""
    data = sys.stdin.buffer.read(LONGEST * 2 + 4)
    return data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8", "replace")


def _show(found: Explanation, arguments: Namespace) -> int:
    if arguments.json:
        print_json(found.as_json())
    else:
        say(explanation_report(found))
    return 0 if found.causes else UNANSWERED
