"""Makes the view of a value: see `protocol.views`."""

from __future__ import annotations

import contextlib
import enum
import functools
import hashlib
import inspect
import io
import itertools
import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, MappingView
from collections.abc import Set as AbstractSet
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ...protocol.views import CONTEXT_MANAGER, MOST_ITEMS, PRIVATE, UNSEEN
from .digests import VALUE_MODULES, Digests
from .members import accessors_of
from .snapshot import ATOMS, fields

MOST_NODES = 2500
LONGEST_TEXT = 400
DEEPEST = 12
SAMPLE_ARGUMENTS = ("2", "0", "'a'", "[1, 2]", "lambda *args, **kwargs: args")
BELOW_A_FOLDER = re.compile(r"""<(project|scratch)>\\[^\n'"<]*""")
ADDRESS = re.compile(r"(?<= at )0x[0-9a-fA-F]{6,}|\b0x[0-9a-f]{12}\b")

Attempt = Callable[[Callable[[], Any], str], Any]


class Drained:
    """The items that an iterator gave, up to a bound, and the error that ended it."""

    def __init__(self) -> None:
        self.items: list[Any] = []
        self.error: Exception | None = None
        self.finished = True

    def take(self, source: Any) -> Drained:
        try:
            for item in itertools.islice(source, MOST_ITEMS):
                self.items.append(item)
        except Exception as error:
            self.error = error
        self.finished = len(self.items) < MOST_ITEMS
        return self

    def __repr__(self) -> str:
        shown = ", ".join(map(repr, self.items[:12]))
        return f"[{shown}, ...]" if len(self.items) > 12 else f"[{shown}]"


class Scrubber:
    """Removes from text what differs between two runs of the same code: addresses and folders."""

    def __init__(self, replacements: list[tuple[str, str]]) -> None:
        self._replacements = sorted(replacements, key=lambda pair: -len(pair[0]))

    def __call__(self, text: str) -> str:
        for old, new in self._replacements:
            if old in text:
                text = text.replace(old, new)
                if os.sep != "/":  # Addresses and witnesses must be the same on every system.
                    text = BELOW_A_FOLDER.sub(lambda found: found[0].replace(os.sep, "/"), text)
        return ADDRESS.sub("0x…", text) if "0x" in text else text


class Viewer:
    """Views one value. `attempt(action, label)` runs users' code for it, and gives a view even if that fails."""

    def __init__(self, is_project_class: Callable[[type], bool], scrub: Scrubber, attempt: Attempt) -> None:
        self._is_project_class = is_project_class
        self._scrub = scrub
        self._attempt = attempt
        self.is_cut = False  # Part of a plain container lay beyond what even a digest covers.
        self._nodes_left = MOST_NODES
        self._path: list[int] = []
        self._digests = Digests(self._atom, False, self._hidden_content)

    @property
    def is_large(self) -> bool:
        return self._nodes_left < MOST_NODES * 0.8

    def view(self, value: Any, level: int = 0) -> Any:
        """The view of a value that has `level` objects around it. The deeper it lies, the less of its code is run."""
        kind = type(value)
        if kind in ATOMS:
            return self._atom(value)
        self._nodes_left -= 1
        if id(value) in self._path:
            return f"the value {len(self._path) - self._path.index(id(value))} levels up"
        if self._nodes_left < 0 or len(self._path) > DEEPEST or level > 4:
            digest = self._digests.of_part(value)
            self.is_cut |= self._digests.has_skipped and level == 0
            return UNSEEN + digest
        self._path.append(id(value))
        try:
            return self._composite(value, kind, level)
        finally:
            self._path.pop()

    def digest(self, value: Any) -> str:
        """A hash of a value's data, its private state too."""
        digests = Digests(self._atom, True, self._hidden_content)
        found = digests.of(value)
        self.is_cut |= digests.has_skipped
        return found

    def _hidden_content(self, value: Any) -> str | None:
        """For a digest, the text of a value whose attributes do not hold its data. Version 1 knows none."""
        return None

    def _atom(self, value: Any) -> str:
        if type(value) is int and value.bit_length() > 1000:
            return self._text(hex(value))  # Decimal digits take quadratic time.
        return self._text(repr(value))

    def _text(self, text: str) -> str:
        """A text, scrubbed, and with a digest in place of its end if it is long."""
        text = self._scrub(text) if len(text) > 5 else text
        if len(text) <= LONGEST_TEXT:
            return text
        return text[:60] + "…" + hashlib.sha1(text.encode("utf-8", "backslashreplace")).hexdigest()

    def _composite(self, value: Any, kind: type, level: int) -> Any:
        if level == 0 and kind in (list, tuple, deque, dict, set, frozenset) and len(value) > MOST_ITEMS * 50:
            self.is_cut = True
        if kind in (list, tuple, deque):
            return ["seq", kind.__name__, self._items(list(value), level)]
        if kind is dict:
            return self._mapping(value, level)
        if kind in (set, frozenset):
            return self._set(value, level)
        if kind is Drained:
            ending = [f"raises {exception_name(value.error)}"] if value.error else []
            return ["bag", "iterator", self._items(value.items, level) + ending]
        if issubclass(kind, enum.Enum):
            return f"{public_name(kind)}.{value._name_ or value._value_}"
        if issubclass(kind, (type, ModuleType)):
            return f"<{public_name(value)}>"
        if issubclass(kind, BaseException):
            return f"<{exception_name(value)}>"
        if self._is_project_class(kind):
            return self._project_object(value, kind, level)
        return self._library_value(value, kind, level)

    def _items(self, items: list[Any], level: int) -> list[Any]:
        """The views of a list's items. Those beyond the limit are summed up in one text."""
        views = [self.view(item, level) for item in items[:3]]
        views += [self.view(item, max(level, 1)) for item in items[3:MOST_ITEMS]]  # Less of their code is run.
        self._nodes_left -= len(views) // 8
        if len(items) > MOST_ITEMS:
            rest = [self.view(item, level + 2) for item in items[MOST_ITEMS : MOST_ITEMS * 50]]
            views += [f"{len(items)} items", UNSEEN if UNSEEN in rest else self._text(repr(rest))]
        return views

    def _mapping(self, value: Any, level: int) -> Any:
        keys = list(itertools.islice(value, MOST_ITEMS * 50))
        pairs = zip(self._items(keys, level + 1), self._items([value[key] for key in keys], level))
        return ["map", public_name(type(value)), [list(pair) for pair in pairs]]

    def _set(self, value: Any, level: int) -> Any:
        views = sorted((self.view(item, level + 1) for item in itertools.islice(value, MOST_ITEMS * 50)), key=repr)
        return ["bag", public_name(type(value)), views if len(views) <= MOST_ITEMS else [self._text(repr(views))]]

    def _project_object(self, value: Any, kind: type, level: int) -> Any:
        """The view of an instance of the project's: its public attributes, and what its members answer."""
        state, members = fields(value), accessors_of(kind)
        self._nodes_left -= len(state) + len(members.properties)
        public = sorted(name for name in state if isinstance(name, str) and not name.startswith("_"))
        seen = {f"{{}}.{name}": self.view(state[name], level + 1) for name in public}
        accessors = list(members.properties) if level < 2 or not seen else []
        accessors += members.protocols
        if level == 0 or not (seen or accessors):
            accessors += members.readers
        if issubclass(kind, Mapping):
            accessors.append("dict({})")
        elif hasattr(kind, "__iter__") and not hasattr(kind, "__next__"):
            accessors.append("set({})" if issubclass(kind, AbstractSet) else "iter({})")
        if level == 0:
            accessors += members.changers
            if callable(value):
                accessors += self._sample_calls(value)
        for accessor in accessors:
            if accessor not in seen:
                seen[accessor] = self._read(value, accessor, level + 1)
        if hasattr(kind, "__next__"):
            return self._attempt(lambda: self.view(Drained().take(value), level + 1), f"{kind.__name__}:next")
        if not seen and state:
            seen[PRIVATE] = self._items(list(state.values()), level + 1)
        return ["obj", public_name(kind), seen]

    def _read(self, value: Any, accessor: str, level: int) -> Any:
        label = f"{type(value).__name__}:{accessor}"
        return self._attempt(lambda: self.view(eval(_compiled(accessor), {"it": value}), level), label)

    def _library_value(self, value: Any, kind: type, level: int) -> Any:
        """The view of a value whose class is not the project's."""
        name, library = public_name(kind), str(kind.__module__).partition(".")[0]
        if kind in (io.StringIO, io.BytesIO):
            if value.closed:
                return "<closed stream>"
            return ["bag", name, [self._atom(value.getvalue()), str(value.tell())]]
        if issubclass(kind, io.IOBase):
            return "<stream>"
        if kind is re.Match:
            return ["bag", name, self._items([value.span(), value.group(), value.groups()], level)]
        if library in VALUE_MODULES or kind in (bytearray, range, slice):
            return self._text(repr(value))
        if library == "xml" and name == "Element":
            return ["bag", name, self._items([value.tag, value.attrib, value.text, value.tail, *value], level + 1)]
        if library in ("numpy", "pandas"):
            return self._array_or_frame(value, name, level)
        if issubclass(kind, Iterator):
            return self._attempt(lambda: self.view(Drained().take(value), level), "")
        if issubclass(kind, Mapping):
            return self._attempt(lambda: self._mapping(value, level), "")
        if issubclass(kind, (list, tuple, deque, MappingView)):
            form = "bag" if issubclass(kind, MappingView) else "seq"
            return self._attempt(lambda: [form, name, self._items(list(value), level)], "")
        if issubclass(kind, contextlib.ContextDecorator) and hasattr(value, "gen"):
            entered = self._attempt(lambda: self._entered(value, level), "")
            return ["obj", CONTEXT_MANAGER, {"{}.__enter__()": entered}]
        if callable(value):
            calls = self._sample_calls(value) if level < 2 and (level == 0 or len(self._path) == 2) else []
            return ["obj", "function", {call: self._read(value, call, level + 1) for call in calls}]
        state = {key: item for key, item in fields(value).items() if isinstance(key, str) and key[:1] != "_"}
        if library in ("logging", "threading", "_thread", "asyncio", "_asyncio", "weakref"):
            return f"<{name}>"
        seen = {f"{{}}.{key}": self.view(item, level + 1) for key, item in sorted(state.items())}
        if kind.__repr__ is not object.__repr__ and library != "types":
            seen["repr({})"] = self._read(value, "repr({})", level + 1)
        return ["obj", name, seen]

    def _entered(self, manager: Any, level: int) -> Any:
        with manager as entered:
            return self.view(entered, level + 1)

    def _array_or_frame(self, value: Any, name: str, level: int) -> Any:
        """The view of a NumPy or pandas value by its content, since its `repr` is shortened and rounded."""
        if hasattr(value, "to_dict"):
            content = [value.to_dict(), str(getattr(value, "dtypes", ""))]
        elif hasattr(value, "tolist"):
            content = [value.tolist(), str(getattr(value, "dtype", ""))]
        else:
            content = [repr(value)]
        return ["bag", name, self._items(content, level + 1)]

    def _sample_calls(self, function: Any) -> list[str]:
        """Accessors that call a function with a few sample arguments."""
        try:
            parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
        except Exception:  # It reads attributes, which a proxy may refuse in any way.
            return ["{}(2)"]
        count = sum(item.default is item.empty and item.kind <= item.POSITIONAL_OR_KEYWORD for item in parameters)
        counts = [count] if count or not parameters else [0, 1]
        calls = [f"{{}}({', '.join([sample] * number)})" for number in counts for sample in SAMPLE_ARGUMENTS]
        # A closure can keep state, and hand out functions that read it. Each accessor must show that by itself.
        first = calls[0].replace("{}", "it", 1) if count or not parameters else "it(2)"
        attributes = sorted(fields(function).items())
        readers = [f"it.{name}()" for name, item in attributes if name[:1] != "_" and type(item) is FunctionType]
        later = [f"(lambda it: [{first}, {first}, {then}])({{}})" for then in (first, *readers[:4])]
        if count == 2:
            calls.append("{}(2, 3)")
        return list(dict.fromkeys(calls + later))


@functools.cache
def _compiled(accessor: str) -> CodeType:
    return compile(accessor.replace("{}", "it", 1), "<view>", "eval")


def public_name(named: type | ModuleType | FunctionType) -> str:
    """The name of a class, module or function, or `_` if it is private, since private names are not behavior."""
    name = named.__name__.rpartition(".")[2]
    return "_" if name.startswith("_") else name


def exception_name(error: BaseException) -> str:
    """The name of the nearest public class of an exception."""
    return next(cls.__name__ for cls in type(error).__mro__ if not cls.__name__.startswith("_"))


def changes(before: Any, after: Any, accessor: str = "{}") -> dict[str, Any]:
    """The parts of a view that are not as they were, by accessor."""
    if before == after:
        return {}
    if isinstance(before, list) and isinstance(after, list) and before[:2] == after[:2] and after[0] == "obj":
        found = {}
        for member in sorted((before[2].keys() | after[2].keys()) - {PRIVATE}):
            old, new = before[2].get(member, "absent"), after[2].get(member, "absent")
            found.update(changes(old, new, member.replace("{}", accessor, 1)))
        return found
    return {accessor: after}
