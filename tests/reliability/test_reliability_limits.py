"""The limits that docs/limits.md states. Past one, the answer is a refusal that names it, and the rest is judged."""

import pytest

from harness import UNTIL_FOUND
from probemark.source.syntax import DEEPEST_CODE, LARGEST_SOURCE

TOO_DEEP = {
    "sum": " + ".join(["n"] * 900),
    "attributes": "n" + ".real" * 900,
    "brackets": "[" * 190 + "n" + "]" * 190,
    "conditions": "0 if n else " * 900 + "n",
    "beyond the parser": "-" * 90_000 + "n",
}


def test_files_past_a_limit_are_refused_and_their_neighbours_judged(repo):
    files = {f"deep{index}.py": f"def g(n: int): return «n→{code}»" for index, code in enumerate(TOO_DEEP.values())}
    repo.edit(files | {"large.py": f"N = «1→2»\n#{'-' * LARGEST_SOURCE}", "app.py": "def f(): return «1→2»"})
    found = {result["file"]: result for result in repo.judge("check").json["results"]}
    assert found.pop("app.py")["verdict"] == "changed"
    assert "larger than 2 MB" in found.pop("large.py")["message"]
    assert found.keys() == files.keys()
    for result in found.values():
        assert (result["reason"], f"more than {DEEPEST_CODE} levels" in result["message"]) == ("unsupported", True)


def test_code_just_inside_the_limit_is_judged(repo):
    count = DEEPEST_CODE - 10
    chain = "".join(f"    elif n == {number}: return {number}\n" for number in range(1, count))
    text = f"def chain(n: int):\n    if n == 0: return «0→1»\n{chain}def total(n: int): return «0→1»{' + n' * count}"
    repo.edit({"app.py": text})
    assert {result["verdict"] for result in repo.check(budget=UNTIL_FOUND).values()} == {"changed"}


VALUES = """
    def nested(depth, last):
        for _ in range(depth): last = [last]
        return last
    def text(): return "a" * 2_000_000 + «"b"→"c"»
    def number(): return (1 << 1_000_000) + «1→2»
    def items(): return [0] * 9_000 + [«1→2»]
    def deep(): return nested(150, «1→2»)
    def printed(): print("a" * 1_000_000, «1→2»)
    def cycle():
        found = [«1→2»]
        return found.append(found) or found
    def too_many(): return [0] * 50_000 + [«1→2»]
    def too_deep(): return nested(5_000, «1→2»)
"""


def test_large_values_are_compared_or_said_to_be_too_large(repo):
    repo.edit({"app.py": VALUES})
    results = repo.check(budget=0.2)
    for name, result in results.items():
        assert len(result["message"]) < 400
        assert result["verdict"] == ("unverified" if name.startswith("too_") else "changed"), name
        assert ("too large or too deep" in result["message"]) == name.startswith("too_")
    assert len(results) == 8


@pytest.mark.parametrize("content", [b" " * (3 << 20) + b"{}", b"[" * 100_000], ids=["large", "deep"])
def test_a_ledger_file_past_a_limit_is_named(repo, content):
    repo.edit({"app.py": "def f(): return «1→2»", ".probemark/witnesses/app.py/f/0.json": content})
    assert "witnesses/app.py/f/0.json:1" in repo.judge("check").out


def test_many_edited_data_files_leave_the_baseline_whole(repo):
    notes = {f"notes/{number}.txt": f"«old→new» {number}" for number in range(150)}
    count = "sum('old' in open(f'{__file__[:-6]}notes/{number}.txt').read() for number in range(150))"
    repo.edit({"app.py": f"def f(): return {count} + «0→1»", **notes})
    assert repo.check()["f"]["message"].startswith("f() was 150, now 1")
