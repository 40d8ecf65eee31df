"""A module as named units: the statements that define each function, class, variable and import."""

from __future__ import annotations

import ast
import collections
import functools
import re
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from probemark.protocol.sites import FUNCTIONS, Site, is_silent, sites
from probemark.source.syntax import dotted_name, fingerprint, header_fingerprint, parse

MODULE = "<module>"  # Holds the statements that define no name.
MAIN = "<main>"  # Holds those under `if __name__ == "__main__":`.
STAR = "*"
LARGE_SOURCE = 50_000  # In bytes. Its tree takes a hundred times as much.

# The decorators that are known to keep no record of a function, by their last name.
PLAIN_DECORATORS = frozenset(
    {"staticmethod", "classmethod", "property", "setter", "getter", "deleter", "cached_property", "abstractmethod"}
    | {"abstractproperty", "cache", "lru_cache", "wraps", "contextmanager", "asynccontextmanager", "singledispatch"}
    | {"singledispatchmethod", "final", "override", "deprecated", "no_type_check", "dataclass", "total_ordering"}
    | {"runtime_checkable", "unique"}
)

Kind = Literal["function", "class", "variable", "import"]


@dataclass(frozen=True)
class ImportedName:
    """What an import statement binds to one name. `level` counts the leading dots."""

    level: int
    module: str
    name: str | None  # None when the module itself is bound.


@dataclass(eq=False)
class Unit:
    """One statement at the top of a module or a class that defines or changes a name."""

    outline: Outline
    kind: Kind
    node: Any
    owner: str  # The class around it.
    guards: tuple[Any, ...]  # The conditions under which it is defined, each with the way that it goes.
    imported: ImportedName | None = None
    is_tried: bool = False  # It is in a `try` statement, or in one of its handlers.

    @functools.cached_property
    def first_line(self) -> int:
        """The line on which the unit starts, counting its decorators."""
        decorators = getattr(self.node, "decorator_list", ())
        line: int = decorators[0].lineno if decorators else self.node.lineno
        while decorators and line > 1 and not self.outline.lines[line - 1].lstrip().startswith("@"):
            line -= 1
        return line

    @functools.cached_property
    def sites(self) -> list[Site]:
        return sites(self.node) if self.kind in ("function", "variable") else []

    @functools.cached_property
    def text(self) -> str:
        return "\n".join(self.outline.lines[self.first_line - 1 : self.node.end_lineno])

    @functools.cached_property
    def fingerprint(self) -> Any:
        """A value that is equal for units with the same code and guards. A class's leaves out its members."""
        if self.kind == "import":
            return (self.imported, self.guard_fingerprint)
        if self.kind == "class":
            # The order and the hints of fields make the constructor of a dataclass.
            fields = [(item.target, item.annotation) for item in self.node.body if isinstance(item, ast.AnnAssign)]
            declared = [fingerprint(list(field)) for field in fields if self.node.bases or self.node.decorator_list]
            return (header_fingerprint(self.node), tuple(declared), self.guard_fingerprint)
        return (fingerprint(self.node), self.guard_fingerprint)

    @property
    def is_registered(self) -> bool:
        """Whether one of its decorators may hand it to something else, such as a table of routes."""
        return not all(map(is_plain_decorator, getattr(self.node, "decorator_list", ())))

    @functools.cached_property
    def guard_fingerprint(self) -> Any:
        return fingerprint(list(self.guards))

    def same_code(self, other: Unit) -> bool:
        if self.kind == other.kind != "import" and not self.guards and not other.guards and self.text == other.text:
            return True
        return bool(self.fingerprint == other.fingerprint)


class Outline:
    """A parsed module. `names` holds the units that define each name, with members as `Class.member`."""

    def __init__(self, source: bytes, python: str | None = None, earlier: Outline | None = None) -> None:
        """It may share statements with an `earlier` outline of the same file."""
        tree, text = parse(source, python, (earlier.lines, earlier.tree) if earlier else None)
        self.tree: ast.Module = tree
        self.lines: list[str] = text.split("\n")
        self.names: dict[str, list[Unit]] = {}
        self.by_member_name: dict[str, list[str]] = {}  # The `Class.member` names for each member's own name.
        self.units: list[tuple[str, Unit]] = []  # Each with a name that it defines or changes, in no fixed order.
        self._members: dict[str, list[str]] = {}  # The same, for each class.
        self._with_side_effects: list[Unit] = []
        self._collect(self.tree.body, "", ())
        self._attach_side_effects()

    def kind_of(self, name: str) -> Kind | None:
        kinds = [unit.kind for unit in self.names.get(name, ())]
        return next((kind for kind in ("class", "function", "import", "variable") if kind in kinds), None)

    def definition(self, name: str) -> Unit | None:
        """The unit that a reader would call the definition: a property's getter, else the last `def`."""
        kind = self.kind_of(name)
        units = [unit for unit in self.names.get(name, ()) if unit.kind == kind]
        if kind == "function":
            getters = [unit for unit in units if not _decorated_with(unit.node, "setter", "deleter")]
            return getters[-1] if getters else units[0]
        return units[0] if units else None

    def targets(self) -> list[str]:
        """The names of the functions, methods and classes."""
        return [name for name in self.names if self.kind_of(name) in ("function", "class")]

    def members(self, class_name: str) -> list[str]:
        return self._members.get(class_name, [])

    @functools.cached_property
    def registrations(self) -> dict[str, list[str]]:
        """For each variable or dispatching function, the functions that a decorator registers with it."""
        found: dict[str, list[str]] = {}
        for name, units in self.names.items():
            for decorator in (item for unit in units for item in getattr(unit.node, "decorator_list", ())):
                call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
                for holder in self.variables_changed_by(call):
                    found.setdefault(holder, []).append(name)
        return found

    def function_at(self, line: int) -> tuple[str, Unit] | None:
        """The name and unit of the function whose code object starts on this line."""
        functions = ((name, unit) for name, units in self.names.items() for unit in units if unit.kind == "function")
        return next((found for found in functions if found[1].first_line <= line <= found[1].node.lineno), None)

    def name_position(self, name: str) -> tuple[int, int, int]:
        """The line (from 1) and the start and end columns, in characters, of the name in its definition."""
        unit = self.definition(name)
        line = unit.node.lineno if unit else 1
        text, word = self.lines[line - 1], name.rpartition(".")[2]
        match = re.search(rf"\b{re.escape(word)}\b", text)
        return (line, *match.span()) if match else (line, len(text) - len(text.lstrip()), len(text))

    def _add(self, name: str, unit: Unit) -> None:
        full_name = f"{unit.owner}.{name}" if unit.owner else name
        if full_name not in self.names:
            self._members.setdefault(unit.owner, []).append(full_name)
            if unit.owner:
                self.by_member_name.setdefault(name, []).append(full_name)
        units = self.names.setdefault(full_name, [])
        if unit not in units:
            units.append(unit)
            self.units.append((full_name, unit))

    def _collect(self, block: list[ast.stmt], owner: str, guards: tuple[Any, ...]) -> None:
        """Adds a unit for each definition in the block, also below `if`, `try` and `class`."""
        for node in block:
            if isinstance(node, FUNCTIONS):
                if not _decorated_with(node, "overload"):
                    self._add(node.name, Unit(self, "function", node, owner, guards))
            elif isinstance(node, ast.ClassDef):
                self._add(node.name, Unit(self, "class", node, owner, guards))
                self._collect(node.body, f"{owner}.{node.name}" if owner else node.name, guards)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                for name, imported in imported_names(node):
                    self._add(name, Unit(self, "import", node, owner, guards, imported))
            elif isinstance(node, ast.If):
                if is_main_guard(node.test):
                    self._add(MAIN, Unit(self, "variable", node, "", guards))
                else:
                    self._collect(node.body, owner, (*guards, node.test, "true"))
                self._collect(node.orelse, owner, (*guards, node.test, "false"))
            elif isinstance(node, ast.Try):
                first = len(self.units)
                self._collect([*node.body, *node.orelse, *node.finalbody], owner, guards)
                for handler in node.handlers:
                    self._collect(handler.body, owner, (*guards, handler.type, "caught"))
                for tried in (*(unit for _, unit in self.units[first:]), *self._with_side_effects):
                    tried.is_tried |= node.lineno <= tried.node.lineno <= (node.end_lineno or 0)
            elif not is_silent(node) and not isinstance(node, ast.Pass):
                unit = Unit(self, "variable", node, owner, guards)
                for name in _bound_names(node):
                    self._add(name, unit)
                if not _is_plain_assignment(node):
                    self._with_side_effects.append(unit)

    def _attach_side_effects(self) -> None:
        """Adds statements such as `TABLE.update(…)` to the units of each name that they may change, or of `MODULE`."""
        for unit in self._with_side_effects:
            if not unit.owner:
                for name in self.variables_changed_by(unit.node) or [MODULE]:
                    self._add(name, unit)
            elif not _bound_names(unit.node):
                self._add(MODULE, unit)

    def variables_changed_by(self, node: ast.AST, depth: int = 0) -> list[str]:
        """The module's names whose values the node may change, itself or through the functions that it calls."""
        found = []
        for inner in ast.walk(node):
            chain, stored = None, False
            if isinstance(inner, ast.Global):
                found += inner.names
            elif isinstance(inner, ast.Call):
                chain = dotted_name(inner.func)
            elif isinstance(inner, ast.Subscript | ast.Attribute) and not isinstance(inner.ctx, ast.Load):
                chain, stored = dotted_name(inner.value), True
            if chain:
                kind = self.kind_of(chain[0])
                if kind is not None and kind != "import" and (stored or len(chain) > 1):
                    found.append(chain[0])
                elif kind == "function" and depth < 2:
                    found += self.variables_changed_by(self.names[chain[0]][0].node, depth + 1)
        return list(dict.fromkeys(found))


_in_use: weakref.WeakValueDictionary[bytes, Outline] = weakref.WeakValueDictionary()


# These only keep the latest outlines alive, so that `_in_use` has them.
_recent: collections.deque[Outline] = collections.deque(maxlen=8)
_recent_large: collections.deque[Outline] = collections.deque(maxlen=1)


def outline_of(source: bytes, python: str | None = None, earlier: Outline | None = None) -> Outline:
    """The outline of a source text, shared for as long as anything holds it. `Version` holds the useful ones."""
    if (known := _in_use.get(source)) is not None:
        return known
    found = _in_use.setdefault(source, Outline(source, python, earlier))
    (_recent if len(source) < LARGE_SOURCE else _recent_large).append(found)
    return found


def imported_names(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, ImportedName]]:
    """Each name that an import statement binds, with what it is bound to."""
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            yield alias.asname or alias.name, ImportedName(node.level, node.module or "", alias.name)
        else:
            top = alias.name.partition(".")[0]
            yield alias.asname or top, ImportedName(0, alias.name if alias.asname else top, None)


def is_private(name: str) -> bool:
    return any(part.startswith("_") and not part.endswith("__") for part in name.split("."))


def is_plain_decorator(decorator: ast.expr) -> bool:
    named = decorator.func if isinstance(decorator, ast.Call) else decorator
    return (dotted_name(named) or ("",))[-1] in PLAIN_DECORATORS


def _decorated_with(node: Any, *names: str) -> bool:
    return any((dotted_name(decorator) or ("",))[-1] in names for decorator in node.decorator_list)


def is_main_guard(test: ast.expr) -> bool:
    return isinstance(test, ast.Compare) and ast.unparse(test) in ("__name__ == '__main__'", "'__main__' == __name__")


def _is_plain_assignment(node: ast.stmt) -> bool:
    targets = node.targets if isinstance(node, ast.Assign) else [getattr(node, "target", getattr(node, "name", None))]
    simple = all(isinstance(target, ast.Name | ast.Tuple) for target in targets)
    return simple and not isinstance(node, ast.For)


def _bound_names(node: ast.stmt) -> list[str]:
    """The names that a statement assigns to or defines."""
    parts: list[Any] = [node]
    if isinstance(node, ast.Assign | ast.AnnAssign):
        parts = node.targets if isinstance(node, ast.Assign) else [node.target]
    names = []
    for item in (item for part in parts for item in ast.walk(part)):
        if isinstance(item, (*FUNCTIONS, ast.ClassDef)):
            names.append(item.name)
        elif isinstance(item, ast.Name) and isinstance(item.ctx, ast.Store):
            names.append(item.id)
    return names
