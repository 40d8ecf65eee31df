"""What a member means for its class, and for code that reaches it through an object."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from probemark.analysis.edits import NEW, OLD, Edits
from probemark.analysis.equivalence.hint_readers import library_bases
from probemark.analysis.equivalence.meaning import meaning_of
from probemark.analysis.graph import Graph, Symbol
from probemark.analysis.mentions import mentions_of
from probemark.source.outline import Unit

# Every object has these behaviors, so defining one changes something that worked.
ALWAYS_THERE = frozenset(
    {*dir(object), "__bool__", "__len__", "__post_init__", "__attrs_post_init__", "__getattr__", "__del__"}
    | {"__missing__", "__copy__", "__deepcopy__", "__getstate__", "__setstate__", "__contains__", "__iadd__", "__ior__"}
    | {"__get__", "__set__", "__set_name__", "_missing_", "_generate_next_value_"}
)
# A library's base class may call a method for how its name starts.
HOOK_NAMES = re.compile(
    r"(visit|depart|leave|do|on|handle|clean|validate|resolve|prepare|perform|filter|complete|help|start|end)_\w+"
    r"|get|post|put|patch|delete|head|options|list|create|update|retrieve|destroy"
)
COMPUTED_LOOK_UP = re.compile(
    r"\b(getattr|hasattr)\((self|cls), *(?![\"']\w+[\"'] *[,)])|\b(dir|getmembers)\((self|cls)"
)
BUILT_IN_ATTRIBUTES = frozenset(name for kind in (str, bytes, list, dict, set, int, float) for name in dir(kind))
MOST_NAMESAKES = 2


class MemberChanges(NamedTuple):
    """The methods that only one version of a class has, and that can change what its existing users get."""

    certain: list[str]
    if_inherited: list[str]  # These can only if a library's base class has the name too.


def member_changes(edits: Edits, cls: Symbol) -> MemberChanges:
    """`cls` is in the new version."""
    found = MemberChanges([], [])
    if edits.kinds(cls) != ("class", "class"):
        return found
    classes = (edits.counterpart(NEW, cls), cls)
    for side, graph in enumerate(edits.graphs):
        outline, meaning = graph.version.outline(classes[side].file), meaning_of(edits)
        assert outline is not None
        for name in outline.members(classes[side].name):
            member = Symbol(classes[side].file, name)
            if graph.kind(member) != "function" or edits.graphs[1 - side].units(edits.counterpart(side, member)):
                continue
            partner = meaning.partner(side, member)
            if partner and partner.member == member.member:
                continue  # The other version inherits one, with which it is compared.
            has_library_base = bool(library_bases(meaning.referents[side], classes[side], ("typing", "abc")))
            if _is_called_implicitly(graph, member, side, has_library_base):
                found.certain.append(member.member)
            elif has_library_base:
                found.if_inherited.append(member.member)
    return found


def _is_called_implicitly(graph: Graph, member: Symbol, side: int, has_library_base: bool) -> bool:
    """Whether code that does not name a method may call it."""
    assert member.owner
    if member.member in ALWAYS_THERE or (side == OLD and graph.is_called_unnamed(member)):
        return True
    if has_library_base and (
        HOOK_NAMES.fullmatch(member.member) or any(unit.is_registered for unit in graph.units(member))
    ):
        return True
    methods = (unit for item in graph.members(member.owner) for unit in graph.units(item) if unit.kind == "function")
    return side == OLD and any(COMPUTED_LOOK_UP.search(unit.text) for unit in methods)


def distant_users(graph: Graph, member: Symbol, files: Iterable[str]) -> Iterator[Symbol]:
    """The functions in these files that use an attribute of a method's name, without importing its class.

    A name that many classes have says too little, so it has none.
    """
    name = member.member
    if name in BUILT_IN_ATTRIBUTES or name.endswith("__"):
        return
    outlines = {
        file: graph.version.outline(file) for file in files if f".{name}".encode() in (graph.version.read(file) or b"")
    }
    defining = map(graph.version.outline, graph.version.sources_with(f"def {name}"))
    if sum(len(outline.by_member_name.get(name, ())) for outline in defining if outline) > MOST_NAMESAKES:
        return
    for file, outline in outlines.items():
        if outline and member.file not in graph.visible_files(file) and name not in outline.by_member_name:
            for user, unit in outline.units:
                if unit.kind == "function" and f".{name}" in unit.text and name in attributes_read(unit):
                    yield Symbol(file, user)


def attributes_read(unit: Unit) -> set[str]:
    """The attributes that a function reads from objects of unknown class."""
    return {mention.chain[0] for mention in mentions_of(unit).found if mention.kind == "attribute"}


def distant_members(edits: Edits, side: int, user: Symbol) -> list[Symbol]:
    """The edited methods for which `user` is one of the `distant_users`."""
    graph = edits.graphs[side]
    read = {name for unit in graph.units(user) if unit.kind == "function" for name in attributes_read(unit)}
    files = (file for file in edits.differing_files if read and file not in graph.visible_files(user.file))
    members = (
        symbol for file in files for symbol in edits.in_file(side, file) if symbol.owner and symbol.member in read
    )
    return [
        item for item in members if graph.kind(item) == "function" and user in distant_users(graph, item, [user.file])
    ]


def edited_declarations(edits: Edits, side: int, cls: Symbol) -> list[Symbol]:
    """A class's edited variables that a library may read without the project naming them: its fields and options."""
    graph, referents = edits.graphs[side], meaning_of(edits).referents[side]
    edited = [item for item in graph.members(cls) if graph.kind(item) == "variable" and edits.is_edited(side, item)]
    holders = [cls, cls.owner] if cls.owner else [cls]  # A class such as `Meta` speaks for the one around it.
    is_read = any(
        library_bases(referents, holder, ("typing", "abc", "enum"))
        or any(getattr(unit.node, "decorator_list", None) for unit in graph.units(holder))
        for holder in holders
    )
    return edited if is_read else []
