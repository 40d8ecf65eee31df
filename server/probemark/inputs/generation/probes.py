"""The fixed inputs behind an address. They follow from the interface alone.

Every table and every choice here is part of the `pm1` scheme: changing one needs a new prefix. So nothing that
this module imports may use `tuning`.
"""

import dataclasses
import datetime as dt
import hashlib
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeVar

from probemark.inputs.recipes.recipe import (
    OMIT,
    ClassInfo,
    Node,
    Shape,
    Signature,
    case_of,
    class_name,
    form,
    literal,
    pair,
)
from probemark.inputs.recipes.shapes import within_bounds
from probemark.inputs.values import standins
from probemark.inputs.values.library import AWAITABLE, MAKERS, WRAPPED_DICTS, WRAPPED_LISTS, wrapped_dict

T = TypeVar("T")

PROBES = 160
DEEPEST = 4
INTEGERS = (
    0, 1, 2, -1, 3, 5, 10, 4, 7, 100, -2, 6, 8, 9, 12, 20, 11, 18, 1, 2, 0, 3, 15, 30, 50, 60, 99, -7, 255, 1000,
)  # fmt: skip
DECIMALS = (
    "0", "1", "2.5", "0.5", "-1", "10", "0.05", "1.50", "19.99", "100", "-0.25", "0.125", "3.5", "250.00", "1234.567",
)  # fmt: skip
TEXTS = (
    "a", "", "abc", "b", "Hello World", "a", " a b ", "A", "12", "a,b,c", "foo_bar-baz", "Straße", "1.5", "aab", "x=1",
    "2024-02-29", "a\nb\n", "dir/file.txt", "1.2.3", "https://example.com/a?b=1", "ann@example.com", "racecar", "-3",
)  # fmt: skip
DAYS = (
    (2025, 1, 1), (2024, 2, 29), (2025, 3, 15), (2024, 12, 31), (2025, 1, 31), (2025, 6, 8), (2000, 1, 1),
    (2025, 1, 2),
)  # fmt: skip
SCALARS: dict[str, Sequence[Any]] = {
    "none": (None,),
    "bool": (False, True),
    "int": INTEGERS,
    "float": tuple(map(float, DECIMALS)),
    "number": (*INTEGERS[:10], *map(float, DECIMALS[2:10])),
    "decimal": tuple(map(Decimal, DECIMALS)),
    "fraction": tuple(map(Fraction, DECIMALS)),
    "complex": (0j, 1 + 0j, 1j, 2 - 3j),
    "str": TEXTS,
    "bytes": (*(text.encode() for text in TEXTS[:14]), b"\xff\x00"),
    "date": tuple(dt.date(*day) for day in DAYS),
    "datetime": tuple(dt.datetime(*day, hour, minute) for day in DAYS for hour, minute in ((0, 0), (13, 30))),
    "time": (dt.time(0), dt.time(9, 30), dt.time(12), dt.time(23, 59, 59)),
    "timedelta": tuple(dt.timedelta(seconds=size) for size in (0, 1, 90, 3600, 86400, -86400, 604800, 40000000)),
}
INT, STR = Shape("int"), Shape("str")
UNTYPED = (
    INT, STR, Shape("list", (INT,)), INT, STR, Shape("float"), Shape("list", (STR,)), Shape("dict", (STR, INT)),
    Shape("none"), Shape("bool"),
)  # fmt: skip
OPEN = ("any", "object", "variable", "hashable")
CONTAINERS = frozenset({"list", "tuple", "set", "sequence", "iterable", "dict", *WRAPPED_LISTS})

Classes = Callable[[str], ClassInfo | None]


def probes_for(target: Signature, classes: Classes) -> list[Node]:
    """The fixed cases whose results make up a target's address. `classes` looks a class up by its key."""
    return [_Prober(classes, index).case(target) for index in range(PROBES)]


def interface_of(signature: Signature, classes: Classes) -> Any:
    """Parameter kinds and the meaning of their hints, as JSON data. Names count only where a call must spell them."""
    parameters = [
        [item.kind, item.name if item.kind == "keyword" else "", item.optional, meaning_of(item.hint)]
        for item in _as_probed(signature).parameters
    ]
    info = classes(signature.owner) if signature.needs_receiver else None
    return [signature.role, parameters, interface_of(info.constructor, classes) if info else None]


def _as_probed(signature: Signature) -> Signature:
    """A signature without what has been learnt about models' fields since `pm1` was released."""
    return signature if signature.probed is None else dataclasses.replace(signature, parameters=signature.probed)


def meaning_of(shape: Shape | None) -> Any:
    """A hint's shape as JSON data, without the modules that its classes come from."""
    if shape is None or shape.kind in OPEN:
        return "any"
    values = [node.value.dotted if node.kind == "name" else repr(node.value) for node in shape.values]
    name = shape.name.rpartition(":")[2]
    return [shape.kind, name, values, shape.keys, shape.arity, shape.bounds, *map(meaning_of, shape.of)]


class _Prober:
    """Makes the probe with one index."""

    def __init__(self, classes: Classes, index: int) -> None:
        self._classes, self._index, self._draws = classes, index, 0
        self._untyped = UNTYPED[index % len(UNTYPED)]

    def _pick(self, options: Sequence[T]) -> T:
        """An option chosen by a hash, since `random` promises no stable sequence. Early probes keep to the first."""
        self._draws += 1
        digest = hashlib.blake2b(b"%d:%d" % (self._index, self._draws), digest_size=4).digest()
        return options[int.from_bytes(digest) % min(len(options), 3 + self._index // 2)]

    def case(self, target: Signature) -> Node:
        info = self._classes(target.owner) if target.needs_receiver or target.role in ("class", "constructor") else None
        if info is None:
            return case_of(OMIT, self._call(target, 0))
        receiver = self._instance(info, 0)
        methods = [item for item in info.members if item.needs_receiver and not item.member.startswith("_")]
        length = self._pick((0, 1, 0, 2, 3)) if methods and target.role != "constructor" else 0
        steps = [self._call(self._pick_any(methods), 1) for _ in range(length)]
        return case_of(receiver, *steps, *([self._call(target, 0)] if target.needs_receiver else []))

    def _pick_any(self, options: Sequence[T]) -> T:
        """Like `_pick`, with the options rotated so that early probes reach all of them."""
        turn = self._index % len(options)
        return self._pick([*options[turn:], *options[:turn]])

    def _call(self, signature: Signature, depth: int) -> Node:
        children, plain = [], self._pick((True, False, False)) or depth > 2
        signature = _as_probed(signature)
        for parameter in signature.parameters:
            shape = parameter.hint or Shape("any")
            if parameter.kind == "varargs":
                count = self._pick((1, 0, 2, 3))
                children.append(Node("star", None, tuple(self._value(shape, depth) for _ in range(count))))
            elif parameter.kind == "varkw" or (parameter.optional and (plain or self._pick((True, False)))):
                children.append(OMIT)
            else:
                children.append(self._value(shape, depth))
        return Node("call", signature, tuple(children))

    def _instance(self, info: ClassInfo, depth: int) -> Node:
        if (info.abstract or info.protocol) and info.subclasses:
            info = self._classes(min(info.subclasses, key=lambda key: class_name(key).dotted)) or info
        return self._call(info.constructor, depth + 1) if info.reachable and depth <= DEEPEST else literal(None)

    def _value(self, shape: Shape, depth: int) -> Node:
        if shape.kind == "hashable" or (shape.kind in OPEN and depth > 1):
            shape = self._pick((INT, INT, STR))
        elif shape.kind in OPEN:
            shape = self._pick((self._untyped, self._untyped, self._pick_any(UNTYPED)))
        kind = shape.kind
        if kind in SCALARS:
            allowed = [value for value in SCALARS[kind] if within_bounds(shape, value)]
            return literal(self._pick(allowed or SCALARS[kind]))
        if kind == "union":
            return self._value(shape.of[-1] if depth >= DEEPEST else self._pick_any(shape.of), depth)
        if kind == "choice" and shape.values:
            return self._pick_any(shape.values)
        if kind in ("record", "keyed"):
            parts = tuple(self._value(part, depth + 1) for part in shape.of)
            if kind == "record":
                return Node("tuple", None, parts)
            return Node("dict", None, tuple(map(pair, map(literal, shape.keys), parts)))
        if kind == "instance":
            info = self._classes(shape.name)
            return self._instance(info, depth) if info else literal(None)
        if kind in MAKERS:
            written, shapes = MAKERS[kind][0]
            return Node("form", written, tuple(self._value(part, depth) for part in shapes))
        return self._container(shape, depth) if kind in CONTAINERS else self._non_data_value(shape, depth)

    def _container(self, shape: Shape, depth: int) -> Node:
        parts = shape.of or (Shape("any"), Shape("any"))
        length = 0
        if depth < DEEPEST and parts[0].kind != "nothing":
            length = self._pick((1, 0, 2, 3, 2, 4, 6) if depth == 0 else (1, 0, 2, 3))
        if shape.kind == "dict":
            entries = (pair(self._value(parts[0], depth + 2), self._value(parts[1], depth + 2)) for _ in range(length))
            made = Node("dict", None, tuple(entries))
            # Drawn for every dictionary, since later draws depend on how many came before.
            default = self._value(parts[1], depth + 2)
            return wrapped_dict(shape.name, made, default) if shape.name in WRAPPED_DICTS else made
        items = tuple(self._value(parts[0], depth + (2 if parts[0].kind in OPEN else 1)) for _ in range(length))
        made = Node(shape.kind if shape.kind in ("tuple", "set") else "list", None, items)  # type: ignore[arg-type]
        return Node("form", WRAPPED_LISTS[shape.kind], (made,)) if shape.kind in WRAPPED_LISTS else made

    def _non_data_value(self, shape: Shape, depth: int) -> Node:
        result = shape.of[0] if shape.of else Shape("any")
        if shape.kind == "awaitable":
            return Node("form", AWAITABLE, (self._value(result, depth + 1),))
        if shape.kind == "type":
            key = result.name if result.kind == "instance" else self._pick(("builtins:int", "builtins:str"))
            return Node("name", class_name(key))
        if shape.kind == "exception":
            return form("$a('failed')", names=[class_name(f"builtins:{shape.name}")])
        if shape.kind != "callable":
            return literal(None)
        awaited = result.kind == "awaitable"
        result = result.of[0] if awaited else result
        if result.kind == "none":
            return standins.recording(awaited, "function")
        if shape.arity != 0 and not awaited and self._pick((True, False)):
            return form("lambda *args: bool(args[0])" if result.kind == "bool" else "lambda *args: args[0]")
        return standins.returning(self._value(result, depth + 2), awaited, "function")
