"""Makes a reported call in plain Python, with nothing of probemark, and prints all that can be seen of it.

Usage: `python replayer.py MODULE SETUP CALL`, in the module's folder.
"""

import asyncio
import contextlib
import importlib
import inspect
import io
import itertools
import json
import re
import sys
from collections.abc import Iterator


def main(module, setup, call):
    sys.path[0] = "."
    names = vars(importlib.import_module(module))
    before = set(names)
    exec(setup, names)
    with contextlib.redirect_stdout(io.StringIO()) as output:
        try:
            outcome = shown(finished(eval(call, names)))
        except BaseException as error:
            outcome = f"raises {type(error).__name__}"
    bound = {name: shown(names[name]) for name in sorted(names.keys() - before)}
    print(json.dumps({"outcome": outcome, "output": output.getvalue(), "bound": bound}))


def finished(value):
    async def drain():
        return [item async for item in value]

    if inspect.iscoroutine(value):
        return asyncio.run(value)
    return asyncio.run(drain()) if inspect.isasyncgen(value) else value


def shown(value):
    if isinstance(value, Iterator):
        value = list(itertools.islice(value, 100))
    if type(value).__repr__ is object.__repr__:
        return repr({name: shown(part) for name, part in getattr(value, "__dict__", {}).items()})
    return re.sub(r" at 0x\w+", "", repr(value))


if __name__ == "__main__":
    main(*sys.argv[1:])
