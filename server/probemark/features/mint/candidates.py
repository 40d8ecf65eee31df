"""One implementation, imported in the sandbox as part of the file that it would land in."""

import math
import re
from dataclasses import replace
from typing import Any

from probemark import api, tuning
from probemark.features.mint.placing import placed
from probemark.features.mint.site import MintSite
from probemark.features.mint.steps import Dropped
from probemark.inputs.recipes.render import Input
from probemark.ledger.index import LedgerEntry
from probemark.protocol.observation import Observation
from probemark.protocol.views import PRIVATE

UNKNOWN_NAME = ("NameError", "ImportError", "ModuleNotFoundError")
PRIVATE_PREFIX = PRIVATE.format("")
OTHER_SEEDS = (1, 2, 3)


class Candidate:
    def __init__(self, site: MintSite, session: api.Session, number: int, source: str) -> None:
        """Loads the source as a version of the session, or raises `UserError` if it cannot be placed or imported."""
        self.number, self.source, self._site = number, source, site
        self.version = session.new.with_files(site.files_for(placed(site.text, site.stub, source)))
        own_session = session.with_versions({f"candidate-{number}": self.version})
        self.target = api.load_target(own_session, site.symbol, is_deep=True)
        self.budget = session.budget(site.symbol.file)
        self._fits: dict[LedgerEntry, bool] = {}
        self._runners = self.target.runners()

    def close(self) -> None:
        """Ends the process that `run` keeps."""
        self._runners.close()

    def run(self, inputs: list[Input]) -> list[Observation]:
        """Runs the inputs in one process. Those at the end are left out if others hang.

        The next batch reuses the process, unless an input changed a global. On a system without `fork`, each new
        process has to import the module again. State that hides elsewhere, as in a default argument, shows when
        `flaw` repeats the inputs in fresh processes.
        """
        seconds = tuning.MINT_RUN_SECONDS if self.budget.seconds else math.inf
        rows = self._runners.run([given.as_call() for given in inputs], replace(api.SEARCH_LIMITS, total=seconds))
        if any(seen.behavior.globals for (seen,) in rows):
            self._runners.close()
        return [self._public(seen, {given.receiver}) for (seen,), given in zip(rows, inputs, strict=False)]

    def run_alone(self, given: Input) -> Observation:
        return self._public(self.target.run_alone(given)[0], {given.receiver})

    def fits(self, witness: LedgerEntry) -> bool:
        if witness not in self._fits:
            self._fits[witness] = bool(api.check_witness(self.target, witness).holds)
        return self._fits[witness]

    def flaw(self, runs: list[tuple[Input, Observation]]) -> Dropped | None:
        """Why, going by its runs so far, no answer could make it right."""
        for given, seen in runs:
            failure = seen.failure
            if failure and failure.error in UNKNOWN_NAME and failure.frames and not failure.is_deliberate:
                return Dropped(self.number, "own-names", given.call, failure.error)
        pinnable = [(given, seen) for given, seen in runs if is_pinnable(seen)]
        if any(seen.ending == "returned" for _, seen in pinnable):
            flaky = self._flaky_input(pinnable)
            return Dropped(self.number, "flaky", flaky.call) if flaky else None
        if any(seen.read_clock for _, seen in runs):
            return Dropped(self.number, "reads-clock")
        return Dropped(self.number, "blocked" if any(seen.is_blocked for _, seen in runs) else "never-returns")

    def _flaky_input(self, runs: list[tuple[Input, Observation]]) -> Input | None:
        """An input whose result does not repeat, with its own seed or with another."""
        drawing = [(given, seen) for given, seen in runs if seen.draws][: tuning.MINT_MOST_REPEATED]
        again = [(replace(given, seed=seed), seen) for given, seen in drawing for seed in OTHER_SEEDS]
        again += runs[:: -max(len(runs) // tuning.MINT_MOST_REPEATED, 1)]
        receivers = {given.receiver for given, _ in again}

        def agree(*pair: Observation) -> bool:
            return not all(map(is_pinnable, pair)) or are_alike(*(self._public(seen, receivers) for seen in pair))

        confirmations = api.confirm_all(self.target, [given for given, _ in again], agree)
        for (given, seen), run in zip(again, confirmations, strict=True):
            if not (run.repeats and agree(seen, run.observations[0])):
                return given
        return None

    def _public(self, seen: Observation, receivers: set[str]) -> Observation:
        """Leaves out what each implementation may choose: sharing, private state, and a minted class's attributes."""
        behavior = seen.behavior
        state = self._visible(behavior.state)
        if self.target.signature.role == "class":
            state = {name: view for name, view in state.items() if receivers.isdisjoint(re.findall(r"\w+", name))}
        value, variables = self._visible(behavior.value), self._visible(behavior.globals)
        public = replace(behavior, value=value, state=state, globals=variables, aliasing=[])
        return replace(seen, behavior=public)

    def _visible(self, view: Any) -> Any:
        """A view, or views by name, without private state and without members that the stub does not declare."""
        match view:
            case dict():
                return {key: self._visible(part) for key, part in view.items() if not key.startswith(PRIVATE_PREFIX)}
            case ["obj", name, members] if name == self._site.stub.name:
                declared = {key: part for key, part in members.items() if api.member_name(key) in self._site.members}
                return ["obj", name, self._visible(declared)]
        return list(map(self._visible, view)) if isinstance(view, list) else view


def is_pinnable(seen: Observation) -> bool:
    """Whether a witness could hold the code to this run."""
    return seen.ran and not seen.is_blocked and not seen.read_clock


def are_alike(first: Observation, second: Observation) -> bool:
    """Whether two runs behave the same, whichever is taken as the old one: no candidate is another's baseline."""
    return api.behaves_the_same(first, second) and api.behaves_the_same(second, first)
