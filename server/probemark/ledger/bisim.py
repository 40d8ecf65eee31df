"""Reads bisim's ledgers, `.bisim/witness/MODULE/TARGET.json`, as records. They are never written."""

import json
import keyword
import math
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from probemark.ledger.record import Damaged, Expected, Kind, Record
from probemark.source.setting_rules import is_code
from probemark.source.source_file import SUFFIX
from probemark.source.version import Version

FOLDER = ".bisim/witness"
FORMAT = "bisim-witness/1"
OUTSIDE = "_external"  # bisim's folder for files outside the project.
LARGEST = 8 << 20
SUPPRESSING = "with contextlib.suppress(Exception):\n    "  # A sequence goes on after a step that raises.
REJECTED = re.compile(r"(?:^|; )rejected: (.*)$", re.DOTALL)

# Given a file and `Class.member`, says whether the member is read without a call.
IsAttribute = Callable[[str, str], bool]
Step = tuple[str, list[str]]  # A member's name, and its arguments as Python.


def is_bisim(place: str) -> bool:
    """Whether a record's path is inside one of bisim's ledgers."""
    return f"/{FOLDER}/" in f"/{place}"


def read_bisim(version: Version, is_attribute: IsAttribute) -> tuple[dict[str, Record], list[Damaged]]:
    """The records of all bisim ledgers in the project, keyed by `PATH#N`, and the files that cannot be read."""
    walked = (os.path.join(folder, name) for folder, _, names in os.walk(version.root / FOLDER) for name in names)
    places = {*map(version.name_of, walked), *filter(is_bisim, version.listed if version.is_listed else ())}
    records: dict[str, Record] = {}
    damaged = []
    for place in sorted(place for place in places if place.endswith(".json")):
        home, _, inside = place.partition(f"{FOLDER}/")
        content, module = version.read(place), inside.rpartition("/")[0]
        if content is not None and module.partition("/")[0] != OUTSIDE:
            try:
                found = list(_records(_parse_ledger(content, place), f"{home}{module}{SUFFIX}", is_attribute))
                records |= {f"{place}#{number}": record for number, record in enumerate(found, 1)}
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
                damaged.append(Damaged(place, f"it is not as bisim writes it ({type(error).__name__}: {error!s:.80})"))
            except Damaged as error:
                damaged.append(error)
    return records, damaged


def _parse_ledger(content: bytes, place: str) -> Any:
    if len(content) > LARGEST:
        raise Damaged(place, f"it is larger than {LARGEST >> 20} MB")
    found = json.loads(content)
    if found["format"] != FORMAT:
        raise Damaged(place, f"it is not in the format {FORMAT}", way_out="Upgrade probemark")
    return found


def _records(ledger: Any, file: str, is_attribute: IsAttribute) -> Iterator[Record]:
    """The witnesses, suggested inputs and excluded inputs in the parsed JSON of one ledger."""
    target = _checked_name(ledger["function"])

    def record(kind: Kind, arguments: Any, outcome: Any = None, **details: Any) -> Record:
        values = [python_of(item) for item in arguments[1]]
        # A sequence is a class's arguments and a list of steps. For bisim, a capital letter makes a class.
        if target[:1].isupper() and [item[0] for item in arguments[1]] == ["t", "t"]:
            (_, made), (_, calls) = arguments[1]
            steps = [(_checked_name(name), [python_of(item) for item in given]) for _, ((_, name), (_, given)) in calls]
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


def sequence_input(
    target: str, made: list[str], steps: list[Step], is_attribute: Callable[[str], bool], raising: list[bool]
) -> tuple[str, str]:
    """The setup and the final call, as Python, that construct an object from `made` and take the `steps` on it.

    An exception in an earlier step is suppressed, unless `raising` says that the step does not raise.
    """
    owner = target.partition(".")[0]
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", owner).lower()
    if keyword.iskeyword(name):
        name += "_"
    construction = f"{owner}({', '.join(made)})"
    if not steps:
        return "", construction
    *earlier, last = (
        f"{name}.{member}({', '.join(given)})" if given or not is_attribute(f"{owner}.{member}") else f"{name}.{member}"
        for member, given in steps
    )
    guarded = [call if raising[at : at + 1] == [False] else SUPPRESSING + call for at, call in enumerate(earlier)]
    imports = [] if guarded == earlier else ["import contextlib"]
    return "\n".join([*imports, f"{name} = {construction}", *guarded]), last


def python_of(value: Any, hashable: bool = False) -> str:
    """Python source for a value in bisim's encoding. An object known only in part gets a `…`, so it won't parse."""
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
            return f"({', '.join(python_of(item, hashable) for item in items)}{',' if len(items) == 1 else ''})"
        case ["S", list(items)]:
            listed = "{" + ", ".join(python_of(item, True) for item in items) + "}" if items else ""
            return f"frozenset({listed})" if hashable else listed or "set()"
        case ["d", list(pairs)]:
            return "{" + ", ".join(f"{python_of(key, True)}: {python_of(item)}" for key, item in pairs) + "}"
        case ["D" | "o" as form, str(name), list(fields)]:
            named = [f"{_checked_name(key)}={python_of(item)}" for key, item in fields]
            if form == "o":
                named.append("…")
            return f"{_checked_name(name.rpartition('<locals>.')[2])}({', '.join(named)})"
        case ["r", str(), str(shown)]:
            return f"…{shown}"
    raise ValueError(f"unknown value {value!r}")


def show_outcome(outcome: Any) -> str:
    """One of bisim's outcomes in words: the value, the exception, or a timeout."""
    if "timeout" in outcome:
        return "does not finish"
    return python_of(outcome["value"]).removeprefix("…") if outcome["ok"] else f"raises {_checked_name(outcome['exc'])}"


def _expected(outcome: Any) -> Expected:
    """What a witness expects, from bisim's outcome. `expression` and `raises` give an export the last step."""
    steps = outcome.get("steps", [outcome])
    shown = [*map(show_outcome, steps)] or ["a new object"]
    state = python_of(outcome["state"]) if "state" in outcome else ""
    if not isinstance(outcome.get("out", ""), str) or not all(map(len, outcome.get("effects", ()))):
        raise ValueError("unknown output or effects")
    last = steps[-1] if steps and not outcome.get("effects") else {}  # An export runs outside the sandbox.
    is_plain = "value" in last and is_code(python_of(last["value"]), "eval")
    text = shown[-1]
    if "out" in outcome:
        text += f", prints {outcome['out']!r}"
    if state:
        text += f", leaves {state}"
    return Expected(text, shown[-1] if is_plain else None, last.get("exc"), bisim=json.dumps(outcome))


def _checked_name(text: str) -> str:
    if not all(part.isidentifier() for part in text.split(".")):
        raise ValueError(f"{text!r} is not a name")
    return text
