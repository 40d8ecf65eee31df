"""The hook, the formats for CI systems, and shards."""

import json
import subprocess

import pytest
from markdown_it import MarkdownIt

from harness import UNTIL_FOUND, run, verdicts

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


def test_a_folder_of_hooks_for_every_repository_is_left_alone(repo, tmp_path, monkeypatch):
    repo.commit({"mod.py": ""})
    (tmp_path / "gitconfig").write_text(f"[core]\nhooksPath = {(tmp_path / 'hooks').as_posix()}")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    done = run("install-hook")
    assert (done.code, "would run in every repository" in done.err) == (4, True)
    assert not (tmp_path / "hooks").exists()
    repo.git(*done.err.split("`")[1].split()[1:])
    assert run("install-hook").code == 0
    assert (repo.root / ".git/hooks/pre-commit").exists()


@pytest.mark.parametrize("edit", [{"mod.py": "n * 3"}, {"mod.py": "n * 2  # Twice."}, {"other.py": "n"}])
def test_a_gate_that_could_not_run_a_witness_fails(repo, tmp_path, edit):
    repo.write({"needed.py": "", "mod.py": "import needed\n" + DOUBLE.format("n * 2")})
    repo.judge("witness", "add", "mod.py:double", "--call", "double(2)", "--run")
    repo.commit({"needed.py": None})
    repo.write({name: "import needed\n" + DOUBLE.format(body) for name, body in edit.items()})
    done = repo.judge("check", "--fail-on", "witness")
    assert (done.code, "A witness of mod.py:double could not be run" in done.err) == (3, True)


def test_alerts_are_on_edited_lines(repo):
    code = """
        RATE = 2
        LIMIT = «5→6»

        def scaled(n: int) -> int:
            # «Twice→Scaled».
            return max(
                0,
                n * RATE «+→-» 1,
            )

        def shorter(n: int) -> int:
            n += 1
        «    n += 2
        →»    return n

        def capped(n: int) -> int:
            return min(n, LIMIT)

        def user(n: int) -> int:
            return scaled(n)
    """
    repo.edit({"mod.py": code})
    (sarif,) = run("check", "--python", repo.python, "--budget", UNTIL_FOUND, "--format", "sarif").json["runs"]
    places = {item["properties"]["target"]: item["locations"][0]["physicalLocation"] for item in sarif["results"]}
    lines = {target: place["region"]["startLine"] for target, place in places.items()}
    assert lines == {"scaled": 8, "shorter": 12, "capped": 2, "user": 18}
    assert all(rule["fullDescription"]["text"] and rule["help"]["text"] for rule in sarif["tool"]["driver"]["rules"])


def test_a_partial_clone_fetches_only_what_is_compared_and_in_one_go(repo, tmp_path, monkeypatch):
    repo.commit({f"pages/{index}.html": f"old {index}" for index in range(3)})
    repo.commit({"big.bin": "never needed", **{f"m{index}.py": DOUBLE.format(index) for index in range(6)}})
    repo.commit({"big.bin": "nor this", "pages/0.html": "new"})
    repo.commit({f"m{index}.py": DOUBLE.format(index + 10) for index in range(6)})
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = type(repo)(tmp_path / "clone")
    repo.git("clone", "--filter=blob:none", "--sparse", repo.root.as_uri(), clone.root)
    monkeypatch.chdir(clone.root)
    packs = set(clone.root.glob(".git/objects/pack/*.pack"))
    assert list(verdicts(clone.check("--base", "HEAD~1", "m0.py")).values()) == ["changed"]
    assert len(set(clone.root.glob(".git/objects/pack/*.pack")) - packs) == 1
    missing = clone.git("rev-list", "--objects", "--missing=print", "HEAD^{tree}")
    assert missing.count("?") == 3  # The pages, which are outside the checkout.


def test_text_from_the_code_stays_text_in_every_format(repo, tmp_path):
    repo.edit({"a, é.py": f"def f():\n    return «''→'{MARKUP}'»\n"})
    story = f"f() was '', now '{MARKUP}'"

    def report(*words):
        return run("check", "--python", repo.python, "--search-calls", 2000, "--format", *words)

    done = report("github", "--summary", tmp_path / "summary.md")
    assert (done.code, done.out) == (
        1,
        f"::error file=a%2C é.py,line=2,title=f%3A changed::{story.replace('%', '%25')}\n",
    )
    markdown = report("markdown").out
    assert markdown == (tmp_path / "summary.md").read_text(encoding="utf-8")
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
