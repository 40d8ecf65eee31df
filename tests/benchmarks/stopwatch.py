"""What the speed benchmarks share: scratch projects, an editor that times its saves, and a view of processes."""

import compileall
import contextlib
import itertools
import json
import os
import queue
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import probemark

PROBEMARK = [str(Path(sys.executable).with_name("probemark"))]
PATIENCE = 60
READING_SECONDS = 0.5  # At least, between two saves.
QUIET_CPU_SECONDS = 0.004


@contextlib.contextmanager
def project(files):
    """A repository with these files committed, and a cache of its own."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve() / "project"
        os.environ["XDG_CACHE_HOME"] = str(root.with_name("cache"))
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
            # Older than the index, or git reads every file again for each status.
            os.utime(root / name, (time.time() - 60,) * 2)
        git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "commit.gpgsign=false"]
        for words in (["init"], ["add", "--all"], ["commit", "--message", "Start"]):
            subprocess.run([*git, *words], cwd=root, check=True, capture_output=True)
        yield root


def timed(command, folder=None, code=0, **keywords):
    """Seconds, and standard output."""
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, **keywords)
    assert done.returncode == code, (command, done.stdout, done.stderr)
    return time.perf_counter() - start, done.stdout


def ms(seconds):
    return f"{statistics.median(seconds) * 1000:.1f} ms"


def ratio(above, below):
    return statistics.median(above) / statistics.median(below)


def verdict(line, holds):
    print(f"{'ok  ' if holds else 'MISS'} {line}", flush=True)
    return holds


def family(pid):
    """The ids of a process and all its descendants."""
    found = [pid]
    for parent in found:
        with contextlib.suppress(OSError):
            for children in Path(f"/proc/{parent}/task").glob("*/children"):
                found += map(int, children.read_text().split())
    return found


def total(pids, file, measure):
    found = 0
    for pid in pids:
        with contextlib.suppress(OSError):
            found += measure(Path(f"/proc/{pid}/{file}").read_text())
    return found


def megabytes(editor, kind):
    def kilobytes(text):
        return sum(int(line.split()[1]) for line in text.splitlines() if line.startswith(f"{kind}:"))

    return total(family(editor.process.pid), "smaps_rollup", kilobytes) * 1024 / 1e6


class Editor:
    def __init__(self, root, command=PROBEMARK):
        self.root = root
        self.process = subprocess.Popen([*command, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._inbox, self._numbers, self._versions = queue.SimpleQueue(), itertools.count(1), {}
        threading.Thread(target=self._listen, daemon=True).start()
        options = {"trusted": True, "results": True, "python": sys.executable}
        self.ask("initialize", rootUri=root.as_uri(), capabilities={}, initializationOptions=options)
        self._send(method="initialized", params={})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        self.process.wait(PATIENCE)

    def document(self, name):
        return {"uri": (self.root / name).as_uri()}

    def open(self, name):
        """Returns when the server has gone quiet, as it has by the time that a person has read the file."""
        text = (self.root / name).read_text()
        item = {**self.document(name), "languageId": "python", "version": next(self._numbers), "text": text}
        self._send(method="textDocument/didOpen", params={"textDocument": item})
        self.save(name, text)
        self.settled(name)
        self.rest()

    def rest(self):
        before = -1
        while abs((now := self.cpu_seconds()) - before) > QUIET_CPU_SECONDS:
            before = now
            time.sleep(READING_SECONDS)

    def save(self, name, text):
        """Returns the moment of the save."""
        start, self._versions[name] = time.perf_counter(), next(self._numbers)
        document = {**self.document(name), "version": self._versions[name]}
        changes = [{"text": text}]
        self._send(method="textDocument/didChange", params={"textDocument": document, "contentChanges": changes})
        (self.root / name).write_text(text)
        self._send(method="textDocument/didSave", params={"textDocument": self.document(name)})
        return start

    def time_edit(self, name, text):
        """Seconds from a save to its `changed` diagnostic, and to its last result. Then the edit is undone."""
        before = (self.root / name).read_text()
        start = self.save(name, text)
        shown = self.shown("changed") - start
        settled = self.settled(name)[0] - start
        self.save(name, before)
        self.settled(name)
        self.rest()
        return shown, settled

    def shown(self, code):
        def has_it(params):
            return any(item["code"] == code for item in params["diagnostics"])

        return self.notified("textDocument/publishDiagnostics", has_it)[0]

    def settled(self, name):
        wanted = {**self.document(name), "version": self._versions[name], "settled": True}
        moment, params = self.notified("probemark/results", lambda params: wanted.items() <= params.items())
        return moment, params["results"]

    def notified(self, method, is_wanted):
        moment, message = self._wait(lambda message: message.get("method") == method and is_wanted(message["params"]))
        return moment, message["params"]

    def ask(self, method, **params):
        """Seconds, and the answer."""
        start, number = time.perf_counter(), next(self._numbers)
        self._send(id=number, method=method, params=params)
        moment, reply = self._wait(lambda message: message.get("id") == number and "method" not in message)
        return moment - start, reply["result"]

    def cpu_seconds(self):
        """Of the server's threads and of the workers that are alive."""
        pids = family(self.process.pid)
        threads = [f"{pid}/task/{task.name}" for pid in pids for task in Path(f"/proc/{pid}/task").glob("*")]
        return total(threads, "schedstat", lambda text: int(text.split()[0])) / 1e9

    def _wait(self, is_wanted):
        while not is_wanted((arrival := self._inbox.get(timeout=PATIENCE))[1]):
            pass
        return arrival

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(f"Content-Length: {len(body)}\r\n\r\n".encode() + body)
        self.process.stdin.flush()

    def _listen(self):
        stream = self.process.stdout
        while header := stream.readline():
            while stream.readline().strip():
                pass
            body = stream.read(int(header.partition(b":")[2]))
            self._inbox.put((time.perf_counter(), json.loads(body)))


def compile_probemark():
    """As pip does on installing."""
    compileall.compile_dir(Path(probemark.__file__).parent, quiet=1)


def run_parts(usage, *parts):
    """Runs the benchmarks that the command line names, and exits with whether all their goals held."""
    known = {part.__name__: part for part in parts}
    if not sys.argv[1:] or not known.keys() >= set(sys.argv[1:]):
        sys.exit(usage)
    compile_probemark()
    held = [holds for name in sys.argv[1:] for holds in known[name]()]
    print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    sys.exit(not all(held))
