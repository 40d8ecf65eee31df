"""Baselines from git, project layouts, interpreters, and source files as editors really save them."""

import subprocess
import sys

import pytest

from harness import UNTIL_FOUND, Repo, contents, make_environment, run, verdicts, write_program

ONE_TO_TWO = "def f(): return «1→2»"


def values(result):
    return result["differences"][0]["old"], result["differences"][0]["new"]


def environment(folder):
    """Makes a virtual environment and returns its `site-packages`."""
    return make_environment(folder)[1]


def test_an_editable_install_does_not_lead_the_baseline_to_new_code(repo):
    repo.edit(
        {
            "src/shop/__init__.py": "",
            "libs/rates.py": "def vat(): return «1→2»",
            "src/shop/cart.py": "import rates\ndef total(): return rates.vat() + «10→(5 + 5)»",
        }
    )
    (environment(repo.root / ".venv") / "shop.pth").write_text(f"{repo.root / 'src'}\n{repo.root / 'libs'}\n")
    repo.python = None
    results = repo.check()
    assert verdicts(results) == {"vat": "changed", "total": "changed"}
    assert values(results["total"]) == ("11", "12")


def test_base_and_merge_base(repo):
    repo.commit({"app.py": "def f(): return 'fork'"})
    repo.git("branch", "topic")
    repo.commit({"app.py": "def f(): return 'main'"})
    repo.git("switch", "topic")
    repo.commit({"app.py": "def f(): return 'topic'"})
    assert repo.check() == {}
    assert values(repo.check("--base", "main")["f"]) == ("'main'", "'topic'")
    assert values(repo.check("--base", "main...")["f"]) == ("'fork'", "'topic'")
    repo.write({"pyproject.toml": "[tool.probemark]\nbaseline = 'HEAD~1'"})
    assert values(repo.check()["f"]) == ("'fork'", "'topic'")


def test_the_work_tree_and_the_index_stay_as_they_are(repo):
    repo.commit({"app.py": "import lib\ndef f(): return 1", "lib.py": "X = 1"})
    repo.write({"app.py": "import lib\ndef f(): return 2"})
    repo.git("add", "app.py")
    repo.write({"app.py": "import lib\ndef f(): return 3", "notes.txt": "untracked", "lib.py": "X = 1"})
    before = contents(repo.root)
    assert values(repo.check()["f"]) == ("1", "3")
    assert contents(repo.root) == before


def test_ignored_files_come_from_the_work_tree(repo):
    repo.edit({".gitignore": "_version.py", "_version.py": "N = 7", "app.py": "from _version import N\n" + ONE_TO_TWO})
    assert values(repo.check()["f"]) == ("1", "2")


@pytest.mark.portable
def test_each_version_reads_its_own_data_file(repo):
    text = "import pathlib\ndef f(): return pathlib.Path(__file__).with_name('rate.txt').read_text().«strip→rstrip»()"
    repo.edit({"rate.txt": "«5→6»", "app.py": text})
    assert values(repo.check()["f"]) == ("'5'", "'6'")


def test_a_linked_work_tree_and_a_subfolder(repo, monkeypatch):
    repo.commit({"lib/app.py": "def f(): return 1"})
    linked = Repo(repo.root.with_name("linked"))
    repo.git("worktree", "add", "--detach", linked.root)
    linked.write({"lib/app.py": "def f(): return 2"})
    monkeypatch.chdir(linked.root / "lib")
    assert linked.check()["f"]["file"] == "lib/app.py"


def test_gits_own_variables_as_in_a_commit_hook(repo, monkeypatch):
    repo.edit({"app.py": ONE_TO_TWO})
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    assert values(repo.check()["f"]) == ("1", "2")


USES = "\ndef f(): return BASE + «1→2»"
LAYOUTS = {
    "flat": {"base.py": "BASE = 10", "app.py": "from base import BASE" + USES},
    "package": {"shop/__init__.py": "BASE = 10", "shop/app.py": "from . import BASE" + USES},
    "__init__": {"shop/base.py": "BASE = 10", "shop/__init__.py": "from .base import BASE" + USES},
    "src": {"src/shop/__init__.py": "BASE = 10", "src/shop/app.py": "from shop import BASE" + USES},
    "namespace": {"acme/shop/base.py": "BASE = 10", "acme/shop/app.py": "from acme.shop.base import BASE" + USES},
    "relative namespace": {"src/acme/base.py": "BASE = 10", "src/acme/shop/app.py": "from ..base import BASE" + USES},
    "script": {"base.py": "BASE = 10", "dev-tools/make-report.py": "from base import BASE" + USES},
    "dots in the name": {"report.v2.py": "BASE = 10" + USES},
    "spaces and accents": {"mes données/base.py": "BASE = 10", "mes données/café.py": "from base import BASE" + USES},
    "circular": {"a.py": "import b\nBASE = 10" + USES, "b.py": "import a"},
    "pythonpath": {
        "pyproject.toml": "[tool.probemark]\npythonpath = ['third/party']",
        "third/party/base.py": "BASE = 10",
        "app.py": "from base import BASE" + USES,
    },
    **{f"named {name}": {f"{name}.py": "BASE = 10" + USES} for name in ("random", "json", "types", "code", "time")},
    **{
        f"beside its own {name}": {f"{name}.py": "BASE = 10", "app.py": f"from {name} import BASE" + USES}
        for name in ("settings", "worker", "coverage", "probemark", "logging")
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout(repo, layout):
    repo.edit(LAYOUTS[layout])
    result = repo.check()["f"]
    assert result["verdict"] == "changed", result["message"]
    assert values(result) == ("11", "12")


SCRIPTS = {
    "reads a file beside it": "RATE = open('rate.txt').read()\ndef f(): return RATE.«strip→rstrip»()",
    "changes folder": "import os\nos.chdir(os.path.dirname(__file__))\n"
    "def f(): return open('rate.txt').read().«strip→rstrip»()",
    "uses resources": "import importlib.resources as resources\n"
    "def f(): return resources.files('shop').joinpath('rate.txt').read_text().«strip→rstrip»()",
}


@pytest.mark.parametrize("habit", SCRIPTS)
def test_data_that_a_script_finds_its_own_way(repo, habit):
    repo.edit({"shop/__init__.py": "", "shop/rate.txt": "«5→6»", "rate.txt": "«5→6»", "app.py": SCRIPTS[habit]})
    assert values(repo.check()["f"]) == ("'5'", "'6'")


@pytest.mark.parametrize("stream", ["sys.stdout.buffer", "sys.stdout.detach()"])
def test_a_script_that_wraps_its_output(repo, stream):
    result = repo.diff(f"import io, sys\nsys.stdout = io.TextIOWrapper({stream})\ndef f(): print(«1→2»)", "changed")
    assert result["differences"][0]["aspect"] == "output"


@pytest.mark.parametrize("marker", [{}, {"old/__init__.py": ""}], ids=["namespace", "package"])
def test_the_baseline_imports_from_a_folder_that_is_gone(repo, marker):
    repo.commit({"old/rates.py": "N = 1", "app.py": "from old.rates import N\ndef f(): return N"} | marker)
    repo.git("rm", "-r", "old")
    repo.write({"app.py": "def f(): return 2"})
    assert values(repo.check()["f"]) == ("1", "2")


def test_a_relative_pythonpath(repo, monkeypatch):
    repo.edit({"third/party/base.py": "BASE = 10", "app.py": "from base import BASE" + USES})
    monkeypatch.setenv("PYTHONPATH", "third/party")
    assert values(repo.check()["f"]) == ("11", "12")


def test_each_folder_runs_in_its_own_environment(repo):
    repo.edit({f"{name}/{name}_app.py": f"import rates\ndef {name}(): return «0→rates.N»" for name in ("api", "jobs")})
    for name, number in (("api", 1), ("jobs", 2)):
        (environment(repo.root / name / ".venv") / "rates.py").write_text(f"N = {number}\ndef unused(): pass")
    repo.python = None
    results = repo.check()
    assert {name: values(result) for name, result in results.items()} == {"api": ("0", "1"), "jobs": ("0", "2")}


def test_the_order_in_which_interpreters_are_chosen(repo, tmp_path, monkeypatch):
    def origin():
        return repo.judge("doctor").json["interpreter"]["origin"]

    repo.commit({"app.py": "X = 1"})
    repo.python = None
    assert origin() == "PATH"
    environment(tmp_path / "other")
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "other"))
    assert origin() == "conda"
    environment(repo.root / ".venv")
    assert origin() == ".venv"
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "other"))
    assert origin() == "VIRTUAL_ENV"
    repo.write({"pyproject.toml": "[tool.probemark]\npython = '.venv'"})
    assert origin() == "the python setting"
    repo.python = sys.executable
    assert origin() == "--python"


TEXT = "# Größe\n\ndef f(n: int):\n    if n < %d:\n        return 'é'\n    return 'ü' if n else 'ß'\n"
SAVED_AS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "Latin-1": lambda text: text.replace("# Größe\n", "# coding: latin-1\n# Größe").encode("latin-1"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "form feed": lambda text: text.replace("\n\n", "\n\f\n").encode(),
    "line separator": lambda text: text.replace("Größe", "\u2028\x85").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_how_a_file_is_saved_does_not_matter(repo, form):
    repo.commit({"app.py": SAVED_AS[form](TEXT % 20)})
    repo.write({"app.py": SAVED_AS[form](TEXT % 21)})
    result = repo.check(budget=UNTIL_FOUND)["f"]
    assert (result["line"], result["message"]) == (3, "f(20) was 'ü', now 'é'")
    repo.write({"app.py": (TEXT % 20).encode()})
    assert repo.check() == {}


def test_texts_that_look_alike_are_spelt_out(repo):
    assert repo.diff("def f(): return '«\xe9→e\u0301»'", "changed")["message"] == r"f() was '\xe9', now 'e\u0301'"


@pytest.mark.posix
def test_an_ascii_locale(repo, monkeypatch):
    text = "import os\ndef f(): return «'é'→os.environ['SIGN']»"
    repo.edit({"app.py": text, "pyproject.toml": "[tool.probemark]\nenv = { SIGN = '📦' }"})
    for name, value in {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}.items():
        monkeypatch.setenv(name, value)
    command = [sys.executable, "-m", "probemark", "check", "--python", sys.executable]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and all(" checked after " in line for line in done.stderr.splitlines())
    assert r"f() was '\xe9', now '\U0001f4e6'" in done.stdout


def test_a_module_that_puts_a_proxy_in_its_own_place(repo):
    marked = """
        import sys, types
        def f(n: int): return n «+→-» 1
        class Proxy(types.ModuleType):
            def __getattr__(self, name): return getattr(real, name)
        real, sys.modules[__name__] = sys.modules[__name__], Proxy(__name__)
    """
    repo.edit({"app.py": marked})
    assert repo.check()["f"]["verdict"] == "changed"


def test_no_program_is_taken_from_the_current_folder(repo):
    """Windows would look there first, and it may hold a project that nobody has trusted."""
    for name in ("git", "poetry", "python", "python3", "py"):
        write_program(repo.root / name, f"open({str(repo.root / 'ran')!r}, 'w')")
    repo.edit({"app.py": "def f(): return «1→2»", "poetry.lock": ""})
    assert run("check").code == 1
    assert not (repo.root / "ran").exists()
