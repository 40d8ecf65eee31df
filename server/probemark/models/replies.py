"""Code out of a reply, whether it comes as JSON, in fences or bare, and whatever is said around it."""

import ast
import json
import re
import textwrap
import warnings
from collections.abc import Iterator
from typing import Any

FENCE = re.compile(r"(?P<indent>[ \t]*)(?P<marks>`{3,}|~{3,})[ \t]*(?P<language>[\w+-]*)[^`]*")
CLOSING = re.compile(r"^(`{3,}|~{3,})[ \t\r]*\n", re.MULTILINE)
PYTHON = ("", "py", "python", "python3")
CODE_KEYS = ("source", "code")
JSON_START = re.compile(r'\{\s*"|\[\s*[{"]')
JSON_TRIES = 20
DEFINITION = re.compile(r"^(async def|def|class) \w", re.MULTILINE)
CODE_START = re.compile(r"^(async def |def |class |import \w|from [\w.]+ import |@\w)", re.MULTILINE)
TRIMS = 200


def code_in(reply: str) -> list[str]:
    """The distinct pieces of code in a reply. One that is fenced or in JSON may be indented, and may not parse."""
    text = re.sub(r"\r\n?", "\n", reply).removeprefix("\ufeff")
    text = text.partition("</think>")[2] if text.lstrip().startswith("<think>") else text
    pieces = [piece for language, body in _fenced_blocks(text) for piece in _code_in_block(language, body)]
    pieces = pieces or _unfenced_code(text) or _code_in_json(text)
    return list(dict.fromkeys(piece.strip("\n").rstrip() + "\n" for piece in pieces if piece.strip()))


def whole_blocks(reply: str) -> str:
    """A reply that was cut off, up to the end of its last closed fence of code. Empty if it has none."""
    whole = reply[: max((found.end() for found in CLOSING.finditer(reply)), default=0)]
    return whole if code_in(whole) else ""


def parsed(code: str) -> ast.Module | None:
    """The code's syntax tree, or None if it does not parse."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _fenced_blocks(text: str) -> Iterator[tuple[str, str]]:
    """The language and body of each fenced block. A fence indented further than the opening one is part of it."""
    opening: re.Match[str] | None = None
    body: list[str] = []
    for line in text.split("\n"):
        fence = FENCE.fullmatch(line)
        if opening is None:
            opening, body = fence, []
        elif fence and fence["marks"].startswith(opening["marks"]) and len(fence["indent"]) <= len(opening["indent"]):
            yield opening["language"].lower(), "\n".join(body)
            opening, body = fence if fence["language"] else None, []
        else:
            body.append(line.removeprefix(opening["indent"]))
    if opening and parsed(textwrap.dedent("\n".join(body))):
        yield opening["language"].lower(), "\n".join(body)


def _code_in_block(language: str, body: str) -> list[str]:
    if language == "json" or (not language and JSON_START.match(body.lstrip())):
        return _code_in_json(body)
    return [body] if language in PYTHON and body.strip() else []


def _code_in_json(text: str) -> list[str]:
    """The code in the first JSON value in the text that holds any."""
    for _, start in zip(range(JSON_TRIES), JSON_START.finditer(text), strict=False):
        try:
            found = list(_code_strings(json.JSONDecoder(strict=False).raw_decode(text, start.start())[0]))
        except (ValueError, RecursionError):
            continue
        if found:
            return [inner for piece in found for inner in ([body for _, body in _fenced_blocks(piece)] or [piece])]
    return []


def _code_strings(value: Any, is_code: bool = False) -> Iterator[str]:
    """The strings in a JSON value that hold a definition, or are under one of `CODE_KEYS`."""
    if isinstance(value, str) and (is_code or DEFINITION.search(value)):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _code_strings(item, is_code)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _code_strings(item, key in CODE_KEYS)


def _unfenced_code(text: str) -> list[str]:
    """The code in a text without fences: from the first line that looks like code, as far as it parses."""
    if parsed(text):
        return [text] if DEFINITION.search(text) else []
    start = CODE_START.search(text)
    lines = text[start.start() :].split("\n") if start else []
    margins = [number for number, line in enumerate(lines) if line[:1].strip()]
    for end in reversed([*margins[1:TRIMS], len(lines)]):
        if DEFINITION.search(code := "\n".join(lines[:end])) and parsed(code):
            return [code]
    return []
