from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from heldout_grader.course.folder import Limits

# "user" runs as nobody, under seccomp: for a container that lacks Landlock.
Isolation = Literal["sandbox", "user", "none"]
OWN_FOLDERS = ("HOME", "USERPROFILE", "TMPDIR", "TEMP")  # all are the scratch folder


@dataclass(frozen=True)
class Setting:
    """How student processes are started and confined."""

    isolation: Isolation
    limits: Limits
    private: list[Path]  # such as the course and the home folder, which may hold Python itself
    secret: list[Path]
    lesson: dict[str, Any]  # the fields of child.Lesson
