"""A command under `capture` does what it does without, and its calls are kept however it runs or ends."""

import json
import os
import signal
import subprocess
import sys

import pytest
from capturing import PROBEMARK, captured, probemark, stored

from harness import run
from probemark import system
from pythons import VERSIONS, python

LIBRARY = '''
    import functools

    def plain(a, b=2, *rest, key=None, **more):
        """Its docstring."""
        if a is 1:
            return sorted(locals())
        raise ValueError(a)

    def first(items):
        yield next(items)

    def keep(value):
        return None

    def work(n):
        return n * 2

    class Late:
        def __del__(self):
            if self:
                print("deleted")
'''
SCRIPT = """
    import gc, multiprocessing, subprocess, sys, threading, traceback, weakref
    import json, lib

    class Spy:
        def __getattribute__(self, name): print("looked at", name)
        def __eq__(self, other): print("compared")
        def __hash__(self): print("hashed")
        def __repr__(self): print("shown")
        def __iter__(self): print("iterated")

    def own(n):
        return n + 1

    def main():
        print(own(7001), lib.plain(1), lib.plain.__doc__, sys.gettrace(), sys.getprofile(), json.MINE, sys.path[1:])
        print(sys.was_customized, threading.active_count(), sys.stdin.read())
        for items in (iter([1, 2, 3]), (n for n in range(3)), map(abs, [1, 2, 3])):
            print(list(lib.first(items)), list(items))
        lib.keep([Spy()])
        late = lib.Late(); alive = weakref.ref(late); lib.keep(late); del late
        print(alive())
        thread = threading.Thread(target=lib.work, args=(7002,)); thread.start(); thread.join()
        for method, n in (("spawn" if sys.platform == "win32" else "fork", 7003), ("spawn", 7004)):
            child = multiprocessing.get_context(method).Process(target=own, args=(n,)); child.start(); child.join()
        subprocess.run([sys.executable, "-c", "import lib, os; lib.work(7005); os._exit(0)"])
        sys.kept = lib.Late()
        try:
            lib.plain(5)
        except ValueError:
            traceback.print_exc()
        import broken

    if __name__ == "__main__":
        main()
"""
TESTS = """
    import unittest, lib

    class Test(unittest.TestCase):
        def test_work(self):
            self.assertEqual(lib.work(4), 8)
            self.assertTrue(lib.plain(1))
"""


def assert_unchanged_and_recorded(repo, executable):

    site = "import sys; sys.was_customized = True"
    repo.commit(
        {"lib.py": LIBRARY, "app.py": SCRIPT, "json.py": "MINE = 1", "broken.py": "(", "site/sitecustomize.py": site}
    )
    options = {"input": "typed", "env": os.environ | {"PYTHONPATH": "site", "PYTHONDONTWRITEBYTECODE": "1"}}
    plain = subprocess.run([executable, "app.py"], cwd=repo.root, capture_output=True, text=True, **options)
    done = probemark(repo, "capture", "--", executable, "app.py", **options)
    own, _, summary = done.stderr.rpartition("probemark: ")
    assert (done.returncode, done.stdout, own) == (plain.returncode, plain.stdout, plain.stderr)
    assert "True 1 typed" in plain.stdout and "SyntaxError" in plain.stderr and "SyntaxWarning" in plain.stderr
    assert "could not be rebuilt" in summary and "generator (1)" in summary
    assert [n for n in range(7001, 7006) if f'"{hex(n)}"' not in stored(repo)] == []
    assert repo.git("status", "--porcelain") == ""
    folder = repo.root / ".probemark/recorded"
    assert not any((system.mode_of(path.stat()) or 0) & 0o077 for path in (folder, *folder.glob("*.json")))


def test_a_script_with_threads_and_children_is_unchanged_and_recorded(repo):
    assert_unchanged_and_recorded(repo, sys.executable)


@pytest.mark.pythons
@pytest.mark.parametrize("version", VERSIONS)
def test_in_every_python(repo, version):
    assert_unchanged_and_recorded(repo, python(version))


def test_coverage_reports_the_same_and_xdist_workers_are_recorded(repo):
    repo.commit({"lib.py": LIBRARY, "test_lib.py": TESTS})
    measure, reports = ["-m", "coverage", "run", "--branch", "-m", "unittest"], []
    for prefix in ([], [*PROBEMARK, "capture", "--"]):
        subprocess.run([*prefix, sys.executable, *measure], cwd=repo.root, check=True, capture_output=True)
        reports.append(subprocess.check_output([sys.executable, "-m", "coverage", "report", "-m"], cwd=repo.root))
    assert reports[0] == reports[1] and '"work"' in stored(repo)
    summary = captured(repo, "-m", "pytest", "-q", "-n", "1", "-p", "no:asyncio", flags=["--modules", "lib"])
    assert (summary["calls"], summary["by_target"]) == (2, {"lib.py:plain": 1, "lib.py:work": 1})


def test_a_debugger_stops_on_the_same_lines(repo):
    repo.commit({"lib.py": LIBRARY})
    debug = "import lib, pdb; pdb.run('lib.plain(1)', {'lib': lib})"
    options = {"input": "break lib.py:5\nbreak lib.py:6\ncontinue\np a\ncontinue\ncontinue\n"}
    plain = subprocess.run([sys.executable, "-c", debug], cwd=repo.root, capture_output=True, text=True, **options)
    done = probemark(repo, "capture", "--", sys.executable, "-c", debug, **options)
    assert done.stdout == plain.stdout and "-> return sorted" in plain.stdout and '"plain"' in stored(repo)


def test_the_sample_is_bounded_and_has_the_rare_branch(repo):
    repo.commit({"lib.py": "def f(n):\n    if n == 77777:\n        return 0\n    return n"})
    summary = captured(repo, "-c", "import lib\nfor n in range(100000): lib.f(n)")
    assert 10 < summary["calls"] < 600 and hex(77777) in stored(repo)


@pytest.mark.parametrize("victim", ["server", "capture"])
@pytest.mark.posix
def test_a_killed_server_leaves_its_calls_and_attach_stores_them_now(repo, victim):
    repo.commit({"lib.py": LIBRARY})
    serve = "import lib, os, sys\nfor line in sys.stdin:\n    lib.work(line); print(os.getpid(), flush=True)"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(
        [*PROBEMARK, "capture", "--", sys.executable, "-c", serve], cwd=repo.root, **pipes
    ) as process:
        print("early", file=process.stdin)
        pid = int(process.stdout.readline())
        assert run("attach", pid, "--json").json["calls"] == 1 and "early" in stored(repo)
        print("later", file=process.stdin)
        process.stdout.readline()
        if victim == "server":
            os.kill(pid, signal.SIGKILL)
        else:
            process.terminate()
        assert process.wait(60) == 128 + (signal.SIGKILL if victim == "server" else signal.SIGTERM)
    assert "later" in stored(repo)
    assert "is not being recorded" in run("attach", pid).err


def test_recording_nothing_is_said_loudly(repo):
    repo.commit({"lib.py": LIBRARY})
    done = probemark(repo, "capture", "--json", "--", sys.executable, "-I", "-c", "print(end='open'); exit(7)")
    assert done.returncode == 7 and "NOTHING WAS RECORDED" in done.stderr and "no Python" in done.stderr
    assert json.loads(done.stdout.splitlines()[-1])["calls"] == 0
    done = probemark(repo, "verify", "--modules", "other", "--", sys.executable, "-c", "import lib; lib.work(1)")
    assert done.returncode == 3 and "NOTHING WAS RECORDED" in done.stderr and "--modules" in done.stderr


def test_bad_commands_and_interpreters_are_refused(repo):
    repo.edit({"lib.py": "def f(): return «1→2»", "pyproject.toml": '[project]\nrequires-python = ">=3.99"'})
    for words, cause in (
        (["capture"], "no command"),
        (["capture", "--", "./absent"], "Cannot run ./absent"),
        (["verify", "--base", "nowhere", "--", "true"], "nowhere"),
        (["verify", "--python", sys.executable, "--", "true"], "requires-python >=3.99"),
        (["verify", "--", sys.executable, "-c", "import lib; lib.f()"], "requires-python >=3.99"),
    ):
        done = run(*words)
        assert done.code == 4 and cause in done.err, done
    assert "requires-python >=3.99" in repo.judge("check").err


def test_nothing_is_written_through_a_link(repo, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    (repo.root / ".probemark").symlink_to(elsewhere)
    assert "link" in run("capture", "--", sys.executable, "-c", "").err and not list(elsewhere.iterdir())
