"""The hook, the formats for CI systems, and shards."""

import json
import subprocess

import pytest
from markdown_it import MarkdownIt

from harness import run, verdicts

DOUBLE = "def double(n: int) -> int:\n    return {}\n"
MARKUP = "`<b>@all</b>` [x](y) {0} %0A ::error::\\n"


def test_the_hook_judges_what_is_staged_after_the_users_own(repo):
    repo.write({"mod.py": DOUBLE.format("n * 2")})
    repo.judge("witness", "add", "mod.py:double", "--call", "double(2)", "--run")
    repo.commit({})
    own = b'#!/bin/sh\necho ran >> "$(dirname "$0")/log"\ntest ! -e refuse\n'
    repo.write({".git/hooks/pre-commit": own})
    hook = repo.root / ".git/hooks/pre-commit"
    hook.chmod(0o755)
    assert [run("install-hook").code for _ in range(2)] == [0, 0]

    repo.write({"mod.py": DOUBLE.format("n * 3")})
    repo.git("add", "mod.py")
    repo.write({"mod.py": DOUBLE.format("n * 2")})
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        repo.git("commit", "--message", "Triple")
    assert "double(2) should be 4, but is 6" in refusal.value.stderr
    repo.write({"mod.py": DOUBLE.format("n * n")})
    repo.git("commit", "--all", "--message", "Square")  # Changed, but the witness holds.
    repo.write({"refuse": ""})
    with pytest.raises(subprocess.CalledProcessError):
        repo.git("commit", "--allow-empty", "--message", "Nothing")
    assert hook.with_name("log").read_text() == "ran\n" * 3

    assert run("install-hook", "--remove").code == 0
    assert hook.read_bytes() == own
    assert "is not probemark's hook" in run("install-hook", "--remove").err


def test_a_hook_managers_file_is_left_alone(repo):
    repo.commit({".husky/_/pre-commit": '. "$(dirname "$0")/h"'})
    repo.git("config", "core.hooksPath", ".husky/_")
    assert "Add the line `probemark check --staged" in run("install-hook").err
    assert repo.git("status", "--porcelain") == ""


def test_text_from_the_code_stays_text_in_every_format(repo, tmp_path):
    repo.edit({"a, é.py": f"def f():\n    return «''→'{MARKUP}'»\n"})
    story = f"f() was '', now '{MARKUP}'"

    def report(*words):
        return run("check", "--python", repo.python, "--search-calls", 2000, "--format", *words)

    done = report("github", "--summary", tmp_path / "summary.md")
    assert (done.code, done.out) == (
        1,
        f"::error file=a%2C é.py,line=1,title=f%3A changed::{story.replace('%', '%25')}\n",
    )
    markdown = report("markdown").out
    assert markdown == (tmp_path / "summary.md").read_text()
    inline = [child for token in MarkdownIt().parse(markdown) for child in token.children or ()]
    assert story in [token.content for token in inline if token.type == "code_inline"]
    assert not {"html_inline", "link_open"} & {token.type for token in inline}
    done = report("sarif", "--fail-on", "witness")
    [result] = json.loads(done.out)["runs"][0]["results"]
    assert (done.code, result["ruleId"], result["level"]) == (0, "changed", "warning")
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "a%2C%20%C3%A9.py"
    assert "\\[x\\](y) {{0}}" in result["message"]["text"]
    assert run("check", "--json", "--format", "sarif").code == 4


def test_shards_give_each_result_once(repo):
    functions = "".join(f"def f{index}():\n    return «{index}→-1»\n" for index in range(5))
    moved = "def _step(«n→n, by»):\n    return n + «1→by»\ndef raise_by_one(n: int):\n    return _step(«n→n, 1»)\n"
    repo.edit({"mod.py": functions + moved, "broken.py": "«x = 1→x =»"})
    shards = [verdicts(repo.check("--shard", f"{index}/3", budget=0.3)) for index in (1, 2, 3)]
    assert not any("_step" in shard and "raise_by_one" in shard for shard in shards)
    expected = {
        **{f"f{index}": "changed" for index in range(5)},
        "_step": "same",
        "raise_by_one": "same",
        "<module>": "unverified",
    }
    assert sorted(item for shard in shards for item in shard.items()) == sorted(expected.items())
    assert "not a share such as 1/4" in run("check", "--shard", "0/3").err
