"""Callables and collaborators that fail, recover, or note their calls, and the library objects that code is handed."""

import pytest


@pytest.mark.parametrize(
    ("clause", "raised"),
    [
        ("except« → Exception»", ("SystemExit", "KeyboardInterrupt")),
        ("except «BaseException→(Exception, SystemExit)»", ("KeyboardInterrupt",)),
        ("except («KeyError→KeyError, UnicodeDecodeError»)", ("UnicodeDecodeError",)),
        ("except («KeyError→KeyError, subprocess.CalledProcessError»)", ("CalledProcessError",)),
        ("except («KeyError, Refused→KeyError»)", ("Refused",)),
    ],
)
def test_a_callable_raises_what_only_one_version_catches(repo, clause, raised):
    marked = f"""
        import subprocess
        class Refused(Exception):
            def __init__(self, code: int): self.code = code
        def f(work):
            try:
                return work()
            {clause}:
                return "failed"
    """
    difference = repo.diff(marked, "changed", budget=0.5)["differences"][0]
    assert {difference["old"], difference["new"]} - {"'failed'"} <= {f"raises {name}" for name in raised}


def test_a_collaborator_raises_what_only_one_version_suppresses(repo):
    result = repo.changed("""
        import contextlib
        def f(mailer):
            with contextlib.suppress(«TimeoutError, ZeroDivisionError→TimeoutError»):
                mailer.deliver("hello")
    """)
    assert result["differences"][0]["new"] == "raises ZeroDivisionError"


@pytest.mark.parametrize(("prefix", "call"), [("", "ask()"), ("async ", "await ask()")])
def test_a_callable_fails_a_few_times_and_then_works(repo, prefix, call):
    result = repo.changed(f"""
        {prefix}def f(ask):
            for _ in range(«7→6»):
                try:
                    return [{call}]
                except ConnectionError:
                    pass
    """)
    assert "[ConnectionError()] * 6" in result["differences"][0]["setup"]


@pytest.mark.parametrize("method", ["close", "flush"])
def test_a_command_that_is_no_longer_called_shows(repo, method):
    repo.changed(f"def f(targets): return any(«[→(»target.{method}(1) for target in targets«]→)»)")


@pytest.mark.parametrize(
    "marked",
    [
        "def f(rules: list, text): return all(«[→(»rule.matches(text) for rule in rules«]→)»)",
        "def f(numbers: list[int], predicate): return any(«[→(»predicate(n) for n in numbers«]→)»)",
        "def f(item): return «item.price() + item.price()→(price := item.price()) + price»",
    ],
)
def test_a_query_may_be_called_fewer_times(repo, marked):
    repo.diff(marked, "same")


def test_a_stand_in_is_tried_when_the_guessed_type_keeps_failing(repo):
    result = repo.changed("def f(client): return client.get('/health', timeout=3) «>→>=» 200")
    assert "SimpleNamespace(get=" in result["differences"][0]["setup"] + result["differences"][0]["call"]


@pytest.mark.parametrize("hint", ["", ": re.Match"])
def test_a_match_comes_from_the_pattern_that_the_function_replaces(repo, hint):
    result = repo.changed(f"""
        import re
        SIZE = re.compile(r"(?P<amount>[0-9]+)(?P<unit>kb|mb)")
        def f(match{hint}):
            return str(int(match.group("amount")) * (1000 if match.group("unit") == "kb" else «10**6→2**20»))
        def expand(text): return SIZE.sub(f, text)
    """)
    assert result["differences"][0]["call"] == "f(match)"


@pytest.mark.parametrize("hint", ["", ": sqlite3.Row"])
def test_a_database_row_has_the_columns_that_are_read(repo, hint):
    result = repo.changed(f"""
        import sqlite3
        FACTORY = sqlite3.Row
        def f(row{hint}):
            return row["name"], «row["name"]→row.get("name")»
    """)
    assert "row_factory" in result["differences"][0]["setup"]


def test_an_argument_vector_follows_the_parser(repo):
    repo.changed("""
        import argparse
        def f(argv=None):
            parser = argparse.ArgumentParser(prog="tool")
            parser.add_argument("--region", required=True, choices=["north", "south"])
            commands = parser.add_subparsers(dest="command", required=True)
            commands.add_parser("list")
            copy = commands.add_parser("copy")
            copy.add_argument("source")
            copy.add_argument("--ratio", type=«float→int»)
            return vars(parser.parse_args(argv))
    """)
