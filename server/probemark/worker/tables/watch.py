"""What one input has to do with tables: those that it is given, and those that it writes to files."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import sys
from collections.abc import Mapping
from typing import Any

from ...protocol.observation import Observation
from ...protocol.running import Call
from ...protocol.tables import IMPORTS_LIBRARY, LIBRARIES
from ..importing.loader import Importer
from .files import view_of_file
from .reading import Scrub, read_table, table_class

BY_CONTENT = "its data"  # In place of the text of a file that is compared by its view.


class TableWatch:
    def __init__(self, importer: Importer, module_path: str, scrub: Scrub) -> None:
        is_loaded = not sys.modules.keys().isdisjoint(LIBRARIES)
        users = [path for path, file in importer.loaded.items() if is_loaded and _imports_library(file.source)]
        self._is_in_project, self._is_in_module, self._scrub = bool(users), module_path in users, scrub

    def begin(self, call: Call, observation: Observation) -> bool:
        """Says whether the input, or the project, has a use for tables."""
        if call.as_version_1:
            return False
        observation.has_table_input = IMPORTS_LIBRARY.search(call.setup) is not None
        observation.works_on_tables = observation.has_table_input or self._is_in_module
        return observation.has_table_input or self._is_in_project

    def note_given(self, observation: Observation, variables: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
        found = {name: view_of_file(name, content, self._scrub) for name, content in files.items()}
        for name, value in variables.items():
            with contextlib.suppress(Exception):  # A lazy one may fail as it is read.
                table = read_table(value, self._scrub)
                found[name] = table and table.as_view()
        observation.given_tables = {name: view for name, view in found.items() if view}

    def note_written(self, observation: Observation, files: Mapping[str, bytes]) -> None:
        """Has the files of data among a call's effects compared by their content."""
        views = {name: view_of_file(name, content, self._scrub) for name, content in files.items()}
        behavior = observation.behavior
        behavior.written = {name: view for name, view in views.items() if view}
        behavior.effects = [
            dataclasses.replace(effect, content=BY_CONTENT)
            if effect.kind == "file-written" and effect.subject in behavior.written
            else effect
            for effect in behavior.effects
        ]
        observation.works_on_tables |= bool(behavior.written)


def run_if_lazy(value: Any) -> None:
    """A lazy table's errors are those of the call that planned it."""
    if table_class(type(value)) == "polars.LazyFrame":
        value.collect()


@functools.cache
def _imports_library(source: bytes) -> bool:
    return IMPORTS_LIBRARY.search(source.decode("latin-1")) is not None
