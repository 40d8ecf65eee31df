"""The file in which a stub is minted, and what is needed to run code there."""

from __future__ import annotations

import io
import os
import shutil
import tokenize
from pathlib import Path

from probemark.engine.change import Change, Options
from probemark.engine.excuses import why_not_imported
from probemark.mint.imports import names_bound
from probemark.mint.placing import with_stub
from probemark.mint.stubs import Stub
from probemark.mint.text import BOM, LINE_END, Text
from probemark.pool.cancel import Cancel
from probemark.pool.pool import Pool
from probemark.project.edits import OLD
from probemark.project.errors import UserError
from probemark.project.graph import Symbol
from probemark.project.layout import project_root
from probemark.project.version import Version

MOST_CANDIDATES = 16  # In one round.
MOST_ROUNDS = 3


class Site:
    def __init__(self, path: Path, stub: Stub, text: str | None, options: Options, cancel: Cancel) -> None:
        """`text` stands in for what the file holds on disk."""
        if path.suffix != ".py":
            raise UserError(f"{path} is not a Python module. Its name must end in .py.")
        self.path, self.stub, self.options, self.cancel = path.resolve(), stub, options, cancel
        self.text = read_source(self.path) if text is None else text
        self.with_stub = with_stub(self.text, stub)
        self.root = project_root(self.path)
        self.symbol = Symbol(self.path.relative_to(self.root).as_posix(), stub.name)
        self.members: set[str] = set().union(*map(names_bound, Text(self.with_stub).find(stub.name).body))
        self.pool = Pool(most_stages=1 + MOST_CANDIDATES * MOST_ROUNDS)

    def require_libraries(self) -> None:
        """If the file's own imports fail, so would every candidate, and a model would be asked in vain."""
        file = self.symbol.file
        version = Version(self.root, {file: self.encoded(self.text)})
        change = Change(version, version, self.pool, self.options)
        failure = self.pool.stages([change.load(OLD, file)], self.cancel)[0].failure if self.text.strip() else None
        if failure and failure.missing:
            raise UserError(why_not_imported(failure, file, change.interpreter(file).executable))

    def encoded(self, text: str) -> bytes:
        return encoded(text, self.path)


def encoded(text: str, path: Path) -> bytes:
    """As the text itself says that it is encoded."""
    head = "\n".join(LINE_END.split(text.removeprefix(BOM), 2)[:2]).encode(errors="replace")
    try:
        return text.encode(tokenize.detect_encoding(io.BytesIO(head).readline)[0])
    except (SyntaxError, UnicodeError) as error:
        raise UserError(f"The code does not fit the encoding of {path.name} ({error}). Use UTF-8.") from None


def read_source(path: Path) -> str:
    """With its own line ends and byte order mark. A file that is not there yet is empty."""
    try:
        content = path.read_bytes()
        encoding = tokenize.detect_encoding(io.BytesIO(content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")).readline)
        return content.decode(encoding[0].removesuffix("-sig"))
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Name a file that you can read.") from None
    except (SyntaxError, UnicodeError):
        raise UserError(f"{path} is not valid UTF-8 and names no other encoding. Save it as UTF-8.") from None


def write_file(path: Path, content: bytes) -> None:
    """Whole or not at all, and with the mode that it had."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        if path.exists() and not os.access(path, os.W_OK):
            raise PermissionError(0, "It is read-only")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content)
            if path.exists():
                shutil.copymode(path, partial)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Make it writable, then try again.") from None
