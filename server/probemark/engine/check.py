"""Judges everything that a change can affect."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator

from probemark.engine.change import Change
from probemark.engine.compare import compare, import_result, syntax_result, through_callers
from probemark.engine.result import Place, Result
from probemark.engine.scripts import script_results
from probemark.project.advice import advice_for
from probemark.project.edits import NEW, OLD, Affected
from probemark.project.graph import Symbol
from probemark.project.outline import MODULE, is_private

MOST_QUICK = 12

Share = Callable[[Symbol], bool]  # Which targets one of several machines judges.


def everything(_: Symbol) -> bool:
    return True


class Check:
    def __init__(self, change: Change, files: list[str], share: Share = everything) -> None:
        """`files` are the edited files to start from, the most urgent first. Their users may be anywhere."""
        self._share = share
        self._change = change
        self._files = files
        self._final: dict[Symbol, Result] = {}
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
        first: dict[Symbol, Result] = {}
        yield from self._quick_pass(own if quick else [], first)
        users = list(filter(self._is_wanted, change.edits.users(files, change.is_judged)))
        users += self._unread_constants(files, users)
        users = [item for item in users if self._share(item.symbol)]
        self.total += len(users)
        yield from self._quick_pass(users if quick else [], first)
        # Helpers before their users, which can then count on them; private ones wait for their callers' verdicts.
        targets = sorted(own, key=lambda item: not is_private(item.symbol.name)) + users
        waiting = []
        for item in targets:
            result = compare(change, item.symbol, earlier=first.get(item.symbol), volatile=self._volatile(item))
            self._final[item.symbol] = result = self._with_cause(result, item)
            if self._moved_with_callers(item.symbol) and result.verdict in ("changed", "signature"):
                waiting.append(item.symbol)
            else:
                yield result
        for symbol in waiting:
            callers = [self._final[caller] for caller in self._callers(symbol) if caller in self._final]
            callers += [compare(change, caller) for caller in self._callers(symbol) if not self._share(caller)]
            self._final[symbol] = through_callers(self._final[symbol], callers)
            yield self._final[symbol]
        yield from self._import_checks(files)
        modules = [file for file in files if self._share(Symbol(file, MODULE))]
        yield from script_results(change, modules, self._final.values())
        for file in filter(change.edits.moved[OLD].__contains__, modules):
            yield Result(file, MODULE, 1, "removed", f"moved to {change.edits.moved[OLD][file]}")

    def _quick_pass(self, targets: list[Affected], first: dict[Symbol, Result]) -> Iterator[Result]:
        for item in targets[:MOST_QUICK]:
            if not self._moved_with_callers(item.symbol):
                result = compare(self._change, item.symbol, quick=True, volatile=self._volatile(item))
                first[item.symbol] = result
                yield dataclasses.replace(self._with_cause(result, item), provisional=True)

    def _volatile(self, item: Affected) -> str | None:
        return item.cause.file if item.cause.file == self._files[0] else None

    def _is_wanted(self, item: Affected) -> bool:
        change, symbol = self._change, item.symbol
        if change.versions[NEW].syntax_error(symbol.file):
            return False
        # The members of a class that came or went are not news of their own.
        if symbol.owner and not all(change.edits.kinds(change.edits.counterpart(OLD, symbol.owner))):
            return False
        return not advice_for(change.edits.graphs[NEW], symbol, change.settings(symbol.file)).ignore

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
        ran = {symbol.file for symbol, result in self._final.items() if result.verdict not in ("added", "removed")}
        for file in files:
            edited = (
                change.edits.in_file(NEW, file) or change.edits.in_file(OLD, file) or change.edits.imports_differ(file)
            )
            names = change.edits.names_of(file)
            exists = all(change.versions[side].read(name) is not None for side, name in enumerate(names))
            if (
                (edited or names[OLD] != file)
                and exists
                and file not in ran
                and (result := import_result(change, file))
            ):
                yield result
