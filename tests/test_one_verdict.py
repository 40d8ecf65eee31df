"""One edit has one verdict, whichever command asks and however busy the machine is."""

import json
import os
import subprocess
import sys

import pytest

from harness import run, versions

EDITS = {
    "only the solver gets there": (
        """
        def f(n: int) -> int:
            if (n * 7919 + 13) % 1000003 == 424242:
                return «1→2»
            return 0
        """,
        "changed",
    ),
    "only the solver gets there, and it is harmless": (
        """
        def f(n: int) -> int:
            if (n * 7919 + 13) % 1000003 == 424242:
                return «n + n→2 * n»
            return 0
        """,
        "same",
    ),
    "four helpers that it cannot lead far enough": (
        "".join(
            f"def _{name}(n: int) -> int:\n    if n > 50:\n        return «n + n→2 * n»\n    return n\n"
            for name in "abcd"
        )
        + "def f() -> int:\n    return _a(1) + _b(1) + _c(1) + _d(1)",
        "same",
    ),
}
MOVED_HELPER = """
    def _scale(«n→n, factor»):
        return «n * 2→n * factor»
    def double(n: int) -> int:
        return «_scale(n)→_scale(n, 2)»
"""
UNMOVED_CALLER = MOVED_HELPER + "    def twice(n: int) -> int:\n        return _scale(n)\n"


@pytest.mark.parametrize(
    ("marked", "verdict", "target"),
    [
        *(pytest.param(*case, "f", id=name) for name, case in EDITS.items()),
        pytest.param(MOVED_HELPER, "same", "_scale", id="a helper moves with its caller"),
        pytest.param(UNMOVED_CALLER, "signature", "_scale", id="a helper leaves a caller behind"),
    ],
)
def test_check_and_diff_agree(repo, marked, verdict, target):
    repo.edit({"mod.py": marked})
    assert repo.check()[target]["verdict"] == verdict
    repo.diff(marked, verdict, target, budget=0.5)


def test_a_merge_asks_the_solver_too(repo):
    old, new = versions(EDITS["only the solver gets there"][0])
    repo.commit({"mod.py": old + "def g(): pass\n"})
    for branch, text in (("ours", "def g(): pass\n"), ("theirs", new + "def g(): pass\n")):
        repo.git("checkout", "-b", branch, "main")
        repo.commit({"mod.py": text})
    (result,) = repo.judge("merge-check", "main", "--ours", "ours", "--theirs", "theirs").json["results"]
    assert (result["status"], "was 1, now 2" in result["message"]) == ("delete-modify", True)


SLOWED = """
import sys, time
from probemark.cli.main import main
from probemark.search.search import Search
run_batch = Search._run_batch
Search._run_batch = lambda *arguments: time.sleep(float(sys.argv[1])) or run_batch(*arguments)
main(sys.argv[2:])
"""


def test_a_budget_of_calls_tries_the_same_inputs_on_every_run(repo):
    """The parameters have no hints, and each run has its own hash seed. One is slowed until a clock would show it."""
    body = "«[i for i in items if i.count(key)]→list(filter(lambda i: i.count(key), items))»"
    repo.edit({"mod.py": f"def f(items, key):\n    return {body}"})
    words = ["check", "--json", "--no-cache", "--search-calls", "700", "--python", repo.python]
    found = []
    for seed, pause in (("1", "0"), ("2", "0"), ("3", "0.2")):
        command = [sys.executable, "-c", SLOWED, pause, *words]
        found.append(json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed})))
    assert found[0] == found[1] == found[2]
    assert found[0]["results"][0]["verdict"] == "same"


def test_calls_end_a_search_that_time_would_not(repo):
    repo.edit({"mod.py": "def f(text: str) -> int:\n    return «len(text)→len(text) + 0»"})
    (result,) = run("check", "--json", "--budget", 600, "--search-calls", 100, "--python", repo.python).json["results"]
    assert (result["verdict"], result["inputs_tried"] < 300) == ("same", True)


def test_the_order_and_the_number_of_attempts_are_behavior(repo, tmp_path):
    head = (
        f"import os\ndef drop(name):\n    try: os.remove('{tmp_path.as_posix()}/' + name)\n    except OSError: pass\n"
    )
    for edit in ("«drop('a'); drop('b')→drop('b'); drop('a')»", "drop('a')«→; drop('a')»"):
        (difference,) = repo.diff(f"{head}def f():\n    {edit}", "changed")["differences"]
        assert (difference["aspect"], difference["old"] != difference["new"]) == ("effects", True)


JOBS = """
    import contextlib, subprocess
    class Job:
        def __init__(self, name): self.name = name
    {outside}
    def build():
        for job in {jobs}:
            with contextlib.suppress(OSError):
                subprocess.run({command})
"""


def test_attempts_that_come_in_any_order_still_show_a_difference(repo):
    jobs = "{Job(name) for name in 'abcde«f→X»'}"
    repo.edit({"app.py": JOBS.format(outside="", jobs=jobs, command="['true', job.name]")})
    assert repo.check()["build"]["verdict"] == "changed"


def test_an_order_that_the_import_chose_is_no_difference(repo):
    outside = "JOBS = {Job(name) for name in 'abcdef'}"
    repo.edit({"app.py": JOBS.format(outside=outside, jobs="JOBS", command="['true'«, →] + [»job.name]")})
    assert repo.check()["build"]["verdict"] == "unverified"


def test_a_witness_that_holds_for_both_versions_answers_no_difference(repo):
    repo.edit({"app.py": "def f(): return [1] * 3, print('a' * «1→2», end='')"})
    repo.judge("witness", "add", "app.py:f", "--call", "f()", "--expect", "([1, 1, 1], None)")
    (difference,) = repo.check()["f"]["differences"]
    assert "witnessed" not in difference


def test_a_search_that_counted_on_a_helper_is_not_reused_once_that_has_changed(repo):
    helper = """
        from pathlib import Path
        def pick(n: int):
            if n == 5:
                return «1→int(Path(__file__).with_name("number.txt").read_text())»
            return 0
    """
    caller = """
        import zlib
        from helper import pick
        def f(n: int):
            return pick(5 * (zlib.crc32(str(n).encode()) % 300 == 77))
    """
    repo.edit({"helper.py": helper, "app.py": caller, ".gitignore": "number.txt", "number.txt": "1"})
    assert repo.check(budget=1)["f"]["verdict"] == "same"
    repo.write({"number.txt": "2"})
    assert repo.check(budget=1)["f"] == repo.check("--no-cache", budget=1)["f"]
