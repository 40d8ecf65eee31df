"""Puts a candidate's code into a file, in place of the stub. It reads and writes nothing, and runs nothing."""

import ast
import builtins
import sys
import textwrap
from collections.abc import Iterator
from typing import Any

from probemark.analysis.placeholders import body_without_docstring, is_placeholder, is_unwritten
from probemark.errors import UserError
from probemark.features.mint.imports import (
    ImportStatement,
    implied_imports,
    imports_of,
    names_bound,
    names_used,
    with_import,
)
from probemark.features.mint.stubs import Stub
from probemark.features.mint.text import DEFINITIONS, LineEdit, Text, apply_edits, edits_between
from probemark.source.syntax import dotted_name, fingerprint

BINDING = ("staticmethod", "classmethod", "property")  # Part of the signature, which is the user's.

Splice = tuple[int, int, list[str]]


def place(text: str, stub: Stub, source: str) -> list[LineEdit]:
    """The edits, in order and apart from each other, that give the stub the code in `source`.

    The stub is found by its name, and added if the text lacks it. Its decorators, signature and docstring stay.
    """
    file = Text(with_stub(text, stub))
    candidate = _fitted(file, stub.name, Text(textwrap.dedent(source) if source[:1] in " \t" else source, "It"))
    node, theirs, top = file.find(stub.name), counterpart(candidate, stub.name), file.find(_outermost(stub.name))
    splices = [*_filled(file, node, candidate, theirs), *_sibling_helpers(file, stub.name, candidate)]
    lines = _spliced(file.lines, splices)
    used = names_used(Text("\n".join(lines), "It").find(top.name))
    helpers = _helpers(file, stub.name, candidate, used)
    for is_late in (False, True):
        # What mentions the class that it helps must come after it.
        chosen = [item for item in helpers if (top.name in names_used(item)) == is_late]
        blocks = [line for item in chosen for line in (*candidate.block([item], "", file.step), "", "")]
        at = top.end_lineno if is_late else _below_file_header(file, top)
        splices.insert(0 if not is_late else len(splices), (at, at, ["", "", *blocks][:-2] if is_late else blocks))
    used |= names_used(*helpers)
    wanted = [item for item in imports_of(candidate.tree.body) if item.bound in used or item.name == "*"]
    return edits_between(text, _with_imports(_spliced(file.lines, splices), wanted))


def placed(text: str, stub: Stub, source: str) -> str:
    return apply_edits(text, place(text, stub, source))


def with_stub(text: str, stub: Stub) -> str:
    """The text with the stub in it, and with the imports of its signature. Refuses if the name is real code."""
    file, own = Text(text), Text(stub.source)
    lines, node = file.lines, file.find(stub.name)
    if node is None and "." in stub.name:
        raise UserError(f"The file no longer has {stub.name}. Put the stub back, and mint again.")
    if not is_unwritten(node) and _outermost(stub.name) in names_bound(file.tree):
        raise UserError(
            f"{stub.name} is already written, and mint overwrites no code. "
            "Replace its body with `...`, or choose another name or file."
        )
    if node is None:
        node, guard = own.tree.body[-1], next(filter(_is_main_guard, file.tree.body), None)
        at, block = file.start_of(guard) if guard else len(lines), own.block([node], "", file.step)
        gap = [""] * (2 - next((count for count, line in enumerate(reversed(lines[:at])) if line.strip()), 2))
        lines = _spliced(lines, [(at, at, gap + block + (["", ""] if guard else []))])
    given = imports_of(own.tree.body)
    known = names_bound(file.tree) | names_bound(own.tree)
    implied = [] if "*" in known else implied_imports(node, known)
    return "\n".join(_with_imports(lines, given + implied)) + "\n"


def _outermost(name: str) -> str:
    return name.partition(".")[0]


def counterpart(candidate: Text, name: str) -> Any:
    """The candidate's definition of the target. A method may come with its class or alone."""
    parts = name.split(".")
    found = next(filter(None, (candidate.find(".".join(parts[start:])) for start in range(len(parts)))), None)
    if found is None:
        raise UserError(f"It does not define {name}.")
    return found


def _fitted(file: Text, name: str, candidate: Text) -> Text:
    """The candidate with the stub's parameter names, and other names for what would clash with the file's."""
    theirs, changed = counterpart(candidate, name), False
    for ours, other in _function_pairs(file.find(name), theirs):
        wanted, given = ([item.arg for item in (*node.args.posonlyargs, *node.args.args)] for node in (ours, other))
        if len(wanted) == len(given) and set(wanted) != set(given):
            names = {new: _unused(new, names_used(other) | {*wanted}) for new in wanted}
            changed |= _rename(other, names | dict(zip(given, wanted, strict=True)))
    own, shadowed = names_bound(file.tree), names_used(file.tree) & set(dir(builtins))
    meanings = {item.bound: item.meaning for item in imports_of(list(ast.walk(file.tree))) if item.bound in own}
    clashes = {
        item.bound
        for item in imports_of(candidate.tree.body)
        if meanings.get(item.bound) != item.meaning and not _is_from_project(item, own)
    }
    clashes |= names_bound(*_new_statements(file, name, candidate))
    taken = own | names_used(file.tree, candidate.tree) | names_bound(candidate.tree)
    clashes = (clashes & (own | shadowed)) - {_outermost(name), "*"}
    changed |= _rename(candidate.tree, {clash: _unused(clash, taken) for clash in clashes})
    return Text(ast.unparse(candidate.tree), "It") if changed else candidate


def _is_from_project(item: ImportStatement, own: set[str]) -> bool:
    """Whether a candidate imports what the file already has, by another route or from the file itself."""
    return bool(item.name) and item.bound in own and item.module.partition(".")[0] not in sys.stdlib_module_names


def _function_pairs(ours: Any, theirs: Any) -> Iterator[tuple[Any, Any]]:
    """Each unwritten function of our stub, with theirs."""
    if isinstance(ours, ast.ClassDef) != isinstance(theirs, ast.ClassDef):
        raise UserError(f"Its {ours.name} is another kind of definition than the stub.")
    if not isinstance(ours, ast.ClassDef):
        yield ours, theirs
        return
    for member in filter(is_unwritten, ours.body):
        found = next((item for item in theirs.body if _member_key(item) == _member_key(member)), None)
        if found is None:
            raise UserError(f"It does not define {ours.name}.{member.name}.")  # type: ignore[attr-defined]
        yield from _function_pairs(member, found)


def _member_key(node: Any) -> Any:
    """What tells a class's members apart: a name is not enough, since a setter has that of its getter."""
    marks = {getattr(item, "attr", "") for item in getattr(node, "decorator_list", ())} & {"setter", "deleter"}
    return (names_bound(node), marks)


def _unused(name: str, taken: set[str]) -> str:
    return next(new for number in range(2, len(taken) + 3) if (new := f"{name}_{number}") not in taken)


def _rename(tree: Any, names: dict[str, str]) -> bool:
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            node.names = [names.get(name, name) for name in node.names]
        elif isinstance(node, ast.alias) and (node.asname or node.name) in names:
            node.asname = names[node.asname or node.name]
        elif isinstance(node, ast.arg):
            node.arg = names.get(node.arg, node.arg)
    for node in tree.body:
        if isinstance(node, DEFINITIONS):
            node.name = names.get(node.name, node.name)
    return bool(names)


def _filled(file: Text, ours: Any, candidate: Text, theirs: Any) -> Iterator[Splice]:
    """The splices that give our stub their code, member by member for a class."""
    indent, placeholders = file.indent_of(ours), list(filter(is_placeholder, ours.body))
    known = {*BINDING, *map(_decorator_name, ours.decorator_list)}
    extra = [item for item in theirs.decorator_list if _decorator_name(item) not in known]
    yield ours.lineno - 1, ours.lineno - 1, [f"{indent}@{ast.unparse(item)}" for item in extra]
    is_inline = file.before(ours.body[0]).strip()
    inner = indent + file.step if is_inline else file.indent_of(ours.body[0])
    if not body_without_docstring(theirs) or is_unwritten(theirs):
        raise UserError(f"Its {ours.name} has no code.")
    if isinstance(ours, ast.ClassDef):
        for member, other in _function_pairs(ours, theirs):
            yield from _filled(file, member, candidate, other)
        keys = list(map(_member_key, ours.body))
        added = [item for item in body_without_docstring(theirs) if _member_key(item) not in keys]
        first = next(filter(is_unwritten, ours.body), None)
        early = [item for item in added if first and getattr(item, "name", "__init__") == "__init__"]
        if first and early:
            at, lines = file.start_of(first), [*_members(candidate, early, inner, file.step), ""]
            yield at, at, lines[1:] if isinstance(early[0], DEFINITIONS) else lines
        code = _members(candidate, [item for item in added if item not in early], inner, file.step)
    else:
        code = candidate.block(body_without_docstring(theirs), inner, file.step)
    if is_inline:
        kept = [inner + ast.unparse(item) for item in ours.body if item not in placeholders]
        code = [file.before(ours.body[0]).rstrip(), *kept, *code]
        yield ours.body[0].lineno - 1, ours.end_lineno, code
        return
    for item in placeholders:
        head = file.before(item).rstrip("; ")
        yield item.lineno - 1, item.end_lineno, [head] if head.strip() else []
    yield ours.end_lineno, ours.end_lineno, code


def _decorator_name(node: Any) -> str:
    return (dotted_name(node.func if isinstance(node, ast.Call) else node) or ("",))[-1]


def _members(candidate: Text, members: list[Any], indent: str, step: str) -> list[str]:
    """The lines of a class's members, with a blank line above each definition."""
    blocks = ((item, candidate.block([item], indent, step)) for item in members)
    return [line for item, block in blocks for line in (["", *block] if isinstance(item, DEFINITIONS) else block)]


def _sibling_helpers(file: Text, name: str, candidate: Text) -> Iterator[Splice]:
    """What a method needs from the candidate's version of its class, and the file's class lacks."""
    owner = name.rpartition(".")[0]
    if owner and (their_class := candidate.find(owner)):
        node, needed = file.find(name), [counterpart(candidate, name)]
        own = names_bound(*file.find(owner).body)
        for user in needed:
            mentioned = {item.attr for item in ast.walk(user) if isinstance(item, ast.Attribute)} - own
            needed += [item for item in their_class.body if names_bound(item) & mentioned and item not in needed]
        yield node.end_lineno, node.end_lineno, _members(candidate, needed[1:], file.indent_of(node), file.step)


def _new_statements(file: Text, name: str, candidate: Text) -> list[Any]:
    """The candidate's statements other than the target, imports, the file's own classes, and what it only repeats."""
    theirs, repeated = counterpart(candidate, name), set(map(fingerprint, file.tree.body))
    return [
        item
        for item in candidate.tree.body
        if not (item is theirs or isinstance(item, ast.Import | ast.ImportFrom) or _is_main_guard(item))
        and not (isinstance(item, ast.ClassDef) and isinstance(file.find(item.name), ast.ClassDef))
        and fingerprint(item) not in repeated
    ]


def _helpers(file: Text, name: str, candidate: Text, used: set[str]) -> list[Any]:
    """The new statements that the `used` names need. A candidate's own examples and tests stay out."""
    statements, needed = _new_statements(file, name, candidate), list[Any]()
    while more := [
        item
        for item in statements
        if item not in needed and names_bound(item) & (used | names_used(*needed)) - {_outermost(name)}
    ]:
        needed += more
    return [item for item in statements if item in needed]


def _is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and "__name__" in names_used(node.test)


def _below_file_header(file: Text, node: Any) -> int:
    """The line above a definition and its comments, but for those at the very top, which may name the encoding."""
    return file.start_of(node) or int(min(item.lineno for item in (node, *node.decorator_list))) - 1


def _with_imports(lines: list[str], wanted: list[ImportStatement]) -> list[str]:
    for item in wanted:
        text = Text("\n".join(lines) + "\n", "It")
        own = names_bound(*(node for node in text.tree.body if not isinstance(node, ast.If)))
        if item not in imports_of(text.tree.body) and (item.name == "*" or not _is_from_project(item, own)):
            lines = with_import(text, item)
    return lines


def _spliced(lines: list[str], splices: list[Splice]) -> list[str]:
    """The lines with the splices made. Insertions at one place keep their order."""
    result = list(lines)
    for start, end, new in sorted(splices, key=lambda splice: splice[:2])[::-1]:
        result[start:end] = new
    return result
