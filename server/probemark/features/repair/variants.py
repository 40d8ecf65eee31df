"""Runs inputs on many edited versions of one function, cheaply. It has no opinion on what they do."""

from __future__ import annotations

import ast
import itertools
import re
import warnings
from collections.abc import Iterator, Sequence

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.engine.bench import NotRunnable, open_lab
from probemark.engine.change import Change
from probemark.engine.searching.lab import SEARCH_LIMITS, Lab
from probemark.errors import UserError
from probemark.features.repair.edits import Edit
from probemark.inputs.recipes.render import Input
from probemark.runtime.process import Message
from probemark.source.outline import Unit
from probemark.source.version import Version

FIRST_NUMBER = 1 << 24  # Of a variant's counters, far from those of the code around it.
REMEMBERS = re.compile(r"cache|memo|\bglobal\b", re.IGNORECASE)
VARIANTS_PER_FORK = 60


class Variants:
    """Of a function in the change's new version.

    An edit of its body is swapped into the live function, in about a millisecond. Any other edit of its file, such as
    of a default or a constant, costs an import. A variant that does not compile or import has no replies.
    """

    def __init__(self, change: Change, symbol: Symbol) -> None:
        self.change, self.symbol, self.unit = change, symbol, function_unit(change, symbol)
        self.source = change.versions[NEW].read(symbol.file) or b""
        self._lab: Lab | None = None

    @property
    def lab(self) -> Lab:
        """Of the unedited function. The pool drops its process when another version of the module is imported."""
        if self._lab is None or not self._lab.sides[0].stage.process.is_running():
            self._lab = open_lab(self.change, self.symbol)
        return self._lab

    def run(self, edit: Edit | None, inputs: Sequence[Input]) -> list[Message] | None:
        """A reply for each input, from a fresh fork. `edit` is None for the function as it is."""
        messages = [given.message(show=True) for given in inputs]
        if edit is None:
            return run_all(self.lab, messages)
        if self._is_in_body(edit):
            variant = self._variant(edit)
            return run_all(self.lab, [{**message, "variant": variant} for message in messages]) if variant else None
        edited = self.edited(edit).versions[NEW]
        try:  # As the old side, which leaves the unedited function's process alone.
            return run_all(open_lab(between(self.change, edited, edited), self.symbol, (OLD,)), messages)
        except NotRunnable:
            return None

    def sift(self, edits: Sequence[Edit], given: Input) -> Iterator[tuple[Edit, Message]]:
        """One input on each variant, in order. Variants share a fork, so confirm with `run` what this finds."""
        message = given.message(show=True)
        most = 1 if REMEMBERS.search(self.unit.text) else VARIANTS_PER_FORK
        for start in range(0, len(edits), most):
            for is_in_body, group in itertools.groupby(edits[start : start + most], self._is_in_body):
                if is_in_body:
                    ready = {edit: variant for edit in group if (variant := self._variant(edit))}
                    replies = run_all(self.lab, [{**message, "variant": variant} for variant in ready.values()])
                    yield from zip(ready, replies, strict=True)
                else:
                    yield from ((edit, found[0]) for edit in group if (found := self.run(edit, [given])))

    def edited(self, edit: Edit) -> Change:
        """From the present version to one with the edit, for the checks that need the real thing."""
        now = self.change.versions[NEW]
        overlay = {**now.overlay, self.symbol.file: edit.applied(self.source)}
        return between(self.change, now, Version(now.root, overlay, (lambda: now.sources) if now.is_listed else None))

    def _is_in_body(self, edit: Edit) -> bool:
        node = self.unit.node
        return bool(node.lineno < node.body[0].lineno <= edit.first <= node.end_lineno + 1) and (
            edit.last <= node.end_lineno
        )

    def _variant(self, edit: Edit) -> Message | None:
        unit, node = self.unit, self.unit.node
        lines = unit.outline.lines
        text = "\n".join(
            [*lines[unit.first_line - 1 : edit.first - 1], *edit.lines, *lines[edit.last : node.end_lineno]]
        )
        try:
            with warnings.catch_warnings(action="ignore"):
                compile(ast.parse("if 1:\n" * bool(node.col_offset) + text), "", "exec", dont_inherit=True)
        except (SyntaxError, ValueError):
            return None
        place = {"line": node.lineno, "column": node.col_offset, "first": unit.first_line}
        more = {"last": node.end_lineno + edit.growth, "owner": unit.owner.rpartition(".")[2], "base": FIRST_NUMBER}
        return {"path": self.change.versions[NEW].path_of(self.symbol.file), "text": text, "unit": place | more}


def function_unit(change: Change, symbol: Symbol) -> Unit:
    if error := change.versions[NEW].syntax_error(symbol.file):
        raise UserError(error.explain(symbol.file))
    unit = change.edits.graphs[NEW].definition(symbol)
    if unit is None or unit.kind != "function":
        raise UserError(f"{symbol.file} defines no function {symbol.name}. Name a function, or a method as Class.name.")
    return unit


def between(change: Change, old: Version, new: Version) -> Change:
    """Other versions, with the same workers and options. It is cancelled together with `change`."""
    other = Change(old, new, change.pool, change.options)
    other.cancel, other.book = change.cancel, change.book
    return other


def run_all(lab: Lab, messages: list[Message]) -> list[Message]:
    """The last side's reply to every message, however many of them hang."""
    replies: list[Message] = []
    with lab.runners() as runners:
        while len(replies) < len(messages):
            replies += (row[-1] for row in runners.run(messages[len(replies) :], SEARCH_LIMITS))
    return replies
