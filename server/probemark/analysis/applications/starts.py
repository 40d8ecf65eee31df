"""Finds the statements that start an application, and those with which its tests fill an empty database."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from probemark.analysis.applications.libraries import Framework
from probemark.analysis.graph import Graph, Symbol
from probemark.source.layout import is_test_file
from probemark.source.syntax import dotted_name

CLASSES: dict[str, Framework] = {"Flask": "flask", "FastAPI": "asgi", "Starlette": "asgi"}
MAKES_APPLICATION = re.compile(rb"\b(Flask|FastAPI|Starlette)\(")
DJANGO_CONFIGURATION = ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini", "manage.py")
SETTINGS_MODULE = re.compile(rb"""(?:DJANGO_SETTINGS_MODULE["']?\]?\s*[=,:]|--ds[= ])\s*["']?([A-Za-z_][\w.]*)""")
FILLS_DATABASE = re.compile(r"(create|add|insert|load)_(default|initial)|seed|populate|init_?db")
MOST_STARTS = 4


@dataclass(frozen=True)
class Start:
    framework: Framework
    text: str  # One of `Application.starts`.
    folder: str = ""  # That it is imported from, if that is not the project's.


def django_start(graph: Graph, folder: str, files: list[str]) -> list[Start]:
    """The settings that the tests use, or else those of `manage.py`, or else any."""
    version = graph.version
    scripts = (file for file in files if file.endswith(("/manage.py", "conftest.py", "wsgi.py", "asgi.py")))
    for file in (*(folder + name for name in DJANGO_CONFIGURATION), *scripts):
        for module in (name.decode() for name in SETTINGS_MODULE.findall(version.read(file) or b"")):
            if home := graph.module_file(file, 0, module):
                return [Start("django", module, str(version.placement(home).import_root))]
    own = (file for file in files if re.search(rb"^INSTALLED_APPS\b", version.read(file) or b"", re.MULTILINE))
    return [Start("django", item.module, str(item.import_root)) for item in map(version.placement, own)][:1]


def app_starts(graph: Graph, files: list[str]) -> list[Start]:
    """Ways to a Flask, FastAPI or Starlette application: as its tests make it, as it is served, or by default."""
    made = [item for file in files if not is_test_file(file) for item in _makers_in(graph, file)]
    made.sort(key=lambda item: (item[0].name not in ("app", "create_app", "application"), item[0].file.count("/")))
    found = []
    for symbol, framework in made[:MOST_STARTS]:
        placement, texts = graph.version.placement(symbol.file), []
        own = f"from {placement.module} import {symbol.name}"
        if graph.kind(symbol) == "function":
            texts = [*_calls_of(graph, files, symbol), f"{own}\napp = {symbol.name}()"]
        else:
            texts = [own if symbol.name == "app" else f"{own} as app"]
        found += [Start(framework, text, str(placement.import_root)) for text in texts]
    return found[:MOST_STARTS]


def seeds_of(graph: Graph, files: list[str]) -> Iterator[str]:
    """The project's functions for default rows that the tests' fixtures call without arguments."""
    found = {}
    for file in filter(is_test_file, files):
        is_fixtures = "conftest" in file or "fixtures" in file
        outline = graph.version.outline(file) if is_fixtures else None
        if outline is None:
            continue
        for call in ast.walk(outline.tree):
            chain = dotted_name(call.func) if isinstance(call, ast.Call) and not (call.args or call.keywords) else None
            symbol = graph.resolve(file, chain) if chain and FILLS_DATABASE.match(chain[-1]) else None
            if symbol and not is_test_file(symbol.file) and graph.kind(symbol) == "function" and not symbol.owner:
                found[symbol] = f"from {graph.version.placement(symbol.file).module} import {symbol.name}"
    return (f"{statement}\n{symbol.name}()" for symbol, statement in found.items())


def _makers_in(graph: Graph, file: str) -> Iterator[tuple[Symbol, Framework]]:
    """The variables that hold an application, and the functions that make one."""
    if MAKES_APPLICATION.search(graph.version.read(file) or b""):
        for name, units in graph.names_in(file).items():
            unit = units[0]
            if unit.kind in ("function", "variable") and name.isidentifier():
                chains = (dotted_name(node.func) for node in ast.walk(unit.node) if isinstance(node, ast.Call))
                for kind in {chain[-1] for chain in chains if chain} & CLASSES.keys():
                    if graph.resolve(file, (kind,)) is None:  # It is not the framework itself that is being checked.
                        yield Symbol(file, name), CLASSES[kind]


def _calls_of(graph: Graph, files: list[str], factory: Symbol) -> Iterator[str]:
    """The first call of a factory in the tests, and the first elsewhere, as far as they can be made out of context."""
    calling = [file for file in files if f"{factory.name}(".encode() in (graph.version.read(file) or b"")]
    tests = sorted(filter(is_test_file, calling), key=lambda file: "conftest" not in file and "fixtures" not in file)
    for group in (tests, [file for file in calling if file not in tests]):
        texts = (text for file in group[:MOST_STARTS] for text in _calls_in(graph, file, factory))
        yield from filter(None, [next(texts, None)])


def _calls_in(graph: Graph, file: str, factory: Symbol) -> Iterator[str]:
    outline = graph.version.outline(file)
    if outline is None:
        return
    for call in ast.walk(outline.tree):
        if isinstance(call, ast.Call) and (dotted_name(call.func) or ("",))[-1] == factory.name:
            writer = _Arguments(graph, file)
            given = [writer.write(item) for item in call.args]
            given += [f"{item.arg}={text}" for item in call.keywords if item.arg and (text := writer.write(item.value))]
            if None not in given:
                own = f"from {graph.version.placement(factory.file).module} import {factory.name}"
                yield "\n".join([own, *writer.imports, f"app = {factory.name}({', '.join(map(str, given))})"])


class _Arguments:
    """Writes the arguments of a call so that they stand alone."""

    def __init__(self, graph: Graph, file: str) -> None:
        self._graph, self._file = graph, file
        self.imports: list[str] = []

    def write(self, node: Any) -> str | None:
        """None for what only the test has. A table goes without such entries."""
        if isinstance(node, ast.Dict):
            pairs = (
                (key and self.write(key), self.write(item)) for key, item in zip(node.keys, node.values, strict=True)
            )
            return "{" + ", ".join(f"{key}: {item}" for key, item in pairs if key and item) + "}"
        if chain := dotted_name(node):
            symbol = self._graph.resolve(self._file, chain[:1])
            if symbol is None or not symbol.name or self._graph.kind(symbol) == "function":
                return None
            module = self._graph.version.placement(symbol.file).module
            self.imports.append(f"from {module} import {symbol.name} as {chain[0]}")
            return ast.unparse(node)
        is_literal = not any(isinstance(part, ast.Name | ast.Call) for part in ast.walk(node))
        return ast.unparse(node) if is_literal else None
