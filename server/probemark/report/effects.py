"""Tells how the effects of two calls differ, leaving out all that they share."""

from collections import Counter

from probemark.phrases import clip, plural, shared_length, side_by_side
from probemark.protocol.effects import ATTEMPTS, Effect, new_harms

MOST_TOLD = 3
PAST = {"delete": "deleted", "create": "created", "leave": "left", "set": "set", "change": "changed", "sleep": "slept"}
PAST |= {"call": "called", "register": "registered", "handle": "handled"}


def effects_story(old: list[Effect], new: list[Effect]) -> tuple[str, str, str]:
    """What is reported as old and as new, and the sentence."""
    gone, come = list((Counter(old) - Counter(new)).elements()), list((Counter(new) - Counter(old)).elements())
    is_repeat = any(effect in old and effect in new for effect in (*gone, *come))
    if is_repeat or not (gone or come):
        return _order_story(old, new)
    come.sort(key=lambda effect: effect not in new_harms(old, new))
    sides = [_listed([effect.notation for effect in effects]) or "nothing" for effects in (gone, come)]
    if not come:
        return sides[0], sides[1], f"no longer {clip(present(gone))}"
    if not gone:
        return sides[0], sides[1], f"now {'also ' if old else ''}{clip(present(come))}"
    if new_harms(old, new) and not any(effect.kind == come[0].kind for effect in gone):
        return sides[0], sides[1], f"now {clip(present(come))}, and no longer {clip(present(gone))}"
    was, now = _contrasted(gone[0], come[0])
    others = max(len(gone), len(come)) - 1
    more = f" (and {plural(others, 'more difference')})" if others else ""
    return sides[0], sides[1], f"{_in_past(gone[0], was)}, now {_in_present(come[0], now)}{more}"


def present(effects: list[Effect]) -> str:
    """`deletes a.log and tries to run git`."""
    return _listed([_in_present(effect, effect.notation) for effect in effects])


def _contrasted(old: Effect, new: Effect) -> tuple[str, str]:
    """Their notations, shortened around what differs."""
    subjects, contents = side_by_side(old.subject, new.subject), side_by_side(old.content, new.content)
    return Effect(old.kind, subjects[0], contents[0]).notation, Effect(new.kind, subjects[1], contents[1]).notation


def _order_story(old: list[Effect], new: list[Effect]) -> tuple[str, str, str]:
    """For attempts that differ in their order or their number."""
    before, after = ([effect.notation for effect in effects if effect.kind in ATTEMPTS] for effects in (old, new))
    if len(set(before + after)) == 1:
        counts = [{1: "once", 2: "twice"}.get(len(side), f"{len(side)} times") for side in (before, after)]
        was, now = (f"{(before or after)[0]} {count}" for count in counts)
        return was, now, f"tried to {clip((before or after)[0])} {counts[0]}, now {counts[1]}"
    start = max(shared_length(before, after) - 1, 0)
    was, now = (", then ".join(side[start : start + MOST_TOLD]) or "nothing" for side in (before, after))
    return was, now, "tried to {}, now tries to {}".format(*side_by_side(was, now))


def _in_present(effect: Effect, notation: str) -> str:
    verb, _, rest = notation.partition(" ")
    return f"tries to {notation}" if effect.kind in ATTEMPTS else f"{verb}s {rest}"


def _in_past(effect: Effect, notation: str) -> str:
    verb, _, rest = notation.partition(" ")
    return f"tried to {notation}" if effect.kind in ATTEMPTS else f"{PAST[verb]} {rest}"


def _listed(texts: list[str]) -> str:
    more = [f"{len(texts) - MOST_TOLD} more"] if len(texts) > MOST_TOLD else []
    return " and ".join([*texts[:MOST_TOLD], *more])
