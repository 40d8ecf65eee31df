"""Whether a global name keeps the meaning that its definition gives it, as far as the project's text can show."""

import ast
import functools
import re
import typing
from collections import Counter
from collections.abc import Iterator
from typing import Any

from probemark.source.layout import is_test_file
from probemark.source.memo import cached_on_first_argument
from probemark.source.outline import Outline
from probemark.source.source_file import SourceFile
from probemark.source.syntax import dotted_name
from probemark.source.version import Version

SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
READING_METHODS = frozenset(
    {"get", "items", "keys", "values", "index", "count", "copy", "union", "intersection", "difference", "issubset",
     "issuperset", "isdisjoint"}
)  # fmt: skip
READING_BUILTINS = frozenset(
    {"len", "sorted", "sum", "min", "max", "any", "all", "list", "tuple", "set", "frozenset", "dict", "enumerate",
     "reversed", "zip"}
)  # fmt: skip


def why_rebound(version: Version, file: str, name: str, bindings: int = 1) -> str | None:
    """Why a global name of `file` may come to mean something else, or None. `bindings` is 0 for a builtin."""
    outline = version.outline(file)
    if outline is None:
        return f"`{name}`, in a file that does not parse"
    module = _bindings_of(outline)
    if module.opens_namespace or ("*" in module.bindings and name in typing.__all__):
        return f"`{name}`, in a module whose names `import *`, `globals()` or `exec` may change"
    is_conditional = bindings and name not in module.unconditional
    is_rebound = name in module.declared_global or (bindings and _may_be_set_by_name(version, file))
    if module.bindings[name] != bindings or is_rebound or is_conditional:
        return f"`{name}`, which {file} may rebind"
    return why_patched(version, name, "" if bindings else "builtins")


def is_reassigned(version: Version, file: str, name: str) -> bool:
    """Whether a function of the module, or code outside it that is no test, assigns to one of its global names."""
    outline, source = version.outline(file), version.read(file) or b""
    if outline and b"global" in source and name in _bindings_of(outline).declared_global:
        return True
    if _may_be_set_by_name(version, file):
        return True
    assignment = re.compile(rb"\.\s*%b\s*[-+*/|]?=[^=]" % re.escape(name).encode())
    others = (other for other in version.sources_with(name) if not is_test_file(other))
    outlines = (version.outline(other) for other in others if assignment.search(version.read(other) or b""))
    return any(name in _bindings_of(found).patched for found in outlines if found)


@cached_on_first_argument
def _may_be_set_by_name(version: Version, file: str) -> bool:
    """Whether code assigns to a module's variables under names that it computes."""
    if re.search(rb"globals\(\)(\.update\(|\[.*\] *=[^=])", version.read(file) or b""):
        return True
    call = f"setattr({SourceFile(file).module_path.rpartition('/')[2]},"
    return any(not is_test_file(other) for other in version.sources_with(call))


def why_patched(version: Version, name: str, library: str = "") -> str | None:
    """Words that say which file may replace `name` as an attribute of its module, or None if no file does."""
    word = re.escape(name).encode() if name.isascii() else b""
    suspect = re.compile(rb"""\.\s*%b\b|["']%b["']|%b\.__""" % (word, word, word))  # Spares most files a parse.
    # A library's name can be replaced only by a file that names the library: `node.type = ...` is harmless.
    for file in version.sources_with(library or name):
        if suspect.search(version.read(file) or b""):
            outline = version.outline(file)
            if outline and name in _bindings_of(outline).patched:
                return f"`{name}`, which {file} may replace"
    return None


def is_only_read(version: Version, name: str) -> bool:
    """Whether no file of the project can change the list, dict or set that has this name."""
    outlines = map(version.outline, version.sources_with(name))
    return all(_bindings_of(outline).only_reads(name) for outline in outlines if outline)


def bound_names(statements: list[Any]) -> Iterator[str]:
    """Yields a name for each place in these statements that binds or deletes it, outside of nested scopes."""
    pending = list(statements)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(name := getattr(node, "name", None) or getattr(node, "rest", None), str):
            yield name
        inner_scope_field = "target" if isinstance(node, ast.comprehension) else ""
        if isinstance(node, SCOPES):
            inner_scope_field = "body"
        for field, value in ast.iter_fields(node):
            children = value if isinstance(value, list) else [value]
            pending += [child for child in children if isinstance(child, ast.AST) and field != inner_scope_field]


class _ModuleBindings:
    """How one module binds its own global names, and which names of other modules it replaces."""

    def __init__(self, outline: Outline) -> None:
        nodes = list(ast.walk(outline.tree))
        self.bindings = Counter(bound_names(outline.tree.body))
        plain = (ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign, ast.FunctionDef, ast.ClassDef)
        self.unconditional = set(bound_names([node for node in outline.tree.body if isinstance(node, plain)]))
        self.declared_global = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
        self.parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        self.opens_namespace = any(map(self._opens_namespace, nodes))
        self.patched = {name for node in nodes for name in self._patched_names(node)}

    def _opens_namespace(self, node: ast.AST) -> bool:
        """Whether the node can bind globals without naming them, as `globals()`, `exec` and `import *` can."""
        if isinstance(node, ast.Call) and dotted_name(node.func) in (("vars",), ("locals",)):
            return not node.args
        if isinstance(node, ast.ImportFrom):
            return node.names[0].name == "*" and (node.module != "typing" or node.level > 0)
        if isinstance(node, ast.Subscript):
            return getattr(node.value, "attr", "") == "modules" and getattr(node.slice, "id", "") == "__name__"
        return getattr(node, "id", getattr(node, "attr", "")) in ("globals", "exec", "__builtins__", "__globals__")

    def _patched_names(self, node: ast.AST) -> Iterator[str]:
        """The names that the node replaces: `m.NAME = x`, `NAME.__defaults__ = x`, `setattr` or `patch("m.NAME")`."""
        if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
            chain = dotted_name(node) or ("", node.attr)
            if chain[0] not in ("self", "cls"):
                yield from chain[-2:] if node.attr.startswith("__") else chain[-1:]
        elif isinstance(node, ast.Call) and {"setattr", "delattr", "patch"} & set(dotted_name(node.func) or ()):
            words = [item.value for item in node.args[:2] if isinstance(item, ast.Constant)]
            yield from (word.rpartition(".")[2] for word in words if isinstance(word, str))

    def only_reads(self, name: str) -> bool:
        """Whether each use of the name in this module neither changes its value nor gives it another name."""
        for node, parent in self.parents.items():
            if isinstance(node, ast.alias) and node.name == name and node.asname:
                return False
            is_use = name in (getattr(node, "id", None), getattr(node, "attr", None))
            if is_use and isinstance(getattr(node, "ctx", None), ast.Load) and not self._is_read(node, parent):
                return False
        return True

    def _is_read(self, node: ast.AST, parent: ast.AST) -> bool:
        """Whether `parent` only looks at the value of `node`, and keeps no reference to it."""
        if isinstance(parent, ast.Subscript):
            return isinstance(parent.ctx, ast.Load)
        if isinstance(parent, ast.Attribute):
            return parent.attr in READING_METHODS
        if isinstance(parent, ast.Call):
            name = getattr(parent.func, "id", "")
            return name in READING_BUILTINS and name not in self.bindings and parent.args == [node]
        return isinstance(parent, ast.Compare | ast.For | ast.comprehension | ast.BinOp | ast.Starred)


_bindings_of = functools.lru_cache(maxsize=200)(_ModuleBindings)
