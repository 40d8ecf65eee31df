"""Reads bisim's ledgers, `.bisim/witness/MODULE/TARGET.json`, as records. They are never written."""

from __future__ import annotations

import json
import keyword
import math
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from probemark.ledger.record import Damaged, Expected, Kind, Record
from probemark.source.settings import is_code
from probemark.source.version import Version

FOLDER = ".bisim/witness"
FORMAT = "bisim-witness/1"
OUTSIDE = "_external"  # bisim's folder for files outside the project.
LARGEST = 8 << 20
GOING_ON = "with contextlib.suppress(Exception):\n    "  # A sequence goes on after a step that raises.
REJECTED = re.compile(r"(?:^|; )rejected: (.*)$", re.DOTALL)

# Given a file and `Class.member`, says whether the member is read without a call.
IsAttribute = Callable[[str, str], bool]


def is_bisim(place: str) -> bool:
    return f"/{FOLDER}/" in f"/{place}"


def read_bisim(version: Version, is_attribute: IsAttribute) -> tuple[dict[str, Record], list[Damaged]]:
    """The records by place, which is the file and `#N`. A project may hold several bisim roots."""
    walked = (os.path.join(folder, name) for folder, _, names in os.walk(version.root / FOLDER) for name in names)
    places = {*map(version.name_of, walked), *filter(is_bisim, version.listed if version.is_listed else ())}
    records: dict[str, Record] = {}
    damaged = []
    for place in sorted(place for place in places if place.endswith(".json")):
        home, _, inside = place.partition(f"{FOLDER}/")
        content, module = version.read(place), inside.rpartition("/")[0]
        if content is not None and module.partition("/")[0] != OUTSIDE:
            try:
                found = list(_records(_parsed(content, place), f"{home}{module}.py", is_attribute))
                records |= {f"{place}#{number}": record for number, record in enumerate(found, 1)}
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
                damaged.append(Damaged(place, f"it is not as bisim writes it ({type(error).__name__}: {error!s:.80})"))
            except Damaged as error:
                damaged.append(error)
    return records, damaged


def _parsed(content: bytes, place: str) -> Any:
    if len(content) > LARGEST:
        raise Damaged(place, f"it is larger than {LARGEST >> 20} MB")
    found = json.loads(content)
    if found["format"] != FORMAT:
        raise Damaged(place, f"it is not in the format {FORMAT}", way_out="Upgrade probemark")
    return found


def _records(ledger: Any, file: str, is_attribute: IsAttribute) -> Iterator[Record]:
    target = _name(ledger["function"])

    def record(kind: Kind, arguments: Any, outcome: Any = None, **details: Any) -> Record:
        values = [python_of(item) for item in arguments[1]]
        if _is_sequence(target, arguments):
            (_, made), (_, calls) = arguments[1]
            steps = [(_name(name), [python_of(item) for item in given]) for _, ((_, name), (_, given)) in calls]
            raising = [not step["ok"] for step in (outcome or {}).get("steps", ())]
            written = [python_of(item) for item in made]
            setup, call = sequence_input(target, written, steps, lambda name: is_attribute(file, name), raising)
        else:
            setup, call = "", f"{target}({', '.join(values)})"
        if not (is_code(call, "eval") and is_code(f"{setup}\npass", "exec")):
            raise ValueError("an input is not Python")
        return Record(kind, file, target, setup, call, _expected(outcome) if kind == "witness" else None, **details)

    for item in ledger["witnesses"]:
        note = "".join(item.get("note") or "")
        rejected = tuple(found[1].split(" | ")) if (found := REJECTED.search(note)) else ()
        at = "".join(item.get("at") or "")
        yield record("witness", item["args"], item["expect"], note=note, at=at, rejected=rejected)
    yield from (record("suggested", arguments) for arguments in ledger.get("suggested") or ())
    yield from (record("invalid", item["args"]) for item in ledger.get("excluded") or ())


def _is_sequence(target: str, arguments: Any) -> bool:
    """For bisim, a capital letter is what makes a class."""
    return target[:1].isupper() and [item[0] for item in arguments[1]] == ["t", "t"]


def sequence_input(
    target: str,
    made: list[str],
    steps: list[tuple[str, list[str]]],
    is_attribute: Callable[[str], bool],
    raising: list[bool],
) -> tuple[str, str]:
    """The setup and the call. A step of which `raising` says nothing may raise."""
    owner = target.partition(".")[0]
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", owner).lower()
    name += "_" * keyword.iskeyword(name)
    construction = f"{owner}({', '.join(made)})"
    calls = [
        f"{name}.{member}" + f"({', '.join(given)})" * (bool(given) or not is_attribute(f"{owner}.{member}"))
        for member, given in steps
    ]
    guards = [GOING_ON * (raising[index : index + 1] != [False]) for index in range(len(calls) - 1)]
    lines = [*["import contextlib"] * any(guards), f"{name} = {construction}", *map(str.__add__, guards, calls)]
    return ("\n".join(lines), calls[-1]) if calls else ("", construction)


def python_of(value: Any, hashable: bool = False) -> str:
    """Of an encoded value. An object that bisim knows only in part is written with `…`, which is not Python."""
    match value:
        case ["n"]:
            return "None"
        case ["B", flag]:
            return str(bool(flag))
        case ["i", str(digits)] if re.fullmatch(r"-?[0-9]+", digits):
            return digits
        case ["f", str(text)]:
            return repr(number) if math.isfinite(number := float(text)) else f"float('{number}')"
        case ["s", str(text)]:
            return repr(text)
        case ["b", str(digits)]:
            return repr(bytes.fromhex(digits))
        case ["l", list(items)]:
            return f"[{', '.join(map(python_of, items))}]"
        case ["t", list(items)]:
            return f"({', '.join(python_of(item, hashable) for item in items)}{',' * (len(items) == 1)})"
        case ["S", list(items)]:
            listed = "{" + ", ".join(python_of(item, True) for item in items) + "}" if items else ""
            return f"frozenset({listed})" if hashable else listed or "set()"
        case ["d", list(pairs)]:
            return "{" + ", ".join(f"{python_of(key, True)}: {python_of(item)}" for key, item in pairs) + "}"
        case ["D" | "o" as form, str(name), list(fields)]:
            named = [f"{_name(key)}={python_of(item)}" for key, item in fields] + ["…"] * (form == "o")
            return f"{_name(name.rpartition('<locals>.')[2])}({', '.join(named)})"
        case ["r", str(), str(shown)]:
            return f"…{shown}"
    raise ValueError(f"unknown value {value!r}")


def show_outcome(outcome: Any) -> str:
    if "timeout" in outcome:
        return "does not finish"
    return python_of(outcome["value"]).removeprefix("…") if outcome["ok"] else f"raises {_name(outcome['exc'])}"


def _expected(outcome: Any) -> Expected:
    """`expression` and `raises` are for an export, which checks only the last step."""
    steps = outcome.get("steps", [outcome])
    shown = [*map(show_outcome, steps)] or ["a new object"]
    state = python_of(outcome["state"]) if "state" in outcome else ""
    if not isinstance(outcome.get("out", ""), str) or not all(map(len, outcome.get("effects", ()))):
        raise ValueError("unknown output or effects")
    last = steps[-1] if steps and not outcome.get("effects") else {}  # An export runs outside the sandbox.
    is_plain = "value" in last and is_code(python_of(last["value"]), "eval")
    text = shown[-1] + f", prints {outcome.get('out')!r}" * ("out" in outcome) + f", leaves {state}" * bool(state)
    return Expected(text, shown[-1] if is_plain else None, last.get("exc"), bisim=json.dumps(outcome))


def _name(text: str) -> str:
    if not all(part.isidentifier() for part in text.split(".")):
        raise ValueError(f"{text!r} is not a name")
    return text
