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
from .marks import Described
from .values import MOST_PARTS, Past, Recipe, World, Writer

SHARE = 0.1  # Of the time that passes, this much may go into calls from outside, and as much into all others.
FIRST_CREDIT, MOST_CREDIT = 0.03, 0.2
ALWAYS_SEEN, OFTEN_SEEN, LONGEST_PAUSE = 2, 400, 5000
MOST_ORDINARY, MOST_SHAPES, MOST_NOVEL, MOST_THROUGH = 16, 32, 64, 12
MOST_FROM_OUTSIDE = 480
MOST_STEPS = 24
MOST_PASTS = 20_000
MOST_FRAMES = 60
CHANGING = frozenset(f"__{name}__" for name in ("setitem", "delitem", "enter", "call", "iadd", "isub", "ior", "next"))

Call = dict[str, Any]


class Site:
    """One function."""

    def __init__(self, file: str, described: Described) -> None:
        self.file, (self.name, self.role, self.parameters, _) = file, described
        self.member = self.name.rpartition(".")[2]
        self.defaults: dict[str, Any] | None = None
        self.seen = self.pause = self.next_copy = self.ordinary = self.novel = self.through = 0
        self.caller: Call | None = None  # The last one that was kept.
        self.is_plain = True  # Its latest call held no object of the project's, and so was cheap to write.
        self.shapes: set[Any] = set()
        self.kept: set[int] = set()
        self.missed: dict[str, int] = {}
        self.latest: tuple[int, Call | None] = (0, None)  # The address of its frame, and the call.
        self.outer: tuple[int, Call | None] = (0, None)  # The latest from outside, which recursion does not replace.


class Credit:
    """Seconds that may be spent on recording."""

    def __init__(self) -> None:
        self.left, self._since = FIRST_CREDIT, perf_counter()

    def spend(self, began: float) -> None:
        self.left = min(self.left + (began - self._since) * SHARE, MOST_CREDIT)
        self._since = perf_counter()
        self.left -= self._since - began


class Recorder:
    def __init__(self, spool: str, world: World) -> None:
        self._spool, self._world = spool, world
        # What the marked code consults. A function that is called often is passed over without any Python call.
        self.due: dict[str, Callable[[], bool]] = defaultdict(lambda: bool)
        self.unseen: set[str] = set()
        self._sites: dict[str, Site] = {}
        self._by_code: dict[int, Site] = {}
        self._busy: set[int] = set()
        # Calls from a test are the best inputs, so the project's own calls, and copies, cannot crowd them out.
        self._outer, self._inner = Credit(), Credit()

    def add(self, file: str, functions: dict[str, Described]) -> None:
        for key, described in functions.items():
            if key not in self._sites:
                self._sites[key], self.due[key] = Site(file, described), repeat(True).__next__
                self.unseen.update(described[3])

    def enter(self, key: str, values: tuple[Any, ...]) -> None:
        self._guarded(self._enter, key, values, sys._getframe(1))

    def reach(self, key: str, values: tuple[Any, ...] | None, branch: str) -> None:
        self._guarded(self._reach, key, values, sys._getframe(1), branch)

    def note(self, line: dict[str, Any]) -> None:
        """No descriptor stays open, since programs count them, close them all, and fork."""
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
        thread = get_ident()
        if thread in self._busy:  # A finalizer or a signal handler, in the middle of our own work.
            return
        try:
            self._busy.add(thread)
            action(*arguments)
        except Exception as error:
            if self._is_the_programs(error):
                raise
        finally:
            self._busy.discard(thread)

    def _is_the_programs(self, error: Exception) -> bool:
        """We call none of its code, so a frame of its own is a signal handler's, whose exception must get through."""
        entry = error.__traceback__
        while entry and self._world.origin_of(entry.tb_frame.f_code.co_filename) == "library":
            entry = entry.tb_next
        return entry is not None

    def _enter(self, key: str, values: tuple[Any, ...], frame: FrameType) -> None:
        site, began = self._sites[key], perf_counter()
        site.seen += 1
        site.latest = (0, None)
        self._by_code[id(frame.f_code)] = site
        is_inner = self._is_inner(frame)
        credit, is_prized = self._inner if is_inner else self._outer, site.is_plain and not is_inner
        must_save = credit.left < (-MOST_CREDIT if is_prized else 0) and site.seen > ALWAYS_SEEN
        thinning = max(site.seen - OFTEN_SEEN, 0) // 8 if is_inner else 0
        site.pause = min(site.pause * 2 + 1, LONGEST_PAUSE) if must_save else thinning
        # A pause would pass over the next call from outside too. Looking at each call is charged to those.
        if is_inner and site.outer[0] and site.pause and self._outer.left > -MOST_CREDIT / 2:
            site.pause, credit, must_save = 0, self._outer, True
        self.due[key] = chain(repeat(False, site.pause), repeat(True)).__next__
        if is_inner and site.through < MOST_THROUGH and credit is self._inner:
            site.through += self._keep_caller(site, frame)
        call = None if must_save else self._written(site, values, frame, at_entry=True)
        site.latest = (0 if site.pause else id(frame), call)
        site.outer = site.outer if is_inner else (id(frame), call)
        has_room = site.ordinary < (MOST_FROM_OUTSIDE if site.is_plain and not is_inner else MOST_ORDINARY)
        if call is not None and (has_room or len(site.shapes) < MOST_SHAPES):
            shape = _shape([call.get("receiver"), *(item[2] for item in call.get("arguments", ()))])
            if shape not in site.shapes and len(site.shapes) < MOST_SHAPES:
                site.shapes.add(shape)
                self._keep(site, call)
            elif has_room:
                site.ordinary += self._keep(site, call)
        credit.spend(began)

    def _is_inner(self, frame: FrameType) -> bool:
        code = frame.f_back and frame.f_back.f_code
        return bool(code and code.co_name != "<module>" and self._world.origin_of(code.co_filename) == "project")

    def _reach(self, key: str, values: tuple[Any, ...] | None, frame: FrameType, branch: str) -> None:
        site, number, began = self._sites[key], int(branch.rpartition(":")[2]), perf_counter()
        self.unseen.discard(branch)
        address, call = site.latest
        if address != id(frame) or call is None:  # Passed over, and its parameters may have been assigned to since.
            call = None if values is None else self._written(site, values, frame, at_entry=False)
        if site.novel < MOST_NOVEL:
            site.novel += 1
            if call is not None:
                self._keep(site, call, branch=number)
            self._keep_caller(site, frame, branch=number)
        self._inner.spend(began)

    def _keep_caller(self, site: Site, frame: FrameType, **more: Any) -> bool:
        """The outermost call that led here makes again, the project's own way, whatever this one was given."""
        found, above = None, frame.f_back
        for _ in range(MOST_FRAMES):
            if above is None:
                break
            outer = self._by_code.get(id(above.f_code))
            for address, call in (outer.latest, outer.outer) if outer else ():
                if outer and call and address == id(above) and "arguments" in call:
                    found = ([outer.file, outer.name], call)
            above = above.f_back
        if not found or (found[1] is site.caller and not more):
            return False
        site.caller = found[1]
        plain = {key: part for key, part in found[1].items() if key != "copied"}
        return self._keep(site, plain, through=found[0], **more)

    def _keep(self, site: Site, call: Call, **more: Any) -> bool:
        digest = hash(repr((call, more.get("through"))))
        is_new = digest not in site.kept
        if is_new or "branch" in more:
            site.kept.add(digest)
            self.note({"file": site.file, "target": site.name, "call": call, **more})
        return is_new

    def _written(self, site: Site, values: tuple[Any, ...], frame: FrameType, at_entry: bool) -> Call | None:
        if site.defaults is None:
            site.defaults = _defaults(site, frame)
            self._world.constants.refresh()
        given = list(zip(site.parameters, values))[site.role != "function" :]
        given = [item for item in given if site.defaults.get(item[0][0], MISSING) is not item[1]]
        has_receiver = site.role not in ("function", "classmethod", "constructor")
        call: Call = {"role": site.role} if at_entry else {"role": site.role, "late": True}
        writer, why = Writer(self._world), ""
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
        if has_receiver and site.role == "method":
            found = inherited(type(values[0]), site.member)
            if type(found) is FunctionType and not function_with(frame.f_code, found):
                call["overridden"] = True
        if at_entry and site.role not in ("function", "classmethod", "property"):
            self._remember(site, values[0], arguments, parts, frame)
        site.is_plain = not (writer.met_object or why)
        is_due = site.seen >= site.next_copy if at_entry else why and not self._is_inner(frame)
        if is_due and not site.is_plain:
            copied = self._copied(given, values[:has_receiver])
            call.update(copied)
            # A copy is the dearest thing here, and one that fails has mostly run into the limit of size.
            site.next_copy = site.seen + 1 if copied and self._outer.left > 0 < self._inner.left else site.seen * 2 + 1
        if "arguments" in call or "copied" in call:
            return call
        if not at_entry:
            return None
        count = site.missed[why] = site.missed.get(why, 0) + 1
        if count <= 32 or count & (count - 1) == 0:
            self.note(
                {"file": site.file, "target": site.name, "missed": why, "count": 1 if count <= 32 else count // 2}
            )
        return None

    def _copied(self, given: list[Any], receiver: tuple[Any, ...]) -> Call:
        writer = Writer(self._world, copies=True)
        try:
            copied: Call = {"receiver": writer.write(receiver[0])} if receiver else {}
            copied["arguments"] = [[name, kind, writer.write(value)] for (name, kind), value in given]
            writer.finish()
        except Unbuildable:
            return {}
        return {"copied": {**copied, "objects": writer.copies}} if writer.copies else {}

    def _remember(self, site: Site, receiver: Any, arguments: Recipe | str, parts: int, frame: FrameType) -> None:
        pasts, past = self._world.pasts, self._world.past_of(receiver)
        if past is not None and _is_inside(frame, past.running):
            return
        if site.role == "constructor" or past is None:
            is_its_own = site.role == "constructor" and function_with(
                frame.f_code, inherited(type(receiver), "__init__")
            )
            if len(pasts) >= MOST_PASTS:
                for address in list(pasts)[: MOST_PASTS // 2]:
                    pasts.pop(address, None)
            past = pasts[id(receiver)] = Past(receiver, arguments if is_its_own else "", parts)
        past.running = (id(frame), id(frame.f_code))
        # A private method may be renamed, and what is done without it is still something that a caller could do.
        is_step = site.role in ("method", "setter") and (site.member[0] != "_" or site.member in CHANGING)
        has_room = len(past.steps) < MOST_STEPS and past.parts + parts < MOST_PARTS // 2
        if is_step and has_room and not isinstance(arguments, str):
            past.steps.append([site.member, site.role, arguments])
            past.parts += parts + 1


def _is_inside(frame: FrameType, running: Any) -> bool:
    above = frame.f_back
    for _ in range(MOST_FRAMES // 4):
        if above is None:
            break
        if (id(above), id(above.f_code)) == running:
            return True
        above = above.f_back
    return False


def _defaults(site: Site, frame: FrameType) -> dict[str, Any]:
    """An argument that is its default is left out, so that each version uses its own."""
    function = function_with(frame.f_code, look_up(frame.f_globals, site.name))
    if function is None:
        return {}
    named = [name for name, kind in site.parameters if kind in ("positional", "either")]
    return {**dict(zip(named[::-1], (function.__defaults__ or ())[::-1])), **(function.__kwdefaults__ or {})}


def _shape(recipes: list[Any], depth: int = 0) -> Any:
    """Types, signs and rough sizes: calls that differ in these are worth having both."""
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
