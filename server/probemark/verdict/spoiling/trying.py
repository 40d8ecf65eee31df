"""Runs kept inputs on one version, with and without a mistake, and says whether that shows."""

import ast
import contextlib
import dataclasses
import math
from collections.abc import Callable, Iterator
from pathlib import Path

from probemark import tuning
from probemark.analysis.spoiling.demand import Demand, Spoil
from probemark.errors import UserError
from probemark.protocol.observation import Observation
from probemark.protocol.running import Replacement, UnitPosition
from probemark.runtime.loaded_module import LoadedModule
from probemark.runtime.runners import Runners
from probemark.search.kept_inputs import KeptInput
from probemark.search.loading import PATIENT_LIMITS, SEARCH_LIMITS
from probemark.search.sameness import MismatchFilter
from probemark.search.target import LoadedTarget
from probemark.source.syntax import parse_text
from probemark.source.text_files import encoded

LIMITS = dataclasses.replace(SEARCH_LIMITS, total=math.inf)

Shows = Callable[[list[KeptInput]], bool]  # Whether one mistake shows on any of these inputs.


class MistakeRunner:
    def __init__(self, target: LoadedTarget, mismatches: MismatchFilter) -> None:
        self._target, self._session, self._mismatches = target, target.session, mismatches

    def in_function(self, demand: Demand, spoil: Spoil) -> Shows | None:
        """A mistake that is swapped into the live function. None if it cannot be written."""
        side, unit = self._target.sides[demand.side], demand.unit
        lines, base = spoil.applied_to(unit.outline.lines), side.number(demand.symbol.file, unit, 0)
        text = "\n".join(lines[unit.first_line - 1 : unit.node.end_lineno])
        if base is None or not self._parses(f"if 1:\n{text}" if text[:1].isspace() else text):
            return None
        node, owner = unit.node, unit.owner.rpartition(".")[2]
        position = UnitPosition(node.lineno, node.col_offset, unit.first_line, node.end_lineno, owner, base)
        replacement = Replacement(side.version.path_of(demand.symbol.file), text, position)
        return lambda inputs: self._shows(demand.side, (side.loaded, side.loaded), replacement, spoil, inputs)

    def on_import(self, demand: Demand, spoil: Spoil) -> Shows | None:
        """A mistake in code that runs during the import, which is made again with it."""
        text = "\n".join([*spoil.applied_to(demand.unit.outline.lines), ""])
        with contextlib.suppress(UserError):
            if self._parses(text):
                return self.in_file(demand.side, demand.symbol.file, encoded(text, Path(demand.symbol.file)), spoil)
        return None

    def in_file(self, index: int, file: str, content: bytes, spoil: Spoil | None = None) -> Shows:
        """A version of the project in which one file has another content."""
        side, name = self._target.sides[index], self._session.names[index]
        session = self._session.with_versions({name: side.version, "spoiled": side.version.with_files({file: content})})

        def shows(inputs: list[KeptInput]) -> bool:
            jobs = [session.import_job(version, side.symbol.file, target=side.symbol.name) for version in session.names]
            right, wrong = session.pool.load(jobs, session.cancel)
            if right.failure or wrong.failure:
                return not right.failure  # A file that no longer imports never passes.
            return self._shows(index, (right, wrong), None, spoil, inputs)

        return shows

    def _shows(
        self,
        index: int,
        modules: tuple[LoadedModule, LoadedModule],
        replacement: Replacement | None,
        spoil: Spoil | None,
        inputs: list[KeptInput],
    ) -> bool:
        setup = dataclasses.replace(self._target.setups[index], entries=None)
        setups = [setup, dataclasses.replace(setup, replacement=replacement)]
        with Runners(list(modules), setups, self._session.cancel) as runners:
            return any(self._is_moved(*run, spoil) for run in _runs(runners, inputs))

    def _is_moved(self, kept: KeptInput, right: Observation, wrong: Observation, spoil: Spoil | None) -> bool:
        """Whether the comparison of the two versions would have stopped at this pair of runs."""
        if spoil and spoil.is_probe:  # The old operation may also fail where the new one does not.
            return wrong.is_marked or (wrong.behavior.exception or wrong.ending) != (
                right.behavior.exception or right.ending
            )
        if spoil and not spoil.keeps_value:
            if wrong.ending != right.ending:
                return False
            wrong = dataclasses.replace(wrong, behavior=dataclasses.replace(wrong.behavior, value=right.behavior.value))
        found = self._mismatches.mismatch(right, wrong)
        return found is not None and found.aspect != "stall"

    def _parses(self, text: str) -> bool:
        try:
            return isinstance(
                parse_text(text, self._session.interpreter(self._target.symbol.file).executable), ast.Module
            )
        except (SyntaxError, ValueError, RecursionError):
            return False


def _runs(runners: Runners, inputs: list[KeptInput]) -> Iterator[tuple[KeptInput, Observation, Observation]]:
    """Each input with its two runs, a batch at a time. It ends early if a mistake makes inputs hang."""
    quick = [item for item in inputs if not item.needs_patience]
    batches = [quick[at : at + tuning.LARGEST_BATCH] for at in range(0, len(quick), tuning.LARGEST_BATCH)]
    for batch in (*batches, *([item] for item in inputs if item.needs_patience)):
        rows = runners.run(
            [item.input.as_call() for item in batch], PATIENT_LIMITS if batch[0].needs_patience else LIMITS
        )
        yield from ((item, right, wrong) for item, (right, wrong) in zip(batch, rows, strict=False))
        if len(rows) < len(batch):
            return
