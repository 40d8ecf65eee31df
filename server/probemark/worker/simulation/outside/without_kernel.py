"""Closes the ways around Python's audit hooks that the standard library has, where no kernel stands behind them."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable
from typing import Any

from ...world.guard import REFUSAL, is_importing
from ..core.patching import when_imported, wrap

HARMFUL_FUNCTIONS = re.compile(
    r"_?(unlink(at)?|remove|rmdir|rename(at)?|mkdir|chmod|chown|truncate|f?open|creat|system|popen|exec[lv]\w*|fork|kill"
    r"|connect|bind|sendto)|(Delete|Move|Create|Copy)File\w*|RemoveDirectory\w|ShellExecute\w*|WSAConnect"
)
SQLITE_ATTACH, SQLITE_OK, SQLITE_DENY = 24, 0, 1


def install() -> None:
    sys.addaudithook(_refuse_harmful_function)
    when_imported("sqlite3", _guard_connections)
    when_imported("asyncio.windows_events", _use_selectors)


def _refuse_harmful_function(event: str, arguments: tuple[Any, ...]) -> None:
    """A library looks its functions up while it is imported, whether or not it will call them."""
    if event == "ctypes.dlsym" and HARMFUL_FUNCTIONS.fullmatch(str(arguments[1])) and not is_importing(sys._getframe()):
        raise PermissionError(1, f"{REFUSAL} call {arguments[1]} through ctypes")


def _use_selectors(events: Any) -> None:
    """Windows's usual event loop connects without an audit event, and waits for its timers on the real clock."""
    for name, member in list(vars(events).items()):
        if member is events.ProactorEventLoop and name != "ProactorEventLoop":
            setattr(events, name, events.SelectorEventLoop)
        elif hasattr(member, "_loop_factory"):
            member._loop_factory = events.SelectorEventLoop
    events.ProactorEventLoop = events.SelectorEventLoop


def _guard_connections(sqlite3: Any) -> None:
    def connect(original: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        connection = original(*arguments, **keywords)
        sqlite3.Connection.set_authorizer(connection, _authorize)
        return connection

    wrap(sqlite3, "connect", connect)
    sqlite3.dbapi2.connect = sqlite3.connect


def _authorize(action: int, file: str | None, *_more: Any) -> int:
    """`ATTACH` and `VACUUM INTO` open a file from within SQL. Its name is not told if it is a parameter."""
    if action == SQLITE_ATTACH:
        try:
            sys.audit("sqlite3.connect", os.path.join(os.sep, "a file that SQL names") if file is None else file)
        except PermissionError:
            return SQLITE_DENY
    return SQLITE_OK
