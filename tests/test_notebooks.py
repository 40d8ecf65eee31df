"""Notebooks, and scripts with `# %%` cells: their functions, their plain cells, and files that cannot be read."""

import codecs
import json
import subprocess
import sys

import pytest

from harness import notebook, run, script_output, verdicts, versions

SLOW = "model = [n for n in iter(int, 1)]"
FEE = "def fee(amount: int):\n    return amount + rate «+→-» 1"


def edit(repo, *cells, name="report.ipynb", **metadata):
    """Commits the old side of the marked cells, and leaves the new one. A cell that is left empty is absent."""
    sides = zip(*(versions(cell) if "«" in cell else [cell] * 2 for cell in cells), strict=True)
    old, new = (notebook(*filter(str.strip, side), **metadata) for side in sides)
    repo.commit({name: old})
    repo.write({name: new})


def test_a_function_is_judged_with_only_the_cells_that_it_needs(repo):
    magics = "%matplotlib inline\n!pip install nothing\nimport not_installed\nfiles = !ls\nlen?"
    edit(repo, "# Fees", magics, "%%time\nrate = 1\nrate += 1", SLOW, "%%bash\necho 'a", f"\nx = 1\n{FEE}", "rate = 9")
    (result,) = repo.check("--scripts").values()
    assert (result["target"], result["cell"], result["line"]) == ("fee", 6, 2)
    assert result["message"] == "fee(0) was 3, now 1"
    script = result["differences"][0]["script"]
    assert (script_output(repo, script, in_baseline=True), script_output(repo, script)) == (
        "returns 3\n",
        "returns 1\n",
    )


def test_outputs_counts_prose_and_metadata_are_no_edit(repo):
    repo.commit({"report.ipynb": notebook("x = 1", "y = x\nz = y")})
    saved = json.loads(notebook("# A heading", "x = 1  # One.\ny = x", "z = y", kernelspec={"name": "other"}))
    saved["cells"][1] |= {"outputs": [{"text": "1"}], "execution_count": 7}
    repo.write({"report.ipynb": codecs.BOM_UTF8 + json.dumps(saved, indent=1).replace("\n", "\r\n").encode()})
    assert repo.check() == {}


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["total = sum(prices) * «2→3»"], "cell 3 left total as 6, now 9"),
        (["«→prices.append(4)»", "total = sum(prices)"], "cell 3 left prices as [1, 2], now [1, 2, 4]"),
        (["«prices.reverse()→»", "first = prices[0]"], "cell 3 left prices as [2, 1], now [1, 2]"),
        (["«max→min»(prices)"], "cell 3 left its output as 2, now 1"),
        (['note = """a\n  b""" + «"c"→"d"»'], "cell 3 left note as 'a\\n  bc', now 'a\\n  bd'"),
        (["from math import «floor→ceil» as whole", "n = whole(1.5)"], "cell 4 left n as 1, now 2"),
        (["def scaled(): return k * 2", "k = «1→2»\nout = scaled()"], "cell 4 left k as 1, now 2"),
    ],
)
def test_a_plain_cell_is_judged_by_what_it_leaves(repo, cells, message):
    edit(repo, "prices = [1, 2]", SLOW, *cells)
    (result,) = (item for target, item in repo.check("--scripts", budget=0.1).items() if target.startswith("cell"))
    assert (result["verdict"], result["message"]) == ("changed", message)
    script = result["differences"][0]["script"]
    assert script_output(repo, script, in_baseline=True) != script_output(repo, script)


def test_a_refactor_across_cells_is_the_same_and_a_new_cell_is_added(repo):
    cells = [
        "«doubled→twice» = [n * 2 for n in prices]",
        "count = 2",
        "total = sum(«doubled→twice»)",
        "n = 1",
        "«→m = n»",
    ]
    edit(repo, "prices = [1, 2]", *cells)
    assert verdicts(repo.check(budget=0.1)) == {"cell_2": "same", "cell_6": "added"}


def test_a_branch_that_the_data_never_takes_is_named_by_its_cell(repo):
    edit(repo, "# Title", "prices = [1, 2]", "total = 0\nif len(prices) > 9:\n    total = «1→2»")
    result = repo.check(budget=0.1)["cell_3"]
    assert (result["reason"], result["cell"], result["unreached_lines"]) == ("unreached", 3, [3])
    assert "line 3 of cell 3. Move it into a function" in result["message"]


@pytest.mark.parametrize("cell", ["!rm «a→b».txt", "%%sql\nselect «1→2»"])
def test_an_edited_shell_line_is_neither_run_nor_passed(repo, cell):
    edit(repo, cell)
    assert "never run" in repo.check(budget=0.1)["cell_1"]["message"]


def test_an_import_that_is_there_for_its_effect_is_run(repo):
    repo.write({"plugin.py": "import builtins\nbuiltins.RATE = 2"})
    edit(repo, "import plugin", "fee = RATE * «1→2»")
    assert repo.check(budget=0.1)["cell_2"]["message"] == "cell 2 left fee as 2, now 4"


def test_an_edit_elsewhere_shows_in_the_notebook(repo):
    cells = ["from tools import half", "with open('data/n.txt') as file:\n    n = int(file.read())"]
    repo.commit({"tools.py": "def half(n): return n / 2", "data/n.txt": "1", "report.ipynb": notebook(*cells)})
    repo.write({"data/n.txt": "2"})
    assert repo.check(budget=0.1)["cell_2"]["message"].startswith("cell 2 left n as 1, now 2")
    repo.write({"data/n.txt": "1", "tools.py": "def other(): pass"})
    assert "ImportError" in repo.check(budget=0.1)["<module>"]["message"]


def test_a_lost_import_that_had_an_effect_is_not_passed(repo):
    repo.write({"plugin.py": "import builtins\nbuiltins.RATE = 2"})
    edit(repo, "«import plugin→»", "fee = RATE")
    assert repo.judge("check", budget=0.1).code == 3


@pytest.mark.long
def test_a_cell_gets_other_tables_than_its_own(repo):
    repo.write({"data/rides.csv": "station,minutes\na,12\nb,48"})
    edit(repo, "import pandas as pd\nrides = pd.read_csv('data/rides.csv')", "long = rides[rides.minutes «>→>=» 30]")
    message = repo.check()["cell_2"]["message"]
    assert message.startswith("cell 2 changes long: it gains the row with ") and message.endswith("(0 rows, now 1)")


def test_a_script_with_cells(repo):
    repo.edit({"report.py": f"rate = 2\n# %% Train\n{SLOW}\n# %%\n{FEE}\n# %%\nlimit = «5→6»"})
    results = repo.check()
    assert {target: (item["line"], item["message"], "cell" in item) for target, item in results.items()} == {
        "fee": (5, "fee(0) was 3, now 1", False),
        "cell_3": (8, "cell 3 left limit as 5, now 6", False),
    }


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ('{"cells": [', "is not a readable notebook: it is not JSON"),
        ('{"cells": 3}', "it has no list of cells"),
        ("{\n<<<<<<< HEAD\n}", "merge conflict"),
        (notebook("x = 1", "y = (\n1 +* 2)"), "(line 2 of cell 2)"),
    ],
)
def test_a_notebook_that_cannot_be_read_says_why(repo, content, told):
    repo.commit({"my report.ipynb": notebook("x = 1")})
    repo.write({"my report.ipynb": content})
    done = repo.judge("check", "--fail-on", "witness")
    assert done.code == 3 and told in done.json["results"][0]["message"]


def test_a_notebook_that_is_too_large_says_so(repo):
    repo.commit({"report.ipynb": notebook("x = 1", picture="0" * (9 << 20))})
    repo.write({"report.ipynb": notebook("x = 2")})
    assert "larger than 8 MB" in repo.check()["<module>"]["message"]


def test_a_witness_may_name_the_notebooks_variables(repo):
    cells = ["rate = 2", "usual = 10", versions(FEE)[0]]
    repo.commit({"report.ipynb": notebook(*cells)})
    assert repo.judge("witness", "add", "report.ipynb:fee", "--call", "fee(usual)", "--run").json["expected"] == "13"
    assert run("witness", "export", "--out", "test_witnesses.py", "--python", repo.python).code == 0
    exported = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "test_witnesses.py"]
    assert "1 passed" in subprocess.run(exported, capture_output=True, text=True).stdout
    repo.write({"report.ipynb": notebook("rate = 3", *cells[1:])})
    assert repo.check()["fee"]["verdict"] == "violated"


def test_no_command_writes_over_a_notebook(repo):
    text = notebook("def first(items: list[int]) -> int:\n    return items[0]")
    repo.commit({"report.ipynb": text})
    done = run("repair", "report.ipynb:first", "--write", "--python", repo.python)
    assert "is a notebook" in done.err and (repo.root / "report.ipynb").read_text().strip() == text
