"""`rewrite`."""

from argparse import Namespace
from pathlib import Path

from probemark import api
from probemark.cli.commands.judging.prove import effort_from
from probemark.cli.commands.writing.models import model_from
from probemark.cli.terminal.options import options_from
from probemark.cli.terminal.output import print_json
from probemark.cli.terminal.progress import ProgressBar
from probemark.cli.terminal.show import STYLES, say
from probemark.errors import UserError
from probemark.features.prove.proving import require_provable
from probemark.features.rewrite.rewriter import Rewrite, Rewriter
from probemark.report.rewrite import diff_lines, objection, objection_for_model, rewrite_json, rewrite_message
from probemark.source.text_files import encoded, read_source, write_file

DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def rewrite_target(arguments: Namespace) -> int:
    with api.Pool() as pool:
        session, symbol = api.open_target(arguments.target, pool, options_from(arguments))
        path = Path(session.new.path_of(symbol.file))
        text, model = read_source(path), model_from(arguments)
        proof = effort_from(arguments) if arguments.prove else None
        with ProgressBar(f"Asking {model.label}, and comparing"):
            if proof:
                require_provable(session, symbol)
            rewriter = Rewriter(session, symbol, text, proof)
            rewrite = rewriter.run(model, objection_for_model, arguments.goal, arguments.rounds)
    if arguments.write and rewrite.after:
        if read_source(path) != text:
            raise UserError(f"{path} was edited meanwhile, so nothing was written. Run the command again.")
        write_file(path, encoded(rewrite.after, path))
    if arguments.json:
        print_json(rewrite_json(rewrite, bool(arguments.write and rewrite.after)))
    else:
        _show(rewrite, arguments.write)
    last = rewrite.attempts[-1].result
    return api.EXIT_CODES[last.verdict if last else "unverified"]


def _show(rewrite: Rewrite, is_written: bool) -> None:
    for attempt in rewrite.attempts[:-1]:
        say((f"{'rejected':<11}", STYLES["changed"]), objection(attempt))
    for line in diff_lines(rewrite):
        say((line.expandtabs(4), DIFF_STYLES.get(line[:1], "")))
    advice = f" {rewrite.symbol.file} is written." if is_written else " Add --write to apply it."
    say(rewrite_message(rewrite), advice if rewrite.after else "")
