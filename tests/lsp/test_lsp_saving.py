"""A save, and what the editor shows after it."""

import re

import pytest
from lsp_editor import FEES, RICH, TRIPLED, commit, git, until
from lsprotocol import types

from harness import make_environment


async def test_a_change_is_shown_follows_typing_and_goes_with_the_revert(start, project):
    editor = await start(project)
    editor.open("fees.py")
    assert await editor.save("fees.py", FEES) == {}

    assert await editor.save("fees.py", TRIPLED) == {"double": "changed"}
    [shown] = editor.diagnostics("fees.py")
    assert (shown.source, shown.code, shown.severity) == ("probemark", "changed", types.DiagnosticSeverity.Information)
    assert shown.range == types.Range(types.Position(13, 4), types.Position(13, 10))
    number, was, now = map(int, re.fullmatch(r"double\((-?\d+)\) was (-?\d+), now (-?\d+)", shown.message).groups())
    assert (was, now) == (number * 2, number * 3)
    assert shown.data["target"] == "double"

    editor.type("fees.py", "# one\n# two\n" + TRIPLED)
    await until(lambda: editor.marks("fees.py") == [("changed", 16)])
    assert list(await editor.lenses("fees.py")) == [6, 12, 16]

    editor.published.clear()
    assert await editor.save("fees.py", FEES.replace("number * 2", "number * 4")) == {"double": "changed"}
    assert [] not in editor.published, "the mark flickered"

    assert await editor.save("fees.py", FEES) == {}
    assert editor.diagnostics("fees.py") == []
    assert editor.messages == []


async def test_lenses_hover_and_progress(start, project):
    editor = await start(project, RICH)
    editor.open("fees.py")
    address = re.search(r"pm1:\w+", await editor.lens_with("fees.py", 14, "pm1:"))[0]
    assert "| Example" in (await editor.hover("fees.py", 14, 5)).value
    assert await editor.hover("fees.py", 15, 5) is None

    assert await editor.save("fees.py", FEES.replace("number * 2", "number + number")) == {"double": "same"}
    assert editor.diagnostics("fees.py") == []
    assert re.fullmatch(
        rf"same: no difference in [\d,]+ calls · {address} · 1/1 lines", (await editor.lenses("fees.py"))[14]
    )

    await editor.save("fees.py", TRIPLED)
    assert (await editor.lenses("fees.py"))[14].startswith(f"changed: double(1) was 2, now 3 · {address} → pm1:")
    hover = await editor.hover("fees.py", 14, 5)
    assert hover.kind == types.MarkupKind.Markdown
    assert re.search(r"\| Input +\| Was +\| Now .*\n.*\n\| `double\(", hover.value)

    reports = editor.client.progress_reports
    await until(lambda: len(reports) == 2 and all(steps and steps[-1].kind == "end" for steps in reports.values()))
    assert [steps[0].kind for steps in reports.values()] == ["begin", "begin"]
    assert editor.lens_refreshes


async def test_one_cause_gives_one_diagnostic(start, project):
    commit(
        project, {"bill.py": "from fees import fee\n\n\ndef bill(amount: int) -> int:\n    return fee(amount) + 1\n"}
    )
    editor = await start(project)
    editor.open("fees.py")

    await editor.save("fees.py", FEES.replace("return 0", "return 1"))
    assert editor.marks("fees.py") == [("changed", 4)]
    related = {
        (item.location.uri, item.location.range.start.line + 1)
        for item in editor.diagnostics("fees.py")[0].related_information
    }
    assert related == {(editor.uri("fees.py"), 10), (editor.uri("bill.py"), 4)}
    assert editor.diagnostics("bill.py") == []

    await editor.save("fees.py", FEES.replace("RATE = 3", "RATE = 4"))
    assert editor.marks("fees.py") == [("changed", 1)]
    assert editor.diagnostics("fees.py")[0].message.startswith("fee(")


async def test_signatures_and_unreached_lines(start, project):
    editor = await start(project)
    editor.open("fees.py")

    await editor.save("fees.py", FEES.replace("number: int", "number: int, times: int"))
    assert editor.marks("fees.py") == [("signature", 14)]
    assert editor.diagnostics("fees.py")[0].severity == types.DiagnosticSeverity.Warning

    never = "    if number != number + 0:\n        return 7\n    return number * 2"
    assert await editor.save("fees.py", FEES.replace("    return number * 2", never)) == {"double": "unverified"}
    [shown] = editor.diagnostics("fees.py")
    assert (shown.code, shown.range.end) == ("unreached", types.Position(15, len("        return 7")))


@pytest.mark.portable
async def test_a_class_speaks_for_its_methods(start, project):
    inherited = "class Base:\n    def rate(self) -> int:\n        return 1\n\n\nclass Plan(Base):\n    name = 'a'\n"
    overridden = inherited + "\n    def rate(self) -> int:\n        return 2\n"
    commit(project, {"plans.py": overridden})
    editor = await start(project)
    editor.open("plans.py")
    before = await editor.lens_with("plans.py", 6, "not edited · pm1:")

    assert (await editor.save("plans.py", inherited))["Plan.rate"] == "changed"
    assert editor.marks("plans.py") == [("changed", 6)]

    await editor.save("plans.py", overridden.replace("return 2", "return 3"))
    after = await editor.lens_with("plans.py", 6, "members edited · pm1:")
    assert after.split(" · ")[1] != before.split(" · ")[1]


async def test_each_folder_runs_in_its_own_environment(start, tmp_path, server_environment):
    server_environment.pop("VIRTUAL_ENV", None)
    source = "import rates\n\n\ndef rate() -> int:\n    return rates.RATE\n"
    folders, pythons = {"api": 10, "jobs": 20}, {}
    for name, rate in folders.items():
        commit(tmp_path / "all" / name, {"price.py": source, ".gitignore": ".venv\n"})
        pythons[name], packages = make_environment(tmp_path / "all" / name / ".venv")
        (packages / "rates.py").write_text(f"RATE = {rate}\n")
    editor = await start(tmp_path / "all", python=None)
    for name in folders:
        editor.open(f"{name}/price.py")
    versions = {name: editor.write(f"{name}/price.py", source.replace("RATE", "RATE + 1")) for name in folders}

    for name, rate in folders.items():
        await editor.settled(f"{name}/price.py", versions[name])
        assert editor.diagnostics(f"{name}/price.py")[0].message == f"rate() was {rate}, now {rate + 1}"
        assert str(pythons[name].relative_to(tmp_path / "all")) in (await editor.hover(f"{name}/price.py", 4, 5)).value


async def test_an_agent_and_git_count_as_saving(start, project):
    editor = await start(project)
    (project / "fees.py").write_text(TRIPLED)
    await until(lambda: editor.marks("fees.py") == [("changed", 14)])
    git(project, "checkout", "-b", "tripled")
    commit(project, {"later/tax.py": "def tax(net: int) -> int:\n    return net // 5\n"})
    await until(lambda: editor.marks("fees.py") == [])

    (project / "later/tax.py").write_text("def tax(net: int) -> int:\n    return net // 4\n")
    await until(lambda: editor.marks("later/tax.py") == [("changed", 1)])
    git(project, "checkout", "--force", "main")
    await until(lambda: editor.marks("later/tax.py") == [])
    assert editor.marks("fees.py") == []


@pytest.mark.portable
async def test_a_burst_of_saves_ends_with_the_last_and_an_unchanged_save_runs_nothing(start, project):
    editor = await start(project, RICH)
    editor.open("fees.py")
    versions = [editor.write("fees.py", FEES.replace("number * 2", f"number * {n}")) for n in range(3, 23)]
    assert await editor.settled("fees.py", versions[-1]) == {"double": "changed"}
    [difference, *_] = editor.diagnostics("fees.py")[0].data["differences"]
    assert int(difference["new"]) == 11 * int(difference["old"])

    runs = len(editor.client.progress_reports)
    assert await editor.save("fees.py", FEES.replace("number * 2", "number * 22")) == {"double": "changed"}
    assert len(editor.client.progress_reports) == runs


async def test_answers_use_the_editors_way_to_the_project(start, project, tmp_path):
    (tmp_path / "my link").symlink_to(project)
    editor = await start(tmp_path / "my link")
    editor.open("fees.py")
    await editor.save("fees.py", TRIPLED)
    assert list(editor.client.diagnostics) == [editor.uri("fees.py")]
    assert editor.marks("fees.py") == [("changed", 14)]


async def test_two_quick_saves_of_one_size_are_told_apart(start, project):
    commit(project, {"limits.py": "LIMIT = 2\n", "quota.py": "from limits import LIMIT\ndef left(): return LIMIT\n"})
    editor = await start(project)
    editor.open("limits.py")
    for limit in (3, 4):
        await editor.save("limits.py", f"LIMIT = {limit}\n")
        assert [shown.message for shown in editor.diagnostics("limits.py")] == [f"left() was 2, now {limit}"]


async def test_a_loop_that_no_longer_ends_is_shown_and_then_cleared(start, project):
    ending = "def drain(n: int):\n    while n > 0:\n        n -= 1\n    return 0\n"
    commit(project, {"tank.py": ending})
    editor = await start(project, budget=10)
    editor.open("tank.py")
    assert await editor.save("tank.py", ending.replace("n -= 1", "pass")) == {"drain": "changed"}
    assert re.fullmatch(r"drain\(\d\) returned 0, now does not finish", editor.diagnostics("tank.py")[0].message)
    assert await editor.save("tank.py", ending) == {}
    assert editor.diagnostics("tank.py") == []


async def test_search_calls_limits_the_search_of_a_target(start, project):
    tried = []
    for calls in (40, 4000):
        editor = await start(project, searchCalls=calls)
        editor.open("fees.py")
        assert await editor.save("fees.py", FEES.replace("number * 2", "number + number")) == {"double": "same"}
        tried.append(editor.notices[-1].results[0].inputs_tried)
    assert tried[0] < 200 < tried[1]
