"""Stored inputs: how they feed the search, the evidence, and `reach`."""

import hashlib

import coverage

from harness import UNTIL_FOUND, versions
from probemark import api
from probemark.features.witness.reach import reach
from probemark.ledger import store
from probemark.ledger.accepted import accept
from probemark.ledger.record import Record

LOCKED = f"""
    import hashlib

    def f(word: str) -> int:
        if hashlib.md5(word.encode()).hexdigest() == "{hashlib.md5(b"open sesame").hexdigest()}":
            return «1→RESULT»
        return 0
"""
RARE = "def f(n: int) -> int:\n    if n == 73519:\n        return 1\n    return 0"


def test_a_stored_input_is_compared_even_if_it_is_no_recipe(repo):
    repo.edit({"mod.py": LOCKED.replace("RESULT", "2")})
    assert repo.check(budget=0.2)["f"]["verdict"] == "unverified"
    setup = "word = ''\nwhile len(word) < 11:\n    word += 'emases nepo'[~len(word)]"
    store.add(repo.root, Record("suggested", "mod.py", "f", setup, "f(word)"))
    assert repo.check(budget=0.2)["f"]["differences"][0]["setup"] == setup
    repo.write({"mod.py": versions(LOCKED.replace("RESULT", "2 - 1"))[1]})
    assert repo.check(budget=0.2)["f"]["verdict"] == "same"


def test_an_invalid_input_is_not_reported_but_its_neighbours_are(repo):
    repo.edit({"mod.py": "def f(n: int): return n «>=→>» 100\ndef g(n: int): return n «>→<» 100"})
    first = {name: result["differences"][0] for name, result in repo.check(budget=UNTIL_FOUND).items()}
    for name, difference in first.items():
        store.add(repo.root, Record("invalid", "mod.py", name, difference["setup"], difference["call"]))
    results = repo.check()
    assert (results["f"]["verdict"], results["g"]["verdict"]) == ("same", "changed")
    assert first["g"]["call"] not in [difference["call"] for difference in results["g"]["differences"]]


def test_check_says_when_accepted_changes_stand_in_for_the_baseline(repo):
    repo.edit({"mod.py": "def f(): return «1→2»"})
    accept(repo.root, repo.git("rev-parse", "HEAD"), "mod.py", (repo.root / "mod.py").read_bytes())
    found = repo.judge("check").json
    assert (found["results"], found["accepted"]) == ([], ["mod.py"])


def test_the_evidence_follows_the_ledger_and_the_address_does_not(repo, ledger):
    bare = repo.hash(RARE)
    ledger.add("mod.py:f", "f(73519)")
    first, refactored, broken = (repo.hash(RARE.replace("return 1", f"return {it}")) for it in ("1", "2 - 1", "2"))
    assert bare["evidence"] is None
    assert bare["address"] == first["address"] == broken["address"]
    assert first["evidence"] == refactored["evidence"] != broken["evidence"]


def test_reach_keeps_only_what_reaches_more_and_reports_to_coverage_py(repo, ledger):
    repo.commit({"mod.py": RARE + "\n    unreachable = 1"})
    first, again = (repo.judge("reach", "mod.py:f", "--coverage-file", "reached").json for _ in range(2))
    assert ([item["call"] for item in first["kept"]], again["kept"]) == (["f(73519)"], [])
    assert first["coverage"] == again["coverage"]
    assert [item["call"] for item in ledger.run("list").json["suggested"]] == ["f(73519)"]
    data = coverage.CoverageData("reached")
    data.read()
    assert sorted(data.lines(str(repo.root / "mod.py"))) == [2, 3, 4]


def test_proposals_are_kept_only_when_they_are_seen_to_reach(repo):
    repo.commit({"mod.py": versions(LOCKED)[0]})

    def propose(_symbol, unreached):
        assert [site.node.lineno for site in unreached() if site.kind == "statement"] == [5]
        return [("", call) for call in ("f(", "f('sesame')", "g()", "f('open sesame')", "f('open ' + 'sesame')")]

    with api.Pool() as pool:
        session, symbol = api.open_target("mod.py:f", pool, api.Options(repo.python, budget=0.1))
        reached = reach(session, symbol, propose)
    assert [stored.entry.record.call for stored in reached.kept] == ["f('open sesame')"]
    assert reached.coverage.unreached_lines == ()
