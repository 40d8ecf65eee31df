"""The code that runs on no Python which the project supports. Code for another platform is not dead."""

import ast
import contextlib
import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any

from probemark.analysis.equivalence.library_names import PYTHON_2_BUILTINS, PYTHON_2_MEMBERS, PYTHON_2_MODULES
from probemark.analysis.graph import Graph, Symbol
from probemark.analysis.rebinding import bound_names
from probemark.analysis.unreachable import Truth, unreachable_sites, whole_truth
from probemark.protocol.sites import Site
from probemark.source.memo import cached_on_first_argument
from probemark.source.outline import Unit
from probemark.source.required_python import oldest_supported
from probemark.source.syntax import dotted_name

NEWEST_MINOR = 40  # Far enough that a branch for a Python that does not exist yet is alive.
MOST_HOPS = 6
COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge, ast.Eq: operator.eq,
    ast.NotEq: operator.ne, ast.In: lambda item, items: item in items,
}  # fmt: skip
MISSING_NAME_ERRORS = {"NameError", "ImportError", "ModuleNotFoundError"}

PythonVersion = tuple[int, int, int]


class _Unknown(Exception):
    """An expression depends on more than the version of Python."""


class DeadCode:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def truth_in(self, file: str, unit: Unit | None = None) -> Truth:
        """Says whether a condition, in a unit or at the top of a file, goes one way on every supported Python."""
        hidden = set(bound_names([unit.node.args, *unit.node.body])) if unit and unit.kind == "function" else set()
        if unit and unit.kind == "function":
            hidden |= {node.arg for node in ast.walk(unit.node) if isinstance(node, ast.arg)}

        def truth(test: ast.expr) -> bool | None:
            if isinstance(test, ast.Constant):
                return bool(test.value)
            if not hidden.isdisjoint(node.id for node in ast.walk(test) if isinstance(node, ast.Name)):
                return None
            with contextlib.suppress(_Unknown, TypeError, LookupError):
                self._value(file, test, (3, 0, 0), 0)  # Most conditions end here, before the project's files are read.
                outcomes = {bool(self._value(file, test, version, 0)) for version in self._versions(file)}
                return outcomes.pop() if len(outcomes) == 1 else None
            return None

        return truth

    @cached_on_first_argument
    def sites(self, file: str, unit: Unit) -> set[Site]:
        """The sites of a unit that never run."""
        if not self.is_live(file, unit):
            return set(unit.sites)
        return unreachable_sites(unit, self.truth_in(file, unit), lambda node: self.is_dead_handler(file, node))

    @cached_on_first_argument
    def live_units(self, symbol: Symbol) -> list[Unit]:
        return [unit for unit in self._graph.units(symbol) if self.is_live(symbol.file, unit)]

    def is_live(self, file: str, unit: Unit) -> bool:
        """Whether a definition is made on some supported Python."""
        truth = self.truth_in(file)
        for test, way in zip(unit.guards[::2], unit.guards[1::2], strict=True):
            if way != "caught" and whole_truth(test, truth) is (way == "false"):
                return False
        return not (unit.is_tried and self._needs_python_2(file, unit.node))

    def open_guards(self, file: str, unit: Unit) -> list[tuple[ast.expr | None, str]]:
        """The conditions of a live definition that may go either way, each with the way that it needs."""
        guards, truth = zip(unit.guards[::2], unit.guards[1::2], strict=True), self.truth_in(file)
        return [(test, way) for test, way in guards if way == "caught" or whole_truth(test, truth) is None]

    def is_dead_handler(self, file: str, node: ast.AST) -> bool:
        """Whether the node is an `except` clause that falls back on Python 2's name for something."""
        if not isinstance(node, ast.ExceptHandler) or node.type is None:
            return False
        caught = {ast.unparse(item) for item in getattr(node.type, "elts", [node.type])}
        return caught <= MISSING_NAME_ERRORS and self._needs_python_2(file, node.body[0])

    def _needs_python_2(self, file: str, statement: ast.stmt) -> bool:
        match statement:
            case ast.Import(names):
                modules, members = [alias.name for alias in names], set[str]()
            case ast.ImportFrom(str(module), names, 0):
                modules, members = [module], {alias.name for alias in names} & PYTHON_2_MEMBERS.get(module, set())
            case ast.Assign(value=value) | ast.Expr(value) | ast.Return(ast.expr() as value):
                modules, members = [], {node.id for node in ast.walk(value) if isinstance(node, ast.Name)}
                members = {name for name in members & PYTHON_2_BUILTINS if self._is_undefined(file, name, statement)}
            case _:
                return False
        is_gone = (name in PYTHON_2_MODULES and not self._graph.module_file(file, 0, name) for name in modules)
        return (bool(members) or any(is_gone)) and self._versions(file)[0][0] > 2

    def _is_undefined(self, file: str, name: str, statement: ast.stmt) -> bool:
        """Whether nothing before a statement gives the module this name."""
        return all(unit.node.lineno >= statement.lineno for unit in self._graph.units(Symbol(file, name)))

    @cached_on_first_argument
    def _versions(self, file: str) -> list[PythonVersion]:
        """The first and a late release of each supported Python, the oldest first."""
        version = self._graph.version
        major, minor = oldest_supported(Path(version.path_of(file)).parent, version.root)
        series = [(2, 7)] if major < 3 else []
        series += [(3, number) for number in range(minor if major == 3 else 0, NEWEST_MINOR)]
        return [(*pair, micro) for pair in series for micro in (0, 99)]

    def _value(self, file: str, node: ast.expr, version: PythonVersion, hops: int) -> Any:
        """The value of an expression under this Python, or raises `_Unknown`."""

        def value(part: ast.expr | None) -> Any:
            return None if part is None else self._value(file, part, version, hops)

        match node:
            case ast.Constant(constant):
                return constant
            case ast.Tuple(items):
                return tuple(map(value, items))
            case ast.Slice(lower, upper, None):
                return slice(value(lower), value(upper))
            case ast.Subscript(whole, part):
                return value(whole)[value(part)]
            case ast.UnaryOp(ast.Not(), operand):
                return not value(operand)
            case ast.Compare(ast.Name("str" | "bytes" as a), [ast.Is() | ast.Eq()], [ast.Name("str" | "bytes" as b)]):
                return a == b or version[0] == 2
            case ast.Compare(left, operators, rights) if all(type(item) in COMPARISONS for item in operators):
                operands = [value(left), *map(value, rights)]
                return all(COMPARISONS[type(item)](*operands[at : at + 2]) for at, item in enumerate(operators))
        if (chain := dotted_name(node)) and hops < MOST_HOPS:
            return self._named_value(file, chain, version, hops + 1)
        raise _Unknown

    def _named_value(self, file: str, chain: tuple[str, ...], version: PythonVersion, hops: int) -> Any:
        symbol = self._graph.resolve(file, chain)
        units = self._graph.units(symbol or Symbol(file, chain[0]))
        if len(units) != 1 or units[0].guards:
            raise _Unknown
        if (imported := units[0].imported) and not imported.level:
            return _library_value(".".join(filter(None, (imported.module, imported.name, *chain[1:]))), version)
        assigned = getattr(units[0].node, "value", None) if symbol and units[0].kind == "variable" else None
        # A plain switch such as `DEBUG = False` is there to be set.
        is_derived = assigned and (not isinstance(assigned, ast.Constant) or chain[-1] == "TYPE_CHECKING")
        if symbol is None or assigned is None or not is_derived or isinstance(assigned, ast.Tuple):
            raise _Unknown
        return self._value(symbol.file, assigned, version, hops)


def _library_value(dotted: str, version: PythonVersion) -> Any:
    major, minor, micro = version
    known = {
        "sys.version_info": (*version, "final", 0),
        "sys.version_info.major": major,
        "sys.version_info.minor": minor,
        "sys.version": f"{major}.{minor}.{micro}",
        "sys.hexversion": major << 24 | minor << 16 | micro << 8 | 0xF0,
        "six.PY2": major == 2,
        "six.PY3": major == 3,
        "typing.TYPE_CHECKING": False,
    }
    if dotted not in known:
        raise _Unknown
    return known[dotted]
