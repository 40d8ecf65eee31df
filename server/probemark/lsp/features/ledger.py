"""The commands that answer a verdict: witness, keep, rule out, accept, undo and trust."""

from __future__ import annotations

import asyncio

from probemark.engine.change import Change
from probemark.engine.witnessing.answers import Stored, find_entry
from probemark.engine.wording import clip
from probemark.ledger import store
from probemark.ledger.files import undo
from probemark.lsp.features.feature import Feature
from probemark.lsp.orders import Handler, Order, Reply
from probemark.project.edits import OLD
from probemark.project.errors import UserError

GENERALISE = "Inputs like it may still be reported: `# probemark: assume CONDITION` above the def rules them all out."


class Ledger(Feature):
    def handlers(self) -> dict[str, Handler]:
        return {
            "probemark.witness": self._witness,
            "probemark.witnessOld": self._witness_old,
            "probemark.keep": self._keep,
            "probemark.invalid": self._invalid,
            "probemark.accept": self._accept,
            "probemark.removeWitness": self._remove,
            "probemark.undo": self._undo,
            "probemark.tryInput": self._try,
            "probemark.trust": self._trust,
        }

    async def _try(self, order: Order) -> Reply:
        return {"result": await self.errands.run(order.project, lambda change: order.question(change).result())}

    async def _witness(self, order: Order) -> Reply:
        expect, raises = order.text("expect", "") or None, order.text("raises", "") or None

        def work(change: Change) -> Stored:
            question = order.question(change)
            return question.witness_as(expect, raises) if expect or raises else question.witness()

        return _witnessed(order, await self.errands.run(order.project, work))

    async def _witness_old(self, order: Order) -> Reply:
        return _witnessed(
            order, await self.errands.run(order.project, lambda change: order.question(change).witness(OLD))
        )

    async def _keep(self, order: Order) -> Reply:
        stored = await self.errands.run(order.project, lambda change: order.question(change).keep())
        return _done(order, stored, "keeping", f"Kept {clip(stored.entry.summary)}. Every later check tries it.")

    async def _invalid(self, order: Order) -> Reply:
        stored = await self.errands.run(order.project, lambda change: order.question(change).mark_invalid())
        return _done(order, stored, "ruling out", f"{clip(stored.entry.summary)} is no longer tried. {GENERALISE}")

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
