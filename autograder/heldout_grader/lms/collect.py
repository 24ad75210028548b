"""Add the submissions in an LMS download, or a plain folder, to the term's attempts."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from heldout_grader.course import archives, files
from heldout_grader.course.archives import ArchiveProblem, Entry
from heldout_grader.course.errors import UsageError
from heldout_grader.course.folder import Course
from heldout_grader.course.times import course_zone, to_utc
from heldout_grader.intake.recognise import Recogniser
from heldout_grader.intake.submission import BOOKKEEPING, Submission, own_files
from heldout_grader.lms.layouts import Placement, place
from heldout_grader.lms.plain_layout import plain
from heldout_grader.term.attempts import Attempt, Attempts, holds_notebook
from heldout_grader.term.roster import Roster, plain_id

MAX_ENTRIES, MAX_MB, MAX_DEPTH = 200_000, 20_000, 20
SAMPLE = 25  # students, to tell which assignment a download is of
Item = tuple[Entry, Placement]


@dataclass
class Collected:
    unplaced: list[str] = field(default_factory=list)  # work among them needs attention
    said: list[str] = field(default_factory=list)
    has_lost_work: bool = False

    def leave(self, name: str, why: str = "") -> None:
        self.unplaced.append(f"{name} ({why})" if why else name)
        self.has_lost_work |= holds_notebook(name) or name.lower().endswith(".py")


def entries_of(source: Path) -> list[Entry]:
    if source.is_dir():
        found = list(files.walk(source, (*files.LITTER, ".*")))
    elif source.suffix.lower() == ".ipynb" and source.exists():
        found = [(source.name, source)]
    elif source.exists():
        try:
            return list(archives.entries(source, MAX_ENTRIES, MAX_MB))
        except ArchiveProblem as problem:
            raise UsageError(f"{source} {problem}.") from None
    else:
        raise UsageError(f"There is no file or folder {source}.")
    return [Entry.of_file(archives.safe_name(name), path) for name, path in found]


class Download:
    """Making one reads it, and refuses it if it is not this assignment's. Nothing is changed."""

    def __init__(self, course: Course, assignment: str, source: Path, roster: Roster) -> None:
        self.course, self.assignment, self.source = course, assignment, source
        self.recogniser, self.collected = Recogniser(course), Collected()
        entries = own_files(entries_of(source))
        # Copying a download changes its own time, but not the times of the files in it.
        self.age = [max((entry.modified for entry in entries), default=0), source.stat().st_mtime]
        self.students = self.sort_out(entries, roster)
        if not self.students:
            left = self.collected.unplaced
            example = f" Nothing says whose file this is: {left[0]}." if left else ""
            raise UsageError(
                f"{source} holds no submissions.{example} Give each student a folder, or a file with their name."
            )
        self.refuse_if_foreign()

    def sort_out(self, entries: list[Entry], roster: Roster) -> dict[str, list[Item]]:
        known = {plain_id(text) for person in roster.people.values() for text in person.ids}
        shallow = [entry for entry in entries if entry.name.count("/") < MAX_DEPTH]
        self.system, placed = place(shallow, self.assignment, known)
        doubts: dict[str, str] = {}
        if not self.system:
            placed, doubts = plain(shallow, self.assignment, known, self.is_the_lesson)
        students: dict[str, list[Item]] = {}
        for entry in entries:
            placement = placed.get(entry.name)
            name = archives.safe_name(placement.student) if placement else ""
            # nbgrader puts student ids into glob patterns.
            if placement and (student := re.sub(r"[\[\]]", "_", name).lstrip(".")):
                students.setdefault(student, []).append((entry, placement))
            elif (self.system, entry.name) != ("Brightspace", "index.html"):
                self.collected.leave(entry.name, doubts.get(entry.name, ""))
        return students

    def is_the_lesson(self, entry: Entry) -> bool:
        """Of an assignment with one notebook, which a student would not hand in twice."""
        submission = self.submission_of([(entry, Placement("", entry.name))])
        is_single = len(self.recogniser.source(self.assignment).notebooks) == 1
        return is_single and self.assignment in self.recogniser.assignments_in(submission)

    def refuse_if_foreign(self) -> None:
        sample = list(self.students.values())[:: max(1, len(self.students) // SAMPLE)]
        found = Counter[str]()
        for items in sample:
            held = self.recogniser.assignments_in(self.submission_of(items))
            found.update([self.assignment] if self.assignment in held else held)
        own = found.pop(self.assignment, 0)
        if found.total() > own:
            raise UsageError(
                f"{self.source} holds work for {found.most_common(1)[0][0]}, not for "
                f"{self.assignment}. Nothing was changed."
            )
        if (
            not own
            and len(sample) > 1
            and not any(holds_notebook(e.name) for i in sample for e, _ in i)
        ):
            raise UsageError(
                f"{self.source} holds no notebooks. Is it another assignment's? Nothing was changed."
            )

    def submission_of(self, items: Sequence[Item]) -> Submission:
        submission = Submission(self.course.limits.notebook_mb)
        names = {archives.safe_name(placement.file) for _, placement in items}
        folders = {name[:at] for name in names for at, letter in enumerate(name) if letter == "/"}
        for entry, placement in items:
            name = archives.safe_name(placement.file)
            # Only the LMS may say when it was handed in; and a file cannot have a folder's name.
            if (name in BOOKKEEPING and self.system) or name in folders:
                name = f"{name}.student"
            while name in submission.files:
                name = f"{placement.upload}/{name}"
            try:
                if name and not submission.add(entry._replace(name=name)):
                    break
            except ArchiveProblem as problem:
                submission.refused[name] = f"could not be unpacked: the download {problem}"
        return submission

    def attempts_of(self, items: Sequence[Item]) -> Iterator[tuple[Attempt, Submission]]:
        """Files with the same time, or with none, belong together."""
        by_time: dict[datetime | None, list[Item]] = {}
        for item in sorted(items, key=lambda item: -item[1].upload):
            by_time.setdefault(item[1].time, []).append(item)
        for time, together in by_time.items():
            submission, last = self.submission_of(together), together[0][1]
            moment = to_utc(time, course_zone(self.course)) if time else submission.time
            receipt: dict[str, Any] = {
                "system": self.system,
                "name": last.name,
                "prefix": last.prefix,
                "notes": [],
                "refused": submission.refused,
            }
            if self.system == "Canvas":
                receipt["late"] = any(placement.late for _, placement in together)
            content, when = submission.fingerprint[:20], moment.isoformat() if moment else ""
            yield (
                Attempt(
                    self.system, content, when, last.upload, self.age, self.source.name, receipt
                ),
                submission,
            )


def collect(course: Course, assignment: str, sources: Sequence[Path], roster: Roster) -> Collected:
    """Keep every attempt in the downloads, and bring submitted/ up to date with those that count."""
    sources = [s for s in sources if s.resolve() != course.directory("submitted").resolve()]
    downloads = [Download(course, assignment, source, roster) for source in sources]
    recogniser, collected = Recogniser(course), Collected()
    attempts, imported = Attempts(course, assignment, recogniser.source(assignment).notebooks), {}
    for download in downloads:
        outdated, is_dated = 0, not (download.system and download.source.is_dir())
        for student, items in download.students.items():
            keys = []
            for attempt, submission in download.attempts_of(items):
                attempts.add(student, attempt, submission.files, is_dated)
                keys.append(attempt.key)
            imported[student] = download.system
            outdated += attempts.histories[student].counting(download.system)[-1].key not in keys
        attempts.save()
        collected.unplaced += download.collected.unplaced
        collected.has_lost_work |= download.collected.has_lost_work
        if outdated:
            collected.said.append(
                f"{download.source.name} is out of date for {outdated} of its students. Their later attempts count."
            )
    collected.said += attempts.place_all(
        imported, lambda found: assignment in recogniser.assignments_in(found)
    )
    for name, path in strays(course):
        submission = Submission(course.limits.notebook_mb)
        submission.add(Entry.of_file(name, path))
        if assignment in (recogniser.assignments_in(submission) or [assignment]):
            wanted = course.path("submitted", "STUDENT", assignment).relative_to(course.root)
            collected.leave(name, f"move it into {wanted}/")
    return collected


def strays(course: Course) -> Iterator[tuple[str, Path]]:
    """Work under submitted/ that lies in no assignment's folder."""
    top = course.directory("submitted")
    if not top.is_dir() or course.path("submitted", "x", "y") != top / "x" / "y":
        return
    skipped = (*files.LITTER, ".*", *course.assignments)
    for entry in sorted(os.scandir(top), key=lambda entry: entry.name):
        path = Path(entry.path)
        found = (
            files.walk(path, skipped, prefix=f"{entry.name}/")
            if entry.is_dir()
            else [(entry.name, path)]
        )
        yield from ((f"{top.name}/{name}", path) for name, path in found if holds_notebook(name))
