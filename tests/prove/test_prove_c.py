"""The C front end against `gcc -fwrapv`, on random functions."""

import re
import subprocess
from random import Random

import pytest
from prove_fuzzer import answer

from harness import run
from probemark.features.prove.c.source import translate

TYPES = ["int", "int", "unsigned", "char", "unsigned char", "short", "uint16_t", "long", "uint64_t", "bool", "word"]
LEAVES = ["a", "b", "c", "n", "a", "b", "1", "7", "-3", "31", "255u", "0x80000000", "3000000000", "INT_MAX", "'a'", "K"]
LEAVES += ["INT_MIN", "010", "5L", "GREEN", "BASE"]
FORMS = [f"E {sign} E" for sign in ("+", "-", "*", "/", "%", "&", "|", "^", "<", ">=", "==", "&&", "||")]
FORMS += ["E << (E & 31)", "E >> (E & 15)", "E >> E", "- E", "~E", "!E", "(T)E", "E ? E : E", "half(E)", "table[E & 3]"]
STATEMENTS = [
    "n = E;", "a += E;", "b ^= E;", "c *= E;", "n = b++; n -= --c;", "if (E) return E;", "if (E) S else S",
    "for (int i = 0; i < 3; i++) { if (E) continue; n += i; S }", "{ T a = b; a >>= 1; n += a; }",
    "{ int k = 0; do { if (E) break; if (E) continue; n++; } while (++k < 3); }",
    "switch (E & 3) { case 0: S case 1: n++; break; default: S case 2: n *= 3; }",
]  # fmt: skip
HEAD = """\
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#define K (2 + 3) /* A comment. */
typedef unsigned short word;
enum color { RED = 4, GREEN };
static const long BASE = -9;
static const char table[] = {1, -2, 100, 4};
static int half(short x) { return x / 2; }
"""
VALUES = [0, 1, -1, 2, 5, -7, 127, 128, 255, 65535, 2**31 - 1, -(2**31), 2**32 - 1, 2**63 - 1, -(2**63), 123456789]


def random_expression(rng, depth):
    return f"({filled(rng, rng.choice(FORMS), depth - 1) if depth > 0 else rng.choice(LEAVES)})"


def filled(rng, form, depth):
    """The form with a random expression for each `E`, a type for each `T` and a statement for each `S`."""
    holes = {
        "E": lambda: random_expression(rng, rng.randint(0, depth)),
        "T": lambda: rng.choice(TYPES),
        "S": lambda: "{" + filled(rng, rng.choice(STATEMENTS[:6]), 1) + "}",
    }
    return re.sub(r"\b[EST]\b", lambda hole: holes[hole[0]](), form)


def wrapped_to_type(value, kind):
    bits = 1 if kind == "bool" else int(re.sub(r"\D", "", kind))
    low = -(1 << bits - 1) if kind.startswith("int") else 0
    return (value - low) % (1 << bits) + low


@pytest.mark.programs
def test_translations_compute_what_gcc_does(tmp_path):
    rng, functions, calls, expected = Random(0), [], [], []
    for index in range(120):
        body = " ".join(rng.choice(STATEMENTS) for _ in range(2))
        functions.append(filled(rng, f"long f{index}(T a, T b, T c) {{ T n = 1; {body} return (T)(E + n); }}", 2))
        unit, names = translate(HEAD + functions[-1], "unit.c", f"f{index}", 32), {}
        assert not unit.unsupported
        exec(unit.python, names)
        for _ in range(15):
            given = [wrapped_to_type(rng.choice(VALUES), kind) for kind in unit.parameter_types]
            try:
                expected.append(names[f"f{index}"](*given))
            except names["UndefinedBehavior"]:
                continue
            calls.append(f"f{index}({', '.join(f'{value % 2**64}ul' for value in given)})")
    prints = "".join(f'printf("%ld\\n", {call});\n' for call in calls)
    (tmp_path / "all.c").write_text(f"#include <stdio.h>\n{HEAD}{chr(10).join(functions)}\nint main() {{{prints}}}")
    subprocess.run(["gcc", "-fwrapv", "-fsigned-char", "-w", "all.c", "-o", "all"], cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "all"], capture_output=True, check=True, text=True).stdout.split()
    assert len(calls) > 1200
    assert dict(zip(calls, expected, strict=True)) == dict(zip(calls, map(int, printed), strict=True))


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("return a + 1 > a;", "return a != INT_MAX;", "proved"),
        ("return (a & b) + (a | b);", "return a + b;", "proved"),
        ("return a * b + a;", "return a * (b + 1);", "proved"),
        ("return a < 0 ? -a : a;", "int m = a >> 31; return (a ^ m) - m;", "proved"),
        ("int n = 0; for (int i = 0; i < 4; i++) n += a; return n;", "return a << 2;", "proved"),
        ("return a / 2;", "return a >> 1;", "differs"),
        ("return a * 2 / 2;", "return a;", "differs"),
        ("return a < b;", "return a - b < 0;", "differs"),
        ("return b ? 0 * (a / b) : 0;", "return 0;", "differs"),
    ],
)
def test_the_solver_reads_translations(old, new, status):
    units = [translate(f"int f(int a, int b) {{ {body} }}", "unit.c", "f", 32) for body in (old, new)]
    found = answer(*(unit.python for unit in units), 120, units[0].conditions)
    assert (found.status, found.bound) == (status, None)


def test_a_file_as_people_save_it_and_what_is_outside_the_subset(repo):
    text = "// Café\r\n#include <stdio.h>\r\nvoid log(char *s) { puts(s); }\r\nint f(int a) {\r\n\treturn %s;\r\n}\r\n"
    repo.write({"öld one.c": (text % "a * 2").encode("utf-8-sig"), "new.c": (text % "a + a").encode("latin-1")})
    repo.write({"float.c": "int f(int a) { return a * 2.0; }", "broken.c": "int f(int a) {\n return a +; }"})

    def against(other):
        return run("prove", "öld one.c:f", other, "--search-calls", 100, "--timeout", 200, "--json")

    assert (against("new.c:f").json["proof"]["complete"], against("float.c:f").json["reason"]) == (True, "unsupported")
    for other, cause in [
        ("broken.c:f", "broken.c: Invalid"),
        ("new.c:g", "It has: log, f"),
        ("new.py:f", "same language"),
    ]:
        assert cause in against(other).json["error"]
