"""The things that callers do with a result: enter it, send to it, cancel it, compare it, print it, ask again."""

import ast

from probemark.analysis.edits import OLD
from probemark.analysis.graph import Symbol
from probemark.inputs.inference.codebase import Codebase
from probemark.inputs.recipes.recipe import Form, Name, Signature
from probemark.inputs.recipes.render import USE_REMARK
from probemark.protocol.observation import Ability
from probemark.source.outline import is_private
from probemark.source.syntax import dotted_name

# They give a class no behavior that `isinstance` is asked about.
MARKER_BASES = frozenset({"object", "ABC", "Generic", "Protocol", "NamedTuple", "TypedDict", "Enum"})
MOST_FIELDS = 12


def _helper(name: str, parameter: str, *body: str, names: tuple[Name, ...] = (), keyword: str = "def") -> Form:
    """A use that hands the result to a function which the setup defines. A summary shows only its name."""
    return Form("$it($0)", names, "\n    ".join([f"{keyword} $it({parameter}):{USE_REMARK}", *body]), name)


def _with_module(expression: str, module: str) -> Form:
    return Form(expression, (Name(module, ""),))


USES: dict[Ability, list[Form]] = {
    "repeat": [Form("[$0, $0]")],
    # The clock moves only while everything waits, so this cancels at a real wait and nowhere else.
    "coroutine": [_with_module("$a.wait_for($0, 0.001)", "asyncio")],
    "iterator": [Form("next($0, None)"), Form("[next($0, None), next($0, None)]")],
    "generator": [
        _helper("next_then_close", "items", "next(items, None)", "items.close()"),
        _helper("with_return_value", "items", "yield (yield from items)"),
    ],
    "async-generator": [
        _helper(
            "next_then_close",
            "items",
            "async for item in items:",
            "    break",
            "await items.aclose()",
            keyword="async def",
        )
    ],
    "context": [
        _helper("enter_then_leave", "manager", "with manager as value:", "    return value"),
        _helper("enter_then_raise", "manager", "with manager:", "    raise ValueError"),
        _helper("enter_then_interrupt", "manager", "with manager:", "    raise KeyboardInterrupt"),
        Form("$it.enter_context($0)", (Name("contextlib", "ExitStack"),), "$it = $a()", "stack"),
    ],
    "async-context": [
        _helper("enter_then_leave", "manager", "async with manager as value:", "    return value", keyword="async def"),
        _helper("enter_then_raise", "manager", "async with manager:", "    raise ValueError", keyword="async def"),
    ],
}
# Only for a class that is the target. `$1` is a second object.
OBJECT_USES: dict[Ability, list[Form]] = {
    "object": [Form("$0 == $0"), Form("$0 == $1"), Form("bool($0)"), _with_module("$a.deepcopy($0)", "copy")],
    "hash": [Form("len({$0, $0, $1})")],
    "order": [Form("$0 < $1"), Form("$0 >= $1")],
    "print": [Form("str($0)"), Form("repr($0)")],
    "dataclass": [_with_module("$a.asdict($0)", "dataclasses")],
    "model": [
        Form("$0.model_dump()"), Form("$0.model_dump(by_alias=True)"), Form("$0.model_dump_json()"),
        Form("$0.model_dump(exclude_unset=True)"),
    ],
    "model-v1": [Form("$0.dict()"), Form("$0.dict(by_alias=True)"), Form("$0.json()")],
}  # fmt: skip
LATER = _with_module("[$0, $a.sleep(1), $0]", "time")
SENDING = _helper(
    "next_then_send_three", "items", "return [next(items), items.send(2), items.send(3), items.send('a')]"
)
SENDING_ONCE = _helper("next_then_send_2", "items", "return [next(items), items.send(2)]")
ENUM_USES = (
    "[str(member) for member in $a]",
    "[format(member) for member in $a]",
    "[member == member.value for member in $a]",
    "list($a.__members__)",
)


def reading_on(items: int) -> Form:
    """Takes so many items of an iterator, and tells their number and the last few."""
    names = (Name("itertools", "islice"),)
    return _helper(
        "count_and_last_three",
        "items",
        f"items = list($a(items, {items}))",
        "return len(items), items[-3:]",
        names=names,
    )


def takes_sent_values(code: Codebase) -> bool:
    """Whether the target uses what its `yield` gives. Otherwise sending is an accident of how it is written."""
    nodes = list(ast.walk(code.subject[1].node)) if code.subject else []
    unused = {node.value for node in nodes if isinstance(node, ast.Expr)}
    return any(isinstance(node, ast.Yield) and node not in unused for node in nodes)


def declared_uses(code: Codebase, target: Signature, symbol: Symbol) -> list[Form]:
    """The uses that the baseline's declaration of a class invites: of its bases, its fields and its variables."""
    if target.role == "enum":
        return [Form(expression, (target.name,)) for expression in ENUM_USES]
    info, unit = code.class_info(target.owner) if target.role == "class" else None, code.graph.definition(symbol)
    if info is None or unit is None or unit.kind != "class":
        return []
    bases = [chain[-1] for base in unit.node.bases if (chain := dotted_name(base)) and chain[-1] not in MARKER_BASES]
    variables = (item for item in code.graph.members(symbol) if code.graph.kind(item) == "variable")
    edited = [item.member for item in variables if code.edits.is_edited(OLD, item) and item.member != "model_config"]
    fields = [name for name in info.fields if not is_private(name)][:MOST_FIELDS]
    return [
        *(Form(f"{base!r} in [cls.__name__ for cls in type($0).__mro__]") for base in bases if not is_private(base)),
        *(Form(f"getattr($0, {name!r}, None)") for name in edited if not name.startswith("_")),
        *(_helper(f"assign_to_{name}", "item", f"item.{name} = item.{name}", "return item") for name in fields),
    ]
