"""Compares `prove` with congruent and CrossHair, pair by pair in one run.

python tests/benchmarks/provers.py PEERS_BIN [--every N]    the pairs of tests/prove/prove_pairs.py
python tests/benchmarks/provers.py PEERS_BIN --beyond       floats, patterns, dicts and dataclasses

PEERS_BIN is the `bin` folder of an environment with congruent-eq 0.0.2 and crosshair-tool 0.0.117.
The peers run these model-written pairs outside any sandbox, so give them no other code.
"""

import argparse
import ast
import json
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parents[1]), str(Path(__file__).parents[1] / "prove")]

from prove_pairs import EQUIVALENT, NEEDLES  # noqa: E402

from harness import versions  # noqa: E402

PATIENCE = 90
PEER_SECONDS = 3  # CrossHair counts processor time.
POINT = "from dataclasses import dataclass\n@dataclass\nclass P:\n    x: int\n    y: int\n"
BEYOND_EQUIVALENT = {
    "float-double": "def f(x: float) -> float: return «x * 2→x + x»",
    "float-guard": "def f(x: float) -> float: return «x if x > 0 else 0.0→0.0 if not x > 0 else x»",
    "pattern-class": "import re\ndef f(s: str) -> bool: return bool(re.fullmatch(«'[0-9][0-9]'→'[0-9]{2}'», s))",
    "pattern-prefix": "import re\ndef f(s: str) -> bool: return «re.match('ab', s) is not None→s.startswith('ab')»",
    "dict-get": "def f(d: dict[str, int], k: str) -> int: return «d[k] if k in d else 0→d.get(k, 0)»",
    "dict-sum": "def f(d: dict[int, int]) -> int: return «sum(d.values())→sum(d[k] for k in d)»",
    "dataclass-sum": POINT + "def f(p: P) -> int: return «abs(p.x) + abs(p.y)→max(abs(p.x + p.y), abs(p.x - p.y))»",
    "dataclass-move": POINT + "def f(p: P, n: int): return «P(p.x + n, p.y).x→n + p.x»",
}
BEYOND_NEEDLES = {
    "float-line": "def f(x: float) -> bool: return x * 3.0 + 17.5 «<→<=» 21020.5",
    "float-band": "def f(x: float, y: float) -> bool: return «7001.25 < x - 2 * y < 7001.5 and y > 90→False»",
    "pattern-length": "import re\ndef f(s: str) -> bool: return bool(re.fullmatch('q[x-z]{«2,5→2,6»}#', s))",
    "pattern-and-sum": "import re\ndef f(s: str): return «bool(re.fullmatch('[a-z]{2}', s)) and ord(s[0]) * 7 + ord(s[1]) == 901→False»",  # noqa: E501
    "dict-value": "def f(d: dict[str, int]) -> bool: return «d.get('k', 0) * 7 - d.get('j', 0) == 49008 and len(d) == 2→False»",  # noqa: E501
    "dict-key": "def f(d: dict[int, int], k: int) -> bool: return «d.get(3 * k + 7001) == k * 5 - 9000→False»",
    "dataclass-line": POINT + "def f(p: P) -> bool: return «p.x * 7 - p.y * 3 == 49013 and p.y > 900→False»",
    "dataclass-rest": POINT + "def f(p: P) -> bool: return «p.x % 1009 == 417 and p.x % 997 == 23→False»",
}
# CrossHair as a library: only CONFIRMED is a proof.
LIBRARY = """
import sys
from crosshair.core_and_libs import analyze_function, run_checkables
from crosshair.options import AnalysisOptionSet
import both
options = AnalysisOptionSet(per_condition_timeout=float(sys.argv[1]), report_all=True)
print(*(message.state.name for message in run_checkables(analyze_function(both.agree, options))))
"""
BOTH = """
{old}
old = f
{new}
def outcome(function, *given):
    try:
        value = function(*given)
    except Exception as error:
        return type(error)
    return isinstance(value, bool), value if value == value else "nan"
def agree({parameters}) -> bool:
    '''post: _'''
    return outcome(old, {names}) == outcome(f, {names})
"""


def output(folder, *words):
    try:
        done = subprocess.run(list(map(str, words)), cwd=folder, capture_output=True, text=True, timeout=PATIENCE)
    except subprocess.TimeoutExpired:
        return ""
    return done.stdout + done.stderr


def probemark(folder, _):
    words = ("prove", "old.py:f", "new.py:f", "--json", "--budget", 1)
    verdict = json.loads(output(folder, sys.executable, "-m", "probemark", *words) or "{}").get("verdict")
    return {"same": "proved", "changed": "differs"}.get(verdict)


def congruent(folder, peers):
    said = output(folder, peers / "congruent", "old.py:f", "new.py:f", "--timeout", 25).lstrip()
    return "proved" if said.startswith("EQUIVALENT") else "differs" if said.startswith("COUNTEREXAMPLE") else None


def diffbehavior(folder, peers):
    said = output(
        folder, peers / "crosshair", "diffbehavior", "old.f", "new.f", "--per_condition_timeout", PEER_SECONDS
    )
    return "differs" if "Given:" in said else "proved" if "All paths exhausted" in said else None


def crosshair_library(folder, peers):
    old, new = ((folder / name).read_text() for name in ("old.py", "new.py"))
    head = ast.parse(new).body[-1]
    names = ", ".join(item.arg for item in head.args.args)
    text = BOTH.format(old=old, new=ast.unparse(head), parameters=ast.unparse(head.args), names=names)
    (folder / "both.py").write_text(text)
    said = output(folder, peers / "python", "-c", LIBRARY, PEER_SECONDS)
    return "proved" if "CONFIRMED" in said else "differs" if "POST_FAIL" in said else None


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("peers", type=lambda text: Path(text).absolute())
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--beyond", action="store_true")
    given = parser.parse_args()
    tools = [probemark, crosshair_library] if given.beyond else [probemark, congruent, diffbehavior]
    sets = (BEYOND_EQUIVALENT, BEYOND_NEEDLES) if given.beyond else (EQUIVALENT, NEEDLES)
    tallies = {tool: Counter() for tool in tools}
    for right, pairs in zip(("proved", "differs"), sets, strict=True):
        for name, marked in list(pairs.items())[:: given.every]:
            with tempfile.TemporaryDirectory() as folder:
                for file, text in zip(("old.py", "new.py"), versions(marked), strict=True):
                    Path(folder, file).write_text(text)
                said = {}
                for tool, tally in tallies.items():
                    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
                    said[tool.__name__] = found = tool(Path(folder), given.peers)
                    tally[f"{found or 'undecided'} where {right} is right"] += 1
                    tally["seconds"] += sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
            print(name, said, flush=True)
    for tool, tally in tallies.items():
        print(tool.__name__, dict(tally))


if __name__ == "__main__":
    main()
