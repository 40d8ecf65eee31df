"""`mint` on underspecified tasks, with a hidden reference answering: python tests/benchmarks/minting.py [NAME...]"""

import json
import re
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

MODULES = ("datetime", "decimal", "heapq", "itertools", "os", "re", "string")


def main():
    tasks = [task for task in read_tasks() if not sys.argv[1:] or task["id"] in sys.argv[1:]]
    results = [play(task) for task in tasks]
    right, questions = map(sum, zip(*results, strict=True))
    print(f"right {right}/{len(tasks)}, {questions / len(tasks):.2f} questions a task")


def read_tasks():
    for block in Path(__file__).with_name("mint_tasks.txt").read_text(encoding="utf-8").split("\n=== ")[1:]:
        head, *bodies = block.split("--- ")
        title, tests = head.splitlines()
        intent, signature = title.split(" | ", 1)
        sources = {}
        for body in bodies:
            label, code = body.split("\n", 1)
            source = f"{signature}:\n{textwrap.indent(code, '    ')}"
            imports = "".join(f"import {name}\n" for name in MODULES if re.search(rf"\b{name}\.", source))
            sources.setdefault(label, []).append(imports + source)
        name = signature[4:].partition("(")[0]
        yield {"id": name, "intent": intent, "signature": signature, "tests": tests.split("; "), **sources}


def play(task):
    """Whether the minted code agrees with the reference on the hidden tests, and how many questions it took."""
    (reference,), asked = task["reference"], 0
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "project", "subject.py")
        words = ["mint", "--json", "--intent", task["intent"], "--sig", task["signature"], "--out", out]
        for label in sorted({"1", "2"} & task.keys()):
            Path(folder, label).mkdir()
            words += ["--candidates", Path(folder, label)]
            for index, source in enumerate(task[label]):
                Path(folder, label, f"c{index}.py").write_text(source, encoding="utf-8")
        print(task["id"])
        command = [sys.executable, "-m", "probemark", *words]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            for line in process.stdout:
                if question := json.loads(line).get("question"):
                    asked += 1
                    answer = outcome(reference, question["call"], question["setup"])
                    print("  confirm" if question["confirmation"] else "  ask    ", question["call"], *answer.values())
                    print(json.dumps(answer), file=process.stdin, flush=True)
        minted = out.read_text(encoding="utf-8") if out.exists() else ""
    wrong = [call for call in task["tests"] if outcome(minted, call) != outcome(reference, call)]
    print(f"  WRONG on {wrong[0]}" if wrong else "  right", flush=True)
    return not wrong, asked


def outcome(source, call, setup=""):
    names = {}
    try:
        exec(f"{source}\n{setup}", names)
        return {"expect": repr(eval(call, names))}
    except Exception as error:
        return {"raises": type(error).__name__}


if __name__ == "__main__":
    main()
