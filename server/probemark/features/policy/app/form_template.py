"""The part that all generated applications share. probemark copies this text, and never imports it.

It runs in the project's interpreter, so it keeps to Python 3.9.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Number
from typing import Any, ClassVar

from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Button, Checkbox, Footer, Input, Select, Static

NUMBER = re.compile(r"-?[0-9]{1,18}(\.[0-9]{1,9})?")

Case = dict[str, Any]  # A value for each of the policy's terms: a word, a `Decimal`, a text, or yes or no.


@dataclass
class FormField:
    term: str
    label: str
    parameter: str
    argument: Callable[[Any], Any]  # Turns the term's value into the function's argument.
    default: Any  # Its value while it is hidden. Its type decides how it is asked for.
    choices: dict[str, str] = field(default_factory=dict)  # The label of each word.
    limits: str = ""
    least: Decimal | None = None
    most: Decimal | None = None
    step: Decimal | None = None
    origin: Decimal = Decimal(0)  # The steps count from here.
    may_be_blank: bool = False
    is_shown: Callable[[Case], bool] = lambda case: True

    def widget(self) -> Widget:
        if self.choices:
            return Select([(Content(label), word) for word, label in self.choices.items()], classes="entry")
        if isinstance(self.default, bool):
            return Checkbox("No", classes="entry")
        return Input(classes="entry")

    def read(self, entered: Any) -> Any:
        """The value that an entry stands for, or None if it is missing or outside the limits."""
        if self.choices:
            return entered if entered in self.choices else None
        if isinstance(self.default, bool):
            return entered
        if isinstance(self.default, str):
            return entered.strip() if entered.strip() or self.may_be_blank else None
        if not NUMBER.fullmatch(entered.strip()):
            return None
        number = Decimal(entered)
        if (self.least is not None and number < self.least) or (self.most is not None and number > self.most):
            return None
        return None if self.step and (number - self.origin) % self.step else number


@dataclass
class FormRule:
    title: str
    applies: Callable[[Case], bool]
    outcome: str
    result: Callable[..., Any] | None = None  # What the function must return, given its arguments.
    raises: str | None = None  # Or the exception that it must raise.
    needs_confirming: Callable[[Case], bool] = lambda case: False


class PolicyForm(App[None]):
    """Asks for each term, calls the function, and shows its result with the outcome and the rule."""

    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = ".entry"
    BINDINGS: ClassVar[list[BindingType]] = [("ctrl+q", "quit", "Quit"), ("ctrl+n", "focus_next", "Next field")]
    CSS = """
        #title { padding: 0 2; background: $primary; color: $text; text-style: bold; }
        #fields { padding: 1 1 0 1; }
        .row { height: auto; }
        .label { padding: 0 1; }
        #answer { height: auto; min-height: 5; padding: 0 1; margin: 0 1; border: round $primary; }
        #outcome { text-style: bold; }
        #rule { color: $text-muted; }
    """

    def __init__(self, title: str, fields: list[FormField], rules: list[FormRule], decide: Callable[..., Any]) -> None:
        super().__init__()
        self.title, self.fields, self.rules, self.decide = title, fields, rules, decide
        self.texts: dict[str, str] = {}

    def compose(self) -> ComposeResult:
        yield Static(Content(self.title), id="title")
        with VerticalScroll(id="fields", can_focus=False):
            for item in self.fields:
                with Vertical(classes="row"):
                    yield Static(Content.assemble((item.label, "bold"), "  ", (item.limits, "dim")), classes="label")
                    yield item.widget()
        with Vertical(id="answer"):
            yield from (Static(id=name) for name in ("outcome", "result", "rule"))
            yield Button("Confirm", id="confirm", variant="warning")
        yield Footer()

    def on_mount(self) -> None:
        self.query_one(Button).active_effect_duration = 0  # Or a press that soon follows another is ignored.
        self.show_answer()

    def on_input_changed(self) -> None:
        self.show_answer()

    def on_select_changed(self) -> None:
        self.show_answer()

    def on_checkbox_changed(self, event: Checkbox.Changed) -> None:
        event.checkbox.label = "Yes" if event.value else "No"
        self.show_answer()

    def on_button_pressed(self) -> None:
        self.show_answer(is_confirmed=True)

    def show_answer(self, is_confirmed: bool = False) -> None:
        case, missing = self.read_case()
        rule = None if missing else next((rule for rule in self.rules if rule.applies(case)), None)
        if rule is None:
            wanted = "; ".join(f"{item.label} ({item.limits})" if item.limits else item.label for item in missing)
            self.show_texts("No outcome yet", f"Fill in: {wanted}" if missing else "No rule applies.")
            return
        result, is_right = self.call_function(rule, case)
        if not is_right:
            self.show_texts("The function no longer follows the policy", result, f"{rule.title} gives {rule.outcome}.")
        elif not rule.needs_confirming(case):
            self.show_texts(rule.outcome, result, rule.title)
        elif is_confirmed:
            self.show_texts(f"{rule.outcome} (confirmed)", result, rule.title)
        else:
            self.show_texts(f"Please confirm: {rule.outcome}", result, rule.title, has_button=True)

    def read_case(self) -> tuple[Case, list[FormField]]:
        """Shows and hides fields, and returns what they hold, with those that are still to be filled in."""
        entries: list[Any] = list(self.query(".entry"))
        values = {item.term: item.read(entries[index].value) for index, item in enumerate(self.fields)}
        case = {item.term: item.default if values[item.term] is None else values[item.term] for item in self.fields}
        shown = [item for item in self.fields if item.is_shown(case)]
        for index, row in enumerate(self.query(".row")):
            row.display = self.fields[index] in shown
        case.update({item.term: item.default for item in self.fields if item not in shown})
        return case, [item for item in shown if values[item.term] is None]

    def call_function(self, rule: FormRule, case: Case) -> tuple[str, bool]:
        """What the function gives, in words, and whether that is the rule's outcome."""
        arguments = {item.parameter: item.argument(case[item.term]) for item in self.fields}
        try:
            result = self.decide(**arguments)
        except Exception as error:
            return f"Raises {type(error).__name__}", type(error).__name__ == rule.raises
        return f"Result: {result}", rule.result is not None and is_alike(result, rule.result(**arguments))

    def show_texts(self, outcome: str, result: str, rule: str = "", has_button: bool = False) -> None:
        for name, text in (("outcome", outcome), ("result", result), ("rule", rule)):
            plain = "".join(item if item.isprintable() else ascii(item)[1:-1] for item in text)
            if self.texts.get(name) != plain:  # Each update lays the screen out anew.
                self.texts[name] = plain
                self.query_one(f"#{name}", Static).update(Content(plain))
        self.query_one("#confirm").display = has_button


def is_alike(result: Any, wanted: Any) -> bool:
    """Numbers are alike whatever their type, and an object without `==` is compared by what it holds."""
    if all(isinstance(item, Number) for item in (result, wanted)):
        return math.isclose(result, wanted)
    is_one_class = type(result) is type(wanted) and hasattr(result, "__dict__")
    return bool(result == wanted) or (is_one_class and vars(result) == vars(wanted))
