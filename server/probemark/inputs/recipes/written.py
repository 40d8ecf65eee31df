"""Inputs and expected values as people write them: checked and prepared here, run only in the sandbox."""

import ast
import dataclasses
import datetime as dt
import io
import re
import tokenize
from collections.abc import Iterable

from probemark.errors import UserError
from probemark.inputs.recipes.render import Input
from probemark.protocol.clock import clock_at
from probemark.protocol.observation import Observation
from probemark.source.setting_rules import is_code

# The lines in which a reported input says what the clock and the random numbers were.
ENTROPY = re.compile(r"^import random as entropy\nentropy\.seed\((\d{1,9})\)$\n?", re.MULTILINE)
CLOCK = re.compile(r"^# The clock reads (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) UTC\.$\n?", re.MULTILINE)
AS_REPR_PRINTS = {
    "nan": "from math import nan",
    "inf": "from math import inf",
    "Decimal": "from decimal import Decimal",
    "Fraction": "from fractions import Fraction",
    "datetime": "import datetime",
}


def checked(text: str, what: str, mode: str = "eval") -> str:
    """The text, trimmed, if it is one expression (`eval`) or statements (`exec`). `what` names it in the error."""
    text = text.replace("\r\n", "\n").strip()
    if not is_code(text if mode == "eval" else f"{text}\npass", mode):
        wanted = "one Python expression" if mode == "eval" else "Python statements"
        raise UserError(f"{what} must be {wanted}, and {text!r} is not. Correct it and try again.")
    return text


def typed_input(setup: str, call: str) -> Input:
    """An input as a user typed it. Statements in front of the call go to the end of the setup."""
    setup, call = checked(setup, "The setup", "exec"), call.replace("\r\n", "\n").strip()
    if not is_code(call, "eval") and is_code(f"{call}\npass", "exec") and (body := ast.parse(call).body):
        if not isinstance(body[-1], ast.Expr):
            raise UserError(f"{call!r} does not end in a call. End it with the expression whose result counts.")
        *statements, call = (ast.get_source_segment(call, node) or "" for node in body)
        setup = "\n".join(filter(None, [setup, *statements]))
        call = call if is_code(call, "eval") else ast.unparse(body[-1])
    return as_input(setup, checked(call, "The call"))


def as_input(setup: str, call: str) -> Input:
    """An input from its text. Every variable that the setup assigns is watched."""
    assigned = (node for node in ast.parse(setup).body if isinstance(node, ast.Assign | ast.AnnAssign))
    names = (item for node in assigned for item in ast.walk(node) if isinstance(item, ast.Name))
    watch = dict.fromkeys(item.id for item in names if isinstance(item.ctx, ast.Store))
    return Input(setup, call, tuple(watch), _seed(setup))


def example_input(example: str) -> Input:
    """An input from a user's example, such as `word = 'a'; f(word)`. Its last expression is the call."""
    *before, last = ast.parse(example).body
    setup, call = (before, ast.unparse(last)) if isinstance(last, ast.Expr) else ([*before, last], "None")
    return as_input("\n".join(map(ast.unparse, setup)), call)


def with_surroundings(given: Input, observation: Observation) -> Input:
    """The input with lines that say what the clock and the random numbers were, if the call used them."""
    lines = []
    if set(observation.draws) - {"urandom"}:
        lines += ["import random as entropy", f"entropy.seed({given.seed})"]
    if observation.read_clock:
        moment = dt.datetime.fromtimestamp(clock_at(given.seed), dt.UTC)
        lines.append(f"# The clock reads {moment:%Y-%m-%d %H:%M:%S} UTC.")
    return dataclasses.replace(given, setup="\n".join(filter(None, [*lines, given.setup])))


def expectation_input(given: Input, expression: str) -> Input:
    """An input that evaluates an expected value, after the same setup."""
    setup = "\n".join([given.setup, *imports_for(expression)])
    return dataclasses.replace(given, setup=setup, call=expression, watch=())


def imports_for(expression: str) -> list[str]:
    """The import statements that a value needs when it is written as `repr` prints it."""
    nodes = list(ast.walk(ast.parse(expression, mode="eval")))
    imports = dict(AS_REPR_PRINTS)
    if any(isinstance(node, ast.Call) and getattr(node.func, "id", "") == "datetime" for node in nodes):
        imports["datetime"] = "from datetime import datetime"
    return sorted({imports[node.id] for node in nodes if isinstance(node, ast.Name) and node.id in imports})


def is_among(given: Input, reported: Iterable[tuple[str, str]]) -> bool:
    """Whether an input is one of these reported setups and calls.

    A report may have added the surroundings, or a step that shows the difference: `f(1)` became `f(1).total()`.
    """
    whole = f"{given.setup}\n{given.call}".lstrip()
    for setup, call in reported:
        bare = CLOCK.sub("", ENTROPY.sub("", setup)).strip()
        extended = call.removeprefix(given.call)[:1] in (".", "[", "(") or f"({given.call})" in call
        is_same = bare == whole or (bare == given.setup and (call == given.call or (given.call in call and extended)))
        if is_same and (bare == setup or _seed(setup) == given.seed):
            return True
    return False


def by_position(call: str, parameters: list[str]) -> str:
    """A call in one spelling for all: the arguments that could do without their names lose them."""
    try:
        node = ast.parse(call, mode="eval").body
    except (SyntaxError, ValueError, RecursionError):
        return call
    if not isinstance(node, ast.Call) or any(isinstance(item, ast.Starred) for item in node.args):
        return call
    while node.keywords and [node.keywords[0].arg] == parameters[len(node.args) : len(node.args) + 1]:
        node.args.append(node.keywords.pop(0).value)
    return ast.unparse(node)


def renamed(code: str, old: str, new: str) -> str:
    """The code with one target's dotted name replaced by another's. Strings and comments stay as they are."""
    old_parts, new_parts = old.split("."), new.split(".")
    names = {(False, old_parts[0]): new_parts[0]} if len(old_parts) > 1 else {(False, old): new}
    names |= {(True, before): after for before, after in zip(old_parts[1:], new_parts[1:], strict=False)}
    lines, tokens = code.split("\n"), list(tokenize.generate_tokens(io.StringIO(code).readline))
    for index, token in reversed(list(enumerate(tokens))):
        is_member = index > 0 and tokens[index - 1].string == "."
        if token.type == tokenize.NAME and (name := names.get((is_member, token.string))):
            line = lines[token.start[0] - 1]
            lines[token.start[0] - 1] = line[: token.start[1]] + name + line[token.end[1] :]
    return "\n".join(lines)


def _seed(setup: str) -> int:
    """The seed that the lines of `with_surroundings` stand for. They are part of a stored witness's format."""
    if found := ENTROPY.search(setup):
        return int(found[1])
    try:
        moment = dt.datetime.fromisoformat(found[1] + "Z") if (found := CLOCK.search(setup)) else None
    except ValueError:
        return 0
    return round((moment.timestamp() - clock_at(0)) / (clock_at(1) - clock_at(0))) if moment else 0
