"""The mint wizard in real Neovim and Helix, with the real SDK and a loopback stand-in of the Messages API."""

import re
import subprocess

import pytest
from terminal import SNIPPETS, Helix, Terminal

from minutes import CACHED_BYTECODE, REPLY, STUB, minted, right_result
from model_server import ModelServer

TYPED = STUB.replace("RATE = 15\n", "RATE = 15\nCAP = 900\n")


@pytest.fixture
def surroundings(project, environment):
    (project / "rides.py").write_text(STUB)
    with ModelServer([REPLY]) as model:
        yield environment | CACHED_BYTECODE | {"PROBEMARK_MODEL_URL": model.url}
        assert len(model.requests) == 1


def question(editor, number):
    """Its words, or None once the code is written."""
    wanted = re.compile(rf"question {number}: .* give\?|return math.ceil")
    screen = editor.waits_for(wanted.search, f"question {number}")
    return None if "return math.ceil" in screen else re.search(rf"question {number}: .*", screen)[0]


def check_one_undo(editor, project):
    editor.save()
    assert (project / "rides.py").read_text() == minted(TYPED)
    editor.type("u")
    editor.save()
    assert (project / "rides.py").read_text() == TYPED
    assert "def test_" in (project / "test_minutes_witness.py").read_text()


def test_neovim_asks_through_its_own_prompts(project, surroundings):
    def pick(title):
        editor.type(re.findall(rf"(?m)^(\d+): {re.escape(title)}", editor.sees(f": {title}"))[-1] + "\r")

    subprocess.run(["probemark", "trust"], cwd=project, env=surroundings, check=True, capture_output=True)
    command = ["nvim", "--clean", "-n", "-u", SNIPPETS / "probemark.lua", "rides.py"]
    with Terminal.running(surroundings, project, *command) as editor:
        editor.sees("Mint")
        editor.type("6Ggra")
        pick("Mint minutes")
        first = question(editor, 1)
        pick("Type another result")
        editor.sees("Type the result at the end")
        editor.type(f"A{right_result(first)} + 0")
        editor.escape(until_gone="-- INSERT --")
        editor.type("3GoCAP = 900")
        editor.escape(until_gone="-- INSERT --")
        editor.type("7Ggra")
        pick("Answer ")
        number = 2
        while asked := question(editor, number):
            pick(f"→ {right_result(asked)} ")
            number += 1
        editor.sees("Minted minutes")
        check_one_undo(editor, project)


def test_helix_shows_the_question_as_a_diagnostic_and_the_answers_as_code_actions(project, surroundings):
    with Helix.editing(surroundings, project, "rides.py") as editor:
        editor.sees("not trusted yet")
        editor.choose("trust shop", first="trust shop")
        editor.sees("not trusted yet", present=False)
        editor.choose("Mint minutes", first="Mint minutes", line=6)
        first = question(editor, 1)
        editor.choose("Type another result", first="→ ", line=6)
        editor.sees("Type the result at the end")
        editor.type(f"A{right_result(first)} + 0")
        editor.escape(until_gone=" INS ")
        editor.type("3ggoCAP = 900")
        editor.escape(until_gone=" INS ")
        editor.choose("Answer ", first="Answer ", line=7)
        number = 2
        while asked := question(editor, number):
            editor.choose(f"→ {right_result(asked)} ", first="→ ", line=7)
            number += 1
        editor.sees("Minted minutes")
        check_one_undo(editor, project)
