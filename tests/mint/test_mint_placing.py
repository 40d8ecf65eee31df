"""Stubs are found, and code lands in their place with all that it needs and nothing else."""

import ast
import itertools

import pytest

from harness import source
from probemark.errors import UserError
from probemark.features.mint.placing import place, placed
from probemark.features.mint.stubs import find_stubs, stub_from

CASES = {
    "imports go to their sorted places, and only those in use": (
        '''
        """Shop."""

        import os
        from math import floor

        import attrs


        def f(x: int):
            """Doc."""
            ...
        ''',
        """
        import json, sys
        from math import ceil, floor
        from typing import Any

        def f(x: Any):
            '''Theirs.'''
            # Round up.
            return json.dumps(ceil(x) + floor(x))

        def test_f():
            assert f(1)

        if __name__ == "__main__":
            print(f(sys.argv))
        """,
        '''
        """Shop."""

        import json
        import os
        from math import ceil, floor

        import attrs


        def f(x: int):
            """Doc."""
            # Round up.
            return json.dumps(ceil(x) + floor(x))
        ''',
    ),
    "clashing names are changed, and the file's own classes are used": (
        '''
        from datetime import datetime

        LIMIT = 1


        class Item: pass


        def f(day):
            """Doc."""
            raise NotImplementedError("later")
        ''',
        """
        import datetime
        LIMIT = 2
        class Item:
            name: str
        def f(d):
            return Item(), f"{d + datetime.timedelta(LIMIT)}"
        """,
        '''
        import datetime as datetime_2
        from datetime import datetime

        LIMIT = 1


        class Item: pass


        LIMIT_2 = 2


        def f(day):
            """Doc."""
            return (Item(), f'{day + datetime_2.timedelta(LIMIT_2)}')
        ''',
    ),
    "a method keeps its decorator and indentation, and gets its helper": (
        '''
        class Cart:
          def add(self):
            return 1

          @property
          def f(self):  # Mine.
            """Doc."""
            pass
        ''',
        '''
        class Cart:
            def add(self):
                return 2
            def f(self):
                if self:
                    return self._text()
            def _text(self):
                return """a
            b"""
            def _unused(self):
                return 3
        ''',
        '''
        class Cart:
          def add(self):
            return 1

          @property
          def f(self):  # Mine.
            """Doc."""
            if self:
              return self._text()

          def _text(self):
            return """a
            b"""
        ''',
    ),
    "a class gets its missing members": (
        '''
        class F:
            """Doc."""

            def pop(self) -> int: ...
        ''',
        """
        class F:
            def __init__(self): self._items = []
            def pop(self): return self._take()
            def _take(self):
                return self._items.pop()
        """,
        '''
        class F:
            """Doc."""

            def __init__(self): self._items = []

            def pop(self) -> int:
                return self._take()

            def _take(self):
                return self._items.pop()
        ''',
    ),
    "the first lines stay first, and a builtin in use is not shadowed": (
        '''
        #!/usr/bin/env python
        def f(x):
            """Doc."""; ...
        y = pow(2, 2)
        ''',
        """
        from functools import cache
        from math import pow
        @cache
        def f(x): return pow(x, 2)
        """,
        '''
        #!/usr/bin/env python

        from functools import cache
        from math import pow as pow_2


        @cache
        def f(x):
            """Doc."""
            return pow_2(x, 2)
        y = pow(2, 2)
        ''',
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_code_is_placed(case):
    text, candidate, wanted = map(source, CASES[case])
    (stub,) = find_stubs(text)
    assert placed(text, stub, candidate) == wanted


def test_a_file_keeps_its_line_ends_and_its_mark():
    for case, end, mark, last in itertools.product(CASES.values(), ("\n", "\r\n", "\r"), ("", "\ufeff"), (0, 1)):
        text, candidate, wanted = map(source, case)
        saved = mark + text[: len(text) - last].replace("\n", end)
        result = placed(saved, find_stubs(saved)[0], candidate.replace("\n", end))
        assert result.removesuffix(end) == mark + wanted[:-1].replace("\n", end)


def test_edits_touch_only_the_stub_and_the_imports():
    text = 'import os\n\n\ndef f():\n\t"""Doc."""\n\t...\n\n\nx = 1\n'
    edits = place(text, find_stubs(text)[0], "import re\ndef f():\n    for x in re:\n        return x\n")
    assert [(edit.start, edit.end, edit.text) for edit in edits] == [
        (1, 1, "import re\n"),
        (5, 6, "\tfor x in re:\n\t\treturn x\n"),
    ]


def test_a_signature_brings_its_imports_and_its_intent_stays_text():
    intent = 'Say """hi""" \\ \nimport os'
    stub = stub_from("f(day: datetime.date, cost: Decimal) -> Iterator[int]:", intent)
    result = placed("x = 1\nif __name__ == '__main__':\n    f()\n", stub, "def f(day, cost):\n    yield 1\n")
    *imports, _, function, guard = ast.parse(result).body
    assert list(map(ast.unparse, imports)) == [
        "import datetime",
        "from collections.abc import Iterator",
        "from decimal import Decimal",
    ]
    assert (ast.get_docstring(function, clean=False), type(guard)) == (intent, ast.If)


def test_a_stub_file_may_have_a_docstring_of_its_own():
    stub = 'import re\n\ndef f(text: str):\n    """Its words."""\n    ...\n'
    assert stub_from(f'"""To be minted."""\n\n{stub}', "") == stub_from(stub, "")


@pytest.mark.parametrize("text", ["def f():\n    return 1\n", "f = len\n", "from a import f\n", "class f:\n    x = 1"])
def test_code_is_never_overwritten(text):
    with pytest.raises(UserError, match="f is already written"):
        place(text, stub_from("def f()", "Doc."), "def f():\n    return 2\n")


def test_only_what_waits_for_code_is_a_stub():
    text = """
        def undocumented(): ...
        async def fetch(url):
            "Fetch it."
            raise NotImplementedError
        class Oops(ValueError):
            "Doc."
            pass
        class Port(Protocol[T]):
            def read(self):
                "Doc."
                ...
        class Base:
            def real(self): return 1
            @abc.abstractmethod
            def later(self):
                "Doc."
                ...
            def mine(self):
                "Mine."
                pass
    """
    assert [(stub.name, stub.intent, stub.signature, stub.line) for stub in find_stubs(source(text))] == [
        ("fetch", "Fetch it.", "async def fetch(url)", 2),
        ("Base.mine", "Mine.", "def mine(self)", 18),
    ]
    assert find_stubs("def broken(:\n") == []
