"""The model that a command's flags choose."""

import dataclasses
import os
import sys
from argparse import Namespace

from probemark.cli.arguments.models import CLIENTS
from probemark.models.backends import OFFER, backend_for, config_to_offer
from probemark.models.config import load_model_config
from probemark.models.model import Model


def model_from(arguments: Namespace) -> Model:
    """The model to ask. This sends nothing, but fails where none is set up, and may ask on the terminal."""
    given = {
        "backend": CLIENTS.get(arguments.client),
        "name": arguments.model,
        "base-url": arguments.base_url,
        "command": arguments.model_command,
    }
    config = load_model_config(given, "The flags")
    if arguments.model_command and config.command:
        config = dataclasses.replace(config, command=tuple(map(_from_here, config.command)))
    if (offer := config_to_offer(config)) and not arguments.json and _agrees():
        config = offer
    return Model(backend_for(config), config.timeout, arguments.fresh)


def names_a_model(arguments: Namespace) -> bool:
    return any((arguments.client, arguments.model, arguments.base_url, arguments.model_command))


def _from_here(word: str) -> str:
    """Makes a word such as `./ask.sh` absolute, since the command runs in an empty folder."""
    return os.path.abspath(word) if word.startswith(("./", "../")) else word


def _agrees() -> bool:
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    print(f"{OFFER} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
