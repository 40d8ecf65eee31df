"""A command's argument, and the workers that carry commands out."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.errors import NoModel, UserError
from probemark.features.witness.answers import TargetInput
from probemark.lsp.projects.engine_thread import EngineThread
from probemark.lsp.projects.project import Project
from probemark.lsp.projects.run import FAULT
from probemark.report.editor.advice import for_editors
from probemark.report.errors import error_text

T = TypeVar("T")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CommandArgs:
    """A command's argument, with the project that its `uri` is in."""

    project: Project
    file: str
    fields: dict[str, Any]

    @property
    def symbol(self) -> Symbol:
        return Symbol(self.required_file, self.text("target"))

    @property
    def required_file(self) -> str:
        if not self.file:
            raise UserError("The command needs the `uri` of a Python file. Run it from a code action.")
        return self.file

    def text(self, key: str, default: str | None = None) -> str:
        value = default if self.fields.get(key) is None else self.fields[key]
        if not isinstance(value, str):
            raise UserError(f"The command needs `{key}`, as text. Run it from a code action.")
        return value

    def target_input(self, session: api.Session) -> TargetInput:
        return TargetInput(session, self.symbol, self.text("setup", ""), self.text("call"), self.text("note", ""))


Reply = dict[str, Any]
Handler = Callable[[CommandArgs], Awaitable[Reply]]


async def replied(work: Awaitable[Reply]) -> Reply:
    """The reply of `work`, or one that tells of its failure."""
    try:
        reply = await work
        return reply | {key: for_editors(reply[key]) for key in ("message", "error", "report") if reply.get(key)}
    except NoModel as error:
        return {"error": for_editors(str(error)), "needs": "model"}
    except UserError as error:
        return {"error": for_editors(error_text(error))}
    except api.WorkerLost:
        return {"error": "A worker process was ended from outside. Try again."}
    except Exception:
        log.exception("a command failed")
        return {"error": FAULT}


class CommandRunner:
    """Commands have workers of their own, so that neither they nor a save's check wait for the other."""

    def __init__(self) -> None:
        self._short, self._long = EngineThread(), EngineThread()
        self.stoppable: dict[asyncio.Future[Reply], str] = {}  # With what each is doing.

    async def run(self, project: Project, work: Callable[[api.Session], T], is_long: bool = False) -> T:
        """Does `work` on the project as it is on disk now. Long work keeps no short work waiting."""
        engine = self._long if is_long else self._short
        return await engine.run((await project.trusted_snapshot()).session, work)

    async def until_stopped(self, project: Project, doing: str, work: Awaitable[Reply]) -> Reply:
        """Shows progress, and lets `probemark.stop` end the work."""
        task = asyncio.ensure_future(work)
        self.stoppable[task] = doing
        try:
            with project.progress(doing):
                await asyncio.wait([task])
            return {"message": f"Stopped {doing}."} if task.cancelled() else task.result()
        finally:
            task.cancel()
            del self.stoppable[task]

    def close(self) -> None:
        self._short.close()
        self._long.close()
