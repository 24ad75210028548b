"""The class report: one self-contained page."""

import os
import statistics
from collections import Counter
from pathlib import Path
from urllib.parse import quote

from heldout_grader.reports.analysis import analyse
from heldout_grader.reports.feedback import span
from heldout_grader.reports.pages import page
from heldout_grader.reports.terminal import remarks
from heldout_grader.term.overview import Overview
from heldout_grader.term.results import StudentResult

OUTCOMES = ("passed", "partly right", "failed", "not attempted", "not marked yet")
STRUGGLING = 0.5  # of the points that have been given out


def class_report(overview: Overview, folder: Path) -> str:
    """`folder` is where it will be saved, for the links to the students' pages."""

    def link(result: StudentResult) -> str:
        pages = overview.course.path("feedback", result.student, overview.assignment)
        path = pages / f"{next(iter(result.notebook_ids), '')}.html"
        return quote(Path(os.path.relpath(path, folder)).as_posix())

    results = overview.results
    scored = [(s, s.score) for s in results if s.score is not None]
    scores, most = [score for _, score in scored], results[0].max_score
    tenths = Counter(min(int(10 * score / (most or 1)), 9) for score in scores)
    return page("report").render(
        title=overview.source.title,
        link=link,
        remarks=remarks(overview),
        flagged=[s for s in results if s.record.flags],
        set_aside=[s for s in results if s.set_aside],
        results=results,
        analysis=analyse(results),
        outcomes=OUTCOMES,
        graded=len(scores),
        most=most,
        median=statistics.median(scores) if scores else None,
        mean=statistics.fmean(scores) if scores else None,
        histogram=[tenths[tenth] for tenth in range(10)],
        attention=[s for s in results if s.needs_attention],
        pending=[s for s, _ in scored if s.pending],
        struggling=[
            s
            for s, _ in scored
            if s.earned_in_all
            < STRUGGLING * sum(g.max_score for g in s.grades if g.score is not None)
        ],
        late=[(s, span(s.late)) for s in results if s.late],
        noted=[s for s in results if s.record.notes],
    )
