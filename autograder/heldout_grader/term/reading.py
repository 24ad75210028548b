"""Read the gradebook. Plain SQL: nbgrader's objects take minutes for a large class."""

import sqlite3
from datetime import datetime
from functools import cache, partial

from heldout_grader.course.folder import Course
from heldout_grader.term import database
from heldout_grader.term.database import read_span, read_time
from heldout_grader.term.results import Grade, SetAside, StudentResult

OWN_SUBMISSIONS = (
    "assignment a JOIN submitted_assignment s ON s.assignment_id = a.id AND a.name = ?"
)
OWN_NOTEBOOKS = "assignment a JOIN notebook n ON n.assignment_id = a.id AND a.name = ?"
SUBMISSIONS = f"""
    SELECT s.id, s.student_id, first_name, last_name, s.timestamp, a.duedate, s.extension
    FROM {OWN_SUBMISSIONS} JOIN student ON student.id = s.student_id ORDER BY s.student_id
"""
NOTEBOOKS = f"""
    SELECT handed.assignment_id, n.name, handed.id, handed.late_submission_penalty
    FROM {OWN_NOTEBOOKS} JOIN submitted_notebook handed ON handed.notebook_id = n.id
"""
CELLS = f"""
    SELECT c.id, n.name, c.name, COALESCE(graded.max_score, task.max_score)
    FROM {OWN_NOTEBOOKS} JOIN base_cell c ON c.notebook_id = n.id
    LEFT JOIN grade_cells graded ON graded.id = c.id LEFT JOIN task_cells task ON task.id = c.id
    ORDER BY c.rowid
"""
GRADES = """
    SELECT notebook_id, auto_score, manual_score, extra_credit, needs_manual_grade
    FROM grade WHERE cell_id = ?
"""
COMMENTS = f"""
    SELECT comment.notebook_id, n.name, c.name, manual_comment
    FROM {OWN_NOTEBOOKS} CROSS JOIN base_cell c ON c.notebook_id = n.id
    CROSS JOIN comment ON comment.cell_id = c.id WHERE manual_comment != '' ORDER BY c.rowid
"""
SET_ASIDE = "notebook, cell, reason, score, out_of, comment, answer"


def read_results(
    course: Course, assignment: str, with_records: bool = True
) -> dict[str, StudentResult]:
    """Without records there are scores and no verdicts, several times as fast."""
    if not course.gradebook.exists():
        return {}
    with database.reading(course) as db:
        return results_in(db, assignment, with_records)


def read_due_dates(course: Course) -> dict[str, datetime | None]:
    if not course.gradebook.exists():
        return {}
    with database.reading(course) as db:
        rows = db.execute("SELECT name, duedate FROM assignment") if database.tables_in(db) else []
        return {name: read_time(due) for name, due in rows}


def results_in(
    db: sqlite3.Connection, assignment: str, with_records: bool = True
) -> dict[str, StudentResult]:
    if not (tables := database.tables_in(db)):
        return {}
    by_id: dict[str, StudentResult] = {}
    for own, student, first, last, timestamp, due, extension in db.execute(
        SUBMISSIONS, [assignment]
    ):
        name = " ".join(filter(None, [first, last]))
        by_id[own] = StudentResult(
            student, own, name, read_time(timestamp), read_time(due), read_span(extension)
        )
    by_notebook = {}
    for own, notebook, handed, penalty in db.execute(NOTEBOOKS, [assignment]):
        result = by_notebook[handed] = by_id[own]
        result.notebook_ids[notebook], result.penalties[notebook] = handed, penalty
    waiting = set()
    for cell_id, notebook, cell, most in db.execute(CELLS, [assignment]).fetchall():
        if most is None:
            continue
        grade_of = cache(partial(Grade, notebook, cell, most))  # a class has few different ones
        for handed, auto, manual, extra, is_flagged in db.execute(GRADES, [cell_id]).fetchall():
            by_notebook[handed].grades.append(grade_of(auto, manual, extra))
            if is_flagged and manual is None:
                waiting.add((by_notebook[handed].id, notebook, cell))
    for handed, notebook, cell, comment in db.execute(COMMENTS, [assignment]):
        by_notebook[handed].comments[notebook, cell] = comment
    if "heldout_origin" in tables:
        for own, origin in db.execute(of_assignment("origin", "heldout_origin"), [assignment]):
            by_id[own].stored_origin = origin
        for own, *kept in db.execute(of_assignment(SET_ASIDE, "heldout_set_aside"), [assignment]):
            mark = SetAside(*kept)
            by_id[own].set_aside.append(mark._replace(needs_a_look=(own, *kept[:2]) in waiting))
    if "heldout_record" in tables:
        columns = "fingerprint, " + (
            "record" if with_records or "heldout_origin" not in tables else "''"
        )
        for own, fingerprint, stored in db.execute(
            of_assignment(columns, "heldout_record"), [assignment]
        ):
            by_id[own].fingerprint, by_id[own].stored = fingerprint, stored
    return {result.student: result for result in by_id.values()}


def of_assignment(columns: str, table: str) -> str:
    return f"SELECT s.id, {columns} FROM {OWN_SUBMISSIONS} JOIN {table} ON submission_id = s.id"
