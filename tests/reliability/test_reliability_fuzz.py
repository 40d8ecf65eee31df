"""Damaged data is refused or survived: values on their way to recipes, ledger records, and workers' messages."""

import contextlib
import datetime
import enum
import json
import re
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from random import Random

import pytest

from fuzzing import ROUNDS, damaged, garbled
from harness import EXIT_CODES, UNTIL_FOUND, run
from probemark.inputs.recipes.literals import read_value
from probemark.inputs.recipes.recipe import OMIT, Name, Node, Parameter, Signature, case_of
from probemark.inputs.recipes.render import InputScope, render
from probemark.ledger.record import Damaged, Expected, Record, decode, encode
from probemark.protocol.plain_values import export
from probemark.runtime import process
from probemark.runtime.messages import decode_reply

VALUES = [
    None, True, -(2**70), 0.1, float("inf"), "é\n'", b"\xff", Decimal("1.10"), Fraction(1, 3),
    datetime.date(2024, 2, 29), datetime.datetime(2024, 1, 2, 3, tzinfo=datetime.UTC), datetime.time(1, 2),
    datetime.timedelta(-1, 2), re.compile("a+", re.IGNORECASE), enum.FlagBoundary.KEEP, [1, (2, {3})], {"a": {1: [2]}},
]  # fmt: skip
IDENTITY = Signature("function", Name("app", "f"), (Parameter("value", "either", False, None),))


def written(node):
    case = case_of(OMIT, Node("call", IDENTITY, (node,)))
    return render(case, InputScope("app", frozenset({"f"})))


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_a_value_comes_back_from_its_recipe(value):
    given, names = written(read_value(json.loads(json.dumps(export(value, 9))))), {"f": lambda value: value}
    exec(given.setup, names)
    assert eval(given.call, names) == value


def test_a_damaged_value_is_dropped_or_is_still_python():
    random, read = Random(1), 0
    for _ in range(4000 * ROUNDS):
        if node := read_value(damaged(export(random.choice(VALUES), 9), random)):
            given = written(node)
            compile(f"{given.setup}\n{given.call}", "<input>", "exec")
            read += 1
    assert read > 200


def test_a_damaged_record_is_named_or_survives_being_written_again():
    observed = {
        "value": ["obj", "Cart", {"{}.items": ["map", "dict", [["'a'", ["seq", "list", ["1"]]]]]}],
        "output": "é",
    }
    ways = [Expected("1", expression="1"), Expected("raises E", raises="E"), Expected("a cart", observed=observed)]
    records = [Record("witness", "app.py", "Cart.add", "c = Cart()", "c.add(1)", way, ("2",), "note") for way in ways]
    random, read = Random(2), 0
    for _ in range(3000 * ROUNDS):
        content = encode(random.choice(records))
        if random.random() < 0.3:
            content = garbled(content, random)
        else:
            with contextlib.suppress(RecursionError):
                content = json.dumps(damaged(json.loads(content), random)).encode()
        try:
            record = decode(content, "app.py", "place.json")
        except Damaged as error:
            assert str(error).startswith("place.json:")
        else:
            assert decode(encode(record), "app.py", "place.json") == record
            read += 1
    assert read > 100


SHOP = """
    import dataclasses, enum
    SIZES = {"small": 1, "large": 2}
    class Kind(enum.Enum):
        BOX, BAG = 1, 2
    @dataclasses.dataclass
    class Parcel:
        kind: Kind
        tags: dict[str, int | None]
        def weigh(self, size: str = "small", *more: tuple[int, str]):
            self.tags[size] = SIZES[size]
            return [self, len(more) «+→-» 1]
"""


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize(("kind", "share"), [("CallReply", 0.1), ("DescribeReply", 0.5), ("ImportReply", 0.3)])
def test_damaged_messages_never_break_a_check(repo, monkeypatch, kind, share, seed):
    random, count = Random(seed), 0

    def decode_damaged(line):
        nonlocal count
        message = json.loads(line)
        if message["@"] == kind and (not count or random.random() < share):
            count += 1
            line = json.dumps(damaged(message, random)).encode()
        return decode_reply(line)

    monkeypatch.setattr(process, "decode_reply", decode_damaged)
    repo.edit({"app.py": SHOP})
    done = run("check", "--json", "--budget", 0.1, "--python", repo.python)
    assert count
    if done.code == 4:
        assert "worker" in done.json["error"]
    else:
        assert {result["verdict"] for result in done.json["results"]} <= EXIT_CODES.keys()
        assert done.json["results"]


def test_code_that_writes_to_the_workers_socket_costs_only_its_input(repo):
    text = """
        import os
        RAISED_NOTHING = b'{"@": "CallReply", "observation": {"ending": "raised"}}\\n'
        JUNK = {1: b"\\xff\\n", 2: b"[]\\n", 3: RAISED_NOTHING, 4: b"[" * 99999 + b"\\n"}
        def f(n: int):
            if n in JUNK: os.write(200, JUNK[n])
            return n «<→<=» 20
    """
    assert repo.diff(text, "changed")["message"] == "f(20) was False, now True"


def test_a_false_process_id_gets_nobody_killed(repo):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        text = f"import os\nos.getpid = lambda: {bystander.pid}\n"
        repo.edit({"app.py": text + "def f(): return «1→2»"})
        assert repo.check(budget=UNTIL_FOUND)["f"]["verdict"] == "changed"
        bystander.communicate(b"\n")
    assert bystander.returncode == 0
