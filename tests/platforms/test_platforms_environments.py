"""A project's code runs in the environment that its own tool made."""

import sys
from pathlib import Path

import pytest

from environment_tools import TOOLS, made_by
from harness import run

pytestmark = pytest.mark.programs


@pytest.mark.parametrize("tool", TOOLS)
def test_a_tools_environment_comes_before_condas_base(repo, monkeypatch, tool):
    repo.commit({"mod.py": "def f(): return 1"})
    environment = made_by(tool, repo, monkeypatch)
    monkeypatch.setenv("CONDA_PREFIX", sys.prefix)
    monkeypatch.setenv("CONDA_DEFAULT_ENV", "base")
    found = run("doctor", "--json").json["interpreter"]
    assert Path(found["path"]) == environment / "bin/python"
    assert tool in found["origin"].lower()
