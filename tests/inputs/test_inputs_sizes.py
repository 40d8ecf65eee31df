"""Containers, texts and histories as long as the edit's numbers, and the keys of the rows that it changes."""

import pytest

from probemark.inputs.clues.clues import values_in


def whole(result):
    difference = result["differences"][0]
    return f"{difference['setup']}\n{difference['call']}".strip()


@pytest.mark.parametrize(
    ("marked", "shown"),
    [
        ("def f(ids: list[int]): return len(ids[:«700→701»])", "f(list(range(701)))"),
        ("def f(ids: tuple[int, ...]): return len(ids) «>→>=» 12_000", "f(tuple(range(12000)))"),
        ("def f(tags: set[str]): return min(len(tags), «300→301»)", "f({f'a{i}' for i in range(301)})"),
        ("def f(body: bytes): return len(body[: «8 * 1024→8 * 1024 + 1»])", "f(b'a' * 8193)"),
        ("def f(text: str): return len(text.split(None, «900→901»))", "f(' '.join(['a'] * 902))"),
        ("MOST = «640→641»\ndef f(stock: dict[int, int]): return len(list(stock)[:MOST])", "for i in range(641)}"),
        ("def f(ids: list[int], page: int = «250→251»): return len(ids[:page])", "f(list(range(251)))"),
        ("PAGE = 400\ndef f(ids: list[int]): return len(ids[«:PAGE→: PAGE + 1»])", "f(list(range(401)))"),
    ],
)
def test_a_value_is_as_long_as_the_edits_number(repo, marked, shown):
    assert shown in whole(repo.changed(marked))


@pytest.mark.parametrize(
    ("marked", "start"),
    [
        ("def f(text: str): return text[:«3000→3001»]", "len(f("),
        ("def f(ids: list[int]): return [n if place != «1500→1501» else None for place, n in enumerate(ids)]", "f("),
    ],
)
def test_long_results_are_reported_where_they_differ(repo, marked, start):
    difference = repo.changed(marked)["differences"][0]
    assert difference["call"].startswith(start)
    assert difference["old"] != difference["new"]
    assert len(difference["old"]) < 100


def test_a_long_input_has_steps_for_its_items(repo):
    repo.changed("""
        def clean(n): return abs(n)
        def weigh(n): return clean(n) + clean(n)
        def f(ids: list[int]): return len([weigh(n) for n in ids][:«10_000→10_001»])
    """)


def test_records_are_as_many_as_the_edits_number(repo):
    result = repo.changed("""
        from dataclasses import dataclass
        @dataclass(frozen=True)
        class Visit:
            user: int
            page: str
        def f(visits: list[Visit]):
            return len({visit.user for visit in visits[-«350→351»:]})
    """)
    assert "[Visit(i, 'a') for i in range(351)]" in whole(result)


def test_a_history_is_as_long_as_the_edits_number(repo):
    result = repo.changed(
        """
        class Recent:
            def __init__(self):
                self._seen = {}
            def note(self, key: str):
                self._seen[key] = True
            def count(self):
                return len(list(self._seen)[:«180→181»])
        """,
        "Recent.count",
    )
    assert "for i in range(18" in whole(result)


def test_a_list_ends_a_new_recursion(repo):
    result = repo.changed("""
        def f(words: list[str]):
            «return sum(len(word) for word in words)→return len(words[0]) + f(words[1:]) if words else 0»
    """)
    assert result["differences"][0]["new"] == "raises RecursionError"


def test_a_difference_that_short_inputs_show_is_reported_with_one(repo):
    assert "range" not in whole(repo.changed("def f(ids: list[int]): return ids[«0→1»:900]"))


def test_a_condition_on_a_length_is_cleared(repo):
    repo.diff(
        """
        def f(ids: list[int]):
            if «len(ids) > 3000→len(ids) >= 3001»:
                raise ValueError
            return len(ids)
        """,
        "same",
    )


def test_a_hints_bound_on_a_length_is_kept(repo):
    marked = """
        from typing import Annotated
        from annotated_types import MaxLen
        def f(text: Annotated[str, MaxLen(200)]): return text[:«200→300»]
    """
    assert repo.diff(marked, "unverified")["reason"] == "unobserved"  # Only a longer text would show it.


def rows(template, edited):
    return ",\n".join(edited if number == 731 else template.format(number) for number in range(900))


TABLES = {
    "dict": "T = {" + rows("'p{0}x': {0}", "'p731x': «731→137»") + "}\ndef f(part: str): return T.get(part)",
    "tuples": "T = [" + rows("('p{}x', 'ok')", "('p731x', '«ok→no»')") + "]\n"
    "def f(part: str): return [state for name, state in T if name.upper() == part.upper()]",
    "records": "from collections import namedtuple\nP = namedtuple('P', 'name state')\n"
    "T = {p.name: p for p in [" + rows("P('p{}x', state=1)", "P('p731x', state=«1→2»)") + "]}\n"
    "def f(part: str): return T[part].state",
    "dicts": "T = [" + rows("dict(), {{'id': 'p{}x', 'on': 1}}", "{'id': 'p731x', 'on': «1→0»}") + "]\n"
    "def f(part: str): return [row['on'] for row in T if row.get('id', '')[::-1] == part[::-1]]",
    "nested": "T = {" + rows("'p{}x': {{'s': 1, 'xl': 2}}", "'p731x': {'s': 1, 'xl': «2→3»}") + "}\n"
    "def f(size: str, part: str): return T.get(part, {}).get(size)",
    "computed": "T = {f'p{n}x': «n→n + (n * 3 == 2193)» for n in range(900)}\ndef f(part: str): return T.get(part)",
}


@pytest.mark.parametrize("table", TABLES)
def test_the_key_of_an_edited_row_is_tried(repo, table):
    assert "'p731x'" in whole(repo.diff(TABLES[table], "changed", budget=0.3)).lower()


def test_a_line_of_a_data_file_gives_its_cells_and_numbers():
    assert values_in('NL,"Den Haag",21,0.5') == ("NL", 21, 0.5, "Den Haag", "21", "0.5", "Den", "Haag")
