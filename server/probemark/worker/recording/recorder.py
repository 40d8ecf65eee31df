"""Chooses the calls to keep, and appends each to the spool at once: a process that is killed loses nothing."""

from __future__ import annotations

import sys
from _thread import get_ident
from collections import defaultdict
from collections.abc import Callable
from itertools import chain, repeat
from json import dumps
from os import O_APPEND, O_CREAT, O_WRONLY, close, getpid, write
from os import open as open_descriptor
from time import perf_counter
from types import FrameType, FunctionType
from typing import Any

from .live import MISSING, Unbuildable, function_with, inherited, look_up
from .marks import FunctionDescription
from .request_log import Place, RequestLog
from .values import MOST_PARTS, KnownObjects, ObjectHistory, Recipe, RecipeWriter

SHARE = 0.1  # Of the time that passes, this much may go into calls from outside, and as much into all others.
FIRST_BUDGET, MOST_BUDGET = 0.03, 0.2
ALWAYS_SEEN, OFTEN_SEEN, LONGEST_PAUSE = 2, 400, 5000
MOST_ORDINARY, MOST_SHAPES, MOST_NOVEL, MOST_THROUGH = 16, 32, 64, 12
MOST_FROM_OUTSIDE = 480
MOST_STEPS = 24
MOST_HISTORIES = 20_000
MOST_FRAMES = 60
MUTATING_METHODS = {f"__{name}__" for name in ("setitem", "delitem", "enter", "call", "iadd", "isub", "ior", "next")}

CallRecipe = dict[str, Any]


class RecordedFunction:
    """One marked function, and what has been recorded of it so far."""

    def __init__(self, file: str, description: FunctionDescription) -> None:
        self.file, (self.name, self.role, self.parameters, _) = file, description
        self.member = self.name.rpartition(".")[2]
        self.defaults: dict[str, Any] | None = None
        self.seen = 0  # The calls that were looked at.
        self.pause = 0  # The calls to pass over before the next look.
        self.next_copy = 0  # The value of `seen` from which its objects may be copied again.
        self.ordinary = self.novel = self.through = 0  # Calls kept: for no special reason, for a branch, as a caller.
        self.caller: CallRecipe | None = None  # The last one that was kept.
        self.is_plain = True  # Its latest call held no object of the project's, and so was cheap to write.
        self.shapes: set[Any] = set()
        self.kept: set[int] = set()
        self.missed: dict[str, int] = {}
        self.latest: tuple[int, CallRecipe | None] = (0, None)  # The address of its frame, and the call.
        self.outer: tuple[int, CallRecipe | None] = (0, None)  # The latest from outside; recursion leaves it.


class RecordingBudget:
    """Seconds that may be spent on recording."""

    def __init__(self) -> None:
        self.left, self._since = FIRST_BUDGET, perf_counter()

    def spend(self, began: float) -> None:
        """Charges the time since `began`, after crediting a share of the time that the program itself ran."""
        self.left = min(self.left + (began - self._since) * SHARE, MOST_BUDGET)
        self._since = perf_counter()
        self.left -= self._since - began


class Recorder:
    def __init__(self, spool: str, objects: KnownObjects, place_of: Callable[[Any], Place | None]) -> None:
        """`place_of` says where the project defines a function or a class."""
        self._spool, self._objects = spool, objects
        self.requests = RequestLog(self.note, place_of)
        # What the marked code consults. A function that is called often is passed over without any Python call.
        self.due: dict[str, Callable[[], bool]] = defaultdict(lambda: bool)
        self.unseen: set[str] = set()
        self._functions: dict[str, RecordedFunction] = {}
        self._by_code: dict[int, RecordedFunction] = {}
        self._busy: set[int] = set()
        # Calls from a test are the best inputs, so the project's own calls, and copies, cannot crowd them out.
        self._outer, self._inner = RecordingBudget(), RecordingBudget()

    def add(self, file: str, functions: dict[str, FunctionDescription]) -> None:
        """Registers the marked functions of a file."""
        for key, description in functions.items():
            if key not in self._functions:
                self._functions[key], self.due[key] = RecordedFunction(file, description), repeat(True).__next__
                self.unseen.update(description[3])

    def enter(self, key: str, values: tuple[Any, ...]) -> None:
        """Called by marked code at the start of a function that is due, with the values of its parameters."""
        self._guarded(self._enter, key, values, sys._getframe(1))

    def reach(self, key: str, values: tuple[Any, ...] | None, branch: str) -> None:
        """Called by marked code the first time that a branch is taken."""
        self._guarded(self._reach, key, values, sys._getframe(1), branch)

    def note(self, line: dict[str, Any]) -> None:
        """Appends a line to the spool. No descriptor stays open, since programs count them, close them, and fork."""
        try:
            descriptor = open_descriptor(f"{self._spool}/{getpid()}.jsonl", O_WRONLY | O_APPEND | O_CREAT, 0o600)
            try:
                write(descriptor, dumps(line, separators=(",", ":")).encode() + b"\n")
            finally:
                close(descriptor)
        except (FileNotFoundError, PermissionError):  # The capture is over, or the process gave up its rights.
            self.due.clear()
            self.unseen.clear()

    def _guarded(self, action: Callable[..., None], *arguments: Any) -> None:
        """Runs a step of recording unless this thread is inside one already, and hides our errors from the program."""
        thread = get_ident()
        if thread in self._busy:  # A finalizer or a signal handler, in the middle of our own work.
            return
        try:
            self._busy.add(thread)
            action(*arguments)
        except Exception as error:
            if self._is_from_program(error):
                raise
        finally:
            self._busy.discard(thread)

    def _is_from_program(self, error: Exception) -> bool:
        """Whether an error came from the program's code. We call none, so it is a signal handler's and must pass."""
        entry = error.__traceback__
        while entry and self._objects.origin_of(entry.tb_frame.f_code.co_filename) == "library":
            entry = entry.tb_next
        return entry is not None

    def _enter(self, key: str, values: tuple[Any, ...], frame: FrameType) -> None:
        """Sets how many calls of the function to pass over next, and keeps this one if there is time and room."""
        recorded, began = self._functions[key], perf_counter()
        recorded.seen += 1
        recorded.latest = (0, None)
        self._by_code[id(frame.f_code)] = recorded
        is_inner = self._is_inner(frame)
        budget = self._inner if is_inner else self._outer
        is_preferred = recorded.is_plain and not is_inner
        is_over_budget = budget.left < (-MOST_BUDGET if is_preferred else 0) and recorded.seen > ALWAYS_SEEN
        thinning = max(recorded.seen - OFTEN_SEEN, 0) // 8 if is_inner else 0
        recorded.pause = min(recorded.pause * 2 + 1, LONGEST_PAUSE) if is_over_budget else thinning
        # A pause would pass over the next call from outside too. Looking at each call is charged to those.
        if is_inner and recorded.outer[0] and recorded.pause and self._outer.left > -MOST_BUDGET / 2:
            recorded.pause, budget, is_over_budget = 0, self._outer, True
        self.due[key] = chain(repeat(False, recorded.pause), repeat(True)).__next__
        if budget is self._inner and recorded.through < MOST_THROUGH and self._keep_caller(recorded, frame):
            recorded.through += 1
        call = None if is_over_budget else self._describe_call(recorded, values, frame, at_entry=True)
        recorded.latest = (0 if recorded.pause else id(frame), call)
        if not is_inner:
            recorded.outer = (id(frame), call)
        has_room = recorded.ordinary < (MOST_FROM_OUTSIDE if recorded.is_plain and not is_inner else MOST_ORDINARY)
        if call is not None and (has_room or len(recorded.shapes) < MOST_SHAPES):
            shape = _shape([call.get("receiver"), *(item[2] for item in call.get("arguments", ()))])
            if shape not in recorded.shapes and len(recorded.shapes) < MOST_SHAPES:
                recorded.shapes.add(shape)
                self._keep(recorded, call)
            elif has_room and self._keep(recorded, call):
                recorded.ordinary += 1
        budget.spend(began)

    def _is_inner(self, frame: FrameType) -> bool:
        """Whether the frame was called by one of the project's functions, rather than by a test or a library."""
        code = frame.f_back and frame.f_back.f_code
        return bool(code and code.co_name != "<module>" and self._objects.origin_of(code.co_filename) == "project")

    def _reach(self, key: str, values: tuple[Any, ...] | None, frame: FrameType, branch: str) -> None:
        """Keeps the call that first took a branch, and the outermost call that led to it."""
        recorded, number, began = self._functions[key], int(branch.rpartition(":")[2]), perf_counter()
        self.unseen.discard(branch)
        if request := self.requests.present:
            request.reached.setdefault((recorded.file, recorded.name), []).append(number)
        address, call = recorded.latest
        if address != id(frame) or call is None:  # Passed over, and its parameters may have been assigned to since.
            call = None if values is None else self._describe_call(recorded, values, frame, at_entry=False)
        if recorded.novel < MOST_NOVEL:
            recorded.novel += 1
            if call is not None:
                self._keep(recorded, call, branch=number)
            self._keep_caller(recorded, frame, branch=number)
        self._inner.spend(began)

    def _keep_caller(self, recorded: RecordedFunction, frame: FrameType, **more: Any) -> bool:
        """Keeps the outermost recorded call that led here, and says whether it is new.

        Running that call builds this one's arguments again, in the project's own way.
        """
        found, above = None, frame.f_back
        for _ in range(MOST_FRAMES):
            if above is None:
                break
            if outer := self._by_code.get(id(above.f_code)):
                for address, call in (outer.latest, outer.outer):
                    if call and address == id(above) and "arguments" in call:
                        found = ([outer.file, outer.name], call)
            above = above.f_back
        if not found or (found[1] is recorded.caller and not more):
            return False
        recorded.caller = found[1]
        plain = {key: part for key, part in found[1].items() if key != "copied"}
        return self._keep(recorded, plain, through=found[0], **more)

    def _keep(self, recorded: RecordedFunction, call: CallRecipe, **more: Any) -> bool:
        """Writes a call to the spool if it is new or took a new branch, and says whether it is new."""
        digest = hash(repr((call, more.get("through"))))
        is_new = digest not in recorded.kept
        if is_new or "branch" in more:
            recorded.kept.add(digest)
            self.note({"file": recorded.file, "target": recorded.name, "call": call, **more})
        return is_new

    def _describe_call(
        self, recorded: RecordedFunction, values: tuple[Any, ...], frame: FrameType, at_entry: bool
    ) -> CallRecipe | None:
        """The call as recipes for its receiver and arguments. None if they can be neither rebuilt nor copied."""
        if recorded.defaults is None:
            recorded.defaults = _defaults(recorded, frame)
            self._objects.constants.refresh()
        first = 0 if recorded.role == "function" else 1  # Past `self` or `cls`.
        pairs = zip(recorded.parameters[first:], values[first:])
        given = [item for item in pairs if recorded.defaults.get(item[0][0], MISSING) is not item[1]]
        has_receiver = recorded.role not in ("function", "classmethod", "constructor")
        call: CallRecipe = {"role": recorded.role} if at_entry else {"role": recorded.role, "late": True}
        writer, why = RecipeWriter(self._objects), ""
        try:
            arguments: Recipe | str = [[name, kind, writer.write(value)] for (name, kind), value in given]
        except Unbuildable as error:
            arguments = why = str(error)
        parts = writer.parts
        try:
            if not why:
                call.update({"receiver": writer.write(values[0])} if has_receiver else {}, arguments=arguments)
        except Unbuildable as error:
            why = str(error)
        if recorded.role == "method":
            found = inherited(type(values[0]), recorded.member)
            if type(found) is FunctionType and not function_with(frame.f_code, found):
                call["overridden"] = True
        if at_entry and recorded.role not in ("function", "classmethod", "property"):
            self._extend_history(recorded, values[0], arguments, parts, frame)
        recorded.is_plain = not (writer.met_object or why)
        is_copy_due = recorded.seen >= recorded.next_copy if at_entry else why and not self._is_inner(frame)
        if is_copy_due and not recorded.is_plain:
            copied = self._copy_objects(given, values[:1] if has_receiver else ())
            call.update(copied)
            # A copy is the dearest thing here, and one that fails has mostly run into the limit of size.
            has_time = self._outer.left > 0 and self._inner.left > 0
            recorded.next_copy = recorded.seen + 1 if copied and has_time else recorded.seen * 2 + 1
        if "arguments" in call or "copied" in call:
            return call
        if at_entry:
            self._count_miss(recorded, why)
        return None

    def _count_miss(self, recorded: RecordedFunction, why: str) -> None:
        """Reports a call that could not be written: each of the first 32, then in batches at each power of two."""
        count = recorded.missed[why] = recorded.missed.get(why, 0) + 1
        if count <= 32 or count & (count - 1) == 0:
            unreported = 1 if count <= 32 else count // 2
            self.note({"file": recorded.file, "target": recorded.name, "missed": why, "count": unreported})

    def _copy_objects(self, given: list[Any], receiver: tuple[Any, ...]) -> CallRecipe:
        """The `copied` field of a call, in which objects are written by their attributes. Empty if that fails."""
        writer = RecipeWriter(self._objects, copies=True)
        try:
            copied: CallRecipe = {"receiver": writer.write(receiver[0])} if receiver else {}
            copied["arguments"] = [[name, kind, writer.write(value)] for (name, kind), value in given]
            writer.finish()
        except Unbuildable:
            return {}
        return {"copied": {**copied, "objects": writer.copies}} if writer.copies else {}

    def _extend_history(
        self, recorded: RecordedFunction, receiver: Any, arguments: Recipe | str, parts: int, frame: FrameType
    ) -> None:
        """Adds this call to the history of its receiver, unless it was made from within another call on it."""
        histories, history = self._objects.histories, self._objects.history_of(receiver)
        if history is not None and _is_inside(frame, history.running):
            return
        is_constructor = recorded.role == "constructor"
        if is_constructor or history is None:
            is_its_own = is_constructor and function_with(frame.f_code, inherited(type(receiver), "__init__"))
            if len(histories) >= MOST_HISTORIES:
                for address in list(histories)[: MOST_HISTORIES // 2]:
                    histories.pop(address, None)
            history = histories[id(receiver)] = ObjectHistory(receiver, arguments if is_its_own else "", parts)
        history.running = (id(frame), id(frame.f_code))
        # A private method may be renamed, and what is done without it is still something that a caller could do.
        is_public = recorded.member[0] != "_" or recorded.member in MUTATING_METHODS
        is_step = is_public and recorded.role in ("method", "setter")
        has_room = len(history.steps) < MOST_STEPS and history.parts + parts < MOST_PARTS // 2
        if is_step and has_room and not isinstance(arguments, str):
            history.steps.append([recorded.member, recorded.role, arguments])
            history.parts += parts + 1


def _is_inside(frame: FrameType, running: Any) -> bool:
    """Whether one of the frame's callers is `running`, which is the addresses of a frame and of its code."""
    above = frame.f_back
    for _ in range(MOST_FRAMES // 4):
        if above is None:
            break
        if (id(above), id(above.f_code)) == running:
            return True
        above = above.f_back
    return False


def _defaults(recorded: RecordedFunction, frame: FrameType) -> dict[str, Any]:
    """The function's defaults by name. An argument that is its default is left out, so each version uses its own."""
    function = function_with(frame.f_code, look_up(frame.f_globals, recorded.name))
    if function is None:
        return {}
    named = [name for name, kind in recorded.parameters if kind in ("positional", "either")]
    return {**dict(zip(named[::-1], (function.__defaults__ or ())[::-1])), **(function.__kwdefaults__ or {})}


def _shape(recipes: list[Any], depth: int = 0) -> Any:
    """A summary of the recipes' types and rough sizes. Calls that differ in it are both worth keeping."""
    found: list[Any] = []
    for kind, payload, *rest in filter(None, recipes):
        if kind in ("list", "tuple", "set", "dict"):
            inner = payload[0] if kind == "dict" and payload else payload[:2]
            found.append((kind, min(len(payload), 3), _shape(inner, depth + 1) if depth < 2 else None))
        elif kind in ("str", "bytes", "int"):
            found.append((kind, len(payload).bit_length(), payload.isalnum(), payload.isascii(), payload == "0x0"))
        elif kind == "made":
            found.append((str(payload), len(rest[0]), len(rest[1]).bit_length()))
        else:
            found.append((kind, str(payload) if kind in ("bool", "name", "apply", "code") else None))
    return tuple(found)
