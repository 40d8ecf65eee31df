"""The figures of docs/figures.md. Each is a ratio or a count from one run; the exit code says whether all goals held.

usage: speed.py saves|start|scale|imports|cache|busy|rest|portable
"""

import itertools
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from stopwatch import PROBEMARK, Editor, family, megabytes, ms, project, ratio, run_parts, timed, total, verdict

ROUNDS = 9
EXAMPLE = Path(__file__).parents[2] / "examples" / "bikeshare"
POSTAGE = """
def postage_{n}(weights: list[int], zone: str, free: int) -> int:
    price = 0
    for weight in weights:
        if weight > free:
            price += weight * {n} // 10
    if not zone:
        return price + {base}
    return price
"""
FILLER = """
class Record{n}:
    def __init__(self, size):
        self.size = size

    def grown(self, by):
        return Record{n}(self.size + by)


def describe_{n}(record):
    return f"record {n} of size {{record.size}}"
"""
DJANGO = {
    "pyproject.toml": '[tool.probemark]\nsetup = "import django; django.setup()"\n'
    'env = { DJANGO_SETTINGS_MODULE = "settings" }\n',
    "settings.py": 'INSTALLED_APPS = ["app", "reports"]\n'
    'INSTALLED_APPS += [f"django.contrib.{name}" for name in ("contenttypes", "auth", "admin")]\n',
    "app/__init__.py": "",
    "reports/__init__.py": "",
    "reports/models.py": "import pandas\n",
}


def postage(edited=None, head="", count=20):
    return head + "\n".join(POSTAGE.format(n=n, base=5 if n == edited else 4) for n in range(count))


def bisim_seconds(folder, n):
    if not shutil.which("bisim"):
        sys.exit("This benchmark needs bisim on PATH: pipx install bisim==1.1.0")
    folder.mkdir(exist_ok=True)
    (folder / "old.py").write_text(postage())
    (folder / f"new{n}.py").write_text(postage(n))
    command = ["bisim", "diff", f"old.py:postage_{n}", f"new{n}.py:postage_{n}"]
    return timed(command, folder, code=1, env=os.environ | {"TMPDIR": str(folder)})[0]


def check(root, code=1):
    return timed([*PROBEMARK, "check", "--json", "--python", sys.executable], root, code)


def example_files():
    paths = (path for pattern in ("*.py", "*.toml") for path in EXAMPLE.rglob(pattern))
    return {str(path.relative_to(EXAMPLE)): path.read_text() for path in paths}


def saves():
    ours, peer = [], []
    with project({"post.py": postage()}) as root, Editor(root) as editor:
        editor.open("post.py")
        for n in range(ROUNDS):
            ours.append(editor.time_edit("post.py", postage(n))[0])
            peer.append(bisim_seconds(root.with_name("peer"), n))
    gain = ratio(peer, ours)
    yield verdict(
        f"save to diagnostic {ms(ours)}, bisim diff {ms(peer)}: {gain:.2f} times faster (goal 10)", gain >= 10
    )


def start():
    ours, peer, helps, bare = [], [], [], []
    with project({"post.py": postage()}) as root:
        for n in range(ROUNDS):
            (root / "post.py").write_text(postage(n))
            ours.append(check(root)[0])
            peer.append(bisim_seconds(root.with_name("peer"), n))
    for _ in range(ROUNDS * 4):
        helps.append(timed([*PROBEMARK, "--help"])[0])
        bare.append(timed([sys.executable, "-c", "import argparse"])[0])
    cold, usage = ratio(ours, peer), ratio(helps, bare)
    yield verdict(f"cold check {ms(ours)}, bisim diff {ms(peer)}: {cold:.2f} times (goal 1.5)", cold <= 1.5)
    yield verdict(f"--help {ms(helps)}, python importing argparse {ms(bare)}: {usage:.2f} times (goal 2)", usage <= 2)


def scale():
    """In the second layout the package imports all its modules, the edited one first."""
    for layout in ("separate modules", "all imported"):
        with (
            project(_package(200, layout)) as small,
            project(_package(2000, layout)) as large,
            Editor(small) as few,
            Editor(large) as many,
        ):
            for editor in (few, many):
                editor.open("big/post.py")
            rows = [[side.time_edit("big/post.py", postage(n)) for side in (few, many)] for n in range(7)]
        for column, what in enumerate(("diagnostic", "last result")):
            below, above = ([row[side][column] for row in rows] for side in (0, 1))
            growth = ratio(above, below)
            line = f"{layout}, {what}: 200 modules {ms(below)}, 2,000 {ms(above)}: {growth:.2f} times (goal 1.5)"
            yield verdict(line, growth <= 1.5)


def _package(size, layout):
    files = {f"big/part{n // 50}/unit{n}.py": FILLER.format(n=n) for n in range(size)}
    imports = "from . import post\n" + "".join(f"import {name[:-3].replace('/', '.')}\n" for name in files)
    inits = {f"big/part{n}/__init__.py": "" for n in range(size // 50)}
    return {**files, **inits, "big/__init__.py": imports * (layout == "all imported"), "big/post.py": postage()}


def imports():
    """pandas is imported after the edited file: by its package, or by another Django app."""
    plain = {"app/__init__.py": "from . import models\nimport pandas\n"}
    model = "from django.db import models\nclass Parcel(models.Model):\n    weight = models.IntegerField()\n"
    for name, files, head, code in (
        ("pandas", plain, "", "import app"),
        ("Django and pandas", DJANGO, model, "import django; django.setup()"),
    ):
        with project({**files, "app/models.py": postage(head=head)}) as root, Editor(root) as editor:
            environment = os.environ | {"DJANGO_SETTINGS_MODULE": "settings"}
            cost = [timed([sys.executable, "-B", "-c", code], root, env=environment)[0] for _ in range(3)]
            editor.open("app/models.py")
            for what, extra in (("a body", ""), ("a body and the module's top level", "UNUSED_{} = 1\n")):
                texts = (postage(n + 5 * bool(extra), head + "_" * bool(extra) + extra.format(n)) for n in range(5))
                times = [editor.time_edit("app/models.py", text)[0] for text in texts]
                share = ratio(times, cost)
                yield verdict(f"{name}, {what}: save {ms(times)}, import {ms(cost)}: {share:.2f} of it", share < 0.5)


def portable():
    """The path of macOS and Windows, which cannot fork, beside Linux's. The two editors take turns."""
    model = "from django.db import models\nclass Parcel(models.Model):\n    weight = models.IntegerField()\n"
    without_fork = ["env", "PROBEMARK_PORTABLE=1", *PROBEMARK]
    for name, files, head in (
        ("a plain module", {"app/__init__.py": ""}, ""),
        ("pandas", {"app/__init__.py": "from . import models\nimport pandas\n"}, ""),
        ("Django and pandas", DJANGO, model),
    ):
        files = {**files, "app/models.py": postage(head=head, count=5)}
        with (
            project(files) as one,
            project(files) as other,
            Editor(one) as forking,
            Editor(other, without_fork) as spawning,
        ):
            for editor in (forking, spawning):
                editor.open("app/models.py")
            for what, extra in (("a body", ""), ("the top level too", "_UNUSED_{} = 1\n")):
                times = {forking: [], spawning: []}
                for n, editor in itertools.product(range(5), times):
                    text = postage(n, head + extra.format(n), count=5)
                    times[editor].append(editor.time_edit("app/models.py", text)[0])
                cost = ratio(times[spawning], times[forking])
                line = f"{name}, {what}: fork {ms(times[forking])}, portable {ms(times[spawning])}"
                yield verdict(f"{line}: {cost:.2f} times (goal 3)", cost <= 3)


def cache():
    files = example_files()
    with project(files) as root:
        for name, text in files.items():
            (root / name).write_text(text.replace(" <= ", " < ").replace(" + ", " - "))
        first, output = check(root)
        again = [check(root) for _ in range(5)]
        with Editor(root) as editor:
            editor.open(name := "src/bikeshare/fares.py")
            text, times = (root / name).read_text(), []
            for n in range(ROUNDS):
                began = editor.save(name, f"# Note {n}.\n{text}")
                times.append(editor.settled(name)[0] - began)
                editor.rest()
    repeats, count = [seconds for seconds, _ in again], len(json.loads(output)["results"])
    line = f"{count} results: first check {ms([first])}, unchanged {ms(repeats)}: {ratio(repeats, [first]):.3f} of it"
    yield verdict(line, all(text == output for _, text in again) and ratio(repeats, [first]) < 0.5)
    yield verdict(f"a comment saved on top of those edits: settled after {ms(times)}", ratio(times, [first]) < 0.1)


def busy():
    """While the server searches, and two other processes spin."""
    with project({"post.py": postage()}) as root, Editor(root) as editor:
        editor.open("post.py")
        quiet = _answer_times(editor)
        spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(2)]
        try:
            editor.save("post.py", postage().replace("price + 4", "4 + price"))
            editor.notified("probemark/results", lambda params: params["results"])
            loaded = _answer_times(editor)
            lenses = editor.ask("textDocument/codeLens", textDocument=editor.document("post.py"))[1]
            nice = {os.getpriority(os.PRIO_PROCESS, pid) - os.nice(0) for pid in _hosts(editor)}
        finally:
            for spinner in spinners:
                spinner.kill()
                spinner.wait()
    yield verdict("the search was still running", any("checking" in lens["command"]["title"] for lens in lenses))
    for method, times in loaded.items():
        line = f"{method}: quiet {ms(quiet[method])}, busy {ms(times)}, slowest {ms([max(times)])}"
        yield verdict(line, max(times) < 0.25)
    yield verdict(f"the workers' niceness, above the server's: {nice}", min(nice) > 0)


def _answer_times(editor):
    document, at = editor.document("post.py"), {"line": 1, "character": 6}
    requests = {
        "codeLens": {},
        "hover": {"position": at},
        "codeAction": {"range": {"start": at, "end": at}, "context": {"diagnostics": []}},
    }
    times = {method: [] for method in requests}
    for _ in range(30):
        for method, params in requests.items():
            times[method].append(editor.ask(f"textDocument/{method}", textDocument=document, **params)[0])
            time.sleep(0.01)
    return times


def _hosts(editor):
    children = Path(f"/proc/{editor.process.pid}/task").glob("*/children")
    pids = [int(pid) for file in children for pid in file.read_text().split()]
    return [pid for pid in pids if total([pid], "cmdline", lambda text: "boot.py" in text)]


def rest():
    """Every file of the example is opened and edited. Workers go after 20 idle seconds here, not after 300."""
    hasty = "import probemark.lsp.projects.engine_thread as t, probemark.cli.main as m; t.IDLE_SECONDS = 20; m.main()"
    files, peaks = example_files(), {"Pss": 0, "Rss": 0}
    with project(files) as root, Editor(root, [sys.executable, "-c", hasty]) as editor:
        for name, text in files.items():
            if name.endswith(".py"):
                editor.open(name)
                editor.save(name, text.replace(" <= ", " < ").replace(" + ", " - "))
                for _ in range(20):
                    peaks = {kind: max(peak, megabytes(editor, kind)) for kind, peak in peaks.items()}
                    time.sleep(0.1)
                editor.settled(name)
        editor.rest()
        warm, resting, before = len(family(editor.process.pid)), megabytes(editor, "Pss"), editor.cpu_seconds()
        time.sleep(10)
        share = (editor.cpu_seconds() - before) / 10
        time.sleep(12)
        cold, alone = len(family(editor.process.pid)), megabytes(editor, "Pss")
    line = f"memory: {max(peaks['Pss'], resting):.1f} MB at most, {resting:.1f} MB at rest (goal 300)"
    yield verdict(f"{line}; {peaks['Rss']:.1f} MB if each fork counts its shared pages again", peaks["Pss"] < 300)
    yield verdict(f"idle: {share:.3%} of a core", share < 0.005)
    yield verdict(f"processes: {warm} when warm; then {cold}, with {alone:.1f} MB", cold == 1)


if __name__ == "__main__":
    run_parts(__doc__, saves, start, scale, imports, cache, busy, rest, portable)
