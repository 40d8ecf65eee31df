"""Recorded calls reach what no search would, are varied, replay in plain Python, and raise no false alarm."""

import copy
import json
import random
import sys

from capturing import captured, probemark, stored

from harness import run, verdicts

# No search finds a text with a given digest, so whatever is behind `opens` needs a recorded call.
GATE = """
    import hashlib

    def opens(key):
        return hashlib.md5(str(key).encode()).hexdigest().startswith("c8dae1c50e09")
"""
KEY = "key = ''.join(map(chr, (115, 101, 115, 97, 109, 101)))"
LIBRARY = """
    from dataclasses import dataclass
    from gate import opens

    NOTHING = object()

    class Vault:
        def __init__(self, key):
            self.«_open→_is_open» = opens(key)
            self.«_coins→_held» = []

        def put(self, coin):
            self.«_coins→_held».append(coin)

        def count(self):
            return len(self.«_coins→_held») if self.«_open→_is_open» else None

    class Purse:
        def __init__(self, key):
            self._key, self._coins = key, []

        def put(self, coin):
            self._coins.append(coin)

        def total(self):
            return sum(self._coins) + «0→1» if opens(self._key) and self._coins else 0

    @dataclass
    class Ticket:
        key: object
        seats: object = 1

    class Leaf:
        def __init__(self, parent):
            self.parent = parent

        def depth(self):
            return «1→2» if opens(self.parent.text) and self.parent.leaves[0] is self else 0

    class Tree:
        pass

    def parse(text):
        tree = Tree()
        tree.text, tree.leaves = text, []
        tree.leaves.append(Leaf(tree))
        return tree

    def seats(ticket):
        return ticket.seats * «2→3» if opens(ticket.key) else 0

    def called(function, source, absent):
        return «1→2» if absent is NOTHING and opens(function(source.read())) else 0

    def drained(items):
        return «1→2» if opens(next(items)) else 0

    def limit(key, n):
        return n «<→<=» 4242 if opens(key) else None

    def _inner(lazy):
        return «1→2» if opens(next(lazy)) else 0

    def outer(key):
        return _inner(item for item in [key])
"""
TESTS = f"""
    import mod
    {KEY}

    def main():
        vault, purse = mod.Vault(key), mod.Purse(key)
        for holder in (vault, purse):
            holder.put(5)
        vault.count(), purse.total(), mod.seats(mod.Ticket(key, 4)), mod.parse(key).leaves[0].depth()
        tail = key[3:]
        class Source:
            def read(self):
                return key[:3]
        mod.called([lambda text: text - tail, lambda text: text + tail][1], Source(), mod.NOTHING)
        items = iter([0, key]); next(items)
        mod.drained(items), mod.limit(key, 7), mod.outer(key)

    main()
"""
CHANGED = ("Purse.total", "Leaf.depth", "seats", "called", "drained", "limit", "_inner", "outer")


def test_verify_decides_what_only_the_tests_reach(repo):
    repo.edit({"gate.py": GATE, "mod.py": LIBRARY, "tests.py": TESTS})
    done = probemark(repo, "verify", "--json", "--search-calls", 1400, "--", sys.executable, "tests.py")
    results = {result["target"]: result for result in json.loads(done.stdout)["results"]}
    expected = dict.fromkeys(CHANGED, "changed") | dict.fromkeys(("Vault.put", "Vault.count"), "same")
    assert done.returncode == 1 and {target: verdicts(results).get(target) for target in expected} == expected
    assert "4242" in results["limit"]["differences"][0]["call"]
    repo.git("worktree", "add", "old", "HEAD")
    for target in CHANGED:
        given = results[target]["differences"][0]
        old, new = (repo.replay(folder, given)["outcome"] for folder in ("old", "."))
        assert (old, new) == (given["old"], given["new"])


def test_each_edit_behind_one_recorded_call_gets_its_own_verdict(repo):
    library = """
        from gate import opens

        def tidy(lazy):
            if opens(next(lazy)):
                return «1→2 - 1»

        def wrong(lazy):
            for _ in range(opens(next(lazy))):
                return «_gone()→2»
        «
        def _gone():
            return 1→»

        class Holder:
            def __init__(self):
                self.«_a→_b» = 1

            def misfit(self, lazy):
                if opens(next(lazy)):
                    return self.«_a→_b»

        def whole(key):
            return [step(item for item in [key]) for step in (tidy, wrong, Holder().misfit)]
    """
    repo.edit({"gate.py": GATE, "mod.py": library})
    captured(repo, "-c", f"import mod; {KEY}; mod.whole(key)")
    results = repo.check(budget=0.1)
    assert [results[name]["verdict"] for name in ("tidy", "wrong", "Holder.misfit")] == [
        "same",
        "changed",
        "unverified",
    ]
    assert results["wrong"]["message"] == "whole('sesame') was [1, 1, 1], now [1, 2, 1]"
    assert "runs other edits too" in results["Holder.misfit"]["message"]


def test_syntax_trees_and_plain_library_objects_are_rebuilt(repo):
    library = """
        from gate import opens

        class Other:
            def dedent(self):
                return «1→2» if opens(0) else 0

        def name(tree):
            return «1→2» if opens(tree.body[0].value.id) else 0

        def filled(template):
            return «1→2» if opens(template.template) else 0

        def _measure(lazy):
            item = next(lazy)
            if opens(item.template):
                return item.dedent() + «1→2 - 1»

        def outer(key):
            item = type('Item', (), {'template': key, 'dedent': lambda self: 1})()
            return _measure(item for _ in 'a'), Other().dedent()
    """
    repo.edit({"gate.py": GATE, "mod.py": library})
    calls = "mod.name(ast.parse(key)), mod.filled(string.Template(key)), mod.outer(key)"
    captured(repo, "-c", f"import ast, string, mod; {KEY}; {calls}")
    results = repo.check(budget=0.1)
    assert [results[name]["verdict"] for name in ("name", "filled", "_measure")] == ["changed", "changed", "same"]


def test_a_busy_inside_does_not_crowd_out_the_calls_from_tests(repo):
    library = """
        def step(n, past):
            return n + 1

        def run(text, times=20):
            return [(step(n, list(range(200))), run('', 0)) for n in range(times)] and text
    """
    repo.commit({"mod.py": library})
    summary = captured(repo, "-c", "import mod; [mod.run(f'text {n}') for n in range(150)]")
    assert summary["by_target"]["mod.py:run"] > 100 and "text 149" in stored(repo)


def test_later_checks_use_recordings_and_nothing_else_does(repo):
    library = "from gate import opens\ndef f(key):\n    if opens(key):\n        return «1→2»\n    return 0"
    repo.edit({"gate.py": GATE, "mod.py": library})
    assert repo.check(budget=0.2)["f"]["verdict"] == "unverified"
    captured(repo, "-c", f"import mod; {KEY}; mod.f(key)")
    assert repo.check(budget=0.2)["f"]["message"] == "f('sesame') was 1, now 2"
    shown = [repo.judge(command, "mod.py:f", budget=0.2).out for command in ("hash", "reach")]
    repo.commit({})
    assert "sesame" not in "".join(shown) + repo.git("show", "HEAD")
    done = run("verify", "--base", "HEAD~", "--head", "HEAD", "--json", "--", sys.executable, "-c", "pass")
    assert done.code == 1 and done.json["results"][0]["message"] == "f('sesame') was 1, now 2"


def test_damaged_recordings_never_stop_a_check(repo):
    repo.edit({"gate.py": GATE, "mod.py": LIBRARY, "tests.py": TESTS})
    captured(repo, "tests.py")
    [path] = [
        path for path in (repo.root / ".probemark/recorded").glob("*.json") if '"file": "mod.py"' in path.read_text()
    ]
    content, rng = json.loads(path.read_text()), random.Random(1)
    for entries in content["targets"].values():
        entries += [damaged(rng.choice(entries[:4]), rng) for _ in range(150)]
    path.write_text(json.dumps(content))
    results = repo.check(budget=0.1)
    assert {verdicts(results)[target] for target in ("Purse.total", "seats", "called", "drained")} == {"changed"}
    assert results["Vault.count"]["verdict"] == "same"
    repo.git("checkout", "mod.py")
    repo.write({"gate.py": GATE.replace("c8dae1c50e09", "c8dae1c50e0")})
    for broken in path.parent.glob("*.json"):
        broken.write_text(json.dumps({**content, "version": 2}))
    assert "newer probemark" in run("check", "--python", sys.executable).err
    for broken in path.parent.glob("*.json"):
        broken.write_bytes(b'{"version": 1, "targ\xff')
    captured(repo, "tests.py")
    assert "sesame" in stored(repo)


def damaged(entry, rng):
    """With one part replaced by another of its parts, or by something odd."""
    entry = copy.deepcopy(entry)
    places = [(entry, key) for key in entry]
    for holder, key in places:
        inner = holder[key]
        places += (
            [(inner, at) for at in (inner if isinstance(inner, dict) else range(len(inner)))]
            if isinstance(inner, dict | list)
            else []
        )
    (holder, key), (other, other_key) = rng.choice(places), rng.choice(places)
    odd = [None, -1, 10**30, 1.5, "", "a b", "$0", "class", "\ud800", "x\0", [], {}, ["copy", 9], ["list", "ab"], [[]]]
    holder[key] = copy.deepcopy(rng.choice(odd) if rng.random() < 0.7 else other[other_key])
    return entry
