"""Puts the recorder's two tests into a module's functions: "record this call?" and "is this branch new?".

Nothing is wrapped and no tracer is set, so stacks, `locals()`, debuggers and coverage.py see what they always see.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

DUE, ENTER, UNSEEN, REACH = (f"__probemark_{name}__" for name in ("due", "enter", "unseen", "reach"))
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
# Decorators that compile a function's bytecode, which must then hold nothing of ours.
COMPILERS = ("jit", "vectorize", "cfunc", "stencil", "kernel", "compile", "script")
# The builtins are gone late in a shutdown, and in a process to which a function was shipped.
HARMLESS = ("NameError", "RecursionError")

FunctionDescription = tuple[str, str, tuple[tuple[str, str], ...], tuple[str, ...]]  # Name, role, parameters, branches.


def mark(tree: ast.Module, file: str) -> dict[str, FunctionDescription]:
    """Changes the tree, and describes each marked function by the key that its tests use."""
    found = {}
    for owner, node in _functions(tree.body, ""):
        decorators = [_last_name(item) for item in node.decorator_list]
        if _is_compiled(node) or not _first_running(node.body):
            continue
        key, parameters = f"{file}:{node.lineno}", _parameters(node.args)
        names = [name for name, _ in parameters]
        branches = [f"{key}:0"]
        _mark_branches(node, key, names, branches)
        _insert_mark(node.body, key, names, branches[0])
        _insert_mark(node.body, key, names, None)
        found[key] = (owner + node.name, _role(node, owner, decorators, parameters), parameters, tuple(branches))
    return found


def first_line(node: Any) -> int:
    """The line on which a statement starts, counting its decorators."""
    return int(min(item.lineno for item in (node, *getattr(node, "decorator_list", ()))))


def _is_compiled(node: ast.stmt) -> bool:
    return any(_last_name(item).endswith(COMPILERS) for item in getattr(node, "decorator_list", ()))


def _functions(body: list[ast.stmt], owner: str) -> Iterator[tuple[str, Any]]:
    """Each function and method that is not inside another function, after its prefix, such as `Class.`."""
    for node in body:
        if isinstance(node, FUNCTIONS):
            yield owner, node
        else:
            for block, _ in _blocks(node):
                yield from _functions(block, f"{owner}{node.name}." if isinstance(node, ast.ClassDef) else owner)


def _blocks(node: Any) -> Iterator[tuple[list[ast.stmt], bool]]:
    """Each block of a compound statement, with whether it is a branch."""
    if hasattr(node, "body") or hasattr(node, "cases"):
        yield getattr(node, "body", []), isinstance(node, (ast.If, ast.For, ast.AsyncFor, ast.While, *FUNCTIONS))
        yield getattr(node, "orelse", []), True
        yield getattr(node, "finalbody", []), False
        for part in getattr(node, "handlers", None) or getattr(node, "cases", ()):
            yield part.body, True


def _mark_branches(parent: Any, key: str, names: list[str] | None, branches: list[str]) -> None:
    """Inserts a mark into each branch below `parent`, and appends the branch's key to `branches`."""
    for block, is_branch in _blocks(parent):
        for node in block:
            # Naming the parameters in an inner scope would turn them into cells.
            is_scope = isinstance(node, (*FUNCTIONS, ast.ClassDef))
            if not _is_compiled(node):
                _mark_branches(node, key, None if is_scope else names, branches)
        is_top = isinstance(parent, FUNCTIONS) and names is not None
        is_elif = len(block) == 1 and isinstance(block[0], ast.If) and block is getattr(parent, "orelse", None)
        if is_branch and not is_top and not is_elif and _first_running(block):
            branches.append(f"{key}:{len(branches)}")
            _insert_mark(block, key, names, branches[-1])


def _first_running(block: list[ast.stmt]) -> ast.stmt | None:
    """The block's first statement that runs. A mark takes its line, so that no other line is ever reported."""
    for node in block:
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        is_hint = isinstance(node, ast.AnnAssign) and node.value is None
        if not (is_text or is_hint or isinstance(node, (ast.Global, ast.Nonlocal))):
            return node
    return None


def _insert_mark(block: list[ast.stmt], key: str, names: list[str] | None, branch: str | None) -> None:
    """Inserts the mark for a `branch`, or without one for the function's entry. It passes on the parameters `names`."""
    first: Any = _first_running(block)
    line = first_line(first)
    at: Any = {"lineno": line, "end_lineno": line, "col_offset": 0, "end_col_offset": 0}
    load = ast.Load()

    def name(text: str) -> ast.expr:
        return ast.Name(text, load, **at)

    own = ast.Constant(key, **at)
    values = ast.Constant(None, **at) if names is None else ast.Tuple([*map(name, names)], load, **at)
    test: ast.expr
    if branch is None:
        test = ast.Call(ast.Subscript(name(DUE), own, load, **at), [], [], **at)
        call = ast.Call(name(ENTER), [own, values], [], **at)
    else:
        test = ast.Compare(ast.Constant(branch, **at), [ast.In()], [name(UNSEEN)], **at)
        call = ast.Call(name(REACH), [own, values, ast.Constant(branch, **at)], [], **at)
    handler = ast.ExceptHandler(ast.Tuple([*map(name, HARMLESS)], load, **at), None, [ast.Pass(**at)], **at)
    # Without the `pass`, 3.10 and 3.11 leave by a jump that has no line, and a breakpoint is then hit again.
    attempt: list[ast.stmt] = [ast.If(test, [ast.Expr(call, **at)], [], **at), ast.Pass(**at)]
    block.insert(block.index(first), ast.Try(attempt, [handler], [], [], **at))


def _parameters(given: ast.arguments) -> tuple[tuple[str, str], ...]:
    """The name and the kind of each parameter."""
    groups: Any = (given.posonlyargs, given.args, [given.vararg], given.kwonlyargs, [given.kwarg])
    kinds = ("positional", "either", "varargs", "keyword", "varkw")
    return tuple((item.arg, kind) for group, kind in zip(groups, kinds) for item in group if item)


def _role(node: Any, owner: str, decorators: list[str], parameters: tuple[tuple[str, str], ...]) -> str:
    """How a function is called: as a function, classmethod, constructor, method, property, setter or deleter."""
    if not owner or "staticmethod" in decorators or not parameters or parameters[0][1] not in ("positional", "either"):
        return "function"
    if "classmethod" in decorators or node.name in ("__new__", "__init_subclass__", "__class_getitem__"):
        return "classmethod"
    if node.name == "__init__":
        return "constructor"
    accessor = next((name for name in decorators if name in ("setter", "deleter")), None)
    return accessor or ("property" if any(name.endswith("property") for name in decorators) else "method")


def _last_name(decorator: ast.expr) -> str:
    """The last part of a decorator's name: `setter` for `@size.setter`."""
    node = decorator.func if isinstance(decorator, ast.Call) else decorator
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))
