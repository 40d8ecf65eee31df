"""The commands behind code actions. Each takes one object, and answers `{message}`, `{result}` or `{error}`."""

from __future__ import annotations

from typing import Any

from probemark.lsp.editor.documents import source_path
from probemark.lsp.features.command_runner import CommandArgs, CommandRunner, Reply, replied
from probemark.lsp.features.crashes import Crashes
from probemark.lsp.features.feature import Feature
from probemark.lsp.features.learn import Learn
from probemark.lsp.features.ledger import Ledger
from probemark.lsp.features.policy import Policies
from probemark.lsp.features.prove import Prove
from probemark.lsp.features.reach import Reach
from probemark.lsp.features.repair import Repairs
from probemark.lsp.features.rewrite import Rewriting
from probemark.lsp.features.stop import Stop
from probemark.lsp.features.wizard.offers import Mint
from probemark.lsp.projects.window import Window

FEATURES: tuple[type[Feature], ...] = (Ledger, Learn, Mint, Rewriting, Reach, Stop, Repairs, Crashes, Prove, Policies)


class Commands:
    def __init__(self, window: Window) -> None:
        self._session, self._errands = window, CommandRunner()
        self.features = [feature(window, self._errands) for feature in FEATURES]
        self.handlers = {name: handler for feature in self.features for name, handler in feature.handlers().items()}
        window.followers += [feature.follow for feature in self.features]

    async def run(self, name: str, argument: Any, aloud: bool = True) -> Reply:
        async def carry_out() -> Reply:
            return await self.handlers[name](self._order(argument))

        reply = await replied(carry_out())
        if aloud:
            self._session.client.tell(reply)
        return reply

    def close(self) -> None:
        for feature in self.features:
            feature.close()
        self._errands.close()

    def _order(self, argument: Any) -> CommandArgs:
        fields = argument if isinstance(argument, dict) else {"uri": argument}
        project = self._session.project_at(fields.get("uri"))
        path, root = source_path(fields.get("uri") or ""), project.state.root
        return CommandArgs(project, path.relative_to(root).as_posix() if path else "", fields)
