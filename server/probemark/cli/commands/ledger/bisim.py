"""`witness add` as bisim spells it: `--input`, `--init` and `--calls`, with literals in JSON or in Python."""

import ast
import contextlib
import json
from argparse import Namespace
from collections.abc import Callable
from typing import Any

from probemark.errors import UserError
from probemark.ledger.bisim import sequence_input


def spelled_inputs(arguments: Namespace, target: str, is_attribute: Callable[[str], bool]) -> list[tuple[str, str]]:
    """The setups and calls that the flags stand for. `--run` pins every step of a sequence, so it gets one for each."""
    given = _arguments(_literal(arguments.input or "[]", "--input"), "--input")
    owner, _, member = target.partition(".")
    if not (member or arguments.init or arguments.calls):
        return [("", f"{target}({', '.join(given)})")]
    made, steps = _arguments(_literal(arguments.init or "[]", "--init"), "--init"), []
    calls = _literal(arguments.calls or "[]", "--calls")
    for step in calls if isinstance(calls, list | tuple) else [calls]:
        match step:
            case [str(name), values] if name.isidentifier():
                steps.append((name, _arguments(values, "--calls")))
            case _:
                raise UserError(f"""--calls must be a list such as '[["push", [1]], ["pop", []]]', not {step!r}.""")
    if member and (arguments.input or not steps):
        steps.append((member, given))
    ends = range(1, len(steps) + 1) if arguments.run and steps else [len(steps)]
    return [sequence_input(owner, made, steps[:end], is_attribute, []) for end in ends]


def spelled_value(text: str) -> str:
    """The Python for a literal such as JSON's `null`. What is no literal is left as the expression that it may be."""
    with contextlib.suppress(UserError):
        return _python(_literal(text, "--expect"))
    return text


def _literal(text: str, flag: str) -> Any:
    for read in (json.loads, ast.literal_eval):
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return read(text)
    raise UserError(
        f"{flag} must be a literal in JSON or Python, and {text!r:.200} is not. --call takes any expression."
    )


def _arguments(values: Any, flag: str) -> list[str]:
    if not isinstance(values, list | tuple):
        raise UserError(f"{flag} takes arguments as a list, such as '[1, 2]', and {values!r:.200} is not one.")
    return list(map(_python, values))


def _python(value: Any) -> str:
    """The value as a Python expression. Unlike `repr`, it does not write `nan` and `inf` as names."""

    class Spelled(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> Any:
            return ast.parse(f"float({node.id!r})", mode="eval").body if node.id in ("nan", "inf") else node

    return ast.unparse(Spelled().visit(ast.parse(repr(value), mode="eval")))
