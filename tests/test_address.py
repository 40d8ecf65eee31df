"""The address follows behavior, and nothing else."""

import subprocess
import sys

import pytest

from harness import versions
from pythons import VERSIONS, python

IMPORTS = "import collections, dataclasses, datetime, decimal, math, re, typing\n"
REFACTORS = [
    "def f(n: int): return «n + n→2 * n»",
    "def f(n: int): return «n % 2 == 0→not n & 1»",
    "def f(n: int): return «n if n >= 0 else -n→abs(n)»",
    "def f(a: int, b: int): return «a if a >= b else b→max(a, b)»",
    "def f(a: int, b: int): return «(a // b, a % b)→divmod(a, b)»",
    "def f(n: int): return «0 <= n and n < 10→n in range(10)»",
    "def f(a: bool, b: bool): return «not (a or b)→not a and not b»",
    "def f(x: float): return «x != x→math.isnan(x)»",
    "def f(s: str): return «'<%s>' % s→f'<{s}>'»",
    "def f(s: str): return «s[::-1]→''.join(reversed(s))»",
    "def f(s: str): return «s[:1] == 'a'→s.startswith('a')»",
    "def f(s: str): return «s.split(',')[0]→s.partition(',')[0]»",
    "def f(s: str): return «s.replace(' ', '')→re.sub(' ', '', s)»",
    "def f(data: bytes): return «data.hex()→''.join(f'{b:02x}' for b in data)»",
    "def f(xs: list[int]): return «[x for x in xs if x]→list(filter(None, xs))»",
    "def f(xs: list[int]): return «sorted(xs)[::-1]→sorted(xs, reverse=True)»",
    "def f(xs: list[int]): «xs += [1]→xs.append(1)»",
    "def f(xs: list[str]): return «{x: xs.count(x) for x in xs}→dict(collections.Counter(xs))»",
    "def f(d: dict[str, int], k: str): return «d[k] if k in d else 0→d.get(k, 0)»",
    "def f(a: set[int], b: set[int]): return «a & b→{x for x in b if x in a}»",
    "def f(xs: «typing.List[int]→list[int]»): return len(xs)",
    "def f(n: «typing.Optional[int]→'typing.Union[None, int]'»): return n or 0",
    "def f(day: datetime.date): return «day.weekday() + 1→day.isoweekday()»",
    "def f(x: decimal.Decimal): return «x.copy_abs()→x.copy_sign(1)»",
    "def f(n: int):\n    if n < 0: raise ValueError('«bad→below zero»')",
    "def f(n: int): «print(n)→print(f'{n}', end='\\n')»",
    "def f(xs: list[int]):\n    «for x in xs: yield x→yield from xs»",
    "«→def _next(n): return n + 1\n»async def f(n: int): return «n + 1→_next(n)»",
    "def f(xs): return xs[«-1→len(xs) - 1»:] if isinstance(xs, list) and xs else None",
    """class f:
        def __init__(self): self.«_all = []→_sum = 0»
        def add(self, n: int): self.«_all.append(n)→_sum += n»
        def total(self): return «sum(self._all)→self._sum»""",
]
MUTANTS = [
    "def f(n: int): return n «+→-» 1",
    "def f(n: int): return n «>→>=» 0",
    "def f(n: int): return «n // 2→int(n / 2)»",
    "def f(n: int): return «n→float(n)»",
    "def f(a: int, b: int): return a «<→<=» b",
    "def f(a: int, b: int): return «a - b→b - a»",
    "def f(a: bool, b: bool): return a «and→or» b",
    "def f(x: float): return «round→math.floor»(x)",
    "def f(x: float): return x «*→/» 2",
    "def f(s: str): return s.«strip→rstrip»()",
    "def f(s: str): return s.split(«→' '»)",
    "def f(s: str): return s.«title→capitalize»()",
    "def f(s: str): return len(s«→.encode()»)",
    "def f(data: bytes): return data[«1→2»:]",
    "def f(xs: list[int]): return «sorted→list»(xs)",
    "def f(xs: list[int]): return «list→tuple»(xs)",
    "def f(xs: list[int]): return max(xs«→, default=0»)",
    "def f(xs: list[int]): «sorted(xs)→xs.sort()»",
    "def f(xs: list[int]): return xs«→[:]»",
    "def f(d: dict[str, int], k: str): return d.get(k«→, 0»)",
    "def f(a: set[int], b: set[int]): return a «|→^» b",
    "def f(n: typing.Optional[int]): return «n is None→not n»",
    "def f(n: int, step: int = «1→2»): return n + step",
    "def f(day: datetime.date): return day.«weekday→isoweekday»()",
    "def f(x: decimal.Decimal): return «x→x.normalize()»",
    "def f(n: int):\n    if n < 0: raise «ValueError→IndexError»",
    "def f(n: int): print(n«→, end=''»)",
    "def f(xs: list[int]): yield from xs«→[1:]»",
    "@dataclasses.dataclass\nclass Point:\n    x: int\n    y: int\ndef f(p: Point): return p.«x→y»",
    """class f:
        def __init__(self): self._sum = 0
        def add(self, n: int): self._sum «+=→=» n
        def total(self): return self._sum""",
]
# Stored addresses depend on these. After a release, other values need another prefix than `pm1`.
PINNED = {
    "def f(n: int): return n + 1": "pm1:938d4a26ea0ecbbf41e303c6",
    "def f(s: str, loud: bool = False): return s.upper() if loud else s": "pm1:1d0ff0f6738fff4c5b61b90a",
    "def f(xs: list[float]): return max(xs)": "pm1:1d53811e42ec76d7e41d5f99",
}
ACROSS_PYTHONS = [
    *PINNED,
    "def f(value): return [value]",
    "def f(d: typing.Dict[str, typing.Optional[int]]): return {k for k in d if d[k]}",
    "def f(day: datetime.date, x: decimal.Decimal): return day.replace(day=1), -x",
    "async def f(n: int): print(n)",
    versions(MUTANTS[-2])[0],
    versions(MUTANTS[-1])[0],
]


def address(repo, text, **options):
    found = repo.hash(IMPORTS + text, **{"budget": 0.05} | options)
    assert found["address"], found["message"]
    return found["address"]


def both_addresses(repo, marked):
    return [address(repo, text) for text in versions(marked)]


@pytest.mark.parametrize("marked", REFACTORS)
def test_a_refactor_keeps_it(repo, marked):
    old, new = both_addresses(repo, marked)
    assert old == new


@pytest.mark.parametrize("marked", MUTANTS)
def test_a_mutant_moves_it(repo, marked):
    old, new = both_addresses(repo, marked)
    assert old != new


@pytest.mark.parametrize("text", PINNED)
def test_pinned(repo, text):
    assert address(repo, text).startswith(PINNED[text])


@pytest.mark.parametrize("text", ACROSS_PYTHONS[3:])
def test_the_same_across_runs_folders_and_budgets(repo, monkeypatch, text):
    first = address(repo, text)
    repo.write({"else where/mod.py": IMPORTS + "\n# Further down.\n" + text})
    monkeypatch.setenv("PYTHONHASHSEED", "7")
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    words = ["hash", "else where/mod.py:f", "--budget", "2", "--python", sys.executable]
    again = subprocess.run([sys.executable, "-m", "probemark", *words], capture_output=True, text=True, check=True)
    assert again.stdout.splitlines()[0] == first


def test_the_name_of_the_module_does_not_matter(repo):
    text = "@dataclasses.dataclass\nclass Box:\n    n: int\ndef f(box: Box): return Box(box.n + 1)"
    assert address(repo, text) == address(repo, text, file="shop/boxes.py")


def test_a_comparison_gives_the_addresses_that_hash_gives(repo):
    result = repo.diff(MUTANTS[0], "changed")
    assert [result["old_address"], result["new_address"]] == both_addresses(repo, MUTANTS[0])


def test_a_difference_beyond_the_probes_is_still_changed(repo):
    result = repo.diff("def f(n: int): return n == «734120→734121»", "changed")
    assert result["old_address"] == result["new_address"]


def test_what_does_not_repeat_has_no_address(repo):
    assert repo.hash("import os\ndef f(): return os.getpid()")["address"] is None


@pytest.mark.pythons
@pytest.mark.parametrize("text", ACROSS_PYTHONS)
def test_the_same_in_every_python(repo, text):
    found = {}
    for version in VERSIONS:
        repo.python = python(version)
        found[version] = address(repo, text)
    assert len(set(found.values())) == 1, found
