"""Suppose, crashes on save, explain and repair, through the protocol, on the example in the manual."""

import asyncio
from pathlib import Path

import pytest
from lsp_editor import RICH, commit, until
from lsprotocol import types

EXAMPLE = Path(__file__).parents[2] / "examples" / "repair"
LABELS = (EXAMPLE / "labels.py").read_text(encoding="utf-8")
WITHOUT_DISTRICT = LABELS[: LABELS.index("def district")] + LABELS[LABELS.index("def postage") :]
FILE = "labels.py"


@pytest.fixture
def parcels(tmp_path):
    commit(tmp_path / "parcels", {FILE: WITHOUT_DISTRICT})
    return tmp_path / "parcels"


class Buffer:
    """Takes workspace edits."""

    def __init__(self, editor):
        self.editor, self.text, self.edits = editor, "", 0
        editor.client.protocol.fm.features[types.WORKSPACE_APPLY_EDIT] = lambda params: self._apply(params.edit)

    def type(self, text):
        self.text = text
        self.editor.type(FILE, text)

    def _apply(self, edit):
        lines = self.text.splitlines(keepends=True)
        for change in reversed(edit.changes[self.editor.uri(FILE)]):
            lines[change.range.start.line : change.range.end.line] = [change.new_text]
        self.edits += 1
        self.type("".join(lines))
        return types.ApplyWorkspaceEditResult(applied=True)


async def actions_at(editor, line, column):
    cursor = types.Range(types.Position(line - 1, column), types.Position(line - 1, column))
    params = types.CodeActionParams(types.TextDocumentIdentifier(editor.uri(FILE)), cursor, types.CodeActionContext([]))
    found = await editor.client.text_document_code_action_async(params)
    return {action.title: action for action in found if action.title.startswith("Suppose")}


async def test_suppose_and_explain_need_no_client_code(start, parcels):
    editor = await start(parcels)
    editor.open(FILE)
    await editor.save(FILE, WITHOUT_DISTRICT)
    header = WITHOUT_DISTRICT.split("\n")[11]
    assert list(await actions_at(editor, 12, header.index("width"))) == [f"Suppose width={x}" for x in (None, 0, -1)]
    assert not await actions_at(editor, 12, header.index("address"))
    action = (await actions_at(editor, 12, header.index("raw")))["Suppose raw=None"]
    supposed = await editor.command(action.command, *action.arguments)
    assert "address_line(None) raises AttributeError" in supposed["message"]
    assert "street = None (line 13)" in supposed["message"]
    assert "raw=None is to blame; width is innocent" in supposed["report"]
    await until(lambda: any("address_line(None) raises" in text for text in editor.messages))

    traceback = (EXAMPLE / "traceback.txt").read_text(encoding="utf-8")
    explained = await editor.command("probemark.explain", {"uri": editor.uri(FILE), "traceback": traceback})
    assert explained["message"].startswith("address_line(None) raises AttributeError")
    assert [step["line"] for step in explained["causes"][0]["trace"]] == [12, 13, 15, 8, 9]
    assert "labels.py:13  street = raw" in explained["report"]

    for name, fields, advice in (
        ("explain", {"traceback": "it broke"}, "not a Python traceback"),
        ("explain", {}, "needs `traceback`"),
        ("suppose", {"target": "tidy", "given": "words=1"}, "It has: text"),
        ("repair", {"target": "missing"}, "defines no function missing"),
    ):
        assert advice in (await editor.command(f"probemark.{name}", {"uri": editor.uri(FILE), **fields}))["error"]


async def test_a_crash_in_a_new_function_is_marked_after_the_verdicts_and_repaired(start, parcels):
    editor = await start(parcels, RICH)
    buffer = Buffer(editor)
    editor.open(FILE)
    assert await editor.save(FILE, LABELS) == {"district": "added"}
    (mark,) = await editor.shows(FILE, ("crash", 21))  # `address_line` crashes too, but is not edited.
    assert mark.source != "probemark"
    assert mark.message.endswith("raises AttributeError: 'NoneType' object has no attribute 'group'")

    buffer.type(LABELS.replace("// 100", "// 10"))
    refused = await editor.command("probemark.repair", {"uri": editor.uri(FILE), "target": "district"})
    assert "district has unsaved changes" in refused["error"]
    assert buffer.edits == 0

    buffer.type(LABELS)
    (fix,) = [action.command for action in await editor.actions(FILE, 21) if action.title.startswith("Repair")]
    repairing = asyncio.ensure_future(editor.command(fix.command, *fix.arguments))
    await asyncio.sleep(0)
    typed = f"# Typed meanwhile.\n\n{LABELS}\nMORE = 1\n"
    buffer.type(typed)
    assert "district is repaired with 1 edit" in (await repairing)["message"]
    assert buffer.edits == 1
    assert buffer.text == typed.replace("    return int(m", "    if match is None:\n        return 0\n    return int(m")
    await editor.save(FILE, buffer.text)
    assert not [item for item in editor.diagnostics(FILE) if item.code == "crash"]


async def test_a_violated_witness_has_a_quick_fix(start, parcels):
    editor = await start(parcels)
    buffer = Buffer(editor)
    editor.open(FILE)
    buffer.type(WITHOUT_DISTRICT)
    pinned = {"uri": editor.uri(FILE), "target": "postage", "call": "postage(2000)", "expect": "495"}
    await editor.command("probemark.witness", pinned)
    await editor.shows(FILE, ("violated", 19))
    assert "change `<` to `<=`" in (await editor.choose(FILE, 19, "Repair postage"))["report"]
    assert buffer.text == WITHOUT_DISTRICT.replace("grams < 2000", "grams <= 2000")
