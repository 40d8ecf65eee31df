"""Which members of a project's class tell its users something without being given an argument."""

from __future__ import annotations

import dis
import functools
import inspect
from types import CodeType, FunctionType
from typing import NamedTuple

CHANGING_OPERATIONS = frozenset({"STORE_ATTR", "STORE_SUBSCR", "DELETE_ATTR", "DELETE_SUBSCR", "STORE_GLOBAL"})
CHANGING_NAMES = frozenset(
    {"append", "appendleft", "add", "extend", "insert", "update", "setdefault", "remove", "discard", "clear", "sort"}
    | {"pop", "popleft", "popitem", "heappop", "next", "read", "readline", "write", "close", "seek", "reverse"}
)
WAITING_NAMES = frozenset({"wait", "acquire", "input", "select", "recv", "accept", "serve_forever", "getpass"})
METHOD_WRAPPERS = (classmethod, staticmethod)
PROTOCOLS = {"__len__": "len({})", "__bool__": "bool({})", "__str__": "str({})", "__repr__": "repr({})"}


class ClassAccessors(NamedTuple):
    """The accessors of a class's public members: Python text with `{}` for the object."""

    properties: list[str]
    protocols: list[str]
    readers: list[str]
    changers: list[str]  # Return something, but may change the object, so they are called last.


@functools.cache
def accessors_of(cls: type) -> ClassAccessors:
    found = ClassAccessors([], [], [], [])
    namespace = {name: member for base in reversed(cls.__mro__[:-1]) for name, member in vars(base).items()}
    for name, member in sorted(namespace.items(), key=lambda entry: str(entry[0])):
        if name in PROTOCOLS and not shows_private_fields(cls, name):
            found.protocols.append(PROTOCOLS[name])
        elif not isinstance(name, str) or name.startswith(("_", "model_")):
            continue
        elif isinstance(member, FunctionType):
            code = _argument_free_code(member)
            if code is not None and _returns_without_waiting(code):
                (found.changers if _may_change(code) else found.readers).append(f"{{}}.{name}()")
        elif hasattr(type(member), "__get__") and not (callable(member) or isinstance(member, METHOD_WRAPPERS)):
            found.properties.append(f"{{}}.{name}")
    return found


def shows_private_fields(cls: type, name: str) -> bool:
    """Whether this member is a generated `__repr__` that lists a private field."""
    generated = [*getattr(cls, "__dataclass_fields__", ()), *(a.name for a in getattr(cls, "__attrs_attrs__", ()))]
    return name == "__repr__" and any(field.startswith("_") for field in generated)


def _argument_free_code(function: FunctionType) -> CodeType | None:
    """The code of a plain method that needs no argument, or None for any other."""
    inner = inspect.unwrap(function)
    code = getattr(inner, "__code__", None)
    if not isinstance(code, CodeType) or code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR):
        return None
    required = code.co_argcount - len(inner.__defaults__ or ())
    return code if required == 1 and code.co_kwonlyargcount == len(inner.__kwdefaults__ or ()) else None


def _returns_without_waiting(code: CodeType) -> bool:
    """Whether a method can give something other than None, and does not look as if it could block."""
    if not WAITING_NAMES.isdisjoint(code.co_names):
        return False
    if code.co_flags & inspect.CO_GENERATOR:
        return True
    previous = None
    for instruction in dis.get_instructions(code):
        if instruction.opname == "RETURN_CONST" and instruction.argval is not None:
            return True
        if instruction.opname == "RETURN_VALUE":
            returns_none = previous is not None and previous.opname == "LOAD_CONST" and previous.argval is None
            if not returns_none or instruction.is_jump_target:
                return True
        previous = instruction
    return False


def _may_change(code: CodeType) -> bool:
    """Whether a method looks as if it could change its object."""
    operations = {dis.opname[operation] for operation in code.co_code[::2]}
    return not (CHANGING_OPERATIONS.isdisjoint(operations) and CHANGING_NAMES.isdisjoint(code.co_names))
