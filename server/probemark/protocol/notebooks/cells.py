"""Turns a Jupyter notebook into one Python text, in which a comment starts each cell of code."""

from __future__ import annotations

import bisect
import json
import re
from collections.abc import Iterable
from typing import Any

from .magics import as_foreign, as_python

NOTEBOOK_SUFFIX = ".ipynb"
HEADER = "# The code of a notebook, without its outputs.\n"
MARKER = re.compile(r"^# ?%%(?: cell (\d+)$|\s.*|$)", re.MULTILINE)
LINE_END = re.compile(r"\r\n|\r|\n")


class DamagedNotebook(ValueError):
    """Its text says what is wrong."""


def is_notebook(file: object) -> bool:
    return str(file).endswith(NOTEBOOK_SUFFIX)


def notebook_source(content: bytes) -> bytes:
    """The code in a notebook's file. A text that came from here stays as it is. Raises `DamagedNotebook`."""
    if content.startswith(HEADER.encode()):
        return content
    try:
        notebook = json.loads(content) if content.strip() else {"cells": []}
    except (ValueError, RecursionError) as error:
        has_conflict = re.search(rb"^<{7} ", content, re.MULTILINE)
        raise DamagedNotebook("it holds a merge conflict" if has_conflict else f"it is not JSON ({error})") from None
    try:
        return text_of_cells(_code_cells(notebook), _language(notebook)).encode("utf-8", "backslashreplace")
    except (LookupError, TypeError, AttributeError):
        raise DamagedNotebook("it has no list of cells as Jupyter writes them") from None


def text_of_cells(cells: Iterable[tuple[int, str]], language: str = "python") -> str:
    """Each cell comes with its number among all of the notebook's, and keeps its lines."""
    parts = [HEADER]
    for number, source in cells:
        lines = [f"#{line}" if MARKER.match(line) else line for line in LINE_END.split(source)]
        is_python = language.lower().startswith(("python", "ipython")) or not source.strip()
        lines = as_python(lines) if is_python else as_foreign(lines, language)
        parts += [f"# %% cell {number}\n", *(f"{line}\n" for line in lines)]
    return "".join(parts)


class CellLayout:
    """Where the cells of a notebook's text, or of a script with `# %%` lines, begin."""

    def __init__(self, text: str) -> None:
        markers = [(at, found) for at, line in enumerate(LINE_END.split(text), 1) if (found := MARKER.match(line))]
        self.markers = [at for at, _ in markers]
        self.numbers = [int(found[1] or count) for count, (_, found) in enumerate(markers, 1)]

    def cell_at(self, line: int) -> tuple[int, int]:
        """The number of the cell that holds a line of the text, and the line within it. What precedes all is cell 0."""
        at = bisect.bisect_right(self.markers, line) - 1
        return (self.numbers[at], max(line - self.markers[at], 1)) if at >= 0 else (0, line)

    def line_of(self, cell: int, line: int) -> int:
        """The line of the text for one of a cell."""
        return self.markers[self.numbers.index(cell)] + line if cell in self.numbers else line


def _code_cells(notebook: Any) -> list[tuple[int, str]]:
    """Before version 4 of the format, cells lay in worksheets and held their code as `input`."""
    cells = notebook["cells"] if "worksheets" not in notebook else notebook["worksheets"][0]["cells"]
    numbered = ((number, cell) for number, cell in enumerate(cells, 1) if cell["cell_type"] == "code")
    return [(number, "".join(cell["input" if "input" in cell else "source"])) for number, cell in numbered]


def _language(notebook: Any) -> str:
    return str(((notebook.get("metadata") or {}).get("kernelspec") or {}).get("language") or "python")
