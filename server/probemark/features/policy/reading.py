"""Reads a policy's TOML. Every mistake is kept with its line, so that all show at once."""

import contextlib
import keyword
import re
import tomllib
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, get_args

from probemark.errors import UserError
from probemark.features.policy.conditions import (
    ALWAYS,
    BadPolicy,
    Condition,
    UnknownWord,
    Value,
    clauses_of,
    read_condition,
)
from probemark.features.policy.policy import (
    Policy,
    PolicyExample,
    PolicyMistake,
    PolicyOutcome,
    PolicyTerm,
    Rule,
    ScreenAction,
    ScreenRule,
)
from probemark.phrases import clip
from probemark.source.setting_rules import is_code
from probemark.source.settings import text_encoding
from probemark.source.source_file import SUFFIX, is_source

FORMAT_VERSION = 1
LARGEST = 256 << 10
MOST_RULES = 200
KEYS = ["version", "target", "call", "terms", "outcomes", "rules", "examples", "screen"]
RULES_HEADING = re.compile(r"^\s*\[\[\s*rules\s*\]\]", re.MULTILINE)
TERMS_HEADING = re.compile(r"^\s*\[\s*(terms|outcomes)\b", re.MULTILINE)


def policy_text(content: bytes) -> str:
    encoding = text_encoding(content)
    try:
        text = content.decode(encoding)
    except UnicodeError:
        text = content.decode("cp1252" if encoding == "utf-8" else encoding, "replace")
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))


def is_policy(content: bytes) -> bool:
    """Whether a TOML file is meant as one, even if it does not parse."""
    text = policy_text(content[:LARGEST])
    return bool(
        RULES_HEADING.search(text) and TERMS_HEADING.search(text) and re.search(rf"{re.escape(SUFFIX)}:\w", text)
    )


def load_policy(path: Path) -> Policy:
    try:
        with path.open("rb") as stream:
            return read_policy(path.resolve(), stream.read(LARGEST + 1))
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Name a policy's TOML file.") from None


def load_sound_policy(path: Path) -> Policy:
    """Like `load_policy`, but its first mistake is an error."""
    policy = load_policy(path)
    if policy.mistakes:
        first, *others = policy.mistakes
        more = f" `--lint` shows {len(others)} more." if others else ""
        raise UserError(f"{policy.path}:{first.line}: {first.error}{more}")
    return policy


def read_policy(path: Path, content: bytes) -> Policy:
    text = policy_text(content)
    policy = Policy(path, text)
    lines = text.split("\n")
    try:
        if len(content) > LARGEST:
            raise ValueError(f"it is larger than {LARGEST >> 10} KB")
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        line = int(found[1]) if (found := re.search(r"at line (\d+)", str(error))) else 1
        culprit = clip(repr(lines[line - 1])) if found else "it"  # `repr` shows what an editor hides.
        cause = UserError(f"This cannot be read as TOML: {error}. Correct {culprit}.")
        policy.mistakes.append(PolicyMistake("invalid", line, cause))
    else:
        _PolicyReader(policy, lines).read(table)
    return policy


class _PolicyReader:
    def __init__(self, policy: Policy, lines: list[str]) -> None:
        self._policy, self._lines = policy, lines
        for number, line in enumerate(lines, 1):
            if found := re.match(r"""\s*\[*\s*(?:terms\.|outcomes\.)?["']?([\w-]+)""", line):
                policy.lines.setdefault(found[1], number)

    def read(self, table: dict[str, Any]) -> None:
        policy = self._policy
        with self._at(policy.lines.get("version", 1), "The policy"):
            if type(table.get("version")) is not int or table["version"] != FORMAT_VERSION:
                wanted = f"version = {FORMAT_VERSION}, without quotes"
                raise BadPolicy(f"it must start with {wanted}. A higher one needs a newer probemark.")
            _require_keys(table, KEYS)
        with self._at(policy.lines.get("target", 1), "The policy"):
            self._target(table.get("target"), table.get("call"))
        for name, given in self._section(table, "terms", dict).items():
            with self._at(policy.lines.get(name, 1), f"The term {name}"):
                policy.terms[name] = self._term(name, given)
        for name, given in self._section(table, "outcomes", dict).items():
            with self._at(policy.lines.get(name, 1), f"The outcome {name}"):
                policy.outcomes[name] = _outcome(name, given)
        if policy.mistakes:  # The rules would only repeat them.
            return
        self._read_each(table, "rules", "Rule", self._rule)
        self._read_each(table, "examples", "Example", self._example)
        screen = self._section(table, "screen", dict)
        with self._at(policy.lines.get("screen", 1), "The screen"):
            self._screen(screen)
        self._read_each(screen, "screen.rules", "Screen rule", self._screen_rule)
        with self._at(1, "The policy"):
            if not policy.mistakes and not 0 < len(policy.rules) <= MOST_RULES:
                raise BadPolicy(f"it must have from 1 to {MOST_RULES} [[rules]].")

    def _read_each(
        self, table: dict[str, Any], heading: str, noun: str, read: Callable[[int, int, dict[str, Any]], None]
    ) -> None:
        """Calls `read` with the number, the line and the content of each `[[heading]]`."""
        pattern = re.compile(rf"\s*\[\[\s*{re.escape(heading)}\s*\]\]")
        starts = [number for number, line in enumerate(self._lines, 1) if pattern.match(line)]
        for index, given in enumerate(self._section(table, heading, list)):
            line = starts[index] if index < len(starts) else self._policy.lines.get(heading.partition(".")[0], 1)
            with self._at(line, f"{noun} {index + 1}"):
                read(index + 1, line, given if isinstance(given, dict) else {})

    @contextlib.contextmanager
    def _at(self, line: int, subject: str) -> Iterator[None]:
        """Notes a mistake in the block as one of this part of the policy, and goes on."""
        try:
            yield
        except BadPolicy as error:
            kind: Literal["unknown", "invalid"] = "unknown" if isinstance(error, UnknownWord) else "invalid"
            self._policy.mistakes.append(PolicyMistake(kind, line, UserError(f"{subject}: {error}")))

    def _section(self, table: dict[str, Any], heading: str, kind: type) -> Any:
        key = heading.rpartition(".")[2]
        with self._at(self._policy.lines.get(heading.partition(".")[0], 1), "The policy"):
            if not isinstance(table.get(key, kind()), kind):
                raise BadPolicy(f"write {key} as {f'[{heading}]' if kind is dict else f'[[{heading}]]'}.")
            return table.get(key, kind())
        return kind()

    def _target(self, target: Any, call: Any) -> None:
        file, _, name = target.rpartition(":") if isinstance(target, str) and "\0" not in target else ("", "", "")
        if not is_source(file) or not all(map(_is_name, name.split("."))):
            raise BadPolicy('it needs a target, such as target = "shop/discounts.py:discount".')
        if call is not None and not (isinstance(call, str) and is_code(call, "eval")):
            raise BadPolicy('call must be one Python expression, such as "Cart(rank).discount(amount)".')
        self._policy.file, self._policy.target, self._policy.call = file.replace("\\", "/"), name, call

    def _term(self, name: str, given: Any) -> PolicyTerm:
        if not isinstance(given, dict) or not _is_name(given.get("parameter")):
            raise BadPolicy('it must name a parameter, as in { parameter = "amount" }.')
        _require_keys(given, ["parameter", "values", "min", "max", "step"])
        if any(term.parameter == given["parameter"] for term in self._policy.terms.values()):
            raise BadPolicy(f"another term already stands for {given['parameter']}. Keep one of them.")
        values = given.get("values", {})
        values = {str(item): item for item in values} if isinstance(values, list) else values
        if not isinstance(values, dict):
            raise BadPolicy('values must be a table, such as { premium = "gold" }.')
        least, most, step = (None if key not in given else _number(given[key], key) for key in ("min", "max", "step"))
        if (step is not None and step <= 0) or (least is not None and most is not None and least > most):
            raise BadPolicy("step must be above 0, and min at most max.")
        written = {word: _python(value) for word, value in values.items()}
        return PolicyTerm(name, given["parameter"], written, least, most, step)

    def _rule(self, number: int, line: int, given: dict[str, Any]) -> None:
        _require_keys(given, ["when", "then", "note"])
        self._policy.rules.append(Rule(number, line, *self._when(given), self._then(given)))

    def _screen(self, given: dict[str, Any]) -> None:
        policy, title, labels = self._policy, given.get("title", ""), given.get("labels", {})
        _require_keys(given, ["title", "labels", "rules"])
        if not isinstance(labels, dict) or not all(isinstance(text, str) for text in (title, *labels.values())):
            raise BadPolicy('the title and each label must be text, as in labels = { order_spend = "Order total" }.')
        groups = [list(policy.terms), list(policy.outcomes), *(list(term.values) for term in policy.terms.values())]
        _require_keys(labels, [word for words in groups for word in words])
        policy.screen.title, policy.screen.labels = title, labels
        for words in groups:
            for word in (word for word in words if word in labels):
                label = policy.screen.label(word)
                if not label:
                    raise BadPolicy(f"the label of {word} is empty. Write one, or leave it out.")
                if twins := [other for other in words if other != word and policy.screen.label(other) == label]:
                    raise BadPolicy(f"{word} and {twins[0]} both have the label {label!r}. Change one.")

    def _screen_rule(self, number: int, line: int, given: dict[str, Any]) -> None:
        actions: tuple[ScreenAction, ...] = get_args(ScreenAction)
        _require_keys(given, ["name", "when", *actions, "note"])
        chosen = [action for action in actions if action in given]
        if len(chosen) != 1 or not isinstance(given[chosen[0]], str):
            raise BadPolicy('it must have one of show = "TERM", hide = "TERM" and confirm = "OUTCOME".')
        if number > MOST_RULES:
            raise BadPolicy(f"a screen may have {MOST_RULES} rules. Split the policy.")
        action, subject = chosen[0], given[chosen[0]]
        section, known = ("outcomes", self._policy.outcomes) if action == "confirm" else ("terms", self._policy.terms)
        if subject not in known:
            raise UnknownWord(f"{subject} is not in [{section}]", subject, list(known))
        rule = ScreenRule(number, line, str(given.get("name", "")), *self._when(given), action, subject)
        self._policy.screen.rules.append(rule)

    def _when(self, given: dict[str, Any]) -> tuple[str, Condition]:
        """A rule's `when`, on one line, and what it means."""
        policy, when = self._policy, given.get("when")
        if when is None:
            return "", ALWAYS
        if not isinstance(when, str):
            raise BadPolicy('when must be text, such as "order_spend is over 50".')
        condition = read_condition(when, {name: list(term.values) for name, term in policy.terms.items()})
        for name in policy.terms:
            own = [clause for clause in clauses_of(condition) if clause.term == name]
            if own and len({type(clause.value) for clause in (*own, *policy.clauses(name))}) > 1:
                raise BadPolicy(
                    f"{name} is compared with values of different kinds. Keep to numbers, text, or yes and no."
                )
        return " ".join(when.split()), condition

    def _example(self, number: int, line: int, given: dict[str, Any]) -> None:
        terms, inner = self._policy.terms, given.get("given", {})
        stated = {key: value for key, value in given.items() if key in terms or key not in ("given", "then", "note")}
        stated |= inner if isinstance(inner, dict) else {}
        _require_keys(stated, list(terms))
        if missing := [name for name in terms if name not in stated and self._policy.clauses(name)]:
            raise BadPolicy(f"it gives no {missing[0]}. Write each term that a rule uses, as in given = {{ ... }}.")
        case = {name: self._stated(terms[name], value) for name, value in stated.items()}
        self._policy.examples.append(PolicyExample(number, line, case, self._then(given)))

    def _stated(self, term: PolicyTerm, given: Any) -> Value:
        if term.values and str(given) not in term.values:
            raise UnknownWord(f"{given} is not a value of {term.name}", str(given), list(term.values))
        if term.values:
            return str(given)
        value = given if isinstance(given, str | bool) else _number(given, term.name)
        if any(type(clause.value) is not type(value) for clause in self._policy.clauses(term.name)):
            raise BadPolicy(f"{given!r} is not the kind of value that the rules compare {term.name} with.")
        return value

    def _then(self, given: dict[str, Any]) -> PolicyOutcome:
        outcomes, name = self._policy.outcomes, given.get("then")
        if not isinstance(name, str) or name not in outcomes:
            cause = "it has no `then`" if name is None else f"{name} is not in [outcomes]"
            raise UnknownWord(cause, str(name), list(outcomes))
        return outcomes[name]


def _require_keys(table: dict[str, Any], keys: list[str]) -> None:
    if unknown := [key for key in table if key not in keys]:
        raise UnknownWord(f"{unknown[0]} is not known here", unknown[0], keys)


def _is_name(text: Any) -> bool:
    return isinstance(text, str) and text.isidentifier() and not keyword.iskeyword(text)


def _number(given: Any, what: str) -> Decimal:
    if type(given) not in (int, float) or not abs(given) < 1e18:
        raise BadPolicy(f"{what} must be a number.")
    return Decimal(str(given))


def _outcome(name: str, given: Any) -> PolicyOutcome:
    if isinstance(given, dict) and list(given) == ["raises"]:
        if not _is_name(given["raises"]):
            raise BadPolicy('raises must name an exception, such as "ValueError".')
        return PolicyOutcome(name, raises=given["raises"])
    return PolicyOutcome(name, python=_python(given))


def _python(given: Any) -> str:
    """A TOML value as Python. It stays a value, whatever its text. Only `{ expression = "..." }` is code."""
    if isinstance(given, dict) and list(given) == ["expression"]:
        if not isinstance(given["expression"], str) or not is_code(given["expression"].strip(), "eval"):
            raise BadPolicy('expression must be Python, such as "Rank.GOLD" or "None".')
        return given["expression"].strip()
    return repr(given)
