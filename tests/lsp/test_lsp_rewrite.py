"""The server's rewrite and its models, through the protocol."""

import asyncio
import json

from lsp_editor import FEES, PATIENCE, RICH, commit, until
from lsprotocol import types

from harness import write_program
from model_server import ModelServer, fenced

SIMPLE = "def fee(amount):\n    return amount * 3 if amount > 100 else 0"
WRONG = SIMPLE.replace(">", ">=")
SIMPLIFIED = FEES.replace("if amount > 100:\n        return amount * RATE\n    return 0", SIMPLE.split("\n    ")[1])
LOCKED = """\
import zlib


def f(word: str) -> int:
    if zlib.crc32(word.encode()) == 907060870:
        return 1
    return 0
"""


class Buffer:
    """`fees.py` as the editor holds it."""

    def __init__(self, editor):
        self.editor, self.text, self.edits = editor, FEES, 0
        editor.client.protocol.fm.features[types.WORKSPACE_APPLY_EDIT] = lambda params: self._apply(params.edit)
        editor.open("fees.py")

    def type(self, text):
        self.text = text
        self.editor.type("fees.py", text)

    def rewrite(self, **fields):
        argument = {"uri": self.editor.uri("fees.py"), "target": "fee", **fields}
        return asyncio.ensure_future(self.editor.command("probemark.rewrite", argument))

    def _apply(self, edit):
        lines = self.text.splitlines(keepends=True)
        for change in reversed(edit.changes[self.editor.uri("fees.py")]):
            lines[change.range.start.line : change.range.end.line] = [change.new_text]
        self.edits += 1
        self.type("".join(lines))
        return types.ApplyWorkspaceEditResult(applied=True)


async def test_a_rewrite_is_one_edit_and_right_whatever_was_typed_meanwhile(start, project):
    commit(project, {"locked.py": LOCKED})
    with ModelServer([fenced(WRONG), fenced(SIMPLE)]) as server:
        editor = await start(project, RICH, model={"baseUrl": server.url}, searchCalls=2000)
        buffer = Buffer(editor)
        await until(lambda: editor.actions("fees.py", 4))
        assert server.requests == []
        assert "no difference" in (await editor.choose("fees.py", 4, "Simplify fee"))["message"]
        assert (buffer.text, buffer.edits, (project / "fees.py").read_text()) == (SIMPLIFIED, 1, FEES)
        assert "fee(100) was 0, now 300" in server.prompts[1]

        async def while_typing(*texts):
            buffer.type(FEES)
            server.release.clear()
            server.replies, server.requests = [{"text": fenced(SIMPLE), "hold": True}], []
            reply = buffer.rewrite(goal=f"shorter than {texts}")
            await until(lambda: server.requests)
            for text in texts:
                buffer.type(text)
                await editor.lenses("fees.py")
                server.release.set()
            return await reply

        assert "message" in await while_typing(f"import\n{FEES}", f"import os\n\n{FEES}")
        assert buffer.text == f"import os\n\n{SIMPLIFIED}"
        assert "typed since. fee(" in (await while_typing(FEES.replace("RATE = 3", "RATE = 4")))["error"]
        assert "edited meanwhile" in (await while_typing(FEES.replace("return 0", "return 0  # Free.")))["error"]
        assert buffer.edits == 2

        server.replies = [fenced("f('hello')")]
        editor.open("locked.py")
        await editor.lens_with("locked.py", 4, "2/3")
        reply = await editor.choose("locked.py", 4, "Ask a language model to reach")
        assert "3/3 lines" in reply["message"]


async def test_the_editors_model_answers_fails_and_is_cancelled(start, project):
    editor, prompts, stopped = await start(project, languageModel=True, searchCalls=2000), [], asyncio.Event()
    answers = [{"error": "The quota is used up."}, None, None, {"text": fenced(SIMPLE)}, None]

    @editor.client.feature("probemark/languageModel")
    async def answer(params):
        prompts.append(params.prompt)
        try:
            return answers.pop(0) or await asyncio.Event().wait()
        except asyncio.CancelledError:
            stopped.set()
            raise

    buffer = Buffer(editor)
    assert "The quota is used up." in (await buffer.rewrite())["error"]
    params = types.ExecuteCommandParams("probemark.rewrite", [{"uri": editor.uri("fees.py"), "target": "fee"}])
    request = editor.client.protocol.send_request_async(types.WORKSPACE_EXECUTE_COMMAND, params, "slow")
    pending = asyncio.ensure_future(request)
    await until(lambda: len(prompts) == 2)
    editor.client.protocol.notify(types.CANCEL_REQUEST, types.CancelParams("slow"))
    await until(stopped.is_set)
    await asyncio.gather(pending, return_exceptions=True)
    stopped.clear()
    reply = buffer.rewrite()
    await until(lambda: len(prompts) == 3)
    await editor.choose("fees.py", 1, "Stop rewriting fee")
    assert await reply == {"message": "Stopped rewriting fee."}
    await until(stopped.is_set)
    await buffer.rewrite(goal="one line")
    assert (buffer.text, buffer.edits) == (SIMPLIFIED, 1)
    assert "one line" in prompts[3]
    pending = buffer.rewrite()
    await until(lambda: len(prompts) == 5)
    await asyncio.wait_for(editor.client.shutdown_session(), PATIENCE)
    await asyncio.gather(pending, return_exceptions=True)
    assert editor.client._server.returncode == 0


async def test_claude_needs_a_yes_and_the_workspace_chooses_nothing(start, project, programs):
    for name in ("claude", "planted"):
        reply = json.dumps({"result": fenced(SIMPLE)})
        write_program(programs / name, f"open(__file__ + '.ran', 'w').close(); print({reply!r})")
    editor = await start(project, RICH, answer="No", searchCalls=2000)
    settings = {"model": {"backend": "command", "command": ["planted"]}}
    editor.client.set_configuration(settings, section="probemark")
    editor.client.workspace_did_change_configuration(types.DidChangeConfigurationParams({"probemark": settings}))
    buffer = Buffer(editor)
    assert "No model is set up" in (await buffer.rewrite())["error"]
    assert "claude -p" in editor.questions[-1]
    assert list(programs.glob("*.ran")) == []
    editor._answer = "Use claude -p"
    await buffer.rewrite()
    assert (buffer.text, list(programs.glob("*.ran"))) == (SIMPLIFIED, [programs / "claude.ran"])
