"""An assignment's source folder, held in memory so that it can travel to any worker."""

import contextlib
import json
import re
import tempfile
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from heldout.layout import CHECKS, QUESTIONS, RECORDING, STAFF_FOLDER
from heldout_grader.course import cells, files
from heldout_grader.course.errors import UsageError


@dataclass(frozen=True)
class Source:
    id: str
    files: dict[str, bytes]

    @classmethod
    def read(cls, folder: Path) -> "Source":
        found = files.walk(folder, (*files.LITTER, ".*"), follow_links=True)
        return cls(folder.name, {name: path.read_bytes() for name, path in found})

    @cached_property
    def version(self) -> str:
        """Changes with what an author edits, and not when Jupyter merely runs or saves a notebook."""
        contents = {name: data for name, data in self.files.items() if name != RECORDING}
        for name, notebook in self.notebooks.items():
            typed = [
                authored(cell) for cell in notebook["cells"] if cells.text(cell) or cells.name(cell)
            ]
            about = notebook.get("metadata", {}).get("heldout")
            contents[f"{name}.ipynb"] = json.dumps([typed, about], sort_keys=True).encode()
        return files.digest(contents)

    @cached_property
    def exact_digest(self) -> str:
        """What the recordings of course folder 1 hold in place of the version."""
        return files.digest({name: data for name, data in self.files.items() if name != RECORDING})

    @cached_property
    def points(self) -> dict[tuple[str, str], float]:
        """By notebook and cell."""
        return {
            (name, cells.name(cell)): cells.points(cell)
            for name, notebook in self.notebooks.items()
            for cell in notebook["cells"]
            if cells.is_test(cell) or cells.is_manual(cell)
        }

    @property
    def about(self) -> dict[str, Any]:
        return (
            self.notebooks[self.id].get("metadata", {}).get("heldout", {}) if self.is_lesson else {}
        )

    @property
    def title(self) -> str:
        """The lesson's first heading, or else its id."""
        texts = (cells.text(c) for c in self.lesson_cells if c["cell_type"] == "markdown")
        heading = re.match(r"# (.+)", next(texts, ""))
        return heading[1].strip() if heading else self.id

    @cached_property
    def notebooks(self) -> dict[str, dict[str, Any]]:
        found = {}
        for name, data in self.files.items():
            if name.endswith(".ipynb") and "/" not in name:
                try:
                    found[name.removesuffix(".ipynb")] = notebook = json.loads(data)
                    list(map(cells.tag, notebook["cells"]))
                except (ValueError, LookupError, TypeError) as error:
                    raise UsageError(
                        f"The source of {self.id}/{name} is unreadable: {error}"
                    ) from error
        return found

    @property
    def is_lesson(self) -> bool:
        """Whether Heldout's judge has a part in it, as opposed to an ordinary nbgrader assignment."""
        return (
            CHECKS in self.files
            and self.id in self.notebooks
            and any(name.startswith(f"{STAFF_FOLDER}/") or name == RECORDING for name in self.files)
        )

    @property
    def lesson_cells(self) -> list[cells.Cell]:
        return self.notebooks[self.id]["cells"] if self.is_lesson else []

    @cached_property
    def answers(self) -> dict[str, str]:
        """The reference of each answer that the judge marks, in the notebook's order."""
        every = self.lesson_cells
        tests = {cells.name(cell) for cell in every if cells.is_test(cell) and is_check(cell)}
        return {
            cells.name(cell): cells.text(cell)
            for cell in every
            if cells.is_answer(cell) and cells.CHECK_PREFIX + cells.name(cell) in tests
        }

    @cached_property
    def questions(self) -> dict[str, dict[str, Any]]:
        """For each question, the explanation of each of its choices."""
        name = f"{STAFF_FOLDER}/{QUESTIONS}"
        try:
            return tomllib.loads(self.files.get(name, b"").decode()) if self.is_lesson else {}
        except ValueError as error:
            raise UsageError(f"{self.id}/{name} cannot be loaded: {error!r}") from error

    @cached_property
    def solved_code(self) -> list[str]:
        """The lesson's code cells with the references filled in, and without its tests."""
        code = [cell for cell in self.lesson_cells if cell["cell_type"] == "code"]
        return [cells.text(cell) for cell in code if not cells.is_test(cell)]

    @cached_property
    def released_code(self) -> list[str]:
        """The lesson's code cells, other than its answers and tests."""
        code = [cell for cell in self.lesson_cells if cell["cell_type"] == "code"]
        return [cells.text(c) for c in code if not (cells.is_answer(c) or cells.is_test(c))]

    @cached_property
    def experiments(self) -> list[str]:
        return [text for text in self.released_code if re.search(r"(?m)^if ready\(", text)]

    @cached_property
    def unread_by_cells(self) -> set[str]:
        """A lesson's files that are there for check() and for the prose, and not for its code."""
        pictures = {name for name in self.files if name.endswith(".svg")}
        return {CHECKS, RECORDING} | pictures if self.is_lesson else set()

    def support(self, ignore: list[str]) -> dict[str, bytes]:
        """The files that nbgrader hands out beside the notebooks."""
        return {
            name: data
            for name, data in self.files.items()
            if not any(files.matches(part, [*ignore, "*.ipynb"]) for part in name.split("/"))
            and not (self.is_lesson and name.startswith(f"{STAFF_FOLDER}/"))
        }

    @contextlib.contextmanager
    def support_folder(self) -> Iterator[Path]:
        """A temporary folder in which the notebook can run."""
        with tempfile.TemporaryDirectory() as folder:
            for name, data in self.support([]).items():
                files.write(Path(folder, name), data)
            yield Path(folder)


def is_check(test: cells.Cell) -> bool:
    return "heldout_grader.hidden" in cells.text(test)


def authored(cell: cells.Cell) -> list[Any]:
    flags = [bool(cells.tag(cell).get(flag)) for flag in ("solution", "grade", "task", "locked")]
    return [
        cell["cell_type"],
        cells.text(cell),
        cells.name(cell),
        cells.points(cell),
        flags,
        cell.get("attachments") or {},
    ]
