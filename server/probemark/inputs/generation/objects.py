"""Makes objects of a class, and the calls that give them a history."""

from collections.abc import Callable
from random import Random

from probemark import tuning
from probemark.inputs.generation.acceptance_stats import AcceptanceStats
from probemark.inputs.inference.catalog import Catalog
from probemark.inputs.recipes.recipe import ClassInfo, Guesswork, Node, Shape, Signature, class_name, form, literal
from probemark.inputs.values import standins
from probemark.inputs.values.weighted import draw

ASSIGNMENT = Shape("call", guesswork=Guesswork.STRAY)
Build = Callable[..., Node]


class ObjectBuilder:
    def __init__(self, catalog: Catalog, rng: Random, stats: AcceptanceStats, make: Build, call: Build) -> None:
        """`make` and `call` are those of `Builder`, which makes the arguments."""
        self._catalog, self._members, self._rng, self._stats = catalog, catalog.members, rng, stats
        self._make, self._call = make, call

    def argument(self, key: str, depth: int, is_plain: bool) -> Node:
        """An instance to pass as an argument, now and then with a history."""
        rng, made, info = self._rng, self.instance(key, depth), self._catalog.code.class_info(key)
        if not (info and info.own and not info.frozen and made.kind == "call" and depth < 2):
            return made
        past, chance = [], tuning.HISTORY_CHANCES["plain argument" if is_plain else "argument"]
        if rng.random() < chance and self._members.can_change(info):
            past = self.history(info, rng.choice(tuning.ARGUMENT_HISTORY_LENGTHS), depth + 2)
        past += self.assignments(info, depth)
        return Node("object", info, (made, *past)) if past else made

    def instance(self, key: str, depth: int) -> Node:
        """An object of the class with this key, of a subclass, or a stand-in for one."""
        if given := self._catalog.code.world.for_class(key):
            return self._rng.choice(given)
        rng, info = self._rng, self._catalog.code.class_info(key)
        if info is None or depth > tuning.DEEPEST_VALUE:
            return literal(None) if depth > tuning.DEEPEST_VALUE + 2 else standins.namespace([], [])
        if known := self._stats.reuse(key, tuning.REUSE_INSTANCE_BY_REJECTION):
            return known
        way = draw(rng, self._ways_to_make(info, depth))
        if way == "subclass":
            return self.instance(rng.choice(info.subclasses), depth + 1)
        if way == "constant":
            return Node("name", rng.choice(info.instances))
        if way == "example":
            return rng.choice(self._catalog.instances(info))
        if way == "stand-in":
            return self._stand_in(info, depth)
        maker = rng.choice(self._members.factories(info)) if way == "factory" else info.constructor
        made = self._call(maker, depth + 1)
        if way == "implement":
            shapes = {name: self._members.shape(info, name) for name in info.abstract}
            values = [self._make(shape, depth + 2, name) for name, shape in shapes.items()]
            return Node("subclass", None, (standins.subclass(class_name(key), shapes, values), made))
        return made

    def _ways_to_make(self, info: ClassInfo, depth: int) -> dict[str, float]:
        """The ways in which an object of this class can be had, with their weights."""
        buildable = info.reachable and not info.protocol
        possible = {
            "construct": buildable and not info.abstract,
            "subclass": info.subclasses,
            "factory": self._members.factories(info) and depth < 3,
            "constant": info.instances,
            "example": self._catalog.instances(info),
            "implement": buildable and info.abstract,
        }
        ways = {way: weight for way, weight in tuning.INSTANCE_WEIGHTS.items() if possible[way]}
        if info.subclasses and (info.abstract or info.protocol):
            ways["subclass"] = tuning.NO_CONSTRUCTOR_WEIGHT
        elif "implement" in ways:
            ways["implement"] = tuning.NO_CONSTRUCTOR_WEIGHT
        origin = "project class" if info.own else "library class"
        if self._is_never_built(info):
            origin = "never built"
        return ways | {"stand-in": tuning.STAND_IN_WEIGHTS["protocol" if info.protocol else origin]}

    def _is_never_built(self, info: ClassInfo) -> bool:
        return self._stats.stuck and not self._stats.has_accepted(info.key)

    def _stand_in(self, info: ClassInfo, depth: int) -> Node:
        """A namespace with a protocol's members, or with those of a class that the code mentions."""
        mentioned = self._catalog.source_constants.words
        known = dict.fromkeys([*info.fields, *(item.member for item in info.members)])
        names = [name for name in known if not name.startswith("_") and (info.protocol or name in mentioned)][:12]
        values = [self._make(self._members.shape(info, name), depth + 2, name) for name in names]
        made = standins.namespace(names, values)
        # Other members are missing, so a failure on it proves nothing. It also holds values that the class would
        # refuse, so nobody would pass it for one of the project's. A library may have ways to a state that we lack.
        is_buildable = info.own and info.reachable and not info.protocol and not self._is_never_built(info)
        guesswork = Guesswork.STRAY if is_buildable else Guesswork.BLIND
        return form("$0", made.made_as(Shape("stand-in", guesswork=guesswork)), mutable=True)

    def history(self, info: ClassInfo, length: int, depth: int, target: Signature | None = None) -> list[Node]:
        """Calls to make on an object before it is used. `target`, and those that can change it, are preferred."""
        rng, (members, weights) = self._rng, self._members.steps(info)
        weights = [weight * self._stats.step_chance(member) for member, weight in zip(members, weights, strict=True)]
        chosen = rng.choices(members, weights, k=length) if members else []
        if target and rng.random() >= self._stats.step_chance(target):
            target = None
        if chosen and rng.random() < tuning.ONE_METHOD_HISTORY_CHANCE:
            chosen = [chosen[0]] * length
        if target and chosen:
            chosen = [target if rng.random() < tuning.TARGET_IN_HISTORY_CHANCE else member for member in chosen]
        elif target:
            chosen = [target] * length
        return [self._call(signature, depth) for signature in chosen]

    def assignments(self, info: ClassInfo, depth: int) -> list[Node]:
        """Steps that set public attributes, as frameworks do. They may break an invariant, so are a last resort."""
        if not self._stats.stuck or self._rng.random() > self._stats.chance(tuning.ASSIGN_BY_REJECTION):
            return []
        setters, amounts = self._members.assignable(info), tuning.ASSIGNED_ATTRIBUTES
        chance = self._rng.choice((amounts["share of many"], amounts["count of few"] / max(len(setters), 2)))
        return [
            Node("call", setter, (self._make(self._catalog.slots.of(setter)[0], depth + 1),), ASSIGNMENT)
            for setter in setters
            if self._rng.random() < chance
        ]
