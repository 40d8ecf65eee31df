"""Stand-ins for the callables and collaborators that a target is handed. Addresses depend on their text."""

from collections.abc import Sequence

from probemark.inputs.recipes.recipe import Form, Name, Node, Shape, form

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
    """A callable that takes any arguments and returns `result`. If `awaited`, it is an `async def` called `name`."""
    if awaited:
        return Node("form", Form("$it", (), f"async def $it({ANY_ARGUMENTS}):\n    return $0", name), (result,))
    return form(f"lambda {ANY_ARGUMENTS}: $0", result)


def recording(awaited: bool, name: str) -> Node:
    """A callable that appends its arguments to a watched list, for code that does not use its result."""
    record = "$0.append((*args, *sorted(kwargs.items())))"
    if awaited:
        return Node("form", Form("$it", (), f"async def $it({ANY_ARGUMENTS}):\n    {record}", name), (_CALLS,))
    return form(f"lambda {ANY_ARGUMENTS}: {record}", _CALLS)


def counting(result: Node, awaited: bool, name: str) -> Node:
    """A callable that returns `result`, and notes in a watched list that it was called."""
    record = f"$0.append({name!r})"
    if awaited:
        statements = f"async def $it({ANY_ARGUMENTS}):\n    {record}\n    return $1"
        return Node("form", Form("$it", (), statements, name), (_CALLS, result))
    return form(f"lambda {ANY_ARGUMENTS}: {record} or ($1)", _CALLS, result)


def raising(error: Name, awaited: bool, name: str) -> Node:
    """A callable that takes any arguments and raises `error`."""
    keyword = "async def" if awaited else "def"
    return Node("form", Form("$it", (error,), f"{keyword} $it({ANY_ARGUMENTS}):\n    raise $a()", name))


def namespace(names: Sequence[str], values: Sequence[Node]) -> Node:
    """A `SimpleNamespace` with these attributes."""
    fields = ", ".join(f"{name}=${index}" for index, name in enumerate(names))
    return form(f"$a({fields})", *values, names=[Name("types", "SimpleNamespace")], mutable=True)


def subclass(base: Name, members: dict[str, Shape], values: Sequence[Node]) -> Node:
    """A concrete subclass of `base`, with one of `values` for each of its abstract `members`."""
    lines = []
    for index, (name, shape) in enumerate(members.items()):
        lines.append(f"    {name} = staticmethod(${index})" if shape.kind == "callable" else f"    {name} = ${index}")
    statements = "\n".join(["class $it($a):", *(lines or ["    pass"])])
    title = "Some" + base.dotted.rpartition(".")[2].strip("_")
    return Node("form", Form("$it", (base,), statements, title), tuple(values))


SAMPLE_CLASSES = (
    Node("form", Form("$it", (), "class $it:\n    size: int = 1\n    def grow(self): ...", "Sample")),
    Node("form", Form("$it", (Name("dataclasses", "dataclass"),), "@$a\nclass $it:\n    x: int = 0", "Record")),
)
