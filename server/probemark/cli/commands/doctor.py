"""`doctor`."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from probemark.analysis.edits import NEW
from probemark.cli.terminal.output import print_json, progress
from probemark.cli.terminal.show import say
from probemark.engine.change import Change, Options
from probemark.engine.health import module_health, surroundings
from probemark.engine.pair import locate_file
from probemark.engine.result import EXIT_CODES
from probemark.engine.workspace import Workspace
from probemark.errors import UserError
from probemark.runtime.pool import Pool
from probemark.source.layout import project_root
from probemark.source.trust import is_trusted

MOST_FILES = 10
LEVELS = {
    "kernel": "enforced by the kernel",
    "audit": "Python's audit hooks only: code that goes around Python, through C, is not stopped",
}


def doctor(arguments: Namespace) -> int:
    named = [locate_file(name) for name in arguments.files]
    root = named[0][0].root if named else project_root(Path.cwd())
    options = Options(arguments.python, budget=arguments.budget)
    with Pool() as pool, progress("Importing"):
        workspace = Workspace(root, pool)
        try:
            change = workspace.against_git(options)
            baseline, usable = f"commit {change.commit}", True
        except UserError as error:
            change, baseline, usable = workspace.against({}, options), str(error), False
        files = [change.versions[NEW].name_of(version.path_of(file)) for version, file in named] or _likely_files(
            change
        )
        found = surroundings(change, files[0] if files else "module.py")
        modules = [module_health(change, file) for file in files]
    trusted = is_trusted(root)
    if arguments.json:
        project = {"root": str(root), "baseline": change.commit, "trusted": trusted}
        print_json({**project, **found.as_json(), "modules": [module.as_json() for module in modules]})
    else:
        _row("project", str(root))
        _row("baseline", baseline, usable)
        _row("trust", "the language server may run this code" if trusted else "not yet given: run `probemark trust`")
        _row("interpreter", f"{found.executable} (Python {found.version}, from {found.origin})")
        _row("sandbox", f"{LEVELS[found.level]} ({', '.join([*found.layers, 'audit hooks'])})", found.level == "kernel")
        for module in modules:
            _row("module", f"{module.module}, from the import root {module.import_root}")
            _row("", module.problem or "imports", module.problem is None)
    return EXIT_CODES["unverified"] if any(module.problem for module in modules) else 0


def _likely_files(change: Change) -> list[str]:
    """The edited files; with none, a module from each top-level package."""
    version = change.versions[NEW]
    edited = [file for file in change.files if version.read(file) is not None and change.is_judged(file)]
    packages: dict[str, str] = {}
    for file in () if edited else filter(change.is_judged, version.sources):
        if len(packages) < MOST_FILES and version.read(file) is not None and not file.endswith("__main__.py"):
            packages.setdefault(version.placement(file).module.partition(".")[0], file)
    return (edited or list(packages.values()))[:MOST_FILES]


def _row(title: str, text: str, is_fine: bool = True) -> None:
    say((f"{title:<13}", "bold"), (text, "" if is_fine else "yellow"))
