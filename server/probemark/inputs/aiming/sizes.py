"""Makes one part of an input as long as a number in the edit, and writes it in a few characters."""

import dataclasses
from collections.abc import Iterator

from probemark import tuning
from probemark.inputs.aiming.places import is_resizable, places
from probemark.inputs.clues.clues import EditClues
from probemark.inputs.recipes.derived import derived
from probemark.inputs.recipes.recipe import Form, Name, Node, Shape, at, fixed, form, literal, replaced, walk
from probemark.inputs.recipes.render import snake_case
from probemark.inputs.recipes.shapes import is_free, within_bounds

RANGE = Name("builtins", "range")
INLINE_KINDS = ("tuple", "list", "set", "dict", "pair", "call")  # Their parts are written inside their own text.
COMPREHENSIONS = {
    "list": "[$0 for i in $a($1)]", "tuple": "$b($0 for i in $a($1))", "set": "{$0 for i in $a($1)}",
    "dict": "{$0 for i in $a($1)}",
}  # fmt: skip


def sizes_around(clues: EditClues) -> list[int]:
    """The lengths worth trying: just above each of the edit's numbers, then at it, then just below."""
    whole = (abs(int(number)) for number in clues.numbers if abs(number) <= tuning.LARGEST_SIZE and number % 1 == 0)
    numbers = [number for number in whole if number >= tuning.SMALLEST_SIZE][: tuning.MOST_SIZES]
    deep = [tuning.SIZE_PAST_RECURSION] if clues.adds_recursion else []
    return list(dict.fromkeys([*deep, *(number + step for step in (1, 0, -1) for number in numbers)]))


def stretched(case: Node, size: int) -> Iterator[Node]:
    """Cases in which one container, one text or one object's history has this length."""
    for path, node in places(case):
        if not _allows(node.shape, size) or at(case, path[:-1]).kind == "subclass":
            continue
        if is_resizable(node) and node.children:
            yield from (replaced(case, path, long) for long in _long_containers(node, size))
        elif node.kind == "literal" and isinstance(node.value, str | bytes):
            yield from (replaced(case, path, long) for long in long_texts(node, size))
        elif node.kind == "object":
            yield from (replaced(case, path, long) for long in _long_histories(node, size))
    if case.children[0].kind != "omit":
        yield from _long_histories(case, size)


def _allows(shape: Shape | None, size: int) -> bool:
    return not (shape and shape.bounds) or within_bounds(shape, (None,) * size)


def _count(node: Node, size: int) -> Node:
    """The length of a long value, which can be shrunk like any number."""
    least = dict(node.shape.bounds).get("min_length", 0) if node.shape else 0
    return Node("literal", size, (), Shape("int", name="length", bounds=(("ge", least), ("le", size))))


def _long_containers(node: Node, size: int) -> Iterator[Node]:
    """The container with items that are like its first: all different, and then all equal."""
    item, count, names = node.children[0], _count(node, size), (RANGE, Name("builtins", node.kind))
    numbered = _numbered(item)
    short = [node.having(node.children[:length]) for length in (1, 2) if _allows(node.shape, length)]
    if numbered.kind == "form" and numbered.value.expression == "i":
        yield derived(node, Form("$b($a($0))", names, mutable=node.kind != "tuple"), [count], short)
    elif numbered is not item or node.kind in ("list", "tuple"):
        written = Form(COMPREHENSIONS[node.kind], names if node.kind == "tuple" else names[:1], mutable=True)
        yield derived(node, written, [numbered, count], short)
    if node.kind == "list" and item.kind == "literal":
        yield derived(node, Form("[$0] * $1", mutable=True), [item, count], short)


def _numbered(item: Node) -> Node:
    """The item with its first free number or text made to depend on `i`, if it has one."""
    for path, node in walk(item):
        is_inline = all(at(item, path[:depth]).kind in INLINE_KINDS for depth in range(len(path)))
        if is_inline and node.kind == "literal" and is_free(node) and not (node.shape and node.shape.bounds):
            text = {int: "i", float: "i + 0.5", str: "f'a{i}'"}.get(type(node.value))
            if text:
                shape = Shape("derived", guesswork=node.shape.guesswork) if node.shape else Shape("derived")
                return replaced(item, path, form(text).made_as(shape))
    return item


def long_texts(node: Node, size: int) -> Iterator[Node]:
    """Texts of this length, and texts with this many words and lines."""
    count, is_bytes = _count(node, size), isinstance(node.value, bytes)

    def piece(text: str) -> Node:
        return fixed(text.encode() if is_bytes else text)

    yield derived(node, Form("$0 * $1"), [piece("a"), count])
    if node.value.strip(piece("a").value):  # The text may have to keep its start or its end to be accepted.
        yield derived(node, Form("$0.ljust($1, $2)"), [literal(node.value), count, piece("a")])
        yield derived(node, Form("$0.rjust($1, $2)"), [literal(node.value), count, piece("1")])
    if not (node.shape and node.shape.bounds):
        for separator in " \n":
            yield derived(node, Form("$0.join([$1] * $2)"), [piece(separator), piece("a"), count])


def _long_histories(node: Node, size: int) -> Iterator[Node]:
    """A case or an object in which one method is called so many times before the steps that it has."""
    made, *steps = node.children
    methods = {step.value: step for step in steps if step.kind == "call" and step.value.role == "method"}
    owner = made.value.owner if made.kind == "call" else ""
    variable = snake_case(owner.rpartition(":")[2].rpartition(".")[2]) or "instance"
    for signature, step in methods.items():
        if signature.awaited or (signature.member.startswith("_") and signature.member != "__setitem__"):
            continue
        arguments: list[Node] = []
        labels, has_skipped = [], False
        for parameter, child in zip(signature.parameters, _numbered(step).children, strict=True):
            has_skipped |= child.kind == "omit" or parameter.variadic
            if child.kind != "omit" and not parameter.variadic:
                label = f"{parameter.name}=" if has_skipped or parameter.kind == "keyword" else ""
                labels.append(f"{label}${len(arguments) + 2}")
                arguments.append(child)
        loop = f"$it = $0\nfor i in $a($1): $it.{signature.member}({', '.join(labels)})"
        written = Form("$it", (RANGE,), loop, variable, mutable=True)
        bare = dataclasses.replace(made, slot=None)
        yield node.having([derived(made, written, [bare, _count(made, size), *arguments]), *steps])
