"""The patterns of `match`."""

import ast
import functools

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr
from probemark.solver.symbolic import values as v
from probemark.solver.symbolic.comparing import DATA, equal, identical, length
from probemark.solver.symbolic.expressions import evaluate, unpack
from probemark.solver.symbolic.library import builtin_isinstance
from probemark.solver.symbolic.scope import LocalScope
from probemark.solver.symbolic.values import Unsupported, Value


def match_pattern(s: LocalScope, pattern: ast.pattern, subject: Value) -> Expr:
    """The guard that the subject fits the pattern. Its names are bound only where the whole pattern fits."""
    m, captures = s.machine, object()
    fits = _fits(s, captures, pattern, subject)

    def bind() -> None:
        for key in [key for key in m.state.slots if isinstance(key, tuple) and key[0] is captures]:
            s.write(key[1], m.state.slots.pop(key))

    m.branch(fits, bind)
    return fits


def _fits(s: LocalScope, captures: object, pattern: ast.pattern, subject: Value) -> Expr:
    """The guard that the subject fits the pattern. What it captures is kept in slots under the key `captures`."""
    m = s.machine

    def all_fit(pairs: list[tuple[ast.pattern, Value]]) -> Expr:
        return m.and_then(_fits(s, captures, *pairs[0]), lambda: all_fit(pairs[1:])) if pairs else True

    def as_sequence(parts: list[ast.pattern], value: Value) -> Expr:
        if v.kind_of(value) not in DATA:
            raise Unsupported(f"a {v.kind_of(value)} matched against a sequence")
        if v.kind_of(value) not in ("list", "tuple"):
            return False
        size, has_star = length(m, value), any(isinstance(part, ast.MatchStar) for part in parts)
        as_long = t.le(len(parts) - 1, size) if has_star else t.eq(size, len(parts))
        return m.and_then(as_long, lambda: all_fit(list(zip(parts, unpack(s, value, parts), strict=True))))

    match pattern:
        case ast.MatchValue(value):
            return equal(m, subject, evaluate(s, value))
        case ast.MatchSingleton(value):
            return identical(subject, value)
        case ast.MatchAs(_, name) | ast.MatchStar(name):
            if name:
                m.state.slots[captures, name] = subject
            inner = getattr(pattern, "pattern", None)
            return _fits(s, captures, inner, subject) if inner else True
        case ast.MatchOr([first, *rest]):
            others = ast.MatchOr(rest) if rest[1:] else rest[0]
            fits_first = _fits(s, captures, first, subject)
            return m.branch(fits_first, lambda: True, lambda: _fits(s, captures, others, subject))
        case ast.MatchSequence(parts):
            return m.per_type([subject], functools.partial(as_sequence, parts))
        case ast.MatchClass(cls, parts, [], []) if len(parts) < 2 and isinstance(cls, ast.Name):
            wanted = evaluate(s, cls)
            if v.kind_of(wanted) == "function":
                is_one = m.per_type([subject], lambda value: builtin_isinstance(m, value, wanted))
                return m.and_then(is_one, lambda: all_fit([(part, subject) for part in parts]))
    raise Unsupported(f"the pattern `{ast.unparse(pattern)[:40]}`")
