"""What a save makes the workers do, seen in the requests that the server sends them."""

import asyncio
import os
import sys
import zlib
from pathlib import Path

import pytest
from lsp_editor import BARE, PATIENCE, Editor, commit, git, until
from lsprotocol import types
from platformdirs import user_cache_path
from pygls.protocol import default_converter

SERVER = """
import sys
from probemark.cli.main import main
from probemark.lsp.projects import engine_thread
from probemark.lsp.projects import idle
from probemark.runtime.process import Process

def note(text):
    with open(sys.argv[1], "a") as log:
        print(text, file=log)

async def work(self, states, work=idle.IdleWork._work):
    await work(self, states)
    note("rests")

def send(self, request, *more, send=Process.send):
    note(type(request).__name__)
    send(self, request, *more)

Process.send, idle.IdleWork._work, engine_thread.IDLE_SECONDS = send, work, float(sys.argv[2])
sys.exit(main(["lsp"]))
"""
IMPORTS = {"LoadRequest", "ResumeRequest"}
RATES = """\
import functools

LIMIT = 10


def base():
    return 1


START = base()


def logged(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return function(*arguments)

    return wrapper


@logged
def rate(days: int) -> int:
    return days * 2


def first():
    return START, LIMIT


def numbers():
    yield 1


NUMBERS = numbers()


def following():
    return list(NUMBERS)
"""


class Watched(Editor):
    async def work_of(self, name, text):
        """The verdicts of a save, and all that the workers were asked until the server rested."""
        self.log.write_text("")
        verdicts = await self.save(name, text)
        await until(lambda: self.log.read_text().endswith("rests\n"))
        return verdicts, set(self.log.read_text().split()) - {"rests"}


@pytest.fixture
async def serve(tmp_path):
    editors = []

    async def start(files, opened, idle_seconds=300):
        commit(root := tmp_path / "project", files)
        editors.append(editor := Watched(root))
        editor.log = tmp_path / "requests"
        await editor.client.start_io(sys.executable, "-c", SERVER, str(editor.log), str(idle_seconds))
        options = {"trusted": True, "results": True, "searchCalls": 200, "python": sys.executable}
        capabilities = default_converter().structure(BARE, types.ClientCapabilities)
        params = types.InitializeParams(capabilities, root_uri=root.as_uri(), initialization_options=options)
        await asyncio.wait_for(editor.client.initialize_session(params), PATIENCE)
        editor.open(opened)
        await editor.work_of(opened, files[opened])
        return editor

    yield start
    for editor in editors:
        await asyncio.wait_for(editor.client.shutdown_session(), PATIENCE)
        await editor.client.stop()


@pytest.mark.kernel
async def test_an_edited_body_imports_nothing_unless_the_import_ran_it(serve):
    editor = await serve({"app/__init__.py": "from . import rates", "app/rates.py": RATES}, name := "app/rates.py")
    verdicts, work = await editor.work_of(
        name, "# A line more.\n" + RATES.replace("return days * 2", "pass\n    return days")
    )
    assert (verdicts, work & IMPORTS) == ({"rate": "changed"}, set())
    assert editor.marks(name) == [("changed", 23)]
    for old, new, expected in (
        ("return 1", "return 2", {"base": "changed", "first": "changed"}),
        ("yield 1", "yield 2", {"numbers": "changed", "following": "changed"}),
        ("LIMIT = 10", "LIMIT = 11", {"first": "changed"}),
    ):
        await editor.work_of(name, RATES)
        assert await editor.save(name, RATES.replace(old, new)) == expected


@pytest.mark.kernel
async def test_comments_and_other_files_are_not_run_again(serve):
    fees, taxes = (
        "def fee(n: int):\n    return n * 2\n",
        "def tax(n: int):\n    return n + 1\n\n\ndef other():\n    pass\n",
    )
    editor = await serve({"fees.py": fees, "taxes.py": taxes}, "taxes.py")
    verdicts, work = await editor.work_of("taxes.py", f"# Taxes.\n{taxes}")
    assert (verdicts, work & {"RunRequest", *IMPORTS}) == ({}, set())
    editor.open("fees.py")
    assert (await editor.work_of("fees.py", fees.replace("2", "3")))[0] == {"fee": "changed"}
    verdicts, work = await editor.work_of("fees.py", "# Fees.\n\n" + fees.replace("n * 2", "(n*3)  # Triple."))
    assert (verdicts, work & {"RunRequest", *IMPORTS}) == ({"fee": "changed"}, set())
    assert editor.marks("fees.py") == [("changed", 3)]
    verdicts, work = await editor.work_of("taxes.py", f"{taxes}\n\nimport os\n")
    assert editor.marks("fees.py") == [("changed", 3)]
    entries = list(user_cache_path("probemark").glob("results/*/*"))
    of_fee = (entry for entry in entries if b'"aspect"' in zlib.decompress(entry.read_bytes()))  # With a difference.
    written = {entry: entry.stat().st_ino for entry in of_fee}
    assert (await editor.work_of("taxes.py", taxes.replace("n + 1", "1 + n")))[0] == {"tax": "same"}
    assert written
    assert {entry: entry.stat().st_ino for entry in written} == written


async def test_a_change_that_git_does_not_report_leaves_no_false_alarm(serve):
    code = "from local import N\nfrom tracked import M\n\n\ndef scaled():\n    return N * M * 2\n"
    files = {".gitignore": "local.py", "local.py": "N = 1", "tracked.py": "M = 1", "sums.py": code}
    editor = await serve(files, "sums.py")
    (editor.root / "local.py").write_text("N = 0")
    assert (await editor.work_of("sums.py", code.replace("2", "3")))[0] == {"scaled": "same"}
    assert not any("changed" in codes for codes in editor.published)

    (editor.root / "local.py").write_text("N = 1")
    # With this setting git goes by size and time alone, and the edit keeps both.
    git(editor.root, "config", "core.trustctime", "false")
    os.utime(editor.root / "tracked.py", (1e9, 1e9))
    git(editor.root, "update-index", "--", "tracked.py")
    await editor.work_of("sums.py", code)
    (editor.root / "tracked.py").write_text("M = 0")
    os.utime(editor.root / "tracked.py", (1e9, 1e9))
    # Python on Windows does not tell when a file's status changed, so only a fresh process notices.
    verdict = "unverified" if sys.platform == "win32" else "same"
    assert await editor.save("sums.py", code.replace("2", "4")) == {"scaled": verdict}
    assert [code for code, _ in editor.marks("sums.py")] == ([] if verdict == "same" else [verdict])


async def test_an_edit_to_a_linked_library_reaches_warm_workers(serve, tmp_path):
    (library := tmp_path / "library").mkdir()
    (library / "factors.py").write_text("N = 1")
    code = f"import sys\nsys.path.append({str(library)!r})\nfrom factors import N\ndef scaled():\n    return N * 2\n"
    editor = await serve({"sums.py": code}, "sums.py")
    assert (await editor.work_of("sums.py", code.replace("* 2", "* 3")))[0] == {"scaled": "changed"}
    (library / "factors.py").write_text("N = 0")
    assert await editor.save("sums.py", code.replace("* 2", "* 4")) == {"scaled": "unverified"}  # Times 0.


async def test_callers_that_are_left_show_and_idle_workers_go(serve):
    code = "def helper():\n    return 2\n" + "".join(f"def use_{n}():\n    return helper()\n" for n in range(3))
    settings = "[tool.probemark]\ncallers-budget = 0.0001"
    editor = await serve({"app.py": code, "pyproject.toml": settings}, "app.py", idle_seconds=1)
    edited = code.replace("return 2", "return len('ab')")
    await editor.save("app.py", edited)
    (mark,) = editor.diagnostics("app.py")
    assert (mark.code, mark.range.start.line, mark.severity) == ("unverified", 0, types.DiagnosticSeverity.Information)
    assert "2 of 3 users of the edited code left" in mark.message
    await editor.save("app.py", edited)
    assert "1 of 3 users" in editor.diagnostics("app.py")[0].message
    tasks = Path(f"/proc/{editor.client._server.pid}/task")
    await until(lambda: not any(path.read_text() for path in tasks.glob("*/children")))
