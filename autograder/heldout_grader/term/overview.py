"""The one reading of an assignment, which feeds pages, reports, exports and nbgrader's buttons."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from heldout_grader.course import files, pools
from heldout_grader.course.errors import UsageError
from heldout_grader.course.folder import Course
from heldout_grader.course.source import Source
from heldout_grader.intake.submission import Submission, folder_signature
from heldout_grader.term import lateness
from heldout_grader.term.attempts import Attempts
from heldout_grader.term.reading import read_results
from heldout_grader.term.results import StudentResult
from heldout_grader.term.roster import Enrolment, Listed, Roster, members_by_group, plain_group


class Line(NamedTuple):
    """A person with their submission. Someone who is on no roster goes by its id."""

    key: str
    student: str
    name: str
    result: StudentResult


@dataclass(eq=False)
class Overview:
    course: Course
    assignment: str
    roster: Roster
    everyone: dict[str, StudentResult]  # by the submission's id, those who have left included

    @classmethod
    def read(
        cls,
        course: Course,
        assignment: str,
        roster: Roster | None = None,
        with_records: bool = True,
    ) -> "Overview":
        results = read_results(course, assignment, with_records)
        return cls(course, assignment, roster or Roster.load(course), results)

    @cached_property
    def source(self) -> Source:
        return Source.read(self.course.path("source", ".", self.assignment))

    @cached_property
    def handed_in(self) -> dict[str, str]:
        return signatures(self.course, self.assignment)

    def folder_of(self, student: str) -> Path:
        return self.course.path("submitted", student, self.assignment)

    def with_records(self) -> "Overview":
        return Overview.read(self.course, self.assignment, self.roster)

    @cached_property
    def owned(self) -> dict[str, StudentResult]:
        """By each person's key. Working this out also gives the results their people's names."""
        owned = self.roster.owners(self.assignment, self.everyone.values())
        for result in self.everyone.values():
            result.members = []
        for key, result in owned.items():
            result.members.append(self.roster.people[key].name or key)
        return owned

    @cached_property
    def lines(self) -> list[Line]:
        """Everyone with a submission who has not left."""
        people, gone = self.roster.people, set(self.roster.gone.get(self.assignment, []))
        lines = []
        for key, result in self.owned.items():
            if not people[key].has_left:
                student = result.student if len(result.members) == 1 else key
                lines.append(Line(key, student, people[key].name, result))
        for result in self.everyone.values():
            if not result.members and result.student not in gone and not self.is_superseded(result):
                key = result.lms_name if result.origin.lms.get("system") == "Moodle" else ""
                lines.append(
                    Line(
                        key if len(key.split()) > 1 else result.student,
                        result.student,
                        result.name,
                        result,
                    )
                )
        return sorted(lines, key=lambda line: line.student)

    def is_superseded(self, result: StudentResult) -> bool:
        """A group's earlier attempt, which came under another member's id."""
        return result.student in self.owned and self.roster.system != "Moodle"

    @cached_property
    def results(self) -> list[StudentResult]:
        return list({line.result.student: line.result for line in self.lines}.values())

    @property
    def may_be_group_work(self) -> bool:
        """No group has two submissions, and yet some members have none. Only staff can say."""
        if self.roster.enrolment(self.assignment).groups:
            return False
        groups = members_by_group(self.roster.groups).values()
        counts = [sum(key in self.owned for key in keys) for keys in groups if len(keys) > 1]
        return max(counts, default=0) == 1

    @cached_property
    def digest(self) -> str:
        """Of all that an export shows. It is worked out once, so settle the overview first."""
        facts = [
            (
                line.student,
                line.name,
                r.fingerprint,
                list(map(tuple, r.grades)),
                r.comments,
                r.penalties,
                str(r.timestamp),
                str(r.due),
                str(r.extension),
                r.looks,
            )
            for line in self.lines
            for r in [line.result]
        ]
        return files.digest({"facts": repr(facts).encode(errors="replace")})

    def has_changed(self, result: StudentResult) -> bool:
        signature = self.handed_in.get(result.student)
        if not result.fingerprint or signature in (None, result.origin.signature):
            return False
        found = Submission.read(self.folder_of(result.student), self.course.limits.notebook_mb)
        return not result.fingerprint.endswith(found.fingerprint)

    def is_for_another_version(self, result: StudentResult) -> bool:
        if result.origin.lesson:
            return result.origin.lesson != self.source.version
        return {
            (g.notebook, g.cell): g.max_score for g in result.grades
        } != self.source.points or any(
            mark.verdict and mark.verdict.passed and mark.score != grade.max_score
            for grade, mark in result.rows
        )

    def why_stale(self) -> str | None:
        """What has changed since the last `heldout grade`."""
        present = [result for result in self.results if result.student in self.handed_in]
        if new := sorted(self.handed_in.keys() - self.everyone.keys()):
            return f"{few(new)} handed in and not graded yet"
        if any(Attempts(self.course, self.assignment).changes()):
            return "an import was interrupted"
        if any(map(self.is_for_another_version, present)):
            return "the lesson has changed since it was graded"
        if changed := [result.student for result in present if self.has_changed(result)]:
            return f"the files of {few(changed)} have changed since they were graded"
        policy = lateness.policy(self.course)
        if any(lateness.penalty_changes(result, policy) for result in self.results):
            return "its late penalties no longer fit the policy, the due date or the scores"
        return None

    def require_current(self) -> None:
        if reason := self.why_stale():
            raise UsageError(
                f"{self.assignment} is out of date: {reason}. Nothing was written. "
                f"Run `heldout grade {self.assignment}` first."
            )


def few(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def signatures(course: Course, assignment: str) -> dict[str, str]:
    """Of each student's folder in submitted/."""
    folders = course.folders("submitted", "*", assignment)
    return {student: folder_signature(folder) for student, folder in folders.items()}


def overviews_of(course: Course, names: Sequence[str], roster: Roster) -> Iterator[Overview]:
    """Without records. Other cores look at the folders while this one reads the gradebook."""
    with pools.shared_out(partial(signatures, course), names) as found:
        for name in names:
            overview = Overview.read(course, name, roster, with_records=False)
            overview.handed_in = next(found)
            yield overview


def graded(course: Course, name: str | None, roster: Roster) -> list[Overview]:
    """One assignment, or each that has results."""
    every = overviews_of(course, course.chosen([name] if name else []), roster)
    if not (found := [overview for overview in every if overview.results]):
        raise UsageError(f"Nothing is graded yet. Run `heldout grade {name or 'ID'}` first.")
    return found


def worksheet_assignment(
    course: Course, rows: Sequence[Listed], is_required: bool = True
) -> str | None:
    """A Moodle worksheet does not name its assignment, but its ids belong to only one."""
    ids = {(re.sub(r"^\D+", "", row.participant)) for row in rows}
    groups = {plain_group(group) for row in rows for group in row.groups}
    by_id, by_group, known = [], [], Roster.load(course).enrolments
    present = [name for name in course.assignments if course.folders("submitted", "*", name)]
    for name in present:
        results = read_results(course, name, with_records=False).values()
        teams = [result for result in results if plain_group(result.lms_name) in groups]
        seen = {re.sub(r"^\D+", "", p) for p in known.get(name, Enrolment()).participants.values()}
        if ids & (seen or {result.student for result in results if not teams}):
            by_id.append(name)
        elif teams and not seen:
            by_group.append(name)
    fitting = by_id or by_group or (present if is_required else [])
    if len(fitting) != 1 and is_required:
        raise UsageError("Name the assignment that this Moodle worksheet is for, before the sheet.")
    return fitting[0] if len(fitting) == 1 else None
