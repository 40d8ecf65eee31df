"""A program as the model: the prompt on its standard input, the reply on its standard output."""

import asyncio
import json
import os
import shlex
import tempfile
from collections.abc import Sequence
from typing import IO

from probemark import system
from probemark.errors import UserError
from probemark.models.model import MAX_REPLY, POLL_SECONDS, excerpt

CLAUDE = "claude"
CLAUDE_FLAGS = ("-p", "--output-format", "json", "--tools", "", "--strict-mcp-config", "--no-session-persistence")
MAX_OUTPUT = 4 * MAX_REPLY  # Bytes.


class CommandBackend:
    """Runs a program for each prompt, in an empty folder: agents obey the hooks and instructions in theirs."""

    def __init__(self, words: Sequence[str]) -> None:
        if not words:
            raise UserError("The `command` back end needs a command. Give --model-command, or set `command`.")
        program = find_program(words[0])
        if program is None:
            raise UserError(f"The model command {words[0]!r} was not found. Put it on PATH, or give its full path.")
        self._words = [program, *words[1:]]
        self.label, self.identity = f"`{os.path.basename(words[0])}`", shlex.join(self._words)

    async def reply(self, prompt: str) -> str:
        # Files, not pipes: a program that reads nothing, or leaves a child behind, then blocks nobody.
        with (
            tempfile.TemporaryDirectory(prefix="probemark-model-", ignore_cleanup_errors=True) as folder,
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as out,
            tempfile.TemporaryFile() as err,
        ):
            given.write(prompt.encode())
            given.seek(0)
            code = await self._run(folder, given, out, err)
            return self._extract_reply(code, _read_output(out), _read_output(err))

    async def _run(self, folder: str, given: IO[bytes], out: IO[bytes], err: IO[bytes]) -> int:
        """Runs the program and returns its exit code. It is killed if it prints too much or the task is cancelled."""
        try:
            process = await asyncio.create_subprocess_exec(
                *self._words, stdin=given, stdout=out, stderr=err, cwd=folder, **system.IN_OWN_TREE
            )
        except OSError as error:
            raise UserError(f"Cannot start {self._words[0]}: {error.strerror}. Check that it runs.") from None
        try:
            while process.returncode is None:
                await asyncio.sleep(POLL_SECONDS)
                if max(os.fstat(stream.fileno()).st_size for stream in (out, err)) > MAX_OUTPUT:
                    raise UserError(f"{self.label} printed over {MAX_OUTPUT:,} bytes. It should print one reply.")
            return process.returncode
        finally:
            if process.returncode is None:
                system.end_tree(process.pid)
                await process.wait()

    def _extract_reply(self, code: int, out: str, err: str) -> str:
        """The reply in the program's output. Raises a `UserError` if its exit code says that it failed."""
        if code:
            said = (err.strip() or out.strip())[-200:]
            raise UserError(f"{self.label} failed with exit code {code}: {excerpt(said)} Check that it runs by itself.")
        return out


class ClaudeBackend(CommandBackend):
    """`claude -p` without tools, so that it can only answer."""

    def __init__(self, name: str | None) -> None:
        super().__init__([CLAUDE, *CLAUDE_FLAGS, *([f"--model={name}"] if name else [])])

    def _extract_reply(self, code: int, out: str, err: str) -> str:
        try:
            content = json.loads(out)
        except (ValueError, RecursionError):
            content = None
        result = content[-1] if isinstance(content, list) and content else content  # A list, with `verbose` on.
        if not isinstance(result, dict):
            raise UserError(f"{self.label} gave no JSON: {excerpt(super()._extract_reply(code, out, err))} Update it.")
        text = result.get("result")
        if code or result.get("is_error") or not isinstance(text, str):
            cause = text or result.get("errors") or result.get("subtype")
            raise UserError(f"{self.label} failed: {excerpt(str(cause))} Run `claude` to check its sign-in and limits.")
        return text


def find_program(name: str) -> str | None:
    """The path of a program, never one relative to the current folder, which may be a stranger's project."""
    name = os.path.expanduser(name)
    if os.path.dirname(name) and not os.path.isabs(name):
        return None
    return system.find_program(name, path=os.pathsep.join(filter(os.path.isabs, os.get_exec_path())))


def _read_output(stream: IO[bytes]) -> str:
    stream.seek(0)
    return stream.read(MAX_OUTPUT).decode("utf-8-sig", "replace")
