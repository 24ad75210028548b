"""`heldout report`: write the class report."""

from argparse import Namespace
from pathlib import Path

from heldout_grader.course import files, pools
from heldout_grader.course.errors import UsageError
from heldout_grader.course.folder import Course
from heldout_grader.reports.feedback import write_feedback
from heldout_grader.reports.report import class_report
from heldout_grader.term.overview import Overview, graded
from heldout_grader.term.roster import Roster


def write_report(overview: Overview, out: Path | None = None) -> Path:
    out = out or overview.course.root / "exports" / overview.assignment / "report.html"
    write_feedback(overview)  # the report links to the pages
    files.write(out, class_report(overview, out.resolve().parent))
    return out


def command(args: Namespace) -> int:
    course = Course.find(Path.cwd())
    with course.locked():
        overviews = graded(course, args.id, Roster.load(course))
        if len(overviews) > 1 and args.out:
            raise UsageError(
                f"Name the assignment first: one of {', '.join(o.assignment for o in overviews)}."
            )
        for overview in overviews:
            overview.require_current()
        with pools.shared_out(
            lambda overview: write_report(overview.with_records(), args.out), overviews
        ) as written:
            for path in written:
                print(f"Wrote {path}")
    return 0
