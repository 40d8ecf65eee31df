"""Makes a random value of a shape, and a call with random arguments."""

import dataclasses
import functools
from collections.abc import Sequence
from random import Random
from typing import Any

from probemark import tuning
from probemark.inputs.generation.acceptance_stats import AcceptanceStats
from probemark.inputs.generation.non_data_values import NonDataValues
from probemark.inputs.generation.objects import ObjectBuilder
from probemark.inputs.inference.catalog import Catalog
from probemark.inputs.recipes.literals import KINDS
from probemark.inputs.recipes.recipe import OMIT, Guesswork, Node, Parameter, Shape, Signature, fixed, literal, pair
from probemark.inputs.recipes.shapes import OPEN_KINDS, element_of, is_free, within_bounds
from probemark.inputs.tables.making import TableMaker
from probemark.inputs.values import standins
from probemark.inputs.values.library import WRAPPED_DICTS, WRAPPED_LISTS, database_row, wrapped_dict
from probemark.inputs.values.patterns import TIME_FORMAT, moment_in
from probemark.inputs.values.scalars import Scalars
from probemark.inputs.values.untyped import ELEMENTS, HASHABLE, INT_ELEMENT, MIXED
from probemark.inputs.values.weighted import draw

SCALAR_KINDS = frozenset(KINDS.values())
SEQUENCE_KINDS = frozenset({"list", "tuple", "set", "sequence", "iterable", "star", *WRAPPED_LISTS})


class Builder:
    """Makes the values of one input after another. `depth` is how far a value is nested, and `topic` is its name."""

    def __init__(self, catalog: Catalog, rng: Random, subject: str) -> None:
        self.catalog, self.rng = catalog, rng
        self.acceptance_stats = AcceptanceStats(rng)
        self.scalars = Scalars(catalog.source_constants, rng, subject)
        self.objects = ObjectBuilder(catalog, rng, self.acceptance_stats, self.make, self.call)
        self._non_data = NonDataValues(catalog, rng, self.make)
        self.tables = TableMaker(catalog.source_constants, rng)
        self._shares = functools.cache(_option_shares)
        self._earlier: dict[str, list[Node]] = {}  # This input's values so far, by kind or by class.
        self._is_plain = self._is_mutating = False
        self._element = INT_ELEMENT  # What this input's untyped containers mostly hold.
        self._nodes_left = tuning.NODES_PER_INPUT

    def begin(self, earlier: Sequence[Node] = ()) -> None:
        """Starts a new input. Its values will often equal, or lie next to, one another and these earlier ones."""
        self._earlier, self._is_mutating = {}, bool(earlier)
        self.tables.begin()
        for node in earlier:
            self._remember(node)
        # A plain input has small numbers and few options, so that its parts are likely to fit together.
        self._is_plain = self.rng.random() < self.acceptance_stats.chance(tuning.PLAIN_INPUT_BY_REJECTION)
        self._element = self.rng.choices(ELEMENTS, [shape.weight for shape in ELEMENTS])[0]
        self._nodes_left = tuning.NODES_PER_INPUT

    def make(self, slot: Shape, depth: int = 0, topic: str = "") -> Node:
        """A value that fits the slot: one that the baseline accepted before, an example, or a new one."""
        rng, shape = self.rng, slot
        self._nodes_left -= 1
        topic = slot.topic or topic
        chance = tuning.REUSE_IN_MUTATION_BY_REJECTION if self._is_mutating else tuning.REUSE_VALUE_BY_REJECTION
        if known := self.acceptance_stats.reuse(slot, chance):
            self._remember(known)
            return known
        while True:
            if shape.values and shape.kind not in ("choice", "table") and rng.random() < tuning.EXAMPLE_VALUE_CHANCE:
                return self._example(shape, topic).placed(slot)
            if shape.kind == "union":
                shape = self._choose_option(shape, slot, depth)
            elif shape.kind in OPEN_KINDS:
                shape = self._choose_type(shape, depth)
            else:
                break
        node = self._new_value(shape, depth, topic).made_as(shape, slot)
        self._remember(node)
        return node

    def call(self, signature: Signature, depth: int = 0) -> Node:
        """A call of the signature, with the arguments of a mined example or with new ones."""
        rng, slots = self.rng, self.catalog.slots.of(signature)
        examples = self.catalog.calls(signature)
        example = rng.choice(examples) if examples and rng.random() < tuning.EXAMPLE_CALL_CHANCE else None
        option_chance = self._option_chance(signature, depth)
        children = []
        for index, (parameter, slot) in enumerate(zip(signature.parameters, slots, strict=True)):
            if example and (known := example[index]) is not None:
                children.append(known.placed(slot))
            elif not signature.takes(parameter) and slot.kind != "table":
                children.append(OMIT)
            elif (
                example is None
                and not (parameter.binds_default and slot.kind == "table")
                and self._is_left_out(parameter, option_chance, depth)
            ):
                children.append(OMIT.placed(slot))
            else:
                children.append(self.make(slot, depth))
        return Node("call", signature, tuple(self._with_fitting_moment(children)))

    def _with_fitting_moment(self, arguments: list[Node]) -> list[Node]:
        """An argument that is a time format is often meant for another one, which then has to fit it."""
        texts = [node for node in arguments if node.kind == "literal" and isinstance(node.value, str) and is_free(node)]
        given = next((node for node in texts if TIME_FORMAT.search(node.value)), None) if len(texts) > 1 else None
        if given is None or self.rng.random() > tuning.FITTING_MOMENT_CHANCE:
            return arguments
        others = [node for node in texts if node is not given] or texts
        chosen = self.rng.choice(others)
        return [node.holding(moment_in(given.value, self.rng)) if node is chosen else node for node in arguments]

    def _option_chance(self, signature: Signature, depth: int) -> float:
        """Draws the probability with which each optional parameter of one call is given."""
        if depth >= 3 or self._nodes_left <= 0:
            return 0
        options = sum(parameter.optional for parameter in signature.parameters)
        chance = self.rng.choice(tuning.OPTION_CHANCES) * min(1, tuning.USUAL_OPTIONS / max(options, 1))
        if self._is_plain:
            return chance * tuning.OPTION_FACTORS["plain and nested" if depth else "plain"]
        return chance * tuning.OPTION_FACTORS["nested"] if depth else chance

    def _is_left_out(self, parameter: Parameter, option_chance: float, depth: int) -> bool:
        """Draws whether a call goes without an argument for this parameter."""
        if parameter.kind == "varkw" or (parameter.kind == "varargs" and depth):
            return self.rng.random() >= (option_chance if depth > 1 else tuning.VARIADIC_CHANCE)
        if depth <= 1 and self.catalog.code.own_attributes_read & {parameter.name, f"_{parameter.name}"}:
            option_chance = max(option_chance, tuning.USED_OPTION_CHANCE)
        return parameter.optional and self.rng.random() >= option_chance

    def _remember(self, node: Node) -> None:
        """Notes a literal or an object as a value of this input, which later ones may repeat."""
        if node.kind == "literal":
            self._earlier.setdefault(KINDS.get(type(node.value), ""), []).append(node)
        elif node.shape and node.shape.kind == "instance":
            self._earlier.setdefault(node.shape.name, []).append(node)

    def _example(self, shape: Shape, topic: str) -> Node:
        """One of the shape's known examples, now and then varied."""
        node = self.rng.choice(shape.values)
        if node.kind == "literal" and is_free(node) and self.rng.random() < tuning.VARY_EXAMPLE_CHANCE:
            return node.holding(self.scalars.vary(node.value, topic))
        return node

    def _choose_option(self, union: Shape, slot: Shape, depth: int) -> Shape:
        """One of a union's options, by its weight and by how often it was accepted in this slot."""
        options = self._shares(union)
        if depth >= 3 or self._nodes_left < 0:  # Recursive types end here.
            options = [option for option in options if option[0].kind in SCALAR_KINDS] or options
        weights = [share * self.acceptance_stats.weight(slot, option) for option, share in options]
        return self.rng.choices(options, weights)[0][0]

    def _choose_type(self, shape: Shape, depth: int) -> Shape:
        """A type for a shape that leaves it open. In containers and type variables, an input mostly keeps to one."""
        if shape.kind == "number":
            return dataclasses.replace(shape, kind=self.rng.choice(("int", "float")))
        if (depth or shape.kind == "variable") and self.rng.random() < tuning.SAME_ELEMENT_TYPE_CHANCE:
            chosen = self._element
        else:
            chosen = self._choose_option(HASHABLE if shape.kind == "hashable" or depth > 2 else MIXED, shape, depth)
        return chosen if chosen.guesswork >= shape.guesswork else dataclasses.replace(chosen, guesswork=shape.guesswork)

    def _new_value(self, shape: Shape, depth: int, topic: str) -> Node:
        """A new value of a shape that is neither a union nor open."""
        rng, kind = self.rng, shape.kind
        if kind in SCALAR_KINDS:
            return literal(self._bounded_scalar(shape, topic))
        if kind == "choice":
            return rng.choice(shape.values) if shape.values else literal(None)
        if kind == "table":
            return self.tables.make(shape)
        if kind in SEQUENCE_KINDS:
            return self._sequence(shape, depth, topic)
        if kind == "record":
            return Node("tuple", None, tuple(self.make(part, depth + 1, topic) for part in shape.of))
        if kind in ("dict", "starstar"):
            entries = tuple(self.entry(shape, depth) for _ in range(self._length(shape, depth)))
            made = Node("dict" if kind == "dict" else "starstar", None, entries, shape)
            if shape.name in WRAPPED_DICTS:
                return wrapped_dict(shape.name, made, self.make(shape.of[1], depth + 2))
            return made
        if kind == "keyed":
            fields, chance = zip(shape.keys, shape.of, strict=True), tuning.OPTIONAL_KEY_CHANCE
            given = [(key, part) for key, part in fields if key not in shape.optional or rng.random() < chance]
            return Node("dict", None, tuple(pair(fixed(key), self.make(part, depth + 1, key)) for key, part in given))
        if kind == "instance":
            if (earlier := self._earlier.get(shape.name)) and rng.random() < tuning.SAME_OBJECT_CHANCE:
                return rng.choice(earlier)
            return self.objects.argument(shape.name, depth, self._is_plain)
        if kind in ("namespace", "row"):
            parts = [self.make(part, depth + 1, key) for key, part in zip(shape.keys, shape.of, strict=True)]
            return (database_row if kind == "row" else standins.namespace)(shape.keys, parts)
        return self._non_data.make(shape, depth, topic)

    def _bounded_scalar(self, shape: Shape, topic: str) -> Any:
        """A scalar within the shape's bounds. If none turns up, the value next to the first bound."""
        for _ in range(20):
            if within_bounds(shape, value := self._scalar(shape, topic)):
                return value
        name, limit = shape.bounds[0]
        limit += {"gt": 1, "lt": -1}.get(name, 0)
        return "a" * int(limit) if shape.kind == "str" else type(value)(limit)

    def _scalar(self, shape: Shape, topic: str) -> Any:
        """A match for one of the shape's patterns, a value like an earlier one of this input, or a new one."""
        rng, kind, earlier = self.rng, shape.kind, self._earlier.get(shape.kind)
        if shape.patterns and kind in ("str", "bytes") and rng.random() < tuning.MATCH_PATTERN_CHANCE:
            return self.scalars.matching(rng.choice(shape.patterns), kind, topic)
        if earlier and rng.random() < tuning.EARLIER_VALUE_CHANCES.get(kind, tuning.EARLIER_VALUE_CHANCES["other"]):
            alike = [node for node in earlier if node.slot and node.slot.topic == topic]
            value = rng.choice(alike if alike and rng.random() < tuning.EARLIER_OF_SAME_NAME_CHANCE else earlier).value
            is_kept = rng.random() < tuning.EARLIER_UNVARIED_CHANCES["str" if kind == "str" else "other"]
            return value if is_kept else self.scalars.vary(value, topic)
        if self._is_plain and kind == "int" and rng.random() < tuning.PLAIN_INTEGER_CHANCE:
            return rng.choice((0, 0, 1, 1, 2, 3))
        return self.scalars.make(kind, topic, shape.guesswork > Guesswork.STATED)

    def _length(self, shape: Shape, depth: int) -> int:
        """A number of items for a container, within its bounds."""
        rng, constants, limits = self.rng, self.catalog.source_constants, dict(shape.bounds)
        if depth >= tuning.DEEPEST_VALUE or self._nodes_left < 0 or any(part.kind == "nothing" for part in shape.of):
            length = 0
        elif depth:
            length = rng.choice(tuning.NESTED_CONTAINER_LENGTHS if depth < 3 else tuning.DEEP_CONTAINER_LENGTHS)
        elif constants.has("number") and rng.random() < tuning.CONSTANT_AS_LENGTH_CHANCE:
            length = int(min(abs(constants.pick("number", rng)), 130)) + rng.randint(0, 1)
        else:
            length = rng.choice(tuning.CONTAINER_LENGTHS)
        return int(min(max(length, limits.get("min_length", 0)), limits.get("max_length", length + 100)))

    def _sequence(self, shape: Shape, depth: int, topic: str) -> Node:
        """A list, or another container of single items. Some, and all long ones of integers, count 1, 2, 3."""
        rng, kind, element = self.rng, shape.kind, element_of(shape)
        length = self._length(shape, depth)
        can_count = element.kind in ("int", "variable", "any") and not element.bounds
        if can_count and (rng.random() < tuning.COUNTING_LIST_CHANCE or (length > 20 and element.kind == "int")):
            as_int = element if element.kind == "int" else INT_ELEMENT
            items = tuple(Node("literal", index + 1, (), as_int, element) for index in range(length))
        else:
            items = tuple(self.make(element, depth + 1, topic) for _ in range(length))
        if kind in ("sequence", "iterable"):
            kind = draw(rng, tuning.SEQUENCE_WEIGHTS if kind == "sequence" else tuning.ITERABLE_WEIGHTS)
        if kind in WRAPPED_LISTS:
            inner = Node("list", None, items, dataclasses.replace(shape, kind="list"))
            return Node("form", WRAPPED_LISTS[kind], (inner,))
        return Node(kind, None, items)  # type: ignore[arg-type]

    def entry(self, mapping: Shape, depth: int) -> Node:
        """A key and a value for a dictionary or for `**kwargs`."""
        if mapping.kind == "starstar":
            used = self.catalog.code.own_attributes_read
            weights = [tuning.USED_KEYWORD_WEIGHT if name in used else 1 for name in mapping.keys]
            name, values = self.rng.choices(list(zip(mapping.keys, mapping.of, strict=True)), weights)[0]
            return pair(fixed(name), self.make(values, depth + 1, name))
        keys, values = mapping.of or (HASHABLE, MIXED)
        if keys.kind in OPEN_KINDS:
            keys = Shape("hashable", guesswork=keys.guesswork)
        return pair(self.make(keys, depth + 1, "key"), self.make(values, depth + 1, mapping.topic))


def _option_shares(union: Shape) -> list[tuple[Shape, float]]:
    """A union's options with their shares, through any unions inside it that hold no examples of their own."""
    weights = [option.weight * (tuning.NONE_FACTOR if option.kind == "none" else 1) for option in union.of]
    found = []
    for option, weight in zip(union.of, weights, strict=True):
        inner = _option_shares(option) if option.kind == "union" and not option.values else [(option, 1.0)]
        found += [(leaf, share * weight / sum(weights)) for leaf, share in inner]
    return found
