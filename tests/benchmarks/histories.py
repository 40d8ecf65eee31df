"""Runs `verify` on consecutive releases of untyped libraries, each with the tests in its source distribution.

    python tests/benchmarks/histories.py [--only TEXT] [--tools probemark,selfsame] [--budget 3] [--keep FOLDER]

Counted are the functions and methods of both releases whose syntax trees differ, docstrings aside, and which the newer
release's tests call. Every alarm of probemark's is checked in plain Python. `selfsame` must be on PATH, in an
environment that has pytest; it is given the tests' folders to import from, without which it cannot load their values.
"""

import argparse
import ast
import itertools
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from pathlib import Path

RELEASES = {
    "toolz": ["0.10.0", "0.11.1", "0.11.2", "0.12.0", "0.12.1", "1.0.0"],
    "sqlparse": ["0.4.3", "0.4.4", "0.5.0", "0.5.1", "0.5.2", "0.5.3"],
    "funcy": ["1.16", "1.17", "1.18", "2.0"],
    "pyflakes": ["3.0.1", "3.1.0", "3.2.0"],
}
HERE = Path(__file__).resolve().parent
PYTEST = ["-m", "pytest", "-q", "-p", "no:cacheprovider", "--continue-on-collection-errors"]
os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", default="", help="only the pairs whose name holds this text")
    parser.add_argument("--tools", default="probemark")
    parser.add_argument("--budget", default="3")
    parser.add_argument("--keep", type=Path, help="a folder for the downloads, so that they are made once")
    options = parser.parse_args()
    totals = {name: Counter() for name in options.tools.split(",")}
    with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch:
        for package, versions in RELEASES.items():
            for pair in itertools.pairwise(versions):
                if options.only in (name := f"{package} {pair[0]} {pair[1]}"):
                    old, new = (release(package, version, options.keep or Path(scratch)) for version in pair)
                    repository = history(old, new, Path(scratch, name.replace(" ", "-")))
                    wanted = sorted(edited(old, new, package) & called(repository))
                    for tool, total in totals.items() if wanted else ():
                        answers = TOOLS[tool](repository, package, (old, new), wanted, options.budget)
                        total.update(answers)
                        print(f"{name}: {tool}: {dict(Counter(answers))}", flush=True)
    for tool, total in totals.items():
        decided = total["same"] + total["alarm"]
        print(f"{tool}: decided {decided} of {total.total()}: {dict(total)}")


def probemark(repository, package, trees, wanted, budget):
    words = ["verify", "--changed-only", "--json", "--budget", budget, "--", sys.executable, *PYTEST]
    done = subprocess.run([sys.executable, "-m", "probemark", *words], cwd=repository, capture_output=True, text=True)
    results = {f"{item['file']}:{item['target']}": item for item in json.loads(done.stdout)["results"]}
    answers = []
    for target in wanted:
        result = results.get(target, {"verdict": "unverified", "message": "no result"})
        answer = {"same": "same", "unverified": "undecided"}.get(result["verdict"])
        answers.append(answer or ("alarm" if is_reproduced(result, trees) else "false alarm"))
        if answers[-1] != "same":
            print(f"  {target}: {answers[-1]}: {result['message'][:300]}", flush=True)
    for target, result in results.items():
        if target not in wanted and result["verdict"] == "changed" and not is_reproduced(result, trees):
            print(f"  {target}: false alarm, on a target that is not counted: {result['message'][:300]}", flush=True)
    return answers


def is_reproduced(result, trees):
    if result["verdict"] == "signature":
        return len({ast.dump(functions(tree / result["file"])[result["target"]].args) for tree in trees}) == 2

    def replay(tree, given):
        words = [sys.executable, "-B", HERE / "replay.py", tree, result["file"], given["setup"], given["call"]]
        with tempfile.TemporaryDirectory(prefix="benchmark-") as folder:
            return subprocess.run(words, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True).stdout

    differences = result["differences"]
    return bool(differences) and all(replay(trees[0], given) != replay(trees[1], given) for given in differences)


def selfsame(repository, package, trees, wanted, budget):
    program, report = Path(shutil.which("selfsame")), repository.with_name("report.json")
    folders = os.pathsep.join(sorted({str(path.parent) for path in repository.rglob("test_*.py")}))
    words = ["verify", "--base", "HEAD", "--modules", package, "--changed-only", "--no-report", "--json-out", report]
    report.unlink(missing_ok=True)
    command = [program, *words, "--", program.with_name("python"), *PYTEST]
    subprocess.run(command, cwd=repository, env=os.environ | {"PYTHONPATH": folders}, capture_output=True)
    results = json.loads(report.read_text())["results"] if report.exists() else []
    verdicts = {f"{item.get('file')}:{item['function']}": item["verdict"] for item in results}
    meanings = {"equivalent": "same", "divergent": "alarm", "interface-change": "alarm"}
    for target in wanted:
        print(f"  {target}: {verdicts.get(target, 'no result')}", flush=True)
    return [meanings.get(verdicts.get(target), "undecided") for target in wanted]


def release(package, version, folder):
    if not (found := folder / f"{package}-{version}").exists():
        words = ["download", "-q", "--no-deps", "--no-binary", package, "-d", folder, f"{package}=={version}"]
        subprocess.run([sys._base_executable, "-m", "pip", *words], check=True, capture_output=True)
        with tarfile.open(f"{found}.tar.gz") as archive:
            archive.extractall(folder, filter="data")
    return found.resolve()


def history(old, new, folder):
    """The older release is committed, and the newer one is the work tree."""
    git = ["git", "-C", folder, "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    shutil.copytree(old, folder)
    for words in (["init"], ["add", "--all"], ["commit", "-m", "Release"], ["rm", "-r", "."]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    shutil.copytree(new, folder, dirs_exist_ok=True, copy_function=shutil.copy)
    return folder


def edited(old, new, package):
    found = set()
    for path in (new / package).rglob("*.py"):
        file = path.relative_to(new)
        if {"test", "tests"}.isdisjoint(file.parts) and (old / file).exists():
            before, after = functions(old / file), functions(path)
            found |= {
                f"{file}:{name}" for name in before.keys() & after.keys() if code(before[name]) != code(after[name])
            }
    return found


def functions(path):
    found, pending = {}, [("", node) for node in ast.parse(path.read_bytes()).body]
    for owner, node in pending:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            found[owner + node.name] = node
        else:
            inside = f"{owner}{node.name}." if isinstance(node, ast.ClassDef) else owner
            pending += [(inside, child) for child in ast.iter_child_nodes(node) if isinstance(child, ast.stmt)]
    return found


def code(node):
    body = node.body[ast.get_docstring(node) is not None :]
    return [ast.unparse(part) for part in (*node.decorator_list, node.args, *body)]


def called(repository):
    listing = repository.with_name("called.json")
    environment = os.environ | {"CALLED": str(listing), "PYTHONPATH": str(HERE)}
    subprocess.run([sys.executable, *PYTEST, "-p", "called"], cwd=repository, env=environment, capture_output=True)
    return set(json.loads(listing.read_text()))


TOOLS = {"probemark": probemark, "selfsame": selfsame}

if __name__ == "__main__":
    main()
