"""Reads and writes a user's source file in its own encoding, with its own line ends."""

import io
import os
import re
import shutil
import tokenize
from pathlib import Path

from probemark import system
from probemark.errors import UserError
from probemark.protocol.notebooks.cells import is_notebook

BOM = "\ufeff"
LINE_END = re.compile(r"\r\n|\r|\n")  # Not `splitlines`: a form feed ends no line for Python or for an editor.


def encoded(text: str, path: Path) -> bytes:
    """Source text as bytes, in the encoding that it declares. `path` is for the error message."""
    head = "\n".join(LINE_END.split(text.removeprefix(BOM), 2)[:2]).encode(errors="replace")
    try:
        return text.encode(tokenize.detect_encoding(io.BytesIO(head).readline)[0])
    except (SyntaxError, UnicodeError) as error:
        raise UserError(f"The code does not fit the encoding of {path.name} ({error}). Use UTF-8.") from None


def read_source(path: Path) -> str:
    """A source file's text, with its own line ends and byte order mark. A missing file is empty."""
    refuse_notebook(path)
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
    """Replaces a file atomically, keeping its permissions."""
    refuse_notebook(path)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        if path.exists() and not os.access(path, os.W_OK):
            raise PermissionError(0, "It is read-only")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content)
            if path.exists():
                shutil.copymode(path, partial)
            system.replace_file(partial, path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Make it writable, then try again.") from None


def refuse_notebook(path: Path) -> None:
    if is_notebook(path):
        raise UserError(f"{path} is a notebook, and commands write only to modules. Make the edit in its cell.")
