"""The `heldout` command line. It imports next to nothing, so that --help is instant."""

import argparse
import atexit
import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from heldout_grader.course.errors import UsageError
from heldout_grader.course.start_up import avoid_slow_imports, cores, log, log_verbosely

VERBOSE = "log each step, and show tracebacks"


class Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *details: object) -> None:
        from importlib.metadata import version  # slow to import

        print(f"heldout {version('heldout')} (nbgrader {version('nbgrader')})")
        parser.exit()


def positive(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="heldout", description="A course on regularization, and its grader."
    )
    parser.add_argument("--version", action=Version, nargs=0, help="show Heldout's version")
    parser.add_argument("--verbose", action="store_true", help=VERBOSE)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        own = commands.add_parser(name, help=summary, description=summary)
        own.add_argument("--verbose", action="store_true", default=argparse.SUPPRESS, help=VERBOSE)
        return own

    demo = command("demo", "make a sample class, grade it, and show the results")
    demo.add_argument("--lesson", default="02_l2", metavar="ID")
    demo.add_argument("--students", type=positive, default=30, metavar="N")
    demo.set_defaults(jobs=min(cores(), 4))

    command("init", "make a course folder").add_argument("dir", type=Path, metavar="DIR")

    study = command("study", "open the course in JupyterLab, which is given any other options")
    study.add_argument("--lesson", metavar="ID", help="open this lesson, not the course map")
    study.add_argument("--reset", metavar="ID", help="make a lesson blank again, keeping a copy")

    check = command("check", "grade your own notebook, hidden checks included")
    check.add_argument(
        "notebook", type=Path, metavar="NOTEBOOK", help="a file, or the id of a lesson in work/"
    )
    check.add_argument("--json", action="store_true")

    build = command("build", "verify solutions/, and regenerate notebooks/")
    build.set_defaults(jobs=cores())
    build.add_argument("ids", nargs="*", metavar="ID")
    build.add_argument(
        "--check", action="store_true", help="write nothing, and fail if notebooks/ is stale"
    )

    build.add_argument(
        "--strict",
        action="store_true",
        help="verify every check again, and fail on a mistake that no longer applies",
    )

    command("new", "make a small working lesson to edit").add_argument("id", metavar="ID")

    bundle = command("bundle", "make the zip to hand to students")
    bundle.add_argument("out", type=Path, metavar="OUT.zip")
    bundle.add_argument("ids", nargs="*", metavar="ID")

    site = command("site", "write the course as a static site that runs in the browser")
    site.set_defaults(jobs=cores())
    site.add_argument("out", type=Path, metavar="OUT")
    site.add_argument("ids", nargs="*", metavar="ID")
    site.add_argument(
        "--pyodide",
        type=Path,
        metavar="DIR",
        help="serve this copy of Pyodide, and not its makers'",
    )

    grade = command("grade", "grade submitted/, or a folder or LMS download")
    grade.add_argument("id", metavar="ID")
    grade.add_argument(
        "sources",
        nargs="*",
        type=Path,
        metavar="SOURCE",
        help="a download, a folder, or a sheet with groups or times",
    )
    grade.add_argument("--json", action="store_true")
    grade.add_argument(
        "--jobs", type=positive, default=cores(), metavar="N", help="default: one for each core"
    )
    grade.add_argument("--force", action="store_true", help="regrade unchanged submissions too")
    grade.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    grade.add_argument(
        "--no-sandbox", action="store_true", help="run students' code with all your rights"
    )

    export = command("export", "fill in an LMS's grade sheet, and write tables and a feedback zip")
    export.add_argument("id", nargs="?", metavar="ID")
    export.add_argument(
        "sheet",
        nargs="?",
        type=Path,
        metavar="SHEET.csv",
        help="from Canvas, Moodle or Brightspace",
    )
    export.add_argument("--column", metavar="TITLE", help="the sheet's column to fill")
    export.add_argument(
        "--overwrite", action="store_true", help="also replace values that Heldout did not write"
    )
    export.add_argument("--out", type=Path, metavar="DIR", help="default: exports/ID")

    command("status", "show the term at a glance, and what to do next")

    roster = command("roster", "take names, groups and who has left from the LMS's sheets")
    roster.add_argument("sheets", nargs="+", type=Path, metavar="SHEET.csv")
    roster.add_argument(
        "--for",
        nargs="+",
        default=[],
        dest="assignments",
        metavar="ID",
        help="the assignments that its groups hand in together",
    )

    upgrade = command("upgrade", "bring the course to the installed lessons, keeping your edits")
    upgrade.add_argument("ids", nargs="*", metavar="ID")

    report = command("report", "write the class report")
    report.add_argument("id", nargs="?", metavar="ID")
    report.add_argument("--out", type=Path, metavar="FILE", help="default: exports/ID/report.html")

    due = command("due", "set an assignment's due date")
    due.add_argument("id", metavar="ID")
    due.add_argument("when", nargs="+", metavar="WHEN", help="such as 2027-03-01 23:59, or none")

    extend = command("extend", "give a student more time")
    extend.add_argument("id", metavar="ID")
    extend.add_argument("student", metavar="STUDENT")
    extend.add_argument("days", type=float, metavar="DAYS")

    gradescope = command("gradescope", "make a Gradescope autograder")
    gradescope.add_argument("id", metavar="ID")
    gradescope.add_argument("out", type=Path, metavar="OUT.zip")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = make_parser()
    args, others = parser.parse_known_args(arguments)
    args.jupyter = others
    if args.command != "study":
        args = parser.parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # some consoles have no ✓
    if args.verbose:
        log_verbosely()
    import_module("heldout")  # before numpy, whose threads it limits
    avoid_slow_imports()
    gc.set_threshold(50_000)  # importing nbgrader would set off hundreds of useless collections
    atexit.register(gc.freeze)  # and so would leaving
    try:
        return import_module(f"heldout_grader.workflows.{args.command}").command(args)
    except (UsageError, OSError) as error:
        log.debug("The command stopped.", exc_info=True)
        print(f"heldout: {error}", file=sys.stderr)
        return 2
    except Exception as error:
        log.debug("The command stopped.", exc_info=True)
        advice = "That is a fault in Heldout; --verbose shows where."
        print(f"heldout: {type(error).__name__}: {error}. {advice}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("heldout: stopped. Run the command again to finish.", file=sys.stderr)
        return 130
