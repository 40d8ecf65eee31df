"""Times `check` on a project's own commits, beside the time that the project takes to start.

usage: applications.py CLONE START_COMMAND [COMMIT...]

CLONE is a scratch clone with its environment in `.venv`: commits are checked out in it. START_COMMAND is run there.
Without commits, it takes the last 12 that change up to 50 lines of Python outside the tests.
"""

import collections
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from stopwatch import PROBEMARK, compile_probemark, timed, verdict

COMMITS, MOST_LINES, GOAL = 12, 50, 5


def git(clone, *words):
    return timed(["git", *words], clone)[1]


def small_commits(clone):
    for commit in git(clone, "rev-list", "--no-merges", "origin/HEAD").split():
        rows = (line.split("\t") for line in git(clone, "show", "--numstat", "--format=", commit).splitlines())
        code = [row for row in rows if row[2].endswith(".py") and "test" not in row[2]]
        if 0 < sum(int(added) + int(removed) for added, removed, _ in code) <= MOST_LINES:
            yield commit[:8]


def time_check(clone, commit):
    """Seconds and results of a check that finds nothing in its cache."""
    with tempfile.TemporaryDirectory() as cache:
        command = [*PROBEMARK, "check", "--json", "--base", f"{commit}~1"]
        began = time.perf_counter()
        done = subprocess.run(command, cwd=clone, capture_output=True, env=os.environ | {"XDG_CACHE_HOME": cache})
        return time.perf_counter() - began, json.loads(done.stdout)["results"]


def main(clone, start_command, *commits):
    compile_probemark()
    ratios, verdicts = [], collections.Counter()
    for commit, _ in zip(commits or small_commits(clone), range(COMMITS), strict=False):
        git(clone, "checkout", "--quiet", commit)
        if subprocess.run(shlex.split(start_command), cwd=clone, capture_output=True).returncode:
            print(f"{commit}: left out, since it does not start in this environment", flush=True)
            continue
        start = statistics.median(timed(shlex.split(start_command), clone)[0] for _ in range(3))
        seconds, results = time_check(clone, commit)
        edited = collections.Counter(result["verdict"] for result in results if not result.get("cause"))
        ratios.append(seconds / start)
        verdicts += edited
        line = f"{commit}: start {start:.2f} s, check {seconds:.1f} s: {ratios[-1]:.1f} times"
        print(f"{line}; {len(results)} results, of which without a cause: {dict(edited)}", flush=True)
    median = statistics.median(ratios)
    return verdict(f"{Path(clone).name}: median {median:.2f} times (goal {GOAL}); {dict(verdicts)}", median <= GOAL)


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]) if sys.argv[2:] else __doc__)
