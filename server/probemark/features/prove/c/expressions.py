"""C expressions as Python expressions, each with its C type."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable
from typing import Any, NamedTuple

from pycparser import c_ast, c_generator  # type: ignore[import-untyped]

from probemark.features.prove.c.integer_types import Kind, Kinds, Untranslatable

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


class Typed(NamedTuple):
    code: str  # A name, a number, or in brackets.
    kind: Kind


class Named(NamedTuple):
    code: str
    kind: Kind
    is_variable: bool = False
    length: int | None = None  # Of a constant array.


class Callee(NamedTuple):
    name: str
    parameters: list[Kind]
    result: Kind


def shown(node: Any) -> str:
    return f"`{c_generator.CGenerator().visit(node).strip().splitlines()[0][:40]}`"


def converted(value: Typed, kind: Kind) -> str:
    return value.code if kind.low <= value.kind.low and value.kind.high <= kind.high else kind.wrap(value.code)


class Expressions:
    def __init__(self, kinds: Kinds, resolve: Callable[[str], Named], callee: Callable[[str], Callee]) -> None:
        """`resolve` and `callee` give what is defined outside any function."""
        self.kinds, self._resolve, self._callee = kinds, resolve, callee
        self.locals: ChainMap[str, Named] = ChainMap()

    def kind_of(self, node: Any) -> Kind:
        inner = getattr(node.type if isinstance(node, c_ast.TypeDecl) else None, "names", None)
        if inner is None or "volatile" in node.quals:
            raise Untranslatable(f"the type {shown(node)}")
        return self.kinds.of(inner)

    def value(self, node: Any) -> Typed:
        kinds = self.kinds
        match node:
            case c_ast.Constant():
                number, kind = kinds.literal(node.value)
                return Typed(str(number), kind)
            case c_ast.ID() if (found := self._named(node)).length is None:
                return Typed(found.code, found.kind)
            case c_ast.ArrayRef(name=c_ast.ID()) if (found := self._named(node.name)).length:
                return Typed(f"{found.code}[c_below({self.value(node.subscript).code}, {found.length})]", found.kind)
            case c_ast.Cast():
                return Typed(converted(self.value(node.expr), kind := self.kind_of(node.to_type.type)), kind)
            case c_ast.BinaryOp() if node.op not in (*COMPARISONS, "&&", "||"):
                return self._arithmetic(node.op, self.value(node.left), self.value(node.right))
            case c_ast.BinaryOp() | c_ast.UnaryOp(op="!"):
                return Typed(f"(1 if {self.test(node)} else 0)", kinds.int)
            case c_ast.UnaryOp(op="-" | "+" | "~"):
                operand = self.value(node.expr)
                return Typed((kind := kinds.promoted(operand.kind)).wrap(f"({node.op}{operand.code})"), kind)
            case c_ast.UnaryOp(op="++" | "--" | "p++" | "p--"):
                before = self.value(node.expr)
                after = self._store(node.expr, self._arithmetic(node.op[-1], before, Typed("1", kinds.int)))
                return Typed(f"({before.code}, {after.code})[0]", before.kind) if node.op[0] == "p" else after
            case c_ast.Assignment():
                right = self.value(node.rvalue)
                whole = right if node.op == "=" else self._arithmetic(node.op[:-1], self.value(node.lvalue), right)
                return self._store(node.lvalue, whole)
            case c_ast.TernaryOp():
                yes, no = self.value(node.iftrue), self.value(node.iffalse)
                kind = kinds.common(yes.kind, no.kind)
                return Typed(f"({converted(yes, kind)} if {self.test(node.cond)} else {converted(no, kind)})", kind)
            case c_ast.ExprList():
                parts = [self.value(part) for part in node.exprs]
                return Typed(f"({', '.join(part.code for part in parts)},)[-1]", parts[-1].kind)
            case c_ast.FuncCall(name=c_ast.ID()) if node.name.name not in self.locals:
                return self._call(node)
        raise Untranslatable(shown(node))

    def test(self, node: Any) -> str:
        match node:
            case c_ast.BinaryOp(op="&&" | "||"):
                return f"({self.test(node.left)} {'and' if node.op == '&&' else 'or'} {self.test(node.right)})"
            case c_ast.BinaryOp() if node.op in COMPARISONS:
                a, b = self.value(node.left), self.value(node.right)
                kind = self.kinds.common(a.kind, b.kind)
                return f"({converted(a, kind)} {node.op} {converted(b, kind)})"
            case c_ast.UnaryOp(op="!"):
                return f"(not {self.test(node.expr)})"
        return f"({self.value(node).code} != 0)"

    def _named(self, node: Any) -> Named:
        return self.locals.get(node.name) or self._resolve(node.name)

    def _store(self, target: Any, value: Typed) -> Typed:
        if not isinstance(target, c_ast.ID) or not (found := self._named(target)).is_variable:
            raise Untranslatable(f"the assignment to {shown(target)}")
        return Typed(f"({found.code} := {converted(value, found.kind)})", found.kind)

    def _arithmetic(self, op: str, a: Typed, b: Typed) -> Typed:
        if op in ("<<", ">>"):
            kind = self.kinds.promoted(a.kind)
            return Typed(kind.wrap(f"({a.code} {op} c_below({b.code}, {kind.bits}))"), kind)
        kind = self.kinds.common(a.kind, b.kind)
        left, right = converted(a, kind), converted(b, kind)
        if op in "/%":
            return Typed(kind.wrap(f"c_{'divide' if op == '/' else 'remainder'}({left}, {right}, {kind.low})"), kind)
        return Typed(kind.wrap(f"({left} {op} {right})"), kind)

    def _call(self, node: Any) -> Typed:
        callee, given = self._callee(node.name.name), [self.value(item) for item in node.args or ()]
        if len(given) != len(callee.parameters):
            raise Untranslatable(f"{shown(node)}, with the wrong number of arguments")
        arguments = (converted(value, kind) for value, kind in zip(given, callee.parameters, strict=True))
        return Typed(f"{callee.name}({', '.join(arguments)})", callee.result)
