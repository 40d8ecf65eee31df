"""`same` needs runs that would have shown a mistake at the edited place."""

import pytest

from harness import verdicts

# What goes in here is seen by nothing: it stays in the buffers of compiled code.
HIDDEN = "import zlib\n_packer, _unpacker = zlib.compressobj(), zlib.decompressobj()\n"
DATABASE = "import sqlite3\n_db = sqlite3.connect(':memory:')\n_db.execute('create table t (n)')\n"
RARE = "import zlib\ndef _is_rare(n): return zlib.crc32(repr(n).encode()) == 7\n"
UNOBSERVED = {
    "an argument": (f"{HIDDEN}def f(n: int): _packer.compress(bytes(«1→2»))", "off by one in `2`"),
    "a dropped call": (f"{HIDDEN}def f(n: int):\n    «_packer.compress(b'a')\n    →»return n", "of the baseline"),
    "a query that finds nothing": (
        f"{HIDDEN}def f(): return «list(_unpacker.decompress(b''))→[*_unpacker.flush()]»",
        "would not have shown|never gave anything",
    ),
    "a search that never finds": (
        "import re\ndef f(n: int): return «re.search('q', str(n))→re.match('q', str(n))» is not None",
        "would not have shown|never gave anything|no input told",
    ),
    "a condition around hidden work": (
        f"{HIDDEN}def f(text: str | None):\n    if text«→ and len(text) > 1»: _packer.compress(text.encode())",
        "would not have shown",
    ),
    "a guard before hidden work": (
        f"{HIDDEN}def f(text: str | None):\n    if not text«→ or len(text) < 2»: return\n"
        "    _packer.compress(text.encode())",
        "would not have shown",
    ),
    "a limit out of reach": ("def f(ids: list[int]): return sorted(ids)[:«700_000→800_000»]", "800000"),
    "an operator": (f"{RARE}def f(n: int): return abs(n) + 0 «+→-» _is_rare(n)", "no input told"),
    "a caught class": (
        "import json\ndef f(text: str):\n    try: return json.loads(text)\n"
        "    except «ValueError→(ValueError, OSError)»: return 0",
        "nothing was raised",
    ),
    "one more call that cleans": (
        "import html\ndef f(ns: list[int]): return ','.join(«map(str, ns)→html.escape(n) for n in map(str, ns)»)",
        "no input told `html.escape",
    ),
    "one more condition": (f"{RARE}def f(n: int): return n > 3«→ or _is_rare(n)»", "was never true"),
    "an item that is only checked for its form": (
        "import zlib\ndef f(n: int): return n * all(getattr(zlib, name) for name in ['crc32'«, 'adler32'→»])",
        "`'adler32'`",
    ),
    "a lock": (
        "import threading\n_lock = threading.Lock()\ndef f(n: int):\n    «with _lock: →»return n",
        "`_lock` on line 4 of the baseline",
    ),
    "a pattern": (
        "import re\n_CODE = re.compile(r'«[a-z]{0,70000}→[a-z]{0,80000}»')\n"
        "def f(text: str): return bool(_CODE.fullmatch(text))",
        "pattern",
    ),
    "the environment on import": (
        "import os\n_LOUD = os.getenv(«'LOUD'→'VERBOSE'») == '1'\ndef f(n: int): return n + _LOUD",
        "reads the environment",
    ),
    "a row that nothing reads": (
        "_RATES = {1: 5, 2: «700_000→800_000»}\ndef f(): return ascii(_RATES[1])",
        "off by one in `800000`",
    ),
    "a decorator's argument": (
        "import functools\ndef _tag(name): return lambda fn: functools.update_wrapper(lambda n: fn(n), fn)\n"
        "@_tag(«'a'→'b'»)\ndef f(n: int): return n",
        "`'b'`",
    ),
}
SEEN = {
    "a boundary at which both agree": "def f(n: int, low: int): return low if n «<→<=» low else n",
    "two spellings of a bound": "def f(n: int): return n «> 0→>= 1»",
    "a result that is only compared with None": (
        "import re\ndef f(text: str): return «len(re.findall('a', text)) > 0→re.search('a', text) is not None»"
    ),
    "such a result in a variable": (
        "import re\ndef f(text: str):\n    found = re.«findall→search»('a', text)\n"
        "    return «len(found) > 0→found is not None»"
    ),
    "None by identity": "def f(n: int | None): return n «==→is» None",
    "another name of an encoding": "def f(text: str): return text.encode(«'utf8'→'utf-8'»)",
    "a class and its subclass": (
        "def f(text: str):\n    try: return int(text)\n    except «(ValueError, UnicodeError)→ValueError»: return 0"
    ),
    "a timed log line": (
        "import logging, time\ndef f(n: int):\n    «→start = time.time()\n    »n += 1\n"
        "    «→if n > 1: logging.info('took %s', time.time() - start)\n    »return n"
    ),
    "with in place of close": (
        "def f(text: str):\n"
        "    «file = open('a', 'w')\n    file.write(text)\n    file.close()"
        "→with open('a', 'w') as file: file.write(text)»"
    ),
    "a hoisted pattern": (
        "import re\n«→_WORD = re.compile('[a-z]+')\n»"
        "def f(text: str): return «re.findall('[a-z]+', →_WORD.findall(»text)"
    ),
    "a set in place of a list": "_KINDS = «['a', 'b']→frozenset({'a', 'b'})»\ndef f(kind: str): return kind in _KINDS",
    "what the solver proves": "def f(n: int): return n * 2 «//→>>» 1 if n == 0 else n",
}


@pytest.mark.parametrize("kind", UNOBSERVED)
def test_an_edit_whose_mistakes_would_not_show(repo, kind):
    marked, causes = UNOBSERVED[kind]
    result = repo.diff(marked, "unverified", budget=0.2)
    assert (result["reason"], result["unreached_lines"]) == ("unobserved", [])
    assert any(cause in result["message"] for cause in causes.split("|")), result["message"]


@pytest.mark.parametrize(
    "edit",
    [
        "def f(n: int): _db.execute('insert into t values (?)', («1→2»,))",
        "def f(n: int):\n    «_db.execute('delete from t')\n    →»return n",
        "def f(): return «_db.execute('select n from t').fetchall()→[*_db.execute('select -n from t')]»",
    ],
)
def test_what_goes_to_a_private_database_is_seen(repo, edit):
    repo.diff(DATABASE + edit, "changed")


@pytest.mark.parametrize("kind", SEEN)
def test_a_refactor_whose_mistakes_would(repo, kind):
    repo.diff(SEEN[kind], "same")


@pytest.mark.parametrize(
    ("body", "target"),
    [
        ("name: str = pydantic.Field('', max_length=«700_000→800_000»)", "Form"),
        ("name: str = ''\n    class Config:\n        str_max_length = «700_000→800_000»", "Form.Config"),
    ],
    ids=["field", "option"],
)
def test_what_only_a_library_reads_needs_evidence_too(repo, body, target):
    repo.edit({"app.py": f"import pydantic\nclass Form(pydantic.BaseModel):\n    {body}"})
    assert repo.check(budget=0.1)[target]["reason"] == "unobserved"


def test_a_helper_is_seen_through_its_caller(repo):
    text = """
        class _Box:
            def __init__(self): self._items = []
        def _fill(box: _Box, n: int): «box._items.append(n)→box._items += [n]»
        def f(n: int):
            box = _Box()
            _fill(box, n)
            return box._items
    """
    repo.edit({"app.py": text})
    assert verdicts(repo.check()) == {"_fill": "same", "f": "same"}


def test_lines_of_a_data_file_that_do_not_matter_to_the_runs(repo):
    text = (
        "import json, pathlib\ndef f(): return json.loads(pathlib.Path(__file__).with_name('a.json').read_text())['x']"
    )
    repo.edit({"app.py": text, "a.json": '{\n"x": 1,\n"y": «2→3»\n}'})
    assert repo.check(budget=0.2)["f"]["reason"] == "unobserved"
    repo.write({"a.json": '{"x": 1, "y": 2}'})
    assert verdicts(repo.check()) == {"f": "same"}


def test_an_unobserved_edit_passes_only_a_gate_that_forgives_it(repo):
    repo.edit({"app.py": UNOBSERVED["an argument"][0]})
    assert [repo.judge("check", "--fail-on", gate, budget=0.1).code for gate in ("any", "change")] == [3, 0]
