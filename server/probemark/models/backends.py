"""From the user's settings to a back end. Nothing is sent, started or imported until a model is asked."""

import dataclasses
import os

from probemark.errors import NoModel, UserError
from probemark.models.command import CLAUDE, ClaudeBackend, CommandBackend, find_program
from probemark.models.config import ModelConfig, config_file
from probemark.models.messages_api import MessagesApiBackend, has_key
from probemark.models.model import Backend

OFFER = "No model is set up, but `claude` is installed. Send this request through `claude -p`, on your account?"


def backend_for(config: ModelConfig) -> Backend:
    if config.backend == "command":
        return CommandBackend(config.command)
    if config.backend == "claude":
        return ClaudeBackend(config.name)
    if config.backend == "editor":
        raise UserError("The `editor` back end works only in VS Code, with the extension. Choose another back end.")
    if is_unconfigured(config):
        raise NoModel(setup_message())
    return MessagesApiBackend(config)


def is_unconfigured(config: ModelConfig) -> bool:
    """Whether neither a setting nor a key says which model to use."""
    return config.backend == "auto" and not has_key() and not os.environ.get("ANTHROPIC_BASE_URL")


def config_to_offer(config: ModelConfig) -> ModelConfig | None:
    """The `claude` back end, to offer if it is installed and nothing is set up. It spends the user's subscription."""
    return dataclasses.replace(config, backend="claude") if is_unconfigured(config) and find_program(CLAUDE) else None


def setup_message() -> str:
    places = f"with --base-url or --model-command, in the editor's option `model`, or in {config_file()}"
    return f"No model is set up. Set ANTHROPIC_API_KEY, or name a server or a command {places}.{claude_hint()}"


def claude_hint() -> str:
    """A sentence on how to use `claude`, to append to a message. Empty if it is not installed."""
    hint = ' `claude` is installed: --client claude-code, or the setting backend = "claude", uses it.'
    return hint if find_program(CLAUDE) else ""
