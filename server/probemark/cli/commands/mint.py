"""`mint`, at a terminal or in JSON lines."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from probemark.cli.commands.models import model_from
from probemark.cli.terminal.show import say
from probemark.engine.change import Options
from probemark.engine.result import EXIT_CODES, short_address
from probemark.errors import UserError
from probemark.features.mint.dialogue import Dialogue, Task
from probemark.features.mint.generation import ModelRounds
from probemark.features.mint.rounds import FolderRounds, Rounds
from probemark.features.mint.steps import Answer, End, Question
from probemark.features.mint.stubs import Stub, stub_from, stub_named
from probemark.phrases import plural
from probemark.source.text_files import read_source

KEYS: dict[str, Any] = {"i": "invalid", "b": "back", "s": "stop"}
PROMPT = "A number, = VALUE, ! EXCEPTION, (i)nvalid input, (b)ack or (s)top"
REPLIES = '{"choose": 0}, {"expect": "EXPR"}, {"raises": "NAME"}, {"invalid": true}, {"back": true} or {"stop": true}'
TYPES: dict[str, Any] = {"choose": int, "expect": str, "raises": str, "invalid": bool, "back": bool, "stop": bool}
LONGEST_ANSWER = 100_000


def mint(arguments: Namespace) -> int:
    try:
        return _mint(arguments)
    except UserError as error:
        if not arguments.json:
            raise
        print(f"probemark: {error}", file=sys.stderr)
        _send({"error": str(error)})  # On one line, like all else here.
        return 4


def _mint(arguments: Namespace) -> int:
    has_signature = arguments.sig is not None or arguments.sig_file is not None
    if arguments.policy:
        from probemark.cli.commands import policy

        arguments.intent = arguments.intent or f"Follows the policy in {Path(arguments.policy).name}."
        return policy.mint(arguments, _stub(arguments, Path()) if has_signature and not arguments.stub else None)
    if not (arguments.out and (has_signature or arguments.stub)):
        raise UserError("Say where and what: --out, with one of --sig, --sig-file and --stub. Or give a --policy.")
    out, options = Path(arguments.out).expanduser(), Options(arguments.python, budget=arguments.budget)
    task = Task(
        out, _stub(arguments, out), None, arguments.confirm, arguments.max_questions, options, arguments.registry
    )
    status = _Status(is_shown=sys.stderr.isatty() and not arguments.json)
    with contextlib.closing(Dialogue(task, _rounds(arguments), status.update)) as dialogue:
        end, tests = _talk(dialogue, status, arguments.json), None
        if end.source is not None:
            dialogue.write_code()
            tests = dialogue.write_evidence(Path(arguments.tests_dir).expanduser() if arguments.tests_dir else None)
    if arguments.json:
        done = {"file": end.source and arguments.out, "address": end.address, "questions": end.questions}
        _send({"done": {**done, "tests": tests and str(tests), "message": end.message, "dropped": dialogue.dropped}})
    else:
        say("\n", end.message)
        if end.source is not None:
            address = f"  {short_address(end.address)}" if end.address else ""
            say((f"Wrote {task.stub.name} to {arguments.out}.", "green"), (address, "dim"))
        if tests:
            shown = tests.relative_to(Path.cwd()) if tests.is_relative_to(Path.cwd()) else tests
            say(f"The answers are in the ledger, and are tests in {shown}.")
    return EXIT_CODES["same" if end.source else "unverified"]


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
    return ModelRounds(model_from(arguments), arguments.k)


def _talk(dialogue: Dialogue, status: _Status, as_json: bool) -> End:
    told = 0
    read: Callable[[str], Answer] = _from_json if as_json else _from_keys
    while True:
        with status.shown():
            step = dialogue.next()
        for sentence in () if as_json else dialogue.dropped[told:]:
            say((sentence, "dim"))
        told = len(dialogue.dropped)
        if isinstance(step, End):
            return step
        (_send_question if as_json else _show_question)(step)
        line = sys.stdin.buffer.readline(LONGEST_ANSWER).decode(sys.stdin.encoding, errors="replace")
        if not line:
            return End(None, "The answers ended early. Run the same command to go on from here.", step.number - 1)
        if len(line) == LONGEST_ANSWER:
            raise UserError(f"An answer is longer than {LONGEST_ANSWER:,} bytes. Run the same command to go on.")
        try:
            dialogue.answer(read(line.removeprefix("\ufeff").strip()))
        except UserError as error:
            _send({"error": str(error)}) if as_json else say((str(error), "red"))


def _send(content: Any) -> None:
    print(json.dumps(content), flush=True)


def _send_question(question: Question) -> None:
    options = [{"shown": option.shown, "candidates": option.candidates} for option in question.options]
    content = {"setup": question.setup, "call": question.call, "options": options}
    _send({"question": {**content, "number": question.number, "confirmation": question.is_confirmation}})


def _show_question(question: Question) -> None:
    counts = f"{plural(question.candidates, 'candidate')}, {plural(question.behaviors, 'behavior')}"
    purpose = "Is this right?" if question.is_confirmation else "What should this give?"
    say((f"\n{question.number}. {purpose}", "bold"), (f"  {counts}", "dim"))
    for line in filter(None, question.setup.split("\n")):
        say(f"   {line}")
    say((f"   {question.call}", "cyan"))
    for number, option in enumerate(question.options, 1):
        say((f"   [{number}] ", "bold"), option.shown, (f"  {plural(option.candidates, 'candidate')}", "dim"))
    print(f"{PROMPT}: ", end="", flush=True)


def _from_json(line: str) -> Answer:
    with contextlib.suppress(ValueError, AttributeError, RecursionError):
        ((kind, value),) = json.loads(line).items()
        if type(value) is TYPES.get(kind) and value is not False:
            return Answer(kind, value)
    raise UserError(f"That is no answer. Send one line with {REPLIES}.")


def _from_keys(line: str) -> Answer:
    if line.isdecimal() and len(line) < 5:
        return Answer("choose", int(line) - 1)
    if line[:1] in ("=", "!"):
        return Answer("expect" if line[0] == "=" else "raises", line[1:])
    if (kind := KEYS.get(line[:1].lower())) and kind.startswith(line.lower()):
        return Answer(kind)
    raise UserError("That is no answer. Type an option's number, or a value after `=`, as in `= 'text'`.")


class _Status:
    """One line on a terminal's standard error, gone again when a question is ready."""

    def __init__(self, is_shown: bool) -> None:
        from rich.console import Console

        self._status = Console(stderr=True).status("") if is_shown else None

    def update(self, text: str) -> None:
        if self._status:
            self._status.update(text)

    @contextlib.contextmanager
    def shown(self) -> Iterator[None]:
        with self._status or contextlib.nullcontext():
            yield
