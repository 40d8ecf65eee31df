"""The demands of edits whose point lies outside a single call: in other threads, later calls, or a library's insides.

That such a place is seen says nothing about what the edit did to it.
"""

import ast
import dataclasses
import re
from collections import Counter
from collections.abc import Iterator

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.equivalence.statements import Step
from probemark.analysis.equivalence.term import Term
from probemark.analysis.spoiling import mistakes
from probemark.analysis.spoiling.demand import Spoil
from probemark.analysis.spoiling.places import EditedPlace, Trail
from probemark.analysis.spoiling.swaps import Wanted, is_same_codec
from probemark.protocol.tables import IMPORTS_LIBRARY

COPIES = frozenset({"list", "dict", "set", "copy", "deepcopy", "tuple", "frozenset"})
OTHER_CLOCKS = [
    {f"time.time{unit}", f"time.{steady}{unit}"} for steady in ("monotonic", "perf_counter") for unit in ("", "_ns")
]
# Calls that raise only for the values that they are given, so that inputs can make them.
PREDICTABLE = ("builtins.", "collections.", "datetime.", "decimal.", "math.", "re.", "json.", "os.path.")
BUILT_IN_METHODS = frozenset(name for kind in (str, bytes, list, dict, set, int, float) for name in dir(kind))
SENDS_REQUEST = re.compile("get|post|put|patch|delete|head|request|send|stream")  # As a method of some client.


def demands_of_place(place: EditedPlace, steps: tuple[Step, Step]) -> Iterator[Wanted]:
    """For a variable or a container that is copied, another clock, and a class in place of `cls`."""
    kinds = [trail[0].kind if trail else "" for trail in (place.old, place.new)]
    if "copy" in kinds and all(kinds):
        yield Wanted("rebinding", NEW, (), place.new[0])
    if all(kinds):
        terms = (place.old[0], place.new[0])
        if {term.value for term in terms if term.kind == "library"} in OTHER_CLOCKS:
            yield Wanted("clock", NEW, (), terms[NEW])
        if _is_class_for_receiver(*terms, steps[NEW]) or _is_class_for_receiver(*terms[::-1], steps[NEW]):
            yield Wanted("subclass", NEW, (), terms[NEW])
    if found := place.wrapping():
        side, (call, *around), subject = found
        is_shared = _outlives_the_call(subject, steps[side].term) or _may_change_in_loop(
            subject, around[0], steps[side]
        )
        if call.last_name in COPIES and is_shared:
            yield Wanted("sharing", side, (), subject)


def demands_of_options(places: list[EditedPlace], step: Step) -> Iterator[Wanted]:
    """For a statement that differs only in keywords which one version passes."""
    trails = [(NEW, place.new) if place.new else (OLD, place.old) for place in places if not (place.old and place.new)]
    if len(trails) == len(places) and all(trail[0].kind == "keyword" for _, trail in trails):
        for side, trail in trails:
            yield from _demands_of_option(side, trail, step)


def probes_for_stated_default(side: int, trail: Trail, step: Step) -> tuple[Spoil, ...]:
    """A keyword that only spells out what its function would take anyway need not be seen to matter."""
    spoils = (spoil for wanted in _demands_of_option(side, trail, step) for spoil in wanted.spoils)
    return tuple(
        dataclasses.replace(spoil, before=spoil.before.replace("'default'", "'stated-default'")) for spoil in spoils
    )


def demands_of_definition(steps: tuple[list[Step], list[Step]]) -> Iterator[tuple[Step, Wanted]]:
    """For what only one version does anywhere in a function: a deep copy, a call that a subclass may take over."""
    calls = [[(step, part) for step in side for part in step.term.walk() if part.callee] for side in steps]
    names = [{call.last_name for _, call in side} for side in calls]
    if not steps[NEW]:
        return
    for step, call in calls[OLD]:
        if call.last_name == "deepcopy" and "deepcopy" not in names[NEW]:
            yield step, Wanted("sharing", OLD, (), call.children[-1])
        is_own = call.children[0].kind == "Attribute" and call.children[0].children[0].last_name == "self"
        is_offered = f"{step.unit.owner}.{call.last_name}" in steps[NEW][0].unit.outline.names
        if is_own and is_offered and call.last_name not in names[NEW] and _invites_overriding(step, call.last_name):
            yield step, Wanted("subclass", OLD, (), call)


def _invites_overriding(step: Step, method: str) -> bool:
    unit = step.unit.outline.definition(f"{step.unit.owner}.{method}")
    return unit is not None and bool(re.search(r"(?i)overrid|subclass|hook", unit.text))


def demands_of_order(steps: tuple[Step, Step]) -> Iterator[Wanted]:
    """For decorators, or base classes, that have only changed places."""
    for old, new in zip(*(step.term.walk() for step in steps), strict=False):
        if old.kind == new.kind and new.kind in ("decorators", "bases"):
            before, after = ([part.gist for part in term.children] for term in (old, new))
            if before != after and Counter(before) == Counter(after):
                yield Wanted("order", NEW, (), new)


def demands_of_blocks(
    steps: tuple[Step, Step], all_steps: tuple[list[Step], list[Step]]
) -> Iterator[tuple[Step, Wanted]]:
    """For a statement that has passed an `await`, or entered or left a `with` or `try` block of both versions."""
    waits = [sum(map(_awaits, each[: each.index(step)])) for step, each in zip(steps, all_steps, strict=True)]
    has_same_waits = len({sum(map(_awaits, each)) for each in all_steps}) == 1
    # The step that counts as moved may be the `await` itself.
    earlier = [
        {item.term.gist for item in each[: each.index(step)]} for step, each in zip(steps, all_steps, strict=True)
    ]
    passed = (item for item in all_steps[NEW] if item.term.gist in earlier[OLD] ^ earlier[NEW])
    both = {item.term.gist for item in all_steps[OLD]}
    has_passed_shared = _awaits(steps[NEW]) and any(item.term.gist in both and _is_shared(item) for item in passed)
    if has_same_waits and ((waits[OLD] != waits[NEW] and _is_shared(steps[NEW])) or has_passed_shared):
        yield steps[NEW], Wanted("waiting", NEW, (), steps[NEW].term.children[-1])
    for side, step in enumerate(steps):
        if _depth(step, "With") > _depth(steps[1 - side], "With") and _touches_state(step.term):
            block = _innermost(step, "With", all_steps[side])
            if any(other.term.gist == block.term.gist for other in all_steps[1 - side]):
                yield block, Wanted("visible", side, mistakes.of_statement(block), block.term.children[0].children[0])
        has_both_blocks = all(any(other.term.kind == "Try" for other in each) for each in all_steps)
        is_guarded_here = has_both_blocks and _depth(step, "Try") > _depth(steps[1 - side], "Try")
        if is_guarded_here and (call := next(filter(_may_fail_by_itself, step.term.walk()), None)):
            yield step, Wanted("handling", side, (), call)


def _demands_of_option(side: int, trail: Trail, step: Step) -> Iterator[Wanted]:
    """Leaving the option out has made no difference. That means something only if it is the default anyway."""
    option, callee = trail[0], trail[1].callee
    value = option.children[0]
    if option.value is None or callee is None or not (callee.node and value.node):
        return
    # Most of what a table's methods do is chosen by their options.
    may_be_table = IMPORTS_LIBRARY.search("\n".join(step.unit.outline.lines))
    is_method = callee.kind == "Attribute" and (may_be_table or SENDS_REQUEST.fullmatch(callee.last_name))
    if callee.kind != "library" and not is_method:
        return
    if is_same_codec(value.value, "utf-8") and side == NEW:  # Before, it was up to the machine.
        return
    asked = f"{ast.unparse(callee.node)}, {option.value!r}"
    yield Wanted("option", side, (Spoil.probe(value.node, "default", asked),), option)


def _outlives_the_call(copied: Term, statement: Term) -> bool:
    """Whether a caller's container is kept in an object, or an object's container is handed out."""
    is_stored = statement.kind == "Assign" and statement.children[0].kind in ("Attribute", "Subscript", "symbol")
    is_handed_out = statement.kind == "Return" and copied.kind in ("Attribute", "symbol")
    whole = statement.children[-1]
    is_whole = copied.gist in (whole.gist, *(part.gist for part in whole.walk() if whole.last_name in COPIES))
    return is_whole and (is_handed_out or (is_stored and copied.kind in ("parameter", "Attribute", "symbol")))


def _may_change_in_loop(copied: Term, holder: Term, step: Step) -> bool:
    """Whether a loop goes over an object's container, and lets other code run meanwhile."""
    if holder.kind not in ("For", "AsyncFor", "comprehension") or copied.kind not in ("Attribute", "symbol"):
        return False
    parts = (part for part in ast.walk(step.nodes[0]) if part not in (term.node for term in holder.children))
    return any(isinstance(part, ast.Call | ast.Await | ast.Yield) for part in parts)


def _is_class_for_receiver(named: Term, other: Term, step: Step) -> bool:
    """Whether a method names its own class where the other version goes by `cls`, `self` or `type(self)`."""
    is_own_class = named.kind == "symbol" and bool(step.unit.owner) and named.value.name == step.unit.owner
    return is_own_class and any(part.kind == "parameter" and part.value in ("cls", "self") for part in other.walk())


def _is_shared(step: Step) -> bool:
    return any(part.kind == "symbol" or part.last_name == "self" for part in step.term.walk())


def _awaits(step: Step) -> bool:
    return any(part.kind == "Await" for part in step.term.walk())


def _depth(step: Step, block: str) -> int:
    """How many blocks of this kind have the step in their body."""
    return sum(
        str(kind).endswith(block) and part == "body" for kind, part in zip(step.path, step.path[1:], strict=False)
    )


def _innermost(step: Step, block: str, steps: list[Step]) -> Step:
    before = reversed(steps[: steps.index(step)])
    return next(item for item in before if item.term.kind.endswith(block) and len(item.path) < len(step.path))


def _touches_state(statement: Term) -> bool:
    return any(part.kind in ("Attribute", "symbol", "Call") for part in statement.walk())


def _may_fail_by_itself(term: Term) -> bool:
    """Whether a term calls a library or a collaborator, whose failures no argument brings about."""
    callee = term.callee
    if callee is None:
        return False
    if callee.kind == "library":
        return callee.value == "builtins.open" or not callee.value.startswith(PREDICTABLE)
    return callee.kind == "Attribute" and callee.value not in BUILT_IN_METHODS
