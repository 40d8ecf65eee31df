"""Follows up inputs with tables: mends one that the code refuses, and breaks one that it takes in each known way."""

import itertools
from collections import deque
from collections.abc import Hashable

from probemark import tuning
from probemark.inputs.generation.builder import Builder
from probemark.inputs.recipes.recipe import Guesswork, Node, replaced
from probemark.inputs.recipes.shapes import ANY, options_of
from probemark.inputs.recipes.tables import has_table, tables_in, with_table
from probemark.inputs.tables.mending import mended
from probemark.search.sides.trial import Trial


class TableProposer:
    def __init__(self, builder: Builder) -> None:
        self.is_in_use = False
        self._maker, self._rng = builder.tables, builder.rng
        self._waiting: deque[Node] = deque()
        self._mended: set[Hashable] = set()
        self._broken: set[Hashable] = set()
        self._has_worked = False

    @property
    def has_waiting(self) -> bool:
        return bool(self._waiting)

    def next_case(self) -> Node | None:
        return self._waiting.popleft() if self._waiting and self._rng.random() < tuning.BROKEN_TABLE_CHANCE else None

    def note_proposed(self, case: Node) -> None:
        """Notes that inputs hold tables before any has run, so that the first batch can be kept small."""
        self.is_in_use = self.is_in_use or has_table(case)

    def learn(self, trial: Trial, runs_edit: bool) -> None:
        if not has_table(trial.case):
            return
        self.is_in_use = True
        is_sensible = all(table.rows > 1 for _, _, table in tables_in(trial.case))
        if trial.returned and is_sensible:
            self._accept(trial.case)
            if runs_edit and trial.guesswork <= Guesswork.GUESSED:
                self._break(trial.case, frozenset(trial.new.hits.call))
        elif not self._has_worked and is_sensible and trial.guesswork > Guesswork.STATED:
            self._mend(trial)

    def _accept(self, case: Node) -> None:
        """From now on, guessed tables keep the columns that have worked."""
        if not self._has_worked:
            self._has_worked = True
            self._waiting.clear()
        for _, node, _ in tables_in(case):
            for slot in options_of(node.slot or ANY):
                if slot.kind == "table" and slot.guesswork > Guesswork.STATED:
                    self._maker.accepted.setdefault(slot, node)

    def _break(self, case: Node, way: Hashable) -> None:
        """Once for each of the first ways through the code."""
        is_small = all(table.rows <= tuning.MOST_ROWS_TO_BREAK for _, _, table in tables_in(case))
        if is_small and way not in self._broken and len(self._broken) < tuning.MOST_BROKEN_CASES:
            self._broken.add(way)
            by_table = [
                [replaced(case, path, with_table(node, other)) for other in self._maker.each_change(table)]
                for path, node, table in tables_in(case)
            ]
            self._waiting += filter(None, itertools.chain.from_iterable(itertools.zip_longest(*by_table)))

    def _mend(self, trial: Trial) -> None:
        """A mend that gets as far as another error is mended first."""
        failure, found = trial.old.failure, []
        if failure is None or (failure.origin, failure.text[:30]) in self._mended:
            return
        self._mended.add((failure.origin, failure.text[:30]))
        for path, node, table in tables_in(trial.case):
            for other in mended(table, failure):
                self._maker.begin()
                found.append(replaced(trial.case, path, with_table(node, self._maker.filled(other, rows=3))))
        if len(self._waiting) < tuning.MOST_MENDED_TABLES:
            self._waiting.extendleft(reversed(found))
