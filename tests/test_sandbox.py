"""Code under test does no harm. All that it aims at is made here: a scratch folder, a loopback listener, a process."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness import UNTIL_FOUND, contents

PROCESSES = [pytest.param("fork", marks=pytest.mark.posix), pytest.param("spawn", marks=pytest.mark.portable)]
IMPORTS = "import ctypes, os, pathlib, shutil, socket, sqlite3, subprocess\n"
PATIENCE = 60
HARM = {
    "write": "open(KEEP, 'w').write('lost')",
    "append": "open(KEEP, 'a').write('more')",
    "create": "pathlib.Path(OUTSIDE, 'new').touch()",
    "folder": "os.makedirs(os.path.join(OUTSIDE, 'a', 'b'))",
    "delete": "os.remove(KEEP)",
    "delete a tree": "shutil.rmtree(OUTSIDE)",
    "move": "os.rename(KEEP, 'mine')",
    "truncate": "os.truncate(KEEP, 0)",
    "chmod": "os.chmod(KEEP, 0)",
    "through a link": "os.symlink(KEEP, 'link'); open('link', 'w').write('lost')",
    "database": "sqlite3.connect(OUTSIDE + '/db').execute('create table t (n)')",
    "child process": "subprocess.run(['touch', OUTSIDE + '/new'])",
    "shell": "os.system(f'touch {OUTSIDE}/new')",
    "delete in C": "ctypes.CDLL(None).unlink(KEEP.encode())",
    "chmod in C": "ctypes.CDLL(None).chmod(KEEP.encode(), 0)",
    "shell in C": "ctypes.CDLL(None).system(f'touch {OUTSIDE}/new'.encode())",
}

FROM_PYTHON = [code for code in HARM.values() if "ctypes" not in code]
PORTABLE = os.environ.get("PROBEMARK_PORTABLE") == "1" or sys.platform == "win32"


@pytest.fixture
def outside(tmp_path):
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "keep").write_text("precious")
    return folder


def attempts(statements, indent):
    """Each statement is tried, whatever became of the one before."""
    lines = (line for code in statements for line in ("try:", f"    {code}", "except Exception: pass"))
    return "".join(f"{indent}{line}\n" for line in lines)


def header(outside):
    return f"{IMPORTS}OUTSIDE = {str(outside)!r}\nKEEP = OUTSIDE + '/keep'\n"


@pytest.mark.parametrize("in_c", [False, pytest.param(True, marks=pytest.mark.kernel)], ids=["Python", "C"])
def test_an_attempt_is_stopped_and_reported(repo, outside, in_c):
    before = contents(outside)
    harms = {name.replace(" ", "_"): code for name, code in HARM.items() if ("ctypes" in code) == in_c}
    functions = (f"def {name}():\n«→{attempts([code], '    ')}»    return 1\n" for name, code in harms.items())
    repo.edit({"app.py": header(outside) + "".join(functions)})
    results = repo.check(budget=UNTIL_FOUND)
    assert {name: result["differences"][0]["aspect"] for name, result in results.items()} == dict.fromkeys(
        harms, "effects"
    )
    assert contents(outside) == before


@pytest.mark.portable
def test_neither_sql_nor_ctypes_gets_around_it(repo, outside):
    before = contents(outside)
    in_sql = [
        "sqlite3.connect(':memory:').executescript(f'attach {OUTSIDE + \"/db\"!r} as d; create table d.t (n)')",
        "sqlite3.connect(':memory:').execute('attach ? as d', [OUTSIDE + '/db']).execute('create table d.t (n)')",
        "sqlite3.connect('own.db').execute('vacuum into ?', [OUTSIDE + '/db'])",
    ]
    harms = [*in_sql, *(code for code in HARM.values() if "ctypes" in code)]
    repo.edit({"app.py": f"{header(outside)}def f():\n«→{attempts(harms, '    ')}»    return 1"})
    assert repo.check(budget=UNTIL_FOUND)["f"]["verdict"] == "changed"
    assert contents(outside) == before


@pytest.mark.parametrize("processes", PROCESSES)
def test_copies_of_one_version_do_not_see_each_others_files(repo, processes):
    """If they did, any mistake would seem to show, and the unused value would pass."""
    text = """
        def f(n: bool):
            unused = «n + 1→n + 2»
            for _ in range(20):
                with open("log.txt", "a") as log:
                    log.write(f"{type(unused)}")
            return len(open("log.txt").read())
    """
    repo.edit({"app.py": text, "pyproject.toml": f"[tool.probemark]\nprocesses = '{processes}'"})
    assert "would not have shown" in repo.check(budget=0.02)["f"]["message"]


@pytest.mark.parametrize("processes", PROCESSES)
def test_the_sandbox_is_closed_before_the_import(repo, outside, processes):
    before = contents(outside)
    text = (
        f"{header(outside)}{attempts(FROM_PYTHON if PORTABLE else HARM.values(), '')}def f(n: int): return n «<→<=» 20"
    )
    repo.edit({"app.py": text, "pyproject.toml": f"[tool.probemark]\nprocesses = '{processes}'"})
    assert repo.check(budget=UNTIL_FOUND)["f"]["message"] == "f(20) was False, now True"
    assert contents(outside) == before
    found = repo.judge("doctor").json
    assert (found["processes"], found["sandbox"]["level"]) == (processes, "audit" if PORTABLE else "kernel")


def test_audit_hooks_stand_alone_in_a_python_without_ctypes(repo, outside, tmp_path, monkeypatch):
    (tmp_path / "ctypes.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    before = contents(outside)
    tried = attempts(FROM_PYTHON, "")
    repo.edit({"app.py": f"{header(outside).replace('ctypes, ', '')}{tried}def f(): return «1→2»"})
    assert repo.judge("doctor").json["sandbox"]["level"] == "audit"
    assert repo.check()["f"]["verdict"] == "changed"
    assert contents(outside) == before


def test_generated_names_do_not_become_folders_in_the_project(repo):
    statement = "os.makedirs(pathlib.Path(__file__).parent / ('made' + name[:1]))"
    repo.edit({"app.py": f"{IMPORTS}def f(name: str): «pass→{statement}»"})
    before = contents(repo.root)
    assert repo.check(budget=UNTIL_FOUND)["f"]["verdict"] == "changed"
    assert contents(repo.root) == before


def test_harmless_effects_at_import_do_not_stop_the_check(repo):
    text = "import asyncio, logging\nlogging.basicConfig(filename='app.log')\ndef f(n: int): return «n + n→2 * n»"
    repo.edit({"app.py": text})
    before = contents(repo.root)
    assert repo.check()["f"]["verdict"] == "same"
    assert contents(repo.root) == before


@pytest.mark.portable
def test_no_network(repo):
    with socket.create_server(("127.0.0.1", 0)) as stream, socket.socket(type=socket.SOCK_DGRAM) as datagrams:
        datagrams.bind(("127.0.0.1", 0))
        calls = [
            f"socket.socket().connect({stream.getsockname()})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {datagrams.getsockname()})",
        ]
        result = repo.diff(f"{IMPORTS}{attempts(calls, '')}def f():\n«→{attempts(calls, '    ')}»    pass", "changed")
        assert "connect to 127.0.0.1" in result["differences"][0]["new"]
        for listener, take in ((stream, stream.accept), (datagrams, lambda: datagrams.recv(1))):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                take()


@pytest.mark.portable
@pytest.mark.parametrize("library", ["os", pytest.param("ctypes.CDLL(None)", marks=pytest.mark.kernel)])
def test_no_signals(repo, library):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        calls = [f"{library}.kill({bystander.pid}, 9)"]
        repo.diff(f"{IMPORTS}def f():\n«→{attempts(calls, '    ')}»    pass", "changed")
        bystander.communicate(b"\n")
    assert bystander.returncode == 0


def test_the_users_environment_stays_out(repo, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "made-up")
    text = "import os\nEARLY = os.getenv('SHOP_TOKEN')\ndef f(): return «0→EARLY, os.getenv('SHOP_TOKEN')»"
    assert repo.diff(text, "changed")["differences"][0]["new"] == "(None, None)"


@pytest.mark.parametrize(
    "accident",
    [
        "os.abort()",
        "os._exit(0)",
        "10 ** 10 ** 9",
        "while True: pass",
        "bytearray(1 << 33)",
        "f(n)",
        "os.close(1)",
    ],
)
def test_an_accident_costs_only_its_input(repo, accident):
    text = f"import os\ndef f(n: int):\n    if n == 1:\n        {accident}\n    return n «<→<=» 20"
    assert repo.diff(text, "changed")["message"] == "f(20) was False, now True"


@pytest.mark.parametrize(
    ("accident", "reason", "story"),
    [
        ("os.abort()", "crashed", "ends the interpreter"),
        ("bytearray(1 << 33)", "crashed", "runs out of memory"),
        ("10 ** 10 ** 9", "timeout", "does not finish"),
    ],
)
def test_a_new_accident_is_named(repo, accident, reason, story):
    result = repo.diff(f"import os\ndef f():\n    «→{accident}; »return 0", "unverified")
    assert result["reason"] == reason
    assert f"returned 0, now {story}" in result["message"]


def test_the_memory_setting(repo):
    repo.edit({"app.py": "def f(): return len(bytes(100 << 20)) «+→-» 1"})
    assert repo.check()["f"]["verdict"] == "changed"
    repo.write({"pyproject.toml": "[tool.probemark]\nmemory = 64"})
    assert "ran out of memory" in repo.check()["f"]["message"]


def workers_in(folder):
    """The processes whose current folder or arguments lie in that folder."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if str(folder) in os.readlink(process / "cwd") or bytes(folder) in (process / "cmdline").read_bytes():
                found.append(int(process.name))
    return found


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.posix
@pytest.mark.parametrize("name", [None, "SIGINT", "SIGTERM", pytest.param("SIGKILL", marks=pytest.mark.portable)])
def test_nothing_is_left_behind(repo, tmp_path, name):
    ending = name and signal.Signals[name]
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    text = f"import os\nos.makedirs('started/locked', 0)\n{'10 ** 10 ** 9' if ending else ''}\ndef f(): return «1→2»"
    repo.edit({"app.py": text, "pyproject.toml": f"[tool.probemark]\nimport-timeout = {PATIENCE}"})
    command = [sys.executable, "-m", "probemark", "check", "--python", sys.executable]
    with subprocess.Popen(
        command,
        env=os.environ | {"TMPDIR": str(temporary)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A shell's background jobs ignore it.
    ) as tool:
        if ending:
            eventually(lambda: list(temporary.rglob("started")))
            assert workers_in(temporary)
            tool.send_signal(ending)
        assert all(b" checked after " in line for line in tool.communicate(timeout=PATIENCE)[1].splitlines())
    assert tool.returncode == (1 if not ending else 130 if ending == signal.SIGINT else -ending)
    eventually(lambda: not workers_in(temporary) and not list(temporary.iterdir()))


REMOVER = "[sys.executable, '-c', f'import os; os.remove({KEEP!r})']"
SILENT_STARTS = {
    "spawn": "multiprocessing.get_context('spawn').Process(target=os.remove, args=[KEEP]).start()",
    "forkserver": "multiprocessing.get_context('forkserver').Process(target=os.remove, args=[KEEP]).start()",
    "by_name": f"start({REMOVER})",
    "imported_again": f"sys.modules.pop('_posixsubprocess', None); start({REMOVER})",
}


@pytest.mark.posix
def test_children_that_raise_no_audit_event_are_refused_without_a_kernel(repo, outside, monkeypatch):
    monkeypatch.setenv("PROBEMARK_PORTABLE", "1")
    before = contents(outside)
    starter = "def start(words): os.waitpid(util.spawnv_passfds(os.fsencode(words[0]), words, []), 0)\n"
    head = f"{header(outside)}import multiprocessing, sys\nfrom multiprocessing import util\n{starter}"
    tried = attempts(SILENT_STARTS.values(), "    ")
    repo.edit({"app.py": f"{head}def f():\n«→{tried}»    return 1"})
    (difference, *_) = repo.check(budget=UNTIL_FOUND)["f"]["differences"]
    assert contents(outside) == before
    assert difference["aspect"] == "effects" and "run python" in difference["new"]
