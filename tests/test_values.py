"""Seeded properties: values survive the trip from the worker to Python source, and samples match their pattern."""

import datetime as dt
import json
import math
import re
import struct
from decimal import Decimal
from fractions import Fraction
from random import Random

import pytest

from probemark.inputs.recipes.literals import read_value, write_value
from probemark.inputs.values.patterns import parse_pattern, sample
from probemark.protocol.plain_values import export

ROUNDS = 300


def integer(rng):
    return rng.choice([-1, 1]) * (rng.choice([2, 10, 7]) ** rng.randrange(70) + rng.randrange(-2, 3))


def moment(rng):
    zone = rng.choice([None, dt.UTC, dt.timezone(dt.timedelta(minutes=rng.randrange(-800, 800)))])
    step = rng.choice([1, 10**6, 3600 * 10**6, 86400 * 10**6])
    return dt.datetime(1, 1, 2, tzinfo=zone) + dt.timedelta(microseconds=rng.randrange(3 * 10**17 // step) * step)


MAKERS = {
    "constant": lambda rng: rng.choice([None, True, False]),
    "int": integer,
    "float": lambda rng: rng.choice([struct.unpack("d", rng.randbytes(8))[0], math.nan, -math.inf, -0.0]),
    "str": lambda rng: "".join(rng.choices("a'\"\\\n\0é📦\ud800", k=rng.randrange(4))) * rng.choice([1, 50]),
    "bytes": lambda rng: rng.randbytes(rng.randrange(6)),
    "Decimal": lambda rng: Decimal(rng.choice([f"{integer(rng)}E{rng.randrange(-9, 9)}", "NaN", "-Inf", "-0.00"])),
    "Fraction": lambda rng: Fraction(integer(rng), rng.randrange(1, 99)),
    "date": lambda rng: moment(rng).date(),
    "datetime": moment,
    "time": lambda rng: moment(rng).timetz(),
    "timedelta": lambda rng: dt.timedelta(microseconds=integer(rng) % 10**17) * rng.choice([-1, 1]),
}


def round_trip(value):
    return read_value(json.loads(json.dumps(export(value, 10))))


def evaluated(value):
    return eval(write_value(value, lambda name: f"__import__({name[0]!r}).{name[1]}"))


@pytest.mark.parametrize("kind", MAKERS)
def test_a_value_comes_back_exactly(kind):
    rng = Random(kind)
    for value in (MAKERS[kind](rng) for _ in range(ROUNDS)):
        assert repr(evaluated(round_trip(value).value)) == repr(value)


def test_containers_keep_what_can_be_written_down():
    node = round_trip([1, object(), ("a",)])
    assert (node.kind, node.children[0].value, node.children[1].children[0].value) == ("list", 1, "a")
    assert len(node.children) == 2


@pytest.mark.parametrize("garbage", [None, 3, [], ["int", "x"], ["date", 1], ["dict", [1]], ["module", "os"]])
def test_garbage_from_a_worker_is_no_value(garbage):
    assert read_value(garbage) is None


ATOMS = ["a", r"\.", ".", r"\d", r"\D", r"\w", r"\W", r"\s", r"\S", "[a-f]", "[^a-z]", r"[^\w\s]", "[^,]", "[à-ü_]"]


def random_pattern(rng, depth=2):
    def piece():
        nested = depth and rng.random() < 0.3
        atom = f"({random_pattern(rng, depth - 1)}|{rng.choice(ATOMS)})" if nested else rng.choice(ATOMS)
        return atom + rng.choice(["", "", "?", "{2}", "{1,2}"] + ([] if nested else ["*", "+", "+?"]))

    return "".join(piece() for _ in range(rng.randrange(1, 4)))


def test_a_sample_matches_its_pattern():
    rng = Random(1)
    written = [r"^(?P<quote>['\"])\w+(?P=quote)$", r"(?i)colou?r", r"(?x) \d{4} - \d\d  # A month."]
    for pattern in [*written * 10, *(random_pattern(rng) for _ in range(ROUNDS))]:
        text = sample(parse_pattern(pattern), rng)
        assert re.fullmatch(pattern, text), (pattern, text)


def test_what_is_no_pattern():
    assert parse_pattern("(unclosed") is None


def test_a_replaced_method_of_text_is_tried_where_it_surprises(repo):
    marked = """
        def f(output: str):
            lines = [line for line in «output.splitlines()→output.replace("\\r\\n", "\\n").split("\\n")» if line]
            return len(lines) == 2 and lines[0] == "musl" and lines[1].startswith("Version")
    """
    repo.changed(marked)
