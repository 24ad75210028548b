"""`heldout demo`: make a sample class, grade it, and show the results."""

import os
import tempfile
from argparse import Namespace
from itertools import count
from pathlib import Path

from heldout_grader.answer_key.samples import write_class
from heldout_grader.course.folder import SHIPPED, Course
from heldout_grader.handout import folders
from heldout_grader.reports import terminal
from heldout_grader.sandbox.availability import best_isolation
from heldout_grader.workflows.grade import Batch, Options
from heldout_grader.workflows.report import write_report


def command(args: Namespace) -> int:
    lesson = Course.find(SHIPPED).assignment(args.lesson)
    parent = Path.cwd() if os.access(".", os.W_OK) else Path(tempfile.mkdtemp())
    names = (parent / f"heldout-demo{f'-{n}' if n > 1 else ''}" for n in count(1))
    folder = next(name for name in names if not name.exists())
    folders.init(folder, [lesson])
    course = Course.find(folder)
    write_class(course, lesson, args.students)
    print(
        f"Made {args.students} model-written sample submissions of {lesson}, some of them damaged on purpose.",
        flush=True,
    )
    options = Options(args.jobs, best_isolation(), progress=terminal.progress_bar)
    overview = Batch(course, lesson, options).run()
    terminal.print_class(overview)
    print(f"\nFeedback pages: {course.directory('feedback')}")
    print(f"Class report:   {write_report(overview)}")
    return 0
