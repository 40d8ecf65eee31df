"""Reads a worker's replies. Users' code can write anything to its connection, so each is checked here, once."""

import json
from collections.abc import Iterable
from typing import Any

import msgspec

from probemark import system
from probemark.protocol.observation import Observation
from probemark.protocol.replies import CallReply, DescribeReply, ImportReply, ReadsReport, WorkerReply
from probemark.protocol.running import Call
from probemark.protocol.views import is_view
from probemark.protocol.wire import CLASS_KEY

REPLY_CLASSES = {cls.__name__: cls for cls in WorkerReply.__subclasses__()}


def decode_reply(line: bytes) -> WorkerReply | None:
    """The reply on a line, or None if no worker would have written that line."""
    try:
        fields = _parse(line)
        reply = msgspec.convert(fields, REPLY_CLASSES[fields[CLASS_KEY]])
    except (ValueError, TypeError, KeyError, RecursionError, msgspec.ValidationError):
        return None
    return reply if _is_consistent(reply) else None


def answers(observation: Observation, call: Call) -> bool:
    """Whether an observation holds all that the call asked for."""
    is_missing = (call.show and observation.outcome is None) or (call.trace and observation.trace is None)
    return not (observation.is_finished and is_missing)


def _parse(line: bytes) -> Any:
    try:
        return msgspec.json.decode(line)
    except msgspec.DecodeError:  # It is much quicker, but refuses the lone surrogates and infinities that Python has.
        return json.loads(line)


def _is_consistent(reply: WorkerReply) -> bool:
    """Whether a reply keeps the rules that its types cannot express."""
    match reply:
        case CallReply():
            return _has_sound_reads(reply.reads) and _is_sound_observation(reply.observation)
        case ImportReply():
            frames = reply.exception.frames if reply.exception else []
            return _has_sound_reads(reply.reads) and _are_paths(path for path, _ in frames)
        case DescribeReply():
            return _has_sound_reads(reply.reads)
    return True


def _is_sound_observation(observation: Observation) -> bool:
    behavior, failure, trace = observation.behavior, observation.failure, observation.trace
    if failure is None and observation.ending == "raised":
        return False
    if failure and not _are_paths(path for path, _ in failure.frames):
        return False
    if trace:
        numbers = {call.number for call in trace.calls}
        has_its_calls = numbers.issuperset(line.call for line in (*trace.lines, *trace.failed))
        if not (has_its_calls and _are_paths(call.path for call in trace.calls)):
            return False
    if behavior.value is not None and not is_view(behavior.value):
        return False
    if behavior.state and not all(map(is_view, behavior.state.values())):
        return False
    return not behavior.globals or all(map(is_view, behavior.globals.values()))


def _has_sound_reads(reads: ReadsReport | None) -> bool:
    return reads is None or _are_paths([*reads.modules, *reads.data_files])


def _are_paths(texts: Iterable[str]) -> bool:
    return all(map(system.is_absolute, texts))
