"""Python with ints of a fixed width: the same source with each result wrapped, for the solver and the sandbox alike."""

import ast
import copy
from typing import Any

from probemark.errors import UserError

WRAP, FITS = "_probemark_wrap", "_probemark_fits"
MAY_OVERFLOW = ("abs", "sum", "pow", "int", "prod", "factorial")
HELPERS = """
def {wrap}(value):
    return (value + {half}) % {whole} - {half} if type(value) is int else value

def {fits}(value):
    if isinstance(value, dict):
        return {fits}(list(value.items()))
    if isinstance(value, (list, tuple, set, frozenset)):
        return all(map({fits}, value))
    return not isinstance(value, int) or -{half} <= value < {half}
"""


def at_width(tree: ast.Module, width: int) -> bytes:
    """The module's source, rewritten so that every integer result wraps to `width` signed bits."""
    tree = _WrapArithmetic().visit(copy.deepcopy(tree))
    helpers = ast.parse(HELPERS.format(wrap=WRAP, fits=FITS, half=1 << width - 1, whole=1 << width)).body
    imports = ((end, node) for end, node in enumerate(tree.body, 1) if isinstance(node, ast.ImportFrom))
    start = max((end for end, node in imports if node.module == "__future__"), default=0)
    tree.body[start:start] = helpers
    return ast.unparse(ast.fix_missing_locations(tree)).encode() + b"\n"


def _wrapped(node: ast.expr) -> ast.expr:
    """The expression inside a call of the helper that wraps an int."""
    return ast.Call(ast.Name(WRAP, ast.Load()), [node], [])


class _WrapArithmetic(ast.NodeTransformer):
    def visit(self, node: Any) -> Any:
        """Rewrites the node and all below it, except type hints and patterns, where a call cannot stand."""
        if isinstance(node, ast.arg | ast.pattern):
            return node
        hints = {field: getattr(node, field) for field in ("annotation", "returns") if getattr(node, field, None)}
        for field in hints:
            setattr(node, field, None)
        self.generic_visit(node)
        for field, hint in hints.items():
            setattr(node, field, hint)
        return self._with_wrapping(node)

    def _with_wrapping(self, node: Any) -> Any:
        """The node with its result wrapped, if it is an operation that can overflow."""
        if isinstance(node, ast.AugAssign):
            parts = list(ast.walk(node.target))  # The target is evaluated again, so it must have no effects.
            called = {getattr(part.func, "id", "") for part in parts if isinstance(part, ast.Call)}
            if called - {WRAP, "len", "ord"} or any(isinstance(part, ast.NamedExpr) for part in parts):
                raise UserError(f"--int-width cannot wrap line {node.lineno}, whose target calls something. Split it.")
            return [node, ast.Assign([node.target], _wrapped(node.target))]
        if isinstance(node, ast.Call):
            name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
            if name == "divmod":
                return ast.parse(f"tuple(map({WRAP}, {ast.unparse(node)}))", mode="eval").body
            return _wrapped(node) if name in MAY_OVERFLOW else node
        is_negation = isinstance(node, ast.UnaryOp) and not isinstance(node.op, ast.Not)
        return _wrapped(node) if is_negation or isinstance(node, ast.BinOp) else node
