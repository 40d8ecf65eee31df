"""`merge-check`, on one pair of branches that holds every status."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness import contents, run

EXAMPLE = Path(__file__).parents[2] / "examples/team/merge.sh"
FEE = "def fee(n: int) -> int:\n    if n > 100:\n        return {}\n    n += 0\n    n *= 1\n    return {}\n"
LOCKED = "def fee(n: int) -> int:\n    if n * n < 0:\n        return {}\n" + FEE.partition("\n")[2]
PLAIN = "def f(n: int) -> int:\n    return {}\n"
TWO_STEPS = "def f(n: int) -> int:\n    a = {}\n    n += 0\n    n *= 1\n    b = {}\n    return a + b\n"
BAG = "class Bag:\n    def __init__(self):\n        self.{0} = []\n"
BAG += "\n    def put(self, n: int):\n        self.{0}.append(n)\n"
BAG_END = "\n    def name(self):\n        return 'bag'\n"
# For each file: the base, ours and theirs.
FILES = {
    "independent.py": (FEE.format(1, 2), FEE.format(5, 2), FEE.format(1, 7)),
    "partly.py": (LOCKED.format(1, 2, 3), LOCKED.format(4, 5, 3), LOCKED.format(1, 2, 6)),
    "overlap.py": (
        TWO_STEPS.format(0, 0),
        TWO_STEPS.format("1 if n > 1000 else 0", 0),
        TWO_STEPS.format(0, "2 if n > 50 else 0"),
    ),
    "convergent.py": (PLAIN.format("n"), PLAIN.format("n * 2"), PLAIN.format("n + n")),
    "textual.py": (PLAIN.format("n"), PLAIN.format("n * 2"), PLAIN.format("n * 3")),
    "ours.py": (PLAIN.format("n"), PLAIN.format("-n"), PLAIN.format("n")),
    "theirs.py": (PLAIN.format("n"), PLAIN.format("n"), PLAIN.format("-n")),
    "deleted.py": (FEE.format(10, 20), None, FEE.format(10, 30)),
    "twins.py": (None, PLAIN.format("n * 2"), PLAIN.format("n << 1")),
    "rivals.py": (None, PLAIN.format("n * 2"), PLAIN.format("n * n")),
    "signature.py": (PLAIN.format("n"), PLAIN.format("n").replace("n: int", "n: int, m: int"), PLAIN.format("n")),
    "bag.py": (
        BAG.format("_items") + BAG_END,
        BAG.format("_rows") + BAG_END,
        BAG.format("_items") + BAG_END + "\n    def size(self):\n        return len(self._items)\n",
    ),
    "helper.py": ("def old():\n    return 1\n", "def new():\n    return 1\n", "def old():\n    return 1\n"),
    "user.py": (None, None, "from helper import old\n"),
    "blocked.py": tuple(
        "import os\n\n\n" + TWO_STEPS.format(*parts).replace("    a =", "    os.fork()\n    a =")
        for parts in ((0, 0), (1, 0), (0, 1))
    ),
}


def branch_out(repo, files):
    for index, branch in enumerate(("main", "ours", "theirs")):
        if index:
            repo.git("switch", "--quiet", "--create", branch, "main")
        wanted = {name: texts[index] for name, texts in files.items()}
        repo.commit({name: text for name, text in wanted.items() if text or (repo.root / name).exists()})
    repo.git("switch", "--quiet", "main")


def test_each_status(repo):
    branch_out(repo, FILES)
    before = contents(repo.root)
    done = repo.judge("merge-check", "main", "--ours", "ours", "--theirs", "theirs", budget=0.6)
    assert contents(repo.root) == before
    results = {f"{item['file']}:{item['target']}": item for item in done.json["results"]}
    assert {name: item["status"] for name, item in results.items()} == {
        "independent.py:fee": "independent",
        "partly.py:fee": "unverified",
        "overlap.py:f": "conflict",
        "convergent.py:f": "convergent",
        "textual.py:f": "conflict",
        "ours.py:f": "ours-only",
        "theirs.py:f": "theirs-only",
        "deleted.py:fee": "delete-modify",
        "twins.py:f": "added-both-same",
        "rivals.py:f": "added-both-conflict",
        "signature.py:f": "signature",
        "bag.py:Bag.__init__": "ours-only",
        "bag.py:Bag.put": "ours-only",
        "bag.py:Bag.name": "ours-only",
        "bag.py:Bag.size": "conflict",
        "helper.py:old": "ours-only",
        "helper.py:new": "ours-only",
        "user.py:<module>": "conflict",
        "blocked.py:f": "unverified",
    }
    assert done.code == 2
    [overlap] = results["overlap.py:f"]["conflicts"]
    assert int(overlap.pop("call")[2:-1]) > 1000
    assert overlap == {"setup": "", "base": "0", "ours": "1", "theirs": "2", "merged": "3"}
    assert results["textual.py:f"]["conflicts"] == [
        {"setup": "", "call": "f(1)", "base": "1", "ours": "2", "theirs": "3", "merged": None}
    ]
    assert results["bag.py:Bag.size"]["conflicts"][0]["merged"] == "raises AttributeError"
    assert "textual.py" in done.json["unmerged"]


def test_an_edit_follows_a_file_that_the_other_branch_moved(repo):
    text = FEE.format(1, 2) + "\n\n" + PLAIN.format("n")
    branch_out(repo, {"a.py": (text, None, text.replace("return 2", "return 3")), "b.py": (None, text, None)})
    done = repo.judge("merge-check", "main", "--ours", "ours", "--theirs", "theirs", budget=0.3)
    statuses = [(item["file"], item["target"], item["status"]) for item in done.json["results"]]
    assert (done.code, statuses) == (0, [("b.py", "fee", "theirs-only")])


def test_users_past_their_budget_are_unverified_and_those_of_both_branches_go_first(repo):
    users = "import a, b\n" + "".join(f"def one{index}(n: int):\n    return a.f(n)\n" for index in range(2))
    users += "".join(f"def both{index}(n: int):\n    return a.f(n) + b.f(n)\n" for index in range(5))
    plain, doubled = PLAIN.format("n"), PLAIN.format("n * 2")
    branch_out(repo, {"a.py": (plain, doubled, plain), "b.py": (plain, plain, doubled), "users.py": (users,) * 3})
    done = run("merge-check", "main", "--ours", "ours", "--theirs", "theirs", "--callers-budget", 0.001)
    assert done.code == 2
    assert done.out.split()[:3] == ["conflict", "users.py:6", "both0"]
    assert "unverified 4 targets: both1, both2, both3, both4\n           not checked" in done.out
    assert done.out.endswith("1 conflict, 4 unverified, 3 ours-only, 1 theirs-only.\n")


def test_unknown_refs_are_named(repo):
    assert "not in a git repository" in run("merge-check", "main", "--theirs", "other").err
    repo.commit({"a.py": ""})
    done = run("merge-check", "main", "--theirs", "other")
    assert (done.code, "git knows no commit 'other'" in done.err) == (4, True)


@pytest.mark.posix
def test_the_example_finds_the_double_discount(repo):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(["sh", EXAMPLE], env={**os.environ, "PATH": path}, capture_output=True, text=True)
    assert done.returncode == 2, done.stderr
    shown = " ".join(done.stdout.split())
    assert shown.startswith("conflict bills.py:4 bill bill(10) base 3000 ours 2500 theirs 2500 merged 2000 ")
