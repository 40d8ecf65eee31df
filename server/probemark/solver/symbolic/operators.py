"""Python's operators, by the types of their operands. Each operand has one type here."""

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr
from probemark.solver.symbolic import sequences, tables
from probemark.solver.symbolic import values as v
from probemark.solver.symbolic.comparing import DATA, SETS, equal, identical, less
from probemark.solver.symbolic.iteration import SEQUENCES, collect, content_of, exists
from probemark.solver.symbolic.machine import Machine
from probemark.solver.symbolic.numbers import arithmetic
from probemark.solver.symbolic.texts import occurrences
from probemark.solver.symbolic.values import Seq, Table, Unsupported, Value


def binary(m: Machine, op: str, a: Value, b: Value) -> Value:
    """The value of `a op b`, where `op` is the name of the operator's class in `ast`."""
    if v.is_number(a) and v.is_number(b):
        return arithmetic(m, op, a, b)
    left, right = v.kind_of(a), v.kind_of(b)
    if op == "Add" and left == right and left in SEQUENCES:
        return m.new(v.concatenate(content_of(m, a), content_of(m, b)))
    if op == "Mult" and {left, right} & set(SEQUENCES) and (v.is_number(a) or v.is_number(b)):
        of, times = (a, b) if v.is_number(b) else (b, a)
        return m.new(sequences.repeated(m, content_of(m, of), v.number(times)))
    if left in SETS and right in SETS and op in ("BitOr", "BitAnd", "BitXor", "Sub"):
        return m.new(tables.set_operation(op, m, m.load(a), m.load(b)))
    if op == "BitOr" and left == right == "dict":
        return m.new(tables.updated(m, m.load(a), b))
    m.fail_if(left in DATA and right in DATA and (op, left) != ("Mod", "str"), "TypeError")
    raise Unsupported("`%` on a str" if (op, left) == ("Mod", "str") else f"arithmetic on a {left} and a {right}")


def in_place(m: Machine, op: str, a: Value, b: Value) -> Value:
    """The value of `a op= b`. A list, dict or set is changed and returned."""
    kind = v.kind_of(a)
    if kind == "list" and op == "Add":
        sequences.list_extend(m, a, b)
    elif kind == "dict" and op == "BitOr":
        tables.DICT_METHODS["update"](m, a, b)
    elif kind in ("list", "set"):
        m.store(a, m.load(binary(m, op, a, b)))
    else:
        return binary(m, op, a, b)
    return a


def unary(m: Machine, op: str, value: Value) -> Expr:
    """The integer that `+x`, `-x` or `~x` gives. An operand that is no number raises `TypeError`."""
    m.fail_if(not v.is_number(value) and v.kind_of(value) in DATA, "TypeError")
    return v.number(value) if op == "UAdd" else t.sub(0 if op == "USub" else -1, v.number(value))


def compare(m: Machine, op: str, a: Value, b: Value) -> Expr:
    """The guard that one comparison holds, `in` and `is` included. Its operands may have several types."""
    if op in ("NotEq", "IsNot", "NotIn"):
        return t.not_(compare(m, op.replace("Not", ""), a, b))
    if op == "In":
        return m.per_type([b, a], lambda whole, part: _contains(m, whole, part))
    if op in ("Eq", "Is"):
        return equal(m, a, b) if op == "Eq" else identical(a, b)
    return less(m, *((a, b) if op in ("Lt", "LtE") else (b, a)), or_equal=op.endswith("E"))


def _contains(m: Machine, whole: Value, part: Value) -> Expr:
    """The guard that `part in whole` holds."""
    if isinstance(whole, v.TableView) and whole.kind == "items":
        raise Unsupported("`in` on the items of a dict")
    content = m.load(whole.of if isinstance(whole, v.TableView) and whole.kind == "keys" else whole)
    if isinstance(content, Table):
        return t.any_of(tables.key_matches(m, content, part))
    if isinstance(content, v.Range):
        offset = t.sub(v.number(part), content.start)
        is_on_step, index = t.eq(t.mod(offset, content.step), 0), t.div(offset, content.step)
        return t.and_(is_on_step, t.le(0, index), t.lt(index, content.length))
    if v.kind_of(whole) == "str":
        m.fail_if(v.kind_of(part) != "str" and v.kind_of(part) in DATA, "TypeError")
        return t.any_of(occurrences(content_of(m, whole), content_of(m, part)))
    return exists(m, whole, lambda item: equal(m, item, part))


def get_item(m: Machine, whole: Value, index: Value) -> Value:
    """The value of `whole[index]`."""
    if v.kind_of(whole) == "dict":
        return tables.look_up(m, whole, index)
    if isinstance(content := m.load(whole), Seq | v.UnboundedSeq):
        return sequences.item_at(m, content, index)
    m.fail_if(v.kind_of(whole) in ("int", "bool", "NoneType", *SETS), "TypeError")
    raise Unsupported(f"an index into a {v.kind_of(whole)}")


def get_slice(m: Machine, whole: Value, *ends: Value) -> Value:
    """The value of `whole[lower:upper:step]`."""
    m.fail_if(v.is_scalar(whole), "TypeError")
    return m.new(sequences.sliced(m, content_of(m, whole), *ends))


def set_item(m: Machine, whole: Value, index: Value, value: Value) -> None:
    (tables.put if _require_list_or_dict(m, whole) == "dict" else sequences.list_set_item)(m, whole, index, value)


def delete_item(m: Machine, whole: Value, index: Value) -> None:
    (tables.take if _require_list_or_dict(m, whole) == "dict" else sequences.list_pop)(m, whole, index)


def set_slice(m: Machine, whole: Value, lower: Value, upper: Value, value: Value = v.seq("list", ())) -> None:  # noqa: B008
    """Does `whole[lower:upper] = value`, or without a value `del whole[lower:upper]`."""
    _require_list_or_dict(m, whole)
    with m.without_effects("an iterable that is assigned to a slice"):
        middle = collect(m, value)
    m.store(whole, sequences.spliced(m, content_of(m, whole), lower, upper, middle))


def _require_list_or_dict(m: Machine, whole: Value) -> str:
    """Returns `list` or `dict`, the kind of `whole`. Other data raises `TypeError`, as item assignment does."""
    if (kind := v.kind_of(whole)) not in ("list", "dict"):
        m.fail_if(kind in DATA, "TypeError")
        raise Unsupported(f"a change to a {kind}")
    return kind
