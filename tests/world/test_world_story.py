"""An input with a world can be shown by a script, witnessed, exported and merged."""

import subprocess
import sys
from pathlib import Path

import pytest
from applications import WORLD_BUDGET, edit

from harness import run, script_output

EXAMPLE = Path(__file__).parents[2] / "examples/invoices/invoices.py"
INVOICES = {"invoices.py": EXAMPLE.read_text(encoding="utf-8")}
LEAK = (INVOICES, "invoices.py", "id=number, owner_id=current_user.id", "id=number")


def test_the_web_demo():
    done = run("demo", "--web", "--json", "--search-calls", 4000)
    refactor, leak = (step["results"] for step in done.json["steps"])
    assert [(result["target"], result["verdict"]) for result in refactor] == [("balance", "same")]
    assert leak[0]["message"].startswith("GET /invoices/1 as ann (invoice[1] has owner=bob) was 404, now 200 {")


def test_a_script_shows_the_difference_without_probemark(repo):
    edit(repo, *LEAK)
    (difference, *_) = repo.check("--scripts", budget=WORLD_BUDGET)["show_invoice"]["differences"]
    assert difference["aspect"] == "response"
    assert '"status": "404"' in script_output(repo, difference["script"], in_baseline=True)
    assert '"status": "200"' in script_output(repo, difference["script"])


@pytest.mark.parametrize(
    "text",
    [
        "def f(n: int): return n «+→-» 1",
        "def f(items: list[int]): items.«sort→reverse»()",
        "import time\ndef f(): return int(time.time()) + «1→2»",
        "import os\ndef f(): os.system('«a→b»')",
        "COUNT = 0\ndef f():\n    global COUNT\n    COUNT += «1→2»",
    ],
    ids=["value", "argument", "clock", "effect", "global"],
)
def test_every_difference_has_a_script(repo, text):
    repo.edit({"mod.py": text})
    for difference in repo.check("--scripts")["f"]["differences"]:
        old, again = (script_output(repo, difference["script"], in_baseline=True) for _ in range(2))
        assert old == again != script_output(repo, difference["script"])


def test_a_request_is_witnessed_and_exported(repo):
    repo.commit(INVOICES)
    setup = "from probemark_world import world\nworld.row('invoice', {'id': 1, 'owner_id': 2})\nworld.sign_in(1)"
    given = ("--setup", setup, "--call", "world.request('GET', '/invoices/1')", "--run")
    assert repo.judge("witness", "add", "invoices.py:show_invoice", *given).json["expected"].startswith("answers 404")
    assert run("witness", "export", "--out", "test_witnesses.py", "--python", repo.python).code == 0
    pytest_run = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "test_witnesses.py"]
    assert "1 passed" in subprocess.run(pytest_run, capture_output=True, text=True).stdout
    repo.write({"invoices.py": INVOICES["invoices.py"].replace(*LEAK[2:])})
    assert "1 failed" in subprocess.run(pytest_run, capture_output=True, text=True).stdout
    result = repo.check(budget=0.2)["show_invoice"]
    assert result["verdict"] == "violated"
    assert "GET /invoices/1 as ann" in result["message"] and "was 404, now 200" in result["message"]


def test_a_route_is_reached(repo):
    repo.commit(INVOICES)
    found = repo.judge("reach", "invoices.py:show_invoice").json
    assert found["coverage"]["unreached_lines"] == []
    assert any("world.request('GET'" in given["call"] for given in found["kept"])


def test_a_crash_that_needs_a_row_is_explained(repo):
    text = INVOICES["invoices.py"] + "\ndef share(number: int):\n    found = db.session.get(Invoice, number)\n"
    text += "    return found and 100 // found.cents\n"
    repo.commit({"invoices.py": text})
    found = repo.judge("explain", f"invoices.py:{text.count(chr(10))}", "--raises", "ZeroDivisionError", budget=5).json
    assert "'cents': 0" in found["causes"][0]["setup"]


def test_branches_that_answer_a_request_differently_conflict(repo):
    text = INVOICES["invoices.py"].replace("def show_invoice(number):\n", "def show_invoice(number):\n    pass\n")
    repo.commit({"invoices.py": text})
    for branch, edited in (
        ("leak", text.replace(*LEAK[2:])),
        ("refuse", text.replace("    pass\n", "    return '', 403\n")),
    ):
        repo.git("checkout", "-b", branch, "main")
        repo.commit({"invoices.py": edited})
    results = repo.judge("merge-check", "main", "--ours", "leak", "--theirs", "refuse", budget=WORLD_BUDGET).json[
        "results"
    ]
    (result,) = (item for item in results if item["target"] == "show_invoice")
    assert result["status"] == "conflict" and "GET /invoices/" in result["message"], result
