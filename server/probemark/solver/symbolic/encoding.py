"""Both versions on the same arguments, as formulas: where they differ, and where the encoding does not reach."""

import ast
import functools
import itertools

from probemark.solver.logic import terms as t
from probemark.solver.logic.solver import Solver
from probemark.solver.logic.terms import Expr
from probemark.solver.problem.job import SolverQuestion
from probemark.solver.problem.program import Program
from probemark.solver.symbolic import values as v
from probemark.solver.symbolic.arguments import Arguments, ArgumentShape
from probemark.solver.symbolic.comparing import SETS, truth
from probemark.solver.symbolic.iteration import collect
from probemark.solver.symbolic.machine import Exclusions, Machine, PathEnd, PathState
from probemark.solver.symbolic.run import ProgramRun
from probemark.solver.symbolic.scope import LocalScope
from probemark.solver.symbolic.values import Ref, Seq, Table, Value


class Encoding:
    """The formulas for the inputs of one shape.

    `allowed` holds for those that meet the assumptions, `covered` for those of them that are within every bound and
    meet nothing unsupported, and `differs` for those of them that tell the versions apart. `visits` is by site.
    """

    def __init__(self, subject: SolverQuestion, shape: ArgumentShape, bound: int, solver: Solver) -> None:
        """Runs each version. Raises `Unsupported` if arguments of this shape cannot be made."""
        self._solver, self._bound = solver, bound
        self._rounds = bound + sum(shape.lengths or ())
        self._start = PathState((), {})
        self.arguments = Arguments(self._new_machine(self._start), subject.parameters, shape, subject.width)
        self.unsupported: Exclusions = []
        self.constants: set[str] = set()
        self._paired_objects: list[tuple[Expr, Ref, Ref]] = []
        assumed = [self._assumption_holds(side, item) for side in subject.programs for item in side.assumptions]
        self._sides = [self._new_machine() for _ in subject.programs]
        for site in subject.sites:
            self._sides[site.side].visits[id(site.node), site.kind] = []
        ends = [self._outcome(program, m) for program, m in zip(subject.programs, self._sides, strict=True)]
        agree = self._agree(*ends) if len(ends) == 2 else True
        self.visits = [t.any_of(self._sides[side].visits[id(node), kind]) for side, node, kind in subject.sites]
        self.beyond_bound = [m.beyond_bound for m in self._sides]  # By side.
        self.unsupported += [note for m in self._sides for note in m.unsupported]
        self.allowed = t.and_(*assumed, *self.arguments.facts)
        excluded = itertools.chain(self.unsupported, *self.beyond_bound)
        self.covered = t.and_(self.allowed, *(t.not_(guard) for guard, _ in excluded))
        self.differs = t.and_(self.covered, t.not_(agree))

    def _new_machine(self, state: PathState | None = None) -> Machine:
        return Machine(self._solver, self._bound, self._rounds, state or self._start.where(True))

    def _assumption_holds(self, program: Program, assumption: ast.Lambda) -> Expr:
        """The guard of the inputs that meet an assumption. One that raises is not met.

        One that cannot be worked out counts as met, and then no proof covers that input.
        """
        m = self._new_machine()
        m.place, run = "in an assumption", ProgramRun(program, m)
        scope = LocalScope(run, program.target.file)
        ends = m.attempt(lambda: truth(m, run.function(scope, assumption).run(*self.arguments.passed())))
        too_deep = [(guard, f"an assumption that needs more than {words}") for guard, words in m.beyond_bound]
        unknown = m.unsupported + too_deep
        self.unsupported += unknown
        return t.or_(*(t.and_(state.guard, holds) for state, holds in ends), *(guard for guard, _ in unknown))

    def _outcome(self, program: Program, m: Machine) -> PathEnd | None:
        """Runs one version, and returns its final state with its result or exception. None if no input finishes."""
        run = ProgramRun(program, m)
        m.place = f"{program.target.file}:{program.target.node.lineno}"

        def collected(value: Value) -> Value:
            if not isinstance(value, v.LazyIterator):
                return value
            with m.without_effects("an iterator as a result"):
                return collect(m, value, "iterator")

        ends = m.attempt(lambda: m.per_type([run.value_of(program.target).run(*self.arguments.passed())], collected))
        ends += [(state, _raised_marker(error.lineage)) for state, error in m.raised]
        self.constants |= run.constants
        if not ends:
            return None
        value = m.join(ends)
        return m.state, value

    def _agree(self, old: PathEnd | None, new: PathEnd | None) -> Expr:
        """The guard that both versions finish, with the same outcome and the same changes to their arguments."""
        if old is None or new is None:
            return False
        ended, (first, second) = t.and_(old[0].guard, new[0].guard), self._sides
        parts = [self._look_same(old[1], new[1], ended)]
        parts += [self._look_same(first.load(ref), second.load(ref), ended) for ref in self.arguments.refs]
        # What is one object in one version is one object in the other.
        for (here, a, b), (there, c, d) in itertools.combinations(self._paired_objects, 2):
            if (a is c) != (b is d):
                parts.append(t.not_(t.and_(here, there)))
        return t.and_(ended, *parts)

    def _look_same(self, a: Value, b: Value, where: Expr) -> Expr:
        """The guard that an old and a new value look the same: `True` is not `1`, and the order of a dict counts."""
        self._solver.check_time()
        pairs = ((t.and_(one, other), x, y) for one, x in v.options_of(a) for other, y in v.options_of(b))
        return t.any_of(t.and_(both, self._look_same_plain(x, y, t.and_(where, both))) for both, x, y in pairs)

    def _look_same_plain(self, a: Value, b: Value, where: Expr) -> Expr:
        """`_look_same` for values of one type each. `where` is the guard of the inputs that have these values."""
        if (a is b and v.kind_of(a) != "exception message") or where is False:
            return True
        for value in (a, b):
            is_seen = v.is_scalar(value) or isinstance(value, Seq | Table | Ref)
            if not is_seen and not v.kind_of(value).startswith("raises "):
                self.unsupported.append((where, f"a {v.kind_of(value)} as a result"))
                return True
        if v.kind_of(a) != v.kind_of(b):
            return False
        if v.is_number(a):
            return t.iff(a, b) if t.is_boolean(a) else t.eq(a, b)
        if isinstance(a, Ref):
            if a.kind != "frozenset":
                self._paired_objects.append((where, a, b))
            return a.origin == b.origin and self._look_same(self._sides[0].load(a), self._sides[1].load(b), where)
        if isinstance(a, Table):
            if a.kind in SETS:
                return self._sets_look_same(a, b, where)
            return self._look_same(_dict_items(a), _dict_items(b), where)
        if not isinstance(a, Seq):
            return False
        rows = zip(a.entries(), b.entries(), strict=False)
        shared = ((t.and_(inside, also), x, y) for (inside, x), (also, y) in rows)
        same = (t.implies(both, self._look_same(x, y, t.and_(where, both))) for both, x, y in shared)
        return t.and_(t.eq(a.length, b.length), *same)

    def _sets_look_same(self, a: Table, b: Table, where: Expr) -> Expr:
        """The guard that each member of either set looks the same as some member of the other."""
        hits = [
            [t.and_(x.present, y.present, self._look_same(x.key, y.key, where)) for y in b.entries] for x in a.entries
        ]
        ours = (t.or_(t.not_(x.present), *row) for x, row in zip(a.entries, hits, strict=True))
        theirs = (t.or_(t.not_(y.present), *(row[index] for row in hits)) for index, y in enumerate(b.entries))
        return t.and_(*ours, *theirs)


def _raised_marker(lineage: tuple[str, ...]) -> v.Marker:
    """The one marker for raising this class. File names are left out, since the versions' may differ."""
    names = (f"project:{name.rpartition(':')[2]}" if ":" in name else name for name in lineage)
    return _marker("raises " + " ".join(names))


_marker = functools.cache(v.Marker)


def _dict_items(table: Table) -> Seq:
    """A dict's (key, value) pairs, in order."""
    return v.gather("tuple", ((present, v.seq("tuple", [key, value])) for present, key, value in table.entries))
