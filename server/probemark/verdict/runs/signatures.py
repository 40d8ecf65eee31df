"""Finds out whether every call that the old signature accepted still binds to the new one."""

from probemark.inputs.recipes.recipe import Parameter, Signature
from probemark.verdict.decision.evidence import BrokenCall

POSITIONAL = ("positional", "either")


def broken_call(old: Signature, new: Signature | None, is_called_by_keyword: bool) -> BrokenCall | None:
    """Why some old call no longer works, or None if all do."""
    if new is None:
        return BrokenCall("gone-on-import")
    if (old.role == "property") != (new.role == "property") or (old.role, new.role) == ("function", "method"):
        return BrokenCall("role", old.role, new.role)
    if old.awaited != new.awaited:
        return BrokenCall("awaited" if new.awaited else "not-awaited")
    if {accessor.role for accessor in old.accessors} - {accessor.role for accessor in new.accessors}:
        return BrokenCall("accessor")
    positions = [parameter for parameter in new.parameters if parameter.kind in POSITIONAL]
    always_given = set()
    for index, parameter in enumerate(old.parameters):
        if old.takes(parameter):
            receiver = positions[index] if parameter.kind in POSITIONAL and index < len(positions) else None
            if broken := _broken_argument(parameter, receiver, new, is_called_by_keyword):
                return broken
            if not parameter.optional and not parameter.variadic:
                always_given.add((receiver or parameter).name)
    required = (parameter.name for parameter in new.parameters if not parameter.optional and not parameter.variadic)
    return next((BrokenCall("required", new=name) for name in required if name not in always_given), None)


def _broken_argument(
    old: Parameter, receiver: Parameter | None, new: Signature, is_called_by_keyword: bool
) -> BrokenCall | None:
    """Why an argument for this old parameter no longer binds. `receiver` is the new parameter at its position."""
    kinds = {parameter.kind for parameter in new.parameters}
    has_keyword = any(item.name == old.name and item.kind in ("either", "keyword") for item in new.parameters)
    other_name = receiver.name if receiver and receiver.name != old.name else ""
    if old.variadic:
        return None if old.kind in kinds else BrokenCall("varargs" if old.kind == "varargs" else "varkw", old.name)
    if old.kind in POSITIONAL and receiver is None and "varargs" not in kinds:
        return BrokenCall("keyword-only" if has_keyword else "gone", old.name)
    is_named = old.kind == "keyword" or (old.kind == "either" and is_called_by_keyword)
    if is_named and not has_keyword and ("varkw" not in kinds or (receiver and not receiver.optional)):
        return BrokenCall("renamed" if other_name else "positional-only", old.name, other_name)
    return BrokenCall("moved", old.name, other_name) if other_name and has_keyword else None
