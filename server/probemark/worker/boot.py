"""The script that the project's interpreter starts: `python -S boot.py DESCRIPTOR`."""

import importlib
import importlib.machinery
import importlib.util
import os
import sys

# A private name, so that a project with a `probemark` or `worker` of its own gets its own.
PACKAGE = "_probemark_worker"


def main() -> None:
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(folder)]
    spec = importlib.machinery.ModuleSpec(PACKAGE, None, is_package=True)
    spec.submodule_search_locations = [os.path.dirname(folder)]
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
    importlib.import_module(PACKAGE + ".worker.serve").main(int(sys.argv[1]))


if __name__ == "__main__":
    main()
