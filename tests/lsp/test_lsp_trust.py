"""Nothing runs before the user has said so, in one of three ways."""

import subprocess
import sys

from lsp_editor import RICH, TRIPLED, until
from lsprotocol import types

from harness import write_interpreter


async def test_the_question_is_asked_once_per_project(start, project):
    first = await start(project, RICH, answer="Trust", trusted=False)
    first.open("fees.py")
    first.write("fees.py", TRIPLED)
    await until(lambda: first.marks("fees.py") == [("changed", 14)])
    assert len(first.questions) == 1

    second = await start(project, RICH, trusted=False)
    second.open("fees.py")
    await until(lambda: second.marks("fees.py") == [("changed", 14)])
    assert second.questions == []


async def test_an_editor_that_refuses_every_request_trusts_by_code_action(start, project):
    editor = await start(project, RICH, refuses_requests=True, trusted=False)
    editor.open("fees.py")
    assert await editor.save("fees.py", TRIPLED) == {"double": "unverified"}
    assert editor.diagnostics("fees.py")[0].data["reason"] == "untrusted"

    [action] = await editor.actions("fees.py")
    params = types.ExecuteCommandParams(action.command.command, action.command.arguments)
    await editor.client.workspace_execute_command_async(params)
    await until(lambda: editor.marks("fees.py") == [("changed", 14)])
    assert await editor.actions("fees.py") == []


async def test_settings_cannot_grant_trust_but_the_terminal_can(start, project, server_environment, tmp_path):
    python = write_interpreter(tmp_path / "python", started := tmp_path / "started")
    editor = await start(project, RICH, answer="Not now", trusted=False, python=str(python))
    editor.client.set_configuration({"trusted": True}, section="probemark")
    editor.client.workspace_did_change_configuration(
        types.DidChangeConfigurationParams({"probemark": {"trusted": True}})
    )
    editor.open("fees.py")
    assert await editor.save("fees.py", TRIPLED) == {"double": "unverified"}
    assert await editor.save("fees.py", TRIPLED + "\n") == {"double": "unverified"}
    assert len(editor.questions) == 1
    assert not started.exists()

    subprocess.run([sys.executable, "-m", "probemark", "trust"], cwd=project, env=server_environment, check=True)
    await until(lambda: editor.marks("fees.py") == [("changed", 14)])
    assert started.exists()
