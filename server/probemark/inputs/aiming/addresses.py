"""Mends an input that a client for HTTP has rejected for its address."""

import re
from collections.abc import Iterator

from probemark.inputs.aiming.places import literals
from probemark.inputs.recipes.recipe import Node, replaced
from probemark.protocol.observation import Failure
from probemark.protocol.usual_values import usual_variable

REJECTIONS = ("InvalidURL", "MissingSchema", "InvalidSchema", "UnsupportedProtocol", "LocationParseError")
NAMES_ADDRESS = re.compile(r"url|uri|endpoint|host|server|base", re.IGNORECASE)


def with_working_addresses(case: Node, failure: Failure) -> Iterator[Node]:
    """The case with an address in each text that is named like one, or else in each that the error quotes."""
    if failure.error in REJECTIONS or "unknown url type" in failure.text:
        texts = literals(case, str)
        named = [(path, node) for path, node in texts if node.slot and NAMES_ADDRESS.search(node.slot.topic)]
        for path, node in named or [(path, node) for path, node in texts if node.value and node.value in failure.text]:
            yield replaced(case, path, node.holding(usual_variable("url")))
