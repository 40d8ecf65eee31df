"""Evaluates expressions, and assigns to their targets."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable
from typing import Any

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr
from probemark.solver.symbolic import operators, tables, texts
from probemark.solver.symbolic.comparing import SETS, truth
from probemark.solver.symbolic.iteration import Consumer, checked, collect, fold, for_each
from probemark.solver.symbolic.library import method
from probemark.solver.symbolic.scope import Scope
from probemark.solver.symbolic.sequences import sliced
from probemark.solver.symbolic.values import (
    MESSAGE,
    Error,
    Lazy,
    Routine,
    Seq,
    Table,
    Unsupported,
    Value,
    View,
    concatenate,
    constant,
    kind_of,
    literal,
    options_of,
    pick,
    seq,
    text,
)
from probemark.source.syntax import dotted_name

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def evaluate(s: Scope, node: ast.expr) -> Value:
    m = s.machine
    match node:
        case ast.Constant(value):
            return literal(value)
        case ast.Name(name):
            return s.read(name)
        case ast.Attribute(owner, name):
            chain = dotted_name(node)
            if chain and s.is_global(chain):
                return s.read_global(chain)
            return m.each([evaluate(s, owner)], lambda value: method(m, value, name))
        case ast.BinOp(left, op, right):
            return m.each(_each(s, left, right), functools.partial(operators.binary, m, type(op).__name__))
        case ast.UnaryOp(ast.Not(), operand):
            return t.not_(condition(s, operand))
        case ast.UnaryOp(sign, operand):
            return m.each(_each(s, operand), functools.partial(operators.unary, m, type(sign).__name__))
        case ast.BoolOp(op, values):
            return _short_circuit(s, isinstance(op, ast.And), values, evaluate)
        case ast.Compare(left, ops, rest):
            return _chain(s, evaluate(s, left), list(zip(ops, rest, strict=True)))
        case ast.IfExp(test, body, orelse):
            return m.branch(condition(s, test), lambda: _arm(s, body), lambda: _arm(s, orelse))
        case ast.NamedExpr(target, value):
            s.write(target.id, found := evaluate(s, value))
            return found
        case ast.Subscript(whole, ast.Slice(lower, upper, step)):
            return m.each(_each(s, whole, lower, upper, step), functools.partial(operators.get_slice, m))
        case ast.Subscript(whole, index):
            return m.each(_each(s, whole, index), functools.partial(operators.get_item, m))
        case ast.Tuple(items) | ast.List(items):
            return m.new(_display(s, type(node).__name__.lower(), items))
        case ast.Set(items):
            return m.new(tables.as_set(m, _display(s, "tuple", items)))
        case ast.Dict(keys, values):
            return _dict(s, keys, values)
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            return m.each([checked(m, evaluate(s, node.generators[0].iter))], functools.partial(_comprehend, s, node))
        case ast.Call():
            return _call(s, node)
        case ast.Lambda():
            return s.run.function(s, node)
        case ast.JoinedStr(parts):
            return functools.reduce(concatenate, [evaluate(s, part) for part in parts], text(""))
        case ast.FormattedValue(value, -1, spec):
            return m.each(_each(s, value, spec or ast.Constant("")), functools.partial(texts.formatted, m))
    raise Unsupported(f"`{ast.unparse(node)[:40]}`")


def condition(s: Scope, node: ast.expr) -> Expr:
    if isinstance(node, ast.BoolOp):
        return _short_circuit(s, isinstance(node.op, ast.And), node.values, condition)
    return truth(s.machine, evaluate(s, node))


def _each(s: Scope, *nodes: ast.expr | None) -> list[Value]:
    return [evaluate(s, node) if node else None for node in nodes]


def _arm(s: Scope, node: ast.expr, how: Callable[[Scope, ast.expr], Value] = evaluate) -> Value:
    s.visit(node, "arm")
    return how(s, node)


def _short_circuit(s: Scope, is_and: bool, nodes: list[ast.expr], how: Callable[[Scope, ast.expr], Value]) -> Value:
    first, m = how(s, nodes[0]), s.machine
    if len(nodes) == 1:
        return first

    def rest() -> Value:
        s.visit(nodes[1], "arm")
        return _short_circuit(s, is_and, nodes[1:], how)

    return m.branch(t.iff(truth(m, first), is_and), rest, lambda: not is_and if t.is_flag(first) else first)


def _chain(s: Scope, left: Value, links: list[tuple[ast.cmpop, ast.expr]]) -> Expr:
    right = evaluate(s, links[0][1])
    holds = operators.compare(s.machine, type(links[0][0]).__name__, left, right)
    return s.machine.branch(holds, lambda: _chain(s, right, links[1:]), bool) if links[1:] else holds


def _display(s: Scope, kind: str, nodes: list[ast.expr]) -> Seq:
    found = seq(kind, ())
    for node in nodes:
        more = collect(s.machine, evaluate(s, node.value)) if isinstance(node, ast.Starred) else None
        found = concatenate(found, more or seq(kind, [evaluate(s, node)]))
    return found


def _dict(s: Scope, keys: list[ast.expr | None], values: list[ast.expr]) -> Value:
    m, table = s.machine, Table("dict")
    for key, value in zip(keys, values, strict=True):
        parts = _each(s, key, value)
        if key is None and kind_of(parts[1]) != "dict":
            raise Unsupported(f"`**` on a {kind_of(parts[1])}")
        table = tables.with_entry(m, table, *parts) if key else tables.updated(m, table, parts[1])
    return m.new(table)


def _comprehend(outer: Scope, node: Comprehension, source: Value) -> Value:
    m = outer.machine
    s = outer.inner([clause.target for clause in node.generators])

    def feed(items: Value, depth: int, consume: Consumer) -> None:
        clause = node.generators[depth]

        def passing(tests: list[ast.expr]) -> None:
            if tests:
                m.branch(_arm(s, tests[0], condition), lambda: passing(tests[1:]))
            elif depth + 1 < len(node.generators):
                feed(evaluate(s, node.generators[depth + 1].iter), depth + 1, consume)
            elif isinstance(node, ast.DictComp):
                consume(seq("tuple", [_arm(s, node.key), evaluate(s, node.value)]))
            else:
                consume(_arm(s, node.elt))

        def step(item: Value) -> None:
            assign(s, clause.target, item)
            passing(clause.ifs)

        for_each(m, items, step)

    items = Lazy(functools.partial(feed, source, 0))
    if kind_of(source) in SETS and not any(isinstance(part, ast.NamedExpr) for part in ast.walk(node)):
        items.in_any_order = Lazy(functools.partial(feed, View("keys", source), 0))
    if isinstance(node, ast.GeneratorExp):
        return items
    if isinstance(node, ast.DictComp):
        return m.new(fold(m, items, Table("dict"), lambda table, pair: tables.with_entry(m, table, *pair.items)))
    return m.new(collect(m, items) if isinstance(node, ast.ListComp) else tables.as_set(m, items))


def _call(s: Scope, node: ast.Call) -> Value:
    def call(callee: Value) -> Value:
        if isinstance(callee, Error) and callee.is_class and not node.keywords:
            if "OSError" in callee.lineage and len(node.args) > 1:
                raise Unsupported("an OSError with an error number")
            for argument in node.args:
                message(s, argument)
            return Error(callee.lineage)
        if not isinstance(callee, Routine) or any(item.arg is None for item in node.keywords):
            raise Unsupported(f"the call of `{ast.unparse(node.func)[:40]}`")
        arguments = _display(s, "tuple", node.args)
        constant(arguments.length, "a number of arguments")
        return callee.run(list(arguments.items), {str(item.arg): evaluate(s, item.value) for item in node.keywords})

    return s.machine.each([evaluate(s, node.func)], call)


def message(s: Scope, node: ast.expr) -> Value:
    """What an exception says is not behavior, but working it out may raise."""
    if not isinstance(node, ast.JoinedStr):
        return evaluate(s, node)
    for part in node.values:
        if isinstance(part, ast.FormattedValue):
            evaluate(s, part if part.format_spec else part.value)
    return MESSAGE


def assign(s: Scope, target: ast.expr, value: Value) -> None:
    m = s.machine
    match target:
        case ast.Name(name):
            s.write(name, value)
        case ast.Tuple(parts) | ast.List(parts):
            for part, item in zip(parts, unpack(s, value, parts), strict=True):
                assign(s, part.value if isinstance(part, ast.Starred) else part, item)
        case ast.Subscript(whole, ast.Slice(lower, upper, None)):
            m.each([*_each(s, whole, lower, upper), value], functools.partial(operators.set_slice, m))
        case ast.Subscript(whole, index):
            m.each(_each(s, whole, index), lambda *place: operators.set_item(m, place[0], place[1], value))
        case _:
            raise Unsupported(f"the assignment to `{ast.unparse(target)[:40]}`")


def unpack(s: Scope, value: Value, parts: list[Any]) -> list[Value]:
    m = s.machine
    if kind_of(value) == "iterator":
        with m.purely("an iterator that is unpacked"):  # Python stops reading it at one item too many.
            value = collect(m, value, "tuple")
    elif any(option is not value and kind_of(option) == "iterator" for _, option in options_of(value)):
        raise Unsupported("unpacking what may be an iterator")
    items = m.each([value], functools.partial(collect, m))
    star = next((index for index, part in enumerate(parts) if isinstance(part, ast.Starred | ast.MatchStar)), None)
    fits = t.eq(items.length, len(parts)) if star is None else t.le(len(parts) - 1, items.length)
    m.fail_if(len(items.items) < len(parts) - (star is not None) or t.not_(fits), "ValueError")
    if star is None:
        return list(items.items[: len(parts)])
    after = len(parts) - star - 1
    last = [pick(items.items, t.sub(items.length, back)) for back in range(after, 0, -1)]
    return [*items.items[:star], m.new(sliced(m, items, star, t.sub(items.length, after))), *last]
