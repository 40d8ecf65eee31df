"""Turns a target's recorded calls into inputs for a comparison. No other search sees their secrets."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import functools
import itertools
import json
from collections.abc import Set
from typing import Any

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.engine.searching.deadline import Deadline
from probemark.engine.searching.findings import Findings
from probemark.engine.searching.lab import Lab
from probemark.engine.searching.screening import screen
from probemark.engine.searching.search import Search
from probemark.inputs.generation.simplify import cost
from probemark.inputs.inference.sources import CHANGES_STATE
from probemark.inputs.recipes.recipe import OMIT, ClassInfo, Guesswork, Name, Node, Shape, Signature
from probemark.inputs.recipes.recorded import MALFORMED, Reader, fitted
from probemark.ledger.recorded import Entry

MOST_EXAMPLES = 24
MOST_WAYS_IN = 900
MOST_SLOW = 3
REPLAY_SECONDS = 3.0
CONSTRUCTORS = ("__init__", "__new__", "__post_init__")
LATE = Shape(
    "call", guesswork=Guesswork.BLIND
)  # Read in the middle of the call, when a parameter may have been assigned to.


class Recorded:
    """Made before the search, since the calls also tell what each parameter takes."""

    def __init__(self, lab: Lab, target: Signature, settled: Set[str] = frozenset()) -> None:
        self._lab, self._code, self._target = lab, lab.catalog.code, target
        self._keeps_layout = functools.cache(self._has_same_layout)
        symbol = lab.sides[-1].symbol
        name = f"{symbol.name}.__init__" if target.role == "class" else symbol.name
        direct, copied, through = list[Node](), list[Node](), list[Entry]()
        writes = self._code.sources.changed_attributes(lab.sides[0].symbol) is not None
        entries = lab.change.recordings.of(symbol.file, name)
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
        lab.catalog.mined.recorded[target] = rows[:MOST_EXAMPLES]
        self._direct, self._copied = sorted(direct, key=cost), sorted(copied, key=cost)
        self._ways_in = self._find_ways_in(through, settled)
        self.is_empty = not entries
        self.settled: set[str] = set()  # Ways in that gave the same in both versions, or do not lead to the edit.
        self.has_differed = False

    def replay(self, search: Search, findings: Findings, budget: float) -> None:
        """Real calls come before the search's clock starts, so that a small budget still tries them."""
        entries = {case.children[-1].value for case in self._ways_in} - {self._target}
        is_shared = bool(entries) and self._lab.has_edits_elsewhere
        if entries:
            search.enter_through(entries, is_shared)
        self._run(search, findings, self._direct, budget)
        if findings.differences:
            return
        ways = screen(search, list(self._ways_in))
        self.settled = {self._ways_in[case] for case in ways.settled}
        self.has_differed = bool(ways.differing or ways.slow)
        first = [*ways.novel, *ways.differing] if is_shared else [*ways.differing, *ways.novel]
        self._run(search, findings, [*first, *self._copied, *ways.usual], budget)
        for case in ways.slow[:MOST_SLOW]:
            if not findings.differences and (search.gaps() or case not in ways.settled):
                findings.consider_written([self._lab.render(case)], search.cases.is_shared(case))

    def _run(self, search: Search, findings: Findings, cases: list[Node], budget: float) -> None:
        search.recorded += (placed := list(map(self._placed, cases)))
        deadline, waiting = Deadline(max(budget, REPLAY_SECONDS)), set(placed)
        while waiting and not deadline.has_passed:
            is_last = not search.recorded  # The search prepares one batch ahead.
            findings.consider(trials := search.step())
            waiting = set() if is_last or findings.differences else waiting - {trial.case for trial in trials}
        search.recorded.clear()

    def _find_ways_in(self, own: list[Entry], settled: Set[str]) -> dict[Node, str]:
        """Calls of the target's outer callers, whatever they were recorded for. Not all of them lead to the target."""
        recordings, edits = self._lab.change.recordings, self._lab.edits
        places = dict.fromkeys(tuple(entry["through"]) for entry in own)
        outer = {place: signature for place in places if (signature := self._signature(*place))}
        near = sorted(self._lab.sides[-1].near if outer else (), key=lambda symbol: not edits.is_edited(NEW, symbol))
        found = [*own, *(entry for symbol in near for entry in recordings.of(*symbol) if "through" in entry)]
        for place in outer:
            found += ({**entry, "through": place} for entry in recordings.of(*place) if "through" not in entry)
        usable = (entry for entry in found if tuple(entry["through"]) in outer)
        distinct = {json.dumps([entry["through"], entry["call"]]): entry for entry in usable}
        return {
            case: key
            for key, entry in itertools.islice(distinct.items(), MOST_WAYS_IN)
            if key not in settled
            for case in self._case(outer[tuple(entry["through"])], entry["call"], entry["call"])
        }

    def _case(self, signature: Signature, call: dict[str, Any], account: Any) -> list[Node]:
        """One, or none if the recording does not fit this version."""
        with contextlib.suppress(*MALFORMED):
            objects = account.get("objects", ())
            if not all(self._keeps_layout(Name(*cls[1])) for cls, _, _ in objects if cls[0] == "name"):
                return []
            reader = Reader(self._class_info, objects)
            way = next((item for item in signature.accessors if item.role == call["role"]), signature)
            if call.get("overridden") and way.role == "method":
                way = dataclasses.replace(way, role="inherited")
            made = fitted(way, reader.arguments(account["arguments"]))
            if made is None or (way.needs_receiver and "receiver" not in account):
                return []
            made = Node("call", way, made.children, LATE if call.get("late") else None)
            if way is self._target and way.role in ("class", "constructor"):
                case = Node("case", 0, (made,))
            else:
                receiver = reader.value(account["receiver"]) if way.needs_receiver else OMIT
                case = Node("case", 0, (*(receiver.children if receiver.kind == "object" else [receiver]), made))
            given = self._lab.render(case)
            compile(f"{given.setup}\n{given.call}", "<recorded>", "exec", ast.PyCF_ONLY_AST)
            return [case]
        return []

    def _placed(self, case: Node) -> Node:
        """Each value learns its slot, so that it can be varied."""
        parts = [self._lab.catalog.adopted(node) if self._is_known(node) else node for node in case.children]
        first = parts[0]
        if first.kind == "call" and first.shape is None:
            parts[0] = Node("call", first.value, first.children, Shape("instance", name=first.value.owner))
        return case.having(parts)

    def _is_known(self, node: Node) -> bool:
        return node.kind == "call" and node.value.role != "inherited"

    def _signature(self, file: str, name: str) -> Signature | None:
        exists = all(graph.units(Symbol(file, name)) for graph in self._lab.edits.graphs)
        return self._code.signature(Name(self._code.module_of(file), name)) if exists else None

    def _class_info(self, name: Name) -> ClassInfo | None:
        return self._code.class_info(":".join(name)) if self._class_symbol(name, OLD) else None

    def _class_symbol(self, name: Name, side: int) -> Symbol | None:
        graph = self._lab.edits.graphs[side]
        file = graph.module_file(self._lab.sides[side].symbol.file, 0, name.module)
        symbol = graph.resolve(file, tuple(name.dotted.split("."))) if file else None
        return symbol if symbol and graph.kind(symbol) == "class" else None

    def _has_same_layout(self, name: Name) -> bool:
        """A copy of an object's attributes suits both versions only if they are written in the same way in both."""
        return self._writes(name, OLD) == self._writes(name, NEW)

    def _writes(self, name: Name, side: int) -> set[str] | None:
        graph, cls = self._lab.edits.graphs[side], self._class_symbol(name, side)
        if cls is None:
            return None
        found = set()
        for ancestor in graph.lineage(cls):
            for unit in graph.units(ancestor):
                for node in getattr(unit.node, "body", ()):
                    member = getattr(node, "name", None)
                    if Symbol(ancestor.file, f"{ancestor.name}.{member}") == self._lab.sides[side].symbol and (
                        member not in CONSTRUCTORS
                    ):
                        continue  # What the target writes is what is being compared.
                    if not isinstance(node, ast.Expr):
                        lines = (line.strip() for line in ast.unparse(node).split("\n") if ">>>" not in line)
                        found |= {line for line in lines if member is None or CHANGES_STATE.search(line)}
        return found
