"""Recognises a parameter that is only there to bind its default to a local name."""

from __future__ import annotations

import builtins
import inspect
import re

from ...protocol.notebooks.statements import CELL_MARK
from ..introspection.namespaces import namespace_of

REPLACED_IN_TESTS = frozenset({"open", "print", "input", "exit", "quit"})
PURE_MODULES = frozenset({"math", "_operator", "itertools", "_bisect", "_heapq"})


def only_binds_default(parameter: inspect.Parameter, module: str) -> bool:
    """Whether it is like `len=len`, `sqrt=math.sqrt`, `match=PATTERN.match` or `TABLE=TABLE`.

    One like `sleep=time.sleep` or `limit=limit` is an option, which callers do pass.
    """
    name, default = parameter.name, parameter.default
    if name in vars(builtins) and default is vars(builtins)[name]:
        return name not in REPLACED_IN_TESTS
    if name.isupper() or CELL_MARK in namespace_of(module):
        return name in namespace_of(module) and namespace_of(module)[name] is default
    if not inspect.isbuiltin(default) or default.__name__ != name:
        return False
    return default.__module__ in PURE_MODULES or type(default.__self__) in (re.Pattern, dict, str)
