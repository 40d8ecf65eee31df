"""A call as it was found in a docstring, a test or a caller, before the signature of its callee is known."""

import contextlib
from dataclasses import dataclass
from decimal import Decimal

from probemark.inputs.recipes.recipe import OMIT, Name, Node, Signature, form, literal, pair

Arguments = tuple[Node | None, ...]  # One that could not be read is None.


@dataclass(frozen=True)
class MinedCall:
    member: str  # The last part of the callee's name.
    callee: Name | None  # None for a method.
    receiver: Node | None
    positional: Arguments
    keywords: dict[str, Node | None]
    is_on_object: bool = False  # Else, without a callee, it may be a function of a module that we do not know.

    def arguments_for(self, signature: Signature) -> Arguments | None:
        """An argument for each parameter of the signature, or None if the call does not fit it."""
        positional, keywords = list(self.positional), dict(self.keywords)
        found: list[Node | None] = []
        for parameter in signature.parameters:
            if parameter.kind == "varargs":
                found.append(None if None in positional else Node("star", None, tuple(filter(None, positional))))
                positional = []
            elif parameter.kind == "varkw":
                found.append(Node("starstar", None, tuple(pair(literal(k), v) for k, v in keywords.items() if v)))
                keywords = {}
            elif positional and parameter.kind != "keyword":
                found.append(positional.pop(0))
            else:
                found.append(keywords.pop(parameter.alias or parameter.name, OMIT if parameter.optional else None))
        return None if positional or keywords else tuple(found)


def library_call(call: MinedCall) -> Node | None:
    """A recipe for a call of an importable function, as it was written. None if an argument could not be read."""
    arguments = [*call.positional, *call.keywords.values()]
    if call.callee is None or None in arguments:
        return None
    known = list(filter(None, arguments))
    if call.callee in (("decimal", "Decimal"), ("builtins", "float")) and [item.kind for item in known] == ["literal"]:
        with contextlib.suppress(ArithmeticError, ValueError, TypeError):
            value = (Decimal if call.member == "Decimal" else float)(known[0].value)
            return literal(value) if not isinstance(value, Decimal) or value.is_finite() else None
    labels = [""] * len(call.positional) + [f"{name}=" for name in call.keywords]
    holes = ", ".join(f"{label}${index}" for index, label in enumerate(labels))
    return form(f"$a({holes})", *known, names=[call.callee], mutable=call.callee.module != "datetime")


def has_gap(node: Node) -> bool:
    """Whether a part of the value could not be read. The options that a call leaves out are no gaps."""
    return node.kind == "omit" or (node.kind != "call" and any(map(has_gap, node.children)))
