"""Chooses which aimed variations are tried, and keeps their number and their length within bounds."""

from collections import deque
from collections.abc import Iterator
from random import Random

from probemark import tuning
from probemark.inputs.aiming import values
from probemark.inputs.aiming.argument_vectors import with_argument_vectors
from probemark.inputs.aiming.failures import with_failures
from probemark.inputs.aiming.relatives import with_relatives, with_tuples
from probemark.inputs.aiming.shared_texts import with_shared_texts
from probemark.inputs.aiming.sizes import sizes_around, stretched
from probemark.inputs.generation.builder import Builder
from probemark.inputs.recipes.recipe import Node


class AimedCases:
    """It is offered working cases, and gives their variations: one of each kind in turn."""

    def __init__(self, builder: Builder) -> None:
        self._builder, self._clues, self._rng = builder, builder.catalog.clues, Random(0)
        self._pending: deque[Iterator[Node]] = deque()
        self._offered: set[Node] = set()
        self._given: set[Node] = set()
        self._long: set[Node] = set()
        self._items_left = tuning.LONG_ITEMS_PER_SEARCH

    @property
    def is_idle(self) -> bool:
        return not self._pending

    @property
    def count(self) -> int:
        """How many variations have been taken."""
        return len(self._given)

    def offer(self, case: Node, is_urgent: bool = False) -> None:
        """Queues the variations of a case. One that was aimed itself gets them only if it `is_urgent`."""
        if not self._clues.is_read or case in self._offered or (case in self._given and not is_urgent):
            return
        self._offered.add(case)
        if is_urgent:
            self._pending.extendleft(reversed(list(self._variations(case))))
        else:
            self._pending.extend(self._variations(case))
        while len(self._pending) > tuning.MOST_PENDING_AIMS:
            self._pending.pop()

    def take(self) -> Node | None:
        """The next variation, if there is one."""
        while self._pending:
            variations = self._pending.popleft()
            if (case := next(variations, None)) is not None:
                self._pending.insert(min(len(self._pending), tuning.AIMS_IN_TURN), variations)
                self._given.add(case)
                return case
        return None

    def is_long(self, case: Node) -> bool:
        """Whether the case was stretched. It is too slow to be varied further, or to lend its values."""
        return case in self._long

    def note_unfinished(self) -> None:
        """Counts a long case that ran into a limit. Each costs a whole time limit, and shows nothing."""
        self._items_left -= tuning.ITEMS_PER_UNFINISHED

    def _variations(self, case: Node) -> Iterator[Iterator[Node]]:
        clues = self._clues
        for row in clues.rows:
            yield values.with_row(case, row)
        for size in sizes_around(clues):
            yield self._stretched(case, size)
        if clues.errors:
            yield with_failures(case, self._builder)
        if clues.characters:
            yield values.with_characters(case, clues.characters)
        if clues.command_line.options:
            yield with_argument_vectors(case, clues.command_line, self._rng)
        if clues.orders_items:
            yield values.with_ties(case)
        if clues.changes_identity_test:
            yield values.with_equal_copies(case)
        if clues.changes_percent_format:
            yield with_tuples(case)
        if clues.moduli:
            yield values.with_each_last_digit(case)
        if clues.scales:
            yield values.with_inexact_fractions(case, clues.scales)
        if clues.mentions_nan:
            yield values.with_nan(case)
        yield with_shared_texts(case, self._builder)
        yield with_relatives(case, clues)
        yield values.at_field_bounds(case, clues)
        yield values.with_missing_values(case)

    def _stretched(self, case: Node, size: int) -> Iterator[Node]:
        for count, long in enumerate(stretched(case, size)):
            if self._items_left < size or count >= tuning.MOST_STRETCHED_PER_SIZE:
                return
            self._items_left -= size + tuning.ITEMS_PER_LONG_INPUT
            self._long.add(long)
            yield long
