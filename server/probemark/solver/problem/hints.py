"""The inputs that a target's type hints allow."""

import ast
from typing import Any, NamedTuple

from probemark.analysis.graph import Graph, Symbol
from probemark.solver.problem.program import Definition, look_up
from probemark.source.syntax import dotted_name

COLLECTION_ARITY = {"list": 1, "set": 1, "frozenset": 1, "dict": 2}
SYNONYMS = {"List": "list", "Set": "set", "FrozenSet": "frozenset", "Dict": "dict", "Tuple": "tuple"}
TYPING_MODULES = ("typing", "typing_extensions", "collections.abc")
DEEPEST_HINT = 6


class NoEncoding(Exception):
    """No proof can even be tried. The message names the construct that prevents it."""


class Hint(NamedTuple):
    """A type that the solver supports. `of` holds the types of its parts, or a literal's value.

    `kind` is int, bool, str, None, literal, union, record (a tuple of a fixed length), tuple, or a collection.
    """

    kind: str
    of: tuple[Any, ...] = ()


class HintedParameter(NamedTuple):
    name: str
    hint: Hint
    text: str
    is_keyword_only: bool
    is_optional: bool


def parameters_of(graph: Graph, target: Definition) -> list[HintedParameter]:
    """The target's parameters with their types. Raises `NoEncoding` unless each has a supported hint."""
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
            hint = _read_hint(graph, target.file, item.annotation, 0)
        except (NoEncoding, SyntaxError, ValueError):
            raise NoEncoding(f"the type of `{item.arg}: {words[:40]}`") from None
        found.append(HintedParameter(item.arg, hint, words, item in given.kwonlyargs, default is not None))
    return found


def has_supported_hints(graph: Graph, symbol: Symbol) -> bool:
    """Whether a proof about this function could at least be tried."""
    definition = look_up(graph, symbol.file, tuple(symbol.name.split(".")))
    try:
        return definition is not None and parameters_of(graph, definition) is not None
    except NoEncoding:
        return False


def _read_hint(graph: Graph, file: str, node: ast.expr, depth: int) -> Hint:
    """The type that an annotation stands for, through aliases. Raises `NoEncoding` if it is not supported."""

    def read_all(nodes: list[ast.expr]) -> tuple[Hint, ...]:
        return tuple(_read_hint(graph, file, item, depth + 1) for item in nodes)

    if depth > DEEPEST_HINT:
        raise NoEncoding
    match node:
        case ast.Constant(None):
            return Hint("None")
        case ast.Constant(str() as words):
            return read_all([ast.parse(words.strip(), mode="eval").body])[0]
        case ast.BinOp(left, ast.BitOr(), right):
            return Hint("union", read_all([left, right]))
    head, parts = node, []
    if isinstance(node, ast.Subscript):
        head, parts = node.value, node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    meaning = _definition_in_hint(graph, file, head)
    if meaning.kind == "constant" and not parts:
        return _read_hint(graph, meaning.file, meaning.node.value, depth + 1)
    module, _, name = meaning.name.rpartition(".")
    if meaning.kind != "library" or module not in ("", *TYPING_MODULES):
        raise NoEncoding
    name = SYNONYMS.get(name, name)
    if name in ("int", "bool", "str") and not parts:
        return Hint(name)
    if COLLECTION_ARITY.get(name) == len(parts):
        of = read_all(parts)
        if name == "list" or _is_hashable(of[0]):
            return Hint(name, of)
    elif name == "tuple" and parts:
        is_open = len(parts) == 2 and getattr(parts[1], "value", None) is ...
        return Hint("tuple", read_all(parts[:1])) if is_open else Hint("record", read_all(parts))
    elif name == "Optional" and parts:
        return Hint("union", (*read_all(parts), Hint("None")))
    elif name == "Union" and parts:
        return Hint("union", read_all(parts))
    elif name == "Sequence" and len(parts) == 1:
        return Hint("union", (Hint("list", read_all(parts)), Hint("tuple", read_all(parts))))
    elif name == "Literal" and parts:
        values = [ast.literal_eval(part) for part in parts]
        if all(value is None or isinstance(value, int | str) for value in values):
            return Hint("union", tuple(Hint("literal", (value,)) for value in values))
    raise NoEncoding


def _definition_in_hint(graph: Graph, file: str, node: ast.expr) -> Definition:
    """What a name in a hint stands for. A hint states intent, so it counts even if the name could be rebound."""
    chain = dotted_name(node) or ("",)
    units = graph.units(Symbol(file, chain[0]))
    if not units:
        return Definition("library", ".".join(chain))
    imported = units[0].imported
    if imported and imported.module in TYPING_MODULES and not imported.level:
        return Definition("library", ".".join(filter(None, (imported.module, imported.name, *chain[1:]))))
    return look_up(graph, file, chain) or Definition("refused", "")


def _is_hashable(hint: Hint) -> bool:
    return hint.kind == "literal" or (hint.kind not in COLLECTION_ARITY and all(map(_is_hashable, hint.of)))


def mutable_kinds(hint: Hint, only_inside: bool = False) -> list[str]:
    """`list`, `dict` or `set` for each one in the type. With `only_inside`, only for those nested in another."""
    is_outside = only_inside and hint.kind == "union"
    inner = [kind for part in hint.of if isinstance(part, Hint) for kind in mutable_kinds(part, is_outside)]
    return [hint.kind, *inner] if hint.kind in ("list", "dict", "set") and not only_inside else inner
