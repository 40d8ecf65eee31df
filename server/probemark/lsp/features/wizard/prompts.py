"""A step of the mint dialogue in words, with its answers. Every editor shows the same ones."""

import uuid
from dataclasses import dataclass, field
from typing import Any

from probemark.features.mint.steps import MintEnd, MintQuestion
from probemark.phrases import plural
from probemark.report.mint import answer_text, answers_texts, end_message

Fields = dict[str, Any]


@dataclass(frozen=True)
class Choice:
    title: str
    answer: Fields  # For `probemark.mintAnswer`.
    detail: str = ""

    @property
    def line(self) -> str:
        """The choice on one line. An arrow keeps a result apart from the numbers of a menu."""
        title = f"→ {self.title}" if "choose" in self.answer else self.title
        return f"{title}  ({self.detail})" if self.detail else title


@dataclass(frozen=True)
class Prompt:
    heading: str
    text: str
    choices: tuple[Choice, ...]
    call: str = ""  # The input on one line, when a result may be typed.
    tally: str = ""
    earlier: tuple[str, ...] = ()  # Answers from before this mint, which count too.
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def line(self) -> str:
        earlier = f" Earlier answers count too: {'; '.join(self.earlier)}." if self.earlier else ""
        return f"{self.heading}: {self.text}" + (f" ({self.tally})" if self.tally else "") + earlier

    def as_json(self) -> Fields:
        choices = [{"title": item.title, "detail": item.detail, "answer": item.answer} for item in self.choices]
        words = {"heading": self.heading, "text": self.text, "tally": self.tally, "earlier": list(self.earlier)}
        return {"id": self.id, **words, "choices": choices, "takesText": bool(self.call)}


BACK = Choice("Back to the last question", {"back": True})
RECONSIDER = Choice("Ask the earlier questions again", {"reconsider": True})
CLOSE = Choice("Stop for now", {"cancel": True}, "the answers are kept")


def prompt_for(question: MintQuestion) -> Prompt:
    shown = [" ".join(option.shown.splitlines()) for option in question.options]
    choices = [
        Choice(
            f"{text} #{index + 1}" if shown.count(text) > 1 else text,  # A protocol's prompt is answered by title.
            {"choose": index},
            f"from {plural(option.candidates, 'draft')}",
        )
        for index, (text, option) in enumerate(zip(shown, question.options, strict=True))
    ]
    choices.append(Choice("No caller passes this", {"invalid": True}))
    if question.earlier:
        choices.append(RECONSIDER)
    if question.number > 1:
        choices.append(BACK)
    choices.append(Choice("Write the code now", {"stop": True}) if question.behaviors == 1 else CLOSE)
    tally = (
        f"the model's {question.candidates} drafts disagree"
        if question.behaviors > 1
        else "checking the draft that is left"
    )
    text = f"What should {question.input.summary} give?"
    if question.asked_before:
        tally = f"asked again; the earlier answer was {answer_text(question.asked_before)}"
    heading, earlier = f"Mint, question {question.number}", tuple(answers_texts(question.earlier))
    return Prompt(heading, text, tuple(choices), question.input.summary, tally, earlier)


def dead_end(end: MintEnd) -> Prompt:
    """The prompt when no code fits. A slip in an answer is the usual cause, so the way back stays open."""
    ways = ((BACK, bool(end.questions)), (RECONSIDER, bool(end.earlier)))
    return Prompt("Mint", end_message(end), (*(choice for choice, is_open in ways if is_open), CLOSE))


def not_placed(reason: str) -> Prompt:
    return Prompt("Mint", f"The code is ready, but not written. {reason}", (Choice("Try again", {"stop": True}), CLOSE))
