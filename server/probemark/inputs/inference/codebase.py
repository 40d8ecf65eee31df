"""Answers questions about the code around a target, from its source and from the live baseline."""

import ast
import functools
from collections.abc import Callable
from typing import Any, Protocol

from probemark.analysis.edits import NEW, OLD, Edits
from probemark.analysis.graph import Link, Symbol
from probemark.analysis.mentions import mentions_of
from probemark.inputs.inference.matches import Pattern, patterns_of
from probemark.inputs.inference.sources import SourceSearch
from probemark.inputs.inference.world_values import WorldValues
from probemark.inputs.recipes.literals import read_value
from probemark.inputs.recipes.recipe import ClassInfo, Guesswork, Name, Node, Shape, Signature, class_name
from probemark.inputs.recipes.shapes import ANY, read_class, read_shape, read_signature, with_guesswork
from probemark.inputs.values.formats import words_of
from probemark.source.outline import Unit, is_private


class Runtime(Protocol):
    """A version's imported code, which can be asked to describe a target, a class, a hint or some values."""

    def describe(self, about: str, module: str, name: Any) -> Any: ...


class Codebase:
    def __init__(self, edits: Edits, runtimes: list[Runtime], is_importable: Callable[[str], bool]) -> None:
        """`runtimes` holds the baseline and, in a comparison, the edited version."""
        self.edits, self.graph, self.is_importable = edits, edits.graphs[OLD], is_importable
        self.sources = SourceSearch(self.graph, is_importable)
        self.home = ""  # The target's file.
        self.subject: tuple[Symbol, Unit] | None = None  # The target, if it is a function.
        self.own_attributes_read: set[str] = set()  # By the target's code, from its receiver.
        self.attributes_read: set[str] = set()  # By the target's code, from any object.
        self.world = WorldValues()
        self.is_pair = len(runtimes) > 1
        self._runtimes = runtimes
        self.class_info = functools.cache(self._class_info)
        self.signature = functools.cache(self._signature)

    def focus(self, target: Symbol) -> None:
        """Sets the target, and finds the attributes that it and its nearest callees read."""
        definition = self.graph.definition(target)
        self.home = target.file
        self.subject = (target, definition) if definition and definition.kind == "function" else None
        units = (unit for symbol in self.graph.nearest([target], 8, Link.SURE) for unit in self.graph.units(symbol))
        mentions = [found for unit in units if unit.kind == "function" for found in mentions_of(unit).found]
        self.own_attributes_read = {found.chain[0] for found in mentions if found.kind == "own"}
        self.attributes_read = {found.chain[0] for found in mentions if found.kind in ("own", "attribute")}

    def subject_name(self) -> str:
        return self.subject[0].member if self.subject else ""

    def module_of(self, file: str) -> str:
        return self.graph.version.placement(file).module

    def _signature(self, name: Name) -> Signature | None:
        described = self._runtimes[OLD].describe("target", *name)
        return read_signature(described) if described else None

    def _class_info(self, key: str) -> ClassInfo | None:
        described = self._runtimes[OLD].describe("class", *class_name(key))
        return read_class(described) if described else None

    def source_of(self, signature: Signature) -> tuple[Symbol, Unit] | None:
        """The symbol and the definition behind a signature, if its source is in the project."""
        version = self.graph.version
        file = version.name_of(signature.source[0]) if signature.source else ".."
        outline = version.outline(file) if not file.startswith("..") and "site-packages" not in file else None
        found = outline.function_at(signature.source[1]) if outline and signature.source else None
        return (Symbol(file, found[0]), found[1]) if found else None

    def hint(self, file: str, expression: str) -> Shape:
        """The shape of a type expression, evaluated in the baseline's `file`. `ANY` if it cannot be evaluated."""
        is_readable = self.graph.version.outline(file)
        described = self._runtimes[OLD].describe("hint", self.module_of(file), expression) if is_readable else None
        return read_shape(described) if described else ANY

    def new_hint(self, source: tuple[Symbol, Unit], name: str) -> Shape | None:
        """The hint of a parameter in the edited version, which says what the parameter was meant to be all along."""
        counterpart = self.edits.counterpart(OLD, source[0])
        unit = self.edits.graphs[NEW].definition(counterpart)
        parameters = ast.walk(unit.node.args) if unit and unit.kind == "function" and len(self._runtimes) > 1 else ()
        hint = next((item.annotation for item in parameters if isinstance(item, ast.arg) and item.arg == name), None)
        module = self.edits.graphs[NEW].version.placement(counterpart.file).module if hint else ""
        described = self._runtimes[NEW].describe("hint", module, ast.unparse(hint)) if hint else None
        if not described or described["kind"] in ("any", "object"):
            return None
        return with_guesswork(read_shape(described), Guesswork.GUESSED)

    def constants(self, file: str, dotted: str) -> list[Node]:
        """The values of a dotted name in `file`: in the baseline and, if it was edited, in the new version."""
        symbol = self.graph.resolve(file, tuple(dotted.split("."))) or Symbol(file, dotted)
        if not self.graph.units(Symbol(file, dotted.partition(".")[0])):
            return []
        found, new_file = [], self.edits.counterpart(OLD, Symbol(file, "")).file
        for side, runtime in enumerate(self._runtimes if self.edits.is_edited(OLD, symbol) else self._runtimes[:1]):
            module = self.edits.graphs[side].version.placement((file, new_file)[side]).module
            found += [read_value(value) for *_, value in runtime.describe("values", module, [[module, dotted]]) or ()]
        return list(filter(None, found))

    def classes_like(self, file: str, attributes: frozenset[str], names: list[str]) -> list[str]:
        """The keys of the project's classes that best fit a parameter with these attributes and names."""
        wanted = {"".join(words_of(name)) for name in names} - {""}
        scored: list[tuple[float, int, str]] = []
        for symbol in self.sources.classes(file):
            known, words = self.sources.attributes(symbol), words_of(symbol.member)
            named = "".join(words) in wanted or (bool(attributes) and bool(words) and words[-1] in wanted)
            share = len(attributes & known) / len(attributes) if attributes else 0
            if share >= 0.75 or (named and (share > 0 or not attributes)):
                score = share + 1 if named else share
                scored.append((-score, len(scored), f"{self.module_of(symbol.file)}:{symbol.name}"))
        return [key for score, _, key in sorted(scored)[:3] if score <= min(scored)[0] + 0.3]

    @functools.cached_property
    def patterns_at_home(self) -> tuple[list[Pattern], list[Pattern]]:
        """The regular expressions in the target's file: those that it is the replacement for, and all of them."""
        outline = self.graph.version.outline(self.home)
        return patterns_of(outline.tree, self.subject[0].member if self.subject else "") if outline else ([], [])

    def nearby_classes(self) -> list[Name]:
        """The first few public classes that the target's file can see."""
        classes = self.sources.classes(self.home)[:12]
        return [Name(self.module_of(symbol.file), symbol.name) for symbol in classes if not is_private(symbol.name)]
