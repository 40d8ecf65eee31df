"""Puts a difference into the one line that an editor has room for."""

import re
from dataclasses import dataclass

from probemark import api
from probemark.phrases import clip, shared_length, side_by_side
from probemark.protocol.effects import new_harms
from probemark.protocol.observation import Observation
from probemark.protocol.tables import holds_table
from probemark.protocol.views import ANCESTRY
from probemark.report.effects import effects_story, present
from probemark.report.tables.shown import ShownTable, brief_inputs, call_text, given_tables
from probemark.report.tables.stories import table_story
from probemark.report.world.stories import input_text, world_story

CLASS_TEXT = re.compile(r"<class '([\w.]+)'>")
MISSING_NAME = re.compile(r"name '\w+' is not defined")
NARROW = 40
PAST = {"raises": "raised", "yields": "yielded"}


@dataclass(frozen=True)
class DifferenceText:
    """A difference, or a violated witness, as JSON and the editor give it."""

    setup: str
    call: str
    aspect: str
    old: str
    new: str
    story: str  # All of it in one line.
    is_witnessed: bool = False
    has_new_result: bool = True  # False if the new version does not finish.
    told: str = ""  # The input as the story names it, if that is not its code.
    tables: tuple[ShownTable, ...] = ()

    @property
    def brief(self) -> tuple[str, str]:
        """The part of old and new that differs, for a menu or a narrow column."""
        return side_by_side(self.old, self.new, longest=NARROW)


def difference_text(difference: api.Difference, script: str = "", cell: str = "") -> DifferenceText:
    """`script` names the file, if the input runs one as a whole. `cell` names a target that is a notebook's cell."""
    given, aspect = difference.input, difference.aspect
    script = script if aspect != "value" and not difference.old.story else ""
    tables = table_story(difference) if aspect not in ("response", "database", "sent") else None
    if tables:
        old, new, story = tables.old, tables.new, tables.story
    elif script:
        old, new, story = _script_story(difference)
    elif cell and aspect == "value" and (left := _variables_story(difference)):
        old, new, story = left
    elif aspect in ("response", "database", "sent"):
        old, new, story = world_story(aspect, difference.old, difference.new)
    elif aspect in ("output", "globals", "effects", "aliasing"):
        old, new, story = _side_effect_story(difference)
    elif difference.caught:
        old, new, story = _caught_story(difference, difference.caught)
    elif difference.variable:
        old, new, story = _variable_story(difference)
    else:
        old, new, story = _outcome_story(difference.old, difference.new)
    harms = new_harms(difference.old.behavior.effects, difference.new.behavior.effects)
    if harms and aspect != "effects":
        story = f"now {clip(present(harms))}; it {story}"
    made = (difference.caught or difference).input
    subject = f"running {script}" if script else input_text(made, difference.old, difference.new)
    if cell:
        subject = cell.replace("_", " ")
    elif difference.old.given_tables and not difference.old.story:
        subject = call_text(made)
    if not tables and (shown := brief_inputs(difference.old)):
        story += f", for {shown}"
    return DifferenceText(
        given.setup,
        given.call,
        aspect,
        old,
        new,
        f"{subject} {story}",
        difference.is_witnessed,
        difference.new.is_finished,
        "" if subject == made.summary else subject,
        tables.shown if tables else given_tables(difference.old),
    )


def past_outcome(seen: Observation, returned: str, text: str | None = None) -> str:
    """`raised KeyError`, `yielded [1]`, or the word `returned` and a value. `text` stands for the outcome's own."""
    if seen.outcome is None:
        return "did not finish"
    ending = f", then raised {seen.outcome.then_raises}" if seen.outcome.then_raises else ""
    return f"{PAST.get(seen.outcome.kind, returned)} {seen.outcome.text if text is None else text}{ending}"


def _outcome_story(old: Observation, new: Observation) -> tuple[str, str, str]:
    """What is reported as old and as new, and the sentence. So it is with the other stories."""
    notations = [api.pins.shown_result(seen) for seen in (old, new)]
    texts = [seen.outcome.text if seen.outcome else "" for seen in (old, new)]
    for side, seen in enumerate((old, new)):
        if seen.outcome and seen.outcome.kind == "returns" and holds_table(seen.behavior.value):
            texts[side] = notations[side]
    if notations[0] == notations[1]:  # Alike in print, but of different types or beyond what is printed.
        views = [f" ({clip(api.pins.shown_view(seen.behavior.value))})" for seen in (old, new)]
        notations, texts = (
            [text + view for text, view in zip(both, views, strict=True)] for both in (notations, texts)
        )
    was, now = side_by_side(*texts)
    if new.outcome is None:
        return notations[0], notations[1], f"{past_outcome(old, 'returned', was)}, now does not finish"
    are_values = new.outcome.kind == "returns" and old.outcome is not None and old.outcome.kind == "returns"
    outcome = now if are_values else f"{new.outcome.kind} {now}"
    if new.failure and new.failure.error == "NameError" and (missing := MISSING_NAME.match(new.failure.text)):
        outcome += f": {missing[0]}"
    ending = f", then raises {new.outcome.then_raises}" if new.outcome.then_raises else ""
    return notations[0], notations[1], f"{past_outcome(old, 'was', was)}, now {outcome}{ending}"


def _variables_story(difference: api.Difference) -> tuple[str, str, str] | None:
    """For a notebook's cell, whose result maps the variables that it leaves to their values."""
    match difference.old.behavior.value, difference.new.behavior.value:
        case ["map", _, ours], ["map", _, theirs] if difference.input.call.endswith(")"):
            for (name, was), (_, now) in zip(ours, theirs, strict=False):
                if was != now:
                    old, new = map(api.pins.shown_view, (was, now))
                    return old, new, "left {} as {}, now {}".format(name.strip("'"), *side_by_side(old, new))
    return None


def _caught_story(difference: api.Difference, caught: api.CaughtError) -> tuple[str, str, str]:
    old, new = (api.pins.shown_result(seen) for seen in (difference.old, difference.new))
    detail = "the classes" if caught.detail == ANCESTRY else caught.detail.replace("{}.", "", 1).replace("{}", "it", 1)
    was, now = side_by_side(*(CLASS_TEXT.sub(r"\1", text) for text in (old, new)))
    return (
        old,
        new,
        f"raised {caught.error} with {detail} {was}, now {now if difference.new.ending == 'returned' else 'none'}",
    )


def _variable_story(difference: api.Difference) -> tuple[str, str, str]:
    runs = (difference.old, difference.new)
    old, new = map(api.pins.shown_result, runs)
    is_iterator = [seen.outcome is not None and seen.outcome.kind == "yields" for seen in runs]
    texts = (
        seen.outcome.text if seen.outcome and seen.outcome.kind != "raises" else api.pins.shown_result(seen)
        for seen in runs
    )
    was, now = (
        f"{text} still to come" if is_lazy else text
        for text, is_lazy in zip(side_by_side(*texts), is_iterator, strict=True)
    )
    return old, new, f"left {difference.variable} {'with' if is_iterator[0] else 'as'} {was}, now {now}"


def _side_effect_story(difference: api.Difference) -> tuple[str, str, str]:
    before, after, name = difference.old.behavior, difference.new.behavior, difference.variable
    if difference.aspect == "output":
        old, new = (repr(side.output[:2000]) if side.output else "nothing" for side in (before, after))
        return old, new, "printed {}, now prints {}".format(*side_by_side(old, new))
    if difference.aspect == "globals":
        old, new = (
            f"as {api.pins.shown_view(side.globals[name])}" if name in side.globals else "alone"
            for side in (before, after)
        )
        return old, new, "left {} {}, now {}".format(name, *side_by_side(old, new))
    if difference.aspect == "effects":
        return effects_story(before.effects, after.effects)
    old, new = _first_to_differ(*([sharing.notation for sharing in side.aliasing] for side in (before, after)))
    was, now = side_by_side(old, new)
    if not before.aliasing:
        return old, new, f"shared nothing, now {now}"
    return old, new, f"was such that {was}, now {now if after.aliasing else 'nothing is shared'}"


def _first_to_differ(old: list[str], new: list[str]) -> tuple[str, str]:
    """Up to three items of each list, among them the first in which they differ."""
    start = max(shared_length(old, new) - 2, 0)
    return " and ".join(old[start : start + 3]) or "nothing", " and ".join(new[start : start + 3]) or "nothing"


def _script_story(difference: api.Difference) -> tuple[str, str, str]:
    sides = (difference.old.behavior, difference.new.behavior)
    statuses = [api.exit_status(seen) for seen in (difference.old, difference.new)]
    if difference.aspect == "exception" and None not in statuses:
        verb, texts = "exited with", [str(status) for status in statuses]
    elif difference.aspect == "exception":
        verb, texts = "ended with", [side.exception or "no exception" for side in sides]
    elif difference.aspect == "effects":
        verb, texts = "left", [", ".join(effect.notation for effect in side.effects) or "nothing" for side in sides]
    else:
        lines = [side.output.splitlines(keepends=True) for side in sides]
        first = shared_length(*lines)
        verb, texts = "printed", [repr("".join(side[first : first + 1])) for side in lines]
    old, new = map(clip, texts)
    return old, new, f"{verb} {old}, now {new}"
