"""Recognises definitions whose code is still to be written."""

import ast
from typing import Any

from probemark.protocol.sites import FUNCTIONS
from probemark.source.syntax import dotted_name


def is_unwritten(node: Any) -> bool:
    """Whether a function has only placeholders, or a class only fields, placeholders and such functions."""
    if not isinstance(node, (*FUNCTIONS, ast.ClassDef)):
        return False
    code = body_without_docstring(node)
    if isinstance(node, ast.ClassDef):
        code = [item for item in code if not isinstance(item, ast.Assign | ast.AnnAssign)]
        return bool(code) and all(is_placeholder(item) or is_unwritten(item) for item in code)
    return bool(code) and all(map(is_placeholder, code))


def body_without_docstring(node: Any) -> list[Any]:
    """The statements of a function or a class, without its docstring."""
    return list(node.body if ast.get_docstring(node) is None else node.body[1:])


def is_placeholder(statement: ast.stmt) -> bool:
    """Whether the statement is `pass`, `...` or `raise NotImplementedError`."""
    match statement:
        case ast.Pass():
            return True
        case ast.Expr(ast.Constant(value)):
            return value is ...
        case ast.Raise(ast.Call(error)) | ast.Raise(ast.Name() as error):
            return dotted_name(error) == ("NotImplementedError",)
    return False
