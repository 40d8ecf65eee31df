"""The imports that placed code needs, and where in a file they go."""

import ast
import builtins
import collections.abc
import itertools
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


class ImportStatement(NamedTuple):
    module: str
    name: str  # Empty when the module itself is imported.
    alias: str = ""

    @property
    def bound(self) -> str:
        return self.alias or self.name or self.module.partition(".")[0]

    @property
    def meaning(self) -> str:
        """What its name stands for: `import os.path` gives the same `os` as `import os`."""
        if self.name:
            return f"{self.module}.{self.name}"
        return self.module if self.alias else self.bound

    @property
    def item(self) -> str:
        return (self.name or self.module) + (f" as {self.alias}" if self.alias else "")


def imports_of(statements: list[Any]) -> list[ImportStatement]:
    found = []
    for node in statements:
        if isinstance(node, ast.Import):
            found += [ImportStatement(alias.name, "", alias.asname or "") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            found += [ImportStatement(module, alias.name, alias.asname or "") for alias in node.names]
    return found


def names_bound(*nodes: Any) -> set[str]:
    """The names that statements define, or change, in the scope that they stand in."""
    found = set()
    for node in nodes:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                found.add(node.name)
            case ast.Import() | ast.ImportFrom():
                found.update(item.bound for item in imports_of([node]))
            case ast.Name(name, ast.Store()) | ast.Subscript(ast.Name(name), _, ast.Store()):
                found.add(name)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)))):
                found.add(name)
            case _ if not isinstance(node, ast.comprehension):
                found |= names_bound(*ast.iter_child_nodes(node))
    return found


def names_used(*nodes: Any) -> set[str]:
    return {item.id for node in nodes for item in ast.walk(node) if isinstance(item, ast.Name)}


def implied_imports(stub: Any, known: set[str]) -> list[ImportStatement]:
    """The imports for unknown names of the standard library in a signature, such as `Decimal` or `datetime.date`."""
    dotted = names_used(*(item.value for item in ast.walk(stub) if isinstance(item, ast.Attribute)))
    missing = sorted(names_used(stub) - known - set(dir(builtins)))
    modules = [name for name in missing if name in dotted and name in sys.stdlib_module_names]
    named = [name for name in missing if name in HOMES and name not in modules]
    return [*(ImportStatement(name, "") for name in modules), *(ImportStatement(HOMES[name], name) for name in named)]


def with_import(text: Text, wanted: ImportStatement) -> list[str]:
    """The file's lines, with the import in its sorted place among those at the top."""
    lines, body = list(text.lines), text.tree.body
    has_docstring = ast.get_docstring(text.tree) is not None
    leading: list[Any] = list(itertools.takewhile(lambda node: imports_of([node]), body[1:] if has_docstring else body))
    statement = f"from {wanted.module} import " if wanted.name else "import "
    for node in leading:
        items = [item.item for item in imports_of([node])]
        if wanted.name and lines[node.lineno - 1] == statement + ", ".join(items) and "*" not in (*items, wanted.item):
            lines[node.lineno - 1] = statement + ", ".join(sorted([*items, wanted.item]))
            return lines
    line, orders = statement + wanted.item, {node: _order(imports_of([node])[0]) for node in leading}
    same_section = [node for node in leading if orders[node][0] == _order(wanted)[0]]
    earlier = [node for node in leading if orders[node] <= _order(wanted)]
    later = leading[leading.index(earlier[-1]) + 1 :] if earlier else leading
    if earlier and (not later or earlier[-1] in same_section):
        at, new = earlier[-1].end_lineno, [line] if earlier[-1] in same_section else ["", line]
    elif later:
        at, new = later[0].lineno - 1, [line] if later[0] in same_section else [line, ""]
    else:
        below_comments = next((index for index, old in enumerate(lines) if not old.startswith("#")), len(lines))
        at = (body[0].end_lineno or 0) if has_docstring else below_comments
        new = ["", line] if at else [line]
        if following := next((node for node in body if node.lineno > at), None):
            blank = next(index for index, old in enumerate(lines[at:]) if old.strip())
            new += [""] * max((2 if isinstance(following, DEFINITIONS) else 1) - blank, 0)
    lines[at:at] = new
    return lines


def _order(item: ImportStatement) -> tuple[int, bool, str]:
    """The sort key of an import. Its section comes first: `__future__`, standard library, others, relative."""
    top = item.module.partition(".")[0]
    sections = (top == "__future__", top in sys.stdlib_module_names, top != "", True)
    return (sections.index(True), bool(item.name), item.module.lower())
