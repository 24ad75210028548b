"""One submission's result, as the gradebook has it."""

import json
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from heldout_grader.marking.record import Mark, Record


@dataclass
class Origin:
    """What a result was made from, and the little of its record that every reading needs."""

    lesson: str = ""  # the source's version
    work: str = ""  # a digest of the student's files
    signature: str = ""  # of their folder, to see without reading it that nothing has changed
    cause: str | None = None
    is_provisional: bool = False  # the cause lay with the grader
    lms: dict[str, Any] = field(default_factory=dict)
    penalties: dict[str, float | None] | None = None  # as we wrote them; None if that is unknown

    def to_json(self) -> str:
        return json.dumps(vars(self))

    @classmethod
    def from_json(cls, text: str) -> "Origin":
        return cls(**json.loads(text))


class SetAside(NamedTuple):
    """A mark that was given by hand, and no longer applies as it was given."""

    notebook: str
    cell: str
    reason: str
    score: float | None
    out_of: float
    comment: str | None
    answer: str
    needs_a_look: bool = False

    def __str__(self) -> str:
        given = "a comment" if self.score is None else f"{self.score:g} of {self.out_of:g}"
        return f"{given} on {self.cell.removeprefix('check_')} ({self.reason})"


class GradeRow(NamedTuple):
    notebook: str
    cell: str
    max_score: float
    auto: float | None
    manual: float | None = None
    extra: float | None = None


class Grade(GradeRow):
    """Students with equal grades share one of these, so its score is worked out once."""

    @cached_property
    def score(self) -> float | None:
        given = self.auto if self.manual is None else self.manual
        return None if given is None else min(max(given, 0), self.max_score) + (self.extra or 0)


@dataclass
class StudentResult:
    student: str
    id: str = ""  # of the submission, in the gradebook
    gradebook_name: str = ""
    timestamp: datetime | None = None
    due: datetime | None = None
    extension: timedelta = timedelta()
    grades: list[Grade] = field(default_factory=list)
    comments: dict[tuple[str, str], str] = field(default_factory=dict)
    notebook_ids: dict[str, str] = field(default_factory=dict)
    penalties: dict[str, float | None] = field(default_factory=dict)
    fingerprint: str = ""
    stored: str = ""  # the record's JSON; empty where stock nbgrader did the grading
    stored_origin: str = ""
    set_aside: list[SetAside] = field(default_factory=list)
    members: list[str] = field(default_factory=list)  # the names of its people on the roster

    @cached_property
    def record(self) -> Record:
        return Record.from_json(self.stored) if self.stored else Record()

    @cached_property
    def origin(self) -> Origin:
        if self.stored_origin:
            return Origin.from_json(self.stored_origin)
        return Origin(cause=self.record.cause, lms=self.record.lms)

    @property
    def lms_name(self) -> str:
        """The name that came with it, as opposed to the roster's."""
        is_from_lms = self.origin.lms.get("system")
        return self.origin.lms.get("name", "") if is_from_lms else self.gradebook_name

    @property
    def name(self) -> str:
        return "; ".join(self.members) or self.gradebook_name or self.lms_name

    @property
    def label(self) -> str:
        return f"{self.name} ({self.student})" if self.name else self.student

    @property
    def has_manual_marks(self) -> bool:
        return any(grade.manual is not None for grade in self.grades)

    @property
    def looks(self) -> list[SetAside]:
        """The marks that were set aside, on answers that nobody has looked at since."""
        return [mark for mark in self.set_aside if mark.needs_a_look and mark.score is not None]

    @cached_property
    def pending(self) -> list[str]:
        """The cells that still have no score."""
        return [grade.cell for grade in self.grades if grade.score is None and grade.max_score]

    @property
    def needs_attention(self) -> bool:
        """Could not be graded, and has not been scored by hand since."""
        return bool(self.origin.cause and self.pending)

    @property
    def status(self) -> str:
        if self.needs_attention:
            return "needs_attention"
        return "awaits_manual_grade" if self.pending else "graded"

    @property
    def late(self) -> timedelta:
        if not (self.timestamp and self.due):
            return timedelta()
        return max(self.timestamp - self.due - self.extension, timedelta())

    @property
    def max_score(self) -> float:
        return sum(grade.max_score for grade in self.grades)

    def earned(self, notebook: str) -> float:
        return round(sum(g.score or 0.0 for g in self.grades if g.notebook == notebook), 6)

    @cached_property
    def earned_in_all(self) -> float:
        return round(sum(grade.score or 0.0 for grade in self.grades), 6)

    @property
    def penalty(self) -> float:
        return sum(penalty or 0.0 for penalty in self.penalties.values())

    @property
    def score(self) -> float | None:
        """So far, after any late penalty."""
        if self.needs_attention:
            return None
        return round(max(self.earned_in_all - self.penalty, 0.0), 6)

    @property
    def final_score(self) -> float | None:
        return None if self.pending else self.score

    @property
    def rows(self) -> list[tuple[Grade, Mark]]:
        """Each grade with what the grader found, in the notebook's order."""
        grades = {(grade.notebook, grade.cell): grade for grade in self.grades}
        found = [
            (grades.pop(key), m)
            for m in self.record.marks
            if (key := (m.notebook, m.cell)) in grades
        ]
        return found + [
            (g, Mark(g.notebook, g.cell, g.cell.removeprefix("check_"), None))
            for g in grades.values()
        ]

    def as_json(self) -> dict[str, Any]:
        exercises: dict[str, Any] = {}
        for grade, mark in self.rows:
            if verdict := mark.verdict:
                status: str = verdict.status
            else:
                status = "not graded" if grade.score is None else "graded by hand"
            exercises[f"{mark.notebook}/{mark.name}" if mark.name in exercises else mark.name] = {
                "score": grade.score,
                "max_score": grade.max_score,
                "diagnosis": verdict and verdict.diagnosis,
                "status": status,
                "seen": verdict and verdict.seen,
                "line": verdict and verdict.line,
            }
        return {
            "status": "needs_attention" if self.needs_attention else "graded",
            "score": self.score,
            "max_score": self.max_score,
            "late_penalty": self.penalty,
            "notes": list(filter(None, [self.record.cause, *self.record.notes])),
            "flags": self.record.flags,
            "set_aside": list(map(str, self.looks)),
            "exercises": exercises,
        }
