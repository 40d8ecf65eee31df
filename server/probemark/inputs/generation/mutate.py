"""Varies an input that reached something, at random."""

import dataclasses

from probemark import tuning
from probemark.inputs.generation.cases import Cases
from probemark.inputs.recipes.recipe import OMIT, Guesswork, Node, Path, at, replaced, walk
from probemark.inputs.recipes.shapes import element_of, is_free, shape_of, within_bounds
from probemark.inputs.recipes.tables import table_of, with_table

RESIZABLE = ("list", "tuple", "set", "dict", "star", "starstar")


def mutate(case: Node, cases: Cases, other: Node) -> Node:
    """The case after a few random changes. `other` is another good case, from which parts can be borrowed."""
    rng = cases.builder.rng
    bare = case.having([case.children[0], case.children[-1]]) if len(case.children) > 2 else case
    drop_chance = tuning.DROP_HISTORY_CHANCES["function" if bare.children[0].kind == "omit" else "method"]
    if rng.random() < drop_chance and cases.is_about_target(bare):
        case = bare
    for _ in range(rng.choice(tuning.MUTATIONS_PER_INPUT)):
        places = list(walk(case))
        cases.builder.begin([node for _, node in places])
        made = ((path, node.slot, node.shape) for path, node in places if node.slot and node.shape)
        unlikely = [(path, slot) for path, slot, shape in made if shape.guesswork > Guesswork.GUESSED]
        if unlikely and rng.random() < tuning.REMAKE_UNLIKELY_CHANCE:  # It may get as far without its odd part.
            path, slot = unlikely[0]
            case = replaced(case, path, cases.builder.make(slot))
            continue
        last, factor = (len(case.children) - 1,), tuning.MUTATION_PLACE_FACTORS
        kinds = ("table" if table_of(node) else node.kind for _, node in places)
        weights = [
            (factor["last call"] if path[:1] == last else 1) * factor.get(kind, 1)
            for (path, _), kind in zip(places, kinds, strict=True)
        ]
        for path, node in rng.choices(places, weights, k=4):
            new = _mutate_node(case, path, node, cases, other)
            if new is not None and cases.is_about_target(changed := replaced(case, path, new)):
                case = changed
                break
    return case


def _mutate_node(case: Node, path: Path, node: Node, cases: Cases, other: Node) -> Node | None:
    """A replacement for the node at `path`, or None if the change that was drawn does not suit it."""
    builder, rng, slot = cases.builder, cases.builder.rng, node.slot
    roll, chances, receiver = rng.random(), tuning.VALUE_MUTATION_CHANCES, tuning.RECEIVER_MUTATION_CHANCES
    if node.kind in ("case", "object"):
        return _mutate_history(node, cases)
    if (table := table_of(node)) and (slot is None or roll >= chances["remake"]):
        peers = tuple(item.value for _, item in walk(case) if item.kind == "literal")
        return with_table(node, builder.tables.varied(table, peers))
    if path == (0,) and node.shape and roll < receiver["borrow"] + receiver["remake"]:
        made = (other if roll < receiver["borrow"] else cases.make()).children[0]
        return made if made.shape and made.shape.name == node.shape.name else None
    if slot is not None and (node.kind in ("omit", "name") or roll < chances["remake"] or not is_free(node)):
        return builder.make(slot, min(len(path) // 2 - 1, 3) if len(path) > 2 else 0)
    if slot is not None and roll < chances["remake"] + chances["borrow"]:
        alike = [item for tree in (case, other) for _, item in walk(tree) if item.slot is slot and item is not node]
        parent = at(case, path[:-1])
        if parent.kind == "call" and parent.value.parameters[path[-1]].optional:
            alike.append(OMIT.placed(slot))
        return rng.choice(alike) if alike else None
    if node.kind == "literal" and is_free(node):
        if node.value is None:
            return builder.make(slot) if slot else None
        value = node.value
        if roll > 1 - chances["start from peer"]:
            literals = (item.value for _, item in walk(case) if item.kind == "literal")
            value = rng.choice([peer for peer in literals if type(peer) is type(value)])
        if value == node.value or rng.random() >= chances["peer unvaried"]:
            value = builder.scalars.vary(value, slot.topic if slot else "")
        return node.holding(value) if within_bounds(node.shape, value) else None
    if node.kind in RESIZABLE and not (node.shape and node.shape.kind in ("record", "keyed")):
        items = _mutate_items(node, cases)
        return node.having(items) if within_bounds(node.shape, tuple(items)) else None
    return None


def _mutate_items(node: Node, cases: Cases) -> list[Node]:
    """A container's items after one of `tuning.CONTAINER_MUTATIONS`."""
    builder, rng, items = cases.builder, cases.builder.rng, list(node.children)
    way = rng.choice(tuning.CONTAINER_MUTATIONS) if items else "insert"
    index = rng.randrange(len(items)) if items else 0
    shape = node.shape or shape_of(node)
    if way == "insert" and shape is not None:
        is_mapping = node.kind in ("dict", "starstar")
        position = rng.randint(0, len(items))
        items.insert(position, builder.entry(shape, 1) if is_mapping else builder.make(element_of(shape), 1))
    elif way in ("insert", "repeat") and items:
        items.insert(rng.randint(0, len(items)), items[index])
    elif way == "delete":
        del items[index]
    elif way == "shuffle":
        rng.shuffle(items)
    elif way == "reverse or cut":
        items = rng.choice((items[::-1], items[:index], items[index:]))
    elif len(items) * 2 < tuning.LONGEST_CONTAINER and sum(1 for _ in walk(node)) < tuning.LONGEST_CONTAINER:
        items *= 2
    return items


def _mutate_history(node: Node, cases: Cases) -> Node | None:
    """A case or an object with one step more or fewer, or with another seed. None if it cannot have a history."""
    builder, rng, members = cases.builder, cases.builder.rng, cases.builder.catalog.members
    made, *steps = node.children
    if node.kind == "case" and cases.varies_seed and rng.random() < tuning.MUTATE_SEED_CHANCE:
        return node.holding(dataclasses.replace(node.value, seed=rng.randrange(tuning.SEEDS)))
    info = (made.shape and builder.catalog.code.class_info(made.shape.name)) if node.kind == "case" else node.value
    if made.kind == "omit" or not info or not (len(steps) > 1 or members.can_change(info)):
        return None
    way, index = rng.choice(tuning.HISTORY_MUTATIONS), rng.randrange(len(steps)) if steps else 0
    if way == "insert" or not steps:
        steps[index:index] = builder.objects.history(info, 1, 1)
    elif way == "repeat":
        steps.insert(index, steps[index])
    elif way == "delete":
        del steps[index]
    elif node.kind == "case" and rng.random() < members.state_change_chance(cases.target) and members.readers(info):
        steps.append(builder.call(rng.choice([*members.readers(info), *(step.value for step in steps)])))
    return node.having([made, *steps]) if len(steps) <= tuning.LONGEST_HISTORY else None
