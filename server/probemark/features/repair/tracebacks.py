"""Reads a traceback as people paste it: from a terminal, a log, pytest, or another machine."""

import ast
import contextlib
import json
import re
from dataclasses import dataclass

from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.source.version import Version

LONGEST = 1 << 20
LONGEST_LINE = 20_000
COLOUR = re.compile(r"\x1b\[[\d;]*m")
JSON_TEXT = re.compile(r'(?<!\\)"(?:[^"\\\n]|\\.)*+"')
CHAIN = re.compile(r"During handling of the above exception|The above exception was the direct cause")
FRAME = re.compile(
    r'File "(?P<path>[^"\n]{1,500})", line (?P<line>\d{1,9}), in (?P<name>[\w<>]+)'
    r"|^(?P<short>\S[^\n]{0,500}?\.py):(?P<at>\d{1,9}): ?(?:in (?P<short_name>[\w<>]+)|(?P<error>\w*))$",
    re.MULTILINE,
)
CARETS = re.compile(r"(?:^|\s)(~*\^+~*)\s*$")
WELL_NAMED = re.compile(r"(?<!raise )\b([A-Z]\w*(?:Error|Exception|Iteration|Exit))\b(?:: (.*)|\s*$)")
ANY_NAME = re.compile(r"(?:\w+\.)*([A-Za-z_]\w*)(?:: (.*))?\s*")
PYTEST_ERROR = re.compile(r"^E +(?:\w+\.)*([A-Z]\w*)(?:: (.*))?$", re.MULTILINE)
NOT_A_TRACEBACK = "That is not a Python traceback. Paste all of it, down to the line that names the exception."


@dataclass(frozen=True)
class Crash:
    """A failure that is to be found again."""

    error: str
    text: str | None  # Its message, if that is known.
    # The project's functions that it passed, the innermost last. Without a line, it may be anywhere in the function.
    places: tuple[tuple[Symbol, int | None], ...]
    columns: tuple[int, int] | None = None  # Of what its carets mark on the last of those lines, as `ast` counts them.


def crash_at(version: Version, file: str, line: int, error: str) -> Crash:
    if problem := version.syntax_error(file):
        raise UserError(problem.explain(file))
    symbol = _function_at(version, file, line)
    if symbol is None:
        raise UserError(f"Line {line} of {file} is in no function. Give the line that the traceback ends on.")
    return Crash(exception_named(error), None, ((symbol, line),))


def exception_named(text: str) -> str:
    if not all(part.isidentifier() for part in text.strip().split(".")):
        raise UserError(f"{text!r} is not the name of an exception. Write one such as KeyError.")
    return text.strip().rpartition(".")[2]


def read_traceback(version: Version, text: str) -> Crash:
    """The crash that a traceback shows. Of chained exceptions, it is the last that passed through the project."""
    if len(text) > LONGEST:
        raise UserError(f"The traceback is longer than {LONGEST >> 20} MB. Paste only the last one of the log.")
    text = _as_printed(text)
    parts = [(part, list(FRAME.finditer(part))) for part in re.split(r"Traceback \(most recent|" + CHAIN.pattern, text)]
    named = [(frames, error) for part, frames in parts if frames and (error := _error(part, frames[-1]))]
    if not named:
        raise UserError(NOT_A_TRACEBACK)
    for frames, error in reversed(named):
        distinct = {frame[0]: frame for frame in frames[-200:]}.values()
        own = [(frame, place) for frame in sorted(distinct, key=re.Match.start) if (place := _place(version, frame))]
        if own:
            return Crash(*error, tuple(place for _, place in own), _marked_columns(version, *own[-1]))
    raise UserError(f"The traceback names no function under {version.root}. Run this in the project that it is from.")


def _as_printed(text: str) -> str:
    """The traceback without what a JSON log, a terminal or a web page did to it."""
    text = COLOUR.sub("", JSON_TEXT.sub(_unpacked, text)).lstrip("\ufeff").replace("\N{NO-BREAK SPACE}", " ")
    return "\n".join(line[:LONGEST_LINE] for line in text.splitlines())


def _unpacked(quoted: re.Match[str]) -> str:
    if 'File \\"' in quoted[0]:
        with contextlib.suppress(ValueError):
            return f"\n{json.loads(quoted[0])}\n"
    return quoted[0]


def _error(part: str, last: re.Match[str]) -> tuple[str, str | None] | None:
    """The exception's name and message, which follow the last frame."""
    if last["short"]:
        found = PYTEST_ERROR.search(part)
        if found:
            return found[1], found[2]
        return (last["error"], None) if last["error"] else None
    # A log puts the same prefix on each line, and the exception starts two columns left of `File`.
    margin = max(last.start() - part.rfind("\n", 0, last.start()) - 3, 0)
    rest = part[last.end() :].split("\n")
    matches = [WELL_NAMED.search(line) for line in rest]
    if any(line[margin : margin + 1] == " " for line in rest[1:2]) or len(rest) == 2:  # It has kept its indents.
        matches[:0] = [ANY_NAME.fullmatch(line[margin:]) for line in rest[1:]]
    found = next(filter(None, matches), None)
    return (found[1], found[2] and found[2].strip()) if found else None


def _place(version: Version, frame: re.Match[str]) -> tuple[Symbol, int] | None:
    """A frame's function and line, in the file that shares the longest end with its path, maybe another machine's."""
    parts = (frame["path"] or frame["short"]).replace("\\", "/").split("/")
    line, name = int(frame["line"] or frame["at"]), frame["name"] or frame["short_name"]
    for start in range(len(parts)):
        tail = "/".join(parts[start:])
        for file in (file for file in version.sources if f"/{file}".endswith(f"/{tail}")):
            is_library = any(re.fullmatch(r"(site|dist)-packages|python3[.\d]*|Lib", part) for part in parts[:start])
            module = version.placement(file).module.replace(".", "/")
            is_installed = re.search(rf"-packages/{re.escape(module)}(/__init__)?\.py$", "/".join(parts))
            quoted = frame.string[frame.end() :].split("\n", 2)[1:2]
            if (is_installed or not is_library) and (found := _place_now(version, file, line, name, "".join(quoted))):
                return found
    return None


def _marked_columns(version: Version, frame: re.Match[str], place: tuple[Symbol, int]) -> tuple[int, int] | None:
    """The columns above a frame's carets. None unless an expression is just there: a paste may have moved them."""
    quoted, marks = [*frame.string[frame.end() :].split("\n", 3)[1:3], "", ""][:2]
    outline, carets = version.outline(place[0].file), CARETS.search(marks)
    text = outline.lines[place[1] - 1] if outline else ""
    if outline is None or carets is None or (start := quoted.rfind(text.strip())) < 0:
        return None
    shift = len(text) - len(text.lstrip()) - start
    first, last = (len(text[: max(column + shift, 0)].encode()) for column in carets.span(1))
    is_to_the_end = carets.end(1) + shift >= len(text.rstrip())
    for node in ast.walk(outline.tree):
        if isinstance(node, ast.expr) and (node.lineno, node.col_offset) == (place[1], first):
            if node.end_lineno == node.lineno and node.end_col_offset == last:
                return first, last
            if node.end_lineno != node.lineno and is_to_the_end:
                return first, last
    return None


def _place_now(version: Version, file: str, line: int, name: str | None, quoted: str) -> tuple[Symbol, int] | None:
    """Where a frame's line is now, by the code that it quotes or else by its number. None if not in that function."""
    outline = version.outline(file)
    if outline is None or name == "<module>":
        return None
    lines = outline.lines
    alike = [at for at, text in enumerate(lines, 1) if len(text.strip()) > 3 and quoted.rstrip().endswith(text.strip())]
    for at in [*sorted(alike, key=lambda at: (-len(lines[at - 1].strip()), abs(at - line))), line]:
        symbol = _function_at(version, file, at)
        unit = outline.definition(symbol.name) if symbol else None
        if symbol and unit and (not name or name == symbol.member or name[0] == "<" or f"def {name}" in unit.text):
            return symbol, at
    return None


def _function_at(version: Version, file: str, line: int) -> Symbol | None:
    outline = version.outline(file)
    for name, units in (outline.names if outline else {}).items():
        if any(unit.kind == "function" and unit.first_line <= line <= unit.node.end_lineno for unit in units):
            return Symbol(file, name)
    return None
