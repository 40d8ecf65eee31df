"""From the user's choice to a back end. Nothing is sent, started or imported until a model is asked."""

from __future__ import annotations

import dataclasses
import os

from probemark.errors import UserError
from probemark.models.choice import Choice, config_file
from probemark.models.command import CLAUDE, Claude, Command, find_program
from probemark.models.messages_api import MessagesApi, has_key
from probemark.models.model import Backend

OFFER = "No model is set up, but `claude` is installed. Send this request through `claude -p`, on your account?"


def backend_for(choice: Choice) -> Backend:
    if choice.backend == "command":
        return Command(choice.command)
    if choice.backend == "claude":
        return Claude(choice.name)
    if choice.backend == "editor":
        raise UserError("The `editor` back end works only in VS Code, with the extension. Choose another back end.")
    if is_open(choice):
        raise UserError(no_model())
    return MessagesApi(choice)


def is_open(choice: Choice) -> bool:
    """Whether neither a setting nor a key says what to use."""
    return choice.backend == "auto" and not has_key() and not os.environ.get("ANTHROPIC_BASE_URL")


def offered(choice: Choice) -> Choice | None:
    """What to offer a user who has set nothing up. It spends their subscription, so it needs their yes."""
    return dataclasses.replace(choice, backend="claude") if is_open(choice) and find_program(CLAUDE) else None


def no_model() -> str:
    places = f"with --base-url or --model-command, in the editor's option `model`, or in {config_file()}"
    return f"No model is set up. Set ANTHROPIC_API_KEY, or name a server or a command {places}.{claude_hint()}"


def claude_hint() -> str:
    hint = ' `claude` is installed: --client claude-code, or the setting backend = "claude", uses it.'
    return hint * bool(find_program(CLAUDE))
