"""How a project's code would be run, and why a module does not import."""

from dataclasses import dataclass

from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.protocol.world import Application, WorldDescription
from probemark.search.loading import import_modules, require_parsing
from probemark.search.obstacles import NotRunnable, Obstacle
from probemark.search.worlds.entries import describe_world
from probemark.session.session import Session
from probemark.source.interpreter import Interpreter
from probemark.source.layout import Placement
from probemark.source.outline import MODULE


@dataclass(frozen=True)
class Surroundings:
    interpreter: Interpreter
    python_version: str
    layers: tuple[str, ...]  # Of containment that the kernel enforces.
    forks: bool


@dataclass(frozen=True)
class ApplicationHealth:
    guess: Application
    found: WorldDescription


@dataclass(frozen=True)
class ModuleHealth:
    file: str
    placement: Placement
    obstacle: Obstacle | None = None
    application: ApplicationHealth | None = None


def surroundings(session: Session, file: str) -> Surroundings:
    """Starts a worker for a file and asks it: what the kernel offers is known only by trying."""
    launch = session.import_job(session.names[-1], file).launch
    host = session.pool.host(launch, session.cancel)
    return Surroundings(session.interpreter(file), host.version, tuple(host.layers), launch.forks)


def module_health(session: Session, file: str) -> ModuleHealth:
    """Tries to import a file of the new version."""
    new, symbols = session.side(NEW), {session.names[-1]: Symbol(file, MODULE)}
    placement, guess = session.new.placement(file), session.application(file)
    try:
        require_parsing(new, symbols)
        (loaded,) = import_modules(new, symbols)
    except NotRunnable as error:
        return ModuleHealth(
            file, placement, error.obstacle, ApplicationHealth(guess, WorldDescription()) if guess else None
        )
    return ModuleHealth(
        file, placement, None, ApplicationHealth(guess, describe_world(new, loaded, file)) if guess else None
    )
