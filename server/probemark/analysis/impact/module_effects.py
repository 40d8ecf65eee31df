"""Edits to what a module does while it is imported, for which no function or class answers."""

import ast
import functools
import re
import sys
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from probemark.analysis.edits import NEW, OLD, Edits
from probemark.analysis.equivalence.hint_readers import reads_own_hints
from probemark.analysis.equivalence.meaning import meaning_of
from probemark.analysis.graph import Graph, Link, Symbol
from probemark.analysis.impact.reflection import Inspection, inspections
from probemark.analysis.mentions import ON_IMPORT
from probemark.source.memo import cached_on_first_argument
from probemark.source.outline import MODULE, Outline, Unit, is_plain_decorator
from probemark.source.source_file import SourceFile
from probemark.source.syntax import dotted_name

# Importing one of these changes how other code behaves.
STANDARD_WITH_EFFECTS = frozenset({"readline", "rlcompleter", "sitecustomize"})
# A decorator that is named so has its function called on behalf of code that is there already. A new route is not.
HOOK_DECORATOR = re.compile(
    r"(?i)register|receiver|connect|listen|hook|handler|middleware|subscribe|_processor|_loader"
    r"|^(before|after|teardown|on)(_|$)"
)


class ModuleEffect(NamedTuple):
    """order: statements that act on the same thing have changed places.
    import: a module that is imported only for what it does came or went.
    registration: a function that a library's decorator handed on, such as a route, is gone.
    hook: a new function is handed to something that will call it for existing users.
    inspected: see `reflection`.
    export: it no longer offers a name that it imported.
    setting: only one version has a setting of Django's.
    """

    kind: Literal["order", "import", "registration", "hook", "inspected", "export", "setting"]
    line: int  # In the new version.
    name: str = ""
    inspection: Inspection | None = None


@cached_on_first_argument
def module_effects(edits: Edits, file: str) -> list[ModuleEffect]:
    ordered = (ModuleEffect("order", item.line) for item in edits.indirect.reorderings(file) if item.has_effects)
    return [
        *ordered,
        *imports_kept_for_effect(edits, file),
        *_lost_registrations(edits, file),
        *_new_hooks(edits, file),
        *(ModuleEffect("inspected", item.line, item.name, item) for item in inspections(edits, file)),
    ]


@cached_on_first_argument
def imports_kept_for_effect(edits: Edits, file: str) -> list[ModuleEffect]:
    """The imports that only one version has, and whose names it does not use."""
    outlines = [graph.version.outline(name) for graph, name in zip(edits.graphs, edits.names_of(file), strict=True)]
    if not (outlines[OLD] and outlines[NEW]) or outlines[OLD] is outlines[NEW]:
        return []
    dead = [referents.dead for referents in meaning_of(edits).referents]
    imports = [
        dict(_imported_modules(outline, functools.partial(dead[side].is_live, edits.names_of(file)[side])))
        for side, outline in enumerate(outlines)
        if outline
    ]
    found = []
    for side, outline in enumerate(outlines):
        for (level, module), (bound, line) in imports[side].items():
            if (
                outline
                and (level, module) not in imports[1 - side]
                and _has_effect(edits, side, file, level, module, bound, line)
            ):
                found.append(ModuleEffect("import", line if side == NEW else 1, module))
    return found


def _imported_modules(
    outline: Outline, is_live: Callable[[Unit], bool] = lambda _: True
) -> Iterator[tuple[tuple[int, str], tuple[str, int]]]:
    """The level and dotted name of all that a module imports at its top, with the name that it binds and its line."""
    for node in dict.fromkeys(
        unit.node for _, unit in outline.units if unit.imported and not unit.owner and is_live(unit)
    ):
        for alias in node.names:
            dotted = ".".join(filter(None, (getattr(node, "module", None), alias.name)))
            yield (getattr(node, "level", 0), dotted), (alias.asname or alias.name.partition(".")[0], node.lineno)


def _has_effect(edits: Edits, side: int, file: str, level: int, module: str, bound: str, line: int) -> bool:
    graph, file = edits.graphs[side], edits.names_of(file)[side]
    outline, new = graph.version.outline(file), edits.graphs[NEW].version.outline(edits.moved[OLD].get(file, file))
    assert outline and new
    home = graph.module_file(file, level, module)
    if (
        side == OLD
        and not level
        and "." in module
        and outline.lines[line - 1].lstrip().startswith("import ")
        and module != "os.path"
        and any(_mentions(other, module) for other in (new, *_outlines_with(edits, module + ".")))
    ):
        return True  # The code still needs it, and now depends on something else to import it.
    if module == "__future__.annotations":  # It makes every hint a text.
        return reads_own_hints(graph.version)
    if side == OLD and (source := home or graph.module_file(file, level, module.rpartition(".")[0])):
        is_lost = source not in _imported_files(edits, edits.names_of(file)[NEW]) and _hints_only(outline, bound)
        if is_lost and edits.graphs[NEW].version.outline(source) and acts_on_others(graph, source):
            return True
    if any(isinstance(node, ast.Name) and node.id == bound for node in ast.walk(outline.tree)):
        return False
    if home:
        return acts_on_others(graph, home)
    is_marked = "noqa" in outline.lines[line - 1] or "unused-import" in outline.lines[line - 1] or bound.startswith("_")
    is_library = not graph.module_file(file, level, module.rpartition(".")[0]) and not level
    return is_library and (
        module in STANDARD_WITH_EFFECTS or (is_marked and not SourceFile(file).is_package and not _is_standard(module))
    )


def _outlines_with(edits: Edits, text: str) -> Iterator[Outline]:
    version = edits.graphs[NEW].version
    return filter(None, map(version.outline, version.sources_with(text)))


def _imported_files(edits: Edits, file: str) -> set[str | None]:
    """The project's files that the new version of a file imports when it runs."""
    graph, dead = edits.graphs[NEW], meaning_of(edits).referents[NEW].dead
    outline = graph.version.outline(file)
    modules = _imported_modules(outline, functools.partial(dead.is_live, file)) if outline else ()
    names = ((level, name) for (level, module), _ in modules for name in (module, module.rpartition(".")[0]))
    return {graph.module_file(file, level, name) for level, name in names}


def _hints_only(outline: Outline, name: str) -> bool:
    """Whether a module mentions a name nowhere but in type hints."""
    hints = (getattr(node, field, None) for node in ast.walk(outline.tree) for field in ("annotation", "returns"))
    inside = {part for hint in hints if hint for part in ast.walk(hint)}
    return all(node in inside for node in ast.walk(outline.tree) if isinstance(node, ast.Name) and node.id == name)


def _mentions(outline: Outline, module: str) -> bool:
    """Whether code spells out a submodule, of which it imports no part."""
    imported = (name for (_, name), _ in _imported_modules(outline))
    chains = (dotted_name(node) for node in ast.walk(outline.tree) if isinstance(node, ast.Attribute))
    return tuple(module.split(".")) in chains and not any(name.startswith(f"{module}.") for name in imported)


def acts_on_others(graph: Graph, file: str) -> bool:
    """Whether importing a module registers something elsewhere, or runs statements that define nothing."""
    outline = graph.version.outline(file)
    if outline is None:
        return False
    classes = (Symbol(file, name) for name, unit in outline.units if unit.kind == "class")
    members = (member for cls in classes for base in graph.lineage(cls)[1:] for member in graph.members(base))
    if any(member.member == "__init_subclass__" for member in members):
        return True
    names = (name for name, unit in outline.units if unit.is_registered or name == MODULE)
    for symbol in (Symbol(file, name) for name in dict.fromkeys(names)):
        if symbol.name == MODULE or (
            symbol.owner is None
            and any(
                edge.site == ON_IMPORT and edge.link == Link.SURE and graph.kind(edge.to) == "import"
                for edge in graph.edges(symbol)
            )
        ):
            return True
    return False


def _lost_registrations(edits: Edits, file: str) -> Iterator[ModuleEffect]:
    graph, meaning = edits.graphs[OLD], meaning_of(edits)
    for symbol in edits.in_file(OLD, file):
        decorators = [item for unit in graph.units(symbol) for item in getattr(unit.node, "decorator_list", ())]
        chains = [
            dotted_name(getattr(item, "func", item)) or ("",) for item in decorators if not is_plain_decorator(item)
        ]
        partner = meaning.partner(OLD, symbol) if chains else symbol
        # A method of an object, as in `@app.get(…)`, keeps the function. Its users in the project have results.
        holders = (graph.resolve(file, chain[:-1]) for chain in chains if len(chain) > 1)
        is_kept = any(holder and graph.kind(holder) == "variable" for holder in holders)
        own = (unit for chain in chains if (found := graph.resolve(file, chain)) for unit in graph.units(found))
        # Unless the decorator is told a name or a path, it may go by the function's own name.
        goes_by_name = (is_kept or any("__name__" in unit.text for unit in own)) and not any(
            map(_is_given_text, decorators)
        )
        if (is_kept and partner is None) or (goes_by_name and partner and partner.member != symbol.member):
            yield ModuleEffect("registration", 1, symbol.name)


def _is_given_text(decorator: ast.expr) -> bool:
    given = (
        [*decorator.args, *(item.value for item in decorator.keywords if item.arg == "name")]
        if isinstance(decorator, ast.Call)
        else []
    )
    return any(isinstance(item, ast.Constant) and isinstance(item.value, str) for item in given)


def _new_hooks(edits: Edits, file: str) -> Iterator[ModuleEffect]:
    """Where a decorator of the project's own keeps the function in a table, that table's readers have results."""
    graph, meaning = edits.graphs[NEW], meaning_of(edits)
    for symbol in edits.in_file(NEW, file):
        unit = graph.definition(symbol)
        if unit and unit.kind == "function" and not symbol.owner and not meaning.partner(NEW, symbol):
            for chain in filter(None, (dotted_name(getattr(item, "func", item)) for item in unit.node.decorator_list)):
                holder = graph.resolve(file, chain) or graph.resolve(file, chain[:-1])
                is_own = holder is not None and graph.kind(holder) == "function"
                if HOOK_DECORATOR.search(chain[-1]) and not is_own:
                    yield ModuleEffect("hook", unit.first_line, symbol.name)


def _is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names
