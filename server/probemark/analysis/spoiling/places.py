"""Where two versions of a statement differ, as narrowly as their terms tell."""

import difflib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from probemark.analysis.equivalence.term import Term

NAMES = ("local", "parameter", "bound", "library", "symbol", "unknown")
OPERATIONS = ("BinOp", "Compare", "BoolOp", "UnaryOp")
UNORDERED = ("Dict", "Set")

Trail = tuple[Term, ...]  # A term, and those around it, the innermost first.


@dataclass(frozen=True)
class EditedPlace:
    """Either trail is empty if that version has nothing there."""

    old: Trail
    new: Trail

    @property
    def is_swap(self) -> bool:
        """Whether one constant, operator, attribute or name stands where another did, and all around it is the same."""
        if not (self.old and self.new):
            return False
        old, new = self.old[0], self.new[0]
        is_alike = old.kind == new.kind or {old.kind, new.kind} == {"local", "parameter"}
        has_same_parts = [part.gist for part in old.children] == [part.gist for part in new.children]
        return is_alike and has_same_parts and old.kind in ("constant", "Attribute", *NAMES, *OPERATIONS)

    def wrapping(self) -> tuple[int, Trail, Term] | None:
        """If one version only applies a call to what the other has: its side, that call, and the shared part."""
        for side, (outer, inner) in enumerate(((self.old, self.new), (self.new, self.old))):
            if outer and inner and (callee := outer[0].callee):
                subjects = callee.children[:1] if callee.kind == "Attribute" else outer[0].children[1:]
                if subject := next((part for part in subjects if part.gist == inner[0].gist), None):
                    return side, outer, subject
        return None


def edited_places(old: Trail, new: Trail) -> Iterator[EditedPlace]:
    before, after = old[0], new[0]
    if before.gist == after.gist:
        return
    place = EditedPlace(old, new)
    if before.gist[:2] != after.gist[:2] or before.kind == "message" or place.wrapping():  # type: ignore[index]
        yield place
        return
    gists = [[child.gist for child in term.children] for term in (before, after)]
    if before.kind in UNORDERED:
        shared = Counter(gists[0]) & Counter(gists[1])
        left = [[child for child in term.children if child.gist not in shared] for term in (before, after)]
        yield from _in_turn(left[0], left[1], old, new)
        return
    if len(gists[0]) == len(gists[1]) and before.kind not in ("List", "Tuple", "decorators", "bases"):
        yield from _in_turn(list(before.children), list(after.children), old, new)
        return
    for action, a, b, c, d in difflib.SequenceMatcher(None, gists[0], gists[1], autojunk=False).get_opcodes():
        if action != "equal":
            yield from _in_turn(list(before.children[a:b]), list(after.children[c:d]), old, new)


def _in_turn(before: list[Term], after: list[Term], old: Trail, new: Trail) -> Iterator[EditedPlace]:
    """The places in parts that stand where others did."""
    if len(before) == len(after):
        for ours, theirs in zip(before, after, strict=True):
            yield from edited_places((ours, *old), (theirs, *new))
    else:
        yield from (EditedPlace((part, *old), ()) for part in before)
        yield from (EditedPlace((), (part, *new)) for part in after)


def without_repeats(places: list[EditedPlace]) -> list[EditedPlace]:
    """The places, but of a list's texts that all gained or lost the same start or end, only the first."""
    found: dict[object, EditedPlace] = {}
    for place in places:
        old, new = (trail[0].value if trail else None for trail in (place.old, place.new))
        is_item = place.is_swap and place.new[0].kind == "constant" and place.new[1].kind in ("List", "Tuple")
        if is_item and isinstance(old, str) and isinstance(new, str) and old and new and (old in new or new in old):
            shorter, longer = sorted((old, new), key=len)
            found.setdefault((place.new[1], old == shorter, *longer.split(shorter, 1)), place)
        else:
            found[place] = place
    return list(found.values())


def trails_in(trail: Trail) -> Iterator[Trail]:
    """The trail to a term and to each of its parts, but for messages and hints."""
    if trail[0].kind not in ("message", "hint"):
        yield trail
        for child in trail[0].children:
            yield from trails_in((child, *trail))
