"""Each version sees its own files: those that are new are absent from the baseline, and deleted ones are there."""

import pytest

from harness import UNTIL_FOUND
from probemark import api
from probemark.analysis.graph import Symbol
from probemark.inputs.recipes.written import as_input
from probemark.protocol.running import Limits
from pythons import python

HEAD = """
import glob, importlib, importlib.resources as resources, os, pathlib, pkgutil, shutil
HERE = pathlib.Path(__file__).parent
DATA = HERE / "data"
def f(): return 0
def tried(action):
    try:
        return action()
    except (OSError, ImportError) as error:
        return type(error).__name__
"""
BEFORE = {
    ".gitignore": "ignored.txt",
    "app/__init__.py": "",
    "app/mod.py": HEAD,
    "app/data/kept.txt": b"a",
    "app/data/gone.txt": b"bb",
    "app/data/old/deep.txt": b"c",
    "app/data/ignored.txt": b"d",
    "app/data/swapped": b"e",
    "app/note.txt": b"old",
    "app/plugins/__init__.py": "",
    "app/plugins/lost/__init__.py": "",
    "app/plugins/lost/part.py": "",
    "app/plugins/edited.py": "N = 1",
}
AFTER = {
    "app/data/kept.txt": b"aaa",
    "app/data/came.txt": b"f",
    "app/data/new/deep.txt": b"g",
    "app/data/swapped/inner.txt": b"h",
    "app/note.txt": b"new",
    "app/plugins/found.py": "",
    "app/plugins/space/part.py": "",
    "app/plugins/space/__pycache__/part.pyc": b"",
    "app/plugins/edited.py": "N = 2",
}
OLD_NAMES = ["gone.txt", "ignored.txt", "kept.txt", "old", "swapped"]
NEW_NAMES = ["came.txt", "ignored.txt", "kept.txt", "new", "swapped"]
MISSING = "FileNotFoundError"
VIEWS = {
    "sorted(os.listdir(DATA))": (OLD_NAMES, NEW_NAMES),
    "sorted(map(os.fsdecode, os.listdir(bytes(DATA))))": (OLD_NAMES, NEW_NAMES),
    "sorted(path.name for path in DATA.iterdir())": (OLD_NAMES, NEW_NAMES),
    "sorted(path.name for path in (resources.files('app') / 'data').iterdir())": (OLD_NAMES, NEW_NAMES),
    "sorted(entry.name for entry in os.scandir(DATA) if entry.is_dir())": (["old"], ["new", "swapped"]),
    "sum(entry.stat().st_size for entry in os.scandir(DATA) if entry.name.endswith('.txt'))": (4, 5),
    "[path.parent.name for path in DATA.rglob('deep.txt')]": (["old"], ["new"]),
    "[path.name for path in DATA.glob('came.txt')]": ([], ["came.txt"]),
    "[path.split(os.sep)[-2] for path in glob.glob(f'{DATA}/*/deep.txt')]": (["old"], ["new"]),
    "sum(len(names) for _, _, names in os.walk(DATA))": (5, 5),
    "[(DATA / name).exists() for name in ('gone.txt', 'came.txt')]": ([True, False], [False, True]),
    "[os.path.isdir(DATA / name) for name in ('old', 'new')]": ([True, False], [False, True]),
    "[os.access(DATA / name, os.R_OK) for name in ('gone.txt', 'came.txt')]": ([True, False], [False, True]),
    "os.path.lexists(DATA / 'new' / '..' / 'came.txt')": (False, True),
    "tried(lambda: os.listdir(DATA / 'new'))": (MISSING, ["deep.txt"]),
    "tried((DATA / 'came.txt').read_text)": (MISSING, "f"),
    "tried((DATA / 'old' / 'deep.txt').read_bytes)": (b"c", MISSING),
    "os.read(os.open(DATA / 'kept.txt', os.O_RDONLY), 9)": (b"a", b"aaa"),
    "os.path.basename(open(DATA / 'kept.txt').name)": ("kept.txt", "kept.txt"),
    "sorted(os.listdir(shutil.copytree(DATA, 'copy')))": (OLD_NAMES, NEW_NAMES),
    "resources.read_text('app', 'note.txt')": ("old", "new"),
    "pkgutil.get_data('app', 'note.txt')": (b"old", b"new"),
    "[item.name for item in pkgutil.walk_packages([str(HERE / 'plugins')], 'app.plugins.')]": (
        ["app.plugins.edited", "app.plugins.lost", "app.plugins.lost.part"],
        ["app.plugins.edited", "app.plugins.found"],
    ),
    "tried(lambda: bool(importlib.import_module('app.plugins.space')))": ("ModuleNotFoundError", True),
    "importlib.machinery.SourceFileLoader('it', str(HERE / 'plugins/edited.py')).load_module().N": (1, 2),
}


def load(pool, repo, symbol, workspace=None):
    session = (workspace or api.Workspace(repo.root, pool)).against_git(api.Options(repo.python))
    return api.load_target(session, symbol)


def shown(target, call):
    return tuple(api.pins.shown_result(seen) for seen in target.run_alone(as_input("", call)))


OTHER_PYTHONS = [pytest.param(version, marks=pytest.mark.pythons) for version in ("3.9", "3.10", "3.12", "3.13")]


@pytest.mark.parametrize("version", [pytest.param(None, marks=pytest.mark.portable), *OTHER_PYTHONS])
def test_every_way_to_look_shows_the_version(repo, version):
    repo.python = python(version) if version else repo.python
    repo.commit(BEFORE)
    repo.git("rm", "-r", *(f"app/{name}" for name in ("data/gone.txt", "data/old", "data/swapped", "plugins/lost")))
    repo.write(AFTER)
    with api.Pool() as pool:
        target = load(pool, repo, Symbol("app/mod.py", "f"))
        rows = target.run_all([as_input("", call).as_call(show=True) for call in VIEWS])
    found = {call: tuple(map(api.pins.shown_result, row)) for call, row in zip(VIEWS, rows, strict=True)}
    assert found == {call: tuple(map(repr, sides)) for call, sides in VIEWS.items()}


def test_a_listing_counts_as_reading_the_files_that_differ_in_it(repo):
    repo.commit(BEFORE)
    repo.write({"app/data/gone.txt": None, "app/data/came.txt": "", "app/data/new/deep.txt": "", "other.txt": ""})
    with api.Pool() as pool:
        target = load(pool, repo, Symbol("app/mod.py", "f"))
        shown(target, "len(os.listdir(DATA))")
        old, new = ({module.version.name_of(path) for path in module.reads.data_files} for module in target.modules)
    assert old == {"app/data/gone.txt", "app/data/came.txt", "app/data/new/deep.txt"}
    assert new >= {"app/data/gone.txt", "app/data/came.txt"}


ON_IMPORT = {
    "looks": ("flag.txt", "SEEN = (HERE / 'flag.txt').exists()"),
    "lists": ("in/flag.txt", "SEEN = any(HERE.glob('in/*.txt'))"),
    "opens by a relative path": ("flag.txt", "try: SEEN = bool(open('flag.txt'))\nexcept OSError: SEEN = False"),
    "imports": ("flag.py", "try: SEEN = bool(__import__('flag'))\nexcept ImportError: SEEN = False"),
}


@pytest.mark.parametrize(("file", "code"), ON_IMPORT.values(), ids=ON_IMPORT)
def test_a_warm_import_notices_a_file_that_comes_or_goes(repo, file, code):
    text = f"import pathlib\nHERE = pathlib.Path(__file__).parent\n{code}\ndef f(): return SEEN"
    repo.commit({"mod.py": text, "in/other": ""})
    steps = [
        (repo.write, {}, ("False", "False")),
        (repo.write, {file: ""}, ("False", "True")),
        (repo.commit, {}, ("True", "True")),
        (repo.write, {file: None}, ("True", "False")),
    ]
    with api.Pool(follows_saves=True) as pool:
        workspace = api.Workspace(repo.root, pool)
        for step, files, expected in steps:
            step(files)
            assert shown(load(pool, repo, Symbol("mod.py", "f"), workspace), "f()") == expected


def test_a_spare_process_is_not_used_if_a_file_went_while_it_was_importing(repo):
    text = "import os\nsum(range(20_000_000))\nSEEN = os.path.exists(__file__ + '.flag')\ndef f(): return SEEN"
    repo.commit({"mod.py": text, "mod.py.flag": "", "pyproject.toml": "[tool.probemark]\nprocesses = 'spawn'"})
    with api.Pool(follows_saves=True) as pool:
        workspace = api.Workspace(repo.root, pool)
        pool.keep_ready(load(pool, repo, Symbol("mod.py", "f"), workspace).modules)
        repo.write({"mod.py.flag": None})
        for _ in range(3):
            assert shown(load(pool, repo, Symbol("mod.py", "f"), workspace), "f()") == ("True", "False")


@pytest.mark.parametrize("processes", [pytest.param("fork", marks=pytest.mark.posix), "spawn"])
def test_an_edit_of_the_top_level_does_not_import_again_what_comes_before(repo, processes):
    repo.commit(
        {"mod.py": "import json\ndef f(): return 0", "pyproject.toml": f"[tool.probemark]\nprocesses = '{processes}'"}
    )
    starts = set()
    with api.Pool(follows_saves=True) as pool:
        workspace = api.Workspace(repo.root, pool)
        for value in (1, 22, 333):
            repo.write({"mod.py": f"import json\nN = {value}\ndef f(): return N"})
            session = workspace.against_git(api.Options(python=repo.python))
            (module,) = pool.load(
                [session.import_job(session.names[-1], "mod.py", file_being_edited="mod.py")], session.cancel
            )
            assert module.files[str(repo.root / "mod.py")] == session.new.digest(str(repo.root / "mod.py"))
            starts.add(module.ancestors[-1])
    assert [start.is_paused for start in starts] == [True]


COUNTS = """
    import pathlib
    def count(): return len(list((pathlib.Path(__file__).parent / "rules").glob("*.json")))
"""


def test_a_new_or_deleted_data_file_is_an_edit_of_its_readers_and_the_cache_knows(repo):
    repo.commit({"app.py": COUNTS, "rules/a.json": "{}"})
    for files, story in (
        ({"rules/b.json": "{}"}, "was 1, now 2"),
        ({"rules/c.json": "{}"}, "was 1, now 3"),
        (dict.fromkeys(["rules/a.json", "rules/b.json", "rules/c.json"]), "was 1, now 0"),
    ):
        repo.write(files)
        assert story in repo.check(budget=UNTIL_FOUND)["count"]["message"]


def test_thousands_of_untracked_files_are_hidden_unread_and_no_noise(repo):
    repo.commit({"app.py": f"{COUNTS}    import os", "rules/a.json": "{}", "out/README": ""})
    repo.write({f"out/{number}.log": b"" for number in range(3000)} | {"rules/b.json": "{}"})
    assert list(repo.check(budget=UNTIL_FOUND)) == ["count"]
    with api.Pool() as pool:
        target = load(pool, repo, Symbol("app.py", "count"))
        assert list(target.session.old.overlay) == ["rules/b.json"]
        assert [len(module.overlay) for module in target.modules] == [1, 1]  # It travels with every batch.
        assert shown(target, "len(os.listdir(os.path.dirname(__file__) + '/out'))") == ("1", "3001")


READS_RATE = """
    import pathlib
    def rate(): return «5→int((pathlib.Path(__file__).parent / "rate.txt").read_text())»
"""


@pytest.mark.parametrize("is_link", [False, True])
def test_a_commit_is_judged_without_the_files_that_it_lacks(repo, is_link):
    repo.edit({"app.py": READS_RATE, "five": "5"})
    repo.git("add", "app.py")
    if is_link:
        (repo.root / "rate.txt").symlink_to("five")
    else:
        repo.write({"rate.txt": "5"})
    assert "FileNotFoundError" in repo.check("--staged")["rate"]["message"]
    repo.git("commit", "--message", "Without the file")
    refs = ("--base", "HEAD~1", "--head", "HEAD")
    assert "FileNotFoundError" in repo.check(*refs)["rate"]["message"]
    repo.write({".gitignore": "rate.txt"})
    assert repo.check(*refs)["rate"]["verdict"] == "same"


def test_a_merge_is_judged_without_the_files_that_it_lacks(repo):
    text = "import os\nN = {}\n\n\ndef f(): return {}"
    repo.commit({"app.py": text.format(1, "N")})
    repo.git("branch", "theirs")
    repo.commit({"app.py": text.format(1, "N * (1 if os.path.exists(os.path.dirname(__file__) + '/flag') else 5)")})
    repo.git("checkout", "theirs")
    repo.commit({"app.py": text.format(2, "N")})
    repo.write({"flag": ""})
    (result,) = repo.judge("merge-check", "main~1", "--ours", "main", "--theirs", "theirs").json["results"]
    assert (result["status"], result["conflicts"][0]["merged"]) == ("conflict", "10")


def test_the_start_of_a_process_does_not_count_towards_the_time_of_its_batch(repo):
    settings = "[tool.probemark]\nprocesses = 'spawn'"
    repo.commit({"mod.py": "sum(range(100_000_000))\ndef f(): return 1", "pyproject.toml": settings})
    with api.Pool() as pool, load(pool, repo, Symbol("mod.py", "f")).last_version().runners() as runners:
        assert len(runners.run([as_input("", "f()").as_call()] * 50, Limits(1000, 1.0, total=1.0))) == 50
