"""`conform`, and `mint --policy`."""

import difflib
import json
from argparse import Namespace
from pathlib import Path

from probemark import api
from probemark.cli.terminal.options import options_from
from probemark.cli.terminal.output import print_json
from probemark.cli.terminal.progress import ProgressBar
from probemark.cli.terminal.show import INDENT, say
from probemark.errors import UserError
from probemark.features.mint.stubs import Stub
from probemark.features.policy.app.building import BuiltApplication, build_application
from probemark.features.policy.binding import locate
from probemark.features.policy.conform import Mending, mend
from probemark.features.policy.lint import Problem, check_examples, is_grave, lint
from probemark.features.policy.minting import mint_policy
from probemark.features.policy.reading import load_policy, load_sound_policy
from probemark.features.policy.sweep import Sweep, sweep
from probemark.report.policy import sweeps as report
from probemark.report.policy.application import application_json, application_message, change_texts
from probemark.report.repair import edit_text
from probemark.source.layout import project_root, read_disk
from probemark.source.syntax import decode
from probemark.source.text_files import write_file
from probemark.source.version import Version


def conform(arguments: Namespace) -> int:
    if arguments.lint:
        return _lint(arguments)
    policy = load_sound_policy(Path(arguments.policy))
    root, named = locate(policy)
    path = root / named.file
    with api.Pool() as pool, ProgressBar("Sweeping"):
        session, symbol = api.open_target(f"{path}:{named.name}", pool, options_from(arguments))
        found = sweep(session, symbol, policy)
        mending = mend(session, symbol, found)
    before, is_written = session.new.read(symbol.file) or b"", bool(mending and arguments.write)
    if mending and is_written:
        if read_disk(path) != before:
            raise UserError(f"{path} changed meanwhile, so it is left as it is. Run the command again.")
        write_file(path, mending.source)
    if arguments.json:
        repair = mending and {**report.mending_json(mending), "source": decode(mending.source), "written": is_written}
        swept = report.sweep_json(found, lint(policy))
        print_json({"file": symbol.file, "target": symbol.name, **swept, "repair": repair})
    else:
        _show_sweep(found, lint(policy))
        if mending:
            _show_mending(mending, before, f"Wrote {symbol.file}." if is_written else "`--write` makes the edit.")
        elif found.divergences:
            say(report.NO_MENDING.format(file=symbol.file))
    if found.divergences:
        return api.EXIT_CODES["changed"]
    return api.EXIT_CODES["unverified" if found.unchecked else "same"]


def mint(arguments: Namespace, stub: Stub | None) -> int:
    policy = load_sound_policy(Path(arguments.policy))
    report.require_sound(policy)
    root, symbol = locate(policy)
    out = Path(arguments.out).expanduser().resolve() if arguments.out else root / symbol.file
    with api.Pool() as pool, ProgressBar("Driving" if arguments.app else "Sweeping") as bar:
        session = api.open_version(Version(project_root(out)), pool, options_from(arguments))
        if arguments.app:
            path = Path(arguments.app).expanduser().resolve()
            built = build_application(session, policy, out, path, stub, bar.report)
            built.write()
            found, address, is_written = built.sweep, built.address, bool(built.texts)
        else:
            built, (found, address) = None, mint_policy(session, policy, out, stub)
            is_written = found.is_clean
    if arguments.json:
        done = {"file": (arguments.out or str(out)) if is_written else None, "address": address, "questions": 0}
        application = {"app": application_json(built, arguments.app)} if built else {}
        print(json.dumps({"done": {**done, **report.sweep_json(found)}, **application}))
    else:
        _show_sweep(found, [])
        if is_written and (built is None or out in built.texts):
            say((f"Wrote {policy.target} to {_short(out)}.", "green"))
        if built:
            _show_application(built, arguments.app)
        elif not is_written:
            say("No code was written.")
    return api.EXIT_CODES["same" if is_written else "unverified"]


def _short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _show_application(built: BuiltApplication, file: str) -> None:
    say((application_message(built, file), "green" if built.texts else ""))
    for text in change_texts(built):
        say((f"{'changed':<11}", "bold yellow"), text)


def _lint(arguments: Namespace) -> int:
    policy = load_policy(Path(arguments.policy))
    problems, checks = lint(policy), check_examples(policy)
    if arguments.json:
        print_json(report.lint_json(problems, checks))
    else:
        for check in (check for check in checks if check.holds):
            say((f"{'holds':<11}", "green"), report.example_text(check))
        for problem in problems:
            kind = (f"{problem.kind:<11}", "bold red" if is_grave(problem) else "yellow")
            say(kind, (f"{arguments.policy}:{problem.line} ", "dim"), report.problem_text(problem))
        if not problems:
            say("The policy has no gap, no shadowed rule and no unknown word.")
    return int(any(map(is_grave, problems)))


def _show_sweep(found: Sweep, problems: list[Problem]) -> None:
    for divergence in found.divergences:
        say((f"{'diverges':<11}", "bold red"), report.divergence_text(divergence))
    say(report.sweep_message(found, problems))


def _show_mending(mending: Mending, before: bytes, ending: str) -> None:
    say()
    for edit in mending.edits:
        say((f"{'edit':<11}", "cyan"), f"line {edit.first}: {edit_text(edit)}")
    old, new = (decode(source).splitlines() for source in (before, mending.source))
    for line in list(difflib.unified_diff(old, new, n=1, lineterm=""))[2:]:
        say(INDENT, (line.expandtabs(4), {"+": "green", "-": "red"}.get(line[:1], "dim")))
    say(f"After that: {report.sweep_message(mending.sweep)} ", ending)
