"""A difference is found, shrunk, and replays in plain Python, for each kind of target and of parameter."""

import zlib

import pytest

STACK = """
    class Stack:
        def __init__(self): self._items = []
        def push(self, item: int): self._items.append(item)
        def pop(self): return self._items.pop(«→0»)
"""
METHODS = {
    "Stack": STACK,
    "Stack.pop": STACK,
    "Box.area": """
        class Box:
            def __init__(self, width: int, height: int): self.width, self.height = width, height
            @property
            def area(self): return self.width «*→+» self.height
    """,
    "Box.square": """
        class Box:
            def __init__(self, side: int): self.side = side
            @classmethod
            def square(cls, side: int): return cls(«side→abs(side)»)
    """,
    "Box.fits": """
        class Box:
            @staticmethod
            def fits(side: int): return side «<→<=» 60
    """,
    "Box.__lt__": """
        class Box:
            def __init__(self, side: int): self.side = side
            def __lt__(self, other: "Box"): return self.side «<→<=» other.side
    """,
    "Shape.twice": """
        import abc
        class Shape(abc.ABC):
            @abc.abstractmethod
            def area(self) -> int: ...
            def twice(self): return self.area() * «2→3»
        class Unit(Shape):
            def area(self): return 1
    """,
}


@pytest.mark.parametrize("target", METHODS)
def test_members(repo, target):
    repo.changed(METHODS[target], target)


FUNCTIONS = {
    "keyword-only": "def f(n: int, *, strict: bool = False): return n «+→-» 1 if strict else n",
    "positional-only": "def f(n: int, /): return n % «7→8»",
    "default": "def f(n: int, step: int = «1→2»): return n + step",
    "*args": "def f(*sizes: int): return sum(sizes«→[:2]»)",
    "**kwargs": "def f(**sizes: int): return «sum→len»(sizes.values())",
    "generator": "def f(n: int):\n    yield 0\n    yield n «+→-» 1",
    "endless generator": "def f(n: int):\n    while True:\n        yield n\n        n += «1→2»",
    "coroutine": "import asyncio\nasync def f(n: int):\n    await asyncio.sleep(0)\n    return n «+→*» 2",
    "async generator": "async def f(n: int):\n    yield n «+→*» 2",
    "returned function": "def f(n: int):\n    def add(m: int): return n «+→-» m\n    return add",
    "decorated": "import functools\n@functools.lru_cache\ndef f(n: int): return n «+→*» 2",
    "recursive": "def f(n: int): return «1→0» if not 0 < n < 20 else n * f(n - 1)",
    "iterator use": "from typing import Iterator\ndef f(xs: Iterator[int]): return «next(xs)→list(xs)[0]»",
    "mutable default": "def f(n: int, seen=«None→[]»):\n    seen = [] if seen is None else seen\n"
    "    seen.append(n)\n    return len(seen)",
    "untyped text": "def f(title): return title.«strip→lstrip»().lower()",
    "untyped numbers": "def f(values): return sum(values) «/→//» len(values)",
    "untyped record": "def f(order): return order['price'] * order['count'] «>→>=» 100",
    "untyped object": "def f(user): return user.age «>→>=» 18",
    "stand-in callable": "from typing import Callable\ndef f(g: Callable[[int], int], n: int): return g(«n→g(n)»)",
    "stand-in that raises": """
        def f(load, key: str):
            try: return load(key)
            except «KeyError→Exception»: return None
    """,
    "recording stand-in": "def f(mailer, name: str): mailer.send(«name→name.upper()»)",
    "protocol": """
        from typing import Protocol
        class Priced(Protocol):
            def price(self) -> int: ...
        def f(item: Priced): return item.price() «+→-» 1
    """,
    "hints for the checker only": """
        from typing import TYPE_CHECKING, Union
        if TYPE_CHECKING:
            from fractions import Fraction
        Tree = list[Union[int, "Tree"]]
        def f(x: "Fraction", tree: "Tree", other: "Missing" = None):
            return x.denominator «+→-» sum(isinstance(item, list) for item in tree)
    """,
    "enum": """
        import enum
        class Plan(enum.Enum):
            FREE, PRO, TEAM = 1, 2, 3
        def f(plan: Plan): return plan «is Plan.PRO→is not Plan.FREE»
    """,
    "dataclass": """
        from dataclasses import dataclass
        @dataclass(frozen=True)
        class Line:
            price: int
            count: int = 1
        def f(lines: list[Line]): return sum(line.price« * line.count→» for line in lines)
    """,
    "named tuple": """
        from typing import NamedTuple
        class Point(NamedTuple):
            x: int
            y: int
        def f(point: Point): return point.«x→y»
    """,
    "typed dict": """
        from typing import TypedDict
        class Row(TypedDict, total=False):
            age: int
        def f(row: Row): return row.get("age", «0→1»)
    """,
    "attrs": """
        import attrs
        @attrs.define
        class Parcel:
            kg: int
        def f(parcel: Parcel): return parcel.kg «>→>=» 31
    """,
    "pydantic": """
        import pydantic
        class Parcel(pydantic.BaseModel):
            kg: int = pydantic.Field(gt=0)
        def f(parcel: Parcel): return parcel.kg «>→>=» 31
    """,
    "numpy": "import numpy as np\ndef f(xs: np.ndarray): return «np.cumsum→np.cumprod»(xs)",
    "pandas": "import pandas as pd\ndef f(frame: pd.DataFrame): return frame['price'].«sum→max»()",
}


@pytest.mark.parametrize("kind", FUNCTIONS)
def test_functions(repo, kind):
    repo.changed(FUNCTIONS[kind])


IMPORTS = """
import collections, datetime, decimal, fractions, io, pathlib, re, uuid
from typing import *
T = TypeVar("T")
Cents = NewType("Cents", int)
"""
HINTS = {
    "float": "«round→int»(x)",
    "complex": "x.«real→imag»",
    "bytes": "x.«strip→rstrip»()",
    "Optional[int]": "«x is None→not x»",
    "Union[int, str]": "«x→str(x)»",
    "Literal['a', 'b', 'c']": "x «== 'a'→!= 'b'»",
    "Annotated[int, 'days']": "x «>→>=» 365",
    "Cents": "x «>→>=» 99",
    "Sequence[T]": "x[«0→-1»]",
    "tuple[int, ...]": "«sorted→list»(x)",
    "tuple[str, int]": "x[0] «*→+ ' ' *» min(x[1], 3)",
    "frozenset[int]": "«min→max»(x)",
    "Mapping[str, list[int]]": "«sum→max»(map(len, x.values()))",
    "Iterable[str]": "'«,→;»'.join(x)",
    "decimal.Decimal": "x.to_integral_value(decimal.«ROUND_HALF_UP→ROUND_HALF_EVEN»)",
    "fractions.Fraction": "x.«numerator→denominator»",
    "datetime.date": "x.«year→isocalendar()[0]»",
    "datetime.datetime": "«x→x.replace(tzinfo=None)»",
    "datetime.time": "x.hour «>→>=» 12",
    "datetime.timedelta": "«int(x.total_seconds())→x.seconds»",
    "pathlib.Path": "x.«name→stem»",
    "uuid.UUID": "«x.hex→str(x)»",
    "re.Pattern[str]": "«x.pattern→x.flags»",
    "TextIO": "x.«read→readline»()",
    "collections.deque[int]": "x.«pop→popleft»()",
    "collections.Counter[str]": "«len(x)→sum(x.values())»",
}


@pytest.mark.parametrize("hint", HINTS)
def test_hints(repo, hint):
    repo.changed(f"{IMPORTS}def f(x: {hint}): return {HINTS[hint]}")


@pytest.mark.parametrize(
    ("marked", "call"),
    [
        ("def f(n: int): return n «>→>=» 7341", "f(7341)"),
        ("def f(code: str): return «code == 'SPRING-24'→False»", "f('SPRING-24')"),
        ("def f(xs: list[int]): return «len(xs)→len(set(xs))»", "f([0, 0])"),
        ("def f(a: int, b: int): return a «<→<=» b", "f(0, 0)"),
        ("import time\ndef f(n: int):\n    time.sleep(3000)\n    return n«→ + 1»", "f(0)"),
    ],
)
def test_the_input_is_the_smallest(repo, marked, call):
    assert repo.diff(marked, "changed")["differences"][0]["call"] == call


# The search cannot work this word out from its checksum: it has to find it written down.
LOCK = """
    import zlib
    def f(word):
        '''DOC'''
        return «1→2» if zlib.adler32(word.encode()) == DIGEST else 0
""".replace("DIGEST", str(zlib.adler32(b"open sesame 1987")))
MINES = {
    "doctest": (">>> f('open sesame 1987')", {}),
    "test": ("", {"test_mod.py": "from mod import f\ndef test_it(): assert f('open sesame 1987')"}),
    "parametrize": (
        "",
        {
            "test_mod.py": """
                import pytest
                from mod import f
                @pytest.mark.parametrize("word, expected", [("no", 0), ("open sesame 1987", 1)])
                def test_it(word, expected): assert f(word) == expected
            """
        },
    ),
    "caller": ("", {"app.py": "import mod\ndef main(): return mod.f('open sesame 1987')"}),
}


@pytest.mark.parametrize("mine", MINES)
def test_mined_examples(repo, mine):
    docstring, beside = MINES[mine]
    result = repo.changed(LOCK.replace("DOC", docstring), beside=beside)
    assert result["differences"][0]["call"] == "f('open sesame 1987')"


def test_text_that_matches_a_pattern(repo):
    marked = r"""
        import re
        PLATE = re.compile(r"([A-Z]{2})-(\d{4})/[xyz]")
        def f(text: str):
            found = PLATE.fullmatch(text)
            return found[«1→2»] if found else None
    """
    repo.changed(marked)
