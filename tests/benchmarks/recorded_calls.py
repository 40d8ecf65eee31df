"""Plain Python, with no code of the product: finds calls of a library's functions, and runs calls.

recorded_calls.py record ROOT PACKAGE   prints {"FILE:NAME": [call, ...]}, from the examples in its docstrings
recorded_calls.py run ROOT FILE         reads [[setup, call], ...], and prints an outcome for each
"""

import ast
import contextlib
import doctest
import importlib
import inspect
import io
import itertools
import json
import os
import re
import resource
import signal
import sys
import traceback
import warnings
from collections.abc import Iterator
from pathlib import Path

MOST_CALLS = 12
LONGEST_CALL = 200
HAS_EFFECTS = re.compile(
    r"^\s*(import|from) (os|socket|shutil|subprocess|tempfile|requests|urllib|mailbox|pdb)\b", re.M
)


class TooSlow(BaseException):
    pass


def record(root, package):
    """Calls of module-level functions whose arguments can be written as literals, nested calls too."""
    found = {}

    def on_event(frame, event, _):
        code = frame.f_code
        if event == "call" and code.co_filename.startswith(root) and frame.f_lasti <= 10:
            function = frame.f_globals.get(code.co_name)
            calls = found.setdefault(f"{os.path.relpath(code.co_filename, root)}:{code.co_name}", [])
            if len(calls) < MOST_CALLS and getattr(function, "__code__", None) is code:
                call = _written(function, frame.f_locals)
                calls += [call] * (call is not None and call not in calls)

    for path in sorted(Path(root, package).rglob("*.py")):
        if _is_pure(path) and "tests" not in path.parts and not path.name.startswith(("__main__", "cli")):
            with contextlib.suppress(Exception, TooSlow), contextlib.redirect_stdout(io.StringIO()):
                module = _module(os.path.relpath(path, root))
                for test in doctest.DocTestFinder().find(module):
                    for example in test.examples:
                        with contextlib.suppress(Exception, TooSlow), _limited(0.2):
                            sys.setprofile(on_event)
                            try:
                                exec(example.source, test.globs)
                            finally:
                                sys.setprofile(None)
    return {name: calls for name, calls in found.items() if calls and _is_pure(Path(root, name.partition(":")[0]))}


def run(file, inputs):
    names = vars(_module(file))
    return [_outcome(dict(names), *given) for given in inputs]


def _is_pure(path):
    """These calls run outside any sandbox, so modules that touch files, processes or the network are left out."""
    return not HAS_EFFECTS.search(path.read_text(encoding="utf-8"))


def _written(function, values):
    parts = []
    for name, parameter in inspect.signature(function).parameters.items():
        value = values.get(name)
        if parameter.kind == parameter.VAR_POSITIONAL:
            parts += map(repr, value)
        elif parameter.kind == parameter.VAR_KEYWORD:
            parts += (f"{key}={item!r}" for key, item in value.items())
        elif parameter.default is parameter.empty and parameter.kind != parameter.KEYWORD_ONLY:
            parts.append(repr(value))
        elif value is not parameter.default:
            parts.append(f"{name}={value!r}")
    call = f"{function.__name__}({', '.join(parts)})"
    try:
        node = ast.parse(call, mode="eval").body
        for item in (*node.args, *(keyword.value for keyword in node.keywords)):
            ast.literal_eval(item)
    except (SyntaxError, ValueError):
        return None
    return call if parts and len(call) < LONGEST_CALL else None


def _outcome(names, setup, call):
    """`shown` is the value or the exception's type. `line` is the last one in the module that a failure passed."""
    try:
        with _limited(0.2), contextlib.redirect_stdout(io.StringIO()):
            exec(setup, names)
            value = eval(call, names)
            value = list(itertools.islice(value, 150)) if isinstance(value, Iterator) else value
            return {"shown": re.sub(r"0x[0-9a-f]{6,}", "", repr(value))}
    except (TooSlow, MemoryError, RecursionError):
        return {"shown": "does not finish", "error": "", "on_purpose": False, "line": 0}
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        own = [frame.lineno for frame in frames if frame.filename == names["__file__"]]
        last = frames[-1] if frames else None
        return {
            "shown": f"raises {type(error).__name__}",
            "error": type(error).__name__,
            "on_purpose": bool(last and last.filename.startswith(sys.path[0]) and last.line.startswith("raise")),
            "line": own[-1] if own else 0,
            "traceback": "".join(
                [
                    "Traceback (most recent call last):\n",
                    *traceback.format_list(frames),
                    *traceback.format_exception_only(error),
                ]
            ),
        }


def _module(file):
    return importlib.import_module(file.removesuffix(".py").removesuffix("/__init__").replace("/", "."))


@contextlib.contextmanager
def _limited(seconds):
    def stop(*_):
        raise TooSlow

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


if __name__ == "__main__":
    action, sys.path[0], subject = sys.argv[1:]
    warnings.simplefilter("ignore")
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    print(json.dumps(record(sys.path[0], subject) if action == "record" else run(subject, json.load(sys.stdin))))
