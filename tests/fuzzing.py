"""Seeded damage to JSON values and to bytes. `PROBEMARK_TEST_ROUNDS=50` makes the seeded tests that much longer."""

import copy
import os

ROUNDS = int(os.environ.get("PROBEMARK_TEST_ROUNDS", "1"))
ODDITIES = [
    None, True, 0, -1, 10**30, 1.5, float("nan"), "", "x", "\0", "\ud800", "a b", "(", "/dev/zero",
    "raised", "returned", "dict", "union", "instance", "choice", "class", "method",
    [], [[]], [None], [-1], [10**9], ["x"], {}, {"x": None},
    ["obj", "T", {"{}.(": "1"}], ["map", "dict", [["1"]]], ["int", "zz"], ["name", [1, 2]], ["pattern", ["(", 0]],
]  # fmt: skip


def damaged(value, random):
    """A copy with one part replaced, dropped, doubled or wrapped."""
    holder = [copy.deepcopy(value)]
    parent, key = random.choice(list(places(holder)))
    way = random.randrange(6)
    if way == 0 and parent is not holder:
        del parent[key]
    elif way == 1 and isinstance(parent, list):
        parent.insert(key, parent[key])
    elif way == 2:
        for _ in range(random.choice((1, 1, 400))):
            parent[key] = random.choice(([parent[key]], ["seq", "list", [parent[key]]]))
    else:
        parent[key] = copy.deepcopy(random.choice(ODDITIES))
    return holder[0]


def places(parent):
    for key, part in parent.items() if isinstance(parent, dict) else enumerate(parent):
        yield parent, key
        if isinstance(part, dict | list):
            yield from places(part)


def garbled(content, random):
    start = random.randrange(len(content))
    end = random.choice((start, start + 1, start + random.randrange(40), len(content)))
    return content[:start] + random.choice((b"", b"[" * 5000, b"9" * 5000, random.randbytes(3))) + content[end:]
