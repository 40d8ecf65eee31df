"""The values that a web session may hold under a key.

Only the application writes to a session, so only what its code is seen to store there is tried. Any other value could
show a difference that no visitor can bring about.
"""

import ast
import re
from collections.abc import Iterator
from typing import Any

from probemark.source.layout import is_test_file
from probemark.source.memo import cached_on_first_argument
from probemark.source.syntax import dotted_name
from probemark.source.version import Version

STORES = re.compile(rb"\bsession\[")
NAMES_A_ROW = re.compile(r"(^|_)(id|pk)$")
COMPUTED = None  # In place of a key that is no literal, such as a row's id.


def session_values(version: Version, key: str) -> list[Any]:
    """Those stored under this key; or, if no statement names it, those stored under computed keys."""
    stored = _stored_values(version)
    return stored.get(key, stored.get(COMPUTED, []))


@cached_on_first_argument
def _stored_values(version: Version) -> dict[str | None, list[Any]]:
    files = (file for file in version.sources_with("session") if not is_test_file(file))
    outlines = (version.outline(file) for file in files if STORES.search(version.read(file) or b""))
    found: dict[str | None, list[Any]] = {}
    for node in (node for outline in filter(None, outlines) for node in ast.walk(outline.tree)):
        for key in _literal_keys(node):
            found.setdefault(key, [])
        if (
            isinstance(node, ast.Assign)
            and isinstance(place := node.targets[0], ast.Subscript)
            and _is_session(place.value)
        ):
            known = found.setdefault(next(_literal_keys(place), COMPUTED), [])
            known += [value for value in _possible_values(node.value) if value not in known]
    return found


def _literal_keys(node: ast.AST) -> Iterator[str]:
    """The key in `session["a"]`, `session.get("a")` or `"a" in session`."""
    match node:
        case (
            ast.Subscript(holder, ast.Constant(str(key)))
            | ast.Call(ast.Attribute(holder), [ast.Constant(str(key)), *_])
            | ast.Compare(ast.Constant(str(key)), [ast.In() | ast.NotIn()], [holder])
        ) if _is_session(holder):
            yield key


def _is_session(node: ast.expr) -> bool:
    return (dotted_name(node) or ("",))[-1] == "session"


def _possible_values(node: ast.expr) -> list[Any]:
    """A constant as it is, and the first row's for a key such as `user.id`."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str | int | float):
        return [node.value]
    return [1] if isinstance(node, ast.Attribute) and NAMES_A_ROW.search(node.attr) else []
