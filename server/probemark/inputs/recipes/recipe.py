"""A recipe: an input as a tree, which can be varied, shrunk, and written as Python for either version."""

from __future__ import annotations

import enum
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from probemark.inputs.recipes.scenario import Action, Scenario
from probemark.protocol.world import WORLD_MODULE


class Name(NamedTuple):
    """Something that can be imported. An empty `dotted` is the module itself."""

    module: str
    dotted: str


class Guesswork(enum.IntEnum):
    """How much had to be guessed to make a value. The higher, the less plausible it is that a caller passes it."""

    STATED = 0  # By a hint, a default, a test, a caller or the docs.
    GUESSED = 1  # From its name or its use.
    BLIND = 2  # Nothing is known about the parameter.
    STRAY = 3  # Against what is known; tried only to reach more code.


@dataclass(frozen=True, eq=False)
class Shape:
    """A description of the values that fit a place, such as a parameter.

    `kind` is one that the worker reads from a hint, or that `inference.guess` makes.
    """

    kind: str
    of: tuple[Shape, ...] = ()
    name: str = ""
    values: tuple[Node, ...] = ()  # For `choice`, all that fit; otherwise known examples.
    keys: tuple[str, ...] = ()
    optional: frozenset[str] = frozenset()
    arity: int | None = None
    bounds: tuple[tuple[str, float], ...] = ()
    guesswork: Guesswork = Guesswork.STATED
    weight: float = 1.0  # Among the options of a union.
    patterns: tuple[Any, ...] = ()  # Parsed regular expressions that the code matches it against.
    topic: str = ""  # The name of the parameter, which hints at formats and ranges.
    interface: str = ""  # `Mapping` or `MutableMapping`, if the hint asks for no more than that.
    is_validated: bool = False  # It is a model's field, so the model refuses a value that is out of bounds.
    is_fallback: bool = False  # Among the options of a union, it is tried only while the others keep failing.


@dataclass(frozen=True, eq=False)
class Parameter:
    name: str
    kind: Literal["positional", "either", "varargs", "keyword", "varkw"]
    optional: bool
    hint: Shape | None
    default: Node | None = None
    default_shape: Shape | None = None
    alias: str = ""  # The keyword by which a model's field is given, if that is not its name. It may be any text.
    binds_default: bool = False  # As in `len=len`: it is there to make a name local, and nobody passes it.

    @property
    def variadic(self) -> bool:
        return self.kind in ("varargs", "varkw")


@dataclass(frozen=True, eq=False)
class Signature:
    """How a target or a member is called.

    `role` is function, constructor, class, method, inherited, property, setter, deleter, enum or value.
    """

    role: str
    name: Name  # For a member of an instance, `dotted` is its bare name.
    parameters: tuple[Parameter, ...] = ()
    returns: Shape | None = None
    source: tuple[str, int] | None = None
    owner: str = ""
    awaited: bool = False
    accessors: tuple[Signature, ...] = ()  # A property's setter and deleter.
    probed: tuple[Parameter, ...] | None = None  # The parameters as `pm1` addresses know them, where those differ.

    @property
    def needs_receiver(self) -> bool:
        return self.role in ("method", "inherited", "property", "setter", "deleter")

    def takes(self, parameter: Parameter) -> bool:
        """Whether a caller would give this parameter. Python itself passes no options to a special method."""
        special = self.needs_receiver and self.member.endswith("__") and self.member not in ("__call__", "__round__")
        is_internal = parameter.name.startswith("_")  # An option such as `_cache={}` is not meant for callers.
        return not (parameter.optional and (special or is_internal or parameter.binds_default))

    @property
    def member(self) -> str:
        """The last part of its dotted name."""
        return self.name.dotted.rpartition(".")[2]


@dataclass(frozen=True, eq=False)
class ClassInfo:
    """What the worker found out about a class. `key` is `module:name`."""

    key: str
    constructor: Signature
    members: tuple[Signature, ...]
    fields: dict[str, Shape]
    abstract: tuple[str, ...]
    subclasses: tuple[str, ...]
    instances: tuple[Name, ...]
    own: bool  # Defined in the project, and not in a library.
    protocol: bool
    reachable: bool
    frozen: bool


@dataclass(frozen=True)
class Form:
    """Python text with holes: `$0` for a child, `$a` for one of `names`, `$it` for its own variable, `$$` for `$`."""

    expression: str
    names: tuple[Name, ...] = ()
    statements: str = ""
    variable: str = "value"
    mutable: bool = False
    once: bool = False  # However often it occurs in an input, its statements are written once.
    fixed: tuple[Node, ...] = ()  # Further children, which mutation and shrinking do not see.


Kind = Literal[
    "literal", "name", "form", "list", "tuple", "set", "dict", "pair", "omit", "star", "starstar",
    "call", "subclass", "object", "case",
]  # fmt: skip


@dataclass(slots=True, eq=False)
class Node:
    """One value or call in a recipe. It is never changed once it is part of a tree.

    A `call` holds a signature and one child for each parameter. An `object` is its first child with the others
    called on it. A `case` is the same with a `Scene`, and with an `omit` in front when there is no receiver.
    """

    kind: Kind
    value: Any = None
    children: tuple[Node, ...] = ()
    shape: Shape | None = field(default=None, repr=False)  # The shape that it was made from.
    slot: Shape | None = field(default=None, repr=False)  # The shape of all that fits its place.

    def having(self, children: Sequence[Node]) -> Node:
        """A copy with other children."""
        return Node(self.kind, self.value, tuple(children), self.shape, self.slot)

    def holding(self, value: Any) -> Node:
        """A copy with another value."""
        return Node(self.kind, value, self.children, self.shape, self.slot)

    def made_as(self, shape: Shape, slot: Shape | None = None) -> Node:
        """A copy with another shape and slot."""
        return Node(self.kind, self.value, self.children, shape, slot)

    def placed(self, slot: Shape | None) -> Node:
        """A copy with another slot."""
        return Node(self.kind, self.value, self.children, self.shape, slot)


@dataclass(frozen=True, eq=False)
class Scene:
    """What surrounds the calls of a case."""

    seed: int = 0  # Fixes the clock and the random numbers.
    world: tuple[Node, ...] = ()  # Forms whose statements come first: they set variables, write files and so on.
    use: Node | None = None  # A form that does something with the result. `$0` is the call, and its children follow.
    scenario: Scenario | None = None  # With one, databases and services are simulated.

    @property
    def is_plain(self) -> bool:
        return not (self.seed or self.world or self.use or self.scenario)


Path = tuple[int, ...]
OMIT = Node("omit")
PLAIN_SCENE = Scene()
WORLD = Name(WORLD_MODULE, "world")


def case_of(*children: Node, seed: int = 0) -> Node:
    """A case with a receiver, or `OMIT`, and the steps that follow."""
    return Node("case", Scene(seed) if seed else PLAIN_SCENE, children)


def actions_of(case: Node) -> tuple[Action, ...]:
    """A case that has any makes no call of its own."""
    scenario: Scenario | None = case.value.scenario
    return scenario.actions if scenario else ()


def in_scenario(case: Node, scenario: Scenario) -> Node:
    """The case with another scenario. Its rows are made for the first reading of the clock."""
    return case.holding(replace(case.value, scenario=scenario, seed=0))


def literal(value: Any) -> Node:
    return Node("literal", value)


def fixed(value: Any) -> Node:
    """A literal that mutation and shrinking leave alone."""
    return Node("literal", value, (), Shape("choice", values=(literal(value),)))


def pair(key: Node, value: Node) -> Node:
    return Node("pair", None, (key, value))


def form(expression: str, *children: Node, names: Sequence[Name] = (), mutable: bool = False) -> Node:
    """A node for a Python expression with holes, as described at `Form`."""
    return Node("form", Form(expression, tuple(names), mutable=mutable), children)


def walk(node: Node, path: Path = ()) -> Iterator[tuple[Path, Node]]:
    """Every node of a tree with its path, parents first."""
    yield path, node
    for index, child in enumerate(node.children):
        if child.children:
            yield from walk(child, (*path, index))
        else:
            yield (*path, index), child


def at(node: Node, path: Path) -> Node:
    """The node at `path` below `node`."""
    for index in path:
        node = node.children[index]
    return node


def replaced(node: Node, path: Path, new: Node) -> Node:
    """A copy of the tree with `new` at `path`."""
    if not path:
        return new
    children = list(node.children)
    children[path[0]] = replaced(children[path[0]], path[1:], new)
    return node.having(children)


def guesswork_of(node: Node) -> Guesswork:
    """The highest guesswork of any node in the tree."""
    own = node.shape.guesswork if node.shape else Guesswork.STATED
    return max(own, *map(guesswork_of, node.children)) if node.children else own


def class_name(key: str) -> Name:
    """The importable name for a class's key, `module:name`."""
    return Name(*key.split(":", 1))
