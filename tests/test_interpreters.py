"""The worker runs in each supported Python, in which nothing of probemark is installed."""

import pytest

from harness import UNTIL_FOUND, contents, run, verdicts
from pythons import VERSIONS, python

pytestmark = pytest.mark.pythons

SHOP = """
    from __future__ import annotations
    import dataclasses, enum, pathlib
    class Size(enum.Enum):
        SMALL, LARGE = 1, 2
    @dataclasses.dataclass
    class Parcel:
        size: Size
        kg: int | None = None
    def heavy(parcels: list[Parcel]): return [p for p in parcels if (p.kg or 0) «>→>=» 20]
    async def later(n: int): return n «+→-» 1
    def rate(): return pathlib.Path(__file__).with_name("rate.txt").read_text().«strip→rstrip»()
    def erase(): «pass→pathlib.Path(__file__).unlink()»
"""


@pytest.mark.parametrize(
    ("version", "processes"), [*((item, "fork") for item in VERSIONS), (VERSIONS[0], "spawn"), (VERSIONS[-1], "spawn")]
)
def test_verdicts(repo, version, processes):
    repo.python = python(version)
    repo.edit({"shop.py": SHOP, "rate.txt": "«5→6»", "pyproject.toml": f"[tool.probemark]\nprocesses = '{processes}'"})
    before = contents(repo.root)
    assert verdicts(repo.check(budget=UNTIL_FOUND)) == dict.fromkeys(["heavy", "later", "rate", "erase"], "changed")
    assert contents(repo.root) == before


@pytest.mark.parametrize("version", VERSIONS)
def test_a_refactor_and_the_sandbox(repo, version, pytestconfig):
    repo.python = python(version)
    repo.diff("def f(xs: list[int]): return «[x for x in xs if x]→list(filter(None, xs))»", "same")
    found = repo.judge("doctor").json
    assert found["interpreter"]["version"].startswith(version + ".")
    assert found["sandbox"]["level"] == ("audit" if pytestconfig.getoption("portable") else "kernel")


@pytest.mark.parametrize(
    ("marked", "verdict"),
    [
        ("[*row for row in rows«→ if len(row) > 1»]", "changed"),
        ("«[x for row in rows for x in row]→[*row for row in rows]»", "same"),
        ("[«*row→(*row,)» for row in rows]", "changed"),
        ("sum(«*row→*row[1:]» for row in rows)", "changed"),
        ("{**dict.fromkeys(row, «1→2») for row in rows}", "changed"),
        ("{**dict.fromkeys(«row→list(row)») for row in rows}", "same"),
    ],
)
def test_unpacking_in_comprehensions(repo, marked, verdict):
    repo.python = python("3.15")
    result = repo.diff(
        f"lazy import json\ndef f(rows: list[list[int]]):\n    json.dumps(rows)\n    return {marked}", verdict
    )
    assert result["coverage"]["unreached_lines"] == []


def test_a_newer_python_gets_a_warning(repo, monkeypatch):
    monkeypatch.setattr("probemark.source.required_python.NEWEST_PYTHON", (3, 14))
    repo.python = python("3.15")
    repo.edit({"mod.py": "def f(): return «1→2»"})
    assert "probemark knows Python up to 3.14" in repo.judge("check").err
    assert "probemark knows Python up to 3.14" in " ".join(run("doctor", "--python", repo.python).out.split())
