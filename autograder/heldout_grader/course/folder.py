"""A course folder and its settings, read from nbgrader_config.py without importing nbgrader."""

import contextlib
import difflib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from heldout_grader.course.errors import UsageError

CONFIG = "nbgrader_config.py"
_PACKAGE = Path(__file__).resolve().parents[1]
_CHECKOUT = _PACKAGE.parents[1]
# The course that comes with Heldout: the checkout itself, or the copy inside a wheel.
SHIPPED = _CHECKOUT if _PACKAGE.parent.name == "autograder" else _PACKAGE / "shipped"
NBGRADER_IGNORES = [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"]


@dataclass(frozen=True)
class Limits:
    cpu_seconds: float = 10
    cell_seconds: float = 30  # as nbgrader allows
    own_cell_seconds: float = 120
    wall_seconds: float = 120
    memory_mb: float = 2048
    notebook_mb: float = 50
    output_kb: float = 100


SETTINGS = [field.name for field in fields(Limits)] + ["late_percent_per_day", "timezone"]


class Course:
    def __init__(self, root: Path, config: Any) -> None:
        self.config = config
        self.directories = config.CourseDirectory
        self.root = (root / self.directories.get("root", "")).resolve()
        self.id: str = self.directories.get("course_id") or ""
        self.ignore: list[str] = self.directories.get("ignore", NBGRADER_IGNORES)
        if not isinstance(self.ignore, list):  # the config extends the default
            self.ignore = self.ignore.get_value(list(NBGRADER_IGNORES))
        self.settings: dict[str, Any] = dict(config.Heldout)
        for name, value in self.settings.items():
            if name not in SETTINGS:
                raise UsageError(f"{CONFIG}: c.Heldout.{name} is not one of {', '.join(SETTINGS)}.")
            if name != "timezone" and not (isinstance(value, (int, float)) and value >= 0):
                raise UsageError(f"{CONFIG}: c.Heldout.{name} should be a number, not {value!r}.")
        own = {field.name for field in fields(Limits)}
        timeout = config.Execute.get("timeout") or config.ExecutePreprocessor.get("timeout") or 0
        inherited = {"cell_seconds": timeout} if timeout > 0 else {}
        self.limits = Limits(**inherited | {k: v for k, v in self.settings.items() if k in own})

    @classmethod
    def find(cls, start: Path) -> "Course":
        """The course that `start` lies in."""
        from traitlets.config.loader import PyFileConfigLoader

        root = next((p for p in [start, *start.parents] if (p / CONFIG).is_file()), None)
        if not root:
            raise UsageError(
                f"This is not a course folder: it has no {CONFIG}. Make one with `heldout init DIR`."
            )
        try:
            config = PyFileConfigLoader(CONFIG, str(root)).load_config()
        except Exception as error:
            raise UsageError(f"{root / CONFIG} cannot be loaded: {error}") from error
        return cls(root, config)

    def directory(self, step: str) -> Path:
        """One of nbgrader's steps: source, release, submitted, autograded or feedback."""
        return self.root / self.directories.get(f"{step}_directory", step)

    def path(self, step: str, student: str, assignment: str) -> Path:
        layout = self.directories.get(
            "directory_structure", "{nbgrader_step}/{student_id}/{assignment_id}"
        )
        folder = self.directories.get(f"{step}_directory", step)
        return self.root / layout.format(
            nbgrader_step=folder, student_id=student, assignment_id=assignment
        )

    def folders(self, step: str, student: str, assignment: str) -> dict[str, Path]:
        """The folders that match when one of `student` and `assignment` is "*", by that part."""
        pattern = self.path(step, student, assignment).parts
        at = pattern.index("*")
        parent, rest = Path(*pattern[:at]), pattern[at + 1 :]
        names = sorted(os.listdir(parent)) if parent.is_dir() else []
        found = {n: parent.joinpath(n, *rest) for n in names if not n.startswith(".")}
        return {name: folder for name, folder in found.items() if folder.is_dir()}

    @cached_property
    def assignments(self) -> list[str]:
        folders = self.folders("source", ".", "*")
        return [name for name, folder in folders.items() if any(folder.glob("*.ipynb"))]

    def chosen(self, ids: Sequence[str]) -> list[str]:
        """The assignments that these ids name, or all of them."""
        return list(dict.fromkeys(map(self.assignment, ids))) or self.assignments

    def assignment(self, name: str) -> str:
        """The assignment's id, or an error that lists the known ones."""
        name = name.rstrip("/\\")
        if name in self.assignments:
            return name
        close = difflib.get_close_matches(name, self.assignments, 1)
        advice = (
            f"Did you mean {close[0]}?"
            if close
            else f"It has: {', '.join(self.assignments) or 'none'}."
        )
        raise UsageError(f"This course has no assignment {name!r}. {advice}")

    @property
    def gradebook(self) -> Path:
        url = self.directories.get("db_url", "sqlite:///gradebook.db")
        if not url.startswith("sqlite:///"):
            raise UsageError(f"{CONFIG}: Heldout needs a SQLite gradebook, and db_url is not one.")
        return self.root / url.removeprefix("sqlite:///")

    @property
    def state(self) -> Path:
        """Heldout's own files: the lock, backups and earlier attempts."""
        return self.root / ".heldout"

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        self.state.mkdir(exist_ok=True)
        try:
            held = FileLock(self.state / "lock").acquire(timeout=0)
        except Timeout:
            raise UsageError(
                "Another heldout command is changing this course. Wait for it."
            ) from None
        with held:
            yield
