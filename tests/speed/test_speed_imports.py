"""A start imports only what it needs."""

import json
import re
import subprocess
import sys

from harness import run

PROGRAM = """
import json, sys
from probemark.cli.main import main
try:
    main(sys.argv[2:])
finally:
    with open(sys.argv[1], "w") as file:
        json.dump(list(sys.modules), file)
"""
HEAVY = {
    "z3", "cvc5", "pycparser", "anthropic", "mcp", "starlette", "uvicorn", "httpx", "pydantic", "numpy", "rich",
    "http.client", "urllib.request",
}  # fmt: skip


def imported_by(repo, *words):
    listed = repo.root.parent / "modules.json"
    subprocess.run([sys.executable, "-c", PROGRAM, listed, *words], input=b"", capture_output=True)
    return set(json.loads(listed.read_text()))


def test_help_imports_the_parser_alone(repo):
    command = [sys.executable, "-c", "import argparse, json, sys; print(*sys.modules)"]
    extra = imported_by(repo, "--help") - set(subprocess.check_output(command, text=True).split())
    ours = {name for name in extra if name.startswith("probemark.cli.arguments")}
    assert len(ours) > 10
    assert extra - ours <= {
        "probemark", "probemark.cli", "probemark.cli.main", "__future__", "importlib", "importlib._bootstrap",
        "importlib._bootstrap_external", "contextlib", "collections.abc", "locale", "_locale", "errno", "textwrap",
        "warnings",
    }  # fmt: skip


def test_every_listed_command_has_its_own_parser():
    commands = re.findall(r"^  (\S+)", run("--help").out, re.MULTILINE)
    assert {"check", "witness", "lsp"} <= set(commands)
    for command in commands:
        assert run(command, "--help").out.startswith(f"usage: probemark {command} ")
    assert "--expect" in run("witness", "add", "--help").out


def test_a_check_imports_no_feature_and_no_protocol(repo):
    repo.edit({"fees.py": "def fee():\n    return «2→3»"})
    found = imported_by(repo, "check", "--json", "--budget", "0.1", "--python", sys.executable)
    assert "probemark.verdict.check" in found
    assert not found & {*HEAVY, "probemark.models", "probemark.solver.symbolic", "pygls", "lsprotocol", "asyncio"}
    assert {name.split(".")[2] for name in found if name.startswith("probemark.features.")} <= {"gate"}


def test_the_server_starts_without_the_heavy_parts(repo):
    found = imported_by(repo, "lsp")
    assert "probemark.lsp.projects.window" in found
    assert not found & {*HEAVY, "coverage"}
