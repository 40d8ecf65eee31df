"""The manual: its console examples run, its links lead somewhere, and its references are those of the code."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import run
from probemark.cli.arguments.parser import GROUPS, build_parser

ROOT = Path(__file__).parents[1]
PAGES = {path.relative_to(ROOT).as_posix(): path.read_text("utf-8") for path in sorted(ROOT.glob("docs/**/*.md"))}
PAGES["README.md"] = (ROOT / "README.md").read_text("utf-8")
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
# What depends on the machine or the moment.
VARYING = re.compile(r"[\d,]+ (?=calls)|(?<=commit )[0-9a-f]+")


def pattern_of(shown):
    """`…` stands for any text. Where lines are wrapped depends on the terminal, so blanks do not count."""
    return re.compile(".*".join(map(re.escape, plain(shown).split("…"))))


def plain(output):
    return "".join(VARYING.sub("", output).split())


def apply_edit(folder, block):
    """A `diff` block: the file in a comment, and then the lines that go and those that come."""
    heading, *lines = block.splitlines()
    path = folder / heading.removeprefix("# ")
    old, new = ("\n".join(line[1:] for line in lines if line[0] in (sign, " ")) for sign in "-+")
    assert path.read_text("utf-8").count(old) == 1, block
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


@pytest.mark.long
@pytest.mark.posix
@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if "```console" in text])
def test_the_console_examples_print_what_they_show(repo, page):
    """Each page starts in a fresh clone, and its blocks follow one another."""
    shutil.copytree(ROOT / "examples", repo.root / "examples", ignore=shutil.ignore_patterns("__pycache__"))
    repo.commit({})
    person = {f"GIT_{role}_{part}": "test" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    environment = {**os.environ, **person, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    folder = repo.root
    for kind, block in BLOCK.findall(PAGES[page]):
        if kind == "diff":
            apply_edit(folder, block)
        if kind != "console":
            continue
        for command, shown in COMMAND.findall(block):
            words = ["sh", "-c", f"{command}\nprintf '\\n%s' \"$PWD\""]
            done = subprocess.run(words, cwd=folder, env=environment, input="", capture_output=True, text=True)
            output, _, place = done.stdout.rpartition("\n")
            assert pattern_of(shown).fullmatch(plain(output)), f"$ {command}\n{output}{done.stderr}"
            folder = Path(place)


def test_a_wrong_output_would_not_pass():
    shown = pattern_of("same  f\n  no difference in 12 calls …\n1 same.")
    assert shown.fullmatch(plain("same f no difference\nin 3,400 calls · pm1:1234\n1 same."))
    assert not shown.fullmatch(plain("changed f no difference in 12 calls\n1 same."))


def anchors(text):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", text), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_the_readme_to_every_page():
    broken = []
    for name, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", text)):
            path = (ROOT / name).parent / file if file else ROOT / name
            if not path.exists() or (anchor and anchor not in anchors(path.read_text("utf-8"))):
                broken.append(f"{name}: {file}#{anchor}")
    assert broken == []
    assert [name for name in PAGES if f"({name}" not in PAGES["README.md"]] == ["README.md"]


def test_the_references_are_those_of_the_code():
    pages = runpy.run_path(str(ROOT / ".ci/references.py"))["pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text("utf-8") != text]
    assert pages and not stale, "Run `python3 .ci/dev.py python .ci/references.py`."


def test_help_has_every_command_in_one_group_and_starts_with_check():
    grouped = [name for names in GROUPS.values() for name in names]
    assert sorted(grouped) == sorted(build_parser([]).commands.purposes)
    assert re.findall(r"^  (\S+)", run("--help").out, re.MULTILINE) == grouped
    assert grouped[0] == "check"
