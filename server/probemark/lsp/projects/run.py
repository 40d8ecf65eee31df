"""One check of one snapshot."""

import asyncio
import logging
from collections.abc import Callable

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.cancel import Cancel
from probemark.errors import UserError
from probemark.lsp.editor.client import Client
from probemark.lsp.editor.paced import Paced
from probemark.lsp.editor.progress import Progress
from probemark.lsp.projects.engine_thread import EngineThread
from probemark.lsp.projects.snapshot import Snapshot
from probemark.lsp.projects.state import Finding, ProjectState
from probemark.report.errors import error_text
from probemark.report.unverified_reasons import OBSTACLES
from probemark.source.outline import MODULE
from probemark.source.source_file import Location

UNTRUSTED, FAULT = OBSTACLES["untrusted"], OBSTACLES["fault"]

log = logging.getLogger(__name__)


async def run_check(
    snapshot: Snapshot, state: ProjectState, client: Client, engine: EngineThread, publish: Callable[[], None]
) -> bool:
    """Adds results to `state` as they come. Returns whether they hold for as long as the files stay as they are."""

    async def collect() -> None:
        session = snapshot.session.for_job()
        check = api.Check(session, snapshot.to_check, (snapshot.witnessed | snapshot.may_be_unjudged).__contains__)
        task = asyncio.current_task()

        def add(finding: Finding) -> None:
            is_overtaken = task is None or task.done() or task.cancelling()
            if not is_overtaken and state.add(finding):
                paced.ask()

        def tell(result: api.Result) -> None:
            client.loop.call_soon_threadsafe(add, Finding.of(result, session))

        findings = (Finding.of(result, session) for result in check.results(is_for_editor=True, tell=tell))
        with Progress(client) as progress, Paced(publish) as paced:
            while finding := await engine.call(lambda: next(findings, None), session.cancel):
                state.witness_checks |= check.pipeline.witnesses.checks
                add(finding)
                progress.report(check.done, check.total)
        state.witness_checks = check.pipeline.witnesses.checks

    if not snapshot.is_trusted:
        _mark_not_checked(snapshot, state, "untrusted")
        for evidence in await asyncio.to_thread(
            api.unjudged_files, snapshot.session, lambda _: True
        ):  # It runs nothing.
            state.add(Finding.of(api.decide(evidence), snapshot.session))
        return True
    damaged = snapshot.session.ledger.contents.damaged
    for error in damaged:
        client.say_once(error_text(error))
    if not (snapshot.to_check or snapshot.witnessed or snapshot.may_be_unjudged or damaged):
        state.witness_checks = {}
        return True
    try:
        try:
            await collect()
        except api.WorkerLost:  # Whatever ended one warm worker may have ended others, so all start anew.
            await engine.call(engine.pool.close, Cancel())
            await collect()
    except api.WorkerLost:
        _mark_not_checked(snapshot, state, "workers-lost")
    except UserError as error:
        client.say_once(error_text(error))
        _mark_not_checked(snapshot, state, "refused", error_text(error))
    except Exception:
        log.exception("the check of %s failed", state.root)
        _mark_not_checked(snapshot, state, "fault")
    else:
        return all(state.findings[symbol].result.reason not in api.TRANSIENT_REASONS for symbol in state.reported)
    return False


def _mark_not_checked(snapshot: Snapshot, state: ProjectState, kind: api.ObstacleKind, text: str = "") -> None:
    """Gives a result to each edited target that has none, since silence would read as approval."""
    for file in snapshot.to_check:
        saved, lines = snapshot.files[file], {}
        if outline := saved.outline:
            names = (name for name in outline.names if name in saved.edited and name != MODULE)
            lines = {name: outline.name_position(name)[0] for name in names if outline.kind_of(name) != "import"}
        elif saved.source is not None:  # Its syntax may be newer than ours.
            lines = {MODULE: 1}
        for name, line in lines.items():
            if name == MODULE or Symbol(file, name) not in state.reported:
                result = api.not_checked(api.Place(name, Location(file, line)), kind, text)
                state.add(Finding.of(result, snapshot.session))
