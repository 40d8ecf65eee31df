"""Reach: a longer search for the code that no input ran, then the solver, and a model if the user asks for one."""

from __future__ import annotations

from lsprotocol import types

from probemark.engine.change import Change
from probemark.engine.witnessing.reach import Reached
from probemark.lsp.features.feature import Action, Cursor, Feature
from probemark.lsp.orders import Handler, Order, Reply

REACH = "probemark.reach"


class Reach(Feature):
    def handlers(self) -> dict[str, Handler]:
        return {REACH: self._reach}

    def arranged(self, cursor: Cursor, actions: list[Action]) -> list[Action]:
        """Wherever a reach is offered, so is one with a model."""
        found = list(actions)
        for action in actions:
            if isinstance(action, types.Command) and action.command == REACH:
                fields = dict(*action.arguments or (), model=True)
                title = f"Ask a language model to reach the rest of {fields['target']}"
                found.append(types.Command(title, REACH, arguments=[fields]))
        return found

    async def _reach(self, order: Order) -> Reply:
        return await self.errands.until_stopped(order.project, f"searching {order.symbol.name}", self._search(order))

    async def _search(self, order: Order) -> Reply:
        def work(change: Change) -> Reached:
            from probemark.prove.branches import reach_with_solver

            if order.fields.get("model") is not True:
                return reach_with_solver(change, order.symbol)
            from probemark.engine.witnessing.proposals import ModelProposer
            from probemark.lsp.models import model_for

            return reach_with_solver(change, order.symbol, last_resort=ModelProposer(change, model_for(self.client)))

        reached = await self.errands.run(order.project, work, is_long=True)
        if writes := [write for stored in reached.kept for write in stored.writes]:
            order.project.did(f"the inputs kept for {order.symbol.name}", order.file, writes)
        said = {"error": f"{reached.problem} {reached.message}"} if reached.problem else {"message": reached.message}
        return {**said, "kept": [stored.entry.record.id for stored in reached.kept]}
