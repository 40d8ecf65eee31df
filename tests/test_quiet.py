"""Edits that change no behavior raise no alarm."""

import pytest

from harness import run

REFACTORS = {
    "errors on ill-typed input": "def f(xs): return xs[«-1→len(xs) - 1»]",
    "nan, sets and generators": """
        import math
        def f(): return [«float("nan"), {0, 8}, (c for c in "ab")→math.nan, {8, 0}, (c for c in ["a", "b"])»]
    """,
    "exception message": "def f(n: int):\n    if n < 0: raise ValueError('«bad→negative»')\n    return n",
    "log text": "import logging\ndef f(n: int):\n    logging.warning('«got→saw» %s', n)\n    return n",
    "local names": "def f(n: int):\n    «a→total» = n + 1\n    return «a→total»",
    "new hints": "def f(text«→: str»): return text.«lower().strip()→strip().lower()»",
    "new optional parameter": "def f(n: int«→, step: int = 1»): return n + «1→step»",
    "speed": "def f(n: int):\n    «→for _ in range(50): n = int(n)\n    »return n",
    "the clock": "import time\ndef f(n: int): return «time.time() + n % 9→n % 9 + time.time()»",
    "the date": "import datetime\ndef f(): return «datetime.date.today().year→datetime.datetime.now().year»",
    "entropy drawn alike": "import random\ndef f(): return «random.random() * 2→2 * random.random()»",
    "identifiers": "import uuid\ndef f(): return «str(uuid.uuid4())→f'{uuid.uuid4()}'»",
    "secrets": "import secrets\ndef f(): return «secrets.token_hex(4)→secrets.token_bytes(4).hex()»",
    "identity in a repr": "class Token: pass\ndef f(): return «Token()→(lambda: Token())()»",
    "private attribute": """
        class Tag:
            def __init__(self, text): self.«_t→_text» = text
            def text(self): return self.«_t→_text»
        def f(text: str): return Tag(text)
    """,
    "private cache": """
        «→_CACHE = {}»
        def f(n: int): return «n * n→_CACHE.setdefault(n, n * n)»
    """,
    "generator to expression": "def f(xs: list[int]):\n    «for x in xs: yield x→yield from xs»",
    "a path that is compared with the working folder": """
        import os
        def f(path: str): return «path == os.getcwd() or not path→not path or path == os.getcwd()»
    """,
    "raw output": "import os\ndef f(n: int):\n    os.write(1, b'hi')\n    return «n + 1→1 + n»",
    "reads its input": "def f():\n    try: return input()\n    except EOFError: return «''→str()»",
    "exits": "import sys\ndef f(n: int):\n    if n: «sys.exit(2)→raise SystemExit(2)»",
}


@pytest.mark.parametrize("kind", REFACTORS)
def test_refactor(repo, kind):
    repo.diff(REFACTORS[kind], "same")


def test_a_class_with_another_representation(repo):
    marked = """
        class Tally:
            def __init__(self): self.«_seen = []→_count = 0»
            def add(self, word: str): self.«_seen.append(word)→_count += 1»
            def size(self): return «len(self._seen)→self._count»
    """
    repo.diff(marked, "same", "Tally")


def test_text_that_holds_the_name_of_a_compared_file(tmp_path):
    (tmp_path / "a.py").write_text("def f(): return 'Bob. a. b.'\n")
    (tmp_path / "b.py").write_text("def f(): return 'Bob.' + ' a. b.'\n")
    done = run("diff", f"{tmp_path / 'a.py'}:f", f"{tmp_path / 'b.py'}:f", "--json", "--search-calls", 2000)
    assert done.json["verdict"] == "same"


def test_a_tie_between_an_int_and_a_float_is_no_evidence_for_untyped_code(repo):
    repo.diff("def f(a, b): return «a if a > b else b→max(a, b)»", "same")


def test_a_result_that_fails_when_it_is_read(repo):
    marked = """
        from collections.abc import KeysView
        class Shut:
            def __len__(self): return 1
            def __iter__(self): raise OSError
        def f(n: int): return KeysView(Shut()) if «n > 0→0 < n» else n
    """
    repo.diff(marked, "same")


def test_where_a_view_of_linked_objects_is_cut_is_no_difference(repo):
    code = """
        class Node:
            def __init__(self, parent):
                self.parent, self.children = parent, []

        class Marker:
            def __init__(self):
                «pass→self.extra = [[n] for n in range(70)]»

        def f():
            root = Node(None)
            root.children += [Node(root) for _ in range(40)]
            return [Marker(), *root.children]
    """
    repo.diff(code, "same")


def test_a_method_of_the_same_name_says_nothing_about_a_function(repo):
    caller = "from mod import f\ndef use(other):\n    return other.f('text')"
    repo.diff("def f(n: int):\n    return «n * 2→n << 1»", "same", beside={"user.py": caller})


@pytest.mark.kernel  # Without fork, each run is another import anyway.
def test_an_address_deep_inside_a_variable_is_noise(repo):
    library = """
        def wrapped(depth):
            return [wrapped(depth - 1)] if depth else list(map(id, [object() for _ in range(9)]))
    """
    text = """
        «→import json»
        import library
        KEPT, LAST = library.wrapped(60), []
        def f(n: int):
            LAST[:] = KEPT
            return «n + n→2 * n»
    """
    repo.edit({"library.py": library, "mod.py": text})
    result = repo.check()["f"]
    assert (result["verdict"], result["reason"]) == ("unverified", "nondeterministic")
