"""The shape of a parameter that has no hint, from its use, its name, its default and the docstring."""

from __future__ import annotations

import dataclasses
import datetime as dt
import io
import re
from collections import Counter
from decimal import Decimal
from pathlib import Path
from typing import Any, Protocol

from probemark.inputs.inference.naming import KINDS_BY_WORD, kinds_by_name
from probemark.inputs.inference.usage import Usage
from probemark.inputs.recipes.literals import KINDS
from probemark.inputs.recipes.recipe import Guesswork, Node, Shape, literal
from probemark.inputs.recipes.shapes import ANY, MIXED, OPEN_KINDS, options_of, shape_of, union, with_guesswork
from probemark.inputs.values.formats import words_of
from probemark.inputs.values.patterns import pattern_in

DEEPEST = 3

# What a vote is evidence for.
MEANINGS: dict[str, dict[str, float]] = {
    "number": {"int": 1, "float": 0.6}, "numbers": {"list": 1}, "texts": {"list": 1},
    "convertible": {"int": 0.6, "float": 0.5, "str": 0.4}, "ordered": {"int": 0.4, "float": 0.15},
    "addable": {"int": 0.5, "str": 0.15, "float": 0.1}, "bits": {"int": 0.6, "set": 0.4},
    "iterable": {"list": 1, "str": 0.12, "iterator": 0.12, "tuple": 0.1},
    "sized": {"list": 0.7, "str": 0.4, "tuple": 0.1}, "indexed": {"dict": 0.6, "list": 0.5},
    "container": {"list": 0.5, "dict": 0.5, "set": 0.2, "str": 0.2}, "unpacked": {"record": 3},
    "key": {"str": 0.4, "int": 0.3}, "shown": {"str": 0.2, "int": 0.1}, "moment": {"date": 0.5, "datetime": 0.7},
    "filename": {"filename": 1, "str": 0.2},
    **{kind: {kind: 1} for kind in words_of("int float str bytes bool list tuple set dict iterator callable type")},
    "path": {"path": 1}, "exception": {"exception": 1},
    "async-iterator": {"async-iterator": 2},
}  # fmt: skip
# A vote that only some kinds can honour.
SUPPORTED_BY = {
    "iterable": "list tuple set dict str bytes iterator record keyed range textio instance",
    "sized": "list tuple set dict str bytes record keyed range instance",
    "number": "int float decimal fraction timedelta date datetime instance choice bool",
    "mutable": "list dict keyed instance", "callable": "callable type instance",
}  # fmt: skip
ATTRIBUTES = {
    kind: frozenset(dir(example))
    for kind, example in {
        "str": str, "list": list, "dict": dict, "set": set, "bytes": bytes, "int": int, "float": float, "date": dt.date,
        "datetime": dt.datetime, "timedelta": dt.timedelta, "decimal": Decimal, "pattern": re.Pattern,
        "match": re.Match,
        "path": Path, "textio": io.StringIO, "binaryio": io.BytesIO, "tzinfo": dt.tzinfo, "slice": slice,
        "callable": lambda: None, "type": type, "exception": Exception,
    }.items()
}  # fmt: skip
TABLE_ATTRIBUTES = {
    "ndarray": {"shape", "dtype", "ndim", "reshape", "astype", "flatten", "ravel"},
    "frame": {"columns", "iloc", "loc", "groupby", "dropna", "fillna", "iterrows", "sort_values"},
}
LESS_COMMON = {"bytes": 0.2, "binaryio": 0.4, "set": 0.5, "path": 0.5, "decimal": 0.5, "type": 0.5}


class Knowledge(Protocol):
    def hint(self, file: str, expression: str) -> Shape: ...
    def constants(self, file: str, dotted: str) -> list[Node]: ...
    def classes_like(self, file: str, attributes: frozenset[str], names: list[str]) -> list[str]: ...
    def imports(self, file: str, library: str) -> bool: ...


class Guesser:
    def __init__(self, knowledge: Knowledge, file: str) -> None:
        self._knowledge, self._file = knowledge, file

    def shape(self, usage: Usage, stated: list[Shape], documented: list[str], depth: int = 0) -> Shape:
        """`stated` holds what a default, a test or a caller shows to be meant."""
        topic = usage.names[0] if usage.names else ""
        tested = [
            option for place in dict.fromkeys(usage.tested_types) for option in options_of(self._knowledge.hint(*place))
        ]
        stated = [
            self.refine(shape, usage, depth) for shape in (*stated, *tested) if shape.kind not in ("any", "object")
        ]
        stated += [Shape("none")] * bool(usage.votes["none"] and all(shape.kind != "none" for shape in stated))
        guesses = self._guesses(usage, documented, depth, partial=bool(tested or usage.votes["duck"]))
        informed = any(shape.kind != "none" for shape in stated)
        if informed and not tested:
            # A guess that agrees with nothing that was stated is more likely wrong than new.
            kinds = {_family(shape.kind) for shape in stated}
            guesses = [
                item if _family(item.kind) in kinds else with_guesswork(item, Guesswork.BLIND, item.weight / 2)
                for item in guesses
            ]
        total = sum(shape.weight for shape in guesses) or 1
        options = [dataclasses.replace(shape, weight=shape.weight / total * 4) for shape in guesses]
        options += [dataclasses.replace(shape, weight=4 * shape.weight / max(len(stated), 2)) for shape in stated]
        if not options or not (guesses or informed):
            options.append(
                dataclasses.replace(ANY, weight=8, guesswork=Guesswork.GUESSED)
                if depth
                else with_guesswork(MIXED, Guesswork.BLIND, 8)
            )
        elif depth == 0:
            options.append(
                with_guesswork(MIXED, Guesswork.BLIND if tested else Guesswork.STRAY, 1.5 if tested else 0.5)
            )
        return dataclasses.replace(union(*options), topic=topic)

    def refine(self, shape: Shape, usage: Usage, depth: int = 0) -> Shape:
        """Fill the parts that a hint leaves open: `list`, `dict[str, Any]`, `Callable`."""
        if shape.kind == "union":
            return dataclasses.replace(shape, of=tuple(self.refine(option, usage, depth) for option in shape.of))
        if shape.kind in ("str", "bytes", "int", "float", "decimal") and not shape.bounds:
            known = tuple(node for node in self._compared_values(usage) if KINDS.get(type(node.value)) == shape.kind)
            return dataclasses.replace(shape, values=shape.values + known, patterns=self._patterns(usage))
        if shape.kind == "frame":
            return dataclasses.replace(shape, keys=tuple(usage.keys))
        is_open = not shape.of or shape.of[-1].kind in ("any", "object")
        if not is_open or shape.kind not in (
            "list",
            "tuple",
            "set",
            "sequence",
            "iterable",
            "iterator",
            "dict",
            "callable",
        ):
            return shape
        built = with_guesswork(self._build(shape.kind, usage, depth), shape.guesswork)
        if shape.kind == "dict" and built.kind == "dict" and shape.of and shape.of[0].kind not in OPEN_KINDS:
            built = dataclasses.replace(built, of=(shape.of[0], built.of[1]))
        arity = built.arity if shape.arity is None else shape.arity
        return dataclasses.replace(built, name=shape.name, arity=arity, values=shape.values, weight=shape.weight)

    def _guesses(self, usage: Usage, documented: list[str], depth: int, partial: bool) -> list[Shape]:
        scores: Counter[str] = Counter()
        for vote, count in usage.votes.items():
            for kind, weight in MEANINGS.get(vote, {}).items():
                scores[kind] += weight * min(count, 4)  # type: ignore[assignment]
        for kind in documented:
            scores.update({name: 3 * weight for name, weight in MEANINGS.get(kind, {kind: 1}).items()})
        for rank, name in enumerate(dict.fromkeys(usage.names[:4])):
            scores.update(dict.fromkeys(kinds_by_name(name), 1.5 if rank == 0 else 0.5))
        if usage.votes["tested"] and not scores:
            scores["bool"] = 1
        ready = self._from_elsewhere(usage)
        attributes = frozenset(name for name in usage.attributes if name != "__class__")
        if attributes:
            scores = self._having(attributes, scores, partial)
        for vote, kinds in SUPPORTED_BY.items() if not partial else ():
            if usage.votes[vote] and any(kind in kinds.split() for kind in scores):
                scores = Counter({kind: score for kind, score in scores.items() if kind in kinds.split()})
        best = max(scores.values(), default=0)
        found = [
            with_guesswork(
                self._build(kind, usage, depth), Guesswork.GUESSED if score >= best * 0.35 else Guesswork.BLIND, score
            )
            for kind, score in scores.items()
            if score > 0 and (kind not in TABLE_ATTRIBUTES or self._has_tables())
        ]
        return (
            found
            + [dataclasses.replace(shape, weight=max(best, 1) * 2) for shape in ready]
            + self._objects(usage, attributes, depth, best)
        )

    def _has_tables(self) -> bool:
        return any(self._knowledge.imports(self._file, library) for library in ("numpy", "pandas"))

    def _having(self, attributes: frozenset[str], scores: Counter[str], partial: bool) -> Counter[str]:
        """The kinds that have these attributes. A function that tests types may use each on another kind."""
        fitting = [kind for kind, known in ATTRIBUTES.items() if attributes <= known]
        fitting += [kind for kind, known in TABLE_ATTRIBUTES.items() if attributes & known and self._has_tables()]
        if partial or not fitting:
            some = [kind for kind, known in ATTRIBUTES.items() if len(attributes & known) * 2 >= len(attributes)]
            kept = scores if partial else Counter()
            return kept + Counter(
                {
                    kind: LESS_COMMON.get(kind, 1) * 0.5
                    for kind in {*fitting, *some}
                    if kind in ATTRIBUTES or kind in fitting
                }
            )
        return Counter({kind: (2 + scores[kind]) * LESS_COMMON.get(kind, 1) for kind in fitting})

    def _objects(self, usage: Usage, attributes: frozenset[str], depth: int, best: float) -> list[Shape]:
        keys = self._knowledge.classes_like(self._file, attributes, usage.names[:2]) if depth < DEEPEST else []
        weight = (0.7 * best if best >= 2 else 4) / max(len(keys), 1)
        found = [Shape("instance", name=key, guesswork=Guesswork.GUESSED, weight=weight) for key in keys]
        if attributes and best < 2 and depth < DEEPEST:
            names = sorted(name for name in attributes if not name.endswith("__"))
            parts = tuple(self._inner(usage.attributes[name], depth, name) for name in names)
            found.append(
                Shape("namespace", parts, keys=tuple(names), guesswork=Guesswork.BLIND, weight=1 if keys else 4)
            )
        return found

    def _from_elsewhere(self, usage: Usage) -> list[Shape]:
        hinted = [self._knowledge.hint(*place) for place in dict.fromkeys(usage.passed_as)]
        found = [
            with_guesswork(shape, Guesswork.GUESSED) for shape in hinted if shape.kind not in OPEN_KINDS - {"number"}
        ]
        values = self._compared_values(usage)
        by_kind: dict[str, list[Node]] = {}
        for value in values:
            by_kind.setdefault(shape.kind if (shape := shape_of(value)) else "choice", []).append(value)
        scalars = {kind: nodes for kind, nodes in by_kind.items() if kind == "choice" or nodes[0].kind == "literal"}
        return found + [
            Shape(kind, values=tuple(nodes), guesswork=Guesswork.GUESSED) for kind, nodes in scalars.items()
        ]

    def _compared_values(self, usage: Usage) -> list[Node]:
        values = [literal(value) for value in usage.literals if type(value) in KINDS and value is not None]
        values += self._constants(usage.alike)
        for table in self._constants(usage.looked_up_in):
            if table.kind in ("dict", "set", "list", "tuple"):
                values += [item.children[0] if item.kind == "pair" else item for item in table.children[:40]]
        return values

    def _constants(self, places: list[tuple[str, str]]) -> list[Node]:
        return [node for place in dict.fromkeys(places) for node in self._knowledge.constants(*place)]

    def _patterns(self, usage: Usage) -> tuple[Any, ...]:
        constants = self._constants(usage.matched_by)
        return tuple(filter(None, (pattern_in(node) for node in (*constants, *map(literal, usage.patterns)))))

    def _inner(self, usage: Usage | None, depth: int, name: str = "") -> Shape:
        if usage is None or depth >= DEEPEST:
            return dataclasses.replace(ANY, guesswork=Guesswork.GUESSED)
        if name and name not in usage.names:
            usage.names.insert(0, name)
        return self.shape(usage, [], [], depth + 1)

    def _build(self, kind: str, usage: Usage, depth: int) -> Shape:
        element = usage.parts.get("element")
        if kind in ("str", "bytes"):
            return Shape(kind, patterns=self._patterns(usage))
        if kind == "callable":
            result = usage.parts.get("result", Usage())
            awaited, result = result.votes["awaitable"], result.parts.get("awaited", result)
            unused = set(+result.votes) == {"discarded"} and not result.attributes
            returns = Shape("none") if unused else self._inner(result, depth)
            returns = returns.of[0] if returns.kind == "union" and len(returns.of) == 1 else returns
            return Shape(kind, (Shape("awaitable", (returns,)) if awaited else returns,), arity=usage.arity)
        if kind == "dict" and usage.keys:
            parts = tuple(self._inner(part, depth, key) for key, part in usage.keys.items())
            required = frozenset() if usage.votes["dict"] and "get" not in usage.attributes else frozenset(usage.keys)
            keyed = Shape("keyed", parts, keys=tuple(usage.keys), optional=required, weight=5)
            return union(keyed, Shape("dict", (Shape("str"), self._inner(usage.parts.get("value"), depth))))
        if kind == "dict":
            keys = (
                union(Shape("str", weight=3), self._inner(element, depth))
                if element and element.votes["number"]
                else Shape("str")
            )
            return Shape(kind, (keys, self._inner(usage.parts.get("value"), depth)))
        if kind == "record":
            size = max(2, max(usage.positions, default=1) + 1)
            return Shape(kind, tuple(self._inner(usage.positions.get(index), depth) for index in range(size)))
        if kind in ("list", "tuple", "set", "iterator", "iterable", "sequence", "async-iterator"):
            element = element or usage.parts.get("value") or Usage()
            element.votes.update(number=usage.votes["numbers"], str=usage.votes["texts"])
            plural = usage.names[0] if usage.names and usage.names[0].endswith("s") else ""
            return Shape(kind, (self._inner(element, depth, "" if plural in KINDS_BY_WORD else plural[:-1]),))
        return Shape(kind, keys=tuple(usage.keys) if kind == "frame" else (), name="Exception" * (kind == "exception"))


def _family(kind: str) -> str:
    if kind in ("int", "float", "decimal", "fraction", "number"):
        return "number"
    return (
        "list"
        if kind in ("tuple", "record", "sequence", "iterable")
        else "dict"
        if kind in ("keyed", "union")
        else kind
    )
