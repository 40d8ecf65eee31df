"""Runs inputs on many edited versions of one function, cheaply, and on its baseline."""

import ast
import itertools
import re
import warnings
from collections.abc import Iterator, Sequence

from probemark import api, tuning
from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.features.repair.edits import SourceEdit
from probemark.inputs.recipes.render import Input
from probemark.protocol.observation import Observation
from probemark.protocol.running import Replacement, UnitPosition
from probemark.source.outline import Unit

FIRST_NUMBER = 1 << 24  # Of a variant's counters, far from those of the code around it.
KEEPS_STATE = re.compile(r"cache|memo|\bglobal\b", re.IGNORECASE)


class Variants:
    """The edited versions of a function in the session's new version.

    An edit of its body is swapped into the live function, in about a millisecond. Any other edit of its file, such as
    of a default or a constant, costs an import.
    """

    def __init__(self, session: api.Session, symbol: Symbol) -> None:
        self.session, self.symbol, self.unit = session, symbol, function_unit(session, symbol)
        self.source = session.new.read(symbol.file) or b""
        self._target: api.LoadedTarget | None = None

    @property
    def target(self) -> api.LoadedTarget:
        """The unedited function. It is imported again if the pool has dropped it for other versions."""
        if self._target is None or not self._target.modules[0].process.is_running():
            self._target = api.load_target(self.session.side(NEW), self.symbol)
        return self._target

    def run(self, edit: SourceEdit, inputs: Sequence[Input]) -> list[Observation] | None:
        """An observation for each input, from a fresh fork. None if the edited code does not compile or import."""
        if not self._is_in_body(edit):
            return self._run_imported(self.edited(edit), inputs)
        replacement = self._replacement(edit)
        calls = [given.as_call(show=True, replacement=replacement) for given in inputs]
        return [seen for (seen,) in self.target.run_all(calls)] if replacement else None

    def run_baseline(self, inputs: Sequence[Input]) -> list[Observation]:
        """An observation for each input, which is `invalid` if the baseline cannot be run."""
        return self._run_imported(self.session.side(OLD), inputs) or [Observation("invalid")] * len(inputs)

    def sift(self, edits: Sequence[SourceEdit], given: Input) -> Iterator[tuple[SourceEdit, Observation]]:
        """Runs one input on each variant, in order. Variants share a fork, so confirm with `run` what this finds."""
        most = 1 if KEEPS_STATE.search(self.unit.text) else tuning.VARIANTS_PER_FORK
        for start in range(0, len(edits), most):
            for is_in_body, group in itertools.groupby(edits[start : start + most], self._is_in_body):
                if is_in_body:
                    ready = {edit: replacement for edit in group if (replacement := self._replacement(edit))}
                    rows = self.target.run_all([given.as_call(show=True, replacement=item) for item in ready.values()])
                    yield from ((edit, seen) for edit, (seen,) in zip(ready, rows, strict=True))
                else:
                    yield from ((edit, found[0]) for edit in group if (found := self.run(edit, [given])))

    def edited(self, edit: SourceEdit) -> api.Session:
        """A session over the file with this edit. Its version has a name of its own, so that `target` stays warm."""
        version = self.session.new.with_files({self.symbol.file: edit.applied(self.source)})
        return self.session.with_versions({f"edited {self.session.names[-1]}": version})

    def _run_imported(self, session: api.Session, inputs: Sequence[Input]) -> list[Observation] | None:
        try:
            target = api.load_target(session, self.symbol)
        except api.NotRunnable:
            return None
        return [seen for (seen,) in target.run_all([given.as_call(show=True) for given in inputs])]

    def _is_in_body(self, edit: SourceEdit) -> bool:
        node = self.unit.node
        starts_in_body = node.lineno < node.body[0].lineno <= edit.first <= node.end_lineno + 1
        return bool(starts_in_body and edit.last <= node.end_lineno)

    def _replacement(self, edit: SourceEdit) -> Replacement | None:
        """The function's text with an edit of its body. None if that does not compile."""
        node, lines, top = self.unit.node, self.unit.outline.lines, self.unit.first_line
        text = "\n".join([*lines[top - 1 : edit.first - 1], *edit.lines, *lines[edit.last : node.end_lineno]])
        try:
            with warnings.catch_warnings(action="ignore"):
                compile(ast.parse(f"if 1:\n{text}" if node.col_offset else text), "", "exec", dont_inherit=True)
        except (SyntaxError, ValueError):
            return None
        owner = self.unit.owner.rpartition(".")[2]
        position = UnitPosition(node.lineno, node.col_offset, top, node.end_lineno + edit.growth, owner, FIRST_NUMBER)
        return Replacement(self.session.new.path_of(self.symbol.file), text, position)


def function_unit(session: api.Session, symbol: Symbol) -> Unit:
    """The definition of a function in the new version. Raises `UserError` if there is none."""
    if error := session.new.syntax_error(symbol.file):
        raise UserError(error.explain(symbol.file))
    unit = session.graph.definition(symbol)
    if unit is None or unit.kind != "function":
        raise UserError(f"{symbol.file} defines no function {symbol.name}. Name a function, or a method as Class.name.")
    return unit


def holding_witnesses(session: api.Session, symbols: Sequence[Symbol]) -> set[str]:
    """The ledger's places of those witnesses of these targets that hold."""
    runner = api.WitnessRunner(session)
    return {check.entry.place for symbol in symbols for check in runner.run(symbol) if check.holds}
