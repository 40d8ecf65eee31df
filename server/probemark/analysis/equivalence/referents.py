"""What a global name stands for, whichever way it was imported or aliased, and wherever its definition has moved."""

import ast
import builtins
from typing import Any, Literal, NamedTuple

from probemark.analysis.equivalence.dead_code import DeadCode
from probemark.analysis.equivalence.library_names import canonical_name
from probemark.analysis.graph import MOST_HOPS, Graph, Symbol
from probemark.analysis.rebinding import is_reassigned
from probemark.source.memo import cached_on_first_argument
from probemark.source.outline import STAR, ImportedName, Unit
from probemark.source.source_file import SourceFile
from probemark.source.syntax import dotted_name, literal_number

TYPE_MAKERS = ("typing.TypeVar", "typing.ParamSpec", "typing.TypeVarTuple")
REBOUND_IN_LIBRARIES = frozenset({"sys.stdout", "sys.stderr", "sys.stdin", "sys.argv", "time.timezone", "time.tzname"})
TYPE_LIBRARIES = ("typing.", "builtins.", "collections.", "re.")


class Referent(NamedTuple):
    """`value` is a scalar, a library's dotted name, a `Symbol` (also for a type alias), or else the name as written.

    A `copy` is what a variable elsewhere held during the import, though that variable may be assigned to later.
    """

    kind: Literal["constant", "library", "symbol", "type-alias", "copy", "unknown"]
    value: Any
    rest: tuple[str, ...] = ()  # The attributes that are read from it.


class Referents:
    """For one version."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.dead = graph, DeadCode(graph)

    @cached_on_first_argument
    def of(self, file: str, chain: tuple[str, ...], hops: int = 0) -> Referent:
        """What a dotted name means at the top of a file."""
        symbol = self.graph.look_up_global(file, chain[0]) if hops < MOST_HOPS else None
        units = self.dead.live_units(symbol) if symbol else []
        if symbol is None or not units:
            return self._undefined(file, chain)
        is_certain = len(units) == 1 and all(way == "caught" for _, way in self.dead.open_guards(symbol.file, units[0]))
        if (
            units[0].imported
            and all(unit.imported == units[0].imported for unit in units)
            and (is_certain or len(units) > 1)
        ):
            found = self.of_import(symbol.file, units[0].imported, (), hops)
            if units[0].imported.name and self._may_be_rebound(found):
                return Referent("copy", chain[0], chain[1:])
            return self.of_import(symbol.file, units[0].imported, chain[1:], hops)
        value = assigned_value(units[0]) if is_certain else None
        if value and (meant := self._of_value(symbol, units[0], value, chain[1:], hops)):
            return Referent("symbol", symbol, chain[1:]) if is_reassigned(self.graph.version, *symbol) else meant
        return Referent("symbol", symbol, chain[1:])

    def of_import(self, file: str, imported: ImportedName, rest: tuple[str, ...], hops: int = 0) -> Referent:
        """What an import in this file, followed by these attributes, stands for."""
        target = self.graph.import_target(file, imported)
        if target is None:
            parts = ("." * imported.level + imported.module, imported.name, *rest)
            return Referent("library", canonical_name(".".join(filter(None, parts))))
        while not target.name and rest and not self.graph.look_up_global(target.file, rest[0]):
            inner = self.graph.module_file(target.file, 1, rest[0]) if SourceFile(target.file).is_package else None
            if inner is None:
                break
            target, rest = Symbol(inner, ""), rest[1:]
        chain = (target.name, *rest) if target.name else rest
        return self.of(target.file, chain, hops + 1) if chain else Referent("symbol", target)

    def is_stand_in(self, symbol: Symbol) -> bool:
        """Whether a name only stands for something else, so that an edit of it shows in the code that uses it."""
        return not symbol.owner and self.of(symbol.file, (symbol.name,))[:2] != ("symbol", symbol)

    def _of_value(
        self, symbol: Symbol, unit: Unit, value: ast.expr, rest: tuple[str, ...], hops: int
    ) -> Referent | None:
        """The referent of a variable that is assigned once, if that is a scalar, another name or a type."""
        if isinstance(value, ast.Constant):
            return Referent("constant", value.value, rest)
        if (number := literal_number(value)) is not None:
            return Referent("constant", number, rest)
        if (chain := dotted_name(value)) and chain[0] != symbol.name:
            found = self.of(symbol.file, (*chain, *rest), hops + 1)
            is_variable = found.kind == "symbol" and (
                found.rest[: -len(rest) or None] or self._is_variable(found.value)
            )
            if self._may_be_rebound(self.of(symbol.file, chain, hops + 1)):
                return Referent("copy", symbol.name, rest)
            return None if is_variable or found.kind in ("unknown", "copy") else found
        is_declared = type(unit.node).__name__ == "TypeAlias" or "TypeAlias" in unit.text.partition("=")[0]
        return Referent("type-alias", symbol, rest) if is_declared or self._is_type(symbol.file, value, hops) else None

    def _may_be_rebound(self, found: Referent) -> bool:
        """Whether it is a variable that gets other values later, which a name for its first one will not follow."""
        if found.kind == "library":
            return found.value in REBOUND_IN_LIBRARIES
        is_variable = found.kind == "symbol" and not found.rest and self._is_variable(found.value)
        return is_variable and is_reassigned(self.graph.version, *found.value)

    def _is_variable(self, symbol: Symbol) -> bool:
        return self.graph.kind(symbol) == "variable"

    def _is_type(self, file: str, node: ast.expr, hops: int) -> bool:
        """Whether an expression makes a type hint, as `list[int]`, `int | None` and `TypeVar("T")` do."""
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
            return all(
                self._is_type(file, part, hops) or self._is_class(file, part, hops) for part in (node.left, node.right)
            )
        head = node.value if isinstance(node, ast.Subscript) else getattr(node, "func", None)
        chain = dotted_name(head) if head else None
        found = self.of(file, chain, hops + 1) if chain else None
        if found is None or found.kind != "library":
            return False
        return found.value in TYPE_MAKERS if isinstance(node, ast.Call) else found.value.startswith(TYPE_LIBRARIES)

    def _is_class(self, file: str, node: ast.expr, hops: int) -> bool:
        if isinstance(node, ast.Constant):
            return node.value is None
        chain = dotted_name(node)
        found = self.of(file, chain, hops + 1) if chain else Referent("unknown", "")
        if found.kind == "symbol":
            return self.graph.kind(found.value) == "class" and not found.rest
        last = found.value.rpartition(".")[2] if found.kind == "library" else ""
        return found.kind == "type-alias" or str(found.value).startswith("builtins.") or last.istitle()

    def _undefined(self, file: str, chain: tuple[str, ...]) -> Referent:
        """A built-in name, unless a library's `*` import may define it."""
        imports = (unit.imported for unit in self.dead.live_units(Symbol(file, STAR)) if unit.imported)
        starred = tuple(item.module for item in imports if not self.graph.import_target(file, item))
        if hasattr(builtins, chain[0]) and not chain[0].startswith("__") and set(starred) <= {"typing"}:
            return Referent("library", canonical_name(".".join(("builtins", *chain))))
        home = self.graph.version.placement(file).module if chain[0].startswith("__") else ""
        return Referent("unknown", (chain[0], starred, home), chain[1:])


def assigned_value(unit: Unit) -> ast.expr | None:
    """The value of a unit that gives one name one value."""
    match unit.node:
        case ast.Assign([ast.Name()], value) | ast.AnnAssign(ast.Name(), _, value):
            return value
    return unit.node.value if type(unit.node).__name__ == "TypeAlias" else None
