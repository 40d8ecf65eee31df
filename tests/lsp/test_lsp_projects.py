"""Projects that ask more of a running server: a setup hook, data files, newer syntax, and wide characters."""

import re

import pytest
from lsp_editor import commit, until
from lsprotocol import types

from pythons import python

GENERIC = "type Kg = int\n\n\ndef fee[T = int](kg: Kg, unit: T | None = None):\n    return 1\n\n\nfee(3)\n"


@pytest.mark.kernel  # Without fork, each new process runs it.
async def test_setup_runs_once_and_not_on_every_save(start, project):
    settings = "[tool.probemark]\nsetup = 'import os, sys; sys.set_up_in = os.getpid()'"
    commit(project, {"pyproject.toml": settings, "app.py": "import sys\ndef f(): return 0\n"})
    editor = await start(project)
    editor.open("app.py")
    await editor.lens_with("app.py", 2, "pm1:")
    processes = set()
    for number in range(3):
        await editor.save("app.py", f"import sys\nN = {number}\ndef f(): return sys.set_up_in\n")
        processes.add(editor.diagnostics("app.py")[0].message)
    assert len(processes) == 1 and processes.pop().startswith("f() was 0, now ")


async def test_an_edit_to_a_data_file_is_noticed(start, project):
    reader = "import pathlib\ndef rate(): return int(pathlib.Path(__file__).with_name('rate.txt').read_text())\n"
    commit(project, {"rate.txt": "5", "app.py": reader})
    editor = await start(project)
    editor.open("app.py")
    await editor.lens_with("app.py", 2, "pm1:")
    for rate in (6, 7):
        (project / "rate.txt").write_text(str(rate))
        wanted = [f"rate() was 5, now {rate} (rate.txt was edited)"]
        await until(lambda wanted=wanted: [shown.message for shown in editor.diagnostics("app.py")] == wanted)
    (project / "rate.txt").write_text("5")
    await editor.shows("app.py")


async def test_columns_after_an_emoji_in_a_file_with_a_bom_and_crlf(start, project):
    text = "\ufeff\f\r\nSIGN = '📦'; RATE = 3\r\ndef fee():\r\n\treturn RATE\r\n"
    commit(project, {"app.py": text})
    editor = await start(project)
    editor.open("app.py")
    assert await editor.save("app.py", text.replace("3", "4")) == {"fee": "changed"}
    assert editor.diagnostics("app.py")[0].range == types.Range(types.Position(1, 13), types.Position(1, 17))


@pytest.mark.pythons
async def test_newer_syntax_is_judged_but_its_interpreter_waits_for_trust(start, project, tmp_path):
    spy, started = tmp_path / "python", tmp_path / "started"
    spy.write_text(f'#!/bin/sh\n[ "$1" = -I ] && : > "{started}"\nexec "{python("3.13")}" "$@"\n')
    spy.chmod(0o755)
    commit(project, {"app.py": GENERIC})
    editor = await start(project, trusted=False, python=str(spy))
    editor.open("app.py")
    await editor.save("app.py", GENERIC.replace("return 1", "return 2"))
    assert [shown.data["reason"] for shown in editor.diagnostics("app.py")] == ["untrusted"]
    assert not started.exists()

    await editor.choose("app.py", editor.marks("app.py")[0][1], "probemark: trust")
    await editor.shows("app.py", ("changed", 4))
    assert "changed" in (await editor.lenses("app.py"))[4]
    assert any("fee(3)" in action.title for action in await editor.actions("app.py", 8))


@pytest.mark.kernel
async def test_a_save_in_a_models_file_imports_again_only_the_libraries_that_need_django(start, project, tmp_path):
    (library := tmp_path / "site-packages").mkdir()
    (library / "plain.py").write_text("import os\nPROCESS = os.getpid()")
    (library / "plugin.py").write_text("import os\nfrom django.apps import apps\nPROCESS = os.getpid()")
    files = {
        "manage.py": "import os\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'settings')",
        "settings.py": f"import sys\nsys.path.append({str(library)!r})\nINSTALLED_APPS = ['shop', 'later']",
        "shop/__init__.py": "",
        "later/__init__.py": "",
        "later/models.py": "import plain, plugin",
    }
    head = "import sys\nfrom django.db import models\n"
    commit(project, {**files, "shop/models.py": f"{head}def f(): return 0\n"})
    editor = await start(project)
    editor.open("shop/models.py")
    await editor.lens_with("shop/models.py", 3, "pm1:")
    seen = []
    for number in range(4):
        body = "def f(): return sys.modules['plain'].PROCESS, sys.modules['plugin'].PROCESS\n"
        await editor.save("shop/models.py", f"{head}N = {number}\n{body}")
        seen.append(re.search(r"now \((\d+), (\d+)\)", editor.diagnostics("shop/models.py")[0].message).groups())
    assert [len(set(processes)) for processes in zip(*seen[1:], strict=True)] == [1, 3]
