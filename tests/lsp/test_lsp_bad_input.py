"""Broken code, broken settings and a vanished editor."""

import asyncio
import contextlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from lsp_editor import FEES, PATIENCE, RICH, SEARCH_CALLS, TRIPLED, commit, until
from lsprotocol import types

from harness import KILL

COUNTDOWN = "def countdown(n: int) -> int:\n    while n > 0:\n        n -= 1\n    return 0\n"


async def test_broken_files_raise_no_pop_up_and_the_next_good_save_recovers(start, project):
    editor = await start(project)
    editor.open("fees.py")
    await editor.save("fees.py", TRIPLED)

    assert await editor.save("fees.py", TRIPLED + "half = (\n") == {"<module>": "unverified"}
    assert editor.marks("fees.py") == [("unverified", 16)]

    await editor.save("fees.py", "import absent_package\n" + TRIPLED.replace("return 0", "return 1"))
    assert editor.marks("fees.py") == [("unverified", 1)]
    assert "absent_package" in editor.diagnostics("fees.py")[0].message

    assert await editor.save("fees.py", TRIPLED) == {"double": "changed"}
    assert editor.marks("fees.py") == [("changed", 14)]
    assert editor.messages == []


async def test_bad_options_are_said_once_and_can_be_put_right(start, project):
    editor = await start(project, RICH, baseline="no-such-branch", budget="lots", searchCalls=2.5)
    editor.open("fees.py")

    def configure(**settings):
        editor.client.set_configuration({"searchCalls": SEARCH_CALLS, **settings}, section="probemark")
        editor.client.workspace_did_change_configuration(types.DidChangeConfigurationParams(None))

    assert await editor.save("fees.py", TRIPLED) == {"<module>": "unverified"}
    assert await editor.save("fees.py", TRIPLED + "\n") == {"<module>": "unverified"}
    assert "no-such-branch" in (await editor.lenses("fees.py"))[1]

    configure(baseline="main", python="/no/such/python")
    assert await editor.save("fees.py", TRIPLED) == {"double": "unverified"}
    assert await editor.save("fees.py", TRIPLED + "\n") == {"double": "unverified"}

    configure(baseline="main")
    await until(lambda: editor.marks("fees.py") == [("changed", 14)])
    causes = ["'lots'", "searchCalls is 2.5, but must be a whole number", "no-such-branch", "/no/such/python"]
    for message, cause in zip(editor.messages, causes, strict=True):
        assert cause in message


async def test_without_git_the_baseline_is_the_file_as_first_opened(start, tmp_path):
    folder = tmp_path / "loose"
    folder.mkdir()
    (folder / "fees.py").write_text(FEES)
    (folder / "notes.txt").write_text("")
    editor = await start(folder)
    editor.open("fees.py")
    assert await editor.save("fees.py", TRIPLED) == {"double": "changed"}
    assert await editor.save("fees.py", FEES) == {}
    [message] = editor.messages
    assert "first opened" in message

    editor.open("notes.txt")
    assert await editor.save("notes.txt", "not Python") == {}


async def test_endless_code_holds_up_neither_requests_nor_the_next_save_nor_the_exit(start, project):
    commit(project, {"loop.py": COUNTDOWN})
    endless = COUNTDOWN.replace("return 0", "return sum(range(10**15))")
    editor = await start(project, budget=600)
    editor.open("loop.py")
    editor.write("loop.py", endless)
    await editor.lens_with("loop.py", 1, "checking")
    assert await editor.save("loop.py", COUNTDOWN) == {}

    server = editor.client._server
    editor.write("loop.py", endless)
    await editor.lens_with("loop.py", 1, "checking")
    workers = await until(lambda: len(found := descendants(server.pid)) > 3 and found)
    server.stdin.close()
    await asyncio.wait_for(server.wait(), PATIENCE)
    await until(lambda: workers.isdisjoint(parents()))


async def test_killed_workers_are_replaced(start, project):
    editor = await start(project)
    editor.open("fees.py")
    await editor.lens_with("fees.py", 14, "pm1:")
    workers = descendants(editor.client._server.pid)
    assert workers
    for pid in workers:
        with contextlib.suppress(OSError):
            os.kill(pid, KILL)
    assert await editor.save("fees.py", TRIPLED) == {"double": "changed"}


async def test_code_that_reads_standard_input_cannot_read_the_editors_pipe(start, project):
    asking = "import os\n\n\ndef ask():\n    return os.read(0, 99) + input().encode()\n"
    commit(project, {"ask.py": asking})
    editor = await start(project)
    editor.open("fees.py")
    trial = editor.command("probemark.tryInput", {"uri": editor.uri("ask.py"), "target": "ask", "call": "ask()"})
    reply, verdicts = await asyncio.gather(trial, editor.save("fees.py", TRIPLED))
    reply.pop("remark", None)  # It tells of unsaved changes, if the command falls between the typing and the save.
    assert (reply, verdicts) == ({"result": "raises EOFError"}, {"double": "changed"})


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
async def test_an_environment_is_not_watched_and_an_idle_server_is_still(start, project):
    packages = [project / ".venv" / "lib" / f"package{number}" for number in range(200)]
    for package in packages:
        package.mkdir(parents=True)
        (package / "__init__.py").write_text("def double(number): return (\n")
    (project / ".venv" / "pyvenv.cfg").touch()
    editor = await start(project)
    editor.open("fees.py")
    versions = [editor.write("fees.py", FEES.replace("number * 2", f"number * {n}")) for n in range(3, 23)]
    assert await editor.settled("fees.py", versions[-1]) == {"double": "changed"}
    assert list(editor.client.diagnostics) == [editor.uri("fees.py")]

    server = editor.client._server.pid

    async def is_still():
        before = processor_ticks(server)
        await asyncio.sleep(0.5)
        return processor_ticks(server) == before

    await until(is_still)
    assert len(descendants(server)) < len(versions)
    descriptors = "".join(path.read_text() for path in Path(f"/proc/{server}/fdinfo").iterdir())
    watched = {int(inode, 16) for inode in re.findall(r"inotify wd:\w+ ino:(\w+)", descriptors)}
    assert project.stat().st_ino in watched
    assert watched.isdisjoint(package.stat().st_ino for package in packages)


def processor_ticks(pid):
    """Of each process in a family."""
    ticks = {}
    for member in (pid, *descendants(pid)):
        with contextlib.suppress(OSError):
            ticks[member] = Path(f"/proc/{member}/stat").read_text().rpartition(")")[2].split()[11:13]
    return ticks


def parents():
    """The parent of each living process."""
    if sys.platform == "win32":
        import psutil

        return {process.pid: process.info["ppid"] for process in psutil.process_iter(["ppid"])}
    listing = subprocess.run(["ps", "-A", "-o", "pid=,ppid=,stat="], capture_output=True, text=True, check=True).stdout
    rows = map(str.split, listing.splitlines())
    return {int(pid): int(parent) for pid, parent, state in rows if not state.startswith("Z")}


def descendants(pid):
    family, table = [pid], parents()
    for member in family:
        family += [child for child, parent in table.items() if parent == member]
    return set(family[1:])
