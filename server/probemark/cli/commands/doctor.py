"""`doctor`."""

import itertools
from argparse import Namespace
from pathlib import Path

from probemark import api
from probemark.cli.terminal.options import options_from
from probemark.cli.terminal.output import print_json
from probemark.cli.terminal.progress import ProgressBar
from probemark.cli.terminal.show import say
from probemark.errors import UserError
from probemark.report.doctor import health_json, health_rows
from probemark.report.errors import error_text
from probemark.source.layout import project_root
from probemark.source.trust import is_trusted

MOST_FILES = 10


def doctor(arguments: Namespace) -> int:
    named = [api.locate_file(name) for name in arguments.files]
    root = named[0][0].root if named else project_root(Path.cwd())
    with api.Pool() as pool, ProgressBar("Importing"):
        workspace, options = api.Workspace(root, pool), options_from(arguments)
        try:
            session = workspace.against_git(options)
            baseline = f"commit {session.commit}"
        except UserError as error:
            session, baseline = workspace.against({}, options), error_text(error)
        files = [session.new.name_of(version.path_of(file)) for version, file in named] or _likely_files(session)
        found = api.surroundings(session, files[0] if files else "module.py")
        modules = [api.module_health(session, file) for file in files]
    trusted = is_trusted(root)
    if arguments.json:
        print_json({"root": str(root), "baseline": session.commit, "trusted": trusted, **health_json(found, modules)})
    else:
        trust = "the language server may run this code" if trusted else "not yet given: run `probemark trust`"
        rows = [("project", str(root), True), ("baseline", baseline, bool(session.commit)), ("trust", trust, True)]
        for title, text, is_fine in rows + health_rows(found, modules):
            say((f"{title:<13}", "bold"), (text, "" if is_fine else "yellow"))
    return api.EXIT_CODES["unverified"] if any(module.obstacle for module in modules) else 0


def _likely_files(session: api.Session) -> list[str]:
    """The edited files; with none, a module from each top-level package, and one that has the application."""
    version = session.new
    if edited := [file for file in session.edited_files if version.read(file) is not None and session.is_judged(file)]:
        return edited[:MOST_FILES]
    packages: dict[str, str] = {}
    for file in filter(session.is_judged, version.sources):
        if len(packages) < MOST_FILES and version.read(file) is not None and not file.endswith("__main__.py"):
            packages.setdefault(version.placement(file).module.partition(".")[0], file)
    files = list(packages.values())
    candidates = filter(session.is_judged, [*files, *version.sources])
    served = (file for file in candidates if (found := session.application(file)) and found.framework)
    return list(dict.fromkeys([*files, *itertools.islice(served, 1)]))
