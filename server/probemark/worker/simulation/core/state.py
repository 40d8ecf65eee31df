"""What the present input has put into the world, and what its call has done to it so far."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ....protocol.world import Record, Schema, Slot, Want, WorldStory, WorldTrace
from .patching import wrap

MOST_SENT = 60
MOST_WANTS = 120
LONGEST_PART = 30_000


class EndlessSending(BaseException):
    """Not an Exception, so that a loop which tries again lets it through."""


@dataclass
class ScriptedReply:
    key: str  # `GET`, `run` or the like, and perhaps a word that the address or the command must have.
    status: int | None = None
    json: Any = None
    text: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    failure: str = ""  # `timeout` or `refused`.
    delay: float = 0  # The seconds that it takes. A client with a shorter timeout gives up.
    is_used: bool = False


@dataclass
class Answer:
    """How a request or a command ended."""

    record: Record

    def __repr__(self) -> str:
        return " ".join(filter(None, (self.record["status"], self.record.get("location"), self.record.get("body"))))


class SimulationState:
    def __init__(self) -> None:
        self.is_on = False  # While it is not, services are left to the sandbox, which refuses them.
        self.is_project_file: Callable[[str], bool] = lambda path: False
        self.stores: dict[str, Callable[[], dict[str, Record]]] = {}  # Beside databases. Each lists its keys.
        self.resets: list[Callable[[], None]] = []  # Run after every input.
        self.clear()

    def clear(self) -> None:
        self.is_spying = self.is_in_call = self.has_sent_too_much = False
        self.replies: list[ScriptedReply] = []
        self.sent: list[Record] = []
        self.trace, self.story = WorldTrace(), WorldStory()
        self.user: dict[str, Any] | None = None  # The row of whoever is signed in.
        self.subject = ""  # What a token says about that user.
        self.unsimulated = ""  # The first thing that the call needed, and that cannot be simulated.
        self.crash: BaseException | None = None  # What an application answered with an error page.
        self.clean_ups: list[Callable[[], object]] = []  # Run when this input's call ends, the last one first.

    def want(self, slot: Slot, name: Any, schema: Schema | None = None, is_required: bool = False) -> Schema:
        """Notes that the call looked for a value. Returns its schema, to which more may be added."""
        wants = self.trace.wants
        known = next((want for want in wants if (want.slot, want.name) == (slot, name)), None)
        if known is None:
            known = Want(slot, name)
            if self.is_in_call and isinstance(name, str) and len(wants) < MOST_WANTS:
                wants.append(known)
        known.schema.update(schema or {})
        known.is_required |= is_required
        return known.schema

    def send(self, record: Record) -> None:
        if len(self.sent) >= MOST_SENT:
            self.has_sent_too_much = True
            raise EndlessSending
        self.sent.append(record)

    def reply_to(self, verb: str, words: list[str]) -> ScriptedReply | None:
        """The first unused reply that fits, or else the last one that does. Notes the want of one."""
        self.want("reply", " ".join([verb, *words]))
        keys = (verb, *(f"{verb} {word}" for word in words))
        fitting = [reply for reply in self.replies if reply.key in keys]
        found = next((reply for reply in fitting if not reply.is_used), fitting[-1] if fitting else None)
        if found and not found.is_used:
            found.is_used = True
            self.story.replies.append(
                found.failure or (f"delay of {found.delay:g} s" if found.delay else str(found.status or ""))
            )
        return found

    def cannot_simulate(self, what: str) -> None:
        self.unsimulated = self.unsimulated or what


STATE = SimulationState()


def while_on(holder: Any, name: str, fake: Callable[..., Any]) -> None:
    """Has `fake` called in place of a function or a method, as long as the simulation is on."""
    wrap(holder, name, lambda original, *given, **named: (fake if STATE.is_on else original)(*given, **named))


def as_text(content: Any) -> str:
    """Bytes or text as a part of a record. The end of a long one is replaced by a digest."""
    text = content.decode("utf-8", "backslashreplace") if isinstance(content, (bytes, bytearray)) else str(content)
    if len(text) <= LONGEST_PART:
        return text
    return f"{text[:LONGEST_PART]}… ({hashlib.sha1(text.encode(errors='replace')).hexdigest()[:8]})"


def as_json(value: Any) -> str:
    """Data as a part of a record. The order of keys does not count."""
    try:
        return as_text(json.dumps(value, sort_keys=True, ensure_ascii=False, default=repr))
    except (TypeError, ValueError):  # Its keys cannot be sorted, or it holds itself.
        return as_text(repr(value))
