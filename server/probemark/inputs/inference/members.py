"""What can be done with a class: ways to make an object, to give it a history, and to read its state."""

from __future__ import annotations

import dataclasses
import functools

from probemark.inputs.inference.codebase import Codebase
from probemark.inputs.recipes.recipe import ClassInfo, Guesswork, Name, Parameter, Shape, Signature, class_name
from probemark.inputs.recipes.shapes import ANY, options_of

HISTORY_DUNDERS = frozenset({"__setitem__", "__delitem__", "__next__", "__call__", "__iadd__", "__ior__", "__enter__"})
UNCALLED_DUNDERS = frozenset(
    {"__getattr__", "__getattribute__", "__setattr__", "__delattr__", "__hash__", "__sizeof__"}
)


class Members:
    def __init__(self, code: Codebase) -> None:
        self._code = code
        self._changes = functools.cache(self._chance_of_change)
        self.assignable = functools.cache(self._assignable)
        self.steps = functools.cache(self._steps)
        self.factories = functools.cache(self._factories)

    def _factories(self, info: ClassInfo) -> list[Signature]:
        def builds(signature: Signature) -> bool:
            source = self._code.source_of(signature)
            returned = [option.name for option in options_of(signature.returns)] if signature.returns else []
            return info.key in returned or bool(not returned and source and "return cls(" in source[1].text)

        found = [
            member
            for member in info.members
            if member.role == "function" and member.member[0] != "_" and builds(member)
        ]
        home = self._code.graph.module_file(self._code.home, 0, class_name(info.key).module) if info.own else None
        for name in self._code.sources.functions_returning(home, class_name(info.key).dotted) if home else ():
            found += filter(None, [self._code.signature(Name(class_name(info.key).module, name))])
        return [
            dataclasses.replace(signature, owner=info.key)
            for signature in found
            if all(not item.hint or item.hint.name != info.key for item in signature.parameters)
        ]

    def _steps(self, info: ClassInfo) -> tuple[list[Signature], list[float]]:
        """The members through which an object can get a history, and how likely each is to give it one."""
        usable = [item for member in info.members for item in (member, *member.accessors) if item.needs_receiver]
        usable = [item for item in usable if item.member[0] != "_" or item.member in HISTORY_DUNDERS]
        weights = [self._changes(item) * (1 if item.parameters else 0.3) + 0.03 for item in usable]
        return usable, weights

    def _chance_of_change(self, signature: Signature) -> float:
        source = self._code.source_of(signature)
        if source is None:
            return float(signature.member in ("append", "add", "update", "extend", "insert", "setdefault"))
        changed = self._code.sources.changed_attributes(source[0])
        chance = {"property": 0.05, "setter": 0.3, "deleter": 0.2}.get(signature.role, 1.0 if changed else 0.3)
        return chance * (0 if changed is None else 5 if changed & self._code.attributes_in_play else 1)

    def _assignable(self, info: ClassInfo) -> list[Signature]:
        """Setters for the public attributes that the target reads."""
        home = self._code.graph.module_file(self._code.home, 0, class_name(info.key).module)
        cls = self._code.graph.resolve(home, tuple(class_name(info.key).dotted.split("."))) if home else None
        known = {*info.fields, *(self._code.sources.attributes(cls) if cls else ())} - {
            item.member for item in info.members
        }
        setters = []
        for name in sorted(known & self._code.attributes_read) if not info.frozen else ():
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

    def names(self, info: ClassInfo) -> list[str]:
        names = [*info.fields, *(member.member for member in info.members)]
        return [name for name in dict.fromkeys(names) if not name.startswith("_")]

    def shape(self, info: ClassInfo, name: str) -> Shape:
        member = next((item for item in info.members if item.member == name), None)
        returns = (member.returns if member else info.fields.get(name)) or dataclasses.replace(
            ANY, guesswork=Guesswork.GUESSED
        )
        if member is None or member.role == "property":
            return returns
        return Shape("callable", (Shape("awaitable", (returns,)) if member.awaited else returns,), arity=0)
