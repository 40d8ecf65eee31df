"""The tools that `mcp` offers. Importing this needs the `mcp` extra."""

import asyncio
import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.cancel import Cancel
from probemark.cli.commands.judging.edits import check_of, open_edits
from probemark.cli.commands.ledger.witness import entries_of, open_ledger
from probemark.errors import UserError
from probemark.features.gate.time_limit import results_within
from probemark.features.witness.reach import reach
from probemark.lsp.projects.engine_thread import EngineThread
from probemark.report.errors import error_text
from probemark.report.reach import reach_message
from probemark.report.results import coverage_json, result_json
from probemark.report.witnesses import witness_json
from probemark.source.source_file import SUFFIX

Answer = dict[str, Any]


class Tools:
    """The docstrings are what the agent reads. Workers stay warm from one call to the next."""

    def __init__(self, root: Path, options: api.Options) -> None:
        self._root, self._options, self._engine = root, options, EngineThread()
        self._workspace = api.Workspace(root, self._engine.pool)

    async def check(
        self, context: Context, paths: list[str] | None = None, base: str | None = None, time_limit: float | None = None
    ) -> Answer:
        """Judge every function that the uncommitted edits can affect: same, changed, violated, signature or unverified.

        `paths` limits it to the edits in these files or folders, from the project's root. `base` is a git ref to
        compare with in place of HEAD; `main...` is the merge base with main. What is not judged after `time_limit`
        seconds is unverified; checking again goes on from there.
        """
        loop = asyncio.get_running_loop()

        def work(cancel: Cancel) -> Answer:
            options, results = dataclasses.replace(self._options, baseline=base), []
            session = self._workspace.against_git(options).for_job(cancel)
            reopen = functools.partial(open_edits, folder=self._root, options=options)
            run = check_of(session, [self._inside(path) for path in paths or ()], reopen=reopen)
            for result in results_within(run, cancel, time_limit):
                results.append(result)
                told = f"{result.verdict}: {result.file}:{result.target}"
                progress = context.report_progress(len(results), max(run.total, len(results)), told)
                asyncio.run_coroutine_threadsafe(progress, loop).result()
            return {"exit_code": api.exit_code(results), "results": list(map(result_json, results))}

        return await self._run(work)

    async def diff(self, old: str, new: str) -> Answer:
        """Compare two functions, methods or classes of this project, each as FILE:TARGET, such as shop/tax.py:vat."""

        def work(cancel: Cancel) -> Answer:
            first, second = api.locate_pair(self._target(old), self._target(new))
            session = api.open_pair(first, second, self._engine.pool, self._options, cancel)
            return result_json(api.judge(session, second[1]))

        return await self._run(work)

    async def reach(self, target: str) -> Answer:
        """Search longer for inputs that run the unreached lines of FILE:TARGET, and keep them for later checks.

        It stores inputs only, never expected results.
        """

        def work(cancel: Cancel) -> Answer:
            symbol = api.locate_target(self._target(target))[1]
            reached = reach(open_ledger(self._workspace, self._options).for_job(cancel), symbol)
            records = (stored.entry.record for stored in reached.kept)
            kept = [{"setup": record.setup, "call": record.call} for record in records]
            return {"message": reach_message(reached), "kept": kept, "coverage": coverage_json(reached.coverage)}

        return await self._run(work)

    async def witnesses(self, target: str | None = None) -> Answer:
        """List the results that people have pinned, and whether each holds now. Read them before you edit a function.

        `target` is FILE or FILE:TARGET. Without it, those of the whole project are listed.
        """

        def work(cancel: Cancel) -> Answer:
            wanted = Symbol("", "")
            if target and (target.endswith(SUFFIX) or ":" not in target):
                wanted = Symbol(api.locate_file(str(self._inside(target)))[1], "")
            elif target:
                wanted = api.locate_target(self._target(target))[1]
            session = open_ledger(self._workspace, self._options).for_job(cancel)
            runner = api.WitnessRunner(session)
            symbols = dict.fromkeys(entry.symbol for entry in entries_of(session, wanted))
            found = [witness_json(check.entry, check) for symbol in symbols for check in runner.run(symbol)]
            return {"witnesses": found, "damaged": [str(error) for error in session.ledger.contents.damaged]}

        return await self._run(work)

    def close(self) -> None:
        self._engine.close()

    async def _run(self, work: Callable[[Cancel], Answer]) -> Answer:
        cancel = Cancel()
        try:
            return await self._engine.call(functools.partial(work, cancel), cancel)
        except Exception as error:
            raise ToolError(error_text(error)) from None

    def _target(self, text: str) -> str:
        file, colon, name = text.rpartition(":")
        return f"{self._inside(file)}:{name}" if colon else text

    def _inside(self, name: str) -> Path:
        """The path, which must be in the project: starting the server is consent to run its code, and no other."""
        path = (self._root / name.replace("\0", "")).resolve()
        if not path.is_relative_to(self._root):
            raise UserError(f"{name} is outside the project at {self._root}. Name a file inside it.")
        return path
