"""The values that are worth supposing for a parameter. An editor's menu waits for them, so nothing is run."""

import ast

# By the words of a hint.
EDGES = {
    "str": ("''",), "bytes": ("b''",), "int": ("0", "-1"), "float": ("0.0", "nan"), "bool": ("True", "False"),
    "list": ("[]",), "sequence": ("[]",), "iterable": ("[]",), "dict": ("{}",), "mapping": ("{}",), "set": ("set()",),
    "tuple": ("()",), "decimal": ("Decimal(0)",),
}  # fmt: skip


def likely_values(parameter: ast.arg) -> list[str]:
    nodes = ast.walk(parameter.annotation) if parameter.annotation else ()
    words = [str(getattr(node, "id", None) or getattr(node, "attr", "")).lower() for node in nodes]
    first = next((word for word in words if word in EDGES), None)
    edges = EDGES[first] if first else () if parameter.annotation else ("''", "0", "[]")
    return ["None", *edges]
