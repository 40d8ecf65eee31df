"""The modules whose import an edit of another module may break."""

from collections.abc import Iterator

from probemark.analysis.edits import NEW, OLD, Edits
from probemark.analysis.graph import Graph, Symbol
from probemark.source.source_file import SourceFile

MOST_IN_A_CYCLE = 200


def importers_at_risk(edits: Edits, files: list[str]) -> Iterator[str]:
    """Those that mention a name or a module that is gone, and those that a new import has put into a cycle."""
    old, new = edits.graphs
    for file in files:
        tail = SourceFile(file).module_path.rpartition("/")[2]
        gone = [name for name in old.names_in(file) if name.isidentifier() and not new.look_up_global(file, name)]
        is_gone = old.version.read(file) is not None and new.version.read(file) is None
        mentioning = new.version.sources_with(tail) if gone or is_gone else []
        for other in mentioning:
            if other != file and file in _imported_files(old, other):
                source = new.version.read(other) or b""
                if is_gone or any(name.encode() in source for name in gone):
                    yield other
        for name in gone:  # It may be imported by way of a package.
            users = old.users(Symbol(file, name))
            yield from (user.file for user, _ in users if old.kind(user) == "import")
        added = _imported_files(new, file) - _imported_files(old, edits.names_of(file)[OLD])
        yield from (other for other in sorted(added) if _leads_to(edits.graphs[NEW], other, file))


def _imported_files(graph: Graph, file: str) -> set[str]:
    """The project's files that a module names in the imports at its top."""
    outline, found = graph.version.outline(file), set[str | None]()
    if outline is None:
        return set()
    for node in (unit.node for _, unit in outline.units if unit.imported):
        level, start = getattr(node, "level", 0), getattr(node, "module", None) or ""
        modules = [start, *(f"{start}.{alias.name}".lstrip(".") for alias in node.names)]
        found.update(graph.module_file(file, level, module) for module in modules if module or level)
    return {name for name in found if name and name != file}


def _leads_to(graph: Graph, start: str, goal: str) -> bool:
    pending = [start]
    for file in pending:
        imported = _imported_files(graph, file)
        if goal in imported:
            return True
        if len(pending) < MOST_IN_A_CYCLE:
            pending += sorted(imported.difference(pending))
    return False
