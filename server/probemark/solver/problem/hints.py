"""The inputs that a target's type hints allow."""

from __future__ import annotations

import ast
from typing import Any, NamedTuple

from probemark.analysis.graph import Graph, Symbol
from probemark.solver.problem.program import Definition, Reader
from probemark.source.syntax import dotted_name

COLLECTIONS = {"list": 1, "set": 1, "frozenset": 1, "dict": 2}
SYNONYMS = {"List": "list", "Set": "set", "FrozenSet": "frozenset", "Dict": "dict", "Tuple": "tuple"}
TYPING = ("typing", "typing_extensions", "collections.abc")
DEEPEST = 6


class NoEncoding(Exception):
    """Says why no proof can be tried."""


class Hint(NamedTuple):
    """`kind` is int, bool, str, None, literal, union, record (a tuple of a fixed length), tuple, or a collection."""

    kind: str
    of: tuple[Any, ...] = ()


class Parameter(NamedTuple):
    name: str
    hint: Hint
    text: str
    is_keyword_only: bool
    is_optional: bool


def parameters_of(graph: Graph, target: Definition) -> list[Parameter]:
    if target.kind != "function":
        raise NoEncoding(target.name if target.kind == "refused" else f"`{target.name}`, which is not a function")
    given: ast.arguments = target.node.args
    if rest := given.vararg or given.kwarg:
        raise NoEncoding(f"the parameter `*{rest.arg}`")
    plain = [*given.posonlyargs, *given.args]
    defaults = [*[None] * (len(plain) - len(given.defaults)), *given.defaults, *given.kw_defaults]
    found = []
    for item, default in zip([*plain, *given.kwonlyargs], defaults, strict=True):
        if item.annotation is None:
            raise NoEncoding(f"the parameter `{item.arg}`, which has no type hint")
        words = ast.unparse(item.annotation)
        try:
            hint = _read(graph, target.file, item.annotation, 0)
        except (NoEncoding, SyntaxError, ValueError):
            raise NoEncoding(f"the type of `{item.arg}: {words[:40]}`") from None
        found.append(Parameter(item.arg, hint, words, item in given.kwonlyargs, default is not None))
    return found


def _read(graph: Graph, file: str, node: ast.expr, depth: int) -> Hint:
    def each(nodes: list[ast.expr]) -> tuple[Hint, ...]:
        return tuple(_read(graph, file, item, depth + 1) for item in nodes)

    if depth > DEEPEST:
        raise NoEncoding
    match node:
        case ast.Constant(None):
            return Hint("None")
        case ast.Constant(str() as words):
            return each([ast.parse(words.strip(), mode="eval").body])[0]
        case ast.BinOp(left, ast.BitOr(), right):
            return Hint("union", each([left, right]))
    head, inside = (node.value, node.slice) if isinstance(node, ast.Subscript) else (node, None)
    parts = [] if inside is None else inside.elts if isinstance(inside, ast.Tuple) else [inside]
    meaning = _meaning(graph, file, head)
    if meaning.kind == "constant" and not parts:
        return _read(graph, meaning.file, meaning.node.value, depth + 1)
    module, _, name = meaning.name.rpartition(".")
    if meaning.kind != "library" or module not in ("", *TYPING):
        raise NoEncoding
    name = SYNONYMS.get(name, name)
    if name in ("int", "bool", "str") and not parts:
        return Hint(name)
    if COLLECTIONS.get(name) == len(parts):
        of = each(parts)
        if name == "list" or _is_hashable(of[0]):
            return Hint(name, of)
    elif name == "tuple" and parts:
        is_open = len(parts) == 2 and getattr(parts[1], "value", None) is ...
        return Hint("tuple", each(parts[:1])) if is_open else Hint("record", each(parts))
    elif name in ("Optional", "Union") and parts:
        return Hint("union", each(parts) + (Hint("None"),) * (name == "Optional"))
    elif name == "Sequence" and len(parts) == 1:
        return Hint("union", (Hint("list", each(parts)), Hint("tuple", each(parts))))
    elif name == "Literal" and parts:
        values = [ast.literal_eval(part) for part in parts]
        if all(value is None or isinstance(value, int | str) for value in values):
            return Hint("union", tuple(Hint("literal", (value,)) for value in values))
    raise NoEncoding


def _meaning(graph: Graph, file: str, node: ast.expr) -> Definition:
    """A hint says what the author means, so it counts even where other code could rebind its names."""
    chain = dotted_name(node) or ("",)
    units = graph.units(Symbol(file, chain[0]))
    if not units:
        return Definition("library", ".".join(chain))
    imported = units[0].imported
    if imported and imported.module in TYPING and not imported.level:
        return Definition("library", ".".join(filter(None, (imported.module, imported.name, *chain[1:]))))
    return Reader(graph).look_up(file, chain) or Definition("refused", "")


def _is_hashable(hint: Hint) -> bool:
    return hint.kind == "literal" or (hint.kind not in COLLECTIONS and all(map(_is_hashable, hint.of)))


def mutable_kinds(hint: Hint, only_inside: bool = False) -> list[str]:
    """With `only_inside`, those that are items of something else."""
    is_outside = only_inside and hint.kind == "union"
    parts = (kind for part in hint.of if isinstance(part, Hint) for kind in mutable_kinds(part, is_outside))
    return [hint.kind] * (hint.kind in ("list", "dict", "set") and not only_inside) + list(parts)
