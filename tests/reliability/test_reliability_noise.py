"""Code that is compared with itself is never `changed`, however busy the machine is."""

import contextlib
import os
import subprocess
import sys
from collections import Counter

import pytest

from fuzzing import ROUNDS

HEADER = """\
import asyncio, dataclasses, datetime, functools, gc, itertools, os, random, secrets, tempfile, threading, time, uuid
import weakref
from concurrent.futures import ThreadPoolExecutor, as_completed
SEEN, COUNTER = [], itertools.count()
WORKER = f'worker-{os.getpid()}'
class Thing:
    def __init__(self, n): self.n = n
@functools.cache
def cached(n): return [n]
def racing(n):
    with ThreadPoolExecutor(3) as pool:
        return [done.result() for done in as_completed([pool.submit(sum, range(k * 3000)) for k in (3, 2, 1)])]
def temporary(n):
    with tempfile.NamedTemporaryFile() as file: return file.name
"""
BODIES = [
    "time.time(), time.perf_counter_ns(), time.monotonic() + n", "time.process_time() + n", "WORKER, n",
    "datetime.datetime.now().isoformat()", "random.random() * n", "random.SystemRandom().random()",
    "secrets.token_hex(4), uuid.uuid4(), uuid.uuid1(1)", "os.getpid() + n", "threading.get_ident(), os.getcwd()",
    "id(Thing(n))", "hash(Thing(n)) % 2", "repr(Thing(n)), print(object())",
    "[x.n for x in {Thing(k) for k in range(5)}]",
    "list({str(k + n) for k in range(5)})", "SEEN.append(n) or len(SEEN)", "next(COUNTER)",
    "cached(n).append(1) or cached(n)", "racing(n)", "temporary(n)", "gc.get_count()[0] % 2",
    "sum(k * k for k in range(n % 400 * 20))", "asyncio.run(asyncio.sleep(0.01, n))",
    "os.listdir(), open('f', 'a').write('x')",
    "os.stat('.').st_ino", "weakref.ref(Thing(n))() is None, sorted([object(), object()], key=id)[0] is None",
]  # fmt: skip
COPIES = 8 * ROUNDS


@contextlib.contextmanager
def busy_machine():
    """As low in priority as the workers, and in fits, so that they are held up at odd moments."""
    script = f"import os, time\nos.nice(5)\nwhile os.getppid() == {os.getpid()}: sum(range(500_000)); time.sleep(0.05)"
    spinners = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(min(os.cpu_count() // 2 or 1, 8))]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


@pytest.mark.thorough
@pytest.mark.posix
def test_two_hundred_comparisons_of_code_with_itself(repo):
    """Only the name of a local variable differs, which makes each function a target."""
    functions = [
        f"def f{index}_{copy}(n: int):\n    «a→b» = n + {copy}\n    n = «a→b»\n    return {body}\n"
        for copy in range(COPIES)
        for index, body in enumerate(BODIES)
    ]
    repo.edit({"app.py": HEADER + "".join(functions)})
    with busy_machine():
        results = repo.check(budget=0.02)
    print(Counter((result["verdict"], result["reason"]) for result in results.values()))
    assert len(results) >= 200
    assert [result["message"] for result in results.values() if result["verdict"] not in ("same", "unverified")] == []
    assert sum(result["verdict"] == "same" for result in results.values()) > len(results) / 3


def test_a_real_change_beside_a_process_id_is_still_found(repo):
    repo.diff("import os\nPID = os.getpid()\ndef f(): return (PID > 0) + «1→2»", "changed")
