"""The imports that placed code needs, and where in a file they go."""

from __future__ import annotations

import ast
import builtins
import collections.abc
import sys
import typing
from typing import Any, NamedTuple

from probemark.features.mint.text import DEFINITIONS, Text

HOMES = {
    **dict.fromkeys(typing.__all__, "typing"),
    **dict.fromkeys(collections.abc.__all__, "collections.abc"),
    **dict.fromkeys(("date", "datetime", "time", "timedelta", "timezone"), "datetime"),
    **dict.fromkeys(("Counter", "OrderedDict", "defaultdict", "deque"), "collections"),
    "Set": "typing", "Decimal": "decimal", "Fraction": "fractions", "Path": "pathlib", "UUID": "uuid",
    "dataclass": "dataclasses",
}  # fmt: skip


class Import(NamedTuple):
    module: str
    name: str  # Empty when the module itself is imported.
    alias: str = ""

    @property
    def bound(self) -> str:
        return self.alias or self.name or self.module.partition(".")[0]

    @property
    def meaning(self) -> str:
        """What its name stands for: `import os.path` gives the same `os` as `import os`."""
        return f"{self.module}.{self.name}" if self.name else self.module if self.alias else self.bound

    @property
    def item(self) -> str:
        return (self.name or self.module) + f" as {self.alias}" * bool(self.alias)


def imports_of(statements: list[Any]) -> list[Import]:
    found = []
    for node in statements:
        if isinstance(node, ast.Import):
            found += [Import(alias.name, "", alias.asname or "") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            found += [Import(module, alias.name, alias.asname or "") for alias in node.names]
    return found


def names_bound(node: Any) -> set[str]:
    """The names that a statement defines, or changes, in the scope that it stands in."""
    if isinstance(node, DEFINITIONS):
        return {node.name}
    match node:
        case ast.Import() | ast.ImportFrom():
            return {item.bound for item in imports_of([node])}
        case ast.Name(name, ast.Store()) | ast.Subscript(ast.Name(name), _, ast.Store()):
            return {name}
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)))):
            return {name}
        case ast.comprehension():
            return set()
    return set().union(*map(names_bound, ast.iter_child_nodes(node)))


def names_used(*nodes: Any) -> set[str]:
    return {item.id for node in nodes for item in ast.walk(node) if isinstance(item, ast.Name)}


def implied_imports(stub: Any, known: set[str]) -> list[Import]:
    """For names of the standard library in a signature, such as `Decimal` or `datetime.date`."""
    dotted = names_used(*(item.value for item in ast.walk(stub) if isinstance(item, ast.Attribute)))
    missing = sorted(names_used(stub) - known - set(dir(builtins)))
    modules = [name for name in missing if name in dotted and name in sys.stdlib_module_names]
    named = [name for name in missing if name in HOMES and name not in modules]
    return [*(Import(name, "") for name in modules), *(Import(HOMES[name], name) for name in named)]


def with_import(text: Text, wanted: Import) -> list[str]:
    """The file's lines, with the import in its sorted place among those at the top."""
    lines, body = list(text.lines), text.tree.body
    has_docstring = ast.get_docstring(text.tree) is not None
    leading: list[Any] = []
    for node in body[has_docstring:]:
        if not isinstance(node, ast.Import | ast.ImportFrom):
            break
        leading.append(node)
    statement = f"from {wanted.module} import " if wanted.name else "import "
    for node in leading if wanted.name else ():
        items = [item.item for item in imports_of([node])]
        if lines[node.lineno - 1] == statement + ", ".join(items) and "*" not in (*items, wanted.item):
            lines[node.lineno - 1] = statement + ", ".join(sorted([*items, wanted.item]))
            return lines
    new, order = [statement + wanted.item], _order(wanted)
    earlier = [node for node in leading if _order(imports_of([node])[0]) <= order]
    later = leading[leading.index(earlier[-1]) + 1 :] if earlier else leading
    if earlier and (not later or _order(imports_of(earlier[-1:])[0])[0] == order[0]):
        at, new = earlier[-1].end_lineno, [""] * (_order(imports_of(earlier[-1:])[0])[0] != order[0]) + new
    elif later:
        at, new = later[0].lineno - 1, new + [""] * (_order(imports_of(later[:1])[0])[0] != order[0])
    elif has_docstring:
        at, new = body[0].end_lineno or 0, ["", *new]
    else:
        at = next((index for index, line in enumerate(lines) if not line.startswith("#")), len(lines))
        new = [""] * bool(at) + new
    following = next((node for node in body if node.lineno > at), None)
    if following and not leading:
        blank = next(index for index, line in enumerate(lines[at:]) if line.strip())
        new += [""] * max(1 + isinstance(following, DEFINITIONS) - blank, 0)
    lines[at:at] = new
    return lines


def _order(item: Import) -> tuple[int, bool, str]:
    top = item.module.partition(".")[0]
    section = 0 if top == "__future__" else 1 if top in sys.stdlib_module_names else 2 if top else 3
    return (section, bool(item.name), item.module.lower())
