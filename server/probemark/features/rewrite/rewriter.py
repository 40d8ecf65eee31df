"""A model proposes a rewrite, the engine judges it, and each objection goes back until one is judged `same`."""

import dataclasses
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from probemark import api
from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.features.mint.text import Text
from probemark.features.rewrite.placing import rewritten
from probemark.ledger.index import is_defined
from probemark.models.context import fenced, shown
from probemark.models.model import Model
from probemark.models.replies import code_in
from probemark.solver.problem.job import SolverOptions
from probemark.source.text_files import encoded
from probemark.source.version import Version

MOST_PIECES = 3  # Of one reply.
LONGEST_GOAL = 2000
HOPELESS = ("no-inputs", "unsupported")  # No other wording of the code would be run either.
REQUEST = """\
Rewrite `{name}` with this goal: {goal}

It must behave exactly as before on every input: the same results of the same types, the same types of exception, \
the same output and the same effects on its arguments. Keep its name, parameters, decorators and comments. \
Change no other definition. Reply with one ```python block that holds the new `{name}`, and any new imports and \
helpers that it needs."""


@dataclass(frozen=True)
class Attempt:
    code: str  # As the model wrote it.
    outcome: api.Result | UserError  # An error if it could not be placed, or compared.
    text: str | None = None  # The whole file with the code in it.

    @property
    def result(self) -> api.Result | None:
        return self.outcome if isinstance(self.outcome, api.Result) else None

    @property
    def is_accepted(self) -> bool:
        return self.result is not None and self.result.verdict == "same"


@dataclass(frozen=True)
class Rewrite:
    symbol: Symbol
    before: str
    attempts: list[Attempt]

    @property
    def after(self) -> str | None:
        """The whole file, if a rewrite was accepted."""
        return self.attempts[-1].text if self.attempts[-1].is_accepted else None

    def carried_over(self, session: api.Session, text: str) -> "Rewrite":
        """Judges the rewrite again in a file that was edited meanwhile: the target may use what was edited."""
        name = self.symbol.name
        if _definition(text, name) != _definition(self.before, name):
            raise UserError(f"{name} was edited meanwhile, so it is left as it is. Ask again.")
        return Rewrite(self.symbol, text, [Rewriter(session, self.symbol, text).attempt(self.attempts[-1].code)])


class Rewriter:
    def __init__(self, session: api.Session, symbol: Symbol, text: str, proof: SolverOptions | None = None) -> None:
        """`text` stands in for the symbol's file in the session's new version. With `proof`, `same` takes one."""
        self._session, self._symbol, self._text, self._proof = session, symbol, text, proof
        self._old = self._version(text)

    def run(self, model: Model, objection: Callable[[Attempt], str], goal: str, rounds: int = 3) -> Rewrite:
        """Asks until an attempt is accepted. `objection` words for the model why one was not."""
        if len(goal) > LONGEST_GOAL:
            raise UserError(f"The goal is over {LONGEST_GOAL:,} characters. Say it in a sentence or two.")
        request = REQUEST.format(name=self._symbol.name, goal=goal.strip() or "simplify")
        prompt, attempts = self._subject(), list[Attempt]()
        for _ in range(rounds):
            attempts.append(last := self._best(code_in(model.ask(prompt + request, self._session.cancel))))
            # What a solver cannot read, it may read in other words.
            if last.is_accepted or (last.result and last.result.reason in HOPELESS and not self._proof):
                break
            quoted = f":\n\n{fenced(last.code)}\n\nWhy" if last.code else ""
            prompt += f"An earlier reply was rejected{quoted}: {objection(last)}\n\n"
        if not attempts[-1].is_accepted:
            model.forget()
        return Rewrite(self._symbol, self._text, attempts)

    def attempt(self, code: str) -> Attempt:
        """Places the code in the file, and judges the result."""
        try:
            text = rewritten(self._text, self._symbol.name, code)
            if text == self._text:
                raise UserError("It is the code as it was.")
            session = self._against(self._version(text))
            _require_comparable(session, self._symbol)
        except UserError as error:
            return Attempt(code, error)
        if self._proof:
            return Attempt(code, api.Pipeline(session).prove(self._symbol, self._proof), text)
        return Attempt(code, api.judge(session, self._symbol), text)

    def _subject(self) -> str:
        """The part of the prompt that shows the target. Code that could never be compared is refused instead."""
        session, symbol = self._against(self._old).side(NEW), self._symbol
        api.load_target(session, symbol)
        definitions = [unit for unit in session.graph.units(symbol) if unit.kind in ("function", "class")]
        if len(definitions) != 1 or Text(self._text).find(symbol.name) is None:
            way = f"Rewrite {symbol.owner.name} as a whole" if symbol.owner else "Name one that is"
            raise UserError(f"{symbol.name} is not one plain `def` or `class` in {symbol.file}. {way}.")
        return shown(session.graph, symbol)

    def _best(self, pieces: list[str]) -> Attempt:
        """The last piece of a reply that can be judged. Others may quote the original, or show how to call it."""
        indent = r"[ \t]*" if self._symbol.owner else ""
        start = rf"^{indent}(async def|def|class) {self._symbol.member}\b"
        named = [code for code in pieces if re.search(start, code, re.MULTILINE)] or pieces
        failed = []
        for attempt in map(self.attempt, reversed(named[-MOST_PIECES:])):
            if attempt.result:
                return attempt
            failed.append(attempt)
        return failed[0] if failed else Attempt("", UserError("The reply holds no code."))

    def _version(self, text: str) -> Version:
        return self._session.new.with_files({self._symbol.file: encoded(text, Path(self._symbol.file))})

    def _against(self, new: Version) -> api.Session:
        """A session from the original to `new`. A witness that the original fails is no objection to a rewrite."""
        options = dataclasses.replace(self._session.options, witnesses=False)
        return api.Session.open({"old": self._old, "new": new}, self._session.pool, options, self._session.cancel)


def _definition(text: str, name: str) -> list[str] | None:
    file = Text(text)
    node = file.find(name)
    return file.lines[node.lineno - 1 : node.end_lineno] if node else None


def _require_comparable(session: api.Session, symbol: Symbol) -> None:
    """Refuses an edit that the verdict would not cover: one to other definitions, or to what inputs are allowed."""
    if session.side(OLD).directives(symbol) != session.directives(symbol):
        raise UserError("It changes the `# probemark:` comments, which say what is compared.")
    for other in session.edits.in_file(NEW, symbol.file):
        is_inside = f"{other.name}.".startswith(f"{symbol.name}.")
        if not is_inside and session.graph.kind(other) != "import" and is_defined(session.edits.graphs[OLD], other):
            raise UserError(f"It redefines {other.name}, which other code may use.")
