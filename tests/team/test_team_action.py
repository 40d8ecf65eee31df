"""The GitHub Action and the pre-commit hook definition. Both install probemark, so they need a package index."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from environment_tools import made_by

pytestmark = pytest.mark.programs

ROOT = Path(__file__).parents[2]
ACTION = ROOT / ".github/actions/check"
DOUBLE = "def double(n: int) -> int:\n    return {}\n"


def test_actionlint_accepts_the_example_workflow_and_knows_the_actions_inputs(repo):
    workflow = (ROOT / "examples/team/workflow.yml").read_text()
    repo.commit({".github/workflows/a.yml": workflow})
    shutil.copytree(ACTION, repo.root / "tools/probemark/.github/actions/check")
    done = subprocess.run(["actionlint"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    repo.write({".github/workflows/a.yml": workflow.replace("fail-on", "fail-if")})
    assert 'input "fail-if" is not defined' in subprocess.run(["actionlint"], capture_output=True, text=True).stdout


def test_actionlint_accepts_the_projects_own_workflow():
    done = subprocess.run(["actionlint", ROOT / ".github/workflows/ci.yml"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.posix
def test_the_actions_script_judges_a_pull_request_in_a_shallow_clone(repo, tmp_path):
    repo.commit({"mod.py": DOUBLE.format("n * 2"), "other.py": DOUBLE.format("n")})
    repo.git("branch", "--move", "trunk")
    repo.git("switch", "--create", "topic/$(exit)")
    repo.commit({"mod.py": DOUBLE.format("n * 3")})
    topic = repo.git("branch", "--show-current")
    repo.git("switch", "trunk")
    repo.commit({"other.py": DOUBLE.format("-n")})  # Not the pull request's doing.
    repo.git("clone", "--depth=1", "--branch", topic, repo.root.as_uri(), tmp_path / "job")
    action = yaml.safe_load((ACTION / "action.yml").read_text())
    step = action["runs"]["steps"][-1]

    def job(base_branch="trunk", **inputs):
        given = {name: details["default"] for name, details in action["inputs"].items()} | inputs
        values = {f"inputs.{name}": value for name, value in given.items()}
        values |= {"steps.own.outputs.python-path": sys.executable, "github.event.before": "0" * 40}
        values["github.event.repository.default_branch"] = "trunk"
        runner = {"GITHUB_ACTION_PATH": ACTION, "RUNNER_TEMP": tmp_path, "GITHUB_STEP_SUMMARY": tmp_path / "summary"}
        own = {name: values[expression.strip("${ }")] for name, expression in step["env"].items()}
        environment = {**os.environ, **runner, "GITHUB_BASE_REF": base_branch, **own}
        command = ["bash", "-c", step["run"]]
        return subprocess.run(command, cwd=tmp_path / "job", env=environment, capture_output=True, text=True)

    done = job()
    annotation = "::warning file=mod.py,line=2,title=double%3A changed::double(1) was 2, now 3\n"
    assert (done.returncode, done.stdout) == (0, annotation), done.stderr
    assert "**changed** `double`" in (tmp_path / "summary").read_text()
    assert job(base_branch="").stdout == annotation  # The first push of a branch.
    assert job(**{"fail-on": "change"}).returncode == 1
    assert job(**{"fail-on": "any", "base": f"origin/{topic}"}).returncode == 0
    assert "git knows no commit" in job(base="nowhere").stderr


def test_pre_commit_runs_the_code_in_the_projects_environment(repo, tmp_path, monkeypatch):
    """First in the Python on PATH, then in Poetry's, which would answer with the hook's own if it were let."""
    hooks = tmp_path / "hooks"
    for name in ("server", ".ci", "examples/bikeshare", "examples/invoices"):
        shutil.copytree(ROOT / name, hooks / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, hooks)
    type(repo)(hooks).commit({})
    repo.write({"mod.py": "import pytest\n" + DOUBLE.format("n * 2")})  # The hook's environment has no pytest.
    repo.judge("witness", "add", "mod.py:double", "--call", "double(2)", "--run")
    repo.commit({})
    repo.write({"mod.py": "import pytest\n" + DOUBLE.format("n * 3")})
    config = {"repo": str(hooks), "rev": type(repo)(hooks).git("rev-parse", "HEAD"), "hooks": [{"id": "probemark"}]}
    repo.write({".pre-commit-config.yaml": yaml.dump({"repos": [config]})})
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "home"))

    def is_stopped_by_the_witness(first_on_path):
        repo.git("add", "--all")
        environment = {**os.environ, "PATH": f"{first_on_path}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run([sys.executable, "-m", "pre_commit"], env=environment, capture_output=True, text=True)
        assert done.returncode == 1
        assert "double(2) should be 4, but is 6" in done.stdout, done.stdout + done.stderr

    is_stopped_by_the_witness(Path(sys.executable).parent)
    environment = made_by("poetry", repo, monkeypatch)
    (next(environment.glob("lib/*/site-packages")) / "pytest.py").touch()
    is_stopped_by_the_witness(tmp_path)
