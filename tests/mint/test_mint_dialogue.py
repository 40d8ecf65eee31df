"""`mint` on the command line, with a user who answers from the code that they have in mind."""

import io
import json
import subprocess
import sys
import types
from pathlib import Path

import pytest

from harness import budget_flags, contents, run, source, verdicts
from model_server import ModelServer, fenced

EXAMPLES = Path(__file__).parents[2] / "examples" / "mint"
SIGN = ("--sig", "def sign(x: int) -> int", "--intent", "the sign", "--out", "maths.py")
SIGNS = [f"def sign(x):\n    return {zero} if x == 0 else 1 if x > 0 else -1\n" for zero in (0, 1, -1)]


@pytest.fixture
def mint(repo, monkeypatch):
    def talk(*words, rounds=(), answers=(), mind=None, as_json=True):
        """`answers` come first; a function among them is called with the question. Then `mind` answers, or nobody."""
        script = list(answers)

        def readline(_limit):
            lines = map(json.loads, sys.stdout.getvalue().splitlines()) if as_json else ()
            question = [None, *(line["question"] for line in lines if "question" in line)][-1]
            answer = script.pop(0) if script else mind and outcome(mind, question)
            answer = answer(question) if callable(answer) else answer
            return (
                b"" if answer is None else (answer if isinstance(answer, str) else json.dumps(answer)).encode() + b"\n"
            )

        for number, sources in enumerate(rounds):
            repo.write({f"../round{number}/c{index}.py": text for index, text in enumerate(sources)})
            words += ("--candidates", f"../round{number}")
        stdin = types.SimpleNamespace(buffer=types.SimpleNamespace(readline=readline), encoding="utf-8")
        monkeypatch.setattr(sys, "stdin", stdin)
        done = run("mint", *words, *["--json"] * as_json, *budget_flags(0.1), "--python", sys.executable)
        monkeypatch.setattr(sys, "stdin", io.StringIO())
        lines = [json.loads(line) for line in done.out.splitlines()] if as_json else []
        done.questions, done.errors = ([line[key] for line in lines if key in line] for key in ("question", "error"))
        done.end = lines[-1].get("done") if lines else None
        return done

    return talk


def outcome(code, question):
    names = {}
    try:
        exec(f"{source(code)}\n{question['setup']}", names)
        return {"expect": repr(eval(question["call"], names))}
    except Exception as error:
        return {"raises": type(error).__name__}


def result_of(file, call):
    return outcome(Path(file).read_text(encoding="utf-8-sig"), {"setup": "", "call": call})


def witnesses():
    return [json.loads(path.read_text()) for path in Path().glob("**/.probemark/witnesses/**/*.json")]


def pytest_passes(file):
    done = subprocess.run([sys.executable, "-m", "pytest", "-q", "--noconftest", file], capture_output=True, text=True)
    return done.returncode == 0 and "skipped" not in done.stdout


def test_the_function_example_at_a_terminal(mint):
    words = ("--intent", "median", "--sig", "def median(xs: list[float]) -> float", "--out", "new folder/é/stats.py")
    done = mint(*words, "--candidates", EXAMPLES / "median", answers=["what", "0", *"111111"], as_json=False)
    assert done.code == 0, done.err
    assert "That is no answer" in done.out and "There is no such option" in done.out
    assert "median([])" in done.out and "Wrote median to new folder/é/stats.py." in done.out
    assert result_of("new folder/é/stats.py", "median([4.0, 1.0])") == {"expect": "2.5"}
    assert result_of("new folder/é/stats.py", "median(xs := [2.0, 1.0]) and xs") == {"expect": "[2.0, 1.0]"}
    assert pytest_passes("new folder/é/test_median_witness.py")


def test_the_class_example_is_asked_about_in_call_sequences(mint, repo):
    repo.write({"checks/test_cache_witness.py": "mine = 1"})
    words = ("--sig-file", EXAMPLES / "cache_stub.py", "--candidates", EXAMPLES / "cache", "--tests-dir", "checks")
    done = mint(*words, "--out", "cache.py", mind=(EXAMPLES / "cache" / "oldest_first.py").read_text())
    assert done.code == 0, done.out
    assert "del self.values[next(iter(self.values))]" in Path("cache.py").read_text()
    assert any(question["setup"].count("cache.put") >= 3 for question in done.questions)
    assert Path("checks/test_cache_witness.py").read_text() == "mine = 1\n"
    assert done.end["tests"] == "checks/test_cache_witness_2.py" and pytest_passes(done.end["tests"])


def test_bad_candidates_are_dropped_and_a_rare_disagreement_is_found(mint, repo):
    bodies = {
        "return (((": "does not parse",
        "return missing(d) if d.day == 31 else d.year % 4 == 0": "fails on its own names",
        "import random; return random.random() < 0.5": "nondeterministic",
        f"open({str(repo.root / 'escaped')!r}, 'w'); return True": "tries to leave the sandbox",
        "return x\nimport no_such_module\nx = no_such_module.x\n": "does not import",
        "return d.year % 4 == 0": None,
        "import calendar; return calendar.isleap(d.year)": None,
    }
    sources = [f"def leap(d):\n    {body}\n" for body in bodies]
    words = ("--sig", "def leap(d: datetime.date) -> bool", "--intent", "leap year", "--out", "days.py", "--confirm", 0)
    done = mint(*words, rounds=[sources], mind=sources[-1])
    for reason, sentence in zip(filter(None, bodies.values()), sorted(done.end["dropped"]), strict=True):
        assert reason in sentence
    assert result_of("days.py", "leap(datetime.date(1900, 1, 1))") == {"expect": "False"}
    assert done.end["questions"] <= 2 and not (repo.root / "escaped").exists()
    assert done.end["address"] == repo.judge("hash", "days.py:leap").json["address"] is not None


def test_a_candidate_that_hides_state_between_calls_is_dropped(mint):
    sources = [
        "def half(n):\n    half.calls = vars(half).get('calls', 0) + 1\n    return n // 2 + (half.calls > 9)\n",
        "def half(n):\n    return n // 2\n",
    ]
    words = ("--sig", "def half(n: int) -> int", "--intent", "half", "--out", "halves.py", "--confirm", 0)
    done = mint(*words, rounds=[sources], mind=sources[-1])
    (sentence,) = done.end["dropped"]
    assert "nondeterministic" in sentence and "calls" not in Path("halves.py").read_text()


def test_an_undeclared_attribute_that_varies_does_not_make_a_candidate_flaky(mint, repo):
    stub = 'class Box:\n    """Holds a number."""\n    def __init__(self, n: int): ...\n    def get(self) -> int: ...'
    numbered = """
        import itertools
        _SERIALS = itertools.count()
        class Box:
            def __init__(self, n):
                self._n, self.serial = n, next(_SERIALS)
            def get(self):
                return self._n
    """
    repo.write({"stub.py": stub})
    done = mint("--sig-file", "stub.py", "--out", "box.py", "--confirm", 0, rounds=[[numbered]])
    assert (done.code, done.end["dropped"]) == (0, [])


def test_answers_are_saved_at_once_can_be_taken_back_and_raise_no_alarm_meanwhile(mint, repo):
    repo.commit({"other.py": "x = 1"})
    saved = []

    def then(answer):
        return lambda _: saved.append([item["expected"]["shown"] for item in witnesses()]) or answer

    bad = [{"back": True}, "[]", {"choose": True}, {"expect": "oops"}, {"raises": "no name"}]
    script = [*bad, {"expect": "1"}, then({"back": True}), then({"expect": "-1"}), then(None)]
    first = mint(*SIGN, "--confirm", 1, rounds=[SIGNS], answers=script)
    assert (first.code, first.end["file"], len(first.errors), saved) == (3, None, len(bad), [["1"], [], ["-1"]])
    assert [option["shown"] for option in first.questions[0]["options"]] == ["0", "1", "-1"]
    assert first.questions[0]["call"] == "sign(0)" and not Path("maths.py").exists()
    assert repo.check() == {}
    repo.write({"maths.py": 'def sign(x: int) -> int:\n    """The sign."""\n    ...'})
    assert verdicts(repo.check()) == {"sign": "added"}

    second = mint(*SIGN, "--confirm", 1, rounds=[SIGNS], mind=SIGNS[2])
    assert [(item["number"], item["confirmation"]) for item in second.questions] == [(2, True)]
    assert (second.code, second.end["questions"], result_of("maths.py", "sign(0)")) == (0, 2, {"expect": "-1"})
    repo.write({"maths.py": "def sign(x: int) -> int:\n    ..."})
    assert verdicts(repo.check()) == {"sign": "violated"}


def test_stopping_and_answers_that_nothing_fits_write_no_code(mint):
    stopped = mint(*SIGN, rounds=[SIGNS[:2]], answers=[{"stop": True}])
    assert (stopped.code, stopped.end["file"]) == (3, None) and "2 behaviors left" in stopped.end["message"]
    done = mint(*SIGN, rounds=[SIGNS[:2], SIGNS[:1], SIGNS[:1], SIGNS[2:]], answers=[{"expect": "-1"}])
    assert (done.code, done.end["file"]) == (3, None) and "No candidate fits" in done.end["message"]
    assert not Path("maths.py").exists() and len(witnesses()) == 1


def test_the_like_of_an_invalid_input_is_not_asked_again(mint):
    bodies = ("x", "abs(x)", "max(x, 0)", "x if x > -5 else 5")
    sources = [f"def sign(x):\n    return {body}\n" for body in bodies]
    done = mint(*SIGN, rounds=[sources], answers=[{"invalid": True}], mind=sources[0])
    assert ["-" in question["call"] for question in done.questions[:2]] == [True, False]
    assert not any("-" in question["call"] for question in done.questions[1:])
    assert done.code == 0 and "invalid" in [item["kind"] for item in witnesses()]


def test_a_method_of_the_same_name_is_no_example_of_a_call(mint):
    counting = "import collections\ndef most_common(xs):\n    return collections.Counter(xs).most_common(1)[0][0]\n"
    plain = "def most_common(xs):\n    return max(xs, key=xs.count) if xs else xs[0]\n"
    words = ("--sig", "def most_common(xs: list[int]) -> int", "--intent", "mode", "--out", "mode.py", "--confirm", 0)
    done = mint(*words, rounds=[[counting, plain]])
    assert (done.code, done.questions) == (0, [])


def test_a_model_writes_a_method_with_the_names_of_its_file(mint, repo, monkeypatch):
    text = '''
        # coding: latin-1
        from .money import Money

        TOKEN = "stays at home, é"


        class Bill:
            def __init__(self, cents: int):
                self.cents = cents

            def half(self) -> Money:
                """Half of the bill."""
                ...
    '''
    money = "import dataclasses\n@dataclasses.dataclass\nclass Money:\n    cents: int"
    saved = source(text).replace("\n", "\r\n").encode("latin-1")
    repo.write({"shop/__init__.py": "", "shop/money.py": money, "shop/bill.py": saved})
    down, up, tipped = (
        f"def half(self):\n    return Money({cents})\n"
        for cents in ("self.cents // 2", "(self.cents + 1) // 2", "self.cents // 2 + 50")
    )
    mind = f"{money}\n{tipped}class Bill:\n    def __init__(self, cents): self.cents = cents\n    half = half"
    with ModelServer([fenced(down + up), fenced(tipped, down)]) as server:
        words = ("--stub", "Bill.half", "--out", "shop/bill.py", "--k", 2, "--base-url", server.url, "--model", "any")
        done = mint(*words, mind=mind)
    first, second = server.prompts
    assert "Half of the bill." in first and "self.cents = cents" in first and "stays at home" not in first
    assert "# -> Money(cents=" in second
    assert done.code == 0, done.end
    assert Path("shop/bill.py").read_bytes() == saved.replace(b"...", b"return Money(self.cents // 2 + 50)")
    assert pytest_passes(done.end["tests"])


@pytest.mark.parametrize(
    ("files", "words", "message"),
    [
        ({"maths.py": "def sign(x):\n    return 1"}, SIGN, "sign is already written"),
        ({"maths.py": "import no_such_library"}, SIGN, "Install it for"),
        ({"maths.py": "def (:"}, SIGN, "does not parse"),
        ({"maths.py": b"x = '\xe9'"}, SIGN, "not valid UTF-8"),
        ({}, (*SIGN, "--sig", "def f(x: int"), "The signature does not parse"),
        ({}, (*SIGN, "--sig", "def f(): return 1"), "holds code"),
        ({"stub.py": b""}, ("--sig-file", "stub.py", *SIGN[2:]), "must be one function or one class"),
        ({"stub.py": b"def f():\n  \0"}, ("--sig-file", "stub.py", *SIGN[2:]), "null bytes. Correct"),
        ({}, ("--sig-file", "", *SIGN[2:]), "Name a file"),
        ({}, (*SIGN, "--intent", " "), "Give an intent"),
        ({}, (*SIGN, "--out", "maths.txt"), "must end in .py"),
        ({}, (*SIGN, "--candidates", "nowhere"), "no *.py file in nowhere"),
        ({}, ("--stub", "f", "--out", "maths.py"), "has no stub f"),
        ({".probemark/local/mint/maths.py/sign.json": '{"version": 2}'}, SIGN, "is in format 2"),
        ({".probemark/local/mint/maths.py/sign.json": "[1"}, SIGN, "is damaged"),
    ],
)
def test_bad_input_is_explained_and_nothing_is_written(mint, repo, files, words, message):
    repo.write(files)
    before = contents(repo.root)
    done = mint(*words, rounds=[SIGNS])
    assert done.code == 4 and message in done.errors[0]
    assert contents(repo.root) == before


def remint(mint, repo, intent, mind, **more):
    repo.write({"maths.py": None})  # As after an undo.
    return mint(
        "--sig", "def sign(x: int) -> int", "--intent", intent, "--out", "maths.py", rounds=[SIGNS], mind=mind, **more
    )


def test_answers_to_another_description_are_asked_again_and_leave_nothing_behind(mint, repo):
    first = mint(*SIGN, rounds=[SIGNS], mind=SIGNS[0])
    again = remint(mint, repo, "the sign, with 1 for zero", SIGNS[1])
    asked = {question["call"]: question.get("answered_before") for question in again.questions}
    assert asked["sign(0)"] == "0"
    assert {question["call"] for question in first.questions} <= asked.keys()
    assert result_of("maths.py", "sign(0)") == {"expect": "1"}
    assert [path.name for path in Path().glob("test_*.py")] == ["test_sign_witness.py"]
    assert pytest_passes("test_sign_witness.py")


def test_answers_to_the_same_description_are_shown_and_can_be_reconsidered(mint, repo):
    mint(*SIGN, rounds=[SIGNS], mind=SIGNS[0])
    again = remint(mint, repo, "the sign", SIGNS[0])
    assert "sign(0) → 0" in again.end["message"]
    changed = remint(mint, repo, "the sign", SIGNS[2], answers=[{"reconsider": True}])
    assert "sign(0) → 0" in changed.questions[0]["earlier"]
    assert result_of("maths.py", "sign(0)") == {"expect": "-1"}


def test_tests_that_someone_has_edited_are_not_replaced(mint, repo):
    mint(*SIGN, rounds=[SIGNS], mind=SIGNS[0])
    edited = Path("test_sign_witness.py").read_text() + "# Mine.\n"
    Path("test_sign_witness.py").write_text(edited)
    assert remint(mint, repo, "another", SIGNS[1]).end["tests"].endswith("test_sign_witness_2.py")
    assert Path("test_sign_witness.py").read_text() == edited
