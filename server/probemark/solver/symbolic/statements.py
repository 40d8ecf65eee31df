"""Executes statements."""

import ast
import functools
import itertools
from collections.abc import Callable

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import SmtTerm
from probemark.solver.symbolic import operators
from probemark.solver.symbolic import values as v
from probemark.solver.symbolic.comparing import truth
from probemark.solver.symbolic.expressions import assign, condition, evaluate, evaluate_all, evaluate_message
from probemark.solver.symbolic.iteration import for_each
from probemark.solver.symbolic.machine import PathEnd
from probemark.solver.symbolic.patterns import match_pattern
from probemark.solver.symbolic.scope import LocalScope
from probemark.solver.symbolic.values import UNBOUND, Unsupported, Value

MOST_COUNTED_ROUNDS = 1024  # Rounds of a loop that has a constant limit and may also end earlier.
MOST_CERTAIN_ROUNDS = 5000  # Rounds that do not depend on the input at all.


def execute_block(s: LocalScope, block: list[ast.stmt]) -> None:
    for node in block:
        s.machine.place = f"{s.file}:{node.lineno}"
        s.note_visit(node, "statement")
        _execute_statement(s, node)


def _execute_statement(s: LocalScope, node: ast.stmt) -> None:
    m = s.machine
    match node:
        case ast.Pass() | ast.Nonlocal() | ast.Expr(ast.Constant()) | ast.AnnAssign(ast.Name(), _, None):
            pass
        case ast.Expr(ast.Yield(value)) if s.on_yield:
            s.on_yield(evaluate(s, value) if value else None)
        case ast.Expr(ast.YieldFrom(value)) if s.on_yield:
            for_each(m, evaluate(s, value), s.on_yield)
        case ast.Expr(value):
            evaluate(s, value)
        case ast.Assign(targets, value):
            found = evaluate(s, value)
            for target in targets:
                assign(s, target, found)
        case ast.AnnAssign(target, _, ast.expr() as value):
            assign(s, target, evaluate(s, value))
        case ast.AugAssign():
            _execute_augmented_assignment(s, node)
        case ast.Return(value):
            m.leave(s.returns, evaluate(s, value) if value else None)
        case ast.Break():
            m.leave(s.breaks)
        case ast.Continue():
            m.leave(s.continues)
        case ast.If(test, body, orelse):
            holds = condition(s, test)
            s.note_visit(node, "true", holds)
            s.note_visit(node, "false", t.not_(holds))
            m.branch(holds, lambda: execute_block(s, body), lambda: execute_block(s, orelse))
        case ast.While() | ast.For():
            _execute_loop(s, node)
        case ast.Assert(test, words):
            m.branch(condition(s, test), lambda: None, lambda: _fail_assertion(s, words))
        case ast.Raise(error, cause):
            _execute_raise(s, error, cause)
        case ast.Try():
            _execute_try(s, node)
        case ast.Match(subject, cases):
            _execute_match(s, evaluate(s, subject), cases)
        case ast.FunctionDef(name, decorator_list=[]):
            s.write(name, s.run.function(s, node))
        case ast.Delete(targets):
            for target in targets:
                _execute_del(s, target)
        case _:
            raise Unsupported(f"`{ast.unparse(node).splitlines()[0][:40]}`")


def _fail_assertion(s: LocalScope, words: ast.expr | None) -> None:
    if words:
        evaluate_message(s, words)
    s.machine.fail("AssertionError")


def _execute_augmented_assignment(s: LocalScope, node: ast.AugAssign) -> None:
    m, target = s.machine, node.target
    operate = functools.partial(operators.in_place, m, type(node.op).__name__)

    def in_item(whole: Value, index: Value) -> None:
        value = m.per_type([operators.get_item(m, whole, index), evaluate(s, node.value)], operate)
        operators.set_item(m, whole, index, value)

    if isinstance(target, ast.Subscript):
        m.per_type([evaluate(s, target.value), evaluate(s, target.slice)], in_item)
    else:
        assign(s, target, m.per_type([evaluate(s, target), evaluate(s, node.value)], operate))


def _execute_del(s: LocalScope, target: ast.expr) -> None:
    m = s.machine
    match target:
        case ast.Name(name):
            s.read(name)
            s.write(name, UNBOUND)
        case ast.Subscript(whole, ast.Slice(lower, upper, None)):
            m.per_type(evaluate_all(s, whole, lower, upper), functools.partial(operators.set_slice, m))
        case ast.Subscript(whole, index):
            m.per_type([evaluate(s, whole), evaluate(s, index)], functools.partial(operators.delete_item, m))
        case _:
            raise Unsupported(f"`del {ast.unparse(target)[:40]}`")


def _execute_loop(s: LocalScope, node: ast.While | ast.For) -> None:
    """Runs a `for` or a `while` with its `else`, and merges the paths that leave it."""
    m, breaks = s.machine, list[PathEnd]()

    def body() -> None:
        around, continues = (s.breaks, s.continues), list[PathEnd]()
        s.breaks, s.continues = breaks, continues
        ends = m.attempt(lambda: execute_block(s, node.body))
        s.breaks, s.continues = around
        m.join(continues + ends)

    def step(item: Value) -> None:
        assert isinstance(node, ast.For)
        s.note_visit(node, "true")
        assign(s, node.target, item)
        body()

    def whole() -> None:
        if isinstance(node, ast.For):
            for_each(m, evaluate(s, node.iter), step)
        else:
            _unroll_while(s, node, body)
        s.note_visit(node, "false")
        execute_block(s, node.orelse)

    ends = m.attempt(whole)
    m.join(breaks + ends)


def _unroll_while(s: LocalScope, node: ast.While, body: Callable[[], None]) -> None:
    """Repeats the condition and `body` until every input has left the loop or is beyond the bound."""
    m = s.machine

    def rounds(ends: list[PathEnd]) -> None:
        uncertain, path = 0, m.state.path
        for done in itertools.count():
            m.solver.check_time()
            m.place = f"{s.file}:{node.lineno}"
            m.divert(t.not_(condition(s, node.test)), ends)
            if m.state.path != path:
                uncertain, path = uncertain + 1, m.state.path
                m.end_if_unreachable()
            if uncertain > m.rounds and not (done < MOST_COUNTED_ROUNDS and _has_constant_counter(s, node)):
                m.limit_rounds(False)
            m.refuse_if(done >= MOST_CERTAIN_ROUNDS, f"a loop of more than {MOST_CERTAIN_ROUNDS} rounds")
            s.note_visit(node, "true")
            body()

    m.with_exits(rounds)


def _has_constant_counter(s: LocalScope, node: ast.While) -> bool:
    """Whether a part of the condition, such as `tries < 20`, compares a counter that is the same for all inputs."""
    test = node.test
    parts = test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else [test]
    stepped = {getattr(item.target, "id", "") for item in node.body if isinstance(item, ast.AugAssign)}
    stepped |= {getattr(item.targets[0], "id", "") for item in node.body if isinstance(item, ast.Assign)}
    for part in parts:
        if isinstance(part, ast.Compare):
            sides = [part.left, *part.comparators]
            is_plain = all(isinstance(side, ast.Name | ast.Constant) for side in sides)
            has_counter = is_plain and any(getattr(side, "id", None) in stepped for side in sides)
            if has_counter and not any(isinstance(evaluate(s, side), SmtTerm) for side in sides):
                return True
    return False


def _execute_raise(s: LocalScope, error: ast.expr | None, cause: ast.expr | None) -> None:
    def throw(value: Value, because: Value) -> None:
        if not isinstance(value, v.ErrorValue) or not (because is None or isinstance(because, v.ErrorValue)):
            raise Unsupported("this `raise`")
        s.machine.leave(s.machine.raised, v.ErrorValue(value.lineage))

    s.machine.per_type([evaluate(s, error) if error else s.handling, evaluate(s, cause) if cause else None], throw)


def _execute_try(s: LocalScope, node: ast.Try) -> None:
    """Runs a `try` statement. Its `finally` runs on each path that leaves it, however that path leaves."""
    if s.on_yield:
        raise Unsupported("`try` in a generator")
    if not node.finalbody:
        _execute_try_except(s, node)
        return
    m, handling = s.machine, s.handling
    outer = m.raised, s.returns, s.breaks, s.continues
    inner = [list[PathEnd]() for _ in outer]
    m.raised, s.returns, s.breaks, s.continues = inner
    ends = m.attempt(lambda: _execute_try_except(s, node))
    m.raised, s.returns, s.breaks, s.continues = outer
    s.handling, done = None, list[PathEnd]()
    for passing, destination in zip((*inner, ends), (*outer, done), strict=True):
        for m.state, value in passing:
            finished = m.attempt(lambda: execute_block(s, node.finalbody))
            destination += [(state, value) for state, _ in finished]
    s.handling = handling
    m.join(done)


def _execute_try_except(s: LocalScope, node: ast.Try) -> None:
    """Runs the body, the handlers and the `else` of a `try`, without its `finally`."""
    m, outer, handling = s.machine, s.machine.raised, s.handling
    m.raised = raised = list[PathEnd]()
    finished = m.attempt(lambda: execute_block(s, node.body))
    m.raised = outer
    ends = list[PathEnd]()
    for m.state, _ in finished:
        ends += m.attempt(lambda: execute_block(s, node.orelse))
    for error in dict.fromkeys(error for _, error in raised):
        m.join([(state, None) for state, other in raised if other == error])
        s.handling = error
        ends += m.attempt(functools.partial(_run_handler, s, node.handlers, error))
    s.handling = handling
    m.join(ends)


def _run_handler(s: LocalScope, handlers: list[ast.ExceptHandler], error: v.ErrorValue) -> None:
    """Runs the first handler that catches the error, or lets the error go on."""
    for handler in handlers:
        if handler.type is None or _catches(evaluate(s, handler.type), error):
            s.note_visit(handler, "handler")
            body = handler.body
            if handler.name:  # Python unbinds the name however the handler ends.
                s.write(handler.name, error)
                unbind = ast.copy_location(ast.Delete([ast.Name(handler.name, ast.Del())]), handler)
                keep = ast.copy_location(ast.Assign([ast.Name(handler.name, ast.Store())], ast.Constant(None)), handler)
                body = [ast.copy_location(ast.Try(body, [], [], [keep, unbind]), handler)]
            execute_block(s, body)
            return
    s.machine.leave(s.machine.raised, error)


def _catches(classes: Value, error: v.ErrorValue) -> bool:
    """Whether an `except` clause with this class, or tuple of classes, catches the error."""
    if v.kind_of(classes) == "tuple":
        v.constant(classes.length, "a tuple of classes")
        return any([_catches(item, error) for item in classes.items])  # noqa: C419
    if not isinstance(classes, v.ErrorValue) or not classes.is_class:
        raise Unsupported(f"`except` with a {v.kind_of(classes)}")
    return classes.lineage[0] in error.lineage


def _execute_match(s: LocalScope, subject: Value, cases: list[ast.match_case]) -> None:
    if cases:
        case, m = cases[0], s.machine
        fits = match_pattern(s, case.pattern, subject)
        if guard := case.guard:
            fits = m.and_then(fits, lambda: truth(m, evaluate(s, guard)))
        s.note_visit(case, "handler", fits)
        m.branch(fits, lambda: execute_block(s, case.body), lambda: _execute_match(s, subject, cases[1:]))
