"""`mint --policy --app`: the function, the form over it, and what a second run does."""

import ast
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from harness import make_environment, run, source
from probemark.features.policy.app import generation

EXAMPLE = Path(__file__).parents[2] / "examples/policy"
ENTRY = """
version = 1
target = "gate.py:may_enter"
[terms]
adult = { parameter = "is_adult" }
escorted = { parameter = "is_escorted" }
[outcomes]
admitted = true
turned_away = false
[[rules]]
when = "adult"
then = "admitted"
[[rules]]
when = "escorted"
then = "admitted"
[[rules]]
then = "turned_away"
"""
STRICTER = ENTRY.replace('"escorted"\nthen = "admitted"', '"escorted"\nthen = "turned_away"')
HIDING = '[[screen.rules]]\nhide = "escorted"\nwhen = "adult"\n'
# Presses keys in an application, and prints the text on its screen.
PRESSING = """
import asyncio, html, re, runpy, sys
async def main():
    form = runpy.run_path(sys.argv[1])["make_form"]()
    async with form.run_test(size=(120, 30)) as pilot:
        await pilot.press(*sys.argv[2:])
        await pilot.pause()
        print(html.unescape(" ".join(re.findall(r">([^<]+)</text>", form.export_screenshot()))))
asyncio.run(main())
"""
long = pytest.mark.long


def mint(*words, app="form.py"):
    return run("mint", "--json", "--python", sys.executable, "--policy", "policy.toml", "--app", app, *words)


def screen(repo, *keys, app="form.py"):
    words = [sys.executable, "-X", "utf8", "-B", "-c", PRESSING, app, *keys]
    return " ".join(subprocess.check_output(words, cwd=repo.root, encoding="utf-8").replace("│", "").split())


def written(repo):
    return {path.name: path.read_bytes() for path in repo.root.rglob("*.py")}


def test_a_second_run_rewrites_both_files_and_tells_what_ends_differently(repo):
    repo.write({"policy.toml": ENTRY, "gate.py": b"\xef\xbb\xbfLIMIT = 3\r\n"})
    first = mint().json
    assert (first["app"]["file"], first["app"]["driven"], first["app"]["changes"]) == ("form.py", 4, [])
    assert first["done"]["address"].startswith("pm1:")
    assert "Admitted Result: True Rule 2: escorted" in screen(repo, "tab", "space")

    as_git_checks_it_out = written(repo)["form.py"].replace(b"\n", b"\r\n")
    gate = written(repo)["gate.py"] + b"# Mine.\r\n"
    repo.write({"policy.toml": STRICTER, "form.py": as_git_checks_it_out, "gate.py": gate})
    [change] = mint().json["app"]["changes"]
    assert {key: change[key] for key in ("terms", "old", "new", "rule")} == {
        "terms": {"adult": "false", "escorted": "true"},
        "old": "admitted",
        "new": "turned_away",
        "rule": 2,
    }
    branch = b"if is_escorted:\r\n        return "
    wanted = gate.replace(branch + b"True", branch + b"False")
    assert re.sub(rb"v1 \w+", b"", written(repo)["gate.py"]) == re.sub(rb"v1 \w+", b"", wanted)


@long
def test_the_example_runs_with_its_hidden_field_its_limits_and_its_confirmation(repo):
    repo.write({"policy.toml": (EXAMPLE / "refund.toml").read_text()})
    assert mint().json["app"]["driven"] > 100
    faulty, unwanted = ["enter", "down", "enter", "tab"], ["enter", "down", "down", "enter", "tab"]
    assert "Was the box opened?" in screen(repo, *unwanted, *"30")
    too_late = screen(repo, *unwanted, *"731")
    assert "Fill in: Days since the sale (a whole number, at least 0, at most 730)" in too_late
    asked = screen(repo, *faulty, *"40", "tab", *"501")
    assert "Please confirm: Full refund" in asked and "box opened" not in asked
    assert "Full refund (confirmed)" in screen(repo, *faulty, *"40", "tab", *"501", "tab", "enter")


@long
def test_what_a_person_has_edited_stays(repo):
    repo.write({"policy.toml": ENTRY})
    assert mint().code == 0
    made = {**written(repo), "policy.toml": STRICTER.encode()}
    for edited, was, now, code, told in [
        ("form.py", b"Please confirm", b"Sure", 4, "has been edited since"),
        ("form.py", b"# probemark", b"# Ours.\n# probemark", 4, "has been edited since"),
        ("form.py", b"application 1", b"application 2", 4, "a newer probemark"),
        ("gate.py", b"return False", b"return False  # As agreed.", 3, "never overwritten"),
        ("gate.py", b"return False", b"return bool(0)", 3, "never overwritten"),
        ("policy.toml", b"may_enter", b"may_leave", 4, "is the application of gate.py:may_enter"),
    ]:
        repo.write({**made, edited: made[edited].replace(was, now, 1)})
        before, done = written(repo), mint()
        assert (done.code, written(repo)) == (code, before)
        assert told in done.out


def test_a_file_that_is_not_an_application_stays(repo):
    repo.write({"policy.toml": ENTRY, "form.py": "print('mine')"})
    before, done = written(repo), mint()
    assert (done.code, written(repo)) == (4, before)
    assert "not an application that probemark made" in done.json["error"]


@pytest.mark.parametrize(
    ("right", "wrong", "part"),
    [
        ("for rule in self.rules if", "for rule in self.rules[1:] if", "outcome"),
        pytest.param("row.display = self.fields[index] in shown", "row.display = True", "fields", marks=long),
        pytest.param('f"Result: {result}"', 'f"Result: {not result}"', "result", marks=long),
        pytest.param("#rule { color:", "#rule { display: none; color:", "rule", marks=long),
        pytest.param("elif not rule.needs_confirming(case)", "elif True", "outcome", marks=long),
    ],
)
def test_nothing_is_written_if_the_screen_departs_from_the_policy(repo, monkeypatch, right, wrong, part):
    template = generation.template
    monkeypatch.setattr(generation, "template", lambda name: template(name).replace(right, wrong))
    repo.write({"policy.toml": ENTRY + HIDING + '[[screen.rules]]\nconfirm = "turned_away"'})
    done = mint()
    assert (done.code, done.json["app"]["file"], written(repo)) == (3, None, {})
    assert done.json["app"]["difference"]["part"] == part


@pytest.mark.parametrize(
    ("table", "told"),
    [
        (
            HIDING + 'name = "adults"\n[[screen.rules]]\nname = "always ask"\nshow = "escorted"',
            "screen rule 'adults' (hide escorted when adult) leaves escorted hidden, but screen rule 'always ask'",
        ),
        (
            '[[screen.rules]]\nshow = "escorted"\nwhen = "adult"',
            "screen rule 1 (show escorted when adult) leaves escorted hidden, but rule 2 (escorted) depends on it",
        ),
        (
            HIDING + '[[screen.rules]]\nconfirm = "admitted"\nwhen = "escorted"',
            "but screen rule 2 (confirm admitted when escorted) depends on it",
        ),
        ('[screen.labels]\nadmitted = "Done"\nturned_away = "Done"', "admitted and turned_away both have the label"),
        ('[screen.labels]\nadults = "Over 18"', "Did you mean adult?"),
        ('[[screen.rules]]\nconfirm = "adult"', "adult is not in [outcomes]"),
        ('[[screen.rules]]\nwhen = "adult"', "it must have one of show"),
        ('[screen]\nrules = "none"', "write rules as [[screen.rules]]"),
    ],
)
def test_screen_rules_that_cannot_hold_are_refused_by_name(repo, table, told):
    repo.write({"policy.toml": ENTRY + table})
    done = mint()
    assert (done.code, written(repo)) == (4, {})
    assert told in done.json["error"]
    assert told in repo.judge("conform", "policy.toml", "--lint").json["problems"][0]["message"]


def test_the_policys_words_stay_text(repo):
    words = r"[b]x[/] '''); raise SystemExit('{1/0}') \\ é"
    policy = rf"""
        # coding: latin-1
        version = 1
        target = "src/shop/gate.py:decision"
        [terms]
        kind = {{ parameter = "decision_", values = {{ "{words}" = 1, plain = 2 }} }}
        [outcomes]
        "{words}" = "{words}\u001b[2J"
        other = {{ raises = "ValueError" }}
        [[rules]]
        when = "kind is plain"
        then = "other"
        [[rules]]
        then = "{words}"
        [screen]
        title = "{words}\nimport os"
    """
    repo.write({"policy.toml": source(policy).encode(), "src/shop/__init__.py": ""})
    assert mint(app="desk forms/my form.py").json["app"]["driven"] == 2
    shown = screen(repo, "enter", "down", "enter", app="desk forms/my form.py")
    assert shown.count(words.replace("\\\\", "\\")) >= 4 and "\x1b" not in shown
    assert not any(isinstance(node, ast.Raise) for node in ast.walk(ast.parse(written(repo)["my form.py"])))


@long
def test_a_persons_method_that_conforms_gets_a_form_with_its_own_names(repo):
    policy = """
        version = 1
        target = "post.py:Post.fee"
        call = "Post(zone).fee(kilos)"
        [terms]
        to = { parameter = "zone", values = { home = { expression = "Zone.HOME" }, far = { expression = "Zone.FAR" } } }
        weight = { parameter = "kilos", min = 1, max = 2, step = 0.5 }
        [outcomes]
        flat = 4.5
        by_weight = { expression = "kilos * RATE" }
        [[rules]]
        when = "to is home"
        then = "flat"
        [[rules]]
        then = "by_weight"
    """
    code = """
        import enum, decimal
        Zone, RATE = enum.Enum("Zone", "HOME FAR"), 3
        class Post:
            def __init__(self, zone): self.zone = zone
            def fee(self, kilos): return decimal.Decimal("4.50") if self.zone is Zone.HOME else kilos * RATE
    """
    repo.write({"policy.toml": policy, "post.py": code})
    before = written(repo)
    assert mint().json["app"]["driven"] == 6 + 3
    assert before.items() < written(repo).items()
    assert "Result: 4.50" in screen(repo, "enter", "down", "enter", "tab", "2")
    repo.write({"post.py": code.replace("4.50", "5")})
    assert "no longer follows the policy" in screen(repo, "enter", "down", "enter", "tab", "2")


@long
@pytest.mark.parametrize(("words", "files"), [((), ["form.py", "gate.py"]), (("--out", "form.py"), ["form.py"])])
def test_a_new_term_changes_the_signature_in_one_file_or_two(repo, words, files):
    repo.write({"policy.toml": ENTRY})
    assert mint(*words).code == 0
    more = ENTRY.replace("[outcomes]", 'banned = { parameter = "is_banned" }\n[outcomes]')
    repo.write({"policy.toml": more.replace('"adult"\n', '"adult and not banned"\n')})
    [change] = mint(*words).json["app"]["changes"]
    assert change["terms"] == {"adult": "true", "escorted": "false", "banned": "true"}
    assert sorted(written(repo)) == files


@long
@pytest.mark.parametrize("stub", ["", "def may_enter(is_adult, is_escorted): ...\n"], ids=["no stub", "a bare stub"])
def test_a_function_from_a_plain_mint_is_rewritten_and_keeps_its_order_of_parameters(repo, stub):
    repo.write({"policy.toml": ENTRY, "gate.py": stub})
    repo.judge("mint", "--policy", "policy.toml")
    first, second = (line for line in ENTRY.splitlines(keepends=True) if "parameter" in line)
    repo.write({"policy.toml": STRICTER.replace(first + second, second + first)})
    assert mint().code == 0
    may_enter = runpy.run_path("gate.py")["may_enter"]
    assert (may_enter(True, False), may_enter(False, True)) == (True, False)


@long
def test_steps_count_from_the_least_value_texts_must_be_given_and_confirmations_follow_quickly(repo):
    policy = """
        version = 1
        target = "park.py:is_fined"
        [terms]
        minutes = { parameter = "minutes", min = 5, max = 25, step = 10 }
        zone = { parameter = "zone" }
        [outcomes]
        fined = true
        free = false
        [[rules]]
        when = "zone is 'Old Town' and minutes is at least 15"
        then = "fined"
        [[rules]]
        then = "free"
        [[screen.rules]]
        confirm = "free"
    """
    repo.write({"policy.toml": policy})
    assert mint().code == 0
    assert "Fill in: Zone" in screen(repo, *"25")
    assert "Fined Result: True" in screen(repo, *"25", "tab", *"Old Town ")


def test_without_textual_the_way_out_is_named(repo, tmp_path_factory):
    python, _ = make_environment(tmp_path_factory.mktemp("bare"))
    repo.write({"policy.toml": ENTRY})
    done = mint("--python", python)
    assert (done.code, written(repo)) == (4, {})
    assert "needs Textual" in done.json["error"] and "Add `textual`" in done.json["error"]
