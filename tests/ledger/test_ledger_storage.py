"""The ledger's files: crashes, rivals, merges and damage."""

import subprocess
import sys

import pytest

from probemark.errors import UserError
from probemark.ledger import store
from probemark.ledger.files import undo
from probemark.ledger.record import Expected, Record

WRITER = """
import os, signal, sys
from pathlib import Path
from probemark.ledger import store
from probemark.ledger.record import Expected, Record

def add(call, value):
    store.add(Path.cwd(), Record("witness", "mod.py", "f", "", call, Expected(value, expression=value)))
"""
IDENTITY = {"mod.py": "def f(x): return x"}


def witness(call, value):
    return Record("witness", "mod.py", "f", "", call, Expected(value, expression=value))


def test_twenty_writers_at_once_lose_nothing(repo, ledger):
    repo.commit(IDENTITY)
    script = WRITER + "print(flush=True); sys.stdin.read(); n = sys.argv[1]; add(f'f({n})', n); add('f(-1)', n)"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", script, str(number)], **pipes) for number in range(20)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    for writer in writers:
        assert writer.wait() == 0
        writer.stdout.close()

    found = {item["call"]: item for item in ledger.run("list").json["witnesses"]}
    contested = found.pop("f(-1)")
    assert {call: item["holds"] for call, item in found.items()} == {f"f({number})": True for number in range(20)}
    assert sorted(map(int, [contested["expected"], *contested["rejected"]])) == list(range(20))


def test_a_kill_at_any_step_of_a_write_loses_nothing(repo, ledger):
    repo.commit(IDENTITY)
    store.add(repo.root, witness("f(1)", "1"))
    repo.commit({})
    script = f"""{WRITER}
left = int(sys.argv[1])
def count(frame, event, function):
    global left
    is_writing = frame.f_code.co_name in ("put", "replace") and "ledger" in frame.f_back.f_code.co_filename
    if event == "c_return" and is_writing:
        left -= 1
        if left < 0:
            os.kill(os.getpid(), 9)
sys.setprofile(count)
add("f(1)", "2")
"""
    seen = []
    while (done := subprocess.run([sys.executable, "-c", script, str(len(seen))], timeout=60)).returncode:
        assert abs(done.returncode) == 9
        contents = store.read_ledger(repo.root, {})
        (record,) = contents.records.values()
        assert contents.damaged == []
        assert "??" not in repo.git("status", "--short")
        seen.append(record.expected.shown)
    assert seen == sorted(seen) and set(seen) == {"1", "2"}


def test_two_branches_that_each_add_a_witness_merge(repo, ledger):
    repo.commit(IDENTITY)
    for branch in ("1", "2"):
        repo.git("switch", "--create", branch, "main")
        ledger.add("mod.py:f", f"f({branch})")
        repo.commit({})
    repo.git("merge", "1")
    assert ledger.holds() == {"f(1)": True, "f(2)": True}


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ('"version": 1', '"version": 3', ":1: it is in format 3"),
        ('  "call"', '<<<<<<< HEAD\n  "call"', ":5: it holds a merge conflict"),
        ('"f(1)"', '"f(1"', ':5: "call" must be a Python expression'),
        ('{"value": "1"}', '{"value": ["seq"]}', ':6: "observed" must be'),
        ('"witness"', "null", ':3: "kind" must be'),
    ],
)
def test_a_damaged_or_newer_file_is_reported_and_left_alone(repo, ledger, before, after, cause):
    repo.commit(IDENTITY)
    place = ledger.add("mod.py:f", "f(1)")["path"]
    ledger.add("mod.py:f", "f(2)")
    damaged = (repo.root / place).read_text().replace(before, after)
    (repo.root / place).write_text(damaged)

    gate, again = repo.judge("check", "--fail-on", "witness"), ledger.run("add", "mod.py:f", "--call", "f(1)", "--run")

    assert (gate.code, again.code) == (3, 4)
    assert place + cause in gate.json["results"][0]["message"] and place + cause in again.err
    assert (repo.root / place).read_text() == damaged
    assert ledger.holds() == {"f(2)": True}


def test_a_file_saved_on_windows_reads_the_same(repo, ledger):
    repo.commit(IDENTITY)
    ledger.add("mod.py:f", "f(x)", setup="x = '''größe\n📦'''")
    (path,) = ledger.files
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert ledger.holds() == {"f(x)": True}


def test_undo_spares_what_someone_wrote_since(repo):
    _, writes = store.add(repo.root, witness("f(1)", "1"))
    store.add(repo.root, witness("f(1)", "2"))
    with pytest.raises(UserError, match="has changed since"):
        undo(repo.root, writes)
    assert [record.expected.shown for record in store.read_ledger(repo.root, {}).records.values()] == ["2"]


def test_nothing_is_written_through_a_link(repo, ledger, tmp_path):
    repo.commit(IDENTITY)
    (tmp_path / "elsewhere").mkdir()
    (repo.root / ".probemark").symlink_to(tmp_path / "elsewhere")
    assert "leads through a link" in ledger.run("add", "mod.py:f", "--call", "f(1)", "--run").err
    assert list((tmp_path / "elsewhere").iterdir()) == []
