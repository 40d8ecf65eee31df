"""The calls that docs, tests, callers and the user make, fitted to the signatures that they call."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterable
from typing import Any

from probemark.analysis.graph import Symbol
from probemark.inputs.inference.codebase import Codebase
from probemark.inputs.inference.mining import Call, Miner, doctest_statements
from probemark.inputs.inference.sources import Place
from probemark.inputs.recipes.recipe import ClassInfo, Name, Node, Signature
from probemark.inputs.recipes.render import render_value
from probemark.inputs.recipes.shapes import shape_of
from probemark.inputs.values.source_constants import NEARBY, OWN, SourceConstants

MOST_EXAMPLES = 80
MOST_MINED_CLASSES = 4

Arguments = tuple[Node | None, ...]


class Mined:
    def __init__(self, code: Codebase, palette: SourceConstants) -> None:
        self._code, self._palette = code, palette
        self._mining = False
        self._subjects: set[str] = set()
        self._classes_left = MOST_MINED_CLASSES
        self.recorded: dict[Signature, list[tuple[Node, ...]]] = {}
        self._given: list[Call] = []
        self._seen: dict[str, list[Call]] = {}
        self._mined = functools.cache(self._mine)
        self._read_place = functools.cache(self._read)

    def focus(self, subjects: set[str], examples: Iterable[str], mining: bool) -> None:
        self._subjects, self._mining = subjects, mining
        for example in examples:
            miner = self.miner(self._code.home)
            miner.read(ast.parse(example).body)
            self._given += miner.calls

    def miner(self, file: str) -> Miner:
        return Miner(self._code.graph, file, self._code.is_importable, self._bind)

    def calls(self, signature: Signature) -> list[Arguments]:
        found: dict[Any, Arguments] = dict(enumerate(self.recorded.get(signature, ())))
        for call in self._mined(signature.member) if signature.parameters else ():
            if signature.needs_receiver:
                meant = call.callee is None and (call.receiver is None or self._is_a(call.receiver, signature.owner))
                meant = meant and (
                    call.receiver is not None or not any(hasattr(kind, call.member) for kind in (dict, list, str, set))
                )
            else:
                meant = call.callee == signature.name or not (call.callee or call.receiver or call.is_on_object)
            arguments = call.arguments_for(signature) if meant else None
            if arguments and any(
                node and node.kind != "omit" and (node.children or "star" not in node.kind) for node in arguments
            ):
                found.setdefault(
                    tuple(node and node.kind != "omit" and _identity(node) for node in arguments), arguments
                )
        rows = list(found.values())
        return rows if len(rows) <= MOST_EXAMPLES else rows[:20] + rows[20 :: len(rows) // (MOST_EXAMPLES - 20) + 1]

    def method_calls(self, signature: Signature) -> list[tuple[Node, Arguments]]:
        """Examples that also say how the receiver was made."""
        fitted = ((call.receiver, call.arguments_for(signature)) for call in self._mined(signature.member))
        found = [(made, row) for made, row in fitted if made and row is not None and self._is_a(made, signature.owner)]
        return found[:MOST_EXAMPLES]

    def instances(self, info: ClassInfo) -> list[Node]:
        """Objects of this class that were built on the way, some with a history."""
        receivers = (call.receiver for member in info.members[:40] for call in self._seen.get(member.member, ()))
        return list({_identity(made): made for made in receivers if made and self._is_a(made, info.key)}.values())[
            :MOST_EXAMPLES
        ]

    def _is_a(self, node: Node, key: str) -> bool:
        made, info = shape_of(node), self._code.class_info(key)
        return bool(made and info and (made.name == key or made.name in info.subclasses))

    def _mine(self, member: str) -> list[Call]:
        calls = [call for call in self._given if call.member == member]
        # Tests and callers are read for the target and for the first few classes; the rest gets by with docstrings.
        everywhere = self._mining and (member in self._subjects or (member[:1].isupper() and self._classes_left > 0))
        self._classes_left -= everywhere and member not in self._subjects
        for place in self._code.sources.places(self._code.home, member, everywhere):
            calls += self._read_place(place).get(member, ())
        return calls

    def _read(self, place: Place) -> dict[str, list[Call]]:
        miner, found = self.miner(place.file), dict[str, list[Call]]()
        if isinstance(place.code, str):
            miner.read(doctest_statements(place.code))
        else:
            miner.read_function(place.code, list(place.preparation))
        for call in miner.calls:
            found.setdefault(call.member, []).append(call)
            self._seen.setdefault(call.member, []).append(call)
            for node in filter(None, call.positional[:2]):
                self._palette.add_example(node, OWN if isinstance(place.code, str) else NEARBY)
        return found

    def _bind(self, call: Call) -> Node | None:
        signature = self._constructor(call.callee) if call.callee else self._method(call)
        arguments = call.arguments_for(signature) if signature else None
        return (
            None if arguments is None or None in arguments else Node("call", signature, tuple(filter(None, arguments)))
        )

    def _constructor(self, callee: Name) -> Signature | None:
        code = self._code
        may_be_ours = callee.dotted.rpartition(".")[2].lstrip("_")[:1].isupper() or Symbol(
            code.home, callee.dotted
        ) in code.sources.classes(code.home)
        found = code.signature(callee) if may_be_ours and code.graph.module_file(code.home, 0, callee.module) else None
        info = code.class_info(found.owner) if found and found.role == "class" else None
        return info.constructor if info else None

    def _method(self, call: Call) -> Signature | None:
        made = shape_of(call.receiver) if call.receiver else None
        info = self._code.class_info(made.name) if made and made.kind == "instance" else None
        methods = (item for item in (info.members if info else ()) if item.role == "method")
        return next((item for item in methods if item.member == call.member), None)


def _identity(node: Node) -> str:
    return " ".join(map(_identity, node.children)) if "star" in node.kind else render_value(node)
