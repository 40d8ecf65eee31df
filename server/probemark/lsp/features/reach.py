"""Reach: a longer search for the code that no input ran, then the solver, and a model if the user asks for one."""

from __future__ import annotations

from lsprotocol import types

from probemark.engine.change import Change
from probemark.engine.witnessing.reach import Reached
from probemark.lsp.features.command_runner import CommandArgs, Handler, Reply
from probemark.lsp.features.feature import Action, Cursor, Feature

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

    async def _reach(self, args: CommandArgs) -> Reply:
        return await self.runner.until_stopped(args.project, f"searching {args.symbol.name}", self._search(args))

    async def _search(self, args: CommandArgs) -> Reply:
        def work(change: Change) -> Reached:
            from probemark.features.prove.branches import reach_with_solver

            if args.fields.get("model") is not True:
                return reach_with_solver(change, args.symbol)
            from probemark.engine.witnessing.proposals import ModelProposer
            from probemark.lsp.editor.models import model_for

            return reach_with_solver(change, args.symbol, last_resort=ModelProposer(change, model_for(self.client)))

        reached = await self.runner.run(args.project, work, is_long=True)
        if writes := [write for stored in reached.kept for write in stored.writes]:
            args.project.did(f"the inputs kept for {args.symbol.name}", args.file, writes)
        said = {"error": f"{reached.problem} {reached.message}"} if reached.problem else {"message": reached.message}
        return {**said, "kept": [stored.entry.record.id for stored in reached.kept]}
