"""One implementation, imported in the sandbox as part of the file that it would land in."""

from __future__ import annotations

import dataclasses
import json
from typing import Any

from probemark.analysis.edits import NEW
from probemark.engine.bench import NotRunnable, open_lab, run_alone
from probemark.engine.change import Change
from probemark.engine.searching.lab import SEARCH_LIMITS
from probemark.engine.searching.observation import member_name, ran
from probemark.engine.witnessing.book import Entry
from probemark.engine.witnessing.witnesses import judge
from probemark.errors import UserError
from probemark.features.mint.placing import placed
from probemark.features.mint.site import Site
from probemark.inputs.recipes.render import Input
from probemark.protocol.views import PRIVATE
from probemark.runtime.loaded_module import Placed
from probemark.runtime.pool import ImportJob
from probemark.runtime.process import Message
from probemark.source.version import Version

# The wall clock is generous, since a busy machine must not change a question.
LIMITS = dataclasses.replace(SEARCH_LIMITS, total=20.0)
OWN_NAMES = ("NameError", "ImportError", "ModuleNotFoundError")
ENDLESS = "does not finish"
MOST_REPEATED = 60
OTHER_SEEDS = (1, 2, 3)


class Candidate:
    def __init__(self, site: Site, number: int, source: str) -> None:
        """Raises `UserError`, with the reason, if it cannot be placed or imported."""
        self.number, self.source, self._site = number, source, site
        self.version = Version(site.root, {site.symbol.file: site.encoded(placed(site.text, site.stub, source))})
        change = _Variant(self.version, site, number)
        try:
            self.lab = open_lab(change, site.symbol, deep=True)
        except NotRunnable as error:
            failure = change.pool.stages([change.load(NEW, site.symbol.file)], change.cancel)[0].failure
            raise UserError(f"It does not import: {failure.error}: {failure.text}." if failure else error) from None
        target = self.lab.target()
        assert target is not None
        self.target = target
        self._fits: dict[Entry, bool] = {}

    def run(self, inputs: list[Input], copy: int = 0) -> list[Message]:
        """In one fork. Inputs that it had no time for, since others hung, count as hanging."""
        with self.lab.runners(copy + 1) as runners:
            rows = runners.run([given.message() for given in inputs], LIMITS) if inputs else []
        return [self._public(row[copy], given) for row, given in zip(rows, inputs, strict=False)] + [
            {"outcome": "time"}
        ] * (len(inputs) - len(rows))

    def show(self, given: Input) -> Message:
        """In a fresh fork, with the result as it prints."""
        return self._public(run_alone(self.lab, given)[0], given)

    def fits(self, entry: Entry) -> bool:
        if entry not in self._fits:
            self._fits[entry] = bool(judge(self.lab, entry).holds)
        return self._fits[entry]

    def flaw(self, runs: list[tuple[Input, Message]]) -> str | None:
        """Why no answer could make it right."""
        for given, reply in runs:
            if reply.get("error") in OWN_NAMES and reply["at"] and not reply["deliberate"]:
                return f"It fails on its own names: {given.call} raises {reply['error']}."
        steady = [(given, reply) for given, reply in runs if behavior(reply) not in (None, ENDLESS)]
        if not any(reply["outcome"] == "returned" for _, reply in steady):
            causes = {"clock": "reads the clock", "blocked": "tries to leave the sandbox"}
            found = (cause for key, cause in causes.items() if any(reply.get(key) for _, reply in runs))
            return f"It {next(found, 'returns on no input')}, so no result of it can be pinned."
        drawing = [(given, reply) for given, reply in steady if reply.get("draws")][:MOST_REPEATED]
        again = [(dataclasses.replace(given, seed=seed), reply) for given, reply in drawing for seed in OTHER_SEEDS]
        # In another order and another memory layout, so that state which leaks between calls shows too.
        again += steady[:: -max(len(steady) // MOST_REPEATED, 1)]
        for (given, reply), other in zip(again, self.run([given for given, _ in again], copy=1), strict=True):
            if behavior(other) not in (None, ENDLESS, behavior(reply)):
                return f"It is nondeterministic: {given.call} gives different results from one run to the next."
        return None

    def _public(self, reply: Message, given: Input) -> Message:
        """Without what each implementation is free to choose: private state, and the attributes of a minted class."""
        seen = {key: self._visible(part) for key, part in reply.get("seen", {}).items() if key != "aliasing"}
        if self.target.role == "class" and given.receiver.isidentifier():
            state = seen.get("state", {}).items()
            seen["state"] = {name: part for name, part in state if given.receiver not in _words(name)}
        return {**reply, "seen": {key: part for key, part in seen.items() if part}}

    def _visible(self, view: Any) -> Any:
        if isinstance(view, dict):
            return {key: self._visible(part) for key, part in view.items() if not key.startswith(PRIVATE.format(""))}
        match view:
            case ["obj", name, members] if name == self._site.stub.name:
                declared = {key: part for key, part in members.items() if member_name(key) in self._site.members}
                return ["obj", name, self._visible(declared)]
        return list(map(self._visible, view)) if isinstance(view, list) else view


def behavior(reply: Message) -> str | None:
    """Equal for runs that did the same. None for a run that no witness could hold anything to."""
    if reply["outcome"] == "steps":
        return ENDLESS
    if not ran(reply) or reply.get("blocked") or reply.get("clock"):
        return None
    return json.dumps(reply["seen"], sort_keys=True)


def _words(accessor: str) -> list[str]:
    return "".join(char if char.isalnum() or char == "_" else " " for char in accessor).split()


class _Variant(Change):
    """The pool keeps one import of a file for each side, so each candidate is a side of its own."""

    def __init__(self, version: Version, site: Site, number: int) -> None:
        super().__init__(version, version, site.pool, site.options)
        self.cancel, self._number = site.cancel, number

    def load(self, side: int, file: str, early: tuple[Placed, ...] = (), volatile: str | None = None) -> ImportJob:
        return dataclasses.replace(super().load(side, file, early, volatile), side=self._number)
