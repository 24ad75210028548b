"""What the commands print. Students' text cannot steer the terminal."""

import contextlib
import statistics
import sys
from collections.abc import Callable, Iterator, Sequence

from heldout import render
from heldout_grader.reports.analysis import analyse
from heldout_grader.term import lateness
from heldout_grader.term.overview import Overview
from heldout_grader.term.results import StudentResult

LISTED_IN_FULL = 60


def points(value: float | None) -> str:
    return "–" if value is None else f"{round(value, 2):g}"


def say(text: str = "", error: bool = False) -> None:
    printable = "".join(c if c.isprintable() or c == "\n" else "?" for c in text)
    print(printable, file=sys.stderr if error else sys.stdout)


@contextlib.contextmanager
def progress_bar(total: int) -> Iterator[Callable[[], None]]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns,
        console=Console(file=sys.stderr),
        redirect_stdout=False,
        redirect_stderr=False,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task("Grading", total=total)
        yield lambda: bar.advance(task)


def say_all(lines: Sequence[str], error: bool = False) -> None:
    for line in lines:
        say(line, error)


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """The first two columns are text, and the rest numbers."""
    widths = [max(map(len, column)) for column in zip(headings, *rows)]
    for row in [headings, *rows]:
        cells = [
            text.ljust(width) if at < 2 else text.rjust(width)
            for at, (text, width) in enumerate(zip(row, widths))
        ]
        say("  ".join(cells).rstrip())


def remarks(overview: Overview) -> list[str]:
    """What would make a grade wrong if nobody saw it."""
    name, results = overview.assignment, overview.results
    said = [
        f"{name}: look again in formgrader at {result.label}. Set aside: {'; '.join(map(str, result.looks))}."
        for result in results
        if result.looks
    ]
    for result in overview.everyone.values():
        if odd := [
            g.cell
            for g in result.grades
            if g.manual is not None and not 0 <= g.manual <= g.max_score
        ]:
            said.append(
                f"{name}: {result.label} has a score out of range on {odd[0]}, which counts as the nearest in range."
            )
        latest = overview.owned.get(result.student) if overview.is_superseded(result) else None
        if latest and result.has_manual_marks and not latest.has_manual_marks:
            said.append(
                f"{name}: look again in formgrader at {latest.label}. Your marks were for the group's earlier work, under {result.student}."
            )
    if untimed := lateness.untimed(overview.course, results):
        said.append(
            f"{name}: the late policy could not be applied, for lack of a time handed in, to: "
            f"{'; '.join(result.label for result in untimed)}. Write each time in a timestamp.txt "
            "in the student's folder, and grade again."
        )
    if results and not results[0].due and lateness.policy(overview.course):
        said.append(f"{name}: the late policy needs a due date: `heldout due {name} WHEN`.")
    if overview.may_be_group_work:
        said.append(
            f"{name}: each group has one submission. If it is group work, say so with "
            f"`heldout roster GROUPS.csv --for {name}`."
        )
    return said


def print_class(overview: Overview) -> None:
    results = overview.results
    width = min(max((len(result.label) for result in results), default=0), 40)
    for result in results:
        if len(results) <= LISTED_IN_FULL or result.record.notes:
            score = "needs attention"
            if result.score is not None:
                score = f"{points(result.score):>6} / {points(result.max_score)}"
            late = [f"Late penalty {points(result.penalty)}."] if result.penalty else []
            if result.origin.lms.get("late"):
                late.append("Canvas marked it late.")
            say(
                f"  {result.label:{width}}  {score:15}  {' '.join(late + result.record.notes)}".rstrip()
            )
    if scores := [r.score for r in results if r.score is not None]:
        say(
            f"\n{len(scores)} graded. Median {points(statistics.median(scores))} of {points(results[0].max_score)}."
        )
    if mistakes := analyse(results).mistakes[:5]:
        say("\nCommonest mistakes (students):")
        say_all([f"  {len(mistake.students):4}  {mistake.text}" for mistake in mistakes])
    if waiting := sum(bool(r.pending) and not r.needs_attention for r in results):
        say(f"\n{waiting} wait for a score by hand, in formgrader.")
    for heading, lines in [
        ("Flagged for staff", [f"{r.label}: {flag}" for r in results for flag in r.record.flags]),
        ("Needs attention", [f"{r.label}: {r.record.cause}" for r in results if r.needs_attention]),
        ("Also", remarks(overview)),
    ]:
        if lines:
            say_all([f"\n{heading}:", *(f"  {line}" for line in lines)])


def print_student(result: StudentResult) -> None:
    for note in result.record.notes:
        say(f"Note: {note}")
    for grade, mark in result.rows:
        worth = f"{points(grade.score):>5} / {points(grade.max_score):2} "
        if not mark.verdict:
            say(f"{worth} `{mark.name}`: graded by hand")
        elif mark.verdict.passed:
            say(f"{worth} {render.title(mark.name, mark.verdict)}")
        else:
            say(
                f"{worth} "
                + render.verdict_text(mark.name, mark.verdict, []).replace("\n", "\n" + " " * 12)
            )
    say(f"Total: {points(result.score)} of {points(result.max_score)}")
