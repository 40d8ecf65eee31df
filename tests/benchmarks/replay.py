"""Runs one reported input in plain Python, with no code of the product: `replay.py ROOT FILE SETUP CALL`."""

import importlib
import itertools
import re
import signal
import sys
from collections.abc import Iterator


def picture(value, depth=0):
    if isinstance(value, Iterator):
        items = []
        try:
            items.extend(itertools.islice(value, 200))
        except Exception as error:
            items.append(type(error).__name__)
        value = items
    if depth < 4 and type(value) in (list, tuple):
        return [type(value).__name__, *(picture(item, depth + 1) for item in value)]
    attributes = getattr(value, "__dict__", {}) if depth < 4 else {}
    public = {name: picture(item, depth + 1) for name, item in attributes.items() if not name.startswith("_")}
    return re.sub(r"0x[0-9a-fA-F]{6,}", "", repr(value)), public


def main(root, file, setup, call):
    signal.alarm(5)
    sys.path[0] = root
    module = vars(importlib.import_module(file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")))
    names = dict(module)
    try:
        exec(setup, names)
        print(picture(eval(call, names)))
    except Exception as error:
        print("raises", type(error).__name__)
    print({name: picture(value) for name, value in names.items() if name not in module and not callable(value)})


if __name__ == "__main__":
    main(*sys.argv[1:])
