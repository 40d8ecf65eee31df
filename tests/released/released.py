"""Opens the files that commit 926eb91 wrote, and holds today's answers to the ones that it gave."""

import json
import os
import subprocess
import sys
from pathlib import Path

from harness import UNTIL_FOUND, versions

DATA = Path(__file__).with_name("data")
# Programs branch on the values of these fields. Of any other, only the type is held.
EXACT = {
    *("verdict", "reason", "aspect", "status", "target", "line", "holds", "exit_code", "severity", "settled"),
    *("rule", "policy", "kind", "ruleId", "startLine", "complete", "written", "added", "trusted", "ok"),
}
TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}


def stored(name):
    return json.loads((DATA / name).read_bytes())


def unpack(name, folder, edited=False):
    """Copies a folder of data. `dot-x` becomes `.x`, and `x.txt` becomes `x`, with one side of each `«old→new»`."""
    paths = [path for path in (DATA / name).rglob("*") if path.is_file()]
    assert paths, name
    for path in paths:
        place, content = folder / path.relative_to(DATA / name).as_posix().replace("dot-", "."), path.read_bytes()
        if path.suffix == ".txt":
            place, text = place.with_suffix(""), content.decode()
            content = (versions(text)[edited] if "«" in text else text).encode()
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_bytes(content)


def facts(value, path="$", key=""):
    """What a program can rely on in a JSON document, as lines such as `$.results[].line is number`."""
    found = {f"{path} exists"} if value is None else {f"{path} exists", f"{path} is {TYPES[type(value)]}"}
    if isinstance(value, dict):
        return found.union(*(facts(part, f"{path}.{name}", name) for name, part in value.items()))
    if isinstance(value, list):
        return found.union(*(facts(part, f"{path}[]", key) for part in value))
    return found | {f"{path} = {json.dumps(value)}"} if key in EXACT and value is not None else found


def as_released(name, document):
    """The document says all that the released one did, and may say more."""
    missing = set(stored("answers.json")[name]) - facts(document)
    assert not missing, f"{name} lost {sorted(missing)}: {document}"
    return document


def answer(repo, name, code, *words, budget=UNTIL_FOUND):
    """Runs a command with `--json`, and expects this exit code and the released fields."""
    done = repo.judge(*words, budget=budget)
    assert done.code == code, done
    return as_released(name, done.json)


def spawned(*words, typed=""):
    """For the commands that read standard input or hand standard output to a child."""
    command = [sys.executable, "-m", "probemark", *map(str, words)]
    return subprocess.run(command, input=typed, capture_output=True, text=True, timeout=120)


def commit_again(repo):
    """Commits the work tree with a fixed author and date, so that the commit has the same id everywhere."""
    who = {"NAME": "test", "EMAIL": "test@example.invalid", "DATE": "2020-01-01T00:00:00Z"}
    fixed = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in who.items()}
    repo.git("init", "--initial-branch=main", "--template=", "--object-format=sha1")
    repo.git("add", "--all")
    subprocess.run(["git", "commit", "--quiet", "--message", "Edit"], cwd=repo.root, env=os.environ | fixed, check=True)
