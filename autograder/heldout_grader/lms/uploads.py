"""The files that leave the course folder: tables of grades, and the feedback pages as a zip."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from typing import Any

from heldout_grader.course import archives
from heldout_grader.course.times import course_zone, local_text
from heldout_grader.lms.fill import comments_of
from heldout_grader.term.overview import Overview
from heldout_grader.term.results import StudentResult


def as_csv(rows: Iterable[Sequence[Any]]) -> str:
    def inert(value: Any) -> Any:
        """A spreadsheet would run text that starts like a formula."""
        is_formula = isinstance(value, str) and value.lstrip().startswith(tuple("=+-@"))
        return f"'{value}" if is_formula else value

    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in rows)
    return text.getvalue()


def for_excel(rows: Iterable[Sequence[Any]]) -> bytes:
    """With the byte order mark, Excel reads accented names rightly."""
    return as_csv(rows).encode("utf-8-sig", "replace")


def grade_rows(overview: Overview) -> Iterator[list[Any]]:
    cells = {(g.notebook, g.cell): mark.name for r in overview.results[:20] for g, mark in r.rows}
    totals = ["student", "name", "status", "score", "max_score", "late_penalty"]
    yield [*totals, *cells.values(), "comments", "notes", "handed_in", "days_late"]
    zone = course_zone(overview.course)
    for _, student, name, result in overview.lines:
        scores = {(grade.notebook, grade.cell): grade.score for grade in result.grades}
        record, is_timed = result.record, result.timestamp and result.due
        notes = [
            record.cause,
            *record.notes,
            *record.flags,
            *(f"Set aside: {m}." for m in result.looks),
        ]
        if result.origin.lms.get("late"):
            notes.append("Canvas marked it late.")
        yield [
            *(student, name, result.status, result.final_score, result.max_score, result.penalty),
            *map(scores.get, cells),
            comments_of(result),
            " ".join(filter(None, notes)),
            local_text(result.timestamp, zone) if result.timestamp else "",
            round(result.late / timedelta(days=1), 4) if is_timed else "",
        ]


def term_rows(overviews: Sequence[Overview]) -> Iterator[list[Any]]:
    """A row for each student, and a column for each assignment."""
    people = overviews[0].roster.people.values()
    names = {person.key: person.name for person in people if not person.has_left}
    scores: dict[tuple[str, str], float | None] = {}
    for overview in overviews:
        for line in overview.lines:
            names[line.key] = names.get(line.key) or line.name
            scores[line.key, overview.assignment] = line.result.final_score
    assignments = [overview.assignment for overview in overviews]
    most = sum(overview.results[0].max_score for overview in overviews)
    yield ["student", "name", *assignments, "total", "max_total", "not_final"]
    for key in sorted(names):
        row = [scores.get((key, assignment)) for assignment in assignments]
        open_ones = [a for a in assignments if scores.get((key, a), 0) is None]
        total = None if open_ones else round(sum(filter(None, row)), 6)
        yield [key, names[key], *row, total, most, " ".join(open_ones)]


def page_prefix(result: StudentResult) -> str:
    """Where the LMS looks for this student's feedback in a zip."""
    lms = result.origin.lms
    if lms.get("system") == "Canvas" and lms.get("upload"):
        # Canvas reads the first two all-digit parts of the name as the user and the upload.
        name = re.sub(r"[\W\d_]", "", lms["prefix"]) or "feedback"
        return f"{name}_{result.student}_{lms['upload']}_"
    is_moodle = lms.get("system") == "Moodle"
    return archives.safe_name(lms["prefix"] if is_moodle else result.student) + "/"


def feedback_zip(overview: Overview) -> bytes:
    def pages() -> Iterator[tuple[str, bytes]]:
        for result in overview.results:
            folder = overview.course.path("feedback", result.student, overview.assignment)
            for path in sorted(folder.glob("*.html")):
                yield page_prefix(result) + path.name, path.read_bytes()

    return archives.make(pages(), level=1)  # a large class has 100 MB of pages
