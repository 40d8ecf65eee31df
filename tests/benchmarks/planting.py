"""Mechanical faults for a function, and mechanical variations of a call."""

import ast
import copy

from rewrites import OTHER_COMPARISON, _behavior

CONVERSIONS = ("int", "str", "float", "list", "tuple", "iter", "abs")
EXITS = (ast.Return, ast.Raise, ast.Continue, ast.Break, ast.Assign)
MOST_VARIATIONS = 200


def wrong_constants(function, rng):
    """(how, node, new text): a number is off by one, by a few, by a factor or altogether, or a flag is flipped."""
    for node in _behavior(function):
        if isinstance(node, ast.Constant) and isinstance(node.value, bool):
            yield "flag", node, repr(not node.value)
        elif isinstance(node, ast.Constant) and isinstance(node.value, int | float):
            value = node.value
            ways = {
                "off by one": value + rng.choice((1, -1)),
                "off by a few": value + rng.randint(2, 4),
                "scaled": value * rng.choice((2, 10)),
                "another number": type(value)(rng.randrange(20)),
            }
            how = rng.choice(sorted(ways))
            if ways[how] != value and ways[how] >= 0:
                yield how, node, repr(ways[how])


def crashes(function, rng):
    """The same, for edits that may make it crash."""
    for node in _behavior(function):
        match node:
            case ast.If(body=[only], orelse=[]) if isinstance(only, EXITS):
                yield "guard dropped", node, "pass"
            case ast.BoolOp(values=[first, second]):
                yield "operand dropped", node, f"({ast.unparse(second if isinstance(node.op, ast.And) else first)})"
            case ast.IfExp():
                yield "arm dropped", node, f"({ast.unparse(rng.choice((node.body, node.orelse)))})"
            case ast.Call(ast.Name(name), [argument], []) if name in CONVERSIONS:
                yield "conversion dropped", node, f"({ast.unparse(argument)})"
            case ast.Call(ast.Attribute(holder, "get"), [key, *_]):
                yield "default dropped", node, f"{ast.unparse(holder)}[{ast.unparse(key)}]"
            case ast.Subscript(slice=index, ctx=ast.Load()) if not isinstance(index, ast.Slice | ast.Tuple):
                yield "index shifted", index, f"{ast.unparse(index)} + 1"
            case ast.Compare(left, [operator], [right]):
                other = ast.Compare(left, [OTHER_COMPARISON[type(operator)]()], [right])
                yield "comparison altered", node, ast.unparse(other)


def planted(source, node, new):
    """Only that node's text changes."""
    lines = source.encode().split(b"\n")
    head, tail = lines[node.lineno - 1][: node.col_offset], lines[node.end_lineno - 1][node.end_col_offset :]
    return b"\n".join([*lines[: node.lineno - 1], head + new.encode() + tail, *lines[node.end_lineno :]]).decode()


def variations(calls, rng):
    """The calls themselves, and others with one or two arguments altered within their types."""
    found = dict.fromkeys(calls)
    for _ in range(MOST_VARIATIONS * 3):
        call = ast.parse(rng.choice(list(found) if rng.random() < 0.3 else calls), mode="eval").body
        place = rng.choice([*call.args, *(keyword.value for keyword in call.keywords)])
        text = repr(_varied(ast.literal_eval(place), rng))
        if len(found) < MOST_VARIATIONS and len(text) < 200:
            found[_with(call, place, text)] = None
    return list(found)


def _with(call, place, text):
    new = ast.parse(text, mode="eval").body
    call.args = [new if item is place else item for item in call.args]
    for keyword in call.keywords:
        keyword.value = new if keyword.value is place else keyword.value
    return ast.unparse(call)


def _varied(value, rng):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        near = (0, 1, 2, -1, value + 1, value - 1, value * 2, value // 2, value * 10, rng.randrange(30), -value)
        return type(value)(rng.choice(near))
    if isinstance(value, dict) and value:
        key = rng.choice(list(value))
        rest = {name: item for name, item in value.items() if name != key}
        return rng.choice(({}, rest, {**value, key: _varied(value[key], rng)}))
    if not isinstance(value, str | bytes | list | tuple) or not value:
        return copy.copy(value)
    at = rng.randrange(len(value))
    if isinstance(value, str):
        other = rng.choice("0123456789" if value[at].isdigit() else "aeZ -_.1")
    else:
        other = value[:1] if isinstance(value, bytes) else type(value)([_varied(value[at], rng)])
    before, after = value[:at], value[at + 1 :]
    return rng.choice(
        (value[:0], before, after, before + after, before + other + value[at:], *[before + other + after] * 3)
    )
