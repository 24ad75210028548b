"""Decide which of a student's files is each of the assignment's notebooks."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from heldout.layout import CHECKS
from heldout_grader.course.cells import lessons_started as started_by
from heldout_grader.course.errors import Ungradable
from heldout_grader.intake.parse import EXPORTS, Handed, may_be_notebook, parse
from heldout_grader.intake.repair import Repaired, repair
from heldout_grader.intake.submission import Submission
from heldout_grader.intake.template import Template

MAX_NOTEBOOKS = 50


class Found(NamedTuple):
    file: str  # empty where the notebook was not handed in
    repaired: Repaired

    @property
    def answered(self) -> set[str]:
        return set(filter(self.repaired.is_attempted, self.repaired.answers))

    @property
    def attempted(self) -> int:
        return len(self.answered)

    @property
    def work(self) -> list[str]:
        return [cell.source.strip() for cell in self.repaired.answers.values()]


def identify(
    submission: Submission, templates: Sequence[Template]
) -> tuple[list[Found], list[str]]:
    """One notebook for each template, and notes. Raises Ungradable rather than give a silent 0."""
    notebooks: dict[str, list[Handed]] = {}
    unreadable = [f"{name} {why}." for name, why in submission.refused.items()]
    exports = []
    for name, data in submission.files.items():
        path = PurePosixPath(name)
        if may_be_notebook(name, data):
            if len(notebooks) == MAX_NOTEBOOKS:
                raise Ungradable(f"The submission has more than {MAX_NOTEBOOKS} notebooks.")
            try:
                notebooks[name] = parse(data)
            except Ungradable as problem:
                unreadable.append(f"{name} {problem}.")
        elif (what := EXPORTS.get(path.suffix.lower())) and path.name != CHECKS:
            exports.append(f"{name} is {what}, not a notebook.")
    notes: list[str] = []
    chosen = [choose(notebooks, template, templates, notes) for template in templates]
    used = {found.file for found in chosen}
    strangers = [f"{n} {whose(cells)}." for n, cells in notebooks.items() if n not in used]
    if not any(used):
        causes = unreadable + exports + strangers
        if not causes and submission.files:
            causes = [
                f"There is no notebook among the files: {', '.join(list(submission.files)[:5])}."
            ]
        raise Ungradable(" ".join(causes[:4]) or "No file was handed in.")
    for found in chosen:
        name = found.repaired.template.name
        doubts = list(unreadable)
        if len(templates) == 1:
            doubts += exports
        if not found.file:
            doubts += strangers
        if doubts and not found.attempted:
            state = f"{found.file} has no answers" if found.file else f"{name}.ipynb is missing"
            raise Ungradable(f"{state}, and {' '.join(doubts[:3])}")
        if not found.file:
            notes.append(f"{name}.ipynb was not handed in.")
        elif found.file != f"{name}.ipynb":
            notes.append(f"The file was named {found.file}.")
        if submission.files.get(found.file, b"").startswith(
            (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")
        ):
            notes.append("The file had a byte order mark.")
        notes += found.repaired.notes if found.file else []
    return chosen, notes + [f"Left out: {why}" for why in unreadable[:5]]


def lessons_started(handed: Sequence[Handed]) -> list[str]:
    return [name for cell in handed for name in started_by(cell.source)]


def whose(cells: Sequence[Handed]) -> str:
    started = lessons_started(cells)
    if started or any(cell.grade_id for cell in cells):
        return "is another assignment's notebook" + (f" ({started[0]})" if started else "")
    return "holds none of this assignment's exercises"


def belongs(cells: Sequence[Handed], repaired: Repaired) -> bool:
    template, started = repaired.template, lessons_started(cells)
    # Questions have the same names in every lesson, so they say nothing.
    telling = [
        name for name in template.answers if name not in template.questions
    ] or template.answers
    present = sum(name in repaired.answers for name in telling)
    if template.name in started or 2 * present > len(telling) or not telling:
        return present > 0 or not telling
    return present > 0 and not started and repaired.foreign <= present


def choose(
    notebooks: dict[str, list[Handed]],
    template: Template,
    templates: Sequence[Template],
    notes: list[str],
) -> Found:
    def named_for(file: str) -> str:
        stem = PurePosixPath(file).name.lower()
        return max(
            (t.name for t in templates if t.name.lower() in stem), key=len, default=template.name
        )

    def rank(found: Found) -> tuple[int, bool]:
        return found.attempted, PurePosixPath(found.file).name == f"{template.name}.ipynb"

    candidates = [
        Found(file, repaired)
        for file, cells in notebooks.items()
        if named_for(file) == template.name and belongs(cells, repaired := repair(cells, template))
    ]
    if len(candidates) < 2:
        return candidates[0] if candidates else Found("", repair([], template))
    best, *others = sorted(candidates, key=rank, reverse=True)
    if rivals := [o.file for o in others if rank(o) == rank(best) and o.work != best.work]:
        raise Ungradable(
            f"{best.file} and {rivals[0]} hold different answers, and nothing says which counts. "
            "Remove one, and grade again."
        )
    for other in others:
        if lacking := sorted(other.answered - best.answered):
            raise Ungradable(
                f"The answers are split: only {other.file} has `{lacking[0]}`, and {best.file} "
                "has others. Put them in one notebook, and grade again."
            )
    reason = (
        "has the most answers"
        if best.attempted > others[0].attempted
        else "comes first by its name"
    )
    notes.append(
        f"{best.file} was graded, and not {', '.join(o.file for o in others[:3])}: it {reason}."
    )
    return best
