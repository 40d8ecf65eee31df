"""Turns a target's recorded calls into cases for a comparison. No other search sees their secrets."""

import ast
import contextlib
import dataclasses
import functools
import itertools
import json
from collections.abc import Set
from typing import Any

from probemark import tuning
from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.inputs.generation.simplify import cost
from probemark.inputs.inference.sources import CHANGES_STATE
from probemark.inputs.recipes.recipe import OMIT, ClassInfo, Guesswork, Name, Node, Shape, Signature, case_of
from probemark.inputs.recipes.recorded import MALFORMED, RecordingReader, fitted
from probemark.ledger.recorded import RecordedCall
from probemark.search.target import LoadedTarget

CONSTRUCTORS = ("__init__", "__new__", "__post_init__")
LATE = Shape(
    "call", guesswork=Guesswork.BLIND
)  # Read in the middle of the call, when a parameter may have been assigned to.


class RecordedCalls:
    """The recordings that fit both versions, as cases.

    `direct` are the target's own calls, and `copied` the same with objects rebuilt from their attributes. `ways_in` are
    calls of its outer callers, each with a key by which `settled` can leave it out.
    """

    def __init__(self, loaded: LoadedTarget, settled: Set[str]) -> None:
        self._loaded, self._code, target = loaded, loaded.catalog.code, loaded.signature
        self._keeps_layout = functools.cache(self._has_same_layout)
        symbol = loaded.sides[-1].symbol
        name = f"{symbol.name}.__init__" if target.role == "class" else symbol.name
        direct, copied, through = list[Node](), list[Node](), list[RecordedCall]()
        writes = self._code.sources.changed_attributes(loaded.sides[0].symbol) is not None
        entries = loaded.session.recordings.of(symbol.file, name)
        for entry in entries:
            call = entry["call"]
            if "through" not in entry:
                direct += self._case(target, call, call)
                # In the middle of a call that writes, an object may be in a state that no caller ever sees.
                if "copied" in call and not (call.get("late") and writes):
                    copied += self._case(target, call, call["copied"])
            elif target.role != "class":
                through.append(entry)
        calls = (case.children[-1] for case in direct)
        rows = [call.children for call in calls if call.value is target and call.shape is not LATE]
        loaded.catalog.mined.recorded[target] = rows[: tuning.MOST_RECORDED_EXAMPLES]
        self.direct, self.copied = sorted(direct, key=cost), sorted(copied, key=cost)
        self.ways_in = self._find_ways_in(through, settled)
        self.is_empty = not entries

    def _find_ways_in(self, own: list[RecordedCall], settled: Set[str]) -> dict[Node, str]:
        """The recorded calls of those callers through which the target was recorded, each with its key.

        The `settled` keys are left out. Not every call leads to the target.
        """
        recordings, edits = self._loaded.session.recordings, self._loaded.session.edits
        places = dict.fromkeys(tuple(entry["through"]) for entry in own)
        outer = {place: signature for place in places if (signature := self._signature(*place))}
        near = sorted(self._loaded.sides[-1].near if outer else (), key=lambda symbol: not edits.is_edited(NEW, symbol))
        found = [*own, *(entry for symbol in near for entry in recordings.of(*symbol) if "through" in entry)]
        for place in outer:
            found += ({**entry, "through": place} for entry in recordings.of(*place) if "through" not in entry)
        usable = (entry for entry in found if tuple(entry["through"]) in outer)
        distinct = {json.dumps([entry["through"], entry["call"]]): entry for entry in usable}
        return {
            case: key
            for key, entry in itertools.islice(distinct.items(), tuning.MOST_RECORDED_WAYS_IN)
            if key not in settled
            for case in self._case(outer[tuple(entry["through"])], entry["call"], entry["call"])
        }

    def _case(self, signature: Signature, call: dict[str, Any], recipe: Any) -> list[Node]:
        """A recorded call as one case, or as none if it does not fit this version."""
        with contextlib.suppress(*MALFORMED):
            objects = recipe.get("objects", ())
            if not all(self._keeps_layout(Name(*cls[1])) for cls, _, _ in objects if cls[0] == "name"):
                return []
            reader = RecordingReader(self._class_info, objects)
            way = next((item for item in signature.accessors if item.role == call["role"]), signature)
            if call.get("overridden") and way.role == "method":
                way = dataclasses.replace(way, role="inherited")
            made = fitted(way, reader.arguments(recipe["arguments"]))
            if made is None or (way.needs_receiver and "receiver" not in recipe):
                return []
            made = Node("call", way, made.children, LATE if call.get("late") else None)
            if way is self._loaded.signature and way.role in ("class", "constructor"):
                case = case_of(made)
            else:
                receiver = reader.value(recipe["receiver"]) if way.needs_receiver else OMIT
                case = case_of(*(receiver.children if receiver.kind == "object" else [receiver]), made)
            given = self._loaded.render(case)
            compile(f"{given.setup}\n{given.call}", "<recorded>", "exec", ast.PyCF_ONLY_AST)
            return [case]
        return []

    def with_slots(self, case: Node) -> Node:
        """The case with each value placed in its slot, so that a search can vary it."""
        parts = [
            self._loaded.catalog.adopted(node) if node.kind == "call" and node.value.role != "inherited" else node
            for node in case.children
        ]
        first = parts[0]
        if first.kind == "call" and first.shape is None:
            parts[0] = Node("call", first.value, first.children, Shape("instance", name=first.value.owner))
        return case.having(parts)

    def _signature(self, file: str, name: str) -> Signature | None:
        exists = all(graph.units(Symbol(file, name)) for graph in self._loaded.session.edits.graphs)
        return self._code.signature(Name(self._code.module_of(file), name)) if exists else None

    def _class_info(self, name: Name) -> ClassInfo | None:
        return self._code.class_info(":".join(name)) if self._class_symbol(name, OLD) else None

    def _class_symbol(self, name: Name, side: int) -> Symbol | None:
        graph = self._loaded.session.edits.graphs[side]
        file = graph.module_file(self._loaded.sides[side].symbol.file, 0, name.module)
        symbol = graph.resolve(file, tuple(name.dotted.split("."))) if file else None
        return symbol if symbol and graph.kind(symbol) == "class" else None

    def _has_same_layout(self, name: Name) -> bool:
        """Whether both versions write a class's attributes alike. Only then does a copy of an object suit both."""
        return self._attribute_writes(name, OLD) == self._attribute_writes(name, NEW)

    def _attribute_writes(self, name: Name, side: int) -> set[str] | None:
        """The lines of a class and its bases that define or assign attributes, in one version."""
        graph, cls = self._loaded.session.edits.graphs[side], self._class_symbol(name, side)
        if cls is None:
            return None
        found = set()
        for ancestor in graph.lineage(cls):
            for unit in graph.units(ancestor):
                for node in getattr(unit.node, "body", ()):
                    member = getattr(node, "name", None)
                    if Symbol(ancestor.file, f"{ancestor.name}.{member}") == self._loaded.sides[side].symbol and (
                        member not in CONSTRUCTORS
                    ):
                        continue  # What the target writes is what is being compared.
                    if not isinstance(node, ast.Expr):
                        lines = (line.strip() for line in ast.unparse(node).split("\n") if ">>>" not in line)
                        found |= {line for line in lines if member is None or CHANGES_STATE.search(line)}
        return found
