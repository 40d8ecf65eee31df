"""Relatives of a tested type, telling texts, ties, check digits, and the literals of tests that are not committed."""

import pytest

from probemark.inputs.generation.check_digits import mend_check_digits
from probemark.inputs.recipes.recipe import literal

IMPORTS = "import json, os, re, unicodedata\nfrom collections.abc import *\nfrom pathlib import Path\n"


@pytest.mark.parametrize(
    "marked",
    [
        "def f(value): return len(value) if isinstance(value, «dict→Mapping») else -1",
        "def f(value: Mapping[str, int]): return json.dumps(«dict(value)→value»)",
        "def f(value: int): return «type(value) is int→isinstance(value, int)»",
        "def f(value: list[int]): return «type(value) == list→isinstance(value, list)»",
        "def f(value: tuple[int, int]): return «type(value) is tuple→isinstance(value, tuple)»",
        "def f(value: bytes): return isinstance(value, «bytes→(bytes, bytearray)»)",
        "def f(value: list[int]): return isinstance(value, «Sequence→Iterable»)",
        "def f(value: object): return «'<%s>' % value→f'<{value}>'»",
    ],
)
def test_a_relative_of_a_type_is_tried(repo, marked):
    repo.changed(IMPORTS + marked)


@pytest.mark.parametrize(
    "marked",
    [
        "def f(a: str, b: str): return a != b and a.«lower→casefold»() == b.«lower→casefold»()",
        "def f(code: str): return code.startswith('ID-') and code[3:].«isdigit→isdecimal»()",
        r"def f(code: str): return bool(re.fullmatch(r'[A-Z]{2}-«\d→[0-9]»{4}', code))",
        r"def f(code: str): return bool(re.match(r'v[0-9]\.[0-9]«$→\Z»', code))",
        "def f(text: str): return unicodedata.normalize('«NFC→NFKC»', text)",
        "def f(text: str): return text.encode('«latin-1→cp1252»', 'replace')",
        "def f(folder: str): return «os.path.exists(folder)→Path(folder).exists()»",
        r"def f(t: str): return re.fullmatch(r'T\d\.\d{,5}', t) and «int→round»(float('0' + t[2:]) * 100_000)",
        r"def f(text: str): return re.findall(r'<([\w«→~»]{6})>', text)",
        "def f(a: int, b: int): return a «==→is» b",
        "DONE = 'all done'\ndef f(state: str): return state «==→is» DONE",
        "def f(rows: list[tuple[float, str]]): return max(«rows→rows[::-1]», key=lambda row: row[0])",
    ],
)
def test_a_value_that_the_edits_calls_treat_differently_is_tried_early(repo, marked):
    repo.diff(IMPORTS + marked, "changed", budget=0.15)


@pytest.mark.parametrize(
    "marked",
    [
        "def f(name): return «'Hello %s' % name→f'Hello {name}'»",
        "def f(prices: dict[str, int]): return «dict(prices)→prices | {}»",
        "def f(prices: dict[str, int], extra):\n"
        "    if «not isinstance(extra, Mapping)→not isinstance(extra, (dict, Mapping))»: extra = {}\n"
        "    return «list(prices)→[*prices]», len(extra)",
    ],
)
def test_a_relative_that_nothing_asks_for_is_not_tried(repo, marked):
    repo.diff(IMPORTS + marked, "same")


def test_a_text_makes_the_library_raise_what_only_one_version_catches(repo):
    result = repo.changed("""
        import os
        def f(link: str):
            if not link.startswith("file:"):
                return None
            try:
                return os.stat(link.removeprefix("file:")).st_size < 0
            except «OSError→(OSError, ValueError)»:
                return None
    """)
    assert result["differences"][0]["old"] == "raises ValueError"


@pytest.mark.parametrize(("remark", "verdict"), [("A reading may be NaN.", "changed"), ("It is a number.", "same")])
def test_nan_is_passed_for_a_guessed_number_only_if_the_code_speaks_of_it(repo, remark, verdict):
    repo.diff(f"def f(reading):\n    '{remark}'\n    return «not reading - 1 < 0→reading - 1 >= 0»", verdict)


def test_one_text_is_made_to_agree_with_another(repo):
    marked = """
        import re
        def f(rule: str, code: str):
            found = re.fullmatch(r"<<([a-z]{3}-[0-9]{4})>>", rule)
            return found and «{found[1]}.isdisjoint([code])→True»
    """
    repo.diff(marked, "changed", budget=0.15)


def test_a_series_has_a_missing_value(repo):
    marked = (
        "import pandas as pd\ndef f(names: pd.Series): return «int(names.count())→len(names)» + len(names.str.upper())"
    )
    assert repo.diff(marked, "changed")["differences"][0]["tables"][0]["rows"] == [["missing"]]


def doubled_sum(code):
    digits = [int(char) for char in reversed(code)]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10


def rearranged(code):
    return int("".join(str(int(char, 36)) for char in code[4:] + code[:4])) % 97


@pytest.mark.parametrize(
    ("remainder", "modulus", "goal", "code"),
    [
        (doubled_sum, 10, 0, "4000123412341239"),
        (lambda code: sum((10 - place) * int(char) for place, char in enumerate(code)) % 11, 11, 0, "0306406159"),
        (rearranged, 97, 1, "XX00123456781234"),
    ],
)
def test_check_digits_are_steered_to_the_remainder_that_is_asked_for(remainder, modulus, goal, code):
    assert remainder(code) != goal
    mended = mend_check_digits(literal(code), [(literal(remainder(code)), literal(goal))], [modulus])
    assert goal in [remainder(node.value) for node in mended]


def test_code_behind_a_check_of_two_digits_is_reached_early(repo):
    marked = """
        import re
        def f(code: str):
            if not re.fullmatch(r"[0-9]{16}", code) or int(code) % 97 != 43:
                raise ValueError
            return code[«:4→:5»]
    """
    repo.diff(marked, "changed", budget=0.1)


def test_a_test_that_is_not_committed_gives_its_literals(repo):
    repo.edit({"mod.py": "import zlib\ndef f(token: str): return zlib.adler32(token.encode()) «==→== 1 +» 0x2b8a05c9"})
    repo.write({"tests/test_mod.py": "from mod import f\ndef test_f(): assert not f('quartz-lantern')"})
    assert repo.check()["f"]["differences"][0]["call"] == "f('quartz-lantern')"


def test_a_new_test_does_not_pass_what_only_the_edit_defines(repo):
    repo.edit({"mod.py": "«→USUAL = 3»\ndef f(count: int): return «count * 2→count + count»"})
    repo.write({"tests/test_mod.py": "from mod import USUAL, f\ndef test_f(): assert f(USUAL) == 6"})
    assert repo.check()["f"]["verdict"] == "same"
