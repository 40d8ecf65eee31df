"""Whether something reads a definition's type hints at run time, so that they are behavior."""

import ast
import re

from probemark.analysis.equivalence.referents import Referents
from probemark.analysis.graph import Symbol
from probemark.source.layout import is_test_file
from probemark.source.memo import cached_on_first_argument
from probemark.source.outline import Unit
from probemark.source.syntax import dotted_name
from probemark.source.version import Version

# With one of these, a project can read the hints of any class that it is handed.
REFLECTION_WORDS = (
    "get_type_hints", "__annotations__", "get_annotations", ".annotation", "__orig_bases__", "get_original_bases",
    "__orig_class__", "__class_getitem__(",
)  # fmt: skip
READS_FIELD_TYPES = re.compile(rb"(?s)(?=.*(\bfields\(|__dataclass_fields__)).*\.type\b")
READS_HINTS = re.compile(
    rb"get_type_hints|__annotations__|get_annotations|\.annotation\b|validate_(call|arguments)|singledispatch|TypeAdapter"
    rb"|\b(fastapi|typer|litestar|ninja|strawberry|injector|beartype|typeguard|msgspec|cattrs?|dacite|tyro|mcp)\b"
)
FINDS_BY_NAME = re.compile(rb"globals\(\)|getmembers|getattr\((self|cls)\b|vars\((self|cls)")
STANDARD_LIBRARIES = ("builtins", "typing", "abc", "enum", "collections", "dataclasses", "functools", "attr", "attrs")


def are_hints_read(referents: Referents, symbol: Symbol, unit: Unit) -> bool:
    graph = referents.graph
    if unit.kind == "class" and (library_bases(referents, symbol) or _has_library_decorator(referents, symbol, unit)):
        return True
    if unit.kind == "class" and reads_own_hints(graph.version):
        return True
    files = graph.visible_files(symbol.file) if unit.is_registered else [symbol.file]
    if unit.kind == "class":
        files = [*files, *graph.version.sources_with(symbol.member)]
    if unit.kind == "function" and not unit.is_registered:
        # Nothing can read its hints unless it is handed over, as in `Depends(function)`.
        name = symbol.owner.member if symbol.owner and symbol.member.endswith("__") else symbol.member
        handed_over = re.compile(rb"[(,=:[]\s*[\w.]*\b%b\s*[],)}]|%b\.__annotations__" % (name.encode(), name.encode()))
        files = [
            file for file in graph.version.sources_with(name) if handed_over.search(graph.version.read(file) or b"")
        ]
        if (files or FINDS_BY_NAME.search(graph.version.read(symbol.file) or b"")) and reads_own_hints(graph.version):
            return True
    return any(READS_HINTS.search(graph.version.read(file) or b"") for file in files)


@cached_on_first_argument
def reads_own_hints(version: Version) -> bool:
    """Whether any code of the project but its tests looks at type hints itself."""
    naming = (file for word in REFLECTION_WORDS for file in version.sources_with(word))
    of_fields = (file for file in version.sources_with("fields") if READS_FIELD_TYPES.match(version.read(file) or b""))
    return any(not is_test_file(file) for file in (*naming, *of_fields))


def library_bases(referents: Referents, cls: Symbol, ignored: tuple[str, ...] = STANDARD_LIBRARIES) -> list[str]:
    """The bases of a class and of its ancestors that are not the project's, nor of the `ignored` libraries."""
    graph, found = referents.graph, []
    for ancestor in graph.lineage(cls):
        for base in (base for unit in graph.units(ancestor) if unit.kind == "class" for base in unit.node.bases):
            chain = dotted_name(base.value if isinstance(base, ast.Subscript) else base)
            referent = referents.of(ancestor.file, chain) if chain else None
            is_own = referent and referent.kind == "symbol" and graph.kind(referent.value) == "class"
            name = referent.value if referent and referent.kind == "library" else ast.unparse(base)
            if not is_own and name.partition(".")[0] not in ignored:
                found.append(name)
    return found


def _has_library_decorator(referents: Referents, symbol: Symbol, unit: Unit) -> bool:
    chains = (dotted_name(getattr(item, "func", item)) for item in unit.node.decorator_list)
    found = (referents.of(symbol.file, chain) for chain in chains if chain)
    return any(item.kind == "library" and item.value.partition(".")[0] not in STANDARD_LIBRARIES for item in found)
