"""What an application consists of, and the routes and commands that lead to a target."""

import ast
import functools
import math
import re
from typing import Any

import msgspec

from probemark import tuning
from probemark.analysis.applications.libraries import CALLING_BACK, library_bases
from probemark.analysis.graph import Symbol
from probemark.analysis.mentions import ON_IMPORT
from probemark.protocol.world import DatabaseTable, EntryPoint, Want, WorldDescription
from probemark.runtime.loaded_module import LoadedModule
from probemark.search.sides.side import Side
from probemark.session.session import Session
from probemark.source.outline import Unit

DEFINES_COMMANDS = re.compile(rb"^\s*(import|from) (click|typer|rich_click)\b", re.MULTILINE)
# Such a function is given what only its framework has.
FRAMEWORK_HEADER = re.compile(
    r"\b(Depends|Security|pass_context|pass_obj|receiver|call_next)\b|\((sender|ctx|get_response)\b"
    r"|@\w+\.((before|after|teardown)_\w*(request|context)|middleware|\w*(error|exception_)handler|\w*context_processor"
    r"|(user|request)_loader)"
)
SCHEMA_TYPES = {"int": "integer", "float": "number", "bool": "boolean", "text": "string"}
MOST_COMMAND_FILES = 12

EntryKey = tuple[str, ...]


def entry_key(entry: EntryPoint) -> EntryKey:
    return (entry.kind, entry.address, *entry.words)


class ApplicationMap:
    """It asks the worker nothing until it is used."""

    def __init__(self, session: Session, sides: list[Side], is_deep: bool) -> None:
        self._session, self._sides, self._is_deep = session, sides, is_deep
        self.speaks_for_all_edits = False  # Whether every difference in a request is the target's.
        self.is_application = sides[0].loaded.host.launch.application is not None

    def stand_for_whole_application(self) -> None:
        """Makes every route a way in, and every difference that it shows the target's."""
        self.is_called_by_framework = self.speaks_for_all_edits = True

    @functools.cached_property
    def descriptions(self) -> list[WorldDescription]:
        """One for each side."""
        if not self.is_application:
            return [WorldDescription() for _ in self._sides]
        first, last = self._sides[0], self._sides[-1]
        if not self._is_deep and last.loaded.is_patched:  # Other bodies seldom alter it, and a full search follows.
            return [describe_world(self._session, first.loaded, first.symbol.file)] * len(self._sides)
        return [describe_world(self._session, side.loaded, side.symbol.file) for side in self._sides]

    @functools.cached_property
    def tables(self) -> dict[str, DatabaseTable]:
        """As the first side has them, and those that only a later one has."""
        return {table.name: table for item in reversed(self.descriptions) for table in item.tables}

    @functools.cached_property
    def serving(self) -> set[EntryKey]:
        """The entry points whose own code the target is."""
        return {
            entry_key(entry)
            for side, item in zip(self._sides, self.descriptions, strict=True)
            for entry in item.entries
            if side.own_symbols()[0] in self.symbols_of(entry)
        }

    @functools.cached_property
    def is_called_by_framework(self) -> bool:
        """Whether only a framework calls the target, so that a direct call would be no evidence."""
        side = self._sides[0]
        if not self.is_application or not self.descriptions[0].entries:
            return False
        home = side.own_symbols()[0]
        if side.graph.kind(home) == "variable":
            starts = side.loaded.host.launch.application.starts if side.loaded.host.launch.application else ()
            return home.name == "urlpatterns" or any(
                text.startswith(f"from {side.module} import {home.name}") for text in starts
            )
        cls = home if side.graph.kind(home) == "class" else home.owner
        if cls and cls.owner and cls.member in ("Meta", "Config"):  # It holds the options of the class around it.
            return True
        if cls and self._table_of(cls, or_helper=True):
            return False
        unit = side.graph.definition(home)
        header = (
            unit.outline.lines[unit.first_line - 1 : unit.node.body[0].lineno - 1]
            if unit and unit.kind == "function"
            else []
        )
        is_derived = cls is not None and not CALLING_BACK.isdisjoint(library_bases(side.graph, cls))
        is_middleware = cls is not None and cls.name.endswith("Middleware")
        return (
            bool(self.serving)
            or self._edits_only_callbacks()
            or is_derived
            or is_middleware
            or bool(FRAMEWORK_HEADER.search("\n".join(header)))
        )

    @property
    def takes_only_requests(self) -> bool:
        """Whether the framework that calls the target is a web framework, and no command is the target's."""
        is_web = self.is_called_by_framework and bool(self.descriptions[0].framework)
        return is_web and all(kind == "request" for kind, *_ in self.serving)

    def _edits_only_callbacks(self) -> bool:
        """Whether the edit is inside functions that the target registers with a framework, as a factory does."""
        spans = [
            [(unit, unit.sites[index].node) for unit, index in side.touched(side.own_symbols()[0])]
            for side in self._sides
        ]
        edited = [(unit, node.lineno) for side in spans for unit, node in side if hasattr(node, "lineno")]
        return bool(edited) and all(_is_in_callback(unit, line) for unit, line in edited)

    def leading_to_target(self) -> list[EntryPoint]:
        """The nearest first. A model is also reached by saving a row, and so is a function that waits for that."""
        distances = self._distances()
        entries = {entry_key(entry): entry for item in reversed(self.descriptions) for entry in item.entries}
        if self.speaks_for_all_edits:  # The others are all as near, and the search turns to them by itself.
            keys = [set(map(entry_key, item.entries)) for item in self.descriptions]
            return [entries[key] for key in sorted(keys[0] ^ keys[-1])][: tuning.MOST_ENTRIES]

        def distance(entry: EntryPoint) -> float:
            found = (distances[item] + at / 10 for at, item in enumerate(self.symbols_of(entry)) if item in distances)
            least = -1 if entry_key(entry) in self.serving else min(found, default=math.inf)
            # Through the code that starts the application, a command leads to everything.
            is_roundabout = (
                entry.kind == "command" and least > tuning.FARTHEST_COMMAND and self.descriptions[0].framework
            )
            return math.inf if is_roundabout else least

        near = sorted((entry for entry in entries.values() if distance(entry) < math.inf), key=distance)
        if self.serving and self._sides[0].graph.kind(self._sides[0].own_symbols()[0]) == "function":
            near = [entry for entry in near if entry_key(entry) in self.serving]
        return [*map(_saving, self._tables_saved()), *near[: tuning.MOST_ENTRIES]]

    def recorded_requests(self) -> list[dict[str, Any]]:
        """Those that took new branches of the target or of the edits that it uses, and then those of its routes."""
        side, recordings = self._sides[-1], self._session.recordings
        if not (self.is_application and recordings.stamp):
            return []
        views = (symbol for entry in self.leading_to_target() for symbol in self.symbols_of(entry))
        symbols = dict.fromkeys([*side.own_symbols(), *filter(side.is_edited, side.near), *views])
        return list({repr(item): item for symbol in symbols for item in recordings.requests_through(*symbol)}.values())

    def symbols_of(self, entry: EntryPoint) -> list[Symbol]:
        return [Symbol(self._sides[0].version.name_of(path), name) for path, name in entry.sources]

    def _distances(self) -> dict[Symbol, float]:
        """How far each user is from the target. Those of a method's class come after its own."""
        found: dict[Symbol, float] = {}
        ends = {symbol for item in self.descriptions for entry in item.entries for symbol in self.symbols_of(entry)[:1]}
        for side in self._sides:
            pending = [(side.own_symbols()[0], 0.0)]
            walked = dict(pending)
            for symbol, distance in pending:
                if len(walked) > tuning.MOST_USERS_WALKED:
                    break
                if symbol in ends and distance:
                    continue
                files = dict.fromkeys(
                    [symbol.file, *filter(self._session.is_judged, side.version.sources_with(symbol.member))]
                )
                users = [(user, distance + 1 + link) for user, link in side.graph.users(symbol, files)]
                for user, further in (*users, *([(symbol.owner, distance + 2)] if symbol.owner else [])):
                    if user not in walked:
                        walked[user] = further
                        pending.append((user, further))
            # What an edited statement names, it may have given a route, or wrapped.
            home = side.own_symbols()[0]
            edited = set(side.touched(home))
            named = (
                edge.to for edge in side.graph.edges(home) if (edge.unit, edge.site) in edited or edge.site == ON_IMPORT
            )
            found = dict.fromkeys(ends.intersection(named), 3.0) | walked | found
            if not side.is_edited(side.symbol):
                break
        return found

    def _tables_saved(self) -> list[DatabaseTable]:
        side = self._sides[0]
        home = side.own_symbols()[0]
        if side.graph.kind(home) == "class":
            return list(filter(None, [self._table_of(home.owner or home)]))
        unit = side.graph.definition(home)
        senders = re.findall(r"sender=[\w.]*?(\w+)\b[,)]", unit.text) if unit else []
        return [table for table in self.tables.values() if table.model.rpartition(":")[2] in senders]

    def _table_of(self, cls: Symbol, or_helper: bool = False) -> DatabaseTable | None:
        key = f"{self._sides[0].version.placement(cls.file).module}:{cls.name}"
        return next(
            (item for item in self.tables.values() if item.model == key or (or_helper and key in item.helpers)), None
        )


def describe_world(session: Session, loaded: LoadedModule, file: str) -> WorldDescription:
    """What the application around an imported file consists of. The commands of its package count too."""
    version = loaded.version
    module = version.placement(file).module
    files = (item for item in version.sources_with("command") if DEFINES_COMMANDS.search(version.read(item) or b""))
    modules = [version.placement(item).module for item in files if session.is_judged(item)]
    own = [
        name for name in modules if name.partition(".")[0] == module.partition(".")[0] and not name.endswith("__main__")
    ]
    described = loaded.describe("world", module, own[:MOST_COMMAND_FILES])
    return msgspec.convert(described, WorldDescription) if described else WorldDescription()


def _is_in_callback(unit: Unit, line: int) -> bool:
    inner = (node for node in ast.walk(unit.node) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    around = (node for node in inner if node is not unit.node and node.lineno <= line <= (node.end_lineno or 0))
    return any(FRAMEWORK_HEADER.match(f"@{ast.unparse(item)}") for node in around for item in node.decorator_list)


def _saving(table: DatabaseTable) -> EntryPoint:
    columns = (item for item in table.columns if item.kind in SCHEMA_TYPES and not (item.is_key or item.references))
    wants = [
        Want("form", item.name, {"type": SCHEMA_TYPES[item.kind], **({"enum": item.choices} if item.choices else {})})
        for item in columns
    ]
    return EntryPoint("row", table.name, [], [], wants)
