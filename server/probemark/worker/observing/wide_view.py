"""Views with more in them than `pm1:` addresses hash: an exception's details, and what a library's objects hold."""

from __future__ import annotations

import enum
import sys
from collections import defaultdict, deque
from typing import Any

from ...protocol.tables import LIBRARIES
from ...protocol.views import ANCESTRY, CODE_WORD, CONTEXT_MANAGER, PRIVATE, UNSEEN, View
from ..tables.reading import read_table, table_class
from .digests import Digests
from .snapshot import fields
from .view import Viewer, exception_name

MESSAGE_NAMES = frozenset({"message", "messages", "msg", "detail", "description", "reason", "text", "title", "hint"})
# By a class's library and name: the accessors that tell its content, in place of its attributes.
CONTENT_READERS = {
    ("argparse", "ArgumentParser"): [
        "[(type(action).__name__, action.option_strings, action.dest, action.nargs, action.const, action.default,"
        " action.type, action.choices, action.required) for action in {}._actions]",
        "{}._defaults",
    ],
    ("email", "Message"): ["[(name, str(value)) for name, value in {}.items()]", "{}.get_payload()"],
    ("sqlalchemy", "ClauseElement"): ["str({})", "{}.compile().params"],
    ("sqlite3", "Row"): ["{}.keys()", "tuple({})"],
    ("sqlite3", "Connection"): ["list({}.iterdump())", "{}.in_transaction"],
    ("_hashlib", "HASH"): ["{}.hexdigest()"],
    ("hmac", "HMAC"): ["{}.hexdigest()"],
}
# What says how a table is to be computed, and holds no result yet.
PLANS = ("Expr", "Then", "ChainedThen", "Rolling", "Expanding", "DatetimeIndexResampler")
# Where responses, requests and messages of any library keep what they carry.
CONTENT_PROPERTIES = ("status_code", "headers", "url", "full_url", "content", "data", "body")


class WideViewer(Viewer):
    """`has_seen_more` says whether any of its views differs from what a plain `Viewer` would have made."""

    has_seen_more = False
    has_seen_table = False

    def exception_details(self, error: BaseException, is_chosen: bool, level: int = 0) -> View:
        """What a handler can learn from an exception beside its name, or None if there is nothing.

        `is_chosen`: the project's own code made it. Of one that a library raised, only the numbers count.
        """
        kind = type(error)
        seen = {} if _library_of(kind) == "builtins" else {ANCESTRY: self._ancestry(kind)}
        if isinstance(error, SystemExit):
            seen["{}.code"] = str(int(error.code or 0) if isinstance(error.code, (int, type(None))) else 1)
        elif isinstance(error, OSError) and error.errno is not None and is_chosen:
            seen["{}.errno"], seen["{}.filename"] = self.view(error.errno), self.view(error.filename)
        elif "BaseExceptionGroup" in (cls.__name__ for cls in kind.__mro__):
            seen["{}.exceptions"] = self.view(getattr(error, "exceptions"), level + 1)  # noqa: B009
        if is_chosen or not _is_standard(kind):
            for accessor, value in self._attributes(error).items():
                if _is_message(accessor.rpartition(".")[2], value, error):
                    seen[accessor] = UNSEEN
                elif is_chosen or isinstance(value, (int, enum.Enum)):
                    seen[accessor] = self.view(value, level + 2)
        self.has_seen_more |= bool(seen)
        return ["obj", exception_name(error), seen] if seen else None

    def _attributes(self, error: BaseException) -> dict[str, Any]:
        """An exception's public attributes by accessor. Without any, the numbers that a project's class was given."""
        kind = type(error)
        own_classes = (cls for cls in reversed(kind.__mro__) if self._is_project_class(cls))
        shared = {name: item for cls in own_classes for name, item in vars(cls).items() if _is_data(item)}
        named = {name: item for name, item in {**shared, **fields(error)}.items() if str(name)[:1] != "_"}
        found = {f"{{}}.{name}": named[name] for name in sorted(named)}
        if self._is_project_class(kind) and not fields(error):
            numbered = enumerate(BaseException.args.__get__(error))  # type: ignore[attr-defined]
            found |= {f"{{}}.args[{at}]": item if isinstance(item, (int, enum.Enum)) else " " for at, item in numbered}
        return found

    def _ancestry(self, kind: type) -> str:
        """The public classes that an `except` clause could name. The project's may move, so they have no module."""
        public = (
            cls for cls in kind.__mro__[:-1] if not cls.__name__.startswith("_") and issubclass(cls, BaseException)
        )
        names = (
            cls.__name__ if self._is_project_class(cls) else f"{_library_of(cls)}.{cls.__name__}" for cls in public
        )
        return ", ".join(names)

    def _composite(self, value: Any, kind: type, level: int) -> Any:
        if issubclass(kind, BaseException) and (details := self.exception_details(value, True, level)):
            return details
        if table_class(kind) and (table := read_table(value, self._scrub)):
            self.has_seen_more = self.has_seen_table = True
            return table.as_view()
        view = super()._composite(value, kind, level)
        if kind is deque and value.maxlen is not None:
            view[1], self.has_seen_more = f"deque(maxlen={value.maxlen})", True
        elif kind is defaultdict and value.default_factory and isinstance(view, list):
            default = self._attempt(lambda: self.view(value.default_factory(), level + 2), "")
            view[1], self.has_seen_more = f"defaultdict({default if isinstance(default, str) else default[1]})", True
        return view

    def _hidden_content(self, value: Any) -> str | None:
        if not table_class(type(value)):
            return None
        self.has_seen_more = True
        return repr(read_table(value, self._scrub) or value)

    def _project_object(self, value: Any, kind: type, level: int) -> Any:
        """Adds the lists, dicts and sets that the object shares with all of its class."""
        view = super()._project_object(value, kind, level)
        if isinstance(view, list) and view[0] == "obj":
            for cls in filter(self._is_project_class, kind.__mro__):
                for name, item in vars(cls).items():
                    is_shared = (
                        type(item) in (list, dict, set) and name.islower() and not name.startswith(("_", "model_"))
                    )
                    if is_shared and f"{{}}.{name}" not in view[2]:
                        view[2][f"{{}}.{name}"], self.has_seen_more = self.view(item, level + 1), True
        return view

    def _library_value(self, value: Any, kind: type, level: int) -> Any:
        if _library_of(kind) in LIBRARIES:
            self.has_seen_table = True
            if isinstance(value, float):  # NumPy's is one of Python's in all but its `repr`.
                self.has_seen_more = True
                return repr(float(value))
            if kind.__name__ in PLANS or kind.__name__.endswith("GroupBy"):
                self.has_seen_more = True
                return ["obj", kind.__name__, {PRIVATE: self._plan_digest(value)}]
        readers = next(
            filter(None, (CONTENT_READERS.get((_library_of(cls), cls.__name__)) for cls in kind.__mro__)), None
        )
        if readers:
            self.has_seen_more = True
            return ["obj", kind.__name__, {reader: self._read(value, reader, level + 1) for reader in readers}]
        if _library_of(kind) == "contextlib" and not hasattr(value, "gen") and hasattr(kind, "__enter__"):
            self.has_seen_more = True
            return ["obj", CONTEXT_MANAGER, {}]  # What it does shows when it is used.
        view = super()._library_value(value, kind, level)
        if isinstance(view, list) and view[0] == "obj" and view[1] != CONTEXT_MANAGER and fields(value):
            self._add_content(view[2], value, level)
        return view

    def _plan_digest(self, plan: Any) -> str:
        """Two plans may be spelled differently and give the same, so only their users can tell them apart."""
        if type(plan).__name__ in ("Expr", "Then", "ChainedThen"):
            return self.digest(plan.meta.serialize())
        return self.digest({name: part for name, part in fields(plan).items() if name[:1] != "_" or name == "_obj"})

    def _add_content(self, seen: dict[str, View], value: Any, level: int) -> None:
        """Adds what a library's object carries to its members, or else a digest of its hidden state."""
        if type(value).__name__ == "function" or _library_of(type(value)) in ("functools", "types", "builtins"):
            return
        readers = [f"{{}}.{name}" for name in CONTENT_PROPERTIES if isinstance(getattr(type(value), name, 0), property)]
        if not readers and level < 2 and any("__str__" in vars(cls) for cls in type(value).__mro__[:-1]):
            readers = ["str({})"]
        seen.update({reader: self._read(value, reader, level + 1) for reader in readers})
        is_hidden = not readers and any(str(name).startswith("_") for name in fields(value))
        if is_hidden:
            seen[PRIVATE] = Digests(self._atom, True, self._hidden_content).of(value)
        self.has_seen_more |= bool(readers) or is_hidden


def _library_of(cls: type) -> str:
    return str(cls.__module__).partition(".")[0]


def _is_standard(cls: type) -> bool:
    """Whether a class is the standard library's."""
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    return not file or (file.startswith(sys.base_prefix) and "-packages" not in file)


def _is_data(member: Any) -> bool:
    return not callable(member) and not hasattr(type(member), "__get__")


def _is_message(name: str, value: Any, error: BaseException) -> bool:
    """Whether an exception's attribute holds words for people, which are not behavior."""
    is_named_so = not MESSAGE_NAMES.isdisjoint(name.split("_"))
    if not isinstance(value, str):
        return name in MESSAGE_NAMES and not isinstance(value, (int, dict))
    arguments = BaseException.args.__get__(error)  # type: ignore[attr-defined]
    is_printed = name.startswith("args[") or any(isinstance(item, str) and value in item for item in arguments)
    return (is_named_so and not CODE_WORD.fullmatch(value)) or (" " in value and is_printed)
