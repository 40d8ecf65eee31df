"""`rewrite` against a stand-in model: only what is judged `same` is offered, and only `--write` changes a file."""

from pathlib import Path

import pytest

from harness import budget_flags, contents, run, source, write_program
from model_server import ModelServer, failure, fenced
from probemark.errors import UserError
from probemark.features.rewrite.placing import rewritten
from probemark.models.replies import code_in

SHOP = source('''
    # -*- coding: latin-1 -*-
    """Caf\xe9 prices."""

    LIMIT = 20


    # probemark: assume kilos >= 0
    def fee(kilos: int) -> int:
        """What a parcel costs."""
        if kilos < LIMIT:
            price = 5
        else:
            price = 9
        return price


    def locked(word: str) -> str:
        if hash(word) == 7:
            return "gold"
        return "nothing"


    class Till:
        total = 0

        @property
        def cash(self):
            return self.total

        @cash.setter
        def cash(self, amount):
            self.total = amount
''')
RIGHT = "def fee(kilos):\n    return 5 if operator.lt(kilos, LIMIT) else 9"
OFF_BY_ONE = "def fee(kilos):\n    return 5 if kilos <= LIMIT else 9"


@pytest.fixture
def rewrite(repo):
    repo.write({"shop.py": SHOP.replace("\n", "\r\n").encode("latin-1")})

    def ask(replies, *words, target="fee"):
        with ModelServer(replies) as server:
            flags = ("--base-url", server.url, *budget_flags(1), "--python", repo.python)
            return run("rewrite", f"shop.py:{target}", *flags, *words), server.prompts

    return ask


def test_a_counterexample_goes_back_and_the_file_keeps_its_form(repo, rewrite):
    before = contents(repo.root)
    replies = [fenced(OFF_BY_ONE), fenced(f"import operator\n{RIGHT}\nprint(fee(3))", "fee(3)")]
    done, prompts = rewrite(replies, "--goal", "one line")
    assert done.code == 0, done.err
    assert "rejected   fee(20) was 9, now 5" in done.out
    assert "+    return 5 if operator.lt(kilos, LIMIT) else 9\n" in done.out
    assert contents(repo.root) == before
    assert all(part in prompts[0] for part in ("one line", "price = 9", "LIMIT = 20"))
    assert "gold" not in prompts[0]
    assert all(part in prompts[1] for part in (OFF_BY_ONE, "fee(20) was 9, now 5"))

    done, _ = rewrite(replies[1:], "--write", "--json")
    body = SHOP[SHOP.index("    if kilos") : SHOP.index("\n\n\ndef locked")]
    after = SHOP.replace(body, RIGHT.split("\n")[1]).replace("LIMIT = 20", "import operator\n\nLIMIT = 20")
    assert (repo.root / "shop.py").read_bytes() == after.replace("\n", "\r\n").encode("latin-1")
    assert (done.json["written"], done.json["attempts"][-1]["result"]["verdict"]) == (True, "same")


def test_nothing_but_same_is_offered(repo, rewrite, tmp_path):
    before, outside = contents(repo.root), tmp_path / "outside.txt"
    objections = {
        "I would leave it.": "holds no code",
        fenced("def fee(kilos:\n    return 5"): "does not parse",
        fenced("def price(kilos):\n    return 5"): "does not define fee",
        fenced(SHOP, "class Fee:\n    def fee(self): ..."): "the code as it was",
        fenced("def fee(kilos):\n    # probemark: assume kilos < 9\n    return 5"): "`# probemark:` comments",
        fenced("def fee(kilos):\n    return len('€') * 5"): "does not fit the encoding",
        fenced("LIMIT = 21\ndef fee(kilos):\n    return 5 if kilos < LIMIT else 9"): "fee(20) was 9, now 5",
        fenced(f"def fee(kilos):\n    open({str(outside)!r}, 'w')\n    return 5 if kilos < LIMIT else 9"): "fee(",
        fenced(OFF_BY_ONE): "fee(20) was 9, now 5",
    }
    done, _ = rewrite(list(objections), "--write", "--json", "--rounds", len(objections))
    for attempt, wanted in zip(done.json["attempts"], objections.values(), strict=True):
        assert wanted in attempt["objection"]
    assert (done.code, done.json["source"], done.json["diff"]) == (1, None, "")

    unreached = fenced("def locked(word):\n    return 'silver' if hash(word) == 7 else 'nothing'")
    done, _ = rewrite([unreached], "--write", "--rounds", 1, target="locked")
    assert done.code == 3
    assert "No rewrite of locked was judged same" in done.out
    assert contents(repo.root) == before
    assert not outside.exists()


def test_a_witness_that_the_original_fails_is_no_objection(repo, rewrite):
    repo.judge("witness", "add", "shop.py:fee", "--call", "fee(1)", "--expect", "6")
    assert [item["holds"] for item in repo.judge("witness", "list").json["witnesses"]] == [False]
    done, _ = rewrite([fenced(f"import operator\n{RIGHT}")], "--rounds", 1)
    assert done.code == 0, done.out


def test_what_cannot_be_compared_is_not_sent(repo, rewrite):
    done, prompts = rewrite([failure(401)], target="Till.cash")
    assert (done.code, prompts) == (4, [])
    assert "Rewrite Till as a whole" in done.err
    repo.write({"shop.py": "import absent_library\ndef fee(kilos): return 5"})
    done, prompts = rewrite([failure(401)])
    assert (done.code, prompts) == (4, [])
    assert "absent_library" in done.err


def test_a_file_that_is_edited_meanwhile_is_not_overwritten(repo, programs):
    repo.write({"shop.py": SHOP.replace("\xe9", "e"), "reply": f"import operator\n{RIGHT}"})
    typing = "print('# Typed.', file=open('shop.py', 'a'))"
    write_program(programs / "ask", f"os.chdir({str(repo.root)!r}); {typing}; print(open('reply').read())")
    done = run("rewrite", "shop.py:fee", "--model-command", "ask", "--write", *budget_flags(1), "--python", repo.python)
    assert (done.code, "edited meanwhile" in done.err) == (4, True)
    assert (repo.root / "shop.py").read_text() == SHOP.replace("\xe9", "e") + "# Typed.\n"


def test_a_class_is_rewritten_whole(repo, rewrite):
    tally = source("""
        class Tally:
            def __init__(self):
                self._seen = {}

            def add(self) -> int:
                self._seen {}
                return {}
    """)
    repo.write({"shop.py": tally.format("[]", "+= [1]", "len(self._seen)")})
    wrong, right = (tally.format("0", step, "self._seen") for step in ("= 1", "+= 1"))
    done, _ = rewrite([fenced(right.partition("\n\n")[0]), fenced(wrong), fenced(right)], "--json", target="Tally")
    assert [attempt["objection"] is None for attempt in done.json["attempts"]] == [False, False, True]
    assert done.json["source"] == right


@pytest.mark.parametrize(
    ("name", "before", "code", "after"),
    [
        ("f", "def f(a): return a + 0\nx = 1", "def f(a):\n  return a", "def f(a):\n    return a\nx = 1"),
        (
            "f",
            "@register\ndef f(a,  # First.\n      b=1):\n    # Old.\n    return a - b\n",
            "def f(x, y=1):\n    return -y + x",
            "@register\ndef f(a,  # First.\n      b=1):\n    return -b + a\n",
        ),
        (
            "C.f",
            "class C:\n\tdef f(self, a):\n\t\treturn a\n\n\tdef g(self):\n\t\treturn 1\n",
            'def f(self, a: Decimal) -> int:\n    """Gives it.\n\n    Back.\n    """\n    # New.\n    return a',
            "from decimal import Decimal\n\n\nclass C:\n\tdef f(self, a: Decimal) -> int:\n"
            '\t\t"""Gives it.\n\n\t\tBack.\n\t\t"""\n\t\t# New.\n\t\treturn a\n\n\tdef g(self):\n\t\treturn 1\n',
        ),
        (
            "f",
            "\ufeffdef _h():\n    return 1\n\n\ndef f():\n    return _h()\n",
            "def _h():\n    return 2\n\ndef f():\n    return _h() - 1",
            "\ufeffdef _h():\n    return 1\n\n\ndef _h_2():\n    return 2\n\n\ndef f():\n    return _h_2() - 1\n",
        ),
    ],
)
def test_the_rest_of_the_file_stays_as_it_is(name, before, code, after):
    assert rewritten(before, name, code) == after


def test_code_that_comes_back_unchanged_is_placed_unchanged():
    text = source('''
        class Report:
            """For a day."""

            # Not yet for a week.

            def query(self):
                """In SQL."""

                return """
                    SELECT 1
                """
    ''')
    method = text[text.index("    def query") :]
    assert rewritten(text, "Report.query", *code_in(f"```python\n{method}```")) == text
    assert rewritten(text, "Report", text) == text


def test_a_helper_may_not_hide_what_a_star_imports():
    before = "from math import *\n\ndef f(x):\n    return x // 1\n\ndef g(x):\n    return floor(x)\n"
    with pytest.raises(UserError, match="may hide a name"):
        rewritten(before, "f", "def floor(x):\n    return x // 1\n\ndef f(x):\n    return floor(x)")


def test_a_method_may_not_override_what_its_neighbours_inherit(repo, rewrite):
    base = "class Base:\n    def _rate(self):\n        return 2\n\n"
    method = "class Till(Base):\n    def due(self, net: int):\n        return {}\n"
    repo.write({"shop.py": base + method.format("net * 3")})
    proposal = method.format("net * self._rate()") + "    def _rate(self):\n        return 3"
    done, _ = rewrite([fenced(proposal)], "--rounds", 1, target="Till.due")
    assert (done.code, "It redefines Till._rate" in done.out) == (3, True)


@pytest.mark.posix
def test_the_example_needs_no_key(repo, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2] / "examples" / "rewrite")
    done = run("rewrite", "parcel.py:postage", "--model-command", "./scripted-model.sh", "--python", repo.python)
    assert (done.code, done.out.partition("\n")[0]) == (0, "rejected   postage(500) was 690, now 350")
