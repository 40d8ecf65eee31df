"""Edits that mean nothing to plain code, in a project whose own code inspects what was edited."""

import ast
import functools
import posixpath
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from probemark.analysis.edits import NEW, OLD, Edits
from probemark.analysis.equivalence.hint_readers import library_bases, reads_own_hints
from probemark.analysis.equivalence.meaning import meaning_of
from probemark.analysis.graph import Symbol
from probemark.source.layout import is_test_file
from probemark.source.outline import Outline
from probemark.source.source_file import SourceFile

# The words by which code asks whether an object has each special method.
TYPE_TESTS = {
    "__iter__": "Iterable|Collection", "__fspath__": "PathLike", "__await__": "Awaitable", "__next__": "Iterator",
    "__len__": "Sized|Collection", "__contains__": "Container|Collection", "__call__": "Callable",
    "__aiter__": "AsyncIterable", "__enter__": "AbstractContextManager",
}  # fmt: skip
LISTS_MODULES = r"iter_modules|walk_packages|autodiscover|(glob|listdir|iterdir)\((?s:.*)import_module\("
LISTS_MEMBERS = r"\bvars\((cls|type\(|[A-Z])|\b(cls|[A-Z]\w*|__class__)\.__dict__|__prepare__|\((type|ABCMeta)\):"
ENCODES_ANY_OBJECT = r"default=(vars\b|lambda (\w+): *(vars\(\2\)|\2\.__dict__))"
LOUD_LOG = re.compile(rb"\.(warning|error|exception|critical)\(")

READS_ATTRIBUTES = r"\bvars\([a-z]|\b(?!cls)[a-z_]\w*\.__dict__|weakref"

Inspected = Literal[
    "method", "members", "fields", "attributes", "unions", "home", "module", "shadow", "levels", "generic", "hidden",
    "classes", "names", "handlers",
]  # fmt: skip


class Inspection(NamedTuple):
    """What differs, where, and a file that looks at such things."""

    what: Inspected
    name: str
    line: int
    reader: str


def inspections(edits: Edits, file: str) -> Iterator[Inspection]:
    """Those for one file of the new version."""
    finder = _Finder(edits, file)
    old, new = finder.outlines
    if old is None or new is None:
        yield from finder.of_module()
    elif old is not new:
        yield from finder.of_text()
        yield from finder.of_top_level(old, new)
        yield from finder.of_moves()
        for name in new.names:
            if old.kind_of(name) == new.kind_of(name) == "class":
                yield from finder.of_class(name, old, new)


class _Finder:
    def __init__(self, edits: Edits, file: str) -> None:
        self._edits, self._file, self._graph = edits, file, edits.graphs[NEW]
        self._versions, self._names = [graph.version for graph in edits.graphs], edits.names_of(file)
        self.outlines = [version.outline(name) for version, name in zip(self._versions, self._names, strict=True)]

    def of_module(self) -> Iterator[Inspection]:
        """A module that came or went, in a package whose modules are found by listing them."""
        folder, version = posixpath.dirname(self._file), self._versions[NEW]
        if version.outline(self._file) and (module := version.placement(self._file).module) in sys.stdlib_module_names:
            yield Inspection("shadow", module, 1, "")
        if folder and not SourceFile(self._file).is_package:
            beside = (file for file in version.sources if posixpath.dirname(file) == folder)
            files = [*beside, *version.sources_with(posixpath.basename(folder))]
            if reader := self._reader(LISTS_MODULES, files):
                yield Inspection("module", self._file, 1, reader)

    def of_text(self) -> Iterator[Inspection]:
        """The spelling of unions, and the levels of log lines."""
        old, new = (version.read(name) or b"" for version, name in zip(self._versions, self._names, strict=True))
        is_respelled = any(old.count(word) != new.count(word) for word in (b"Optional[", b"Union["))
        if is_respelled and (
            reader := self._reader(r"(?s)\A(?!.*UnionType).*(is|is not|==|!=) (\w+\.)?Union\b", word="Union")
        ):
            yield Inspection("unions", "", 1, reader)
        has_other_levels = Counter(LOUD_LOG.findall(old)) != Counter(LOUD_LOG.findall(new))
        if has_other_levels and (
            reader := self._reader(r"\.level(no|name) *(<|>|=|in )|def emit\(self, record", word="record")
        ):
            yield Inspection("levels", "", 1, reader)

    def of_top_level(self, old: Outline, new: Outline) -> Iterator[Inspection]:
        """The order of a module's classes, its set of variables, and what its own `except` clauses catch."""
        before, after = (
            [node.name for node in item.tree.body if isinstance(node, ast.ClassDef)] for item in (old, new)
        )
        if _is_reordered(before, after) and (reader := self._reader(r"__subclasses__\(", word="__subclasses__")):
            yield Inspection("classes", "", 1, reader)
        module = SourceFile(self._file).module_path.rpartition("/")[2]
        variables = [
            {name for name in item.names if item.kind_of(name) == "variable" and name.isupper()} for item in (old, new)
        ]
        name = re.escape(module)
        listing = rf"""\b(vars|dir|from_object)\((["']|\w+\.)*{name}["']?\)|getattr\({name}, *[^"' ]"""
        if (names := variables[OLD] ^ variables[NEW]) and (reader := self._reader(listing, word=module)):
            yield Inspection("names", min(names), 1, reader)
        tries = [[node for node in item.tree.body if isinstance(node, ast.Try)] for item in (old, new)]
        for ours, theirs in zip(*tries, strict=False):
            caught = [[clause.type and ast.unparse(clause.type) for clause in node.handlers] for node in (ours, theirs)]
            if len(tries[OLD]) == len(tries[NEW]) and caught[OLD] != caught[NEW]:
                yield Inspection("handlers", "", theirs.lineno, "")

    def of_moves(self) -> Iterator[Inspection]:
        """A class or function that is now defined in another module."""
        for symbol in self._edits.in_file(OLD, self._names[OLD]):
            is_definition = not symbol.owner and self._edits.graphs[OLD].kind(symbol) in ("class", "function")
            partner = meaning_of(self._edits).partner(OLD, symbol) if is_definition else None
            if partner and partner.file != self._names[NEW]:
                naming = self._versions[NEW].sources_with(symbol.member)
                files = (seen for file in naming for seen in self._graph.visible_files(file))
                if reader := self._reader(r"\.__module__\b(?! *=[^=])|pickle\.loads?\(", files):
                    yield Inspection("home", symbol.name, 1, reader)

    def of_class(self, name: str, old: Outline, new: Outline) -> Iterator[Inspection]:
        nodes = [unit.node for outline in (old, new) if (unit := outline.definition(name))]
        naming = functools.partial(self._versions[NEW].sources_with, name.rpartition(".")[2])
        found = functools.partial(Inspection, name=name, line=nodes[NEW].lineno)
        before, after = ([item.name for item in node.body if hasattr(item, "name")] for node in nodes)
        if before != after:
            if _is_reordered(before, after):
                bases = (item.file for item in self._graph.lineage(Symbol(self._file, name)))
                if reader := self._reader(LISTS_MEMBERS, [*naming(), *bases]):
                    yield found("members", reader=reader)
            for member in sorted(set(before) ^ set(after)):
                yield from self._of_method(Symbol(self._file, f"{name}.{member}"), nodes[NEW].lineno, member in after)
        fields = [[ast.unparse(item.target) for item in node.body if isinstance(item, ast.AnnAssign)] for node in nodes]
        is_plain = not (nodes[NEW].bases or nodes[NEW].decorator_list)
        if fields[OLD] != fields[NEW] and is_plain and reads_own_hints(self._versions[NEW]):
            yield found("fields", reader=self._reader("annotations|get_type_hints", naming()) or "the project")
        if _layout(nodes[OLD]) != _layout(nodes[NEW]):
            files = (seen for file in naming() for seen in self._graph.visible_files(file))
            # An encoder that takes any object need not name the class.
            if reader := self._reader(READS_ATTRIBUTES, files) or self._reader(ENCODES_ANY_OBJECT, word="default="):
                yield found("attributes", reader=reader)
        was_generic, is_generic = (
            any("Generic[" in ast.unparse(base) for base in node.bases) or bool(getattr(node, "type_params", ()))
            for node in nodes
        )
        if was_generic and not is_generic and (reader := self._reader(rf"\b{nodes[NEW].name}\[", naming())):
            yield found("generic", reader=reader)

    def _of_method(self, method: Symbol, line: int, is_new: bool) -> Iterator[Inspection]:
        """One that only one version has, where code asks objects for it, or a subclass gets it from a library."""
        side, name = (NEW if is_new else OLD), method.member
        if meaning_of(self._edits).partner(side, Symbol(self._names[side], method.name)):
            return
        reader = self._reader(rf"\b(get|has)attr\([^\n]*[\"']{name}[\"']", word=name)
        for word in filter(None, TYPE_TESTS.get(name, "").split("|")):
            reader = reader or self._reader(rf"isinstance\(.*\b{word}\b", word=word)
        if method.owner and self._answers_for_every_name(method.owner) and not name.startswith("_"):
            reader = reader or self._file
        if name == "__call__":
            reader = reader or self._reader(r"\bcallable\(", word="callable(")
        if reader:
            yield Inspection("method", method.name, line, reader)
        elif method.owner and not name.startswith("_") and (user := self._mixing_with_library(method.owner)):
            yield Inspection("hidden", method.name, line, user.name)

    def _answers_for_every_name(self, cls: Symbol) -> bool:
        """Whether a class hands unknown attributes on, or is a protocol against which objects are tested."""
        is_tested = any(
            "runtime_checkable" in ast.unparse(item)
            for unit in self._graph.units(cls)
            for item in getattr(unit.node, "decorator_list", ())
        )
        return is_tested or any(member.member == "__getattr__" for member in self._graph.members(cls))

    def _mixing_with_library(self, cls: Symbol) -> Symbol | None:
        """A subclass that puts this class, which has no library's base itself, in front of one."""
        referents, ignored = meaning_of(self._edits).referents[NEW], ("typing", "abc", "builtins")
        if library_bases(referents, cls, ignored):
            return None
        classes = (user for user, _ in self._graph.users(cls) if self._graph.kind(user) == "class")
        subclasses = (user for user in classes if cls in self._graph.lineage(user))
        return next((user for user in subclasses if library_bases(referents, user, ignored)), None)

    def _reader(self, pattern: str, files: Iterable[str] = (), word: str = "") -> str:
        """The first of these files, or of those with this word, that is no test and has the pattern. Else empty."""
        version, wanted = self._versions[NEW], re.compile(pattern.encode())
        candidates = dict.fromkeys(version.sources_with(word) if word else files)
        return next(
            (file for file in candidates if not is_test_file(file) and wanted.search(version.read(file) or b"")), ""
        )


def _is_reordered(before: list[str], after: list[str]) -> bool:
    return [item for item in before if item in after] != [item for item in after if item in before]


def _layout(cls: ast.ClassDef) -> tuple[set[str], bool]:
    """The public attributes that a class's methods give its objects, and whether those have slots."""
    stored = (node for node in ast.walk(cls) if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
    names = {node.attr for node in stored if getattr(node.value, "id", "") == "self" and not node.attr.startswith("_")}
    return names, any("slots=True" in ast.unparse(item) for item in cls.decorator_list)
