"""Makes a function of a notebook's plain statements, so that they can be judged as any function is."""

from __future__ import annotations

import ast
import hashlib
import re
from dataclasses import dataclass

from .cells import LINE_END
from .statements import CELL_MARK, statements_of

SHOWN, SHOWN_VARIABLE = "its output", "_cell_output"
CELL_NAME = re.compile(r"cell_\d+")
HEADER_LINES = 2


@dataclass(frozen=True)
class CellFunction:
    """It takes the variables that the statements read, with their real values as defaults, and returns those left."""

    name: str
    first: int  # The statements' lines. Without any, `last` is the line before this one.
    last: int
    parameters: tuple[str, ...]
    shared: tuple[str, ...]  # Those that stay the module's, since its functions read them.
    results: tuple[str, ...]
    shows: bool  # It also returns the value of its last expression.

    def text_from(self, text: str) -> str:
        """The notebook as far as these statements, without them, and then the function."""
        lines = LINE_END.split(text)[: self.last]
        own = [item for item in statements_of(text) if item.is_plain and self.first <= item.first <= self.last]
        plain = {line for item in own for line in range(item.first, item.last + 1)}
        texts = (
            node for item in own for node in ast.walk(item.node) if isinstance(node, (ast.Constant, ast.JoinedStr))
        )
        in_texts = {line for node in texts for line in range(node.lineno + 1, (node.end_lineno or 0) + 1)}
        body = {number: lines[number - 1] if number in plain else "" for number in range(self.first, self.last + 1)}
        if self.shows:
            line, column = body[own[-1].first].encode(), own[-1].node.col_offset
            body[own[-1].first] = f"{line[:column].decode()}{SHOWN_VARIABLE} = {line[column:].decode()}"
        results = [f"{name!r}: {name}" for name in self.results]
        if self.shows:
            results.append(f"{SHOWN!r}: {SHOWN_VARIABLE}")
        return "\n".join(
            [
                *("" if number in plain else line for number, line in enumerate(lines, 1)),
                f"def {self.name}({', '.join(f'{name}={name}' for name in self.parameters)}):",
                f"    global {', '.join(self.shared)}" if self.shared else "",
                *(line if number in in_texts or not line else f"    {line}" for number, line in body.items()),
                f"    return {{{', '.join(results)}}}",
                f"# %%\n{CELL_MARK} = True\n",
            ]
        )

    def line_in_notebook(self, line: int) -> int:
        """Where a line of `text_from` came from."""
        if line <= self.last:
            return line
        return min(self.first + max(line - self.last - HEADER_LINES - 1, 0), max(self.last, 1))


def digest_of(source: bytes) -> str:
    """Tells a script which version of a notebook it has found."""
    return hashlib.sha1(b"\n".join(source.splitlines())).hexdigest()[:12]
