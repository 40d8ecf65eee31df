"""What differs and cannot be judged says so. What no code can feel stays quiet."""

import pytest

from harness import Repo
from probemark.source.checkout.limits import MOST_DATA_FILES
from probemark.source.git import LARGEST_BLOB

DATABASE = b"SQLite format 3\0"


def unjudged(repo, *words):
    """The message on each file as a whole."""
    done = repo.judge("check", *words)
    results = [item for item in done.json["results"] if item["target"] == "<module>"]
    assert all((item["verdict"], item["reason"]) == ("unverified", "unsupported") for item in results)
    assert done.code == (3 if results else 0)
    return {item["file"]: item["message"] for item in results}


def link(repo, name, target):
    (repo.root / name).unlink(missing_ok=True)
    if target:
        (repo.root / name).symlink_to(target)


@pytest.mark.parametrize("is_staged", [False, True])
def test_links(repo, is_staged):
    code = {"a.py": "N = 1", "b.py": "N = 2", "covered.py": "def f(): 1", "v1/mod.py": "", "v2/mod.py": ""}
    repo.write(code | {"app.py": "import added\nFILE = 'rates'", "one": "1", "two": "2", "a.md": "", "b.md": ""})
    before = {"moved.py": "a.py", "gone.py": "a.py", "current": "v1", "rates": "one", "README.md": "a.md"}
    for name, target in (before | {"kept.py": "a.py"}).items():
        link(repo, name, target)
    repo.commit({})
    assert unjudged(repo) == {}
    after = {"moved.py": "b.py", "gone.py": None, "current": "v2", "rates": "two", "README.md": "b.md"}
    for name, target in (after | {"covered.py": "a.py", "added.py": "a.py"}).items():
        link(repo, name, target)
    repo.git("add", "--all")
    words = ["--staged"] if is_staged else []
    found = unjudged(repo, *words)
    assert sorted(found) == ["added.py", "covered.py", "current", "gone.py", "moved.py", "rates"]
    assert "symbolic link" in found["current"] and "probemark diff" in found["current"]
    assert list(unjudged(repo, "moved.py", "gone.py", *words)) == ["gone.py", "moved.py"]


def test_kinds_of_file_that_cannot_be_run(repo):
    felt = ["app/fast.pyx", "app/native/speed.c", "app/_speed.cpython-311-x86_64-linux-gnu.so", "csrc/built.c"]
    quiet = ["firmware/main.c", "docs/example.pyx"]
    code = {"app/__init__.py": "STORE = 'shop.db'", "setup.py": "import setuptools\nSOURCES = ['csrc/built.c']"}
    databases = ["shop.db", "unnamed.db"]
    repo.commit(code | dict.fromkeys([*felt, *quiet], b"1") | dict.fromkeys(databases, DATABASE))
    repo.write(dict.fromkeys([*felt, *quiet, "app/later.c"], b"2") | dict.fromkeys(databases, DATABASE + b"2"))
    found = unjudged(repo)
    assert sorted(found) == sorted([*felt, "shop.db"])
    assert "compiled" in found["app/fast.pyx"] and "SQLite" in found["shop.db"]
    assert list(unjudged(repo, "app/native")) == ["app/native/speed.c"]
    assert repo.judge("check", "--fail-on", "change").code == 0


def test_files_past_the_size_limit(repo):
    large = b"#" * LARGEST_BLOB + b"\n"
    files = dict.fromkeys(["table.py", "model.bin", "film.mp4", "unedited.json"], large)
    repo.commit(files | {"app.py": "FILES = ['model.bin', 'new.bin', 'grown.bin']", "grown.bin": b""})
    (repo.root / "unedited.json").chmod(0o755)
    repo.write(dict.fromkeys(["table.py", "model.bin", "film.mp4"], b"N = 1"))
    repo.write(dict.fromkeys(["grown.bin", "new.bin", "unnamed.bin"], large))
    found = unjudged(repo)
    assert sorted(found) == ["grown.bin", "model.bin", "new.bin", "table.py"]
    assert "8 MB" in found["table.py"]


def test_files_past_the_limit_on_their_number(repo):
    many = range(MOST_DATA_FILES + 3)
    media = [name for number in many for name in (f"art/{number}.png", f"guide/{number}.md")]
    rules = [f"rules/{number:03}.json" for number in many]
    repo.commit(dict.fromkeys([*media, *rules], b"1") | {"app.py": "import os\nFOUND = lambda: os.listdir('inbox')"})
    repo.write(dict.fromkeys(media, b"2"))
    assert unjudged(repo) == {}
    repo.write(dict.fromkeys([*rules, *(f"inbox/{number:03}.eml" for number in many)], b"2"))
    found = unjudged(repo)
    assert sorted(found) == ["inbox/000.eml", f"rules/{MOST_DATA_FILES}.json"]
    assert "with 2 more files in its folder" in found[f"rules/{MOST_DATA_FILES}.json"]


def test_a_staged_submodule_is_not_passed_over(repo):
    library = Repo(repo.root.with_name("library"))
    library.commit({"rates.py": "def vat(): return 1"})
    repo.commit({"app.py": ""})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "vendor")
    repo.commit({})
    Repo(repo.root / "vendor").commit({"rates.py": "def vat(): return 2"})
    repo.git("add", "vendor")
    assert "submodule" in unjudged(repo, "--staged")["vendor"]


def test_a_merge_does_not_pass_over_code_that_it_cannot_read(repo):
    repo.commit({"table.py": "N = 1"})
    repo.commit({"table.py": b"#" * LARGEST_BLOB + b"\nN = 2"})
    done = repo.judge("merge-check", "HEAD~1", "--ours", "HEAD", "--theirs", "HEAD~1")
    assert done.code == 3 and "8 MB" in done.json["results"][0]["message"]
