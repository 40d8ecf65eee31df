"""The worker runs in each supported Python, in which nothing of probemark is installed."""

import pytest

from harness import UNTIL_FOUND, contents, verdicts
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
