"""No view says the opposite of what happened, and no command acts on something else than the user meant."""

import json
import subprocess
import sys

import pytest
from lsp_editor import FEES, RICH, TRIPLED, commit, git, until
from lsprotocol import types

RATE = 'def rate(country: str) -> int:\n    return {"DE": 19}[country]\n'
LOCK = """\
import zlib


def lock(word: str) -> int:
    if len(word) > 4:
        return 2
    if zlib.crc32(word.encode()) == 907060871:
        return 1
    return 0
"""


def traceback_of(root, code):
    return subprocess.run([sys.executable, "-B", "-c", code], cwd=root, capture_output=True, text=True).stderr


def latest(editor, name):
    return [item for item in editor.notices if item.uri == editor.uri(name)][-1]


async def opened(start, root, name="fees.py", **options):
    editor = await start(root, RICH, **options)
    editor.open(name)
    await until(lambda: editor.lenses(name))
    return editor


def stored(root):
    return [json.loads(path.read_text()) for path in root.glob(".probemark/witnesses/**/*.json")]


async def test_an_explained_crash_is_marked_and_repaired(start, project):
    commit(project, {"tax.py": RATE})
    editor = await opened(start, project, "tax.py")
    subject = {"uri": editor.uri("tax.py"), "target": "rate"}

    def apply(edit):
        (change,) = edit.changes[subject["uri"]]
        editor.type("tax.py", RATE.splitlines(keepends=True)[0] + change.new_text)
        return types.ApplyWorkspaceEditResult(applied=True)

    unprompted = await editor.command("probemark.repair", subject)
    assert "raises KeyError" in unprompted["message"]
    assert "No crash" not in unprompted["message"]

    pasted = traceback_of(project, "import tax; tax.rate('IT')")
    reply = await editor.command("probemark.explain", {"uri": subject["uri"], "traceback": pasted})
    assert reply["crash"] == subject | {"line": 2}
    await editor.shows("tax.py", ("crash", 2))
    assert (await editor.lenses("tax.py"))[2] == "Repair this crash"
    assert [(item.target, item.line) for item in latest(editor, "tax.py").crashes] == [("rate", 2)]
    editor.client.protocol.fm.features[types.WORKSPACE_APPLY_EDIT] = lambda params: apply(params.edit)
    repaired = await editor.choose("tax.py", 2, "Repair rate")
    assert repaired["message"].startswith("rate is repaired with 1 edit")
    await editor.save("tax.py", repaired["source"])
    assert traceback_of(project, "import tax; tax.rate('IT')") == ""
    assert "crash" not in [code for code, _ in editor.marks("tax.py")]


async def test_a_crash_that_cannot_be_repaired_says_so(start, project):
    commit(project, {"tax.py": "def rate(n: int) -> int:\n    if n < 0:\n        raise ValueError\n    return n\n"})
    editor = await opened(start, project, "tax.py")
    pasted = traceback_of(project, "import tax; tax.rate(-5)")
    await editor.command("probemark.explain", {"uri": editor.uri("tax.py"), "traceback": pasted})
    reply = await editor.choose("tax.py", 3, "Repair rate")
    assert reply["message"].startswith("No repair is offered for rate: rate(-1) raises ValueError")


async def test_a_reach_that_fails_says_so_first_and_stores_nothing(start, project):
    commit(project, {"lock.py": LOCK})
    editor = await opened(start, project, "lock.py")
    await editor.lens_with("lock.py", 4, "4/5 lines")
    reply = await editor.choose("lock.py", 4, "Reach the unreached")
    assert reply["message"].startswith("Not reached: line 8.")
    assert (reply["kept"], stored(project)) == ([], [])


async def test_stored_inputs_are_listed_and_can_be_removed(start, project):
    editor = await opened(start, project)
    subject = {"uri": editor.uri("fees.py"), "target": "fee", "setup": ""}
    kept = await editor.command("probemark.keep", subject | {"call": "fee(7)"})
    await editor.command("probemark.invalid", subject | {"call": "fee(-1)"})

    def listed():
        return sorted((item.call, item.kind) for item in latest(editor, "fees.py").inputs)

    await until(lambda: editor.notices and listed() == [("fee(-1)", "invalid"), ("fee(7)", "suggested")])
    await editor.command("probemark.removeWitness", subject | {"id": kept["id"]})
    await until(lambda: listed() == [("fee(-1)", "invalid")])


async def test_the_cursor_means_the_function_that_it_is_in(start, project):
    text = "def a(): pass\n\n@staticmethod\ndef b(): pass\n\nX = 1\n"
    text += "class C:\n    @mark(\n        1,\n    )\n    def d(self): pass\n"
    editor = await opened(start, project)
    editor.type("fees.py", text)

    async def at(line):
        place = {"textDocument": {"uri": editor.uri("fees.py")}, "position": {"line": line - 1, "character": 0}}
        return getattr(await editor.client.protocol.send_request_async("probemark/targetAt", place), "target", None)

    assert [await at(line) for line in (1, 2, 3, 4, 6, 7, 9, 11)] == ["a", None, "b", "b", None, "C", "C.d", "C.d"]


@pytest.mark.parametrize("name", ["witness", "keep", "tryInput", "reach", "repair", "suppose", "prove"])
async def test_unsaved_code_is_not_passed_off_as_run(start, project, name):
    editor = await opened(start, project)
    editor.type("fees.py", TRIPLED + "\n\ndef fresh() -> int:\n    return 1\n")
    for target in ("double", "fresh"):
        given = {"uri": editor.uri("fees.py"), "target": target, "call": f"{target}(1)", "given": "number=1"}
        reply = await editor.command(f"probemark.{name}", given)
        assert (reply["error"].partition(":")[0], reply["needs"]) == ("Save fees.py first", "save")
    assert stored(project) == []


async def test_unsaved_code_elsewhere_is_mentioned_and_a_comment_is_no_code(start, project):
    editor = await opened(start, project)
    given = {"uri": editor.uri("fees.py"), "target": "total", "call": "total(1)"}
    editor.type("fees.py", FEES.replace("    return amount + ", "    # With its fee.\n    return amount + "))
    assert "unsaved" not in (await editor.command("probemark.witness", given))["message"]
    editor.type("fees.py", FEES.replace("return 0", "return 1"))
    assert "unsaved changes in fees.py" in (await editor.command("probemark.witness", given))["message"]
    assert (await editor.lenses("fees.py"))[4] == "edited: checked when you save"


async def test_a_witness_must_run_its_function(start, project):
    editor = await opened(start, project)
    subject = {"uri": editor.uri("fees.py"), "target": "fee"}
    for more in ({}, {"expect": "2"}):
        reply = await editor.command("probemark.witness", subject | {"call": "double(1)"} | more)
        assert reply["error"].startswith("double(1) never runs fee")
    assert "error" not in await editor.command("probemark.witness", subject | {"call": "total(200)"})


async def test_statements_in_front_of_a_call_are_its_setup(start, project):
    editor = await opened(start, project)
    subject = {"uri": editor.uri("fees.py"), "target": "fee", "setup": "a = 100"}
    await editor.command("probemark.witness", subject | {"call": "b = a + 1; fee(b)"})
    assert [(item["setup"], item["call"]) for item in stored(project)] == [(["a = 100", "b = a + 1"], "fee(b)")]
    assert "does not end in a call" in (await editor.command("probemark.witness", subject | {"call": "b = 1"}))["error"]


async def test_without_a_baseline_every_view_says_that_nothing_is_checked(start, project):
    git(project, "branch", "old")
    editor = await opened(start, project, baseline="old", status=True)
    await editor.command("probemark.witness", {"uri": editor.uri("fees.py"), "target": "fee", "call": "fee(1)"})
    await until(lambda: editor.statuses[-1].state == "ready")
    git(project, "branch", "-D", "old")
    assert await editor.save("fees.py", TRIPLED) == {"<module>": "unverified"}
    (mark,) = await editor.shows("fees.py", ("unverified", 1))
    assert mark.message.startswith("Nothing is being checked. git knows no commit 'old'")
    assert [(item.call, item.holds) for item in latest(editor, "fees.py").witnesses] == [("fee(1)", None)]
    assert (await editor.lenses("fees.py"))[1].startswith("probemark is not checking anything")
    await until(lambda: editor.statuses[-1].state == "blocked")
    assert editor.statuses[0].state == "checking"

    git(project, "branch", "old")
    assert await editor.save("fees.py", TRIPLED) == {"double": "changed"}
    await until(lambda: editor.statuses[-1].state == "ready")


@pytest.mark.parametrize("has_git", [True, False])
async def test_an_accepted_file_shows_as_such_and_can_be_reopened(start, project, tmp_path, has_git):
    root = project if has_git else tmp_path / "loose"
    root.mkdir(exist_ok=True)
    (root / "fees.py").write_text(FEES)
    editor = await opened(start, root)
    await editor.save("fees.py", TRIPLED)
    await editor.choose("fees.py", 14, "Accept these changes")
    if has_git:  # It outlasts the server.
        editor = await opened(start, root)
    await editor.lens_with("fees.py", 14, "changes accepted")
    await editor.lens_with("fees.py", 4, "not edited")
    await until(lambda: editor.notices and latest(editor, "fees.py").accepted == ["double"])
    await editor.choose("fees.py", 14, "Reopen the accepted changes")
    await editor.shows("fees.py", ("changed", 14))
    assert "no accepted changes" in (await editor.command("probemark.reopen", editor.uri("fees.py")))["error"]


async def test_a_removed_function_is_shown_as_the_baseline_has_it(start, project):
    editor = await opened(start, project)
    assert await editor.save("fees.py", FEES.partition("\n\ndef double")[0]) == {"double": "removed"}
    reply = await editor.command("probemark.baselineText", {"uri": editor.uri("fees.py"), "target": "double"})
    assert reply == {"text": "def double(number: int) -> int:\n    return number * 2"}


async def test_an_undo_takes_back_its_own_action(start, project):
    editor = await opened(start, project)
    subject = {"uri": editor.uri("fees.py"), "target": "fee"}
    first = await editor.command("probemark.witness", subject | {"call": "fee(1)"})
    await editor.command("probemark.witness", subject | {"call": "fee(2)"})
    undo = {"uri": subject["uri"], "step": first["step"]}
    assert (await editor.command("probemark.undo", undo))["message"] == "Undid witnessing fee(1)."
    assert "undone already" in (await editor.command("probemark.undo", undo))["error"]
    assert [item["call"] for item in stored(project)] == ["fee(2)"]


async def test_a_note_stays_only_with_the_result_that_it_was_about(start, project):
    editor = await opened(start, project)
    given = {"uri": editor.uri("fees.py"), "target": "fee", "call": "fee(1)"}
    await editor.command("probemark.witness", given | {"note": "Small orders are free"})
    await editor.command("probemark.witness", given)
    assert [item["note"] for item in stored(project)] == ["Small orders are free"]
    await editor.command("probemark.witness", given | {"expect": "5"})
    assert [item.get("note", "") for item in stored(project)] == [""]


@pytest.mark.parametrize("code", ["def net(n):\n    return nn - 1\n", "def net(n: int) -> int:\n    return n + '1'\n"])
async def test_a_new_function_that_always_crashes_is_more_than_new(start, project, code):
    editor = await opened(start, project)
    assert await editor.save("fees.py", f"{FEES}\n\n{code}") == {"net": "added"}
    await editor.shows("fees.py", ("crash", 19))
    await editor.lens_with("fees.py", 18, "new, and crashes: net(")
    await until(lambda: [item.target for item in latest(editor, "fees.py").crashes] == ["net"])


async def test_a_lens_leads_with_the_verdict_and_the_example(start, project):
    editor = await opened(start, project)
    await editor.save("fees.py", TRIPLED)
    assert (await editor.lenses("fees.py"))[14].startswith("changed: double(1) was 2, now 3 · pm1:")


async def test_an_unverified_caller_of_a_changed_function_is_no_finding(start, project):
    locked = LOCK.replace("return 1", "return double(1)").replace("zlib\n", "zlib\n\nfrom fees import double\n", 1)
    commit(project, {"lock.py": locked})
    editor = await opened(start, project, "lock.py")
    editor.open("fees.py")
    await editor.save("fees.py", TRIPLED)
    await editor.lens_with("lock.py", 6, "uses double, which changed")
    assert [(item.verdict, item.follows_change) for item in latest(editor, "lock.py").results] == [("unverified", True)]
    (mark,) = editor.diagnostics("fees.py")
    assert not mark.related_information


async def test_a_repair_does_not_call_a_changed_function_fine(start, project):
    editor = await opened(start, project)
    await editor.save("fees.py", TRIPLED)
    reply = await editor.command("probemark.repair", {"uri": editor.uri("fees.py"), "target": "double"})
    assert "The old result was right" in reply["error"]


async def test_an_answer_takes_no_result_off_the_screen_while_it_is_checked_again(start, project):
    editor = await opened(start, project)
    gone = FEES[: FEES.index("def fee")] + FEES[FEES.index("def total") :]
    assert await editor.save("fees.py", gone) == {"fee": "removed", "total": "changed"}
    assert editor.diagnostics("fees.py")[0].message.endswith("NameError: name 'fee' is not defined")
    since = len(editor.notices)
    await editor.choose("fees.py", 4, "Witness this input")
    await editor.lens_with("fees.py", 4, "1 witness holds")
    assert {len(notice.results) for notice in editor.notices[since:]} == {2}


async def test_a_syntax_error_is_one_finding(start, project):
    commit(project, {"bill.py": "from fees import fee\n\n\ndef bill(n: int) -> int:\n    return fee(n)\n"})
    editor = await opened(start, project, "bill.py")
    editor.open("fees.py")
    await editor.save("bill.py", (project / "bill.py").read_text().replace("fee(n)", "fee(n + 1)"))
    await editor.save("fees.py", FEES.replace("amount > 100:", "amount > 100"))
    await editor.lens_with("fees.py", 1, "a syntax error on line 5")
    await editor.lens_with("bill.py", 4, "fees.py has a syntax error")
    assert all(result.follows_change for result in latest(editor, "bill.py").results)


async def test_no_proof_is_offered_that_cannot_be_tried(start, project):
    commit(project, {"half.py": "def half(n: float) -> float:\n    return n / 2\n"})
    editor = await opened(start, project, "half.py")
    assert await editor.save("half.py", "def half(n: float) -> float:\n    return n * 0.5\n") == {"half": "same"}
    assert not [action for action in await editor.actions("half.py", 1) if action.title.startswith("Prove")]
