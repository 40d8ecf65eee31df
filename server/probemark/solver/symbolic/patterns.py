"""The patterns of `match`."""

from __future__ import annotations

import ast
import functools

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr
from probemark.solver.symbolic.comparing import DATA, equal, identical, length
from probemark.solver.symbolic.expressions import evaluate, unpack
from probemark.solver.symbolic.library import is_instance
from probemark.solver.symbolic.scope import Scope
from probemark.solver.symbolic.values import Unsupported, Value, kind_of


def matches(s: Scope, pattern: ast.pattern, subject: Value) -> Expr:
    """Names are bound only if the whole pattern fits."""
    m, marks = s.machine, object()
    fits = _fits(s, marks, pattern, subject)

    def bind() -> None:
        for key in [key for key in m.state.slots if isinstance(key, tuple) and key[0] is marks]:
            s.write(key[1], m.state.slots.pop(key))

    m.branch(fits, bind)
    return fits


def _fits(s: Scope, marks: object, pattern: ast.pattern, subject: Value) -> Expr:
    m = s.machine

    def all_fit(pairs: list[tuple[ast.pattern, Value]]) -> Expr:
        return m.branch(_fits(s, marks, *pairs[0]), lambda: all_fit(pairs[1:]), bool) if pairs else True

    def as_sequence(parts: list[ast.pattern], value: Value) -> Expr:
        if kind_of(value) not in DATA:
            raise Unsupported(f"a {kind_of(value)} matched against a sequence")
        if kind_of(value) not in ("list", "tuple"):
            return False
        size, has_star = length(m, value), any(isinstance(part, ast.MatchStar) for part in parts)
        as_long = t.le(len(parts) - 1, size) if has_star else t.eq(size, len(parts))
        return m.branch(as_long, lambda: all_fit(list(zip(parts, unpack(s, value, parts), strict=True))), bool)

    match pattern:
        case ast.MatchValue(value):
            return equal(m, subject, evaluate(s, value))
        case ast.MatchSingleton(value):
            return identical(subject, value)
        case ast.MatchAs(_, name) | ast.MatchStar(name):
            if name:
                m.state.slots[marks, name] = subject
            inner = getattr(pattern, "pattern", None)
            return _fits(s, marks, inner, subject) if inner else True
        case ast.MatchOr([first, *rest]):
            others = ast.MatchOr(rest) if rest[1:] else rest[0]
            return m.branch(_fits(s, marks, first, subject), lambda: True, lambda: _fits(s, marks, others, subject))
        case ast.MatchSequence(parts):
            return m.each([subject], functools.partial(as_sequence, parts))
        case ast.MatchClass(cls, parts, [], []) if len(parts) < 2 and isinstance(cls, ast.Name):
            wanted = evaluate(s, cls)
            if kind_of(wanted) == "function":
                is_one = m.each([subject], lambda value: is_instance(m, value, wanted))
                return m.branch(is_one, lambda: all_fit([(part, subject) for part in parts]), bool)
    raise Unsupported(f"the pattern `{ast.unparse(pattern)[:40]}`")
