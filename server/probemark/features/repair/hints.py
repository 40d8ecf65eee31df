"""What type hints allow. In doubt the answer is no, since a crash is reported only on their word."""

import ast

from probemark import api
from probemark.inputs.recipes.literals import KINDS
from probemark.inputs.recipes.recipe import Guesswork, Node, Shape, guesswork_of
from probemark.inputs.recipes.shapes import OPEN_KINDS, options_of
from probemark.protocol.sites import is_silent
from probemark.source.outline import Unit
from probemark.source.syntax import dotted_name

# Decorators that leave a function's arguments and result as they are.
TRANSPARENT = frozenset({"staticmethod", "classmethod", "property", "cached_property", "cache", "lru_cache", "setter"})
TRANSPARENT |= {"override", "final"}
WIDER = {"bool": ("int", "number"), "int": ("float", "number"), "float": ("number",)}
HOLDERS = {"list": ("sequence", "iterable"), "tuple": ("sequence", "iterable"), "set": ("iterable",), "star": ()}
STAND_INS = ("stand-in", "namespace", "instance", "callable", "type", "module", "exception", "awaitable")
EDGE_VALUES = {
    "str": ("''",), "bytes": ("b''",), "int": ("0", "-1"), "float": ("0.0", "nan"), "bool": ("True", "False"),
    "list": ("[]",), "sequence": ("[]",), "iterable": ("[]",), "dict": ("{}",), "mapping": ("{}",), "set": ("set()",),
    "tuple": ("()",), "decimal": ("Decimal(0)",),
}  # fmt: skip


def has_hints(unit: Unit) -> bool:
    """Whether a function can be called without guessing a type. One with no hint at all cannot."""
    arguments = unit.node.args
    positional = [*arguments.posonlyargs, *arguments.args]
    is_bound = bool(unit.owner) and "staticmethod" not in _decorators(unit)
    required = positional[1 if is_bound else 0 : len(positional) - len(arguments.defaults)]
    required += [item for item, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True) if not default]
    is_hinted = unit.node.returns or any(item.annotation for item in (*positional, *arguments.kwonlyargs))
    return bool(is_hinted) and all(item.annotation for item in required)


def likely_values(parameter: ast.arg) -> list[str]:
    """The values that are worth supposing, by the words of the hint alone: an editor's menu waits for them."""
    if parameter.annotation is None:
        return ["None", "''", "0", "[]"]
    names = (getattr(node, "id", None) or getattr(node, "attr", "") for node in ast.walk(parameter.annotation))
    return ["None", *next((EDGE_VALUES[word] for word in map(str.lower, names) if word in EDGE_VALUES), ())]


def _decorators(unit: Unit) -> set[str]:
    named = (dotted_name(item.func if isinstance(item, ast.Call) else item) for item in unit.node.decorator_list)
    return {name[-1] if name else "" for name in named}


def forbids_none(target: api.LoadedTarget) -> bool:
    """Whether the return hint rules out None. That of a stub does not: it only says what others will return."""
    unit, returns = target.session.graph.definition(target.symbol), target.signature.returns
    if unit is None or returns is None or target.signature.role == "constructor":
        return False
    if not _decorators(unit) <= TRANSPARENT or all(
        is_silent(item) or isinstance(item, ast.Pass) for item in unit.node.body
    ):
        return False
    return not any(_may_be_none(target, option) for option in options_of(returns))


def is_allowed(case: Node) -> bool:
    """Whether every value in the input, its receiver's too, is of a type that a hint names."""
    return guesswork_of(case) == Guesswork.STATED and all(map(_is_allowed_step, case.children))


def _may_be_none(target: api.LoadedTarget, shape: Shape) -> bool:
    info = target.catalog.code.class_info(shape.name) if shape.kind == "instance" else None
    is_listed = shape.kind == "choice" and any(node.value is None for node in shape.values)
    return is_listed or shape.kind in ("none", "nothing", *OPEN_KINDS - {"number"}) or bool(info and info.protocol)


def _is_allowed_step(node: Node) -> bool:
    if node.kind == "object":
        return all(map(_is_allowed_step, node.children))
    if node.kind != "call":
        return node.kind in ("omit", "name")
    return all(
        child.kind == "omit"
        or (child.kind in ("star", "starstar") and not child.children)
        or (parameter.hint is not None and _fits(child, parameter.hint))
        for parameter, child in zip(node.value.parameters, node.children, strict=True)
    )


def _fits(node: Node, hint: Shape) -> bool:
    if node.kind in ("star", "starstar"):
        return all(_fits(item.children[1] if item.kind == "pair" else item, hint) for item in node.children)
    return any(_fits_option(node, option) for option in options_of(hint))


def _fits_option(node: Node, hint: Shape) -> bool:
    kind, items = node.kind, node.children
    if hint.kind == "choice":
        return any((kind, node.value) == (value.kind, value.value) for value in hint.values)
    if kind == "literal":
        own = KINDS.get(type(node.value), "")
        return hint.kind in (own, *WIDER.get(own, ()))
    if kind == "tuple" and hint.kind == "record":
        return len(items) == len(hint.of) and all(map(_fits, items, hint.of))
    if kind in HOLDERS:
        return hint.kind in (kind, *HOLDERS[kind]) and all(hint.of and _fits(item, hint.of[0]) for item in items)
    if kind == "dict" and hint.kind == "keyed":
        parts, given = dict(zip(hint.keys, hint.of, strict=True)), {item.children[0].value: item for item in items}
        is_whole = parts.keys() - hint.optional <= given.keys() <= parts.keys()
        return is_whole and all(_fits(item.children[1], parts[key]) for key, item in given.items())
    if kind == "dict":
        is_plain = hint.kind == "dict" and hint.name in ("dict", "")
        return is_plain and all(hint.of and all(map(_fits, item.children, hint.of)) for item in items)
    is_as_hinted = node.shape is not None and (node.shape.kind, node.shape.name) == (hint.kind, hint.name)
    if kind == "form":  # A library's value, such as a path. What it holds must not be guessed either.
        holds_guess = any(part.kind in OPEN_KINDS for part in hint.of) and any(item.children for item in items)
        return is_as_hinted and hint.kind not in (*STAND_INS, *OPEN_KINDS) and not holds_guess
    return is_as_hinted and hint.kind == "instance" and _is_allowed_step(node)
