"""Evaluates expressions, and assigns to their targets."""

import ast
import functools
from collections.abc import Callable
from typing import Any

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr
from probemark.solver.symbolic import operators, tables, texts
from probemark.solver.symbolic import values as v
from probemark.solver.symbolic.comparing import SETS, truth
from probemark.solver.symbolic.iteration import Consumer, collect, fold, for_each, require_iterable
from probemark.solver.symbolic.library import method
from probemark.solver.symbolic.scope import LocalScope
from probemark.solver.symbolic.sequences import sliced
from probemark.solver.symbolic.values import Seq, Table, Unsupported, Value
from probemark.source.syntax import dotted_name

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Evaluator = Callable[[LocalScope, ast.expr], Value]


def evaluate(s: LocalScope, node: ast.expr) -> Value:
    """The symbolic value of an expression, for the inputs on the current path."""
    m = s.machine
    match node:
        case ast.Constant(value):
            return v.literal(value)
        case ast.Name(name):
            return s.read(name)
        case ast.Attribute(owner, name):
            chain = dotted_name(node)
            if chain and s.is_global(chain):
                return s.run.global_value(s.file, chain)
            return m.per_type([evaluate(s, owner)], lambda value: method(m, value, name))
        case ast.BinOp(left, op, right):
            return m.per_type(evaluate_all(s, left, right), functools.partial(operators.binary, m, type(op).__name__))
        case ast.UnaryOp(ast.Not(), operand):
            return t.not_(condition(s, operand))
        case ast.UnaryOp(sign, operand):
            return m.per_type(evaluate_all(s, operand), functools.partial(operators.unary, m, type(sign).__name__))
        case ast.BoolOp(op, values):
            return _short_circuit(s, isinstance(op, ast.And), values, evaluate)
        case ast.Compare(left, ops, rest):
            return _comparison_chain(s, evaluate(s, left), list(zip(ops, rest, strict=True)))
        case ast.IfExp(test, body, orelse):
            return m.branch(condition(s, test), lambda: _evaluate_arm(s, body), lambda: _evaluate_arm(s, orelse))
        case ast.NamedExpr(target, value):
            s.write(target.id, found := evaluate(s, value))
            return found
        case ast.Subscript(whole, ast.Slice(lower, upper, step)):
            return m.per_type(evaluate_all(s, whole, lower, upper, step), functools.partial(operators.get_slice, m))
        case ast.Subscript(whole, index):
            return m.per_type(evaluate_all(s, whole, index), functools.partial(operators.get_item, m))
        case ast.Tuple(items) | ast.List(items):
            return m.new(_evaluate_items(s, type(node).__name__.lower(), items))
        case ast.Set(items):
            return m.new(tables.as_set(m, _evaluate_items(s, "tuple", items)))
        case ast.Dict(keys, values):
            return _evaluate_dict(s, keys, values)
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            source = require_iterable(m, evaluate(s, node.generators[0].iter))
            return m.per_type([source], functools.partial(_evaluate_comprehension, s, node))
        case ast.Call():
            return _evaluate_call(s, node)
        case ast.Lambda():
            return s.run.function(s, node)
        case ast.JoinedStr(parts):
            return functools.reduce(v.concatenate, [evaluate(s, part) for part in parts], v.text(""))
        case ast.FormattedValue(value, -1, spec):
            operands = evaluate_all(s, value, spec or ast.Constant(""))
            return m.per_type(operands, functools.partial(texts.builtin_format, m))
    raise Unsupported(f"`{ast.unparse(node)[:40]}`")


def condition(s: LocalScope, node: ast.expr) -> Expr:
    """The guard that an expression is true."""
    if isinstance(node, ast.BoolOp):
        return _short_circuit(s, isinstance(node.op, ast.And), node.values, condition)
    return truth(s.machine, evaluate(s, node))


def evaluate_all(s: LocalScope, *nodes: ast.expr | None) -> list[Value]:
    """The values of the expressions, from left to right, with None for one that is missing."""
    return [evaluate(s, node) if node else None for node in nodes]


def _evaluate_arm(s: LocalScope, node: ast.expr, how: Evaluator = evaluate) -> Value:
    """Evaluates a part of an expression that only some inputs reach, and notes that they reach it."""
    s.note_visit(node, "arm")
    return how(s, node)


def _short_circuit(s: LocalScope, is_and: bool, nodes: list[ast.expr], how: Evaluator) -> Value:
    """The value of `a and b and c`, or of the same with `or`. `how` evaluates each operand."""
    first, m = how(s, nodes[0]), s.machine
    if len(nodes) == 1:
        return first

    def rest() -> Value:
        s.note_visit(nodes[1], "arm")
        return _short_circuit(s, is_and, nodes[1:], how)

    return m.branch(t.iff(truth(m, first), is_and), rest, lambda: not is_and if t.is_boolean(first) else first)


def _comparison_chain(s: LocalScope, left: Value, links: list[tuple[ast.cmpop, ast.expr]]) -> Expr:
    """The guard that a comparison such as `a < b <= c` holds. `links` are the operators with their right sides."""
    right = evaluate(s, links[0][1])
    holds = operators.compare(s.machine, type(links[0][0]).__name__, left, right)
    return s.machine.and_then(holds, lambda: _comparison_chain(s, right, links[1:])) if links[1:] else holds


def _evaluate_items(s: LocalScope, kind: str, nodes: list[ast.expr]) -> Seq:
    """The sequence that a list of expressions makes, with each `*iterable` spread out."""
    found = v.seq(kind, ())
    for node in nodes:
        if isinstance(node, ast.Starred):
            found = v.concatenate(found, collect(s.machine, evaluate(s, node.value)))
        else:
            found = v.concatenate(found, v.seq(kind, [evaluate(s, node)]))
    return found


def _evaluate_dict(s: LocalScope, keys: list[ast.expr | None], values: list[ast.expr]) -> Value:
    m, table = s.machine, Table("dict")
    for key, value in zip(keys, values, strict=True):
        parts = evaluate_all(s, key, value)
        if key is None and v.kind_of(parts[1]) != "dict":
            raise Unsupported(f"`**` on a {v.kind_of(parts[1])}")
        table = tables.with_entry(m, table, *parts) if key else tables.updated(m, table, parts[1])
    return m.new(table)


def _evaluate_comprehension(outer: LocalScope, node: Comprehension, source: Value) -> Value:
    """The value of a comprehension or a generator expression, whose first iterable is `source`."""
    m = outer.machine
    s = outer.inner([clause.target for clause in node.generators])

    def feed(items: Value, depth: int, consume: Consumer) -> None:
        clause = node.generators[depth]

        def passing(tests: list[ast.expr]) -> None:
            if tests:
                m.branch(_evaluate_arm(s, tests[0], condition), lambda: passing(tests[1:]))
            elif depth + 1 < len(node.generators):
                feed(evaluate(s, node.generators[depth + 1].iter), depth + 1, consume)
            elif isinstance(node, ast.DictComp):
                consume(v.seq("tuple", [_evaluate_arm(s, node.key), evaluate(s, node.value)]))
            else:
                consume(_evaluate_arm(s, node.elt))

        def step(item: Value) -> None:
            assign(s, clause.target, item)
            passing(clause.ifs)

        for_each(m, items, step)

    items = v.LazyIterator(functools.partial(feed, source, 0))
    if v.kind_of(source) in SETS and not any(isinstance(part, ast.NamedExpr) for part in ast.walk(node)):
        items.in_any_order = v.LazyIterator(functools.partial(feed, v.TableView("keys", source), 0))
    if isinstance(node, ast.GeneratorExp):
        return items
    if isinstance(node, ast.DictComp):
        return m.new(fold(m, items, Table("dict"), lambda table, pair: tables.with_entry(m, table, *pair.items)))
    return m.new(collect(m, items) if isinstance(node, ast.ListComp) else tables.as_set(m, items))


def _evaluate_call(s: LocalScope, node: ast.Call) -> Value:
    def call(callee: Value) -> Value:
        if isinstance(callee, v.ErrorValue) and callee.is_class and not node.keywords:
            if "OSError" in callee.lineage and len(node.args) > 1:
                raise Unsupported("an OSError with an error number")
            for argument in node.args:
                evaluate_message(s, argument)
            return v.ErrorValue(callee.lineage)
        if not isinstance(callee, v.FunctionValue) or any(item.arg is None for item in node.keywords):
            raise Unsupported(f"the call of `{ast.unparse(node.func)[:40]}`")
        arguments = _evaluate_items(s, "tuple", node.args)
        v.constant(arguments.length, "a number of arguments")
        return callee.run(list(arguments.items), {str(item.arg): evaluate(s, item.value) for item in node.keywords})

    return s.machine.per_type([evaluate(s, node.func)], call)


def evaluate_message(s: LocalScope, node: ast.expr) -> Value:
    """Evaluates an exception's message, which may raise. Its text is not behavior, so an f-string is not built."""
    if not isinstance(node, ast.JoinedStr):
        return evaluate(s, node)
    for part in node.values:
        if isinstance(part, ast.FormattedValue):
            evaluate(s, part if part.format_spec else part.value)
    return v.MESSAGE


def assign(s: LocalScope, target: ast.expr, value: Value) -> None:
    """Assigns the value to a name, an item, a slice, or a tuple or list of those."""
    m = s.machine
    match target:
        case ast.Name(name):
            s.write(name, value)
        case ast.Tuple(parts) | ast.List(parts):
            for part, item in zip(parts, unpack(s, value, parts), strict=True):
                assign(s, part.value if isinstance(part, ast.Starred) else part, item)
        case ast.Subscript(whole, ast.Slice(lower, upper, None)):
            m.per_type([*evaluate_all(s, whole, lower, upper), value], functools.partial(operators.set_slice, m))
        case ast.Subscript(whole, index):
            m.per_type(evaluate_all(s, whole, index), lambda *place: operators.set_item(m, place[0], place[1], value))
        case _:
            raise Unsupported(f"the assignment to `{ast.unparse(target)[:40]}`")


def unpack(s: LocalScope, value: Value, parts: list[Any]) -> list[Value]:
    """One value for each of the targets in `parts`, with a list for a starred one."""
    m = s.machine
    if v.kind_of(value) == "iterator":
        with m.without_effects("an iterator that is unpacked"):  # Python stops reading it at one item too many.
            value = collect(m, value, "tuple")
    elif any(option is not value and v.kind_of(option) == "iterator" for _, option in v.options_of(value)):
        raise Unsupported("unpacking what may be an iterator")
    items = m.per_type([value], functools.partial(collect, m))
    star = next((index for index, part in enumerate(parts) if isinstance(part, ast.Starred | ast.MatchStar)), None)
    fewest = len(parts) if star is None else len(parts) - 1
    fits = t.eq(items.length, fewest) if star is None else t.le(fewest, items.length)
    m.fail_if(len(items.items) < fewest or t.not_(fits), "ValueError")
    if star is None:
        return list(items.items[: len(parts)])
    after = len(parts) - star - 1
    last = [v.pick(items.items, t.sub(items.length, back)) for back in range(after, 0, -1)]
    return [*items.items[:star], m.new(sliced(m, items, star, t.sub(items.length, after))), *last]
