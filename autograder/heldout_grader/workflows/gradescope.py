"""A Gradescope autograder: the zip to upload, and the program that it runs there."""

import contextlib
import json
import sys
from argparse import Namespace
from dataclasses import replace
from datetime import UTC
from importlib import metadata
from pathlib import Path
from typing import Any

from heldout import render
from heldout_grader.answer_key.recording import require_built
from heldout_grader.course import archives, files
from heldout_grader.course.errors import UsageError
from heldout_grader.course.folder import CONFIG, Course
from heldout_grader.course.source import Source
from heldout_grader.course.start_up import avoid_slow_imports
from heldout_grader.course.times import parse_time
from heldout_grader.handout.one_file import runtime_files
from heldout_grader.intake.submission import Submission
from heldout_grader.reports.feedback import span
from heldout_grader.sandbox.availability import required_isolation
from heldout_grader.term import lateness
from heldout_grader.term.results import StudentResult
from heldout_grader.workflows.check import grade_alone

SCRIPTS = Path(__file__).parent / "gradescope_scripts"
DEFAULT_MB, GRADER_MB = 768, 300


def autograder_zip(course: Course, assignment: str) -> bytes:
    source = Source.read(course.path("source", ".", assignment))
    require_built(course, source)
    if not source.points:
        raise UsageError(f"{assignment} has nothing to grade.")
    inside = course.path("source", ".", assignment).relative_to(course.root).as_posix()
    needs = [line for line in metadata.requires("heldout") or [] if "extra ==" not in line]
    grader = files.walk(Path(__file__).parents[1], (*files.LITTER, "shipped"))
    return archives.make(
        [
            *((name, path.read_bytes()) for name, path in files.walk(SCRIPTS)),
            ("requirements.txt", "\n".join(needs).encode()),
            (f"course/{CONFIG}", (course.root / CONFIG).read_bytes()),
            *((f"course/{inside}/{name}", data) for name, data in source.files.items()),
            *((f"lib/{name}", data) for name, data in runtime_files(source).items()),
            *((f"lib/heldout_grader/{name}", path.read_bytes()) for name, path in grader),
        ]
    )


def apply_late_policy(course: Course, result: StudentResult, metadata: dict[str, Any]) -> str:
    """With Gradescope's own times. A student's due date there includes any extension."""
    if not (policy := lateness.policy(course)):
        return ""
    own = [(user.get("assignment") or {}).get("due_date") for user in metadata.get("users") or []]
    dates = list(filter(None, own)) or [(metadata.get("assignment") or {}).get("due_date")]
    if not (dates[0] and metadata.get("created_at")):
        return "The late policy could not be applied: Gradescope gave no times."
    result.timestamp = parse_time(metadata["created_at"], UTC)
    result.due = max(parse_time(date, UTC) for date in dates)
    result.penalties = dict.fromkeys(grade.notebook for grade in result.grades)
    result.penalties |= lateness.penalty_changes(result, policy)
    return (
        f"Handed in {span(result.late)} late: a penalty of {result.penalty:g}."
        if result.penalty
        else ""
    )


def results(result: StudentResult, remark: str) -> dict[str, Any]:
    if result.needs_attention:
        return {
            "score": 0,
            "output": f"Not graded. {result.record.cause} Fix that, and submit again.",
        }
    tests = [
        {
            "name": mark.name,
            "score": grade.score,
            "max_score": grade.max_score,
            "status": "passed" if verdict.passed else "failed",
            "output": render.verdict_text(
                mark.name, verdict, [f"Hint: {mark.hint}"] if mark.hint else []
            ),
            "output_format": "text",
            # Or four submissions would find every question's answer.
            "visibility": "after_published" if mark.kind == "question" else "visible",
        }
        for grade, mark in result.rows
        if (verdict := mark.verdict)
    ]
    notes = "\n".join(filter(None, [remark, *result.record.notes]))
    tests += [
        {"name": "for staff", "output": flag, "visibility": "hidden"}
        for flag in result.record.flags
    ]
    return {"score": result.score, "output": notes, "stdout_visibility": "hidden", "tests": tests}


def container_mb() -> float:
    """Past this, Gradescope kills the whole run."""
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with contextlib.suppress(OSError, ValueError):
            if (limit := int(Path("/sys/fs/cgroup", name).read_text()) / 2**20) < 2**20:
                return limit
    return DEFAULT_MB


def main(root: Path) -> None:
    avoid_slow_imports()
    course = Course.find(root / "source" / "course")
    room = container_mb() - GRADER_MB
    course.limits = replace(course.limits, memory_mb=min(course.limits.memory_mb, room))
    submission = Submission.read(root / "submission", course.limits.notebook_mb)
    result = grade_alone(course, course.assignments[0], submission, required_isolation())
    remark = apply_late_policy(course, result, files.read_json(root / "submission_metadata.json"))
    files.write(root / "results" / "results.json", json.dumps(results(result, remark)))


def command(args: Namespace) -> int:
    course = Course.find(Path.cwd())
    files.write(args.out, autograder_zip(course, course.assignment(args.id)))
    print(f"Wrote {args.out}. It holds the solutions: upload it to Gradescope, and nowhere else.")
    return 0


if __name__ == "__main__":
    main(Path(sys.argv[1]))
