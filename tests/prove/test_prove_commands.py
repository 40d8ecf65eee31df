"""`prove`, `check --prove`, `reach` and `rewrite --prove`, through the command line."""

import threading
from pathlib import Path

import pytest

from harness import run, versions
from model_server import ModelServer, fenced
from probemark import api
from probemark.analysis.graph import Symbol
from probemark.cancel import Cancelled
from probemark.solver.problem.job import SolverOptions
from probemark.source.version import Version

EXAMPLES = Path(__file__).parents[2] / "examples" / "prove"
RARE = "n % 1009 == 417 and n % 997 == 23"
PATIENT = ("--timeout", 200)
HARD = "def f(a: int, b: int, c: int): return «a**3 + b**3 + c**3 == 114→False»"


def prove(repo, marked, *flags, code=0):
    repo.write(dict(zip(("old/mod.py", "new/mod.py"), versions(marked), strict=True)))
    words = ("old/mod.py:f", "new/mod.py:f", "--python", repo.python, "--search-calls", 100, "--json", *PATIENT, *flags)
    done = run("prove", *words)
    assert done.code == code, done.out
    assert ("proof" in done.json) == (code == 0)
    return done.json


def test_a_proof_says_what_it_rests_on(repo):
    marked = """
        LIMIT = 256
        # probemark: assume n < LIMIT
        def f(n: int, k: int) -> int:
            assume(n >= 0)
            return «n % LIMIT + abs(k)→n + k»
    """
    assert prove(repo, marked, "--assume", "k >= 0", "--cross-check")["proof"] == {
        "complete": True,
        "bound": None,
        "limits": [],
        "assumptions": [
            "the annotated types: n: int, k: int",
            *("k >= 0", "n < LIMIT", "n >= 0"),
            "nothing outside the project changes LIMIT",
        ],
        "cross_checked": True,
    }
    assert "No input of f meets" in prove(repo, marked, "--assume", "n > 300", code=4)["error"]


def test_a_counterexample_is_minimal_and_real(repo):
    marked = f"""
        def f(xs: list[int], n: int) -> int:
            «pass→if {RARE} and n > 0 and len(xs) > 1: xs.pop()»
            return n
    """
    [difference] = prove(repo, marked, code=1)["differences"]
    assert (difference["setup"], difference["call"], difference["aspect"]) == (
        "xs = [0, 0]",
        "f(xs, 805599)",
        "arguments",
    )
    assert repo.replay("old", difference) != repo.replay("new", difference)


def test_no_proof_without_a_reason_to_believe_it(repo):
    assert "`n`, which has no type hint" in prove(repo, "def f(n): return «n→(n,)[0]»", code=3)["message"]
    assert prove(repo, HARD, "--timeout", 0.2, code=3)["reason"] == "timeout"
    late = f"def f(xs: list[int]):\n for i, n in enumerate(xs):\n  if i > 5 and {RARE}:\n   return «1→2»"
    assert "no such input reaches line 4" in prove(repo, late, "--bound", 3, code=3)["message"]
    endless = f"def f(n: int):\n while «False→{RARE} and n > 0»:\n  n += 1009 * 997"
    assert "does not finish in the new version" in prove(repo, endless, "--bound", 3, code=3)["message"]


def test_a_width_is_named_in_its_counterexample(repo):
    marked = "def f(a: int, b: int) -> int: return «a + (b - a) // 2→(a + b) // 2»"
    result = prove(repo, marked, "--int-width", 16, code=1)
    assert result["int_width"] == 16
    assert result["message"].endswith("(with 16-bit ints)")
    wraps = "def f(a: int) -> int:\n «a *= 256→a = 0»\n return a"
    assert "8-bit two's-complement ints" in prove(repo, wraps, "--int-width", 8)["proof"]["assumptions"]


def test_check_proves_across_files_and_finds_dead_code(repo):
    repo.edit(
        {
            "pkg/__init__.py": "",
            "pkg/units.py": "STEP = 16\nRATE = 2\ndef up(n: int) -> int: return n + STEP - 1",
            "pkg/admin.py": "from pkg import units\ndef tune(): units.RATE = 3",
            "pkg/sizes.py": """
                from . import units
                from .units import STEP
                def align(n: int) -> int: return «units.up(n) // STEP * STEP→n + 15 & -16»
                def cost(n: int) -> int: return «n * units.RATE→n + n»
                def total(xs: list[int]) -> int: return «sum(xs)→sum(xs[::-1])»
                def odd(n: int) -> int:
                    «pass→if n % 4 == 2 and n % 6 == 1:
                        return 7»
                    return n
            """,
        }
    )
    searched = repo.check(budget=0.2)["odd"]
    assert (searched["verdict"], searched["dead_lines"]) == ("unverified", [8])
    results = repo.check("--prove", "--bound", 2, *PATIENT, budget=0.2)
    bounds = {name: result["proof"]["bound"] for name, result in results.items() if result["verdict"] == "same"}
    assert bounds == {"align": None, "total": 2, "odd": None}
    assert "`RATE`, which pkg/admin.py may replace" in results["cost"]["message"]


def test_a_caller_that_the_budget_left_out_is_run_before_it_is_proved(repo):
    callers = "def first(n: int): return helper(n)\ndef second(n: int): return helper(n)"
    repo.edit(
        {
            "pyproject.toml": "[tool.probemark]\ncallers-budget = 0.0001",  # Enough for one of them.
            "app.py": "def helper(n): return «n + n→(n + n,)[0]»",
            "broken.py": f"import absent_library\nfrom app import helper\n{callers}",
        }
    )
    results = repo.check("--prove", budget=0.05)
    for name in ("first", "second"):
        assert (results[name]["reason"], results[name]["cause"]["target"]) == ("import-failed", "helper")


def test_reach_keeps_the_solvers_input_and_names_dead_lines(repo):
    lines = [f"if {RARE}:", " return 1", "if n * 2 == 7:", " return 2", "return 3"]
    repo.write({"mod.py": "def f(n: int):\n " + "\n ".join(lines)})
    found = repo.judge("reach", "mod.py:f", budget=0.2).json
    assert (found["coverage"]["unreached_lines"], found["dead_lines"]) == ([5], [5])
    assert found["kept"]


def test_the_example_in_c_overflows(repo):
    done = run("prove", EXAMPLES / "old.c:mid", EXAMPLES / "new.c:mid", "--search-calls", 100, *PATIENT, "--json")
    [difference] = done.json["differences"]
    assert int(difference["old"]) > 0 > int(difference["new"])
    assert (done.code, done.json["int_width"], done.json["line"]) == (1, 32, 1)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--bound", "0"], "from 1 to 1024"),
        (["--int-width", "3"], "from 8 to 128"),
        (["--assume", "n >"], "one Python expression"),
    ],
)
def test_bad_flags_are_refused(repo, words, cause):
    done = run("prove", EXAMPLES / "old.py:mid", EXAMPLES / "new.py:mid", *words)
    assert (done.code, cause in done.err) == (4, True)


def test_cancelling_ends_the_solver(repo):
    old, new = (Version(repo.root, {"mod.py": text.encode()}) for text in versions(HARD))
    session = api.Session.open({"old": old, "new": new}, None, api.Options(repo.python))
    threading.Timer(0.5, session.cancel.set).start()
    with pytest.raises(Cancelled):  # `ask` waits for its process, so it cannot return while that lives.
        api.SolverTask(session, Symbol("mod.py", "f")).ask(SolverOptions(seconds=10_000))


POINT = "from dataclasses import dataclass\n@dataclass\nclass P:\n    x: int\n    y: int\n"


def test_crosshair_decides_dataclasses_and_is_kept_from_other_state(repo):
    taxi = POINT + "def f(p: P) -> int: return «abs(p.x) + abs(p.y)→max(abs(p.x + p.y), abs(p.x - p.y))»"
    assert "CrossHair's model of Python" in prove(repo, taxi)["proof"]["assumptions"]
    needle = POINT + "def f(p: P):\n    p.y += «0→p.x * 7 - p.y * 3 == 49013 and p.y > 900»"
    [difference] = prove(repo, needle, code=1)["differences"]
    assert repo.replay("old", difference) != repo.replay("new", difference)
    stateful = POINT + "SEEN = []\ndef note(): SEEN.append(1)\ndef f(p: P): return p.x + «len(SEEN)→SEEN.count(1)»"
    assert prove(repo, stateful, code=3)["reason"] == "unsupported"


def test_crosshair_finds_the_float_on_a_boundary_that_the_search_could_not_see(repo):
    needle = "def f(x: float) -> bool: return x * 3.0 + 17.5 «<→<=» 21020.5"
    [difference] = prove(repo, needle, code=1)["differences"]
    assert (difference["old"], difference["new"]) == ("False", "True")


def test_rewrite_accepts_only_what_is_proved(repo):
    repo.write({"mod.py": "def f(n: int) -> int:\n    return n + n"})
    unseen, right = "def f(n: int) -> int:\n    return n * 2 + (n % 1009 + n % 997 == 2004)", "def f(n): return 2 * n"
    with ModelServer([fenced(unseen), fenced(right)]) as server:
        flags = ("--prove", "--base-url", server.url, *PATIENT)
        first, second = repo.judge("rewrite", "mod.py:f", *flags, budget=0.05).json["attempts"]
    assert (first["result"]["verdict"], second["result"]["proof"]["complete"]) == ("changed", True)
