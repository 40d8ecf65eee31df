"""All that is known about how a target's code is called, in one place for those who make inputs."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable

from probemark.analysis.edits import Edits
from probemark.analysis.graph import Symbol
from probemark.inputs.inference.codebase import Codebase, Runtime
from probemark.inputs.inference.members import Members
from probemark.inputs.inference.mined import Arguments, Mined
from probemark.inputs.inference.slots import Slots
from probemark.inputs.recipes.recipe import ClassInfo, Node, Signature
from probemark.inputs.recipes.shapes import adopt, shape_of
from probemark.inputs.values.source_constants import SourceConstants


class Catalog:
    """Mined values come out of it knowing their slots, so that they can be varied like any others."""

    def __init__(self, edits: Edits, runtimes: list[Runtime], is_importable: Callable[[str], bool]) -> None:
        self.palette = SourceConstants()
        self.code = Codebase(edits, runtimes, is_importable)
        self.mined = Mined(self.code, self.palette)
        self.slots = Slots(self.code, self.mined)
        self.members = Members(self.code)
        self.calls = functools.cache(self._calls)
        self.instances = functools.cache(self._instances)

    def focus(self, target: Symbol, subjects: set[str], examples: Iterable[str], mining: bool) -> None:
        """Name the target and the user's own examples. `mining` of tests and callers is too slow for a first answer."""
        self.code.focus(target)
        self.mined.focus(subjects, examples, mining)

    def _calls(self, signature: Signature) -> list[Arguments]:
        return [self._placed(row, signature) for row in self.mined.calls(signature)]

    def method_calls(self, signature: Signature) -> list[tuple[Node, Arguments]]:
        return [(self.adopted(made), self._placed(row, signature)) for made, row in self.mined.method_calls(signature)]

    def _instances(self, info: ClassInfo) -> list[Node]:
        return [self.adopted(node) for node in self.mined.instances(info)]

    def _placed(self, row: Arguments, signature: Signature) -> Arguments:
        return tuple(node and adopt(node, slot) for node, slot in zip(row, self.slots.of(signature), strict=True))

    def adopted(self, node: Node) -> Node:
        if node.kind == "object":
            made = shape_of(node)
            info = self.code.class_info(made.name) if made else None
            return Node("object", info, tuple(map(self.adopted, node.children)))
        return node.having([*filter(None, self._placed(node.children, node.value))]) if node.kind == "call" else node
