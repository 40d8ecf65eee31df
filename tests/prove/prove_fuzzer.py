"""Checks the solver's verdicts on random pairs against real Python, and against numpy for 8-bit ints.

python tests/prove/prove_fuzzer.py FIRST_SEED COUNT
"""

import ast
import copy
import itertools
import multiprocessing
import sys
import warnings
from collections import Counter
from pathlib import Path
from random import Random

from prove_programs import SIGNATURES, body, mutated, program

from probemark.analysis.graph import Graph, Symbol
from probemark.features.prove.width import at_width
from probemark.solver.deepening import improving_answers
from probemark.solver.problem.hints import parameters_of
from probemark.solver.problem.job import SolverOptions, SolverQuestion
from probemark.solver.problem.program import read_program
from probemark.source.version import Version

BOUND = 3
SAMPLES = 12


def check(seed, seconds=3):
    """Makes one random pair and returns the solver's status. Raises `AssertionError` if Python contradicts it."""
    rng = Random(seed)
    with warnings.catch_warnings(action="ignore"):
        if seed % 6 == 0:
            return _at_eight_bits(rng, seconds)
        return _against_its_results(rng, seconds) if seed % 2 else _against_an_edit(rng, seconds)


def answer(old, new, seconds, assume=(), width=None, bound=BOUND):
    """The solver's last answer about `f` in two module texts."""
    graphs = [Graph(Version(Path(__file__).parent, {"fuzzed.py": text.encode()}, list)) for text in (old, new)]
    programs = tuple(read_program(graph, Symbol("fuzzed.py", "f"), assume) for graph in graphs)
    subject = SolverQuestion(programs, parameters_of(graphs[0], programs[0].target), (), width)
    *_, last = improving_answers(subject, SolverOptions(bound, seconds, minimize=False))
    return last


def function_of(text):
    names = {}
    exec(text, names)
    return names["f"]


def _run(function, given):
    """Calls the function on a copy of the arguments: the result, the name of the error, and the copy afterwards."""
    given = copy.deepcopy(given)
    try:
        return function(**given), None, given
    except Exception as error:
        return None, type(error).__name__, given


def _comparable(value, objects):
    """The value in a form that shows types, the order of dicts, and which lists, dicts and sets are one object."""
    if not isinstance(value, list | tuple | dict | set):
        return repr(value)
    number = None if isinstance(value, tuple) else objects.setdefault(id(value), (len(objects), value))[0]
    parts = [_comparable(part, objects) for part in (value.items() if isinstance(value, dict) else value)]
    return type(value).__name__, number, sorted(parts) if isinstance(value, set) else parts


def differ(functions, given):
    """Whether the functions really behave differently on these arguments."""
    return len({repr(_comparable(_run(function, given)[::-1], {})) for function in functions}) > 1


def _all_inputs(signature):
    rows = itertools.product(*(values for _, values in signature.values()))
    return [dict(zip(signature, row, strict=True)) for row in rows]


def _against_an_edit(rng, seconds):
    """Compares a random function with a mutation of it, and checks the answer by running both."""
    signature, lines = rng.choice(SIGNATURES), body(rng)
    old, new = program(signature, lines), program(signature, mutated(rng, lines))
    found, functions = answer(old, new, seconds), [function_of(old), function_of(new)]
    if found.status == "differs":
        assert differ(functions, found.counterexample), f"no difference on {found.counterexample}\n{old}\n{new}"
    if found.status == "proved":
        for given in _all_inputs(signature):
            assert not differ(functions, given), f"proved, but they differ on {given}\n{old}\n{new}"
    return found.status


def _against_its_results(rng, seconds):
    """Compares a random function with a table of its real results, where a wrong encoding cannot cancel out."""
    signature = rng.choice(SIGNATURES)
    names, inner = ", ".join(signature), program(signature, body(rng)).replace("def f(", "def g(")
    head = f"def f({', '.join(f'{name}: {hint}' for name, (hint, _) in signature.items())}):\n"
    old = f"""{inner}
def copied(x):
    if isinstance(x, list): return [copied(y) for y in x]
    if isinstance(x, tuple): return tuple(copied(y) for y in x)
    return x.copy() if isinstance(x, (dict, set)) else x
{head} {"xs = xs[:]" if "xs" in signature else "pass"}
 return copied((g({names}), {names}))
"""
    function, new, tests = function_of(old), f"{inner}{head}", []
    for given in rng.sample(_all_inputs(signature), SAMPLES):
        value, error, _ = _run(function, given)
        tests.append(f"({names}) == {tuple(given.values())}")
        new += f" if {tests[-1]}: {f'raise {error}' if error else f'return {value!r}'}\n"
    found = answer(old, new, seconds, [" or ".join(tests)])
    assert found.status not in ("differs", "contradictory", "empty"), f"{found}\n{old}\n{new}"
    return found.status


WORD_FORMS = [
    *(f"<I> {sign} <I>" for sign in "+-*&|^"),
    *(
        "<I> // (<I> | 1)",
        "<I> % (<I> | 1)",
        "<I> // 2",
        "<I> % 3",
        "<I> >> 1",
        "<I> << 2",
        "<I> * 3",
        "(~<I>)",
        "-<I>",
    ),
    *("<I> >> (<I> & 7)", "abs(<I>)", "min(<I>, <I>)", "choose(<I> < <I>, <I>, <I>)", "<I> + 100"),
]


def _word_expression(rng, depth):
    if depth == 0:
        return rng.choice("aabb") if rng.random() < 0.8 else f"word({rng.choice((1, 2, 64, 127))})"
    form = rng.choice(WORD_FORMS)
    while "<I>" in form:
        form = form.replace("<I>", _word_expression(rng, rng.randrange(depth)), 1)
    return f"({form})"


def _at_eight_bits(rng, seconds):
    """Compares two random expressions at 8 bits, and checks the answer with numpy on every input."""
    import numpy as np  # Only here, so that the other tests run under Wine, which cannot load it.

    codes = [code := _word_expression(rng, 3), mutated(rng, [code])[-1].replace("True", "1").replace("False", "0")]
    helpers = "def word(x): return x\ndef choose(test, x, y): return x if test else y\n"
    texts = [at_width(ast.parse(f"{helpers}def f(a: int, b: int): return {code}"), 8).decode() for code in codes]
    found = answer(*texts, seconds, width=8)
    a, b = np.meshgrid(*[np.arange(-128, 128, dtype=np.int8)] * 2, indexing="ij")
    names = {"a": a, "b": b, "word": np.int8, "choose": np.where, "min": np.minimum, "max": np.maximum}
    differs = np.broadcast_to(eval(codes[0], names) != eval(codes[1], names), a.shape)
    if found.status == "differs":
        at = found.counterexample
        has_zero_divisor = any(_run(function_of(text), at)[1] for text in texts)  # numpy gives 0 there.
        assert has_zero_divisor or differs[at["a"] + 128, at["b"] + 128], (at, codes)
    assert found.status != "proved" or not differs.any(), codes
    return found.status


def _status(seed):
    """The result of `check`, with `UNSOUND` for a wrong answer and `FAULT` for a crash."""
    try:
        return check(seed, seconds=10)
    except Exception as error:
        print(f"seed {seed}: {error!r}"[:300], flush=True)
        return "UNSOUND" if isinstance(error, AssertionError) else "FAULT"


if __name__ == "__main__":
    sys.setrecursionlimit(10_000)
    first, count, tally = int(sys.argv[1]), int(sys.argv[2]), Counter()
    with multiprocessing.Pool() as pool:
        for done, status in enumerate(pool.imap(_status, range(first, first + count), 5), 1):
            tally[status] += 1
            if done % 50 == 0 or done == count:
                print(f"{done} pairs: {dict(tally)}", flush=True)
    sys.exit(bool(tally["UNSOUND"] or tally["FAULT"]))
