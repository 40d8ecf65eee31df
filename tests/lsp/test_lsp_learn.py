"""Learning inputs from the tests, in the editor."""

import subprocess
import sys

from lsp_editor import RICH, commit

GATED = """import zlib


def f(key):
    if zlib.crc32(str(key).encode()) == 1240774434:
        return 1
    return 0
"""
TEST = "import gated\nopen('ran', 'w').close()\ngated.f(''.join(map(chr, (119, 107, 55, 45, 113, 122, 120))))\n"


async def test_learning_and_any_other_capture_make_the_server_judge_again(start, tmp_path):
    root = tmp_path / "gated"
    commit(
        root,
        {"gated.py": GATED, "tests.py": TEST, "pyproject.toml": '[tool.probemark]\ntest-command = "python tests.py"'},
    )
    editor = await start(root, RICH)
    editor.open("gated.py")
    assert await editor.save("gated.py", GATED.replace("return 1", "return 2")) == {"f": "unverified"}
    assert not (root / "ran").exists()
    await editor.choose("gated.py", 4, "Learn inputs from the tests")
    await editor.shows("gated.py", ("changed", 4))
    assert editor.diagnostics("gated.py")[0].message.startswith("f('wk7-qzx') was 1, now 2")

    for path in (root / ".probemark/recorded").glob("*.json"):
        path.unlink()
    await editor.shows("gated.py", ("unreached", 6))
    subprocess.run(
        [sys.executable, "-m", "probemark", "capture", "--", sys.executable, "tests.py"], cwd=root, check=True
    )
    await editor.shows("gated.py", ("changed", 4))

    for command, cause in (("python -c pass", "NOTHING WAS RECORDED"), (["./absent"], "Cannot run"), (5, "must be")):
        assert (
            cause
            in (await editor.command("probemark.learn", {"uri": editor.uri("gated.py"), "command": command}))["error"]
        )


async def test_an_untrusted_project_runs_no_tests(start, project):
    editor = await start(project, RICH, answer="Not now", trusted=False)
    editor.open("fees.py")
    reply = await editor.command("probemark.learn", {"uri": editor.uri("fees.py"), "command": ["touch", "ran"]})
    assert "trust" in reply["error"] and not (project / "ran").exists()
