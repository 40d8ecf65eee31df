"""The statements of a notebook that a target needs. The others, such as a slow training cell, are never run."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from ..tables import LIBRARIES
from .cells import LINE_END
from .statements import CELL_MARK, DEFINITIONS, IMPORTS, Statement, statements_of

MOST_CALLS = 3
OPTIONAL = "try:\n    {}\nexcept Exception:\n    pass"


def text_for(text: str, target: str) -> str:
    """The text, in which the lines that this function or class does not need are blank.

    For a target that it does not define, such as the file as a whole, that leaves the names which it imports.
    """
    statements, name = statements_of(text), target.partition(".")[0]
    own = [at for at, item in enumerate(statements) if name in item.binds]
    if own:
        users = (at for at, item in enumerate(statements) if at > own[-1] and name in item.reads)
        kept = _needed(statements, own[-1:], next(users, own[-1] + 1))
    else:
        imports = [at for at, item in enumerate(statements) if isinstance(item.node, ast.ImportFrom)]
        kept = _needed(statements, imports, max(imports, default=0))
    kept |= _free_extras(statements, kept, name)
    wanted = {line for at in kept for line in range(statements[at].first, statements[at].last + 1)}
    lines = [line if number in wanted else "" for number, line in enumerate(LINE_END.split(text), 1)]
    for item in _imports_for_effect(statements):
        if item.first not in wanted:
            lines[item.first - 1] = f"exec({OPTIONAL.format(ast.unparse(item.node))!r})"
    return "\n".join(lines)


def _free_extras(statements: list[Statement], kept: set[int], target: str) -> set[int]:
    """What can make a target's arguments, or call it, and costs nothing: definitions, and the libraries of tables."""
    found = set[int]()
    for at, item in enumerate(statements):
        if isinstance(item.node, ast.Import) and all(part.name in LIBRARIES for part in item.node.names):
            found.add(at)
        elif isinstance(item.node, DEFINITIONS):
            more = _needed(statements, [at], at + 1) - kept
            others = (statements[other] for other in more)
            if all(isinstance(other.node, DEFINITIONS) and target not in other.binds for other in others):
                found |= more
    return found


def _imports_for_effect(statements: list[Statement]) -> list[Statement]:
    """Those that nothing names, as with one that gives tables more methods."""
    named = {name for item in statements for name in item.reads | item.reads_later}
    imports = (item for item in statements if isinstance(item.node, ast.Import))
    return [
        item for item in imports if item.binds.isdisjoint(named) and not any(part.asname for part in item.node.names)
    ]


def statements_binding(text: str, names: Iterable[str]) -> list[str]:
    """Those that give these names the values that they have at the end."""
    statements, wanted = statements_of(text), set(names)
    if not any(item.binds & wanted for item in statements):
        return []
    end = [*statements, Statement(ast.Pass(), 0, 0, reads=wanted)]
    return _texts(statements, _needed(end, [len(statements)], len(statements)) - {len(statements)})


def statements_calling(text: str, name: str, defined: str) -> list[list[str]]:
    """For the first few plain statements that use a function, all that it takes to run each but `defined`."""
    statements = statements_of(text)
    users = [at for at, item in enumerate(statements) if item.is_plain and name in item.reads | item.reads_later]
    known = {at for at, item in enumerate(statements) if defined in item.binds and not item.is_plain}
    return [_texts(statements, _needed(statements, [at], at) - known) for at in users[:MOST_CALLS]]


def _texts(statements: list[Statement], kept: set[int]) -> list[str]:
    return [ast.unparse(statements[at].node) for at in sorted(kept)]


def _needed(statements: list[Statement], starts: list[int], position: int) -> set[int]:
    """The starts, and what they rest on. Functions get their variables as those are at `position`."""
    kept, asked = set[int](), set[tuple[str, int]]()
    pending = [
        *starts,
        *(at for at, item in enumerate(statements) if item.is_setting and (at < position or CELL_MARK in item.binds)),
    ]
    while pending:
        at = pending.pop()
        if at not in kept:
            kept.add(at)
            item = statements[at]
            wanted = {(name, at) for name in item.reads} | {(name, max(position, at)) for name in item.reads_later}
            for name, before in wanted - asked:
                pending += _sources(statements, name, before, may_follow=name in item.reads_later)
            asked |= wanted
    return kept


def _sources(statements: list[Statement], name: str, before: int, may_follow: bool) -> list[int]:
    """The statements that make a name's value. With `may_follow`, a later one does if there is no earlier one."""
    found = []
    for at in range(before - 1, -1, -1):
        if name in statements[at].binds | statements[at].changes:
            found.append(at)
            # `import a.b` and `import a.c` both add to `a`.
            if name in statements[at].replaces and not isinstance(statements[at].node, IMPORTS):
                break
    later = (at for at in range(before, len(statements)) if may_follow and name in statements[at].binds)
    return found or [*later][:1]
