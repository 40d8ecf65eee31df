"""Reads `FILE.c:FUNCTION`. Comments, `#include` and plain `#define` are handled here, so no compiler is needed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pycparser import c_ast, c_generator, c_parser  # type: ignore[import-untyped]

from probemark.errors import UserError
from probemark.features.prove.c.expressions import TypedCode
from probemark.features.prove.c.functions import CFile, python_name
from probemark.features.prove.c.integer_types import FIXED_WIDTH, Untranslatable
from probemark.source.settings import text_encoding
from probemark.source.text_files import BOM

INT_WIDTH = 32
LARGEST_FILE = 1 << 20
COMMENT_OR_TEXT = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)
WORD_OR_TEXT = re.compile(r"""\w+|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""")
HEADERS = "".join(f"typedef int {name};" for name in FIXED_WIDTH if name != "_Bool")


@dataclass(frozen=True)
class Translation:
    """A C function as a Python module, or the construct that prevented the translation."""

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
    """Reads and translates the function that `FILE.c:FUNCTION` names, with an `int` of `width` bits."""
    file, _, name = text.rpartition(":")
    try:
        content = Path(file).expanduser().read_bytes()
    except OSError as error:
        raise UserError(f"{file} cannot be read: {error.strerror}. Give a path from {Path.cwd()}.") from None
    if len(content) > LARGEST_FILE:
        raise UserError(f"{file} is over 1 MB. Copy the function and its helpers into a file of their own.")
    source = content.decode(text_encoding(content), "replace").removeprefix(BOM)
    return translate(source, file, name, width, assumptions)


def translate(source: str, file: str, name: str, width: int, assumptions: Sequence[str] = ()) -> Translation:
    """Translates the named function of this C source, with what it uses and with its assumptions."""
    line, macros = 1, dict[str, str]()
    try:
        tree = _parse(_preprocessed(source, macros), file)
        c_file = CFile(tree, width)
        if name not in c_file.functions:
            raise UserError(f"{file} has no function {name!r}. It has: {', '.join(c_file.functions) or 'none'}.")
        line, parameters = c_file.functions[name].coord.line, c_file.parameters(name)
        stated = _take_assumptions(c_file.functions[name].body)
        c_file.callee(name)
        names = dict(zip(parameters, c_file.parameter_names[name], strict=True))
        conditions = [f"{ctype.low} <= {names[item]} <= {ctype.high}" for item, ctype in parameters.items()]
        expressions = c_file.expressions()
        expressions.locals.update({item: TypedCode(names[item], ctype) for item, ctype in parameters.items()})
        given = [_parse_condition(_with_macros_expanded(text, macros)) for text in assumptions]
        conditions += map(expressions.test, [*stated, *given])
        python = c_file.python
        compile(python, file, "exec")
    except Untranslatable as construct:
        return Translation(file, name, line, f"{construct} in {file}")
    except (RecursionError, SyntaxError, MemoryError):
        return Translation(file, name, line, f"code that is nested as deeply as in {file}")
    types = tuple(ctype.name for ctype in parameters.values())
    words = (*map(c_generator.CGenerator().visit, stated), *assumptions)
    return Translation(file, name, line, "", python, types, tuple(names.values()), words, tuple(conditions))


def _take_assumptions(body: Any) -> list[Any]:
    """Removes the `assume(...)` calls that a function begins with, and returns their conditions."""
    found, statements = list[Any](), body.block_items or []
    while statements and isinstance(call := statements[0], c_ast.FuncCall):
        if getattr(call.name, "name", "") != "assume" or len(list(call.args or ())) != 1:
            break
        found += statements.pop(0).args
    return found


def _parse(text: str, file: str) -> Any:
    """The syntax tree of preprocessed C, which may use the types of `<stdint.h>` without defining them."""
    try:
        tree = c_parser.CParser().parse(HEADERS + text, "")
    except c_parser.ParseError as error:
        raise UserError(f"{file}{error}. Correct it, or copy the function into a file that needs no header.") from None
    del tree.ext[: HEADERS.count(";")]
    return tree


def _parse_condition(text: str) -> Any:
    try:
        (declaration,) = c_parser.CParser().parse(f"{HEADERS} int holds = ({text});").ext[HEADERS.count(";") :]
    except (c_parser.ParseError, ValueError):
        raise UserError(f"--assume must be one C expression here, and {text!r} is not. Correct it.") from None
    return declaration.init


def _preprocessed(source: str, macros: dict[str, str]) -> str:
    """The source without comments and directives, and with its macros expanded. They are added to `macros`.

    Lines keep their numbers, but for those after a line that ends in a backslash.
    """
    source = re.sub(r"\r\n?", "\n", source).replace("\\\n", "")
    source = COMMENT_OR_TEXT.sub(lambda it: " " + "\n" * it[0].count("\n") if it[0][0] == "/" else it[0], source)
    lines = []
    for line in source.replace("\f", " ").split("\n"):
        if found := re.fullmatch(r"\s*#\s*define\s+(\w+)(\s.*|)", line):
            macros[found[1]] = found[2]
        elif (directive := re.match(r"\s*#", line)) and not re.match(r"\s*#\s*(include\s*<|pragma\s+once)", line):
            raise Untranslatable(f"the directive `{line[directive.end() - 1 :][:40].strip()}`")
        lines.append("" if line.lstrip().startswith("#") else _with_macros_expanded(line, macros))
    return "\n".join(lines)


def _with_macros_expanded(text: str, macros: dict[str, str]) -> str:
    def expand(word: re.Match[str]) -> str:
        if word[0] not in macros:
            return word[0]
        body = _with_macros_expanded(macros[word[0]], {name: body for name, body in macros.items() if name != word[0]})
        if len(body) > 10_000:
            raise Untranslatable(f"the macro `{word[0]}`, which is so long")
        return f" {body} "

    return WORD_OR_TEXT.sub(expand, text)
