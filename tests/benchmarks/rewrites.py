"""Mechanical edits of a function: mutants, which may change what it does, and refactors, which cannot."""

import ast
import copy

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
OTHER_COMPARISON = {
    ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq,
    ast.In: ast.NotIn, ast.NotIn: ast.In, ast.Is: ast.IsNot, ast.IsNot: ast.Is,
}  # fmt: skip
OTHER_OPERATOR = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.FloorDiv: ast.Mult, ast.Div: ast.Mult}


def mutant(function, rng):
    """One operator, constant or condition altered; None if the function has none."""
    edited = copy.deepcopy(function)
    places = [node for node in _behavior(edited) if _can_mutate(node)]
    if not places:
        return None
    node = rng.choice(places)
    if isinstance(node, ast.Compare):
        node.ops[0] = OTHER_COMPARISON[type(node.ops[0])]()
    elif isinstance(node, ast.BoolOp):
        node.op = ast.Or() if isinstance(node.op, ast.And) else ast.And()
    elif isinstance(node, ast.Constant):
        node.value = (not node.value) if isinstance(node.value, bool) else node.value + 1
    else:
        node.op = OTHER_OPERATOR[type(node.op)]()
    return edited


def refactor(function, rng):
    """A local renamed, a result named before it is returned, or the arms of an `if` swapped."""
    edited = copy.deepcopy(function)
    nodes = list(_behavior(edited))
    if any(isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.Global, ast.Nonlocal)) for node in nodes):
        return None
    names = [node for node in ast.walk(edited) if isinstance(node, ast.Name)]
    if any(name.id in ("locals", "vars", "eval", "exec") for name in names):
        return None
    fixed = {node.arg for node in ast.walk(edited) if isinstance(node, ast.arg)}
    fixed |= {getattr(node, "asname", None) or getattr(node, "name", None) for node in nodes}
    assigned = {
        target.id
        for node in nodes
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }
    options = [("rename", name) for name in sorted(assigned - fixed)[:2]]
    options += [("swap", node) for node in nodes if isinstance(node, ast.If) and node.orelse]
    options += [("name", node) for node in edited.body if isinstance(node, ast.Return) and node.value]
    if not options:
        return None
    way, place = rng.choice(options)
    if way == "rename":
        for name in names:
            name.id = f"{place}_value" if name.id == place else name.id
    elif way == "swap":
        place.test, place.body, place.orelse = ast.UnaryOp(ast.Not(), place.test), place.orelse, place.body
    else:
        edited.body.insert(edited.body.index(place), ast.Assign([ast.Name("outcome_")], place.value, lineno=0))
        place.value = ast.Name("outcome_")
    return edited


def spliced(source, function, edited):
    """The module's text with only this function written anew."""
    lines = source.split("\n")
    first = min(node.lineno for node in (function, *function.decorator_list))
    # Unparsed inside a class, so that strings that span lines keep their content.
    holder = ast.ClassDef("C", [], [], [edited], []) if function.col_offset else edited
    text = ast.unparse(holder).split("\n")[2 if function.col_offset else 0 :]
    if margin := lines[function.lineno - 1][: function.col_offset]:  # Its class may be indented with tabs.
        text = [margin + line[4:] if line.startswith("    ") else line for line in text]
    return "\n".join([*lines[: first - 1], *text, *lines[function.end_lineno :]])


def _behavior(function):
    """The nodes of its body, without hints and error messages."""
    pending = list(function.body)
    while pending:
        node = pending.pop(0)
        yield node
        if not isinstance(node, ast.Raise | ast.Assert):
            pending += [child for child in ast.iter_child_nodes(node) if child is not getattr(node, "annotation", None)]


def _can_mutate(node):
    if isinstance(node, ast.BinOp | ast.AugAssign):
        return type(node.op) in OTHER_OPERATOR
    return isinstance(node, ast.Compare | ast.BoolOp) or (
        isinstance(node, ast.Constant) and isinstance(node.value, int)
    )
