"""Makes a stand-in fail: always, or only the first few times that it is called."""

from collections.abc import Iterator

from probemark import tuning
from probemark.inputs.aiming.places import places
from probemark.inputs.generation.builder import Builder
from probemark.inputs.recipes.derived import derived
from probemark.inputs.recipes.recipe import Form, Name, Node, Shape, form, replaced

ARGUMENTS_OF_ERRORS = {
    "UnicodeDecodeError": "'utf-8', b'\\xff', 0, 1, 'invalid start byte'",
    "UnicodeEncodeError": "'ascii', 'é', 0, 1, 'ordinal not in range(128)'",
    "ExceptionGroup": "'failed', [RuntimeError()]",
}


def with_failures(case: Node, builder: Builder) -> Iterator[Node]:
    """Cases in which one callable raises an exception that the code catches, at each call or at its first ones."""
    clues = builder.catalog.clues
    callables = [(path, node) for path, node in places(case) if node.shape and node.shape.kind == "callable"]
    if not callables:
        return
    errors = list(filter(None, (_error(name, builder) for name in clues.errors[: tuning.MOST_AIMED_ERRORS])))
    attempts = (int(number) + step for number in clues.numbers[: tuning.MOST_SIZES] for step in (0, -1))
    counts = dict.fromkeys([*(count for count in attempts if 0 < count <= tuning.MOST_FAILURES), 1, 2, 3])
    for count in (None, *counts):
        for path, node in callables[: tuning.MOST_AIMED_PLACES]:
            for error in errors:
                yield replaced(case, path, _failing(node, error, count))


def _error(name: Name, builder: Builder) -> Node | None:
    """An instance of this exception. None if the baseline has no such class."""
    if name.module == "builtins":
        return form(f"$a({ARGUMENTS_OF_ERRORS.get(name.dotted, '')})", names=[name])
    info = builder.catalog.code.class_info(f"{name.module}:{name.dotted}")
    builder.begin()
    return builder.call(info.constructor, depth=3) if info and info.reachable else None


def _failing(original: Node, error: Node, count: int | None) -> Node:
    """A callable that raises `error` so many times, or else always, and after that does what `original` does."""
    result = original.shape.of[0] if original.shape and original.shape.of else None
    is_awaited = result is not None and result.kind == "awaitable"
    header = f"{'async def' if is_awaited else 'def'} $it(*args, **kwargs):"
    topic = original.slot.topic if original.slot else ""
    name = topic if topic.isidentifier() else "function"
    if count is None:
        return derived(original, Form("$it", (), f"{header}\n    raise $0", name), [error])
    times = Node("literal", count, (), Shape("int", bounds=(("ge", 1), ("le", count))))
    failures = Node("form", Form("$it", (), "$it = [$0] * $1", "failures"), (error, times))
    lines = [header, "    if $0: raise $0.pop()", f"    return {'await ' if is_awaited else ''}($1)(*args, **kwargs)"]
    return derived(original, Form("$it", (), "\n".join(lines), name), [failures, original.placed(None)])
