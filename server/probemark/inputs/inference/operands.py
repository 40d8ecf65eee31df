"""What it says about a value that it is an operand: of arithmetic, of a comparison, or of a format."""

import ast
from typing import Any

from probemark.analysis.graph import Graph, Symbol
from probemark.inputs.inference.callees import qualified
from probemark.inputs.inference.usage import Usage
from probemark.inputs.values.formats import FORMATS
from probemark.inputs.values.source_constants import fold
from probemark.source.syntax import dotted_name

# For syntax whose kind alone says it all: the vote, and how much it counts.
PLAIN_VOTES: dict[type, tuple[str, int]] = {
    ast.Slice: ("int", 2), ast.YieldFrom: ("iterable", 2), ast.Starred: ("iterable", 2), ast.Raise: ("exception", 2),
    ast.Expr: ("discarded", 1), ast.Return: ("kept", 1), ast.If: ("tested", 1), ast.While: ("tested", 1),
    ast.Assert: ("tested", 1),
}  # fmt: skip
FORMAT_VOTES = dict.fromkeys("feg%,", "number") | dict.fromkeys("dxXob", "int")  # By the last character of a format.


class OperandReader:
    """Notes the uses of a value inside one function whose result says nothing more about it."""

    def __init__(self, graph: Graph, function: Symbol) -> None:
        self._graph, self._function = graph, function

    def read(self, node: ast.AST, parent: Any, usage: Usage) -> None:
        """Notes what `parent` does with its child `node`."""
        if type(parent) in PLAIN_VOTES:
            vote, count = PLAIN_VOTES[type(parent)]
            usage.votes[vote] += count
        elif isinstance(parent, ast.UnaryOp):
            usage.votes["tested" if isinstance(parent.op, ast.Not) else "number"] += 1
        elif isinstance(parent, ast.FormattedValue):
            code = ast.unparse(parent.format_spec).rstrip("'\"")[-1] if parent.format_spec else " "
            usage.votes[FORMAT_VOTES.get(code, "shown")] += 1
        elif isinstance(parent, ast.BinOp):
            self._arithmetic(node, parent.left, type(parent.op), parent.right, usage)
        elif isinstance(parent, ast.AugAssign):
            self._arithmetic(node, parent.target, type(parent.op), parent.value, usage)
        elif isinstance(parent, ast.Compare):
            self._comparison(node, parent, usage)

    def _arithmetic(self, node: ast.AST, left: ast.expr, operator: type, right: ast.expr, usage: Usage) -> None:
        """Votes by the operator and the other operand. `node` is `left` or `right`."""
        other = right if left is node else left
        constant = fold(other)
        textual = isinstance(constant, str | bytes) or isinstance(other, ast.JoinedStr)
        if operator is ast.Mod and left is node:
            usage.patterns.append(FORMATS["percent template"][1])
        if operator is ast.Mod and textual:
            usage.votes["number" if any(code in str(constant) for code in ("%d", "f", "%0")) else "shown"] += 1
        elif operator is ast.Mult and (textual or isinstance(other, ast.List | ast.Tuple)):
            usage.votes["int"] += 2
        elif operator is ast.Add and textual:
            usage.votes[type(constant).__name__ if constant else "str"] += 2
        elif operator is ast.Add and isinstance(other, ast.List | ast.Tuple):
            usage.votes[type(other).__name__.lower()] += 2
        elif operator is ast.Div and textual:
            usage.votes["path"] += 3
        elif "timedelta" in (dotted_name(getattr(other, "func", other)) or ()):
            usage.votes["moment"] += 3
        elif operator in (ast.LShift, ast.RShift, ast.BitAnd, ast.BitOr, ast.BitXor):
            usage.votes["int" if constant is not None or operator in (ast.LShift, ast.RShift) else "bits"] += 2
        else:
            usage.votes["addable" if operator is ast.Add and constant is None else "number"] += 1
            self.same_type_as(other, usage, is_example=False)

    def _comparison(self, node: ast.AST, parent: ast.Compare, usage: Usage) -> None:
        """Votes by the comparison that `node` is an operand of, and by the operand beside it."""
        operands = [parent.left, *parent.comparators]
        index = next(position for position, operand in enumerate(operands) if operand is node)
        operator, other = parent.ops[max(index - 1, 0)], operands[index - 1 if index else 1]
        if isinstance(operator, ast.In | ast.NotIn) and index == 0:
            self.looked_up_in(other, usage)
        elif isinstance(operator, ast.In | ast.NotIn):
            usage.votes["container"] += 1
            if isinstance(key := fold(other), str):
                usage.votes["container" if key.isidentifier() else "str"] += 2
                usage.keys.setdefault(key, Usage())
        elif isinstance(other, ast.Constant) and other.value is None:
            usage.votes["none"] += 1
        else:
            # Even a vote of 0 is evidence of a kind: it keeps a compared value from being taken for a flag.
            usage.votes["ordered"] += 1 if isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE) else 0
            self.same_type_as(other, usage)

    def same_type_as(self, other: ast.expr, usage: Usage, is_example: bool = True) -> None:
        """Votes for the type of `other`. With `is_example`, a literal is also kept as a value to try."""
        constant, chain = fold(other), dotted_name(other)
        if constant is not None:
            usage.votes["number" if type(constant) is int else type(constant).__name__] += 1
            if is_example:
                usage.literals.append(constant)
        elif isinstance(other, ast.List | ast.Dict | ast.Tuple | ast.Set):
            usage.votes[type(other).__name__.lower()] += 1
        elif isinstance(other, ast.Call) and dotted_name(other.func) == ("len",):
            usage.votes["int"] += 2
        elif chain and self._graph.resolve(self._function.file, chain):
            usage.compared_with.append((self._function.file, ".".join(chain)))

    def looked_up_in(self, container: ast.expr, usage: Usage) -> None:
        """Notes that the value is a key or a member of `container`, whose contents are then values to try."""
        usage.votes["key"] += 1
        if isinstance(container, ast.Tuple | ast.List | ast.Set | ast.Dict):
            items = container.keys if isinstance(container, ast.Dict) else container.elts
            usage.literals += [fold(item) for item in items if item]
        elif isinstance(text := fold(container), str):
            usage.literals += list(text[:10])
        elif chain := dotted_name(container):
            usage.looked_up_in.append((self._function.file, qualified(self._function, chain)))
