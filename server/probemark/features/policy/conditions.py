"""The words of a rule's `when`: read into a tree, decided for a case, and written as Python."""

from __future__ import annotations

import difflib
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from probemark.errors import UserError

Value = Decimal | str | bool  # A number, a word of the policy, or yes or no.
Case = Mapping[str, Value]  # By term.

COMPARISONS = {
    "over": ">", "above": ">", "more than": ">", "greater than": ">", "at least": ">=", "no less than": ">=",
    "under": "<", "below": "<", "less than": "<", "at most": "<=", "no more than": "<=", "up to": "<=",
    "exactly": "==", "equal to": "==",
}  # fmt: skip
OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    ">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne,
}  # fmt: skip
OPPOSITES = {">": "<=", ">=": "<", "<": ">=", "<=": ">", "==": "!=", "!=": "=="}
TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
NUMBER = re.compile(r"-?[0-9][0-9_]{0,17}(?:\.[0-9]{1,9})?")
QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
TOKEN = re.compile(rf"{QUOTED.pattern}|[(),]|[^\s(),]+")
GROUPED = re.compile(r"(?<![\w.,])[1-9][0-9]{0,2}(?:,[0-9]{3})+(?!\w|,[0-9])")
DEEPEST = 20
LONGEST = 2000


class BadPolicy(UserError):
    """A mistake in one part of a policy. Its text follows the name of that part."""


class UnknownWord(BadPolicy):
    def __init__(self, cause: str, word: str, known: list[str]) -> None:
        super().__init__(f"{cause}. {suggestion(word, known)}")


@dataclass(frozen=True)
class Clause:
    term: str
    sign: str
    value: Value


@dataclass(frozen=True)
class Junction:
    word: str  # `and` or `or`.
    parts: tuple[Condition, ...]


Condition = Clause | Junction
ALWAYS = Junction("and", ())


def holds(condition: Condition, case: Case) -> bool:
    if isinstance(condition, Clause):
        return OPERATORS[condition.sign](case[condition.term], condition.value)
    return (all if condition.word == "and" else any)(holds(part, case) for part in condition.parts)


def clauses_of(condition: Condition) -> Iterator[Clause]:
    if isinstance(condition, Clause):
        yield condition
    else:
        yield from (clause for part in condition.parts for clause in clauses_of(part))


def negation(condition: Condition) -> Condition:
    if isinstance(condition, Clause):
        return Clause(condition.term, OPPOSITES[condition.sign], condition.value)
    return Junction("or" if condition.word == "and" else "and", tuple(map(negation, condition.parts)))


def as_python(condition: Condition, write: Callable[[Clause], str], inside: str = "") -> str:
    if isinstance(condition, Clause):
        return write(condition)
    if not condition.parts:
        return str(condition.word == "and")
    if len(condition.parts) == 1:
        return as_python(condition.parts[0], write, inside)
    text = f" {condition.word} ".join(as_python(part, write, condition.word) for part in condition.parts)
    return f"({text})" if inside not in ("", condition.word) else text


def suggestion(word: str, known: list[str]) -> str:
    close = difflib.get_close_matches(word, known, 1)
    return f"Did you mean {close[0]}?" if close else f"Use one of: {', '.join(known) or 'none is defined'}."


def read_condition(text: str, words: Mapping[str, list[str]]) -> Condition:
    """Parses a rule's `when`. `words` has every term, with the names of its values if it has any."""
    if len(text) > LONGEST:
        raise BadPolicy(f"it is longer than {LONGEST} characters. Split it into several rules.")
    if grouped := GROUPED.search(QUOTED.sub("", text)):
        one, several = (grouped[0].replace(",", gap) for gap in ("", ", "))
        raise BadPolicy(f"{grouped[0]} may be one number or several. Write {one} or {several}.")
    reader = _ConditionParser(TOKEN.findall(text), words)
    condition = reader.either(0)
    if reader.tokens:
        raise BadPolicy(f"{reader.tokens[0]!r} cannot follow here. Join conditions with `and` or `or`.")
    return condition


class _ConditionParser:
    def __init__(self, tokens: list[str], words: Mapping[str, list[str]]) -> None:
        self.tokens, self._words = tokens, words

    def either(self, depth: int) -> Condition:
        return self._joined("or", lambda: self._joined("and", lambda: self._single(depth)))

    def _joined(self, word: str, read: Callable[[], Condition]) -> Condition:
        parts = [read()]
        while self._takes(word):
            parts.append(read())
        return Junction(word, tuple(parts)) if parts[1:] else parts[0]

    def _single(self, depth: int) -> Condition:
        if depth > DEEPEST:
            raise BadPolicy(f"it is nested more than {DEEPEST} deep. Split it into several rules.")
        if self._takes("not"):
            return negation(self._single(depth + 1))
        if self._takes("("):
            inner = self.either(depth + 1)
            self._expect(")")
            return inner
        term = self._next("a term")
        if term not in self._words:
            raise UnknownWord(f"{term} is not in [terms]", term, list(self._words))
        if not self._takes("is"):
            if self._words[term] or (self.tokens and self.tokens[0].lower() not in ("and", "or", ")")):
                raise BadPolicy(f"`is` must follow {term}, as in `{term} is over 5` or `{term} is premium`.")
            return Clause(term, "==", True)
        return negation(self._predicate(term)) if self._takes("not") else self._predicate(term)

    def _predicate(self, term: str) -> Condition:
        for phrase, sign in COMPARISONS.items():
            if phrase not in self._words[term] and self._takes(phrase):
                return Clause(term, sign, self._value(term) if sign == "==" else self._number(term))
        if self._takes("between"):
            least = self._number(term)
            self._expect("and")
            return Junction("and", (Clause(term, ">=", least), Clause(term, "<=", self._number(term))))
        if self._takes("one of"):
            return self._joined_by_commas(term)
        return Clause(term, "==", self._value(term))

    def _joined_by_commas(self, term: str) -> Condition:
        parts = [Clause(term, "==", self._value(term))]
        while self._takes(","):
            parts.append(Clause(term, "==", self._value(term)))
        return Junction("or", tuple(parts))

    def _value(self, term: str) -> Value:
        token, words = self._next(f"a value of {term}"), self._words[term]
        is_quoted = len(token) > 1 and token[0] == token[-1] in "'\""
        word = token[1:-1] if is_quoted else token
        if words and word not in words:
            raise UnknownWord(f"{word} is not a value of {term}", word, words)
        if words or is_quoted:
            return word
        if NUMBER.fullmatch(token) or token.lower() in TRUTHS:
            return TRUTHS[token.lower()] if token.lower() in TRUTHS else Decimal(token.replace("_", ""))
        raise BadPolicy(
            f"{token} is no number, and {term} has no `values`. Compare with one of: {', '.join(COMPARISONS)}; "
            "or put text in quotes."
        )

    def _number(self, term: str) -> Decimal:
        token = self._next("a number")
        if self._words[term] or not NUMBER.fullmatch(token):
            cause = f"{term} has named values" if self._words[term] else f"{token} is not a number such as 50 or 9.99"
            raise BadPolicy(f"{cause}, so there is nothing to compare by size.")
        return Decimal(token.replace("_", ""))

    def _takes(self, phrase: str) -> bool:
        wanted = phrase.split()
        if is_next := [token.lower() for token in self.tokens[: len(wanted)]] == wanted:
            del self.tokens[: len(wanted)]
        return is_next

    def _expect(self, phrase: str) -> None:
        if not self._takes(phrase):
            raise BadPolicy(f"`{phrase}` is missing" + (f" before {self.tokens[0]!r}." if self.tokens else "."))

    def _next(self, wanted: str) -> str:
        if not self.tokens:
            raise BadPolicy(f"it ends where {wanted} should be.")
        return self.tokens.pop(0)
