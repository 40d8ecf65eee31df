"""Installs into clean environments outside the checkout. It needs a package index."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from lsprotocol import types

from lsp.lsp_editor import FEES, PATIENCE, TRIPLED, Editor, commit

pytestmark = pytest.mark.programs

ROOT = Path(__file__).parents[2]
DOWNLOADS = os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")  # Read before the fixtures hide it.
RARE = "def f(n: int):\n    if hash(str(n)) == 12345:  # Rare\n        return «1→2»\n    return 0"


@pytest.fixture
def shell(repo, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and gives its exit code and all its output."""
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{ROOT / '.tools/uv/bin'}")
    for name, value in {"UV_SYSTEM_CERTS": 1, "UV_TOOL_DIR": tmp_path / "tools", "UV_TOOL_BIN_DIR": tmp_path}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("UV_CACHE_DIR", f"{DOWNLOADS}/uv")
    monkeypatch.setenv("PIP_CACHE_DIR", f"{DOWNLOADS}/pip")
    monkeypatch.delenv("PROBEMARK_DEBUG")
    assert shutil.which("uv"), "this test needs uv; .ci/run installs it"

    def run(*words, code=0):
        done = subprocess.run(list(map(str, words)), stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


async def demo_and_server_work(shell, command, project):
    shown = shell(command, "demo")
    assert "\nsame " in shown and "was Decimal('0.01'), now Decimal('0.00')" in shown
    commit(project, {"fees.py": FEES})
    editor = Editor(project)
    await editor.client.start_io(str(command), "lsp")
    try:
        options = {"trusted": True, "results": True}
        params = types.InitializeParams(
            types.ClientCapabilities(), root_uri=project.as_uri(), initialization_options=options
        )
        await asyncio.wait_for(editor.client.initialize_session(params), PATIENCE)
        editor.open("fees.py")
        assert await editor.save("fees.py", TRIPLED) == {"double": "changed"}
    finally:
        await asyncio.wait_for(editor.client.shutdown_session(), PATIENCE)
        await editor.client.stop()


def advice(shell, command):
    refusal = shell(command, "mcp", code=4)
    assert "needs probemark's `mcp` extra" in refusal and refusal.count("\n") == 1
    return refusal.partition("Install it with: ")[2].strip()


async def test_a_wheel_for_any_machine_as_a_uv_tool(shell, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PROBEMARK_BUILD_FOR_ANY_MACHINE", "1")
    shell("uv", "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, ROOT)
    shell("uv", "tool", "install", "--python", sys._base_executable, *tmp_path.glob("*.whl"))
    command = tmp_path / "probemark"
    await demo_and_server_work(shell, command, tmp_path / "shop")

    repo.edit({"mod.py": RARE})
    assert "unverified" in shell(command, "check", "--search-calls", 200, code=3)
    assert "A proof needs probemark's `proofs` extra" in shell(command, "check", "--prove", code=4)

    marker = tmp_path / "tools/probemark/pipx_metadata.json"
    marker.touch()
    assert advice(shell, command) == "pipx inject probemark 'mcp>=2,<3'"
    marker.unlink()
    shell("sh", "-c", advice(shell, command))
    shell(command, "mcp")


async def test_the_oldest_libraries_that_are_allowed(shell, repo, tmp_path):
    python, command = tmp_path / "env/bin/python", tmp_path / "env/bin/probemark"
    shell("uv", "venv", "--python", sys._base_executable, tmp_path / "env")
    shell(
        "uv", "pip", "install", "--python", python, "--resolution", "lowest-direct", "-r", ROOT / "pyproject.toml", ROOT
    )
    assert "z3-solver==4.13" in shell("uv", "pip", "freeze", "--python", python)
    await demo_and_server_work(shell, command, tmp_path / "shop")
    repo.edit({"mod.py": "def f(n: int): return «n + n→2 * n»"})
    assert "proved for all inputs" in shell(command, "check", "--prove", "--coverage-file", tmp_path / "lines")
    repo.edit({"mod.py": RARE, ".coveragerc.toml": "[report]\nexclude_also = ['Rare']"})
    assert json.loads(shell(command, "hash", "mod.py:f", "--json"))["coverage"]["unreached_lines"] == []


@pytest.mark.thorough
async def test_pip_from_git(shell, tmp_path):
    """Of the last commit, as for anyone who installs that way."""
    venv.create(tmp_path / "env", symlinks=True, with_pip=True)
    python = tmp_path / "env/bin/python"
    shell(python, "-m", "pip", "install", "--no-compile", f"git+{ROOT.as_uri()}")
    await demo_and_server_work(shell, python.with_name("probemark"), tmp_path / "shop")
    shell(python, "-c", "import z3")
    assert advice(shell, python.with_name("probemark")) == f"{python} -m pip install 'mcp>=2,<3'"
