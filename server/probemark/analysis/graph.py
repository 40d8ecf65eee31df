"""Who uses what, across the files of one version. Files are parsed only when a question leads to them."""

from __future__ import annotations

import ast
import enum
import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from probemark.analysis.mentions import ON_IMPORT, Mention, Mentions, mentions_of
from probemark.source.memo import cached_on_first_argument
from probemark.source.outline import MODULE, STAR, ImportedName, Kind, Unit
from probemark.source.source_file import SourceFile
from probemark.source.syntax import dotted_name
from probemark.source.version import Version

CONSTRUCTORS = ("__init__", "__new__", "__post_init__", "__attrs_post_init__")
MOST_HOPS = 8


class Symbol(NamedTuple):
    """A name in a file. The empty name is the module itself."""

    file: str
    name: str

    @property
    def member(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def owner(self) -> Symbol | None:
        return Symbol(self.file, self.name.rpartition(".")[0]) if "." in self.name else None


class Link(enum.IntEnum):
    """How sure it is that one symbol uses another."""

    SURE = 0  # The name resolves to it.
    BY_NAME = 1  # An attribute of that name, on an object of unknown class.
    IMPLIED = 2  # Python or a framework may call it without its name being written.


class Edge(NamedTuple):
    """One use of the symbol `to`, at a site of a unit. An implied use has no unit."""

    to: Symbol
    link: Link
    unit: Unit | None
    site: int


class Graph:
    def __init__(self, version: Version, extra_roots: Iterable[str] = ()) -> None:
        self.version = version
        self._extra_roots = list(extra_roots)
        self._modules: dict[tuple[str, int, str], str | None] = {}
        self._lineages: dict[Symbol, list[Symbol]] = {}

    def names_in(self, file: str) -> dict[str, list[Unit]]:
        """The units that define each name of a file. Empty if the file is missing or does not parse."""
        outline = self.version.outline(file)
        return outline.names if outline else {}

    def units(self, symbol: Symbol) -> list[Unit]:
        return self.names_in(symbol.file).get(symbol.name, [])

    def kind(self, symbol: Symbol) -> Kind | None:
        outline = self.version.outline(symbol.file)
        return outline.kind_of(symbol.name) if outline else None

    def definition(self, symbol: Symbol) -> Unit | None:
        outline = self.version.outline(symbol.file)
        return outline.definition(symbol.name) if outline else None

    @cached_on_first_argument
    def edges(self, symbol: Symbol) -> list[Edge]:
        """The uses that this symbol makes of other symbols."""
        return [edge for edge in dict.fromkeys(self._find_edges(symbol)) if edge.to != symbol]

    def nearest(self, starts: list[Symbol], most: int, weakest: Link = Link.IMPLIED) -> list[Symbol]:
        """The `starts` and what they use, up to `most` symbols: surer links first, and then the nearer symbols."""
        found = dict.fromkeys(starts)
        queues: list[list[Symbol]] = [[] for _ in Link]
        current = list(starts)
        while current:
            for edge in self.edges(current.pop(0)):
                queues[edge.link].append(edge.to)
            while not current and len(found) < most and any(queues[: weakest + 1]):
                symbol = next(filter(None, queues)).pop(0)
                if symbol not in found:
                    found[symbol] = None
                    current.append(symbol)
        return list(found)

    def users(self, symbol: Symbol, files: Iterable[str] | None = None) -> list[tuple[Symbol, Link]]:
        """The symbols in `files` (by default, in any file) that use this one directly, each with its surest link."""
        owner, found = symbol.owner, []
        implied = symbol.name == MODULE or symbol.member.startswith("__") or self.kind(symbol) == "class"
        word = symbol.member
        whole_word = re.compile(rf"{re.escape(word)}(?!\w)")

        def may_mention(text: str) -> bool:
            return (word in text and bool(whole_word.search(text))) or (owner is not None and "attr(" in text)

        if files is None:
            files = dict.fromkeys([symbol.file, *self.version.sources_with(word)]) if word != MODULE else [symbol.file]
        for file in files:
            for name, units in self.names_in(file).items():
                user = Symbol(file, name)
                near = file == symbol.file and (implied or user == owner or units[0].kind == "variable")
                if near or name == STAR or any(may_mention(unit.text) for unit in units):
                    links = [edge.link for edge in self.edges(user) if edge.to == symbol]
                    if links:
                        found.append((user, min(links)))
        return found

    def resolve(self, file: str, chain: tuple[str, ...]) -> Symbol | None:
        """The symbol that a dotted name in this file stands for, following imports to its definition."""
        passed, rest = self._follow(Symbol(file, ""), chain)
        return passed[-1] if passed and not rest and self.kind(passed[-1]) != "import" else None

    def resolve_import(self, file: str, imported: ImportedName, rest: tuple[str, ...]) -> Symbol | None:
        """The symbol that an import inside a function, followed by the attributes `rest`, stands for."""
        if (start := self.import_target(file, imported)) is None:
            return None
        start = self._import_chain(start)[-1]
        passed, left = self._follow(start, rest)
        return None if left else [start, *passed][-1]

    def lineage(self, cls: Symbol) -> list[Symbol]:
        """The class and its ancestors in the project."""
        if cls not in self._lineages:
            found = self._lineages[cls] = [cls]
            for base in (base for unit in self.units(cls) if unit.kind == "class" for base in unit.node.bases):
                chain = dotted_name(base.value if isinstance(base, ast.Subscript) else base)
                parent = self.resolve(cls.file, chain) if chain else None
                if parent and self.kind(parent) == "class":
                    found += [item for item in self.lineage(parent) if item not in found]
        return self._lineages[cls]

    def members(self, cls: Symbol) -> list[Symbol]:
        """The class's own members, and those that it inherits without overriding."""
        found: dict[str, Symbol] = {}
        for ancestor in self.lineage(cls):
            if outline := self.version.outline(ancestor.file):
                for name in outline.members(ancestor.name):
                    found.setdefault(name.rpartition(".")[2], Symbol(ancestor.file, name))
        return list(found.values())

    def is_called_unnamed(self, member: Symbol) -> bool:
        """Whether Python or a framework may call a method on its own, as it does a dunder or a validator."""
        return member.member.endswith("__") or any(unit.is_registered for unit in self.units(member))

    @cached_on_first_argument
    def visible_files(self, file: str) -> list[str]:
        """This file and those that it imports from, which is where the classes of its objects most likely are."""
        symbols = (Symbol(file, name) for name in self.names_in(file))
        imports = (symbol for symbol in symbols if self.kind(symbol) == "import")
        sources = (item.file for symbol in imports for item in self._import_chain(symbol))
        return list(dict.fromkeys([file, *sources]))

    def module_file(self, importer: str, level: int, module: str) -> str | None:
        """The project's file for a module that `importer` imports, with `level` leading dots. None if it has none."""
        key = (posixpath.dirname(importer), level, module)
        if key not in self._modules:
            if level:
                bases, declared = [posixpath.join(key[0], *[".."] * (level - 1))], []
            else:
                placement = self.version.placement(importer)
                bases = [self.version.name_of(placement.import_root), *self._extra_roots, "src", "."]
                declared = [path for item in placement.package_dirs if (path := item.path_of(module))]
            stems = [posixpath.normpath(posixpath.join(base, *module.split("."))) for base in bases]
            stems += map(self.version.name_of, declared)
            # A package wins over a module of the same name.
            files = (file.name for stem in stems for file in reversed(SourceFile.candidates(stem)))
            found = next((file for file in files if self.version.read(file) is not None), None)
            self._modules[key] = found and self._resolve_symlink(found)
            if self._modules[key] is None and not level:
                self._modules[key] = self._in_sibling_package(module)
        return self._modules[key]

    def _resolve_symlink(self, file: str) -> str:
        """The project's file that this one is a symbolic link to, perhaps through a folder; else the file itself."""
        real = self.version.name_of(os.path.realpath(self.version.path_of(file)))
        return file if real.startswith("..") or self.version.read(real) is None else real

    def _in_sibling_package(self, module: str) -> str | None:
        """The module's file below another import root. In a monorepo, such packages are installed side by side."""
        if not self.version.is_listed:
            return None
        stem = "/" + module.replace(".", "/")
        for file in map(SourceFile, self.version.by_tail.get(module.rpartition(".")[2], ())):
            is_packaged = "." in module or file.is_package
            if is_packaged and file.module_path.endswith(stem) and self.version.placement(file.name).module == module:
                return file.name
        return None

    def import_target(self, file: str, imported: ImportedName, hops: int = 0) -> Symbol | None:
        """The symbol or module of the project that an import in this file binds. It may be another import."""
        source = self.module_file(file, imported.level, imported.module)
        if imported.name is None or imported.name == STAR:
            return Symbol(source, "") if source else None
        inside = self.look_up_global(source, imported.name, hops + 1) if source and source != file else None
        nested = f"{imported.module}.{imported.name}".lstrip(".")
        submodule = None if inside else self.module_file(file, imported.level, nested)
        return inside or (Symbol(submodule, "") if submodule else None)

    def look_up_global(self, file: str, name: str, hops: int = 0) -> Symbol | None:
        """The symbol that a name means at the top of a module, where it may come from a `*` import."""
        outline = self.version.outline(file)
        if outline is None or hops > MOST_HOPS:
            return None
        if name in outline.names:
            return Symbol(file, name)
        for unit in outline.names.get(STAR, ()):
            source = self.import_target(file, unit.imported, hops) if unit.imported else None
            if source and (found := self.look_up_global(source.file, name, hops + 1)):
                return found
        return None

    def _import_chain(self, symbol: Symbol) -> list[Symbol]:
        """The symbol, followed by each symbol that it is imported from in turn, ending at the definition."""
        passed = [symbol]
        while len(passed) < MOST_HOPS and self.kind(passed[-1]) == "import":
            last = passed[-1]
            found = (self.import_target(last.file, unit.imported) for unit in self.units(last) if unit.imported)
            if (following := next(filter(None, found), None)) is None:
                break
            passed.append(following)
        return passed

    def _follow(self, current: Symbol, chain: tuple[str, ...]) -> tuple[list[Symbol], tuple[str, ...]]:
        """The symbols that a dotted name passes through, and the attributes that are left over."""
        passed: list[Symbol] = []
        for index, name in enumerate(chain):
            found = None
            if not current.name:
                found = self.look_up_global(current.file, name)
                if found is None and index and SourceFile(current.file).is_package:
                    submodule = self.module_file(current.file, 1, name)
                    found = Symbol(submodule, "") if submodule else None
            elif self.kind(current) == "class":
                found = next((member for member in self.members(current) if member.member == name), None)
            if found is None:
                return passed, chain[index:]
            passed += self._import_chain(found)
            current = passed[-1]
        return passed, ()

    def _find_edges(self, symbol: Symbol) -> Iterator[Edge]:
        kind, owner = self.kind(symbol), symbol.owner
        for unit in self.units(symbol):
            if unit.imported and (to := self.import_target(symbol.file, unit.imported)) and to.name:
                yield Edge(to, Link.SURE, unit, ON_IMPORT)
            mentions = mentions_of(unit)
            for mention in mentions.found:
                for to, link in self._resolve_mention(symbol, mention, mentions):
                    yield Edge(to, link, unit, mention.site)
        implied = [owner] if owner and kind == "function" else []
        if kind == "class":
            members = self.members(symbol)
            implied += [item for item in members if self.kind(item) == "variable" or self.is_called_unnamed(item)]
        if kind in ("function", "class") and self.units(Symbol(symbol.file, MODULE)):
            implied.append(Symbol(symbol.file, MODULE))
        if kind in ("variable", "function") and (outline := self.version.outline(symbol.file)):
            # Functions that a decorator registers with it: `@handlers.add`, `@show.register`, `@register`.
            implied += [Symbol(symbol.file, name) for name in outline.registrations.get(symbol.name, ())]
        yield from (Edge(to, Link.IMPLIED, None, ON_IMPORT) for to in implied)

    def _resolve_mention(self, user: Symbol, mention: Mention, mentions: Mentions) -> Iterator[tuple[Symbol, Link]]:
        """The symbols that one name in the code of `user` may stand for, each with how sure that is."""
        unknown = mention.chain
        if mention.kind in ("global", "hint"):
            if mention.chain[0] in mentions.imports:
                start = self.import_target(user.file, mentions.imports[mention.chain[0]])
                first = self._import_chain(start) if start else []
                passed, unknown = self._follow(first[-1], mention.chain[1:]) if first else ([], ())
                passed = first + passed
            else:
                passed, unknown = self._follow(Symbol(user.file, ""), mention.chain)
            link = Link.SURE if mention.kind == "global" else Link.IMPLIED
            yield from ((item, link) for item in passed if item.name)
            if not passed or self.kind(passed[-1]) != "variable":
                return
        elif mention.kind == "prefix":
            members = self.members(user.owner) if user.owner else []
            yield from ((item, Link.SURE) for item in members if item.member.startswith(unknown[0]))
            return
        elif mention.kind == "own" and user.owner:
            ancestors = [Symbol(cls.file, f"{cls.name}.{unknown[0]}") for cls in self.lineage(user.owner)]
            defined = [item for item in ancestors if self.units(item) and item != user]
            yield from ((item, Link.BY_NAME if index else Link.SURE) for index, item in enumerate(defined))
            for item in self.named(user.file, unknown[0]):  # A subclass may define it too.
                if item.owner and item not in defined and user.owner in self.lineage(item.owner):
                    yield item, Link.BY_NAME
            return
        for name in unknown:
            yield from ((item, Link.BY_NAME) for item in self.named(user.file, name))

    def named(self, file: str, member: str) -> Iterator[Symbol]:
        """The members of that name, in the classes that this file can see."""
        for visible in self.visible_files(file):
            if outline := self.version.outline(visible):
                yield from (Symbol(visible, name) for name in outline.by_member_name.get(member, ()))
