"""`heldout extend`: give a student more time, before or after they hand in."""

from argparse import Namespace
from pathlib import Path

from heldout_grader.course.errors import UsageError
from heldout_grader.course.folder import Course
from heldout_grader.reports import terminal
from heldout_grader.term.overview import Overview
from heldout_grader.term.roster import Roster, plain_id, plain_name
from heldout_grader.workflows.due import refresh


def who_is(text: str, overview: Overview) -> str | None:
    """A submission's id, or the key of someone on the roster."""
    results = overview.everyone.values()
    is_moodle = overview.roster.system == "Moodle"  # where a team's id may be a participant's too
    if text in overview.everyone and not is_moodle:
        return text
    participants = overview.roster.enrolment(overview.assignment).participants
    found = [
        key
        for key, person in overview.roster.people.items()
        if plain_id(text) in map(plain_id, [*person.ids, *participants.get(key, "").split()[-1:]])
        or plain_name(text) == plain_name(person.name)
    ]
    found = found or [
        r.student
        for r in results
        if text == r.student or plain_name(text) == plain_name(r.lms_name)
    ]
    if len(found) > 1:
        raise UsageError(f"{text} could be {' or '.join(found)}. Give one of those.")
    return found[0] if found else None


def command(args: Namespace) -> int:
    course = Course.find(Path.cwd())
    assignment = course.assignment(args.id)
    if not 0 <= args.days <= 1000:
        raise UsageError("An extension is from 0 to 1,000 days.")
    with course.locked():
        roster = Roster.load(course)
        who = who_is(args.student, Overview.read(course, assignment, roster, with_records=False))
        roster.enrolment(assignment).extensions[who or args.student] = args.days
        roster.save(course)
        said = refresh(course, assignment)
    name = roster.people[who].name if who in roster.people else args.student
    said.insert(0, f"{name} has a {args.days:g}-day extension for {assignment}.")
    if not who:
        said.insert(
            1,
            f"Nobody is known as {args.student} yet, so check the id. It applies once they hand in.",
        )
    terminal.say_all(said)
    return 0
