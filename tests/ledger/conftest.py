"""A scratch project with the ledger's commands at hand."""

import pytest

from harness import run


class Ledger:
    def __init__(self, repo):
        self.repo = repo

    def run(self, *words):
        return run("witness", *words, "--json", "--python", self.repo.python)

    def add(self, target, call, *words, setup=""):
        done = self.run("add", target, "--call", call, "--setup", setup, *(words or ["--run"]))
        assert done.code == 0, done.err
        return done.json

    def holds(self, *target):
        return {witness["call"]: witness["holds"] for witness in self.run("list", *target).json["witnesses"]}

    @property
    def files(self):
        return sorted((self.repo.root / ".probemark/witnesses").rglob("*.json"))


@pytest.fixture
def ledger(repo):
    return Ledger(repo)
