"""Compares what two versions did with one input, by the rules that keep noise from being called a change."""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

from probemark.inputs.recipes.recipe import Guesswork
from probemark.runtime.process import Message
from probemark.worker.observing.digests import RING
from probemark.worker.observing.view import PRIVATE, REJECTED, UNSEEN

FINISHED = ("returned", "raised")
STALLED = ("time", "memory", "crashed")
WRONG_TYPE = ("TypeError", "AttributeError")
# Not differences, but reasons why "same" cannot be said either.
DOUBTS = ("entropy", "private", "stall")


@dataclass(frozen=True)
class Mismatch:
    aspect: str
    accessor: str = "{}"  # Python that leads from the result (`{}`), or from a name in the setup, to what differs.
    member: str = ""
    detail: str = ""

    @property
    def kind(self) -> tuple[str, str]:
        """Two mismatches of a kind are most likely one finding."""
        return (self.aspect, self.detail or self.member)


@dataclass
class Rules:
    """What one comparison has learnt about which differences count."""

    repairs: set[int]  # `except` clauses that the edit added, and edited code that used to fail every time.
    masked: set[str] = field(default_factory=set)  # Members whose differences are not the target's doing.
    edited: set[str] = field(default_factory=set)  # Members with a verdict of their own.

    def guesswork(self, guesswork: Guesswork, old: Message, new: Message) -> Guesswork:
        """An edit that starts to handle an input shows that the input is meant."""
        handled = is_accident(old) and not is_accident(new) and not self.repairs.isdisjoint(new.get("hits", ()))
        return Guesswork.STATED if handled else guesswork


def ran(reply: Message) -> bool:
    """Did the input get as far as the project's code, and come back?"""
    if reply["outcome"] == "raised" and not reply["at"]:
        return reply["error"] != "NameError" and (bool(reply["hits"]) or reply["error"] not in WRONG_TYPE)
    return reply["outcome"] in FINISHED


def holds_the_same(old: Message, new: Message) -> bool:
    """Are the results alike down to their private state? Then only a method of theirs can show a difference."""
    return "inside" in old and old["inside"] == new.get("inside")


def is_accident(reply: Message) -> bool:
    """A failure that says "wrong type", from no `raise` of the project's."""
    return reply.get("error") in WRONG_TYPE and not reply["deliberate"]


def is_sound(reply: Message) -> bool:
    """The code ran to an end of its own choosing, so what it did on the way had its chance to show."""
    is_whole = not reply.get("blocked") and not reply.get("cut")
    return ran(reply) and is_whole and ("error" not in reply or reply["deliberate"])


def mismatch(old: Message, new: Message, guesswork: Guesswork, rules: Rules) -> Mismatch | None:
    guesswork = rules.guesswork(guesswork, old, new)
    masked = rules.masked | rules.edited if rules.edited and holds_the_same(old, new) else rules.masked
    if guesswork > Guesswork.STATED and (is_accident(old) or (guesswork > Guesswork.GUESSED and is_accident(new))):
        return None
    if guesswork > Guesswork.GUESSED and "error" in old and not old["deliberate"]:
        return None
    if not (ran(old) and ran(new)):
        unfinished = [reply["outcome"] for reply in (old, new) if not ran(reply)]
        if unfinished == ["steps"]:
            return Mismatch("termination")
        return Mismatch("stall", detail=unfinished[0]) if len(unfinished) == 1 and unfinished[0] in STALLED else None
    if old["seen"] == new["seen"]:
        return None
    if (
        "error" in old
        and "error" in new
        and not (old["deliberate"] or new["deliberate"])
        and (is_accident(old) or is_accident(new))
    ):
        return None  # Neither version is ready for this input, and one of them says that it is of the wrong kind.
    found = _first_difference(old, new, masked)
    return Mismatch("entropy") if found and old.get("draws", []) != new.get("draws", []) else found


def member_name(accessor: str) -> str:
    """`{}.total()` is `total`, and `repr({})` is `__repr__`."""
    if accessor.startswith("{}."):
        return accessor[3:].removesuffix("()")
    function = accessor.partition("(")[0]
    return f"__{'iter' if function in ('dict', 'set') else function}__" if function.isidentifier() else ""


def _first_difference(old_reply: Message, new_reply: Message, masked: Container[str]) -> Mismatch | None:
    old, new = old_reply["seen"], new_reply["seen"]
    effects = Mismatch("effects") if old.get("effects") != new.get("effects") else None
    if old_reply.get("blocked") or new_reply.get("blocked"):
        return effects  # The rest is how the code reacted to the sandbox.
    if old.get("exception") != new.get("exception"):
        return Mismatch("exception", detail=f"{old.get('exception')} {new.get('exception')}")
    in_value = _view_difference(old.get("value"), new.get("value"), "{}", "", masked)
    if in_value and in_value[1] != PRIVATE:
        return Mismatch("value", *in_value)
    if old.get("output") != new.get("output"):
        return Mismatch("output")
    for aspect in ("state", "globals"):
        before, after = old.get(aspect, {}), new.get(aspect, {})
        # Attributes before methods: they make the plainer story.
        for name in sorted({**before, **after}, key=lambda name: "(" in name):
            found = name not in masked and _view_difference(
                before.get(name, "as it was"), after.get(name, "as it was"), name, name, masked
            )
            if found and found[1] != PRIVATE:
                return Mismatch(aspect, found[0], name)
    if effects is None and old.get("aliasing") != new.get("aliasing"):
        return Mismatch("aliasing")
    return effects or (Mismatch("private") if in_value else None)


def _view_difference(old: Any, new: Any, accessor: str, member: str, masked: Container[str]) -> tuple[str, str] | None:
    """The accessor of the first place where two views differ, and the last member on the way there."""
    if old in (new, REJECTED, UNSEEN) or new == UNSEEN:
        return None
    if not (isinstance(old, list) and isinstance(new, list)):
        return None if _cut(old) != _cut(new) else (accessor, member)
    if old[:2] != new[:2] and not (old[0] == new[0] == "obj" and {"_", "function"} & {old[1], new[1]}):
        return accessor, member
    if old[0] == "obj":
        # A member that is new changes nothing for existing users. A method that is gone has a result of its own.
        names = [
            name for name in old[2] if name not in masked and (name in new[2] or name.isidentifier() or "(" not in name)
        ]
        pairs = [(old[2][name], new[2].get(name, "absent"), name.replace("{}", accessor, 1), name) for name in names]
    elif len(old[2]) != len(new[2]) or (old[0] == "map" and _differ_in_keys(old[2], new[2], masked)):
        return accessor, member
    else:
        pairs = [
            (*_item(old[0], a, b, index, accessor), member)
            for index, (a, b) in enumerate(zip(old[2], new[2], strict=True))
        ]
    found = filter(None, (_view_difference(*both, masked) for both in pairs))
    return min(found, key=lambda place: place[1] == PRIVATE, default=None)


def _cut(view: Any) -> str:
    """The kind of digest that stands for a part past the limits. Only two of a kind can be compared."""
    return next((kind for kind in (UNSEEN + RING, UNSEEN) if isinstance(view, str) and view.startswith(kind)), "")


def _differ_in_keys(old: list[Any], new: list[Any], masked: Container[str]) -> bool:
    return any(_view_difference(a[0], b[0], "", "", masked) for a, b in zip(old, new, strict=True))


def _item(form: str, old: Any, new: Any, index: int, accessor: str) -> tuple[Any, Any, str]:
    """Only items that are objects get an accessor of their own: other differences show in the container."""
    if form == "map":
        key, old, new = old[0], old[1], new[1]
        with contextlib.suppress(ValueError, SyntaxError, TypeError):
            ast.literal_eval(key)
            return old, new, f"{accessor}[{key}]" if isinstance(old, list) else accessor
        return old, new, f"list({accessor}.values())[{index}]" if isinstance(old, list) else accessor
    if not isinstance(old, list) and not _cut(old):
        return old, new, accessor
    return (
        old,
        new,
        f"{accessor}[{index}]" if form == "seq" else f"next(x for i, x in enumerate({accessor}) if i == {index})",
    )
