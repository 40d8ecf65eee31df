"""A piece of code in normal form: what it means, without how it is spelled."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator
from typing import Any


class Term:
    """Two terms with the same `key` mean the same. With the same `gist`, they differ at most in words for people.

    `kind` is the name of a class of `ast`, or one of: constant, local, parameter, bound, library, symbol, unknown,
    copy, message, union. `node` is where it is written, if that is in the unit that the term belongs to.
    """

    __slots__ = ("children", "gist", "key", "kind", "node", "value")

    def __init__(
        self, kind: str, value: Any = None, children: tuple[Term, ...] = (), node: ast.AST | None = None
    ) -> None:
        self.kind, self.value, self.children, self.node = kind, value, children, node
        own = (type(value).__name__, hex(value) if type(value) is int else repr(value)) if kind == "constant" else value
        self.key: Hashable = (kind, own, *(child.key for child in children))
        self.gist: Hashable = (kind, None if kind == "message" else own, *(child.gist for child in children))

    def walk(self) -> Iterator[Term]:
        """This term and all that is in it, parents first."""
        yield self
        for child in self.children:
            yield from child.walk()

    def at(self, node: ast.AST | None) -> Term:
        """The same term, written at `node` as a whole. Its parts have no place."""
        return Term(self.kind, self.value, tuple(child.at(None) for child in self.children), node)

    def blurred(self) -> Hashable:
        """A key that is the same whatever the variables of the function are called."""
        if self.kind in ("local", "parameter", "bound"):
            return "variable"
        return (self.gist[:2], *(child.blurred() for child in self.children))  # type: ignore[index]

    def is_library(self, *names: str) -> bool:
        return self.kind == "library" and self.value in names

    @property
    def callee(self) -> Term | None:
        return self.children[0] if self.kind == "Call" else None

    @property
    def last_name(self) -> str:
        """The last part of a name, or of what a call calls. Empty for any other term."""
        if self.callee:
            return self.callee.last_name
        if self.kind in ("symbol", "unknown"):
            return str(self.value[self.kind == "symbol"]).rpartition(".")[2]
        return (
            str(self.value).rpartition(".")[2]
            if self.kind in ("library", "Attribute", "local", "parameter", "copy")
            else ""
        )
