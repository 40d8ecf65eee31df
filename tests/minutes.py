"""The stub that the tests of the wizard mint, and the user who knows what it should give."""

import re
from pathlib import Path

REPLY = (Path(__file__).parent / "minutes_reply.md").read_text(encoding="utf-8")
CACHED_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}  # Or each server takes seconds to compile the SDK.

STUB = '''\
"""What a ride costs."""

RATE = 15


def minutes(seconds: int) -> int:
    """The length of a ride in whole minutes."""
    ...
'''


def minted(text):
    imports = '"""\n\nimport math\nfrom fractions import Fraction\n\n'
    return text.replace('"""\n\n', imports, 1).replace("...", "return math.ceil(Fraction(seconds, 60))")


def right_result(question):
    """A minute that has begun counts."""
    return -(-int(re.search(r"What should minutes\((-?\d+)\) give", question)[1]) // 60)
