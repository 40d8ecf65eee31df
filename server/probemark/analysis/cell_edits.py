"""Finds the stretches of a notebook whose plain statements were edited, and what each reads and leaves."""

import ast
import difflib
import itertools
import posixpath
import re
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass

from probemark.protocol.notebooks.cell_function import CellFunction
from probemark.protocol.notebooks.cells import CellLayout
from probemark.protocol.notebooks.magics import SHELL
from probemark.protocol.notebooks.statements import IMPORTS, Statement, statements_of

DRAWS = re.compile(r"plot|plt\.|sns\.|px\.|\b(ax|fig)\w*[.\[]|hist|[cC]hart|\.style\b")

Stretch = tuple[int, int]  # From one of a version's cells with plain statements, up to another.


@dataclass(frozen=True)
class CellEdit:
    old: CellFunction
    new: CellFunction
    is_new: bool  # Cells were only added, and they leave the earlier variables alone.
    has_other_magics: bool


class _Cells:
    """One version's cells that hold plain statements."""

    def __init__(self, text: str, other_data: Collection[str] = ()) -> None:
        self._other_data = [posixpath.basename(file) for file in other_data]
        self.text, self.layout, self.statements = text, CellLayout(text), statements_of(text)
        plain = (item for item in self.statements if item.is_plain)
        self.cells = [
            list(items) for _, items in itertools.groupby(plain, lambda item: self.layout.cell_at(item.first)[0])
        ]
        self.keys = [tuple(map(self._key, cell)) for cell in self.cells]

    def _key(self, item: Statement) -> Hashable:
        """A statement means something else once a name that it reads is imported from elsewhere, or not defined."""
        origins = {}
        for other in self.statements:
            if other.last < item.first:
                for name in other.binds & (item.reads | item.reads_later):
                    origins[name] = _origin(other.node, name) if isinstance(other.node, IMPORTS) else ""
        code = ast.dump(item.node)
        return code, tuple(sorted(origins.items())), any(name in code for name in self._other_data)

    def within(self, stretch: Stretch) -> list[Statement]:
        return [item for cell in self.cells[slice(*stretch)] for item in cell]

    def lines(self, stretch: Stretch) -> tuple[int, int]:
        if own := self.within(stretch):
            return own[0].first, own[-1].last
        following = self.within((stretch[0], len(self.cells)))
        last = following[0].first - 1 if following else self.statements[-1].last if self.statements else 1
        return last + 1, last

    def bound_before(self, stretch: Stretch) -> set[str]:
        return {name for item in self.within((0, stretch[0])) for name in item.binds}

    def left_by(self, stretch: Stretch) -> set[str]:
        own = self.within(stretch)
        deleted = {name for item in own if isinstance(item.node, ast.Delete) for name in item.binds}
        return {name for item in own for name in item.binds | item.changes} - deleted

    def read_after(self, stretch: Stretch) -> set[str]:
        found, replaced = self.read_by_functions(), set[str]()
        for item in self.within((stretch[1], len(self.cells))):
            found, replaced = found | (item.reads - item.counters - replaced), replaced | item.replaces
        return found

    def read_by_functions(self) -> set[str]:
        return {name for item in self.statements if not item.is_plain for name in item.reads_later | item.changes_later}

    def magics(self, stretch: Stretch) -> list[str]:
        calls = (node for item in self.within(stretch) for node in ast.walk(item.node) if isinstance(node, ast.Call))
        return [text for node in calls if (text := ast.unparse(node)).startswith(f"{SHELL}().")]

    def ends_with_value(self, stretch: Stretch) -> bool:
        """Whether Jupyter shows the value of its last statement. A picture is no value to compare."""
        last = self.within(stretch)[-1:]
        return bool(last) and isinstance(last[0].node, ast.Expr) and not DRAWS.search(ast.unparse(last[0].node))


def cell_edits(old_text: str, new_text: str, edited_data: Collection[str]) -> list[CellEdit]:
    """A cell that names an edited file of data is edited too. Raises SyntaxError if this Python cannot read a text."""
    old, new = _Cells(old_text), _Cells(new_text, edited_data)
    edits = (_edit(old, new, ours, theirs) for ours, theirs in _stretches(old, new))
    return list(filter(None, edits))


def _stretches(old: _Cells, new: _Cells) -> Iterator[tuple[Stretch, Stretch]]:
    """Edited stretches are joined if one leaves a variable in one version only, which a later one uses."""
    opcodes = difflib.SequenceMatcher(None, old.keys, new.keys, autojunk=False).get_opcodes()
    pending = [((i, j), (k, m)) for tag, i, j, k, m in opcodes if tag != "equal"]
    while pending:
        ours, theirs = pending.pop(0)
        for at in range(len(pending) - 1, -1, -1):
            later = [*old.within(pending[at][0]), *new.within(pending[at][1])]
            one_sided = old.left_by(ours) ^ new.left_by(theirs)
            if any(one_sided & (item.reads | item.binds) for item in later):
                pending[: at + 1] = [((ours[0], pending[at][0][1]), (theirs[0], pending[at][1][1]))]
                break
        else:
            yield ours, theirs


def _edit(old: _Cells, new: _Cells, ours: Stretch, theirs: Stretch) -> CellEdit | None:
    """None if cells were only split or joined."""
    if [*itertools.chain(*old.keys[slice(*ours)])] == [*itertools.chain(*new.keys[slice(*theirs)])]:
        return None
    own = [*old.within(ours), *new.within(theirs)]
    earlier, later = old.bound_before(ours) & new.bound_before(theirs), new.read_after(theirs)
    left = old.left_by(ours), new.left_by(theirs)
    counters = {name for item in own for name in item.counters} | {"_"}
    # A variable that only one version makes is a detail of that version, unless a later cell still needs it.
    results = ((left[0] & left[1]) | ((left[0] | left[1]) & earlier)) - (counters - later) | (left[0] & later)
    functions_read = old.read_by_functions() | new.read_by_functions()
    used = results.union(*(item.reads | item.reads_later for item in own))
    parameters = (used & earlier & _read_first(old.within(ours), new.within(theirs), results)) - functions_read
    outer = functions_read | (old.bound_before(ours) ^ new.bound_before(theirs))
    number = new.layout.cell_at(new.lines(theirs)[0])[0]
    fields = (
        tuple(sorted(parameters)),
        tuple(sorted((left[0] | left[1]) & outer - parameters)),
        tuple(sorted(results)),
    )
    shows = old.ends_with_value(ours) and new.ends_with_value(theirs)
    return CellEdit(
        CellFunction(f"cell_{number}", *old.lines(ours), *fields, shows),
        CellFunction(f"cell_{number}", *new.lines(theirs), *fields, shows),
        is_new=not old.within(ours) and not results,
        has_other_magics=old.magics(ours) != new.magics(theirs),
    )


def _read_first(old: list[Statement], new: list[Statement], results: set[str]) -> set[str]:
    """The names that either version uses before it has given them a value."""
    found = set[str]()
    for statements in (old, new):
        replaced = set[str]()
        for item in statements:
            found |= (item.reads | item.reads_later) - item.counters - replaced
            replaced |= item.replaces | item.counters
        found |= results - replaced
    return found


def _origin(node: ast.Import | ast.ImportFrom, name: str) -> str:
    own = [item.name for item in node.names if (item.asname or item.name).partition(".")[0] == name]
    return f"{getattr(node, 'module', '')}:{own}"
