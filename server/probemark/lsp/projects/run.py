"""One check of one snapshot."""

from __future__ import annotations

import functools
import logging
from collections.abc import Callable, Iterator

from probemark.analysis.graph import Symbol
from probemark.cancel import Cancel
from probemark.engine.change import Change
from probemark.engine.check import Check
from probemark.engine.result import Reason, Result
from probemark.engine.witnessing.witnesses import Witnesses
from probemark.errors import UserError
from probemark.features.prove.deep import with_solver
from probemark.lsp.editor.client import Client
from probemark.lsp.editor.paced import Paced
from probemark.lsp.editor.progress import Progress
from probemark.lsp.projects.engine_thread import EngineThread
from probemark.lsp.projects.snapshot import Snapshot
from probemark.lsp.projects.state import PASSING_REASONS, Finding, State
from probemark.runtime.process import WorkerLost
from probemark.source.outline import MODULE

UNTRUSTED = "Not run: this project is not trusted yet. Use the code action, or run `probemark trust` in it."
LOST = "Its worker processes were ended from outside, perhaps for lack of memory. Save again."
FAULT = "probemark itself failed here. The editor's language server log has the details."

log = logging.getLogger(__name__)


async def run_check(
    snapshot: Snapshot, state: State, client: Client, engine: EngineThread, publish: Callable[[], None]
) -> bool:
    """Adds results to `state` as they come. Returns whether they hold for as long as the files stay as they are."""
    if not snapshot.is_trusted:
        _mark_unverified(snapshot, state, "untrusted", UNTRUSTED)
        return True
    for error in snapshot.change.book.contents.damaged:
        client.say_once(str(error))
    if not (snapshot.to_check or snapshot.witnessed or snapshot.change.book.contents.damaged):
        state.outcomes = {}
        return True
    try:
        try:
            await _collect(snapshot, state, client, engine, publish)
        except WorkerLost:  # Whatever ended one warm worker may have ended others, so all start anew.
            await engine.call(engine.pool.close, Cancel())
            await _collect(snapshot, state, client, engine, publish)
    except WorkerLost:
        _mark_unverified(snapshot, state, "crashed", LOST)
        return False
    except UserError as error:
        client.say_once(str(error))
        _mark_unverified(snapshot, state, "unsupported", str(error))
        return False
    except Exception:
        log.exception("the check of %s failed", state.root)
        _mark_unverified(snapshot, state, "crashed", FAULT)
        return False
    return all(state.findings[symbol].result.reason not in PASSING_REASONS for symbol in state.reported)


async def _collect(
    snapshot: Snapshot, state: State, client: Client, engine: EngineThread, publish: Callable[[], None]
) -> None:
    change = snapshot.fresh_change()
    check = Check(change, snapshot.to_check)
    witnesses = Witnesses(change)
    results = witnesses.over(check.run(quick=True) if snapshot.to_check else (), snapshot.witnessed.__contains__)
    step = functools.partial(_next_finding, with_solver(change, results), change)
    with Progress(client) as progress, Paced(publish) as paced:
        while finding := await engine.call(step, change.cancel):
            state.outcomes |= witnesses.outcomes
            if state.add(finding):
                paced.ask()
            progress.report(check.done, check.total)
    state.outcomes = witnesses.outcomes


def _next_finding(results: Iterator[Result], change: Change) -> Finding | None:
    result = next(results, None)
    return Finding.of(result, change) if result else None


def _mark_unverified(snapshot: Snapshot, state: State, reason: Reason, message: str) -> None:
    """Silence about an edited target would read as approval."""
    for file in snapshot.to_check:
        saved = snapshot.files[file]
        outline = saved.outline
        if outline is None and saved.source is not None:  # Its syntax may be newer than ours.
            state.add(Finding(Result(file, MODULE, 1, "unverified", message, reason), {file: saved.source}))
        for name in outline.names if outline else ():
            is_target = outline and name in saved.edited and name != MODULE and outline.kind_of(name) != "import"
            if outline and is_target and Symbol(file, name) not in state.reported:
                result = Result(file, name, outline.name_position(name)[0], "unverified", message, reason)
                state.add(Finding(result, {file: saved.source or b""}))
