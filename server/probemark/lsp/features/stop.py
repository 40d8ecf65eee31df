"""The code action that ends a long command, since few editors can cancel one."""

from probemark.lsp.features.command_runner import CommandArgs, Handler, Reply
from probemark.lsp.features.feature import Action, Cursor, Feature
from probemark.lsp.views.lenses import command


class Stop(Feature):
    def handlers(self) -> dict[str, Handler]:
        return {"probemark.stop": self._stop}

    def arranged(self, cursor: Cursor, actions: list[Action]) -> list[Action]:
        doings = dict.fromkeys(self.runner.stoppable.values())
        return [*actions, *(command(f"Stop {doing}", "stop", cursor.document.uri, doing=doing) for doing in doings)]

    async def _stop(self, args: CommandArgs) -> Reply:
        for task, doing in self.runner.stoppable.items():
            if args.text("doing", doing) == doing:
                task.cancel()
        return {}
