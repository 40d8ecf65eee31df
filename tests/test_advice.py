"""What users can say about a target, in comments and in the settings."""

import ast
import re
import zlib
from pathlib import Path

import pytest

import probemark
from harness import UNTIL_FOUND, verdicts
from probemark.report.editor.advice import for_editors

# The search cannot work the word out from its checksum.
LOCKED = f"def f(word: str): return «1→2» if zlib.crc32(word.encode()) == {zlib.crc32(b'open sesame')} else 0"
SIGNS_DIFFER = "def f(n: int): return «n→abs(n)»"
TABLE = "[tool.probemark.targets.'app.py:f']\n"


@pytest.mark.parametrize(
    "files",
    [
        {"app.py": f"import zlib\n# probemark: example f('open sesame')\n{LOCKED}"},
        {"app.py": f"import zlib\n# probemark: example word = 'open'; f(word + ' sesame')\n{LOCKED}"},
        {"app.py": f"import zlib\n# probemark: example f('open sesame!'.strip('!'))\n{LOCKED}"},
        {"app.py": f"import zlib\n{LOCKED}", "pyproject.toml": TABLE + "examples = [\"f('open sesame')\"]"},
    ],
    ids=["comment", "with set-up", "computed", "setting"],
)
def test_an_example_reaches_what_the_search_cannot(repo, files):
    repo.edit(files)
    (difference, *_) = repo.check(budget=UNTIL_FOUND)["f"]["differences"]
    assert (difference["old"], difference["new"]) == ("1", "2")


@pytest.mark.parametrize(
    ("files", "verdict"),
    [
        ({"app.py": SIGNS_DIFFER}, "changed"),
        ({"app.py": f"# probemark: assume n >= 0\n{SIGNS_DIFFER}"}, "same"),
        ({"app.py": SIGNS_DIFFER.replace(" return", "\n    # probemark: assume n >= 0\n    return")}, "same"),
        ({"app.py": SIGNS_DIFFER, "pyproject.toml": TABLE.replace("app", "./app") + "assume = ['n >= 0']"}, "same"),
        ({"app.py": f"# probemark: assume n != 3\n{SIGNS_DIFFER}"}, "changed"),
        ({"app.py": f"# probemark: assume False\n{SIGNS_DIFFER}"}, "unverified"),
    ],
    ids=["none", "above", "inside", "setting", "too weak", "never true"],
)
def test_assume(repo, files, verdict):
    repo.edit(files)
    assert verdicts(repo.check()) == {"f": verdict}


@pytest.mark.parametrize(
    "files",
    [
        {"app.py": f"# probemark: ignore\n{SIGNS_DIFFER}"},
        {"app.py": f"{SIGNS_DIFFER}  # probemark: ignore"},
        {"app.py": "class Box:  # probemark: ignore\n    def f(self): return «1→2»"},
        {"made/app.py": SIGNS_DIFFER, "pyproject.toml": TABLE.replace("app", "made/app") + "ignore = true"},
        {"app.py": SIGNS_DIFFER, "pyproject.toml": "[tool.probemark]\nexclude = ['app.py']"},
        {"made/app.py": SIGNS_DIFFER, "pyproject.toml": "[tool.probemark]\nexclude = ['made/*']"},
        {"made/app.py": SIGNS_DIFFER, "pyproject.toml": "[tool.probemark]\nexclude = ['made']"},
        {"made/app.py": SIGNS_DIFFER, "pyproject.toml": "[tool.probemark]\nexclude = ['./made/']"},
    ],
    ids=["above", "beside", "class", "setting", "file", "pattern", "folder", "folder with slashes"],
)
def test_ignore(repo, files):
    repo.edit(files | {"other.py": "def g(): return «1→2»"})
    assert list(repo.check()) == ["g"]


def test_advice_on_a_method(repo):
    marked = f"""
        import zlib
        class Door:
            def __init__(self, word: str): self.digest = zlib.crc32(word.encode())
            # probemark: example Door("open sesame").open(1)
            # probemark: assume turns > 0
            def open(self, turns: int): return «turns→-turns» if self.digest == {zlib.crc32(b"open sesame")} else 0
    """
    assert "Door('open sesame').open(1)" in repo.changed(marked, "Door.open")["message"]


def test_an_assumption_that_nothing_meets_is_named(repo):
    result = repo.diff(f"# probemark: assume misspelt >= 0\n{SIGNS_DIFFER}", "unverified")
    assert "no input met the assumption `misspelt >= 0`" in result["message"]


def test_advice_in_a_string_is_not_advice(repo):
    repo.edit(
        {"app.py": "def f(text='# probemark: ignore'):\n    '''\n    # probemark: ignore\n    '''\n    return «1→2»"}
    )
    assert verdicts(repo.check()) == {"f": "changed"}


def test_the_env_setting(repo):
    text = "import os\nMODE = os.environ['MODE']\ndef f(): return «0→MODE»"
    repo.edit({"app.py": text})
    assert "under env" in repo.check()["f"]["message"]
    repo.write({"pyproject.toml": "[tool.probemark]\nenv = { MODE = 'test' }"})
    assert repo.check()["f"]["message"] == "f() was 0, now 'test'"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_as_windows_saves_them(repo, encoding):
    repo.edit({"app.py": SIGNS_DIFFER, "pyproject.toml": (TABLE + "ignore = true\r\n").encode(encoding)})
    assert repo.check() == {}


# What these say never gets to an editor.
ONLY_FOR_TERMINALS = (
    "cli/",
    "features/gate/",
    "features/registry/",
    "features/prove/",
    "features/capture/spool",
    "report/ci.py",
)
FOR_A_TERMINAL = re.compile(r"[ (]--[a-z]|`probemark [a-z]")


def texts_in(path):
    """The sentences in a module, with a word in place of each value. Docstrings are left out."""
    nodes = list(ast.walk(ast.parse(path.read_bytes())))
    skipped = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    skipped |= {id(part) for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
    for node in (node for node in nodes if id(node) not in skipped):
        if isinstance(node, ast.JoinedStr):
            yield "".join(part.value if isinstance(part, ast.Constant) else "value" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def test_no_advice_in_an_editor_names_a_flag_or_a_command():
    package = Path(probemark.__file__).parent
    paths = [path for path in package.rglob("*.py") if path.parts[-2:] != ("editor", "advice.py")]
    paths = [path for path in paths if not path.relative_to(package).as_posix().startswith(ONLY_FOR_TERMINALS)]
    advice = [text for path in paths for text in texts_in(path) if FOR_A_TERMINAL.search(text)]
    assert len(advice) > 15
    assert [text for text in map(for_editors, advice) if FOR_A_TERMINAL.search(text)] == []


def test_a_users_own_flags_stay_in_an_editor():
    assert for_editors("run(['git', '--force']) was 0, now 1") == "run(['git', '--force']) was 0, now 1"
