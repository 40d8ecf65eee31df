"""What is left of a module without its comments and formatting, and where its lines went in another layout."""

import ast
import bisect
import hashlib
import itertools
import re
from collections.abc import Iterable
from typing import NamedTuple

from probemark.source.memo import cached_on_first_argument
from probemark.source.outline import Outline

DIRECTIVE_OR_PRAGMA = re.compile(r"#\s*(probemark:|pragma).*", re.IGNORECASE)


class ModuleDigest(NamedTuple):
    """A digest of a module that formatting and plain comments do not change, and the lines of its nodes."""

    digest: str
    statements: list[int]  # The line of each, in an order that formatting does not change.
    expressions: list[int]


class LineMap:
    """Maps line numbers from one formatting of a module to another that has the same digest."""

    def __init__(self, before: ModuleDigest, after: ModuleDigest) -> None:
        self._statements = dict(zip(before.statements, after.statements, strict=True))
        self._parts: dict[int, set[int]] = {}
        for old, new in zip(before.statements + before.expressions, after.statements + after.expressions, strict=True):
            self._parts.setdefault(old, set()).add(new)

    def statement(self, line: int) -> int:
        """The new line of the statement that began on this line."""
        return self._statements.get(line, line)

    def exactly(self, lines: Iterable[int]) -> tuple[int, ...]:
        """The new numbers of these lines. Raises LookupError for one that was split, as either part may be meant."""
        places = [self._parts[line] for line in lines]
        if any(len(place) > 1 for place in places):
            raise LookupError
        return tuple(sorted(set().union(*places)))


@cached_on_first_argument
def digest_module(outline: Outline, excluded: frozenset[int]) -> ModuleDigest:
    """Digests a module's code, directives, pragmas, `excluded` lines and docstrings, from which examples are read."""
    nodes = list(ast.walk(outline.tree))
    statements = [node.lineno for node in nodes if isinstance(node, ast.stmt | ast.ExceptHandler)]
    expressions = [node.lineno for node in nodes if isinstance(node, ast.expr | ast.pattern)]
    starts = sorted(set(statements))
    directives = [
        (found[0].rstrip(), line.lstrip()[:4], bisect.bisect(starts, number), _is_detached(outline.lines[number:]))
        for number, line in enumerate(outline.lines, 1)
        if "#" in line and (found := DIRECTIVE_OR_PRAGMA.search(line))
    ]
    # Coverage counts lines, so it matters which statements share one.
    layout = [(bisect.bisect(starts, line), line in excluded) for line in statements]
    content = [
        (type(node).__name__, [_normalized_field(value) for name, value in ast.iter_fields(node) if name != "kind"])
        for node in nodes
    ]
    digest = hashlib.sha1(ascii((content, directives, layout)).encode()).hexdigest()
    return ModuleDigest(digest, statements, expressions)


def _normalized_field(value: object) -> object:
    """A node's field as it goes into the digest. A child node is left empty, since the walk comes to it later."""
    if isinstance(value, list):
        return [*map(_normalized_field, value)]
    if isinstance(value, ast.AST):
        return ()
    return [hex(value)] if type(value) is int else value


def _is_detached(following: list[str]) -> bool:
    """Whether the first of these lines that is no comment is blank, so that the comment above is on no statement."""
    return not next(itertools.dropwhile(lambda line: line.lstrip().startswith("#"), following), "").strip()
