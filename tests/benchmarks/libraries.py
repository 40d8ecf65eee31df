"""Judges mutants and refactors of functions drawn at random from real libraries, beside other tools.

    python tests/benchmarks/libraries.py [--each 8] [--peers] [--only TEXT] [--seed 1]

`--peers` needs `bisim` and `crosshair` on PATH. A mutant may happen to behave like the original, so no tool can catch
them all; each of probemark's catches is replayed in plain Python. A refactor never changes behavior.
"""

import argparse
import ast
import difflib
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from rewrites import FUNCTIONS, mutant, refactor, spliced

# Requirement, and the package that it installs.
LIBRARIES = {
    "pathspec==0.12.1": "pathspec",
    "sortedcontainers==2.4.0": "sortedcontainers",
    "natsort==8.4.0": "natsort",
    "h11==0.16.0": "h11",
    "textdistance==4.6.3": "textdistance",
    "rfc3986==2.0.0": "rfc3986",
}
PYTHON = getattr(sys, "_base_executable", sys.executable)
SECONDS = 3
PATIENCE = 40
REPLAY = Path(__file__).with_name("replay.py")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--each", type=int, default=8, help="mutants, and refactors, for each library")
    parser.add_argument("--peers", action="store_true")
    parser.add_argument("--only", default="", help="only the edits whose name holds this text")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    tools = {"probemark": probemark, **({"bisim": bisim, "crosshair": crosshair} if options.peers else {})}
    if missing := [name for name in tools if not shutil.which(name)]:
        sys.exit(f"Put {' and '.join(missing)} on PATH first.")
    counts = {name: Counter() for name in tools}
    for requirement, package in LIBRARIES.items():
        with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch:
            old, new = Path(scratch, "old"), Path(scratch, "new")
            subprocess.run(
                [PYTHON, "-m", "pip", "install", "-q", "--no-compile", "--target", old, requirement],
                check=True,
                capture_output=True,
            )
            shutil.copytree(old, new)
            for kind, file, target, text in draw_edits(old, package, options.each, random.Random(options.seed)):
                if options.only in f"{kind} {file}:{target}":
                    (new / file).write_text(text, encoding="utf-8")
                    for name, tool in tools.items():
                        answer, detail = tool(old, new, file, target)
                        counts[name][kind, answer] += 1
                        if name == "probemark" and answer != {"mutant": "changed", "refactor": "same"}[kind]:
                            print(f"{kind} {file}:{target}: {answer}: {detail}", flush=True)
                            print(*changed_lines(old / file, new / file), sep="\n")
                    shutil.copyfile(old / file, new / file)
    print_table(counts)


def draw_edits(root, package, each, rng):
    found = []
    for path in sorted((root / package).rglob("*.py")):
        if "tests" not in path.parts and not path.name.startswith(("__main__", "cli")):
            source = path.read_text(encoding="utf-8")
            body = ast.parse(source).body
            scopes = [("", body), *((f"{node.name}.", node.body) for node in body if isinstance(node, ast.ClassDef))]
            functions = [
                (prefix + node.name, node) for prefix, nodes in scopes for node in nodes if isinstance(node, FUNCTIONS)
            ]
            found += [(str(path.relative_to(root)), source, *item) for item in dict(functions).items()]
    for rewrite in (mutant, refactor):
        rng.shuffle(found)
        edits = ((file, source, target, node, rewrite(node, rng)) for file, source, target, node in found)
        for _, (file, source, target, node, edited) in zip(
            range(each), (item for item in edits if item[-1]), strict=False
        ):
            yield rewrite.__name__, file, target, spliced(source, node, edited)


def changed_lines(old, new):
    texts = (ast.unparse(ast.parse(path.read_bytes())).splitlines() for path in (old, new))
    return [f"    {line[0]} {line[1:].strip()[:150]}" for line in list(difflib.unified_diff(*texts, n=0))[3:5]]


def probemark(old, new, file, target):
    pair = [f"{root / file}:{target}" for root in (old, new)]
    _, output = run(["probemark", "diff", *pair, "--json", "--python", PYTHON, "--budget", str(SECONDS)], old.parent)
    result = json.loads(output or "{}")
    verdict = result.get("verdict")
    if verdict == "changed" and (first := result["differences"][0])["aspect"] not in ("aliasing", "effects"):
        before, after = (
            run([PYTHON, "-B", REPLAY, root, file, first["setup"], first["call"]], old.parent) for root in (old, new)
        )
        verdict = verdict if before != after else "not replayed"
    return verdict if verdict in ("changed", "same", "not replayed") else "undecided", result.get("message", output)


def bisim(old, new, file, target):
    code, output = run(["bisim", "diff", f"{old / file}:{target}", f"{new / file}:{target}"], old.parent, new)
    return {0: "same", 1: "changed"}.get(code, "undecided"), output


def crosshair(old, new, file, target):
    """It needs both versions in one process, so the edited module sits beside the original under another name."""
    twin = (old / file).with_name("edited_twin.py")
    shutil.copyfile(new / file, twin)
    module = file.removesuffix(".py").replace("/", ".")
    names = [
        f"{name}.{target}" for name in (module.removesuffix(".__init__"), f"{module.rpartition('.')[0]}.{twin.stem}")
    ]
    code, output = run(["crosshair", "diffbehavior", "--per_condition_timeout", str(SECONDS), *names], old.parent, old)
    twin.unlink()
    return "changed" if code == 1 and "Given:" in output else "same" if code == 0 else "undecided", output


def run(command, scratch, python_path=None):
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        environment = os.environ | {
            "TMPDIR": folder,
            "PYTHONHASHSEED": "0",
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONPATH": str(python_path or ""),
        }
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(
            command, cwd=folder, env=environment, text=True, start_new_session=True, **pipes
        ) as process:
            try:
                output = process.communicate(timeout=PATIENCE)[0]
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                return None, ""
            return process.returncode, output


def print_table(counts):
    columns = [
        (kind, answer) for kind in ("mutant", "refactor") for answer in ("changed", "same", "undecided", "not replayed")
    ]
    print("| tool |", " | ".join(f"{kind}s {answer}" for kind, answer in columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    for name, count in counts.items():
        print(f"| {name} |", " | ".join(str(count[column]) for column in columns), "|")


if __name__ == "__main__":
    main()
