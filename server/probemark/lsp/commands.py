"""The commands behind code actions. Each takes one object, and answers `{message}`, `{result}` or `{error}`."""

from __future__ import annotations

import logging
from typing import Any

from lsprotocol import types

from probemark.lsp.documents import source_path
from probemark.lsp.features.feature import Feature
from probemark.lsp.features.ledger import Ledger
from probemark.lsp.orders import Errands, Order, Reply
from probemark.lsp.run import FAULT
from probemark.lsp.session import Session
from probemark.pool.process import WorkerLost
from probemark.project.errors import UserError

FEATURES: tuple[type[Feature], ...] = (Ledger,)

log = logging.getLogger(__name__)


class Commands:
    def __init__(self, session: Session) -> None:
        self._session, self._errands = session, Errands()
        self.features = [feature(session, self._errands) for feature in FEATURES]
        self.handlers = {name: handler for feature in self.features for name, handler in feature.handlers().items()}
        session.followers += [feature.follow for feature in self.features]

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
        for feature in self.features:
            feature.close()
        self._errands.close()

    def _order(self, argument: Any) -> Order:
        fields = argument if isinstance(argument, dict) else {"uri": argument}
        project = self._session.project_at(fields.get("uri"))
        path, root = source_path(fields.get("uri") or ""), project.state.root
        return Order(project, path.relative_to(root).as_posix() if path else "", fields)
