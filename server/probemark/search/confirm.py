"""The one check that a result repeats: the input is run again in fresh processes with other memory layouts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from probemark.inputs.recipes.render import Input
from probemark.protocol.observation import Observation
from probemark.protocol.running import Limits
from probemark.runtime.runners import Runners
from probemark.search.loading import PATIENT_LIMITS, LoadedVersions
from probemark.search.sameness import behaves_the_same

COPIES = 2
COPIES_FOR_ORDER = 6  # Two addresses fall in the same order half of the time.

Agree = Callable[[Observation, Observation], bool]


def does_not_contradict(first: Observation, again: Observation) -> bool:
    """Whether two runs of one version agree. One that a limit cut short says nothing against the other."""
    return not (first.ran and again.ran) or behaves_the_same(first, again)


@dataclass(frozen=True)
class Confirmation:
    input: Input
    observations: tuple[Observation, ...]  # Each version's first run.
    repeated: tuple[bool, ...]  # For each version, whether its other runs agreed with that.

    @staticmethod
    def of(given: Input, row: Sequence[Observation], versions: int, agree: Agree = does_not_contradict) -> Confirmation:
        """`row` holds a run of each version, then a second run of each, and so on."""
        runs = [row[version::versions] for version in range(versions)]
        repeated = tuple(all(agree(first, again) for again in others) for first, *others in runs)
        return Confirmation(given, tuple(row[:versions]), repeated)

    @property
    def repeats(self) -> bool:
        return all(self.repeated)


def confirm(
    loaded: LoadedVersions,
    given: Input,
    limits: Limits = PATIENT_LIMITS,
    runners: Runners | None = None,
    agree: Agree = does_not_contradict,
) -> Confirmation:
    """Runs one input alone in two forks of each version, or in these unused `runners`, which it closes."""
    with runners or loaded.runners(COPIES) as forks:
        return Confirmation.of(given, forks.run([given.as_call(show=True)], limits)[0], len(loaded.modules), agree)


def confirm_all(
    loaded: LoadedVersions, inputs: Sequence[Input], agree: Agree = does_not_contradict
) -> list[Confirmation]:
    """Runs many inputs in one fork, and backwards in another, so that state which leaks between calls shows too."""
    calls = [given.as_call(show=True) for given in inputs]
    runs = zip(inputs, loaded.run_all(calls), reversed(loaded.run_all(calls[::-1], layout=1)), strict=True)
    return [Confirmation.of(given, forth + back, len(loaded.modules), agree) for given, forth, back in runs]
