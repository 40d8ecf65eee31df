"""A project as it is on disk at one moment. Taking one runs none of the project's code."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from probemark.analysis.edits import NEW, OLD
from probemark.cancel import Cancel
from probemark.engine.change import Change, Options
from probemark.engine.workspace import Workspace
from probemark.errors import UserError
from probemark.source.git import NoHistory
from probemark.source.interpreter import Interpreter
from probemark.source.outline import Outline
from probemark.source.settings import Settings
from probemark.source.trust import is_trusted


@dataclass(frozen=True)
class Request:
    options: Options
    opened: list[str]
    saved: list[str]  # The latest save first.
    originals: Mapping[str, bytes]  # The baseline, if git has none.
    editor_trusts: bool
    answered: frozenset[str]  # Files in whose ledger the user has done something.


@dataclass(frozen=True)
class SavedFile:
    source: bytes | None
    outline: Outline | None
    is_judged: bool
    edited: frozenset[str]  # Names whose code differs from the baseline's.
    settings: Settings
    interpreter: Interpreter | None


@dataclass(frozen=True)
class Snapshot:
    change: Change
    files: Mapping[str, SavedFile]  # Those that are open or changed.
    to_check: list[str]  # The most urgent first.
    witnessed: frozenset[str]  # Files whose witnesses are run, edited or not.
    is_trusted: bool
    no_history: str | None  # Why git gives no baseline.
    identity: Any  # Equal when a run would give the same results.

    def fresh_change(self) -> Change:
        """The same versions, for work that is cancelled on its own."""
        change = copy.copy(self.change)
        change.cancel, change.cleared, change.compared = Cancel(), set(), set()
        return change

    def is_edited(self, file: str, name: str) -> bool:
        return file in self.files and name in self.files[file].edited


def take_snapshot(workspace: Workspace, request: Request) -> Snapshot:
    trusted = request.editor_trusts or is_trusted(workspace.root)
    options = dataclasses.replace(request.options, trusted=trusted)
    try:
        change, no_history = workspace.against_git(options, saved=request.saved), None
    except NoHistory as error:
        change, no_history = workspace.against(request.originals, options), str(error)
    changed = change.files
    book, in_use = change.book, {*changed, *request.opened, *request.answered}
    witnessed = frozenset(item.file for item in book.witnessed() if item.file in in_use or not book.exists(item))
    files = {file: _read(change, file, trusted) for file in dict.fromkeys([*changed, *request.opened, *witnessed])}
    urgent = [file for file in request.saved if file in changed]
    to_check = [file for file in dict.fromkeys([*urgent, *changed]) if files[file].is_judged]
    code = {
        file: (change.versions[OLD].read(file), files[file].source, files[file].settings, files[file].interpreter)
        for file in (*changed, *witnessed)
    }
    ledger = (book.contents.records, [str(error) for error in book.contents.damaged])
    data = {file: _stamp(workspace, file) for file in change.versions[OLD].overlay if not file.endswith(".py")}
    identity = (change.commit, request.options, trusted, code, data, ledger, change.recordings.stamp)
    return Snapshot(change, files, to_check, witnessed, trusted, no_history, identity)


def _read(change: Change, file: str, trusted: bool) -> SavedFile:
    version, judged, interpreter = change.versions[NEW], change.is_judged(file), None
    if trusted and judged:  # Looking for an interpreter can start programs that the project names.
        with contextlib.suppress(UserError):  # The run meets it again, and reports it.
            interpreter = change.interpreter(file)
    sides = (OLD, NEW) if judged and not version.syntax_error(file) else ()
    edited = frozenset(symbol.name for side in sides for symbol in change.edits.in_file(side, file))
    outline = version.outline(file) if judged else None
    return SavedFile(version.read(file), outline, judged, edited, change.settings(file), interpreter)


def _stamp(workspace: Workspace, file: str) -> tuple[int, int] | None:
    try:
        status = os.stat(workspace.root / file)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
