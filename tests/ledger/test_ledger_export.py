"""Exported witnesses run in a fresh interpreter, and fail when the code is wrong."""

import re
import subprocess
import sys

from harness import versions

BILLING = """
    import enum
    from dataclasses import dataclass
    from decimal import Decimal

    calls = []

    class Plan(enum.Enum):
        PRO = 1
        FREE = 2

    @dataclass
    class Bill:
        plan: Plan
        tags: set

    def due(day, plan):
        return Decimal("«9.50→9.60»") if plan is Plan.PRO and day.day == 29 else Decimal(0)

    def bill(tag):
        return {"bills": [Bill(Plan.«PRO→FREE», {tag})]}

    def refuse():
        raise «KeyError→IndexError»

    def greet(text):
        print(text«→, "!"»)

    def rank(items):
        return «sorted(items)→items.sort() or [*items]»

    def count():
        calls.append(«1→2»)

    async def lazily():
        return (number for number in (float("nan"), «1→2»))
"""


def run_tests(folder):
    program = "import sys, pytest; sys.modules['probemark'] = None; sys.exit(pytest.main(['-q', '--tb=no']))"
    environment = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run([sys.executable, "-Bc", program], cwd=folder, env=environment, capture_output=True, text=True)
    return re.sub(r" in .*", "", done.stdout.splitlines()[-1])


def test_the_file_passes_on_the_witnessed_code_and_fails_on_other_code(repo, ledger):
    repo.edit({"src/shop/__init__.py": "", "src/shop/billing.py": BILLING})
    file = "src/shop/billing.py"
    note = '"""\nraise SystemExit # \\'
    dated = ("due(date(2024, 2, 29), Plan.PRO)", "--expect", 'Decimal("9.50")', "--note", note)
    ledger.add(f"{file}:due", *dated, setup="from datetime import date")
    ledger.add(f"{file}:refuse", "refuse()", "--raises", "KeyError")
    ledger.add(f"{file}:greet", "greet(text)  # loud", "--old", setup="text = '''a\n b'''")
    ledger.add(f"{file}:rank", "rank(items)", "--old", setup="items = [2, 1]")
    for call in ("bill('a')", "count()", "lazily()"):
        ledger.add(f"{file}:{call.partition('(')[0]}", call, "--old")

    assert ledger.run("export", "--out", "tests/test_witnesses.py").json["tests"] == 7
    assert run_tests(repo.root / "tests") == "7 failed"
    repo.write({file: versions(BILLING)[0]})
    assert run_tests(repo.root / "tests") == "7 passed"


def test_a_name_that_both_the_call_and_the_expected_value_need_is_imported_first(repo, ledger):
    tax = "from decimal import Decimal\ndef vat(net): return net * Decimal('«0.20→0.25»')"
    repo.commit({"tax.py": versions(tax)[0]})
    ledger.add("tax.py:vat", "vat(Decimal('10'))", "--expect", "Decimal('2.00')")

    assert ledger.run("export", "--out", "tests/test_witnesses.py").json["tests"] == 1
    assert run_tests(repo.root / "tests") == "1 passed"
    repo.write({"tax.py": versions(tax)[1]})
    assert run_tests(repo.root / "tests") == "1 failed"


def test_effects_are_not_let_out_of_the_sandbox_and_other_files_are_not_overwritten(repo, ledger):
    repo.commit({"mod.py": "import os\ndef f(): os.mkdir('made')", "test_mine.py": "# mine"})
    ledger.add("mod.py:f", "f()")
    assert "is not an earlier export" in ledger.run("export", "--out", "test_mine.py").err
    assert [ledger.run("export", "mod.py", "--out", "test_it.py").code for _ in range(2)] == [0, 0]
    assert run_tests(repo.root) == "1 skipped"
    assert (repo.root / "test_mine.py").read_text() == "# mine\n"
