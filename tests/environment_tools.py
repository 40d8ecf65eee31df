"""Makes a project's environment with the real tool that its users would use."""

import shutil
import subprocess
import sys
from pathlib import Path

PROJECT = "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.9'\n"
PIXI = "[workspace]\nchannels = ['conda-forge']\nplatforms = ['linux-64']\n[dependencies]\npython = '3.12.*'"
PYTHON = sys._base_executable
# For each tool: the project's files, the command that makes the environment, and the one that runs a program in it.
TOOLS = {
    "poetry": ({"pyproject.toml": f"{PROJECT}[tool.poetry]\npackage-mode = false"}, ["env", "use", PYTHON], ["run"]),
    "pipenv": ({"Pipfile": "[packages]"}, ["--python", PYTHON], ["run"]),
    "hatch": (
        {"pyproject.toml": f"{PROJECT}[tool.hatch.envs.default]\nskip-install = true"},
        ["env", "create"],
        ["run"],
    ),
    "pixi": ({"pixi.toml": PIXI}, ["install"], ["run"]),
    "uv": ({"pyproject.toml": PROJECT}, ["sync", "--offline", "--python", PYTHON], ["run", "--offline"]),
}


def made_by(tool, repo, monkeypatch):
    """The folder of the environment, as the tool's own `run` reports it."""
    assert shutil.which(tool), f"this test needs {tool}; .ci/run installs it"
    files, making, running = TOOLS[tool]
    for name in ("WORKON_HOME", "UV_PROJECT_ENVIRONMENT", "PIXI_HOME"):
        monkeypatch.setenv(name, str(repo.root.parent / name.lower()))
    repo.write(files)
    for words in (making, [*running, "python", "-c", "import sys; print(sys.prefix)"]):
        done = subprocess.run([tool, *words], stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    return Path(done.stdout.splitlines()[-1])
