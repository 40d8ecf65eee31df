"""`mcp`: lets a coding agent check its own edit. It offers no way to write a witness: those are people's word."""

import dataclasses
import functools
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from probemark import __version__
from probemark.cancel import Cancel
from probemark.cli.commands.judge import files_under, judge_files
from probemark.cli.terminal.output import describe_failure
from probemark.engine.change import Change, Options
from probemark.engine.pair import diff_targets, locate_file, locate_target
from probemark.engine.result import exit_code
from probemark.engine.witnessing.witnesses import Witnesses, witness_json
from probemark.engine.workspace import Workspace
from probemark.errors import UserError
from probemark.extras import require_extra
from probemark.features.prove.branches import reach_with_solver
from probemark.lsp.projects.engine_thread import EngineThread
from probemark.source.git import NoHistory
from probemark.source.layout import project_root

INSTRUCTIONS = (
    "Call `check` after you edit Python code. It runs the last commit and your edit side by side in a sandbox. "
    "`changed` comes with an input that proves it: make sure that each change is one you meant. `violated` means that "
    "a result which a person pinned no longer holds: mend the code, and never edit the files under .probemark/. "
    "`signature` means that old calls no longer bind. `unverified` is not approval: pass its message on to the user."
)

Answer = dict[str, Any]


def serve(arguments: Namespace) -> int:
    require_extra("mcp", "`probemark mcp`")
    from mcp.server import MCPServer
    from mcp.types import ToolAnnotations

    tools = Tools(project_root(Path.cwd()), Options(arguments.python, budget=arguments.budget))
    server = MCPServer("probemark", instructions=INSTRUCTIONS, version=__version__, log_level="WARNING")
    for tool in (tools.check, tools.diff, tools.reach, tools.witnesses):
        hints = ToolAnnotations(read_only_hint=tool != tools.reach, destructive_hint=False, open_world_hint=False)
        server.add_tool(tool, annotations=hints)
    try:
        server.run()
    finally:
        tools.close()
    return 0


class Tools:
    """The docstrings are what the agent reads. Workers stay warm from one call to the next."""

    def __init__(self, root: Path, options: Options) -> None:
        self._root, self._options, self._engine = root, options, EngineThread()
        self._workspace = Workspace(root, self._engine.pool)

    async def check(self, paths: list[str] | None = None, base: str | None = None) -> Answer:
        """Judge every function that the uncommitted edits can affect: same, changed, violated, signature or unverified.

        `paths` limits it to the edits in these files or folders, from the project's root. `base` is a git ref to
        compare with in place of HEAD; `main...` is the merge base with main.
        """

        def work(cancel: Cancel) -> Answer:
            change = self._workspace.against_git(dataclasses.replace(self._options, baseline=base))
            change.cancel, wanted = cancel, [self._inside(path) for path in paths or ()]
            results = judge_files(change, files_under(change, wanted), wanted)
            return {"exit_code": exit_code(results), "results": [result.as_json() for result in results]}

        return await self._run(work)

    async def diff(self, old: str, new: str) -> Answer:
        """Compare two functions, methods or classes of this project, each as FILE:TARGET, such as shop/tax.py:vat."""
        pool = self._engine.pool
        return await self._run(
            lambda _: diff_targets(self._target(old), self._target(new), pool, self._options).as_json()
        )

    async def reach(self, target: str) -> Answer:
        """Search longer for inputs that run the unreached lines of FILE:TARGET, and keep them for later checks.

        It stores inputs only, never expected results.
        """

        def work(cancel: Cancel) -> Answer:
            symbol = locate_target(self._target(target))[1]
            reached = reach_with_solver(self._change(cancel), symbol, self._options.budget)
            records = (stored.entry.record for stored in reached.kept)
            kept = [{"setup": record.setup, "call": record.call} for record in records]
            return {"message": reached.message, "kept": kept, "coverage": reached.coverage.as_json()}

        return await self._run(work)

    async def witnesses(self, target: str | None = None) -> Answer:
        """List the results that people have pinned, and whether each holds now. Read them before you edit a function.

        `target` is FILE or FILE:TARGET. Without it, those of the whole project are listed.
        """

        def work(cancel: Cancel) -> Answer:
            file, name = "", ""
            if target:
                is_file = target.endswith(".py")
                named = str(self._inside(target)) if is_file else self._target(target)
                file, name = (locate_file(named)[1], "") if is_file else locate_target(named)[1]
            change = self._change(cancel)
            symbols = (item for item in change.book.witnessed() if file in ("", item.file) and name in ("", item.name))
            outcomes = (Witnesses(change).run(symbol) for symbol in symbols)
            found = [witness_json(*witness) for by_entry in outcomes for witness in by_entry.items()]
            return {"witnesses": found, "damaged": [str(error) for error in change.book.contents.damaged]}

        return await self._run(work)

    def close(self) -> None:
        self._engine.close()

    async def _run(self, work: Callable[[Cancel], Answer]) -> Answer:
        from mcp.server.mcpserver.exceptions import ToolError

        cancel = Cancel()
        try:
            return await self._engine.call(functools.partial(work, cancel), cancel)
        except Exception as error:
            raise ToolError(describe_failure(error)) from None

    def _change(self, cancel: Cancel) -> Change:
        try:
            change = self._workspace.against_git(self._options)
        except NoHistory:
            change = self._workspace.against({}, self._options)
        change.cancel = cancel
        return change

    def _target(self, text: str) -> str:
        file, colon, name = text.rpartition(":")
        return f"{self._inside(file)}:{name}" if colon else text

    def _inside(self, name: str) -> Path:
        """Starting the server is consent to run this project's code, and no other."""
        path = (self._root / name.replace("\0", "")).resolve()
        if not path.is_relative_to(self._root):
            raise UserError(f"{name} is outside the project at {self._root}. Name a file inside it.")
        return path
