"""`conform`, and `mint --policy`."""

from __future__ import annotations

import difflib
import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from probemark.cli.terminal.output import print_json, progress
from probemark.cli.terminal.show import INDENT, say
from probemark.engine.change import Change, Options
from probemark.engine.pair import locate_target
from probemark.engine.result import EXIT_CODES
from probemark.errors import UserError
from probemark.features.mint.stubs import Stub
from probemark.features.policy.binding import locate
from probemark.features.policy.conform import Mending, mend, require_sound
from probemark.features.policy.lint import lint, try_examples
from probemark.features.policy.minting import mint_policy
from probemark.features.policy.policy import Policy
from probemark.features.policy.reading import load_policy
from probemark.features.policy.sweep import Sweep, sweep
from probemark.runtime.pool import Pool
from probemark.source.layout import read_disk
from probemark.source.syntax import decode
from probemark.source.text_files import write_file


def conform(arguments: Namespace) -> int:
    policy = load_policy(Path(arguments.policy))
    if arguments.lint:
        return _lint(policy, arguments)
    require_sound(policy)
    root, named = locate(policy)
    path = root / named.file
    version, symbol = locate_target(f"{path}:{named.name}")
    with Pool() as pool, progress("Sweeping"):
        change = Change(version, version, pool, Options(arguments.python, budget=arguments.budget))
        found = sweep(change, symbol, policy)
        mending = mend(change, symbol, found) if found.divergences else None
    found.notes += [problem.message for problem in lint(policy) if problem.kind == "gap"]
    before, is_written = version.read(symbol.file) or b"", bool(mending and arguments.write)
    if mending and is_written:
        if read_disk(path) != before:
            raise UserError(f"{path} changed meanwhile, so it is left as it is. Run the command again.")
        write_file(path, mending.source)
    if arguments.json:
        repair = mending and {**mending.as_json(), "source": decode(mending.source), "written": is_written}
        print_json({"file": symbol.file, "target": symbol.name, **_sweep_json(found), "repair": repair})
    else:
        _show(found)
        if found.divergences:
            _show_mending(mending, before, symbol.file, is_written)
    return EXIT_CODES["changed" if found.divergences else "unverified" if found.doubt else "same"]


def mint(arguments: Namespace, stub: Stub | None) -> int:
    policy = load_policy(Path(arguments.policy))
    require_sound(policy)
    root, symbol = locate(policy)
    out = Path(arguments.out).expanduser().resolve() if arguments.out else root / symbol.file
    with Pool() as pool, progress("Sweeping"):
        minted = mint_policy(policy, out, stub, pool, Options(arguments.python, budget=arguments.budget))
    is_written = minted.sweep.is_clean
    if arguments.json:
        done = {"file": (arguments.out or str(out)) if is_written else None, "address": minted.address, "questions": 0}
        print(json.dumps({"done": {**done, **_sweep_json(minted.sweep)}}))
    else:
        _show(minted.sweep)
        say((f"Wrote {policy.target} to {out}.", "green") if is_written else "No code was written.")
    return EXIT_CODES["same" if is_written else "unverified"]


def _lint(policy: Policy, arguments: Namespace) -> int:
    problems, tried = lint(policy), try_examples(policy)
    if arguments.json:
        examples = [
            {"line": item.example.line, "rule": item.rule and item.rule.number, "holds": item.holds} for item in tried
        ]
        print_json({"problems": [vars(problem) for problem in problems], "examples": examples})
    else:
        for item in (item for item in tried if item.holds):
            say((f"{'holds':<11}", "green"), item.story)
        for problem in problems:
            place = (f"{arguments.policy}:{problem.line} ", "dim")
            say((f"{problem.kind:<11}", "bold red" if problem.is_grave else "yellow"), place, problem.message)
        if not problems:
            say("The policy has no gap, no shadowed rule and no unknown word.")
    return int(any(problem.is_grave for problem in problems))


def _sweep_json(found: Sweep) -> dict[str, Any]:
    divergences = [divergence.as_json() for divergence in found.divergences]
    details = {"cases": len(found.checks), "unreached_lines": list(found.unreached_lines), "message": found.message}
    return {"divergences": divergences, **details}


def _show(found: Sweep) -> None:
    for divergence in found.divergences:
        say((f"{'diverges':<11}", "bold red"), divergence.story)
    say(found.message)


def _show_mending(mending: Mending | None, before: bytes, file: str, is_written: bool) -> None:
    if mending is None:
        say(f"No edit of {file} was found that makes it conform and keeps its witnesses.")
        return
    say()
    for edit in mending.edits:
        say((f"{'edit':<11}", "cyan"), f"line {edit.first}: {edit.what}")
    texts = (decode(source).splitlines() for source in (before, mending.source))
    for line in list(difflib.unified_diff(next(texts), next(texts), n=1, lineterm=""))[2:]:
        say(INDENT, (line.expandtabs(4), {"+": "green", "-": "red"}.get(line[:1], "dim")))
    say(f"After that: {mending.sweep.message} ", f"Wrote {file}." if is_written else "`--write` makes the edit.")
