"""Syntax that our own Python does not know is parsed by the project's, and rebuilt from nodes that ours has.

What stands in for a node has the same children in the same order, and is no place of its own for `protocol.sites`.
So the engine and the worker still give each place the same number.
"""

import ast
import functools
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import probemark.worker

PARSER = Path(probemark.worker.__file__).with_name("parser.py")
PARSE_SECONDS = 20
CONVERSIONS = {ord("r"): "repr", ord("s"): "str", ord("a"): "ascii"}

_last_needed: list[str] = []


def parse_newer(text: str, python: str | None) -> ast.Module | None:
    """Parses the text with the interpreter `python`. None if that is no newer than ours, or gives no answer.

    It is started, so its project must be trusted. Without `python`, the interpreter that was last needed is asked,
    since an editor's buffer comes with none.
    """
    asked = python or next(iter(_last_needed), None)
    if asked is None or not _is_newer(asked, Path(asked).resolve()):
        return None
    try:
        answer = json.loads(_run_python(asked, str(PARSER), feed=text))
        if python and "error" in answer:
            raise SyntaxError(str(answer["error"]), ("", int(answer["line"]), 0, ""))
        tree = _tree_from_json(answer["tree"])
    except (ValueError, TypeError, LookupError, AttributeError):
        return None
    _last_needed[:] = [asked]
    return ast.fix_missing_locations(tree) if isinstance(tree, ast.Module) else None


@functools.cache
def _is_newer(python: str, _resolved: Path) -> bool:
    # `_resolved` is for the cache's key: an environment can be made again under the same name, from another Python.
    minor = _run_python(python, "-c", "import sys; print(sys.version_info[1])").strip()
    return minor.isdigit() and int(minor) > sys.version_info.minor


@functools.lru_cache(maxsize=8)
def _run_python(python: str, *words: str, feed: str = "") -> bytes:
    """What an isolated interpreter prints for these arguments and the input `feed`. Empty if it fails."""
    command, given = [python, "-I", "-S", *words], feed.encode(errors="surrogatepass")
    try:
        return subprocess.run(command, input=given, capture_output=True, timeout=PARSE_SECONDS, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return b""


def _tree_from_json(part: Any) -> Any:
    """The syntax tree for the JSON that the parser printed, with stand-ins for nodes that our Python lacks."""
    if isinstance(part, list):
        return [_tree_from_json(item) for item in part]
    if not isinstance(part, dict):
        return part
    if "literal" in part:
        return ast.literal_eval(part["literal"])
    name, fields = part["node"], {key: _tree_from_json(value) for key, value in part["fields"].items()}
    if name == "TypeAlias" and not hasattr(ast, name):
        name, fields = "Assign", {"targets": [fields.pop("name")], "type_comment": None, **fields}
    kind = getattr(ast, name, None)
    if isinstance(kind, type) and issubclass(kind, ast.AST):
        node = _known_node(kind, fields)
    elif part["statement"]:
        raise SyntaxError(f"probemark cannot read a {name} statement yet", ("", part["place"]["lineno"], 0, ""))
    else:  # A type parameter, or a template string.
        node = _as_tuples([name, *fields.values()])
    if isinstance(node, ast.JoinedStr) and not _can_unparse(node):
        node = _concatenated(node)
    vars(node).update({key: int(number) for key, number in part["place"].items()})
    return node


def _known_node(kind: type[ast.AST], fields: dict[str, Any]) -> ast.AST:
    """A node of a type that our Python has, with any fields that the newer one adds."""
    node = kind(**{name: fields.get(name) for name in kind._fields})
    # Left out when empty, so that code has one fingerprint whichever Python parsed it.
    if more := {name: value for name, value in fields.items() if value and name not in kind._fields}:
        vars(node).update(more, _fields=(*kind._fields, *more))
    return node


def _as_tuples(part: Any) -> ast.expr:
    """Nested tuples that hold these parts in order, to stand in for an unknown kind of node."""
    if isinstance(part, list):
        return ast.Tuple([_as_tuples(item) for item in part], ast.Load())
    return part if isinstance(part, ast.expr) else ast.Constant(part)


def _can_unparse(text: ast.JoinedStr) -> bool:
    try:
        ast.parse(ast.unparse(text))
    except (SyntaxError, ValueError):
        return False
    return True


def _concatenated(text: ast.JoinedStr) -> ast.expr:
    """An f-string as a sum of `format` calls. Before 3.12, it cannot hold a backslash or its own quotes."""
    whole: ast.expr = ast.Constant("")
    for piece in text.values:
        if isinstance(piece, ast.FormattedValue):
            convert = CONVERSIONS.get(piece.conversion)
            value = _call(convert, piece.value) if convert else piece.value
            piece = _call("format", value, piece.format_spec or ast.Constant(""))
        whole = ast.BinOp(whole, ast.Add(), piece)
    return whole


def _call(function: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(function, ast.Load()), list(arguments), [])
