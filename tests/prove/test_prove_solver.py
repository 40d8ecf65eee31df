"""The solver alone, without the search: pairs, the fuzzer's slice, and code that must not be proved."""

import pytest
from prove_fuzzer import answer, check, differ, function_of
from prove_pairs import EQUIVALENT, NEEDLES

from harness import versions
from probemark.solver.logic import terms
from probemark.solver.problem.hints import NoEncoding
from probemark.solver.problem.job import SolverAnswer

PATIENCE = 120


def test_equivalent_pairs_are_proved():
    found = {name: answer(*versions(marked), PATIENCE).status for name, marked in EQUIVALENT.items()}
    assert found == dict.fromkeys(EQUIVALENT, "proved")


def test_needles_are_found_and_real():
    for name, marked in NEEDLES.items():
        found = answer(*versions(marked), PATIENCE, bound=48 if name in ("late-round", "twelfth-item") else 5)
        assert found.status == "differs", name
        assert differ(list(map(function_of, versions(marked))), found.counterexample), name


def test_a_slice_of_the_fuzzer():
    statuses = [check(seed, PATIENCE) for seed in range(60)]
    assert statuses.count("proved") > 40
    assert statuses.count("differs") > 3


def test_the_fuzzer_notices_a_wrong_encoding(monkeypatch):
    monkeypatch.setattr(terms, "maximum", terms.minimum)
    with pytest.raises(AssertionError):
        for seed in range(90):
            check(seed, PATIENCE)


@pytest.mark.parametrize(
    ("marked", "cause"),
    [
        ("K = 1\ndef bump():\n global K\n K += 1\ndef f(x: int): return «K→1»", "may rebind"),
        ("K = 1\nif input():\n K = 2\ndef f(x: int): return «K→1»", "may rebind"),
        ("K = 1\nfor K in range(3): pass\ndef f(x: int): return «K→1»", "may rebind"),
        ("K = 1\ndef put(): globals()['K'] = 2\ndef f(x: int): return «K→1»", "globals()"),
        ("K = [1]\ndef put(): K.append(2)\ndef f(x: int): return «len(K)→1»", "may change"),
        ("K = [1]\ndef get(): return K\ndef f(x: int): return «len(K)→1»", "may change"),
        ("K = J = [1]\ndef put(): J.pop()\ndef f(x: int): return «len(K)→1»", "may change"),
        ("K = ([1],)\ndef put(): K[0].pop()\ndef f(x: int): return «len(K[0])→1»", "may change"),
        ("K = {1: [1]}\ndef put(): K[1].pop()\ndef f(x: int): return «len(K[1])→1»", "may change"),
        ("K = len('ab')\ndef len(x): return 0\ndef f(x: int): return «K→0»", "before it is defined"),
        ("from os import *\ndef f(x: int): return «abs(x)→max(x, -x)»", "import *"),
        ("from numpy import abs\ndef f(x: int): return «abs(x)→max(x, -x)»", "numpy.abs"),
        ("import builtins\nbuiltins.abs = str\ndef f(x: int): return «abs(x)→max(x, -x)»", "may replace"),
        ("def g(x=1): return x\ng.__defaults__ = (2,)\ndef f(x: int): return «g()→1»", "may replace"),
        ("def g(seen=[]):\n seen.append(1)\n return len(seen)\ndef f(x: int): return «g()→1»", "default"),
        ("def twice(g): return lambda: 2\n@twice\ndef g(): return 1\ndef f(x: int): return «g()→1»", "@twice"),
        ("def f(x: int): return «x→x if x != 10**9 else print(x) or x»", "`print`"),
        ("def f(x: int):\n while «False→x == 10**9»: pass", "a loop of more than"),
        ("def f(x: int): return «x // 1→int(x / 1)»", "float"),
        ("def f(x: int): return «[x, 1] if x != 1 else [1]→list({x, 1})»", "set"),
        ("def f(x: int): return «True→x is x + 0»", "`is`"),
        ("def f(x: int):\n it = (y for y in [x])\n return «[x], [x]→list(it), list(it)»", "two places"),
        (
            "def f(x: int): return list(«next(y for y in [x] if y) for _ in 'a'→[next(y for y in [x] if y)]»)",
            "StopIter",
        ),
        ("def f(x: int):\n try: raise ValueError(«1→2»)\n except ValueError as error: return str(error)", "exception"),
    ],
)
def test_what_the_text_cannot_vouch_for_is_never_proved(marked, cause):
    try:
        found = answer(*versions(marked), PATIENCE)
    except NoEncoding as refusal:
        found = SolverAnswer("unsupported", str(refusal))
    assert found.status == "unsupported"
    assert cause in found.cause


def test_a_shadowed_builtin_is_read_as_what_it_is():
    found = answer(*versions("def abs(x): return x\ndef f(x: int): return «abs(x)→max(x, -x)»"), PATIENCE)
    assert found.counterexample["x"] < 0


@pytest.mark.parametrize(
    ("marked", "limits"),
    [
        ("def f(n: int):\n i = 0\n while i < 50 and n > i:\n  i += 1\n return «i→max(0, min(n, 50))»", []),
        ("def f(n: int): return «sum(1 for _ in range(n % 40))→n % 40»", []),
        ("def f(xs: list[int]): return «xs[-1]→xs[len(xs) - 1] if xs else xs[0]»", []),
        ("def f(n: int): return «sum(1 for _ in range(n))→max(n, 0)»", ["up to 3 rounds of a loop"]),
        ("def f(n: int): return «1 + f(n - 1) if n > 0 else 0→max(n, 0)»", ["recursion up to 3 deep"]),
        ("def f(n: int): return «len(range(n))→max(n, 0)»", ["indices and counts of up to 64 bits"]),
        ("def f(s: str): return «sum(1 for _ in s)→len(s)»", ["lengths up to 3"]),
        ("def f(a: int, b: int): return «~(a & b)→~a | ~b»", ["ints of up to 66 bits"]),
    ],
)
def test_a_proof_states_its_limits(marked, limits):
    found = answer(*versions(marked), PATIENCE)
    assert (found.status, found.limits, found.bound) == ("proved", limits, 3 if limits else None)


def test_a_proof_stands_when_deepening_meets_huge_numbers():
    marked = "def f(n: int):\n top = 1\n while top <= n:\n  top *= «10**30→100**15»\n return top"
    assert answer(*versions(marked), PATIENCE, bound=None).status == "proved"


def test_a_bound_that_leaves_no_input_is_no_proof():
    pair = versions("def f(xs: list[int]): return «sum(xs)→-1»")
    assert answer(*pair, PATIENCE, ["sum(1 for _ in xs) > 5"]).status == "empty"
    assert answer(*versions("def f(n: int): return «sum(range(n))→-1»"), PATIENCE, ["n > 5"]).status == "empty"
