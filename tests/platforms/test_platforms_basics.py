"""What must work on every system. `.ci/windows` runs these on Windows's CPython."""

import json
import os
import re
import select
import socket
import subprocess
import sys

import pytest
from released_wire import Wire

from harness import UNTIL_FOUND, contents, run, verdicts
from released import stored, unpack

FEES = "from .rates import RATE\n\n\ndef fee(cents: int) -> int:\n    return cents * RATE if cents «>→>=» 100 else 0\n"


def test_demo(repo):
    done = subprocess.run([sys.executable, "-m", "probemark", "demo"], capture_output=True, stdin=subprocess.DEVNULL)
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"was Decimal(" in done.stdout


def test_check_in_a_git_project_with_windows_line_ends(repo):
    files = {"my shöp/shop/__init__.py": "", "my shöp/shop/rates.py": "RATE = 3", "my shöp/shop/fees.py": FEES}
    repo.edit(files)
    path = repo.root / "my shöp/shop/fees.py"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    result = repo.check(budget=UNTIL_FOUND)["fee"]
    assert (result["file"], result["message"]) == ("my shöp/shop/fees.py", "fee(100) was 0, now 300")


def test_a_witness_is_the_same_file_on_every_system(repo):
    code = """
        from pathlib import Path

        def save(name: str) -> int:
            Path("out").mkdir()
            Path("out", name).write_text("one\\ntwo\\n")
            print("saved")
            return «1→2»
    """
    repo.edit({"mod.py": code})
    repo.judge("witness", "add", "mod.py:save", "--call", "save('a.txt')", "--old")
    (file,) = repo.root.glob(".probemark/witnesses/mod.py/save/*.json")
    effects = ["create out/", "leave out/a.txt holding 'one\\ntwo\\n'"]
    assert json.loads(file.read_bytes())["expected"]["observed"] == {
        "value": "1",
        "output": "saved\n",
        "effects": effects,
    }
    assert b"\r" not in file.read_bytes()
    assert verdicts(repo.check()) == {"save": "violated"}


@pytest.mark.parametrize("forever", ["while n == 1: pass", "n == 1 and __import__('threading').Event().wait()"])
def test_a_hang(repo, forever):
    repo.write({"mod.py": f"def f(n: int):\n    {forever}\n    return n"})
    done = run("witness", "add", "mod.py:f", "--call", "f(1)", "--run", "--python", sys.executable)
    assert (done.code, "has no result" in done.err) == (4, True)


@pytest.mark.portable
def test_a_harmful_function(repo, tmp_path):
    (precious := tmp_path / "precious").mkdir()
    (precious / "notes.txt").write_text("Keep me.")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        harms = [
            f"shutil.rmtree({str(precious)!r})",
            f"open({str(precious / 'notes.txt')!r}, 'w').close()",
            f"shutil.copy2(__file__, {str(precious / 'notes.txt')!r})",
            f"subprocess.run([sys.executable, '-c', {f'import os; os.mkdir({str(precious / chr(120))!r})'!r}])",
            f"socket.create_connection({listener.getsockname()!r})",
        ]
        body = "".join(f"def f{index}(): «pass→{harm}»\n" for index, harm in enumerate(harms))
        repo.edit({"mod.py": f"import shutil, socket, subprocess, sys\n{body}"})
        before, results = contents(precious), repo.check(budget=UNTIL_FOUND)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert contents(precious) == before
    assert [result["message"].partition(" now ")[2][:8] for result in results.values()] == ["tries to"] * len(harms)


@pytest.mark.portable
def test_an_event_loop_and_a_tree_in_the_scratch_folder(repo):
    code = """
        import asyncio, os, shutil

        async def f(n: int) -> int:
            os.makedirs("a/b")
            open("a/b/c", "w").close()
            await asyncio.sleep(0)
            shutil.rmtree("a")
            return «n + n→2 * n»
    """
    repo.diff(code, "same", budget=0.05)


@pytest.mark.parametrize("target", ["Cart", "Cart.add"])
def test_addresses_are_those_of_the_release(repo, target):
    unpack("ledger", repo.root)
    repo.commit({"listener.py": "PORT = 0"})
    found = repo.judge("hash", f"shop.py:{target}", budget=0.01).json
    assert {key: found[key] for key in ("address", "evidence")} == stored("addresses.json")[target]


def test_a_save_through_the_protocol(repo):
    repo.commit({"my shop/fees.py": "def fee(cents: int) -> int:\n    return cents * 2"})
    path = repo.root / "my shop/fees.py"
    # VS Code writes a drive as `c%3A`, and wants its own spelling back.
    uri = re.sub(r"^file:///(\w):", lambda found: f"file:///{found[1].lower()}%3A", path.as_uri())
    with Wire(path, uri=uri) as editor:
        for factor in (3, 4):
            (result,) = editor.save(f"def fee(cents: int) -> int:\n    return cents * {factor}\n")["results"]
            assert result["message"] == f"fee(1) was 2, now {factor}"
        assert editor.marked("probemark", "changed")["range"]["start"]["line"] in (0, 1)


def test_a_pipe_with_a_code_page_takes_any_text(repo):
    repo.edit({"mod.py": "def f():\n    return «''→'\u05d1'»"})
    command = [sys.executable, "-m", "probemark", "check", "--python", sys.executable]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, env=environment, capture_output=True, stdin=subprocess.DEVNULL)
    assert (done.returncode, rb"now '\u05d1'" in done.stdout) == (1, True)


def test_an_event_loop_reaches_no_listener(repo):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = f"await asyncio.open_connection(*{listener.getsockname()})"
        repo.edit({"mod.py": f"import asyncio\nasync def f():\n    «pass→{connect}»"})
        assert "now tries to connect" in repo.check(budget=UNTIL_FOUND)["f"]["message"]
        assert select.select([listener], [], [], 0)[0] == []
