"""`heldout status`: the term at a glance, and what to do next. It writes nothing."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from heldout_grader.answer_key.recording import is_built
from heldout_grader.course.folder import Course
from heldout_grader.course.times import course_zone, local_text
from heldout_grader.handout.updates import outdated_lessons
from heldout_grader.lms.collect import strays
from heldout_grader.reports import terminal
from heldout_grader.term.exported import Exported
from heldout_grader.term.overview import Overview, few, overviews_of
from heldout_grader.term.reading import read_due_dates
from heldout_grader.term.roster import Roster

HEADINGS = ["Assignment", "Due", "Handed in", "Final", "To mark", "Attention", "Late", "Exported"]


def next_steps(overview: Overview, is_exported: bool) -> Iterator[str]:
    name, results = overview.assignment, overview.results
    if not is_built(overview.course, overview.source):
        yield f"heldout build {name}: it has been edited"
    if not (overview.handed_in or results):
        return
    if reason := overview.why_stale():
        yield f"heldout grade {name}: {reason}"
        return
    if stuck := [r.student for r in results if r.needs_attention]:
        yield f"{name}: mend or mark by hand what could not be graded: {few(stuck)}"
    if waiting := [r.student for r in results if r.pending and not r.needs_attention]:
        yield f"{name}: give scores in formgrader: {few(waiting)}"
    yield from terminal.remarks(overview)
    if not is_exported:
        yield f"heldout export {name} SHEET.csv: it has changed since any export"


def command(args: Namespace) -> int:
    course = Course.find(Path.cwd())
    roster, exported, zone = Roster.load(course), Exported.load(course), course_zone(course)
    due_dates, rows = read_due_dates(course), []
    steps: list[str] = []
    for overview in overviews_of(course, course.assignments, roster):
        name, results = overview.assignment, overview.results
        due = due_dates.get(name)
        is_exported = not results or exported.sent.get(name) == overview.digest
        steps += next_steps(overview, is_exported)
        if due or results or overview.handed_in:
            counts = [
                len(results) + len(overview.handed_in.keys() - overview.everyone.keys()),
                sum(r.final_score is not None for r in results),
                sum(bool(r.pending or r.looks) and not r.needs_attention for r in results),
                sum(r.needs_attention for r in results),
                sum(bool(r.late or r.origin.lms.get("late")) for r in results),
            ]
            sent = "yes" if is_exported else "no"
            rows.append(
                [
                    name,
                    local_text(due, zone) if due else "",
                    *map(str, counts),
                    sent if results else "",
                ]
            )
    if people := roster.people.values():
        left = sum(person.has_left for person in people)
        print(f"On the {roster.system} roster: {len(people) - left}. Left the course: {left}.")
    if rows:
        terminal.print_table(HEADINGS, rows)
    else:
        steps.append(
            "heldout bundle course.zip to hand out lessons, then heldout grade ID DOWNLOAD.zip"
        )
    steps += [f"move {name} into an assignment's folder" for name, _ in strays(course)]
    if outdated := outdated_lessons(course):
        steps.append(f"heldout upgrade, when you choose: there is a newer {few(outdated)}")
    terminal.say_all(["", "Next:", *(f"  {step}" for step in steps or ["nothing"])])
    return 0
