"""C expressions as Python expressions, each with its C type."""

from collections import ChainMap
from collections.abc import Callable
from typing import Any, NamedTuple

from pycparser import c_ast, c_generator  # type: ignore[import-untyped]

from probemark.features.prove.c.integer_types import CType, CTypes, Untranslatable

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
# What C leaves undefined is an outcome of its own, so that a rewrite cannot bring it in or take it out unnoticed.
RUNTIME = """
class UndefinedBehavior(Exception):
    pass


def c_divide(a, b, low):
    if b == 0 or (a == low and b == -1):
        raise UndefinedBehavior
    if b > 0:
        return a // b if a >= 0 else -(-a // b)
    return -(a // -b) if a >= 0 else -a // -b


def c_remainder(a, b, low):
    if b == 0 or (a == low and b == -1):
        raise UndefinedBehavior
    return a % abs(b) if a >= 0 else -(-a % abs(b))


def c_below(count, limit):
    if not 0 <= count < limit:
        raise UndefinedBehavior
    return min(max(count, 0), limit - 1)
"""


class TypedCode(NamedTuple):
    """A Python expression, and the C type of its value."""

    code: str  # A name, a number, or in brackets.
    ctype: CType
    is_assignable: bool = False  # It is a local variable.
    length: int | None = None  # Of a constant array.


class Callee(NamedTuple):
    """A translated function: its name in Python, and its C types."""

    name: str
    parameters: list[CType]
    result: CType


def quoted(node: Any) -> str:
    """The start of a node's C text, in backticks, for a message."""
    return f"`{c_generator.CGenerator().visit(node).strip().splitlines()[0][:40]}`"


def converted(value: TypedCode, ctype: CType) -> str:
    """Python code for the value as the given C type. It wraps only if the value may not fit."""
    return value.code if ctype.low <= value.ctype.low and value.ctype.high <= ctype.high else ctype.wrap(value.code)


class ExpressionTranslator:
    def __init__(self, types: CTypes, resolve: Callable[[str], TypedCode], callee: Callable[[str], Callee]) -> None:
        """`resolve` and `callee` look up the constants and the functions that are defined at the top of the file."""
        self.types, self._resolve, self._callee = types, resolve, callee
        self.locals: ChainMap[str, TypedCode] = ChainMap()

    def type_of(self, node: Any) -> CType:
        """The integer type that a declaration's type node names. Raises `Untranslatable` for any other type."""
        inner = getattr(node.type if isinstance(node, c_ast.TypeDecl) else None, "names", None)
        if inner is None or "volatile" in node.quals:
            raise Untranslatable(f"the type {quoted(node)}")
        return self.types.of(inner)

    def value(self, node: Any) -> TypedCode:
        """Translates an expression whose value is used as a number."""
        types = self.types
        match node:
            case c_ast.Constant():
                number, ctype = types.literal(node.value)
                return TypedCode(str(number), ctype)
            case c_ast.ID() if (found := self._look_up(node)).length is None:
                return found
            case c_ast.ArrayRef(name=c_ast.ID()) if (found := self._look_up(node.name)).length:
                index = self.value(node.subscript).code
                return TypedCode(f"{found.code}[c_below({index}, {found.length})]", found.ctype)
            case c_ast.Cast():
                return TypedCode(converted(self.value(node.expr), ctype := self.type_of(node.to_type.type)), ctype)
            case c_ast.BinaryOp() if node.op not in (*COMPARISONS, "&&", "||"):
                return self._arithmetic(node.op, self.value(node.left), self.value(node.right))
            case c_ast.BinaryOp() | c_ast.UnaryOp(op="!"):
                return TypedCode(f"(1 if {self.test(node)} else 0)", types.int)
            case c_ast.UnaryOp(op="-" | "+" | "~"):
                operand = self.value(node.expr)
                return TypedCode((ctype := types.promoted(operand.ctype)).wrap(f"({node.op}{operand.code})"), ctype)
            case c_ast.UnaryOp(op="++" | "--" | "p++" | "p--"):
                before = self.value(node.expr)
                after = self._assignment(node.expr, self._arithmetic(node.op[-1], before, TypedCode("1", types.int)))
                return TypedCode(f"({before.code}, {after.code})[0]", before.ctype) if node.op[0] == "p" else after
            case c_ast.Assignment():
                right = self.value(node.rvalue)
                whole = right if node.op == "=" else self._arithmetic(node.op[:-1], self.value(node.lvalue), right)
                return self._assignment(node.lvalue, whole)
            case c_ast.TernaryOp():
                yes, no = self.value(node.iftrue), self.value(node.iffalse)
                ctype = types.common(yes.ctype, no.ctype)
                test = self.test(node.cond)
                return TypedCode(f"({converted(yes, ctype)} if {test} else {converted(no, ctype)})", ctype)
            case c_ast.ExprList():
                parts = [self.value(part) for part in node.exprs]
                return TypedCode(f"({', '.join(part.code for part in parts)},)[-1]", parts[-1].ctype)
            case c_ast.FuncCall(name=c_ast.ID()) if node.name.name not in self.locals:
                return self._call(node)
        raise Untranslatable(quoted(node))

    def test(self, node: Any) -> str:
        """Translates an expression that is used as a condition, into code that gives a bool."""
        match node:
            case c_ast.BinaryOp(op="&&" | "||"):
                return f"({self.test(node.left)} {'and' if node.op == '&&' else 'or'} {self.test(node.right)})"
            case c_ast.BinaryOp() if node.op in COMPARISONS:
                a, b = self.value(node.left), self.value(node.right)
                ctype = self.types.common(a.ctype, b.ctype)
                return f"({converted(a, ctype)} {node.op} {converted(b, ctype)})"
            case c_ast.UnaryOp(op="!"):
                return f"(not {self.test(node.expr)})"
        return f"({self.value(node).code} != 0)"

    def _look_up(self, node: Any) -> TypedCode:
        return self.locals.get(node.name) or self._resolve(node.name)

    def _assignment(self, target: Any, value: TypedCode) -> TypedCode:
        """Python code that assigns the value to a variable, and gives what was stored."""
        if not isinstance(target, c_ast.ID) or not (found := self._look_up(target)).is_assignable:
            raise Untranslatable(f"the assignment to {quoted(target)}")
        return TypedCode(f"({found.code} := {converted(value, found.ctype)})", found.ctype)

    def _arithmetic(self, op: str, a: TypedCode, b: TypedCode) -> TypedCode:
        """Python code for `a op b`, with C's conversions, wrapping and checks for undefined behavior."""
        if op in ("<<", ">>"):
            ctype = self.types.promoted(a.ctype)
            return TypedCode(ctype.wrap(f"({a.code} {op} c_below({b.code}, {ctype.bits}))"), ctype)
        ctype = self.types.common(a.ctype, b.ctype)
        left, right = converted(a, ctype), converted(b, ctype)
        if op in "/%":
            helper = "c_divide" if op == "/" else "c_remainder"
            return TypedCode(ctype.wrap(f"{helper}({left}, {right}, {ctype.low})"), ctype)
        return TypedCode(ctype.wrap(f"({left} {op} {right})"), ctype)

    def _call(self, node: Any) -> TypedCode:
        """Translates a call of one of the file's functions, converting each argument to its parameter's type."""
        callee, given = self._callee(node.name.name), [self.value(item) for item in node.args or ()]
        if len(given) != len(callee.parameters):
            raise Untranslatable(f"{quoted(node)}, with the wrong number of arguments")
        arguments = (converted(value, ctype) for value, ctype in zip(given, callee.parameters, strict=True))
        return TypedCode(f"{callee.name}({', '.join(arguments)})", callee.result)
