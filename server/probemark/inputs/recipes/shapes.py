"""Shapes: read from the worker's descriptions, derived from values, and checked against values."""

import dataclasses
import numbers
import operator
from decimal import Decimal
from typing import Any

from probemark.inputs.recipes.literals import KINDS, read_value
from probemark.inputs.recipes.recipe import ClassInfo, Guesswork, Name, Node, Parameter, Shape, Signature, fixed, pair
from probemark.inputs.recipes.render import render_value
from probemark.inputs.recipes.tables import has_table

OPEN_KINDS = frozenset({"any", "object", "variable", "hashable", "number"})
CONTAINER_KINDS = ("list", "tuple", "set", "frozenset", "sequence", "iterable")
BOUND_TESTS = {"gt": operator.gt, "ge": operator.ge, "lt": operator.lt, "min_length": operator.ge}
ANY = Shape("any")


def union(*options: Shape) -> Shape:
    return Shape("union", options)


def read_shape(described: dict[str, Any]) -> Shape:
    return Shape(
        kind=described["kind"],
        of=tuple(map(read_shape, described.get("of", ()))),
        name=described.get("name", ""),
        values=tuple(filter(None, map(read_value, described.get("values", ())))),
        keys=tuple(described.get("keys", ())),
        optional=frozenset(described.get("optional", ())),
        arity=described.get("arity"),
        bounds=tuple(sorted(described.get("bounds", {}).items())),
        interface=described.get("interface", ""),
        is_validated=described.get("validated", False),
    )


def read_signature(described: dict[str, Any], owner: str = "") -> Signature:
    owner = described.get("owner", owner)
    return Signature(
        role=described["role"],
        name=Name(described["module"], described["name"]),
        parameters=tuple(map(_read_parameter, described["parameters"])),
        returns=_shape_under(described, "returns"),
        source=tuple(described["source"]) if described.get("source") else None,
        owner=owner,
        awaited=described.get("awaited", False),
        accessors=tuple(read_signature(described[key], owner) for key in ("setter", "deleter") if described.get(key)),
        probed=tuple(map(_read_parameter, described["probed"])) if "probed" in described else None,
    )


def _read_parameter(part: dict[str, Any]) -> Parameter:
    hint, default_shape = _shape_under(part, "shape"), _shape_under(part, "default_shape")
    default, alias, binds_default = read_value(part.get("default")), part.get("alias", ""), part.get("binds", False)
    return Parameter(part["name"], part["kind"], part["optional"], hint, default, default_shape, alias, binds_default)


def _shape_under(described: dict[str, Any], key: str) -> Shape | None:
    return read_shape(described[key]) if described.get(key) else None


def read_class(described: dict[str, Any]) -> ClassInfo:
    key = described["key"]
    return ClassInfo(
        key=key,
        constructor=read_signature(described["constructor"], key),
        members=tuple(read_signature(member, key) for member in described["members"]),
        fields={name: read_shape(shape) for name, shape in described["fields"].items()},
        abstract=tuple(described["abstract"]),
        subclasses=tuple(described["subclasses"]),
        instances=tuple(Name(*name) for name in described["instances"]),
        **{flag: bool(described[flag]) for flag in ("own", "protocol", "reachable", "frozen")},
    )


def with_guesswork(shape: Shape, guesswork: Guesswork, weight: float | None = None) -> Shape:
    """A copy whose guesswork is at least `guesswork`. For a union, it is set on each option."""
    weight = shape.weight if weight is None else weight
    if shape.kind == "union":
        options = tuple(with_guesswork(option, guesswork) for option in shape.of)
        return dataclasses.replace(shape, of=options, weight=weight)
    return dataclasses.replace(shape, guesswork=max(guesswork, shape.guesswork), weight=weight)


def options_of(shape: Shape) -> list[Shape]:
    """The options of a union, through any unions inside it. Any other shape is its own only option."""
    return [inner for option in shape.of for inner in options_of(option)] if shape.kind == "union" else [shape]


def shape_of(node: Node) -> Shape | None:
    """The shape of other values like this one."""
    if node.kind == "literal":
        return Shape(KINDS.get(type(node.value), "none"))
    if node.kind in ("call", "object"):
        call = node if node.kind == "call" else node.children[0]
        return Shape("instance", name=call.value.owner) if call.kind == "call" and call.value.owner else None
    if node.kind == "dict":
        keys, values = ([entry.children[side] for entry in node.children] for side in (0, 1))
        return Shape("dict", (_common_shape(keys), _common_shape(values)))
    if node.kind == "tuple" and 1 < len(node.children) <= 4:
        return Shape("record", tuple(_common_shape([child]) for child in node.children))
    return Shape(node.kind, (_common_shape(node.children),)) if node.kind in ("list", "tuple", "set") else None


def _common_shape(nodes: Any) -> Shape:
    """A guessed shape that covers the first few of these values."""
    shapes = {(shape.kind, shape.name): shape for shape in map(shape_of, nodes[:6]) if shape}
    options = [dataclasses.replace(shape, guesswork=Guesswork.GUESSED) for shape in shapes.values()]
    if len(options) > 1:
        return union(*options)
    return options[0] if options else ANY


def adopt(node: Node, slot: Shape) -> Node:
    """A copy of a mined value with the shapes of its slot, so that its variations stay inside what a hint allows."""
    if slot.kind == "table" and has_table(node):  # Only the slot's own copy says how its columns are used.
        equal = (item for item in slot.values if render_value(item) == render_value(node))
        return next(equal, node).made_as(Shape("table"), slot)
    if node.kind in ("omit", "call", "object", "form"):
        return Node(node.kind, node.value, node.children, shape_of(node), slot)
    options = [option for option in options_of(slot) if option.guesswork == Guesswork.STATED]
    if node.kind in ("literal", "name"):
        kind = KINDS.get(type(node.value))
        free = next((option for option in options if option.kind == kind), None)
        listed = next((option for option in options if option.kind == "choice"), None)
        return Node(node.kind, node.value, (), free or listed, slot)
    if node.kind == "starstar":
        slots = dict(zip(slot.keys, slot.of, strict=True))
        entries = [(entry.children[0].value, entry.children[1]) for entry in node.children]
        pairs = tuple(pair(fixed(name), adopt(item, slots.get(name, ANY))) for name, item in entries)
        return Node(node.kind, None, pairs, slot, slot)
    own = shape_of(node) or Shape(node.kind, (ANY, ANY))
    fitting = ("dict", "keyed") if node.kind == "dict" else ("record", "star", *CONTAINER_KINDS)
    shape = next((option for option in options if option.kind in fitting and option.of), own)
    if shape.kind == "keyed" or (shape.kind == "record" and len(shape.of) != len(node.children)):
        return Node(node.kind, node.value, node.children, Shape("record"), slot)
    children = []
    for index, child in enumerate(node.children):
        if node.kind == "dict":
            children.append(child.having([adopt(*both) for both in zip(child.children, shape.of, strict=True)]))
        else:
            children.append(adopt(child, shape.of[index if shape.kind == "record" else 0]))
    return Node(node.kind, node.value, tuple(children), shape, slot)


def element_of(container: Shape) -> Shape:
    """The shape of a container's items. Those of a set must be hashable."""
    element = container.of[0] if container.of else Shape("any", guesswork=container.guesswork)
    if "set" in container.kind and element.kind in ("any", "object", "variable"):
        return Shape("hashable", guesswork=element.guesswork)
    return element


def is_free(node: Node) -> bool:
    """Whether its value may be varied, which one from a fixed list of choices may not."""
    return node.shape is None or node.shape.kind != "choice"


def within_bounds(shape: Shape | None, value: Any) -> bool:
    """Whether a value, or its length, keeps to the limits that a hint such as `Annotated[int, Gt(0)]` sets."""
    if shape is None or not shape.bounds:
        return True
    size = len(value) if isinstance(value, str | bytes | tuple) else value
    if not isinstance(size, numbers.Real | Decimal):  # A library may read a number as seconds, or as a date.
        return True
    return all(BOUND_TESTS.get(name, operator.le)(size, limit) for name, limit in shape.bounds)
