"""Reads the worker's descriptions, and holds the shapes that stand for "anything"."""

from __future__ import annotations

import dataclasses
from typing import Any

from probemark.inputs.recipes.literals import KINDS, read_value
from probemark.inputs.recipes.recipe import ClassInfo, Guesswork, Name, Node, Parameter, Shape, Signature, fixed, pair

OPEN_KINDS = frozenset({"any", "object", "variable", "hashable", "number"})
ANY = Shape("any")


def union(*options: Shape, topic: str = "") -> Shape:
    return Shape("union", options, topic=topic)


def _blind(kind: str, weight: float, *of: Shape) -> Shape:
    return Shape(kind, of, guesswork=Guesswork.BLIND, weight=weight)


ELEMENTS = (
    Shape("int", guesswork=Guesswork.GUESSED, weight=6),
    Shape("str", guesswork=Guesswork.GUESSED, weight=2.5),
    Shape("float", guesswork=Guesswork.GUESSED, weight=0.7),
    _blind("record", 0.6, Shape("int"), Shape("int")),
    _blind("record", 0.4, Shape("str"), Shape("int")),
)
HASHABLE = union(_blind("str", 4), _blind("int", 4), _blind("none", 1), _blind("float", 0.5), _blind("bool", 0.3))
MIXED = union(
    _blind("int", 4), _blind("str", 4), _blind("float", 1.2), _blind("none", 2), _blind("bool", 0.8),
    _blind("list", 2.5, ANY), _blind("tuple", 0.7, ANY), _blind("dict", 1.3, Shape("str"), ANY),
    _blind("bytes", 0.5), _blind("set", 0.3, ANY), _blind("callable", 0.3), _blind("type", 0.2),
)  # fmt: skip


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
    )


def read_signature(described: dict[str, Any], owner: str = "") -> Signature:
    def optional_shape(part: dict[str, Any], key: str) -> Shape | None:
        return read_shape(part[key]) if part.get(key) else None

    parameters = tuple(
        Parameter(
            part["name"],
            part["kind"],
            part["optional"],
            optional_shape(part, "shape"),
            read_value(part.get("default")),
            optional_shape(part, "default_shape"),
        )
        for part in described["parameters"]
    )
    owner = described.get("owner", owner)
    return Signature(
        role=described["role"],
        name=Name(described["module"], described["name"]),
        parameters=parameters,
        returns=optional_shape(described, "returns"),
        source=tuple(described["source"]) if described.get("source") else None,
        owner=owner,
        awaited=described.get("awaited", False),
        accessors=tuple(read_signature(described[key], owner) for key in ("setter", "deleter") if described.get(key)),
    )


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
    """A union's trust lies in its options."""
    weight = shape.weight if weight is None else weight
    if shape.kind == "union":
        return dataclasses.replace(
            shape, of=tuple(with_guesswork(option, guesswork) for option in shape.of), weight=weight
        )
    return dataclasses.replace(shape, guesswork=max(guesswork, shape.guesswork), weight=weight)


def options_of(shape: Shape) -> list[Shape]:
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
    shapes = {(shape.kind, shape.name): shape for shape in map(shape_of, nodes[:6]) if shape}
    options = [dataclasses.replace(shape, guesswork=Guesswork.GUESSED) for shape in shapes.values()]
    return ANY if not options else options[0] if len(options) == 1 else union(*options)


def adopt(node: Node, slot: Shape) -> Node:
    """Give a mined value the shapes of its place, so that its variations stay inside what a hint allows."""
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
        return Node(
            node.kind,
            None,
            tuple(pair(fixed(name), adopt(item, slots.get(name, ANY))) for name, item in entries),
            slot,
            slot,
        )
    own = shape_of(node) or Shape(node.kind, (ANY, ANY))
    fitting = ("dict", "keyed") if node.kind == "dict" else ("record", "star", *CONTAINER_KINDS)
    shape = next((option for option in options if option.kind in fitting and option.of), own)
    if shape.kind == "keyed" or (shape.kind == "record" and len(shape.of) != len(node.children)):
        return Node(node.kind, node.value, node.children, Shape("record"), slot)
    if node.kind == "dict":
        children = [
            entry.having([adopt(*both) for both in zip(entry.children, shape.of, strict=True)])
            for entry in node.children
        ]
    else:
        children = [
            adopt(child, shape.of[index if shape.kind == "record" else 0]) for index, child in enumerate(node.children)
        ]
    return Node(node.kind, node.value, tuple(children), shape, slot)


CONTAINER_KINDS = ("list", "tuple", "set", "frozenset", "sequence", "iterable")
