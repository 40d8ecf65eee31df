"""How the editor asks whether a project's code may run: a question, a code action and a lens."""

from __future__ import annotations

from lsprotocol import types

from probemark.lsp.editor.client import Client
from probemark.lsp.projects.state import State

TRUST_COMMAND = "probemark.trust"
YES, NO = "Trust", "Not now"


async def user_consents(client: Client, state: State) -> bool:
    question = f"probemark checks edits by running a project's code in a sandbox. Trust {state.root}?"
    return await client.ask(question, [YES, NO]) == YES


def trust_command(state: State, title: str) -> types.Command:
    return types.Command(title=title, command=TRUST_COMMAND, arguments=[{"uri": state.root.as_uri()}])
