"""The code action that ends a long command, since few editors can cancel one."""

from __future__ import annotations

from lsprotocol import types

from probemark.lsp.features.command_runner import CommandArgs, Handler, Reply
from probemark.lsp.features.feature import Action, Cursor, Feature

STOP = "probemark.stop"


class Stop(Feature):
    def handlers(self) -> dict[str, Handler]:
        return {STOP: self._stop}

    def arranged(self, cursor: Cursor, actions: list[Action]) -> list[Action]:
        stops = (
            types.Command(f"Stop {doing}", STOP, arguments=[{"uri": cursor.document.uri, "doing": doing}])
            for doing in dict.fromkeys(self.runner.stoppable.values())
        )
        return [*actions, *stops]

    async def _stop(self, args: CommandArgs) -> Reply:
        for task, doing in self.runner.stoppable.items():
            if args.text("doing", doing) == doing:
                task.cancel()
        return {}
