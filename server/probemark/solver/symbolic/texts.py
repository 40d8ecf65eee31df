"""The methods of strings, and conversions to and from them."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from typing import Any

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr, Term
from probemark.solver.symbolic.iteration import collect, content_of
from probemark.solver.symbolic.machine import Machine
from probemark.solver.symbolic.numbers import digits
from probemark.solver.symbolic.sequences import first_place, repeated, sliced
from probemark.solver.symbolic.values import (
    LAST_CHARACTER,
    Seq,
    Unsupported,
    Value,
    concatenate,
    constant,
    gather,
    is_number,
    kind_of,
    merge,
    number,
    seq,
    text,
    window,
)

CLASSES: dict[str, Callable[[str], bool]] = {
    **{name: getattr(str, name) for name in ("isalnum", "isalpha", "isdecimal", "isdigit", "isnumeric", "isspace")},
    "islower": str.islower,
    "isupper": str.isupper,
    "suits islower": lambda character: f"a{character}".islower(),
    "suits isupper": lambda character: f"A{character}".isupper(),
}
ASCII = 127


@functools.cache
def _edges(name: str) -> list[int]:
    """The code points at which membership of the class flips, starting from outside it."""
    runs = itertools.groupby(map(CLASSES[name], map(chr, range(LAST_CHARACTER + 1))))
    sizes = [len(list(run)) for _, run in runs]
    return [0] * CLASSES[name]("\0") + list(itertools.accumulate(sizes[:-1]))


def is_in_class(name: str, code: Expr) -> Expr:
    if not isinstance(code, Term):
        return 0 <= code <= LAST_CHARACTER and CLASSES[name](chr(code))
    edges = _edges(name)

    def among(low: int, high: int) -> Expr:
        middle = (low + high) // 2
        if low == high:
            return low % 2 == 1
        return t.ite(t.le(edges[middle], code), among(middle + 1, high), among(low, middle))

    return among(0, len(edges))


def _str(m: Machine, value: Value) -> Seq:
    m.fail_if(value is None or is_number(value), "TypeError")
    return content_of(m, value, ("str",))


def _every(of: Seq, test: Callable[[Expr], Expr]) -> Expr:
    return t.all_of(t.or_(t.not_(inside), test(code)) for inside, code in of.entries())


def _is_all(name: str, m: Machine, of: Seq, /) -> Expr:
    if f"suits {name}" not in CLASSES:
        return t.and_(t.lt(0, of.length), _every(of, functools.partial(is_in_class, name)))
    uncased = _every(of, lambda code: t.not_(is_in_class(name, code)))
    return t.and_(t.not_(uncased), _every(of, functools.partial(is_in_class, f"suits {name}")))


def _recase(name: str, m: Machine, of: Seq, /) -> Seq:
    if not any(isinstance(part, Term) for part in (of.length, *of.items)):
        return text(getattr("".join(map(chr, of.items)), name)())
    m.limit(_every(of, lambda code: t.le(code, ASCII)), "ASCII text where the case is changed")
    codes = []
    for place, code in enumerate(of.items):
        lowers = name != "upper" and (name != "capitalize" or place > 0)
        down = t.ite(t.and_(lowers, t.between(65, code, 90)), t.add(code, 32), code)
        codes.append(t.ite(t.and_(name == "swapcase" or not lowers, t.between(97, code, 122)), t.sub(code, 32), down))
    return seq("str", codes, of.length)


def occurrences(of: Seq, part: Seq) -> list[Expr]:
    """Whether `part` stands at each place, the one past the end included."""
    return [
        t.and_(
            t.le(t.add(start, part.length), of.length),
            *(
                t.or_(t.not_(inside), t.eq(code, other))
                for (inside, code), other in zip(part.entries(), of.items[start:], strict=False)
            ),
        )
        for start in range(len(of.items) + 1)
    ]


def _apart(of: Seq, part: Seq) -> tuple[list[Expr], list[Expr]]:
    """Where the occurrences that do not overlap begin, and the places that they cover."""
    starts, covered = list[Expr](), list[Expr]()
    for place, found in enumerate(occurrences(of, part)):
        busy = t.any_of(t.and_(start, t.lt(place - at, part.length)) for at, start in enumerate(starts))
        starts.append(t.and_(found, t.not_(busy)))
        covered.append(t.or_(busy, t.and_(starts[-1], t.lt(0, part.length))))
    return starts, covered


def _find(from_end: bool, must: bool, m: Machine, of: Seq, part: Value, start: Value = None, /) -> Expr:
    first = 0 if start is None else number(start)
    first = t.ite(t.lt(first, 0), t.add(first, of.length), first)
    matches = [t.and_(found, t.le(first, place)) for place, found in enumerate(occurrences(of, _str(m, part)))]
    m.fail_if(t.and_(must, t.not_(t.any_of(matches))), "ValueError")
    return first_place(matches, from_end)


def _has_affix(at_end: bool, m: Machine, of: Seq, affix: Value, /) -> Expr:
    if kind_of(affix) == "tuple":
        each = ((inside, content_of(m, item, ("str",))) for inside, item in affix.entries())
        return t.any_of(t.and_(inside, _has_affix(at_end, m, of, item)) for inside, item in each)
    part = _str(m, affix)
    start = t.sub(of.length, part.length) if at_end else 0
    return t.any_of(t.and_(t.eq(start, place), found) for place, found in enumerate(occurrences(of, part)))


def _without_affix(at_end: bool, m: Machine, of: Seq, affix: Value, /) -> Seq:
    size = t.ite(_has_affix(at_end, m, of, _str(m, affix)), affix.length, 0)
    return window(of, 0 if at_end else size, t.sub(of.length, size))


def _strip(left: bool, right: bool, m: Machine, of: Seq, chars: Value = None, /) -> Seq:
    def goes(code: Expr) -> Expr:
        if chars is None:
            return is_in_class("isspace", code)
        return t.any_of(occurrences(unwanted, seq("str", [code])))

    unwanted = of if chars is None else _str(m, chars)
    stays = [t.and_(inside, t.not_(goes(code))) for inside, code in of.entries()]
    start = t.maximum(first_place(stays), 0) if left else 0
    stop = t.add(first_place(stays, from_end=True), 1) if right else t.ite(t.any_of(stays), of.length, 0)
    return window(of, start, t.maximum(t.sub(stop, start), 0))


def _replace(m: Machine, of: Seq, old: Value, new: Value, /) -> Seq:
    (starts, covered), other = _apart(of, _str(m, old)), _str(m, new)
    if [part.length for part in (old, other)] == [1, 1]:
        return seq("str", (t.ite(t.eq(code, old.items[0]), other.items[0], code) for code in of.items), of.length)
    entries = []
    for start, gone, (inside, code) in zip(starts, covered, [*of.entries(), (False, 0)], strict=True):
        entries += [(t.and_(start, kept), item) for kept, item in other.entries()]
        entries.append((t.and_(inside, t.not_(gone)), code))
    return gather("str", entries)


def _split(m: Machine, of: Seq, /, sep: Value = None) -> Value:
    ends = [t.eq(of.length, place) for place in range(len(of.items) + 1)]
    if sep is None:
        gaps = [t.or_(t.not_(inside), is_in_class("isspace", code)) for inside, code in of.entries()] + [True]
        cuts = [t.and_(gap, t.not_(before)) for before, gap in zip([True, *gaps], gaps, strict=False)]
    else:
        m.fail_if(t.eq(_str(m, sep).length, 0), "ValueError")
        starts, gaps = _apart(of, sep)
        cuts = [t.or_(start, end) for start, end in zip(starts, ends, strict=True)]
    words, start = [], 0
    for place, (cut, gap) in enumerate(zip(cuts, gaps, strict=True)):
        words.append((cut, window(of, start, t.sub(place, start))))
        start = t.ite(gap, place + 1, start)
    return m.new(gather("list", words))


def _partition(from_end: bool, m: Machine, of: Seq, sep: Value, /) -> Seq:
    m.fail_if(t.eq(_str(m, sep).length, 0), "ValueError")
    place = first_place(occurrences(of, sep), from_end)
    found = [sliced(m, of, 0, t.maximum(place, 0)), sep, sliced(m, of, t.maximum(t.add(place, sep.length), 0), None)]
    missing = [of, text(""), text("")][:: -1 if from_end else 1]
    return seq("tuple", (merge(t.le(0, place), a, b) for a, b in zip(found, missing, strict=True)))


def _join(m: Machine, glue: Seq, parts: Value, /) -> Seq:
    whole = text("")

    def longer(is_first: bool, part: Value) -> Seq:
        m.fail_if(kind_of(part) in ("tuple", "list"), "TypeError")
        return concatenate(whole if is_first else concatenate(whole, glue), _str(m, part))

    for place, (inside, part) in enumerate(collect(m, parts).entries()):
        add = functools.partial(m.each, [part], functools.partial(longer, place == 0))
        whole = m.branch(inside, add, lambda so_far=whole: so_far)  # type: ignore[misc]
    return whole


def _justify(on_left: bool, m: Machine, of: Seq, width: Value, fill: Value = text(" "), /) -> Seq:  # noqa: B008
    m.fail_if(t.not_(t.eq(_str(m, fill).length, 1)), "TypeError")
    padding = repeated(m, seq("str", fill.items[:1]), t.sub(number(width), of.length))
    return concatenate(padding, of) if on_left else concatenate(of, padding)


def zero_filled(m: Machine, of: Seq, width: Value, /) -> Seq:
    sign = t.ite(_has_affix(False, m, of, seq("tuple", map(text, "+-"))), 1, 0)
    rest = _justify(True, m, sliced(m, of, sign, None), t.sub(number(width), sign), text("0"))
    return concatenate(sliced(m, of, None, sign), rest)


def as_text(m: Machine, value: Value = text(""), /) -> Value:  # noqa: B008
    if t.is_flag(value):
        return merge(value, text("True"), text("False"))
    if is_number(value):
        return digits(m, value)
    if value is None or kind_of(value) == "str":
        return value or text("None")
    raise Unsupported(f"a {kind_of(value)} written as text")


def as_int(m: Machine, value: Value = 0, /) -> Expr:
    if is_number(value):
        return number(value)
    of = _str(m, value)
    plain = _every(of, lambda code: t.and_(t.between(33, code, ASCII), t.not_(t.eq(code, ord("_")))))
    m.limit(plain, "ASCII text without spaces or `_` where it is read as an int")
    is_negative, is_signed = (_has_affix(False, m, of, seq("tuple", map(text, signs))) for signs in ("-", "+-"))
    total, valid = 0, t.lt(t.ite(is_signed, 1, 0), of.length)
    for place, (inside, code) in enumerate(of.entries()):
        counts = t.and_(inside, place > 0 or t.not_(is_signed))
        valid = t.and_(valid, t.or_(t.not_(counts), t.between(48, code, 57)))
        total = t.ite(counts, t.linear([(10, total), (1, code)], -48), total)
    m.fail_if(t.not_(valid), "ValueError")
    return t.ite(is_negative, t.sub(0, total), total)


def formatted(m: Machine, value: Value, spec: Value = text(""), /) -> Value:  # noqa: B008
    """An empty format, or one of `d`, `b`, `o` and `x` with a width that is filled with zeros."""
    constant(_str(m, spec).length, "a format")
    words = "".join(chr(constant(code, "a format")) for code in spec.items)
    if not words:
        return as_text(m, value)
    base, width = {"d": 10, "b": 2, "o": 8, "x": 16}.get(words[-1]), words.rstrip("dbox")
    if len(words) - len(width) > 1 or (width and not (width[0] == "0" and width.isascii() and width.isdigit())):
        raise Unsupported(f"the format {words!r}")
    return zero_filled(m, digits(m, number(value), base or 10), int(width or 0))


STR_METHODS: dict[str, Callable[..., Any]] = {
    **{name: functools.partial(_is_all, name) for name in CLASSES if name.isidentifier()},
    **{name: functools.partial(_recase, name) for name in ("lower", "upper", "casefold", "swapcase", "capitalize")},
    "count": lambda m, of, part, /: t.count(_apart(of, _str(m, part))[0]),
    "endswith": functools.partial(_has_affix, True),
    "find": functools.partial(_find, False, False),
    "index": functools.partial(_find, False, True),
    "isascii": lambda m, of, /: _every(of, lambda code: t.le(code, ASCII)),
    "join": _join,
    "ljust": functools.partial(_justify, False),
    "lstrip": functools.partial(_strip, True, False),
    "partition": functools.partial(_partition, False),
    "removeprefix": functools.partial(_without_affix, False),
    "removesuffix": functools.partial(_without_affix, True),
    "replace": _replace,
    "rfind": functools.partial(_find, True, False),
    "rindex": functools.partial(_find, True, True),
    "rjust": functools.partial(_justify, True),
    "rpartition": functools.partial(_partition, True),
    "rstrip": functools.partial(_strip, False, True),
    "split": _split,
    "startswith": functools.partial(_has_affix, False),
    "strip": functools.partial(_strip, True, True),
    "zfill": zero_filled,
}
