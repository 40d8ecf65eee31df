"""The worker's own tracing, with coverage.py as the oracle: it measures a plain run of the reported examples."""

import json
import subprocess
import sys

import pytest

from harness import source
from pythons import VERSIONS, python

# `never` is false for every input, which neither the compiler nor the search can know.
NEVER = "def never(n): return str(n) == ''\n"
SOURCES = {
    "branches": """
        def f(n: int):
            '''A docstring is no statement.'''
            if n < 0:
                sign = -1
            elif never(n):
                sign = 0
            else:
                sign = 1
            return sign
    """,
    "continue": """
        def f(xs: list[int]):
            kept = []
            for x in xs:
                if x < 0 or x > 99:
                    continue
                if never(x):
                    break
                kept.append(x)
            else:
                kept.append(0)
            return kept
    """,
    "try": """
        def f(n: int):
            try:
                share = 10 // n
            except ZeroDivisionError:
                share = 0
            except OSError:
                raise
            else:
                share += 1
            finally:
                n = 0
            return share
    """,
    "statements over several lines": """
        def f(n: int):
            if never(
                n
            ):
                return [
                    n,
                ]
            a = 1; b = 2
            return (a +
                    b)
    """,
    "nested and declared": """
        def f(n: int):
            global LAST
            def unused():
                return 0
            def used():
                return n
            while never(n):
                pass
            return used()
    """,
    "generator": """
        def f(n: int):
            yield n
            if never(n):
                yield 0
            yield -n
    """,
    "excluded": """
        def f(n: int):
            if never(n):  # pragma: no cover
                return 0
            return n
    """,
}


def measured(repo, examples):
    calls = "".join(f"{example['setup']}\nrun(lambda: {example['call']})\n" for example in examples)
    runner = "from mod import *\ndef run(call):\n    try: list(call())\n    except Exception: pass\n"
    repo.write({"examples.py": runner + calls})
    for words in (["run", "--branch", "--include=mod.py", "examples.py"], ["json"]):
        subprocess.run([sys.executable, "-m", "coverage", *words], check=True, capture_output=True)
    functions = json.loads((repo.root / "coverage.json").read_text())["files"]["mod.py"]["functions"]
    return [found for name, found in functions.items() if name.partition(".")[0] == "f"]


def agrees_with_the_oracle(repo, kind):
    found = repo.hash(NEVER + source(SOURCES[kind]), budget=0.3)
    parts = measured(repo, found["examples"])
    totals = {
        "lines": "num_statements",
        "lines_reached": "covered_lines",
        "branches": "num_branches",
        "branches_reached": "covered_branches",
    }
    expected = {ours: sum(part["summary"][theirs] for part in parts) for ours, theirs in totals.items()}
    expected["unreached_lines"] = sorted(line for part in parts for line in part["missing_lines"])
    assert found["coverage"] == expected


@pytest.mark.parametrize("kind", SOURCES)
def test_lines_and_branches(repo, kind):
    agrees_with_the_oracle(repo, kind)


@pytest.mark.pythons
@pytest.mark.parametrize("version", VERSIONS)
def test_a_continue_that_ran_is_seen_in_every_python(repo, version):
    repo.python = python(version)
    agrees_with_the_oracle(repo, "continue")


def test_the_projects_own_exclusions(repo):
    repo.write({"pyproject.toml": "[tool.coverage.report]\nexclude_also = ['elif never']"})
    agrees_with_the_oracle(repo, "branches")


@pytest.mark.parametrize("plugin", ["marking_plugin", "missing_plugin"])
def test_a_plugin_of_coverage_is_never_imported(repo, tmp_path, monkeypatch, plugin):
    marker = tmp_path / "imported"
    marking = f"open({str(marker)!r}, 'w').close()\ndef coverage_init(registry, options): pass"
    repo.write(
        {"marking_plugin.py": marking, ".coveragerc": f"[run]\nplugins = {plugin}\n[report]\nexclude_also = Rare"}
    )
    monkeypatch.syspath_prepend(repo.root)
    found = repo.hash("def f(n: int):\n    if hash(str(n)) == 12345:  # Rare\n        return 1\n    return 0")
    assert found["coverage"]["unreached_lines"] == []
    assert not marker.exists()


def test_exclusions_in_coveragerc_toml_count(repo):
    text = "def f(n: int):\n    if hash(str(n)) == 12345:  # Rare\n        return 1\n    return 0"
    assert repo.hash(text)["coverage"]["unreached_lines"] == [3]
    repo.write({".coveragerc.toml": "[report]\nexclude_also = ['Rare']"})
    assert repo.hash(text)["coverage"]["unreached_lines"] == []


@pytest.mark.parametrize("settings", [b"[report]\nexclude_also = (?i)rare", b"[report]\n# \xff\n", b"[run]\ndebug = x"])
def test_settings_that_coverage_cannot_use_stop_nothing(repo, settings):
    repo.write({".coveragerc": settings})
    assert repo.hash("def f(n: int): return n")["address"]
