"""Both versions on the same arguments, as formulas: where they differ, and where the encoding does not reach."""

from __future__ import annotations

import ast
import functools
import itertools

from probemark.solver.logic import terms as t
from probemark.solver.logic.solver import Solver
from probemark.solver.logic.terms import Expr
from probemark.solver.problem.job import Subject
from probemark.solver.problem.program import Program
from probemark.solver.symbolic.arguments import Arguments, Shape
from probemark.solver.symbolic.comparing import SETS, truth
from probemark.solver.symbolic.iteration import collect
from probemark.solver.symbolic.machine import End, Machine, State
from probemark.solver.symbolic.run import Run
from probemark.solver.symbolic.scope import Scope
from probemark.solver.symbolic.values import (
    Lazy,
    Marker,
    Ref,
    Seq,
    Table,
    Value,
    gather,
    is_number,
    kind_of,
    options_of,
    seq,
)

Notes = list[tuple[Expr, str]]


class Case:
    def __init__(self, subject: Subject, shape: Shape, bound: int, solver: Solver) -> None:
        """Raises `Unsupported` if there are no such arguments."""
        self._solver, self._bound = solver, bound
        self._rounds = bound + sum(shape.lengths or ())
        self._start = State((), {})
        self.arguments = Arguments(self._machine(self._start), subject.parameters, shape, subject.width)
        self.stuck: Notes = []
        self.constants: set[str] = set()
        self._pairs: list[tuple[Expr, Ref, Ref]] = []
        assumed = [self._assumed(program, item) for program in subject.programs for item in program.assumptions]
        self._sides = [self._machine() for _ in subject.programs]
        for site in subject.sites:
            self._sides[site.side].visits[id(site.node), site.kind] = []
        ends = [self._outcome(program, m) for program, m in zip(subject.programs, self._sides, strict=True)]
        agree = self._agree(*ends) if len(ends) == 2 else True
        self.visits = [t.any_of(self._sides[side].visits[id(node), kind]) for side, node, kind in subject.sites]
        self.left_out = [m.left_out for m in self._sides]  # By side.
        self.stuck += [note for m in self._sides for note in m.stuck]
        self.allowed = t.and_(*assumed, *self.arguments.facts)
        self.covered = t.and_(
            self.allowed, *(t.not_(guard) for guard, _ in itertools.chain(self.stuck, *self.left_out))
        )
        self.differs = t.and_(self.covered, t.not_(agree))

    def _machine(self, state: State | None = None) -> Machine:
        return Machine(self._solver, self._bound, self._rounds, state or self._start.where(True))

    def _assumed(self, program: Program, assumption: ast.Lambda) -> Expr:
        """One that raises does not hold. One that cannot be worked out may hold, and no proof covers that input."""
        m = self._machine()
        m.place, run = "in an assumption", Run(program, m)
        scope = Scope(run, program.target.file)
        ends = m.attempt(lambda: truth(m, run.function(scope, assumption).run(*self.arguments.passed())))
        unknown = m.stuck + [(guard, f"an assumption that needs more than {words}") for guard, words in m.left_out]
        self.stuck += unknown
        return t.or_(*(t.and_(state.guard, holds) for state, holds in ends), *(guard for guard, _ in unknown))

    def _outcome(self, program: Program, m: Machine) -> End | None:
        run = Run(program, m)
        m.place = f"{program.target.file}:{program.target.node.lineno}"

        def drained(value: Value) -> Value:
            if not isinstance(value, Lazy):
                return value
            with m.purely("an iterator as a result"):
                return collect(m, value, "iterator")

        ends = m.attempt(lambda: m.each([run.value_of(program.target).run(*self.arguments.passed())], drained))
        ends += [(state, _raises(error.lineage)) for state, error in m.raised]
        self.constants |= run.constants
        value = m.join(ends) if ends else None
        return (m.state, value) if ends else None

    def _agree(self, old: End | None, new: End | None) -> Expr:
        if old is None or new is None:
            return False
        ended, (first, second) = t.and_(old[0].guard, new[0].guard), self._sides
        parts = [self._alike(old[1], new[1], ended)]
        parts += [self._alike(first.load(ref), second.load(ref), ended) for ref in self.arguments.refs]
        # What is one object in one version is one object in the other.
        for (here, a, b), (there, c, d) in itertools.combinations(self._pairs, 2):
            parts += [t.not_(t.and_(here, there))] if (a is c) != (b is d) else []
        return t.and_(ended, *parts)

    def _alike(self, a: Value, b: Value, where: Expr) -> Expr:
        """As an observer sees them: `True` is not `1`, and the order of a dict counts."""
        self._solver.check_time()
        pairs = ((t.and_(one, other), x, y) for one, x in options_of(a) for other, y in options_of(b))
        return t.any_of(t.and_(both, self._alike_plain(x, y, t.and_(where, both))) for both, x, y in pairs)

    def _alike_plain(self, a: Value, b: Value, where: Expr) -> Expr:
        if (a is b and kind_of(a) != "exception message") or where is False:
            return True
        for value in (a, b):
            is_seen = is_number(value) or value is None or isinstance(value, Seq | Table | Ref)
            if not is_seen and not kind_of(value).startswith("raises "):
                self.stuck.append((where, f"a {kind_of(value)} as a result"))
                return True
        if kind_of(a) != kind_of(b):
            return False
        if is_number(a):
            return t.iff(a, b) if t.is_flag(a) else t.eq(a, b)
        if isinstance(a, Ref):
            self._pairs += [(where, a, b)] if a.kind != "frozenset" else []
            return a.origin == b.origin and self._alike(self._sides[0].load(a), self._sides[1].load(b), where)
        if isinstance(a, Table):
            return self._alike_sets(a, b, where) if a.kind in SETS else self._alike(_items(a), _items(b), where)
        if not isinstance(a, Seq):
            return False
        rows = zip(a.entries(), b.entries(), strict=False)
        shared = ((t.and_(inside, also), x, y) for (inside, x), (also, y) in rows)
        same = (t.or_(t.not_(both), self._alike(x, y, t.and_(where, both))) for both, x, y in shared)
        return t.and_(t.eq(a.length, b.length), *same)

    def _alike_sets(self, a: Table, b: Table, where: Expr) -> Expr:
        hits = [[t.and_(x.present, y.present, self._alike(x.key, y.key, where)) for y in b.entries] for x in a.entries]
        ours = (t.or_(t.not_(x.present), *row) for x, row in zip(a.entries, hits, strict=True))
        theirs = (t.or_(t.not_(y.present), *(row[index] for row in hits)) for index, y in enumerate(b.entries))
        return t.and_(*ours, *theirs)


@functools.cache
def _raises(lineage: tuple[str, ...]) -> Marker:
    """The two versions may be files of different names."""
    return _marker("raises " + " ".join("project:" * (":" in name) + name.rpartition(":")[2] for name in lineage))


_marker = functools.cache(Marker)


def _items(table: Table) -> Seq:
    return gather("tuple", ((present, seq("tuple", [key, value])) for present, key, value in table.entries))
