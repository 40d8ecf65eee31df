"""A policy's diagnostics and its quick fix, through the protocol."""

from pathlib import Path

from lsp_editor import commit, until
from lsprotocol import types

EXAMPLE = Path(__file__).parents[2] / "examples/policy"
POLICY, CODE = ((EXAMPLE / name).read_text() for name in ("discount.toml", "discounts.py"))


async def test_either_save_shows_a_divergence_in_both_files_and_the_fix_ends_it(start, project):
    commit(project, {"discounts.py": CODE, "discount.toml": POLICY.replace("over 50", "over 100").replace("60", "160")})
    editor, edits = await start(project), []

    def apply(params):
        edits.extend(params.edit.changes[editor.uri("discounts.py")])
        editor.type("discounts.py", "# typed meanwhile\n" + CODE.replace("100", "50"))
        return types.ApplyWorkspaceEditResult(applied=True)

    editor.client.protocol.fm.features[types.WORKSPACE_APPLY_EDIT] = apply
    editor.open("discounts.py")
    editor.open("discount.toml")
    editor.write("discount.toml", POLICY.replace("order_spend is", "order_spent is"))
    [mark] = await editor.shows("discount.toml", ("unknown", 12))
    assert "Did you mean order_spend?" in mark.message

    editor.write("discount.toml", POLICY)
    [mark] = await editor.shows("discounts.py", ("diverges", 1))
    assert "premium and order_spend is 51" in mark.message and "discount('gold', 51) returns False" in mark.message
    assert editor.marks("discount.toml") == [("diverges", 12)]

    editor.type("discounts.py", "# typed meanwhile\n" + CODE)
    assert "change `100` to `50`" in (await editor.choose("discounts.py", 2, "Make discount follow"))["message"]
    assert [(edit.range.start.line, edit.new_text) for edit in edits] == [
        (3, CODE.splitlines(True)[2].replace("100", "50"))
    ]
    await editor.save("discounts.py", CODE.replace("100", "50"))
    await until(lambda: editor.marks("discount.toml") == [])
    await editor.save("discounts.py", CODE.replace("> 100", ">= 50"))
    [mark] = await editor.shows("discount.toml", ("diverges", 16))
    assert "order_spend is 50, rule 2 (otherwise) says no_discount" in mark.message


async def test_the_action_on_a_policy_builds_its_application_and_later_rebuilds_it(start, project):
    policy = POLICY.replace("min = 0", "min = 50, max = 52, step = 1").replace("60", "52")
    commit(project, {"discount.toml": policy})
    editor = await start(project)
    editor.open("discount.toml")
    built = await editor.choose("discount.toml", 1, "Build an application from this policy: discount_app.py")
    assert (built["app"]["file"], built["app"]["driven"]) == ("discount_app.py", 6 + 3)
    assert "amount > 50" in (project / "discounts.py").read_text()

    editor.type("discount.toml", policy.replace("over 50", "over 51"))
    refused = await editor.choose("discount.toml", 1, "Rebuild discount_app.py")
    assert "discount.toml has unsaved changes" in refused["error"]

    editor.write("discount.toml", policy.replace("over 50", "over 51"))
    await editor.shows("discount.toml", ("diverges", 16))
    assert any("Make discount follow" in action.title for action in await editor.actions("discount.toml", 16))
    rebuilt = await editor.choose("discount.toml", 1, "Rebuild discount_app.py")
    assert "order_spend is 51: was gets_discount, now no_discount, by rule 2" in rebuilt["message"]
    await until(lambda: editor.marks("discount.toml") == [])
