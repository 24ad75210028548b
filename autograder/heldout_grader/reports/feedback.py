"""A self-contained page for each student, made from the gradebook as it stands now."""

from collections.abc import Iterator
from datetime import timedelta, tzinfo
from functools import cache
from pathlib import Path
from typing import NamedTuple

from heldout import render
from heldout_grader.course import files, pools
from heldout_grader.course.start_up import cores
from heldout_grader.course.times import course_zone, local_text
from heldout_grader.intake.submission import STAMPS
from heldout_grader.marking.record import Mark
from heldout_grader.reports.pages import page
from heldout_grader.term.overview import Overview
from heldout_grader.term.results import Grade, StudentResult

PAGES_FOR_A_WORKER = 50  # fewer are not worth a process


class Row(NamedTuple):
    grade: Grade
    mark: Mark
    comment: str

    @property
    def result(self) -> str:
        if self.grade.manual is not None:
            return "scored by your instructor"
        if verdict := self.mark.verdict:
            partly = verdict.status == "failed" and verdict.credit > 0
            return f"{render.MARKS[verdict.status]} {'partly right' if partly else verdict.status}"
        return "waits for your instructor"


def span(time: timedelta) -> str:
    hours, minutes = divmod(-(-time // timedelta(minutes=1)), 60)
    parts = [(hours // 24, "d"), (hours % 24, "h"), (minutes, "min")]
    return " ".join(f"{count} {unit}" for count, unit in parts if count)


def timing(result: StudentResult, zone: tzinfo) -> str:
    said = []
    if result.due:
        extended = f", extended by {span(result.extension)}" if result.extension else ""
        said.append(f"Due {local_text(result.due, zone)}{extended}.")
    if result.timestamp:
        late = f", {span(result.late)} late" if result.late else ""
        said.append(f"Handed in {local_text(result.timestamp, zone)}{late}.")
    return " ".join(said)


@cache
def renderer_digest() -> str:
    own = [path for _, path in files.walk(Path(__file__).parent)]
    return files.digest_of_code([*own, Path(render.__file__)])


def stamp_of(result: StudentResult, zone: tzinfo, title: str) -> bytes:
    """A page ends with a digest of all that it was made from, and is made again if that changes."""
    facts = repr([result, timing(result, zone), title, renderer_digest()]).encode(errors="replace")
    return f"<!-- {files.digest({'facts': facts})} -->\n".encode()


def pages_for(result: StudentResult, zone: tzinfo, title: str) -> Iterator[tuple[str, bytes]]:
    for notebook, penalty in result.penalties.items() if result.stored else ():
        comments = {cell: text for (at, cell), text in result.comments.items() if at == notebook}
        rows = [
            Row(
                grade,
                mark,
                "" if result.needs_attention else comments.pop(mark.answer or mark.name, ""),
            )
            for grade, mark in result.rows
            if grade.notebook == notebook
        ]
        text = page("feedback").render(
            result=result,
            notebook=notebook,
            title=title if len(result.penalties) == 1 else notebook,
            rows=rows,
            comments=comments,
            earned=result.earned(notebook),
            penalty=min(penalty or 0, result.earned(notebook)),
            most=sum(row.grade.max_score for row in rows),
            pending=any(row.grade.cell in result.pending for row in rows),
            timing=timing(result, zone),
        )
        yield f"{notebook}.html", text.encode(errors="replace")


def write_feedback(overview: Overview, jobs: int = cores()) -> None:
    course, assignment, title = overview.course, overview.assignment, overview.source.title
    zone = course_zone(course)

    def write_pages(result: StudentResult) -> None:
        folder, stamp = (
            course.path("feedback", result.student, assignment),
            stamp_of(result, zone, title),
        )
        if all(ends_with(folder / f"{name}.html", stamp) for name in result.penalties):
            return
        pages = {name: text + stamp for name, text in pages_for(result, zone, title)}
        autograded = course.path("autograded", result.student, assignment)
        # nbgrader's release_feedback looks for these beside the page.
        beside = {
            n: (autograded / n).read_bytes() for n in STAMPS if pages and (autograded / n).exists()
        }
        for name, content in (beside | pages).items():
            files.write(folder / name, content)

    jobs = min(jobs, len(overview.results) // PAGES_FOR_A_WORKER)
    with pools.shared_out(write_pages, overview.results, jobs) as written:
        list(written)


def ends_with(path: Path, stamp: bytes) -> bool:
    return path.exists() and path.read_bytes().endswith(stamp)
