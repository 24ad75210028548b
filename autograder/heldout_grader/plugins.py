"""Classes that nbgrader_config.py gives to nbgrader's extension points."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters import NbGraderException
from nbgrader.exchange.default import ExchangeReleaseAssignment, ExchangeReleaseFeedback
from nbgrader.plugins import ExportPlugin
from traitlets.config import Config

from heldout_grader.course import files, nbgrader_adapter
from heldout_grader.course.errors import UsageError
from heldout_grader.course.folder import Course
from heldout_grader.course.source import Source
from heldout_grader.course.start_up import cores
from heldout_grader.handout.bundle import lesson_files
from heldout_grader.lms.uploads import as_csv
from heldout_grader.reports import terminal
from heldout_grader.reports.feedback import write_feedback
from heldout_grader.term.overview import Overview
from heldout_grader.workflows.grade import Batch, Options

EXPORT_COLUMNS = (
    "assignment duedate timestamp student_id last_name first_name email raw_score "
    "late_submission_penalty score max_score"
)


def course_of(coursedir: Any, config: Config) -> Course:
    """The course as this nbgrader process sees it, command-line options included."""
    names = coursedir.trait_names(config=True)
    config = Config(
        config | {"CourseDirectory": {name: getattr(coursedir, name) for name in names}}
    )
    return Course(Path(coursedir.root), config)


def chosen_assignments(course: Course, coursedir: Any) -> list[str]:
    return [name for name in course.assignments if files.matches(name, [coursedir.assignment_id])]


def refresh_feedback(course: Course, coursedir: Any) -> None:
    for assignment in chosen_assignments(course, coursedir):
        overview = Overview.read(course, assignment)
        overview.require_current()
        write_feedback(overview)


@contextlib.contextmanager
def in_place_of(converter: Any) -> Iterator[Course]:
    """A converter makes its exporter just before it loops over the submissions.

    That is the one extension point ahead of the code that skips changed files and fails on renamed
    ones, so our exporters do the work as they are made, and the loop is left nothing to do.
    """
    nbgrader_adapter.skip_conversion(converter)
    try:
        course = course_of(converter.coursedir, converter.config)
        with course.locked():
            yield course
    except UsageError as error:
        converter.log.error("%s", error)
        raise NbGraderException(str(error)) from None


class SandboxedAutograde(NotebookExporter):
    """Takes over `nbgrader autograde` and formgrader's button."""

    def __init__(self, parent: Any, **options: Any) -> None:
        super().__init__(parent=parent, **options)
        with in_place_of(parent) as course:
            stuck = [
                self.grade(course, name) for name in chosen_assignments(course, parent.coursedir)
            ]
        if any(stuck):
            raise NbGraderException("Some submissions need attention. All the others were graded.")

    def grade(self, course: Course, assignment: str) -> bool:
        """Returns whether any submission needs attention."""
        converter: Any = self.parent
        chosen, log = converter.coursedir, converter.log
        students = [
            student
            for student in course.folders("submitted", "*", assignment)
            if (student == chosen.student_id or files.matches(student, [chosen.student_id]))
            and student not in chosen.student_id_exclude.split(",")
        ]
        if not students:
            return False
        options = Options(jobs=cores(), force=converter.force, students=students)
        overview = Batch(course, assignment, options).run()
        results = [overview.everyone[student] for student in students]
        for result in results:
            if result.needs_attention:
                log.error("%s needs attention: %s", result.student, result.record.cause)
            else:
                notes = " ".join(result.record.notes + result.record.flags)
                log.info("%s: %g of %g. %s", result.student, result.score, result.max_score, notes)
        for remark in terminal.remarks(overview):
            log.warning("%s", remark)
        return any(result.needs_attention for result in results)


class FeedbackPages(NotebookExporter):
    """Takes over `nbgrader generate_feedback` and formgrader's button."""

    def __init__(self, parent: Any, **options: Any) -> None:
        super().__init__(parent=parent, **options)
        with in_place_of(parent) as course:
            refresh_feedback(course, parent.coursedir)


class ReleaseCurrentFeedback(ExchangeReleaseFeedback):
    """Makes the pages again first, so that they hold the latest marks."""

    def copy_files(self) -> None:
        try:
            course = course_of(self.coursedir, self.config)
            with course.locked():
                refresh_feedback(course, self.coursedir)
        except UsageError as error:
            self.fail(str(error))
        super().copy_files()


class ReleaseWithRuntime(ExchangeReleaseAssignment):
    """Releases a lesson as a bundle has it: from its source, whatever was typed in the preview."""

    def copy_files(self) -> None:
        course, name = course_of(self.coursedir, self.config), self.coursedir.assignment_id
        try:  # before nbgrader removes an earlier release
            is_lesson = (
                name in course.assignments
                and Source.read(course.path("source", ".", name)).is_lesson
            )
            self.contents = list(lesson_files(course, name)) if is_lesson else []
        except UsageError as error:
            self.fail(str(error))
        super().copy_files()

    def do_copy(self, src: str, dest: str, log: Any = None) -> None:
        if not self.contents:
            super().do_copy(src, dest, log)
        for name, content in self.contents:
            files.write(Path(dest, name), content)


class ExportUngradedAsEmpty(ExportPlugin):
    """nbgrader's CSV, but quoted, and with no score where its own would have a 0 or an old one."""

    def export(self, gradebook: Any) -> None:
        app: Any = self.parent
        course = course_of(app.coursedir, app.config)
        rows: list[list[Any]] = [EXPORT_COLUMNS.split()]
        students = [
            s for s in gradebook.students if not self.student or s.id in map(str, self.student)
        ]
        for assignment in gradebook.assignments:
            if self.assignment and assignment.name not in map(str, self.assignment):
                continue
            overview, most = Overview.read(course, assignment.name), assignment.max_score
            if reason := assignment.name in course.assignments and overview.why_stale():
                app.fail("%s is out of date: %s. Autograde it first.", assignment.name, reason)
            present = {result.student: result for result in overview.results}
            for student in students:
                found, scores = present.get(student.id), [None, None, None]
                if found and found.final_score is not None:
                    scores = [found.earned_in_all, found.penalty, found.score]  # type: ignore[list-item]
                who = [student.id, student.last_name, student.first_name, student.email]
                if found or student.id not in overview.everyone:  # and so has not left
                    rows.append(
                        [
                            assignment.name,
                            assignment.duedate,
                            found and found.timestamp,
                            *who,
                            *scores,
                            most,
                        ]
                    )
        files.write(Path(self.to or "grades.csv"), as_csv(rows))
        self.log.info("Exported the grades to %s", self.to or "grades.csv")
