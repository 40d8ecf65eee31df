"""Decides whether a file needs a world around it, and with which application."""

import posixpath
import re
from pathlib import PurePosixPath

from probemark.analysis.applications.libraries import FRAMEWORKS, Framework, libraries_reached
from probemark.analysis.applications.postgres import needs_postgres
from probemark.analysis.applications.starts import Start, app_starts, django_start, seeds_of
from probemark.analysis.applications.variables import variables_of
from probemark.analysis.graph import Graph
from probemark.protocol.world import Application
from probemark.source.memo import cached_on_first_argument

PROJECT_FILES = ("pyproject.toml", "manage.py", "requirements.txt", "setup.cfg", "setup.py", "pytest.ini")
NAMED_IN_SETTINGS = re.compile(r"settings|middleware|context_processors")  # Django runs these, whatever they import.
SAMPLES = re.compile(r"(^|/)(examples?|docs?|docs_src|samples?|demos?|benchmarks?)/")


@cached_on_first_argument
def application_for(graph: Graph, file: str) -> Application | None:
    """None for a file that has nothing to do with a framework, a database library or a service's client."""
    given = graph.version.settings(file).app
    libraries = libraries_reached(graph, file) if given else set()
    if given and NAMED_IN_SETTINGS.search(file) and django_start(graph, _project_folder(graph, file), []):
        libraries.add("django")
    if not libraries:
        return None
    reached = sorted({FRAMEWORKS[name] for name in libraries & FRAMEWORKS.keys()})
    return _application_in(graph, _project_folder(graph, file), reached[0] if reached else None)


def _project_folder(graph: Graph, file: str) -> str:
    """The nearest folder above a file that looks like the top of a project. It ends in a slash, or is empty."""
    folders = (f"{folder}/".removeprefix("./") for folder in PurePosixPath(file).parents)
    read = graph.version.read
    return next((item for item in folders if any(read(item + name) is not None for name in PROJECT_FILES)), "")


@cached_on_first_argument
def _application_in(graph: Graph, folder: str, framework: Framework | None) -> Application:
    """Without a `framework`, the folder's own is looked for: its routes lead to the file too."""
    version = graph.version
    files = [file for file in version.sources if file.startswith(folder) and not SAMPLES.search(file[len(folder) :])]
    settings = version.settings(posixpath.join(folder, "*"))
    if isinstance(settings.app, str):
        starts = [_given_start(graph, files, settings.app, framework)]
    else:
        found = [*django_start(graph, folder, files), *app_starts(graph, files)]
        starts = [start for start in found if start.framework == (framework or found[0].framework)]
    variables = tuple(sorted(variables_of(version, folder, files).items()))
    is_postgres = (
        needs_postgres(version, folder, files) if settings.database == "auto" else settings.database != "sqlite"
    )
    if not starts:
        return Application(environment=variables, needs_postgres=is_postgres)
    seeds = tuple(seeds_of(graph, files)) if settings.seeds is None else settings.seeds
    texts, home = tuple(dict.fromkeys(start.text for start in starts)), starts[0].folder or version.path_of(folder)
    return Application(starts[0].framework, texts, seeds, variables, home, is_postgres)


def _given_start(graph: Graph, files: list[str], given: str, framework: Framework | None) -> Start:
    module, colon, expression = given.partition(":")
    if not colon:
        return Start("django", module)
    known = [start.framework for start in app_starts(graph, files)]
    return Start(
        next(iter(known), framework or "asgi"), f"import {module} as home\napp = eval({expression!r}, vars(home))"
    )
