"""Files beside modules, in the editor: scripts, new data, and what cannot be judged."""

from lsp_editor import commit

READER = "import os\ndef has_rates():\n    return os.path.exists(os.path.dirname(__file__) + '/rates.json')\n"
SCRIPT = "#!/usr/bin/env python3\ndef main():\n    return 1\n"


async def test_scripts_new_data_and_files_that_cannot_be_judged(start, project):
    commit(project, {"tool": SCRIPT, "app.py": READER, "fast.pyx": "1"})
    editor = await start(project)
    editor.open("tool")
    assert await editor.save("tool", SCRIPT.replace("1", "2")) == {"main": "changed"}
    assert await editor.save("tool", SCRIPT) == {}

    (project / "fast.pyx").write_text("2")
    (mark,) = await editor.shows("fast.pyx", ("unverified", 1))
    assert "compiled code" in mark.message
    (project / "fast.pyx").write_text("1")
    await editor.shows("fast.pyx")

    (project / "rates.json").write_text("{}")
    await editor.shows("app.py", ("changed", 2))
    (project / "rates.json").unlink()
    await editor.shows("app.py")
