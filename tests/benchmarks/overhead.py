"""How much longer real test suites take under `capture`, as the whole command's processor time.

    python tests/benchmarks/overhead.py [--only TEXT] [--rounds 3] [--keep FOLDER]

Needs every supported Python and `uv`. Plain and recorded runs take turns, and the quickest of each counts. "First" is a
project's first capture, which also compiles its modules. Both runs must end with the same code and the same counts.
"""

import argparse
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from histories import release

sys.path.insert(0, str(Path(__file__).parents[1]))
from pythons import VERSIONS, python

PYTEST = "-m pytest -q -p no:cacheprovider"
DEBUGGER = "import bdb, sys, pytest; d = bdb.Bdb(); d.user_line = lambda f: d.set_continue(); d.breaks['x'] = [1]; "
DEBUGGER += "sys.exit(d.runcall(pytest.main, ['-q', '-p', 'no:cacheprovider']))"
SQLPARSE, TOOLZ = ("sqlparse", "0.5.0"), ("toolz", "1.0.0")
CASES = [
    *((*library, version, "pytest", PYTEST.split()) for library in (SQLPARSE, TOOLZ) for version in VERSIONS),
    (*SQLPARSE, "3.11", "xdist", [*PYTEST.split(), "-p", "xdist.plugin", "-n", "2"]),
    (*SQLPARSE, "3.11", "coverage", ["-m", "coverage", "run", *PYTEST.split()]),
    (*TOOLZ, "3.11", "debugger", ["-c", DEBUGGER]),
    ("pyflakes", "3.2.0", "3.11", "pytest", PYTEST.split()),
    ("cachetools", "5.5.2", "3.11", "unittest", ["-m", "unittest", "-q"]),
]
os.environ["PYTHONPATH"] = "src"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", default="", help="only the cases whose name holds this text")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder for downloads and environments, so that they are made once")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch:
        kept = (options.keep or Path(scratch)).resolve()
        for package, number, version, way, words in CASES:
            if options.only in (name := f"{package} {version} {way}"):
                folder = shutil.copytree(release(package, number, kept), Path(scratch, name.replace(" ", "-")))
                plain = [environment(version, kept), *words]
                recorded = [sys.executable, "-m", "probemark", "capture", "--", *plain]
                timed(plain, folder)
                rounds = [(timed(plain, folder), timed(recorded, folder)) for _ in range(options.rounds)]
                assert len({outcome for both in rounds for _, outcome in both}) == 1, rounds
                base, best = (min(both[side][0] for both in rounds) for side in (0, 1))
                print(f"{name}: {base:.2f} s, {best / base:.2f} times; first {rounds[0][1][0] / base:.2f}", flush=True)


def environment(version, folder):
    if not (found := folder / f"python{version}/bin/python").exists():
        subprocess.run(["uv", "venv", "-q", "-p", python(version), found.parents[1]], check=True)
        subprocess.run(["uv", "pip", "install", "-q", "-p", found, "pytest", "pytest-xdist", "coverage"], check=True)
    return found


def timed(command, folder):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    counts = re.findall(r"\d+ (?:passed|failed|errors?|warnings?|tests)\b", done.stdout + done.stderr)
    assert counts, done.stdout + done.stderr
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, (done.returncode, *counts)


if __name__ == "__main__":
    main()
