"""Finds the values of a shrunk input that could say more: those that only stand for "anything", and round numbers."""

import re
from collections.abc import Iterator
from typing import Any

from probemark.inputs.recipes.recipe import Node, Path, at, replaced
from probemark.inputs.recipes.shapes import is_free, options_of, within_bounds
from probemark.inputs.values.formats import words_of

ANYTHING = ("a", "b", "ab", "", 1, 0)
# By the last word of a name. The second value is for a second argument of the kind.
SUITED: dict[str, tuple[Any, Any]] = {
    "name user username author owner customer person": ("ann", "bob"),
    "email recipient sender": ("ann@example.com", "bob@example.com"),
    "url uri link endpoint": ("https://example.com", "https://example.org"),
    "host hostname domain server": ("example.com", "example.org"),
    "path file filename fname src dst dest": ("notes.txt", "copy.txt"),
    "folder dir directory": ("data", "backup"),
    "text message msg title body comment description content": ("hello", "world"),
    "word noun": ("apple", "pear"),
    "separator sep delimiter": ("-", ","),
    "password secret token": ("secret", "other"),
    "country": ("DE", "FR"),
    "currency": ("EUR", "USD"),
    "language lang locale": ("en", "de"),
    "city": ("Paris", "Rome"),
    "color colour": ("red", "blue"),
    "branch": ("main", "next"),
    "encoding charset": ("utf-8", "latin-1"),
    "year": (2025, 2024),
    "port": (8080, 8081),
    "age": (30, 40),
}
BY_WORD = {word: values for words, values in SUITED.items() for word in words.split()}


def placeholders(case: Node) -> list[tuple[list[Path], Any]]:
    """Places that could hold a more telling value, with that value. Equal ones come singly, and then together."""
    groups: dict[Any, list[tuple[Path, tuple[Any, Any] | None]]] = {}
    for path, node, name in _literals(case, (), ""):
        if is_free(node) and type(node.value) in (str, int) and node.value in ANYTHING:
            groups.setdefault(node.value, []).append((path, _suited_to(name, node.value)))
    taken: list[tuple[Any, Any]] = []
    found = []
    for places in groups.values():
        suited = [(path, values) for path, values in places if values]
        alone = []
        for path, values in suited:
            alone.append(([path], values[min(taken.count(values), 1)]))
            taken.append(values)
        together = [([path for path, _ in places], alone[0][1])] if alone and len(places) > 1 else []
        found += [*alone, *together]
    return found


def with_value(case: Node, paths: list[Path], value: Any) -> Node | None:
    """The case with the value in all these places. None if one has a telling value by now, or does not admit it."""
    for path in paths:
        node = at(case, path)
        if node.value not in ANYTHING or not within_bounds(node.shape, value):
            return None
        case = replaced(case, path, node.holding(value))
    return case


def integers(case: Node) -> list[Path]:
    """The places of the whole numbers that may lie beyond a boundary."""
    return [
        path
        for path, node, _ in _literals(case, (), "")
        if type(node.value) is int and is_free(node) and 2 < abs(node.value) < 2**70
    ]


def with_numbers_for_digits(case: Node) -> Iterator[Node]:
    """The case with `1000` in place of one `'1000'`, where a parameter takes both."""
    for path, node, _ in _literals(case, (), ""):
        if isinstance(node.value, str) and re.fullmatch(r"-?[0-9]{1,12}", node.value) and node.slot:
            numbers = (
                option for option in options_of(node.slot) if option.kind in ("int", "float") and not option.bounds
            )
            if shape := next(numbers, None):
                yield replaced(case, path, Node("literal", int(node.value), (), shape, node.slot))


def _suited_to(name: str, present: Any) -> tuple[Any, Any] | None:
    word = (words_of(name) or [""])[-1]
    values = BY_WORD.get(word) or BY_WORD.get(word.removesuffix("s"))
    return values if values and type(values[0]) is type(present) else None


def _literals(node: Node, path: Path, name: str) -> Iterator[tuple[Path, Node, str]]:
    """Each literal, with the name of the parameter or the key that it is for."""
    if node.kind == "literal":
        yield path, node, name
    elif node.kind == "pair":
        key, item = node.children
        yield (*path, 0), key, ""
        yield from _literals(item, (*path, 1), key.value if isinstance(key.value, str) and not is_free(key) else "")
    elif node.kind != "form":  # What a form's parts mean is its own business.
        names = [item.name for item in node.value.parameters] if node.kind == "call" else [name] * len(node.children)
        for index, (child, own) in enumerate(zip(node.children, names, strict=True)):
            yield from _literals(child, (*path, index), own)
