"""What git hides, converts or cannot read: index flags, sparse checkouts, filters and permissions."""

import hashlib
import json
import socket
import subprocess
import sys

import pytest

from harness import UNTIL_FOUND, verdicts
from probemark import api

FEES = {"fees.py": "def fee(): return 1"}
# Root may read anything, so the command gives up the two capabilities for that. Others do not have them.
WITHOUT_PRIVILEGE = """
import ctypes, os, sys
for capability in (1, 2):
    ctypes.CDLL(None).prctl(24, capability, 0, 0, 0)
os.execv(sys.executable, [sys.executable, "-m", "probemark", *sys.argv[1:]])
"""


def unprivileged(*words):
    command = [sys.executable, "-c", WITHOUT_PRIVILEGE, *words, "--json", "--python", sys.executable]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode != 4, done.stderr
    return done.returncode, json.loads(done.stdout)


@pytest.mark.posix
def test_what_cannot_be_read_passes_no_gate(repo):
    repo.commit(FEES | {"shop/tax.py": "def vat(): return 1", "rates.json": "1", "other.py": "def f(): return 1"})
    for target in ("fees.py:fee", "other.py:f"):
        repo.judge("witness", "add", target, "--call", f"{target.partition(':')[2]}()", "--expect", "1")
    repo.write({"fees.py": "def fee(): return 2", "shop/tax.py": "def vat(): return 2", "private/notes.txt": ""})
    locked = [
        repo.root / name for name in ("fees.py", "shop", "rates.json", "private", ".probemark/witnesses/other.py")
    ]
    for path in locked:
        path.chmod(0)
    code, found = unprivileged("check", "--fail-on", "witness")
    for path in locked:
        path.chmod(0o700)
    assert code == 3
    assert {(item["file"], item["target"]) for item in found["results"]} == {
        ("fees.py", "fee"),
        *((file, "<module>") for file in ("fees.py", "shop/tax.py", "rates.json", ".probemark/witnesses/other.py")),
    }
    for item in found["results"]:
        assert item["verdict"] == "unverified" and "cannot be read (Permission denied)" in item["message"]


@pytest.mark.posix
def test_a_ledger_that_cannot_be_entered_is_not_empty(repo):
    repo.commit(FEES)
    repo.judge("witness", "add", "fees.py:fee", "--call", "fee()", "--expect", "2")
    (repo.root / ".probemark").chmod(0)
    code, found = unprivileged("check", "--fail-on", "witness")
    (repo.root / ".probemark").chmod(0o700)
    assert code == 3 and "cannot be read" in found["results"][0]["message"]


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_was_told_to_overlook(repo, flag):
    repo.commit(FEES | {"app.py": "from fees import fee\ndef total(): return fee()"})
    repo.git("update-index", flag, "fees.py")
    assert repo.check() == {}
    repo.write({"fees.py": "def fee(): return 2"})
    assert verdicts(repo.check()) == {"fee": "changed", "total": "changed"}
    repo.write({"app.py": "from fees import fee\ndef total(): return fee() * fee()"})
    repo.git("add", "app.py")
    assert verdicts(repo.check("--staged")) == {"total": "same"}


def test_files_outside_a_sparse_checkout_are_neither_removed_nor_skipped(repo):
    user = "from core.fees import fee\ndef total(): return fee()"
    repo.commit({"core/fees.py": "def fee(): return 1", "far/app.py": user, "far/tax.py": "def vat(): return 1"})
    repo.judge("witness", "add", "core/fees.py:fee", "--call", "fee()", "--expect", "1")
    repo.commit({"far/tax.py": "def vat(): return 2"})
    repo.git("sparse-checkout", "set", "core")
    assert not (repo.root / "far").exists() and not (repo.root / ".probemark/witnesses").exists()
    assert repo.check() == {}
    assert verdicts(repo.check("--base", "HEAD~1")) == {"vat": "changed"}
    repo.write({"core/fees.py": "def fee(): return 2"})
    assert verdicts(repo.check()) == {"fee": "violated", "total": "changed"}
    repo.git("add", "core")
    assert verdicts(repo.check("--staged")) == {"fee": "violated", "total": "changed"}


def test_a_save_runs_git_once_while_the_index_stays(repo, monkeypatch):
    repo.commit(FEES | {"local.py": "N = 1"})
    repo.git("update-index", "--assume-unchanged", "local.py")
    workspace, commands, run = api.Workspace(repo.root, api.Pool()), [], subprocess.run
    repo.write({"fees.py": "def fee(): return 2"})
    workspace.against_git(api.Options())
    repo.write({"fees.py": "def fee(): return 3"})
    monkeypatch.setattr(subprocess, "run", lambda words, **more: commands.append(words) or run(words, **more))
    assert workspace.against_git(api.Options()).edited_files == ["fees.py"]
    assert len(commands) == 1 and "status" in commands[0]


FIRST_LINE = """
    import pathlib
    def first(): return (pathlib.Path(__file__).parent / "table.dat").read_bytes()[:6]
"""


def assert_agrees_on_the_first_line(repo):
    """Both versions read the file alike. Its edited line lies further down, where no call looks."""
    (result,) = repo.check(budget=0.05).values()
    assert (result["target"], result["reason"]) == ("first", "unobserved")


@pytest.mark.parametrize(
    ("attributes", "before", "after"),
    [
        ("eol=crlf", b"a\r\nb\r\nc\r\n", b"a\r\nb\r\nd\r\n"),
        ("eol=crlf", b"a\nb\nc\nd\n", b"a\nb\nc\ne\n"),
        ("text=auto", b"a\r\nb\r\nc\r\n", b"a\r\nb\r\nd\r\n"),
        ("working-tree-encoding=UTF-16LE", "abc\nd".encode("utf-16-le"), "abc\ne".encode("utf-16-le")),
    ],
)
def test_the_baseline_is_as_a_checkout_would_write_it(repo, attributes, before, after):
    repo.commit({".gitattributes": f"*.dat {attributes}", "app.py": FIRST_LINE, "table.dat": before})
    repo.write({"table.dat": after})
    assert_agrees_on_the_first_line(repo)
    repo.write({"table.dat": b"z" + after[1:]})
    assert repo.check(budget=UNTIL_FOUND)["first"]["differences"][0]["old"] == repr(before[:6])


def with_filter(repo, name, clean, smudge):
    """Commits a table through a filter. Each step is Python that turns `data` into `data`."""
    repo.commit({"app.py": FIRST_LINE})
    for step, code in (("clean", clean), ("smudge", smudge)):
        script = repo.root.parent / f"{step}.py"
        script.write_text(f"import sys\ndata = sys.stdin.buffer.read()\n{code}\nsys.stdout.buffer.write(data)")
        repo.git("config", f"filter.{name}.{step}", f"{sys.executable} -S {script}")
    repo.commit({".gitattributes": f"*.dat filter={name}", "table.dat": b"abcdef-1"})
    repo.write({"table.dat": b"abcdef-2"})


def test_a_large_file_comes_from_the_local_store_or_not_at_all(repo, tmp_path):
    pointer = "version https://git-lfs.github.com/spec/v1\\noid sha256:%s\\nsize %d\\n"
    clean = f"import hashlib\ndata = b'{pointer}' % (hashlib.sha256(data).hexdigest().encode(), len(data))"
    with_filter(repo, "lfs", clean, smudge=f"open({str(tmp_path / 'downloaded')!r}, 'w')")
    (result,) = repo.check().values()
    assert (result["file"], result["reason"]) == ("table.dat", "unsupported") and "git lfs fetch" in result["message"]
    digest = hashlib.sha256(b"abcdef-1").hexdigest()
    repo.write({f".git/lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}": b"abcdef-1"})
    assert_agrees_on_the_first_line(repo)
    assert not (tmp_path / "downloaded").exists()


@pytest.mark.kernel
def test_another_filter_runs_only_with_trust(repo, tmp_path):
    step = f"open({str(tmp_path / 'ran')!r}, 'w')\ndata = data[::-1]"
    with_filter(repo, "mirror", step, step)
    (tmp_path / "ran").unlink()
    session = api.Workspace(repo.root, api.Pool()).against_git(api.Options(trusted=False))
    assert session.new.gaps["table.dat"].cause == "filtered" and not (tmp_path / "ran").exists()
    assert_agrees_on_the_first_line(repo)


def test_a_filter_cannot_download(repo):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        smudge = f"import socket\nsocket.create_connection({listener.getsockname()})\ndata = data[::-1]"
        with_filter(repo, "remote", "data = data[::-1]", smudge)
        assert "filter remote" in repo.check()["<module>"]["message"]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
