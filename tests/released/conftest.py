"""The released ledger in a scratch project, and the released registry on a loopback port."""

import contextlib
import json
import socket
import sqlite3
import subprocess
import sys

import pytest

from released import DATA, unpack


@pytest.fixture(autouse=True)
def no_registry(monkeypatch):
    for name in ("PROBEMARK_REGISTRY", "PROBEMARK_REGISTRY_TOKEN", "BISIM_REGISTRY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def shop(repo):
    """The code that tries to connect aims at this listener. Its port is in no address and no witness."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        unpack("ledger", repo.root)
        repo.commit({"listener.py": f"PORT = {listener.getsockname()[1]}"})
        yield repo


@pytest.fixture
def shelve():
    def restore(folder):
        folder.mkdir(parents=True)
        with contextlib.closing(sqlite3.connect(folder / "registry.sqlite3")) as database:
            database.executescript((DATA / "registry.sql").read_text(encoding="utf-8"))

    return restore


@pytest.fixture
def registry(repo, shelve, tmp_path, monkeypatch):
    """The URL of a server that wants the token `sesame`."""
    shelve(tmp_path / "shelf")
    monkeypatch.setenv("PROBEMARK_REGISTRY_TOKEN", "sesame")
    words = ["serve", "--json", "--host", "127.0.0.1", "--port", "0", "--dir", tmp_path / "shelf"]
    with subprocess.Popen([sys.executable, "-m", "probemark", *words], stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.kill()
