"""Keeps code from a test or a docstring as text in a recipe, where it cannot be read as a plain value."""

import ast
import copy
import re
from collections.abc import Callable
from typing import Any

from probemark.inputs.inference.mined_call import has_gap
from probemark.inputs.recipes.recipe import Form, Name, Node, form
from probemark.inputs.recipes.render import NAME_HOLES

LookUp = Callable[[tuple[str, ...]], Node | None]  # Gives the value of a dotted name, if it is known.


def verbatim_definition(definition: Any, look_up: LookUp) -> Node | None:
    """A form that defines this function or class. None if it is long, or uses a name that is not known."""
    renamed = copy.copy(definition)
    renamed.name = "HOLE_it_"
    made = verbatim(renamed, look_up)
    if made is None or len(made.value.expression) > 600:
        return None
    return made.holding(Form("$it", made.value.names, made.value.expression, definition.name))


def verbatim(node: ast.AST, look_up: LookUp) -> Node | None:
    """A form with the text of the code, and a hole for each of its free names. None if one of them is not known."""
    node = copy.deepcopy(node)
    names: list[Name] = []
    children: list[Node] = []
    bound = {item.arg for item in ast.walk(node) if isinstance(item, ast.arg)}
    bound |= {item.id for item in ast.walk(node) if isinstance(item, ast.Name) and isinstance(item.ctx, ast.Store)}
    for item in ast.walk(node):
        if isinstance(item, ast.Name) and item.id not in bound:
            value = look_up((item.id,))
            if value is None or has_gap(value) or len(names) == len(NAME_HOLES):
                return None
            if value.kind == "name":
                item.id = f"HOLE_{NAME_HOLES[len(names)]}_"
                names.append(value.value)
            else:
                item.id = f"HOLE_{len(children)}_"
                children.append(value)
    text = re.sub(r"HOLE_(\d+)_", r"($\1)", ast.unparse(node).replace("$", "$$"))
    text = re.sub(r"HOLE_([a-z]+)_", r"$\1", text)
    return form(text, *children, names=names, mutable=isinstance(node, ast.ListComp | ast.GeneratorExp | ast.DictComp))
