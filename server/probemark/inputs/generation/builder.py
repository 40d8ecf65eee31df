"""Makes a random value of a shape."""

from __future__ import annotations

import dataclasses
import operator
from collections.abc import Sequence
from random import Random
from typing import Any

from probemark.inputs.generation.acceptance_stats import AcceptanceStats
from probemark.inputs.generation.non_data_values import NonDataValues
from probemark.inputs.inference.catalog import Catalog
from probemark.inputs.recipes.literals import KINDS
from probemark.inputs.recipes.recipe import (
    OMIT,
    ClassInfo,
    Guesswork,
    Node,
    Parameter,
    Shape,
    Signature,
    class_name,
    fixed,
    form,
    literal,
    pair,
)
from probemark.inputs.recipes.shapes import ELEMENTS, HASHABLE, MIXED, OPEN_KINDS
from probemark.inputs.values import standins
from probemark.inputs.values.library import ITERATOR, WRAPPED_DICTS, WRAPPED_LISTS
from probemark.inputs.values.scalars import Scalars

SCALAR_KINDS = frozenset(KINDS.values())
SEQUENCE_KINDS = frozenset({"list", "tuple", "set", "sequence", "iterable", *WRAPPED_LISTS})
LENGTHS = (0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 5, 8)
DEEPEST = 5
NODES_PER_CASE = 70
UNUSUAL = Shape("call", guesswork=Guesswork.STRAY)
BOUND_TESTS = {"gt": operator.gt, "ge": operator.ge, "lt": operator.lt, "le": operator.le}


class Builder:
    def __init__(self, catalog: Catalog, rng: Random, subject: str) -> None:
        self.catalog, self.rng = catalog, rng
        self.scalars = Scalars(catalog.palette, rng, subject)
        self._specials = NonDataValues(catalog, rng, self.make)
        self._earlier: dict[str, list[Node]] = {}
        self.experience = AcceptanceStats(rng)
        self._plain = self._varying = False
        self._element = ELEMENTS[0]
        self._nodes_left = NODES_PER_CASE

    def begin(self, earlier: Sequence[Node] = ()) -> None:
        """Start a new input. Its values will often equal, or lie next to, one another and these earlier ones."""
        self._earlier, self._varying = {}, bool(earlier)
        for node in earlier:
            self._remember(node)
        # A plain input has small numbers and few options, so that its parts are likely to fit together.
        self._plain = self.rng.random() < 0.2 + 0.4 * self.experience.caution
        self._element = self.rng.choices(ELEMENTS, [shape.weight for shape in ELEMENTS])[0]
        self._nodes_left = NODES_PER_CASE

    def make(self, slot: Shape, depth: int = 0, topic: str = "") -> Node:
        rng, shape = self.rng, slot
        self._nodes_left -= 1
        topic = slot.topic or topic
        if known := self.experience.reuse(slot, 0.05 + (0.1 if self._varying else 0.7) * self.experience.caution):
            self._remember(known)
            return known
        while True:
            if shape.values and shape.kind != "choice" and rng.random() < 0.35:
                return self._example(rng.choice(shape.values), topic).placed(slot)
            if shape.kind == "union":
                shape = self._option(shape, slot, depth)
            elif shape.kind in OPEN_KINDS:
                shape = self._open(shape, depth)
            else:
                break
        made = self._concrete(shape, depth, topic)
        node = Node(made.kind, made.value, made.children, shape, slot)
        self._remember(node)
        return node

    def call(self, signature: Signature, depth: int = 0) -> Node:
        rng, slots = self.rng, self.catalog.slots.of(signature)
        examples = self.catalog.calls(signature)
        example = rng.choice(examples) if examples and rng.random() < 0.3 else None
        optionals = sum(parameter.optional for parameter in signature.parameters)
        given = (
            rng.choice((0, 0.3, 0.5, 0.9)) * min(1, 4 / max(optionals, 1)) if depth < 3 and self._nodes_left > 0 else 0
        )
        given *= (0.1 if depth else 0.6) if self._plain else 0.6 if depth else 1
        children = []
        for index, (parameter, slot) in enumerate(zip(signature.parameters, slots, strict=True)):
            if example and (known := example[index]) is not None:
                children.append(known.placed(slot))
            elif not signature.takes(parameter):
                children.append(OMIT)
            elif example is None and self._is_left_out(parameter, given, depth):
                children.append(OMIT.placed(slot))
            else:
                children.append(self.make(slot, depth))
        return Node("call", signature, tuple(children))

    def _is_left_out(self, parameter: Parameter, chance_given: float, depth: int) -> bool:
        if parameter.kind == "varkw" or (parameter.kind == "varargs" and depth):
            return self.rng.random() >= (chance_given if depth > 1 else 0.3)
        in_play = depth <= 1 and not self.catalog.code.attributes_in_play.isdisjoint(
            (parameter.name, f"_{parameter.name}")
        )
        return parameter.optional and self.rng.random() >= max(chance_given, 0.4 * in_play)

    def history(self, info: ClassInfo, length: int, depth: int, favourite: Signature | None = None) -> list[Node]:
        """Calls that give an object a past. Those that can change it are preferred."""
        members, weights = self.catalog.members.steps(info)
        weights = [
            weight * self.experience.step_chance(member) for member, weight in zip(members, weights, strict=True)
        ]
        chosen = self.rng.choices(members, weights, k=length) if members else []
        favourite = favourite if favourite and self.rng.random() < self.experience.step_chance(favourite) else None
        if chosen and self.rng.random() < 0.3:
            chosen = [chosen[0]] * length
        chosen = [favourite if favourite and self.rng.random() < 0.25 else item for item in chosen] or (
            [favourite] * length if favourite else []
        )
        return [self.call(signature, depth) for signature in chosen]

    def assignments(self, info: ClassInfo, depth: int) -> list[Node]:
        """Public attributes set from outside, as frameworks do. It may break an invariant, so it is a last resort."""
        if not self.experience.stuck or self.rng.random() > 0.25 + 0.4 * self.experience.caution:
            return []
        setters = self.catalog.members.assignable(info)
        chance = self.rng.choice((0.9, 1.5 / max(len(setters), 2)))
        return [
            Node("call", setter, (self.make(self.catalog.slots.of(setter)[0], depth + 1),), UNUSUAL)
            for setter in setters
            if self.rng.random() < chance
        ]

    def instance(self, key: str, depth: int) -> Node:
        rng, info = self.rng, self.catalog.code.class_info(key)
        if info is None or depth > DEEPEST:
            return literal(None) if depth > DEEPEST + 2 else standins.namespace([], [])
        if known := self.experience.reuse(key, 0.25 + 0.5 * self.experience.caution):
            return known
        buildable = info.reachable and not info.protocol
        factories, examples = self.catalog.members.factories(info), self.catalog.instances(info)
        ways = {
            "construct": 6 * (buildable and not info.abstract),
            "subclass": (6 if info.abstract or info.protocol else 1.5) * bool(info.subclasses),
            "factory": 2 * bool(factories and depth < 3),
            "constant": 1.5 * bool(info.instances),
            "example": 4 * bool(examples),
            "implement": (1 if info.subclasses else 6) * bool(buildable and info.abstract),
            "stand-in": 3 if info.protocol else 0.01 if info.own else 0.5,
        }
        way = rng.choices(list(ways), list(ways.values()))[0]
        if way == "subclass":
            return self.instance(rng.choice(info.subclasses), depth + 1)
        if way == "constant":
            return Node("name", rng.choice(info.instances))
        if way == "example":
            return rng.choice(examples)
        if way == "stand-in":
            return self._stand_in(info, depth)
        made = self.call(rng.choice(factories) if way == "factory" else info.constructor, depth + 1)
        if way == "implement":
            shapes = {name: self.catalog.members.shape(info, name) for name in info.abstract}
            members = [(name, shape.kind == "callable") for name, shape in shapes.items()]
            values = [self.make(shape, depth + 2, name) for name, shape in shapes.items()]
            return Node("subclass", None, (standins.subclass(class_name(key), members, values), made))
        return made

    def _remember(self, node: Node) -> None:
        if node.kind == "literal":
            self._earlier.setdefault(KINDS.get(type(node.value), ""), []).append(node)
        elif node.shape and node.shape.kind == "instance":
            self._earlier.setdefault(node.shape.name, []).append(node)

    def _example(self, node: Node, topic: str) -> Node:
        if node.kind == "literal" and is_free(node) and self.rng.random() < 0.4:
            return node.holding(self.scalars.vary(node.value, topic))
        return node

    def _option(self, union: Shape, slot: Shape, depth: int) -> Shape:
        options = self.experience.leaves(union)
        if depth >= 3 or self._nodes_left < 0:  # Recursive types end here.
            options = [option for option in options if option[0].kind in SCALAR_KINDS] or options
        weights = [share * self.experience.weight(slot, option) for option, share in options]
        return self.rng.choices(options, weights)[0][0]

    def _open(self, shape: Shape, depth: int) -> Shape:
        """Inside a container, or for a type variable, one input mostly keeps to one type."""
        if shape.kind == "number":
            return dataclasses.replace(shape, kind=self.rng.choice(("int", "float")))
        alike = (depth or shape.kind == "variable") and self.rng.random() < 0.85
        chosen = self._element if alike else HASHABLE if shape.kind == "hashable" or depth > 2 else MIXED
        chosen = self._option(chosen, shape, depth) if chosen.kind == "union" else chosen
        return chosen if chosen.guesswork >= shape.guesswork else dataclasses.replace(chosen, guesswork=shape.guesswork)

    def _concrete(self, shape: Shape, depth: int, topic: str) -> Node:
        rng, kind = self.rng, shape.kind
        if kind in SCALAR_KINDS:
            return self._scalar(shape, topic)
        if kind == "choice":
            return rng.choice(shape.values) if shape.values else literal(None)
        if kind in SEQUENCE_KINDS or kind == "star":
            return self._sequence(shape, depth, topic)
        if kind == "record":
            return Node("tuple", None, tuple(self.make(part, depth + 1, topic) for part in shape.of))
        if kind in ("dict", "starstar"):
            entries = tuple(self.entry(shape, depth) for _ in range(self._length(shape, depth)))
            made = Node("dict" if kind == "dict" else "starstar", None, entries, shape)
            if shape.name not in WRAPPED_DICTS:
                return made
            missing = (self.make(shape.of[1], depth + 2),) * (shape.name == "defaultdict")
            return Node("form", WRAPPED_DICTS[shape.name], (made, *missing))
        if kind == "keyed":
            present = [
                item
                for item in zip(shape.keys, shape.of, strict=True)
                if item[0] not in shape.optional or rng.random() < 0.7
            ]
            return Node("dict", None, tuple(pair(fixed(key), self.make(part, depth + 1, key)) for key, part in present))
        if kind == "instance":
            return self._object(shape, depth)
        if kind == "namespace":
            parts = [self.make(part, depth + 1, key) for key, part in zip(shape.keys, shape.of, strict=True)]
            return standins.namespace(shape.keys, parts)
        return self._specials.make(shape, depth, topic)

    def _scalar(self, shape: Shape, topic: str) -> Node:
        rng, earlier = self.rng, self._earlier.get(shape.kind)
        value: Any
        for _ in range(20):
            if shape.patterns and shape.kind in ("str", "bytes") and rng.random() < 0.6:
                value = self.scalars.matching(rng.choice(shape.patterns), shape.kind, topic)
            elif earlier and rng.random() < (0.4 if shape.kind in ("str", "date", "datetime") else 0.25):
                alike = [node for node in earlier if node.slot and node.slot.topic == topic]
                value = rng.choice(alike if alike and rng.random() < 0.7 else earlier).value
                value = (
                    value if rng.random() < (0.75 if shape.kind == "str" else 0.5) else self.scalars.vary(value, topic)
                )
            elif self._plain and shape.kind == "int" and rng.random() < 0.8:
                value = rng.choice((0, 0, 1, 1, 2, 3))
            else:
                value = self.scalars.make(shape.kind, topic, shape.guesswork > Guesswork.STATED)
            if within_bounds(shape, value):
                return literal(value)
        limits = [limit + (name == "gt") - (name == "lt") for name, limit in shape.bounds]
        return literal("a" * int(limits[0]) if shape.kind == "str" else type(value)(limits[0]))

    def _length(self, shape: Shape, depth: int) -> int:
        rng, palette, limits = self.rng, self.catalog.palette, dict(shape.bounds)
        if depth >= DEEPEST or self._nodes_left < 0 or any(part.kind == "nothing" for part in shape.of):
            length = 0
        elif depth == 0 and palette.has("number") and rng.random() < 0.06:
            length = int(min(abs(palette.pick("number", rng)), 130)) + rng.randint(0, 1)
        else:
            length = rng.choice(LENGTHS[: 13 if depth == 0 else 10 if depth < 3 else 6])
        return int(min(max(length, limits.get("min_length", 0)), limits.get("max_length", length + 100)))

    def _sequence(self, shape: Shape, depth: int, topic: str) -> Node:
        rng, kind, element = self.rng, shape.kind, element_of(shape)
        length = self._length(shape, depth)
        counting = element.kind in ("int", "variable", "any") and not element.bounds and rng.random() < 0.15
        if counting or (length > 20 and element.kind == "int" and not element.bounds):
            as_int = element if element.kind == "int" else ELEMENTS[0]
            items = tuple(Node("literal", index + 1, (), as_int, element) for index in range(length))
        else:
            items = tuple(self.make(element, depth + 1, topic) for _ in range(length))
        if kind in ("sequence", "iterable"):
            kind = rng.choices(("list", "tuple", "iterator"), (6, 1, 2 * (kind == "iterable")))[0]
        if kind in WRAPPED_LISTS:
            inner = Node("list", None, items, dataclasses.replace(shape, kind="list"))
            return Node("form", ITERATOR if kind == "iterator" else WRAPPED_LISTS[kind], (inner,))
        return Node(kind, None, items)  # type: ignore[arg-type]

    def entry(self, mapping: Shape, depth: int) -> Node:
        if mapping.kind == "starstar":
            weights = [1 + 8 * (name in self.catalog.code.attributes_in_play) for name in mapping.keys]
            name, values = self.rng.choices(list(zip(mapping.keys, mapping.of, strict=True)), weights)[0]
            return pair(fixed(name), self.make(values, depth + 1, name))
        keys, values = mapping.of or (HASHABLE, MIXED)
        key = self.make(
            Shape("hashable", guesswork=keys.guesswork) if keys.kind in OPEN_KINDS else keys, depth + 1, "key"
        )
        return pair(key, self.make(values, depth + 1, mapping.topic))

    def _object(self, shape: Shape, depth: int) -> Node:
        rng, earlier = self.rng, self._earlier.get(shape.name)
        if earlier and rng.random() < 0.2:
            return rng.choice(earlier)
        made, info = self.instance(shape.name, depth), self.catalog.code.class_info(shape.name)
        if not (info and info.own and not info.frozen and made.kind == "call" and depth < 2):
            return made
        lived = rng.random() < (0.12 if self._plain else 0.3) and self.catalog.members.can_change(info)
        past = [
            *(self.history(info, rng.choice((1, 1, 2, 3)), depth + 2) if lived else ()),
            *self.assignments(info, depth),
        ]
        return Node("object", info, (made, *past)) if past else made

    def _stand_in(self, info: ClassInfo, depth: int) -> Node:
        names = [
            name for name in self.catalog.members.names(info) if info.protocol or name in self.catalog.palette.words
        ]
        names = names[:12]
        made = standins.namespace(
            names, [self.make(self.catalog.members.shape(info, name), depth + 2, name) for name in names]
        )
        # Only the members that the code mentions are there, so a failure on it proves nothing.
        return form(
            "$0", Node(made.kind, made.value, made.children, Shape("stand-in", guesswork=Guesswork.BLIND)), mutable=True
        )


def element_of(shape: Shape) -> Shape:
    element = shape.of[0] if shape.of else Shape("any", guesswork=shape.guesswork)
    return (
        Shape("hashable", guesswork=element.guesswork)
        if "set" in shape.kind and element.kind in ("any", "object", "variable")
        else element
    )


def is_free(node: Node) -> bool:
    return node.shape is None or node.shape.kind != "choice"


def within_bounds(shape: Shape | None, value: Any) -> bool:
    for name, limit in shape.bounds if shape else ():
        size = len(value) if isinstance(value, str | bytes | tuple) else value
        test = BOUND_TESTS.get(name, operator.ge if name == "min_length" else operator.le)
        if not test(size, limit):
            return False
    return True
