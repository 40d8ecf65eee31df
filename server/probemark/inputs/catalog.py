"""All that is known about how a target's code is called: from the live baseline, its source, its docs and its tests."""

from __future__ import annotations

import ast
import dataclasses
import functools
import re
from collections.abc import Callable, Iterable
from typing import Any, Protocol

from probemark.inputs.closures import returned_chains
from probemark.inputs.formats import words_of
from probemark.inputs.guess import Guesser, documented_kinds
from probemark.inputs.literals import read_value
from probemark.inputs.mining import Call, Miner, doctest_statements
from probemark.inputs.palette import NEARBY, OWN, Palette
from probemark.inputs.recipe import ClassInfo, Name, Node, Parameter, Shape, Signature, Trust, class_name
from probemark.inputs.render import OPERATORS, render_value
from probemark.inputs.shapes import (
    ANY,
    ELEMENTS,
    MIXED,
    adopt,
    options_of,
    read_class,
    read_shape,
    read_signature,
    shape_of,
    union,
    with_trust,
)
from probemark.inputs.sources import Sources
from probemark.inputs.usage import Usage, read_usage
from probemark.project.edits import NEW, OLD, Edits
from probemark.project.graph import Link, Symbol
from probemark.project.mentions import mentions_of
from probemark.project.outline import Unit, is_private

MOST_EXAMPLES = 80
MOST_MINED_CLASSES = 4
HISTORY_DUNDERS = frozenset({"__setitem__", "__delitem__", "__next__", "__call__", "__iadd__", "__ior__", "__enter__"})
UNCALLED_DUNDERS = frozenset(
    {"__getattr__", "__getattribute__", "__setattr__", "__delattr__", "__hash__", "__sizeof__"}
)

Arguments = tuple[Node | None, ...]


class Runtime(Protocol):
    def describe(self, about: str, module: str, name: Any) -> Any: ...


class Catalog:
    def __init__(self, edits: Edits, runtimes: list[Runtime], is_importable: Callable[[str], bool]) -> None:
        """`runtimes` holds the baseline and, in a comparison, the edited version."""
        self.palette = Palette()
        self.edits = edits
        self.attributes_in_play: set[str] = set()  # Those that the target's code reads from its receiver.
        self.attributes_read: set[str] = set()  # From anything.
        self.subject: tuple[Symbol, Unit] | None = None
        self._graph = edits.graphs[OLD]
        self._runtimes = runtimes
        self._is_importable = is_importable
        self._sources = Sources(self._graph, is_importable)
        self._mining = False
        self._subjects: set[str] = set()
        self._classes_left = MOST_MINED_CLASSES
        self._given: list[Call] = []
        self._home = ""
        self._forwarding: set[Signature] = set()
        self._slots: dict[Signature, tuple[Shape, ...]] = {}
        self._calls: dict[Signature, list[Arguments]] = {}
        # These hold no results across targets, so they are cached per catalog.
        self.class_info = functools.cache(self._class_info)
        self.signature = functools.cache(self._signature)
        self._changes = functools.cache(self._chance_of_change)
        self.assignable = functools.cache(self._assignable)
        self.steps = functools.cache(self._steps)
        self.factories = functools.cache(self._factories)
        self.instances = functools.cache(self._instances)
        self._mined = functools.cache(self._mine)
        self._read_place = functools.cache(self._read)

    def focus(self, target: Symbol, subjects: set[str], examples: Iterable[str], mining: bool) -> None:
        """Name the target and the user's own examples. `mining` of tests and callers is too slow for a first answer."""
        self._home, self._subjects, self._mining = target.file, subjects, mining
        unit = self._graph.definition(target)
        self.subject = (target, unit) if unit and unit.kind == "function" else None
        units = (unit for symbol in self._graph.nearest([target], 8, Link.SURE) for unit in self._graph.units(symbol))
        mentions = [found for unit in units if unit.kind == "function" for found in mentions_of(unit).found]
        self.attributes_in_play = {found.chain[0] for found in mentions if found.kind == "own"}
        self.attributes_read = {found.chain[0] for found in mentions if found.kind in ("own", "attribute")}
        for example in examples:
            miner = self.miner(target.file)
            miner.read(ast.parse(example).body)
            self._given += miner.calls

    def miner(self, file: str) -> Miner:
        return Miner(self._graph, file, self._is_importable, self._bind)

    def module_of(self, file: str) -> str:
        return self._graph.version.placement(file).module

    def _signature(self, name: Name) -> Signature | None:
        described = self._runtimes[OLD].describe("target", *name)
        return read_signature(described) if described else None

    def _class_info(self, key: str) -> ClassInfo | None:
        described = self._runtimes[OLD].describe("class", *class_name(key))
        return read_class(described) if described else None

    def source_of(self, signature: Signature) -> tuple[Symbol, Unit] | None:
        version = self._graph.version
        file = version.name_of(signature.source[0]) if signature.source else ".."
        outline = version.outline(file) if not file.startswith("..") and "site-packages" not in file else None
        found = outline.function_at(signature.source[1]) if outline and signature.source else None
        return (Symbol(file, found[0]), found[1]) if found else None

    def slots(self, signature: Signature) -> tuple[Shape, ...]:
        """What each parameter can be given."""
        if signature not in self._slots:
            examples = self._fitting_calls(signature)
            columns = [[row[index] for row in examples] for index in range(len(signature.parameters))]
            known = [[node for node in column if node and node.kind != "omit"] for column in columns]
            self._slots[signature] = tuple(
                self._slot(signature, *both) for both in zip(signature.parameters, known, strict=True)
            )
        return self._slots[signature]

    def calls(self, signature: Signature) -> list[Arguments]:
        if signature not in self._calls:
            slots = self.slots(signature)
            rows = self._fitting_calls(signature)
            self._calls[signature] = [
                tuple(node and adopt(node, slot) for node, slot in zip(row, slots, strict=True)) for row in rows
            ]
        return self._calls[signature]

    def method_calls(self, signature: Signature) -> list[tuple[Node, Arguments]]:
        """Examples that also say how the receiver was made."""
        slots, found = self.slots(signature), []
        for call in self._mined(signature.member):
            arguments = call.arguments_for(signature)
            if call.receiver and arguments is not None and self._is_a(call.receiver, signature.owner):
                found.append(
                    (
                        call.receiver,
                        tuple(node and adopt(node, slot) for node, slot in zip(arguments, slots, strict=True)),
                    )
                )
        return found[:MOST_EXAMPLES]

    def _fitting_calls(self, signature: Signature) -> list[Arguments]:
        found: dict[Any, Arguments] = {}
        for call in self._mined(signature.member) if signature.parameters else ():
            if signature.needs_receiver:
                meant = call.callee is None and (call.receiver is None or self._is_a(call.receiver, signature.owner))
                meant = meant and (
                    call.receiver is not None or not any(hasattr(kind, call.member) for kind in (dict, list, str, set))
                )
            else:
                meant = call.callee == signature.name or (call.callee is None and call.receiver is None)
            arguments = call.arguments_for(signature) if meant else None
            if arguments and any(
                node and node.kind != "omit" and (node.children or "star" not in node.kind) for node in arguments
            ):
                found.setdefault(
                    tuple(node and node.kind != "omit" and _identity(node) for node in arguments), arguments
                )
        rows = list(found.values())
        return rows if len(rows) <= MOST_EXAMPLES else rows[:20] + rows[20 :: len(rows) // (MOST_EXAMPLES - 20) + 1]

    def _is_a(self, node: Node, key: str) -> bool:
        made, info = shape_of(node), self.class_info(key)
        return bool(made and info and (made.name == key or made.name in info.subclasses))

    def _instances(self, info: ClassInfo) -> list[Node]:
        """Objects of this class that tests and docs build, some with a history."""
        calls = [call for member in info.members[:40] for call in self._sources.seen_calls.get(member.member, ())]
        built = {
            _identity(call.receiver): call.receiver
            for call in calls
            if call.receiver and self._is_a(call.receiver, info.key)
        }
        return [self.adopted(node) for node in list(built.values())[:MOST_EXAMPLES]]

    def adopted(self, node: Node) -> Node:
        """A mined object whose arguments know their slots, so that they can be varied."""
        if node.kind == "object":
            made = shape_of(node)
            return Node("object", self.class_info(made.name) if made else None, tuple(map(self.adopted, node.children)))
        if node.kind == "call":
            return node.having([adopt(*both) for both in zip(node.children, self.slots(node.value), strict=True)])
        return node

    def _mine(self, member: str) -> list[Call]:
        calls = [call for call in self._given if call.member == member]
        # Tests and callers are read for the target and for the first few classes; the rest gets by with docstrings.
        everywhere = self._mining and (member in self._subjects or (member[:1].isupper() and self._classes_left > 0))
        self._classes_left -= everywhere and member not in self._subjects
        for place in self._sources.places(self._home, member, everywhere):
            calls += self._read_place(place).get(member, ())
        return calls

    def _read(self, place: Any) -> dict[str, list[Call]]:
        miner, found = self.miner(place.file), {}  # type: ignore[var-annotated]
        if isinstance(place.code, str):
            miner.read(doctest_statements(place.code))
        else:
            miner.read_function(place.code, list(place.preparation))
        for call in miner.calls:
            found.setdefault(call.member, []).append(call)
            self._sources.seen_calls.setdefault(call.member, []).append(call)
            for node in filter(None, call.positional[:2]):
                self.palette.add_example(node, OWN if isinstance(place.code, str) else NEARBY)
        return found

    def _bind(self, call: Call) -> Node | None:
        if call.callee is not None:
            is_ours = self._graph.module_file(self._home, 0, call.callee.module) is not None
            signature = self.signature(call.callee) if is_ours and call.member[:1].isupper() else None
            signature = (
                signature and dataclasses.replace(signature, role="constructor")
                if signature and signature.role == "class"
                else None
            )
            info = self.class_info(signature.owner) if signature else None
            signature = info.constructor if info else None
        else:
            made = shape_of(call.receiver) if call.receiver else None
            info = self.class_info(made.name) if made and made.kind == "instance" else None
            members = (item for item in (info.members if info else ()) if item.role == "method")
            signature = next((item for item in members if item.member == call.member), None)
        arguments = call.arguments_for(signature) if signature else None
        return (
            None if arguments is None or None in arguments else Node("call", signature, tuple(filter(None, arguments)))
        )

    def _slot(self, signature: Signature, parameter: Parameter, examples: list[Node]) -> Shape:
        source = self.source_of(signature)
        given_keywords = examples
        if parameter.variadic:
            examples = [
                item.children[1] if item.kind == "pair" else item for node in examples for item in node.children
            ]
        hint = parameter.hint if parameter.hint and parameter.hint.kind not in ("any", "object") else None
        needs_usage = hint is None or parameter.kind == "varkw" or _gains_from_usage(hint)
        usage = self._usage(source, parameter.name) if needs_usage else Usage()
        if signature.role == "setter" and source is None:
            usage = self._usage(self.subject, f"self.{parameter.name}")
        guesser = Guesser(self, source[0].file if source else self._home)
        given = usage
        if parameter.variadic:
            given = usage.part("value" if parameter.kind == "varkw" else "element")
            given.names.insert(0, parameter.name.removesuffix("s") if parameter.name not in ("args", "kwargs") else "")
        if (
            hint is None
            and source
            and not parameter.variadic
            and not examples
            and len(re.findall(rf"\b{parameter.name}\b", source[1].text)) == 1
        ):
            hint = (
                Shape("none") if not self.edits.is_edited(OLD, source[0]) or usage == Usage(names=usage.names) else None
            )  # It is never read.
        hint = hint or (self._new_hint(source, parameter.name) if source and parameter.hint is None else None)
        shape = (
            guesser.refine(hint, given)
            if hint
            else guesser.shape(
                given, self._stated(signature, parameter, examples), self._documented(source, parameter.name)
            )
        )
        if (
            hint
            and parameter.default_shape
            and parameter.default_shape.kind == "none"
            and all(item.kind != "none" for item in options_of(hint))
        ):
            shape = union(shape, Shape("none"))
        if hint and (signature.member, 1) in OPERATORS and signature.member not in ("__getitem__", "__contains__"):
            shape = union(shape, with_trust(MIXED, Trust.BLIND, 0.25))  # Python tries an operator on any pair.
        elif (
            hint
            and source
            and re.search(rf"isinstance\({parameter.name}\b|except .*(Type|Attribute)Error", source[1].text)
        ):
            shape = union(shape, with_trust(MIXED, Trust.STRAY, 0.08))  # The code is ready for more than its hint says.
        if signature.member in ("__eq__", "__ne__"):
            shape = union(dataclasses.replace(shape, weight=12), *map(Shape, ("none", "int", "str")))
        if shape.kind == "choice":
            shape = union(shape)
        known = [*examples, *([parameter.default] if parameter.default and hint is None else [])]
        shape = dataclasses.replace(shape, topic=parameter.name, values=tuple(adopt(node, shape) for node in known))
        if parameter.kind == "varargs":
            return Shape("star", (shape,), bounds=(("max_length", 4),))
        if parameter.kind == "varkw":
            named = {name: guesser.shape(part, [], [], 1) for name, part in usage.keys.items()} | self._forwarded(usage)
            named |= {
                entry.children[0].value: shape
                for node in given_keywords
                for entry in node.children
                if entry.children[0].value not in named
            }
            named = named or dict.fromkeys(("a", "b"), with_trust(shape, Trust.GUESSED))
            return Shape(
                "starstar",
                tuple(named.values()),
                keys=tuple(named),
                optional=frozenset(named),
                bounds=(("max_length", 3),),
            )
        return shape

    def closures(self, signature: Signature) -> list[list[list[Shape]]]:
        """For each chain of returned functions, the positional arguments of each call."""
        source = self.source_of(signature)
        if source is None:
            return []
        guesser = Guesser(self, source[0].file)

        def argument(item: ast.arg) -> Shape:
            hint = self.hint(source[0].file, ast.unparse(item.annotation)) if item.annotation else ANY
            usage = self._usage(source, item.arg)
            is_open = hint.kind in ("any", "object", "variable")
            return guesser.shape(usage, [], []) if is_open else guesser.refine(hint, usage)

        def arguments(inner: ast.arguments) -> list[Shape]:
            return [*map(argument, [*inner.posonlyargs, *inner.args]), *[ELEMENTS[0]] * (inner.vararg is not None)]

        return [[arguments(inner.args) for inner in chain] for chain in returned_chains(source[1].node)]

    def _forwarded(self, usage: Usage) -> dict[str, Shape]:
        """`**kwargs` takes what the function that it goes on to takes."""
        found: dict[str, Shape] = {}
        for callee, positions, names in usage.forwarded[:2]:
            signature = self.signature(Name(self.module_of(callee.file), callee.name))
            if signature and signature not in self._forwarding:
                self._forwarding.add(signature)  # Two functions may forward to each other.
                for parameter, slot in list(zip(signature.parameters, self.slots(signature), strict=True))[positions:]:
                    passable = (
                        zip(slot.keys, slot.of, strict=True) if parameter.kind == "varkw" else [(parameter.name, slot)]
                    )
                    found |= {
                        name: shape
                        for name, shape in passable
                        if name not in names and parameter.kind not in ("positional", "varargs")
                    }
                self._forwarding.remove(signature)
        return found

    def _usage(self, source: tuple[Symbol, Unit] | None, name: str) -> Usage:
        usage = Usage(names=[name.removeprefix("self.")])
        if source is not None:
            read_usage(self._graph, *source, name, usage)
            twin = self.edits.counterpart(OLD, source[0])
            unit = self.edits.graphs[NEW].definition(twin)
            if unit and unit.kind == "function" and self.edits.is_edited(OLD, source[0]):
                read_usage(self.edits.graphs[NEW], twin, unit, name, usage)
        return usage

    def _new_hint(self, source: tuple[Symbol, Unit], name: str) -> Shape | None:
        """An edit that adds a hint says what the parameter was meant to be all along."""
        twin = self.edits.counterpart(OLD, source[0])
        unit = self.edits.graphs[NEW].definition(twin)
        parameters = ast.walk(unit.node.args) if unit and unit.kind == "function" and len(self._runtimes) > 1 else ()
        hint = next((item.annotation for item in parameters if isinstance(item, ast.arg) and item.arg == name), None)
        module = self.edits.graphs[NEW].version.placement(twin.file).module if hint else ""
        described = self._runtimes[NEW].describe("hint", module, ast.unparse(hint)) if hint else None
        return (
            with_trust(read_shape(described), Trust.GUESSED)
            if described and described["kind"] not in ("any", "object")
            else None
        )

    def _stated(self, signature: Signature, parameter: Parameter, examples: list[Node]) -> list[Shape]:
        shapes = [shape for shape in map(shape_of, examples) if shape]
        default = parameter.default_shape
        if default and default.kind not in ("object", "any") and not self._is_sentinel(default):
            shapes.append(default)
        if signature.needs_receiver and parameter.name in ("other", "rhs", "that"):
            shapes.append(Shape("instance", name=signature.owner, weight=3))
        by_kind = {(shape.kind, shape.name, *(part.kind for part in shape.of)): shape for shape in shapes}
        return list(by_kind.values())[:8]

    def _is_sentinel(self, shape: Shape) -> bool:
        info = self.class_info(shape.name) if shape.kind == "instance" else None
        return shape.kind == "instance" and (info is None or not info.reachable or not info.constructor.parameters)

    def _documented(self, source: tuple[Symbol, Unit] | None, name: str) -> list[str]:
        if source is None:
            return []
        owner = self._graph.definition(source[0].owner) if source[0].owner and source[0].member == "__init__" else None
        texts = (ast.get_docstring(unit.node) for unit in (source[1], owner) if unit and unit.kind != "variable")
        return documented_kinds("\n".join(filter(None, texts)), name)

    def _steps(self, info: ClassInfo) -> tuple[list[Signature], list[float]]:
        """The members through which an object can get a history, and how likely each is to give it one."""
        usable = [item for member in info.members for item in (member, *member.accessors) if item.needs_receiver]
        usable = [item for item in usable if item.member[0] != "_" or item.member in HISTORY_DUNDERS]
        weights = [self._changes(item) * (1 if item.parameters else 0.3) + 0.03 for item in usable]
        return usable, weights

    def _chance_of_change(self, signature: Signature) -> float:
        source = self.source_of(signature)
        if source is None:
            return float(signature.member in ("append", "add", "update", "extend", "insert", "setdefault"))
        changed = self._sources.changed_attributes(source[0])
        chance = {"property": 0.05, "setter": 0.3, "deleter": 0.2}.get(signature.role, 1.0 if changed else 0.3)
        return chance * (0 if changed is None else 5 if changed & self.attributes_in_play else 1)

    def _assignable(self, info: ClassInfo) -> list[Signature]:
        """Setters for the public attributes that the target reads."""
        home = self._graph.module_file(self._home, 0, class_name(info.key).module)
        cls = self._graph.resolve(home, tuple(class_name(info.key).dotted.split("."))) if home else None
        known = {*info.fields, *(self._sources.attributes(cls) if cls else ())} - {item.member for item in info.members}
        setters = []
        for name in sorted(known & self.attributes_read) if not info.frozen else ():
            if name.islower() and not name.startswith("_"):
                parameter = Parameter(name, "positional", False, info.fields.get(name))
                setters.append(
                    Signature("setter", Name(class_name(info.key).module, name), (parameter,), owner=info.key)
                )
        return setters[:8]

    def may_change_state(self, signature: Signature) -> float:
        """The look of its text can mislead, so the chance is never nil."""
        return 1.0 if not signature.needs_receiver or signature.accessors or self._changes(signature) else 0.1

    def can_change(self, info: ClassInfo) -> bool:
        return any(weight > 0.25 for weight in self.steps(info)[1])

    def readers(self, info: ClassInfo) -> list[Signature]:
        """What can be called to see an object's state."""
        members = (item for item in info.members if item.needs_receiver and item.member not in UNCALLED_DUNDERS)
        hidden = ("__exit__", "__aexit__", "__reduce__", "__reduce_ex__", "__getstate__", "__setstate__")
        return [
            item
            for item in members
            if (item.member[0] != "_" or item.member.endswith("__")) and item.member not in hidden
        ]

    def _factories(self, info: ClassInfo) -> list[Signature]:
        def builds(signature: Signature) -> bool:
            source = self.source_of(signature)
            returned = [option.name for option in options_of(signature.returns)] if signature.returns else []
            return info.key in returned or bool(not returned and source and "return cls(" in source[1].text)

        found = [
            member
            for member in info.members
            if member.role == "function" and member.member[0] != "_" and builds(member)
        ]
        home = self._graph.module_file(self._home, 0, class_name(info.key).module) if info.own else None
        for name in self._sources.functions_returning(home, class_name(info.key).dotted) if home else ():
            found += filter(None, [self.signature(Name(class_name(info.key).module, name))])
        return [
            dataclasses.replace(signature, owner=info.key)
            for signature in found
            if all(not item.hint or item.hint.name != info.key for item in signature.parameters)
        ]

    def member_names(self, info: ClassInfo) -> list[str]:
        names = [*info.fields, *(member.member for member in info.members)]
        return [name for name in dict.fromkeys(names) if not name.startswith("_")]

    def member_shape(self, info: ClassInfo, name: str) -> Shape:
        member = next((item for item in info.members if item.member == name), None)
        returns = (member.returns if member else info.fields.get(name)) or dataclasses.replace(ANY, trust=Trust.GUESSED)
        if member is None or member.role == "property":
            return returns
        return Shape("callable", (Shape("awaitable", (returns,)) if member.awaited else returns,), arity=0)

    def nearby_classes(self) -> list[Name]:
        return [
            Name(self.module_of(symbol.file), symbol.name)
            for symbol in self._sources.classes(self._home)[:12]
            if not is_private(symbol.name)
        ]

    def hint(self, file: str, expression: str) -> Shape:
        described = (
            self._runtimes[OLD].describe("hint", self.module_of(file), expression)
            if self._graph.version.outline(file)
            else None
        )
        return read_shape(described) if described else ANY

    def constant(self, file: str, dotted: str) -> Node | None:
        if not self._graph.units(Symbol(file, dotted.partition(".")[0])):
            return None
        module = self.module_of(file)
        values = self._runtimes[OLD].describe("values", module, [[module, dotted]])
        return read_value(values[0][2]) if values else None

    def classes_like(self, file: str, attributes: frozenset[str], names: list[str]) -> list[str]:
        """The project's classes that have these attributes, or that such a parameter is named after."""
        wanted = {"".join(words_of(name)) for name in names} - {""}
        scored: list[tuple[float, int, str]] = []
        for symbol in self._sources.classes(file):
            known, words = self._sources.attributes(symbol), words_of(symbol.member)
            named = "".join(words) in wanted or (bool(attributes) and bool(words) and words[-1] in wanted)
            share = len(attributes & known) / len(attributes) if attributes else 0
            if share >= 0.75 or (named and (share > 0 or not attributes)):
                scored.append((-(share + named), len(scored), f"{self.module_of(symbol.file)}:{symbol.name}"))
        return [key for score, _, key in sorted(scored)[:3] if score <= min(scored)[0] + 0.3]

    def imports(self, file: str, library: str) -> bool:
        return library.encode() in (self._graph.version.read(file) or b"")


def _gains_from_usage(shape: Shape) -> bool:
    return shape.kind in ("any", "object", "frame", "str", "bytes", "int") or any(map(_gains_from_usage, shape.of))


def _identity(node: Node) -> str:
    return " ".join(map(_identity, node.children)) if "star" in node.kind else render_value(node)
