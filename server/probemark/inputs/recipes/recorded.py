"""Reads the values of recorded calls into recipes. A file can hold anything, so every name is checked."""

import ast
import re
from collections.abc import Callable, Sequence
from typing import Any

from probemark.inputs.recipes.literals import READERS, is_identifier
from probemark.inputs.recipes.recipe import OMIT, ClassInfo, Form, Guesswork, Name, Node, Shape, Signature, form, pair
from probemark.inputs.recipes.render import snake_case

# What reading a malformed recipe raises.
MALFORMED = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, SyntaxError, RecursionError)
# A copy was never made by the class's own code, so a failure on it proves nothing.
COPIED = Shape("copy", guesswork=Guesswork.BLIND)
MARKER = re.compile(r"_probemark_hole_(it|\d+_)")
FILLERS = {"list": "extend", "set": "update", "dict": "update"}

Argument = tuple[str, str, Node]  # The parameter's name and kind, and the value.


class RecordingReader:
    """Turns the recorded values of one call into recipes."""

    def __init__(self, class_info: Callable[[Name], ClassInfo | None], objects: Sequence[Any] = ()) -> None:
        """`class_info` knows the project's classes. `objects` is the table that a `copy` refers to."""
        self._class_info = class_info
        self._variables = [f"{_variable_for(cls)}_{number}" for number, (cls, _, _) in enumerate(objects)]
        self._table: Form | None = None
        self._table = self._copy_statements(objects) if objects else None

    def value(self, recipe: Any) -> Node:
        """The recipe for one recorded value. Raises one of `MALFORMED` if it cannot be read."""
        kind, first, *rest = recipe
        if kind in READERS:
            return Node("literal", READERS[kind](first))
        if kind in ("list", "tuple", "set"):
            return Node(kind, None, tuple(map(self.value, first)))
        if kind == "dict":
            return Node("dict", None, tuple(pair(self.value(key), self.value(item)) for key, item in first))
        if kind == "name":
            return Node("name", Name(_dotted(first[0]), _dotted(first[1]) if first[1] != "" else ""))
        if kind == "member":
            return form(f"($0).{_identifier(rest[0])}", self.value(first))
        if kind == "apply":
            given = [("", "positional", self.value(item)) for item in rest[0]]
            given += [(name, "keyword", self.value(item)) for name, item in rest[1].items()]
            parts = [self.value(first)]
            return form(f"$0({_argument_list(given, parts)})", *parts, mutable=True)
        return {"made": self._constructed, "code": self._defined_in_test, "copy": self._copy}[kind](first, *rest)  # type: ignore[operator, no-any-return]

    def arguments(self, recipes: Any) -> list[Argument]:
        return [(_identifier(name), kind, self.value(item)) for name, kind, item in recipes]

    def _constructed(self, cls: Any, arguments: Any, steps: Any) -> Node:
        """An object as its constructor call and the later calls on it.

        Where they fit known signatures they become `call` nodes, which can gain options and lose steps.
        """
        maker, given = self.value(cls), self.arguments(arguments)
        later = [(_identifier(member), role, self.arguments(passed)) for member, role, passed in steps]
        info = self._class_info(maker.value) if maker.kind == "name" else None
        if info and (made := fitted(info.constructor, given)):
            known = {(way.member, way.role): way for item in info.members for way in (item, *item.accessors)}
            calls = [fitted(known[step[:2]], step[2]) if step[:2] in known else None for step in later]
            if all(calls):
                return Node("object", info, (made, *filter(None, calls))) if calls else made
        parts = [maker]
        lines = [f"$it = $0({_argument_list(given, parts)})"]
        for member, role, passed in later:
            if role == "setter":
                lines.append(f"$it.{member} = ${len(parts)}")
                parts.append(passed[0][2])
            else:
                lines.append(f"$it.{member}({_argument_list(passed, parts)})")
        return Node("form", Form("$it", (), "\n".join(lines), _variable_for(cls), mutable=True), tuple(parts))

    def _defined_in_test(self, name: Any, source: Any, free: Any) -> Node:
        """A function, class or lambda from its source. It gets an unused name, and so do the variables that it uses."""
        [statement] = ast.parse(source).body
        values = {_identifier(key): self.value(item) for key, item in free.items()}
        holes, lines = {}, []
        for index, (key, node) in enumerate(values.items()):
            holes[key] = f"_probemark_hole_{index}_" if node.kind == "name" else f"_probemark_hole_it_{key}"
            if node.kind != "name":
                lines.append(f"$it_{key} = ${index}")
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            holes[_identifier(name)] = statement.name = "_probemark_hole_it"
        elif not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Lambda)):
            raise ValueError(source)
        for part in ast.walk(statement):
            if isinstance(part, ast.Name):
                part.id = holes.get(part.id, part.id)
        text = MARKER.sub(lambda hole: "$" + hole[1].rstrip("_"), ast.unparse(statement).replace("$", "$$"))
        is_lambda = isinstance(statement, ast.Expr)
        statements = "\n".join(lines if is_lambda else [*lines, text])
        made = Form(text if is_lambda else "$it", (), statements, "function" if is_lambda else name, once=True)
        return Node("form", made, tuple(values.values()))

    def _copy(self, number: Any) -> Node:
        """The object with this number in the table of copied objects."""
        variable, whole = self._variables[number], self._table
        if whole is None:  # Inside the table itself.
            return form(variable)
        made = Form(variable, (), whole.statements, mutable=True, once=True, fixed=whole.fixed)
        return form("$0", Node("form", made, (), COPIED), mutable=True)

    def _copy_statements(self, objects: Sequence[Any]) -> Form:
        """The statements that rebuild the table. All objects exist before any is filled, since there may be cycles."""
        parts: list[Node] = []

        def hole(recipe: Any) -> str:
            parts.append(self.value(recipe))
            return f"${len(parts) - 1}"

        blanks, fills = [], []
        for variable, (cls, content, attributes) in reversed(list(zip(self._variables, objects, strict=True))):
            kind = content[0] if content else "object"
            base = hole(["name", ["builtins", kind]])
            held = f", {hole(content)}" if content and kind not in FILLERS else ""
            blanks.append(f"{variable} = {base}.__new__({hole(cls)}{held})")
            setter = hole(["name", ["builtins", "object"]]) + ".__setattr__"
            fills += [f"{setter}({variable}, {hole(['str', name])}, {hole(item)})" for name, item in attributes.items()]
            if kind in FILLERS:
                fills.append(f"{base}.{FILLERS[kind]}({variable}, {hole(content)})")
        return Form("", (), "\n".join([*blanks, *fills]), fixed=tuple(parts))


def fitted(signature: Signature, given: list[Argument]) -> Node | None:
    """A call of the signature with these arguments, or None if they do not fit.

    An argument goes by its name or, if the parameter was renamed, by its position.
    """
    known = {parameter.name for parameter in signature.parameters}
    by_name = {name: node for name, kind, node in given if kind not in ("varargs", "varkw")}
    spread = {kind: node for _, kind, node in given if kind in ("varargs", "varkw") and node.children}
    children = []
    for index, parameter in enumerate(signature.parameters):
        if parameter.variadic:
            items = spread.pop(parameter.kind, OMIT).children
            if any((item.kind == "pair") != (parameter.kind == "varkw") for item in items):
                return None
            children.append(Node("star" if parameter.kind == "varargs" else "starstar", None, items))
            continue
        is_renamed = not parameter.optional and index < len(given) and given[index][0] not in known
        node = by_name.pop(given[index][0] if is_renamed and parameter.name not in by_name else parameter.name, None)
        if node is None and not parameter.optional:
            return None
        children.append(node or OMIT)
    return None if by_name or spread else Node("call", signature, tuple(children))


def _argument_list(given: list[Argument], parts: list[Node]) -> str:
    """An argument list with holes, whose values are added to `parts`."""
    has_star = any(kind == "varargs" and node.children for _, kind, node in given)
    texts = []
    for name, kind, node in given:
        if node.children or kind not in ("varargs", "varkw"):
            named = kind == "keyword" or (kind == "either" and not has_star)
            lead = f"{_identifier(name)}=" if named else {"varargs": "*", "varkw": "**"}.get(kind, "")
            texts.append((named or kind == "varkw", f"{lead}${len(parts)}"))
            parts.append(node)
    return ", ".join(text for _, text in sorted(texts, key=lambda item: item[0]))


def _variable_for(cls: Any) -> str:
    """A variable name for an object of this recorded class."""
    if cls[0] not in ("name", "code"):
        return "instance"
    name = cls[1][1] if cls[0] == "name" else cls[1]
    title = snake_case(_identifier(name.rpartition(".")[2]))
    return title if title.isidentifier() else "instance"


def _identifier(text: Any) -> str:
    """The text itself. Raises `ValueError` if it is no identifier."""
    if not is_identifier(text):
        raise ValueError(text)
    return str(text)


def _dotted(text: Any) -> str:
    return ".".join(map(_identifier, text.split(".")))
