"""Finds the edited places at which the inputs that agreed would not have shown a mistake."""

from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass

from probemark import tuning
from probemark.analysis.edits import NEW, OLD
from probemark.analysis.equivalence.meaning import meaning_of
from probemark.analysis.graph import Symbol
from probemark.analysis.spoiling.data import spoiled_contents
from probemark.analysis.spoiling.demand import Demand
from probemark.analysis.spoiling.demands import SymbolPair, demands_for
from probemark.protocol.sites import Site
from probemark.search.kept_inputs import KeptInput, KeptInputs
from probemark.search.sameness import MismatchFilter
from probemark.search.search import Search
from probemark.session.budget import Budget, Meter
from probemark.source.source_file import Location
from probemark.verdict.decision.evidence import UnseenPlace
from probemark.verdict.spoiling.trying import MistakeRunner, Shows

LONGEST_CODE = 60


@dataclass(frozen=True)
class Sight:
    unseen: tuple[UnseenPlace, ...] = ()
    seen: frozenset[Symbol] = frozenset()


class EvidenceTest:
    """For a search over two versions that has found no difference."""

    def __init__(self, search: Search, mismatches: MismatchFilter, kept: KeptInputs, budget: Budget) -> None:
        self._search, self._target, self._kept, self._budget = search, search.target, kept, budget
        self._edits, self._runner = search.target.session.edits, MistakeRunner(search.target, mismatches)
        self._tried: dict[Demand, set[int]] = {}  # The inputs that did not show its mistakes.
        self._meter: Meter | None = None

    def run(
        self, is_wanted: Callable[[Demand, int | None], bool], cleared: Set[Symbol], search_on: Callable[[], bool]
    ) -> Sight:
        """`is_wanted` is given each demand with the number of its statement.

        `search_on` is called once if a mistake does not show. It adds kept inputs, and says whether all still agree.
        """
        demands = [item for item in demands_for(self._edits, self._pairs()) if self._owner(item) not in cleared]
        demands = [item for item in demands if is_wanted(item, self._site_number(item))]
        self._start_meter(len(demands))
        # A mistake in what runs on import takes an import of its own, so those come last.
        live = [item for item in demands if self._site_number(item) is not None]
        unmet = self._unmet(live, on_import=False)
        if any(item.spoils and item.kind != "option" for item in unmet):
            if not search_on():
                return Sight()
            self._start_meter(len(demands))
            unmet = self._unmet(live, on_import=False)
        failed = {self._owner(item) for item in unmet}
        unmet += self._unmet(
            [item for item in demands if item not in live and self._owner(item) not in failed], on_import=True
        )
        unseen = (*map(self._as_unseen, unmet), *self._unseen_data(cleared))
        return Sight(unseen, frozenset(map(self._owner, demands)) - {item.symbol for item in unseen})

    def _start_meter(self, demands: int) -> None:
        """A budget in calls needs no meter, since each demand tries a bounded number of inputs."""
        if self._budget.seconds:
            seconds = max(self._budget.seconds, tuning.LEAST_SPOILING_SECONDS) + demands * tuning.SECONDS_PER_DEMAND
            self._meter = Meter(
                Budget(seconds * (tuning.WORLD_BUDGETS if self._search.uses_worlds or self._search.uses_tables else 1))
            )

    def _pairs(self) -> list[SymbolPair]:
        """The definitions in the target's reach whose meaning differs, each in both versions."""
        meaning, found = meaning_of(self._edits), dict[SymbolPair, None]()
        homes = [side.own_symbols()[0] for side in self._target.sides]
        if meaning.partner(OLD, homes[OLD]) != homes[NEW] or meaning.partner(NEW, homes[NEW]) != homes[OLD]:
            found[homes[OLD], homes[NEW]] = None
        for index, coverage in enumerate(self._search.coverage):
            for symbol in coverage.symbols_in_reach():
                is_own_value = symbol == homes[index] and meaning.is_stand_in(index, symbol)
                if (is_own_value or meaning.weight(index, symbol) == "real") and coverage.side.graph.kind(
                    symbol
                ) != "import":
                    partner = meaning.partner(index, symbol)
                    found[(symbol, partner) if index == OLD else (partner, symbol)] = None
        return list(found)

    def _unmet(self, demands: list[Demand], on_import: bool) -> list[Demand]:
        """The first demand in each symbol whose mistakes do not show."""
        unmet: dict[Symbol, Demand] = {}
        for demand in demands:
            if self._owner(demand) not in unmet and not self._is_met(demand, on_import):
                unmet[self._owner(demand)] = demand
        return list(unmet.values())

    def _is_met(self, demand: Demand, on_import: bool) -> bool:
        if not demand.spoils:
            return False
        if demand in self._tried and not self._tried[demand] and not self._is_out_of_time:
            return True
        make = self._runner.on_import if on_import else self._runner.in_function
        mistakes = list(filter(None, (make(demand, spoil) for spoil in demand.spoils)))
        tried = self._tried.setdefault(demand, set())
        inputs = [item for item in self._kept.running(demand.side, self._site_number(demand)) if id(item) not in tried]
        if demand.kind == "option":  # Its answer is the same for every input.
            inputs = inputs[: tuning.SPOILING_STAGES[0]]
        # One that cannot be written, as inside a pattern, leaves only that the place has run.
        is_met = not mistakes or self._any_shows(mistakes, inputs)
        self._tried[demand] = set() if is_met else tried | {0, *map(id, inputs)}
        return is_met

    def _any_shows(self, mistakes: list[Shows], inputs: list[KeptInput]) -> bool:
        """Tries each mistake on a few inputs, then on more, and then on the rest."""
        start = 0
        for end in tuning.SPOILING_STAGES:
            for shows in mistakes:
                if inputs[start:end] and not self._is_out_of_time and shows(inputs[start:end]):
                    return True
            start = end
        return False

    @property
    def _is_out_of_time(self) -> bool:
        return self._meter is not None and self._meter.is_spent

    def _site_number(self, demand: Demand) -> int | None:
        """The number of its statement, if that is in a function and has not only run during the import."""
        side, unit = self._target.sides[demand.side], demand.unit
        sites = (at for at, site in enumerate(unit.sites) if _is_start_of(site, demand.statement))
        index = next(sites, None)
        number = None if index is None else side.number(demand.symbol.file, unit, index)
        is_only_on_import = number in side.loaded.import_hits and not self._kept.running(demand.side, number)
        return None if is_only_on_import else number

    def _owner(self, demand: Demand) -> Symbol:
        if demand.side == NEW:
            return demand.symbol
        return meaning_of(self._edits).partner(OLD, demand.symbol) or self._edits.counterpart(OLD, demand.symbol)

    def _as_unseen(self, demand: Demand) -> UnseenPlace:
        node = demand.spoils[0].node if demand.spoils else demand.statement
        location = Location(demand.symbol.file, getattr(node, "lineno", demand.unit.node.lineno))
        kind = "no-time" if demand.spoils and self._is_out_of_time else demand.kind
        codes = (demand.code[:LONGEST_CODE], demand.other_code[:LONGEST_CODE])
        return UnseenPlace(kind, location, demand.side == OLD, self._owner(demand), *codes)

    def _unseen_data(self, cleared: Set[Symbol]) -> Iterator[UnseenPlace]:
        """The edited data files that code in the target's reach names, and whose edited lines do not matter to it."""
        readers = {
            data: symbol
            for symbol in self._search.coverage[NEW].symbols_in_reach()
            for data in self._edits.data_named_by(symbol)
            if symbol not in cleared
        }
        for data, reader in readers.items():
            contents = [side.version.read(data) or b"" for side in self._target.sides]
            groups = [
                (index, group)
                for index in (NEW, OLD)
                for group in spoiled_contents(contents[index], contents[1 - index])
            ]
            for index, group in groups:
                if not self._any_shows(
                    [self._runner.in_file(index, data, wrong) for wrong in group], self._kept.running(index, None)
                ):
                    unit = self._edits.graphs[NEW].units(reader)[0]
                    yield UnseenPlace("data", Location(reader.file, unit.node.lineno), False, reader, data)
                    break


def _is_start_of(site: Site, statement: object) -> bool:
    """For an `except` clause, whose class is looked at whether or not it is taken, that is the start of its `try`."""
    is_start = site.node is statement or statement in getattr(site.node, "handlers", ())
    return site.deferred and is_start and site.kind in ("statement", "handler")
