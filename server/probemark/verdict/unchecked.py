"""The results for what was not run at all. Silence would read as approval."""

from collections.abc import Callable, Iterator

from probemark.analysis.graph import Symbol
from probemark.search.obstacles import Obstacle, ObstacleKind
from probemark.session.session import Session
from probemark.source.outline import MODULE
from probemark.source.source_file import Location
from probemark.verdict.decision.decide import decide
from probemark.verdict.decision.evidence import Evidence, Place, WitnessCheck
from probemark.verdict.decision.result import Result
from probemark.verdict.files.unjudged_files import unjudged_files


def not_checked(place: Place, kind: ObstacleKind, text: str = "") -> Result:
    """For a target whose check could not even start."""
    return decide(Evidence(place, obstacle=Obstacle(kind, place.symbol, text=text)))


def left_unchecked(session: Session, symbol: Symbol, why: ObstacleKind) -> Result:
    """For a target, and its witnesses, that a check did not get to before it was stopped."""
    obstacle, entries = Obstacle(why, symbol), session.ledger.entries(symbol, "witness")
    checks = tuple(WitnessCheck(entry, None, obstacle=obstacle) for entry in entries)
    return decide(Evidence(Place.of(symbol, *reversed(session.edits.graphs)), obstacle=obstacle, witnesses=checks))


def results_by_reading(session: Session, is_wanted: Callable[[str], bool]) -> Iterator[Result]:
    """For the wanted files that differ and cannot be judged, and for damaged files of the ledger."""
    yield from map(decide, unjudged_files(session, is_wanted))
    for error in session.ledger.contents.damaged:
        place = Place(MODULE, Location(error.file, error.line))
        # It may have held a witness that fails, so no gate lets it pass.
        obstacle = Obstacle("damaged-ledger", place.symbol, is_new=True, location=place.location, text=str(error))
        yield decide(Evidence(place, obstacle=obstacle))
