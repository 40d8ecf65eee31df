"""The shape of a parameter that has no hint, from its use, its name, its default and the docstring."""

import dataclasses
import datetime as dt
import io
import re
from collections import Counter
from decimal import Decimal
from pathlib import Path
from typing import Any

from probemark import tuning
from probemark.inputs.inference.codebase import Codebase
from probemark.inputs.inference.naming import KINDS_BY_WORD, kinds_by_name
from probemark.inputs.inference.usage import Usage
from probemark.inputs.recipes.literals import KINDS
from probemark.inputs.recipes.recipe import Guesswork, Node, Shape, literal
from probemark.inputs.recipes.shapes import ANY, OPEN_KINDS, options_of, shape_of, union, with_guesswork
from probemark.inputs.values.formats import words_of
from probemark.inputs.values.patterns import pattern_in
from probemark.inputs.values.untyped import MIXED

DEEPEST = 3
DATABASE_ROW = "sqlite3:Row"
CELL_KINDS = ("int", "float", "str", "bytes", "none")
ANY_CELL = [Shape(kind, guesswork=Guesswork.GUESSED) for kind in ("int", "str")]

# The kinds that each vote speaks for. These votes speak only for the kind of their own name.
OWN_KIND_VOTES = words_of("int float str bytes bool list tuple set dict iterator callable type path exception")
KINDS_BY_VOTE: dict[str, dict[str, float]] = {kind: {kind: 1.0} for kind in OWN_KIND_VOTES} | tuning.VOTE_WEIGHTS
# Ways of use that only some kinds support.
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
REFINABLE = ("list", "tuple", "set", "sequence", "iterable", "iterator", "dict", "callable")
FAMILIES = {  # One name for all the kinds that code can mostly use in place of one another.
    **dict.fromkeys(("int", "float", "decimal", "fraction"), "number"),
    **dict.fromkeys(("tuple", "record", "sequence", "iterable"), "list"),
    **dict.fromkeys(("keyed", "union"), "dict"),
}


class Guesser:
    """Turns the `Usage` of a value in one file into a shape."""

    def __init__(self, code: Codebase, file: str) -> None:
        self._code, self._file = code, file

    def shape(self, usage: Usage, stated: list[Shape], documented: list[str], depth: int = 0) -> Shape:
        """A weighted union of the guesses and of `stated`, which a default, a test or a caller shows to be meant."""
        topic = usage.names[0] if usage.names else ""
        hints = (self._code.hint(*reference) for reference in dict.fromkeys(usage.tested_types))
        tested = [option for hint in hints for option in options_of(hint)]
        stated = [self.refine(item, usage, depth) for item in (*stated, *tested) if item.kind not in ("any", "object")]
        if usage.votes["none"] and all(shape.kind != "none" for shape in stated):
            stated.append(Shape("none"))
        guesses = self._guesses(usage, documented, depth, is_polymorphic=bool(tested or usage.votes["duck"]))
        informed = any(shape.kind != "none" for shape in stated)
        if informed and not tested:
            # A guess that agrees with nothing that was stated is more likely wrong than new.
            families = {FAMILIES.get(shape.kind, shape.kind) for shape in stated}
            factor = tuning.GUESS_FACTORS["against stated"]
            for index, guess in enumerate(guesses):
                if FAMILIES.get(guess.kind, guess.kind) not in families:
                    guesses[index] = with_guesswork(guess, Guesswork.BLIND, guess.weight * factor)
        total, weights = sum(shape.weight for shape in guesses) or 1, tuning.GUESS_WEIGHTS
        options = [dataclasses.replace(shape, weight=shape.weight / total * weights["guessed"]) for shape in guesses]
        count = max(len(stated), 2)
        options += [dataclasses.replace(shape, weight=weights["stated"] * shape.weight / count) for shape in stated]
        if not guesses and not informed:
            unknown, guesswork = (ANY, Guesswork.GUESSED) if depth else (MIXED, Guesswork.BLIND)
            options.append(with_guesswork(unknown, guesswork, weights["nothing known"]))
        elif depth == 0 and tested:
            options.append(with_guesswork(MIXED, Guesswork.BLIND, weights["untested type"]))
        elif depth == 0:
            options.append(with_guesswork(MIXED, Guesswork.STRAY, weights["stray type"]))
        return Shape("union", tuple(options), topic=topic)

    def refine(self, shape: Shape, usage: Usage, depth: int = 0) -> Shape:
        """A hint's shape with what it leaves open filled in from use, as for `list`, `dict[str, Any]` or `Callable`."""
        if shape.kind == "union":
            return dataclasses.replace(shape, of=tuple(self.refine(option, usage, depth) for option in shape.of))
        if shape.kind in ("str", "bytes", "int", "float", "decimal") and not shape.bounds:
            known = tuple(node for node in self._compared_values(usage) if KINDS.get(type(node.value)) == shape.kind)
            return dataclasses.replace(shape, values=shape.values + known, patterns=self._patterns(usage))
        if shape.kind == "frame":
            return dataclasses.replace(shape, keys=tuple(usage.keys))
        if shape.name == DATABASE_ROW:
            return with_guesswork(self._database_row(usage, depth), shape.guesswork, shape.weight)
        is_open = not shape.of or shape.of[-1].kind in ("any", "object")
        if not is_open or shape.kind not in REFINABLE:
            return shape
        built = with_guesswork(self._shape_of_kind(shape.kind, usage, depth), shape.guesswork)
        if shape.kind == "dict" and built.kind == "dict" and shape.of and shape.of[0].kind not in OPEN_KINDS:
            built = dataclasses.replace(built, of=(shape.of[0], built.of[1]))
        arity = built.arity if shape.arity is None else shape.arity
        if shape.interface and built.kind == "union":
            options = (dataclasses.replace(option, interface=shape.interface) for option in built.of)
            built = dataclasses.replace(built, of=tuple(options))
        return dataclasses.replace(
            built, name=shape.name, arity=arity, values=shape.values, weight=shape.weight, interface=shape.interface
        )

    def _guesses(self, usage: Usage, documented: list[str], depth: int, is_polymorphic: bool) -> list[Shape]:
        """The weighted shapes that use, names and docstring suggest. `is_polymorphic`: the code tests what it got."""
        scores = _scores(usage, documented)
        referred = self._hinted_or_compared(usage)
        attributes = frozenset(name for name in usage.attributes if name != "__class__")
        if attributes:
            scores = self._by_attributes(attributes, scores, is_polymorphic)
        for vote, kinds in SUPPORTED_BY.items():
            if not is_polymorphic and usage.votes[vote] and any(kind in kinds.split() for kind in scores):
                scores = Counter({kind: score for kind, score in scores.items() if kind in kinds.split()})
        best, found = max(scores.values(), default=0), []
        for kind, score in scores.items():
            if score > 0 and (kind not in TABLE_ATTRIBUTES or self._has_tables()):
                guesswork = Guesswork.GUESSED if score >= best * tuning.PLAUSIBLE_SCORE_SHARE else Guesswork.BLIND
                found.append(with_guesswork(self._shape_of_kind(kind, usage, depth), guesswork, score))
        weight = max(best, 1) * tuning.GUESS_FACTORS["hinted or compared"]
        found += [dataclasses.replace(shape, weight=weight) for shape in referred]
        is_named_row = any("row" in words_of(name) for name in usage.names[:2])
        if usage.keys and is_named_row and not usage.votes["mutable"] and self._mentions(b"sqlite3.Row"):
            weight = tuning.OBJECT_GUESS_WEIGHTS["database row"]
            found.append(with_guesswork(self._database_row(usage, depth), Guesswork.GUESSED, weight))
        return found + self._objects(usage, attributes, depth, scores)

    def _has_tables(self) -> bool:
        """Whether the file mentions numpy or pandas."""
        return self._mentions(b"numpy") or self._mentions(b"pandas")

    def _mentions(self, word: bytes) -> bool:
        return word in (self._code.graph.version.read(self._file) or b"")

    def _database_row(self, usage: Usage, depth: int) -> Shape:
        """The shape of an `sqlite3.Row` with the columns that are read from it, by name or by position."""
        columns: dict[str, Usage | None] = dict(usage.keys)
        for position in range(len(columns), max([*usage.positions, 0]) + 1):
            columns[f"column{position}"] = usage.positions.get(position)
        cells = []
        for name, part in columns.items():
            guessed = options_of(self._part_shape(part, depth, name))
            cells.append(union(*([item for item in guessed if item.kind in CELL_KINDS] or ANY_CELL)))
        return Shape("row", tuple(cells), keys=tuple(columns))

    def _model_entries(self, usage: Usage, depth: int) -> Shape | None:
        """The shape of a dict that is fed to a model, from the model's fields and the keys that the code reads."""
        for (file, name), given in usage.fed_to:
            model = self._code.hint(file, name)
            info = self._code.class_info(model.name) if model.kind == "instance" else None
            parameters = info.constructor.parameters if info else ()
            fields = {item.alias or item.name: item for item in parameters if item.kind in ("either", "keyword")}
            parts = {key: item.hint or self._part_shape(Usage(), depth, key) for key, item in fields.items()}
            optional = {key for key, item in fields.items() if item.optional}
            if model.kind == "keyed":
                parts, optional = dict(zip(model.keys, model.of, strict=True)), set(model.optional)
            if parts:
                parts = {key: part for key, part in parts.items() if key not in given}
                others = {
                    key: self._part_shape(part, depth, key) for key, part in usage.keys.items() if key not in parts
                }
                parts, weight = parts | others, tuning.DICT_GUESS_WEIGHTS["model's fields"]
                keys = frozenset({*optional, *others})
                return Shape("keyed", tuple(parts.values()), keys=tuple(parts), optional=keys, weight=weight)
        return None

    def _by_attributes(self, attributes: frozenset[str], scores: Counter[str], is_polymorphic: bool) -> Counter[str]:
        """Scores for the kinds that have these attributes. Code that tests types may use each on another kind."""
        fitting = [kind for kind, known in ATTRIBUTES.items() if attributes <= known]
        fitting += [kind for kind, known in TABLE_ATTRIBUTES.items() if attributes & known and self._has_tables()]
        weights, rarity = tuning.EVIDENCE_WEIGHTS, tuning.RARE_KIND_FACTORS
        if is_polymorphic or not fitting:
            some = [kind for kind, known in ATTRIBUTES.items() if len(attributes & known) * 2 >= len(attributes)]
            found = Counter({kind: rarity.get(kind, 1) * weights["some attributes"] for kind in (*fitting, *some)})
            return scores + found if is_polymorphic else found
        return Counter({kind: (weights["all attributes"] + scores[kind]) * rarity.get(kind, 1) for kind in fitting})

    def _objects(self, usage: Usage, attributes: frozenset[str], depth: int, scores: Counter[str]) -> list[Shape]:
        """Shapes for the project's classes that fit, and a namespace. `scores` are those of the built-in kinds."""
        best = max(scores.values(), default=0)
        keys = self._code.classes_like(self._file, attributes, usage.names[:2]) if depth < DEEPEST else []
        weights, is_built_in = tuning.OBJECT_GUESS_WEIGHTS, best >= tuning.CONVINCING_SCORE
        total = tuning.GUESS_FACTORS["class beside built-in"] * best if is_built_in else weights["class"]
        found = [Shape("instance", name=key, guesswork=Guesswork.GUESSED, weight=total / len(keys)) for key in keys]
        # A collaborator's `get` or `flush` looks like that of a dict or a file. A text's methods are unmistakable.
        if attributes and not (is_built_in and scores["str"]) and depth < DEEPEST:
            names = sorted(name for name in attributes if not name.endswith("__"))
            parts = tuple(self._part_shape(usage.attributes[name], depth, name) for name in names)
            weight = weights["fallback" if is_built_in else "namespace beside class" if keys else "namespace"]
            namespace = Shape("namespace", parts, keys=tuple(names), guesswork=Guesswork.BLIND, weight=weight)
            found.append(dataclasses.replace(namespace, is_fallback=is_built_in))
        return found

    def _hinted_or_compared(self, usage: Usage) -> list[Shape]:
        """The shapes of the hinted parameters that the value is passed to, and of what it is compared with."""
        hinted = [self._code.hint(*reference) for reference in dict.fromkeys(usage.passed_as)]
        found = [with_guesswork(item, Guesswork.GUESSED) for item in hinted if item.kind not in OPEN_KINDS - {"number"}]
        by_kind: dict[str, list[Node]] = {}
        for value in self._compared_values(usage):
            by_kind.setdefault(shape.kind if (shape := shape_of(value)) else "choice", []).append(value)
        for kind, nodes in by_kind.items():
            if kind == "choice" or nodes[0].kind == "literal":
                found.append(Shape(kind, values=tuple(nodes), guesswork=Guesswork.GUESSED))
        return found

    def _compared_values(self, usage: Usage) -> list[Node]:
        """The literals and constants that the value is compared with, and the keys of tables that hold it."""
        values = [literal(value) for value in usage.literals if type(value) in KINDS and value is not None]
        values += self._constants(usage.compared_with)
        for table in self._constants(usage.looked_up_in):
            if table.kind in ("dict", "set", "list", "tuple"):
                values += [item.children[0] if item.kind == "pair" else item for item in table.children[:40]]
        return values

    def _constants(self, references: list[tuple[str, str]]) -> list[Node]:
        """The values that these names have at run time."""
        return [node for reference in dict.fromkeys(references) for node in self._code.constants(*reference)]

    def _patterns(self, usage: Usage) -> tuple[Any, ...]:
        """The parsed regular expressions that the value is matched against, or that describe its format."""
        constants = self._constants(usage.matched_by)
        return tuple(filter(None, (pattern_in(node) for node in (*constants, *map(literal, usage.patterns)))))

    def _part_shape(self, usage: Usage | None, depth: int, name: str = "") -> Shape:
        """The guessed shape of an item, an attribute or a result, which goes by `name` if one is given."""
        if usage is None or depth >= DEEPEST:
            return dataclasses.replace(ANY, guesswork=Guesswork.GUESSED)
        if name and name not in usage.names:
            usage.names.insert(0, name)
        return self.shape(usage, [], [], depth + 1)

    def _shape_of_kind(self, kind: str, usage: Usage, depth: int) -> Shape:
        """A shape of this kind, with the shapes of its parts guessed from how they are used."""
        element = usage.parts.get("element")
        if kind in ("str", "bytes"):
            return Shape(kind, patterns=self._patterns(usage))
        if kind == "callable":
            result = usage.parts.get("result", Usage())
            awaited, result = result.votes["awaitable"], result.parts.get("awaited", result)
            unused = set(+result.votes) == {"discarded"} and not result.attributes
            returns = Shape("none") if unused else self._part_shape(result, depth)
            returns = returns.of[0] if returns.kind == "union" and len(returns.of) == 1 else returns
            return Shape(kind, (Shape("awaitable", (returns,)) if awaited else returns,), arity=usage.arity)
        if kind == "dict" and (entries := self._model_entries(usage, depth)):
            return union(entries, Shape("dict", (Shape("str"), self._part_shape(usage.parts.get("value"), depth))))
        if kind == "dict" and usage.keys:
            parts = tuple(self._part_shape(part, depth, key) for key, part in usage.keys.items())
            optional = frozenset() if usage.votes["dict"] and "get" not in usage.attributes else frozenset(usage.keys)
            weight = tuning.DICT_GUESS_WEIGHTS["known keys"]
            keyed = Shape("keyed", parts, keys=tuple(usage.keys), optional=optional, weight=weight)
            return union(keyed, Shape("dict", (Shape("str"), self._part_shape(usage.parts.get("value"), depth))))
        if kind == "dict":
            keys = Shape("str")
            if element and element.votes["number"]:
                texts = Shape("str", weight=tuning.DICT_GUESS_WEIGHTS["str keys"])
                keys = union(texts, self._part_shape(element, depth))
            return Shape(kind, (keys, self._part_shape(usage.parts.get("value"), depth)))
        if kind == "record":
            size = max(2, max(usage.positions, default=1) + 1)
            return Shape(kind, tuple(self._part_shape(usage.positions.get(index), depth) for index in range(size)))
        if kind in ("list", "tuple", "set", "iterator", "iterable", "sequence", "async-iterator"):
            element = element or usage.parts.get("value") or Usage()
            element.votes.update(number=usage.votes["numbers"], str=usage.votes["texts"])
            plural = usage.names[0] if usage.names and usage.names[0].endswith("s") else ""
            return Shape(kind, (self._part_shape(element, depth, "" if plural in KINDS_BY_WORD else plural[:-1]),))
        if kind == "frame":
            return Shape(kind, keys=tuple(usage.keys))
        return Shape(kind, name="Exception" if kind == "exception" else "")


def _scores(usage: Usage, documented: list[str]) -> Counter[str]:
    """How strongly the votes, the docstring and the value's names speak for each kind."""
    scores: Counter[str] = Counter()
    weights = tuning.EVIDENCE_WEIGHTS
    for vote, count in usage.votes.items():
        for kind, weight in KINDS_BY_VOTE.get(vote, {}).items():
            scores[kind] += weight * min(count, tuning.MOST_EQUAL_VOTES)  # type: ignore[assignment]
    for vote in documented:
        kinds = KINDS_BY_VOTE.get(vote, {vote: 1})
        scores.update({kind: weights["docstring"] * weight for kind, weight in kinds.items()})
    for rank, name in enumerate(dict.fromkeys(usage.names[:4])):
        scores.update(dict.fromkeys(kinds_by_name(name), weights["own name" if rank == 0 else "other name"]))
    if usage.votes["tested"] and not scores:
        scores["bool"] = 1
    return scores
