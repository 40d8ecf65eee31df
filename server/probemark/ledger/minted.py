"""What earlier mints of a target left behind: which description each answer was for, and their file of tests."""

import contextlib
import hashlib
from pathlib import Path

import msgspec

from probemark.ledger.files import LOCAL, writing
from probemark.source.layout import read_disk

FORMAT_VERSION = 1


class Minted(msgspec.Struct):
    version: int = FORMAT_VERSION
    intents: dict[str, str] = {}  # A digest of the description and the signature, by the id of a record.
    tests: str = ""  # Their path, from the project's root.
    tests_digest: str = ""

    def unedited_tests(self, root: Path) -> Path | None:
        """The file of tests, if it is in the project and nobody has changed it."""
        path = root / self.tests
        content = read_disk(path) if self.tests and path.resolve().is_relative_to(root.resolve()) else None
        return path if content is not None and digest_of(content) == self.tests_digest else None


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def read_minted(root: Path, file: str, target: str) -> Minted:
    """Nothing is known from a damaged file, so its answers count as the user's own witnesses, which stay."""
    with contextlib.suppress(msgspec.DecodeError):
        found = msgspec.json.decode(read_disk(root / _place(file, target)) or b"", type=Minted)
        if found.version == FORMAT_VERSION:
            return found
    return Minted()


def write_minted(root: Path, file: str, target: str, minted: Minted) -> None:
    with writing(root) as writer:
        writer.put(_place(file, target), msgspec.json.encode(minted) if minted.intents or minted.tests else None)


def _place(file: str, target: str) -> str:
    return f"{LOCAL}/minted/{file}/{target}.json"
