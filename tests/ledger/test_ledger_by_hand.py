"""Records that a person edited by hand are never lost, and never misreported."""

import pytest

from harness import run
from probemark.errors import UserError
from probemark.ledger import store
from probemark.ledger.files import undo
from probemark.ledger.record import Expected, Record

CODE = {"mod.py": "def f(x): return x * 10\ndef g(x): return 10 * x"}


def edit(path, before, after):
    assert before in path.read_text()
    path.write_text(path.read_text().replace(before, after))


def expectations(ledger, *target):
    return sorted((item["call"], item["expected"]) for item in ledger.run("list", *target).json["witnesses"])


@pytest.fixture
def edited(repo, ledger):
    """The file that was made for `f(1)`, and now holds `f(2)`."""
    repo.commit(CODE)
    path = repo.root / ledger.add("mod.py:f", "f(1)", "--expect", "10")["path"]
    edit(path, '"f(1)"', '"f(2)"')
    edit(path, '"10"', '"20"')
    return path


def test_pinning_the_original_call_again_keeps_the_edited_record(repo, ledger, edited):
    before = edited.read_bytes()
    ledger.add("mod.py:f", "f(1)", "--expect", "11")
    again = ledger.add("mod.py:f", "f(1)")
    assert expectations(ledger) == [("f(1)", "10"), ("f(2)", "20")]
    assert again["rejected"] == ["11"] and '"f(1)"' in (repo.root / again["path"]).read_text()
    assert ledger.run("remove", "mod.py:f", again["id"]).code == 0
    assert ledger.files == [edited] and edited.read_bytes() == before


def test_pinning_the_edited_call_keeps_what_each_copy_expected(ledger, edited):
    edited.with_name("copy.json").write_text(edited.read_text().replace('"20"', '"21"'))
    assert sorted(ledger.add("mod.py:f", "f(2)", "--expect", "22")["rejected"]) == ["20", "21"]
    assert expectations(ledger) == [("f(2)", "22")]


def test_a_move_overwrites_nothing(ledger, edited):
    ledger.add("mod.py:g", "g(1)")
    assert ledger.run("move", "mod.py:g", "mod.py:f").code == 0
    assert expectations(ledger, "mod.py:f") == [("f(1)", "10"), ("f(2)", "20")]

    edited.with_name("copy.json").write_text(edited.read_text().replace('"20"', '"21"'))
    refused = ledger.run("move", "mod.py:f", "mod.py:g")
    assert refused.code == 4 and "are about the same input" in refused.err
    assert expectations(ledger, "mod.py:f") == [("f(1)", "10"), ("f(2)", "20"), ("f(2)", "21")]


def test_taking_an_answer_back_spares_the_edited_record(repo, ledger, edited):
    record = Record("witness", "mod.py", "f", "", "f(1)", Expected("10", expression="10"))
    undo(repo.root, store.add(repo.root, record)[1])
    store.add(repo.root, record)
    store.remove_input(repo.root, record)
    assert expectations(ledger) == [("f(2)", "20")]


def test_undo_does_not_take_what_it_cannot_read_for_absent(repo, edited):
    writes = store.remove(repo.root, edited.relative_to(repo.root).as_posix())
    edited.mkdir(parents=True)
    with pytest.raises(UserError, match="has changed since"):
        undo(repo.root, writes)


@pytest.mark.parametrize("result", ["x * 10", "(x, 10)"])
def test_an_edited_shown_is_not_said_to_hold(repo, ledger, result):
    repo.commit({"mod.py": f"def f(x): return {result}"})
    pinned = ledger.add("mod.py:f", "f(1)")
    edit(repo.root / pinned["path"], f'"shown": "{pinned["expected"]}"', '"shown": "777"')
    assert expectations(ledger) == [("f(1)", pinned["expected"])]
    assert "777" not in run("witness", "list", "--python", repo.python).out

    repo.write({"mod.py": "def f(x): return 777"})
    assert f"should be {pinned['expected']}, but is 777" in repo.check()["f"]["message"]


def test_a_linked_folder_in_the_ledger_is_not_passed_over(repo, edited, tmp_path):
    edited.parent.rename(tmp_path / "elsewhere")
    edited.parent.symlink_to(tmp_path / "elsewhere")
    assert repo.judge("check", "--fail-on", "witness").code == 3
