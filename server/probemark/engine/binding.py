"""Does every call that the old signature accepted still bind to the new one?"""

from __future__ import annotations

from probemark.inputs.recipes.recipe import Signature

POSITIONAL = ("positional", "either")
ROLE_NAMES = {"function": "a plain, class or static function", "method": "a method", "property": "a property"}


def broken_call(old: Signature, new: Signature, names_matter: bool) -> str | None:
    """Why some old call no longer works. Callers of a private function or a dunder do not spell out names."""
    if (old.role == "property") != (new.role == "property") or (old.role, new.role) == ("function", "method"):
        return f"it was {ROLE_NAMES.get(old.role, old.role)} and is now {ROLE_NAMES.get(new.role, new.role)}"
    if old.awaited != new.awaited:
        return "it must now be awaited" if new.awaited else "it can no longer be awaited"
    if {item.role for item in old.accessors} - {item.role for item in new.accessors}:
        return "it can no longer be set or deleted"
    kinds = {item.kind for item in new.parameters}
    positions = [item for item in new.parameters if item.kind in POSITIONAL]
    keywords = {item.name: item for item in new.parameters if item.kind in ("either", "keyword")}
    always_given = set()
    for index, parameter in enumerate(old.parameters):
        name = parameter.name
        if not old.takes(parameter):
            continue
        if parameter.variadic:
            if parameter.kind not in kinds:
                return f"it no longer takes {'*' if parameter.kind == 'varargs' else '**'}{name}"
            continue
        landing = positions[index] if parameter.kind in POSITIONAL and index < len(positions) else None
        if parameter.kind in POSITIONAL and landing is None and "varargs" not in kinds:
            return f"`{name}` must now be passed by name" if name in keywords else f"`{name}` is gone"
        by_name = parameter.kind == "keyword" or (parameter.kind == "either" and names_matter)
        if by_name and name not in keywords and ("varkw" not in kinds or (landing and not landing.optional)):
            return (
                f"`{name}` is now called `{landing.name}`"
                if landing and landing.name != name
                else f"`{name}` can no longer be passed by name"
            )
        if landing and landing.name != name and name in keywords:
            return f"`{name}` has moved, and `{landing.name}` is in its place"
        if not parameter.optional:
            always_given.add(landing.name if landing else name)
    missing = [
        item.name for item in new.parameters if not (item.optional or item.variadic or item.name in always_given)
    ]
    return f"`{missing[0]}` is now required" if missing else None
