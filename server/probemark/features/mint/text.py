"""Python source as lines: parsed, cut into statements, indented anew, and edited."""

import ast
import difflib
import re
import warnings
from dataclasses import dataclass
from typing import Any

from probemark.errors import UserError
from probemark.protocol.sites import FUNCTIONS
from probemark.source.syntax import LARGEST_SOURCE
from probemark.source.text_files import BOM, LINE_END

DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


@dataclass(frozen=True)
class LineEdit:
    """`text` takes the place of lines `start` to `end`. They count from 0, and `end` itself stays.

    `text` has the file's own line ends. `end` may be the number of lines, which stands for the end of the file.
    """

    start: int
    end: int
    text: str


class Text:
    def __init__(self, text: str, what: str = "The file") -> None:
        plain = LINE_END.sub("\n", text.removeprefix(BOM))
        if len(plain) > LARGEST_SOURCE:
            raise UserError(f"{what} is larger than {LARGEST_SOURCE >> 20} MB. Split it.")
        try:
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse(plain)
        except SyntaxError as error:
            where = f" (line {error.lineno})" if error.lineno else ""
            raise UserError(f"{what} does not parse: {error.msg}{where}. Correct that first.") from None
        except (ValueError, RecursionError, MemoryError) as error:
            raise UserError(f"{what} does not parse: {error}. Correct that first.") from None
        self.lines = plain.removesuffix("\n").split("\n") if plain else []
        self._in_strings = {
            index
            for node in ast.walk(self.tree)
            if isinstance(node, ast.Constant | ast.JoinedStr)
            for index in range(node.lineno, node.end_lineno or 0)
        }
        blocks = (node for node in ast.walk(self.tree) if isinstance(node, DEFINITIONS))
        steps = (self.indent_of(node.body[0]).removeprefix(self.indent_of(node)) for node in blocks)
        self.step = next(filter(None, steps), "    ")  # One level of indentation.

    def find(self, name: str) -> Any:
        """The definition of `f` or `Class.f`, or None."""
        node: Any = self.tree
        for part in name.split("."):
            found = (item for item in reversed(node.body) if isinstance(item, DEFINITIONS) and item.name == part)
            if (node := next(found, None)) is None:
                break
        return node

    def start_of(self, node: Any) -> int:
        """The index of its first line, with decorators and the comments right above it."""
        start: int = min(item.lineno for item in (node, *getattr(node, "decorator_list", ()))) - 1
        while not self.before(node).strip() and start and start - 1 not in self._in_strings:
            if not self.lines[start - 1].lstrip().startswith("#"):
                break
            start -= 1
        return start

    def indent_of(self, node: Any) -> str:
        line = self.lines[node.lineno - 1]
        return str(line[: len(line) - len(line.lstrip(" \t"))])

    def before(self, node: Any) -> str:
        """What is in front of it on its line."""
        return str(self.lines[node.lineno - 1].encode()[: node.col_offset].decode())

    def block(self, statements: list[Any], indent: str, step: str) -> list[str]:
        """Neighbouring statements with their comments, indented for another place. Strings stay as they are."""
        if self.before(statements[0]).strip():
            unparsed = Text("\n".join(map(ast.unparse, statements)))
            return unparsed.block(unparsed.tree.body, indent, step)
        base, found = len(self.indent_of(statements[0])), []
        for index in range(self.start_of(statements[0]), statements[-1].end_lineno):
            line = self.lines[index]
            if index not in self._in_strings:
                words = line.lstrip(" \t")
                levels, rest = divmod(max(len(line) - len(words) - base, 0), len(self.step))
                line = indent + step * levels + " " * rest + words if words else ""
            found.append(line)
        return found


def edits_between(text: str, wanted: list[str]) -> list[LineEdit]:
    """The edits that give the text the `wanted` lines, which have no ends. Lines that stay keep theirs."""
    end = found[0] if (found := LINE_END.search(text)) else "\n"
    lines = LINE.findall(text.removeprefix(BOM))
    old = [line.rstrip("\r\n") for line in lines]
    if old and old[-1] == lines[-1] and old[-1:] != wanted[-1:]:
        old[-1] += "\n"  # It has no line end, and now needs one.
    changes = difflib.SequenceMatcher(None, old, wanted).get_opcodes()
    return [
        LineEdit(start, stop, "".join(line + end for line in wanted[first:last]))
        for tag, start, stop, first, last in changes
        if tag != "equal"
    ]


def apply_edits(text: str, edits: list[LineEdit]) -> str:
    lines = LINE.findall(text.removeprefix(BOM))
    for edit in reversed(edits):
        lines[edit.start : edit.end] = [edit.text]
    return (BOM if text.startswith(BOM) else "") + "".join(lines)
