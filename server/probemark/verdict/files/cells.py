"""Evidence on a notebook's edited cells of plain statements, and the cells in which results lie."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

from probemark.analysis.cell_edits import CellEdit, cell_edits
from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.protocol.notebooks.cells import is_notebook
from probemark.protocol.observation import Observation
from probemark.search.obstacles import Obstacle
from probemark.search.sides.edit_coverage import Coverage
from probemark.search.tally import Tally
from probemark.session.session import Session
from probemark.source.notebooks import in_cell, runs_by_cells
from probemark.source.outline import MODULE
from probemark.source.source_file import Location
from probemark.source.syntax import decode
from probemark.source.text_files import encoded
from probemark.verdict.decision.decide import decide
from probemark.verdict.decision.evidence import Evidence, Place, WitnessCheck
from probemark.verdict.runs.gather import full_evidence

Move = Callable[[Location, int], Location]  # For a location in the old or the new version.


def is_by_cells(session: Session, file: str) -> bool:
    return all(runs_by_cells(file, version.read(file)) for version in (session.old, session.new))


def cell_evidence(session: Session, file: str) -> Iterator[Evidence]:
    """One for each stretch of edited cells."""
    old, new = session.old.read(file), session.new.read(file)
    if old is None or new is None:
        return
    place = Place(MODULE, Location(file, 1))
    if error := session.old.syntax_error(file):
        yield Evidence(place, obstacle=Obstacle.of_syntax(place.symbol, error, in_baseline=True))
        return
    texts = decode(old), decode(new)
    try:
        edits = cell_edits(*texts, session.edits.data.named_in(file))
    except SyntaxError:  # Only the project's own Python can read it.
        yield Evidence(place, obstacle=Obstacle("newer-cells", place.symbol))
        return
    for edit in edits:
        yield _evidence(session, file, edit, texts)


def in_cells(session: Session, evidence: Evidence) -> Evidence:
    """The evidence with each place in a notebook given as a cell and a line in that."""
    if not is_notebook(evidence.target.location.file):
        return evidence
    versions, file = (session.old, session.new), evidence.target.location.file
    side = OLD if evidence.presence == "removed" else NEW
    return _moved(evidence, lambda place, at: in_cell(place, versions[at].read(place.file)), file, side)  # type: ignore[no-any-return]


def _evidence(session: Session, file: str, edit: CellEdit, texts: tuple[str, str]) -> Evidence:
    functions, symbol = (edit.old, edit.new), Symbol(file, edit.new.name)
    place = Place(symbol.name, Location(file, edit.new.line_in_notebook(edit.new.last + 1)))
    if edit.is_new:
        return Evidence(place, "added")
    versions = {
        f"{name} cell": version.with_files({file: encoded(function.text_from(text), version.root / file)})
        for (name, version), function, text in zip(session.versions.items(), functions, texts, strict=True)
    }

    def move(location: Location, side: int) -> Location:
        return Location(file, functions[side].line_in_notebook(location.line)) if location.file == file else location

    found: Evidence = _moved(full_evidence(session.with_versions(versions), symbol), move, file, NEW)
    if edit.has_other_magics and decide(found).verdict != "changed":
        return Evidence(place, obstacle=Obstacle("magic", symbol))
    # An address belongs to an interface, and a cell has none.
    runs = found.runs and dataclasses.replace(found.runs, addresses=(None, None), examples=())
    return dataclasses.replace(found, target=place, runs=runs, cell_edit=functions)


def _moved(part: Any, move: Move, file: str, side: int) -> Any:
    """A copy of a part of the evidence on a target in `file`, with each location in it moved."""
    match part:
        case Location():
            return move(part, side)
        case Coverage():
            lines = (part.reached_lines, part.unreached_lines)
            reached, unreached = (tuple(move(Location(file, line), NEW).line for line in at) for at in lines)
            return dataclasses.replace(part, reached_lines=reached, unreached_lines=unreached)
        case Observation() | WitnessCheck():
            return part
        case tuple() if type(part) is tuple:
            return tuple(_moved(item, move, file, side) for item in part)
    if not dataclasses.is_dataclass(part) or isinstance(part, type):
        return part
    side = OLD if isinstance(part, Tally) or getattr(part, "in_baseline", False) else side
    fields = (field.name for field in dataclasses.fields(part))
    return type(part)(**{name: _moved(getattr(part, name), move, file, side) for name in fields})
