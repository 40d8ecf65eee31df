"""The mint wizard over the protocol, with the real SDK and a loopback stand-in of the Messages API."""

import asyncio
import json
import subprocess
import sys

import pytest
from lsp_editor import BARE, RICH, commit, until
from lsprotocol import types
from pytest_lsp.client import register_lsp_features

from minutes import CACHED_BYTECODE, REPLY, STUB, minted, right_result
from model_server import ModelServer, failure

FILE = "rides.py"
VERSIONED = {"workspace": {"applyEdit": True, "workspaceEdit": {"documentChanges": True}}}


class Buffer:
    """Takes workspace edits as an editor does. `races` are texts that the user types just before the next ones."""

    def __init__(self, editor, text):
        self.editor, self.text, self.edits, self.races = editor, text, [], []
        self.version = editor.open(FILE)
        self.is_read_only = False
        self.progress = []
        features = {
            types.WORKSPACE_APPLY_EDIT: lambda params: self._apply(params.edit),
            "probemark/mintProgress": lambda params: self.progress.append(params.message),
        }
        register_lsp_features(editor.client, features)

    def type(self, text):
        self.text, self.version = text, self.editor.type(FILE, text)

    def line_of(self, words):
        return self.text[: self.text.index(words)].count("\n") + 1

    def _apply(self, edit):
        (change,) = edit.document_changes
        if self.races:
            self.type(self.races.pop())
        if change.text_document.version != self.version or self.is_read_only:
            return types.ApplyWorkspaceEditResult(applied=not self.is_read_only)  # As Neovim answers.
        text = self.text
        for item in reversed(change.edits):
            text = text[: self._offset(item.range.start)] + item.new_text + text[self._offset(item.range.end) :]
        self.edits.append(edit)
        self.type(text)
        return types.ApplyWorkspaceEditResult(applied=True)

    def _offset(self, position):
        lines = self.text.split("\n")
        before = lines[position.line].encode("utf-16-le")[: 2 * position.character].decode("utf-16-le")
        return sum(len(line) + 1 for line in lines[: position.line]) + len(before)


@pytest.fixture
def server_environment(server_environment):
    return server_environment | CACHED_BYTECODE


@pytest.fixture
def model():
    with ModelServer([REPLY]) as server:
        yield server


@pytest.fixture
def begin(start, tmp_path, model):
    async def open_stub(text, capabilities, **options):
        commit(tmp_path / "bikes é", {FILE: text})
        settings = {"backend": "anthropic", "baseUrl": model.url}
        editor = await start(tmp_path / "bikes é", capabilities | VERSIONED, model=settings, **options)
        return editor, Buffer(editor, text)

    return open_stub


def witnesses(editor):
    return [json.loads(path.read_bytes()) for path in editor.root.glob(".probemark/witnesses/*/minutes/*.json")]


async def answer(editor, reply, **fields):
    argument = {"uri": editor.uri(FILE), "question": reply["question"]["id"], **fields}
    return await editor.command("probemark.mintAnswer", argument)


async def answer_all(editor, reply):
    while reply.get("question", {}).get("takesText"):
        reply = await answer(editor, reply, expect=str(right_result(reply["question"]["text"])))
    return reply


async def open_question(editor, number):
    """None once the code is written."""

    def asked():
        return next((item for item in editor.diagnostics(FILE) if f"question {number}:" in item.message), None)

    await until(lambda: asked() or any("Minted minutes" in message for message in editor.messages))
    return asked()


async def test_a_client_with_prompts_gets_one_edit_that_fits_what_was_typed_meanwhile(begin, model):
    stub = STUB.replace("\n", "\r\n").replace("...\r\n", "...")
    editor, buffer = await begin(stub, RICH, inputPrompt=True)
    await editor.lens_with(FILE, 6, "Mint")
    offer = (await editor.actions(FILE, 8))[0].command
    assert (offer.title, offer.command) == (
        "Mint minutes: write it by answering a few questions",
        "probemark.client.mint",
    )
    assert not model.requests

    first = await editor.command("probemark.mint", *offer.arguments)
    assert first["question"]["tally"] == "the model's 4 drafts disagree"
    assert "Trying candidate 2 of 4" in buffer.progress
    assert "The length of a ride in whole minutes." in model.prompts[0]
    for bad, complaint in (({"expect": "1 +"}, "expected value"), ({"choose": 9}, "no such option")):
        refused = await answer(editor, first, **bad)
        assert complaint in refused["error"] and refused["question"] == first["question"]
    assert "exactly one of" in (await answer(editor, first, invalid=True, stop=True))["error"]

    second = await answer(editor, first, expect=str(right_result(first["question"]["text"])))
    assert len(witnesses(editor)) == 1
    assert "no longer open" in (await answer(editor, first, choose=0))["error"]
    again = await answer(editor, second, back=True)
    assert (again["question"]["text"], witnesses(editor)) == (first["question"]["text"], [])

    buffer.type(stub.replace("RATE = 15", "RATE = (15"))
    blocked = await answer_all(editor, again)
    assert "does not parse" in blocked["question"]["text"] and not buffer.edits
    buffer.type(stub)
    buffer.is_read_only = True
    blocked = await answer(editor, blocked, stop=True)
    assert "did not take the edit" in blocked["question"]["text"]

    typed = STUB.replace("RATE = 15", "RATE = 15  # 🚲\nCAP = 900")
    buffer.is_read_only, buffer.races = False, [typed.replace("\n", "\r\n").removesuffix("\r\n")]
    done = await answer(editor, blocked, stop=True)
    assert done["message"].startswith("Minted minutes. The file is not saved yet.")
    assert (buffer.text, len(buffer.edits), len(model.requests)) == (minted(typed).replace("\n", "\r\n"), 1, 1)
    assert (editor.root / FILE).read_bytes() == stub.encode()

    await editor.save(FILE, buffer.text)
    count = len(witnesses(editor))
    await editor.lens_with(FILE, buffer.line_of("def minutes"), f"{count}/{count} witnesses hold")
    tests = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=editor.root, capture_output=True, text=True)
    assert f"{count} passed" in tests.stdout


async def test_a_failure_a_cancel_and_a_dead_end_write_nothing_and_a_mint_can_start_from_nothing(begin, model):
    editor, buffer = await begin("RATE = 15\n", RICH, inputPrompt=True)
    place = {"uri": editor.uri(FILE)}
    wish = {**place, "intent": "Whole minutes.", "signature": "minutes(seconds: int) -> int"}
    assert "is not a stub" in (await editor.command("probemark.mint", {**place, "target": "RATE"}))["error"]
    assert "does not parse" in (await editor.command("probemark.mint", {**wish, "signature": "f("}))["error"]
    model.replies = [failure(401), {"hold": True}, REPLY]
    assert "did not accept the key" in (await editor.command("probemark.mint", wish))["error"]

    waiting = asyncio.create_task(editor.command("probemark.mint", wish))
    await until(lambda: len(model.requests) == 2)
    assert "Stopped minting minutes" in (await editor.command("probemark.mintCancel", place))["message"]
    assert await waiting == {}
    await until(model.hung_up.is_set)

    reply = await editor.command("probemark.mint", wish)
    for slip in ("KeyError", "OSError"):
        stuck = await answer(editor, reply, raises=slip)
        assert "No candidate fits" in stuck["question"]["text"] and not buffer.edits
        reply = await answer(editor, stuck, back=True)
    done = await answer_all(editor, reply)
    assert "Minted minutes" in done["message"]
    assert buffer.text.startswith("import math\nfrom fractions import Fraction\n\nRATE = 15\n\n\ndef minutes(")
    assert buffer.text.endswith('"""Whole minutes."""\n    return math.ceil(Fraction(seconds, 60))\n')


async def test_without_prompts_the_question_is_a_diagnostic_and_a_stopped_mint_resumes(begin, model):
    editor, buffer = await begin(STUB, BARE)
    await editor.lens_with(FILE, 6, "Mint")
    await editor.choose(FILE, 7, "Mint minutes")
    question = await open_question(editor, 1)
    assert (question.code, question.range.start.line) == ("mint", 5)

    typed = STUB.replace("RATE = 15", "RATE = 15\nCAP = 900")
    buffer.type(typed)
    await until(lambda: ("mint", 7) in editor.marks(FILE))
    await editor.choose(FILE, 7, "Type another result")
    assert buffer.line_of("# mint: minutes(") == 7
    buffer.type(buffer.text.replace("`): ", f"`): {right_result(question.message)} + 0"))
    await editor.choose(FILE, 7, "Answer ")
    assert await open_question(editor, 2)
    assert buffer.text == typed

    await editor.command("probemark.mintCancel", {"uri": editor.uri(FILE)})
    await editor.shows(FILE)
    await editor.choose(FILE, 7, "Mint minutes")
    number = 2
    while question := await open_question(editor, number):
        await editor.choose(FILE, 7, f"→ {right_result(question.message)} ")
        number += 1
    await editor.shows(FILE)
    assert (buffer.text, len(model.requests)) == (minted(typed), 1)


async def test_an_untrusted_project_offers_no_mint_and_sends_nothing(begin, model):
    editor, _ = await begin(STUB, BARE, trusted=False)
    assert await editor.lens_with(FILE, 6, "trust this project")
    reply = await editor.command("probemark.mint", {"uri": editor.uri(FILE), "target": "minutes"})
    assert "not trusted" in reply["error"] and not model.requests
