"""Each verdict, reason, aspect and exit code."""

import pytest

from harness import UNTIL_FOUND, run, verdicts

FEE = "def f(kg: int): return 5 if kg «<→<=» 20 else 9"
TIDIED = "def tidy(n: int): return «n + n→2 * n»"
OUT_OF_REACH = """
    import hashlib
    def locked(key: str):
        if hashlib.sha256(key.encode()).hexdigest().startswith("00ddba11c0ffee"):
            return «1→2»
        return 0
"""


def test_a_result_has_the_documented_fields(repo):
    result = repo.changed("\n".join(["import os", FEE]))
    assert result["message"] == "f(20) was 9, now 5"
    assert result["differences"] == [{"setup": "", "call": "f(20)", "aspect": "value", "old": "9", "new": "5"}]
    assert (result["target"], result["line"], result["unreached_lines"]) == ("f", 2, [])
    assert result["file"].endswith("mod.py")
    assert result["inputs_tried"] > 0
    assert result["old_address"].startswith("pm1:") and result["new_address"].startswith("pm1:")


def test_same_counts_calls_and_claims_no_more(repo):
    result = repo.diff(TIDIED, "same", "tidy")
    assert result["message"].startswith("no difference in ")
    assert result["old_address"] == result["new_address"] is not None


def test_added_and_removed(repo):
    repo.edit({"mod.py": "def «before(n: int): return n→after(text: str): return text.upper()»"})
    assert verdicts(repo.check()) == {"before": "removed", "after": "added"}
    assert repo.judge("check").code == 0


ASPECTS = {
    "value": "def f(n: int): return n «//→/» 1",
    "exception": "def f(n: int):\n    if n < 0: raise «ValueError→KeyError»(n)\n    return n",
    "output": "def f(name: str): print('«Hello→Hi»', name)",
    "arguments": "def f(xs: list[int]):\n    «xs = sorted(xs)→xs.sort()»\n    return xs[:1]",
}


@pytest.mark.parametrize("aspect", ASPECTS)
def test_aspect_that_replays(repo, aspect):
    assert repo.changed(ASPECTS[aspect])["differences"][0]["aspect"] == aspect


def test_state(repo):
    marked = """
        class Till:
            def __init__(self): self.total = 0
            def ring(self, cents: int): self.total «+=→-=» cents
    """
    assert repo.changed(marked, "Till.ring")["differences"][0]["aspect"] == "state"


UNSEEN_ASPECTS = {
    "globals": "SEEN = []\ndef f(n: int):\n    SEEN.append(«n→n + 1»)",
    "aliasing": "def f(n: int): return «[[0] for _ in range(n)]→[[0]] * n»",
    "effects": "def f(n: int):\n    with open('«a→b».txt', 'w') as file: file.write(str(n))",
    "termination": "def f(n: int):\n    while 0 < n < 50:\n        «n -= 1→pass»\n    return 0",
}


@pytest.mark.parametrize("aspect", UNSEEN_ASPECTS)
def test_aspect_beyond_the_result(repo, aspect):
    assert repo.diff(UNSEEN_ASPECTS[aspect], "changed")["differences"][0]["aspect"] == aspect


def test_shared_rows_need_two_rows(repo):
    assert repo.diff(UNSEEN_ASPECTS["aliasing"], "changed")["differences"][0]["call"] == "f(2)"


@pytest.mark.parametrize(
    ("marked", "cause"),
    [
        ("def f(a: int«→, b: int»): return a", "`b` is now required"),
        ("def f(a: int«, b: int→»): return a", "`b` is gone"),
        ("def f(a: int« = 1→»): return a", "`a` is now required"),
        ("def f(«a→b»: int): return 1", "`a` is now called `b`"),
        ("def f(a: int, «→*, »b: int): return a", "`b` must now be passed by name"),
        ("def f(a: int«→, /»): return a", "`a` can no longer be passed by name"),
        ("def f(«a: int, b: int→b: int, a: int»): return a", "`a` has moved"),
        ("def f(a: int«, *rest→»): return a", "no longer takes *rest"),
        ("def f(a: int«, **rest→»): return a", "no longer takes **rest"),
        ("«→async »def f(a: int): return a", "must now be awaited"),
    ],
)
def test_signature(repo, marked, cause):
    assert cause in repo.diff(marked, "signature")["message"]


REASONS = {
    "unreached": OUT_OF_REACH.replace("locked", "f"),
    "no-inputs": """
        class Outside:
            def __getattr__(self, name): raise RuntimeError("outside a request")
        request = Outside()
        def f(): return request.args["q"].«upper→lower»()
    """,
    "nondeterministic": "import random\ndef f(): return «random.randint(1, 6)→1 + int(6 * random.random())»",
    "import-failed": "«→import absent_package»\ndef f(n: int): return n",
    "syntax-error": "def f(n: int): return «n→(n»",
    "blocked": """
        import os
        def f(): return os.waitpid(os.fork() or os._exit(0), 0)[1] «+→-» 1
    """,
    "timeout": "def f():\n    while True: «pass→continue»",
    "crashed": "import os\ndef f(): «os.abort()→os.abort(); return 1»",
    "unsupported": "import sys\nif sys.platform == 'none':\n    def f(): return «1→2»",
}


@pytest.mark.parametrize(
    "reason", [pytest.param(name, marks=pytest.mark.posix) if "os.fork" in REASONS[name] else name for name in REASONS]
)
def test_reason(repo, reason):
    assert repo.diff(REASONS[reason], "unverified")["reason"] == reason


def test_unreached_names_the_line_and_the_way_out(repo):
    result = repo.diff(OUT_OF_REACH, "unverified", "locked")
    assert result["unreached_lines"] == [4]
    assert "# probemark: example" in result["message"]


RARE = "zlib.crc32(key.encode()) == 0x1BADF00D"


@pytest.mark.parametrize(
    "body",
    [
        f"return «1→2» if {RARE} else 0",
        f"return {RARE} and «1→2»",
        f"return [«1→2» for _ in key if {RARE}]",
        f"if {RARE}: return «1→2»",
        f"if {RARE}:\n        «print(key)\n        →»return 1",
        "try: return len(key)\n    except OSError: return «1→2»",
        f"def inner(): return «1→2»\n    return inner() if {RARE} else 0",
        f"inner = lambda: «1→2»\n    return inner() if {RARE} else 0",
    ],
)
def test_code_that_did_not_run_is_never_same(repo, body):
    assert repo.diff(f"import zlib\ndef f(key: str):\n    {body}", "unverified")["reason"] == "unreached"


def test_code_excluded_from_coverage_must_run_too(repo):
    repo.diff(f"import zlib\ndef f(key: str):\n    if {RARE}:  # pragma: no cover\n        return «1→2»", "unverified")


def test_a_constant_that_was_not_read_is_never_same(repo):
    repo.diff(f"import zlib\nBONUS = «1→2»\ndef f(key: str): return BONUS if {RARE} else 0", "unverified")


def test_what_varies_on_both_sides_is_never_changed(repo):
    assert repo.diff("import os\ndef f(): return «os.getpid()→0 + os.getpid()»", "unverified")["reason"] == (
        "nondeterministic"
    )


@pytest.mark.parametrize(
    ("edits", "codes"),
    [
        ([TIDIED], (0, 0, 0)),
        ([OUT_OF_REACH], (3, 0, 0)),
        ([OUT_OF_REACH, "def g(): return «1→2»"], (1, 1, 0)),
        (["def g(): return «1→2»", "def h(«→a»): return 1"], (2, 2, 2)),
        (["def g(): return «1→(»"], (3, 3, 3)),
        (["«→import absent_package»\ndef g(): return 1"], (3, 3, 3)),
    ],
    ids=["same", "unverified", "changed", "signature", "does not parse", "does not import"],
)
def test_the_gravest_verdict_sets_the_exit_code(repo, edits, codes):
    repo.edit({f"mod{index}.py": text for index, text in enumerate(edits)})
    gates = ([], ["--fail-on", "change"], ["--fail-on", "witness"])
    assert tuple(repo.judge("check", *gate, budget=0.5).code for gate in gates) == codes


def test_text_for_people(repo):
    repo.edit({"fees.py": FEE + "\ndef tag(): return '[bold]«a→b»\\x1b[0m'"})
    done = run("check", "--python", repo.python, "--budget", UNTIL_FOUND)
    assert done.code == 1
    assert "fees.py:1 f" in done.out and "f(20) was 9, now 5" in done.out and "2 changed" in done.out
    assert "[bold]a" in done.out and "\x1b" not in done.out


def test_copies_of_one_version_do_not_trip_over_each_others_files(repo):
    body = "for _ in range(300):\n        open('a', 'a').write('x')\n    return os.path.getsize('a') + «0→1»"
    result = repo.diff(f"import os\ndef f():\n    {body}", "changed")
    assert (result["message"], bool(result["old_address"])) == ("f() was 300, now 301", True)


def test_a_removed_branch_for_another_platform_says_that_no_input_can_run_it(repo):
    old = "if sys.platform != 'sunos5':\n    TEXT = str\nelse:\n    TEXT = repr"
    result = repo.diff(f"import sys\n«{old}→TEXT = str»\ndef f(n: int):\n    return TEXT(n)", "unverified", budget=0.1)
    assert "the import skips line 5 of the baseline here" in result["message"]


def test_a_function_that_always_crashes_is_not_blamed_on_its_arguments(repo):
    result = repo.diff("import os\ndef f():\n    os.absent()\n    return «1→2»", "unverified", budget=0.3)
    assert "every input raised AttributeError at line 3" in result["message"]
