"""The arguments that an `argparse` or `optparse` parser is given in the code."""

import ast
from dataclasses import dataclass, field
from typing import Any

from probemark.inputs.values.source_constants import fold

TAKES_NO_VALUE = frozenset(
    {"store_true", "store_false", "store_const", "append_const", "count", "BooleanOptionalAction"}
)


@dataclass(frozen=True)
class Option:
    flags: tuple[str, ...]  # Empty for a positional argument.
    counts: tuple[int, ...]  # The numbers of values that it may take.
    values: tuple[str, ...]  # Its choices, or else values that suit its type.
    is_required: bool
    parser: str  # The variable that holds the parser that it was added to.


@dataclass
class CommandLine:
    options: list[Option] = field(default_factory=list)
    commands: dict[str, str] = field(default_factory=dict)  # Each subcommand, and the variable that holds its parser.

    def read(self, node: ast.AST) -> None:
        """Notes the option or the subcommand that this node adds to a parser, if it adds one."""
        match node:
            case ast.Call(ast.Attribute(parser, "add_argument" | "add_option"), [_, *_]):
                if (option := _option(node, ast.unparse(parser))) not in self.options:
                    self.options.append(option)
            case ast.Assign([variable], ast.Call(ast.Attribute(_, "add_parser"), [ast.Constant(str(name)), *_])):
                self.commands[name] = ast.unparse(variable)
            case ast.Call(ast.Attribute(_, "add_parser"), [ast.Constant(str(name)), *_]):
                self.commands.setdefault(name, "")


def _option(call: ast.Call, parser: str) -> Option:
    given: dict[str | None, Any] = {item.arg: item.value for item in call.keywords}
    words = {name: ast.unparse(value).strip("'").rpartition(".")[2] for name, value in given.items()}
    flags = tuple(text for text in map(fold, call.args) if isinstance(text, str) and text.startswith("-"))
    nargs = words.get("nargs", "1")
    counts = (int(nargs),) if nargs.isdecimal() else {"?": (0, 1), "+": (1, 2)}.get(nargs, (0, 1, 2))
    choices = [fold(item) for item in getattr(given.get("choices"), "elts", ())]
    suitable = {"int": ("1", "0", "25"), "float": ("1", "0.5")}.get(words.get("type", ""), ("a", "1", "b.txt"))
    return Option(
        flags,
        (0,) if words.get("action") in TAKES_NO_VALUE else counts,
        tuple(str(choice) for choice in choices if choice is not None) or suitable,
        not flags or words.get("required") == "True",
        parser,
    )
