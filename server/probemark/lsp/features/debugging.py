"""The script with which an editor's debugger steps through an input that needs a world."""

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.inputs.recipes.written import as_input, checked
from probemark.lsp.features.command_runner import CommandArgs, Handler, Reply
from probemark.lsp.features.feature import Feature
from probemark.source.outline import MODULE


class Debugging(Feature):
    def handlers(self) -> dict[str, Handler]:
        return {"probemark.debugScript": self._script}

    async def _script(self, args: CommandArgs) -> Reply:
        setup, call = (str(args.fields.get(name, "")) for name in ("setup", "call"))
        given = as_input(checked(setup, "The setup", "exec"), checked(call, "The call"))
        script = await self.runner.run(
            args.project,
            lambda session: api.debugging_script(session, Symbol(args.file, args.text("target", MODULE)), given),
        )
        python = await self.runner.run(args.project, lambda session: session.interpreter(args.file).executable)
        return {"script": script, "folder": str(args.project.state.root), "python": python}
