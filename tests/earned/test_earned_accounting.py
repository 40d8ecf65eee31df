"""Every edit gets a result, also one that touches no function's text."""

import pytest

from harness import UNTIL_FOUND, run, verdicts

V1, V2 = "def fee(n: int): return n", "def fee(n: int): return n + 1"
TABLE = """
    HANDLERS = {}
    def handles(name):
        def keep(function):
            HANDLERS[name] = function
            return function
        return keep
"""
CHANGED = {
    "the order of an enum": ({"app.py": "import enum\nclass E(enum.Enum):\n    «A = 1; B = 2→B = 2; A = 1»"}, "E"),
    "the order of two statements": ({"app.py": "_a = 1\n«_b = _a\n_a = 2→_a = 2\n_b = _a»\ndef f(): return _b"}, "f"),
    "a re-export": ({"p/__init__.py": "from .«v1→v2» import fee", "p/v1.py": V1, "p/v2.py": V2}, "fee"),
    "a dropped re-export": ({"p/__init__.py": "«from .v1 import fee→»", "p/v1.py": V1}, "<module>"),
    "__all__": ({"app.py": "__all__ = ['f'«, 'g'→»]\ndef f(): ...\ndef g(): ..."}, "<module>"),
    "an import for its effect": (
        {
            "table.py": TABLE,
            "plugin.py": "from table import handles\n@handles('a')\ndef a(): ...",
            "app.py": "«import plugin→»\nfrom table import HANDLERS\ndef f(): return sorted(HANDLERS)",
        },
        "f",
    ),
    "a key in another module's table": (
        {
            "table.py": TABLE,
            "plugin.py": "from table import handles\n@handles(«'a'→'b'»)\ndef a(): ...",
            "app.py": "import plugin\nfrom table import HANDLERS\ndef f(): return sorted(HANDLERS)",
        },
        "f",
    ),
    "a docstring that is read": ({"app.py": "'''Use «a→b».'''\ndef f(): return __doc__"}, "f"),
    "another function's docstring": ({"app.py": "def g():\n    '«a→b»'\ndef f(): return g.__doc__"}, "f"),
    "a new __post_init__": (
        {
            "app.py": "import dataclasses\n@dataclasses.dataclass\nclass C:\n    n: int"
            "«→\n    def __post_init__(self): self.n = 0»"
        },
        "C",
    ),
    "a lost override": (
        {"app.py": "class A:\n    def n(self): return 1\nclass C(A):\n    «def n(self): return 2→pass»"},
        "C.n",
    ),
    "a method that is called by the end of its name": (
        {
            "app.py": "class C:\n    def run(self, verb: str): return getattr(self, 'do_' + verb, int)()\n"
            "    def do_«greet→wave»(self): return 1"
        },
        "C.run",
    ),
    "a public constant that its reader does not show": (
        {"app.py": "LIMIT = «5→6»\ndef f(): return LIMIT > 0"},
        "LIMIT",
    ),
    "a constant behind getattr": (
        {"conf.py": "«LIMIT = 5→»", "app.py": "import conf\ndef f(): return getattr(conf, 'LIMIT', 9)"},
        "f",
    ),
    "an excluded file that is called": (
        {"docs/rates.py": "def rate(): return «1→2»", "app.py": "from docs.rates import rate\ndef f(): return rate()"},
        "f",
    ),
    "a name that an importer needs": ({"lib.py": "def «a→b»(): ...", "app.py": "from lib import a"}, "<module>"),
    "a name that a script needs": (
        {"lib.py": "def «a→b»(): ...", "app.py": "import lib\nif __name__ == '__main__': lib.a()"},
        "<module>",
    ),
    "a script's exit code": ({"app.py": "import sys\nif __name__ == '__main__': sys.exit(«0→2»)"}, "<module>"),
    "a file with a computed name": (
        {
            "app.py": "from pathlib import Path\ndef f(name: str):\n"
            "    return (Path(__file__).parent / 'texts' / f'{name}.txt').read_text()",
            "texts/welcome.txt": "«Hello→Bye»",
        },
        "f",
    ),
}
ROUTER = "import argparse\nclass _App(argparse.Namespace):\n    def get(self, path): return lambda view: view\n"
UNVERIFIED = {
    "the order of routes": {
        "web.py": f"{ROUTER}app = _App()",
        "app.py": "from web import app\n«→@app.get('/me')\ndef me(): ...\n»@app.get('/{id}')\ndef one(): ...\n"
        "«@app.get('/me')\ndef me(): ...→»",
    },
    "a removed route": {"app.py": f"{ROUTER}app = _App()\n«@app.get('/me')\ndef me(): ...→»"},
    "a statement beside an edited function": {
        "app.py": "import decimal\ndecimal.setcontext(decimal.Context(«28→29»))\ndef f(n: int): return «n + n→2 * n»"
    },
    "a package's template": {"p/__init__.py": "", "p/templates/p/home.html": "«a→b»"},
    "a property that is gone, and read through an object": {
        "cart.py": "class Cart:\n    size = 1\n    «@property\n    def subtotal(self): return 1→»",
        "app.py": "def f(order): return order.cart.subtotal",
    },
}


@pytest.mark.parametrize("kind", CHANGED)
def test_it_is_shown(repo, kind):
    files, target = CHANGED[kind]
    repo.edit(files)
    results = repo.judge("check", budget=0.3).json["results"]
    assert (target, "changed") in {(result["target"], result["verdict"]) for result in results}, results


@pytest.mark.parametrize("kind", UNVERIFIED)
def test_what_nothing_can_judge_says_so(repo, kind):
    repo.edit(UNVERIFIED[kind])
    assert repo.judge("check", budget=0.1).code == 3


def test_a_module_that_an_optional_import_finds(repo):
    repo.commit({"app.py": "RATE = 1\ntry: from local import *\nexcept ImportError: pass\ndef f(): return RATE"})
    repo.write({"local.py": "RATE = 2"})
    assert repo.check(budget=UNTIL_FOUND)["f"]["verdict"] == "changed"


@pytest.mark.parametrize(("body", "verdict"), [(V1, "same"), (V2, "changed")])
def test_a_module_that_is_split_into_a_package(repo, body, verdict):
    repo.commit({"fees.py": f"{V1}\ndef other(): ..."})
    parts = {"fees/core.py": body, "fees/rest.py": "def other(): ..."}
    repo.write({"fees.py": None, "fees/__init__.py": "from .core import fee\nfrom .rest import other", **parts})
    done = repo.judge("check")
    assert ("fee", verdict) in {(result["target"], result["verdict"]) for result in done.json["results"]}
    assert done.code == {"same": 0, "changed": 1}[verdict]


def test_a_new_import_that_closes_a_cycle(repo):
    repo.edit({"a.py": "«→import b\n»def f(): ...", "b.py": "from a import f"})
    assert repo.judge("check", "--fail-on", "witness").code == 3


@pytest.mark.parametrize(
    "marked",
    [
        "class C:\n    def a(self): return 1«→\n    def b(self): return 2»",
        "import string\nclass C(string.Formatter):\n    x = 1«→\n    def b(self): return 2»",
    ],
)
def test_a_new_method_that_overrides_nothing_is_only_added(repo, marked):
    repo.edit({"app.py": marked})
    assert verdicts(repo.check()) == {"C.b": "added"}


@pytest.mark.parametrize(
    "marked",
    [
        "«import os\nimport json→import json\nimport os»\ndef f(): return os, json",
        "«import os\n→»def f(): ...",
        "«def f(): return g()\ndef g(): ...→def g(): ...\ndef f(): return g()»",
        "__all__ = [«'f', 'g'→'g', 'f'»]\ndef f(): ...\ndef g(): ...",
        "import logging\nlogging.basicConfig(level=«10→20»)\nlog = logging.getLogger(«'a'→'b'»)\ndef f(): log.info('')",
    ],
)
def test_tidying_gives_no_result(repo, marked):
    repo.edit({"app.py": marked})
    assert repo.check() == {}


def test_files_that_were_not_judged_are_named(repo):
    repo.edit({"app.py": "def f(): ...", "README.md": "«a→b»"})
    done = run("check")
    assert done.code == 0
    assert "no code is known to read them: README.md" in done.out
    assert "affected by any other edit" in done.out
