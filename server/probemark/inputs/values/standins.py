"""Stand-ins for the callables and collaborators that a target is handed."""

from __future__ import annotations

from collections.abc import Sequence

from probemark.inputs.recipes.recipe import Form, Name, Node, form

ANY_ARGUMENTS = "*args, **kwargs"
UNRELATED_ERRORS = tuple(Name("builtins", name) for name in ("RuntimeError", "ValueError", "KeyError", "OSError"))
# By the number of arguments; `$0` is a value like those that the target handles.
PREDICATES = {
    1: ("lambda x: x == $0", "lambda x: x != $0", "lambda x: bool(x)", "lambda x: x > $0", "lambda x: x % 2 == 0"),
    2: ("lambda x, y: x == y", "lambda x, y: x < y", "lambda x, y: x != y"),
}
TRANSFORMS = {
    1: ("lambda x: x", "lambda x: x", "lambda x: str(x)", "lambda x: x * 2", "lambda x: -x",
        "lambda x: x % 2", "lambda x: int(x)", "lambda x: len(x)"),
    2: ("lambda x, y: x + y", "lambda x, y: x", "lambda x, y: y", "lambda x, y: (x, y)"),
    3: ("lambda x, y, z: (y, z)", "lambda x, y, z: z"),
}  # fmt: skip
_CALLS = Node("form", Form("$it", (), "$it = []", "calls", mutable=True))


def returning(result: Node, awaited: bool, name: str) -> Node:
    if awaited:
        return Node("form", Form("$it", (), f"async def $it({ANY_ARGUMENTS}):\n    return $0", name), (result,))
    return form(f"lambda {ANY_ARGUMENTS}: $0", result)


def recording(awaited: bool, name: str) -> Node:
    """For a callable whose result is not used: being called is all that it does."""
    record = "$0.append((*args, *sorted(kwargs.items())))"
    if awaited:
        return Node("form", Form("$it", (), f"async def $it({ANY_ARGUMENTS}):\n    {record}", name), (_CALLS,))
    return form(f"lambda {ANY_ARGUMENTS}: {record}", _CALLS)


def raising(error: Name, awaited: bool, name: str) -> Node:
    return Node("form", Form("$it", (error,), f"{'async ' * awaited}def $it({ANY_ARGUMENTS}):\n    raise $a()", name))


def namespace(names: Sequence[str], values: Sequence[Node]) -> Node:
    fields = ", ".join(f"{name}=${index}" for index, name in enumerate(names))
    return form(f"$a({fields})", *values, names=[Name("types", "SimpleNamespace")], mutable=True)


def subclass(base: Name, members: Sequence[tuple[str, bool]], values: Sequence[Node]) -> Node:
    """A concrete class: `members` holds each abstract name, and whether it is a method."""
    lines = [
        f"    {name} = " + (f"staticmethod(${i})" if method else f"${i}") for i, (name, method) in enumerate(members)
    ]
    statements = "\n".join(["class $it($a):", *(lines or ["    pass"])])
    return Node(
        "form", Form("$it", (base,), statements, "Some" + base.dotted.rpartition(".")[2].strip("_")), tuple(values)
    )


SAMPLE_CLASSES = (
    Node("form", Form("$it", (), "class $it:\n    size: int = 1\n    def grow(self): ...", "Sample")),
    Node("form", Form("$it", (Name("dataclasses", "dataclass"),), "@$a\nclass $it:\n    x: int = 0", "Record")),
)
