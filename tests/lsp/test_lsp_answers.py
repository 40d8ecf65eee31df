"""Answering a diagnostic, through code actions and commands."""

import asyncio
import subprocess
import sys

import pytest
from lsp_editor import FEES, RICH, TRIPLED, commit, until
from lsprotocol import types

BOUNDARY = FEES.replace("amount > 100", "amount >= 100")
ALONE = "def fee(amount: int) -> int:\n    return 3 if amount > 100 else 0\n"


def records(project):
    return list((project / ".probemark/witnesses").rglob("*.json"))


async def test_code_actions_alone_tell_the_whole_story_to_an_editor_that_refuses_every_request(start, project):
    editor = await start(project, refuses_requests=True)
    editor.open("fees.py")
    await editor.save("fees.py", BOUNDARY)

    reply = await editor.choose("fees.py", 4, "The old result was right: fee(100) → 0")
    [error] = await editor.shows("fees.py", ("violated", 4))
    assert (error.severity, error.message) == (types.DiagnosticSeverity.Error, "fee(100) should be 0, but is 300")
    assert [path.stem for path in records(project)] == [reply["id"]]
    assert f"probemark: {reply['message']}" in editor.messages
    assert (await editor.hints("fees.py"))[4] == "witness violated · 0/1 witnesses hold"

    editor.type("fees.py", FEES)
    hints = asyncio.create_task(editor.hints("fees.py"))
    assert await editor.save("fees.py", FEES) == {}
    assert editor.marks("fees.py") == []
    assert await hints == {4: "not edited · 1 witness holds"}
    [witness] = editor.notices[-1].witnesses
    assert (witness.target, witness.line, witness.call, witness.expected, witness.holds) == (
        "fee",
        4,
        "fee(100)",
        "0",
        True,
    )


async def test_each_answer_has_its_effect_and_can_be_undone(start, project):
    commit(project, {"fees.py": ALONE})
    editor = await start(project, RICH)
    editor.open("fees.py")
    await editor.save("fees.py", ALONE.replace("> 100", ">= 100"))

    def seen():
        return [(item.code, item.severity.name) for item in editor.diagnostics("fees.py")], len(records(project))

    effects = {
        "Witness this input": ([("changed", "Hint")], 1),
        "The old result was right": ([("violated", "Error")], 1),
        "Keep this input": ([("changed", "Information")], 1),
        "No caller passes this": ([], 1),
        "Accept these changes": ([], 0),
    }
    for title, effect in effects.items():
        assert "error" not in await editor.choose("fees.py", 1, title)
        await until(lambda effect=effect: seen() == effect)
        assert "error" not in await editor.choose("fees.py", 1, "Undo")
        await until(lambda: seen() == ([("changed", "Information")], 0))
    assert any("# probemark: assume" in message for message in editor.messages)
    assert "nothing to undo" in (await editor.command("probemark.undo"))["error"]


@pytest.mark.parametrize("has_git", [True, False])
async def test_accepted_content_is_the_baseline(start, tmp_path, has_git):
    project = tmp_path / "shop"
    project.mkdir()
    (project / "fees.py").write_bytes(FEES.encode())
    if has_git:
        commit(project)
    editor = await start(project)
    editor.open("fees.py")
    await editor.save("fees.py", TRIPLED)
    await editor.choose("fees.py", 14, "Accept these changes")
    await editor.shows("fees.py")
    assert await editor.save("fees.py", FEES) == {"double": "changed"}
    if has_git:
        assert subprocess.run(["git", "status", "--short"], cwd=project, capture_output=True).stdout == b""
        commit(project, {"other.txt": "A commit ends it."})
        await editor.shows("fees.py")


async def test_the_terminals_witnesses_reach_an_open_file_and_an_orphan_can_be_removed(start, project):
    editor = await start(project)
    editor.open("fees.py")
    await editor.lens_with("fees.py", 14, "not edited")
    words = ["witness", "add", "fees.py:double", "--call", "double(2)", "--expect", "5", "--python", sys.executable]
    await asyncio.to_thread(subprocess.run, [sys.executable, "-m", "probemark", *words], cwd=project, check=True)
    await editor.shows("fees.py", ("violated", 14))

    await editor.save("fees.py", FEES.partition("\n\ndef double")[0])
    [orphan] = await editor.shows("fees.py", ("violated", 1))
    assert orphan.message.startswith("double is gone, but has 1 witness")
    await editor.choose("fees.py", 1, "Remove this witness: double(2)")
    await editor.shows("fees.py")


async def test_a_typed_input_shows_its_result_and_can_be_corrected(start, project):
    editor = await start(project, RICH)
    editor.open("fees.py")
    await editor.lens_with("fees.py", 14, "not edited")
    action, _rewrite = await editor.actions("fees.py", 14)
    [edit] = action.edit.changes[editor.uri("fees.py")]
    assert (edit.range.start.line, edit.new_text) == (13, "# probemark: example double(number)\n")

    editor.type("fees.py", FEES.replace("def double", "# probemark: example n = 4; double(n)\ndef double"))
    assert (await editor.actions("fees.py", 14))[0].title == "Witness this call: double(n) → 8"
    editor.type("fees.py", FEES.replace("def double", "# probemark: example double(4) == 9\ndef double"))
    await editor.choose("fees.py", 14, "Witness this call: double(4) → 9 (now 8)")
    await editor.shows("fees.py", ("violated", 15))


async def test_a_literal_call_anywhere_can_be_witnessed(start, project):
    test = (
        "import fees as f\nfrom decimal import Decimal as D\n\ndef test(n):\n    f.double(D('1.5'))\n    f.double(n)\n"
    )
    commit(project, {"tests/test_fees.py": test})
    editor = await start(project)
    editor.open("tests/test_fees.py")
    await editor.save("tests/test_fees.py", test)
    assert await editor.actions("tests/test_fees.py", 6) == []
    reply = await editor.choose("tests/test_fees.py", 5, "Witness this call")
    assert reply["message"] == "Witnessed double(D('1.5')) → Decimal('3.0'). That result is now checked on every save."
    assert [path.parent.name for path in records(project)] == ["double"]


async def test_an_editor_with_a_plug_in_gets_its_own_commands(start, project):
    rare = "def rare(n: int) -> int:\n    if n == 73519:\n        return 1\n    return 0\n"
    commit(project, {"rare.py": rare})
    editor = await start(project, RICH, inputPrompt=True)
    editor.open("fees.py")
    await editor.save("fees.py", TRIPLED)
    double = {"uri": editor.uri("fees.py"), "target": "double"}
    prompt = (await editor.actions("fees.py", 14))[-2].command
    assert (prompt.command, list(prompt.arguments)) == ("probemark.client.witnessInput", [double])
    [result] = editor.notices[-1].results
    assert (result.module, result.import_root) == ("fees", str(project.resolve()))

    assert await editor.command("probemark.tryInput", double | {"call": "double(2)"}) == {"result": "6"}
    for fields, cause in [
        ({"call": "double("}, "one Python expression"),
        ({}, "needs `call`"),
        ({"uri": 3}, "no project"),
    ]:
        assert cause in (await editor.command("probemark.witness", double | fields))["error"]
    reached = await editor.command("probemark.reach", {"uri": editor.uri("rare.py"), "target": "rare"})
    assert reached["message"] == "3/3 lines and 2/2 branches are reached. Kept 1 input for later checks."
    assert editor.messages == []


async def test_no_command_runs_code_in_an_untrusted_project(start, project):
    editor = await start(project, trusted=False)
    editor.open("fees.py")
    given = {"uri": editor.uri("fees.py"), "target": "double", "call": "double(2)"}
    for name in ("tryInput", "witness", "witnessOld", "keep", "reach"):
        assert "not trusted" in (await editor.command(f"probemark.{name}", given))["error"]
    assert "message" in await editor.command("probemark.trust", given)
    assert await editor.command("probemark.tryInput", given) == {"result": "4"}


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", 11), ("utf-16", 9), ("utf-32", 9)])
async def test_text_and_ranges_survive_every_encoding_and_a_form_feed(start, project, encoding, end):
    source = '\f\ndef größe(unit: str) -> str:\n    return "größe📦" + unit\n\nLABEL = größe("📦\u2028")\n'
    commit(project, {"box.py": source})
    editor = await start(project, RICH | {"general": {"positionEncodings": [encoding]}})
    editor.open("box.py")
    await editor.save("box.py", source.replace('📦" +', '📦!" +'))
    [mark] = editor.diagnostics("box.py")
    assert mark.range == types.Range(types.Position(1, 4), types.Position(1, end))
    reply = await editor.choose("box.py", 5, "Witness this call")
    assert reply["message"].startswith(r"Witnessed größe('📦\u2028') → 'größe📦!📦\u2028'. That result")
