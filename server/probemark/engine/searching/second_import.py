"""Forks of one import share its process id, addresses and scratch folder. Only another import shows those as noise."""

from __future__ import annotations

import dataclasses
import re

from probemark.engine.searching.lab import PATIENT_LIMITS, Lab
from probemark.inputs.recipes.render import Input
from probemark.runtime.process import Message

# An import can take seconds, so it is paid for only by code that mentions such a thing.
OF_THE_PROCESS = re.compile(
    r"\b(getp?pid|current_process|get_native_id|process_time|os\.times|st_ino|st_[acm]time)(_ns)?\b"
)
ADDRESSES = re.compile(r"\b(id|hash|get_ident)\(")


def in_second_import(lab: Lab, given: Input) -> Message | None:
    """What the baseline does with this input when it is imported once more. None if that cannot matter."""
    side, change = lab.sides[0], lab.change
    units = (unit for symbol in side.near for unit in side.graph.units(symbol))
    if not any(
        OF_THE_PROCESS.search(unit.text) or (unit.kind == "variable" and ADDRESSES.search(unit.text)) for unit in units
    ):
        return None
    load = change.load(side.index, side.symbol.file)
    # A repeated folder changes no import, and keeps the pool from handing out the same process.
    (stage,) = change.pool.stages([dataclasses.replace(load, search_path=load.search_path * 2)], change.cancel)
    if stage.failure:
        return None
    with lab.runner_in(stage) as runners:
        return runners.run([given.message(show=True)], PATIENT_LIMITS)[0][0]
