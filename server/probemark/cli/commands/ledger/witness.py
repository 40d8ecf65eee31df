"""`witness add`, `list`, `remove`, `move` and `export`."""

import functools
import os
from argparse import Namespace
from pathlib import Path

from probemark import api
from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.cli.commands.ledger.bisim import spelled_inputs, spelled_value
from probemark.cli.terminal.options import options_from
from probemark.cli.terminal.output import print_json
from probemark.cli.terminal.progress import ProgressBar
from probemark.cli.terminal.show import INDENT, say
from probemark.errors import UserError
from probemark.features.witness.answers import TargetInput, find_entry
from probemark.features.witness.export import HEADER, export
from probemark.features.witness.world_tests import needs_world, world_tests
from probemark.ledger import store
from probemark.ledger.index import LedgerEntry, rehomed
from probemark.phrases import clip, plural
from probemark.report.witnesses import actual_text, expected_text, witness_json
from probemark.source.git import NoHistory
from probemark.source.layout import project_root, read_disk
from probemark.source.source_file import is_source_on_disk
from probemark.source.text_files import write_file

STATES = {True: ("holds", "green"), False: ("violated", "bold red"), None: ("undecided", "magenta")}


def add(arguments: Namespace) -> int:
    version, symbol = api.locate_target(arguments.target)
    with api.Pool() as pool, ProgressBar("Running"):
        workspace, options = api.Workspace(version.root, pool), options_from(arguments)
        session = workspace.against_git(options) if arguments.old else open_ledger(workspace, options)
        for setup, call in _inputs(arguments, session, symbol):
            given = TargetInput(session, symbol, setup, call, arguments.note)
            if arguments.run or arguments.old:
                stored = given.witness(OLD if arguments.old else NEW)
            elif arguments.raises is not None:
                stored = given.witness_as(raises=arguments.raises)
            else:
                stored = given.witness_as(arguments.expect if arguments.call else spelled_value(arguments.expect))
    if arguments.json:
        print_json(witness_json(stored.entry, stored.check))
    else:
        _show(stored.entry, stored.check)
        say((f"Stored in {stored.entry.place}. Commit it with the code.", "dim"))
    return 0


def _inputs(arguments: Namespace, session: api.Session, symbol: Symbol) -> list[tuple[str, str]]:
    """The setups and calls that the flags give, in our spelling or in bisim's."""
    is_bisim = any(text is not None for text in (arguments.input, arguments.init, arguments.calls))
    results = [arguments.run, arguments.old, arguments.expect is not None, arguments.raises is not None].count(True)
    if not results or (results > 1 and not is_bisim):
        raise UserError("Say what the call must give, with one of --expect, --raises, --run and --old.")
    if is_bisim == (arguments.call is not None):
        raise UserError(f"Give the input once, as in --call '{symbol.name}(1, 2)'.")
    if arguments.call is not None:
        return [(arguments.setup, arguments.call)]
    return spelled_inputs(arguments, symbol.name, functools.partial(session.ledger.is_attribute, symbol.file))


def show_all(arguments: Namespace) -> int:
    with api.Pool() as pool, ProgressBar("Running"):
        session, wanted = _open(pool, arguments, arguments.target)
        entries, runner = entries_of(session, wanted), api.WitnessRunner(session)
        checks = {check.entry: check for entry in entries for check in runner.run(entry.symbol)}
    damaged = [str(error) for error in session.ledger.contents.damaged]
    if arguments.json:
        kinds = {"witnesses": "witness", "suggested": "suggested", "invalid": "invalid"}
        lists = {
            key: [witness_json(entry, checks.get(entry)) for entry in entries if entry.record.kind == kind]
            for key, kind in kinds.items()
        }
        print_json({**lists, "damaged": damaged})
    else:
        for entry in entries:
            _show(entry, checks.get(entry))
        for message in damaged:
            say((f"{'damaged':<11}", "bold red"), message)
        if not entries:
            say("The ledger has nothing on that. `probemark witness add` makes a witness.")
    states = {check.holds for check in checks.values()}
    if False in states:
        return api.EXIT_CODES["violated"]
    return api.EXIT_CODES["unverified"] if None in states or damaged else 0


def remove(arguments: Namespace) -> int:
    if bool(arguments.ids) == arguments.all:
        raise UserError("Give either the ids to remove, which `probemark witness list` shows, or --all.")
    with api.Pool() as pool:
        session, symbol = _open(pool, arguments, arguments.target, needs_target=True)
        entries = [find_entry(session, symbol, wanted) for wanted in arguments.ids] or entries_of(session, symbol)
    store.require_own(entry.place for entry in entries)
    for entry in entries:
        store.remove(session.new.root, entry.place)
    return _report(arguments, "removed", entries)


def move(arguments: Namespace) -> int:
    with api.Pool() as pool:
        session, old = _open(pool, arguments, arguments.old, needs_target=True)
    root, (version, new) = session.new.root, api.locate_target(arguments.new)
    if version.root != root:
        raise UserError(f"{arguments.new} is outside the project at {root}. Move its ledger's folder by hand.")
    filed = (LedgerEntry(place, record) for place, record in session.ledger.contents.records.items())
    entries = [rehomed(entry, new) for entry in filed if entry.symbol == old]
    if not entries:
        raise UserError(f"Nothing is filed under {arguments.old}. See `probemark witness list`.")
    store.move(root, {entry.place: entry.record for entry in entries})
    return _report(arguments, "moved", entries)


def export_tests(arguments: Namespace) -> int:
    out = Path(arguments.out).resolve() if arguments.out else None
    with api.Pool() as pool:
        session, wanted = _open(pool, arguments, arguments.target)
        witnesses = [entry for entry in entries_of(session, wanted) if entry.record.kind == "witness"]
    if damaged := session.ledger.contents.damaged:
        raise damaged[0]
    if not witnesses:
        raise UserError("There is no witness to export. `probemark witness add` makes one.")
    folder, in_worlds = out.parent if out else Path.cwd(), [item for item in witnesses if needs_world(session, item)]
    plain = [entry for entry in witnesses if entry not in in_worlds]
    source = export(session.new, plain, folder, world_tests(session, in_worlds, folder))
    if out:
        _write_tests(out, source)
    if arguments.json:
        print_json({"file": out and str(out), "tests": len(witnesses), "source": source})
    elif out:
        say(f"Wrote {plural(len(witnesses), 'test')} to {arguments.out}.")
    else:
        print(source, end="")
    return 0


def open_ledger(workspace: api.Workspace, options: api.Options) -> api.Session:
    """A session over the work tree and, if there is one, its baseline, by which a renamed target is followed."""
    try:
        return workspace.against_git(options)
    except NoHistory:
        return workspace.against({}, options)


def entries_of(session: api.Session, wanted: Symbol) -> list[LedgerEntry]:
    """A target's entries. An empty file or name stands for any, and one without entries must at least exist."""
    found = [
        entry
        for symbol, entries in session.ledger.by_target.items()
        for entry in entries
        if wanted.file in ("", symbol.file) and wanted.name in ("", symbol.name)
    ]
    if not found and wanted.name:
        api.locate_target(f"{session.new.path_of(wanted.file)}:{wanted.name}")
    elif not found and wanted.file and session.new.read(wanted.file) is None:
        raise UserError(f"There is no file {wanted.file}. Give a path from the current folder, {Path.cwd()}.")
    return found


def _open(pool: api.Pool, arguments: Namespace, text: str, needs_target: bool = False) -> tuple[api.Session, Symbol]:
    """The session and the symbol for `FILE[:TARGET]`, or for the whole project. Orphans' files may be gone."""
    root, symbol = project_root(Path.cwd()), Symbol("", "")
    if text or needs_target:
        name, _, target = (text, "", "") if is_source_on_disk(text) else text.rpartition(":")
        if not name or (needs_target and not target):
            raise UserError(f"{text!r} names no target. Write FILE:TARGET, such as shop/tax.py:vat.")
        path = Path(name).expanduser().resolve()
        root = project_root(path)
        symbol = Symbol(path.relative_to(root).as_posix(), target)
    return open_ledger(api.Workspace(root, pool), options_from(arguments)), symbol


def _write_tests(out: Path, source: str) -> None:
    if os.path.exists(out) and not (read_disk(out) or b"").startswith(HEADER.partition("\n")[0].encode()):
        raise UserError(f"{out} exists and is not an earlier export. Name another file, or delete it first.")
    write_file(out, source.encode(errors="backslashreplace"))


def _report(arguments: Namespace, verb: str, entries: list[LedgerEntry]) -> int:
    if arguments.json:
        print_json({verb: [witness_json(entry, None) for entry in entries]})
    else:
        say(f"{verb.capitalize()} {plural(len(entries), 'record')}.")
    return 0


def _show(entry: LedgerEntry, check: api.WitnessCheck | None) -> None:
    record = entry.record
    state, style = STATES[check.holds] if check else (record.kind, "cyan")
    expected = f" → {clip(expected_text(record.expected, check))}" if record.expected else ""
    say((f"{state:<11}", style), (f"{record.file}:{record.target} {record.id}  ", "dim"), entry.input.summary, expected)
    if check and not check.holds:
        say(INDENT, "now " if check.holds is False else "", actual_text(check))
    if record.note:
        say(INDENT, (record.note, "dim"))
