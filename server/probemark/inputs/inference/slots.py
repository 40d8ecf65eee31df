"""What each parameter can be given: its hint where it has one, and else what the code and the examples suggest."""

import ast
import dataclasses
import functools
import re

from probemark import tuning
from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.inputs.inference.callees import returned_chains
from probemark.inputs.inference.codebase import Codebase
from probemark.inputs.inference.guess import DATABASE_ROW, Guesser
from probemark.inputs.inference.mined_examples import MinedExamples
from probemark.inputs.inference.naming import documented_kinds
from probemark.inputs.inference.table_slots import TableSlots
from probemark.inputs.inference.usage import Usage
from probemark.inputs.inference.usage_reader import read_usage
from probemark.inputs.recipes.recipe import Guesswork, Name, Node, Parameter, Shape, Signature
from probemark.inputs.recipes.render import OPERATORS
from probemark.inputs.recipes.shapes import ANY, adopt, options_of, shape_of, union, with_guesswork
from probemark.inputs.values.untyped import INT_ELEMENT, MIXED
from probemark.source.outline import Unit

Definition = tuple[Symbol, Unit] | None


class Slots:
    """Works out each parameter's slot: the shape of all the values that it can be given."""

    def __init__(self, code: Codebase, mined: MinedExamples) -> None:
        self._code, self._mined = code, mined
        self.tables = TableSlots(code)
        self._forwarding: set[Signature] = set()
        self.of = functools.cache(self._of)

    def _of(self, signature: Signature) -> tuple[Shape, ...]:
        """The slot of each parameter of a signature."""
        rows, slots = self._mined.calls(signature), []
        for index, parameter in enumerate(signature.parameters):
            examples = [node for row in rows if (node := row[index]) and node.kind != "omit"]
            slots.append((self._variadic if parameter.variadic else self._single)(signature, parameter, examples))
        return tuple(slots)

    def _single(self, signature: Signature, parameter: Parameter, examples: list[Node]) -> Shape:
        """The slot of an ordinary parameter. One that has no hint and is never read only gets None."""
        if slot := self._code.world.slot_for(parameter) or self.tables.slot_for(signature, parameter, examples):
            return slot
        source, usage = self._code.source_of(signature), Usage()
        if signature.role == "setter" and source is None:
            usage = self._usage(self._code.subject, f"self.{parameter.name}")
        elif parameter.hint is None or _gains_from_usage(parameter.hint):
            usage = self._usage(source, parameter.name)
        is_named_once = source and len(re.findall(rf"\b{parameter.name}\b", source[1].text)) == 1
        if is_named_once and usage == Usage(names=usage.names) and parameter.hint is None and not examples:
            return Shape("none")
        return self._shape(signature, parameter, usage, examples)

    def _variadic(self, signature: Signature, parameter: Parameter, examples: list[Node]) -> Shape:
        """The slot of `*args` or of `**kwargs`."""
        source = self._code.source_of(signature)
        usage, items = self._usage(source, parameter.name), [item for node in examples for item in node.children]
        each = usage.part("value" if parameter.kind == "varkw" else "element")
        each.names.insert(0, parameter.name.removesuffix("s") if parameter.name not in ("args", "kwargs") else "")
        values = [item.children[1] if item.kind == "pair" else item for item in items]
        shape = self._shape(signature, parameter, each, values)
        if parameter.kind == "varargs":
            return Shape("star", (shape,), bounds=(("max_length", 4),))
        named = {item.children[0].value: shape for item in items}
        named |= {name: self._guesser(source).shape(part, [], [], 1) for name, part in usage.keys.items()}
        named |= self._forwarded(usage)
        if named:
            named["other"] = with_guesswork(shape, Guesswork.BLIND)
        else:
            named = dict.fromkeys(("a", "b"), with_guesswork(shape, Guesswork.GUESSED))
        keys, shapes = tuple(named), tuple(named.values())
        return Shape("starstar", shapes, keys=keys, optional=frozenset(keys), bounds=(("max_length", 3),))

    def _shape(self, signature: Signature, parameter: Parameter, usage: Usage, examples: list[Node]) -> Shape:
        """The shape of one argument, from its hint or else by guessing, with the examples as its known values."""
        source = self._code.source_of(signature)
        hint = parameter.hint or (self._code.new_hint(source, parameter.name) if source else None)
        if hint and hint.kind not in ("any", "object"):
            shape = _widened(self._guesser(source).refine(hint, usage), signature, parameter, source)
        else:
            stated, documented = self._stated(signature, parameter, examples), self._documented(source, parameter.name)
            shape = self._guesser(source).shape(usage, stated, documented)
            examples = [*examples, *filter(None, [parameter.default])]
        if signature.member in ("__eq__", "__ne__"):
            usual = dataclasses.replace(shape, weight=tuning.OPERAND_WEIGHTS["equality"])
            shape = union(usual, Shape("none"), Shape("int"), Shape("str"))
        if shape.kind == "choice" or shape.values:  # Its own values must not make way for the examples.
            shape = union(shape)
        values, is_validated = tuple(adopt(node, shape) for node in examples), bool(hint and hint.is_validated)
        return dataclasses.replace(shape, topic=parameter.name, values=values, is_validated=is_validated)

    def _guesser(self, source: Definition) -> Guesser:
        return Guesser(self._code, source[0].file if source else self._code.home)

    def closures(self, signature: Signature) -> list[list[list[Shape]]]:
        """For each chain of functions that the signature returns, the shapes of each one's positional arguments."""
        source = self._code.source_of(signature)
        if source is None:
            return []
        guesser = self._guesser(source)

        def argument(item: ast.arg) -> Shape:
            hint = self._code.hint(source[0].file, ast.unparse(item.annotation)) if item.annotation else ANY
            usage = self._usage(source, item.arg)
            is_open = hint.kind in ("any", "object", "variable")
            return guesser.shape(usage, [], []) if is_open else guesser.refine(hint, usage)

        def arguments(inner: ast.arguments) -> list[Shape]:
            shapes = [argument(item) for item in (*inner.posonlyargs, *inner.args)]
            return [*shapes, INT_ELEMENT] if inner.vararg else shapes

        return [[arguments(inner.args) for inner in chain] for chain in returned_chains(source[1].node)]

    def _forwarded(self, usage: Usage) -> dict[str, Shape]:
        """The keywords that `**kwargs` can hold because the functions that it is passed on to take them."""
        found: dict[str, Shape] = {}
        for callee, positions, names in usage.forwarded[:2]:
            signature = self._code.signature(Name(self._code.module_of(callee.file), callee.name))
            if signature and signature not in self._forwarding:
                self._forwarding.add(signature)  # Two functions may forward to each other.
                for parameter, slot in list(zip(signature.parameters, self.of(signature), strict=True))[positions:]:
                    if parameter.kind == "varkw":
                        found |= {key: shape for key, shape in zip(slot.keys, slot.of, strict=True) if key not in names}
                    elif parameter.kind in ("either", "keyword") and parameter.name not in names:
                        found[parameter.name] = slot
                self._forwarding.remove(signature)
        return found

    def _usage(self, source: Definition, name: str) -> Usage:
        """What a function does with a name, in the baseline and, if it was edited, in the new version."""
        usage = Usage(names=[name.removeprefix("self.")])
        if source is not None:
            read_usage(self._code.graph, *source, name, usage)
            counterpart = self._code.edits.counterpart(OLD, source[0])
            unit = self._code.edits.graphs[NEW].definition(counterpart)
            if unit and unit.kind == "function" and self._code.edits.is_edited(OLD, source[0]):
                read_usage(self._code.edits.graphs[NEW], counterpart, unit, name, usage)
        return usage

    def _stated(self, signature: Signature, parameter: Parameter, examples: list[Node]) -> list[Shape]:
        """The shapes that a parameter is known to take, from its examples, its default, or a name like `other`."""
        shapes = [shape for shape in map(shape_of, examples) if shape]
        default = parameter.default_shape
        if default and default.kind not in ("object", "any") and not self._is_sentinel(default):
            shapes.append(default)
        if signature.needs_receiver and parameter.name in ("other", "rhs", "that"):
            shapes.append(Shape("instance", name=signature.owner, weight=tuning.OPERAND_WEIGHTS["own class"]))
        by_kind = {(shape.kind, shape.name, *(part.kind for part in shape.of)): shape for shape in shapes}
        return list(by_kind.values())[:8]

    def _is_sentinel(self, shape: Shape) -> bool:
        """Whether a default of this shape is only a marker for a missing argument."""
        info = self._code.class_info(shape.name) if shape.kind == "instance" else None
        return shape.kind == "instance" and (info is None or not info.reachable or not info.constructor.parameters)

    def _documented(self, source: Definition, name: str) -> list[str]:
        """The kinds that a function's docstring, or for `__init__` its class's too, gives a parameter."""
        if source is None:
            return []
        symbol = source[0]
        owner = self._code.graph.definition(symbol.owner) if symbol.owner and symbol.member == "__init__" else None
        texts = (ast.get_docstring(unit.node) for unit in (source[1], owner) if unit and unit.kind != "variable")
        return documented_kinds("\n".join(filter(None, texts)), name)


def _widened(hint: Shape, signature: Signature, parameter: Parameter, source: Definition) -> Shape:
    """A hint with what the parameter is ready for beyond it: a default of None, or values of other types."""
    defaults_to_none = parameter.default_shape and parameter.default_shape.kind == "none"
    if defaults_to_none and all(option.kind != "none" for option in options_of(hint)):
        hint = union(hint, Shape("none"))
    if (signature.member, 1) in OPERATORS and signature.member not in ("__getitem__", "__contains__"):
        # Python tries an operator on any pair.
        return union(hint, with_guesswork(MIXED, Guesswork.BLIND, tuning.BEYOND_HINT_WEIGHTS["operator"]))
    if source and re.search(rf"isinstance\({parameter.name}\b|except .*(Type|Attribute)Error", source[1].text):
        return union(hint, with_guesswork(MIXED, Guesswork.STRAY, tuning.BEYOND_HINT_WEIGHTS["type test"]))
    return hint


def _gains_from_usage(shape: Shape) -> bool:
    """Whether reading how a value is used can say more than this hint does."""
    is_open = shape.kind in ("any", "object", "frame", "str", "bytes", "int") or shape.name == DATABASE_ROW
    return is_open or any(map(_gains_from_usage, shape.of))
