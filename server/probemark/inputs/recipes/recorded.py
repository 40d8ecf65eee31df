"""Reads the recipes that `worker.record` writes. A file can hold anything, so every name is checked."""

from __future__ import annotations

import ast
import keyword
import re
from collections.abc import Callable, Sequence
from typing import Any

from probemark.inputs.recipes.literals import READERS
from probemark.inputs.recipes.recipe import (
    OMIT,
    ClassInfo,
    Form,
    Guesswork,
    Name,
    Node,
    Shape,
    Signature,
    form,
    literal,
    pair,
)

# What reading a malformed recipe raises.
MALFORMED = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, SyntaxError, RecursionError)
# A copy was never made by the class's own code, so a failure on it proves nothing.
COPIED = Shape("copy", guesswork=Guesswork.BLIND)
MARKER = re.compile(r"_probemark_hole_(it|\d+_)")
FILLERS = {"list": "extend", "set": "update", "dict": "update"}

Argument = tuple[str, str, Node]  # The parameter's name and kind, and the value.


class Reader:
    """For the values of one call."""

    def __init__(self, class_info: Callable[[Name], ClassInfo | None], objects: Sequence[Any] = ()) -> None:
        """`class_info` knows the project's classes. `objects` is the table that a `copy` refers to."""
        self._class_info = class_info
        self._variables = [f"{_title(cls)}_{number}" for number, (cls, _, _) in enumerate(objects)]
        self._copying: Form | None = None
        self._copying = self._copies(objects) if objects else None

    def value(self, recipe: Any) -> Node:
        kind, first, *rest = recipe
        if kind in READERS:
            return literal(READERS[kind](first))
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
            return form(f"$0({_spelled(given, parts)})", *parts, mutable=True)
        return {"made": self._made, "code": self._code, "copy": self._copy}[kind](first, *rest)  # type: ignore[operator, no-any-return]

    def arguments(self, recipes: Any) -> list[Argument]:
        return [(_identifier(name), kind, self.value(item)) for name, kind, item in recipes]

    def _made(self, cls: Any, arguments: Any, steps: Any) -> Node:
        """As calls of known signatures where they fit: those can gain options and lose steps."""
        maker, given = self.value(cls), self.arguments(arguments)
        later = [(_identifier(member), role, self.arguments(passed)) for member, role, passed in steps]
        info = self._class_info(maker.value) if maker.kind == "name" else None
        if info and (made := fitted(info.constructor, given)):
            known = {(way.member, way.role): way for item in info.members for way in (item, *item.accessors)}
            calls = [fitted(known[step[:2]], step[2]) if step[:2] in known else None for step in later]
            if all(calls):
                return Node("object", info, (made, *filter(None, calls))) if calls else made
        parts = [maker]
        lines = [f"$it = $0({_spelled(given, parts)})"]
        for member, role, passed in later:
            if role == "setter":
                lines.append(f"$it.{member} = ${len(parts)}")
                parts.append(passed[0][2])
            else:
                lines.append(f"$it.{member}({_spelled(passed, parts)})")
        return Node("form", Form("$it", (), "\n".join(lines), _title(cls), mutable=True), tuple(parts))

    def _code(self, name: Any, source: Any, free: Any) -> Node:
        """Something that a test defined. It gets a name that is free, and so do the variables that it uses."""
        [statement] = ast.parse(source).body
        values = {_identifier(key): self.value(item) for key, item in free.items()}
        holes, lines = {}, []
        for index, (key, node) in enumerate(values.items()):
            holes[key] = f"_probemark_hole_{index}_" if node.kind == "name" else f"_probemark_hole_it_{key}"
            lines += [f"$it_{key} = ${index}"] * (node.kind != "name")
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
        variable, whole = self._variables[number], self._copying
        if whole is None:  # Inside the table itself.
            return form(variable)
        made = Form(variable, (), whole.statements, mutable=True, once=True, fixed=whole.fixed)
        return form("$0", Node("form", made, (), COPIED), mutable=True)

    def _copies(self, objects: Sequence[Any]) -> Form:
        """All objects exist before any is filled, since they may refer to one another."""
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
            fills += [f"{base}.{FILLERS[kind]}({variable}, {hole(content)})"] if kind in FILLERS else []
        return Form("", (), "\n".join([*blanks, *fills]), fixed=tuple(parts))


def fitted(signature: Signature, given: list[Argument]) -> Node | None:
    """None if the call does not fit. An argument goes by its name or, if the parameter was renamed, by its place."""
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


def _spelled(given: list[Argument], parts: list[Node]) -> str:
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


def _title(cls: Any) -> str:
    name = cls[1][1] if cls[0] == "name" else cls[1] if cls[0] == "code" else "Instance"
    title = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", _identifier(name.rpartition(".")[2])).lower().strip("_")
    return title if title.isidentifier() else "instance"


def _identifier(text: Any) -> str:
    if not text.isidentifier() or keyword.iskeyword(text):
        raise ValueError(text)
    return str(text)


def _dotted(text: Any) -> str:
    return ".".join(map(_identifier, text.split(".")))
