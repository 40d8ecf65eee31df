"""What a witness pins, and what it does to a verdict."""

import pytest

from harness import UNTIL_FOUND, verdicts, versions

TAX = """
    def tax(net: int) -> int:
        if net «>=→>» 100:
            return net // 5
        return 0
"""
OLD_TAX, NEW_TAX = versions(TAX)


def test_the_old_result_is_an_error_until_the_code_is_fixed_even_after_a_commit(repo, ledger):
    repo.edit({"tax.py": TAX})
    repo.git("config", "user.name", "Ada")
    witness = ledger.add("tax.py:tax", "tax(100)", "--old", "--note", "100 is taxed")
    assert (witness["expected"], witness["rejected"], witness["holds"], witness["by"]) == ("20", ["0"], False, "Ada")

    for _ in ("edited", "committed"):
        done = repo.judge("check", "--fail-on", "witness")
        assert done.code == 2
        assert [item["message"] for item in done.json["results"]] == ["tax(100) should be 20, but is 0 (100 is taxed)"]
        repo.commit({"other.py": f"# {_}"})
    assert ledger.run("list").code == 2
    assert repo.check("other.py") == {}

    repo.write({"tax.py": OLD_TAX})
    done = repo.judge("check", "--fail-on", "witness")
    assert (done.code, done.json["results"][0]["message"]) == (0, "tax(100) was 0, now 20, as witnessed")


def test_a_new_answer_replaces_the_old_one_and_remembers_it(repo, ledger):
    repo.commit({"tax.py": OLD_TAX})
    ledger.add("tax.py:tax", "tax(100)", "--expect", "21")
    assert ledger.add("tax.py:tax", "tax(100)")["rejected"] == ["21"]
    assert ledger.holds() == {"tax(100)": True}
    assert ledger.run("remove", "tax.py:tax", ledger.files[0].stem[:5]).code == 0
    assert ledger.files == []


ASPECTS = {
    "value": ("def f(): return «1→1.0»", "", "f()"),
    "exception": ("def f(): raise «KeyError→IndexError»", "", "f()"),
    "output": ("def f(): «pass→print('x')»", "", "f()"),
    "state": ("def f(xs): «sorted(xs)→xs.sort()»", "xs = [2, 1]", "f(xs)"),
    "globals": ("seen = []\ndef f(): seen.«append→count»(1)", "", "f()"),
    "aliasing": ("def f(xs): return «list(xs)→xs»", "xs = [1]", "f(xs)"),
    "effects": ("import os\ndef f(): «pass→os.mkdir('made')»", "", "f()"),
    "termination": ("def f():\n    while «False→True»: pass", "", "f()"),
}
STORIES = {
    "value": "f() should be 1, but is 1.0",
    "exception": "f() should raise KeyError, but raises IndexError",
    "output": r"f() should print nothing, but prints 'x\n'",
    "state": "f(xs) should leave xs as it was, but leaves xs as [1, 2]",
    "globals": "f() should leave seen as [1], but leaves seen as it was",
    "aliasing": "f(xs) should share nothing, but has sharing (",
    "effects": "f() should have no effects, but tries to ",
    "termination": "f() should be None, but does not finish",
}


@pytest.mark.parametrize("aspect", ASPECTS)
def test_any_aspect_can_be_pinned(repo, ledger, aspect):
    marked, setup, call = ASPECTS[aspect]
    repo.edit({"mod.py": marked})
    ledger.add("mod.py:f", call, "--old", setup=setup)
    result = repo.check(budget=0.1)["f"]
    assert (result["verdict"], result["differences"][0]["aspect"]) == ("violated", aspect)
    assert STORIES[aspect] in result["message"]
    repo.write({"mod.py": versions(marked)[0]})
    assert ledger.holds() == {call: True}


def test_expected_values_are_written_as_repr_prints_them(repo, ledger):
    repo.commit(
        {"mod.py": "from datetime import datetime\ndef f(x): return x\ndef g(): yield 1\nasync def h(): return 2"}
    )
    cases = {
        "f(float('nan'))": ("nan", True),
        "f(datetime(2024, 2, 29).date())": ("datetime.date(2024, 2, 29)", True),
        "f(__import__('fractions').Fraction(2, 4))": ("Fraction(1, 2)", True),
        "f({'a': 1, 'b': [1e999]})": ("{'b': [inf], 'a': 1}", True),
        "f(g())": ("[1]", True),
        "h()": ("2", True),
        "f(True)": ("1", False),
        "f('1')": ("Decimal('1')", False),
    }
    for call, (expected, holds) in cases.items():
        assert ledger.add(f"mod.py:{call[0]}", call, "--expect", expected)["holds"] is holds, call
    assert ledger.add("mod.py:f", "f(1)", "--raises", "ValueError")["holds"] is False


def test_expressions_from_the_ledger_run_only_in_the_sandbox(repo, ledger, tmp_path):
    repo.commit({"mod.py": "def f(): return 1"})
    ledger.add("mod.py:f", "f()", "--expect", "1")
    (path,), escaped = ledger.files, tmp_path / "escaped"
    path.write_text(
        path.read_text().replace('"expression": "1"', f'''"expression": "open('{escaped.as_posix()}', 'w')"''')
    )
    assert ledger.holds() == {"f()": False}
    assert ledger.run("export").code == 0
    assert not escaped.exists()


def test_witnesses_share_no_state_and_keep_their_clock(repo, ledger):
    repo.commit(
        {"mod.py": "import time\n_n = []\ndef f(x):\n    _n.append(x)\n    return len(_n)\ndef t(): return time.time()"}
    )
    for call in ("f(1)", "f(2)"):
        ledger.add("mod.py:f", call, "--expect", "1")
    later = ledger.add("mod.py:t", "t()", setup="# The clock reads 2025-07-18 15:37:26 UTC.")
    assert later["expected"].startswith("1752853046.")
    assert set(ledger.holds().values()) == {True}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--call", "f(", "--run"], "must be one Python expression"),
        (["--call", "f(nope)", "--run"], "raises NameError before it gets to f"),
        (["--call", "f(1)", "--setup", "1 / 0", "--run"], "fails in its setup, with ZeroDivisionError"),
        (["--call", "f(1)", "--expect", "one"], "The expected value one raises NameError"),
        (["--call", "f(1)", "--raises", "no name"], "not the name of an exception"),
        (["--call", "f(__import__('os').getpid())", "--run"], "different results from one run to the next"),
        (["--call", "f(1)"], "with one of --expect, --raises, --run and --old"),
    ],
)
def test_a_slip_is_explained_and_stores_nothing(repo, ledger, words, cause):
    repo.commit({"mod.py": "def f(x): return x"})
    done = ledger.run("add", "mod.py:f", *words)
    assert (done.code, ledger.files) == (4, [])
    assert cause in done.err


def test_a_witness_that_cannot_run_does_not_pass(repo, ledger):
    repo.commit({"mod.py": "def f(): return 1"})
    ledger.add("mod.py:f", "f()")
    repo.commit({"mod.py": "import absent_pkg\ndef f(): return 1"})
    assert (ledger.holds(), repo.check()["f"]["reason"]) == ({"f()": None}, "import-failed")


@pytest.mark.parametrize(
    ("files", "home", "call"),
    [
        ({"tax.py": OLD_TAX.replace("def tax", "def vat")}, "tax.py:vat", "vat(len('tax') * 50)"),
        ({"tax.py": None, "fees.py": OLD_TAX}, "fees.py:tax", "tax(len('tax') * 50)"),
    ],
)
def test_witnesses_follow_a_renamed_or_moved_target(repo, ledger, files, home, call):
    repo.commit({"tax.py": NEW_TAX})
    ledger.add("tax.py:tax", "tax(len('tax') * 50)")
    repo.commit({"tax.py": OLD_TAX})  # The body is no longer the one that was witnessed.
    repo.write(files)
    assert "violated" not in [item["verdict"] for item in repo.judge("check").json["results"]]
    assert ledger.holds(home) == {call: True}
    repo.commit({})
    assert ledger.holds(home) == {call: True}


def test_an_orphan_is_violated_until_it_is_moved(repo, ledger):
    repo.commit({"tax.py": OLD_TAX})
    ledger.add("tax.py:tax", "tax(100)")
    repo.write({"tax.py": "def vat(net): return net // 5"})
    results = repo.check()
    assert verdicts(results) == {"tax": "violated", "vat": "added"}
    assert "probemark witness move tax.py:tax" in results["tax"]["message"]
    assert ledger.run("move", "tax.py:tax", "tax.py:vat").code == 0
    assert (verdicts(repo.check()), ledger.holds()) == ({"tax": "removed", "vat": "added"}, {"vat(100)": True})


def test_diff_runs_the_new_sides_witnesses(repo, ledger):
    repo.commit({"old.py": OLD_TAX, "new.py": NEW_TAX})
    ledger.add("new.py:tax", "tax(100)", "--expect", "20")
    assert repo.judge("diff", "old.py:tax", "new.py:tax", budget=UNTIL_FOUND).code == 2
