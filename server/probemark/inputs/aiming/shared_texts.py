"""Makes two texts of an input agree in part, as a rule and a value that meets it do. Apart, they rarely would."""

import itertools
import re
from collections.abc import Iterator

from probemark import tuning
from probemark.inputs.aiming.places import literals
from probemark.inputs.generation.builder import Builder
from probemark.inputs.recipes.recipe import Node, replaced
from probemark.inputs.recipes.shapes import within_bounds

CORE = re.compile(r"\w(?:.*\w)?", re.DOTALL)  # A text without the marks at its ends.


def with_shared_texts(case: Node, builder: Builder) -> Iterator[Node]:
    """Cases in which one text is the core of another that has marks around it: as that is, and then varied."""
    leaves = literals(case, str)[: tuning.MOST_AIMED_PLACES]
    pairs = [
        (outer, inner)
        for outer, inner in itertools.permutations(leaves, 2)
        if outer[1].slot is not inner[1].slot and _core(outer[1].value) not in ("", outer[1].value)
    ]
    for turn, ((outer_path, outer), (path, inner)) in zip(range(tuning.SHARED_TEXTS), itertools.cycle(pairs)):
        core = shared = _core(outer.value)
        if turn >= len(pairs):
            shared = _core(builder.scalars.vary(core, outer.slot.topic if outer.slot else ""))
        whole = outer.value.replace(core, shared, 1)
        if within_bounds(outer.shape, whole) and within_bounds(inner.shape, shared):
            yield replaced(replaced(case, outer_path, outer.holding(whole)), path, inner.holding(shared))


def _core(text: str) -> str:
    return found[0] if (found := CORE.search(text)) else ""
