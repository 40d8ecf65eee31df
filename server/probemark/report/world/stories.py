"""Tells an input that has a world, and how the two versions left that world."""

import re

from probemark.inputs.recipes.render import Input
from probemark.phrases import clip, shared_length, side_by_side
from probemark.protocol.observation import Observation
from probemark.protocol.world import CHANGE, NOT_COMMITTED, Record, WorldStory, uses_world

MOST_ROWS, MOST_VALUES, MOST_ACTIONS = 3, 3, 3
BUILDS_WORLD = re.compile(r"world_?\d?\.(row|table|stored|redis|reply|setting|remember|permit|sign_in)\(.*")
HANDED_OUT = re.compile(r"world_?\d?\.get\('(\w+)', (\d+)\)")
USUAL_UUID = re.compile(r"0{8}-0000-4000-8000-0{9}")  # All that is made up has this start, which would crowd a line.
WAY_IN = re.compile(r"world_?\d?\.(session|connection|incoming|objects)\([^()]*\)")
WAY_IN_NAMES = {"session": "session", "connection": "connection", "incoming": "request", "objects": "objects"}
SENDING = {"http": "", "mail": "a mail to ", "task": "the task ", "program": "", "aws": "", "redis": "a message on "}


def input_text(given: Input, *runs: Observation | None) -> str:
    """What was done, and in which world. For an input without one, that is its summary."""
    stories = [seen.story for seen in runs if seen and seen.story]
    if not stories and not uses_world(given.setup):
        return given.summary
    story = stories[0] if stories else WorldStory()
    if story.actions:
        deed = _actions_text(story.actions)
    else:
        setup = "\n".join(line for line in given.setup.split("\n") if not BUILDS_WORLD.fullmatch(line))
        deed = HANDED_OUT.sub(r"\1[\2]", Input(setup, given.call).summary)
        deed = WAY_IN.sub(lambda found: WAY_IN_NAMES[found[1]], deed) + (f" as {story.user}" if story.user else "")
    replies = max((item.replies for item in stories), key=len, default=[])
    permitted = f"with the permission {' and '.join(story.permissions)}" if story.permissions else ""
    return " ".join(filter(None, (deed, permitted, _replies_text(replies), _rows_text(story))))


def world_story(aspect: str, *runs: Observation) -> tuple[str, str, str]:
    """For an old and a new run: what is reported as old and as new, and the sentence."""
    old, new = (seen.behavior for seen in runs)
    if aspect == "response":
        return _response_story(old.response, new.response)
    if aspect == "sent":
        return _sent_story(old.sent, new.sent)
    stories = (seen.story for seen in runs)
    name = next(name for name in {**old.database, **new.database} if old.database.get(name) != new.database.get(name))
    before = {column: item for story in stories if story for column, item in story.before.get(name, {}).items()}
    return _row_story(name, old.database.get(name, {}), new.database.get(name, {}), before)


def response_text(response: Record) -> str:
    return " ".join(filter(None, (response.get(part) for part in ("status", "location", "body")))) or "no response"


def sent_text(record: Record) -> str:
    return SENDING.get(record.get("kind", ""), "") + record.get("to", "")


def _actions_text(actions: list[str]) -> str:
    *earlier, last = (clip(action, 160) for action in actions)
    if len(set(earlier)) == 1 and len(earlier) > 1:
        earlier = [f"{earlier[0]} {len(earlier)} times"]
    return ", then ".join([*earlier[-MOST_ACTIONS:], last])


def _replies_text(replies: list[str]) -> str:
    words = {"timeout": "a timeout", "refused": "a refusal"}
    failures = [words.get(reply, f"a {reply}") for reply in replies if reply]
    return f"after {' and '.join(dict.fromkeys(failures))}" if failures else ""


def _rows_text(story: WorldStory) -> str:
    texts = []
    for name, values in story.rows[:MOST_ROWS]:
        pairs = list(values.items())[:MOST_VALUES]
        stated = ", ".join(f"{column}={clip(USUAL_UUID.sub('…', value), 30)}" for column, value in pairs)
        texts.append(USUAL_UUID.sub("…", name) + (f" has {stated}" if stated else " exists"))
    more = [f"{len(story.rows) - MOST_ROWS} more"] if len(story.rows) > MOST_ROWS else []
    return f"({'; '.join([*texts, *more])})" if texts else ""


def _response_story(old: Record, new: Record) -> tuple[str, str, str]:
    texts = response_text(old), response_text(new)
    if old.get("status") != new.get("status"):
        was, now = (re.sub(r" <.*", "", text, flags=re.DOTALL) for text in texts)  # A page's start says nothing.
        return clip(was, 2000), clip(now, 2000), f"was {clip(was)}, now {clip(now)}"
    part = _first_part_to_differ(old, new)
    was, now = side_by_side(old.get(part, "nothing"), new.get(part, "nothing"))
    named = "" if part == "body" else f"the {part} "
    return was, now, f"answered {old['status']} with {named}{was}, now {now}"


def _row_story(name: str, old: Record, new: Record, before: Record) -> tuple[str, str, str]:
    kinds = old.get(CHANGE), new.get(CHANGE)
    if kinds[0] == kinds[1] or {*kinds} == {"changed", None}:
        column = _first_part_to_differ(
            *({key: item for key, item in row.items() if key != CHANGE} for row in (old, new))
        )
        was, now = side_by_side(*(row.get(column, before.get(column, "absent")) for row in (old, new)))
        row, remark, _ = name.partition(NOT_COMMITTED)
        return was, now, f"left {row}.{column} as {was}, now {now}{remark}"
    was = {"added": "added", "deleted": "deleted", "changed": "changed", None: "did not touch"}[kinds[0]]
    now = {"added": "adds", "deleted": "deletes", "changed": "changes", None: "does not"}[kinds[1]]
    if kinds[0] is None:
        return "nothing", f"{now} {name}", f"now also {now} {name}"
    return f"{was} {name}", now if kinds[1] else "nothing", f"{was} {name}, now {now}{' it' if kinds[1] else ''}"


def _sent_story(old: list[Record], new: list[Record]) -> tuple[str, str, str]:
    at = shared_length(*([repr(sorted(record.items())) for record in sent] for sent in (old, new)))
    ours, theirs = (sent[at] if at < len(sent) else None for sent in (old, new))
    verbs = ("ran", "runs") if (ours or theirs or {}).get("kind") == "program" else ("sent", "sends")
    if ours is None or theirs is None:
        text = clip(sent_text(ours or theirs or {}))
        if ours is None:
            return "nothing", text, f"now also {verbs[1]} {text}"
        return text, "nothing", f"{verbs[0]} {text}{' again' if ours in old[:at] else ''}, now does not"
    if sent_text(ours) != sent_text(theirs):
        was, now = side_by_side(sent_text(ours), sent_text(theirs))
        return was, now, f"{verbs[0]} {was}, now {now}"
    part = _first_part_to_differ(ours, theirs)
    was, now = side_by_side(ours.get(part, "nothing"), theirs.get(part, "nothing"))
    return was, now, f"{verbs[0]} {clip(sent_text(ours))} with the {part} {was}, now {now}"


def _first_part_to_differ(old: Record, new: Record) -> str:
    return next(
        part for part in sorted({**old, **new}, key=lambda part: part != "body") if old.get(part) != new.get(part)
    )
