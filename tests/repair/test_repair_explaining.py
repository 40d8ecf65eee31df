"""`suppose`, `crashes` and `explain`."""

import io
import json
import sys
from pathlib import Path

import pytest

from harness import run
from probemark.errors import UserError
from probemark.features.repair.tracebacks import read_traceback
from probemark.source.version import Version

EXAMPLE = Path(__file__).parents[2] / "examples" / "repair"
TRACEBACK = (EXAMPLE / "traceback.txt").read_text(encoding="utf-8")

CRASHING = """
    import re

    def from_hint(name: str | None) -> str:
        return name.title()

    def from_library(text: str) -> str:
        return re.match(r"\\d+", text).group()

    def no_such_method(code: int | str) -> str:
        return code.zfill(4)

    def falls_off(grade: int) -> str:
        if grade > 5:
            return "good"

    class Till:
        def __init__(self, owner: str | None = None) -> None:
            self.owner = owner

        def banner(self) -> int:
            return len(self.owner)
"""
INNOCENT = '''
    from typing import Any

    def guessed(name=None):
        return name.title()

    def any_type(thing: Any, rows: list) -> Any:
        return thing.title(), rows[0].title()

    def on_purpose(name: str | None) -> str:
        if name is None:
            raise TypeError("'NoneType' object has no attribute 'title'")
        return name.title()

    def announced(name: str | None) -> str:
        """Raises AttributeError without a name."""
        return name.title()

    # probemark: assume name is not None
    def assumed(name: str | None) -> str:
        return name.title()

    def lookup(table: dict[str, int], key: str) -> int:
        return 10 // table[key]

    class Mixin:
        def label(self) -> str:
            return self.title

        def hook(self) -> str: ...

    class Page(Mixin):
        title = "a"
'''
ORDERS = """
    RATES = {"nl": 21, "de": 19}

    def rate(country):
        return RATES[country]

    def gross(net, country, rounded=True):
        code = country.lower()
        if net > 500:
            return net + net * rate(code) // 100
        return net
"""


def test_only_accidents_that_the_hints_allow_are_crashes(repo):
    repo.write({"mod.py": CRASHING, "quiet.py": INNOCENT})
    done = repo.judge("crashes", "mod.py", "quiet.py", budget=0.05)
    found = {crash["target"]: crash for crash in done.json["crashes"]}
    assert {target: crash["line"] for target, crash in found.items()} == {
        "from_hint": 4, "from_library": 7, "no_such_method": 10, "falls_off": 13, "Till.banner": 21,
    }  # fmt: skip
    assert done.code == 1
    assert done.json["checked"] == 13
    replayed = [repo.replay(".", crash)["outcome"] for crash in found.values()]
    assert replayed == [*["raises AttributeError"] * 3, "None", "raises TypeError"]


def test_explain_blames_the_arguments_that_matter_and_traces_across_calls(repo):
    repo.write({"mod.py": ORDERS})
    (cause, *_) = repo.judge("explain", "mod.py:9", "--raises", "KeyError", budget=5).json["causes"]
    assert repo.replay(".", cause)["outcome"] == "raises KeyError"
    assert (cause["blamed"], cause["innocent"]) == (["net", "country"], ["rounded"])
    assert [step["line"] for step in cause["trace"]][-3:] == [9, 3, 4]

    missing = repo.judge("explain", "mod.py:4", "--raises", "ZeroDivisionError", budget=0.05)
    assert (missing.code, missing.json["causes"]) == (3, [])
    assert "No input was found" in missing.json["message"]
    assert "only seen to raise KeyError" in missing.json["message"]


def test_an_argument_whose_default_avoids_the_failure_is_to_blame(repo):
    repo.write({"mod.py": "def at(hour: int, zone: str = ''):\n    if zone != '':\n        import absent"})
    (cause,) = repo.judge("explain", "mod.py:3", "--raises", "ModuleNotFoundError").json["causes"]
    assert (cause["blamed"], cause["innocent"]) == (["zone"], ["hour"])


def test_a_traceback_on_standard_input_is_explained_without_hints(repo, monkeypatch):
    repo.write({"mod.py": ORDERS})
    text = 'File "/app/mod.py", line 7, in gross\n  code = country.lower()\n'
    text += "AttributeError: 'NoneType' object has no attribute 'lower'\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode("utf-16"))))
    found = repo.judge("explain", budget=0.2).json
    assert found["target"] == "gross"
    assert found["causes"][0]["because"] == "country=None is to blame; net and rounded are innocent"


def test_suppose_searches_the_other_parameters(repo):
    repo.write({"mod.py": ORDERS})
    failure, result = repo.judge("suppose", "mod.py:gross", "country='FR'", budget=0.3).json["causes"][:2]
    assert failure["outcome"] == "raises KeyError: fr"
    assert repo.replay(".", failure)["outcome"] == "raises KeyError"
    assert "code = 'fr'" in [step["note"] for step in failure["trace"]]
    assert result["outcome"] == f"returns {repo.replay('.', result)['outcome']}"


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (("suppose", "mod.py:gross", "None"), "is not NAME=VALUE"),
        (("suppose", "mod.py:gross", "net=1)(x=2"), "is not NAME=VALUE"),
        (("suppose", "mod.py:rate", "country=nl", "--budget", 0.01), "Put text in quotes"),
        (("explain", "mod.py:1", "--raises", "KeyError"), "is in no function"),
        (("explain", "mod.py:4"), "--raises NAME"),
        (("explain", "mod.py:4", "--raises", "Key Error"), "not the name of an exception"),
        (("repair", "mod.py:RATES"), "defines no function RATES"),
        (("repair", "mod.py:rate", "--line", 4), "Name it with --raises"),
    ],
)
def test_bad_input_gets_advice(repo, words, advice):
    repo.write({"mod.py": ORDERS})
    done = run(*words)
    assert done.code == 4
    assert advice in done.err


PASTED = {
    "plain": TRACEBACK,
    "windows": "\ufeff" + TRACEBACK.replace("/srv/parcels/", "C:\\My Files\\é\\").replace("\n", "\r\n"),
    "log": "".join(f"web-1  | 2025-01-01 10:00:00 {line}\n" for line in [*TRACEBACK.splitlines(), "Done"]),
    "JSON log": json.dumps({"level": "error", "exception": TRACEBACK.strip(), "request": 7}),
    "web page": TRACEBACK.replace(" ", "\N{NO-BREAK SPACE}"),
    "colour": TRACEBACK.replace("AttributeError", "\x1b[1;35mAttributeError\x1b[0m"),
    "one line": TRACEBACK.replace("\n", " "),
    "no indent": "".join(line.strip() + "\n" for line in TRACEBACK.splitlines()),
    "edited since": TRACEBACK.replace("line 9", "line 29").replace("line 15", "line 2"),
    "installed": TRACEBACK.replace("/srv/parcels/", "/venv/lib/python3.12/site-packages/"),
    "chained": f"{TRACEBACK}\nDuring handling of the above exception, another exception occurred:\n\n"
    'Traceback (most recent call last):\n  File "/srv/job.py", line 4, in main\n    quit(1)\nSystemExit: 1\n',
    "pytest": "labels.py:15: in address_line\n    line = tidy(street).upper()\nlabels.py:9: in tidy\n"
    "    return ' '.join(text.split())\nE   " + TRACEBACK.splitlines()[-1],
}


@pytest.mark.parametrize("form", PASTED)
def test_a_traceback_reads_the_same_however_it_is_pasted(form):
    crash = read_traceback(Version(EXAMPLE), PASTED[form])
    assert (crash.error, crash.text) == ("AttributeError", "'NoneType' object has no attribute 'split'")
    assert [(symbol.name, line) for symbol, line in crash.places] == [("address_line", 15), ("tidy", 9)]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("", "not a Python traceback"),
        (TRACEBACK * 3000, "longer than 1 MB"),
        (TRACEBACK.replace("/srv/parcels/", "/venv/site-packages/other/"), "names no function"),
    ],
    ids=["empty", "huge", "a library's namesake"],
)
def test_what_is_no_traceback_of_the_project_is_refused(text, advice):
    with pytest.raises(UserError, match=advice):
        read_traceback(Version(EXAMPLE), text)
