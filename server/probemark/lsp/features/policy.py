"""Shows where code departs from its policy, in both files. It works only while no verdict is waiting."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from lsprotocol import types

from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.engine.change import Change
from probemark.errors import UserError
from probemark.lsp.editor.documents import path_of
from probemark.lsp.editor.text import Buffer, lines_of, lines_of_source
from probemark.lsp.features.background import Background
from probemark.lsp.features.command_runner import CommandArgs, CommandRunner, Handler, Reply
from probemark.lsp.features.editing import edit_definitions
from probemark.lsp.features.feature import Action, Cursor
from probemark.lsp.projects.project import Project
from probemark.lsp.projects.window import Window
from probemark.runtime.process import WorkerLost

if TYPE_CHECKING:
    from probemark.features.policy.conform import Mending
    from probemark.features.policy.watching import Review

SOURCE = "probemark.policy"  # Another than the verdicts', whose codes are a closed list.
COMMAND = "probemark.conform"
Severity = types.DiagnosticSeverity


@dataclass
class Known:
    """About one project."""

    identity: Any = None
    touched: set[str] = field(default_factory=set)  # Files saved or edited since the last look.
    is_due: bool = False
    reviews: dict[str, Review] = field(default_factory=dict)


class Policies(Background):
    def __init__(self, window: Window, runner: CommandRunner) -> None:
        super().__init__(window, runner)
        self._known: dict[Project, Known] = {}

    def handlers(self) -> dict[str, Handler]:
        return {COMMAND: self._conform}

    def saved(self, uri: str) -> None:
        with contextlib.suppress(UserError):
            project, path = self.window.project_at(uri), path_of(uri)
            known = self._known.setdefault(project, Known())
            known.touched.update([path.resolve().relative_to(project.state.root).as_posix()] if path else ())
            known.is_due = True
            self.stop()
            self.follow(list(self._known))

    def has_work(self, project: Project) -> bool:
        known, snapshot = self._known.setdefault(project, Known()), project.state.snapshot
        if snapshot and known.identity != snapshot.identity:
            known.identity, known.is_due = snapshot.identity, True
            known.touched.update(snapshot.to_check)
        return known.is_due and snapshot is not None and snapshot.is_trusted

    def actions(self, cursor: Cursor) -> list[Action]:
        found: dict[str, Action] = {}
        for file, review, uri, mark in self._marks(cursor.project):
            if review.symbol and (uri, mark.range.start.line + 1) == (cursor.document.uri, cursor.line):
                title = f"Make {review.symbol.name} follow {file.rpartition('/')[2]}"
                found[file] = types.Command(title, COMMAND, arguments=[{"uri": uri, "policy": file}])
        return list(found.values())

    async def work_on(self, project: Project) -> None:
        known, before = self._known[project], self._known[project].reviews
        if snapshot := project.state.snapshot:
            look = functools.partial(_look, touched=set(known.touched), known=before)
            known.reviews = await self.in_sandbox(snapshot, look)
            known.touched, known.is_due = set(), False
        if before or known.reviews:
            project.publisher.show(SOURCE, functools.partial(self._diagnostics, project))

    def _diagnostics(self, project: Project) -> dict[str, list[types.Diagnostic]]:
        found: dict[str, list[types.Diagnostic]] = {}
        for _, _, uri, mark in self._marks(project):
            found.setdefault(uri, []).append(mark)
        return found

    def _marks(self, project: Project) -> Iterator[tuple[str, Review, str, types.Diagnostic]]:
        for file, review in self._known.get(project, Known()).reviews.items():
            from probemark.features.policy.reading import policy_text

            uri, rules = (
                project.publisher.uris(file)[0],
                Buffer(lines_of(policy_text(review.content)), self.client.encoding),
            )

            for problem in review.problems:
                yield file, review, uri, _mark(_whole_line(rules, problem.line), problem.message, problem.kind)
            for item in review.divergences:
                told = (item.story, "diverges", item.as_json())
                yield file, review, uri, _mark(_whole_line(rules, item.check.rule.line), *told)
                for code_uri in project.publisher.uris(review.symbol.file) if review.symbol else ():
                    document = project.state.documents.get(code_uri)
                    code = Buffer(document.lines if document else lines_of_source(review.source), self.client.encoding)
                    if review.symbol and (place := code.name_range(review.source, review.symbol.name)):
                        yield file, review, code_uri, _mark(place, *told)

    async def _conform(self, args: CommandArgs) -> Reply:
        project = args.project
        with project.progress("sweeping the policy"):
            symbol, before, mending = await self.runner.run(project, functools.partial(_mend, args), is_long=True)
        await edit_definitions(self.client, project, symbol, before, mending.source, "Follow the policy")
        log = "".join(f"Line {edit.first}: {edit.what}. " for edit in mending.edits)
        return {**mending.as_json(), "message": f"{log}After that: {mending.sweep.message}"}


def _mark(place: types.Range, message: str, code: str, data: Any = None) -> types.Diagnostic:
    severity = Severity.Hint if code in ("unused", "unchecked") else Severity.Warning
    return types.Diagnostic(place, message, severity, code, source=SOURCE, data=data)


def _whole_line(buffer: Buffer, line: int) -> types.Range:
    index = min(line, len(buffer.lines)) - 1
    return types.Range(types.Position(index, 0), buffer.end_of(index))


def _look(change: Change, touched: set[str], known: dict[str, Review]) -> dict[str, Review]:
    from probemark.features.policy.watching import reviews

    try:
        return dict(reviews(change, touched, known))
    except WorkerLost:  # The pool starts another.
        return dict(reviews(change, touched, known))


def _mend(args: CommandArgs, change: Change) -> tuple[Symbol, bytes, Mending]:
    from probemark.features.policy.binding import locate
    from probemark.features.policy.conform import mend, require_sound
    from probemark.features.policy.reading import load_policy
    from probemark.features.policy.sweep import sweep

    policy = load_policy(args.project.state.root / args.text("policy"))
    require_sound(policy)
    root, symbol = locate(policy)
    if root != args.project.state.root:
        raise UserError(f"{policy.file} is outside this project. Run `probemark conform` on the policy instead.")
    found = sweep(change, symbol, policy)
    if not found.divergences:
        raise UserError(f"There is nothing to mend. {found.message}")
    if mending := mend(change, symbol, found):
        return symbol, change.versions[NEW].read(symbol.file) or b"", mending
    raise UserError(f"No edit of {symbol.file} was found that makes it conform and keeps its witnesses.")
