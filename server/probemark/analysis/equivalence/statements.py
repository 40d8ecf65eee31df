"""Brings a definition into normal form: a flat list of steps, without what is dead, silent or only a hint."""

import ast
import re
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from probemark.analysis.equivalence.expressions import Binding, ExpressionReader, Identify
from probemark.analysis.equivalence.referents import Referents
from probemark.analysis.equivalence.term import Term
from probemark.analysis.rebinding import bound_names
from probemark.analysis.unreachable import always_leaves, whole_truth
from probemark.protocol.sites import FUNCTIONS, is_silent
from probemark.source.outline import Unit, imported_names
from probemark.source.syntax import BLOCKS

READS_LOCAL_NAMES = re.compile(r"\b(locals|vars|eval|exec|_getframe|currentframe)\(")
VARIABLE_IN_A_QUERY = re.compile(r"@\w")  # As pandas writes one.
SPECIAL_FIELD_HINTS = ("ClassVar", "InitVar", "KW_ONLY", "Required", "NotRequired")
PURE_KINDS = frozenset({"constant", "parameter", "List", "Tuple", "Dict", "entry"})
# They only help a type checker, or change nothing.
SILENT_BASES = ("builtins.object", "typing.Generic")
SILENT_DECORATORS = ("typing.final", "typing.override", "typing.no_type_check")

Path = tuple[Hashable, ...]


@dataclass(frozen=True, eq=False)
class Step:
    """A statement, a clause or a declaration, without the blocks that are nested in it."""

    path: Path  # The kinds of block around it.
    term: Term
    nodes: tuple[Any, ...]  # As it is written. There are two for `x = f(); return x`.
    unit: Unit

    @property
    def is_log(self) -> bool:
        """Whether it only logs or warns, or gets a logger."""
        return self.term.kind in ("Expr", "Assign") and self.term.children[-1].kind == "message"


class StatementReader:
    def __init__(
        self, referents: Referents, identify: Identify, file: str, unit: Unit, renamed: Mapping[str, str]
    ) -> None:
        """`renamed` gives local variables the names that they have in the other version."""
        self._unit, self._renamed, self._dead = unit, renamed, referents.dead
        self._reader = ExpressionReader(referents, identify, file, referents.dead.truth_in(file, unit))
        self._functions: list[Any] = []
        self._keeps_hints = False

    def steps(self, keeps_hints: bool) -> list[Step]:
        """`keeps_hints` is for a definition whose hints something may read at run time."""
        unit, reader, self._keeps_hints = self._unit, self._reader, keeps_hints
        guards = self._dead.open_guards(reader.file, unit)
        found = [self._step((), Term("guard", way, (reader.read(test).at(None),)), unit.node) for test, way in guards]
        members = unit.outline.members(unit.owner) if unit.owner else []
        own_names = [name.rpartition(".")[2] for name in members] or (
            bound_names([unit.node]) if unit.kind == "variable" else ()
        )
        if unit.kind == "class":
            return [*found, *self._class_declaration(unit.node)]
        with reader.scope({name: ("parameter", name) for name in own_names}):
            if unit.kind != "function":
                return [*found, *self._block([unit.node], ())]
            header = self._function_header(unit.node)
        return [*found, self._step((), header, unit.node), *self._function_body(unit.node, ())]

    def _step(self, path: Path, term: Term, *nodes: Any) -> Step:
        return Step(path, term, nodes, self._unit)

    def _class_declaration(self, node: ast.ClassDef) -> Iterator[Step]:
        """The header, and the fields of a class that something makes use of. Its members are units of their own."""
        yield self._step((), self._class_header(node), node)
        for field in node.body:
            if isinstance(field, ast.AnnAssign) and (node.bases or node.decorator_list):
                marks = tuple(mark for mark in SPECIAL_FIELD_HINTS if mark in ast.unparse(field.annotation))
                term = Term("field", (ast.unparse(field.target), marks), (self._hint(field.annotation),))
                yield self._step(("field",), term, field)

    def _class_header(self, node: ast.ClassDef) -> Term:
        bases = (self._reader.read(base.value if isinstance(base, ast.Subscript) else base) for base in node.bases)
        kept = tuple(base for base in bases if not base.is_library(*SILENT_BASES))
        keywords = Term("keywords", None, tuple(map(self._reader.read, node.keywords)))
        types = (self._hint(base.slice) for base in node.bases if isinstance(base, ast.Subscript) and self._keeps_hints)
        return Term("ClassDef", None, (self._decorators(node), Term("bases", None, kept), keywords, *types))

    def _decorators(self, node: Any) -> Term:
        found = map(self._reader.read, node.decorator_list)
        return Term("decorators", None, tuple(item for item in found if not item.is_library(*SILENT_DECORATORS)))

    def _function_header(self, node: Any) -> Term:
        given, reader = node.args, self._reader
        ordered = [*given.posonlyargs, *given.args]
        defaults = [*[None] * (len(ordered) - len(given.defaults)), *given.defaults, None, *given.kw_defaults, None]
        kinds = [*["/"] * len(given.posonlyargs), *[""] * len(given.args), "*", *["="] * len(given.kwonlyargs), "**"]
        parameters = []
        for item, kind, default in zip(
            [*ordered, given.vararg, *given.kwonlyargs, given.kwarg], kinds, defaults, strict=True
        ):
            if item:
                parameters.append(
                    Term("argument", (kind, item.arg), (reader.read(default), self._hint(item.annotation)))
                )
        parts = (self._decorators(node), Term("arguments", None, tuple(parameters)), self._hint(node.returns))
        # A `yield` that never runs still makes a generator.
        is_generator = any(isinstance(inner, ast.Yield | ast.YieldFrom) for inner in ast.walk(node))
        return Term(type(node).__name__, is_generator, parts)

    def _hint(self, node: ast.expr | None) -> Term:
        return Term("hint", None, (self._reader.hint(node),) if self._keeps_hints and node else ())

    def _function_body(self, node: Any, path: Path) -> list[Step]:
        reader, parameters = self._reader, [*node.args.posonlyargs, *node.args.args]
        is_method = self._unit.owner and not self._functions and parameters
        outer, reader.receiver = (
            reader.receiver,
            (self._unit.owner.rpartition(".")[2], parameters[0].arg) if is_method else None,
        )
        self._functions.append(node)
        with reader.scope(self._bindings(node)):
            steps = list(self._block(node.body, (*path, "body")))
        self._functions.pop()
        reader.receiver = outer
        ends_with_none = steps and steps[-1].path == (*path, "body") and steps[-1].term.key == _RETURN_NONE.key
        return steps[:-1] if ends_with_none else steps

    def _bindings(self, function: Any) -> dict[str, Binding]:
        """What each name that a function binds stands for. A name that is bound only by an import is that import."""
        own = list(_own_nodes(function.body))
        declared = {name for node in own if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}
        imports = (
            pair for node in own if isinstance(node, ast.Import | ast.ImportFrom) for pair in imported_names(node)
        )
        names = [name for name in bound_names(function.body) if name not in declared]
        fixed = {node.name for node in own if isinstance(node, (*FUNCTIONS, ast.ClassDef))}
        if _may_read_local_names(self._unit):
            fixed.update(names)
        found: dict[str, Binding] = {
            name: ("parameter", name) if name in fixed else ("local", self._renamed.get(name, name)) for name in names
        }
        found |= {name: imported for name, imported in imports if names.count(name) == 1}
        parameters = (item.arg for item in ast.iter_child_nodes(function.args) if isinstance(item, ast.arg))
        return found | {name: ("parameter", self._renamed.get(name, name)) for name in parameters}

    def _block(self, statements: list[Any], path: Path) -> Iterator[Step]:
        found: list[Step] = []
        for node in statements:
            found += self._statement(node, path)
            if always_leaves(node, self._reader.truth):
                break
        return iter(_sorted_pure_runs(self._with_inlined_result(found, path)))

    def _statement(self, node: Any, path: Path) -> Iterator[Step]:
        kind, reader = type(node).__name__, self._reader
        if is_silent(node) or isinstance(node, ast.Pass):
            return
        if isinstance(node, ast.If):
            yield from self._branches(node, path)
            return
        if isinstance(node, FUNCTIONS):
            yield self._step(path, Term("def", node.name, (self._function_header(node),)), node)
            yield from self._function_body(node, (*path, kind))
            return
        handlers = [item for item in getattr(node, "handlers", ()) if not self._dead.is_dead_handler(reader.file, item)]
        if isinstance(node, ast.Try) and not handlers and not node.finalbody:
            yield from self._block([*node.body, *node.orelse], path)
            return
        yield self._step(path, self._header(node), node)
        for block in ("body", "handlers", "cases", "orelse", "finalbody"):
            inside = handlers if block == "handlers" else getattr(node, block, [])
            if isinstance(node, ast.ClassDef):  # Its names are attributes, which keep their spelling.
                with reader.scope({name: ("parameter", name) for name in bound_names(inside)}):
                    yield from self._block(inside, (*path, kind, block))
            else:
                yield from self._block(inside, (*path, kind, block))

    def _branches(self, node: ast.If, path: Path) -> Iterator[Step]:
        """An `if`. What follows a branch that leaves is the same with an `else` and without."""
        holds = whole_truth(node.test, self._reader.truth)
        if holds is not None and not any(isinstance(part, ast.Call | ast.NamedExpr) for part in ast.walk(node.test)):
            yield from self._block(node.body if holds else node.orelse, path)
            return
        yield self._step(path, Term("If", None, (self._reader.test(node.test),)), node)
        yield from self._block(node.body, (*path, "If", "body"))
        leaves = any(always_leaves(inner, self._reader.truth) for inner in node.body)
        yield from self._block(node.orelse, path if leaves else (*path, "If", "orelse"))

    def _header(self, node: Any) -> Term:
        """The term for a statement without its blocks."""
        kind, read = type(node).__name__, self._reader.read
        match node:
            case ast.AnnAssign(target, _, value):
                return Term("Assign", None, (read(target), read(value)))
            case ast.Return(value):
                return Term(kind, None, (read(value) if value else Term("constant", None),))
            case ast.Raise(error, cause):  # Like its message, its cause matters only to code that looks at it.
                made = (read(cause),) if isinstance(cause, ast.Call) else ()
                return Term(kind, None, (self._reader.raised(error), Term("message", type(cause).__name__, made)))
            case ast.Assert(test, text):
                return Term(
                    kind, None, (self._reader.test(test), self._reader.message(text) if text else Term("message"))
                )
            case ast.While(test):
                return Term(kind, None, (self._reader.test(test),))
            case ast.ExceptHandler(caught, name):
                return Term(
                    kind, None, (read(caught), read(ast.Name(name, ast.Store())).at(None) if name else Term("None"))
                )
            case ast.Import() | ast.ImportFrom():
                return Term(
                    "Import",
                    (getattr(node, "level", 0), getattr(node, "module", ""), *(item.name for item in node.names)),
                )
            case ast.ClassDef():
                return Term("class", node.name, (self._class_header(node),))
        parts = (value for name, value in ast.iter_fields(node) if name not in BLOCKS and name != "op")
        children = (part for value in parts for part in (value if isinstance(value, list) else [value]))
        sign = type(node.op).__name__ if isinstance(node, ast.AugAssign) else None
        return Term(kind, sign, tuple(read(part) for part in children if isinstance(part, ast.AST)))

    def _with_inlined_result(self, steps: list[Step], path: Path) -> list[Step]:
        """`x = f(); return x` as `return f()`, if nothing else mentions `x`."""
        if len(steps) < 2 or not self._functions or not steps[-1].path == steps[-2].path == path:
            return steps
        assigned, returned = steps[-2].term, steps[-1].term
        if (assigned.kind, returned.kind, len(assigned.children)) != ("Assign", "Return", 2):
            return steps
        variable, name = returned.children[0], getattr(returned.children[0].node, "id", None)
        mentions = sum(getattr(node, "id", None) == name for node in ast.walk(self._functions[-1]))
        if variable.kind != "local" or variable.key != assigned.children[0].key or mentions != 2:
            return steps
        return [
            *steps[:-2],
            self._step(path, Term("Return", None, assigned.children[1:]), *steps[-2].nodes, *steps[-1].nodes),
        ]


_RETURN_NONE = Term("Return", None, (Term("constant", None),))


def _may_read_local_names(unit: Unit) -> bool:
    if READS_LOCAL_NAMES.search(unit.text):
        return True
    nodes = list(ast.walk(unit.node)) if "@" in unit.text else []
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    return any(isinstance(text, str) and VARIABLE_IN_A_QUERY.search(text) for text in texts)


def _own_nodes(statements: list[Any]) -> Iterator[ast.AST]:
    """The statements of a function, without those of the functions and classes that it defines."""
    for node in statements:
        yield node
        if not isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            yield from _own_nodes([inner for block in BLOCKS for inner in getattr(node, block, ())])


def _sorted_pure_runs(steps: list[Step]) -> list[Step]:
    """The steps, with each run of assignments that cannot notice one another put into one order."""
    found: list[Step] = []
    run: dict[str, Step] = {}
    for step in steps:
        variable, *values = step.term.children if step.term.kind == "Assign" else (None,)
        parts = (part for value in values if value for part in value.walk())
        is_pure = variable is not None and variable.kind == "local" and all(part.kind in PURE_KINDS for part in parts)
        if run and (
            not is_pure or variable is None or variable.value in run or step.path != next(iter(run.values())).path
        ):
            found += (run[name] for name in sorted(run))
            run = {}
        if is_pure and variable:
            run[variable.value] = step
        else:
            found.append(step)
    return [*found, *(run[name] for name in sorted(run))]
