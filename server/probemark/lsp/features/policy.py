"""Shows where code departs from its policy, in both files. It works only while no verdict is waiting."""

import contextlib
import functools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from lsprotocol import types

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.features.policy.conform import Mending, mend
from probemark.features.policy.reading import load_sound_policy, policy_text
from probemark.features.policy.sweep import sweep
from probemark.features.policy.watching import PolicyReview, own_target, reviews
from probemark.lsp.editor.documents import path_of
from probemark.lsp.editor.text import Buffer, lines_of, lines_of_source
from probemark.lsp.features.background import Background
from probemark.lsp.features.command_runner import CommandArgs, CommandRunner, Handler, Reply
from probemark.lsp.features.editing import edit_definitions
from probemark.lsp.features.feature import Action, Cursor
from probemark.lsp.projects.project import Project
from probemark.lsp.projects.window import Window
from probemark.report.editor.advice import for_editors
from probemark.report.policy import sweeps as report
from probemark.report.repair import edit_text

SOURCE = "probemark.policy"  # Another than the verdicts', whose codes are a closed list.
COMMAND = "probemark.conform"
Severity = types.DiagnosticSeverity


@dataclass
class _ProjectPolicies:
    identity: Any = None
    touched: set[str] = field(default_factory=set)  # Files saved or edited since the last look.
    is_due: bool = False
    reviews: dict[str, PolicyReview] = field(default_factory=dict)


class Policies(Background):
    def __init__(self, window: Window, runner: CommandRunner) -> None:
        super().__init__(window, runner)
        self._known: dict[Project, _ProjectPolicies] = defaultdict(_ProjectPolicies)

    def handlers(self) -> dict[str, Handler]:
        return {COMMAND: self._conform}

    def saved(self, uri: str) -> None:
        with contextlib.suppress(UserError):
            project, path = self.window.project_at(uri), path_of(uri)
            known = self._known[project]
            if path:
                known.touched.add(path.resolve().relative_to(project.state.root).as_posix())
            known.is_due = True
            self.stop()
            self.follow(list(self._known))

    def has_work(self, project: Project) -> bool:
        known, snapshot = self._known[project], project.state.snapshot
        if snapshot and known.identity != snapshot.identity:
            known.identity, known.is_due = snapshot.identity, True
            known.touched.update(snapshot.to_check)
        return known.is_due and snapshot is not None and snapshot.is_trusted

    def actions(self, cursor: Cursor) -> list[Action]:
        return self._fixes(cursor.project, cursor.document.uri, cursor.line)

    async def actions_in_text(self, uri: str, text: str, line: int) -> list[Action]:
        return [action for project in self._known for action in self._fixes(project, uri, line)]

    def _fixes(self, project: Project, uri: str, line: int) -> list[Action]:
        found: list[Action] = []
        for file, review in self._known[project].reviews.items():
            marks = (item for item in self._marks(project, file, review) if item[1].code == "diverges")
            if review.symbol and any((place, mark.range.start.line + 1) == (uri, line) for place, mark in marks):
                title = f"Make {review.symbol.name} follow {file.rpartition('/')[2]}"
                found.append(types.Command(title, COMMAND, arguments=[{"uri": uri, "policy": file}]))
        return found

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
        for file, review in self._known[project].reviews.items():
            for uri, mark in self._marks(project, file, review):
                found.setdefault(uri, []).append(mark)
        return found

    def _marks(self, project: Project, file: str, review: PolicyReview) -> Iterator[tuple[str, types.Diagnostic]]:
        """The diagnostics of one policy, each with the URI of the policy or of its target's file."""
        uri = project.publisher.uris(file)[0]
        rules = Buffer(lines_of(policy_text(review.content)), self.client.encoding)
        for problem in review.problems:
            yield uri, _mark(_whole_line(rules, problem.line), report.problem_text(problem), problem.kind)
        if review.unchecked:
            message = for_editors(report.unchecked_text(review.unchecked))
            yield uri, _mark(_whole_line(rules, review.target_line), message, "unchecked")
        if review.symbol is None:
            return
        for item in review.divergences:
            told = (report.divergence_text(item), "diverges", report.divergence_json(item))
            yield uri, _mark(_whole_line(rules, item.swept.rule.line), *told)
            for code_uri in project.publisher.uris(review.symbol.file):
                document = project.state.documents.get(code_uri)
                code = Buffer(document.lines if document else lines_of_source(review.source), self.client.encoding)
                if place := code.name_range(review.source, review.symbol.name):
                    yield code_uri, _mark(place, *told)

    async def _conform(self, args: CommandArgs) -> Reply:
        project = args.project
        with project.progress("sweeping the policy"):
            symbol, before, mending = await self.runner.run(project, functools.partial(_mend, args), is_long=True)
        await edit_definitions(self.client, project, symbol, before, mending.source, "Follow the policy")
        log = "".join(f"Line {edit.first}: {edit_text(edit)}. " for edit in mending.edits)
        return {**report.mending_json(mending), "message": f"{log}After that: {report.sweep_message(mending.sweep)}"}


def _mark(place: types.Range, message: str, code: str, data: Any = None) -> types.Diagnostic:
    severity = Severity.Hint if code in ("unused", "unchecked") else Severity.Warning
    return types.Diagnostic(place, message, severity, code, source=SOURCE, data=data)


def _whole_line(buffer: Buffer, line: int) -> types.Range:
    index = min(line, len(buffer.lines)) - 1
    return types.Range(types.Position(index, 0), buffer.end_of(index))


def _look(session: api.Session, touched: set[str], known: dict[str, PolicyReview]) -> dict[str, PolicyReview]:
    try:
        return dict(reviews(session, touched, known))
    except api.WorkerLost:  # The pool starts another.
        return dict(reviews(session, touched, known))


def _mend(args: CommandArgs, session: api.Session) -> tuple[Symbol, bytes, Mending]:
    """The policy's target, its file as it was, and the edits."""
    policy = load_sound_policy(session.new.root / args.text("policy"))
    symbol = own_target(session, policy)
    found = sweep(session, symbol, policy)
    if not found.divergences:
        raise UserError(f"There is nothing to mend. {report.sweep_message(found)}")
    if mending := mend(session, symbol, found):
        return symbol, session.new.read(symbol.file) or b"", mending
    raise UserError(report.NO_MENDING.format(file=symbol.file))
