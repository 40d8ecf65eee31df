"""The builtins, the methods of builtin types, and a little of the standard library."""

import builtins
import functools
import inspect
import string
from collections.abc import Callable

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr
from probemark.solver.symbolic import iteration, numbers, sequences, tables, texts
from probemark.solver.symbolic import values as v
from probemark.solver.symbolic.comparing import DATA, SETS, length, less, truth
from probemark.solver.symbolic.iteration import collect, exists, fold, in_any_order, lazily, members
from probemark.solver.symbolic.machine import Machine, builtin_error
from probemark.solver.symbolic.operators import binary, unary
from probemark.solver.symbolic.values import UNBOUND, Table, Unsupported, Value

Action = Callable[..., Value]
EMPTY = v.seq("tuple", ())
ALPHABETS = ("ascii_letters", "ascii_lowercase", "ascii_uppercase", "digits", "hexdigits", "punctuation", "whitespace")
TYPES = (*DATA, "float", "complex", "bytes", "bytearray")
METHODS: dict[str, dict[str, Action]] = {
    "str": texts.STR_METHODS,
    "list": sequences.LIST_METHODS,
    "tuple": sequences.TUPLE_METHODS,
    "dict": tables.DICT_METHODS,
    "set": tables.SET_METHODS,
    "frozenset": {name: action for name, action in tables.SET_METHODS.items() if hasattr(frozenset, name)},
    **{kind: {"bit_length": numbers.int_bit_length, "bit_count": numbers.int_bit_count} for kind in ("int", "bool")},
}


def library_value(m: Machine, name: str) -> Value:
    """The symbolic value of a builtin, or of a dotted name in the standard library."""
    module, _, member = name.rpartition(".")
    if name in FUNCTIONS or name in TYPES:
        return _as_function(m, name, FUNCTIONS.get(name), library_name=name)
    if module == "string" and member in ALPHABETS:
        return v.text(getattr(string, member))
    found = getattr(builtins, name, None)
    # The others take special arguments, or choose their class by them.
    if isinstance(found, type) and issubclass(found, Exception) and not name.startswith(("Unicode", "ExceptionGroup")):
        return builtin_error(name, is_class=True)
    raise Unsupported(f"`{name}`")


def method(m: Machine, receiver: Value, name: str) -> Value:
    """The value of `receiver.name`, for the methods of builtin types that are modelled."""
    kind = v.kind_of(receiver)
    if isinstance(receiver, v.FunctionValue) and receiver.library_name in METHODS:
        return _unbound_method(m, receiver.library_name, name)
    if name not in METHODS.get(kind, ()):
        m.fail_if(receiver is None and not name.startswith("_"), "AttributeError")
        raise Unsupported(f"`{kind}.{name}`")
    if kind == "str":
        iteration.content_of(m, receiver)
    return _as_function(m, f"{kind}.{name}", METHODS[kind][name], receiver)


def _unbound_method(m: Machine, kind: str, name: str) -> Value:
    """A method that is taken from its class, as in `str.lower`."""
    if (kind, name) == ("dict", "fromkeys"):
        return _as_function(m, "dict.fromkeys", _dict_fromkeys)
    if name not in METHODS[kind]:
        raise Unsupported(f"`{kind}.{name}`")

    def call(m: Machine, receiver: Value, /, *rest: Value) -> Value:
        if v.kind_of(receiver) != kind:
            raise Unsupported(f"`{kind}.{name}` on a {v.kind_of(receiver)}")
        return m.call(method(m, receiver, name), *rest)

    return _as_function(m, f"{kind}.{name}", call)


_signature = functools.cache(inspect.signature)


def _as_function(m: Machine, name: str, action: Action | None, *receiver: Value, library_name: str = "") -> Value:
    """Wraps the model of a library function as a value, which checks its arguments and splits them by type."""

    def run(arguments: list[Value], keywords: dict[str, Value]) -> Value:
        if action is None:
            raise Unsupported(f"`{name}`")
        try:
            _signature(action).bind(m, *receiver, *arguments, **keywords)
        except TypeError:
            raise Unsupported(f"`{name}` with these arguments") from None
        return m.per_type(arguments, lambda *plain: action(m, *receiver, *plain, **keywords))

    return v.FunctionValue(run, library_name)


def _min_or_max(is_largest: bool, m: Machine, *given: Value, key: Value = None, default: Value = UNBOUND) -> Value:
    """The first smallest or largest item. The best so far is kept as a (rank, item) pair."""
    m.fail_if(not given or (len(given) > 1 and default is not UNBOUND), "TypeError")
    iterable = given[0] if len(given) == 1 else v.seq("tuple", given)
    if v.kind_of(iterable) in SETS and key is None:
        with m.without_effects("a comparison within a set"):
            return _min_or_max(is_largest, m, members(m, iterable), default=default)

    def better(best: Value, rival: Value) -> Value:
        if best is None:
            return rival
        ranks = [best.items[0], rival.items[0]]
        return v.merge(less(m, *(ranks if is_largest else ranks[::-1])), rival, best)

    def step(best: Value, item: Value) -> Value:
        return m.per_type([best, v.seq("tuple", [item if key is None else m.call(key, item), item])], better)

    def finish(best: Value) -> Value:
        m.fail_if(best is None and default is UNBOUND, "ValueError")
        return default if best is None else best.items[1]

    return m.per_type([fold(m, iterable, None, step)], finish)


def _total(op: str, m: Machine, iterable: Value, start: Value) -> Value:
    """The sum or the product of the items, as `op` says, from `start`."""
    m.fail_if(op == "Add" and v.kind_of(start) == "str", "TypeError")
    step = functools.partial(binary, m, op)
    return in_any_order(m, iterable, lambda items: fold(m, items, start, lambda a, b: m.per_type([a, b], step)))


def _builtin_sum(m: Machine, iterable: Value, /, start: Value = 0) -> Value:
    is_unordered = v.kind_of(iterable) in SETS or (isinstance(iterable, v.LazyIterator) and iterable.in_any_order)
    if t.is_boolean(start) or (not v.is_number(start) and (is_unordered or v.kind_of(start) not in DATA)):
        raise Unsupported(f"this `sum` from a {v.kind_of(start)}")
    return _total("Add", m, iterable, start)


def _any_or_all(wanted: bool, m: Machine, iterable: Value, /) -> Expr:
    """The result of `any` if `wanted` is True, and of `all` if it is False."""
    found = in_any_order(m, iterable, lambda items: exists(m, items, lambda item: t.iff(truth(m, item), wanted)))
    return t.iff(found, wanted)


def _builtin_sorted(m: Machine, iterable: Value, /, *, key: Value = None, reverse: Value = False) -> Value:
    return m.new(sequences.sorted_items(m, (members if key is None else collect)(m, iterable), key, reverse))


def _builtin_next(m: Machine, iterator: Value, default: Value = UNBOUND, /) -> Value:
    if not isinstance(iterator, v.LazyIterator):
        raise Unsupported(f"`next` on a {v.kind_of(iterator)}")

    def exhausted() -> Value:
        m.fail_if(default is UNBOUND, "StopIteration")
        return default

    return iteration.first_of(m, iterator, lambda _: True, exhausted)


def _builtin_map(m: Machine, action: Value, *iterables: Value) -> v.LazyIterator:
    if len(iterables) == 1:
        return lazily(m, iterables[0], lambda item, consume: consume(m.call(action, item)))
    return lazily(m, iteration.builtin_zip(m, *iterables), lambda row, consume: consume(m.call(action, *row.items)))


def _builtin_filter(m: Machine, test: Value, iterable: Value, /) -> v.LazyIterator:
    def step(item: Value, consume: iteration.Consumer) -> None:
        m.branch(truth(m, item if test is None else m.call(test, item)), lambda: consume(item))

    return lazily(m, iterable, step)


def _functools_reduce(m: Machine, action: Value, iterable: Value, start: Value = UNBOUND, /) -> Value:
    def step(total: Value, item: Value) -> Value:
        return m.per_type([total], lambda so_far: item if so_far is UNBOUND else m.call(action, so_far, item))

    result = fold(m, iterable, start, step)
    return m.per_type([result], lambda total: m.fail("TypeError") if total is UNBOUND else total)


def _itertools_pairwise(m: Machine, iterable: Value, /) -> v.LazyIterator:
    content = iteration.content_of(m, iterable)

    def feed(consume: iteration.Consumer) -> None:
        def unchanged(pair: Value) -> None:
            consume(pair)
            m.refuse_if(m.load(iterable) is not content, "a list that changes while `pairwise` reads it")

        m.refuse_if(m.load(iterable) is not content, "a list that changes before `pairwise` reads it")
        iteration.for_each(m, iteration.builtin_zip(m, content, sequences.sliced(m, content, 1, None)), unchanged)

    return v.LazyIterator(feed)


def _dict_fromkeys(m: Machine, keys: Value, value: Value = None, /) -> Value:
    return m.new(fold(m, keys, Table("dict"), lambda table, key: tables.with_entry(m, table, key, value)))


def _builtin_dict(m: Machine, source: Value = EMPTY, /, **named: Value) -> Value:
    pairs = v.seq("tuple", (v.seq("tuple", [v.text(name), value]) for name, value in named.items()))
    return m.new(tables.updated(m, tables.updated(m, Table("dict"), source), pairs))


def _builtin_len(m: Machine, value: Value, /) -> Expr:
    return numbers.machine_sized(m, value.length) if v.kind_of(value) == "range" else length(m, value)


def _builtin_ord(m: Machine, character: Value, /) -> Expr:
    content = iteration.content_of(m, character, ("str",))
    m.fail_if(t.not_(t.eq(content.length, 1)), "TypeError")
    return content.items[0]


def _builtin_chr(m: Machine, code: Value, /) -> Value:
    # Which error a huge number gives depends on the version of Python.
    m.refuse_if(t.not_(t.between(-(2**31), v.number(code), 2**31 - 1)), "`chr` of a huge number")
    m.fail_if(t.not_(t.between(0, v.number(code), v.LAST_CHARACTER)), "ValueError")
    return v.seq("str", [v.number(code)])


def builtin_isinstance(m: Machine, value: Value, classes: Value, /) -> bool:
    if v.kind_of(classes) == "tuple":
        v.constant(classes.length, "a tuple of classes")
        return any(builtin_isinstance(m, value, one) for one in classes.items)
    if not isinstance(classes, v.FunctionValue) or classes.library_name not in TYPES or v.kind_of(value) not in DATA:
        raise Unsupported("this use of `isinstance`")
    return classes.library_name == v.kind_of(value) or (classes.library_name == "int" and v.is_number(value))


def _builtin_type(m: Machine, value: Value, /) -> Value:
    if v.kind_of(value) not in DATA:
        raise Unsupported(f"the type of a {v.kind_of(value)}")
    return library_value(m, v.kind_of(value))


FUNCTIONS: dict[str, Action] = {
    "abs": lambda m, value, /: t.absolute(unary(m, "UAdd", value)),
    "all": functools.partial(_any_or_all, False),
    "any": functools.partial(_any_or_all, True),
    "bin": lambda m, value, /: numbers.digits(m, v.number(value), 2, "0b"),
    "bool": lambda m, value=False, /: truth(m, value),
    "chr": _builtin_chr,
    "dict": _builtin_dict,
    "divmod": numbers.builtin_divmod,
    "enumerate": iteration.builtin_enumerate,
    "filter": _builtin_filter,
    "format": texts.builtin_format,
    "frozenset": lambda m, items=EMPTY, /: m.new(tables.as_set(m, items, "frozenset")),
    "hex": lambda m, value, /: numbers.digits(m, v.number(value), 16, "0x"),
    "int": texts.builtin_int,
    "isinstance": builtin_isinstance,
    "len": _builtin_len,
    "list": lambda m, items=EMPTY, /: m.new(collect(m, items)),
    "map": _builtin_map,
    "max": functools.partial(_min_or_max, True),
    "min": functools.partial(_min_or_max, False),
    "next": _builtin_next,
    "ord": _builtin_ord,
    "pow": numbers.builtin_pow,
    "range": iteration.builtin_range,
    "reversed": iteration.builtin_reversed,
    "round": lambda m, value, /: v.number(value),
    "set": lambda m, items=EMPTY, /: m.new(tables.as_set(m, items)),
    "sorted": _builtin_sorted,
    "str": texts.builtin_str,
    "sum": _builtin_sum,
    "tuple": lambda m, items=EMPTY, /: collect(m, items, "tuple"),
    "type": _builtin_type,
    "zip": iteration.builtin_zip,
    "functools.reduce": _functools_reduce,
    "itertools.pairwise": _itertools_pairwise,
    "math.factorial": numbers.math_factorial,
    "math.gcd": numbers.math_gcd,
    "math.isqrt": numbers.math_isqrt,
    "math.prod": lambda m, items, /: _total("Mult", m, items, 1),
    "operator.add": lambda m, a, b, /: binary(m, "Add", a, b),
    "operator.mul": lambda m, a, b, /: binary(m, "Mult", a, b),
    "operator.xor": lambda m, a, b, /: binary(m, "BitXor", a, b),
}
