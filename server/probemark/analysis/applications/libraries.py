"""The frameworks and the clients of services that a file imports, directly or through the project's own modules."""

import re
import sys
from collections.abc import Iterator
from typing import Literal

from probemark.analysis.graph import Graph, Symbol
from probemark.source.syntax import dotted_name

Framework = Literal["django", "flask", "asgi"]

FRAMEWORKS: dict[str, Framework] = {
    "django": "django", "rest_framework": "django", "flask": "flask", "flask_sqlalchemy": "flask",
    "flask_login": "flask", "flask_wtf": "flask", "fastapi": "asgi", "starlette": "asgi",
}  # fmt: skip
SERVICES = frozenset({
    "sqlalchemy", "sqlmodel", "requests", "httpx", "aiohttp", "urllib3", "boto3", "botocore", "redis", "celery", "huey",
    "rq", "dramatiq", "click", "typer", "pydantic_settings", "psycopg", "psycopg2", "psycopg_pool", "asyncpg",
})  # fmt: skip
# Their classes are there to be derived from, and it is the framework that makes the objects and calls the methods.
CALLING_BACK = frozenset({*FRAMEWORKS, "wtforms", "django_filters", "flask_restful", "flask_restx", "flask_admin"})
IMPORT = re.compile(rb"^[ \t]*(?:from (\.*)([\w.]*) import (\([^)]*|.*)|import ([\w., ]+))", re.MULTILINE)
MOST_FILES = 40


def libraries_reached(graph: Graph, file: str) -> set[str]:
    """Those of `FRAMEWORKS` and `SERVICES`. It reads text and parses nothing, since every save waits for it."""
    found, pending = set[str](), [file]
    for importer in pending:
        for level, module, names in _imports(graph.version.read(importer) or b""):
            top = module.partition(".")[0]
            if not level and top in sys.stdlib_module_names:
                continue
            own = graph.module_file(importer, level, module)
            if own is None and not level:
                found.update({top} & {*FRAMEWORKS, *SERVICES})
                continue
            is_package = own is None or "__init__" in own
            inner = (graph.module_file(importer, level, f"{module}.{name}".lstrip(".")) for name in names if is_package)
            pending += (item for item in (own, *inner) if item and item not in pending and len(pending) < MOST_FILES)
        if not found.isdisjoint(FRAMEWORKS):
            break
    return found


def library_bases(graph: Graph, cls: Symbol) -> set[str]:
    """The libraries whose classes a class of the project derives from."""
    found = set()
    for ancestor in graph.lineage(cls):
        bases = (base for unit in graph.units(ancestor) for base in getattr(unit.node, "bases", ()))
        for chain in filter(None, map(dotted_name, bases)):
            imports = (unit.imported for unit in graph.units(Symbol(ancestor.file, chain[0])) if unit.imported)
            found |= {imported.module.partition(".")[0] for imported in imports if not imported.level}
    return found


def _imports(source: bytes) -> Iterator[tuple[int, str, list[str]]]:
    """Each import's number of leading dots, its module, and the names that it takes from that."""
    for dots, module, names, whole in IMPORT.findall(source):
        if whole:
            yield from ((0, part.split()[0], []) for part in whole.decode().split(",") if part.strip())
        else:
            yield len(dots), module.decode(), re.findall(r"\b[a-z_]\w*", names.decode(errors="replace"))
