"""Switching from bisim: its ledgers are read and left alone, and its command lines work."""

import hashlib
import json

from harness import contents, run, verdicts

CODE = """
    import collections, dataclasses, decimal, enum

    Pair = collections.namedtuple("Pair", "a b")

    class Colour(enum.Enum):
        RED = "red"

    class Level(enum.IntEnum):
        HIGH = 2

    @dataclasses.dataclass
    class Box:
        side: int

    class Tag:
        def __init__(self):
            self.text, self._seen = "a", False

    def mixed(box, names, ratio=0.5):
        odd = [Colour.RED, Level.HIGH, decimal.Decimal("1.50"), bytearray(b"a"), Tag()]
        return Pair({"z": box, "a": frozenset(names)}, [ratio, *odd])

    def note(text):
        print(text)
        with open("note.txt", "w") as file:
            file.write(text)

    def half(n):
        if n < 0:
            raise ValueError
        return n // 2

    class Stack:
        def __init__(self, room):
            self.room, self._items = 1 // room * 0 + room, []

        @property
        def size(self):
            return len(self._items)

        def push(self, item):
            self._items.append(item)
            return True

        def pop(self):
            return self._items.pop()
"""


def number(value):
    return ["i", str(value)]


def gives(value, **more):
    return {"ok": True, "value": value, **more}


def sequence(room, *calls):
    steps = [["t", [["s", name], ["t", list(map(number, given))]]] for name, *given in calls]
    return [["t", [number(room)]], ["t", steps]]


def ledger(target, *witnesses, **more):
    listed = [{"args": ["l", given], "expect": expected, "note": ""} for given, expected in witnesses]
    content = {"format": "bisim-witness/1", "function": target, "witnesses": listed, **more}
    return {f"app/.bisim/witness/mod/{target}.json": json.dumps(content)}


BOX, NAMES, NAN = ["D", "Box", [["side", number(1)]]], ["S", [["s", "x"], ["s", "y"]]], ["f", "nan"]
ODD = [
    ["o", "Colour", []],
    number(2),
    ["r", "Decimal", "Decimal('1.50')"],
    ["b", "61"],
    ["o", "Tag", [["text", ["s", "a"]]]],
]
MIXED = ["t", [["d", [[["s", "a"], NAMES], [["s", "z"], BOX]]], ["l", [NAN, *ODD]]]]
WRITTEN = [["open", "note.txt", "w"], ["fs", "note.txt", hashlib.sha256(b"hi").hexdigest()]]
STEPS = [{"ok": False, "exc": "IndexError"}, gives(["B", 1]), gives(number(1))]
LEDGERS = {
    **ledger("mixed", ([BOX, NAMES, NAN], gives(MIXED))),
    **ledger("note", ([["s", "hi"]], gives(["n"], out="hi\n", effects=WRITTEN)), ([["s", "ho"]], gives(["n"]))),
    **ledger(
        "half",
        ([number(-1)], {"ok": False, "exc": "ValueError"}),
        suggested=[["l", [number(77)]]],
        excluded=[{"args": ["l", [number(5)]], "reason": "precondition"}],
    ),
    **ledger(
        "Stack",
        (
            sequence(2, ["pop"], ["push", 7], ["size"]),
            {"ok": True, "steps": STEPS, "state": ["d", [[["s", "room"], number(2)]]]},
        ),
        (sequence(0), {"ok": False, "exc": "ZeroDivisionError", "at": "init"}),
    ),
    **ledger("Stack.pop", (sequence(1, ["push", 3], ["pop"]), gives(number(3)))),
}


def failing(repo):
    listed = repo.judge("witness", "list").json["witnesses"]
    return {item["call"]: item["actual"] for item in listed if not item["holds"]}


def test_every_kind_of_witness_holds_until_its_code_is_broken(repo):
    repo.commit({"app/mod.py": CODE, **LEDGERS})
    before = contents(repo.root / "app/.bisim")
    done = repo.judge("witness", "list")
    assert (done.code, [item["holds"] for item in done.json["witnesses"]]) == (0, [True] * 7), done.out
    assert [item["call"] for item in done.json["suggested"] + done.json["invalid"]] == ["half(77)", "half(5)"]
    for edits, expected in (
        (
            [("1.50", "1.5"), ("write(text)", "write('x')"), ("ValueError", "KeyError"), ("return True", "return 1")],
            {"mixed": "Pair(", "note('hi')": "leaves it as b'x'", "half": "raises KeyError", "stack.size": "1"},
        ),
        (
            [
                ('"a", False', '"b", False'),
                ("print(text)", "print()"),
                ("0 + room", "0"),
                ("_items.pop()", "_items[0] + 1"),
            ],
            {"mixed": "Pair(", "note('hi')": "prints '\\n'", "stack.size": "leaves {'room': 0}", "stack.pop": "4"},
        ),
    ):
        text = CODE
        for old, new in edits:
            text = text.replace(old, new)
        repo.write({"app/mod.py": text})
        found = failing(repo)
        assert len(found) == len(expected), found
        for call, actual in expected.items():
            assert any(key.startswith(call) and found[key].startswith(actual) for key in found), (call, found)
    assert "bisim's ledger" in run("witness", "remove", "app/mod.py:half", "--all").err
    assert "bisim's ledger" in run("witness", "move", "app/mod.py:half", "app/mod.py:note").err
    assert contents(repo.root / "app/.bisim") == before
    assert not list(repo.root.glob(".probemark/witnesses/**/*.json"))


def test_a_witness_that_failed_before_the_edit_says_so_and_can_be_replaced(repo):
    half = "def half(n: int):\n    return n // 2\n"
    repo.commit(
        {"app/mod.py": half, **ledger("half", ([number(4)], gives(number(3))), ([number(8)], gives(number(4))))}
    )
    repo.write({"app/mod.py": half.replace("n // 2", "n >> 1")})
    assert repo.check()["half"]["message"] == "half(4) should be 3, but is 2 (already failing at the base)"
    repo.judge("witness", "add", "app/mod.py:half", "--input", "[4]", "--expect", "2")
    assert verdicts(repo.check("--root", ".", "--no-grow", "--timeout", "2")) == {"half": "same"}
    repo.write({"draft.py": half.replace("2", "4")})
    for pair in (("app/mod.py:half", "draft.py:half"), ("draft.py:half", "app/mod.py:half")):
        assert repo.judge("diff", *pair, "--count", "48").code == (2 if pair[1] == "draft.py:half" else 1)
    repo.write({"app/.bisim/witness/mod/half.json": '{"format": "bisim-witness/1", "function": "half()"}'})
    assert "not as bisim writes it" in repo.check("app")["<module>"]["message"]


def test_a_violated_witness_is_repaired(repo):
    half = "def half(n: int):\n    return n // 2\n"
    repo.commit({"app/mod.py": half, **ledger("half", ([number(8)], gives(number(4))))})
    repo.write({"app/mod.py": half.replace("2", "3")})
    assert repo.judge("repair", "app/mod.py:half", budget=0.1).json["source"] == half


def test_witnesses_are_added_as_bisim_spells_them(repo):
    repo.write({"mod.py": CODE + "\n    def same(x, y=None):\n        return x\n"})

    def add(target, *words):
        added = repo.judge("witness", "add", f"mod.py:{target}", *words, "--root", ".").json
        return added["setup"].rpartition("\n")[2], added["call"], added["expected"], added["holds"]

    assert add("same", "--input", "[NaN, null]", "--expect", "NaN") == (
        "",
        "same(float('nan'), None)",
        "float('nan')",
        True,
    )
    assert add("same", "--input", "[(b'a',)]", "--expect", "true", "--run")[1:] == ("same((b'a',))", "(b'a',)", True)
    assert add("Stack.push", "--init", "[1]", "--input", "[2]", "--expect", "true")[:2] == (
        "stack = Stack(1)",
        "stack.push(2)",
    )
    assert add("Stack", "--init", "[1]", "--calls", '[["pop", []], ["size", []]]', "--run")[1:] == (
        "stack.size",
        "0",
        True,
    )
    assert len(repo.judge("witness", "list", "mod.py:Stack").json["witnesses"]) == 2
    assert "as a list" in run("witness", "add", "mod.py:same", "--input", "3", "--run").err
    assert "--call" in run("witness", "add", "mod.py:same", "--call", "same(1)", "--input", "[1]", "--run").err
