"""What users stored with the released version opens whole, and still does its job."""

import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from platformdirs import user_config_path, user_data_path
from released_wire import Wire

from harness import UNTIL_FOUND, contents, run, verdicts, write_interpreter, write_program
from model_server import ModelServer, fenced
from released import DATA, answer, as_released, commit_again, spawned, stored, unpack

LISTED = stored("listed.json")
WHOLE = ("id", "file", "target", "setup", "call", "note", "rejected", "by", "at", "path")


def edited(repo, name):
    unpack(name, repo.root)
    commit_again(repo)
    unpack(name, repo.root, edited=True)


def shown(result):
    return " ".join(f"{item['setup']} {item['call']}" for item in result["differences"])


@pytest.mark.posix  # One witness calls `ctypes.CDLL(None)`.
def test_every_record_is_listed_whole_and_every_witness_holds(shop):
    before = contents(shop.root / ".probemark/witnesses")
    listed = answer(shop, "witness list", 0, "witness", "list")
    for kind in ("witnesses", "suggested"):
        now, then = ({item["path"]: [item[key] for key in WHOLE] for item in side[kind]} for side in (listed, LISTED))
        assert now == then
    assert [item for item in listed["witnesses"] if item["holds"] is not True] == []
    assert listed["damaged"] == []
    assert contents(shop.root / ".probemark/witnesses") == before


def test_every_witness_is_violated_by_code_that_breaks_what_it_pins(shop):
    unpack("ledger", shop.root, edited=True)
    done = shop.judge("witness", "list")
    assert {item["call"]: item["holds"] for item in done.json["witnesses"]} == {
        item["call"]: False for item in LISTED["witnesses"]
    }
    assert done.code == 2


def test_a_new_answer_replaces_the_released_record_of_the_same_input(shop):
    added = shop.judge("witness", "add", "shop.py:fee", "--call", "fee(2)", "--expect", "8").json
    (before,) = (item for item in LISTED["witnesses"] if item["call"] == "fee(2)")
    listed = shop.judge("witness", "list", "shop.py:fee").json["witnesses"]
    assert [(item["id"], item["expected"]) for item in listed if item["call"] == "fee(2)"] == [(before["id"], "8")]
    assert "6" in added["rejected"]


def test_witnesses_follow_a_renamed_target_by_the_stored_digest(shop):
    path = shop.root / "shop.py"
    path.write_bytes(path.read_bytes().replace(b"def greet(", b"def welcome("))
    shop.commit({})
    listed = shop.judge("witness", "list", "shop.py:welcome").json["witnesses"]
    assert [(item["call"], item["holds"]) for item in listed] == [("welcome('Ada')", True)]


def test_a_kept_input_is_tried_and_an_excluded_one_is_not(repo):
    edited(repo, "inputs")
    listed = answer(repo, "witness list, inputs", 0, "witness", "list")
    assert [(item["call"], item["note"]) for item in listed["suggested"]] == [
        ("unlock('kept lantern')", "Seen in production")
    ]
    assert [item["call"] for item in listed["invalid"]] == ["gate(True)"]
    results = repo.check(budget=2)
    assert "kept lantern" in shown(results["unlock"])
    assert "True)" not in shown(results["gate"])
    shutil.rmtree(repo.root / ".probemark/witnesses")
    repo.write({"doors.py": "def gate(wide: bool) -> int:\n    return 2 * wide"})
    assert "gate(wide=True)" in shown(repo.check(budget=UNTIL_FOUND)["gate"])


def test_a_witness_that_names_no_argument_still_answers_its_difference(repo):
    repo.edit({"doors.py": "def gate(wide: bool) -> int:\n    return «1→2» * wide"})
    repo.judge("witness", "add", "doors.py:gate", "--call", "gate(True)", "--run")
    differences = repo.check(budget=UNTIL_FOUND)["gate"]["differences"]
    assert differences and all(item["witnessed"] for item in differences)


def test_a_ledger_of_bisim_is_read(repo):
    unpack("bisim", repo.root)
    repo.commit({})
    listed = repo.judge("witness", "list").json
    assert {item["call"]: item["holds"] for item in listed["witnesses"]} == {"half(9)": True, "half(-1)": True}
    assert [item["call"] for item in listed["suggested"] + listed["invalid"]] == ["half(77)", "half(5)"]
    unpack("bisim", repo.root, edited=True)
    assert [item["holds"] for item in repo.judge("witness", "list").json["witnesses"]] == [False, False]


def test_recorded_calls_show_edits_that_no_search_could(repo):
    edited(repo, "recorded")
    secrets = {"plain": "otter", "Safe.is_open": "heron", "called_back": "badger", "inner": "marten"}
    results = repo.check(budget=3)  # They are tried first.
    for target, secret in secrets.items():
        assert results[target]["verdict"] == "changed", results[target]
        assert secret in shown(results[target])


def test_an_accepted_file_is_its_own_baseline(repo):
    edited(repo, "accepted")
    assert answer(repo, "check, accepted", 0, "check")["accepted"] == ["fees.py"]
    repo.write({"fees.py": "def fee(amount: int) -> int:\n    return amount * 2"})  # As it is in the commit.
    assert verdicts(repo.check(budget=UNTIL_FOUND)) == {"fee": "changed"}


def test_an_unfinished_mint_goes_on_without_asking_again(repo):
    unpack("mint", repo.root)
    repo.commit({})
    with ModelServer(["Nothing."]) as model:
        words = ["--stub", "minutes", "--out", "rides.py", "--base-url", model.url, "--confirm", 0]
        done = spawned("mint", "--json", "--python", repo.python, *words)
    assert (done.returncode, model.requests) == (0, []), done
    assert [list(json.loads(line)) for line in done.stdout.splitlines()] == [["done"]]
    assert "max(0, -(-seconds // 60))" in (repo.root / "rides.py").read_text()
    listed = repo.judge("witness", "list").json["witnesses"]
    assert [(item["call"], item["holds"]) for item in listed] == [("minutes(-301)", True)]


def test_a_trusted_project_stays_trusted(repo):
    edited(repo, "accepted")
    assert repo.judge("doctor").json["trusted"] is False
    name = hashlib.sha256(os.fsencode(repo.root)).hexdigest()[:32]
    path = user_data_path("probemark") / "trusted" / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text((DATA / "trust.json").read_text().replace('"ROOT"', json.dumps(str(repo.root))))
    assert repo.judge("doctor").json["trusted"] is True
    assert run("trust", "--revoke").code == 0
    assert repo.judge("doctor").json["trusted"] is False


def test_an_installed_hook_still_gates_and_can_be_removed(repo):
    repo.commit({"fees.py": "def fee(amount: int) -> int:\n    return amount"})
    hook = repo.root / ".git/hooks/pre-commit"
    hook.parent.mkdir()
    hook.write_text((DATA / "hook.sh").read_text().replace("PYTHON", shlex.quote(sys.executable)))
    hook.chmod(0o755)
    repo.commit({"notes.md": "Passes."})
    with pytest.raises(subprocess.CalledProcessError):
        repo.commit({"fees.py": "def fee() -> int:\n    return 0"})
    assert run("install-hook", "--remove").code == 0
    assert not hook.exists()


def test_an_earlier_export_is_replaced(shop):
    shop.write({"tests/test_witnesses.py": (DATA / "exported.py.txt").read_bytes()})
    answer(shop, "witness export", 0, "witness", "export", "shop.py:greet", "--out", "tests/test_witnesses.py")
    assert "greet('Ada')" in (shop.root / "tests/test_witnesses.py").read_text()


def test_a_projects_own_registry_is_read(repo, shelve):
    repo.commit({"empty.py": ""})
    shelve(repo.root / ".probemark/local/registry")
    for entry in stored("entries.json").values():
        (found,) = answer(repo, "lookup", 0, "lookup", entry["address"])["implementations"]
        assert found.items() >= entry.items()


def test_a_policy_with_every_key_and_condition_is_applied(repo):
    unpack("policy", repo.root)
    repo.commit({})
    assert answer(repo, "conform --lint", 0, "conform", "postage.toml", "--lint")["problems"] == []
    assert answer(repo, "conform, clean", 0, "conform", "postage.toml")["divergences"] == []
    good = (repo.root / "postage.py").read_text()
    unpack("policy", repo.root, edited=True)
    answer(repo, "conform --write", 1, "conform", "postage.toml", "--write")
    assert (repo.root / "postage.py").read_text() == good


def test_the_choice_of_model_is_followed(repo, programs):
    repo.commit({"flags.py": "def flip(on: bool) -> bool:\n    return False if on else True"})
    config = user_config_path("probemark") / "config.toml"
    config.parent.mkdir(parents=True)
    reply = fenced("def flip(on: bool) -> bool:\n    return on")
    with ModelServer([reply]) as model:
        config.write_text(text := (DATA / "config.toml").read_text().replace("LISTENER", model.url))
        answer(repo, "rewrite, rejected", 1, "rewrite", "flags.py:flip", "--rounds", 1)
    assert [(item["body"]["model"], item["body"]["max_tokens"]) for item in model.requests] == [("house-model", 777)]
    write_program(programs / "house-model", f"assert sys.argv[1] == '--quiet'; print({reply!r})")
    config.write_text(text.replace('"anthropic"', '"command"'))
    answer(repo, "rewrite, rejected", 1, "rewrite", "flags.py:flip", "--rounds", 1)


@pytest.fixture
def configured(repo):
    """Every setting is given. The edits are committed, so only the `baseline` setting shows them."""
    unpack("settings", repo.root)
    repo.commit({".gitignore": "env/"})
    repo.git("tag", "released")
    unpack("settings", repo.root, edited=True)
    repo.commit({})
    write_interpreter(repo.root / "env/bin/python", repo.root / "env/starts")
    repo.python = None
    return repo


def test_settings_choose_the_interpreter_and_its_limits(configured):
    found = configured.judge("doctor", "rates.py").json
    python = Path(found["interpreter"]["path"]).with_suffix("")
    assert (python, found["processes"]) == (configured.root / "env/bin/python", "spawn")
    configured.judge("witness", "add", "rates.py:hungry", "--call", "hungry()", "--expect", "300 << 20")
    assert configured.judge("witness", "list").json["witnesses"][0]["holds"] is not True
    path = configured.root / "pyproject.toml"
    path.write_text(path.read_text().replace("memory = 128", "memory = 1024"))
    assert configured.judge("witness", "list").json["witnesses"][0]["holds"] is True


def test_settings_and_comments_steer_a_check(configured):
    path = configured.root / "pyproject.toml"
    path.write_text(path.read_text().replace('"spawn"', '"auto"'))  # For speed alone.
    results = configured.check(budget=2)
    assert [results["rate"]["differences"][0][side] for side in ("old", "new")] == ["'7 test ready'", "'7 test ready!'"]
    assert "advised heron" in shown(results["unlock"])
    assert "noted otter" in shown(results["commented"])
    assert "True" not in shown(results["assumed"]) + shown(results["assumed_here"])
    assert not results.keys() & {"ignored", "ignored_here", "excluded"}


def test_the_test_command_is_what_the_editor_learns_from(configured):
    configured.write({"drive.py": "import sys\nsys.path.append('extra')\nimport rates\nrates.unlock('learned')"})
    with Wire(configured.root / "rates.py", baseline="HEAD") as editor:
        assert as_released("lsp learn", editor.command("learn"))["calls"] > 0


def test_the_registry_setting_names_the_server(repo, registry, tmp_path, monkeypatch):
    settings = (DATA / "settings/pyproject.toml.txt").read_text().replace("http://127.0.0.1:8765", registry)
    repo.commit({"pyproject.toml": settings})
    (tmp_path / ".netrc").write_text("machine 127.0.0.1 password sesame\n")
    (tmp_path / ".netrc").chmod(0o600)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    found = answer(repo, "lookup", 0, "lookup", "--sig", "def bounded(value: int, limit: int) -> int")
    assert [item["target"] for item in found["implementations"]] == ["clamp"]
