"""Rewrites IPython's magics and shell lines as Python, line for line. None of them is ever carried out."""

from __future__ import annotations

import ast
import hashlib
import re
import warnings

SHELL = "get_ipython"
MAGIC = re.compile(
    r"(?P<indent>\s*)(?:(?P<names>[\w, ]+?)\s*=\s*(?=[!%]))?"
    r"(?P<text>[!%?].*|[\w.*]+\?\??\s*|(?:pip3?|conda|cd|ls|cat|mkdir|time|timeit|run|matplotlib|load_ext) +[^\s=(].*)"
)
SURELY_MAGIC = re.compile(r"\s*[!%][a-zA-Z]")
# The statement or the cell after these is Python, which they only time or watch.
WRAPPING = re.compile(r"%{0,2}(?:time|timeit|prun|capture|debug|memit)\b(?: +-[nr] ?\d+| +-\w+)* *")
WITHOUT_EFFECT = re.compile(
    r"%?(matplotlib|load_ext|reload_ext|autoreload|aimport|config|who|whos|watermark)\b|\?|.*\?$"
)


def as_python(lines: list[str]) -> list[str]:
    """A cell's lines. What may have an effect becomes a call of `get_ipython()`, so that an edit of it shows."""
    first = next((at for at, line in enumerate(lines) if line.strip()), 0)
    if lines[first].startswith("%%"):
        if not WRAPPING.match(lines[first]):
            return as_foreign(lines, lines[first][2:].partition(" ")[0])
        lines = [*lines[:first], f"# {lines[first]}", *lines[first + 1 :]]
    lines = list(lines)
    while any(map(MAGIC.fullmatch, lines)) and (at := _first_error(lines)) is not None:
        if not MAGIC.fullmatch(lines[at]):  # A mistake, or syntax that is newer than this Python.
            for other in (other for other, line in enumerate(lines) if SURELY_MAGIC.match(line)):
                _rewrite(lines, other)
            break
        _rewrite(lines, at)
    return lines


def as_foreign(lines: list[str], language: str) -> list[str]:
    """A cell in another language, as one call."""
    digest = hashlib.sha1("\n".join(lines).strip().encode("utf-8", "replace")).hexdigest()[:12]
    return [f"{SHELL}().run_cell_magic({language!r}, {digest!r})", *(f"# {line}" for line in lines[1:])]


def _first_error(lines: list[str]) -> int | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse("\n".join(lines))
    except SyntaxError as error:
        return min(error.lineno or 1, len(lines)) - 1
    except (ValueError, RecursionError, MemoryError):
        pass
    return None


def _rewrite(lines: list[str], at: int) -> None:
    found = MAGIC.fullmatch(lines[at])
    if found is None:
        return
    text, lead = found["text"].rstrip(), found["indent"] + (f"{found['names']} = " if found["names"] else "")
    if wrapping := WRAPPING.match(text):
        lines[at] = lead + (text[wrapping.end() :] or "pass")
        return
    last = at
    while text.endswith("\\") and last + 1 < len(lines):
        last += 1
        text, lines[last] = text[:-1] + lines[last].rstrip(), ""
    method = "getoutput" if found["names"] else "system"
    lines[at] = (
        f"{lead}pass" if WITHOUT_EFFECT.match(text) and not found["names"] else f"{lead}{SHELL}().{method}({text!r})"
    )
