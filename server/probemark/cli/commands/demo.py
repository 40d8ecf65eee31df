"""`demo`: a refactor and a subtle bug, applied to a scratch copy of the example project and judged for real."""

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from probemark import api
from probemark.cli.commands.judging.edits import check_of
from probemark.cli.terminal.check_reports import show_results
from probemark.cli.terminal.options import options_from
from probemark.cli.terminal.output import print_json
from probemark.cli.terminal.progress import ProgressBar
from probemark.cli.terminal.show import say
from probemark.errors import UserError
from probemark.report.results import result_json
from probemark.source.git import git_program


class DemoEdit(NamedTuple):
    title: str
    file: str
    before: str
    after: str


EDITS = (
    DemoEdit(
        "A refactor: the loop becomes a comprehension.",
        "src/bikeshare/stations.py",
        "    found = []\n    for station in stations:\n        if station.bikes >= wanted:\n"
        "            found.append(station.name)\n    return sorted(found)\n",
        "    return sorted(station.name for station in stations if station.bikes >= wanted)\n",
    ),
    DemoEdit(
        "A subtle bug: a helper is tidied up, and halves now round the other way.",
        "src/bikeshare/money.py",
        "    return amount.quantize(CENT, rounding=ROUND_HALF_UP)\n",
        "    return round(amount, 2)\n",
    ),
)
WEB_EDITS = (
    DemoEdit(
        "A refactor: the database leaves out the paid invoices.",
        "invoices.py",
        "    invoices = Invoice.query.filter_by(owner_id=current_user.id).all()\n"
        '    return {"cents": sum(invoice.cents for invoice in invoices if not invoice.is_paid)}\n',
        "    unpaid = Invoice.query.filter_by(owner_id=current_user.id, is_paid=False)\n"
        '    return {"cents": sum(invoice.cents for invoice in unpaid)}\n',
    ),
    DemoEdit(
        "A leak: a query is shortened, and loses its owner.",
        "invoices.py",
        "    invoice = Invoice.query.filter_by(id=number, owner_id=current_user.id).first()\n",
        "    invoice = db.session.get(Invoice, number)\n",
    ),
)
WEB_PACKAGES = ("flask", "flask_login", "flask_sqlalchemy")


def demo(arguments: Namespace) -> int:
    if arguments.web and not arguments.python and not all(map(importlib.util.find_spec, WEB_PACKAGES)):
        raise UserError(
            "The web demo needs Flask, Flask-Login and Flask-SQLAlchemy. Name a Python that has them with --python."
        )
    arguments.python = arguments.python or sys.executable
    steps = []
    with tempfile.TemporaryDirectory(prefix="probemark-demo-") as scratch, api.Pool() as pool:
        project = _committed_copy(Path(scratch).resolve() / ("invoices" if arguments.web else "bikeshare"))
        for edit in WEB_EDITS if arguments.web else EDITS:
            path = project / edit.file
            original = path.read_text(encoding="utf-8")
            path.write_text(original.replace(edit.before, edit.after), encoding="utf-8")
            if not arguments.json:
                _show_edit(edit)
            with ProgressBar("Checking"):
                results = list(check_of(api.Workspace(project, pool).against_git(options_from(arguments))).results())
            steps.append({"edit": edit.title, "results": list(map(result_json, results))})
            if not arguments.json:
                show_results(results, "the last commit")
            path.write_text(original, encoding="utf-8")
    if arguments.json:
        print_json({"steps": steps})
    else:
        say("\nNow edit a function in a git project of your own, and run `probemark check` there.")
    return 0


def _show_edit(edit: DemoEdit) -> None:
    say("\n", (edit.title, "bold"), (f"  {edit.file}", "dim"))
    for sign, text, style in (("-", edit.before, "red"), ("+", edit.after, "green")):
        for line in text.splitlines():
            say((f"  {sign} {line}", style))
    say("\n", ("$ probemark check", "dim"))


def _committed_copy(project: Path) -> Path:
    # A wheel carries the example inside the package; a checkout has it under `examples/`.
    here = Path(__file__).resolve()
    example = next(
        place for place in (here.parents[4] / "examples" / project.name, here.with_name(project.name)) if place.is_dir()
    )
    shutil.copytree(example, project, ignore=shutil.ignore_patterns("__pycache__", ".*"), copy_function=shutil.copyfile)
    own_settings = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    own_settings |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    author = ["-c", "user.name=probemark", "-c", "user.email=demo@example.com"]
    try:
        for words in (["init"], ["add", "--all"], [*author, "commit", "--message", "The example project"]):
            subprocess.run([git_program(), *words], cwd=project, env=own_settings, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        raise UserError("The demo needs git, and could not run it. Install git and put it on PATH.") from None
    return project
