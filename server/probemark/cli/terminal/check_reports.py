"""The formats of a check's results. Those for people and JSON lines print each result as it comes."""

import contextlib
import json
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from probemark import api
from probemark.cli.terminal.output import print_json
from probemark.cli.terminal.show import INDENT, STYLES, first_few, say, show_result, verdict_label
from probemark.features.gate.places import edited_places
from probemark.phrases import plural
from probemark.report.ci import as_annotations, as_markdown, as_sarif
from probemark.report.results import message

Json = dict[str, Any]
Aside = Callable[[], AbstractContextManager[None]]  # Keeps a progress bar out of the way.


class _Group(NamedTuple):
    """What is said of results that take one line together."""

    verdict: str
    noun: str
    whose: str = ""
    remark: str = ""


class Report:
    def __init__(self) -> None:
        self.results: list[api.Result] = []

    def add(self, result: api.Result, aside: Aside = contextlib.nullcontext) -> None:
        self.results.append(result)

    def finish(self, exit_code: int) -> None:
        """Prints what is left to say."""


class JsonReport(Report):
    def __init__(self, about: Json, as_json: Callable[[api.Result], Json]) -> None:
        super().__init__()
        self._about, self._as_json = about, as_json

    def finish(self, exit_code: int) -> None:
        print_json(self._about | {"results": list(map(self._as_json, self.results))})


class JsonLinesReport(JsonReport):
    def add(self, result: api.Result, aside: Aside = contextlib.nullcontext) -> None:
        super().add(result)
        with aside():
            print(json.dumps({"result": self._as_json(result)}), flush=True)

    def finish(self, exit_code: int) -> None:
        print(json.dumps({"done": self._about | {"exit_code": exit_code}}))


class ReportForCi(Report):
    def __init__(self, form: str, session: api.Session, baseline: str, fail_on: str) -> None:
        super().__init__()
        self._form, self._session, self._baseline, self._fail_on = form, session, baseline, fail_on

    def finish(self, exit_code: int) -> None:
        if self._form == "markdown":
            sys.stdout.write(as_markdown(self.results, self._baseline))
        elif self._form == "sarif":
            print_json(as_sarif(self.results, self._fail_on, edited_places(self._session, self.results)))
        else:
            sys.stdout.write(as_annotations(self.results, self._fail_on, edited_places(self._session, self.results)))


class TextReport(Report):
    """Results that are no news by themselves take one line together, at the end."""

    def __init__(self, baseline: str, unread: Callable[[], list[str]] = list) -> None:
        """`unread` gives the files that differ, and that no code is known to read."""
        super().__init__()
        self._baseline, self._unread = baseline, unread
        self._groups: dict[_Group, list[str]] = {}

    def add(self, result: api.Result, aside: Aside = contextlib.nullcontext) -> None:
        super().add(result)
        if group := _group_of(result):
            self._groups.setdefault(group, []).append(result.target)
        else:
            with aside():
                show_result(result)

    def finish(self, exit_code: int) -> None:
        for group, names in self._groups.items():
            say(verdict_label(group.verdict), f"{plural(len(names), group.noun)}{group.whose}: {first_few(names)}")
            if group.remark:
                say(INDENT, group.remark)
        judged = {result.file for result in self.results}
        if unread := [file for file in self._unread() if file not in judged]:
            say((f"Not judged, since no code is known to read them: {first_few(unread)}", "dim"))
        counts = Counter[str](result.verdict for result in self.results)
        if tally := ", ".join(f"{counts[verdict]} {verdict}" for verdict in STYLES if verdict in counts):
            say(f"\n{tally}, against {self._baseline}.")
        else:
            say(f"No function or class is affected by {'any other' if unread else 'an'} edit since {self._baseline}.")


def show_results(results: list[api.Result], baseline: str) -> None:
    """Shows finished results, the gravest first."""
    report = TextReport(baseline)
    for result in sorted(results, key=lambda item: (list(STYLES).index(item.verdict), item.cause is not None)):
        report.add(result)
    report.finish(api.exit_code(results))


def _group_of(result: api.Result) -> _Group | None:
    """None for a result that is shown by itself."""
    evidence, verdict = result.evidence, result.verdict
    is_cut_off = evidence.obstacle is not None and evidence.obstacle.kind in ("time-limit", "interrupted")
    if verdict == "violated" or result.rule == "unchecked-witness":
        return None
    if result.rule == "left-out" or is_cut_off:
        return _Group(verdict, "target", remark=message(result))
    if evidence.is_one_of_many_users:
        edit = result.cause.name if result.cause else "the edited code"
        whose = f" of {edit}{'' if evidence.runs else ', not searched'}"
        return _Group(verdict, "more user", whose)
    if verdict == "same" and result.cause:
        return _Group(verdict, "user", " of the edited code")
    is_only_read = result.rule == "equivalent" and not evidence.runs
    return _Group(verdict, "function", remark=message(result)) if is_only_read else None
