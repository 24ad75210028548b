"""Time the term's commands at the end of a large term, beside `nbgrader --version`.

python benchmarks/term.py [STUDENTS]

A model-written class of ten is graded in each lesson, and its records are stored in turn for all
the students. It needs 3 GB of disk for their feedback pages.
"""

import shutil
import sys
import tempfile
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from measure import timed

from heldout_grader.answer_key.samples import write_class
from heldout_grader.course import files
from heldout_grader.course.folder import Course
from heldout_grader.handout.folders import init
from heldout_grader.intake.submission import folder_signature
from heldout_grader.term import gradebook
from heldout_grader.term.reading import read_results


def make_term(course: Course, lessons: list[str], students: list[str]) -> None:
    for lesson in lessons:
        write_class(course, lesson, 10, accidents=False)
        timed((f"heldout grade {lesson}", course.root))
        batch = []
        for student, sample in zip(students, cycle(read_results(course, lesson).values())):
            folder = course.path("submitted", student, lesson)
            files.write(folder / f"{lesson}.ipynb", "")
            origin = replace(sample.origin, signature=folder_signature(folder))
            batch.append(gradebook.Graded(student, sample.fingerprint, None, sample.record, origin))
        with gradebook.opened(course) as book:
            book.save(lesson, batch)
    rows = [f"Student {s},{s},,{s},{',' * len(lessons)}" for s in students]
    columns = ",".join(f"{lesson} ({number})" for number, lesson in enumerate(lessons, 1))
    header = f"Student,ID,SIS User ID,SIS Login ID,Section,{columns}"
    (course.root / "sheet.csv").write_text("\n".join([header, *rows]))


def main(course: Course, count: int) -> None:
    lessons = [name for name in course.assignments if name != "13_frameworks"]
    make_term(course, lessons, [str(1000 + number) for number in range(count)])
    peer = timed(("nbgrader --version", course.root)).seconds

    def report(command: str, remark: str = "") -> None:
        run = timed((f"heldout {command}", course.root))
        figures = f"{run.seconds:7.1f} s{run.peak_mb:6.0f} MB{run.seconds / peer:6.1f}"
        print(f"{command.split()[0]:8}{remark:32}{figures} x nbgrader --version", flush=True)

    report("roster sheet.csv", "writing every feedback page")
    report("roster sheet.csv", "with nothing changed")
    report("export sheet.csv", "with every lesson new")
    shutil.rmtree(course.root / "exports" / lessons[-1])
    report("export sheet.csv", "with one lesson new")
    report("export sheet.csv", "with nothing new")
    report("status")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        init(Path(scratch))
        main(Course.find(Path(scratch)), int(sys.argv[1]) if sys.argv[1:] else 3000)
