"""Large edits: what is run and what is not, and answers that come before the end."""

import ast
import json
import re
import signal
import subprocess
import sys
import time
import zlib
from random import Random

import pytest

from harness import UNTIL_FOUND, run, verdicts, write_interpreter
from probemark import api
from probemark.analysis.graph import Symbol
from probemark.source.outline import Outline
from probemark.source.syntax import Unparsable

RENAMED = "def f{0}(n: int):\n    «a→b» = n * {0}\n    return «a→b» + «a→b»\n"
ENDLESS_IMPORT = "import zlib\nzlib.crc32(str(10 ** 10 ** 9 % 7).encode())\ndef slow(): return «1→2»"


def users(count):
    return "".join(f"def use{n}(n: int):\n    return helper(n) + {n}\n" for n in range(count))


def tried(results):
    return {name for name, result in results.items() if result["inputs_tried"]}


def test_a_mechanical_edit_runs_only_what_uses_a_real_one(repo):
    docstring = '"""Use it as in @command(\'name\')."""'
    user = f"def user(n: int):\n    {docstring}\n    «a→b» = helper(n)\n    return «a→b» * «a→b»\n"
    helper = "from types import SimpleNamespace\ndef helper(n: int): return SimpleNamespace(n=n «+→-» 1).n\n"
    repo.edit({"mod.py": helper + user + "".join(map(RENAMED.format, range(10)))})
    results = repo.check()
    assert verdicts(results) == {"helper": "changed", "user": "changed"} | {f"f{n}": "same" for n in range(10)}
    assert (tried(results), results["user"]["cause"]["target"]) == ({"helper", "user"}, "helper")
    assert "same       10 functions: f0, f1" in run("check", "--python", sys.executable, "--search-calls", 1000).out


def test_a_mechanical_edit_does_not_pass_a_file_that_no_longer_imports(repo):
    repo.edit({"mod.py": "«→import absent_package»\n" + "".join(map(RENAMED.format, range(10)))})
    assert {result["reason"] for result in repo.check().values()} == {"import-failed"}


def test_a_cleared_helper_clears_all_but_its_nearest_users(repo):
    repo.edit({"mod.py": "def helper(n: int): return «n * 2→n + n»\n" + users(20)})
    results = repo.check()
    assert list(verdicts(results).values()) == ["same"] * 21
    assert tried(results) == {"helper", *(f"use{n}" for n in range(6))}


def test_the_users_of_a_change_are_all_listed_and_most_take_one_line(repo):
    far = "def _inner(n: int): return helper(n)\ndef entry(n: int): return _inner(n)\n"
    private = users(30).replace("def use", "def _use")
    repo.edit({"mod.py": f"def helper(n: int): return n «+→-» 1\n{private}{far}"})
    results = repo.check()
    assert (len(results), results["entry"]["verdict"], results["_use29"]["verdict"]) == (33, "changed", "unverified")
    assert "one of the users of helper" in results["_use29"]["message"]
    words = ["check", "--python", sys.executable, "--search-calls", 1000]
    shown = re.findall(r"^\w+ +(?:mod.py:\d+ )?(\w+)", run(*words).out, re.MULTILINE)
    assert shown[:7] == ["helper", "_use0", "_use1", "_use2", "entry", "12", "16"]
    assert run(*words, "--format", "github").out.count("\n") == 17


@pytest.mark.posix
@pytest.mark.parametrize("form", ["text", "jsonl"])
def test_results_come_at_once_and_outlast_ctrl_c(repo, form):
    repo.edit({"a.py": "def quick(): return «1→2»", "b.py": ENDLESS_IMPORT})
    repo.write({"pyproject.toml": "[tool.probemark]\nimport-timeout = 300"})
    with subprocess.Popen(
        [sys.executable, "-m", "probemark", "check", "--python", sys.executable, "--format", form],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A shell's background jobs ignore it.
    ) as check:
        first = check.stdout.readline()
        assert any(line.startswith("probemark: 1 of 2 checked after") for line in check.stderr)
        check.send_signal(signal.SIGINT)
        rest = check.stdout.read()
    assert check.returncode == 130
    if form == "text":
        assert first.split() == ["changed", "a.py:1", "quick"] and "slow" in rest and "interrupted" in rest
    else:
        (*results, done) = map(json.loads, [first, *rest.splitlines()])
        found = [(line["result"]["target"], line["result"]["verdict"]) for line in results]
        assert (found[:2], done["done"]["exit_code"]) == ([("quick", "changed"), ("slow", "unverified")], 130)


def test_what_a_time_limit_leaves_is_unverified_and_a_witness_among_it_fails_a_gate(repo):
    repo.edit({"b.py": ENDLESS_IMPORT, "c.py": "def pinned(): return 1"})
    done = repo.judge("check", "--time-limit", 1, "--fail-on", "change")
    assert [(item["target"], item["reason"]) for item in done.json["results"]] == [
        ("slow", "timeout"),
        ("<module>", "timeout"),
    ]
    assert done.code == 0 and "time limit" in done.json["results"][0]["message"]
    repo.judge("witness", "add", "c.py:pinned", "--call", "pinned()", "--expect", "1")
    done = repo.judge("check", "--time-limit", 1, "--fail-on", "witness")
    assert done.code == 3 and "c.py:pinned could not be run" in done.err


def test_a_commit_without_code_reruns_no_witness(repo, tmp_path):
    repo.write({"fees.py": "def fee(): return int(open(__file__ + '.txt').read())", "fees.py.txt": "1"})
    repo.judge("witness", "add", "fees.py:fee", "--call", "fee()", "--expect", "1")
    repo.commit({"notes.txt": "One."})
    repo.python = write_interpreter(tmp_path / "python", log := tmp_path / "starts")

    def starts_a_worker(files, *words):
        repo.commit(files)
        time.sleep(0.03)  # Nothing is kept about a file that was written in the same tick of the clock.
        log.write_text("")
        return verdicts(repo.check(*words)), "-S" in log.read_text().split()

    assert starts_a_worker({"notes.txt": "Two."}) == ({}, True)
    assert starts_a_worker({"notes.txt": "Three."}) == ({}, False)
    assert starts_a_worker({"README.md": "Fees."}, "--base", "HEAD~1") == ({}, False)
    assert starts_a_worker({"fees.py.txt": "2"}) == ({"fee": "violated"}, True)


@pytest.mark.parametrize("parameters", ["a: int, b: int", "a: str, b=None"])
def test_a_sweep_finds_a_difference_that_no_branch_leads_to(repo, parameters):
    hashed = "zlib.crc32(repr((a, b)).encode()) % 9001"
    repo.edit({"mod.py": f"import zlib\ndef f({parameters}):\n    return {hashed} // «9000→9001»"})
    result = repo.check(budget=UNTIL_FOUND)["f"]
    assert result["message"].endswith("was 1, now 0"), result["message"]


@pytest.mark.parametrize(("parameters", "body"), [("a: int, b: int", "«a + b→b + a»"), ("a: str", "«a * 2→a + a»")])
def test_sweeps_add_inputs_and_no_calls(repo, parameters, body):
    repo.edit({"mod.py": f"def f({parameters}):\n    return {body}"})
    (result,) = run("check", "--json", "--budget", 1, "--python", sys.executable).json["results"]
    calls = int(re.fullmatch(r"no difference in ([\d,]+) calls", result["message"])[1].replace(",", ""))
    assert result["inputs_tried"] > calls + 20


@pytest.mark.kernel
def test_targets_are_searched_side_by_side(repo, tmp_path, monkeypatch):
    monkeypatch.setattr("probemark.system.usable_cores", lambda: 2)
    monkeypatch.setattr("probemark.tuning.SEARCH_ALONE_SECONDS", -1)
    same = "".join(f"def same{n}(n: int): return «n * 2→n + n» + {n}\n" for n in range(4))
    repo.edit({"mod.py": f"{same}def last(n: int): return n «>→>=» 5"})
    python = write_interpreter(tmp_path / "python", log := tmp_path / "starts")
    results = run("check", "--json", "--budget", 2, "--python", python).json["results"]
    assert [result["verdict"] for result in results] == ["same"] * 4 + ["changed"]
    assert (results[-1]["message"], log.read_text().split().count("-S")) == ("last(5) was False, now True", 2)


def editors_results(repo, file, tell=None):
    with api.Pool() as pool:
        session = api.Workspace(repo.root, pool).against_git(api.Options(sys.executable))
        yield from api.Check(session, [file], lambda _: True).results(is_for_editor=True, tell=tell)


def test_a_full_search_tells_what_the_first_answer_missed_before_it_ends(repo):
    # Only a full search sets variables.
    repo.edit({"mod.py": "import os\ndef f(): return «1→2» * (os.environ.get('MODE') == 'fast')"})
    seen = []
    for result in editors_results(repo, "mod.py", seen.append):
        seen.append(result)
    told = [(result.verdict, result.evidence.is_provisional) for result in seen]
    assert told == [("unverified", True), ("changed", True), ("changed", False)]


def test_a_first_answer_uses_the_tables_that_the_pipeline_passed_before(repo, monkeypatch):
    code = """
        import pandas as pd
        def clean(frame): return frame[frame["n"] «>→>=» 2]
        def load(): return clean(pd.read_csv("rows.csv"))
    """
    repo.edit({"mod.py": code, "rows.csv": "n,place\n1,a\n2,b\n3,c"})
    assert repo.check(budget=UNTIL_FOUND)["clean"]["verdict"] == "changed"
    repo.write({"mod.py": (repo.root / "mod.py").read_text().replace(">=", "<")})
    monkeypatch.delattr("probemark.search.table_sampling._run_drivers")
    first = next(editors_results(repo, "mod.py"))
    assert (first.symbol.name, first.verdict, first.evidence.is_provisional) == ("clean", "changed", True)


def test_a_first_answer_tries_what_an_earlier_check_found(repo):
    code = f"import zlib\ndef f(n: int):\n    return {{}} * (zlib.crc32(str(n).encode()) == {zlib.crc32(b'987651')})"
    repo.commit({"mod.py": code.format(1)})
    repo.write({"mod.py": code.format(2).replace("def f", "# probemark: example f(987651)\ndef f")})
    assert repo.check()["f"]["verdict"] == "changed"
    repo.write({"mod.py": code.format(3)})
    first = next(editors_results(repo, "mod.py"))
    assert (first.symbol, first.evidence.is_provisional) == (Symbol("mod.py", "f"), True)
    assert [found.input.call for found in first.differences] == ["f(987651)"]


LINES = [
    "x = 1", "x = 1; y = 2", "def f():", "    return 1", "    pass", "@decorator", "if x:", "else:", "class A:", "",
    "# A comment.", "z = (", ")", '"""', "y = 1 \\", "  + 2", "x = 2; \\", "try:", "except E:",
]  # fmt: skip
WHOLE = [
    "x = 1",
    "def f():\n    return 1",
    "@decorator\nclass A:\n    pass",
    "if x:\n    pass",
    "z = (\n)",
    '"""\n"""',
    "",
]


def parsed(lines, earlier=None):
    try:
        return ast.dump(Outline("\n".join(lines).encode(), earlier=earlier).tree, include_attributes=True)
    except Unparsable as error:
        return error


def test_parsing_only_the_edit_gives_the_same_tree():
    rng, shared = Random(0), 0
    for _ in range(1500):
        before = "\n".join(rng.choices(WHOLE, k=6)).split("\n")
        earlier, lines = Outline("\n".join(before).encode()), list(before)
        for _ in range(rng.choice((1, 1, 2))):
            at = rng.randrange(len(lines))
            lines[at : at + rng.randrange(3)] = rng.choices(LINES, k=rng.choice((1, 1, 2)))
        assert parsed(lines, earlier) == parsed(lines), (before, lines)
        if isinstance(parsed(lines), str):
            shared += not set(Outline("\n".join(lines).encode(), earlier=earlier).tree.body).isdisjoint(
                earlier.tree.body
            )
    assert shared > 100


def test_a_hint_that_unfolds_into_millions_of_parts_does_not_hide_the_others(repo):
    names = [f"Node{n}" for n in range(30)]
    records = "".join(
        f"class {name}(TypedDict):\n    {name}: Tree\n    left: Tree\n    right: Tree\n" for name in names
    )
    head = "from __future__ import annotations\nfrom typing import TypedDict, Union\n"
    function = "def f(n: int, tree: Tree = None): return n «+→-» 1"
    repo.edit({"mod.py": f"{head}{records}Tree = Union[{', '.join(names)}]\n{function}"})
    assert verdicts(repo.check()) == {"f": "changed"}
