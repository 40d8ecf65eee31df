"""Whole commits, beside the first release. Each figure is from one run; the exit code says whether all goals held.

usage: commits.py mechanical|helper|rate|cores|witnesses|module

`rate` needs Hypothesis, which the project does not otherwise use.
"""

import ast
import compileall
import contextlib
import io
import json
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter
from pathlib import Path

import click
from stopwatch import PROBEMARK, Editor, megabytes, ms, project, ratio, run_parts, timed, verdict

from probemark.ledger.record import Expected, Record, encode
from probemark.ledger.store import place_of
from speed import postage

FIRST_RELEASE = "926eb91"
LARGEST_RATIO = 30  # The first release is stopped once it has taken so many times as long.
CHECK = ["check", "--json", "--python", sys.executable]
POSTAGE = postage(count=2).rpartition("\n\n")[2].replace("postage_1", "f")
FEE = "def f(cents: int, rate: int, least: int) -> int:\n    return {}\n"
SLUG = "def f(title: str) -> str:\n    return {}\n"
# The two versions, and what Hypothesis is to pass.
REFACTORS = {
    "three numbers": (
        FEE.format("max(cents * rate // 100, least)"),
        FEE.format("least if least > rate * cents // 100 else rate * cents // 100"),
        "integers(), integers(), integers()",
    ),
    "a list, a text and a number": (
        POSTAGE,
        POSTAGE.replace("price + 4", "4 + price").replace("weight > free", "free < weight"),
        "lists(integers()), text(), integers()",
    ),
    "one text": (
        SLUG.format("'-'.join(title.lower().split())"),
        SLUG.format("'-'.join(word for word in title.lower().split())"),
        "text()",
    ),
}


@contextlib.contextmanager
def first_release():
    """The command that runs it."""
    words = ["git", "archive", FIRST_RELEASE, "server"]
    packed = subprocess.run(words, cwd=Path(__file__).parents[2], check=True, capture_output=True).stdout
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extractall(folder, filter="data")
        compileall.compile_dir(folder, quiet=1)
        start = f"import sys; sys.path[0] = {folder + '/server'!r}; import probemark.__main__"
        yield [sys.executable, "-c", start]


def check(command, root, *flags, timeout=None):
    """Seconds, and how many targets got each verdict."""
    start = time.perf_counter()
    done = subprocess.run([*command, *CHECK, *flags], cwd=root, capture_output=True, text=True, timeout=timeout)
    assert done.returncode != 4, done.stderr
    return time.perf_counter() - start, Counter(result["verdict"] for result in json.loads(done.stdout)["results"])


def beside_first_release(root, what, goal, wanted, *flags):
    now, found = check(PROBEMARK, root, "--no-cache", *flags)
    with first_release() as command:
        try:
            before, found_before = check(command, root, "--no-cache", *flags, timeout=now * LARGEST_RATIO)
            theirs = f"before {before:.1f} s {dict(found_before)}:"
        except subprocess.TimeoutExpired:
            before, found_before = now * LARGEST_RATIO, Counter()
            theirs = f"before not finished after {before:.1f} s: more than"
    line = f"{what}: {now:.1f} s {dict(found)}, {theirs} {before / now:.2f} times"
    is_whole = found.total() >= found_before.total() and set(found) == wanted
    return verdict(f"{line} faster (goal {goal})", before / now >= goal and is_whole)


def with_other_locals(text):
    """Renames the variables of each function that has no scope inside it and names none outside."""
    tree = ast.parse(text)
    inner_scopes = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda, ast.Global, ast.Nonlocal)
    for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
        nodes = [node for statement in function.body for node in ast.walk(statement)]
        if any(isinstance(node, inner_scopes) for node in nodes):
            continue
        names = [node for node in nodes if isinstance(node, ast.Name)]
        bound_otherwise = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
        bound_otherwise |= {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
        bound_otherwise |= {node.name for node in nodes if isinstance(node, ast.ExceptHandler)}
        renamed = {name.id for name in names if isinstance(name.ctx, ast.Store)} - bound_otherwise
        for name in names:
            name.id += "_value" * (name.id in renamed)
    return ast.unparse(tree)


@contextlib.contextmanager
def renamed_library(library=click):
    folder = Path(library.__file__).parent
    texts = {path.relative_to(folder.parent): path.read_text() for path in folder.rglob("*.py")}
    with project({name: ast.unparse(ast.parse(text)) for name, text in texts.items()}) as root:
        for name, text in texts.items():
            (root / name).write_text(with_other_locals(text))
        yield root


def mechanical():
    with renamed_library() as root:
        yield beside_first_release(root, "the locals of click renamed", 20, {"same"})


@contextlib.contextmanager
def edited_helper():
    helper = "def discount(price: int) -> int:\n    return price * {} // 100\n"
    user = "def price_{0}(base: int) -> int:\n    return discount(base) + {0}\n"
    files = {"shop/__init__.py": "", "shop/core.py": helper.format(90)}
    for part in range(40):
        users = "".join(user.format(part * 5 + n) for n in range(5))
        files[f"shop/part{part}.py"] = f"from shop.core import discount\n{users}"
    with project(files) as root:
        (root / "shop/core.py").write_text(helper.format(80))
        yield root


def helper():
    """Most callers are listed as not searched. The first release searched each, given the time."""
    with edited_helper() as root:
        yield beside_first_release(
            root, "a helper with 200 callers", 10, {"changed", "unverified"}, "--callers-budget", "3600"
        )


def rate():
    """Refactors that only a search can clear. The time is the whole command's, less that of a check without edits."""
    for name, (old, new, strategies) in REFACTORS.items():
        with project({"mod.py": old}) as root, first_release() as released:
            idle = [min(check(command, root)[0] for _ in range(3)) for command in (PROBEMARK, released)]
            (root / "mod.py").write_text(new)
            now, before = (
                _rate(command, root, start) for command, start in zip((PROBEMARK, released), idle, strict=True)
            )
        loop, peer = _rates_in_process(old, new, strategies)
        line = f"{name}: {now:,.0f} inputs a second, before {before:,.0f}, Hypothesis {peer:,.0f}, a loop {loop:,.0f}"
        yield verdict(f"{line}: {now / before:.2f} times (goal 5)", now / before >= 5)


def _rate(command, root, start_seconds):
    seconds, output = timed([*command, *CHECK, "--no-cache"], root)
    return json.loads(output)["results"][0]["inputs_tried"] / (seconds - start_seconds)


def _rates_in_process(old, new, strategies):
    """Of a plain loop over inputs that are given, and of Hypothesis. Both compare the two versions."""
    import hypothesis
    import hypothesis.strategies

    functions, inputs = [], []
    for text in (old, new):
        exec(text, names := {})
        functions.append(names["f"])

    @hypothesis.settings(max_examples=2000, database=None, deadline=None)
    @hypothesis.given(eval(f"tuples({strategies})", vars(hypothesis.strategies)))
    def agree(arguments):
        inputs.append(arguments)
        assert functions[0](*arguments) == functions[1](*arguments)

    start = time.perf_counter()
    agree()
    middle = time.perf_counter()
    assert all(functions[0](*arguments) == functions[1](*arguments) for arguments in inputs)
    return len(inputs) / (time.perf_counter() - middle), len(inputs) / (middle - start)


def cores():
    """Twelve refactors, on one core and on two."""
    old, new, _ = REFACTORS["a list, a text and a number"]
    with project({f"mod{n}.py": old for n in range(12)}) as root:
        for n in range(12):
            (root / f"mod{n}.py").write_text(new)
        one, two = (check(["taskset", "-c", chosen, *PROBEMARK], root, "--no-cache") for chosen in ("0", "0,1"))
    line = f"{dict(two[1])}: {one[0]:.1f} s on one core, {two[0]:.1f} s on two: {one[0] / two[0]:.2f} times"
    yield verdict(line, one[1] == two[1] and one[0] / two[0] >= 1.5)


@contextlib.contextmanager
def witnessed_project():
    files = {"README.md": "Fees.\n"}
    for part in range(50):
        files[file := f"fees{part}.py"] = "".join(f"def fee_{n}(cents):\n    return cents + {n}\n" for n in range(10))
        for n, cents in ((n, cents) for n in range(10) for cents in range(10)):
            expected = Expected(str(cents + n), expression=str(cents + n))
            record = Record("witness", file, f"fee_{n}", "", f"fee_{n}({cents})", expected)
            files[place_of(record)] = encode(record).decode()
    with project(files) as root:
        yield root


def witnesses():
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "commit.gpgsign=false"]
    with witnessed_project() as root:
        first, later = check(PROBEMARK, root)[0], []
        for n in range(3):
            (root / "README.md").write_text(f"Fees, edition {n}.\n")
            later.append(check(PROBEMARK, root)[0])
            subprocess.run([*git, "commit", "--all", "--message", "Reword"], cwd=root, check=True, capture_output=True)
    line = f"5,000 witnesses: first check {ms([first])}, of a commit without code {ms(later)}"
    yield verdict(f"{line}: {ratio(later, [first]):.3f} of it", ratio(later, [first]) < 0.2)


def module():
    """A function of `postage` takes ten lines."""
    times, peak = {200: [], 2000: []}, 0
    for count, settled in times.items():
        with project({"post.py": postage(count=count)}) as root, Editor(root) as editor:
            editor.open("post.py")
            for n in range(1, 6):
                settled.append(editor.time_edit("post.py", postage(n, count=count))[1])
                peak = max(peak, megabytes(editor, "Pss"))
    growth = ratio(times[2000], times[200])
    line = f"a save settles in {ms(times[200])} in 2,000 lines, and in {ms(times[2000])} in 20,000"
    yield verdict(f"{line}: {growth:.2f} times (goal 2)", growth <= 2)
    yield verdict(f"the server and its workers: {peak:.1f} MB at most between saves (goal 300)", peak < 300)


if __name__ == "__main__":
    run_parts(__doc__, mechanical, helper, rate, cores, witnesses, module)
