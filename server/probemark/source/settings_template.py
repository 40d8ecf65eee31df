"""Adds the settings table to a `pyproject.toml`, leaving every byte that is there as it is."""

import contextlib
import json
import re
import tomllib
from pathlib import Path

from probemark.errors import UserError
from probemark.source.setting_rules import FORMAT_VERSION
from probemark.source.settings import DEFAULT_EXCLUDE, text_encoding
from probemark.source.text_files import BOM, write_file

TEMPLATE = f"""\
[tool.probemark]
version = {FORMAT_VERSION}
# python = ".venv/bin/python"  # Found by itself if not set.
# baseline = "HEAD"            # "main..." is the merge base with main.
# budget = 3                   # Seconds of search per target.
# search-calls = 6000          # Inputs to try per target, in place of the seconds.
# exclude = {json.dumps(DEFAULT_EXCLUDE)}
"""
HEADING = re.compile(r"\[\s*tool\.probemark\s*\][^\r\n]*")
REGISTRY = re.compile(r"""\bregistry\s*=\s*(["']).*?\1""")


def add_settings(path: Path) -> bool:
    """Appends the `[tool.probemark]` template to a `pyproject.toml`. Returns False if it has that table already."""
    try:
        data = path.read_bytes() if path.exists() else b""
        encoding = text_encoding(data)
        text = data.decode(encoding, "replace").removeprefix(BOM)
        if "probemark" in tomllib.loads(text).get("tool", ()):
            return False
        gap = "\n" if text.endswith("\n") else "\n\n"
        addition = (gap + TEMPLATE if text else TEMPLATE).replace("\n", "\r\n" if "\r\n" in text else "\n")
        tomllib.loads(text + addition)
        with path.open("ab") as file:
            file.write(addition.encode(encoding))
    except (tomllib.TOMLDecodeError, TypeError) as error:
        way_out = "Correct that, or add [tool.probemark] by hand."
        raise UserError(f"Cannot add a table to {path}: {error}. {way_out}") from None
    except OSError as error:
        raise UserError(f"Cannot change {path}: {error.strerror}. Check its permissions.") from None
    return True


def set_registry(path: Path, url: str) -> None:
    """Sets `registry` in the existing table. The new text is parsed before it is written, so nothing else changes."""
    try:
        data = path.read_bytes()
        encoding = text_encoding(data)
        text = data.decode(encoding, "surrogateescape")
        wanted = tomllib.loads(text.removeprefix(BOM))
        wanted["tool"]["probemark"]["registry"] = url
        line = f"registry = {json.dumps(url)}"
        replaced = (text[: found.start()] + line + text[found.end() :] for found in REGISTRY.finditer(text))
        added = HEADING.sub(lambda found: found[0] + ("\r\n" if "\r\n" in text else "\n") + line, text, count=1)
        for candidate in (*replaced, added):
            with contextlib.suppress(tomllib.TOMLDecodeError):
                if tomllib.loads(candidate.removeprefix(BOM)) == wanted:
                    write_file(path.resolve(), candidate.encode(encoding, "surrogateescape"))
                    return
    except OSError as error:
        raise UserError(f"Cannot change {path}: {error.strerror}. Check its permissions.") from None
    raise UserError(f"Cannot find the place for the setting in {path}. Add {line} to [tool.probemark] by hand.")
