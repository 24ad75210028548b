"""Grade one submission with no gradebook: for `heldout check`, and on Gradescope."""

import json
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from heldout_grader.course import archives, cells
from heldout_grader.course.errors import Ungradable, UsageError
from heldout_grader.course.folder import CONFIG, SHIPPED, Course
from heldout_grader.course.source import Source
from heldout_grader.handout import folders
from heldout_grader.intake.parse import parse
from heldout_grader.intake.recognise import Recogniser
from heldout_grader.intake.submission import Submission
from heldout_grader.marking.grader import Grader
from heldout_grader.marking.job import make_job
from heldout_grader.reports import terminal
from heldout_grader.sandbox.availability import best_isolation
from heldout_grader.sandbox.setting import Isolation
from heldout_grader.term.results import Grade, StudentResult


def grade_alone(
    course: Course, assignment: str, submission: Submission, isolation: Isolation
) -> StudentResult:
    job = make_job(course, Source.read(course.path("source", ".", assignment)), isolation)
    with closing(Grader(job)) as grader:
        record, _, is_provisional = grader.mark(submission)
    if is_provisional:
        raise UsageError(record.cause)
    scores = {(mark.notebook, mark.cell): mark.score for mark in record.marks}
    grades = [
        Grade(template.name, name, cells.points(cell), scores.get((template.name, name)))
        for template in job.templates
        for name, cell in template.skeleton.items()
        if cells.is_test(cell) or cells.is_manual(cell)
    ]
    return StudentResult("you", grades=grades, stored=record.to_json())


def own_notebook(course: Course, path: Path) -> tuple[str, Submission]:
    """A notebook as a submission, with the assignment that its content or its name points to."""
    if not path.is_file():
        raise UsageError(f"There is no notebook {path}.")
    submission = Submission(course.limits.notebook_mb)
    for file in [path, *sorted(set(path.parent.glob("*.py")) - {path})[:50]]:
        submission.add(archives.Entry.of_file(file.name, file))
    named = [
        name for name in course.assignments if name in f"{path.resolve().parent.name}/{path.name}"
    ]
    try:
        if path.name in submission.refused:
            raise Ungradable(submission.refused[path.name])
        handed = parse(submission.files[path.name])
    except Ungradable as problem:
        if named:
            return named[0], submission
        raise UsageError(f"{path} {problem}.") from None
    found = [
        name for name in Recogniser(course).assignments_of(handed) if name in course.assignments
    ]
    if not (found := [name for name in named if name in found] or found or named):
        raise UsageError(f"{path} holds none of this course's exercises.")
    return found[0], submission


def command(args: Namespace) -> int:
    path = args.notebook
    places = [Path.cwd(), *Path.cwd().parents, *path.resolve().parents, SHIPPED]
    course = Course.find(next(place for place in places if (place / CONFIG).is_file()))
    if str(path) in course.assignments:
        path = (path if path.is_dir() else course.root / folders.WORK / path) / f"{path}.ipynb"
        if not path.exists():
            raise UsageError(f"There is no {path} yet. Start it with `heldout study`.")
    result = grade_alone(course, *own_notebook(course, path), best_isolation())
    if args.json:
        print(json.dumps(result.as_json()))
    elif result.needs_attention:
        terminal.say(f"heldout: {result.record.cause}", error=True)
    else:
        terminal.print_student(result)
    return int(
        result.needs_attention
        or any(m.verdict and not m.verdict.passed for m in result.record.marks)
    )
