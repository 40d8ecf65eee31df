"""Starts the recorder in every Python that has this folder on PYTHONPATH, then makes way for the real `sitecustomize`.

Any version of Python may read this file, so it keeps to syntax that all of them accept.
"""

import os
import sys

PACKAGE = "_probemark_recorder"
# In the order in which they import one another.
RECORDING = ("marks", "live", "definitions", "known", "values", "request_log", "frameworks", "recorder", "hook")
SHARED = ("protocol.plain_values", "worker.introspection.namespaces")
MODULES = (*SHARED, *("worker.recording." + name for name in RECORDING))
HERE = os.path.dirname(os.path.abspath(__file__))


def compiled(loader):  # type: ignore[no-untyped-def]
    """The code of one of our modules. Its bytecode is cached beside the recordings, whatever the user chose."""
    chosen = sys.pycache_prefix, sys.dont_write_bytecode
    store = os.path.dirname(os.path.dirname(os.environ["PROBEMARK_CAPTURE"]))
    sys.pycache_prefix, sys.dont_write_bytecode = os.path.join(store, ".code"), False
    try:
        return loader.get_code(loader.name)
    finally:
        sys.pycache_prefix, sys.dont_write_bytecode = chosen


def start():  # type: ignore[no-untyped-def]
    """Loads and installs the recorder, leaving `sys.modules` as it was so that a project's `json.py` still wins."""
    before = set(sys.modules)
    try:
        import _imp
        from importlib.machinery import SourceFileLoader

        for folder in ("", ".protocol", ".worker", ".worker.introspection", ".worker.recording"):
            sys.modules[PACKAGE + folder] = type(sys)(PACKAGE + folder)
        for name in MODULES:
            path = os.path.join(os.path.dirname(os.path.dirname(os.path.dirname(HERE))), *name.split(".")) + ".py"
            module = sys.modules[PACKAGE + "." + name] = type(sys)(PACKAGE + "." + name)
            module.__package__ = module.__name__.rpartition(".")[0]
            code = compiled(SourceFileLoader(name, path))  # type: ignore[no-untyped-call]
            _imp._fix_co_filename(code, "<probemark>")  # type: ignore[attr-defined]  # Coverage tools skip it.
            exec(code, vars(module))
        module.install(os.environ["PROBEMARK_CAPTURE"])
    finally:
        for name in set(sys.modules) - before:
            if not name.startswith(("importlib", "encodings", "warnings", "collections")):
                del sys.modules[name]


sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != HERE]
if sys.version_info[:2] >= (3, 9) and os.path.isdir(os.environ.get("PROBEMARK_CAPTURE", "")):
    try:  # noqa: SIM105
        start()  # type: ignore[no-untyped-call]
    except (OSError, ValueError, ImportError):  # The capture is over, or this process may not read its files.
        pass
ours = sys.modules.pop("sitecustomize")
__import__("sitecustomize")  # If there is no other, `site` takes the ImportError as it always does.
