"""The code action that ends a long command, since few editors can cancel one."""

from __future__ import annotations

from lsprotocol import types

from probemark.lsp.features.feature import Action, Cursor, Feature
from probemark.lsp.orders import Handler, Order, Reply

STOP = "probemark.stop"


class Stop(Feature):
    def handlers(self) -> dict[str, Handler]:
        return {STOP: self._stop}

    def arranged(self, cursor: Cursor, actions: list[Action]) -> list[Action]:
        stops = (
            types.Command(f"Stop {doing}", STOP, arguments=[{"uri": cursor.document.uri, "doing": doing}])
            for doing in dict.fromkeys(self.errands.stoppable.values())
        )
        return [*actions, *stops]

    async def _stop(self, order: Order) -> Reply:
        for task, doing in self.errands.stoppable.items():
            if order.text("doing", doing) == doing:
                task.cancel()
        return {}
