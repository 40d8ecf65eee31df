"""The example that is reported is the one that a person would have written: each of these has one smallest."""

import pytest

from harness import UNTIL_FOUND

SMALLEST = {
    "a boundary": (
        "def f(n: int): return n «>→>=» 1000",
        "f(1000) was False, now True",
    ),
    "the least that is too large": (
        "def f(n: int): return «n→min(n, 137)»",
        "f(138) was 138, now 137",
    ),
    "a flag is named": (
        "def f(n: int, strict: bool): return n «+ 1→+ 2» if strict else n",
        "f(0, strict=True) was 1, now 2",
    ),
    "a lone flag is named": (
        "def f(wide: bool): return «80→100» if wide else 40",
        "f(wide=True) was 80, now 100",
    ),
    "defaults are left out": (
        """
        def f(n: int, low: int = 0, high: int = 9, wrap: bool = False, step: int = 1):
            return (n + «step→2 * step») % 10 if wrap else max(low, min(n, high))
        """,
        "f(0, wrap=True) was 1, now 2",
    ),
    "one of several is named": (
        "def f(cents: int, riders: int, tip: int): return cents + riders + tip «+ 1→+ 2»",
        "f(0, riders=0, tip=0) was 1, now 2",
    ),
    "a decorator that takes no names": (
        """
        import functools

        def logged(function):
            @functools.wraps(function)
            def wrapper(*args): return function(*args)
            return wrapper

        @logged
        def f(n: int, strict: bool): return n «+ 1→+ 2» if strict else n
        """,
        "f(0, True) was 1, now 2",
    ),
    "a name suits a name": (
        "def f(name: str): return «'Hi '→'Hello '» + name",
        "f('ann') was 'Hi ann', now 'Hello ann'",
    ),
    "two of a kind differ": (
        "def f(sender: str, recipient: str): return sender + «' > '→' to '» + recipient",
        "f('ann@example.com', 'bob@example.com') was 'ann@example.com > bob@example.com', "
        "now 'ann@example.com to bob@example.com'",
    ),
    "a value that matters stays": (
        "def f(name: str): return «name→name or 'nobody'»",
        "f('') was '', now 'nobody'",
    ),
    "a list that needs two items": (
        "def f(items: list[int]): return items[«0→-1»]",
        ("f([0, 1]) was 0, now 1", "f([1, 0]) was 1, now 0"),
    ),
    "a number where digits would do too": (
        "def f(size: float | str): return float(size) «<→<=» 1000",
        ("f(1000) was False, now True", "f(1000.0) was False, now True"),
    ),
    "a repeat": (
        "def f(items: list[int]): return len(«items→set(items)»)",
        "f([0, 0]) was 2, now 1",
    ),
    "many parameters, of which one matters": (
        """
        import re
        from collections.abc import Iterable

        def f(text: str, entities: bool, decimal: bool, max_length: int, separator: str, stopwords: Iterable[str],
              pattern: re.Pattern[str] | None, lowercase: bool):
            for word in stopwords:
                text = text.replace(word, "")
            if pattern:
                text = pattern.sub(separator, text)
            text = text.replace("&amp;", "&") if entities else text.replace("&#38;", "&") if decimal else text
            text = text[:max_length] if max_length > 0 else text
            return text«.lower()→.upper()» if lowercase else text
        """,
        "f('hello', entities=False, decimal=False, max_length=0, separator='-', stopwords=[], pattern=None, "
        "lowercase=True) was 'hello', now 'HELLO'",
    ),
    "the part of a long result that differs": (
        "def f(): return {**{f'key{n}': n for n in range(30)}, 'total': «5→6», 'tax': 1}",
        "f() was …'key29': 29, 'total': 5, 'tax': 1}, now …'key29': 29, 'total': 6, 'tax': 1}",
    ),
    "only the effect that differs": (
        """
        from pathlib import Path

        def f():
            Path("a.txt").write_text("a")
            «pass→Path("b.txt").write_text("b")»
        """,
        "f() now also leaves b.txt holding 'b'",
    ),
}


@pytest.mark.parametrize(("marked", "told"), SMALLEST.values(), ids=SMALLEST)
def test_the_smallest_example(repo, marked, told):
    assert repo.diff(marked, "changed")["message"] in ([told] if isinstance(told, str) else told)


def test_what_is_destroyed_is_told_first(repo):
    marked = """
        from pathlib import Path

        def tidy(folder: Path) -> int:
            count = 0
            for path in sorted(folder.iterdir()):
                if «path.is_file() and path.suffix == ".tmp"→path.suffix != ".txt"»:
                    path.unlink()
                    count += 1
            return count
    """
    assert " now deletes " in repo.diff(marked, "changed", "tidy")["message"]


def test_a_caller_that_gets_no_search_of_its_own_has_a_plain_example_too(repo):
    code = """
        def _rate(text: str) -> int:
            return «len(text)→len(text) + 1»

        def price(text: str, rush: bool = False, wrap: str = "", copies: int = 1) -> int:
            return _rate(text) + len(wrap) + copies + rush
    """
    repo.edit({"mod.py": code})
    assert repo.check(budget=UNTIL_FOUND)["price"]["message"] == "price('hello') was 6, now 7"


def test_long_results_come_with_the_part_that_differs(repo):
    (difference, *_) = repo.changed("def f(): return [*range(100, 140), «1→2»]")["differences"]
    assert difference["brief"] == ["…138, 139, 1]", "…138, 139, 2]"]


def test_a_helpers_change_does_not_hide_the_functions_own(repo):
    code = """
        def _unknown() -> str:
            return «"n/a"→"unknown"»

        def ordinal(n: int) -> str:
            if n <= 0:
                return _unknown()
            if n % 100 in («11, 12, 13→11, 12»):
                return f"{n}th"
            return f"{n}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(n % 10, 'th') }"
    """
    repo.edit({"mod.py": code})
    assert repo.check(budget=UNTIL_FOUND)["ordinal"]["message"] == "ordinal(13) was '13th', now '13rd'"
