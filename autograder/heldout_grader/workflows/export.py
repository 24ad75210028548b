"""`heldout export`: tables of grades, the feedback pages as a zip, and an LMS's sheet filled in."""

import copy
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from heldout_grader.course import files, pools
from heldout_grader.course.errors import UsageError
from heldout_grader.course.folder import Course
from heldout_grader.lms import uploads
from heldout_grader.lms.fill import Filling
from heldout_grader.lms.sheet import Sheet, read_sheet
from heldout_grader.reports import terminal
from heldout_grader.reports.feedback import write_feedback
from heldout_grader.term.exported import Exported
from heldout_grader.term.overview import Overview, graded, worksheet_assignment
from heldout_grader.term.roster import Roster
from heldout_grader.term.settling import settle

OWN_FILES = ("grades.csv", "feedback.zip", "term.csv")


def columns_to_fill(
    sheet: Sheet, overviews: Sequence[Overview], asked: str | None, exported: Exported
) -> tuple[dict[str, int], list[str]]:
    """Never a guess: a column has the assignment's id or title, or was named with --column."""
    columns: dict[str, int] = {}
    for overview in overviews:
        name = overview.assignment
        titles = [exported.columns.get(name, ""), name, overview.source.title]
        column = sheet.column_asked_for(asked) if asked else sheet.column_for(titles)
        if column is not None:
            columns[name] = column
            if asked:  # it takes the column over from any other assignment
                exported.columns = {
                    a: t for a, t in exported.columns.items() if t != sheet.header[column]
                }
                exported.columns[name] = sheet.header[column]
    if len(set(columns.values())) < len(columns):
        raise UsageError("Two assignments fit one column. Export each by itself, with --column.")
    listing = "; ".join(sheet.header[i].strip() for i in sheet.columns.grades) or "it has none"
    said = [
        f"No one column of the sheet is called {asked or o.assignment}. Say which, once, with "
        f"`heldout export {o.assignment} SHEET.csv --column TITLE`: {listing}."
        for o in overviews
        if o.assignment not in columns
    ]
    if not columns:
        raise UsageError(said[0])
    return columns, said


def fill(
    sheet: Sheet, overviews: Sequence[Overview], exported: Exported, args: Namespace
) -> list[str]:
    columns, said = columns_to_fill(sheet, overviews, args.column, exported)
    for overview in overviews:
        if (column := columns.get(overview.assignment)) is not None:
            said += Filling(sheet, column, overview, exported, args.overwrite).fill()
            exported.sent[overview.assignment] = overview.digest
    return said


def write_assignments(
    overviews: Sequence[Overview], folders: dict[str, Path], exported: Exported
) -> list[Path]:
    """Only those in which something has changed: a term has many, and each takes seconds."""

    def paths_for(overview: Overview) -> list[Path]:
        return [folders[overview.assignment] / name for name in ("grades.csv", "feedback.zip")]

    def is_current(overview: Overview) -> bool:
        last = exported.written.get(str(folders[overview.assignment]))
        return last == overview.digest and all(map(Path.exists, paths_for(overview)))

    def write(overview: Overview) -> None:
        whole, (table, pages) = overview.with_records(), paths_for(overview)
        write_feedback(whole)
        files.write(table, uploads.for_excel(uploads.grade_rows(whole)))
        files.write(pages, uploads.feedback_zip(whole))

    changed = [overview for overview in overviews if not is_current(overview)]
    with pools.shared_out(write, changed) as done:
        list(done)
    exported.written |= {str(folders[o.assignment]): o.digest for o in changed}
    return [path for overview in changed for path in paths_for(overview)]


def command(args: Namespace) -> int:
    course = Course.find(Path.cwd())
    if args.id and not args.sheet and args.id not in course.assignments and Path(args.id).suffix:
        args.id, args.sheet = None, Path(args.id)
    with course.locked():
        roster, exported = Roster.load(course), Exported.load(course)
        sheet = read_sheet(args.sheet) if args.sheet else None
        said: list[str] = []
        name = args.id and course.assignment(args.id)
        if sheet:
            if sheet.system == "Moodle":
                name = name or worksheet_assignment(course, sheet.listed)
            said += roster.take(sheet.system, copy.deepcopy(sheet.listed), [name] if name else [])
        term = graded(course, None, roster)
        overviews = [o for o in term if o.assignment == name] if name else term
        if not overviews:
            raise UsageError(f"Nothing is graded yet. Run `heldout grade {name}` first.")
        if args.column and len(overviews) > 1:
            raise UsageError("--column is for one assignment: name it first.")
        for overview in overviews:
            overview.require_current()
        top = args.out or course.root / "exports"
        is_single = len(overviews) == 1
        folders = {
            o.assignment: args.out if args.out and is_single else top / o.assignment
            for o in overviews
        }
        near = folders[overviews[0].assignment] if is_single else top
        if (
            sheet
            and args.sheet.name in OWN_FILES
            and args.sheet.resolve().parent in [f.resolve() for f in [top, *folders.values()]]
        ):
            raise UsageError(
                f"The export would overwrite {args.sheet}. Choose another folder with --out."
            )
        written = []
        if sheet:
            if any(row.time for row in sheet.listed) and any(
                r.person.key in overviews[0].owned for r in sheet.listed
            ):
                said += settle(overviews[0])  # Moodle's times come only with its worksheet
            said += fill(sheet, overviews, exported, args)
            roster.save(course)
            exported.save(course)  # first, so that no value reaches the LMS unrecorded
            written.append(near / f"{sheet.system.lower()}-upload.csv")
            files.write(written[0], sheet.to_bytes())
        written += write_assignments(overviews, folders, exported)
        for overview in overviews:
            said += terminal.remarks(overview)
            if not sheet and not roster.system:
                exported.sent[overview.assignment] = overview.digest
            if open_ones := [r.label for r in overview.results if r.final_score is None]:
                said.append(f"{overview.assignment} has no score yet for: {'; '.join(open_ones)}.")
        if stale := [o.assignment for o in term if o not in overviews and o.why_stale()]:
            said.append(f"term.csv leaves out {', '.join(stale)}: grade again first.")
        written.append(top / "term.csv")
        files.write(
            written[-1],
            uploads.for_excel(uploads.term_rows([o for o in term if o.assignment not in stale])),
        )
        exported.save(course)
    terminal.say_all(said + [f"Wrote {path}" for path in written])
    return 0
