"""The shapes that are tried where nothing is known about a value's type."""

from probemark import tuning
from probemark.inputs.recipes.recipe import Guesswork, Shape
from probemark.inputs.recipes.shapes import ANY, union, with_guesswork

# Each part is a `Shape` of its own, since accepted values are remembered by the identity of their slot.
_COMPOUND = {
    "int pair": Shape("record", (Shape("int"), Shape("int")), guesswork=Guesswork.BLIND),
    "str and int": Shape("record", (Shape("str"), Shape("int")), guesswork=Guesswork.BLIND),
    "dict": Shape("dict", (Shape("str"), ANY)),
    **{kind: Shape(kind, (ANY,)) for kind in ("list", "tuple", "set")},
}


def _shapes(weights: dict[str, float], guesswork: Guesswork) -> list[Shape]:
    return [with_guesswork(_COMPOUND.get(kind, Shape(kind)), guesswork, weight) for kind, weight in weights.items()]


ELEMENTS = _shapes(tuning.ELEMENT_WEIGHTS, Guesswork.GUESSED)  # For the items of a container.
HASHABLE = union(*_shapes(tuning.HASHABLE_WEIGHTS, Guesswork.BLIND))
MIXED = union(*_shapes(tuning.MIXED_WEIGHTS, Guesswork.BLIND))
INT_ELEMENT = next(shape for shape in ELEMENTS if shape.kind == "int")
