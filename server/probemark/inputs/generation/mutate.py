"""Varies an input that reached something, at random."""

from __future__ import annotations

from probemark.inputs.generation.builder import element_of, is_free, within_bounds
from probemark.inputs.generation.cases import Cases
from probemark.inputs.recipes.recipe import OMIT, Guesswork, Node, Path, at, replaced, walk
from probemark.inputs.recipes.shapes import shape_of

GROWING = ("list", "tuple", "set", "dict", "star", "starstar")
LONGEST_LIST = 150
LONGEST_HISTORY = 12


def mutate(case: Node, cases: Cases, other: Node) -> Node:
    """`other` is another good input, from which parts can be borrowed."""
    rng = cases.builder.rng
    bare = case.having([case.children[0], case.children[-1]]) if len(case.children) > 2 else case
    if rng.random() < (0.7 if bare.children[0].kind == "omit" else 0.15) and cases.is_about_target(bare):
        case = bare
    for _ in range(rng.choice((1, 1, 1, 1, 2, 2, 3))):
        places = list(walk(case))
        cases.builder.begin([node for _, node in places])
        # The last call's own arguments matter most.
        last = len(case.children) - 1
        weights = [
            (2 if path[:1] == (last,) else 1) * (0.3 if node.kind in ("omit", "pair", "call") else 1)
            for path, node in places
        ]
        unlikely = [
            place
            for place in places
            if place[1].slot and place[1].shape and place[1].shape.guesswork > Guesswork.GUESSED
        ]
        if unlikely and rng.random() < 0.3:  # It may have got where it did without its odd part.
            path, node = unlikely[0]
            case = replaced(case, path, cases.builder.make(node.slot)) if node.slot else case
            continue
        for path, node in rng.choices(places, weights, k=4):
            new = _mutate_node(case, path, node, cases, other)
            if new is not None and cases.is_about_target(changed := replaced(case, path, new)):
                case = changed
                break
    return case


def _mutate_node(case: Node, path: Path, node: Node, cases: Cases, other: Node) -> Node | None:
    builder, rng, slot = cases.builder, cases.builder.rng, node.slot
    roll = rng.random()
    if node.kind in ("case", "object"):
        return _mutate_history(node, cases, other)
    if path == (0,) and node.shape and roll < 0.5:
        made = (other if roll < 0.25 else cases.make()).children[0]
        return made if made.shape and node.shape and made.shape.name == node.shape.name else None
    if slot is not None and (node.kind == "omit" or roll < 0.2 or (not is_free(node) or node.kind == "name")):
        return builder.make(slot, min(len(path) // 2 - 1, 3) if len(path) > 2 else 0)
    if slot is not None and roll < 0.3:
        alike = [item for tree in (case, other) for _, item in walk(tree) if item.slot is slot and item is not node]
        parent = at(case, path[:-1])
        if parent.kind == "call" and parent.value.parameters[path[-1]].optional:
            alike.append(OMIT.placed(slot))
        return rng.choice(alike) if alike else None
    if node.kind == "literal" and is_free(node):
        if node.value is None:
            return builder.make(slot) if slot else None
        peers = [
            item.value for _, item in walk(case) if item.kind == "literal" and type(item.value) is type(node.value)
        ]
        base = rng.choice(peers) if roll > 0.8 else node.value
        value = (
            base
            if base != node.value and rng.random() < 0.6
            else builder.scalars.vary(base, slot.topic if slot else "")
        )
        return node.holding(value) if within_bounds(node.shape, value) else None
    if node.kind in GROWING and not (node.shape and node.shape.kind in ("record", "keyed")):
        items = _mutate_items(node, cases)
        return node.having(items) if within_bounds(node.shape, tuple(items)) else None
    return None


def _mutate_items(node: Node, cases: Cases) -> list[Node]:
    builder, rng, items = cases.builder, cases.builder.rng, list(node.children)
    way = rng.randrange(8) if items else 0
    index = rng.randrange(len(items)) if items else 0
    shape = node.shape or shape_of(node)
    if way < 2 and shape is not None:
        is_mapping = node.kind in ("dict", "starstar")
        items.insert(
            rng.randint(0, len(items)), builder.entry(shape, 1) if is_mapping else builder.make(element_of(shape), 1)
        )
    elif way < 4 and items:
        items.insert(rng.randint(0, len(items)), items[index])
    elif way == 4:
        del items[index]
    elif way == 5:
        rng.shuffle(items)
    elif way == 6:
        items = rng.choice((items[::-1], items[:index], items[index:]))
    elif len(items) * 2 < LONGEST_LIST and sum(1 for _ in walk(node)) < LONGEST_LIST:
        items *= 2
    return items


def _mutate_history(node: Node, cases: Cases, other: Node) -> Node | None:
    builder, rng = cases.builder, cases.builder.rng
    made, *steps = node.children
    if node.kind == "case" and cases.varies_seed and rng.random() < 0.5:
        return node.holding(rng.randrange(200))
    info = (made.shape and builder.catalog.code.class_info(made.shape.name)) if node.kind == "case" else node.value
    if made.kind == "omit" or not info or not (len(steps) > 1 or builder.catalog.members.can_change(info)):
        return None
    way, index = rng.randrange(6), rng.randrange(len(steps)) if steps else 0
    if way < 3 or not steps:
        steps[index:index] = builder.history(info, 1, 1)
    elif way == 3:
        steps.insert(index, steps[index])
    elif way == 4:
        del steps[index]
    elif (
        node.kind == "case"
        and rng.random() < builder.catalog.members.may_change_state(cases.target)
        and (readers := builder.catalog.members.readers(info))
    ):
        steps.append(builder.call(rng.choice([*readers, *(step.value for step in steps)])))
    return node.having([made, *steps]) if len(steps) <= LONGEST_HISTORY else None
