"""`witness add`, `list`, `remove`, `move` and `export`."""

from __future__ import annotations

import contextlib
import functools
import os
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.cli.commands.bisim import spelled_inputs, spelled_value
from probemark.cli.terminal.output import print_json, progress
from probemark.cli.terminal.show import INDENT, say
from probemark.engine.change import Change, Options
from probemark.engine.pair import locate_target
from probemark.engine.result import EXIT_CODES
from probemark.engine.witnessing.answers import Question, find_entry
from probemark.engine.witnessing.book import Entry, rehomed
from probemark.engine.witnessing.export import HEADER, export
from probemark.engine.witnessing.witnesses import Outcome, Witnesses, witness_json
from probemark.engine.workspace import Workspace
from probemark.errors import UserError
from probemark.ledger import store
from probemark.phrases import clip, plural
from probemark.runtime.pool import Pool
from probemark.source.git import NoHistory
from probemark.source.layout import project_root, read_disk
from probemark.source.text_files import write_file

STATES = {True: ("holds", "green"), False: ("violated", "bold red"), None: ("undecided", "magenta")}


def add(arguments: Namespace) -> int:
    version, symbol = locate_target(arguments.target)
    with opened(version.root, arguments) as change, progress("Running"):
        for setup, call in _inputs(arguments, change, symbol):
            question = Question(change, symbol, setup, call, arguments.note)
            if arguments.run or arguments.old:
                stored = question.witness(OLD if arguments.old else NEW)
            elif arguments.raises is not None:
                stored = question.witness_as(raises=arguments.raises)
            else:
                stored = question.witness_as(arguments.expect if arguments.call else spelled_value(arguments.expect))
    if arguments.json:
        print_json(witness_json(stored.entry, stored.outcome))
    else:
        _show(stored.entry, stored.outcome)
        say((f"Stored in {stored.entry.place}. Commit it with the code.", "dim"))
    return 0


def _inputs(arguments: Namespace, change: Change, symbol: Symbol) -> list[tuple[str, str]]:
    is_bisim = any(text is not None for text in (arguments.input, arguments.init, arguments.calls))
    results = [arguments.run, arguments.old, arguments.expect is not None, arguments.raises is not None].count(True)
    if not results or (results > 1 and not is_bisim):
        raise UserError("Say what the call must give, with one of --expect, --raises, --run and --old.")
    if is_bisim == (arguments.call is not None):
        raise UserError(f"Give the input once, as in --call '{symbol.name}(1, 2)'.")
    if arguments.call is not None:
        return [(arguments.setup, arguments.call)]
    return spelled_inputs(arguments, symbol.name, functools.partial(change.book.is_attribute, symbol.file))


def show_all(arguments: Namespace) -> int:
    with _selected(arguments) as (change, entries), progress("Running"):
        witnesses = Witnesses(change)
        for symbol in dict.fromkeys(entry.symbol for entry in entries):
            witnesses.run(symbol)
    outcomes, damaged = witnesses.outcomes, [str(error) for error in change.book.contents.damaged]
    if arguments.json:
        kinds = {"witnesses": "witness", "suggested": "suggested", "invalid": "invalid"}
        lists = {
            key: [witness_json(entry, outcomes.get(entry)) for entry in entries if entry.record.kind == kind]
            for key, kind in kinds.items()
        }
        print_json({**lists, "damaged": damaged})
    else:
        for entry in entries:
            _show(entry, outcomes.get(entry))
        for message in damaged:
            say((f"{'damaged':<11}", "bold red"), message)
        if not entries:
            say("The ledger has nothing on that. `probemark witness add` makes a witness.")
    states = {outcome.holds for outcome in outcomes.values()}
    return EXIT_CODES["violated" if False in states else "unverified" if None in states or damaged else "same"]


def remove(arguments: Namespace) -> int:
    if bool(arguments.ids) == arguments.all:
        raise UserError("Give either the ids to remove, which `probemark witness list` shows, or --all.")
    root, symbol = _named(arguments.target, needs_target=True)
    with opened(root, arguments) as change:
        entries = [find_entry(change, symbol, wanted) for wanted in arguments.ids] or _entries(change, symbol)
    store.require_own(entry.place for entry in entries)
    for entry in entries:
        store.remove(root, entry.place)
    return _report(arguments, "removed", entries)


def move(arguments: Namespace) -> int:
    (root, old), (version, new) = _named(arguments.old, needs_target=True), locate_target(arguments.new)
    if version.root != root:
        raise UserError(f"{arguments.new} is outside the project at {root}. Move its ledger's folder by hand.")
    with opened(root, arguments) as change:
        filed = (Entry(place, record) for place, record in change.book.contents.records.items())
        entries = [rehomed(entry, new) for entry in filed if entry.symbol == old]
    if not entries:
        raise UserError(f"Nothing is filed under {arguments.old}. See `probemark witness list`.")
    store.move(root, {entry.place: entry.record for entry in entries})
    return _report(arguments, "moved", entries)


def export_tests(arguments: Namespace) -> int:
    out = Path(arguments.out).resolve() if arguments.out else None
    with _selected(arguments) as (change, entries):
        witnesses = [entry for entry in entries if entry.record.kind == "witness"]
    if damaged := change.book.contents.damaged:
        raise damaged[0]
    if not witnesses:
        raise UserError("There is no witness to export. `probemark witness add` makes one.")
    source = export(change.versions[NEW], witnesses, out.parent if out else Path.cwd())
    if out:
        _write_tests(out, source)
    if arguments.json:
        print_json({"file": out and str(out), "tests": len(witnesses), "source": source})
    elif out:
        say(f"Wrote {plural(len(witnesses), 'test')} to {arguments.out}.")
    else:
        print(source, end="")
    return 0


@contextlib.contextmanager
def opened(root: Path, arguments: Namespace) -> Iterator[Change]:
    """The baseline is needed to follow a renamed target, and for its own results."""
    options = Options(arguments.python, budget=arguments.budget)
    with Pool() as pool:
        workspace = Workspace(root, pool)
        try:
            change = workspace.against_git(options)
        except NoHistory:
            if getattr(arguments, "old", None) is True:
                raise
            change = workspace.against({}, options)
        yield change


@contextlib.contextmanager
def _selected(arguments: Namespace) -> Iterator[tuple[Change, list[Entry]]]:
    root, symbol = _named(arguments.target) if arguments.target else (project_root(Path.cwd()), Symbol("", ""))
    with opened(root, arguments) as change:
        yield change, _entries(change, symbol)


def _entries(change: Change, wanted: Symbol) -> list[Entry]:
    """An empty file or name stands for any."""
    found = [
        entry
        for symbol, entries in change.book.by_target.items()
        for entry in entries
        if wanted.file in ("", symbol.file) and wanted.name in ("", symbol.name)
    ]
    if not found and wanted.name:
        locate_target(f"{change.versions[NEW].path_of(wanted.file)}:{wanted.name}")
    elif not found and wanted.file and change.versions[NEW].read(wanted.file) is None:
        raise UserError(f"There is no file {wanted.file}. Give a path from the current folder, {Path.cwd()}.")
    return found


def _named(text: str, needs_target: bool = False) -> tuple[Path, Symbol]:
    """The file and the target may be gone: orphans have names too."""
    name, _, target = (text, "", "") if text.endswith(".py") else text.rpartition(":")
    if not name or (needs_target and not target):
        raise UserError(f"{text!r} names no target. Write FILE:TARGET, such as shop/tax.py:vat.")
    path = Path(name).expanduser().resolve()
    root = project_root(path)
    return root, Symbol(path.relative_to(root).as_posix(), target)


def _write_tests(out: Path, source: str) -> None:
    if os.path.exists(out) and not (read_disk(out) or b"").startswith(HEADER.partition("\n")[0].encode()):
        raise UserError(f"{out} exists and is not an earlier export. Name another file, or delete it first.")
    write_file(out, source.encode(errors="backslashreplace"))


def _report(arguments: Namespace, verb: str, entries: list[Entry]) -> int:
    if arguments.json:
        print_json({verb: [witness_json(entry, None) for entry in entries]})
    else:
        say(f"{verb.capitalize()} {plural(len(entries), 'record')}.")
    return 0


def _show(entry: Entry, outcome: Outcome | None) -> None:
    record = entry.record
    state, style = STATES[outcome.holds] if outcome else (record.kind, "cyan")
    expected = f" → {clip(record.expected.shown)}" if record.expected else ""
    say((f"{state:<11}", style), (f"{record.file}:{record.target} {record.id}  ", "dim"), entry.summary, expected)
    if outcome and not outcome.holds:
        say(INDENT, "now " * (outcome.holds is False), outcome.actual)
    if record.note:
        say(INDENT, (record.note, "dim"))
