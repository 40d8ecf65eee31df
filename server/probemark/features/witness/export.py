"""Writes witnesses as a pytest file that needs nothing of probemark's. It runs no code, and builds with `ast`."""

import ast
import builtins
import os
import re
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import Any

from probemark.inputs.recipes.written import CLOCK, imports_for
from probemark.ledger.index import LedgerEntry
from probemark.ledger.record import Expected, Record
from probemark.protocol.notebooks.cells import is_notebook
from probemark.protocol.views import MOST_ITEMS, PRIVATE, REJECTED, UNCHANGED, UNSEEN, View
from probemark.source.layout import search_path
from probemark.source.source_file import is_source
from probemark.source.version import Version

HEADER = f'''\
"""Witnesses, as probemark wrote them."""

import asyncio
import importlib
import inspect
import itertools
import sys
from pathlib import Path

import pytest

sys.path[:0] = [str((Path(__file__).parent / _folder).resolve()) for _folder in FOLDERS]


def _settled(value):
    """Awaits a coroutine, and lists the first items of an iterator."""
    if inspect.iscoroutine(value):
        return _settled(asyncio.run(value))
    if inspect.isasyncgen(value):
        return asyncio.run(_listed(value))
    return list(itertools.islice(value, {MOST_ITEMS})) if hasattr(value, "__next__") else value


async def _listed(source):
    items = []
    async for item in source:
        items.append(item)
        if len(items) == {MOST_ITEMS}:
            break
    return items


def _raised(action):
    """The name of the exception, which need not be one that can be imported."""
    try:
        _settled(action())
    except (Exception, SystemExit) as error:
        return next(cls.__name__ for cls in type(error).__mro__ if not cls.__name__.startswith("_"))
    return None
'''
SCRIPT_LOADING = """\
_script = sys.modules[{module!r}] = type(sys)({module!r})
_script.__file__ = str((Path(__file__).parent / {path!r}).resolve())
exec(compile(Path(_script.__file__).read_bytes(), _script.__file__, "exec"), vars(_script))
"""
MEMBER_OF_ENUM = re.compile(r"[^\W\d]\w*\.([^\W\d]\w*)")
OPAQUE = re.compile(rf"^<|^the value \d|^absent$|^{REJECTED}$|{UNSEEN}|<project>|<scratch>")
BRACKETS = {"list": "[{}]", "tuple": "({})", "dict": "{{{}}}"}


def export(version: Version, entries: list[LedgerEntry], folder: Path, others: Sequence[str] = ()) -> str:
    """The text of a test file for these witnesses, which is to be put in `folder`. `others` are further tests."""
    files = dict.fromkeys(entry.record.file for entry in entries)
    paths = (search_path(version.placement(file), version.root, version.settings(file)) for file in files)
    folders = dict.fromkeys(Path(os.path.relpath(root, folder)).as_posix() for path in paths for root in path)
    tests = {(*entry.symbol, entry.record.id): _test_function(version, entry.record) for entry in entries}
    loads = (_script_loading(version, file, folder) for file in files if not (is_source(file) or is_notebook(file)))
    return "\n\n".join([HEADER.replace("FOLDERS", repr(list(folders))), *loads, *tests.values(), *others])


def _script_loading(version: Version, file: str, folder: Path) -> str:
    """Statements that import a script, which has no name by which an import could find it."""
    path = Path(os.path.relpath(version.path_of(file), folder)).as_posix()
    return SCRIPT_LOADING.format(module=version.placement(file).module, path=path)


def _test_function(version: Version, record: Record) -> str:
    assert record.expected is not None
    module, observed = version.placement(record.file).module, record.expected.observed or {}
    call = ast.unparse(ast.parse(record.call, mode="eval"))
    checks = list(_call_and_checks(call, record.expected, module))
    body = [*ast.parse(record.setup).body, *ast.parse("\n".join(checks)).body]
    name = re.sub(r"\W", "_", f"test_{module}_{record.target}_{record.id}")
    reason = (
        "a notebook cannot be imported" if is_notebook(record.file) else _why_skipped(record.setup, observed, checks)
    )
    skip = f"@pytest.mark.skip(reason={reason!r})\n" if reason else ""
    function: Any = ast.parse(f"{skip}def {name}({'capsys' if 'output' in observed else ''}): pass").body[0]
    docstring = [ast.Expr(ast.Constant(record.note))] if record.note else []
    function.body = [*docstring, *ast.parse(_imports(version, record.file, body)).body, *body]
    return ast.unparse(function) + "\n"


def _why_skipped(setup: str, observed: Container[str], checks: list[str]) -> str | None:
    if "effects" in observed:
        return "it pins effects, which only probemark's sandbox can watch safely"
    if CLOCK.search(setup):
        return "it needs probemark's fixed clock"
    if not any(line.startswith("assert") for line in checks):
        return "what it pins has no plain assertion"
    return None


def _imports(version: Version, file: str, body: list[ast.stmt]) -> str:
    """Statements that import the names of a file which `body` reads before it imports them itself."""
    used, imported = set[str](), set[str]()
    for statement in body:
        parts = list(ast.walk(statement))
        imported |= {node.asname or node.name for node in parts if isinstance(node, ast.alias)}
        used |= {node.id for node in parts if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)} - imported
    outline, module = version.outline(file), version.placement(file).module
    names = used.intersection(outline.names if outline else ())
    if outline is None or "*" in outline.names:  # Then any name that nothing else explains comes from there.
        nodes = [node for statement in body for node in ast.walk(statement)]
        definitions = (node for node in nodes if not isinstance(node, ast.alias))
        bound = {getattr(node, "name", None) or getattr(node, "arg", None) for node in definitions}
        bound |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        names |= used - bound - {*dir(builtins), "_settled", "_raised", "importlib", "capsys"}
    if names and all(part.isidentifier() for part in module.split(".")):
        return f"from {module} import {', '.join(sorted(names))}"
    return "\n".join(f"{name} = importlib.import_module({module!r}).{name}" for name in sorted(names))


def _call_and_checks(call: str, expected: Expected, module: str) -> Iterator[str]:
    if expected.expression:
        wanted = ast.unparse(ast.parse(expected.expression, mode="eval"))
        yield f"_result = _settled({call})"
        yield from imports_for(wanted)
        yield f"assert repr(_result) == repr({wanted})" if "nan" in wanted.lower() else f"assert _result == ({wanted})"
        return
    observed = expected.observed or {"exception": expected.raises}
    imported = f"importlib.import_module({module!r})"
    variables = {f"{imported}.{key}": view for key, view in observed.get("globals", {}).items()}
    # A method that is called to look at the state may change it.
    state = {name: view for name, view in observed.get("state", {}).items() if view != UNCHANGED or "(" not in name}
    untouched = [name for name, view in (state | variables).items() if view == UNCHANGED]
    if untouched:
        yield f"_before = repr([{', '.join(untouched)}])"
    if "output" in observed:
        yield "capsys.readouterr()"
    error = observed.get("exception") or _raised_in(observed.get("value"))
    yield f"assert _raised(lambda: ({call})) == {error!r}" if error else f"_result = _settled({call})"
    if "output" in observed:
        yield f"assert ''.join(capsys.readouterr()) == {observed['output']!r}"
    if untouched:
        yield f"assert repr([{', '.join(untouched)}]) == _before"
    subjects = {"_result": observed["value"]} if "value" in observed and not error else {}
    for subject, view in (subjects | state | variables).items():
        if view != UNCHANGED:
            yield from _assertions(subject, view)


def _assertions(subject: str, view: View, depth: int = 0) -> Iterator[str]:
    """Follows a view down to the parts whose `repr` says all."""
    if error := _raised_in(view):
        yield f"assert _raised(lambda: {subject}) == {error!r}"
    elif (text := _as_repr(view)) is not None:
        yield f"assert repr({subject}) == {text!r}"
    elif isinstance(view, str):
        if member := MEMBER_OF_ENUM.fullmatch(view):
            yield f"assert {subject}.name == {member[1]!r}"
    elif view[0] == "obj":
        for accessor in (accessor for accessor in view[2] if accessor != PRIVATE):
            yield from _assertions(accessor.replace("{}", subject, 1), view[2][accessor], depth)
    elif view[1] == "iterator":
        yield from _assertions(f"_settled({subject})", ["seq", "list", view[2]], depth)
    elif view[0] == "map":
        pairs = [["seq", "tuple", pair] for pair in view[2]]
        yield from _assertions(f"list({subject}.items())", ["seq", "list", pairs], depth)
    elif view[0] == "seq" and len(view[2]) <= MOST_ITEMS:
        name = f"_items{depth}"  # Read once: reading may use something up.
        yield f"{name} = {subject}"
        yield f"assert len({name}) == {len(view[2])}"
        for index, item in enumerate(view[2]):
            yield from _assertions(f"{name}[{index}]", item, depth + 1)
    elif view[1] in ("set", "frozenset") and None not in (texts := [_as_repr(item) for item in view[2]]):
        yield f"assert sorted(map(repr, {subject})) == {sorted(map(str, texts))!r}"


def _raised_in(view: View) -> str | None:
    match view:
        case ["bag", "iterator", [*_, last]]:
            return _raised_in(last) if isinstance(last, str) else None
        case str() if view.startswith("raises "):
            return view.removeprefix("raises ")
    return None


def _as_repr(view: View) -> str | None:
    """The `repr` of the value that a view shows, if the view tells it."""
    if isinstance(view, str):
        return None if OPAQUE.search(view) or MEMBER_OF_ENUM.fullmatch(view) else view
    form, name, content = view
    if form == "obj" or name not in BRACKETS or len(content) > MOST_ITEMS:
        return None
    rows = [[_as_repr(part) for part in (item if form == "map" else [item])] for item in content]
    if any(None in row for row in rows):
        return None
    inside = ", ".join(": ".join(map(str, row)) for row in rows)
    return BRACKETS[name].format(f"{inside}," if name == "tuple" and len(rows) == 1 else inside)
