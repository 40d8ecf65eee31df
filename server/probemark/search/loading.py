"""Imports a module in each version of a session, and runs inputs on all of them side by side."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence

from probemark import tuning
from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.inputs.recipes.render import Input
from probemark.protocol.observation import Observation
from probemark.protocol.running import Call, Limits, RunnerSetup
from probemark.runtime.loaded_module import LoadedModule, Placed
from probemark.runtime.runners import Runners
from probemark.search.obstacles import NotRunnable, Obstacle
from probemark.session.session import Session

SEARCH_LIMITS = Limits(tuning.SEARCH_STEPS, tuning.SEARCH_INPUT_SECONDS)
# For an input that is run alone. What is said about a call that does not finish rests on these.
PATIENT_LIMITS = Limits(steps=2_000_000, seconds=2.0, total=6.0)


class LoadedVersions:
    """One imported module for each version. Each run has an observation for each of them, in the session's order."""

    def __init__(self, session: Session, modules: list[LoadedModule], setups: list[RunnerSetup]) -> None:
        self.session, self.modules, self.setups = session, modules, setups

    def runners(self, copies: int = 1, is_thorough: bool = True, first_layout: int = 0) -> Runners:
        """Fresh forks of every version. Further copies have other memory layouts, so that noise shows as noise.

        Without `is_thorough`, objects and arguments are not observed: enough to learn what an input reaches.
        """
        layouts = range(first_layout, first_layout + copies)
        setups = [
            dataclasses.replace(setup, layout=layout, is_thorough=is_thorough)
            for layout in layouts
            for setup in self.setups
        ]
        return Runners(self.modules * copies, setups, self.session.cancel)

    def last_version(self) -> "LoadedVersions":
        return LoadedVersions(self.session, self.modules[-1:], self.setups[-1:])

    def staggered_runners(self, layouts: Iterable[int] | None = None) -> Runners:
        """A fresh fork of every version, each with another memory layout, so that noise shows as a mismatch."""
        pairs = zip(layouts or range(len(self.setups)), self.setups, strict=True)
        setups = [dataclasses.replace(setup, layout=layout) for layout, setup in pairs]
        return Runners(self.modules, setups, self.session.cancel)

    def run_alone(self, given: Input) -> tuple[Observation, ...]:
        """Runs one input with patience, in forks that have run nothing else."""
        with self.runners() as runners:
            return runners.run([given.as_call(show=True)], PATIENT_LIMITS)[0]

    def run_all(self, calls: Sequence[Call], layout: int = 0) -> list[tuple[Observation, ...]]:
        """Runs every call in turn, however many of them hang."""
        rows: list[tuple[Observation, ...]] = []
        with self.runners(first_layout=layout) as runners:
            while len(rows) < len(calls):
                rows += runners.run(list(calls[len(rows) :]), SEARCH_LIMITS)
        return rows


def symbols_by_version(session: Session, symbol: Symbol) -> dict[str, Symbol]:
    """What each version calls a symbol of the new one."""
    symbols = dict.fromkeys(session.names, symbol)
    symbols[session.names[0]] = session.edits.counterpart(NEW, symbol)
    return symbols


def require_parsing(session: Session, symbols: Mapping[str, Symbol]) -> None:
    """Raises `NotRunnable` if a version's file does not parse. The newest version's error comes first."""
    for name, symbol in reversed(list(symbols.items())):
        if error := session.versions[name].syntax_error(symbol.file):
            raise NotRunnable(Obstacle.of_syntax(symbol, error, is_baseline(session, name)))


def import_modules(
    session: Session,
    symbols: Mapping[str, Symbol],
    counted_on_import: Mapping[str, tuple[Placed, ...]] | None = None,
    file_being_edited: str | None = None,
) -> list[LoadedModule]:
    """Imports each version's file, or raises `NotRunnable`.

    `counted_on_import` is the code to instrument before the import. `file_being_edited` is likely to be edited again.
    """
    jobs = [
        session.import_job(
            name,
            symbol.file,
            (counted_on_import or {}).get(name, ()),
            file_being_edited if name == session.names[-1] else None,
            symbol.name,
        )
        for name, symbol in symbols.items()
    ]
    modules = session.pool.load(jobs, session.cancel)
    for job, module in reversed(list(zip(jobs, modules, strict=True))):
        if failure := module.failure:
            in_baseline, is_new = is_baseline(session, job.name), modules[0].failure is None
            here = next((frame for frame in failure.frames if frame.file == job.file and not in_baseline), None)
            python = job.launch.executable
            raise NotRunnable(
                Obstacle("import-failed", symbols[job.name], in_baseline, is_new, here, "", failure, python)
            )
    return modules


def is_baseline(session: Session, name: str) -> bool:
    """Whether the user knows the version with this name as the baseline."""
    return name == "old" or (len(session.names) > 1 and name == session.names[0])
