"""A registry on a free loopback port."""

import json
import os
import subprocess
import sys

import pytest


@pytest.fixture
def serve(repo, tmp_path, monkeypatch):
    """Starts a server on one folder, and gives the process and its URL."""
    for name in ("PROBEMARK_REGISTRY", "PROBEMARK_REGISTRY_TOKEN", "BISIM_REGISTRY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "*")
    started = []

    def start(**environment):
        command = [sys.executable, "-m", "probemark", "serve", "--json", "--port", "0", "--dir", tmp_path / "shelf"]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, env={**os.environ, **environment}))
        return started[-1], json.loads(started[-1].stdout.readline())["url"]

    yield start
    for process in started:
        process.kill()
        process.communicate()
