"""All that is known about how a target's code is called, in one place for those who make inputs."""

import functools
from collections.abc import Callable, Iterable

from probemark.analysis.edits import Edits
from probemark.analysis.graph import Symbol
from probemark.inputs.clues.clues import EditClues
from probemark.inputs.inference.codebase import Codebase, Runtime
from probemark.inputs.inference.members import ClassMembers
from probemark.inputs.inference.mined_call import Arguments
from probemark.inputs.inference.mined_examples import MinedExamples
from probemark.inputs.inference.slots import Slots
from probemark.inputs.recipes.recipe import ClassInfo, Guesswork, Node, Shape, Signature
from probemark.inputs.recipes.shapes import adopt, shape_of
from probemark.inputs.recipes.tables import has_table
from probemark.inputs.values.source_constants import SourceConstants


class Catalog:
    """The parts of inference for one target. It gives mined values their slots, so that they can be varied."""

    def __init__(self, edits: Edits, runtimes: list[Runtime], is_importable: Callable[[str], bool]) -> None:
        self.source_constants = SourceConstants()
        self.clues = EditClues()
        self.code = Codebase(edits, runtimes, is_importable)
        self.mined = MinedExamples(self.code, self.source_constants)
        self.slots = Slots(self.code, self.mined)
        self.members = ClassMembers(self.code)
        self.calls = functools.cache(self._calls)
        self.instances = functools.cache(self._instances)

    def focus(self, target: Symbol, subjects: set[str], examples: Iterable[str], mining: bool) -> None:
        """Sets the target and the user's own examples. `mining` of tests and callers is too slow for a quick search."""
        self.code.focus(target)
        self.mined.focus(subjects, examples, mining)

    def forget_slots(self) -> None:
        """Has them worked out again, once there are more examples."""
        self.slots.of.cache_clear()
        self.calls.cache_clear()

    def _calls(self, signature: Signature) -> list[Arguments]:
        """The known argument lists for a signature."""
        slots = self.slots.of(signature)
        rows = (tuple(map(_unless_sampled, row, slots)) for row in self.mined.calls(signature))
        return [self._adopted_arguments(row, signature) for row in rows]

    def method_calls(self, signature: Signature) -> list[tuple[Node, Arguments]]:
        """The known calls of a method whose receiver is known too, as receiver and arguments."""
        calls = self.mined.method_calls(signature)
        return [(self.adopted(made), self._adopted_arguments(row, signature)) for made, row in calls]

    def _instances(self, info: ClassInfo) -> list[Node]:
        """The objects of a class that examples build."""
        return [self.adopted(node) for node in self.mined.instances(info)]

    def _adopted_arguments(self, row: Arguments, signature: Signature) -> Arguments:
        return tuple(node and adopt(node, slot) for node, slot in zip(row, self.slots.of(signature), strict=True))

    def adopted(self, node: Node) -> Node:
        """A copy of a mined or recorded call, or of an object's calls, in which each argument has its slot."""
        if node.kind == "object":
            made = shape_of(node)
            info = self.code.class_info(made.name) if made else None
            return Node("object", info, tuple(map(self.adopted, node.children)))
        if node.kind == "call":
            return node.having([*filter(None, self._adopted_arguments(node.children, node.value))])
        return node


def _unless_sampled(example: Node | None, slot: Shape) -> Node | None:
    """A table that is only known by the expression for it cannot be shrunk, so its samples take its place."""
    is_sampled = slot.kind == "table" and slot.guesswork == Guesswork.STATED
    return None if is_sampled and example and example.kind in ("form", "name") and not has_table(example) else example
