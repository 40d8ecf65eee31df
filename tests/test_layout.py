"""The rules of the package's layout that the import contracts in pyproject.toml cannot state."""

import ast
import graphlib
import importlib.util
from collections import Counter
from pathlib import Path

import pytest

import probemark

PACKAGE = Path(probemark.__file__).parent
TREES = {path.relative_to(PACKAGE): ast.parse(path.read_bytes()) for path in sorted(PACKAGE.rglob("*.py"))}
MOST_FILES_IN_A_FOLDER = 20


def imported_files(file):
    """The package's own files that one of them imports, at any place in it."""
    home = ".".join(("probemark", *file.parts[:-1]))
    names = []
    for node in ast.walk(TREES[file]):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), home)
            names += [f"{module}.{alias.name}" for alias in node.names]
    for parts in (name.split(".")[1:] for name in names if name.startswith("probemark.")):
        starts = (Path(*parts[:end]) for end in range(len(parts), 0, -1))
        files = (found for start in starts for found in (start.with_suffix(".py"), start / "__init__.py"))
        yield from [found for found in files if found in TREES][:1]


def test_no_folder_is_in_an_import_cycle_with_another():
    """Among siblings each folder counts with all that is below it, and their parent's own files count as one more."""
    graph = {}
    for file in TREES:
        for other in imported_files(file):
            shared = next(folder for folder in file.parents if other.is_relative_to(folder))
            depth = len(shared.parts) + 1
            user, used = (Path(*path.parts[:depth]) if path.parent != shared else shared for path in (file, other))
            if user != used and file.name != "__main__.py":
                graph.setdefault((shared, user), set()).add((shared, used))
    assert len(graph) > 30
    graphlib.TopologicalSorter(graph).prepare()


def test_no_folder_is_a_long_flat_list():
    counts = Counter(file.parent for file in TREES)
    assert {folder: count for folder, count in counts.items() if count > MOST_FILES_IN_A_FOLDER} == {}


def test_no_two_public_classes_share_a_name():
    """`system/windows/` is the exception: it has the names of `system/posix/`, since one stands in for the other."""
    trees = (tree for file, tree in TREES.items() if file.parent.name != "windows")
    classes = (node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in Counter(classes).items() if count > 1 and not name.startswith("_")] == []


def test_one_module_decides_which_files_hold_code():
    """The worker is left out: it deals with Python's own import system."""
    suffixes = {".py", "*.py", "__init__.py"}
    files = {
        file.as_posix()
        for file, tree in TREES.items()
        if file.parts[0] != "worker"
        and any(isinstance(node, ast.Constant) and node.value in suffixes for node in ast.walk(tree))
    }
    assert files == {"source/source_file.py"}


def hidden_choices(tree):
    """The lines that choose by multiplying with a condition, or by looping over nothing."""
    for node in ast.walk(tree):
        match node:
            case ast.BinOp(ast.List() | ast.JoinedStr() | ast.Constant(str()), ast.Mult(), factor):
                is_bool_call = isinstance(factor, ast.Call) and getattr(factor.func, "id", "") == "bool"
                if is_bool_call or isinstance(factor, ast.Compare | ast.BoolOp | ast.UnaryOp):
                    yield node.lineno
            case ast.For(iter=ast.IfExp(orelse=ast.Tuple([]) | ast.List([]))):
                yield node.lineno
            case ast.comprehension(iter=ast.IfExp(orelse=ast.Tuple([]) | ast.List([]))):
                yield node.iter.lineno


@pytest.mark.parametrize("code", ["[x] * (a > b)", "'s' * bool(n)", "for x in xs if ok else (): pass"])
def test_a_hidden_choice_is_recognised(code):
    assert list(hidden_choices(ast.parse(code))) == [1]


def test_choices_are_written_with_if():
    assert [f"{file}:{line}" for file, tree in TREES.items() for line in hidden_choices(tree)] == []
