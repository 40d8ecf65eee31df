"""The engine's options, from the flags that commands share."""

from argparse import Namespace
from typing import Any

from probemark import api


def options_from(arguments: Namespace, **more: Any) -> api.Options:
    """`more` sets the options that only some commands have."""
    return api.Options(arguments.python, budget=arguments.budget, calls=arguments.search_calls, **more)
