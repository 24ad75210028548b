"""Everything that a worker needs to grade an assignment, with no access to the course folder."""

import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import heldout
from heldout.layout import CHECKS
from heldout_grader.answer_key.recording import released
from heldout_grader.course import cells, files, versions
from heldout_grader.course.errors import UsageError
from heldout_grader.course.folder import SHIPPED, Course
from heldout_grader.course.source import Source
from heldout_grader.intake.template import Template
from heldout_grader.sandbox.setting import Isolation, Setting

ENGINE = ("answer_key", "authoring", "course", "intake", "marking", "sandbox")
STEPS = ("source", "submitted", "autograded", "feedback")


@dataclass
class Job:
    source: Source
    templates: list[Template]
    support: dict[str, bytes]
    students_may_replace: list[str]
    ignored_stderr: str  # a regular expression, or empty
    setting: Setting
    engine: str


@cache
def engine_digest() -> str:
    """Changes with any code that can change a mark, so that an upgrade regrades."""
    folders = [Path(heldout.__file__).parent, *(Path(__file__).parents[1] / n for n in ENGINE)]
    return files.digest_of_code(path for folder in folders for path in folder.rglob("*.py"))


def shows_guides(course: Course) -> bool:
    """nbgrader's own feedback is a copy of the autograded notebook, and would hand them out."""
    return "heldout_grader" in str(course.config.GenerateFeedback.get("exporter_class"))


def checks_fingerprint(course: Course, source: Source, isolation: Isolation) -> str:
    parts = [
        source.version,
        shows_guides(course),
        engine_digest(),
        course.limits,
        isolation,
        course.config.IgnorePattern,
        sys.version_info[:2],
    ]
    return files.digest({"checks": repr(parts).encode()})


def make_job(course: Course, source: Source, isolation: Isolation) -> Job:
    templates = []
    for name, notebook in source.notebooks.items():
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python")
        if language != "python":
            raise UsageError(
                f"{source.id}/{name}.ipynb is in {language}; Heldout grades only Python."
            )
        master, student = released(course, source, name)
        judged = list(source.answers) if name == source.id else []
        template = Template(name, master, student, judged, list(source.questions))
        template.other_versions = versions.others(course, source.id, name, student)
        if shows_guides(course):
            manual = (c for c in notebook["cells"] if cells.is_manual(c) and cells.is_answer(c))
            template.guides = {cells.name(cell): cell for cell in manual}
        templates.append(template)
    by_hand = any(template.hand_written_tests for template in templates)
    code = [c for t in templates for c in t.student["cells"] if c["cell_type"] == "code"]
    lesson: dict[str, Any] = {  # for the warm parent: nothing that students have not been given
        "checks": source.files[CHECKS].decode() if source.is_lesson else "",
        "answers": list(source.answers),
        "released": [cells.text(c) for c in code if not (cells.is_answer(c) or cells.is_test(c))],
        "support": source.support(course.ignore),
        "has_hand_written_tests": by_hand,
    }
    secret = [*map(course.directory, STEPS), course.gradebook, course.state, SHIPPED / "solutions"]
    secret += [course.root / "work", course.root / "exports"]
    setting = Setting(isolation, course.limits, [course.root, Path.home()], secret, lesson)
    ignoring = course.config.IgnorePattern
    ignored = ignoring.get("pattern", "") if ignoring.get("enabled") else ""
    replaceable = course.config.Autograde.get("exclude_overwriting", {}).get(source.id, [])
    return Job(
        source,
        templates,
        source.support(course.ignore),
        replaceable,
        ignored,
        setting,
        engine_digest(),
    )
