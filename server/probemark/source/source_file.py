"""Which files hold code, how they are named as modules, and how a place in one is given."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import PurePath, PurePosixPath

SUFFIX = ".py"
PACKAGE_FILE = f"__init__{SUFFIX}"


def is_source(file: str | PurePath) -> bool:
    """Whether a file of this name holds code that probemark judges."""
    return str(file).endswith(SUFFIX)


@dataclass(frozen=True)
class SourceFile:
    """A file of code, named by its path below the project's root, with forward slashes."""

    name: str

    @classmethod
    def candidates(cls, module_path: str) -> tuple[SourceFile, SourceFile]:
        """The two files that an import of `shop/tax` can mean: a module and a package."""
        return cls(module_path + SUFFIX), cls(str(PurePosixPath(module_path, PACKAGE_FILE)))

    @property
    def is_package(self) -> bool:
        return self.name.rpartition("/")[2] == PACKAGE_FILE

    @property
    def module_path(self) -> str:
        """`shop/tax`, for both `shop/tax.py` and `shop/tax/__init__.py`."""
        return self.name.removesuffix(SUFFIX).removesuffix("/__init__")


@dataclass(frozen=True, order=True)
class Location:
    """A line of a file, counted from 1. Results hold places as data, and never inside a text."""

    file: str
    line: int
