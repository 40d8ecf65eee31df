"""Makes the values that are not plain data: callables, classes, exceptions and library objects."""

from collections.abc import Callable
from random import Random

from probemark import tuning
from probemark.inputs.inference.catalog import Catalog
from probemark.inputs.recipes.recipe import Guesswork, Name, Node, Shape, class_name, fixed, form, literal
from probemark.inputs.recipes.shapes import OPEN_KINDS
from probemark.inputs.values import standins
from probemark.inputs.values.commands import is_command, is_query
from probemark.inputs.values.library import AWAITABLE, MAKERS, MATCH
from probemark.inputs.values.patterns import parse_pattern, sample
from probemark.inputs.values.untyped import ELEMENTS, MIXED


class NonDataValues:
    def __init__(self, catalog: Catalog, rng: Random, make: Callable[..., Node]) -> None:
        """`make(shape, depth, topic)` makes their parts."""
        self._catalog, self._rng, self._make = catalog, rng, make

    def make(self, shape: Shape, depth: int, topic: str) -> Node:
        """A value of this shape, or a literal None if its kind is unknown."""
        rng, kind = self._rng, shape.kind
        if kind == "callable":
            return self._callable(shape, depth, topic if topic.isidentifier() else "function")
        if kind == "type":
            return self._type(shape.of[0] if shape.of else MIXED)
        if kind == "exception":
            error = Name("builtins", shape.name) if "Exception" not in shape.name else self._error()
            return form("$a('failed')", names=[error])
        if kind == "awaitable":
            return Node("form", AWAITABLE, (self._make(shape.of[0], depth + 1),))
        if kind == "frame" and (columns := self._columns(shape)):
            rows = Shape("list", (Shape("record", tuple(rng.choice(ELEMENTS[:3]) for _ in columns)),))
            expression = f"$a($0, columns={columns!r})".replace("$", "$$").replace("$$a($$0", "$a($0", 1)
            return form(expression, self._make(rows), names=[Name("pandas", "DataFrame")], mutable=True)
        if kind == "match" and (match := self._own_match()):
            return match
        if kind in MAKERS:
            written, parts = rng.choice(MAKERS[kind])
            return Node("form", written, tuple(self._make(part, depth, topic) for part in parts))
        return literal(None)

    def _own_match(self) -> Node | None:
        """A match of a pattern that the target is the replacement for. Without one, mostly of another in its file."""
        own, others = self._catalog.code.patterns_at_home
        if not own and not (others and self._rng.random() < tuning.OWN_PATTERN_CHANCE):
            return None
        pattern, flags = self._rng.choice(own or others)
        text = Node("literal", sample(parse_pattern(pattern, flags), self._rng), (), Shape("str"))
        return Node("form", MATCH, (fixed(pattern), text, fixed(flags)))

    def _columns(self, shape: Shape) -> list[str]:
        """Column names for a data frame: those that the code looks up, then texts that it mentions."""
        texts = self._catalog.source_constants.closest("text", 30)
        named = [text for text in texts if text.replace(" ", "_").isidentifier()]
        return list(dict.fromkeys([*shape.keys, *named]))[:8]

    def _callable(self, shape: Shape, depth: int, name: str) -> Node:
        """A stand-in that raises, records its calls, computes from its arguments, or returns a fixed value."""
        rng, result = self._rng, shape.of[0] if shape.of else Shape("any", guesswork=shape.guesswork)
        awaited = result.kind == "awaitable"
        result = result.of[0] if awaited else result
        catches = self._catalog.source_constants.has("exception")
        # A query that raises would show how often it is asked, which is not behavior.
        may_raise = catches or not is_query(name)
        if may_raise and rng.random() < tuning.RAISING_CALLABLE_CHANCES["code catches" if catches else "otherwise"]:
            return standins.raising(self._error(), awaited, name)
        if result.kind == "none":
            return standins.recording(awaited, name)
        if is_command(name) and rng.random() < tuning.COUNTED_COMMAND_CHANCE:
            return standins.counting(self._make(result, depth + 1), awaited, name)
        arity = shape.arity or 1
        lambdas = standins.PREDICATES.get(arity, ()) if result.kind == "bool" or result.kind in OPEN_KINDS else ()
        if result.kind in OPEN_KINDS or result.kind in ("int", "str"):
            lambdas += standins.TRANSFORMS.get(arity, ())
        if lambdas and shape.arity != 0 and not awaited and rng.random() < tuning.COMPUTING_CALLABLE_CHANCE:
            text = rng.choice(lambdas)
            made = form(text, *([self._make(Shape("variable"), depth + 1)] if "$0" in text else []))
            return form("$0", made.made_as(Shape("stand-in", guesswork=Guesswork.GUESSED)))
        return standins.returning(self._make(result, depth + 1), awaited, name)

    def _error(self) -> Name:
        """An exception class: one that the code catches, or an unrelated one."""
        constants, caught = self._catalog.source_constants, None
        if constants.has("exception") and self._rng.random() < tuning.CAUGHT_EXCEPTION_CHANCE:
            caught = constants.pick("exception", self._rng)
        return caught if caught and caught.dotted != "BaseException" else self._rng.choice(standins.UNRELATED_ERRORS)

    def _type(self, of: Shape) -> Node:
        """A class that fits the hint `type[of]`."""
        rng = self._rng
        of = rng.choice(of.of) if of.kind == "union" and of is not MIXED else of
        if of.kind == "instance":
            info = self._catalog.code.class_info(of.name)
            return Node("name", class_name(rng.choice([of.name, *(info.subclasses if info else ())])))
        if of.kind == "exception":
            return Node("name", self._error() if "Exception" in of.name else Name("builtins", of.name))
        if of.kind == "choice" and of.values and of.values[0].kind == "name":
            member = of.values[0].value
            return Node("name", Name(member.module, member.dotted.rpartition(".")[0]))
        if of.kind in ("int", "str", "float", "bytes", "bool", "list", "dict", "tuple", "set"):
            return Node("name", Name("builtins", of.kind))
        if rng.random() < tuning.USER_CLASS_CHANCE:
            nearby = (Node("name", name) for name in self._catalog.code.nearby_classes())
            return rng.choice([*standins.SAMPLE_CLASSES, *nearby])
        return Node("name", Name("builtins", rng.choice(("int", "str", "list", "dict", "float", "object"))))
