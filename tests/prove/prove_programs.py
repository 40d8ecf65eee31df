"""Random programs for the soundness fuzzer. On the small domains, every loop and shift keeps to a bound of 3."""

import itertools
import re

INTS = range(-3, 4)
LISTS = [list(items) for size in range(4) for items in itertools.product((-1, 0, 2), repeat=size)]
TEXTS = ["".join(items) for size in range(4) for items in itertools.product("aB 1", repeat=size)]
SIGNATURES = [
    {"a": ("int", INTS), "b": ("int", INTS), "o": ("int | None", [None, 0, 2]), "p": ("bool", [False, True])},
    {"a": ("int", INTS), "xs": ("list[int]", LISTS)},
    {"a": ("int", INTS), "s": ("str", TEXTS)},
]
# A capital in angle brackets is an expression: an Int, a Bool, a List, a Str, a Dict, a sEt, or a Value of any type.
LEAVES = {
    "I": ["a", "a", "b", "n", "n", "0", "1", "2", "-1", "3", "-2", "7", "K"],
    "B": ["p", "True", "False", "(a > 0)", "(o is None)"],
    "L": ["xs", "xs", "xs", "ys", "[a, 1]", "[]"],
    "S": ["s", "s", "s", "w", "'a'", "' '", "''", "'aB'", "'1'"],
    "D": ["d", "{1: a, 2: 0}"],
    "E": ["{a, 1}", "set(xs)"],
    "V": ["o", "None", "a", "p"],
}
FORMS = {
    "I": """
        <I> + <I>; <I> - <I>; <I> * 3; <I> * <I>; <I> // <I>; <I> % <I>; <I> // 2; <I> % 3; <I> // -2; <I> % -4
        <I> & <I>; <I> | <I>; <I> ^ <I>; <I> & 6; <I> | -5; <I> ^ 5; ~<I>; -<I>; <I> >> 1; <I> << 2; <I> >> a
        1 << a; <I> ** 2; abs(<I>); min(<I>, <I>); max(<I>, <I>, <B>); <I> if <B> else <I>; <B> + <B>; int(<B>)
        len(<L>); len(<S>); len(<D>); len(<E>); sum(<L>); sum(<E>); min(<L>); max(<L>, default=<I>); <L>[<I>]
        max(<L>, key=abs); min(<E>, default=0); <L>.count(<I>); <L>.index(<I>); <S>.find(<S>); <S>.rfind(<S>)
        <S>.count(<S>); <S>.find(<S>, <I>); <S>.index(<S>); ord(<S>[<I>]); <D>[<I>]; <D>.get(<I>, <I>); helper(<I>)
        sum(i * x for i, x in enumerate(<L>, <I>)); sum(range(a)); divmod(<I>, <I>)[<B>]; <I> or <I>; <I> and <I>
        (<I> % 64).bit_length(); (<I> % 16).bit_count(); next((x for x in <L> if x > <I>), <I>); (n := <I>); ys.pop()
        o + 1; o or <I>; down(a); len(<S>.split()); len(<S>.split(<S>)); sum(<D>.values()); d.pop(<I>, 5)
        len(range(<I>, <I>, -2)); int(<S>.replace(' ', '-')); d.setdefault(<I>, <I>); pow(<I>, 2, 5); T[<I>]
    """,
    "B": """
        <I> < <I>; <I> <= <I>; <I> == <I>; <I> != <I>; <I> < <I> <= <I>; not <V>; <B> and <B>; <B> or <B>; <B> ^ <B>
        <B> & <B>; <I> in <L>; <I> not in <D>; <I> in <E>; <S> in <S>; <L> == <L>; <L> < <L>; <S> >= <S>; <S> == <S>
        <V> == <V>; <L> is <L>; any(x > <I> for x in <L>); all(<L>); any(x // a for x in <L>); <S>.startswith(<S>)
        <S>.endswith((<S>, 'B')); <S>.isalpha(); <S>.isdigit(); <S>.isupper(); <S>.isspace(); <E> <= <E>; <E> == <E>
        <D> == <D>; <I> in range(<I>, <I>, 2); isinstance(<V>, int); type(<V>) is bool; (<I>, <V>) < (<I>, <V>)
        <E>.isdisjoint(<L>); all(x < <I> for x in <E>); bool(<V>); <I> in range(5, <I>, -3); <E> < <E>
    """,
    "L": """
        <L> + <L>; <L>[<I>:]; <L>[:<I>]; <L>[<I>:<I>]; <L>[::-1]; <L>[<I>::2]; <L>[<I>:<I>:-1]; <L>[:<I>:-2]
        [<I>, <I>]; [<I>] * a; sorted(<L>); sorted(<L>, key=abs, reverse=True); list(reversed(<L>)); sorted(<E>)
        [x + <I> for x in <L> if x != <I>]; [x - y for x, y in zip(<L>, <L>)]; list(range(a)); [*<L>, <I>]; list(<D>)
        <L> if <B> else <L>; list(map(abs, <L>)); list(filter(None, <L>)); <L> or <L>; list(evens(<L>)); <L> * 2
        [len(x) for x in <S>.split('a')]; [x + y for x, y in zip(<L>, <L>, strict=True)]; <L>.copy()
    """,
    "S": """
        <S> + <S>; <S>[<I>]; <S>[<I>:<I>]; <S>[::-1]; <S>.upper(); <S>.lower(); <S>.strip(); <S>.lstrip(<S>)
        <S>.rstrip('a'); <S>.replace(<S>, <S>); '-'.join(<S>); ''.join(<S>.split()); str(<I> % 99 - 20); str(<B>)
        <S>.partition(<S>)[<I>]; <S>.rpartition('a')[<I>]; <S>.removeprefix(<S>); <S>.removesuffix(<S>); <S> * a
        <S> if <B> else <S>; <S>.zfill(3); <S>.ljust(a, '.'); format(<I> % 19 - 9, '03x'); <S>.swapcase(); max(<S>)
        <S>.capitalize(); bin(<I> % 8); chr(<I> % 26 + 97); ''.join(sorted(<S>)); <S>.split('a')[-1]; <S> or <S>
    """,
    "D": "{<I>: <I>, <I>: <I>}; {x: <I> for x in <L>}; <D> | <D>; dict(zip(<L>, <L>)); {**<D>, <B>: 4}; dict(<D>)",
    "E": "set(<L>); <E> | <E>; <E> & <E>; <E> - <E>; <E> ^ <E>; {<I>, <I>}; {x % 2 for x in <E>}",
    "V": "<I>; <B>; <L>; <S>; <D>; <E>; (<V>, <V>); [<V>]; <V> if <B> else <V>; <V> and <V>; <V> or <V>; <V> + <V>",
}
FORMS = {kind: re.split(r"; |\n +", text.strip()) for kind, text in FORMS.items()}
SIMPLE = """
    n = <I>; n += <I>; n ^= <I>; w = <S>; w += <S>; ys = <L>; ys += <L>; ys.append(<I>); xs.append(<I>); xs[<I>] = <I>
    ys[<I>] -= <I>; ys.insert(<I>, <I>); xs.sort(); ys.reverse(); ys.remove(<I>); del ys[<I>]; ys[<I>:<I>] = <L>
    d[<I>] = <I>; d[<I>] += 1; del d[<I>]; d.update(<D>); n, *ys = <L>; n, b = <L>; xs.pop(<I>); u = <I>; n = u
    return <V>; raise ValueError(<I>); raise Refused; assert <B>; n, b = b, n; ys.extend(x for x in <L>[:])
"""
SIMPLE = re.split(r"; |\n +", SIMPLE.strip())
# A line with `@` is a block, and one with `%` is a block in a loop.
COMPOUND = [
    "if <B>:\n @",
    "if <V>:\n @\nelse:\n @",
    "for x in <L>[:3]:\n n += x\n %",
    "for i in range(a):\n %\nelse:\n @",
    "for x in xs:\n if x == <I>:\n  xs.pop()\n n -= x",
    "for i, c in enumerate(<S>[:3]):\n w = c + w[:2]\n %",
    "for i in range(2):\n j = 0\n while j < 2 and <B>:\n  j += 1\n  n += j\n %",
    "j = a\nwhile j > 0:\n j -= 1\n if <B>:\n  break\n n += j\nelse:\n @",
    "try:\n @\nexcept LookupError:\n @\nexcept (ValueError, ArithmeticError) as error:\n @\nelse:\n @",
    "try:\n @\nfinally:\n @",
    "try:\n @\nexcept Exception:\n n += 1\n raise",
    "match <V>:\n case 0 | True:\n  @\n case [u, *_] if <B>:\n  @\n case str() | None:\n  @\n case int(u):\n  n = u",
]
PRELUDE = """\
K, T = 5, (4, -1, 0)
class Refused(KeyError): pass
def helper(x, y=2): return x * y if x > 1 else y - x
def down(x): return 1 if x <= 0 else x - down(x - 1)
def evens(items):
    for x in items:
        if x % 2 == 0:
            yield x
"""
DEFAULTS = {"b": "a % 3", "o": "a or None", "p": "a < 1", "xs": "[2, a]", "s": "'a B'"}
SWAPS = [
    (" < ", " <= "), (" + ", " - "), (" // ", " % "), (" & ", " | "), (" and ", " or "), ("min(", "max("),
    ("1", "True"), ("2", "3"), ("0", "False"), (" == ", " != "), ("break", "continue"), ("xs", "ys"), ("xs", "xs[:]"),
    ("any(", "all("), ("rfind", "find"), (" * 3", " * 2"), (" // 2", " >> 1"), (" >> 1", " // 2"), (" << 2", " * 4"),
    ("K", "5"), ("(~", "(-1 - "), ("if ", "if not not "), ("n += ", "n = n + "), ("ys += ", "ys = ys + "),
    (" % 3", " % 6 % 3"), ("[::-1]", "[-1::-1]"), (".copy()", "[:]"), (" ** 2", " ** 1 ** 2"),
    ("range(a)", "range(0, a)"), (" a", " b"),
]  # fmt: skip


def expression(rng, kind, depth):
    if depth <= 0 or rng.random() < 0.15:
        return f"({leaf})" if (leaf := rng.choice(LEAVES[kind]))[0] == "-" else leaf
    return f"({fill(rng, rng.choice(FORMS[kind]), depth - 1)})"


def fill(rng, form, depth):
    return re.sub("<([A-Z])>", lambda hole: expression(rng, hole[1], depth - (rng.random() < 0.4)), form)


def block(rng, depth, in_loop=False):
    if in_loop and rng.random() < 0.4:
        return [fill(rng, "if <B>:", 1), " " + rng.choice(["break", "continue"]), *block(rng, 0)]
    if depth <= 0 or rng.random() < 0.4:
        return [fill(rng, rng.choice(SIMPLE), 1)]
    lines = []
    for line in rng.choice(COMPOUND).split("\n"):
        is_block = line.strip() in "@%"
        inner = block(rng, depth - 1, line[-1] == "%") if is_block else ()
        lines += [line[:-1] + part for part in inner] if is_block else [fill(rng, line, 1)]
    return lines


def body(rng):
    lines = [line for _ in range(rng.randrange(3)) for line in block(rng, rng.choice((1, 1, 2)))]
    return [*lines, fill(rng, rng.choice(["return <V>", "return <I>, n", "return <L>, ys", "return <S>, w, d"]), 2)]


def program(signature, lines):
    head = f"def f({', '.join(f'{name}: {hint}' for name, (hint, _) in signature.items())}):"
    start = [f"{name} = {value}" for name, value in DEFAULTS.items() if name not in signature]
    lines = [*start, "n, w, ys, d = 1, 'B', [0, a], {0: 1}", "if a > 2: u = 0", *lines]
    return PRELUDE + head + "".join(f"\n {line}" for line in lines) + "\n"


def mutated(rng, lines):
    """One small edit, which may or may not change what it does."""
    text = "\n".join(lines)
    edits = [(found.span(), new) for old, new in SWAPS for found in re.finditer(_token(old), text)]
    if not edits:
        return ["pass", *lines]
    (start, end), new = rng.choice(edits)
    return (text[:start] + new + text[end:]).split("\n")


def _token(text):
    return r"(?<!\w)" * text[0].isalnum() + re.escape(text) + r"(?!\w)" * text[-1].isalnum()
