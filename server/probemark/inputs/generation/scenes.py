"""Gives cases a world to run in and a use for their result, as it learns which of those the code can notice."""

import dataclasses
from collections.abc import Iterable

from probemark import tuning
from probemark.analysis.graph import Symbol
from probemark.inputs.generation import uses
from probemark.inputs.generation.cases import Cases
from probemark.inputs.generation.mutate import mutate
from probemark.inputs.generation.worlds import Worlds
from probemark.inputs.recipes.recipe import Form, Node, Scene
from probemark.protocol.observation import Ability, Need
from probemark.protocol.views import MOST_ITEMS


class Scenes:
    def __init__(self, cases: Cases, symbol: Symbol) -> None:
        """`symbol` is where the baseline defines the target."""
        self._cases, self._rng, self._catalog = cases, cases.builder.rng, cases.builder.catalog
        self._worlds = Worlds(cases.builder)
        self._uses = uses.declared_uses(self._catalog.code, cases.target, symbol)
        self._untried = list(self._uses)
        self._abilities: set[Ability] = set()
        self._needs: list[Need] = []
        self._supplied: dict[Need, int] = {}

    def learn(self, case: Node, abilities: Iterable[Ability], needs: Iterable[Need], has_returned: bool) -> list[Node]:
        """Takes note of what a case's result could do and of what its call looked for. Returns cases to try next."""
        found = [self._with_world(case, self._worlds.supply(need)) for need in self._worth_supplying(needs)]
        if has_returned and not case.value.use and self._can_be_used(case):
            news = [ability for ability in dict.fromkeys(abilities) if ability not in self._abilities]
            self._abilities.update(news)
            added = [use for ability in news for use in self._uses_for(ability)]
            found += [self._with_use(case, use) for use in (*self._untried, *added)]
            self._uses, self._untried = self._uses + added, []
        return found

    def with_each_use(self, case: Node) -> list[Node]:
        """The case with each use that is known so far."""
        return [self._with_use(case, use) for use in self._uses] if self._can_be_used(case) else []

    def dress(self, case: Node) -> Node:
        """The case, now and then with another world or another use."""
        rng = self._rng
        if rng.random() < tuning.WORLD_CHANCE:
            options = [*self._worlds.unasked_parts(), *map(self._worlds.supply, self._some_needs())]
            if options:
                chosen = rng.sample(options, rng.randint(1, len(options)))
                case = case.holding(dataclasses.replace(case.value, world=sum(chosen, ())))
        if self._uses and rng.random() < min(tuning.USE_CHANCE_EACH * len(self._uses), tuning.USE_CHANCE):
            is_object = self._cases.target.role == "class" and case.children[0].kind != "omit"
            bare = case.having(case.children[:1]) if is_object and rng.random() < tuning.USE_NEW_OBJECT_CHANCE else case
            if self._can_be_used(bare):
                return self._with_use(bare, rng.choice(self._uses))
        # Varying a case may have given it steps, whose result is of another kind.
        return case if not case.value.use or self._can_be_used(case) else case.holding(self._without_use(case.value))

    def _worth_supplying(self, needs: Iterable[Need]) -> list[Need]:
        """Those that have not been supplied to many cases yet."""
        found = []
        for need in needs:
            if need not in self._supplied and len(self._needs) < tuning.MOST_NEEDS:
                self._needs.append(need)
            self._supplied[need] = self._supplied.get(need, 0) + 1
            if self._supplied[need] <= tuning.SUPPLIES_PER_NEED and len(self._supplied) < tuning.MOST_SUPPLIED_NEEDS:
                found.append(need)
        return found

    def _some_needs(self) -> list[Need]:
        return self._rng.sample(self._needs, min(len(self._needs), tuning.MOST_NEEDS_AT_ONCE))

    def _can_be_used(self, case: Node) -> bool:
        """Whether the case ends with the target's own result: for a class, with a new object."""
        if self._cases.target.role in ("class", "constructor"):
            return len(case.children) == 1 and self._cases.target.role == "class"
        last = case.children[-1]
        return len(case.children) > 1 and self._cases.is_target(last) and last.value.role not in ("setter", "deleter")

    def _uses_for(self, ability: Ability) -> list[Form]:
        if ability.endswith("context") and "object" in self._abilities and self._cases.target.needs_receiver:
            return []  # Most likely the receiver itself, whose ways in and out have results of their own.
        found, constants = list(uses.USES.get(ability, ())), self._catalog.source_constants
        if self._cases.target.role == "class":
            found += uses.OBJECT_USES.get(ability, ())
        if ability == "repeat" and self._cases.varies_seed:
            found.append(uses.LATER)
        elif ability == "generator" and uses.takes_sent_values(self._catalog.code):
            found += [uses.SENDING_ONCE, uses.SENDING]
        elif ability == "endless":
            numbers = (abs(number) for number in constants.closest("number", tuning.MOST_SIZES))
            largest = max((number for number in numbers if number < tuning.MOST_ITEMS_READ), default=0)
            found.append(uses.reading_on(int(max(largest, MOST_ITEMS) * 2) + 2))
        return found

    def _with_use(self, case: Node, use: Form) -> Node:
        others = []
        if "$1" in use.expression:
            others.append(mutate(case, self._cases, self._cases.make()).children[0])
        return case.holding(dataclasses.replace(case.value, use=Node("form", use, tuple(others))))

    def _with_world(self, case: Node, parts: tuple[Node, ...]) -> Node:
        return case.holding(dataclasses.replace(case.value, world=(*case.value.world, *parts)[-tuning.LARGEST_WORLD :]))

    def _without_use(self, scene: Scene) -> Scene:
        return dataclasses.replace(scene, use=None)
