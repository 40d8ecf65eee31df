"""Values that are written as an expression over a plainer one, such as a long list or a read-only mapping."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from probemark.inputs.recipes.recipe import Form, Guesswork, Node, Shape


@dataclass(frozen=True)
class DerivedForm(Form):
    """A form that knows what the shrinker may put in its place."""

    plainer: tuple[Node, ...] = ()


def derived(
    original: Node,
    written: Form,
    children: Sequence[Node],
    plainer: Sequence[Node] = (),
    guesswork: Guesswork = Guesswork.STATED,
) -> Node:
    """A node for the place of `original`, which is at least as far-fetched. It shrinks to that, or to a `plainer`."""
    fields = {item.name: getattr(written, item.name) for item in dataclasses.fields(Form)}
    shape = original.shape if original.shape and original.shape.kind == "instance" else Shape("derived")
    guesswork = max(guesswork, original.shape.guesswork if original.shape else Guesswork.STATED)
    shape = dataclasses.replace(shape, guesswork=guesswork)
    return Node("form", DerivedForm(**fields, plainer=(original, *plainer)), tuple(children), shape, original.slot)
