"""Where one line can fail in two places, a traceback's carets say which it was."""

import io
import json
import re
import subprocess
import sys

import pytest

from harness import run

NAMES = "def full(first: str | None, last: str | None) -> str:\n    return first.strip() + last.strip()\n"
PASTES = {
    "as printed": lambda text: text,
    "from a log": lambda text: "".join(f"12:00:01 web | {line}" for line in text.splitlines(keepends=True)),
}


def explained(repo, monkeypatch, call, paste):
    repo.commit({"names.py": NAMES})
    printed = subprocess.run(
        [sys.executable, "-B", "-c", f"import names; names.{call}"], capture_output=True, text=True
    )
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(paste(printed.stderr).encode())))
    return json.loads(run("explain", "--json", "--python", sys.executable).out)


@pytest.mark.parametrize("paste", PASTES.values(), ids=PASTES)
@pytest.mark.parametrize(("call", "blamed"), [("full('a', None)", "last"), ("full(None, 'a')", "first")])
def test_the_carets_decide(repo, monkeypatch, call, blamed, paste):
    assert [cause["blamed"] for cause in explained(repo, monkeypatch, call, paste)["causes"]] == [[blamed]]


@pytest.mark.parametrize("instead", ["", "^^^^^^^^^^\n"], ids=["without carets", "with carets that were moved"])
def test_without_them_both_are_given(repo, monkeypatch, instead):
    found = explained(repo, monkeypatch, "full('a', None)", lambda text: re.sub(r" +[~^]+\n", instead, text))
    assert sorted(cause["blamed"] for cause in found["causes"]) == [["first"], ["last"]]
    assert "first=None is to blame" in found["message"]
    assert "last=None is to blame" in found["message"]


def test_a_failure_in_a_builtin_is_found_however_warm_its_call_is(repo):
    repo.commit({"sizes.py": "def size(text: float | str) -> float:\n    return float(text)\n"})
    (cause,) = run("explain", "sizes.py:2", "--raises", "ValueError", "--json", "--python", sys.executable).json[
        "causes"
    ]
    assert cause["blamed"] == ["text"]
