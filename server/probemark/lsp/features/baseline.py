"""The commands about a file's baseline: accepting its changes, reopening them, and showing what it had."""

from probemark.analysis.edits import OLD
from probemark.errors import UserError
from probemark.lsp.features.command_runner import CommandArgs, Handler, Reply
from probemark.lsp.features.feature import Action, Cursor, Feature
from probemark.lsp.views.lenses import command


class Baseline(Feature):
    def handlers(self) -> dict[str, Handler]:
        return {
            "probemark.accept": self._accept,
            "probemark.reopen": self._reopen,
            "probemark.baselineText": self._text,
        }

    def actions(self, cursor: Cursor) -> list[Action]:
        snapshot, document = cursor.project.state.snapshot, cursor.document
        names = snapshot.accepted.get(document.file) if snapshot else None
        if names is None or not (cursor.line == 1 or cursor.target in names):
            return []
        return [command(f"Reopen the accepted changes in {document.file.rpartition('/')[2]}", "reopen", document.uri)]

    async def _accept(self, args: CommandArgs) -> Reply:
        step = await args.project.accept_changes(args.required_file)
        message = f"Accepted the changes in {args.file}. Until the next commit, only further edits are reported."
        return {"message": message, "step": step}

    async def _reopen(self, args: CommandArgs) -> Reply:
        step = await args.project.reopen(args.required_file)
        return {"message": f"The changes in {args.file} are checked again.", "step": step}

    async def _text(self, args: CommandArgs) -> Reply:
        units = (await args.project.current_snapshot()).session.edits.graphs[OLD].units(args.symbol)
        if not units:
            raise UserError(f"The baseline has no {args.symbol.name} in {args.file}.")
        return {"text": "\n\n".join(unit.text for unit in units)}
