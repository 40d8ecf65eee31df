"""Reach: a longer search for the code that no input ran, then the solver, and a model if the user asks for one."""

from lsprotocol import types

from probemark import api
from probemark.errors import NoModel
from probemark.features.witness.reach import Reached, reach
from probemark.lsp.features.command_runner import CommandArgs, Handler, Reply
from probemark.lsp.features.feature import Action, Cursor, Feature
from probemark.report.errors import error_text
from probemark.report.reach import reach_message

REACH = "probemark.reach"


class Reach(Feature):
    def handlers(self) -> dict[str, Handler]:
        return {REACH: self._reach}

    def arranged(self, cursor: Cursor, actions: list[Action]) -> list[Action]:
        """Adds a reach with a model for each reach that is offered."""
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
        await args.project.current_snapshot()
        known = args.project.state.coverage(args.symbol)

        def work(session: api.Session) -> tuple[Reached, str]:
            if args.fields.get("model") is not True:
                reached = reach(session, args.symbol, known=known)
                return reached, reach_message(reached)
            from probemark.features.witness.proposals import ModelProposer
            from probemark.lsp.editor.models import model_for

            proposer = ModelProposer(session, model_for(self.client))
            reached = reach(session, args.symbol, proposer, known)
            return reached, reach_message(reached, proposer)

        reached, message = await self.runner.run(args.project, work, is_long=True)
        said = {"error": f"{error_text(reached.problem)} {message}"} if reached.problem else {"message": message}
        if isinstance(reached.problem, NoModel):
            said["needs"] = "model"
        if writes := [write for stored in reached.kept for write in stored.writes]:
            said["step"] = args.project.record_undo_step(f"the inputs kept for {args.symbol.name}", args.file, writes)
        return {**said, "kept": [stored.entry.record.id for stored in reached.kept]}
