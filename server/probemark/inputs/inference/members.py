"""What can be done with a class: ways to make an object, to give it a history, and to read its state."""

import dataclasses
import functools

from probemark import tuning
from probemark.inputs.inference.codebase import Codebase
from probemark.inputs.recipes.recipe import ClassInfo, Guesswork, Name, Parameter, Shape, Signature, class_name
from probemark.inputs.recipes.shapes import ANY, options_of

HISTORY_DUNDERS = frozenset({"__setitem__", "__delitem__", "__next__", "__call__", "__iadd__", "__ior__", "__enter__"})
UNCALLED_DUNDERS = frozenset({
    "__getattr__", "__getattribute__", "__setattr__", "__delattr__", "__hash__", "__sizeof__", "__exit__", "__aexit__",
    "__reduce__", "__reduce_ex__", "__getstate__", "__setstate__",
})  # fmt: skip


class ClassMembers:
    def __init__(self, code: Codebase) -> None:
        self._code = code
        self._changes = functools.cache(self._change_weight)
        self.assignable = functools.cache(self._assignable)
        self.steps = functools.cache(self._steps)
        self.factories = functools.cache(self._factories)

    def _factories(self, info: ClassInfo) -> list[Signature]:
        """The public class methods and module functions that make an instance of the class without needing one."""

        def builds(signature: Signature) -> bool:
            source = self._code.source_of(signature)
            returned = [option.name for option in options_of(signature.returns)] if signature.returns else []
            return info.key in returned or bool(not returned and source and "return cls(" in source[1].text)

        found = [item for item in info.members if item.role == "function" and item.member[0] != "_" and builds(item)]
        module, dotted = class_name(info.key)
        if info.own and (home := self._code.graph.module_file(self._code.home, 0, module)):
            names = self._code.sources.functions_returning(home, dotted)
            found += filter(None, (self._code.signature(Name(module, name)) for name in names))
        return [
            dataclasses.replace(signature, owner=info.key)
            for signature in found
            if all(not item.hint or item.hint.name != info.key for item in signature.parameters)
        ]

    def _steps(self, info: ClassInfo) -> tuple[list[Signature], list[float]]:
        """The members through which an object can get a history, and how likely each is to give it one."""
        usable = [item for member in info.members for item in (member, *member.accessors) if item.needs_receiver]
        usable = [item for item in usable if item.member[0] != "_" or item.member in HISTORY_DUNDERS]
        factors = [1 if item.parameters else tuning.STEP_FACTORS["no parameters"] for item in usable]
        weights = [self._changes(item) * factor for item, factor in zip(usable, factors, strict=True)]
        return usable, [weight + tuning.LEAST_STEP_WEIGHT for weight in weights]

    def _change_weight(self, signature: Signature) -> float:
        """How much a member seems to change its object, by its text. 0 if it seems to change nothing."""
        source = self._code.source_of(signature)
        if source is None:
            return 1 if signature.member in ("append", "add", "update", "extend", "insert", "setdefault") else 0
        changed = self._code.sources.changed_attributes(source[0])
        if changed is None:
            return 0
        weights = tuning.STEP_WEIGHTS
        weight = weights.get(signature.role, weights["writes attributes" if changed else "writes other"])
        is_relevant = changed & self._code.own_attributes_read
        return weight * tuning.STEP_FACTORS["writes what the target reads"] if is_relevant else weight

    def _assignable(self, info: ClassInfo) -> list[Signature]:
        """Setters for the public attributes that the target reads."""
        if info.frozen:
            return []
        module, dotted = class_name(info.key)
        home = self._code.graph.module_file(self._code.home, 0, module)
        cls = self._code.graph.resolve(home, tuple(dotted.split("."))) if home else None
        known = {*info.fields, *(self._code.sources.attributes(cls) if cls else ())}
        setters = []
        for name in sorted((known - {item.member for item in info.members}) & self._code.attributes_read):
            if name.islower() and not name.startswith("_"):
                parameter = Parameter(name, "positional", False, info.fields.get(name))
                setters.append(Signature("setter", Name(module, name), (parameter,), owner=info.key))
        return setters[:8]

    def state_change_chance(self, signature: Signature) -> float:
        """The probability that a call changes its object. It is never 0, since the text can mislead."""
        is_likely = not signature.needs_receiver or signature.accessors or self._changes(signature)
        return 1.0 if is_likely else tuning.HIDDEN_CHANGE_CHANCE

    def can_change(self, info: ClassInfo) -> bool:
        """Whether any step of a history is likely to change an object of this class."""
        return any(weight > tuning.CHANGING_STEP_WEIGHT for weight in self.steps(info)[1])

    def readers(self, info: ClassInfo) -> list[Signature]:
        """The members that can be called to see an object's state."""
        members = (item for item in info.members if item.needs_receiver and item.member not in UNCALLED_DUNDERS)
        return [item for item in members if item.member[0] != "_" or item.member.endswith("__")]

    def shape(self, info: ClassInfo, name: str) -> Shape:
        """The shape of this member in a stand-in: a value for a field or a property, otherwise a callable."""
        member = next((item for item in info.members if item.member == name), None)
        hint = member.returns if member else info.fields.get(name)
        returns = hint or dataclasses.replace(ANY, guesswork=Guesswork.GUESSED)
        if member is None or member.role == "property":
            return returns
        return Shape("callable", (Shape("awaitable", (returns,)) if member.awaited else returns,), arity=0)
