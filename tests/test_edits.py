"""Which targets an edit touches, within a file and across files."""

import pytest

from harness import UNTIL_FOUND, verdicts

BYSTANDER = "\ndef bystander(n: int): return n\n"
# Each case: the files, and the results that must be all there is.
CHANGES = {
    "helper": (
        {
            "shop/rates.py": "def vat(net: int): return net // «5→4»" + BYSTANDER,
            "shop/cart.py": "from .rates import vat\ndef total(net: int): return net + vat(net)" + BYSTANDER,
            "app.py": "from shop import cart\ndef bill(net: int): return str(cart.total(net))",
        },
        ["vat", "total", "bill"],
    ),
    "helper under another name": (
        {
            "shop/__init__.py": "from .rates import vat as tax",
            "shop/rates.py": "def vat(net: int): return net // «5→4»",
            "app.py": "import shop as s\ndef bill(net: int): return s.tax(net)",
        },
        ["vat", "bill"],
    ),
    "star import": (
        {"rates.py": "def vat(n: int): return n // «5→4»", "app.py": "from rates import *\ndef bill(): return vat(20)"},
        ["vat", "bill"],
    ),
    "import inside a function": (
        {
            "rates.py": "def vat(net: int): return net // «5→4»",
            "app.py": "def bill(net: int):\n    from rates import vat\n    return vat(net)",
        },
        ["vat", "bill"],
    ),
    "constant": (
        {"limits.py": "MOST = «3→4»", "app.py": "import limits\ndef fits(n: int): return n <= limits.MOST" + BYSTANDER},
        ["fits"],
    ),
    "constant made from a constant": (
        {"app.py": "HOURS = «8→7»\nMINUTES = HOURS * 60\ndef left(used: int): return MINUTES - used"},
        ["left"],
    ),
    "constant that nothing reads": ({"limits.py": "MOST = «3→4»"}, ["MOST"]),
    "table filled at import": (
        {"app.py": "SIZES = {}\nSIZES['s'] = «1→2»\ndef size(name: str): return SIZES.get(name)"},
        ["size"],
    ),
    "import": ({"app.py": "from math import «floor→ceil» as whole\ndef f(x: float): return whole(x)"}, ["f"]),
    "dispatch table": (
        {"app.py": "def up(n: int): return n + «1→2»\nSTEPS = {'up': up}\ndef step(k: str): return STEPS[k](0)"},
        ["up", "step"],
    ),
}


@pytest.mark.parametrize("kind", CHANGES)
def test_users_of_an_edit_are_changed(repo, kind):
    files, targets = CHANGES[kind]
    repo.edit({"shop/__init__.py": ""} | files)
    assert verdicts(repo.check(budget=UNTIL_FOUND)) == dict.fromkeys(targets, "changed")


def test_a_user_names_its_cause(repo):
    repo.edit({"limits.py": "\n# A comment.\nMOST = «3→4»", "app.py": "from limits import MOST\ndef f(): return MOST"})
    result = repo.check()["f"]
    assert result["file"] == "app.py"
    assert result["cause"] == {"file": "limits.py", "target": "MOST", "line": 2}


def test_decorator(repo):
    wraps = """
        import functools
        def loud(function):
            @functools.wraps(function)
            def wrapper(*arguments, **named): return function(*arguments, **named).«upper→title»()
            return wrapper
    """
    repo.edit({"wraps.py": wraps, "app.py": "from wraps import loud\n@loud\ndef greet(name: str): return 'hi ' + name"})
    assert repo.check()["greet"]["verdict"] == "changed"


def test_base_class(repo):
    child = "from base import Base\nclass Child(Base):\n    def cost(self, n: int): return n * self.rate()"
    repo.edit({"base.py": "class Base:\n    def rate(self): return «2→3»", "child.py": child})
    found = verdicts(repo.check())
    assert (found["Base.rate"], found["Child.cost"]) == ("changed", "changed")


def test_class_attribute(repo):
    repo.edit({"app.py": "class Plan:\n    RATE = «2→3»\n    def cost(self, n: int): return n * self.RATE"})
    assert repo.check()["Plan.cost"]["verdict"] == "changed"


DOUBLE = "def _double(n: int): return 2 * n\n"
MOVES = {
    "extracted": {"app.py": f"«→{DOUBLE}»def f(n: int): return «2 * n→_double(n)» + 1"},
    "inlined": {"app.py": f"«{DOUBLE}→»def f(n: int): return «_double(n)→2 * n» + 1"},
    "renamed": {"app.py": "def «_double→_twice»(n: int): return 2 * n\ndef f(n: int): return «_double→_twice»(n)"},
    "moved": {
        "sums.py": f"ONE = 1\n«→{DOUBLE}»",
        "app.py": f"«{DOUBLE}→from sums import _double\n»def f(n: int): return _double(n)",
    },
    "given a parameter": {
        "app.py": "def _times(n: int«→, k: int»): return «2→k» * n\ndef f(n: int): return _times(n«→, 2»)"
    },
    "given another meaning": {"app.py": "def _part(n: int): return «n + 1→n»\ndef f(n: int): return _part(n)«→ + 1»"},
}


@pytest.mark.parametrize("kind", MOVES)
def test_a_private_helper_is_followed(repo, kind):
    repo.edit(MOVES[kind])
    done = repo.judge("check")
    assert done.code == 0
    judged = "_double" if kind == "moved" else "f"  # Code that only moves cannot affect its users.
    assert {result["verdict"] for result in done.json["results"] if result["target"] == judged} - {"added"} == {"same"}


def test_a_fault_in_an_extracted_helper(repo):
    repo.edit({"app.py": f"«→{DOUBLE}»def f(n: int): return «n * n→_double(n)»"})
    assert verdicts(repo.check(budget=UNTIL_FOUND)) == {"_double": "added", "f": "changed"}


def test_a_public_function_that_moved_and_is_still_offered(repo):
    text = "def double(n: int): return 2 * n\n"
    repo.edit({"sums.py": f"ONE = 1\n«→{text}»", "app.py": f"«{text}→from sums import double»"})
    assert repo.judge("check").code == 0


@pytest.mark.parametrize(
    "marked",
    [
        "def f(n: int): return n  «→# Unchanged.»",
        "def f(n: int):\n    '''«Old→New» words.'''\n    return n",
        "def f(n: int): return «n+1, 'a', 16→(\n    n + 1,\n    \"a\",\n    0x10,\n)»",
        "«def f(): return 1\ndef g(): return 2→def g(): return 2\ndef f(): return 1»",
    ],
    ids=["comment", "docstring", "formatting", "order"],
)
def test_looks_give_no_result(repo, marked):
    repo.edit({"app.py": marked})
    assert repo.check() == {}


def test_new_and_deleted_files(repo):
    repo.commit({"gone.py": "def f(): return 1"})
    repo.write({"gone.py": None, "fresh.py": "def g(): return 1"})
    assert verdicts(repo.check()) == {"f": "removed", "g": "added"}


def test_deleting_a_file_that_is_still_imported_never_passes(repo):
    repo.commit({"gone.py": "def f(): return 1", "app.py": "from gone import f\ndef g(): return f()"})
    repo.write({"gone.py": None})
    assert repo.check()["g"]["reason"] == "import-failed"
    assert repo.judge("check", "--fail-on", "witness").code == 3


def test_paths_choose_the_edits(repo):
    repo.edit({f"{name}/mod_{name}.py": f"def {name}(): return «1→2»" for name in "ab"})
    assert list(repo.check("a")) == ["a"]
    assert list(repo.check("b/mod_b.py")) == ["b"]


def test_tests_are_judged_only_when_named(repo):
    repo.edit({"tests/test_app.py": "def helper(): return «1→2»"})
    assert repo.check() == {}
    assert verdicts(repo.check("tests/test_app.py")) == {"helper": "changed"}


QUEUE = """
    class Queue:
        def __init__(self, room: int): self._room, self._items = room, []
        def put(self, item: int):
            if len(self._items) «>=→>» self._room:
                raise OverflowError
            self._items.append(item)
        def take(self): return %s if self._items else None
"""


@pytest.mark.parametrize(
    ("taken", "verdict"), [("self._items.pop(«0→»)", "changed"), ("self._items.pop(«0→1 - 1»)", "same")]
)
def test_each_of_two_edited_methods_answers_for_itself(repo, taken, verdict):
    repo.edit({"app.py": QUEUE % taken})
    found = verdicts(repo.check(budget=UNTIL_FOUND if verdict == "changed" else 2))
    assert found == {"Queue.put": "changed", "Queue.take": verdict}


PURSE = """
    class Purse:
        def __init__(self, cents): self._cents = cents
        def total(self): return self._cents«→ + %s»
    def f(n: int): return Purse(n«→ + %s»)
"""


@pytest.mark.parametrize(("in_method", "in_function"), [(0, 1), (1, 0)])
def test_a_result_seen_through_an_edited_method(repo, in_method, in_function):
    repo.edit({"app.py": PURSE % (in_method, in_function)})
    assert verdicts(repo.check(budget=2))["f"] == ("changed" if in_function else "same")
