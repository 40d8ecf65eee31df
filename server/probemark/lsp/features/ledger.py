"""The commands that answer a verdict: witness, keep, rule out, undo and trust."""

import asyncio

from probemark import api
from probemark.analysis.edits import OLD
from probemark.errors import UserError
from probemark.features.witness.answers import Stored, find_entry
from probemark.ledger import store
from probemark.ledger.files import undo
from probemark.ledger.minted import read_minted
from probemark.lsp.features.command_runner import CommandArgs, Handler, Reply
from probemark.lsp.features.feature import Feature
from probemark.phrases import clip
from probemark.source.layout import read_disk

GENERALISE = "Inputs like it may still be reported: `# probemark: assume CONDITION` above the def rules them all out."


class Ledger(Feature):
    def handlers(self) -> dict[str, Handler]:
        return {
            "probemark.witness": self._witness,
            "probemark.witnessOld": self._witness_old,
            "probemark.keep": self._keep,
            "probemark.invalid": self._invalid,
            "probemark.removeWitness": self._remove,
            "probemark.undo": self._undo,
            "probemark.tryInput": self._try,
            "probemark.trust": self._trust,
        }

    async def _try(self, args: CommandArgs) -> Reply:
        return {"result": await self.runner.run(args.project, lambda session: args.target_input(session).result())}

    async def _witness(self, args: CommandArgs) -> Reply:
        expect, raises = args.text("expect", "") or None, args.text("raises", "") or None

        def work(session: api.Session) -> Stored:
            given = args.target_input(session)
            return given.witness_as(expect, raises) if expect or raises else given.witness()

        return _witnessed(args, await self.runner.run(args.project, work))

    async def _witness_old(self, args: CommandArgs) -> Reply:
        stored = await self.runner.run(args.project, lambda session: args.target_input(session).witness(OLD))
        return _witnessed(args, stored)

    async def _keep(self, args: CommandArgs) -> Reply:
        stored = await self.runner.run(args.project, lambda session: args.target_input(session).keep())
        return _done(args, stored, "keeping", f"Kept {clip(stored.entry.input.summary)}. Every later check tries it.")

    async def _invalid(self, args: CommandArgs) -> Reply:
        stored = await self.runner.run(args.project, lambda session: args.target_input(session).mark_invalid())
        message = f"{clip(stored.entry.input.summary)} is no longer tried. {GENERALISE}"
        return _done(args, stored, "ruling out", message)

    async def _remove(self, args: CommandArgs) -> Reply:
        entry = find_entry((await args.project.current_snapshot()).session, args.symbol, args.text("id"))
        stored = Stored(entry, await asyncio.to_thread(store.remove, args.project.state.root, entry.place))
        message, tests = (
            f"Removed {clip(entry.input.summary)}.",
            read_minted(args.project.state.root, *args.symbol).tests,
        )
        if tests and entry.record.id.encode() in (read_disk(args.project.state.root / tests) or b""):
            message += f" It is still a test in {tests}."
        return _done(args, stored, "removing", message)

    async def _undo(self, args: CommandArgs) -> Reply:
        """Takes back the step that is named, or else the last one."""
        project, wanted = args.project, args.text("step", "")
        steps = [step for step in project.state.undo_steps if wanted in ("", step.id)]
        if not steps:
            raise UserError("That has been undone already." if wanted else "There is nothing to undo.")
        if steps[-1].writes:
            await asyncio.to_thread(undo, project.state.root, steps[-1].writes)
        project.take_back(steps[-1])
        return {"message": f"Undid {steps[-1].title}."}

    async def _trust(self, args: CommandArgs) -> Reply:
        args.project.trust()
        return {"message": f"The code in {args.project.state.root} may now be run."}


def _witnessed(args: CommandArgs, stored: Stored) -> Reply:
    expected = stored.entry.record.expected
    message = f"Witnessed {clip(stored.entry.input.summary)} → {clip(expected.shown if expected else '')}."
    if stored.check and stored.check.holds is False:
        message += " It is violated until the code is fixed."
    else:
        message += " That result is now checked on every save."
    return _done(args, stored, "witnessing", message)


def _done(args: CommandArgs, stored: Stored, doing: str, message: str) -> Reply:
    step = args.project.record_undo_step(f"{doing} {clip(stored.entry.input.summary)}", args.file, stored.writes)
    return {"message": message, "id": stored.entry.record.id, "step": step}
