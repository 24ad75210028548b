"""Run a notebook as a kernel would, and judge each answer wherever it is checked.

An exercise keeps its best result, and a question its last.
"""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace

from heldout.judging.verdict import Verdict
from heldout_grader.answer_key.lesson_key import LessonKey
from heldout_grader.marking.answers import Try, lendable, try_answer
from heldout_grader.marking.script import Script
from heldout_grader.sandbox.launch import Launcher
from heldout_grader.sandbox.lender import Lender
from heldout_grader.sandbox.notebook_run import NotebookRun
from heldout_grader.sandbox.remote_answers import RemoteAnswers

MAX_TRIES = 20  # of one answer in one run, besides the one at the end
MAX_RUNS = 4
MAX_CELLS_IN_FULL = 50
RESTORED = "Marked with the course's supplied code in place of yours."
log = logging.getLogger(__name__)


class JudgedRun:
    def __init__(self, lesson_key: LessonKey, lender: Lender, script: Script) -> None:
        self.lesson_key, self.lender, self.script = lesson_key, lender, script
        self.best: dict[str, Try] = {}
        self.work: dict[str, str] = {}  # the code that each result is for

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return {name: found.verdict for name, found in self.best.items()}

    def judge_all(self, launcher: Launcher, files: Mapping[str, bytes]) -> dict[str, Verdict]:
        """Slow cells are cut short at first, and run in full if a failing answer could need them."""
        names, in_full = list(self.lesson_key.source.answers), set[int]()
        for _ in range(MAX_RUNS):
            with closing(NotebookRun(launcher, files, self.script.cells, in_full)) as run:
                self.run_through(run, names)
                failing = [name for name in names if not self.best[name].verdict.passed]
                more = sorted(run.cells_to_finish(failing) - in_full)
            if not (more := more[: MAX_CELLS_IN_FULL - len(in_full)]):
                break
            log.debug("Running the cells %s in full, for %s.", more, failing)
            in_full = in_full.union(more)
        verdicts = self.verdicts
        return {name: self.best[name].final(verdicts) for name in names}

    def run_through(self, run: NotebookRun, names: Sequence[str]) -> None:
        self.tries = Counter[str]()
        self.judged_at: dict[str, tuple[int, list[str]]] = {}
        for position, checked in [*self.script.checks, (len(self.script.cells), None)]:
            for called in run.run_to(position):
                self.judge(
                    run, [n for n in names if n in called and self.tries[n] < MAX_TRIES], True
                )
            if not checked:
                self.judge(run, names)
            elif self.tries[checked] < MAX_TRIES:
                self.judge(run, [checked])

    def judge(self, run: NotebookRun, names: Sequence[str], mid_cell: bool = False) -> None:
        """Judge those that are still open, unless nothing can have changed since their last try."""
        names = [name for name in names if self.is_open(name)]
        states = run.states([name for name in names if name in self.judged_at])
        for name in names:
            faulty = lendable(self.lesson_key, name, self.verdicts)
            if name in states and self.judged_at[name] == (states[name].version, faulty):
                continue
            self.tries[name] += 1
            found = self.try_once(RemoteAnswers(run), name, faulty)
            if not found.verdict.passed or name in self.lesson_key.questions:
                state = states.get(name) or run.states([name])[name]
                # A statement that is still running, such as a loop, may change more.
                self.judged_at[name] = (
                    -1 if mid_cell and self.is_own(run) else state.version,
                    faulty,
                )
                if state.uses_overridden:
                    restored = self.try_once(RemoteAnswers(run, restores=True), name, faulty)
                    if restored.rank > found.rank:
                        found = restored
                        found.verdict.seen = f"{found.verdict.seen or ''} {RESTORED}".strip()
            self.keep(name, found, run.position + mid_cell)

    def is_own(self, run: NotebookRun) -> bool:
        return not self.script.cells[run.position].released

    def is_open(self, name: str) -> bool:
        passed = name in self.best and self.best[name].verdict.passed
        return name in self.lesson_key.questions or not passed

    def try_once(self, answers: RemoteAnswers, name: str, faulty: Sequence[str]) -> Try:
        def borrowing(names: Sequence[str]) -> RemoteAnswers:
            borrowed = {other: self.lesson_key.signatures[other] for other in names}
            return replace(answers, borrowed=borrowed, lender=self.lender)

        return try_answer(self.lesson_key, name, answers, borrowing, faulty)

    def keep(self, name: str, found: Try, position: int) -> None:
        if before := self.best.get(name):
            if name in self.lesson_key.questions:
                # Only another choice replaces a choice: not a blank, nor a reuse of the name.
                if before.verdict.choice and not found.verdict.choice:
                    return
            elif found.rank < before.rank:
                return
        self.best[name] = found
        self.work[name] = self.script.definition(name, position)
