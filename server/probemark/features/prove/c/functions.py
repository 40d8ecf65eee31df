"""C functions as Python functions, with the helpers and constants that they use."""

import builtins
import contextlib
import keyword
from collections.abc import Iterator
from typing import Any

from pycparser import c_ast  # type: ignore[import-untyped]

from probemark.features.prove.c.expressions import RUNTIME, Callee, ExpressionTranslator, TypedCode, converted, quoted
from probemark.features.prove.c.integer_types import CType, CTypes, Untranslatable

INDENT = "    "


class CFile:
    """A C file. Only what is asked for is translated, so the rest may be outside the subset."""

    def __init__(self, tree: Any, width: int) -> None:
        self.types = CTypes(width)
        self.functions = {node.decl.name: node for node in tree.ext if isinstance(node, c_ast.FuncDef)}
        self._variables = {node.name: node for node in tree.ext if isinstance(node, c_ast.Decl) and node.init}
        self._named = {name: TypedCode(f"({value})", ctype) for name, (value, ctype) in self.types.limits().items()}
        self._enumerated: dict[str, tuple[Any, int]] = {}  # The last stated value before each, and how far back.
        self.parameter_names: dict[str, list[str]] = {}  # In Python, by function.
        self._callees: dict[str, Callee] = {}
        self._function_texts: list[str] = []
        self._constants: list[str] = []
        for node in tree.ext:
            self._note_types(node)

    @property
    def python(self) -> str:
        """The Python module that holds everything translated so far."""
        return "\n\n".join([RUNTIME, *self._constants, *self._function_texts])

    def expressions(self) -> ExpressionTranslator:
        """A translator for expressions that sees the file's constants and functions, and no local variables yet."""
        return ExpressionTranslator(self.types, self._resolve, self.callee)

    def _note_types(self, node: Any) -> None:
        """Records the typedef or the enum members that a top-level node defines."""
        inner = getattr(getattr(node, "type", None), "type", None)
        if isinstance(node, c_ast.Typedef) and isinstance(inner, c_ast.IdentifierType):
            with contextlib.suppress(Untranslatable):
                self.types.named[node.name] = self.expressions().type_of(node.type)
        for enum in (item for item in (getattr(node, "type", None), inner) if isinstance(item, c_ast.Enum)):
            stated, distance = None, -1
            for member in enum.values or ():
                stated, distance = (member.value, 0) if member.value else (stated, distance + 1)
                self._enumerated[member.name] = (stated, distance)

    def _resolve(self, name: str) -> TypedCode:
        """Looks up an enum member or a constant of the file, and translates it on its first use."""
        if name in self._enumerated:
            stated, distance = self._enumerated[name]
            return TypedCode(f"({self.expressions().value(stated).code if stated else 0} + {distance})", self.types.int)
        if name not in self._named:
            node = self._variables.get(name)
            if node is None or "const" not in node.quals:
                raise Untranslatable(f"`{name}`, which is not a constant of this file")
            found = translate_constant(self.expressions(), node)
            self._constants.append(f"c_constant_{name} = {found.code}\n")
            self._named[name] = found._replace(code=f"c_constant_{name}")
        return self._named[name]

    def callee(self, name: str) -> Callee:
        """Looks up a function of the file, and translates it on its first use."""
        if name not in self._callees:
            if name not in self.functions:
                raise Untranslatable(f"the call of `{name}`, which this file does not define")
            node, expressions = self.functions[name], self.expressions()
            parameters = self.parameters(name)
            result = expressions.type_of(node.decl.type.type)
            self._callees[name] = Callee(python_name(name), list(parameters.values()), result)
            function = _FunctionTranslator(expressions, result, set(self.functions))
            self.parameter_names[name] = [function.declare(*parameter) for parameter in parameters.items()]
            self._function_texts.append(function.text(name, self.parameter_names[name], node.body))
        return self._callees[name]

    def parameters(self, name: str) -> dict[str, CType]:
        """The type of each parameter of the named function."""
        given = list(self.functions[name].decl.type.args or ())
        if len(given) == 1 and isinstance(given[0], c_ast.Typename) and quoted(given[0]) == "`void`":
            return {}
        if not all(isinstance(item, c_ast.Decl) for item in given):
            raise Untranslatable(f"the parameters of `{name}`")
        return {item.name: self.expressions().type_of(item.type) for item in given}


def python_name(name: str) -> str:
    """The C name, with `_` added if it could clash with a name of Python's or of the translation's own."""
    is_taken = keyword.iskeyword(name) or name == "self" or hasattr(builtins, name)
    is_ours = name.startswith("c_") or name.endswith("_") or name == "UndefinedBehavior"
    return f"{name}_" if is_taken or is_ours else name


def translate_constant(expressions: ExpressionTranslator, node: Any) -> TypedCode:
    """Translates the declaration of a constant, or of a constant array, which becomes a tuple."""
    if not isinstance(node.type, c_ast.ArrayDecl):
        ctype = expressions.type_of(node.type)
        return TypedCode(converted(expressions.value(node.init), ctype), ctype)
    ctype, size = expressions.type_of(node.type.type), node.type.dim
    if not isinstance(node.init, c_ast.InitList) or "const" not in node.quals:
        raise Untranslatable(f"the array `{node.name}`, which is not constant")
    items = [converted(expressions.value(item), ctype) for item in node.init.exprs]
    if size is not None and expressions.value(size).code != str(len(items)):
        raise Untranslatable(f"the array `{node.name}`, whose size is not its number of items")
    return TypedCode(f"({', '.join(items)},)", ctype, length=len(items))


class _FunctionTranslator:
    def __init__(self, expressions: ExpressionTranslator, result: CType, taken: set[str]) -> None:
        self._expressions, self._result, self._taken = expressions, result, set(map(python_name, taken))
        self._on_continue: list[str] | None = None  # None where `continue` cannot be written.

    def text(self, name: str, names: list[str], body: Any) -> str:
        """The Python definition of the function. To run off its end is undefined behavior."""
        lines = list(self._statement(body))
        if not (body.block_items and isinstance(body.block_items[-1], c_ast.Return)):
            lines.append("raise UndefinedBehavior")
        head = f"def {python_name(name)}({', '.join(f'{item}: int' for item in names)}):"
        return "\n".join([head, *_indented(lines)]) + "\n"

    def _unused_name(self, name: str) -> str:
        """Reserves a Python name like `name` that nothing else in the function has."""
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def declare(self, name: str, ctype: CType) -> str:
        """Adds a variable to the current block, and returns its name in Python."""
        code = self._unused_name(python_name(name))
        self._expressions.locals[name] = TypedCode(code, ctype, is_assignable=True)
        return code

    def _block(self, *nodes: Any) -> list[str]:
        """The Python lines for statements that have a scope of their own."""
        expressions = self._expressions
        expressions.locals = expressions.locals.new_child()
        lines = [line for node in nodes if node for line in self._statement(node)]
        expressions.locals = expressions.locals.parents
        return lines

    def _statement(self, node: Any) -> Iterator[str]:
        """The Python lines for one statement."""
        expressions = self._expressions
        match node:
            case c_ast.Compound():
                yield from self._block(*node.block_items or ())
            case c_ast.DeclList():
                yield from (line for item in node.decls for line in self._statement(item))
            case c_ast.Decl():
                yield from self._declaration(node)
            case c_ast.Return() if node.expr:
                yield f"return {converted(expressions.value(node.expr), self._result)}"
            case c_ast.If():
                yield from [f"if {expressions.test(node.cond)}:", *_indented(self._block(node.iftrue))]
                if node.iffalse:
                    yield from ["else:", *_indented(self._block(node.iffalse))]
            case c_ast.For() if node.init:
                yield from self._block(node.init, c_ast.For(None, node.cond, node.next, node.stmt))
            case c_ast.For() | c_ast.While() | c_ast.DoWhile():
                yield from self._loop(node)
            case c_ast.Switch(stmt=c_ast.Compound()):
                yield from self._switch(node)
            case c_ast.Break():
                yield "break"
            case c_ast.Continue() if self._on_continue is not None:
                yield from [*self._on_continue, "continue"]
            case c_ast.EmptyStatement():
                pass
            case _:
                yield expressions.value(node).code

    def _declaration(self, node: Any) -> Iterator[str]:
        """The Python lines for a local declaration. A variable without a value is left unbound."""
        expressions = self._expressions
        if node.storage and not (node.storage == ["static"] and "const" in node.quals) and node.storage != ["register"]:
            raise Untranslatable(f"the {node.storage[0]} variable `{node.name}`")
        if isinstance(node.type, c_ast.ArrayDecl):
            found = translate_constant(expressions, node)
            expressions.locals[node.name] = found._replace(code=self._unused_name(python_name(node.name)))
            yield f"{expressions.locals[node.name].code} = {found.code}"
            return
        name = self.declare(node.name, ctype := expressions.type_of(node.type))
        if node.init:
            yield f"{name} = {converted(expressions.value(node.init), ctype)}"
        else:
            yield f"{name} = 0; del {name}"

    def _loop(self, node: Any) -> list[str]:
        """The Python lines for a loop, as a `while`. The step or the final test also runs before each `continue`."""
        test, outer = self._expressions.test(node.cond) if node.cond else "True", self._on_continue
        if isinstance(node, c_ast.DoWhile):
            test, after = "True", [f"if not {test}:", f"{INDENT}break"]
        else:
            after = self._block(getattr(node, "next", None))
        self._on_continue = after
        body = self._block(node.stmt)
        self._on_continue = outer
        return [f"while {test}:", *_indented(body + after)]

    def _switch(self, node: Any) -> list[str]:
        """The Python lines for a `switch`: one round of a loop, which `break` leaves, entered at the right label."""
        expressions, labels, outer = self._expressions, node.stmt.block_items or [], self._on_continue
        if not all(isinstance(label, c_ast.Case | c_ast.Default) for label in labels):
            raise Untranslatable("a `switch` with code before its first label")
        subject, entry = expressions.value(node.cond), self._unused_name("entry")
        ctype = expressions.types.promoted(subject.ctype)
        default = next((index for index, label in enumerate(labels) if isinstance(label, c_ast.Default)), len(labels))
        cases = ((index, label.expr) for index, label in enumerate(labels) if isinstance(label, c_ast.Case))
        table = ", ".join(f"{converted(expressions.value(value), ctype)}: {index}" for index, value in cases)
        self._on_continue, expressions.locals, lines = None, expressions.locals.new_child(), []
        for index, label in enumerate(labels):
            body = [line for item in label.stmts or () for line in self._statement(item)]
            lines += [f"if {entry} <= {index}:", *_indented(body)]
        self._on_continue, expressions.locals = outer, expressions.locals.parents
        return [f"{entry} = {{{table}}}.get({subject.code}, {default})", "while True:", *_indented([*lines, "break"])]


def _indented(lines: list[str]) -> list[str]:
    return [INDENT + line for line in lines or ["pass"]]
