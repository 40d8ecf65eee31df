"""Judges everything that a change can affect."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Callable, Iterator

from probemark.analysis.directives import directives_for
from probemark.analysis.edits import NEW, OLD, Affected
from probemark.analysis.graph import Symbol
from probemark.engine.caching.cache import Cache
from probemark.engine.change import Change
from probemark.engine.compare import compare, import_result, syntax_result, through_callers
from probemark.engine.result import Place, Result
from probemark.engine.scripts import script_results
from probemark.engine.wording import plural
from probemark.source.outline import MODULE, is_private

MOST_QUICK = 12
COMPARE = "compare"

Share = Callable[[Symbol], bool]  # Which targets one of several machines judges.


def everything(_: Symbol) -> bool:
    return True


class Check:
    def __init__(self, change: Change, files: list[str], share: Share = everything) -> None:
        """`files` are the edited files to start from, the most urgent first. Their users may be anywhere."""
        self._share = share
        self._change = change
        self._files = files
        self._cache = Cache(change)
        self._first: dict[Symbol, Result] = {}  # From the quick pass.
        self._final: dict[Symbol, Result] = {}
        self._waiting: list[Symbol] = []  # Private helpers, for their callers' verdicts.
        self.total = 0  # Targets found so far; it grows once, when their users are known.

    @property
    def done(self) -> int:
        return len(self._final)

    def run(self, quick: bool = False) -> Iterator[Result]:
        """One final result for each target. With `quick`, provisional ones come first."""
        change = self._change
        files = [file for file in self._files if not change.versions[NEW].syntax_error(file)]
        yield from (syntax_result(change, NEW, file) for file in self._files if file not in files)
        own = [item for file in files for item in change.edits.own_targets(file) if self._is_wanted(item)]
        own = [item for item in own if self._share(item.symbol)]
        self.total = len(own)
        yield from self._quick_pass(own if quick else [])
        # Helpers before their users, which can then count on them.
        own.sort(key=lambda item: not is_private(item.symbol.name))
        # The saved file's own verdicts do not wait for its users. If it has none, the users are the news.
        early = own if any(item.symbol.file == self._files[0] for item in own) else []
        yield from self._final_pass(early, self._judged)
        users = list(filter(self._is_wanted, change.edits.users(files, change.is_judged)))
        users += self._unread_constants(files, users)
        users = [item for item in users if self._share(item.symbol)]
        self.total += len(users)
        yield from self._quick_pass(users if quick else [])
        yield from self._final_pass([] if early else own, self._judged)
        yield from self._users_pass(users)
        for symbol in self._waiting:
            callers = [self._final[caller] for caller in self._callers(symbol) if caller in self._final]
            others = (Affected(caller, caller, 0) for caller in self._callers(symbol) if not self._share(caller))
            self._final[symbol] = through_callers(self._final[symbol], [*callers, *map(self._judged, others)])
            yield self._final[symbol]
        yield from self._import_checks(files)
        modules = [file for file in files if self._share(Symbol(file, MODULE))]
        for file in modules:
            yield from self._script_results(file)
        for file in filter(change.edits.moved[OLD].__contains__, modules):
            yield Result(file, MODULE, 1, "removed", f"moved to {change.edits.moved[OLD][file]}")

    def _quick_pass(self, targets: list[Affected]) -> Iterator[Result]:
        """What the latest save edited comes first."""
        change, new = self._change, set(filter(self._cache.is_new, dict.fromkeys(item.cause for item in targets)))
        for item in sorted(targets, key=lambda item: item.cause not in new)[:MOST_QUICK]:
            if self._moved_with_callers(item.symbol):
                continue
            if known := self._cache.recall(COMPARE, item.symbol, for_now=True):
                result = known[0]
            else:
                with change.pool.in_haste():
                    result = compare(change, item.symbol, quick=True, volatile=self._volatile(item))
                self._first[item.symbol] = result
            yield dataclasses.replace(self._with_cause(result, item), provisional=True)
        if targets and not change.pool.confirm():
            self._first.clear()

    def _final_pass(self, targets: list[Affected], judge: Callable[[Affected], Result | None]) -> Iterator[Result]:
        for item in targets:
            if result := judge(item):
                self._final[item.symbol] = result = self._with_cause(result, item)
                if result.verdict in ("changed", "signature") and self._moved_with_callers(item.symbol):
                    self._waiting.append(item.symbol)
                else:
                    yield result

    def _users_pass(self, users: list[Affected]) -> Iterator[Result]:
        """The nearest first, until the budget is spent. Those that are left say so, each of them."""
        if not users:
            return
        change = self._change
        budget = change.options.callers_budget or change.settings(self._files[0]).callers_budget
        spent = 0.0

        def judge(item: Affected) -> Result | None:
            nonlocal spent
            known, started = self._cache.recall(COMPARE, item.symbol), time.monotonic()
            if known or spent >= budget:
                return known[0] if known else None
            result = self._judged(item)
            spent += time.monotonic() - started
            return result

        yield from self._final_pass(users, judge)
        shown = {symbol: first for symbol, first in self._first.items() if first.differences}
        rest = [item for item in users if item.symbol not in self._final]
        message = (
            f"not checked: the {budget:g} s for callers ran out with {sum(item.symbol not in shown for item in rest):,}"
            f" of {plural(len(users), 'user')} of the edited code left. Check again to go on, or raise callers-budget."
        )
        yield from self._final_pass(rest, lambda item: shown.get(item.symbol) or self._left(item, message))

    def _judged(self, item: Affected) -> Result:
        def work(change: Change) -> tuple[Result]:
            return (compare(change, item.symbol, earlier=self._first.get(item.symbol), volatile=self._volatile(item)),)

        return self._cache.answer(COMPARE, item.symbol, work)[0]

    def _left(self, item: Affected, message: str) -> Result:
        unit = self._change.edits.graphs[NEW].definition(item.symbol)
        return Result(*item.symbol, unit.node.lineno if unit else 1, "unverified", message, "timeout", is_left=True)

    def _script_results(self, file: str) -> tuple[Result, ...]:
        near = [result for result in self._final.values() if file in (result.file, result.cause and result.cause.file)]
        task = f"script beside {sorted({str(result.reason) for result in near})}"
        return self._cache.answer(task, Symbol(file, MODULE), lambda seen: tuple(script_results(seen, [file], near)))

    def _import_results(self, file: str) -> tuple[Result, ...]:
        return self._cache.answer(
            "import", Symbol(file, MODULE), lambda seen: tuple(filter(None, [import_result(seen, file)]))
        )

    def _volatile(self, item: Affected) -> str | None:
        return item.cause.file if item.cause.file == self._files[0] else None

    def _is_wanted(self, item: Affected) -> bool:
        change, symbol = self._change, item.symbol
        if change.versions[NEW].syntax_error(symbol.file):
            return False
        # The members of a class that came or went are not news of their own.
        if symbol.owner and not all(change.edits.kinds(change.edits.counterpart(OLD, symbol.owner))):
            return False
        return not directives_for(change.edits.graphs[NEW], symbol, change.settings(symbol.file)).ignore

    def _unread_constants(self, files: list[str], users: list[Affected]) -> list[Affected]:
        """A public constant that nothing in the project reads is compared as a value."""
        edits, read = self._change.edits, {item.cause for item in users}
        symbols = (symbol for file in files for symbol in edits.in_file(NEW, file) if symbol not in read)
        plain = (symbol for symbol in symbols if symbol.name.isidentifier() and not symbol.name.startswith("_"))
        constants = (symbol for symbol in plain if edits.kinds(symbol) == ("variable", "variable"))
        return [Affected(symbol, symbol, 0) for symbol in constants if not edits.graphs[NEW].users(symbol)]

    def _callers(self, symbol: Symbol) -> list[Symbol]:
        change = self._change
        graph = change.edits.graphs[NEW]
        files = filter(change.is_judged, graph.version.sources_with(symbol.member))
        return [user for user, _ in graph.users(symbol, files) if graph.kind(user) == "function"]

    def _moved_with_callers(self, symbol: Symbol) -> bool:
        """A private helper that is edited together with all its callers answers only to them."""
        edits = self._change.edits
        callers = self._callers(symbol) if is_private(symbol.name) and edits.is_edited(NEW, symbol) else []
        return bool(callers) and all(edits.is_edited(NEW, caller) for caller in callers)

    def _with_cause(self, result: Result, item: Affected) -> Result:
        data = self._change.edits.data_named_by(item.cause)
        if data and result.differences and not result.message.endswith(" was edited)"):
            told = [dataclasses.replace(one, story=f"{one.story} ({data[0]} was edited)") for one in result.differences]
            result = dataclasses.replace(result, message=told[0].story, differences=tuple(told))
        if item.cause == item.symbol:
            return result
        unit = self._change.edits.graphs[NEW].definition(item.cause)
        return dataclasses.replace(result, cause=Place(*item.cause, unit.node.lineno) if unit else None)

    def _import_checks(self, files: list[str]) -> Iterator[Result]:
        """An edit can break a module without touching any of its targets."""
        change = self._change
        judged = (result for result in self._final.values() if not result.is_left)
        ran = {result.file for result in judged if result.verdict not in ("added", "removed")}
        for file in files:
            edited = (
                change.edits.in_file(NEW, file) or change.edits.in_file(OLD, file) or change.edits.imports_differ(file)
            )
            names = change.edits.names_of(file)
            exists = all(change.versions[side].read(name) is not None for side, name in enumerate(names))
            if (edited or names[OLD] != file) and exists and file not in ran:
                yield from self._import_results(file)
