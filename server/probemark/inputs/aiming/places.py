"""Finds the parts of a case that can be aimed."""

from collections.abc import Iterator

from probemark.inputs.recipes.recipe import Node, Path, walk
from probemark.inputs.recipes.shapes import is_free

Place = tuple[Path, Node]


def places(case: Node) -> Iterator[Place]:
    """The parts of a case that may be varied: those of its last call first, and outer ones before inner ones."""
    found = [(path, node) for path, node in walk(case) if path and is_free(node)]
    return iter(sorted(found, key=lambda place: (-place[0][0], len(place[0]))))


def literals(case: Node, *kinds: type) -> list[Place]:
    """The places that hold a literal of one of these types."""
    return [(path, node) for path, node in places(case) if node.kind == "literal" and type(node.value) in kinds]


def is_resizable(node: Node) -> bool:
    """Whether it is a container that may have any number of items."""
    is_fixed = node.shape is not None and node.shape.kind in ("record", "keyed")
    return node.kind in ("list", "tuple", "set", "dict") and not is_fixed
