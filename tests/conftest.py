"""Scratch projects, kept apart from the settings of whoever runs the tests."""

import os

import pytest

pytest.register_assert_rewrite("harness")


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """An empty project, which is also the current folder."""
    from harness import Repo

    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("PROBEMARK_DEBUG", "1")
    root = tmp_path.resolve() / "project"
    root.mkdir()
    monkeypatch.chdir(root)
    return Repo(root)
