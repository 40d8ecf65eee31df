"""Reads `FILE.c:FUNCTION`. Comments, `#include` and plain `#define` are handled here, so no compiler is needed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pycparser import c_ast, c_generator, c_parser  # type: ignore[import-untyped]

from probemark.errors import UserError
from probemark.features.prove.c.expressions import Named
from probemark.features.prove.c.functions import Unit, python_name
from probemark.features.prove.c.integer_types import FIXED, Untranslatable
from probemark.source.settings import text_encoding
from probemark.source.text_files import BOM

INT_WIDTH = 32
LARGEST = 1 << 20
COMMENT_OR_TEXT = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)
WORD_OR_TEXT = re.compile(r"""\w+|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""")
HEADERS = "".join(f"typedef int {name};" for name in FIXED if name != "_Bool")


@dataclass(frozen=True)
class Translation:
    file: str
    name: str
    line: int
    unsupported: str = ""  # The construct that stopped it.
    python: str = ""
    parameter_types: tuple[str, ...] = ()
    parameter_names: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()  # As the user wrote them.
    conditions: tuple[str, ...] = ()  # The same in Python, and the ranges of the parameters.

    @property
    def python_name(self) -> str:
        return python_name(self.name)


def translate_target(text: str, width: int, assumptions: Sequence[str] = ()) -> Translation:
    file, _, name = text.rpartition(":")
    try:
        content = Path(file).expanduser().read_bytes()
    except OSError as error:
        raise UserError(f"{file} cannot be read: {error.strerror}. Give a path from {Path.cwd()}.") from None
    if len(content) > LARGEST:
        raise UserError(f"{file} is over 1 MB. Copy the function and its helpers into a file of their own.")
    return translate(
        content.decode(text_encoding(content), "replace").removeprefix(BOM), file, name, width, assumptions
    )


def translate(source: str, file: str, name: str, width: int, assumptions: Sequence[str] = ()) -> Translation:
    line, macros = 1, dict[str, str]()
    try:
        tree = _parse(_preprocessed(source, macros), file)
        unit = Unit(tree, width)
        if name not in unit.functions:
            raise UserError(f"{file} has no function {name!r}. It has: {', '.join(unit.functions) or 'none'}.")
        line, parameters = unit.functions[name].coord.line, unit.parameters(name)
        stated = _take_assumptions(unit.functions[name].body)
        unit.callee(name)
        names = dict(zip(parameters, unit.parameter_names[name], strict=True))
        conditions = [f"{kind.low} <= {names[item]} <= {kind.high}" for item, kind in parameters.items()]
        expressions = unit.expressions()
        expressions.locals.update({item: Named(names[item], kind) for item, kind in parameters.items()})
        given = [_condition(_expanded(text, macros)) for text in assumptions]
        conditions += map(expressions.test, [*stated, *given])
        python = unit.python
        compile(python, file, "exec")
    except Untranslatable as construct:
        return Translation(file, name, line, f"{construct} in {file}")
    except (RecursionError, SyntaxError, MemoryError):
        return Translation(file, name, line, f"code that is nested as deeply as in {file}")
    kinds = tuple(kind.name for kind in parameters.values())
    words = (*map(c_generator.CGenerator().visit, stated), *assumptions)
    return Translation(file, name, line, "", python, kinds, tuple(names.values()), words, tuple(conditions))


def _take_assumptions(body: Any) -> list[Any]:
    """The conditions of the `assume(...)` calls that a function begins with."""
    found, statements = list[Any](), body.block_items or []
    while statements and isinstance(call := statements[0], c_ast.FuncCall):
        if getattr(call.name, "name", "") != "assume" or len(list(call.args or ())) != 1:
            break
        found += statements.pop(0).args
    return found


def _parse(text: str, file: str) -> Any:
    try:
        tree = c_parser.CParser().parse(HEADERS + text, "")
    except c_parser.ParseError as error:
        raise UserError(f"{file}{error}. Correct it, or copy the function into a file that needs no header.") from None
    del tree.ext[: HEADERS.count(";")]
    return tree


def _condition(text: str) -> Any:
    try:
        (declaration,) = c_parser.CParser().parse(f"{HEADERS} int holds = ({text});").ext[HEADERS.count(";") :]
    except (c_parser.ParseError, ValueError):
        raise UserError(f"--assume must be one C expression here, and {text!r} is not. Correct it.") from None
    return declaration.init


def _preprocessed(source: str, macros: dict[str, str]) -> str:
    """Lines keep their numbers, but for those after a line that ends in a backslash."""
    source = re.sub(r"\r\n?", "\n", source).replace("\\\n", "")
    source = COMMENT_OR_TEXT.sub(lambda it: " " + "\n" * it[0].count("\n") if it[0][0] == "/" else it[0], source)
    lines = []
    for line in source.replace("\f", " ").split("\n"):
        if found := re.fullmatch(r"\s*#\s*define\s+(\w+)(\s.*|)", line):
            macros[found[1]] = found[2]
        elif (directive := re.match(r"\s*#", line)) and not re.match(r"\s*#\s*(include\s*<|pragma\s+once)", line):
            raise Untranslatable(f"the directive `{line[directive.end() - 1 :][:40].strip()}`")
        lines.append("" if line.lstrip().startswith("#") else _expanded(line, macros))
    return "\n".join(lines)


def _expanded(text: str, macros: dict[str, str]) -> str:
    def expand(word: re.Match[str]) -> str:
        if word[0] not in macros:
            return word[0]
        body = _expanded(macros[word[0]], {name: body for name, body in macros.items() if name != word[0]})
        if len(body) > 10_000:
            raise Untranslatable(f"the macro `{word[0]}`, which is so long")
        return f" {body} "

    return WORD_OR_TEXT.sub(expand, text)
