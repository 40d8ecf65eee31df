"""Tests for the witnesses that need a world. Each runs in a process of its own, on a copy of the simulation."""

import os
import re
from pathlib import Path

from probemark import api
from probemark.ledger.index import LedgerEntry
from probemark.protocol.tables import holds_table
from probemark.protocol.world import uses_world
from probemark.source.notebooks import runs_by_cells

HELPER = """\
def _in_world(setup, call, project):
    \"\"\"What a call does among simulated databases and services.\"\"\"
    import json
    import subprocess

    command = [sys.executable, "-B", "-", json.dumps([setup, call, project])]
    root = Path(__file__).parent / {root!r}
    done = subprocess.run(command, input=_SIMULATION, cwd=root, capture_output=True, encoding="utf-8")
    assert done.stdout.startswith("{{"), done.stdout + done.stderr
    return json.loads(done.stdout)
"""


def needs_world(session: api.Session, entry: LedgerEntry) -> bool:
    """Also for a table, and for a notebook, which only the simulation's own reader can look into."""
    expected = entry.record.expected
    if expected and expected.observed:
        has_table = "written" in expected.observed or holds_table(expected.observed.get("value"))
        if has_table or runs_by_cells(entry.record.file, session.new.read(entry.record.file)):
            return True
    is_observed = bool(expected and expected.observed and expected.version > 1)
    return is_observed and (uses_world(entry.record.setup) or session.application(entry.record.file) is not None)


def world_tests(session: api.Session, entries: list[LedgerEntry], folder: Path) -> list[str]:
    """The tests for these witnesses, and what they share, for a file in `folder`."""
    if not entries:
        return []
    root = Path(os.path.relpath(session.new.root, folder)).as_posix()
    program = "".join(f"    {line!r}\n" for line in api.reporting_script().splitlines(keepends=True))
    return [HELPER.format(root=root), *(_test(session, entry) for entry in entries), f"_SIMULATION = (\n{program})\n"]


def _test(session: api.Session, entry: LedgerEntry) -> str:
    record = entry.record
    assert record.expected is not None and record.expected.observed is not None
    name = re.sub(r"\W", "_", f"test_{session.new.placement(record.file).module}_{record.target}_{record.id}")
    project = api.script_project(session, entry.symbol, entry.input)
    lines = [*map(repr, filter(None, [record.note])), f"setup = {record.setup!r}"]
    lines.append(f"seen = _in_world(setup, {record.call!r}, {project!r})")
    for aspect, part in record.expected.observed.items():
        if aspect not in ("state", "globals"):
            lines.append(f"assert seen.get({aspect!r}) == {part!r}" if part else f"assert {aspect!r} not in seen")
    return f"def {name}():\n" + "".join(f"    {line}\n" for line in lines)
