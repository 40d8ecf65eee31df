"""The solver in the editor: the Prove lens and action, and its part in the deep pass."""

from lsp_editor import commit
from lsprotocol import types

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
    assert shown[0].startswith("proved for all inputs, given the annotated types: word: int")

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


async def test_a_proof_does_not_wait_for_the_callers_and_outlasts_their_check(start, project):
    gate = project / "gate"  # The caller's module cannot be imported while this is there.
    caller = f"import os\nfrom bits import high\nwhile os.path.exists({str(gate)!r}): pass\ndef low(): return high(1)\n"
    commit(project, {"bits.py": BITS, "caller.py": caller, ".gitignore": "gate"})
    gate.touch()
    editor = await start(project)
    editor.open("bits.py")
    dead = BITS.replace("    return word", "    if word * 2 == 1:\n        return -1\n    return word")
    version = editor.write("bits.py", dead)
    await editor.shows("bits.py", ("unreached", 3))

    assert "proved for all inputs" in (await editor.choose("bits.py", 3, "Prove"))["message"]
    assert not [notice for notice in editor.notices if notice.settled and notice.version == version]
    gate.unlink()
    assert await editor.settled("bits.py", version) == {"high": "same"}
