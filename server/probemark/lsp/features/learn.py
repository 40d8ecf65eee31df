"""Learning inputs from the tests: the one command that runs a project's code outside the sandbox."""

from __future__ import annotations

import asyncio
import contextlib
import shlex
import subprocess
from pathlib import Path
from typing import TYPE_CHECKING

from lsprotocol import types

from probemark import system
from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.lsp.features.command_runner import CommandArgs, CommandRunner, Handler, Reply
from probemark.lsp.features.feature import Action, Cursor, Feature
from probemark.lsp.projects.run import UNTRUSTED
from probemark.lsp.projects.window import Window
from probemark.lsp.views.calls import target_at

if TYPE_CHECKING:
    from probemark.features.capture.learning import Learning

COMMAND = "probemark.learn"
TITLE = "Learn inputs from the tests (runs them outside the sandbox)"
LACKS_INPUTS = ("unreached", "no-inputs")


class Learn(Feature):
    def __init__(self, window: Window, runner: CommandRunner) -> None:
        super().__init__(window, runner)
        self._running: dict[Path, subprocess.Popen[bytes] | None] = {}

    def handlers(self) -> dict[str, Handler]:
        return {COMMAND: self._learn}

    def actions(self, cursor: Cursor) -> list[Action]:
        name, _ = target_at(cursor.document.lines, cursor.line) or ("", None)
        own = cursor.project.state.result(Symbol(cursor.document.file, name))
        results = [own, *cursor.project.publisher.results_at(cursor.document, cursor.line)]
        is_wanted = any(result and result.reason in LACKS_INPUTS for result in results)
        return [types.Command(title=TITLE, command=COMMAND, arguments=[{"uri": cursor.document.uri}])] * is_wanted

    def close(self) -> None:
        for process in filter(None, self._running.values()):
            _end(process)

    async def _learn(self, args: CommandArgs) -> Reply:
        project, words = args.project, _words(args.fields.get("command"))
        snapshot, root = await project.current_snapshot(), project.state.root
        if not snapshot.is_trusted:
            raise UserError(UNTRUSTED)
        if root in self._running:
            raise UserError("The tests are running already. Wait for them to end.")
        self._running[root] = None
        try:
            with project.progress("running the tests"):
                learning = await asyncio.to_thread(_prepare, args, words)
                self._running[root] = process = learning.start()
                return await asyncio.to_thread(learning.finish, process)
        finally:
            if left := self._running.pop(root):
                _end(left)
            project.refresh()


def _prepare(args: CommandArgs, words: list[str]) -> Learning:
    from probemark.features.capture.learning import Learning

    assert args.project.state.snapshot is not None
    return Learning(args.project.state.snapshot.change, args.file, words)


def _words(command: object) -> list[str]:
    with contextlib.suppress(ValueError):
        words = shlex.split(command) if isinstance(command, str) else [] if command is None else command
        if isinstance(words, list) and all(isinstance(word, str) for word in words):
            return words
    raise UserError('`command` must be a command line or a list of words, such as "pytest -q". Correct it.')


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        system.end_tree(process.pid)
