"""Edits that one call cannot show: they matter to other tasks, to subclasses, later, or to code that inspects."""

import re

import pytest

SEND = "import json\ndef send(thing): return json.dumps(thing, default=vars)\n"
EDITS = {
    "an option of a library": (
        {"app.py": "import json\ndef f(n: int): return json.dumps([n]«→, check_circular=False»)"},
        "only one version passes",
    ),
    "a copy that is no longer made": (
        {"app.py": "class Box:\n    def __init__(self, items: list[int]): self._items = «list(items)→items»"},
        "only one version copies",
    ),
    "another clock": (
        {"app.py": "import time\ndef f(): return time.«monotonic→time»() > 0"},
        "another kind of clock",
    ),
    "a class in place of cls": (
        {"app.py": "class Box:\n    @classmethod\n    def name(cls): return «cls→Box».__name__"},
        "follows a subclass",
    ),
    "a write on the other side of an await": (
        {
            "app.py": """
            import asyncio
            class Job:
                async def run(self):
                    «self.started = True
                    await asyncio.sleep(0)→await asyncio.sleep(0)
                    self.started = True»
            """
        },
        "`await asyncio.sleep",
    ),
    "a variable that is assigned later in place of its value": (
        {
            "conf.py": "LIMIT = 3",
            "app.py": "import conf\ndef f(n: int): return n > «3→conf.LIMIT»",
            "boot.py": "import conf\ndef start(): conf.LIMIT = 5",
        },
        "follows later assignments",
    ),
    "a twin of a setting that is set by name": (
        {
            "conf.py": "READ = 3\nWRITE = 3",
            "app.py": "import conf\ndef f(n: int) -> bool: return n > conf.«READ→WRITE»",
            "boot.py": "import conf\ndef load(name): setattr(conf, name, 5)",
        },
        "follows later assignments|no input told",
    ),
    "an attribute that an encoder sends": (
        {
            "app.py": "class Event:\n    def __init__(self, n: int):\n        self.n = n«→\n        self.m = n»",
            "wire.py": SEND,
        },
        "keep other attributes",
    ),
    "slots under an encoder": (
        {
            "app.py": "from dataclasses import dataclass\n@dataclass«→(slots=True)»\nclass Event:\n    n: int",
            "wire.py": SEND,
        },
        "keep other attributes|slots",
    ),
    "a method that code asks objects for": (
        {
            "app.py": "class Box:\n    def size(self): return 1«→\n    def close(self): pass»",
            "pool.py": "def release(thing): return hasattr(thing, 'close')",
        },
        "asks objects for that method",
    ),
    "the order of classes that are listed": (
        {
            "app.py": "from base import Rule\n«class A(Rule): pass\n→»class B(Rule): pass«→\nclass A(Rule): pass»",
            "base.py": "class Rule: pass\ndef rules(): return Rule.__subclasses__()",
        },
        "lists the subclasses",
    ),
    "a module that hides the standard library's": (
        {"app.py": "def f(): return 1  «→# edited»", "calendar.py": None},
        "hides the standard library",
    ),
}


@pytest.mark.parametrize("kind", EDITS)
def test_it_does_not_pass(repo, kind):
    files, phrase = EDITS[kind]
    repo.edit({name: text for name, text in files.items() if text is not None})
    repo.write({name: "DAYS = 7" for name, text in files.items() if text is None})
    done = repo.judge("check", budget=0.2)
    assert done.code == 3, done.out
    assert any(re.search(phrase, result["message"]) for result in done.json["results"]), done.out
