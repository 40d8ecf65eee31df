"""Edits that are not to the text of a function: renamed files, data files, scripts, links and submodules."""

import pytest

from harness import UNTIL_FOUND, Repo, verdicts

FEES = """
    from .base import BASE
    def _part(kg: int): return kg // «2→3»
    def fee(kg: int): return BASE + _part(kg)
    def kept(): return 'kept'
    class Plan:
        def rate(self): return «1→2»
"""


def stories(repo, *words):
    results = repo.judge("check", *words, budget=UNTIL_FOUND / 10).json["results"]
    return {f"{item['file']}:{item['target']}": (item["verdict"], item["message"]) for item in results}


def test_a_file_that_is_renamed_and_edited_is_compared(repo):
    stale = "from shop.fees import kept\ndef label(): return kept()"
    repo.edit({"shop/__init__.py": "", "shop/base.py": "BASE = 10", "shop/fees.py": FEES, "app.py": stale})
    repo.git("mv", "shop/fees.py", "shop/charges.py")
    found = stories(repo)
    assert {name: verdict for name, (verdict, _) in found.items()} == {
        "shop/fees.py:<module>": "removed",
        "shop/charges.py:_part": "changed",
        "shop/charges.py:fee": "changed",
        "shop/charges.py:Plan.rate": "changed",
        "app.py:label": "unverified",
        "app.py:<module>": "changed",
    }
    assert found["shop/fees.py:<module>"][1] == "moved to shop/charges.py"
    assert "No module named 'shop.fees'" in found["app.py:label"][1]


def test_a_move_that_breaks_an_import_and_files_that_are_strangers(repo):
    moved = "from .base import BASE\ndef fee(): return BASE"
    repo.commit({"shop/__init__.py": "", "shop/base.py": "BASE = 1", "shop/fees.py": moved, "a.py": "def main(): 1"})
    repo.write({"shop/fees.py": None, "till/__init__.py": "", "till/fees.py": moved})
    repo.write({"a.py": None, "b.py": "def main(): 2"})
    found = stories(repo)
    assert "No module named 'till.base'" in found["till/fees.py:<module>"][1]
    assert (found["a.py:main"][0], found["b.py:main"][0]) == ("removed", "added")


DATA = {
    "rates.json": '{"small": 1, "large": «2→3»}',
    "limit.txt": "«20→+20»",
    "words/en.txt": "«hello→hi»",
    "README.md": "«Old→New» words",
    "app.py": """
        '''See README.md'''
        import json, pathlib
        HERE = pathlib.Path(__file__).parent
        RATES = json.loads((HERE / "rates.json").read_text())
        def rate(size: str): return RATES.get(size)
        def limit(): return int((HERE / "limit.txt").read_text())
        def other(): return 1
    """,
    "greet.py": """
        import pathlib
        def greet(language="en"): return (pathlib.Path(__file__).parent / "words" / f"{language}.txt").read_text()
    """,
}


def test_an_edit_to_a_data_file_alone_is_judged_by_its_readers(repo):
    repo.edit(DATA)
    found = stories(repo)
    assert found.pop("app.py:limit")[0] == "same"
    assert found == {
        "app.py:rate": ("changed", "rate('large') was 2, now 3 (rates.json was edited)"),
        "greet.py:greet": ("changed", r"greet() was 'hello\n', now 'hi\n' (words/en.txt was edited)"),
    }
    assert list(stories(repo, "words")) == ["greet.py:greet"]


def test_top_level_statements(repo):
    repo.edit(
        {
            "plain.py": "print('Report')\nprint(«1→2»)",
            "total.py": "PRICES = [1, «2→3»]\nprint(sum(PRICES))",
            "guard.py": "def main(n): print(n)\nif __name__ == '__main__':\n    main(«1→2»)",
            "fails.py": "import sys\nif __name__ == '__main__':\n    «pass→sys.argv[1]»",
            "alike.py": "print(«len('ab')→2»)",
            "noisy.py": "print(id([]), «1→len('a')», [id(object()) for _ in range(9)])",
            "looks.py": "print(«'a'→\"a\"»)\nif __name__ == '__main__':\n    «→# Why.\n    »print(1)",
        }
    )
    found = {name.removesuffix(".py:<module>"): story for name, story in stories(repo).items()}
    assert [found.pop(name)[0] for name in ("alike", "noisy")] == ["unverified"] * 2
    assert found == {
        "plain": ("changed", r"running plain.py printed '1\n', now '2\n'"),
        "total": ("changed", r"running total.py printed '3\n', now '4\n'"),
        "total.py:PRICES": ("changed", "PRICES was [1, 2], now [1, 3]"),
        "guard": ("changed", r"running guard.py printed '1\n', now '2\n'"),
        "fails": ("changed", "running fails.py ended with no exception, now IndexError"),
    }


def test_callers_that_import_through_links(repo):
    repo.write({"common/rates.py": ""})
    (repo.root / "alias.py").symlink_to("common/rates.py")
    (repo.root / "shared").symlink_to("common")
    callers = (
        "import alias\nfrom shared.rates import vat\ndef by_file(): return alias.vat()\ndef by_folder(): return vat()"
    )
    repo.edit({"common/rates.py": "def vat(): return «1→2»", "app.py": callers})
    assert verdicts(repo.check()) == dict.fromkeys(["vat", "by_file", "by_folder"], "changed")


@pytest.mark.parametrize("state", ["edited", "committed"])
def test_a_submodule(repo, monkeypatch, state):
    library = Repo(repo.root.with_name("library"))
    library.commit({"rates.py": "def vat(): return 1"})
    repo.commit({"app.py": "from vendor.rates import vat\ndef total(): return 10 + vat()"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "vendor")
    repo.commit({})
    assert repo.check() == {}
    inner = Repo(repo.root / "vendor")
    (inner.write if state == "edited" else inner.commit)({"rates.py": "def vat(): return 2"})
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    assert stories(repo) == {
        "vendor/rates.py:vat": ("changed", "vat() was 1, now 2"),
        "app.py:total": ("changed", "total() was 11, now 12"),
    }


def test_a_written_input_that_is_flaky_raises_a_doubt(repo):
    text = """
        # probemark: example f(type("Rare", (), {"rare": True})())
        def f(item: int):
            return (id([]), [id(object()) for _ in range(9)]) if hasattr(item, "ra" + "re") else «0→item * 0»
    """
    repo.edit({"app.py": text})
    assert repo.check()["f"]["reason"] == "nondeterministic"


def test_a_module_that_is_emptied(repo):
    repo.commit({"shop/__init__.py": b"", "shop/fees.py": "import os\ndef fee(): return 1"})
    repo.write({"shop/fees.py": b""})
    assert verdicts(repo.check()) == {"fee": "removed"}
