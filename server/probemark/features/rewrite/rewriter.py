"""A model proposes a rewrite, the engine compares it, and each objection goes back until one is judged `same`."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from probemark.analysis.directives import directives_for
from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.engine.bench import open_lab
from probemark.engine.change import Change
from probemark.engine.compare import compare
from probemark.engine.result import Result
from probemark.engine.witnessing.book import is_defined
from probemark.errors import UserError
from probemark.features.mint.text import LINE, Text
from probemark.features.rewrite.placing import rewritten
from probemark.models.context import fenced, shown
from probemark.models.model import Model
from probemark.models.replies import code_in
from probemark.phrases import plural
from probemark.source.text_files import encoded
from probemark.source.version import Version

GOAL = "simplify"
ROUNDS = 3
MOST_PIECES = 3  # Of one reply.
LONGEST_GOAL = 2000
LONGEST_OBJECTION = 1500
HOPELESS = ("no-inputs", "unsupported")  # No other wording of the code would be run either.
REQUEST = """\
Rewrite `{name}` with this goal: {goal}

It must behave exactly as before on every input: the same results of the same types, the same types of exception, \
the same output and the same effects on its arguments. Keep its name, parameters, decorators and comments. \
Change no other definition. Reply with one ```python block that holds the new `{name}`, and any new imports and \
helpers that it needs."""

# Gives the verdict on a proposal, which is the new side of the change. Only `same` is accepted.
Judge = Callable[[Change, Symbol], Result]


@dataclass(frozen=True)
class Attempt:
    code: str  # As the model wrote it.
    objection: str = ""  # Empty if it is accepted.
    text: str | None = None  # The whole file, if the code could be placed.
    result: Result | None = None


@dataclass(frozen=True)
class Rewrite:
    symbol: Symbol
    before: str
    attempts: list[Attempt]

    @property
    def after(self) -> str | None:
        """The whole file, if a rewrite was accepted."""
        return None if self.attempts[-1].objection else self.attempts[-1].text

    @property
    def message(self) -> str:
        last, name = self.attempts[-1], self.symbol.name
        if self.after and last.result:
            return f"The rewrite of {name} {'is' if last.result.proof else 'shows'} {last.result.message}."
        tries = plural(len(self.attempts), "attempt")
        return f"No rewrite of {name} was judged same in {tries}, so nothing is changed. The last: {last.objection}"

    @property
    def diff(self) -> str:
        old, new = ([line.rstrip("\r\n") for line in LINE.findall(text or "")] for text in (self.before, self.after))
        names = (f"{side}/{self.symbol.file}" for side in "ab")
        lines = difflib.unified_diff(old, new, next(names), next(names), lineterm="") if self.after else ()
        return "".join(f"{line}\n" for line in lines)

    def carried_over(self, change: Change, text: str) -> Rewrite:
        """Compared again in a file that was edited meanwhile: the edit may be to something that the target uses."""
        name = self.symbol.name
        if _definition(text, name) != _definition(self.before, name):
            raise UserError(f"{name} was edited meanwhile, so it is left as it is. Ask again.")
        attempt = Rewriter(change, self.symbol, text).attempt(self.attempts[-1].code)
        if attempt.objection:
            raise UserError(f"Ask again: the rewrite of {name} does not fit what you typed since. {attempt.objection}")
        return Rewrite(self.symbol, text, [attempt])


class Rewriter:
    def __init__(self, change: Change, symbol: Symbol, text: str, judge: Judge = compare) -> None:
        """`text` stands in for the symbol's file, and the rest of the project is the new side of `change`."""
        self._change, self._symbol, self._text, self._judge = change, symbol, text, judge
        self._old = self._version(text)

    def run(self, model: Model, goal: str = GOAL, rounds: int = ROUNDS) -> Rewrite:
        if len(goal) > LONGEST_GOAL:
            raise UserError(f"The goal is over {LONGEST_GOAL:,} characters. Say it in a sentence or two.")
        request = REQUEST.format(name=self._symbol.name, goal=goal.strip() or GOAL)
        subject, attempts = self._subject(), list[Attempt]()
        for _ in range(rounds):
            reply = model.ask(subject + "".join(map(_objected, attempts)) + request, self._change.cancel)
            attempts.append(last := self._best(code_in(reply)))
            # What a solver cannot read, it may read in other words.
            if not last.objection or (last.result and last.result.reason in HOPELESS and self._judge is compare):
                break
        if attempts[-1].objection:
            model.forget()
        return Rewrite(self._symbol, self._text, attempts)

    def attempt(self, code: str) -> Attempt:
        try:
            text = rewritten(self._text, self._symbol.name, code)
            if text == self._text:
                raise UserError("It is the code as it was.")
            change = self._against(self._version(text))
            _require_comparable(change, self._symbol)
        except UserError as error:
            return Attempt(code, str(error))
        result = self._judge(change, self._symbol)
        stories = dict.fromkeys(difference.story for difference in result.differences)
        return Attempt(code, "" if result.verdict == "same" else "; ".join(stories) or result.message, text, result)

    def _subject(self) -> str:
        """Code that could never be compared is refused before anything is sent."""
        change, symbol = self._against(self._old), self._symbol
        open_lab(change, symbol)
        graph = change.edits.graphs[NEW]
        definitions = [unit for unit in graph.units(symbol) if unit.kind in ("function", "class")]
        if len(definitions) != 1 or Text(self._text).find(symbol.name) is None:
            way = f"Rewrite {symbol.owner.name} as a whole" if symbol.owner else "Name one that is"
            raise UserError(f"{symbol.name} is not one plain `def` or `class` in {symbol.file}. {way}.")
        return shown(graph, symbol)

    def _best(self, pieces: list[str]) -> Attempt:
        """A reply may also quote the original, or show how to call it. The answer tends to come last."""
        indent = r"[ \t]*" if self._symbol.owner else ""
        start = rf"^{indent}(async def|def|class) {self._symbol.member}\b"
        named = [code for code in pieces if re.search(start, code, re.MULTILINE)] or pieces
        failed = []
        for code in reversed(named[-MOST_PIECES:]):
            attempt = self.attempt(code)
            if attempt.result:
                return attempt
            failed.append(attempt)
        return failed[0] if failed else Attempt("", "The reply holds no code.")

    def _version(self, text: str) -> Version:
        base, file = self._change.versions[NEW], self._symbol.file
        overlay = base.overlay | {file: encoded(text, Path(file))}
        return Version(base.root, overlay, (lambda: base.sources) if base.is_listed else None)

    def _against(self, new: Version) -> Change:
        change = Change(self._old, new, self._change.pool, self._change.options)
        change.cancel = self._change.cancel
        return change


def _definition(text: str, name: str) -> list[str] | None:
    file = Text(text)
    node = file.find(name)
    return file.lines[node.lineno - 1 : node.end_lineno] if node else None


def _require_comparable(change: Change, symbol: Symbol) -> None:
    """The verdict is on the target alone, and on the inputs that the user's advice allows."""
    graphs, settings = change.edits.graphs, change.settings(symbol.file)
    if len({directives_for(graph, symbol, settings) for graph in graphs}) > 1:
        raise UserError("It changes the `# probemark:` comments, which say what is compared.")
    for other in change.edits.in_file(NEW, symbol.file):
        is_inside = f"{other.name}.".startswith(f"{symbol.name}.")
        if not is_inside and graphs[NEW].kind(other) != "import" and is_defined(graphs[OLD], other):
            raise UserError(f"It redefines {other.name}, which other code may use.")


def _objected(attempt: Attempt) -> str:
    """A difference is given as the input that shows it, whole."""
    differences = attempt.result.differences if attempt.result else ()
    inputs = (fenced(f"{item.setup}\n{item.call}".strip()[:LONGEST_OBJECTION]) + "\n" for item in differences)
    code = f":\n\n{fenced(attempt.code)}\n\nWhy" if attempt.code else ""
    return f"An earlier reply was rejected{code}: {attempt.objection[:LONGEST_OBJECTION]}\n{''.join(inputs)}\n"
