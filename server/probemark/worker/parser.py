"""A script, run as `python -I -S parser.py`: prints the syntax tree of the text on its input, and runs none of it.

A node is `{"node", "statement", "fields", "place"}`. `source.parsing.newer_syntax` reads it back.
"""

from __future__ import annotations

import ast
import json
import sys
from typing import Any

PLACE = ("lineno", "col_offset", "end_lineno", "end_col_offset")


def main() -> None:
    answer: dict[str, Any]
    try:
        answer = {"tree": exported(ast.parse(sys.stdin.buffer.read().decode("utf-8", "surrogatepass")))}
    except SyntaxError as error:
        answer = {"error": error.msg, "line": error.lineno or 1}
    sys.stdout.write(json.dumps(answer))


def exported(part: Any) -> Any:
    """A part of a syntax tree as JSON."""
    if isinstance(part, ast.AST):
        return {
            "node": type(part).__name__,
            "statement": isinstance(part, ast.stmt),
            "fields": {name: exported(getattr(part, name, None)) for name in part._fields},
            "place": {name: getattr(part, name) for name in PLACE if hasattr(part, name)},
        }
    if isinstance(part, list):
        return [exported(item) for item in part]
    if part is None or isinstance(part, (bool, str)):
        return part
    if isinstance(part, int):
        return {"literal": hex(part)}
    text = "..." if part is ... else repr(part)
    return {"literal": text if isinstance(part, bytes) else text.replace("inf", "1e999")}


if __name__ == "__main__":
    main()
