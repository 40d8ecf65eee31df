"""Syntax that is newer than the Python in which probemark itself runs."""

import ast
import json
import subprocess
import sys

import pytest

import probemark.protocol.sites
from harness import UNTIL_FOUND, source, verdicts, versions
from probemark.protocol.sites import sites
from probemark.source.syntax import parse
from pythons import python

pytestmark = pytest.mark.pythons

SINCE_3_12 = r'''
    from typing import cast
    type Weights = list[int]
    def heavy(weights: Weights): return [kg for kg in weights if kg «>→>=» 20]
    def first[T](items: list[T]) -> T | None: return «items[0] if items else None→next(iter(items), None)»
    def label(names: list[str]): return f"{"\n".join(names)!r:>{«3→4»}}{"\\"}"
    def lookup(key: str): return {"a\t": «1→2»}.get(key) or {"x\\": 0}[f"x{"\\"}"]
    class Box[T: int]:
        def __init__(self, item: T): self.item = item
        def sign(self) -> T:
            type Local = dict[str, T]
            return cast(T, «1 if self.item > 0 else 0→0 if self.item <= 0 else 1»)
    # probemark: ignore
    def ignored(): return f"""{
        «1→2»  # (
    }"""
'''
EXPECTED = {"heavy": "changed", "first": "same", "label": "changed", "lookup": "changed", "Box.sign": "same"}
SINCE_3_13 = "def fee[T = int](kg: int, unit: T | None = None): return kg «<→<=» 20"
SINCE_3_14 = """
    def greet(n: int):
        try:
            return t"{1 // n if n else 1 / n!r:>3} kg".values
        except ZeroDivisionError, OverflowError:
            return «0→1»
"""


@pytest.mark.parametrize(
    ("version", "text", "expected"),
    [
        ("3.12", SINCE_3_12, EXPECTED),
        ("3.13", SINCE_3_13, {"fee": "changed"}),
        ("3.14", SINCE_3_14, {"greet": "changed"}),
    ],
    ids=["3.12", "3.13", "3.14"],
)
def test_it_is_judged(repo, version, text, expected):
    repo.python = python(version)
    repo.edit({"app.py": text})
    assert verdicts(repo.check(budget=UNTIL_FOUND / 4)) == expected


def test_an_edit_that_brings_it_in_touches_nothing_else(repo):
    repo.python = python("3.13")
    text = "import sys\nif sys.platform:\n    def kept(n): return f'{n:>{n}}'\ndef same«→[T]»(item«→: T»): return item"
    repo.edit({"app.py": text})
    assert verdicts(repo.check()) == {"same": "same"}
    assert repo.hash(versions(text)[1] + "type N = int", "same")["address"]


def test_a_mistake_is_named_by_the_projects_python(repo):
    repo.python = python("3.13")
    repo.edit({"app.py": "type N = int\ndef f(): return «1→(1»"})
    assert "was never closed (line 2)" in repo.check()["<module>"]["message"]


@pytest.mark.parametrize(("version", "text"), [("3.12", SINCE_3_12), ("3.14", SINCE_3_14)], ids=["3.12", "3.14"])
def test_both_pythons_number_the_places_alike(version, text):
    text = source(versions(text)[1])
    script = (
        "import ast, json, runpy, sys; sites = runpy.run_path(sys.argv[1])['sites']\n"
        "print(json.dumps([[s.kind, s.node.lineno] for unit in ast.parse(sys.argv[2]).body for s in sites(unit)]))"
    )
    theirs = subprocess.check_output([python(version), "-I", "-c", script, probemark.protocol.sites.__file__, text])
    tree, _ = parse(text.encode(), python(version))
    assert [[site.kind, site.node.lineno] for unit in tree.body for site in sites(unit)] == json.loads(theirs)
    assert ast.parse(ast.unparse(tree), feature_version=sys.version_info[:2]).body
