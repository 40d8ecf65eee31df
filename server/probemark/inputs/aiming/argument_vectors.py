"""Makes argument vectors from the options of the code's own parser."""

from collections.abc import Iterator
from random import Random

from probemark import tuning
from probemark.inputs.aiming.places import places
from probemark.inputs.clues.command_line import CommandLine, Option
from probemark.inputs.recipes.recipe import Node, Shape, literal, replaced
from probemark.inputs.recipes.shapes import options_of

TEXT = Shape("str")


def with_argument_vectors(case: Node, parser: CommandLine, rng: Random) -> Iterator[Node]:
    """Cases in which a list of texts is a command line: each option alone, and then several together."""
    for path, node in places(case):
        shape = next(filter(_holds_texts, options_of(node.slot)), None) if node.slot else None
        if shape is None:
            continue
        several = (
            rng.sample(parser.options, rng.randint(0, len(parser.options))) for _ in range(tuning.ARGUMENT_VECTORS)
        )
        for chosen in ([], *([option] for option in parser.options), *several):
            words = (literal(word).made_as(TEXT) for word in _vector(parser, chosen, rng))
            yield replaced(case, path, Node("list", None, tuple(words), shape, node.slot))


def _holds_texts(shape: Shape) -> bool:
    is_sequence = shape.kind in ("list", "sequence", "iterable")
    return is_sequence and any(option.kind == "str" for part in shape.of for option in options_of(part))


def _vector(parser: CommandLine, chosen: list[Option], rng: Random) -> list[str]:
    """A command line with the chosen options and the required ones, for a subcommand that has the first."""
    own = [name for name, variable in parser.commands.items() if chosen and chosen[0].parser == variable]
    command = rng.choice(own or list(parser.commands)) if parser.commands else None
    # Each version's parser was read, so one option may be there twice.
    distinct = {option.flags[-1:] or id(option): option for option in parser.options if option.is_required}
    distinct |= {option.flags[-1:] or id(option): option for option in chosen}
    given = sorted(distinct.values(), key=lambda option: (bool(option.flags), parser.options.index(option)))
    words = [word for option in given if option.parser not in parser.commands.values() for word in _words(option, rng)]
    if command is not None:
        words.append(command)
        words += [word for option in given if option.parser == parser.commands[command] for word in _words(option, rng)]
    return words


def _words(option: Option, rng: Random) -> list[str]:
    values = rng.choices(option.values, k=rng.choice(option.counts))
    return [rng.choice(option.flags), *values] if option.flags else values
