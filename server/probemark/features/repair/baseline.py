"""What the baseline has to say about a function that is being repaired."""

from __future__ import annotations

from collections.abc import Sequence

from probemark.analysis.edits import OLD
from probemark.engine.bench import NotRunnable, open_lab
from probemark.engine.searching.observation import ran
from probemark.features.repair.edits import Edit
from probemark.features.repair.proposals import restorations
from probemark.features.repair.record import differs
from probemark.features.repair.variants import Variants, run_all
from probemark.inputs.recipes.render import Input
from probemark.runtime.process import Message
from probemark.source.outline import Unit

NO_REPLY: Message = {"outcome": "invalid"}


def undoing(variants: Variants, name: str, unit: Unit) -> list[Edit]:
    """`name` and `unit` are the function's, or those of a constant in its file."""
    outline = variants.change.versions[OLD].outline(variants.symbol.file)
    baseline = outline.definition(name) if outline else None
    return restorations(unit, baseline) if baseline else []


def baseline_replies(variants: Variants, inputs: Sequence[Input]) -> list[Message]:
    try:
        lab = open_lab(variants.change, variants.symbol, (OLD,))
    except NotRunnable:
        return [NO_REPLY] * len(inputs)
    return run_all(lab, [given.message(show=True) for given in inputs])


def is_as_baseline(variants: Variants, replies: dict[Input, Message]) -> bool:
    """Does the baseline do the same with each of these inputs, be it to fail?"""
    pairs = zip(baseline_replies(variants, [*replies]), replies.values(), strict=True)
    return all(not differs(old, new) if ran(old) else old["outcome"] == new["outcome"] for old, new in pairs)
