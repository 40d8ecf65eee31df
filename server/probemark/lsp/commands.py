"""The commands behind code actions. Each takes one object, and answers `{message}`, `{result}` or `{error}`."""

from __future__ import annotations

import asyncio
import functools
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from lsprotocol import types

from probemark.engine.answers import Question, Stored, find_entry
from probemark.engine.change import Change
from probemark.engine.reach import reach
from probemark.engine.wording import clip
from probemark.ledger import store
from probemark.ledger.files import undo
from probemark.lsp.documents import source_path
from probemark.lsp.engine_thread import EngineThread
from probemark.lsp.project import Project
from probemark.lsp.run import FAULT, UNTRUSTED
from probemark.lsp.session import Session
from probemark.pool.process import WorkerLost
from probemark.project.edits import OLD
from probemark.project.errors import UserError
from probemark.project.graph import Symbol

GENERALISE = "Inputs like it may still be reported: `# probemark: assume CONDITION` above the def rules them all out."

Reply = dict[str, Any]
T = TypeVar("T")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Order:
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

    def question(self, change: Change) -> Question:
        return Question(change, self.symbol, self.text("setup", ""), self.text("call"), self.text("note", ""))


class Commands:
    """They have workers of their own, so that neither they nor a save's check wait for the other."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._errands, self._searches = EngineThread(), EngineThread()
        self.handlers: dict[str, Callable[[Order], Awaitable[Reply]]] = {
            "probemark.witness": self._witness,
            "probemark.witnessOld": self._witness_old,
            "probemark.keep": self._keep,
            "probemark.invalid": self._invalid,
            "probemark.accept": self._accept,
            "probemark.reach": self._reach,
            "probemark.removeWitness": self._remove,
            "probemark.undo": self._undo,
            "probemark.tryInput": self._try,
            "probemark.trust": self._trust,
        }

    async def run(self, name: str, argument: Any, aloud: bool = True) -> Reply:
        try:
            reply = await self.handlers[name](self._order(argument))
        except UserError as error:
            reply = {"error": str(error)}
        except WorkerLost:
            reply = {"error": "A worker process was ended from outside. Try again."}
        except Exception:
            log.exception("%s failed", name)
            reply = {"error": FAULT}
        client, text = self._session.client, reply.get("error") or reply.get("message")
        if text and aloud and not client.has_input_prompt:  # Editors without a plug-in drop a command's answer.
            client.last_answer = text
            client.say(text, types.MessageType.Warning if "error" in reply else types.MessageType.Info)
        return reply

    def close(self) -> None:
        self._errands.close()
        self._searches.close()

    def _order(self, argument: Any) -> Order:
        fields = argument if isinstance(argument, dict) else {"uri": argument}
        project = self._session.project_at(fields.get("uri"))
        path, root = source_path(fields.get("uri") or ""), project.state.root
        return Order(project, path.relative_to(root).as_posix() if path else "", fields)

    async def _in_sandbox(self, order: Order, work: Callable[[Change], T], engine: EngineThread | None = None) -> T:
        snapshot, engine = await order.project.current_snapshot(), engine or self._errands
        if not snapshot.is_trusted:
            raise UserError(UNTRUSTED)
        change = snapshot.fresh_change()
        change.pool = engine.pool
        return await engine.call(functools.partial(work, change), change.cancel)

    async def _try(self, order: Order) -> Reply:
        return {"result": await self._in_sandbox(order, lambda change: order.question(change).result())}

    async def _witness(self, order: Order) -> Reply:
        expect, raises = order.text("expect", "") or None, order.text("raises", "") or None

        def work(change: Change) -> Stored:
            question = order.question(change)
            return question.witness_as(expect, raises) if expect or raises else question.witness()

        return _witnessed(order, await self._in_sandbox(order, work))

    async def _witness_old(self, order: Order) -> Reply:
        return _witnessed(order, await self._in_sandbox(order, lambda change: order.question(change).witness(OLD)))

    async def _keep(self, order: Order) -> Reply:
        stored = await self._in_sandbox(order, lambda change: order.question(change).keep())
        return _done(order, stored, "keeping", f"Kept {clip(stored.entry.summary)}. Every later check tries it.")

    async def _invalid(self, order: Order) -> Reply:
        stored = await self._in_sandbox(order, lambda change: order.question(change).mark_invalid())
        return _done(order, stored, "ruling out", f"{clip(stored.entry.summary)} is no longer tried. {GENERALISE}")

    async def _reach(self, order: Order) -> Reply:
        with order.project.progress(f"searching {order.symbol.name}"):
            reached = await self._in_sandbox(order, lambda change: reach(change, order.symbol), self._searches)
        if writes := [write for stored in reached.kept for write in stored.writes]:
            order.project.did(f"the inputs kept for {order.symbol.name}", order.file, writes)
        return {"message": reached.message, "kept": [stored.entry.record.id for stored in reached.kept]}

    async def _remove(self, order: Order) -> Reply:
        change = (await order.project.current_snapshot()).change
        entry = find_entry(change, order.symbol, order.text("id"))
        writes = await asyncio.to_thread(store.remove, order.project.state.root, entry.place)
        return _done(order, Stored(entry, writes), "removing", f"Removed {clip(entry.summary)} from the ledger.")

    async def _accept(self, order: Order) -> Reply:
        await order.project.accept_changes(order.required_file)
        return {"message": f"{order.file} as it is now is its baseline until the next commit."}

    async def _undo(self, order: Order) -> Reply:
        project = order.project
        if not project.state.actions:
            raise UserError("There is nothing to undo. `probemark witness remove` takes out older records.")
        last = project.state.actions.pop()
        if last.writes:
            await asyncio.to_thread(undo, project.state.root, last.writes)
        project.take_back(last)
        return {"message": f"Undid {last.title}."}

    async def _trust(self, order: Order) -> Reply:
        order.project.trust()
        return {"message": f"The code in {order.project.state.root} may now be run."}


def _witnessed(order: Order, stored: Stored) -> Reply:
    expected, outcome = stored.entry.record.expected, stored.outcome
    message = f"Witnessed {clip(stored.entry.summary)} → {clip(expected.shown if expected else '')}."
    if outcome and outcome.holds is False:
        message += " It is violated until the code is fixed."
    return _done(order, stored, "witnessing", message)


def _done(order: Order, stored: Stored, doing: str, message: str) -> Reply:
    order.project.did(f"{doing} {clip(stored.entry.summary)}", order.file, stored.writes)
    return {"message": message, "id": stored.entry.record.id}
