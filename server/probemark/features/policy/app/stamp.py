"""The first line and the last comment of a generated application, by which a later run knows it.

The line has the format's version and a digest of all that follows. The comment is the policy that it was made from.
"""

import hashlib
import re
from pathlib import Path

from probemark.errors import UserError
from probemark.features.policy.policy import Policy
from probemark.features.policy.reading import read_policy
from probemark.source.text_files import BOM, LINE_END
from probemark.source.version import Version

FORMAT_VERSION = 1
MARK = "# probemark-application"
FIRST_LINE = re.compile(rf"{MARK} (\d{{1,9}}) ([0-9a-f]+)\s*")
POLICY_HEADING = "# The policy that this was made from:"
POLICY_LINE = "# |"
OTHER_FILE = "so it is left as it is. Choose another file, or delete this one."


def stamped(code: str, policy: Policy) -> str:
    quoted = [f"{POLICY_LINE} {line}" if line else POLICY_LINE for line in policy.text.rstrip().split("\n")]
    # Formatters and linters are switched off, since a change of theirs would count as an edit.
    lines = ["# fmt: off", "# ruff: noqa", "# isort: skip_file", *code.split("\n"), POLICY_HEADING, *quoted]
    return "\n".join([f"{MARK} {FORMAT_VERSION} {_digest(lines)}", *lines]) + "\n"


def earlier_policy(path: Path, text: str) -> Policy | None:
    """The policy from which an application was made, or None if the file is empty. Refuses any other file."""
    if not text.removeprefix(BOM).strip():
        return None
    first, *lines = LINE_END.split(text.removeprefix(BOM))
    found = FIRST_LINE.fullmatch(first)
    if found is None and MARK not in text:
        raise UserError(f"{path} is not an application that probemark made, {OTHER_FILE}")
    if found and int(found[1]) > FORMAT_VERSION:
        raise UserError(f"{path} was made by a newer probemark, so it is left as it is. Upgrade probemark.")
    if found is None or found[2] != _digest(lines):
        raise UserError(f"{path} has been edited since probemark made it, {OTHER_FILE}")
    return _quoted_policy(path, lines)


def applications_of(version: Version, policy: Policy) -> list[str]:
    """The project's files that were made from a policy with the same target."""
    found = []
    for file in version.sources_with(MARK):
        lines = LINE_END.split((version.read(file) or b"").decode("utf-8-sig", "replace"))
        earlier = _quoted_policy(policy.path, lines)
        if FIRST_LINE.fullmatch(lines[0]) and (earlier.file, earlier.target) == (policy.file, policy.target):
            found.append(file)
    return found


def _quoted_policy(path: Path, lines: list[str]) -> Policy:
    quoted = lines[lines.index(POLICY_HEADING) + 1 :] if POLICY_HEADING in lines else []
    return read_policy(path, "\n".join(line[len(POLICY_LINE) + 1 :] for line in quoted).encode())


def _digest(lines: list[str]) -> str:
    """Line ends and trailing blanks do not count, since git and editors change them unasked."""
    return hashlib.sha256("\n".join(line.rstrip() for line in lines).rstrip().encode()).hexdigest()[:32]
