"""What each statement at the top of a notebook reads, binds and may change."""

from __future__ import annotations

import ast
import functools
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
CHANGING = re.compile(
    r"append|extend|insert|add|update|pop\w*|remove|discard|clear|sort|reverse|setdefault|fill|resize|shuffle"
    r"|(partial_)?fit(_\w+)?|compile|train|load_\w+|set_\w+|add_\w+|execute\w*"
)
# A call of one of these, alone on a line, only shows or saves what it is given.
ONLY_LOOKS = re.compile(
    r"print|pprint|display|len|type|repr|help|list|sorted|head|tail|info|describe|show|summary|glimpse|sample"
    r"|\w*plot\w*|hist|bar\w?|scatter|imshow|to_\w+|write_\w+|save\w*|value_counts|unique|sum|mean|count|corr"
)
# What a statement does with one of these, of any module, holds for all that follows.
SETTINGS = frozenset({"path", "chdir", "environ", "seed", "manual_seed", "set_option", "options", "Config", "seterr"})
CELL_MARK = "__is_cell__"  # Among the names of a module that ends with the function for a cell.
IN_QUERY = re.compile(r"@([A-Za-z_]\w*)")


@dataclass
class Statement:
    node: Any
    first: int  # Its lines, with any decorators.
    last: int
    reads: set[str] = field(default_factory=set)  # As it runs.
    reads_later: set[str] = field(default_factory=set)  # When the functions that it defines are called.
    binds: set[str] = field(default_factory=set)
    counters: set[str] = field(default_factory=set)  # Those of `binds` that a `for` or a `with` sets.
    changes: set[str] = field(default_factory=set)
    changes_later: set[str] = field(default_factory=set)
    is_setting: bool = False

    @property
    def is_plain(self) -> bool:
        """Whether it is neither a definition nor an import, and does something."""
        is_idle = isinstance(self.node, ast.Pass) or isinstance(getattr(self.node, "value", 0), ast.Constant)
        return not isinstance(self.node, DEFINITIONS + IMPORTS) and not (is_idle and not self.binds | self.changes)

    @property
    def replaces(self) -> set[str]:
        """The names whose earlier values are of no use after it."""
        is_sure = isinstance(self.node, (ast.Assign, ast.AnnAssign, *DEFINITIONS, *IMPORTS))
        return self.binds - self.reads if is_sure else set()


@functools.lru_cache(maxsize=16)
def statements_of(text: str) -> list[Statement]:
    """Raises SyntaxError."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = list(map(_statement, ast.parse(text).body))
    modules = {name for item in found if isinstance(item.node, IMPORTS) for name in item.binds}
    modules -= {name for item in found if item.is_plain for name in item.binds}
    for item in found:
        called = (other for other in found if other.changes_later and other.binds & item.reads)
        item.changes = item.changes.union(*(other.changes_later for other in called)) - modules
    return found


def _statement(node: Any) -> Statement:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    found = Statement(node, first, node.end_lineno)
    _read(node, found, frozenset(), is_later=False)
    found.is_setting &= found.is_plain
    found.is_setting |= CELL_MARK in found.binds
    found.is_setting |= isinstance(node, ast.ImportFrom) and (node.module == "__future__" or node.names[0].name == "*")
    return found


def _read(node: Any, found: Statement, local: frozenset[str], is_later: bool) -> None:
    """Notes what a node does with the names that are not `local`."""
    changes = found.changes_later if is_later else found.changes
    changes |= set(_changed_by(node)) - local
    if isinstance(node, (*DEFINITIONS, ast.Lambda)):
        _read_scope(node, found, local, is_later)
        return
    if isinstance(node, COMPREHENSIONS):
        local |= {name for item in node.generators for name in _stored_in(item.target)}
    elif isinstance(node, ast.Name) and node.id not in local:
        reads, binds = (found.reads_later, changes) if is_later else (found.reads, found.binds)
        (reads if isinstance(node.ctx, ast.Load) else binds).add(node.id)
    elif isinstance(node, ast.alias) and not is_later:
        found.binds.add((node.asname or node.name).partition(".")[0])
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        (found.reads_later if is_later else found.reads).update(set(IN_QUERY.findall(node.value)) - local)
    elif isinstance(node, (ast.For, ast.withitem)) and not is_later:
        found.counters |= _stored_in(node.target if isinstance(node, ast.For) else node.optional_vars or ast.Pass())
    found.is_setting |= (
        not is_later
        and isinstance(node, ast.Attribute)
        and node.attr in SETTINGS
        and _is_stored_or_called(node, found.node)
    )
    for child in ast.iter_child_nodes(node):
        _read(child, found, local, is_later)
    if not is_later:
        found.reads |= changes


def _read_scope(scope: Any, found: Statement, local: frozenset[str], is_later: bool) -> None:
    """A function's body runs later. A class's runs now, and its methods do not see its variables."""
    if not (is_later or isinstance(scope, ast.Lambda)):
        found.binds |= {scope.name} - local
    body, is_function = (
        scope.body if isinstance(scope.body, list) else [scope.body],
        not isinstance(scope, ast.ClassDef),
    )
    inner = local | _locals_of(scope)
    for child in ast.iter_child_nodes(scope):
        if child not in body:
            _read(child, found, local, is_later)
        elif is_function or not isinstance(child, DEFINITIONS):
            _read(child, found, inner, is_later or is_function)
        else:
            _read(child, found, local | {child.name}, is_later)


def _is_stored_or_called(attribute: ast.Attribute, statement: Any) -> bool:
    """Whether an attribute is part of what a statement assigns to, or of what it calls."""
    if attribute.attr == "path":
        return getattr(attribute.value, "id", "") == "sys"
    heads = getattr(statement, "targets", None) or [getattr(getattr(statement, "value", None), "func", ast.Pass())]
    return any(part is attribute for head in heads for part in ast.walk(head))


def _changed_by(node: Any) -> Iterator[str]:
    """The variables whose objects one node may alter."""
    if isinstance(node, (ast.Subscript, ast.Attribute)) and not isinstance(node.ctx, ast.Load):
        yield from _root_of(node)
    elif isinstance(node, (ast.AugAssign, ast.Delete)):
        targets = node.targets if isinstance(node, ast.Delete) else [node.target]
        yield from (name for target in targets for name in _root_of(target))
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        if CHANGING.fullmatch(node.func.attr) or any(item.arg == "inplace" for item in node.keywords):
            yield from _root_of(node.func)
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        function = node.value.func
        if not ONLY_LOOKS.fullmatch(getattr(function, "attr", getattr(function, "id", ""))):
            subjects = [function] if isinstance(function, ast.Attribute) else node.value.args
            yield from (name for subject in subjects for name in _root_of(subject))


def _root_of(node: Any) -> list[str]:
    while isinstance(node, (ast.Subscript, ast.Attribute)):
        node = node.value
    return [node.id] if isinstance(node, ast.Name) else []


def _stored_in(node: ast.AST) -> set[str]:
    return {item.id for item in ast.walk(node) if isinstance(item, ast.Name) and not isinstance(item.ctx, ast.Load)}


def _locals_of(scope: Any) -> frozenset[str]:
    if isinstance(scope, ast.ClassDef):
        return frozenset(name for item in scope.body if not isinstance(item, DEFINITIONS) for name in _stored_in(item))
    parts = list(ast.walk(scope))[1:]
    names = _stored_in(scope) | {item.arg for item in parts if isinstance(item, ast.arg)}
    names |= {item.name for item in parts if isinstance(item, DEFINITIONS)}
    names |= {(item.asname or item.name).partition(".")[0] for item in parts if isinstance(item, ast.alias)}
    return frozenset(names.difference(*(item.names for item in parts if isinstance(item, ast.Global))))
