"""Grade one submission: intake, then the sandbox, then the judge. It writes no file."""

import logging
from contextlib import closing
from pathlib import PurePosixPath
from typing import NamedTuple

from heldout import render
from heldout.judging.observe import Unusable
from heldout.judging.suite import Suite
from heldout_grader.answer_key.lesson_key import LessonKey
from heldout_grader.course import cells
from heldout_grader.course.errors import MachineFailure, Ungradable, UsageError
from heldout_grader.intake.identify import Found, identify
from heldout_grader.intake.repair import Repaired, repair
from heldout_grader.intake.submission import Submission
from heldout_grader.marking import hand_written
from heldout_grader.marking.autograded import Outputs, as_output, autograded_notebook
from heldout_grader.marking.job import Job
from heldout_grader.marking.judged_run import JudgedRun
from heldout_grader.marking.record import Mark, Record
from heldout_grader.marking.script import script_of
from heldout_grader.marking.unjudged import excuse_additions, flags_of, marks_by_hand
from heldout_grader.sandbox.availability import prove
from heldout_grader.sandbox.launch import launcher
from heldout_grader.sandbox.lender import Lender
from heldout_grader.sandbox.remote import Remote

MAX_WORK = 20_000  # characters of an answer that are kept for the feedback page
TRIES_OF_THE_MACHINE = 3
log = logging.getLogger(__name__)


class Marked(NamedTuple):
    record: Record
    notebooks: dict[str, bytes]
    is_provisional: bool = False  # the cause lay with the grader, so the next run tries again


class Grader:
    def __init__(self, job: Job) -> None:
        self.job = job
        # The references get a parent of their own, so that they share no folder with student code.
        self.students, self.lenders = launcher(job.setting), launcher(job.setting)
        self.lesson_key = LessonKey(job.source)
        self.lender = Lender(self.lenders, self.lesson_key.cells())
        try:
            self.students.warm(self.lenders)
            for name in job.source.answers:
                self.lesson_key.item(name)
            prove(self.students)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.lender.run.close()
        self.lenders.close()
        self.students.close()

    def mark(self, submission: Submission) -> Marked:
        """One submission never stops the batch: whatever goes wrong becomes its cause."""
        for _ in range(TRIES_OF_THE_MACHINE):
            try:
                return self.mark_notebooks(submission.unzipped())
            except UsageError:
                raise
            except (Ungradable, Unusable) as problem:
                return self.ungraded(str(problem))
            except MachineFailure as failure:
                cause = f"The grading machine failed: {failure}. Grade again."
                log.debug(cause, exc_info=True)
                self.close()  # the next try starts afresh
            except Exception as error:
                log.debug("The grader failed.", exc_info=True)
                cause = f"The grader could not handle this submission: {error!r}"[:300]
                break
        return self.ungraded(cause)._replace(is_provisional=True)

    def ungraded(self, cause: str) -> Marked:
        record = Record(cause.encode(errors="replace").decode())
        notes = [f"Not graded. {record.cause}"]
        blanks = [repair([], template) for template in self.job.templates]
        return Marked(record, {b.template.name: autograded_notebook(b, {}, notes) for b in blanks})

    def mark_notebooks(self, submission: Submission) -> Marked:
        chosen, notes = identify(submission, self.job.templates)
        record, notebooks = Record(notes=[n.encode(errors="replace").decode() for n in notes]), {}
        for found in chosen:
            repaired, template = found.repaired, found.repaired.template
            outputs: Outputs = {}
            files = self.files_for(found, submission)
            if template.hand_written_tests:
                with closing(Remote(self.students, self.job.support | files)) as remote:
                    outputs = hand_written.run_cells(repaired, remote, self.job.ignored_stderr)
                record.marks += hand_written.mark_tests(repaired, outputs)
            if template.judged:
                record.marks += self.mark_answers(repaired, files, outputs)
            record.marks += marks_by_hand(repaired, handed_in=bool(found.file))
            excuse_additions(repaired, record)
            record.flags += flags_of(found)
            record.unanswered += [
                [template.name, n] for n in template.answers if not repaired.is_attempted(n)
            ]
            notebooks[template.name] = autograded_notebook(repaired, outputs, record.notes)
        order = [(t.name, name) for t in self.job.templates for name in t.skeleton]
        record.marks.sort(key=lambda mark: order.index((mark.notebook, mark.cell)))
        for mark in record.marks:
            mark.work = mark.work[:MAX_WORK]
        return Marked(record, notebooks)

    def files_for(self, found: Found, submission: Submission) -> dict[str, bytes]:
        """The files beside the student's notebook, with the course's own in place of theirs."""
        folder = PurePosixPath(found.file).parent
        own = {
            str(path.relative_to(folder)): data
            for name, data in submission.files.items()
            if (path := PurePosixPath(name)).is_relative_to(folder) and name != found.file
        }
        kept = {name: own[name] for name in self.job.students_may_replace if name in own}
        every = own | self.job.support | kept
        return {
            name: data
            for name, data in every.items()
            if name not in self.job.source.unread_by_cells
        }

    def mark_answers(
        self, repaired: Repaired, files: dict[str, bytes], outputs: Outputs
    ) -> list[Mark]:
        template, marks = repaired.template, []
        places = {placed.name: index for index, placed in enumerate(repaired.cells)}
        run = JudgedRun(self.lesson_key, self.lender, script_of(repaired))
        for name, verdict in run.judge_all(self.students, files).items():
            test, item = cells.CHECK_PREFIX + name, self.lesson_key.item(name)
            score = verdict.points(cells.points(template.skeleton[test]))
            mark = Mark(template.name, test, name, score, verdict, run.work[name])
            if not isinstance(item, Suite):
                mark.kind = "question"
            elif not verdict.passed and item.exercise.hints:
                mark.hint = item.exercise.hints[0]
            marks.append(mark)
            report = as_output("stdout", render.verdict_text(name, verdict, []))
            outputs[places[test]] = [report, as_output("result", repr(score))]
        return marks
