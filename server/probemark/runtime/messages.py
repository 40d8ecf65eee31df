"""The forms that a worker's messages may have. Users' code runs in that process, so nothing else is believed.

Keys that are not named here pass unchecked.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

Test = Callable[[Any], bool]

DEEPEST = 100


def is_run_reply(reply: dict[str, Any], was_asked_to_show: bool) -> bool:
    if not _holds(RUN_REPLY, reply):
        return False
    needed = {"deliberate", "at", "line"} if "error" in reply else set()
    if reply["outcome"] in ("returned", "raised"):
        needed |= {"seen", "hits", "steps"}
        needed |= {"error"} if reply["outcome"] == "raised" else set()
        needed |= {"shown"} if was_asked_to_show else set()
    return needed <= reply.keys()


def is_load_reply(reply: dict[str, Any]) -> bool:
    return _holds(LOAD_REPLY, reply)


def is_hello(reply: dict[str, Any]) -> bool:
    return _holds(HELLO, reply)


def description_in(reply: dict[str, Any], about: str) -> Any:
    answer = reply.get("answer")
    return answer if about not in DESCRIPTIONS or _holds(DESCRIPTIONS[about], answer) else None


def libraries_in(reply: dict[str, Any]) -> list[str]:
    names: list[str] = reply["libraries"] if TEXTS(reply.get("libraries")) else []
    return names


def is_view(view: Any, depth: int = 0) -> bool:
    """As `worker.view` makes them."""
    if type(view) is str:
        return True
    match view if depth < DEEPEST else None:
        case ["obj", str(), dict() as members]:
            parts = list(members.values())
        case ["map", str(), list() as pairs] if all(type(pair) is list and len(pair) == 2 for pair in pairs):
            parts = [part for pair in pairs for part in pair]
        case ["seq" | "bag", str(), list() as items]:
            parts = items
        case _:
            return False
    return all(type(part) is str or is_view(part, depth + 1) for part in parts)


def _holds(test: Test, value: Any) -> bool:
    try:
        return test(value)
    except RecursionError:
        return False


def _of(*kinds: type) -> Test:
    return lambda value: type(value) in kinds


def _all_of(kind: type) -> Test:
    only = {kind}
    return lambda value: type(value) is list and only.issuperset(map(type, value))


def _list(test: Test) -> Test:
    return lambda value: type(value) is list and all(map(test, value))


def _table(test: Test) -> Test:
    return lambda value: type(value) is dict and all(map(test, value.values()))


def _row(*tests: Test) -> Test:
    return lambda value: (
        type(value) is list
        and len(value) == len(tests)
        and all(test(item) for test, item in zip(tests, value, strict=True))
    )


def _maybe(test: Test) -> Test:
    return lambda value: value is None or test(value)


def _record(required: str, **tests: Test) -> Test:
    keys = frozenset(required.split())

    def fits(value: Any) -> bool:
        if type(value) is not dict or not keys <= value.keys():
            return False
        return all(tests[key](part) for key, part in value.items() if key in tests)

    return fits


def _is_path(value: Any) -> bool:
    return type(value) is str and value[:1] == "/" and "\0" not in value


def _is_name(value: Any) -> bool:
    return type(value) is str and 0 < len(value) < 1000 and value.isprintable()


def _is_class_key(value: Any) -> bool:
    return _is_name(value) and ":" in value


def _is_shape(value: Any) -> bool:
    if not SHAPE(value):
        return False
    kind, parts = value["kind"], len(value.get("of", ()))
    if kind == "keyed":
        return parts == len(value.get("keys", ()))
    return _is_class_key(value.get("name")) if kind == "instance" else parts > 0 or kind != "union"


def _is_target(value: Any) -> bool:
    return SIGNATURE(value) and ("owner" in value or value["role"] in ("function", "enum", "value"))


def _is_signature(value: Any) -> bool:
    return SIGNATURE(value)


TEXT, NUMBER, FLAG, TEXTS, NUMBERS = _of(str), _of(int), _of(bool), _all_of(str), _all_of(int)
VALUE = _maybe(_of(list))  # `inputs.literals.read_value` takes anything.
PLACES = _list(_row(_is_path, _maybe(NUMBER)))

HELLO = _record("version layers path standard", version=TEXT, layers=TEXTS, path=TEXTS, standard=TEXT)
LOAD_REPLY = _record(
    "",
    error=_record("type text missing at", type=TEXT, text=TEXT, missing=_maybe(TEXT), at=PLACES),
    failed=TEXT, hits=NUMBERS, libraries=TEXTS, data_files=_list(_is_path), patchable=_maybe(NUMBERS),
    reads=_table(TEXT),
    files=lambda files: _table(TEXT)(files) and all(map(_is_path, files)),
)  # fmt: skip
SEEN = _record(
    "",
    value=is_view, exception=TEXT, output=TEXT, effects=TEXTS, aliasing=TEXTS, state=_table(is_view),
    globals=_table(is_view),
)  # fmt: skip
RUN_REPLY = _record(
    "outcome",
    outcome=TEXT, seen=SEEN, steps=NUMBER, shown=TEXT, inside=TEXT, lazy=TEXT, avoid=TEXTS, draws=_of(list),
    hits=NUMBERS, setup_hits=NUMBERS, repeats=NUMBERS, viewed=NUMBERS, within=NUMBERS,
    orderings=NUMBERS,
    operands=_list(_row(NUMBER, VALUE, VALUE)), error=TEXT, deliberate=FLAG, at=PLACES, line=_maybe(NUMBER),
    news=LOAD_REPLY,
)  # fmt: skip


SHAPE = _record(
    "kind",
    kind=TEXT, of=_list(_is_shape), name=TEXT, values=_of(list), keys=TEXTS, optional=TEXTS, arity=_maybe(NUMBER),
    bounds=_table(_of(int, float, bool)),
)  # fmt: skip
PARAMETER = _record(
    "name kind optional",
    name=lambda name: TEXT(name) and name.isidentifier(),
    kind=("positional", "either", "varargs", "keyword", "varkw").__contains__,
    optional=FLAG, shape=_maybe(_is_shape), default_shape=_maybe(_is_shape),
)  # fmt: skip
SIGNATURE = _record(
    "role module name parameters",
    role=TEXT, module=_is_name, name=_is_name, parameters=_list(PARAMETER), returns=_maybe(_is_shape),
    source=_maybe(_row(TEXT, NUMBER)), owner=_is_class_key, setter=_maybe(_is_signature),
    deleter=_maybe(_is_signature),
)  # fmt: skip
CLASS = _record(
    "key constructor members fields abstract subclasses instances own protocol reachable frozen",
    key=_is_class_key, constructor=SIGNATURE, members=_list(SIGNATURE), fields=_table(_is_shape), abstract=TEXTS,
    subclasses=_list(_is_class_key), instances=_list(_row(_is_name, _is_name)),
)  # fmt: skip
DESCRIPTIONS = {"target": _is_target, "hint": _is_shape, "class": CLASS, "values": _list(_row(TEXT, TEXT, VALUE))}
