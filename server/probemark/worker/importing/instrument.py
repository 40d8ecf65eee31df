"""Puts counters into chosen statements, on import or later by swapping the code of live functions."""

from __future__ import annotations
import __future__

import ast
import gc
import re
from collections import Counter
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from ...protocol.module_parts import index_after_docstring
from ...protocol.running import UnitPosition
from ...protocol.sites import COMPREHENSIONS, Site, operand_positions, sites

# Built-in names (see `observing.counters`). The trailing underscores keep them from being mangled inside classes.
HIT, STEP, OPERAND = "__probemark_hit__", "__probemark_step__", "__probemark_operand__"
OPERANDS_PER_SITE = 4
GENERIC_CLASS = re.compile(r"\bclass\s+\w+\s*\[")

CodeKey = tuple[str, int, int]


def compile_with_counters(source: str, path: str, units: list[UnitPosition]) -> CodeType:
    """Compiles a whole module with counters in the units whose behavior on import matters."""
    tree = ast.parse(source, path)
    _instrument(tree, units)
    return compile(tree, path, "exec", dont_inherit=True)


def swap_in_counters(source: str, module_code: CodeType, units: list[UnitPosition], live: LiveFunctions) -> None:
    """Recompiles only these units, with counters and at their own lines, and gives live functions the new code."""
    lines = re.split(r"\r\n|\r|\n", source)
    originals = dict(_keyed_code(module_code))
    flags = module_code.co_flags & __future__.annotations.compiler_flag
    for unit in units:
        text = "\n".join(lines[unit.first_line - 1 : unit.last_line])
        header = "if 1:\n" if text[:1] in " \t" else ""
        if unit.owner:
            header = f"class {unit.owner}:\n"
        alone = "\n" * (unit.first_line - 1 - header.count("\n")) + f"{header}{text}\n"
        # The methods of `class Box[T]` can have `T` as a free variable, which they would lose alone.
        is_generic = unit.owner and GENERIC_CLASS.search(source)
        try:
            tree = ast.parse(source if is_generic else alone)
        except SyntaxError:  # It shares a line with its neighbours.
            tree = ast.parse(source)
        _instrument(tree, [unit])
        for key, code in _keyed_code(compile(tree, module_code.co_filename, "exec", flags, dont_inherit=True)):
            original = originals.get(key)
            if original and unit.first_line <= key[1] <= unit.last_line and original.co_freevars == code.co_freevars:
                for function in live.made_from(original):
                    function.__code__ = code.replace(co_flags=function.__code__.co_flags)


class LiveFunctions:
    """Every function object, by its code. Decorators and registries hide many from any walk over names."""

    def __init__(self) -> None:
        self._by_code: dict[int, tuple[CodeType, list[FunctionType]]] = {}

    def update(self) -> list[Any]:
        """Finds the functions that were made since the last call, and returns all new objects.

        Those are then frozen, so that no later walk or collection, in any fork, meets them.
        """
        objects = gc.get_objects()
        for item in objects:
            if type(item) is FunctionType:
                code = item.__code__
                self._by_code.setdefault(id(code), (code, []))[1].append(item)
        gc.freeze()
        return objects

    def made_from(self, code: CodeType) -> list[FunctionType]:
        return self._by_code.get(id(code), (code, []))[1]

    def code_in(self, path: str) -> list[CodeType]:
        return [code for code, _ in self._by_code.values() if code.co_filename == path]

    def replace(self, old: CodeType, new: CodeType) -> None:
        _, functions = self._by_code.pop(id(old), (old, []))
        self._by_code.setdefault(id(new), (new, []))[1].extend(functions)
        for function in functions:
            function.__code__ = new


def _keyed_code(top: CodeType) -> Iterator[tuple[CodeKey, CodeType]]:
    """All code nested in `top`, keyed by its name, its first line, and its rank among those that share both."""
    seen: Counter[tuple[str, int]] = Counter()
    pending = [top]
    while pending:
        for code in pending.pop().co_consts:
            if isinstance(code, CodeType):
                place = (code.co_name, code.co_firstlineno)
                seen[place] += 1
                yield (*place, seen[place]), code
                pending.append(code)


def _instrument(tree: ast.Module, units: list[UnitPosition]) -> None:
    """Puts counters into the tree, at every site of these units."""
    wanted = {(unit.line, unit.column): unit.first_number for unit in units}
    pending: list[Any] = [tree]
    while pending and wanted:
        parent = pending.pop()
        for node in list(ast.iter_child_nodes(parent)):
            base = wanted.pop((node.lineno, node.col_offset), None) if isinstance(node, ast.stmt) else None
            if base is not None:
                # Last first: an inner site is rewritten before the site that wraps it.
                for index, site in reversed(list(enumerate(sites(node)))):  # type: ignore[arg-type]
                    _insert_counter(site, site.parent or parent, base + index)
            elif not isinstance(node, ast.expr):
                pending.append(node)


def _insert_counter(site: Site, parent: Any, number: int) -> None:
    node = site.node
    if site.kind == "statement":
        block, index = _block_and_index(parent, node)
        block.insert(index, _counter_statement(HIT, number, node))
    elif site.kind == "entry":
        node.body.insert(index_after_docstring(node), _counter_statement(STEP, number, node))
    elif site.kind == "true":
        node.body.insert(0, _counter_statement(HIT if isinstance(node, ast.If) else STEP, number, node))
    elif site.kind == "false":
        node.orelse.insert(0, _counter_statement(HIT, number, node))
    elif site.kind == "handler":
        node.body.insert(0, _counter_statement(HIT, number, node.body[0]))
    elif site.kind == "arm":
        counter = STEP if isinstance(parent, (*COMPREHENSIONS, ast.comprehension, ast.Lambda)) else HIT
        if isinstance(node, ast.Starred):  # `[*row for row in rows]`
            parent, node = node, node.value
        _replace(parent, node, ast.BoolOp(ast.Or(), [_counter_call(counter, number, node), node], **_location(node)))
    elif isinstance(node, ast.Subscript):
        node.value, node.slice = _recorded_operands(number, [node.value, node.slice])
    elif isinstance(node, ast.Call):
        method: Any = node.func
        parts, (first, second) = [method.value, *node.args], operand_positions(node) or (0, 1)
        parts[first], parts[second] = _recorded_operands(number, [parts[first], parts[second]])
        method.value, *node.args = parts
    elif not any(isinstance(operator, (ast.Is, ast.IsNot)) for operator in node.ops):
        node.left, *node.comparators = _recorded_operands(number, [node.left, *node.comparators])


def _recorded_operands(number: int, operands: list[ast.expr]) -> list[ast.expr]:
    """The operands of a comparison, each wrapped in a call that records its value."""
    first = number * OPERANDS_PER_SITE
    recorded, rest = operands[:OPERANDS_PER_SITE], operands[OPERANDS_PER_SITE:]
    return [*(_counter_call(OPERAND, code, item, item) for code, item in enumerate(recorded, first)), *rest]


def _location(node: Any) -> dict[str, Any]:
    line, column = node.lineno, node.col_offset
    return {"lineno": line, "col_offset": column, "end_lineno": line, "end_col_offset": column}


def _counter_call(name: str, number: int, at: Any, *more: ast.expr) -> ast.Call:
    place = _location(at)
    return ast.Call(ast.Name(name, ast.Load(), **place), [ast.Constant(number, **place), *more], [], **place)


def _counter_statement(name: str, number: int, at: Any) -> ast.Expr:
    return ast.Expr(_counter_call(name, number, at), **_location(at))


def _block_and_index(parent: Any, node: Any) -> tuple[list[Any], int]:
    blocks = (value for _, value in ast.iter_fields(parent) if isinstance(value, list))
    return next((block, index) for block in blocks for index, item in enumerate(block) if item is node)


def _replace(parent: Any, node: Any, replacement: ast.expr) -> None:
    for field, value in ast.iter_fields(parent):
        if value is node:
            setattr(parent, field, replacement)
            return
    block, index = _block_and_index(parent, node)
    block[index] = replacement
