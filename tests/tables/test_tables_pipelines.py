"""Functions on tables get tables that fit them, and their results are compared and told as tables."""

import pytest

from harness import UNTIL_FOUND, run, script_output, source

PANDAS, POLARS = "import numpy as np\nimport pandas as pd\n", "import polars as pl\n"

CHANGES = {
    "a key on one side of a join": (
        PANDAS + "def f(orders, shops): return orders.merge(shops, on='shop'«, how='left'→»)",
        "f(orders, shops) loses the row with ",
    ),
    "a duplicate": (
        PANDAS + "def f(df): return df.drop_duplicates('sku'«, keep='last'→»).reset_index(drop=True)",
        "f(df) gave value=",
    ),
    "a missing value": (PANDAS + "def f(df): return int(df['score'].«count()→size»)", "missing"),
    "a gap in dates": (
        PANDAS + "def f(df): return df.sort_values('day').set_index('day')['n'].rolling(«'2D'→2, min_periods=1»).sum()",
        "f(df) gave n=",
    ),
    "a time zone": (
        PANDAS + "def f(df): return df['seen'].dt.tz_convert(«'Europe/Paris'→'Etc/GMT-1'»).dt.hour",
        "f(df) gave seen=",
    ),
    "a dtype": (
        PANDAS + "def f(df): return df.assign(n=df['count'].astype(«'int64'→'int32'»))",
        "as int64, now as int32",
    ),
    "an index": (PANDAS + "def f(df): return df[df['x'] > 2]«.reset_index(drop=True)→»", "counts from 0, now index"),
    "an order of rows": (
        PANDAS + "def f(df): return df.groupby('city'«→, sort=False»)['x'].sum()",
        "orders its rows differently",
    ),
    "an argument that is written to": (
        PANDAS + "def f(df):\n    out = df«.copy()→»\n    out['y'] = df['x'] * 2\n    return out",
        "changes df: it gains the column y",
    ),
    "a column that a parameter names": (
        PANDAS + "def f(df, column): return df[df[column] «>→>=» 0]",
        "f(df, 'column') gains the row with column=0",
    ),
    "a column that a function is given": (
        PANDAS + "def f(people): return pd.cut(people.age, [0, 18, 99]«, right=False→», labels=False)",
        "f(people) gave age=",
    ),
    "a file of any name": (
        POLARS + "def f(df: pl.DataFrame, out: str): df.filter(pl.col('n') «>→>=» 3).write_parquet(out)",
        "it gains the row with n=3",
    ),
    "one more of a large number": (PANDAS + "def f(df): return df['x'].round() * 0 + 1e12«→ + 1»", "1000000000001.0"),
    "an axis": (PANDAS + "def f(grid): return np.cumsum(grid, axis=«0→1»)", "f(grid) gave "),
    "a mark in a file": (
        PANDAS + "def f(path): return pd.read_csv(path«, na_values=['-1']→»)['level']",
        "gave level=missing",
    ),
    "a written file": (
        PANDAS + "def f(df): df[df['x'] «>→>=» 5].to_csv('big.csv', index=False)",
        "changes big.csv: it gains the row with x=5",
    ),
    "a join in polars": (
        POLARS + "def f(orders, shops): return orders.join(shops, on='shop', how=«'left'→'inner'»).sort('shop')",
        "loses the row with ",
    ),
    "a lazy filter": (
        POLARS + "def f(rows: pl.LazyFrame): return rows.filter(pl.col('age') «>=→>» 18)",
        "f(rows) loses the row with age=18",
    ),
}
REFACTORS = {
    "masks": (
        PANDAS
        + "def f(df): return «df[df['a'].notna()][lambda rows: rows['b'] > 1]→df[df['a'].notna() & df['b'].gt(1)]»",
        "no difference in",
    ),
    "a default that is spelled out": (PANDAS + "def f(df): return df.copy(«→deep=True»).dropna()", "no difference in"),
    "a reordered sum": (
        PANDAS + "def f(df): return df.assign(total=«df['a'] * 0.1 + df['b'] * 0.1→(df['a'] + df['b']) * 0.1»)",
        "apart from rounding noise within the tolerance of 1e-09",
    ),
    "the layout of a written file": (
        PANDAS + "import json\ndef f(df):\n    with open('x.json', 'w') as out:\n"
        "        «json.dump({'n': len(df), 'a': 1}, out)→out.write(json.dumps(dict(a=1, n=len(df))))»",
        "no difference in",
    ),
    "groups in no order": (
        POLARS + "def f(df): return df.group_by('city').agg(«pl.col('x').max()→pl.max('x')»)",
        "no difference in",
    ),
}
PIPELINE = {
    "data/visits.csv": "clinic,seen,wait\n07,2025-01-02,5\n07,2025-01-03,9\n12,2025-01-02,4",
    "steps.py": """
        import pandas as pd

        def read(path):
            return pd.read_csv(path, dtype={"clinic": str}, parse_dates=["seen"])

        def widen(visits):
            return visits.pivot_table(index="seen", columns="clinic", values="wait")

        def worst(wide):
            return wide.«max→mean»(axis=1)

        def report(path):
            return worst(widen(read(path)))
    """,
}


@pytest.mark.parametrize(("text", "told"), CHANGES.values(), ids=list(CHANGES))
def test_a_change_is_told_on_a_few_rows(repo, text, told):
    result = repo.diff(text, "changed")
    assert told in result["message"]
    given = result["differences"][0]["tables"][0]
    assert 1 <= len(given["rows"]) <= 3 and len(given["columns"]) <= 3


@pytest.mark.parametrize(("text", "told"), REFACTORS.values(), ids=list(REFACTORS))
def test_a_refactor_is_the_same(repo, text, told):
    assert told in repo.diff(text, "same", budget=0.3)["message"]


def test_the_tolerance_is_a_setting(repo):
    repo.diff(REFACTORS["a reordered sum"][0], "changed", beside={"pyproject.toml": "[tool.probemark]\ntolerance = 0"})


def test_a_condition_that_never_mattered_is_not_passed(repo):
    text = PANDAS + "def f(df): return df[(df['a'] > 0)«→ & (df['a'] * df['a'] != 301 * 7)»]"
    assert repo.diff(text, "unverified", budget=0.2)["reason"] == "unobserved"


def test_an_option_that_never_mattered_is_not_passed(repo):
    text = PANDAS + "def f(df): return df[['a']].dropna().round(«→decimals=9»).round(0).astype(int) * 0"
    assert repo.diff(text, "unverified", budget=0.2)["reason"] == "unobserved"


def test_a_later_step_gets_what_the_earlier_ones_make(repo):
    repo.edit(PIPELINE)
    (difference, *_) = repo.check("--scripts", "--callers-budget", "0.01", budget=UNTIL_FOUND)["worst"]["differences"]
    assert difference["tables"][0]["columns"][-2:] == ["07", "12"]
    old, again = (script_output(repo, difference["script"], in_baseline=True) for _ in range(2))
    assert old == again != script_output(repo, difference["script"])


def test_the_terminal_marks_the_cells_that_differ(repo):
    repo.edit({"mod.py": PANDAS + "def f(df): return df.assign(big=df['x'] «>→>=» 5)"})
    lines = run("check", "--python", repo.python, "--budget", UNTIL_FOUND).out.splitlines()
    shown = """
        f(df) gave big=False in the row with x=5.0, now True
          df
            x
            5.0
          was
            x    big
            5.0  False *
          now
            x    big
            5.0  True *
    """
    assert [line[11:] for line in lines[1:11]] == source(shown).splitlines()


def test_a_witness_of_a_table_allows_for_rounding_alone(repo):
    text = PANDAS + "def f(df): return df.assign(total=df['a'] * 0.1 + df['b'] * 0.1)"
    repo.commit({"mod.py": text})
    repo.judge("witness", "add", "mod.py:f", "--call", "f(pd.DataFrame({'a': [1], 'b': [6]}))", "--run")
    repo.commit({"mod.py": text.replace("df['a'] * 0.1 + df['b'] * 0.1", "(df['a'] + df['b']) / 10")})
    assert repo.judge("check").code == 0
    repo.commit({"mod.py": text.replace("total", "sum")})
    assert repo.check()["f"]["verdict"] == "violated"
