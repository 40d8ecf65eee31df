"""Plants crashes and wrong constants in real library functions, and has them explained and repaired.

    python tests/benchmarks/repairs.py [--seed 1] [--faults 40] [--part 1/1] [--only TEXT] [--budget 0.5]

docs/figures.md says what probemark is given, and how its answers are checked in plain Python.
"""

import argparse
import ast
import contextlib
import io
import itertools
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from libraries import PYTHON
from planting import crashes, planted, variations, wrong_constants
from rewrites import FUNCTIONS

from probemark.cli.main import main as command_line

LIBRARIES = {
    "python-stdnum==2.1": "stdnum",
    "boltons==25.0.0": "boltons",
    "more-itertools==10.7.0": "more_itertools",
    "humanize==4.12.3": "humanize",
    "toolz==1.0.0": "toolz",
    "tabulate==0.9.0": "tabulate",
    "inflection==0.5.1": "inflection",
}
PLAIN = Path(__file__).with_name("recorded_calls.py")
GIT = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid", "-c", "commit.gpgsign=false"]
VIOLATED, HOLDING = 2, 3
TRIES_PER_FUNCTION = 3


@dataclass
class Fault:
    kind: str
    how: str
    root: Path
    file: str
    name: str
    line: int
    original: str
    faulty: str
    calls: list  # With the outcomes of each in the two versions.
    right: list
    wrong: list
    exposing: list  # Indexes of calls.

    @property
    def target(self):
        return f"{self.file}:{self.name}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=int, default=40)
    parser.add_argument("--part", default="1/1", help="I/N: every Nth fault, from the Ith")
    parser.add_argument("--only", default="", help="only the faults whose name holds this text")
    parser.add_argument("--budget", default="0.5")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the libraries and the drawn faults between runs")
    options = parser.parse_args()
    first, step = map(int, options.part.split("/"))
    counts = Counter()
    with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch:
        for fault in faults_in((options.keep or Path(scratch)).resolve(), options.seed, options.faults)[
            first - 1 :: step
        ]:
            if options.only in f"{fault.kind} {fault.target}":
                marks, notes = measure(fault, options.budget)
                counts.update((fault.kind, mark) for mark in ("planted", *marks))
                print(f"{fault.kind} ({fault.how}) {fault.target}:{fault.line}: {', '.join(marks)}", flush=True)
                print(*(f"    {note[:400]}\n" for note in notes), sep="", end="")
    print("| | crashes | wrong constants | all |\n|---|---|---|---|")
    measures = ("offered", "repaired", "as the original", "breaks an input")
    for mark in ("planted", "explained", *(f"{way}: {item}" for way in ("baseline", "alone") for item in measures)):
        row = [counts[kind, mark] for kind in ("crash", "constant")]
        print(f"| {mark} | {row[0]} | {row[1]} | {sum(row)} |")


def faults_in(folder, seed, count):
    drawn = folder / f"faults-{seed}-{count}.json"
    if not drawn.exists():
        recorded = {package: install(folder / package, requirement) for requirement, package in LIBRARIES.items()}
        rng, found = random.Random(seed), []
        for kind in ("crash", "constant"):
            draws = [draw(folder / package, kind, calls, rng) for package, calls in recorded.items()]
            found.append(list(itertools.islice(in_turn(draws), count // 2)))
        drawn.write_text(json.dumps([vars(fault) for pair in zip(*found, strict=True) for fault in pair], default=str))
    return [Fault(**item | {"root": Path(item["root"])}) for item in json.loads(drawn.read_text())]


def in_turn(iterators):
    while iterators:
        iterator = iterators.pop(0)
        if found := next(iterator, None):
            yield found
            iterators.append(iterator)


def install(root, requirement):
    """Returns the calls that the examples in its docstrings make."""
    if not root.exists():
        pip = [PYTHON, "-m", "pip", "install", "-q", "--no-compile", "--no-deps", "--target", root, requirement]
        subprocess.run(pip, check=True, capture_output=True)
        (root / "pyproject.toml").touch()
        for words in (["init"], ["add", "--all"], ["commit", "--message", "As released"]):
            subprocess.run([*GIT, *words], cwd=root, check=True, capture_output=True)
    return plain("record", root, root.name)


def draw(root, kind, recorded, rng):
    """One fault a function, of those that at least one call exposes."""
    for target in rng.sample(sorted(recorded), len(recorded)):
        file, name = target.split(":")
        source = (root / file).read_text(encoding="utf-8")
        nodes = [node for node in ast.parse(source).body if isinstance(node, FUNCTIONS) and node.name == name]
        edits = list((crashes if kind == "crash" else wrong_constants)(nodes[-1], rng)) if nodes else []
        calls = variations(recorded[target], rng) if edits else []
        right = outcomes(root, file, source, calls) if edits else []
        if not edits or shown(right) != shown(outcomes(root, file, source, calls)):  # It draws random numbers.
            continue
        for how, node, new in rng.sample(edits, min(len(edits), TRIES_PER_FUNCTION)):
            faulty = planted(source, node, new)
            wrong = outcomes(root, file, faulty, calls) if is_python(faulty) else right
            exposing = [index for index, pair in enumerate(zip(right, wrong, strict=True)) if exposes(kind, *pair)]
            if exposing:
                yield Fault(kind, how, root, file, name, node.lineno, source, faulty, calls, right, wrong, exposing)
                break


def exposes(kind, right, wrong):
    if kind == "crash":
        return works(right) and not works(wrong) and wrong["line"] and wrong["error"] != right.get("error")
    return works(right) and works(wrong) and right["shown"] != wrong["shown"] and can_be_pinned(right)


def can_be_pinned(outcome):
    try:
        return "error" in outcome or repr(ast.literal_eval(outcome["shown"])) == outcome["shown"]
    except (SyntaxError, ValueError):
        return False


def works(outcome):
    return "error" not in outcome or outcome["on_purpose"]


def measure(fault, budget):
    """In a copy of the library: first with the original as its baseline, then with no history."""
    with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch:
        root = Path(scratch).resolve() / "project"
        shutil.copytree(fault.root, root)
        (root / fault.file).write_text(fault.faulty, encoding="utf-8")

        def probemark(*words, stdin=""):
            sys.stdin = io.TextIOWrapper(io.BytesIO(stdin.encode()))
            with contextlib.chdir(root), contextlib.redirect_stdout(io.StringIO()) as output:
                command_line([*words, "--json", "--python", PYTHON, "--budget", budget])
            return json.loads(output.getvalue())

        rng = random.Random(fault.target)
        told = rng.sample(fault.exposing, min(len(fault.exposing), 1 if fault.kind == "crash" else VIOLATED))
        crash, flags = fault.wrong[told[0]], []
        if fault.kind == "crash":
            lines = map(int, re.findall(rf", line (\d+), in {fault.name}\n", crash["traceback"]))
            flags = ["--raises", crash["error"], "--line", str([*lines][-1])]
        else:
            alike = [index for index in agreeing(fault) if can_be_pinned(fault.right[index])]
            for index in (*told, *rng.sample(alike, min(len(alike), HOLDING))):
                right = fault.right[index]
                expected = f"--raises={right['error']}" if "error" in right else f"--expect={right['shown']}"
                probemark("witness", "add", fault.target, "--call", fault.calls[index], expected)
        answers = {"baseline": probemark("repair", fault.target, *flags)}
        shutil.rmtree(root / ".git")
        answers["alone"] = probemark("repair", fault.target, *flags)
        found = probemark("explain", stdin=crash["traceback"]) if flags else probemark("explain", fault.target)
        marks = ["explained"] * is_explained(fault, root, crash, found.get("causes", []))
        notes = [f"not explained: {found.get('message') or found.get('error')}"] * (not marks)
        for way, answer in answers.items():
            earned = judge_repair(fault, root, told, answer["source"]) if answer.get("edits") else []
            marks += (f"{way}: {mark}" for mark in earned)
            said = [*(edit["why"] for edit in answer.get("edits", ())), answer.get("message") or answer["error"]]
            notes += [f"{way}: {' '.join(said)}"] * ("as the original" not in earned)
        return marks, notes


def is_explained(fault, root, crash, causes):
    """A crash: a reported input raises the same on the same line, and the original does not. A constant: its line."""
    if not causes or fault.kind == "constant":
        return bool(causes) and fault.line in causes[0]["suspects"]
    given = [(cause["setup"], cause["call"]) for cause in causes]
    wrong, right = (outcomes(root, fault.file, source, given) for source in (fault.faulty, fault.original))
    return any(
        (now.get("error"), now.get("line")) == (crash["error"], crash["line"]) and before["shown"] != now["shown"]
        for now, before in zip(wrong, right, strict=True)
    )


def judge_repair(fault, root, told, source):
    after = outcomes(root, fault.file, source, fault.calls)
    is_right = [ours["shown"] == right["shown"] for ours, right in zip(after, fault.right, strict=True)]
    breaks = not all(is_right[index] for index in agreeing(fault))
    is_gone = all(works(after[index]) if fault.kind == "crash" else is_right[index] for index in told)
    is_original = all(same for same, right in zip(is_right, fault.right, strict=True) if works(right))
    earned = {"offered": True, "repaired": is_gone and not breaks, "as the original": is_original}
    return [mark for mark, is_earned in (earned | {"breaks an input": breaks}).items() if is_earned]


def agreeing(fault):
    """The calls that worked in spite of the fault."""
    pairs = enumerate(zip(fault.right, fault.wrong, strict=True))
    return [index for index, (right, wrong) in pairs if works(right) and right["shown"] == wrong["shown"]]


def outcomes(root, file, source, calls):
    path = root / file
    before = path.read_bytes()
    path.write_text(source, encoding="utf-8")
    try:
        return plain("run", root, file, json.dumps([("", call) if isinstance(call, str) else call for call in calls]))
    finally:
        path.write_bytes(before)


def plain(action, root, subject, stdin=""):
    with tempfile.TemporaryDirectory(prefix="benchmark-") as folder:
        environment = os.environ | {"PYTHONHASHSEED": "0", "TMPDIR": folder}
        command = [PYTHON, "-B", PLAIN, action, root, subject]
        done = subprocess.run(
            command, cwd=folder, env=environment, input=stdin, capture_output=True, text=True, check=True
        )
    return json.loads(done.stdout.splitlines()[-1])


def shown(found):
    return [outcome["shown"] for outcome in found]


def is_python(source):
    try:
        return bool(compile(source, "", "exec"))
    except SyntaxError:
        return False


if __name__ == "__main__":
    main()
