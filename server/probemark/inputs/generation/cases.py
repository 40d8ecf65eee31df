"""Makes whole inputs for a target: a call, with a receiver and a history where it needs them."""

import dataclasses
from collections.abc import Iterator

from probemark import tuning
from probemark.inputs.generation.builder import Builder
from probemark.inputs.recipes.recipe import OMIT, Guesswork, Node, Shape, Signature, actions_of, case_of, form
from probemark.inputs.recipes.shapes import shape_of


class Cases:
    """Makes cases for one target. A case is the recipe of a whole input."""

    def __init__(self, builder: Builder, target: Signature) -> None:
        self.builder, self.target = builder, target
        self.callers: list[Signature] = []  # Another way in, once calling the target directly stops paying.
        self.recorded_callers: set[Signature] = set()  # Callers of the target that recorded calls went through.
        self.recorded_callers_run_other_edits = False  # If so, a difference may be another edit's.
        self.siblings: list[Signature] = []  # Functions that read or change the same variables of a module.
        self.varies_seed = False  # Set once the code is seen to read the clock or to draw entropy.
        self._inherited: dict[Signature, Signature] = {}
        self._catalog, self._rng = builder.catalog, builder.rng
        self._closures = self._catalog.slots.closures(target) if target.role == "function" else []

    def examples(self) -> Iterator[Node]:
        """The calls that docs, tests and callers make, with any argument that could not be read made up."""
        target, builder = self.target, self.builder
        if self._catalog.code.world.for_class(target.owner):
            return  # The objects of tests need their fixtures.
        if target.needs_receiver:
            rows = [*self._catalog.method_calls(target)]
            rows += [(None, row) for row in self._catalog.calls(target)]  # type: ignore[misc]
        else:
            rows = [(OMIT, row) for row in self._catalog.calls(target)]
        for made, row in rows:
            builder.begin()
            slots = self._catalog.slots.of(target)
            arguments = tuple(node or builder.make(slot) for node, slot in zip(row, slots, strict=True))
            call = Node("call", target, arguments)
            if target.role in ("class", "constructor"):
                yield _case(0, target, call)
            else:
                yield _case(0, target, *_with_history(made or self._receiver(target)), call)

    def make(self, through: Signature | None = None) -> Node:
        """A new random case. `through` is a caller of the target, to be called in its place."""
        rng, builder, target = self._rng, self.builder, through or self.target
        builder.begin()
        seed = rng.randrange(1, tuning.SEEDS) if self.varies_seed and rng.random() < tuning.OTHER_SEED_CHANCE else 0
        if not target.needs_receiver and target.role not in ("class", "constructor"):
            if self._closures and not through and rng.random() < tuning.CALL_RETURNED_FUNCTION_CHANCE:
                return case_of(self._call_result(builder.call(target)), seed=seed)
            if self.siblings and not through and rng.random() < tuning.SIBLING_HISTORY_CHANCE:
                return case_of(OMIT, *self._among_siblings(), seed=seed)
            repeats = 1 if rng.random() < tuning.SINGLE_CALL_CHANCE or through else rng.choice(tuning.REPEATED_CALLS)
            return case_of(OMIT, *(builder.call(target) for _ in range(repeats)), seed=seed)
        info = self._catalog.code.class_info(target.owner)
        if info is None:
            return case_of(OMIT, seed=seed)
        made, *steps = _with_history(self._receiver(target))
        method, length = target if target.needs_receiver else None, 0
        if self._catalog.members.can_change(info) or rng.random() < tuning.HISTORY_CHANCES["unchanging receiver"]:
            length = rng.choice(tuning.RECEIVER_HISTORY_LENGTHS)
        steps += builder.objects.history(info, length, 1, method)
        if method:
            steps += [*builder.objects.assignments(info, 0), self._method_call(method, made)]
        readers = self._catalog.members.readers(info)
        if readers and not through and rng.random() < self._read_state_chance(target, bool(steps)):
            steps.append(builder.call(rng.choice(readers)))
        return _case(seed, target, made, *steps)

    def _among_siblings(self) -> list[Node]:
        """Calls of the target and of its siblings, in which one of them can see what another has left."""
        own, other = self.builder.call(self.target), self.builder.call(self._rng.choice(self.siblings))
        third = self.builder.call(self._rng.choice([self.target, *self.siblings]))
        return self._rng.choice(
            ([own, other], [other, own], [own, other, own], [other, own, other], [third, own, other])
        )

    def _read_state_chance(self, target: Signature, has_steps: bool) -> float:
        """The probability that a case ends by reading the object: what a call did may show only in a later one."""
        if target.needs_receiver:
            return tuning.READ_STATE_CHANCES["after method"] * self._catalog.members.state_change_chance(target)
        has_history = has_steps or target.role == "class"
        return tuning.READ_STATE_CHANCES["after history" if has_history else "after constructor"]

    def is_about_target(self, case: Node) -> bool:
        """Whether the case still calls the target, or a caller of it. Only a call among others can get lost."""
        if actions_of(case):
            return True
        can_get_lost = self.target.needs_receiver or any(step.value in self.siblings for step in case.children[1:])
        return not can_get_lost or any(map(self._is_way_in, case.children[1:]))

    def ends_in_target(self, case: Node) -> bool:
        """Whether what the case observes last is the target or a caller of it, and not a later step."""
        return len(case.children) == 1 or self.target.role == "class" or self._is_way_in(case.children[-1])

    def may_run_other_edits(self, case: Node) -> bool:
        """Whether the case goes through a recorded caller that may run other edits too."""
        return self.recorded_callers_run_other_edits and any(
            step.kind == "call" and step.value in self.recorded_callers for step in case.children
        )

    def is_target(self, step: Node) -> bool:
        """Whether this step of a case calls the target itself."""
        signature, target = step.value, self.target
        return bool(signature.member == target.member if target.needs_receiver else signature.name == target.name)

    def _is_way_in(self, step: Node) -> bool:
        """Whether this step calls the target or a caller of it."""
        return self.is_target(step) or step.value in self.callers or step.value in self.recorded_callers

    def _call_result(self, call: Node) -> Node:
        """An expression that calls the function that `call` returns, as in `f(1)(2)`."""
        for slots in self._rng.choice(self._closures):
            holes = ", ".join(f"${index + 1}" for index in range(len(slots)))
            call = form(f"$0({holes})", call, *map(self.builder.make, slots))
        return call

    def _method_call(self, method: Signature, made: Node) -> Node:
        """A call of the method on `made`. If its subclass overrides the method, it is called as `super()` would."""
        built = shape_of(made)
        info = self._catalog.code.class_info(built.name) if built and built.name != method.owner else None
        found = next((item for item in info.members if item.member == method.member), None) if info else None
        call = self.builder.call(self._rng.choice((method, method, *method.accessors)))
        if found is None or found.source == method.source or method.role != "method":
            return call
        inherited = self._inherited.setdefault(method, dataclasses.replace(method, role="inherited"))
        return Node("call", inherited, call.children, Shape("call", guesswork=Guesswork.BLIND))

    def _receiver(self, target: Signature) -> Node:
        """An object of the target's class: from the constructor if that is the target, and if possible no stand-in."""
        info = self._catalog.code.class_info(target.owner)
        if given := self._catalog.code.world.for_class(target.owner):
            return self._rng.choice(given)
        is_constructor = not target.needs_receiver
        if is_constructor and info and not info.abstract and self._rng.random() < tuning.OWN_CONSTRUCTOR_CHANCE:
            return self.builder.call(info.constructor)
        for _ in range(10):
            made = self.builder.objects.instance(target.owner, 0)
            if made.kind != "form":  # A stand-in has none of the class's code.
                break
        return made


def _with_history(receiver: Node) -> tuple[Node, ...]:
    """What makes an object, followed by any calls on it."""
    return receiver.children if receiver.kind == "object" else (receiver,)


def _case(seed: int, target: Signature, receiver: Node, *steps: Node) -> Node:
    """A case whose receiver, if it has one, is marked as an instance of the target's class."""
    if receiver.kind != "omit":
        receiver = receiver.made_as(Shape("instance", name=target.owner))
    return case_of(receiver, *steps, seed=seed)
