"""`repair`: what it offers, and what it must not."""

import ast
import codecs
import random

from harness import run, source, versions
from probemark.features.repair.proposals import Clues, token_edits
from probemark.source.outline import outline_of


def repaired(repo, target, *words):
    return repo.judge("repair", f"mod.py:{target}", *words, budget=0.1)


def witness(repo, target, call, expected):
    assert run("witness", "add", f"mod.py:{target}", "--call", call, "--expect", expected).code != 4


def test_crashes_are_mended_one_by_one_and_the_file_keeps_its_form(repo):
    text = source("""
        # coding: latin-1
        def mean(unit: str | None, values: list[int]) -> str:
        \tif len(values) == 123456:
        \t\treturn 'é'
        \t# Moyenne.
        \taverage = sum(values) // len(values)  # Arrondie.
        \treturn unit.strip() + str(average)
    """)
    before = text.replace("\n", "\r\n").encode("latin-1").rstrip()
    repo.write({"mod.py": before})
    (repo.root / "mod.py").chmod(0o755)
    mode = (repo.root / "mod.py").stat().st_mode
    done = repaired(repo, "mean", "--write")
    after = before.replace(b"unit.strip", b"(unit or '').strip")
    after = after.replace(b"\t# Moy", b"\tif not values:\r\n\t\treturn ''\r\n\t# Moy")
    assert (repo.root / "mod.py").read_bytes() == after
    assert (repo.root / "mod.py").stat().st_mode == mode
    assert (done.code, done.json["remaining"]) == (0, [])
    assert sorted(edit["line"] for edit in done.json["edits"]) == [5, 9]
    assert "none reached line 4" in done.json["message"]


def test_an_edit_that_would_alter_a_working_input_is_passed_over(repo):
    text = """
        def share(count: int | None) -> int:
            if count == 0:
                return 100
            return 100 // count
    """
    repo.write({"mod.py": text})
    done = repaired(repo, "share").json
    assert (repo.root / "mod.py").read_text() == source(text)
    names = {}
    exec(done["source"], names)
    assert [names["share"](count) for count in (0, 1, -4, 7)] == [100, 100, -25, 14]
    assert isinstance(names["share"](None), int)


def test_a_methods_missing_limit_is_no_limit(repo):
    text = """
        class Shelf:
            def __init__(self, room: int | None = None) -> None:
                self.room = room

            def fits(self, count: int) -> bool:
                if count > self.room:
                    return False
                return True
    """
    repo.write({"mod.py": text})
    mended = source(text).replace("if count", "if self.room is not None and count")
    assert repaired(repo, "Shelf.fits").json["source"] == mended


def test_without_hints_the_baseline_or_the_user_says_what_is_a_crash(repo):
    marked = """
        def initial(name):
        «    if not name:
                return "?"
        →»    return name[0].upper()
    """
    old, new = versions(marked)
    repo.write({"mod.py": new})
    unprompted = repaired(repo, "initial").json
    assert unprompted["edits"] == []
    assert "--raises" in unprompted["message"]
    assert "if not name:" in repaired(repo, "initial", "--raises", "IndexError").json["source"]
    repo.edit({"mod.py": marked})
    assert repaired(repo, "initial").json["source"] == old


def test_a_witness_mends_a_constant_that_only_the_function_reads(repo):
    text = """
        RATE = 4

        def fee(amount: int) -> int:
            return amount * RATE if amount > 100 else 0
    """
    repo.write({"mod.py": codecs.BOM_UTF8 + source(text).encode()})
    witness(repo, "fee", "fee(200)", "1400")
    assert repo.judge("explain", "mod.py:fee", budget=0.05).json["causes"][0]["suspects"] == [1]
    assert repaired(repo, "fee", "--write").code == 0
    assert (repo.root / "mod.py").read_bytes() == codecs.BOM_UTF8 + source(text).replace("4", "7").encode()


def test_nothing_is_offered_while_the_witnesses_leave_a_choice_or_cannot_all_hold(repo):
    text = """
        def price(items: int, parcels: int) -> int:
            return items * 3 + parcels * 5
    """
    repo.write({"mod.py": text})
    witness(repo, "price", "price(1, 1)", "9")
    undecided = repaired(repo, "price", "--write")
    assert (undecided.code, undecided.json["edits"]) == (1, [])
    assert "A witness for that call decides" in undecided.json["message"]
    witness(repo, "price", "price(1, 0)", "3")
    assert "items * 3 + parcels * 6" in repaired(repo, "price").json["source"]
    witness(repo, "price", "price(0, 0)", "1")
    assert repaired(repo, "price", "--write").json["edits"] == []
    assert (repo.root / "mod.py").read_text() == source(text)


def test_two_edits_are_made_for_two_witnesses_only_where_their_calls_part(repo):
    text = """
        def apart(is_far: bool) -> int:
            if is_far:
                return 3
            return 5

        def together(is_far: bool) -> int:
            return 3 if is_far else 5
    """
    repo.write({"mod.py": text})
    for target in ("apart", "together"):
        witness(repo, target, f"{target}(True)", "4")
        witness(repo, target, f"{target}(False)", "6")
    assert "return 4\n    return 6\n" in repaired(repo, "apart").json["source"]
    stuck = repaired(repo, "together").json
    assert (stuck["edits"], "may use that line too" in stuck["message"]) == ([], True)


def test_a_repair_may_not_violate_the_witness_of_a_caller(repo):
    text = """
        def points(wins: int) -> int:
            return wins * 2

        def table(wins: int) -> str:
            return f"{points(wins)} points"
    """
    repo.write({"mod.py": text})
    witness(repo, "points", "points(5)", "15")
    witness(repo, "table", "table(1)", "'2 points'")
    done = repaired(repo, "points").json
    assert done["edits"] == []
    assert "another witness is violated" in done["remaining"][0]["because"]


def test_every_token_edit_parses_and_keeps_the_comments():
    rng = random.Random(1)

    def expression(depth):
        if not depth:
            return rng.choice(["a", "-2", "0.5", "'é+<'", "True", "min(a, 3)"])
        sign = rng.choice(["+", "-", "//", "<", ">=", "and", "not in", "is not"])
        gap = rng.choice([" ", "  # a + b < c\n        "])
        return f"(({expression(depth - 1)}){gap}{sign} {expression(rng.randrange(depth))})"

    for _ in range(30):
        text = f"def f(a):\n    return {expression(3)}  # Last.\n".encode()
        edits = token_edits(outline_of(text).definition("f"), Clues([7, "x"], [(1, 4)]))
        assert [edit.size for edit in edits] == sorted(edit.size for edit in edits) != []
        for edit in rng.sample(edits, min(len(edits), 15)):
            after = edit.applied(text)
            assert ast.dump(ast.parse(after)) != ast.dump(ast.parse(text))
            assert after.count(b"# a + b < c\n") == text.count(b"# a + b < c\n")
            assert after.endswith(b"  # Last.\n")
