"""The code that a proof is about: a target, and what each global name that it can reach stands for."""

import ast
import builtins
import copy
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from probemark.analysis.directives import leading_assumptions
from probemark.analysis.graph import Graph, Symbol
from probemark.analysis.rebinding import is_only_read, why_patched, why_rebound
from probemark.source.syntax import dotted_name

MOST_DEFINITIONS = 300
MOST_IMPORT_HOPS = 8
DottedName = tuple[str, ...]


class Definition(NamedTuple):
    """What a global name stands for. `name` is its own, a library's dotted name for it, or why it is refused."""

    kind: Literal["function", "constant", "exception", "dataclass", "library", "refused"]
    name: str
    file: str = ""
    node: Any = None
    is_read_only: bool = True  # For a constant: even a list or a dict in it stays as it is.


@dataclass
class Program:
    """One version of a target with all the definitions that it can reach, as data that can be pickled."""

    target: Definition
    assumptions: list[ast.Lambda] = field(default_factory=list)  # Each takes the target's parameters.
    skipped: list[ast.Expr] = field(default_factory=list)  # The `assume(...)` calls that the target begins with.
    names: dict[tuple[str, DottedName], Definition] = field(default_factory=dict)  # By the file that mentions them.

    @property
    def definitions(self) -> list[Definition]:
        return list(dict.fromkeys([self.target, *self.names.values()]))


def read_program(graph: Graph, symbol: Symbol, assumptions: Iterable[str] = ()) -> Program:
    """Collects the target, its assumptions, and the definition of each global name that they can reach."""
    program = Program(_define(graph, symbol))
    if program.target.kind == "function":
        node = copy.copy(program.target.node)
        program.skipped = leading_assumptions(node)
        node.body = [item for item in node.body if item not in program.skipped]
        program.target = program.target._replace(node=node)
        program.assumptions = [ast.Lambda(node.args, ast.parse(text, mode="eval").body) for text in assumptions]
    pending = [program.target, *(program.target._replace(node=item) for item in program.assumptions)]
    for definition in pending:
        if not definition.node or len(pending) >= MOST_DEFINITIONS:
            continue
        for chain in filter(None, map(dotted_name, ast.walk(definition.node))):
            if (definition.file, chain) not in program.names and (found := look_up(graph, definition.file, chain)):
                program.names[definition.file, chain] = found
                if found not in pending:
                    pending.append(found)
    return program


def look_up(graph: Graph, file: str, chain: DottedName, hops: int = 0) -> Definition | None:
    """What a dotted name in `file` stands for, through imports. None for a local name or an attribute of a value."""
    name, rest = chain[0], chain[1:]
    units = graph.units(Symbol(file, name))
    if not units:
        if rest or not hasattr(builtins, name):
            return None
        why = why_rebound(graph.version, file, name, bindings=0)
        return _refused(why) if why else Definition("library", name)
    imported = units[0].imported
    if imported is None:
        member = Symbol(file, ".".join(chain))
        return _define(graph, member) if graph.units(member) else None
    if (why := why_rebound(graph.version, file, name)) or hops > MOST_IMPORT_HOPS:
        return _refused(why or "a circular import")
    path = tuple(part for part in (*imported.module.split("."), imported.name, *rest) if part)
    for end in reversed(range(0 if imported.level else 1, len(path))):
        if home := graph.module_file(file, imported.level, ".".join(path[:end])):
            is_defined = graph.units(Symbol(home, path[end]))
            return look_up(graph, home, path[end:], hops + 1) if is_defined else _refused(f"`{'.'.join(chain)}`")
    if len(path) > 2:
        return None
    why = "a relative import" if imported.level else why_patched(graph.version, path[-1], path[0])
    return _refused(why) if why else Definition("library", ".".join(path))


def _define(graph: Graph, symbol: Symbol) -> Definition:
    """The definition of one of the project's own symbols, or a refusal if its text may not be what runs."""
    units, owner, name = graph.units(symbol), symbol.owner, symbol.name
    if not units or units[0].imported:
        return _refused(f"`{name}`, which is defined elsewhere")
    node = units[0].node
    if owner:
        around = graph.units(owner)[0].node
        decorators = [dotted_name(item) for item in getattr(node, "decorator_list", ())]
        is_plain = not (around.bases or around.keywords or around.decorator_list or owner.owner) and len(units) == 1
        is_static = decorators == [("staticmethod",)] and not graph.units(Symbol(symbol.file, "staticmethod"))
        if not (is_plain and is_static and not units[0].guards):
            return _refused(f"`{name}`, a member of a class")
        why = why_rebound(graph.version, symbol.file, owner.name) or why_patched(graph.version, symbol.member)
        return _refused(why) if why else Definition("function", name, symbol.file, node)
    if why := why_rebound(graph.version, symbol.file, name):
        return _refused(why)
    if isinstance(node, ast.ClassDef) and _is_plain_dataclass(graph, symbol.file, node):
        return Definition("dataclass", name, symbol.file, node)
    if getattr(node, "decorator_list", None):
        return _refused(f"the decorator `@{ast.unparse(node.decorator_list[0])[:40]}` on `{name}`")
    if isinstance(node, ast.FunctionDef):
        return Definition("function", name, symbol.file, node)
    if isinstance(node, ast.ClassDef) and len(node.bases) == 1 and not node.keywords and _has_empty_body(node):
        return Definition("exception", name, symbol.file, node)
    if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
        return Definition("constant", name, symbol.file, node, is_only_read(graph.version, name))
    return _refused(f"the class `{name}`" if isinstance(node, ast.ClassDef) else f"`{name}`")


def _refused(why: str) -> Definition:
    """The definition of a name that no proof may use, for this reason."""
    return Definition("refused", why)


def _is_plain_dataclass(graph: Graph, file: str, node: ast.ClassDef) -> bool:
    """Whether the class is a dataclass with fields, at most constants for their defaults, and nothing else."""
    names = [dotted_name(getattr(item, "func", item)) for item in node.decorator_list]
    decorator = look_up(graph, file, names[0]) if len(names) == 1 and names[0] and not node.bases else None
    values = [item.value if isinstance(item, ast.AnnAssign | ast.Expr) else item for item in node.body]
    is_plain = all(value is None or isinstance(value, ast.Constant) for value in values)
    return is_plain and not node.keywords and decorator == Definition("library", "dataclasses.dataclass")


def _has_empty_body(node: ast.ClassDef) -> bool:
    parts = (item.value if isinstance(item, ast.Expr) else item for item in node.body)
    return all(isinstance(part, ast.Pass | ast.Constant) for part in parts)
