"""The state machine behind every front end. Its methods block, and are called from one thread at a time."""

import ast
import dataclasses
import itertools
import os
from collections.abc import Callable
from pathlib import Path

from probemark import api, tuning
from probemark.cancel import Cancel
from probemark.errors import UserError
from probemark.features.mint.asking import Asking
from probemark.features.mint.candidates import Candidate
from probemark.features.mint.choosing import Chooser
from probemark.features.mint.comparison import CandidateComparison
from probemark.features.mint.journal import Answered, Journal
from probemark.features.mint.placing import placed
from probemark.features.mint.rounds import MOST_CANDIDATES, MOST_ROUNDS, RoundRequest, Rounds
from probemark.features.mint.samples import Sample
from probemark.features.mint.shared import shared_candidates
from probemark.features.mint.site import MintSite, MintTask
from probemark.features.mint.steps import Dropped, MintAnswer, MintEnd, MintProgress, MintQuestion, Problem
from probemark.features.witness.export import export
from probemark.source.layout import read_disk
from probemark.source.source_file import PACKAGE_FILE, SUFFIX
from probemark.source.text_files import encoded, read_source, write_file


class Dialogue:
    """Call `next`, then `answer`, until `next` gives a `MintEnd`. It has its own workers, which `close` ends.

    After `Cancelled`, or any error from `next`, close it: a new one resumes where this one was.
    """

    def __init__(self, task: MintTask, rounds: Rounds, report: Callable[[MintProgress], None], cancel: Cancel) -> None:
        self._task, self._rounds, self._report, self._site = task, rounds, report, MintSite(task, cancel)
        self._journal = Journal(self._site, rounds.origin)
        self._most_answers = len(self._journal.answers) + len(self._journal.doubted()) + task.most_questions
        self._comparison = CandidateComparison(self._site.members, report)
        self._played: list[list[Candidate]] = []  # By round.
        self._searched: list[set[Candidate]] = []
        self._spent: set[Sample] = set()
        self._open: tuple[MintQuestion, Asking] | None = None
        self._survivor: Candidate | None = None
        self._is_stopped = False
        self.problems: list[Problem] = []

    def close(self) -> None:
        self._comparison.close()
        self._site.pool.close()

    def next(self) -> MintQuestion | MintEnd:
        """The open question, a new one if there is none, or the end."""
        while self._open is None:
            if not (alive := self._alive()):
                if self._is_stopped or not self._play_round():
                    return self._nothing_fits()
                continue
            chooser, answers = self._chooser(alive), self._journal.answers
            if self._is_stopped or len(answers) >= self._most_answers:
                return self._end(chooser.behaviors())
            self._report(MintProgress("choosing"))
            if self._ask_again(alive, chooser):
                continue
            sample = chooser.splitting()
            is_confirmation = sample is None
            if is_confirmation and len(alive) > 1 and set(alive) not in self._searched:
                self._search(alive)  # What is left to find is rare, and now gets all the effort.
                continue
            sample = sample or self._confirming(chooser)
            if sample is None:
                return self._end(chooser.behaviors())
            asking = Asking(sample, alive)
            settled = {(entry.record.setup, entry.record.call) for entry in self._journal.entries()}
            is_new = (asking.input.setup, asking.input.call) not in settled
            if is_new and asking.options and (is_confirmation or asking.shows_disagreement):
                self._open = self._question(asking, is_confirmation, chooser), asking
            else:
                self._spent.add(sample)
        return self._open[0]

    def answer(self, answer: MintAnswer) -> None:
        """Stores the answer in the ledger. After a `UserError`, the question is still open.

        `stop` ends without code while candidates still disagree. `back` works at the end too.
        """
        if answer.kind == "stop":
            self._is_stopped = True
        elif answer.kind == "back":
            self._journal.take_back()
            self._is_stopped, self._survivor = False, None
        elif answer.kind == "reconsider":
            self._most_answers += len(self._journal.earlier())
            self._journal.doubt_earlier()
        elif self._open is None:
            raise UserError("No question is open.")
        else:
            question, asking = self._open
            expected, given = asking.expected(answer), question.input
            rejected = tuple(item.shown for item in question.options if expected and item.shown != expected.shown)
            answered = Answered(given.setup, given.call, question.is_confirmation, asking.sample.traits)
            self._journal.add(answered, expected, rejected)
        self._open = None

    def write_code(self) -> None:
        """Places the code in the file as it is on disk now. An editor applies `placing.place` to its buffer instead."""
        assert self._survivor is not None
        path = self._site.path
        write_file(path, encoded(placed(read_source(path), self._site.stub, self._survivor.source), path))

    def write_tests(self, tests_folder: Path | None = None) -> Path | None:
        """Ends the mint, and writes its witnesses, if any, as a pytest file. It replaces only an earlier mint's own."""
        assert self._survivor is not None
        site, witnesses = self._site, self._journal.witnesses()
        is_loose = not (site.root / "tests").is_dir() and not site.path.with_name(PACKAGE_FILE).exists()
        folder = tests_folder or (site.path.parent if is_loose else site.root / "tests")
        content = export(self._survivor.version, witnesses, folder.resolve()).encode(errors="backslashreplace")
        self._journal.remove_tests()
        stem = f"test_{site.stub.name.replace('.', '_').lower()}_witness"
        stems = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
        paths = (folder / (name + SUFFIX) for name in stems)
        path = next(path for path in paths if not os.path.lexists(path) or read_disk(path) == content)
        if witnesses:
            write_file(path, content)
        self._journal.finish(path if witnesses else None)
        return path if witnesses else None

    def _ask_again(self, alive: list[Candidate], chooser: Chooser) -> bool:
        """Opens the question for an answer that no longer counts, if there is one that still fits the signature."""
        for entry in self._journal.doubted():
            asking = Asking(self._comparison.sample_of_entry(entry.input, frozenset()), alive)
            if asking.is_callable and asking.options:
                question = self._question(asking, not asking.shows_disagreement, chooser)
                self._open = dataclasses.replace(question, asked_before=entry), asking
                return True
        return False

    def _question(self, asking: Asking, is_confirmation: bool, chooser: Chooser) -> MintQuestion:
        counts = len(self._journal.answers) + 1, len(chooser.alive), len(chooser.behaviors())
        return MintQuestion(asking.input, asking.options, is_confirmation, *counts, tuple(self._journal.earlier()))

    def _alive(self) -> list[Candidate]:
        """Those that fit the answers, of the first round in which any does. Doing just that beats doing more."""
        witnesses = self._journal.witnesses()
        fitting = ([item for item in played if all(map(item.fits, witnesses))] for played in self._played)
        alive = next(filter(None, fitting), [])
        for entry in witnesses:
            if len(alive) > 1 and entry.record.expected and entry.record.expected.expression:
                wanted = ast.unparse(ast.parse(entry.record.expected.expression, mode="eval"))
                alive = [item for item in alive if api.pins.pin(item.run_alone(entry.input)).shown == wanted] or alive
        return alive

    def _play_round(self) -> bool:
        """Loads, searches and screens the next round's candidates. False if there is no further round."""
        number, rounds, comparison = len(self._played), self._journal.rounds, self._comparison
        if not number:
            self._site.require_libraries()
        if number >= len(rounds) and not self._fetch_round(number):  # A resumed mint has them in its journal.
            return False
        session, known = self._site.open_session(self._site.with_stub), len(comparison.candidates)
        earlier = sum(map(len, rounds[:number]))
        for count, source in enumerate(rounds[number], 1):
            self._report(MintProgress("trying", count, len(rounds[number])))
            try:
                if dropped := comparison.admit(Candidate(self._site, session, earlier + count, source)):
                    self.problems.append(dropped)
            except UserError as error:
                self.problems.append(Dropped(earlier + count, error))
        self._search(comparison.candidates[known:])
        self.problems += comparison.drop_flawed(comparison.candidates[known:])
        self._played.append(comparison.candidates[known:])
        return True

    def _fetch_round(self, number: int) -> bool:
        """Adds a new round's sources to the journal, or returns False if there are no more."""
        self._report(MintProgress("next-round" if number else "first-round"))
        site, witnesses = self._site, self._journal.witnesses()
        nearest = max(self._comparison.candidates, key=lambda item: sum(map(item.fits, witnesses)), default=None)
        records, source = [entry.record for entry in self._journal.entries()], nearest.source if nearest else None
        request = RoundRequest(number, site.stub, site.with_stub, records, source, self.problems, site.cancel)
        if number >= MOST_ROUNDS or (sources := self._rounds.candidates(request)) is None:
            return False
        shared, problems = ([], []) if number else shared_candidates(site, self._task.registry)
        self.problems += problems
        self._journal.add_round([*sources, *shared][:MOST_CANDIDATES])
        return True

    def _search(self, among: list[Candidate]) -> None:
        self._comparison.search(among)
        self._searched.append(set(among))

    def _chooser(self, alive: list[Candidate]) -> Chooser:
        found: dict[str, list[Sample]] = {"witness": [], "invalid": []}
        traits = {(item.setup, item.call): item.traits for item in self._journal.answers}
        for entry in self._journal.entries():
            known = traits.get((entry.record.setup, entry.record.call), frozenset())
            found[entry.record.kind].append(self._comparison.sample_of_entry(entry.input, known))
        return Chooser(self._comparison, alive, found["witness"], found["invalid"], self._spent)

    def _confirming(self, chooser: Chooser) -> Sample | None:
        """The next input on which to confirm the survivor. In a long dialogue, only one of a kind that is new."""
        answers = self._journal.answers
        if self._task.confirmations is not None:
            is_wanted = sum(item.is_confirmation for item in answers) < self._task.confirmations
            return chooser.confirming(at_any_rate=True) if is_wanted else None
        if len(answers) >= tuning.MINT_MOST_BEFORE_CONFIRMING:
            return None
        # Earlier answers are shown with a question, so that they never decide unseen.
        is_unseen = not answers and bool(self._journal.earlier())
        return chooser.confirming(is_unseen, only_new_kinds=len(answers) >= tuning.MINT_ENOUGH_QUESTIONS)

    def _end(self, behaviors: list[list[Candidate]]) -> MintEnd:
        questions = len(self._journal.answers)
        if self._is_stopped and len(behaviors) > 1:
            return MintEnd("stopped", questions, len(behaviors))
        self._survivor = survivor = behaviors[0][0]
        witnesses, (address,) = len(self._journal.witnesses()), api.addresses(survivor.target)
        end = MintEnd("minted", questions, len(behaviors), survivor.source, survivor.number, witnesses, address)
        return dataclasses.replace(end, earlier=tuple(self._journal.earlier()))

    def _nothing_fits(self) -> MintEnd:
        questions = len(self._journal.answers)
        if self._is_stopped:
            return MintEnd("stopped", questions)
        self._journal.forget_rounds()
        self._rounds.forget()
        if self._comparison.candidates:
            return MintEnd("nothing-fits", questions, earlier=tuple(self._journal.earlier()))
        return MintEnd("nothing-ran", questions, problems=tuple(self.problems))
