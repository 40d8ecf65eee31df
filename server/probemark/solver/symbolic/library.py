"""The builtins, the methods of builtin types, and a little of the standard library."""

from __future__ import annotations

import builtins
import functools
import inspect
import string
from collections.abc import Callable
from typing import Any

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr
from probemark.solver.symbolic import iteration, numbers, sequences, tables, texts
from probemark.solver.symbolic.comparing import DATA, SETS, length, less, truth
from probemark.solver.symbolic.iteration import collect, derived, exists, fold, in_any_order, members
from probemark.solver.symbolic.machine import Machine, builtin_error
from probemark.solver.symbolic.operators import binary, unary
from probemark.solver.symbolic.values import (
    LAST_CHARACTER,
    UNBOUND,
    Lazy,
    Routine,
    Table,
    Unsupported,
    Value,
    constant,
    is_number,
    kind_of,
    merge,
    number,
    seq,
    text,
)

Action = Callable[..., Any]
EMPTY = seq("tuple", ())
TEXTS = ("ascii_letters", "ascii_lowercase", "ascii_uppercase", "digits", "hexdigits", "punctuation", "whitespace")
TYPES = (*DATA, "float", "complex", "bytes", "bytearray")
METHODS: dict[str, dict[str, Action]] = {
    "str": texts.STR_METHODS,
    "list": sequences.LIST_METHODS,
    "tuple": sequences.TUPLE_METHODS,
    "dict": tables.DICT_METHODS,
    "set": tables.SET_METHODS,
    "frozenset": {name: action for name, action in tables.SET_METHODS.items() if hasattr(frozenset, name)},
    **{kind: {"bit_length": numbers.bit_length, "bit_count": numbers.bit_count} for kind in ("int", "bool")},
}


def library_value(m: Machine, name: str) -> Value:
    """`name` is a builtin's, or a dotted name in the standard library."""
    module, _, member = name.rpartition(".")
    if name in FUNCTIONS or name in TYPES:
        return _routine(m, name, FUNCTIONS.get(name), library_name=name)
    if module == "string" and member in TEXTS:
        return text(getattr(string, member))
    found = getattr(builtins, name, None)
    # The others take special arguments, or choose their class by them.
    if isinstance(found, type) and issubclass(found, Exception) and not name.startswith(("Unicode", "ExceptionGroup")):
        return builtin_error(name, is_class=True)
    raise Unsupported(f"`{name}`")


def method(m: Machine, receiver: Value, name: str) -> Value:
    kind = kind_of(receiver)
    if isinstance(receiver, Routine) and receiver.library_name in METHODS:
        return _unbound(m, receiver.library_name, name)
    if name not in METHODS.get(kind, ()):
        m.fail_if(receiver is None and not name.startswith("_"), "AttributeError")
        raise Unsupported(f"`{kind}.{name}`")
    if kind == "str":
        iteration.content_of(m, receiver)
    return _routine(m, f"{kind}.{name}", METHODS[kind][name], receiver)


def _unbound(m: Machine, kind: str, name: str) -> Routine:
    if (kind, name) == ("dict", "fromkeys"):
        return _routine(m, "dict.fromkeys", _from_keys)
    if name not in METHODS[kind]:
        raise Unsupported(f"`{kind}.{name}`")

    def call(m: Machine, receiver: Value, /, *rest: Value) -> Value:
        if kind_of(receiver) != kind:
            raise Unsupported(f"`{kind}.{name}` on a {kind_of(receiver)}")
        return m.call(method(m, receiver, name), *rest)

    return _routine(m, f"{kind}.{name}", call)


_signature = functools.cache(inspect.signature)


def _routine(m: Machine, name: str, action: Action | None, *receiver: Value, library_name: str = "") -> Routine:
    def run(arguments: list[Value], keywords: dict[str, Value]) -> Value:
        if action is None:
            raise Unsupported(f"`{name}`")
        try:
            _signature(action).bind(m, *receiver, *arguments, **keywords)
        except TypeError:
            raise Unsupported(f"`{name}` with these arguments") from None
        return m.each(arguments, lambda *plain: action(m, *receiver, *plain, **keywords))

    return Routine(run, library_name)


def _extreme(is_largest: bool, m: Machine, *given: Value, key: Value = None, default: Value = UNBOUND) -> Value:
    m.fail_if(not given or (len(given) > 1 and default is not UNBOUND), "TypeError")
    if kind_of(given[0]) in SETS and len(given) == 1 and key is None:
        with m.purely("a comparison within a set"):
            return _extreme_of(is_largest, m, members(m, given[0]), key, default)
    return _extreme_of(is_largest, m, given[0] if len(given) == 1 else seq("tuple", given), key, default)


def _extreme_of(is_largest: bool, m: Machine, iterable: Value, key: Value, default: Value) -> Value:
    def better(best: Value, rival: Value) -> Value:
        if best is None:
            return rival
        ranks = [best.items[0], rival.items[0]]
        return merge(less(m, *(ranks if is_largest else ranks[::-1])), rival, best)

    def step(best: Value, item: Value) -> Value:
        return m.each([best, seq("tuple", [item if key is None else m.call(key, item), item])], better)

    def finish(best: Value) -> Value:
        m.fail_if(best is None and default is UNBOUND, "ValueError")
        return default if best is None else best.items[1]

    return m.each([fold(m, iterable, None, step)], finish)


def _total(op: str, m: Machine, iterable: Value, start: Value) -> Value:
    m.fail_if(op == "Add" and kind_of(start) == "str", "TypeError")
    step = functools.partial(binary, m, op)
    return in_any_order(m, iterable, lambda items: fold(m, items, start, lambda a, b: m.each([a, b], step)))


def _sum(m: Machine, iterable: Value, /, start: Value = 0) -> Value:
    is_unordered = kind_of(iterable) in SETS or (isinstance(iterable, Lazy) and iterable.in_any_order)
    if t.is_flag(start) or (not is_number(start) and (is_unordered or kind_of(start) not in DATA)):
        raise Unsupported(f"this `sum` from a {kind_of(start)}")
    return _total("Add", m, iterable, start)


def _any(wanted: bool, m: Machine, iterable: Value, /) -> Expr:
    found = in_any_order(m, iterable, lambda items: exists(m, items, lambda item: t.iff(truth(m, item), wanted)))
    return t.iff(found, wanted)


def _sorted(m: Machine, iterable: Value, /, *, key: Value = None, reverse: Value = False) -> Value:
    return m.new(sequences.ordered(m, (members if key is None else collect)(m, iterable), key, reverse))


def _next(m: Machine, iterator: Value, default: Value = UNBOUND, /) -> Value:
    if not isinstance(iterator, Lazy):
        raise Unsupported(f"`next` on a {kind_of(iterator)}")

    def exhausted() -> Value:
        m.fail_if(default is UNBOUND, "StopIteration")
        return default

    return iteration.first_of(m, iterator, lambda _: True, exhausted)


def _mapped(m: Machine, action: Value, *iterables: Value) -> Lazy:
    if len(iterables) == 1:
        return derived(m, iterables[0], lambda item, consume: consume(m.call(action, item)))
    return derived(m, iteration.zipped(m, *iterables), lambda row, consume: consume(m.call(action, *row.items)))


def _filtered(m: Machine, test: Value, iterable: Value, /) -> Lazy:
    def step(item: Value, consume: iteration.Consumer) -> None:
        m.branch(truth(m, item if test is None else m.call(test, item)), lambda: consume(item))

    return derived(m, iterable, step)


def _reduce(m: Machine, action: Value, iterable: Value, start: Value = UNBOUND, /) -> Value:
    def step(total: Value, item: Value) -> Value:
        return m.each([total], lambda so_far: item if so_far is UNBOUND else m.call(action, so_far, item))

    return m.each([fold(m, iterable, start, step)], lambda total: m.fail("TypeError") if total is UNBOUND else total)


def _pairs(m: Machine, iterable: Value, /) -> Lazy:
    content = iteration.content_of(m, iterable)

    def feed(consume: iteration.Consumer) -> None:
        def unchanged(pair: Value) -> None:
            consume(pair)
            m.refuse_if(m.load(iterable) is not content, "a list that changes while `pairwise` reads it")

        m.refuse_if(m.load(iterable) is not content, "a list that changes before `pairwise` reads it")
        iteration.for_each(m, iteration.zipped(m, content, sequences.sliced(m, content, 1, None)), unchanged)

    return Lazy(feed)


def _from_keys(m: Machine, keys: Value, value: Value = None, /) -> Value:
    return m.new(fold(m, keys, Table("dict"), lambda table, key: tables.with_entry(m, table, key, value)))


def _dict(m: Machine, source: Value = EMPTY, /, **named: Value) -> Value:
    pairs = seq("tuple", (seq("tuple", [text(name), value]) for name, value in named.items()))
    return m.new(tables.updated(m, tables.updated(m, Table("dict"), source), pairs))


def _length(m: Machine, value: Value, /) -> Expr:
    return numbers.machine_sized(m, value.length) if kind_of(value) == "range" else length(m, value)


def _ord(m: Machine, character: Value, /) -> Expr:
    content = iteration.content_of(m, character, ("str",))
    m.fail_if(t.not_(t.eq(content.length, 1)), "TypeError")
    return content.items[0]


def _chr(m: Machine, code: Value, /) -> Value:
    # Which error a huge number gives depends on the version of Python.
    m.refuse_if(t.not_(t.between(-(2**31), number(code), 2**31 - 1)), "`chr` of a huge number")
    m.fail_if(t.not_(t.between(0, number(code), LAST_CHARACTER)), "ValueError")
    return seq("str", [number(code)])


def is_instance(m: Machine, value: Value, classes: Value, /) -> bool:
    if kind_of(classes) == "tuple":
        constant(classes.length, "a tuple of classes")
        return any(is_instance(m, value, one) for one in classes.items)
    if not isinstance(classes, Routine) or classes.library_name not in TYPES or kind_of(value) not in DATA:
        raise Unsupported("this use of `isinstance`")
    return classes.library_name in (kind_of(value), "int" * is_number(value))


def _type(m: Machine, value: Value, /) -> Value:
    if kind_of(value) not in DATA:
        raise Unsupported(f"the type of a {kind_of(value)}")
    return library_value(m, kind_of(value))


FUNCTIONS: dict[str, Action] = {
    "abs": lambda m, value, /: t.absolute(unary(m, "UAdd", value)),
    "all": functools.partial(_any, False),
    "any": functools.partial(_any, True),
    "bin": lambda m, value, /: numbers.digits(m, number(value), 2, "0b"),
    "bool": lambda m, value=False, /: truth(m, value),
    "chr": _chr,
    "dict": _dict,
    "divmod": numbers.divide,
    "enumerate": iteration.numbered,
    "filter": _filtered,
    "format": texts.formatted,
    "frozenset": lambda m, items=EMPTY, /: m.new(tables.as_set(m, items, "frozenset")),
    "hex": lambda m, value, /: numbers.digits(m, number(value), 16, "0x"),
    "int": texts.as_int,
    "isinstance": is_instance,
    "len": _length,
    "list": lambda m, items=EMPTY, /: m.new(collect(m, items)),
    "map": _mapped,
    "max": functools.partial(_extreme, True),
    "min": functools.partial(_extreme, False),
    "next": _next,
    "ord": _ord,
    "pow": numbers.power,
    "range": iteration.make_range,
    "reversed": iteration.backwards,
    "round": lambda m, value, /: number(value),
    "set": lambda m, items=EMPTY, /: m.new(tables.as_set(m, items)),
    "sorted": _sorted,
    "str": texts.as_text,
    "sum": _sum,
    "tuple": lambda m, items=EMPTY, /: collect(m, items, "tuple"),
    "type": _type,
    "zip": iteration.zipped,
    "functools.reduce": _reduce,
    "itertools.pairwise": _pairs,
    "math.factorial": numbers.factorial,
    "math.gcd": numbers.greatest_divisor,
    "math.isqrt": numbers.square_root,
    "math.prod": lambda m, items, /: _total("Mult", m, items, 1),
    "operator.add": lambda m, a, b, /: binary(m, "Add", a, b),
    "operator.mul": lambda m, a, b, /: binary(m, "Mult", a, b),
    "operator.xor": lambda m, a, b, /: binary(m, "BitXor", a, b),
}
