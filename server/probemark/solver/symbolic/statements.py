"""Executes statements."""

from __future__ import annotations

import ast
import functools
import itertools
from collections.abc import Callable

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr, Term
from probemark.solver.symbolic import operators
from probemark.solver.symbolic.comparing import truth
from probemark.solver.symbolic.expressions import assign, condition, evaluate, message
from probemark.solver.symbolic.iteration import for_each
from probemark.solver.symbolic.machine import End
from probemark.solver.symbolic.patterns import matches
from probemark.solver.symbolic.scope import Scope
from probemark.solver.symbolic.values import UNBOUND, Error, Unsupported, Value, constant, kind_of

MOST_COUNTED = 1024  # Rounds of a loop that has a constant limit and may also end earlier.
MOST_CERTAIN = 5000  # Rounds that do not depend on the input at all.


def execute(s: Scope, block: list[ast.stmt]) -> None:
    for node in block:
        s.machine.place = f"{s.file}:{node.lineno}"
        s.visit(node, "statement")
        _execute(s, node)


def _execute(s: Scope, node: ast.stmt) -> None:
    m = s.machine
    match node:
        case ast.Pass() | ast.Nonlocal() | ast.Expr(ast.Constant()) | ast.AnnAssign(ast.Name(), _, None):
            pass
        case ast.Expr(ast.Yield(value)) if s.emit:
            s.emit(evaluate(s, value) if value else None)
        case ast.Expr(ast.YieldFrom(value)) if s.emit:
            for_each(m, evaluate(s, value), s.emit)
        case ast.Expr(value):
            evaluate(s, value)
        case ast.Assign(targets, value):
            found = evaluate(s, value)
            for target in targets:
                assign(s, target, found)
        case ast.AnnAssign(target, _, ast.expr() as value):
            assign(s, target, evaluate(s, value))
        case ast.AugAssign():
            _augment(s, node)
        case ast.Return(value):
            m.leave(s.returns, evaluate(s, value) if value else None)
        case ast.Break():
            m.leave(s.breaks)
        case ast.Continue():
            m.leave(s.continues)
        case ast.If(test, body, orelse):
            m.branch(_outcomes(s, node, condition(s, test)), lambda: execute(s, body), lambda: execute(s, orelse))
        case ast.While() | ast.For():
            _loop(s, node)
        case ast.Assert(test, words):
            m.branch(condition(s, test), lambda: None, lambda: [words and message(s, words), m.fail("AssertionError")])
        case ast.Raise(error, cause):
            _raise(s, error, cause)
        case ast.Try():
            _try(s, node)
        case ast.Match(subject, cases):
            _match(s, evaluate(s, subject), cases)
        case ast.FunctionDef(name, decorator_list=[]):
            s.write(name, s.run.function(s, node))
        case ast.Delete(targets):
            for target in targets:
                _delete(s, target)
        case _:
            raise Unsupported(f"`{ast.unparse(node).splitlines()[0][:40]}`")


def _outcomes(s: Scope, node: ast.stmt, test: Expr) -> Expr:
    s.visit(node, "true", test)
    s.visit(node, "false", t.not_(test))
    return test


def _augment(s: Scope, node: ast.AugAssign) -> None:
    m, target = s.machine, node.target
    operate = functools.partial(operators.in_place, m, type(node.op).__name__)

    def in_item(whole: Value, index: Value) -> None:
        value = m.each([operators.get_item(m, whole, index), evaluate(s, node.value)], operate)
        operators.set_item(m, whole, index, value)

    if isinstance(target, ast.Subscript):
        m.each([evaluate(s, target.value), evaluate(s, target.slice)], in_item)
    else:
        assign(s, target, m.each([evaluate(s, target), evaluate(s, node.value)], operate))


def _delete(s: Scope, target: ast.expr) -> None:
    m = s.machine
    match target:
        case ast.Name(name):
            s.read(name)
            s.write(name, UNBOUND)
        case ast.Subscript(whole, ast.Slice(lower, upper, None)):
            parts = [evaluate(s, part) if part else None for part in (whole, lower, upper)]
            m.each(parts, functools.partial(operators.set_slice, m))
        case ast.Subscript(whole, index):
            m.each([evaluate(s, whole), evaluate(s, index)], functools.partial(operators.delete_item, m))
        case _:
            raise Unsupported(f"`del {ast.unparse(target)[:40]}`")


def _loop(s: Scope, node: ast.While | ast.For) -> None:
    m, breaks = s.machine, list[End]()

    def body() -> None:
        around, continues = (s.breaks, s.continues), list[End]()
        s.breaks, s.continues = breaks, continues
        ends = m.attempt(lambda: execute(s, node.body))
        s.breaks, s.continues = around
        m.join(continues + ends)

    def step(item: Value) -> None:
        assert isinstance(node, ast.For)
        s.visit(node, "true")
        assign(s, node.target, item)
        body()

    def whole() -> None:
        if isinstance(node, ast.For):
            for_each(m, evaluate(s, node.iter), step)
        else:
            _while(s, node, body)
        s.visit(node, "false")
        execute(s, node.orelse)

    ends = m.attempt(whole)
    m.join(breaks + ends)


def _while(s: Scope, node: ast.While, body: Callable[[], None]) -> None:
    m, ends = s.machine, list[End]()

    def rounds() -> None:
        uncertain, path = 0, m.state.path
        for done in itertools.count():
            m.solver.check_time()
            m.place = f"{s.file}:{node.lineno}"
            m.divert(t.not_(condition(s, node.test)), ends)
            if m.state.path != path:
                uncertain, path = uncertain + 1, m.state.path
                # A loop over data of a known length ends for all inputs, which only the solver can see.
                if m.rounds > m.bound and not m.solver.may_hold(m.state.guard):
                    m.leave([])
            if uncertain > m.rounds and not (done < MOST_COUNTED and _is_counted(s, node)):
                m.limit(False, f"up to {m.bound} rounds of a loop")
            m.refuse_if(done >= MOST_CERTAIN, f"a loop of more than {MOST_CERTAIN} rounds")
            s.visit(node, "true")
            body()

    m.attempt(rounds)
    m.join(ends)


def _is_counted(s: Scope, node: ast.While) -> bool:
    """Does a part of its condition, such as `tries < 20`, compare a counter that is the same for all inputs?"""
    is_and = isinstance(node.test, ast.BoolOp) and isinstance(node.test.op, ast.And)
    stepped = {getattr(item.target, "id", "") for item in node.body if isinstance(item, ast.AugAssign)}
    stepped |= {getattr(item.targets[0], "id", "") for item in node.body if isinstance(item, ast.Assign)}
    for part in node.test.values if is_and and isinstance(node.test, ast.BoolOp) else [node.test]:
        if isinstance(part, ast.Compare):
            sides = [part.left, *part.comparators]
            is_plain = all(isinstance(side, ast.Name | ast.Constant) for side in sides)
            has_counter = is_plain and any(getattr(side, "id", None) in stepped for side in sides)
            if has_counter and not any(isinstance(evaluate(s, side), Term) for side in sides):
                return True
    return False


def _raise(s: Scope, error: ast.expr | None, cause: ast.expr | None) -> None:
    def throw(value: Value, because: Value) -> None:
        if not isinstance(value, Error) or not (because is None or isinstance(because, Error)):
            raise Unsupported("this `raise`")
        s.machine.leave(s.machine.raised, Error(value.lineage))

    s.machine.each([evaluate(s, error) if error else s.handling, evaluate(s, cause) if cause else None], throw)


def _try(s: Scope, node: ast.Try) -> None:
    if s.emit:
        raise Unsupported("`try` in a generator")
    if not node.finalbody:
        _try_except(s, node)
        return
    m, handling = s.machine, s.handling
    outer = m.raised, s.returns, s.breaks, s.continues
    inner = [list[End]() for _ in outer]
    m.raised, s.returns, s.breaks, s.continues = inner
    ends = m.attempt(lambda: _try_except(s, node))
    m.raised, s.returns, s.breaks, s.continues = outer
    s.handling, done = None, list[End]()
    for passing, destination in zip((*inner, ends), (*outer, done), strict=True):
        for m.state, value in passing:
            finished = m.attempt(lambda: execute(s, node.finalbody))
            destination += [(state, value) for state, _ in finished]
    s.handling = handling
    m.join(done)


def _try_except(s: Scope, node: ast.Try) -> None:
    m, outer, handling = s.machine, s.machine.raised, s.handling
    m.raised = raised = list[End]()
    finished = m.attempt(lambda: execute(s, node.body))
    m.raised = outer
    ends = list[End]()
    for m.state, _ in finished:
        ends += m.attempt(lambda: execute(s, node.orelse))
    for error in dict.fromkeys(error for _, error in raised):
        m.join([(state, None) for state, other in raised if other == error])
        s.handling = error
        ends += m.attempt(functools.partial(_handle, s, node.handlers, error))
    s.handling = handling
    m.join(ends)


def _handle(s: Scope, handlers: list[ast.ExceptHandler], error: Error) -> None:
    for handler in handlers:
        if handler.type is None or _catches(evaluate(s, handler.type), error):
            s.visit(handler, "handler")
            body = handler.body
            if handler.name:  # Python unbinds the name however the handler ends.
                s.write(handler.name, error)
                unbind = ast.copy_location(ast.Delete([ast.Name(handler.name, ast.Del())]), handler)
                keep = ast.copy_location(ast.Assign([ast.Name(handler.name, ast.Store())], ast.Constant(None)), handler)
                body = [ast.copy_location(ast.Try(body, [], [], [keep, unbind]), handler)]
            execute(s, body)
            return
    s.machine.leave(s.machine.raised, error)


def _catches(classes: Value, error: Error) -> bool:
    if kind_of(classes) == "tuple":
        constant(classes.length, "a tuple of classes")
        return any([_catches(item, error) for item in classes.items])  # noqa: C419
    if not isinstance(classes, Error) or not classes.is_class:
        raise Unsupported(f"`except` with a {kind_of(classes)}")
    return classes.lineage[0] in error.lineage


def _match(s: Scope, subject: Value, cases: list[ast.match_case]) -> None:
    if cases:
        case, m = cases[0], s.machine
        fits = matches(s, case.pattern, subject)
        if guard := case.guard:
            fits = m.branch(fits, lambda: truth(m, evaluate(s, guard)), bool)
        s.visit(case, "handler", fits)
        m.branch(fits, lambda: execute(s, case.body), lambda: _match(s, subject, cases[1:]))
