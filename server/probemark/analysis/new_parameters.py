"""The places in a function that only a new optional parameter opens, so that no call of the old one gets there."""

import ast
from typing import Any

from probemark.analysis.unreachable import unreachable_sites
from probemark.protocol.sites import Site
from probemark.source.outline import Unit


def new_parameter_defaults(old: Unit, new: Unit) -> dict[str, Any]:
    """The default of each parameter that only `new` has, if it keeps that constant in any call that `old` accepts."""
    before, after = old.node.args, new.node.args
    is_wrapped = any(ast.unparse(item) not in ("staticmethod", "classmethod") for item in new.node.decorator_list)
    if before.vararg or before.kwarg or is_wrapped:  # A decorator may pass arguments of its own.
        return {}
    ordered = [*after.posonlyargs, *after.args]
    defaults = [*zip(ordered[::-1], after.defaults[::-1], strict=False)]
    defaults += zip(after.kwonlyargs, after.kw_defaults, strict=True)
    taken = {node.arg for node in ast.walk(before) if isinstance(node, ast.arg)}
    taken |= {node.arg for node in ordered[: len(before.posonlyargs) + len(before.args)]}
    for node in (inner for statement in new.node.body for inner in ast.walk(statement)):
        if not isinstance(node, ast.Name):
            taken |= {text for field in ("arg", "name", "asname", "rest") if (text := getattr(node, field, None))}
        elif not isinstance(node.ctx, ast.Load):
            taken.add(node.id)
    return {key.arg: value.value for key, value in defaults if isinstance(value, ast.Constant) and key.arg not in taken}


def sites_closed_to_old_calls(unit: Unit, options: dict[str, Any]) -> set[Site]:
    """The sites of a function that cannot run while the parameters in `options` have those values."""

    def truth(test: ast.expr) -> bool | None:
        match test:
            case ast.Name(name) if name in options:
                return bool(options[name])
            case ast.Compare(ast.Name(name), [operator], [ast.Constant(value)]) if name in options:
                is_equal, is_same = options[name] == value, options[name] is value
                results = {ast.Eq: is_equal, ast.NotEq: not is_equal, ast.Is: is_same, ast.IsNot: not is_same}
                return results.get(type(operator))
        return None

    return unreachable_sites(unit, truth)
