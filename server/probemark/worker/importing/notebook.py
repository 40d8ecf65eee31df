"""The notebook that a worker imports for one target, and what IPython would have given it."""

from __future__ import annotations

import builtins
from importlib.util import decode_source
from typing import Any

from ...protocol.notebooks.cell_function import CellFunction, digest_of
from ...protocol.notebooks.cells import is_notebook, notebook_source
from ...protocol.notebooks.magics import SHELL
from ...protocol.notebooks.slices import statements_binding, text_for
from ...protocol.notebooks.statements import statements_of


class IdleShell:
    """In place of IPython's. It runs nothing."""

    def __getattr__(self, name: str) -> Any:
        return lambda *arguments, **keywords: None

    def getoutput(self, command: str) -> None:
        raise RuntimeError(f"{command} is not run in a check, so what it gives is unknown")


class ImportedNotebook:
    def __init__(self, path: str, target: str, cells: dict[str, dict[str, Any]]) -> None:
        """`cells` has the fields of the target's `CellFunction` by a version's digest. The last is the default."""
        self.path, self._target, self._cells = path, target, cells
        self._text = ""
        vars(builtins).update({SHELL: IdleShell, "display": print})

    def source_of(self, content: bytes) -> bytes:
        source = notebook_source(content) if is_notebook(self.path) else content
        if not self._cells:
            return source
        fields = self._cells.get(digest_of(source)) or list(self._cells.values())[-1]
        return CellFunction(**fields).text_from(decode_source(source)).encode()

    def needed_text(self, source: bytes) -> str:
        self._text = decode_source(source)
        return text_for(self._text, self._target)

    def supply(self, code: str, names: dict[str, Any]) -> None:
        """Adds the notebook's variables that an input names and the target did not need, by running their cells."""
        missing, bound = set[str](), set(names)
        for item in statements_of(code):
            missing, bound = missing | ((item.reads | item.reads_later) - bound), bound | item.binds
        made = dict(names)
        for statement in statements_binding(self._text, missing):
            exec(statement, made)
        names.update({name: made[name] for name in missing if name in made})
