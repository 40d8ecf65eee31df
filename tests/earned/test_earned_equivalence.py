"""Edits that cannot matter are cleared without a run, and edits that only look like those are not."""

import ast
import random

import pytest

from harness import verdicts

# No input gets past this line, so only equivalence can clear what follows it.
CLOSED = "import socket, sys, typing\ndef f(n: int):\n    socket.socket().bind(('127.0.0.1', 0))\n    "
EQUIVALENT = {
    "a renamed local": "«a→b» = n + 1\n    return [«x→y» * «a→b» for «x→y» in range(n)]",
    "two locals that swap names": "«a, b→b, a» = divmod(n, 3)\n    return «a - b→b - a»",
    "a hint and a cast": "a«→: int» = «n→typing.cast(int, n)»\n    return a, a",
    "a named result": "«return n + 1→total = n + 1\n    return total»",
    "else after return": "if n: return 1\n    «else: →»return 2",
    "assignments that change places": "«a = 0\n    b = []→b = []\n    a = 0»\n    return a, b",
    "a branch for Python 2": "«if sys.version_info[0] == 2: n = long(n)\n    →»return n",
    "a branch for an old Python 3": "return «str(n) if sys.version_info >= (3, 6) else repr(n)→str(n)»",
    "a fallback for Python 2": "«try: n = chr(n)\n    except NameError: n = unichr(n)→n = chr(n)»\n    return n, n",
    "code after a return": "return n«\n    print(n)→»",
    "a message": "raise ValueError(«'bad: %s'→'not allowed: %s'» % n)",
    "another name of an exception": "raise «IOError→OSError»(n)",
}
NOT_EQUIVALENT = {
    "a local that takes a global's name": "«a→sys» = n\n    return «a→sys», sys",
    "two locals that become one": "«a→b» = 1\n    b = 2\n    return «a→b», b",
    "a local that locals() shows": "«a→b» = n\n    return locals()",
    "a result that finally reads": "a = 0\n    try: «a = n; return a→return n»\n    finally: print(a)",
    "assignments that depend on each other": "«a = n\n    n = 1→n = 1\n    a = n»\n    return a, n",
    "a branch for another platform": "«if sys.platform == 'win32': n = -n\n    →»return n",
    "a branch for a later Python": "«if sys.version_info >= (3, 30): n = -n\n    →»return n",
    "a placeholder": "raise ValueError(«'bad: %s'→'bad: %s %s'» % n)",
    "an integer that becomes a float": "return «1→1.0»",
    "a yield that never runs": "return n«→\n    yield»",
}


@pytest.mark.parametrize("kind", EQUIVALENT)
def test_an_equivalent_edit_needs_no_input(repo, kind):
    result = repo.diff(CLOSED + EQUIVALENT[kind], "same")
    assert result["inputs_tried"] == 0
    assert result["message"].startswith("cannot differ")


@pytest.mark.parametrize("kind", NOT_EQUIVALENT)
def test_an_edit_that_only_looks_so(repo, kind):
    repo.diff(CLOSED + NOT_EQUIVALENT[kind], "unverified", budget=0.02)


def test_the_project_says_which_pythons_are_dead(repo):
    marked = "import sys\ndef f(n: int):\n    «if sys.version_info < (3, 8): return 0\n    →»return n"
    repo.edit({"app.py": marked, "pyproject.toml": "[project]\nrequires-python = '>=3.8'"})
    assert verdicts(repo.check()) == {"f": "same"}
    repo.write({"pyproject.toml": "[project]\nrequires-python = '>=3.7'"})
    assert repo.check(budget=0.05)["f"]["reason"] == "unreached"


def test_a_module_for_both_pythons_is_taken_out(repo):
    compat = "import sys\nPY2 = sys.version_info[0] == 2\nif PY2:\n    text = unicode\nelse:\n    text = str"
    app = """
        «from compat import PY2, text→»
        def f(n: int):
            «if PY2: n = n.decode()→»
            return «text→str»(n)
        def caller(n: int): return f(n)
    """
    repo.edit({"compat.py": compat, "app.py": app})
    repo.write({"compat.py": None})
    assert verdicts(repo.check()) == {"f": "same", "caller": "same"}


def test_a_dead_branch_beside_a_live_edit_need_not_run(repo):
    repo.diff(
        "import sys\ndef f(n: int):\n    «if sys.version_info < (3,): n = 0\n    return n + n→return 2 * n»", "same"
    )


def test_an_edited_message_is_followed_to_code_that_reads_it(repo):
    text = """
        def f(n: int): raise ValueError(«"too small"→"too low"»)
        def passes_it_on(n: int): return f(n)
        def shows(n: int):
            try: passes_it_on(n)
            except ValueError as error: return str(error)
    """
    repo.edit({"app.py": text})
    assert verdicts(repo.check()) == {"f": "same", "shows": "changed"}


def test_a_type_alias_in_another_spelling_is_no_edit(repo):
    text = (
        "from typing import Dict\nCounts = «Dict→dict»[str, int]\nUnused = «Dict→dict»[int, int]\ndef f(a: Counts): ..."
    )
    repo.edit({"app.py": text})
    assert repo.check() == {}


def test_a_hint_that_a_library_reads_is_no_mere_hint(repo):
    text = "from pydantic import validate_call\n@validate_call\ndef f(n: «int→float»): return n"
    repo.diff(text, "changed")


def test_a_hint_that_breaks_the_import_is_not_cleared(repo):
    assert repo.diff("def f(n: «int→Count»): return n", "unverified")["reason"] == "import-failed"


@pytest.mark.parametrize("seed", range(4))
def test_renaming_is_equivalent_exactly_when_it_merges_no_variables(repo, seed):
    rng, names = random.Random(seed), "abcd"
    functions, expected = [[], []], {}
    for number in range(8):
        lines = [f"{name} = n * {index + 2}" for index, name in enumerate(names)]
        lines += [f"{rng.choice(names)} += {rng.choice(names)}" for _ in range(3)]
        old = "\n    ".join([f"def f{number}(n: int):", *lines, f"return {', '.join(names)}"])
        new_names = rng.sample("abcdxyz", 4) if number % 2 else [*rng.sample("axyz", 3), "q"]
        new_names[3] = new_names[3] if number % 2 else new_names[0]
        tree = ast.parse(old)
        for node in ast.walk(tree):
            if isinstance(node, ast.Name) and node.id in names:
                node.id = new_names[names.index(node.id)]
        functions[0].append(old)
        functions[1].append(ast.unparse(tree))
        expected[f"f{number}"] = "same" if number % 2 else "changed"
    repo.commit({"app.py": "\n".join(functions[0])})
    repo.write({"app.py": "\n".join(functions[1])})
    results = repo.check(budget=0.05)
    assert verdicts(results) == expected
    assert all(result["inputs_tried"] == 0 for result in results.values() if result["verdict"] == "same")
