"""What is observed beyond a value: an exception's details, a result in use, the world, and a library's objects."""

import json
import time

import pytest

from harness import UNTIL_FOUND, verdicts

ERROR = """
class Refused(Exception):
    def __init__(self, status, note=""):
        super().__init__(note)
        self.status, self.note = status, note
"""
HOLD = "from contextlib import contextmanager\n@contextmanager\ndef f(log: list):\n    log.append('in')\n"
POINT = "from dataclasses import dataclass, field\n"
# Each with a part of the story. Plain Python must show the difference too.
REPLAYED = {
    "an attribute": (f"{ERROR}def f(n: int): raise Refused(«403→401»)", "raised Refused with status 403, now 401"),
    "an exit code": ("import sys\ndef f(): sys.exit(«3→0»)", "raised SystemExit with code 3, now 0"),
    "a base": ("class Gone(«LookupError→Exception»): pass\ndef f(): raise Gone", "with the classes"),
    "a namesake": ("«→class TimeoutError(Exception): pass\n»def f(): raise TimeoutError", "with the classes"),
    "a dropped await": ("async def g(): return 1\nasync def f(): return «await →»g()", "was 'int', now 'coroutine'"),
    "leaving by an exception": (
        f"{HOLD}    «try: yield\n    finally: →yield\n    »log.append('out')",
        "enter_then_",
    ),
    "a sent value": ("def f():\n    total = 0\n    while True: total «+→-»= (yield total) or 0", "next_then_send"),
    "a generator's return value": ("def f():\n    yield 1\n    return «'a'→'b'»", "with_return_value(f())"),
    "a late item": ("def f(): yield from range(«900→901»)", "count_and_last_three(f())"),
    "a cache's need to hash": (
        "import functools\n«→@functools.cache\n»def f(ids: list[int]): return len(ids)",
        "TypeError",
    ),
    "another function's state": (
        "_unit = 1\ndef f(n: int):\n    global _unit\n    _unit = n«→ + 1»\ndef scaled(n: int): return n * _unit",
        "scaled(",
    ),
    "a variable": ("import os\ndef f(): return os.getenv(«'MODE'→'KIND'», 'plain')", "os.environ["),
    "the time zone": (
        "from datetime import datetime, timezone\ndef f(): return datetime.fromtimestamp(0«, timezone.utc→»).hour",
        "time.tzset()",
    ),
    "standard input": ("def f(): return input()«.strip()→» == 'y'", "sys.stdin"),
    "files that match": ("import glob\ndef f(): return len(glob.glob(«'*.log'→'*.txt'»))", "write_text"),
    "a bounded deque": ("from collections import deque\ndef f(): return deque(maxlen=«300→400»)", "maxlen=300"),
    "a parser": (
        "import argparse\ndef f():\n    parser = argparse.ArgumentParser()\n"
        "    parser.add_argument('--size'«→, type=int»)\n    return parser",
        "int",
    ),
    "a digest": ("import hashlib\ndef f(): return hashlib.sha256(«b'a'→b'b'»)", "hexdigest()"),
    "assigning": (f"{POINT}@dataclass(frozen=«True→False», eq=False)\nclass f:\n    x: int", "assign_to_x"),
    "comparing": (f"{POINT}@dataclass\nclass f:\n    x: int = field(«compare=False→»)", "=="),
    "hashing": ("class f:\n    «→def __eq__(self, other): return self is other\n    »x = 1", "now raises TypeError"),
    "printing a member": ("import enum\nclass f(«str, enum.Enum→enum.StrEnum»):\n    A = 'a'", "['f.A'], now ['a']"),
}
EFFECTS = {
    "a cached list": ("import functools\n«→@functools.cache\n»def f(): return [1]", "result[1] is result[0]"),
    "a sleep": ("import time\ndef f(): time.sleep(«2→20»)", "slept for 2 s, now sleeps for 20 s"),
    "an event loop's sleep": ("import asyncio\nasync def f(): await asyncio.sleep(«2→3»)", "now sleeps for 3 s"),
    "a mode": ("import os\ndef f():\n    open('key', 'w').close()\n    os.chmod('key', «0o600→0o640»)", "0o640"),
    "cancellation": (
        "import asyncio\nasync def f(log: list):\n"
        "    «try: await asyncio.sleep(1)\n    finally: →await asyncio.sleep(1)\n    »log.append(1)",
        "wait_for",
    ),
}
QUIET = {
    "a message in an attribute": f"{ERROR}def f(n: int): raise Refused(403, «'not yours'→f'{{n}} is not yours'»)",
    "an exit's message": "import sys\ndef f(n: int): sys.exit(«'failed'→f'failed at {n}'»)",
    "another context manager": (
        "import contextlib\n«@contextlib.contextmanager\n→»def f(n: int): «yield n→return contextlib.nullcontext(n)»"
    ),
    "yield from": "def f(ids: list[int]):\n    «for n in ids: yield n→yield from ids»",
    "sleeps side by side": (
        "import asyncio\nasync def f():\n"
        "    «await asyncio.sleep(1); await asyncio.sleep(2)→await asyncio.gather(asyncio.sleep(1), asyncio.sleep(2))»"
    ),
    "a cache for a slow recursion": (
        "import functools\n«→@functools.cache\n»def f(n: int): return n if n < 2 else f(n - 1) + f(n - 2)"
    ),
}


@pytest.mark.parametrize("kind", REPLAYED)
def test_a_difference_that_plain_python_shows_too(repo, kind):
    marked, story = REPLAYED[kind]
    can_replay = "tzset" not in story or hasattr(time, "tzset")  # On Windows, only the sandbox has it.
    assert story in (repo.changed(marked) if can_replay else repo.diff(marked, "changed"))["message"]


@pytest.mark.parametrize("kind", EFFECTS)
def test_a_difference_in_effects_or_sharing(repo, kind):
    marked, story = EFFECTS[kind]
    assert story in repo.diff(marked, "changed")["message"]


@pytest.mark.parametrize("kind", QUIET)
def test_what_is_no_difference(repo, kind):
    repo.diff(QUIET[kind], "same")


def test_a_relative_path_in_a_call_leads_to_the_projects_file(repo):
    repo.edit({"app.py": "def f(): return int(open('limit.txt').read())", "limit.txt": "«5→6»"})
    assert "f() was 5, now 6" in repo.check(budget=UNTIL_FOUND)["f"]["message"]


def test_an_address_hashes_none_of_it(repo):
    result = repo.diff(f"{ERROR}def f(n: int): raise Refused(«403→401»)", "changed")
    assert result["old_address"] == result["new_address"] is not None


@pytest.mark.parametrize(
    ("marked", "version", "story"),
    [
        (f"{ERROR}def f(): raise Refused(«403→401»)", 2, "should raise Refused(note='', status=403)"),
        ("import time\ndef f(): time.sleep(«2→20»)", 2, "should try to sleep for 2 s"),
        ("async def g(): return 1\nasync def f(): return «await →»g()", 2, "should be awaited, but is awaited 2 times"),
        ("def f(): return «1→2»", 1, "should be 1"),
    ],
)
def test_a_new_witness_pins_it_in_a_format_of_its_own(repo, marked, version, story):
    repo.edit({"app.py": marked})
    repo.judge("witness", "add", "app.py:f", "--call", "f()", "--old")
    (stored,) = (repo.root / ".probemark" / "witnesses").rglob("*/f/*.json")
    assert json.loads(stored.read_text())["version"] == version
    result = repo.check()["f"]
    assert result["verdict"] == "violated"
    assert story in result["message"]
    repo.git("checkout", "app.py")
    assert verdicts(repo.check()) == {}


def test_a_class_that_is_named_answers_for_the_members_that_it_lost(repo):
    base = "class _Base:\n    def size(self): return 1\nclass Box(_Base):\n    def __init__(self): self._n = 0\n"
    repo.write({"old.py": f"{base}    def size(self): return 1\n    def add(self): self._n += 1\n", "new.py": base})
    result = repo.judge("diff", "old.py:Box", "new.py:Box").json
    assert (result["verdict"], "`add` is gone" in result["message"]) == ("signature", True)
