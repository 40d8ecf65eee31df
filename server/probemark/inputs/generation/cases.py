"""Makes whole inputs for a target: a call, with a receiver and a history where it needs them."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from probemark.inputs.generation.builder import Builder
from probemark.inputs.recipes.recipe import OMIT, Guesswork, Node, Shape, Signature, form
from probemark.inputs.recipes.shapes import shape_of

HISTORY_LENGTHS = (0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 6)


class Cases:
    def __init__(self, builder: Builder, target: Signature) -> None:
        self.builder, self.target = builder, target
        self.callers: list[Signature] = []  # Another way in, once calling the target directly stops paying.
        self.entries: set[Signature] = set()  # Ways in that recorded calls took.
        self.shares_entries = False  # They may run other edits too, so what differs there may be another's doing.
        self.varies_seed = False  # Set once the code is seen to read the clock or to draw entropy.
        self._inherited: dict[Signature, Signature] = {}
        self._catalog, self._rng = builder.catalog, builder.rng
        self._closures = self._catalog.slots.closures(target) if target.role == "function" else []
        self._about_instances = target.needs_receiver or target.role in ("class", "constructor")

    def examples(self) -> Iterator[Node]:
        """The calls that docs, tests and callers make, with any argument that could not be read made up."""
        target, builder = self.target, self.builder
        if target.needs_receiver:
            rows = [*self._catalog.method_calls(target)]
            rows += [(None, row) for row in self._catalog.calls(target)]  # type: ignore[misc]
        else:
            rows = [(OMIT, row) for row in self._catalog.calls(target)]
        for made, row in rows:
            builder.begin()
            slots = self._catalog.slots.of(target)
            call = Node(
                "call", target, tuple(node or builder.make(slot) for node, slot in zip(row, slots, strict=True))
            )
            made = made or self._receiver(target)
            past = made.children if made.kind == "object" else (made,)
            is_made = self._about_instances and not target.needs_receiver
            yield Node(
                "case",
                0,
                (self._as_receiver(call, target),)
                if is_made
                else (self._as_receiver(past[0], target), *past[1:], call),
            )

    def make(self, through: Signature | None = None) -> Node:
        """`through` is a caller of the target, to be called in its place."""
        rng, builder, target = self._rng, self.builder, through or self.target
        builder.begin()
        seed = rng.randrange(1, 200) if self.varies_seed and rng.random() < 0.7 else 0
        if not target.needs_receiver and target.role not in ("class", "constructor"):
            if self._closures and not through and rng.random() < 0.7:
                return Node("case", seed, (self._call_result(builder.call(target)),))
            repeats = 1 if rng.random() < 0.95 or through else rng.choice((2, 3))
            return Node("case", seed, (OMIT, *(builder.call(target) for _ in range(repeats))))
        info = self._catalog.code.class_info(target.owner)
        if info is None:
            return Node("case", seed, (OMIT,))
        receiver = self._receiver(target)
        made, *past = receiver.children if receiver.kind == "object" else (receiver,)
        own = target if target.needs_receiver else None
        can_change = self._catalog.members.can_change(info)
        length = rng.choice(HISTORY_LENGTHS) if can_change or rng.random() < 0.1 else 0
        steps = [*past, *builder.history(info, length, 1, own), *(builder.assignments(info, 0) if own else ())]
        if own is not None:
            steps.append(self._own_call(own, made))
        readers = self._catalog.members.readers(info)
        # What a call did may show only in a later one.
        if (
            readers
            and not through
            and rng.random()
            < (
                0.3 * self._catalog.members.may_change_state(own)
                if own
                else 0.7
                if steps or target.role == "class"
                else 0.3
            )
        ):
            steps.append(builder.call(rng.choice(readers)))
        return Node("case", seed, (self._as_receiver(made, target), *steps))

    def is_about_target(self, case: Node) -> bool:
        steps = case.children[1:]
        return not self.target.needs_receiver or any(self.is_target(step) or self._is_way_in(step) for step in steps)

    def ends_in_target(self, case: Node) -> bool:
        last = case.children[-1]
        return len(case.children) == 1 or self.target.role == "class" or self.is_target(last) or self._is_way_in(last)

    def is_shared(self, case: Node) -> bool:
        return self.shares_entries and any(step.kind == "call" and step.value in self.entries for step in case.children)

    def is_target(self, step: Node) -> bool:
        signature, target = step.value, self.target
        return bool(signature.member == target.member if target.needs_receiver else signature.name == target.name)

    def _is_way_in(self, step: Node) -> bool:
        return step.value in self.callers or step.value in self.entries

    def _call_result(self, call: Node) -> Node:
        for slots in self._rng.choice(self._closures):
            holes = ", ".join(f"${index + 1}" for index in range(len(slots)))
            call = form(f"$0({holes})", call, *map(self.builder.make, slots))
        return call

    def _own_call(self, method: Signature, made: Node) -> Node:
        """On a subclass that overrides it, the method is reached as `super()` would reach it."""
        built = shape_of(made)
        info = self._catalog.code.class_info(built.name) if built and built.name != method.owner else None
        found = next((item for item in info.members if item.member == method.member), None) if info else None
        call = self.builder.call(self._rng.choice((method, method, *method.accessors)))
        if found is None or found.source == method.source or method.role != "method":
            return call
        inherited = self._inherited.setdefault(method, dataclasses.replace(method, role="inherited"))
        return Node("call", inherited, call.children, Shape("call", guesswork=Guesswork.BLIND))

    def _receiver(self, target: Signature) -> Node:
        info = self._catalog.code.class_info(target.owner)
        if not target.needs_receiver and info and not info.abstract and self._rng.random() < 0.85:
            return self.builder.call(info.constructor)
        for _ in range(10):
            made = self.builder.instance(target.owner, 0)
            if made.kind != "form":  # A stand-in has none of the class's code.
                break
        return made

    def _as_receiver(self, made: Node, target: Signature) -> Node:
        return (
            made
            if made.kind == "omit"
            else Node(made.kind, made.value, made.children, Shape("instance", name=target.owner))
        )
