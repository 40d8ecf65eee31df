"""What one input has to do with tables: those that it is given, and those that it writes to files."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import sys
from collections.abc import Mapping
from typing import Any

from ...protocol.observation import Behavior
from ...protocol.tables import IMPORTS_LIBRARY, LIBRARIES
from ...protocol.views import View
from ..importing.loader import Importer
from .files import view_of_file
from .reading import Scrub, read_table, table_class

BY_CONTENT = "its data"  # In place of the text of a file that is compared by its view.


def is_in_use(importer: Importer, path: str | None = None) -> bool:
    """Whether the module at this path, or without one any of the project's, imports a library of tables."""
    if sys.modules.keys().isdisjoint(LIBRARIES):
        return False
    return any(_imports_library(file.source) for at, file in importer.loaded.items() if path in (None, at))


@functools.cache
def _imports_library(source: bytes) -> bool:
    return IMPORTS_LIBRARY.search(source.decode("latin-1")) is not None


def given_tables(variables: Mapping[str, Any], files: Mapping[str, bytes], scrub: Scrub) -> dict[str, View]:
    found = {name: view_of_file(name, content, scrub) for name, content in files.items()}
    for name, value in variables.items():
        with contextlib.suppress(Exception):  # A lazy one may fail as it is read.
            table = read_table(value, scrub)
            found[name] = table and table.as_view()
    return {name: view for name, view in found.items() if view}


def run_if_lazy(value: Any) -> None:
    """A lazy table's errors are those of the call that planned it."""
    if table_class(type(value)) == "polars.LazyFrame":
        value.collect()


def note_written(behavior: Behavior, files: Mapping[str, bytes], scrub: Scrub) -> None:
    """Has the files of data among a call's effects compared by their content."""
    views = {name: view_of_file(name, content, scrub) for name, content in files.items()}
    behavior.written = {name: view for name, view in views.items() if view}
    behavior.effects = [
        dataclasses.replace(effect, content=BY_CONTENT)
        if effect.kind == "file-written" and effect.subject in behavior.written
        else effect
        for effect in behavior.effects
    ]
