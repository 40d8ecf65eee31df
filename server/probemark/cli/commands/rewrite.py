"""`rewrite`."""

from __future__ import annotations

import functools
from argparse import Namespace
from pathlib import Path
from typing import Any

from probemark.cli.commands.models import model_from
from probemark.cli.commands.prove import effort_from
from probemark.cli.terminal.output import print_json, progress
from probemark.cli.terminal.show import STYLES, say
from probemark.engine.change import Change, Options
from probemark.engine.compare import compare
from probemark.engine.pair import locate_target
from probemark.engine.result import EXIT_CODES
from probemark.errors import UserError
from probemark.features.prove.proof import prove, require_provable
from probemark.features.rewrite.rewriter import Attempt, Judge, Rewrite, Rewriter
from probemark.runtime.pool import Pool
from probemark.source.text_files import encoded, read_source, write_file

DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def rewrite_target(arguments: Namespace) -> int:
    version, symbol = locate_target(arguments.target)
    path = Path(version.path_of(symbol.file))
    text, model = read_source(path), model_from(arguments)
    judge: Judge = functools.partial(prove, effort=effort_from(arguments)) if arguments.prove else compare
    with Pool() as pool, progress(f"Asking {model.label}, and comparing"):
        change = Change(version, version, pool, Options(arguments.python, budget=arguments.budget))
        if arguments.prove:
            require_provable(change, symbol)
        rewrite = Rewriter(change, symbol, text, judge).run(model, arguments.goal, arguments.rounds)
    is_written = bool(arguments.write and rewrite.after)
    if rewrite.after and is_written:
        if read_source(path) != text:
            raise UserError(f"{path} was edited meanwhile, so nothing was written. Run the command again.")
        write_file(path, encoded(rewrite.after, path))
    if arguments.json:
        print_json(_as_json(rewrite, is_written))
    else:
        _show(rewrite, is_written)
    last = rewrite.attempts[-1].result
    return EXIT_CODES[last.verdict if last else "unverified"]


def _show(rewrite: Rewrite, is_written: bool) -> None:
    for attempt in rewrite.attempts[:-1]:
        say((f"{'rejected':<11}", STYLES["changed"]), attempt.objection)
    for line in rewrite.diff.split("\n")[:-1]:
        say((line.expandtabs(4), DIFF_STYLES.get(line[:1], "")))
    advice = f" {rewrite.symbol.file} is written." if is_written else " Add --write to apply it."
    say(rewrite.message, advice * bool(rewrite.after))


def _as_json(rewrite: Rewrite, is_written: bool) -> dict[str, Any]:
    return {
        "file": rewrite.symbol.file,
        "target": rewrite.symbol.name,
        "message": rewrite.message,
        "source": rewrite.after,
        "diff": rewrite.diff,
        "written": is_written,
        "attempts": list(map(_attempt_json, rewrite.attempts)),
    }


def _attempt_json(attempt: Attempt) -> dict[str, Any]:
    result = attempt.result.as_json() if attempt.result else None
    return {"code": attempt.code, "objection": attempt.objection or None, "result": result}
