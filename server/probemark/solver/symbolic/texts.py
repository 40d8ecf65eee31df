"""The methods of strings, and conversions to and from them."""

import functools
import itertools
from collections.abc import Callable

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr, SmtTerm
from probemark.solver.symbolic import values as v
from probemark.solver.symbolic.iteration import collect, content_of
from probemark.solver.symbolic.machine import Machine
from probemark.solver.symbolic.numbers import digits
from probemark.solver.symbolic.sequences import first_true_index, repeated, sliced
from probemark.solver.symbolic.values import Seq, Unsupported, Value

TEST_METHODS = ("isalnum", "isalpha", "isdecimal", "isdigit", "isnumeric", "isspace", "islower", "isupper")
CASE_METHODS = ("lower", "upper", "casefold", "swapcase", "capitalize")
CHARACTER_CLASSES: dict[str, Callable[[str], bool]] = {
    **{name: getattr(str, name) for name in TEST_METHODS},
    # The characters that may stand in a string for which the method holds: those of its case, and those of none.
    "suits islower": lambda character: f"a{character}".islower(),
    "suits isupper": lambda character: f"A{character}".isupper(),
}
LAST_ASCII = 127


@functools.cache
def _class_edges(name: str) -> list[int]:
    """The code points at which membership of the class flips, starting from outside it."""
    runs = itertools.groupby(map(CHARACTER_CLASSES[name], map(chr, range(v.LAST_CHARACTER + 1))))
    sizes = [len(list(run)) for _, run in runs]
    edges = list(itertools.accumulate(sizes[:-1]))
    return [0, *edges] if CHARACTER_CLASSES[name]("\0") else edges


def _is_in_class(name: str, code: Expr) -> Expr:
    """The guard that a code point is in the named character class, as a binary search over the class's edges."""
    if not isinstance(code, SmtTerm):
        return 0 <= code <= v.LAST_CHARACTER and CHARACTER_CLASSES[name](chr(code))
    edges = _class_edges(name)

    def among(low: int, high: int) -> Expr:
        middle = (low + high) // 2
        if low == high:
            return low % 2 == 1
        return t.ite(t.le(edges[middle], code), among(middle + 1, high), among(low, middle))

    return among(0, len(edges))


def _require_str(m: Machine, value: Value) -> Seq:
    """The content of an argument that must be a str. None or a number raises `TypeError`."""
    m.fail_if(v.is_scalar(value), "TypeError")
    return content_of(m, value, ("str",))


def _every(of: Seq, test: Callable[[Expr], Expr]) -> Expr:
    """The guard that every character of the string passes the test."""
    return t.all_of(t.implies(inside, test(code)) for inside, code in of.entries())


def _is_all(name: str, m: Machine, of: Seq, /) -> Expr:
    """The guard that the named test method, such as `str.isdigit`, returns True."""
    if f"suits {name}" not in CHARACTER_CLASSES:
        return t.and_(t.lt(0, of.length), _every(of, functools.partial(_is_in_class, name)))
    uncased = _every(of, lambda code: t.not_(_is_in_class(name, code)))
    return t.and_(t.not_(uncased), _every(of, functools.partial(_is_in_class, f"suits {name}")))


def _change_case(name: str, m: Machine, of: Seq, /) -> Seq:
    """The result of the named method, such as `str.upper`. Text that depends on the input is limited to ASCII."""
    if not any(isinstance(part, SmtTerm) for part in (of.length, *of.items)):
        return v.text(getattr("".join(map(chr, of.items)), name)())
    m.limit(_every(of, lambda code: t.le(code, LAST_ASCII)), "ASCII text where the case is changed")
    codes = []
    for place, code in enumerate(of.items):
        lowers = name != "upper" and (name != "capitalize" or place > 0)
        down = t.ite(t.and_(lowers, t.between(65, code, 90)), t.add(code, 32), code)
        codes.append(t.ite(t.and_(name == "swapcase" or not lowers, t.between(97, code, 122)), t.sub(code, 32), down))
    return v.seq("str", codes, of.length)


def occurrences(of: Seq, part: Seq) -> list[Expr]:
    """For each place in the string, the one past its end included, the guard that `part` starts there."""

    def starts_at(start: int) -> Expr:
        fits, pairs = t.le(t.add(start, part.length), of.length), zip(part.entries(), of.items[start:], strict=False)
        return t.and_(fits, *(t.implies(inside, t.eq(code, other)) for (inside, code), other in pairs))

    return [starts_at(start) for start in range(len(of.items) + 1)]


def _disjoint_occurrences(of: Seq, part: Seq) -> tuple[list[Expr], list[Expr]]:
    """For each place, the guards that a non-overlapping occurrence of `part` starts there, and that one covers it."""
    starts, covered = list[Expr](), list[Expr]()
    for place, found in enumerate(occurrences(of, part)):
        busy = t.any_of(t.and_(start, t.lt(place - at, part.length)) for at, start in enumerate(starts))
        starts.append(t.and_(found, t.not_(busy)))
        covered.append(t.or_(busy, t.and_(starts[-1], t.lt(0, part.length))))
    return starts, covered


def _str_find(from_end: bool, must_exist: bool, m: Machine, of: Seq, part: Value, start: Value = None, /) -> Expr:
    """The result of `str.find`, `rfind`, `index` or `rindex`."""
    first = 0 if start is None else v.number(start)
    first = t.ite(t.lt(first, 0), t.add(first, of.length), first)
    matches = [t.and_(found, t.le(first, place)) for place, found in enumerate(occurrences(of, _require_str(m, part)))]
    m.fail_if(t.and_(must_exist, t.not_(t.any_of(matches))), "ValueError")
    return first_true_index(matches, from_end)


def _has_affix(at_end: bool, m: Machine, of: Seq, affix: Value, /) -> Expr:
    """The result of `str.startswith`, or with `at_end` of `str.endswith`."""
    if v.kind_of(affix) == "tuple":
        affixes = ((inside, content_of(m, item, ("str",))) for inside, item in affix.entries())
        return t.any_of(t.and_(inside, _has_affix(at_end, m, of, item)) for inside, item in affixes)
    part = _require_str(m, affix)
    start = t.sub(of.length, part.length) if at_end else 0
    return t.any_of(t.and_(t.eq(start, place), found) for place, found in enumerate(occurrences(of, part)))


def _without_affix(at_end: bool, m: Machine, of: Seq, affix: Value, /) -> Seq:
    """The result of `str.removeprefix`, or with `at_end` of `str.removesuffix`."""
    size = t.ite(_has_affix(at_end, m, of, _require_str(m, affix)), affix.length, 0)
    return v.window(of, 0 if at_end else size, t.sub(of.length, size))


def _str_strip(left: bool, right: bool, m: Machine, of: Seq, chars: Value = None, /) -> Seq:
    def goes(code: Expr) -> Expr:
        if chars is None:
            return _is_in_class("isspace", code)
        return t.any_of(occurrences(unwanted, v.seq("str", [code])))

    unwanted = of if chars is None else _require_str(m, chars)
    stays = [t.and_(inside, t.not_(goes(code))) for inside, code in of.entries()]
    start = t.maximum(first_true_index(stays), 0) if left else 0
    stop = t.add(first_true_index(stays, from_end=True), 1) if right else t.ite(t.any_of(stays), of.length, 0)
    return v.window(of, start, t.maximum(t.sub(stop, start), 0))


def _str_replace(m: Machine, of: Seq, old: Value, new: Value, /) -> Seq:
    (starts, covered), other = _disjoint_occurrences(of, _require_str(m, old)), _require_str(m, new)
    if [part.length for part in (old, other)] == [1, 1]:
        return v.seq("str", (t.ite(t.eq(code, old.items[0]), other.items[0], code) for code in of.items), of.length)
    entries = []
    for start, gone, (inside, code) in zip(starts, covered, [*of.entries(), (False, 0)], strict=True):
        entries += [(t.and_(start, kept), item) for kept, item in other.entries()]
        entries.append((t.and_(inside, t.not_(gone)), code))
    return v.gather("str", entries)


def _str_split(m: Machine, of: Seq, /, sep: Value = None) -> Value:
    ends = [t.eq(of.length, place) for place in range(len(of.items) + 1)]
    if sep is None:
        gaps = [t.implies(inside, _is_in_class("isspace", code)) for inside, code in of.entries()] + [True]
        cuts = [t.and_(gap, t.not_(before)) for before, gap in zip([True, *gaps], gaps, strict=False)]
    else:
        m.fail_if(t.eq(_require_str(m, sep).length, 0), "ValueError")
        starts, gaps = _disjoint_occurrences(of, sep)
        cuts = [t.or_(start, end) for start, end in zip(starts, ends, strict=True)]
    words, start = [], 0
    for place, (cut, gap) in enumerate(zip(cuts, gaps, strict=True)):
        words.append((cut, v.window(of, start, t.sub(place, start))))
        start = t.ite(gap, place + 1, start)
    return m.new(v.gather("list", words))


def _str_partition(from_end: bool, m: Machine, of: Seq, sep: Value, /) -> Seq:
    m.fail_if(t.eq(_require_str(m, sep).length, 0), "ValueError")
    place = first_true_index(occurrences(of, sep), from_end)
    found = [sliced(m, of, 0, t.maximum(place, 0)), sep, sliced(m, of, t.maximum(t.add(place, sep.length), 0), None)]
    missing = [v.text(""), v.text(""), of] if from_end else [of, v.text(""), v.text("")]
    return v.seq("tuple", (v.merge(t.le(0, place), a, b) for a, b in zip(found, missing, strict=True)))


def _str_join(m: Machine, glue: Seq, parts: Value, /) -> Seq:
    whole = v.text("")

    def longer(is_first: bool, part: Value) -> Seq:
        m.fail_if(v.kind_of(part) in ("tuple", "list"), "TypeError")
        return v.concatenate(whole if is_first else v.concatenate(whole, glue), _require_str(m, part))

    for place, (inside, part) in enumerate(collect(m, parts).entries()):
        add = functools.partial(m.per_type, [part], functools.partial(longer, place == 0))
        whole = m.branch(inside, add, lambda so_far=whole: so_far)  # type: ignore[misc]
    return whole


def _justify(on_left: bool, m: Machine, of: Seq, width: Value, fill: Value = v.text(" "), /) -> Seq:  # noqa: B008
    """The result of `str.ljust`, or with the padding `on_left` of `str.rjust`."""
    m.fail_if(t.not_(t.eq(_require_str(m, fill).length, 1)), "TypeError")
    padding = repeated(m, v.seq("str", fill.items[:1]), t.sub(v.number(width), of.length))
    return v.concatenate(padding, of) if on_left else v.concatenate(of, padding)


def _str_zfill(m: Machine, of: Seq, width: Value, /) -> Seq:
    sign = t.ite(_has_affix(False, m, of, v.seq("tuple", map(v.text, "+-"))), 1, 0)
    rest = _justify(True, m, sliced(m, of, sign, None), t.sub(v.number(width), sign), v.text("0"))
    return v.concatenate(sliced(m, of, None, sign), rest)


def builtin_str(m: Machine, value: Value = v.text(""), /) -> Value:  # noqa: B008
    if t.is_boolean(value):
        return v.merge(value, v.text("True"), v.text("False"))
    if v.is_number(value):
        return digits(m, value)
    if value is None or v.kind_of(value) == "str":
        return value or v.text("None")
    raise Unsupported(f"a {v.kind_of(value)} written as text")


def builtin_int(m: Machine, value: Value = 0, /) -> Expr:
    if v.is_number(value):
        return v.number(value)
    of = _require_str(m, value)
    plain = _every(of, lambda code: t.and_(t.between(33, code, LAST_ASCII), t.not_(t.eq(code, ord("_")))))
    m.limit(plain, "ASCII text without spaces or `_` where it is read as an int")
    is_negative, is_signed = (_has_affix(False, m, of, v.seq("tuple", map(v.text, signs))) for signs in ("-", "+-"))
    total, valid = 0, t.lt(t.ite(is_signed, 1, 0), of.length)
    for place, (inside, code) in enumerate(of.entries()):
        counts = t.and_(inside, place > 0 or t.not_(is_signed))
        valid = t.and_(valid, t.implies(counts, t.between(48, code, 57)))
        total = t.ite(counts, t.linear([(10, total), (1, code)], -48), total)
    m.fail_if(t.not_(valid), "ValueError")
    return t.ite(is_negative, t.sub(0, total), total)


def builtin_format(m: Machine, value: Value, spec: Value = v.text(""), /) -> Value:  # noqa: B008
    """The result of `format`, for an empty format or one of `d`, `b`, `o` and `x` with a width filled with zeros."""
    v.constant(_require_str(m, spec).length, "a format")
    words = "".join(chr(v.constant(code, "a format")) for code in spec.items)
    if not words:
        return builtin_str(m, value)
    base, width = {"d": 10, "b": 2, "o": 8, "x": 16}.get(words[-1]), words.rstrip("dbox")
    if len(words) - len(width) > 1 or (width and not (width[0] == "0" and width.isascii() and width.isdigit())):
        raise Unsupported(f"the format {words!r}")
    return _str_zfill(m, digits(m, v.number(value), base or 10), int(width or 0))


STR_METHODS: dict[str, Callable[..., Value]] = {
    **{name: functools.partial(_is_all, name) for name in TEST_METHODS},
    **{name: functools.partial(_change_case, name) for name in CASE_METHODS},
    "count": lambda m, of, part, /: t.count_true(_disjoint_occurrences(of, _require_str(m, part))[0]),
    "endswith": functools.partial(_has_affix, True),
    "find": functools.partial(_str_find, False, False),
    "index": functools.partial(_str_find, False, True),
    "isascii": lambda m, of, /: _every(of, lambda code: t.le(code, LAST_ASCII)),
    "join": _str_join,
    "ljust": functools.partial(_justify, False),
    "lstrip": functools.partial(_str_strip, True, False),
    "partition": functools.partial(_str_partition, False),
    "removeprefix": functools.partial(_without_affix, False),
    "removesuffix": functools.partial(_without_affix, True),
    "replace": _str_replace,
    "rfind": functools.partial(_str_find, True, False),
    "rindex": functools.partial(_str_find, True, True),
    "rjust": functools.partial(_justify, True),
    "rpartition": functools.partial(_str_partition, True),
    "rstrip": functools.partial(_str_strip, False, True),
    "split": _str_split,
    "startswith": functools.partial(_has_affix, False),
    "strip": functools.partial(_str_strip, True, True),
    "zfill": _str_zfill,
}
