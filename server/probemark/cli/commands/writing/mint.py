"""`mint`, at a terminal or in JSON lines."""

import contextlib
import dataclasses
import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.status import Status

from probemark import api
from probemark.cancel import Cancel
from probemark.cli.commands.writing.models import model_from
from probemark.cli.terminal.options import options_from
from probemark.cli.terminal.show import say
from probemark.errors import UserError
from probemark.features.mint.dialogue import Dialogue
from probemark.features.mint.generation import ModelRounds
from probemark.features.mint.rounds import FolderRounds, Rounds
from probemark.features.mint.site import MintTask
from probemark.features.mint.steps import MintAnswer, MintEnd, MintQuestion
from probemark.features.mint.stubs import Stub, stub_from, stub_named
from probemark.phrases import plural
from probemark.report.errors import error_text
from probemark.report.mint import answer_text, answers_texts, end_message, problem_text, progress_text, question_json
from probemark.report.results import short_address
from probemark.source.text_files import read_source

KEYS: dict[str, Any] = {"i": "invalid", "b": "back", "s": "stop", "r": "reconsider"}
PROMPT = "A number, = VALUE, ! EXCEPTION, (i)nvalid input, (b)ack or (s)top"
REPLIES = '{"choose": 0}, {"expect": "EXPR"}, {"raises": "NAME"}, {"invalid": true}, {"back": true} or {"stop": true}'
TYPES: dict[str, Any] = {
    "choose": int,
    "expect": str,
    "raises": str,
    "invalid": bool,
    "back": bool,
    "stop": bool,
    "reconsider": bool,
}
LONGEST_ANSWER = 100_000


def mint(arguments: Namespace) -> int:
    try:
        return _mint(arguments)
    except BrokenPipeError:
        raise
    except Exception as error:
        if not arguments.json:
            raise
        print(f"probemark: {error_text(error)}", file=sys.stderr)
        _send({"error": error_text(error)})  # On one line, like all else here.
        return 4


def _mint(arguments: Namespace) -> int:
    has_signature = arguments.sig is not None or arguments.sig_file is not None
    if arguments.policy:
        from probemark.cli.commands.writing import policy

        arguments.intent = arguments.intent or f"Follows the policy in {Path(arguments.policy).name}."
        return policy.mint(arguments, _stub(arguments, Path()) if has_signature and not arguments.stub else None)
    if arguments.app:
        raise UserError("An application is made from a policy. Give one with --policy.")
    if not (arguments.out and (has_signature or arguments.stub)):
        raise UserError("Say where and what: --out, with one of --sig, --sig-file and --stub. Or give a --policy.")
    out = Path(arguments.out).expanduser()
    stub, options = _stub(arguments, out), options_from(arguments)
    task = MintTask(out, stub, options, None, arguments.confirm, arguments.max_questions, arguments.registry)
    # One line on a terminal's standard error, gone again when a question is ready.
    status = Console(stderr=True, quiet=arguments.json or not sys.stderr.isatty()).status("")
    dialogue = Dialogue(task, _rounds(arguments), lambda progress: status.update(progress_text(progress)), Cancel())
    with contextlib.closing(dialogue):
        end, tests = _talk(dialogue, status, arguments.json), None
        if end.source is not None:
            dialogue.write_code()
            tests = dialogue.write_tests(Path(arguments.tests_dir).expanduser() if arguments.tests_dir else None)
    if arguments.json:
        done = {"file": arguments.out if end.source else None, "address": end.address, "questions": end.questions}
        words = {"message": end_message(end), "dropped": list(map(problem_text, dialogue.problems))}
        _send({"done": {**done, "tests": str(tests) if tests else None, **words}})
    else:
        say("\n", end_message(end))
        if end.source is not None:
            address = f"  {short_address(end.address)}" if end.address else ""
            say((f"Wrote {stub.name} to {arguments.out}.", "green"), (address, "dim"))
        if tests:
            shown = tests.relative_to(Path.cwd()) if tests.is_relative_to(Path.cwd()) else tests
            say(f"The answers are stored as witnesses, and are tests in {shown}.")
    return api.EXIT_CODES["same" if end.source else "unverified"]


def _stub(arguments: Namespace, out: Path) -> Stub:
    if arguments.stub:
        stub = stub_named(read_source(out), arguments.stub)
        return dataclasses.replace(stub, intent=arguments.intent or stub.intent)
    if arguments.sig_file is None:
        return stub_from(arguments.sig, arguments.intent)
    if not (path := Path(arguments.sig_file).expanduser()).exists():
        raise UserError(f"There is no file {arguments.sig_file}. Give a path from the current folder, {Path.cwd()}.")
    return stub_from(read_source(path), arguments.intent)


def _rounds(arguments: Namespace) -> Rounds:
    if arguments.candidates:
        return FolderRounds([Path(folder).expanduser() for folder in arguments.candidates])
    return ModelRounds(model_from(arguments), problem_text, arguments.k)


def _talk(dialogue: Dialogue, status: Status, as_json: bool) -> MintEnd:
    """Asks each question on standard output, and reads its answer from standard input."""
    told, read = 0, _from_json if as_json else _from_keys
    while True:
        with contextlib.nullcontext() if status.console.quiet else status:
            step = dialogue.next()
        if not as_json:
            for problem in dialogue.problems[told:]:
                say((problem_text(problem), "dim"))
            told = len(dialogue.problems)
        if isinstance(step, MintEnd):
            return step
        if as_json:
            _send({"question": question_json(step)})
        else:
            _show_question(step)
        line = sys.stdin.buffer.readline(LONGEST_ANSWER).decode(sys.stdin.encoding, errors="replace")
        if not line:
            return MintEnd("cut-short", step.number - 1)
        if len(line) == LONGEST_ANSWER:
            raise UserError(f"An answer is longer than {LONGEST_ANSWER:,} bytes. Run the same command to go on.")
        try:
            dialogue.answer(read(line.removeprefix("\ufeff").strip()))
        except UserError as error:
            if as_json:
                _send({"error": error_text(error)})
            else:
                say((error_text(error), "red"))


def _send(content: Any) -> None:
    print(json.dumps(content), flush=True)


def _show_question(question: MintQuestion) -> None:
    counts = f"{plural(question.candidates, 'candidate')}, {plural(question.behaviors, 'behavior')}"
    purpose = "Is this right?" if question.is_confirmation else "What should this give?"
    if question.earlier and question.number == 1:
        say("\nThese earlier answers count too, unless you (r)econsider them:")
        say("\n".join(f"   {text}" for text in answers_texts(question.earlier)))
    if question.asked_before:
        counts = f"asked again; the earlier answer was {answer_text(question.asked_before)}"
    say((f"\n{question.number}. {purpose}", "bold"), (f"  {counts}", "dim"))
    for line in filter(None, question.input.setup.split("\n")):
        say(f"   {line}")
    say((f"   {question.input.call}", "cyan"))
    for number, option in enumerate(question.options, 1):
        say((f"   [{number}] ", "bold"), option.shown, (f"  {plural(option.candidates, 'candidate')}", "dim"))
    print(f"{PROMPT}: ", end="", flush=True)


def _from_json(line: str) -> MintAnswer:
    with contextlib.suppress(ValueError, AttributeError, RecursionError):
        ((kind, value),) = json.loads(line).items()
        if type(value) is TYPES.get(kind) and value is not False:
            return MintAnswer(kind, value)
    raise UserError(f"That is no answer. Send one line with {REPLIES}.")


def _from_keys(line: str) -> MintAnswer:
    if line.isdecimal() and len(line) < 5:
        return MintAnswer("choose", int(line) - 1)
    if line[:1] in ("=", "!"):
        return MintAnswer("expect" if line[0] == "=" else "raises", line[1:])
    if (kind := KEYS.get(line[:1].lower())) and kind.startswith(line.lower()):
        return MintAnswer(kind)
    raise UserError("That is no answer. Type an option's number, or a value after `=`, as in `= 'text'`.")
