"""Learning inputs from the tests: the one command that runs a project's code outside the sandbox."""

from __future__ import annotations

import asyncio
import contextlib
import subprocess
from pathlib import Path
from typing import TYPE_CHECKING

from probemark import api, system
from probemark.errors import UserError
from probemark.lsp.features.command_runner import CommandArgs, CommandRunner, Handler, Reply
from probemark.lsp.features.feature import Action, Cursor, Feature
from probemark.lsp.projects.window import Window
from probemark.lsp.views.lenses import command

if TYPE_CHECKING:
    from probemark.features.capture.learning import Learning

TITLE = "Learn inputs from the tests (runs them outside the sandbox)"
LACKS_INPUTS = ("unreached", "unobserved", "no-inputs")


class Learn(Feature):
    def __init__(self, window: Window, runner: CommandRunner) -> None:
        super().__init__(window, runner)
        self._running: dict[Path, subprocess.Popen[bytes] | None] = {}

    def handlers(self) -> dict[str, Handler]:
        return {"probemark.learn": self._learn}

    def actions(self, cursor: Cursor) -> list[Action]:
        is_wanted = any(result.reason in LACKS_INPUTS for result in cursor.results())
        snapshot = cursor.project.state.snapshot
        can_help = is_wanted and snapshot is not None and _has_tests(snapshot.session, cursor.document.file)
        return [command(TITLE, "learn", cursor.document.uri)] if can_help else []

    def close(self) -> None:
        for process in filter(None, self._running.values()):
            _end(process)

    async def _learn(self, args: CommandArgs) -> Reply:
        project, words = args.project, _words(args.fields.get("command"))
        session, root = (await project.trusted_snapshot()).session, project.state.root
        if root in self._running:
            raise UserError("The tests are running already. Wait for them to end.")
        self._running[root] = None
        try:
            with project.progress("running the tests"):
                learning = await asyncio.to_thread(_prepare, session, args.file, words)
                self._running[root] = process = learning.start()
                return await asyncio.to_thread(_finish, learning, process)
        finally:
            if left := self._running.pop(root):
                _end(left)
            project.refresh()


def _has_tests(session: api.Session, file: str) -> bool:
    return bool(session.new.settings(file).test_command) or any("test" in name for name in session.new.sources)


def _prepare(session: api.Session, file: str, words: list[str]) -> Learning:
    from probemark.features.capture.learning import Learning

    return Learning(session, file, words)


def _finish(learning: Learning, process: subprocess.Popen[bytes]) -> Reply:
    from probemark.report.capture import learning_json

    return learning_json(learning.capture, learning.command, learning.capture.finish(process))


def _words(given: object) -> list[str]:
    if given is None:
        return []
    with contextlib.suppress(ValueError):
        words = system.split_command(given) if isinstance(given, str) else given
        if isinstance(words, list) and all(isinstance(word, str) for word in words):
            return words
    raise UserError('`command` must be a command line or a list of words, such as "pytest -q". Correct it.')


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        system.end_tree(process.pid)
