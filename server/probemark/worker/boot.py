"""The script that the project's interpreter starts: `python -S boot.py [BUNDLE] DESCRIPTOR`.

Without fork, a check starts some twenty workers, and each would look for and open the same two hundred modules. So the
first one writes their code into one file, the bundle, from which the others import them.
"""

from __future__ import annotations

import importlib
import importlib.util
import marshal
import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType, ModuleType

# A private name, so that a project with a `probemark` or `worker` of its own gets its own.
PACKAGE = "_probemark_worker"


class BundledLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, code: CodeType) -> None:
        super().__init__(name, path)
        self._code = code

    def get_code(self, fullname: str) -> CodeType:
        return self._code


class BundleFinder:
    """Finds the modules of a bundle without touching their files."""

    def __init__(self, path: str) -> None:
        with open(path, "rb") as stream:
            self._modules: dict[str, tuple[str, CodeType | None]] = marshal.loads(stream.read())

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in self._modules:
            return None
        path, code = self._modules[name]
        return importlib.util.spec_from_file_location(name, path, loader=code and BundledLoader(name, path, code))


def write_bundle(path: str) -> None:
    """Saves each imported module's path, and its code unless it is an extension module."""
    modules = {}
    for module in list(sys.modules.values()):
        spec = getattr(module, "__spec__", None)
        if spec and spec.has_location and os.path.isfile(spec.origin):  # Not one in a zip file.
            code = spec.loader.get_code(spec.name) if isinstance(spec.loader, SourceFileLoader) else None
            modules[spec.name] = (spec.origin, code)
    with open(path, "wb") as stream:
        stream.write(marshal.dumps(modules))


def import_server(bundle: str | None) -> ModuleType:
    name = PACKAGE + ".worker.serve"
    if bundle and os.path.exists(bundle):
        finder = BundleFinder(bundle)
        sys.meta_path.insert(0, finder)
        server = importlib.import_module(name)
        sys.meta_path.remove(finder)
        return server
    server = importlib.import_module(name)
    if bundle:
        write_bundle(bundle)
    return server


def main() -> None:
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(folder)]
    spec = ModuleSpec(PACKAGE, None, is_package=True)
    spec.submodule_search_locations = [os.path.dirname(folder)]
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
    import_server(sys.argv[1] if len(sys.argv) > 2 else None).main(int(sys.argv[-1]))


if __name__ == "__main__":
    main()
