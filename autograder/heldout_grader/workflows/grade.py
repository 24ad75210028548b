"""`heldout grade`: import, find what changed, mark it on the workers, and save as results arrive."""

import contextlib
import json
import logging
import pickle
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from heldout_grader.answer_key.recording import require_built
from heldout_grader.course import files, pools, versions
from heldout_grader.course.errors import UsageError
from heldout_grader.course.folder import Course
from heldout_grader.course.source import Source
from heldout_grader.intake.submission import STAMPS, Submission, folder_signature
from heldout_grader.lms.collect import collect
from heldout_grader.lms.sheet import is_sheet, read_sheet
from heldout_grader.marking import worker
from heldout_grader.marking.grader import Marked
from heldout_grader.marking.job import checks_fingerprint, make_job
from heldout_grader.reports import terminal
from heldout_grader.reports.feedback import write_feedback
from heldout_grader.sandbox.availability import required_isolation
from heldout_grader.sandbox.setting import Isolation
from heldout_grader.term import gradebook
from heldout_grader.term.gradebook import Graded
from heldout_grader.term.overview import Overview
from heldout_grader.term.results import Origin, StudentResult
from heldout_grader.term.roster import Roster
from heldout_grader.term.settling import settle

SAVE_SECONDS = 1.0
Progress = Callable[[int], contextlib.AbstractContextManager[Callable[[], None]]]
log = logging.getLogger(__name__)


@dataclass
class Options:
    jobs: int = 1
    isolation: Isolation = "sandbox"
    scheduler: str | None = None
    force: bool = False
    students: Sequence[str] | None = None
    progress: Progress = lambda total: contextlib.nullcontext(lambda: None)


class Sent(NamedTuple):
    student: str
    signature: str
    submission: Submission


class Batch:
    """Hold the course's lock while it runs."""

    def __init__(self, course: Course, assignment: str, options: Options) -> None:
        if options.isolation == "sandbox" and not options.scheduler:
            required_isolation()
        self.course, self.assignment, self.options = course, assignment, options
        self.source = Source.read(course.path("source", ".", assignment))
        require_built(course, self.source)
        self.checks = checks_fingerprint(course, self.source, options.isolation)
        self.marked = 0
        self.said: list[str] = []

    def run(self, roster: Roster | None = None) -> Overview:
        overview = Overview.read(self.course, self.assignment, roster, with_records=False)
        if not overview.handed_in:
            where = overview.folder_of("STUDENT").relative_to(self.course.root)
            raise UsageError(
                f"There are no submissions in {where}. Put them there, or name a folder or LMS zip."
            )
        chosen = self.options.students
        stale = {
            student: overview.folder_of(student)
            for student in overview.handed_in
            if (chosen is None or student in chosen)
            and self.is_stale(overview, overview.everyone.get(student))
        }
        log.debug("%d of %d submissions need marking.", len(stale), len(overview.handed_in))
        if stale:
            self.mark(stale)
        overview = overview.with_records()
        self.said += settle(overview)
        write_feedback(overview, self.options.jobs)
        return overview

    def is_stale(self, overview: Overview, result: StudentResult | None) -> bool:
        if self.options.force or not result or not result.fingerprint.startswith(self.checks):
            return True
        autograded = self.course.path("autograded", result.student, self.assignment)
        is_whole = all((autograded / f"{name}.ipynb").exists() for name in result.notebook_ids)
        return not is_whole or result.origin.is_provisional or overview.has_changed(result)

    def mark(self, folders: dict[str, Path]) -> None:
        options, job = self.options, make_job(self.course, self.source, self.options.isolation)
        for template in job.templates:
            versions.remember(self.course, self.assignment, template.name, template.student)
        with contextlib.ExitStack() as running:
            running.callback(worker.retire)
            pool = running.enter_context(
                pools.cluster(options.scheduler)
                if options.scheduler
                else pools.local(min(options.jobs, len(folders)))
            )
            book = running.enter_context(gradebook.opened(self.course))
            book.register(self.assignment, {t.name: t.master for t in job.templates})
            advance = running.enter_context(options.progress(len(folders)))
            unsaved: list[Graded] = []
            saved_at = time.monotonic()
            for finished in self.as_they_finish(pool, pickle.dumps(job), folders):
                for sent, marked in finished:
                    unsaved.append(self.keep(sent, marked))
                    self.marked += 1
                    advance()
                is_due = self.marked == len(folders) or time.monotonic() > saved_at + SAVE_SECONDS
                if unsaved and is_due:
                    book.save(self.assignment, unsaved)
                    unsaved, saved_at = [], time.monotonic()

    def as_they_finish(
        self, pool: pools.Pool, job: bytes, folders: dict[str, Path]
    ) -> Iterator[list[tuple[Sent, Marked]]]:
        """Only a few submissions are in memory at a time, however large the class."""
        waiting = iter(folders.items())
        running: dict[Future, Sent] = {}
        while True:
            for student, folder in islice(waiting, 3 * pool.width - len(running)):
                signature = folder_signature(folder)  # first, so that no change can slip between
                submission = Submission.read(folder, self.course.limits.notebook_mb)
                running[pool.executor.submit(worker.mark, job, submission)] = Sent(
                    student, signature, submission
                )
            if not running:
                return
            done = wait(running, SAVE_SECONDS, FIRST_COMPLETED).done
            yield [(running.pop(future), future.result()) for future in done]
            if not done:
                pool.require_workers()

    def keep(self, sent: Sent, marked: Marked) -> Graded:
        """Write the autograded files, and add what the submission's folder says about it."""
        record, submission = marked.record, sent.submission
        folder = self.course.path("autograded", sent.student, self.assignment)
        log.debug("Marked %s. %s", sent.student, record.cause or "")
        for name, notebook in marked.notebooks.items():
            files.write(folder / f"{name}.ipynb", notebook)
        for name in submission.files.keys() & STAMPS:
            files.write(folder / name, submission.files[name])
        try:
            timestamp = submission.read_time()
        except ValueError as problem:
            timestamp = None
            record.notes.append(f"timestamp.txt was not used, because {problem}.")
        record.lms = submission.receipt
        record.notes += record.lms.pop("notes", [])
        origin = Origin(
            lesson=self.source.version,
            work=submission.work_digest,
            signature=sent.signature,
            cause=record.cause,
            is_provisional=marked.is_provisional,
            lms=record.lms,
            penalties={},
        )
        return Graded(sent.student, self.checks + submission.fingerprint, timestamp, record, origin)


def command(args: Namespace) -> int:
    course = Course.find(Path.cwd())
    assignment = course.assignment(args.id)
    options = Options(
        args.jobs, "none" if args.no_sandbox else "sandbox", args.scheduler, args.force
    )
    if not args.json or sys.stderr.isatty():
        options.progress = terminal.progress_bar
    with course.locked():
        batch, roster = Batch(course, assignment, options), Roster.load(course)
        for path in filter(is_sheet, args.sources):
            sheet = read_sheet(path)
            batch.said += roster.take(sheet.system, sheet.listed, [assignment])
        gradebook.bring_up_to_date(course)
        collected = collect(
            course, assignment, [s for s in args.sources if not is_sheet(s)], roster
        )
        for name in collected.unplaced:
            terminal.say(f"Could not place: {name}", error=True)
        overview = batch.run(roster)
    results, said = overview.results, collected.said + batch.said
    if args.json:
        students = {result.student: result.as_json() for result in results}
        print(json.dumps({"students": students, "unplaced": collected.unplaced}))
        terminal.say_all(said + terminal.remarks(overview), error=True)
    else:
        terminal.print_class(overview)
        terminal.say_all(said)
        print(
            f"\n{batch.marked} marked now, {len(overview.handed_in) - batch.marked} unchanged.",
            end=" ",
        )
        print(f"Feedback pages: {course.path('feedback', 'STUDENT', assignment)}")
    return int(collected.has_lost_work or any(r.needs_attention or r.looks for r in results))
