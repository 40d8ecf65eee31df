"""Which files are run cell by cell, and where a line of their text is for their users."""

import contextlib
import functools
import re

from probemark.protocol.notebooks.cells import CellLayout, DamagedNotebook, is_notebook, notebook_source
from probemark.source.source_file import Location
from probemark.source.syntax import Unparsable

HAS_MARKER = re.compile(rb"^# ?%%(\s|$)", re.MULTILINE)
HAS_MAIN_GUARD = re.compile(rb"^if __name__ ==", re.MULTILINE)


class UnreadableNotebook(Unparsable):
    """A notebook that cannot be read. `text` says why."""


def runs_by_cells(file: str, source: bytes | None) -> bool:
    """Whether a file is a notebook, or a script with `# %%` lines and no `__main__` block."""
    return is_notebook(file) or bool(
        source and b"%%" in source and HAS_MARKER.search(source) and not HAS_MAIN_GUARD.search(source)
    )


def as_source(file: str, content: bytes | None) -> bytes | None:
    """A notebook's code. Any other file, and a damaged notebook, stays as it is."""
    if content is not None and is_notebook(file):
        with contextlib.suppress(DamagedNotebook):
            return _code_in(content)
    return content


def require_intact(file: str, source: bytes) -> None:
    try:
        if is_notebook(file):
            notebook_source(source)
    except DamagedNotebook as error:
        raise UnreadableNotebook(1, str(error)) from None


@functools.lru_cache(maxsize=16)
def layout_of(source: bytes) -> CellLayout:
    return CellLayout(source.decode("utf-8", "replace"))


def in_cell(location: Location, source: bytes | None) -> Location:
    """A line of a notebook's text, as a cell and a line in that. A line of any other file stays as it is."""
    if not is_notebook(location.file) or location.cell is not None:
        return location
    layout = layout_of(source or b"")
    cell, line = layout.cell_at(location.line)
    return Location(location.file, line, cell) if cell else Location(location.file, 1, next(iter(layout.numbers), 1))


def line_in_text(location: Location, source: bytes) -> int:
    """The way back from `in_cell`."""
    return location.line if location.cell is None else layout_of(source).line_of(location.cell, location.line)


_code_in = functools.lru_cache(maxsize=32)(notebook_source)
