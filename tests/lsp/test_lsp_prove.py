"""The solver in the editor: the Prove lens and action, and its part in the deep pass."""

from lsp_editor import commit
from lsprotocol import types

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.lsp.projects.state import Finding, ProjectState
from probemark.source.source_file import Location

BITS = """\
def high(word: int) -> int:
    return word // 256 % 256


def is_due(day: int) -> bool:
    return day % 1009 == 417 and day % 997 == 23


def untyped(count):
    return count + count
"""


async def titles(editor):
    document = types.TextDocumentIdentifier(editor.uri("bits.py"))
    lenses = await editor.client.text_document_code_lens_async(types.CodeLensParams(document))
    return [(lens.range.start.line + 1, lens.command.title) for lens in lenses]


async def test_prove_is_offered_on_a_same_target_and_settles_it(start, project):
    commit(project, {"bits.py": BITS})
    editor = await start(project)
    editor.open("bits.py")
    assert (
        "nothing to prove"
        in (await editor.command("probemark.prove", {"uri": editor.uri("bits.py"), "target": "high"}))["error"]
    )

    edited = BITS.replace("word // 256 % 256", "word >> 8 & 255").replace("count + count", "(count + count,)[0]")
    edited = edited.replace(
        "day % 1009 == 417 and day % 997 == 23", "(day % 1009 == 417) & (day % 997 == 23) & (day > 0)"
    )
    await editor.save("bits.py", edited)
    assert 9 not in [line for line, title in await titles(editor) if title == "Prove"]
    assert (1, "Prove") in await titles(editor)

    await editor.choose("bits.py", 2, "Prove that the edit to high")
    shown = [title for line, title in await titles(editor) if line == 1]
    assert len(shown) == 1
    assert shown[0].startswith("same: proved for all inputs, given the annotated types: word: int")

    await editor.command("probemark.prove", {"uri": editor.uri("bits.py"), "target": "is_due"})
    await editor.shows("bits.py", ("changed", 5))
    assert editor.diagnostics("bits.py")[0].message.endswith("was True, now False")


async def test_the_deep_pass_enters_a_rare_branch_and_marks_a_dead_one(start, project):
    commit(project, {"bits.py": BITS})
    editor = await start(project)
    editor.open("bits.py")

    def guarded(condition, result):
        return BITS.replace("    return word", f"    if {condition}:\n        return {result}\n    return word")

    rare = "word % 1009 == 417 and word % 997 == 23 and word > 0"
    assert await editor.save("bits.py", guarded(rare, "-1")) == {"high": "changed"}
    assert await editor.save("bits.py", guarded(rare, "word >> 8 & 255")) == {"high": "same"}
    assert await editor.save("bits.py", guarded("word % 6 == 1 and word % 4 == 2", "-1")) == {"high": "unverified"}
    [shown] = editor.diagnostics("bits.py")
    assert (shown.code, shown.range.start.line + 1, list(shown.tags)) == (
        "unreached",
        3,
        [types.DiagnosticTag.Unnecessary],
    )
    assert "line 3 is dead" in shown.message

    await editor.choose("bits.py", 3, "Prove")
    await editor.shows("bits.py")


async def test_a_proof_does_not_wait_for_the_callers(start, project):
    files = {  # Behind a constructor, where the search of `high` itself does not look for inputs.
        "bits.py": BITS,
        "near.py": "from bits import high\nclass Near:\n    def __init__(self): self.n = high(1)\n",
        "far.py": "import threading\nfrom near import Near\nthreading.Event().wait()\ndef far(): return Near().n\n",
        "pyproject.toml": "[tool.probemark]\nimport-timeout = 600",
    }
    commit(project, files)
    editor = await start(project)
    editor.open("bits.py")
    dead = BITS.replace("    return word", "    if word * 2 == 1:\n        return -1\n    return word")
    version = editor.write("bits.py", dead)
    await editor.shows("bits.py", ("unreached", 3))

    assert "proved for all inputs" in (await editor.choose("bits.py", 3, "Prove"))["message"]
    await editor.shows("bits.py")
    assert not [notice for notice in editor.notices if notice.settled and notice.version == version]


def test_what_a_proof_found_stands_until_the_next_run(tmp_path):
    state, high = ProjectState(tmp_path, tmp_path), Symbol("bits.py", "high")
    evidence = api.Evidence(api.Place("high", Location("bits.py", 1)))
    refuted = Finding(api.Result(evidence, "changed", "difference"), {})
    searched = Finding(api.Result(evidence, "same", "agreement"), {})
    state.begin_run()
    state.conclude(refuted)
    state.add(searched)
    state.end_run()
    assert state.result(high).verdict == "changed"
    state.begin_run()
    state.add(searched)
    assert state.result(high).verdict == "same"
