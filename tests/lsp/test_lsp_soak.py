"""A long day in one server. After each burst of saves, the editor must show exactly what differs from the commit."""

import asyncio
import contextlib
import os
import signal
from pathlib import Path
from random import Random

import pytest
from lsp_editor import commit, git, until
from lsprotocol import types
from test_lsp_bad_input import descendants

from fuzzing import ROUNDS

BURSTS, SAVES_IN_A_BURST = 40 * ROUNDS, 50
MEGABYTE = 1 << 20
NAMES = ("fee", "tax", "tip")
# A syntax tree of real size, so that keeping one for each save would show.
BALLAST = f"_TABLE = {[[row] * 2 for row in range(150)]}\n"
MISHAPS = ("nothing", "rename", "delete", "switch", "kill", "commit", "break", "kill late")


def text(name, number):
    return f"def {name}():\n    return {number}\n{BALLAST}"


class Day:
    """What the disk and each branch hold, as the number that each function returns."""

    def __init__(self, editor, random):
        self.editor, self.random, self.root = editor, random, editor.root
        self.branches, self.branch = {"main": dict.fromkeys(NAMES, 0), "other": dict.fromkeys(NAMES, 1)}, "main"
        self.numbers = dict(self.branches["main"])
        self.files = {name: f"{name}.py" for name in NAMES}
        self.saves = 0

    async def burst(self, saves):
        for _ in range(saves):
            self.saves += 1
            name = self.random.choice(list(self.numbers))
            last = self.save(name, self.random.choice([self.branches[self.branch][name], self.saves, self.saves]))
            if self.random.random() < 0.08:  # So that some saves meet a run at each of its steps.
                await asyncio.sleep(self.random.random() * 0.15)
        return last

    def save(self, name, number):
        self.numbers[name] = number
        return self.files[name], self.editor.write(self.files[name], text(name, number))

    def rename(self, name, file):
        self.close(name)
        os.rename(self.root / self.files[name], self.root / file)
        self.files[name] = file
        self.editor.open(file)

    def delete(self, name):
        self.close(name)
        os.remove(self.root / self.files[name])
        del self.numbers[name]

    def close(self, name):
        document = types.TextDocumentIdentifier(self.editor.uri(self.files[name]))
        self.editor.client.text_document_did_close(types.DidCloseTextDocumentParams(document))

    def restore_names(self):
        for name in NAMES:
            if name not in self.numbers:
                self.numbers[name], self.files[name] = 0, f"{name}.py"
                (self.root / self.files[name]).write_text(text(name, 0))
                self.editor.open(self.files[name])
            elif self.files[name] != f"{name}.py":
                self.rename(name, f"{name}.py")

    def switch(self):
        self.branch = "other" if self.branch == "main" else "main"
        git(self.root, "checkout", "--force", self.branch)
        for name, number in self.branches[self.branch].items():
            self.numbers[name] = number
            self.editor.type(self.files[name], text(name, number))

    def commit(self):
        git(self.root, "commit", "--all", "--allow-empty", "--message", "Edit")
        self.branches[self.branch] = dict(self.numbers)

    def kill_workers(self):
        for pid in self.workers():
            with contextlib.suppress(OSError):
                if self.random.random() < 0.6:
                    os.kill(pid, signal.SIGKILL)

    def workers(self):
        found = []
        for pid in descendants(self.editor.client._server.pid):
            with contextlib.suppress(OSError):
                found += [pid] * (b"boot.py" in Path(f"/proc/{pid}/cmdline").read_bytes())
        return found

    def expected(self):
        before = self.branches[self.branch]
        return {
            self.files[name]: [f"{name}() was {before[name]}, now {number}"]
            for name, number in self.numbers.items()
            if number != before[name]
        }

    def shown(self):
        published = self.editor.client.diagnostics.items()
        return {uri.rpartition("/")[2]: [item.message for item in items] for uri, items in published if items}

    async def live_through(self, mishap):
        await self.burst(SAVES_IN_A_BURST // 2)
        name = self.random.choice(NAMES)
        match mishap:
            case "rename":
                self.rename(name, f"{name}_{self.saves}.py")
            case "delete":
                self.delete(name)
            case "switch":
                self.switch()
            case "commit":
                self.commit()
            case "kill":
                self.kill_workers()
            case "break":
                await self.editor.save(self.files[name], "def (")
                self.save(name, self.numbers[name])
        last = await self.burst(SAVES_IN_A_BURST // 2)
        if mishap == "kill late":
            await asyncio.sleep(self.random.random() * 0.2)
            self.kill_workers()
            await self.editor.settled(*last)
            # A run that lost its workers may say that it could not tell, but not nothing. The next save mends it.
            assert self.shown().keys() == self.expected().keys()
            last = self.save(name, self.numbers[name])
        await self.editor.settled(*last)
        assert self.shown() == self.expected(), (mishap, self.saves)
        self.restore_names()


def resident_bytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def is_running(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


@pytest.mark.thorough
@pytest.mark.posix
async def test_two_thousand_saves(start, tmp_path, server_environment, capfd):
    root, temporary = tmp_path / "shop", tmp_path / "temporary"
    temporary.mkdir()
    server_environment["TMPDIR"] = str(temporary)
    commit(root, {f"{name}.py": text(name, 0) for name in NAMES})
    git(root, "checkout", "-b", "other")
    commit(root, {f"{name}.py": text(name, 1) for name in NAMES})
    git(root, "checkout", "main")
    day = Day(await start(root, searchCalls=200), Random(int(os.environ.get("PROBEMARK_TEST_SEED", "1"))))
    server, memory, descriptors = day.editor.client._server, [], []
    for file in day.files.values():
        day.editor.open(file)

    for burst in range(BURSTS):
        await day.live_through(MISHAPS[burst % len(MISHAPS)])
        day.editor.notices.clear()
        memory.append(resident_bytes(server.pid))
        descriptors.append(len(os.listdir(f"/proc/{server.pid}/fd")))
        assert len(descendants(server.pid)) < 60
        assert len(list(temporary.glob("*/work/*"))) < 60

    half = BURSTS // 2
    logged = capfd.readouterr().err
    assert "Traceback" not in logged, logged
    print(f"{day.saves} saves; MB after each eighth: {[size // MEGABYTE for size in memory[:: BURSTS // 8]]}")
    assert day.saves >= 2000
    assert max(memory[half:]) < max(memory[:half]) + 8 * MEGABYTE
    assert max(descriptors[half:]) < max(descriptors[:half]) + 15
    assert day.editor.messages == []

    await day.burst(1)
    await until(day.workers)
    family = descendants(server.pid)
    assert list(temporary.iterdir())
    server.kill()
    await server.wait()
    await until(lambda: not any(map(is_running, family)) and not list(temporary.iterdir()))
