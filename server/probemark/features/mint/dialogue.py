"""The state machine behind every front end. Its methods block, and are called from one thread at a time."""

from __future__ import annotations

import ast
import itertools
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from probemark.cancel import Cancel
from probemark.engine.address import addresses
from probemark.engine.change import Options
from probemark.engine.witnessing.book import Entry
from probemark.engine.witnessing.export import export
from probemark.engine.witnessing.pins import pin
from probemark.errors import UserError
from probemark.features.mint.asking import Asking
from probemark.features.mint.candidates import Candidate
from probemark.features.mint.choosing import Chooser
from probemark.features.mint.contest import Contest, Sample
from probemark.features.mint.journal import Journal, Said
from probemark.features.mint.placing import placed
from probemark.features.mint.rounds import Request, Rounds
from probemark.features.mint.shared import shared_candidates
from probemark.features.mint.site import MOST_CANDIDATES, MOST_ROUNDS, Site
from probemark.features.mint.steps import Answer, End, Question
from probemark.features.mint.stubs import Stub
from probemark.phrases import plural
from probemark.source.layout import read_disk
from probemark.source.text_files import read_source, write_file

CONFIRMATIONS = 3
ENOUGH_QUESTIONS = 5


@dataclass(frozen=True)
class Task:
    path: Path  # It need not exist.
    stub: Stub
    text: str | None = None  # An unsaved buffer, in place of what is on disk.
    confirm: int | None = None  # None is up to three, while the dialogue is short and they are of use.
    most_questions: int = 12
    options: Options = field(default_factory=Options)
    registry: str | None = None  # In place of the project's.


class Dialogue:
    """Call `next`, then `answer`, until `next` gives an `End`. It has its own workers, which `close` ends.

    After `Cancelled`, or any error from `next`, close it: a new one resumes where this one was.
    """

    def __init__(
        self, task: Task, rounds: Rounds, report: Callable[[str], None] = lambda _: None, cancel: Cancel | None = None
    ) -> None:
        self._task, self._rounds, self._report = task, rounds, report
        self._site = Site(task.path, task.stub, task.text, task.options, cancel or Cancel())
        self._journal = Journal(self._site, rounds.origin)
        self._most_answers = len(self._journal.said) + task.most_questions
        self._contest = Contest(self._site.members)
        self._played: list[list[Candidate]] = []  # By round.
        self._searched: list[set[Candidate]] = []
        self._spent: set[Sample] = set()
        self._asking: Asking | None = None
        self._survivor: Candidate | None = None
        self._is_stopped = False
        self.dropped: list[str] = []  # One sentence for each candidate that was turned away.

    def close(self) -> None:
        self._site.pool.close()

    def next(self) -> Question | End:
        """The same question again, until it is answered."""
        while self._asking is None:
            alive = self._alive()
            if not alive:
                if self._is_stopped or not self._play_round():
                    return self._nothing_fits()
                continue
            chooser = self._chooser(alive)
            may_ask = not self._is_stopped and len(self._journal.said) < self._most_answers
            if may_ask:
                self._report("Choosing a question")
            sample = chooser.splitting() if may_ask else None
            if may_ask and sample is None and alive[1:] and set(alive) not in self._searched:
                self._search(alive)  # What is left to find is rare, and now gets all the effort.
                continue
            is_confirmation = sample is None
            sample = sample or (
                chooser.confirming(self._task.confirm is not None) if may_ask and self._may_confirm() else None
            )
            if sample is None:
                return self._end(chooser.behaviors())
            asking = Asking(sample, alive, is_confirmation, len(self._journal.said) + 1, len(chooser.behaviors()))
            settled = {(entry.record.setup, entry.record.call) for entry in self._journal.entries()}
            if asking.is_sound and (asking.question.setup, asking.question.call) not in settled:
                self._asking = asking
            else:
                self._spent.add(sample)
        return self._asking.question

    def answer(self, answer: Answer) -> None:
        """It is in the ledger when this returns. After a `UserError`, the question is still open.

        `stop` ends without code while candidates still disagree. `back` works at the end too.
        """
        if answer.kind == "stop":
            self._is_stopped = True
        elif answer.kind == "back":
            if not self._journal.said:
                raise UserError("There is no earlier answer to go back to.")
            self._journal.take_back()
            self._is_stopped, self._survivor = False, None
        elif self._asking is None:
            raise UserError("No question is open.")
        else:
            question, expected = self._asking.question, self._asking.expected(answer)
            rejected = tuple(item.shown for item in question.options if expected and item.shown != expected.shown)
            said = Said(question.setup, question.call, question.is_confirmation, self._asking.sample.traits)
            self._journal.add(said, expected, rejected)
        self._asking = None

    def write_code(self) -> None:
        """Into the file as it is on disk now. An editor applies `placing.place` to its buffer instead."""
        assert self._survivor is not None
        site = self._site
        write_file(site.path, site.encoded(placed(read_source(site.path), site.stub, self._survivor.source)))

    def write_evidence(self, tests_folder: Path | None = None) -> Path | None:
        """Ends the mint, and gives the pytest file, if there is a witness for one. No file is overwritten."""
        assert self._survivor is not None
        site, witnesses = self._site, self._witnesses()
        is_loose = not (site.root / "tests").is_dir() and not site.path.with_name("__init__.py").exists()
        folder = tests_folder or (site.path.parent if is_loose else site.root / "tests")
        content = export(self._survivor.version, witnesses, folder.resolve()).encode(errors="backslashreplace")
        stem = f"test_{site.stub.name.replace('.', '_').lower()}_witness"
        paths = (folder / f"{stem}{f'_{number}' * (number > 1)}.py" for number in itertools.count(1))
        path = next(path for path in paths if not os.path.lexists(path) or read_disk(path) == content)
        if witnesses:
            write_file(path, content)
        self._journal.finish()
        return path if witnesses else None

    def _witnesses(self) -> list[Entry]:
        return [entry for entry in self._journal.entries() if entry.record.kind == "witness"]

    def _alive(self) -> list[Candidate]:
        """Of the first round in which any fits. Those that do just what was answered beat those that do more."""
        witnesses = self._witnesses()
        fitting = ([item for item in played if all(map(item.fits, witnesses))] for played in self._played)
        alive = next(filter(None, fitting), [])
        for entry in witnesses if len(alive) > 1 else ():
            expression = entry.record.expected and entry.record.expected.expression
            if expression:
                wanted = ast.unparse(ast.parse(expression, mode="eval"))
                alive = [item for item in alive if pin(item.show(entry.input)).shown == wanted] or alive
        return alive

    def _play_round(self) -> bool:
        number, journal = len(self._played), self._journal
        if not number:
            self._site.require_libraries()
        if number >= len(journal.rounds):  # It holds fewer after a dead end.
            self._report("Getting candidates" if not number else "No candidate fits; getting new ones")
            sources = self._rounds.candidates(self._request()) if number < MOST_ROUNDS else None
            if sources is None:
                return False
            shared, problems = shared_candidates(self._site, self._task.registry) if not number else ([], [])
            self.dropped += problems
            journal.add_round([*sources, *shared][:MOST_CANDIDATES])
        contest, sources, known = self._contest, journal.rounds[number], len(self._contest.candidates)
        first = sum(map(len, journal.rounds[:number])) + 1
        for count, source in enumerate(sources, first):
            self._report(f"Trying candidate {count - first + 1} of {len(sources)}")
            try:
                flaw = contest.admit(Candidate(self._site, count, source))
            except UserError as error:
                flaw = str(error)
            self.dropped += [f"Candidate {count} was dropped. {flaw}"] * bool(flaw)
        if newcomers := contest.candidates[known:]:
            self._search(newcomers)
            flaws = contest.drop_flawed(newcomers)
            self.dropped += [f"Candidate {item.number} was dropped. {flaw}" for item, flaw in flaws.items()]
        self._played.append(contest.candidates[known:])
        return True

    def _search(self, among: list[Candidate]) -> None:
        seconds = among[0].lab.change.budget(self._site.symbol.file) / 2
        self._contest.search(among, seconds, lambda count: self._report(f"Tried {plural(count, 'input')}"))
        self._searched.append(set(among))

    def _request(self) -> Request:
        site, witnesses = self._site, self._witnesses()
        nearest = max(self._contest.candidates, key=lambda item: sum(map(item.fits, witnesses)), default=None)
        records = [entry.record for entry in self._journal.entries()]
        source = nearest.source if nearest else None
        return Request(len(self._played), site.stub, site.with_stub, records, source, self.dropped, site.cancel)

    def _chooser(self, alive: list[Candidate]) -> Chooser:
        found: dict[str, list[Sample]] = {"witness": [], "invalid": []}
        traits = {(said.setup, said.call): said.traits for said in self._journal.said}
        for entry in self._journal.entries():
            known = traits.get((entry.record.setup, entry.record.call), frozenset())
            found[entry.record.kind].append(self._contest.written(entry.input, known))
        return Chooser(self._contest, alive, found["witness"], found["invalid"], self._spent)

    def _may_confirm(self) -> bool:
        said = self._journal.said
        confirmed = sum(item.is_confirmation for item in said)
        if self._task.confirm is not None:
            return confirmed < self._task.confirm
        return confirmed < CONFIRMATIONS and len(said) < ENOUGH_QUESTIONS

    def _end(self, behaviors: list[list[Candidate]]) -> End:
        count = len(self._journal.said)
        if self._is_stopped and len(behaviors) > 1:
            return End(None, f"Stopped with {len(behaviors)} behaviors left. Mint again to go on from here.", count)
        self._survivor = survivor = behaviors[0][0]
        message = f"Candidate {survivor.number} fits {plural(len(self._witnesses()), 'answer')}."
        if len(behaviors) > 1:
            message += " So do candidates that differ from it, but the limit on questions was reached."
        return End(survivor.source, message, count, addresses(survivor.lab, survivor.target)[0])

    def _nothing_fits(self) -> End:
        count = len(self._journal.said)
        if self._is_stopped:
            return End(None, "Stopped. Mint again to go on from here.", count)
        self._journal.forget_rounds()
        self._rounds.forget()
        if not self._contest.candidates:
            return End(None, " ".join(["No candidate could be run, so no code was written.", *self.dropped[:3]]), count)
        return End(
            None,
            "No candidate fits all the answers, so no code was written. The answers are in the ledger: "
            "mint again with other candidates, or write the code yourself and run `probemark check`.",
            count,
        )
