"""The recording that students get in place of the references, and what it says of its source."""

import contextlib
import gzip
import json
import re
import zlib
from pathlib import Path
from typing import Any

from heldout.judging import plain_data
from heldout.judging.suite import Suite
from heldout.layout import RECORDING
from heldout.lesson import RECORDING_FORMAT, NotebookProblem, read_recording
from heldout_grader.answer_key import currency
from heldout_grader.answer_key.lesson_key import LessonKey
from heldout_grader.course import cells, files, nbgrader_adapter, versions
from heldout_grader.course.errors import UsageError
from heldout_grader.course.folder import Course
from heldout_grader.course.nbgrader_adapter import Release
from heldout_grader.course.source import Source
from heldout_grader.course.versions import content_digest

RECORDED_FIELDS = ("stub", "cases", "public", "expected", "numeric", "twins")


def item_of(lesson_key: LessonKey, name: str) -> dict[str, Any]:
    """The public cases, with what the reference and the known mistakes return on them."""
    item = lesson_key.item(name, hidden=False)
    if not isinstance(item, Suite):
        return {"stub": item.stub, "letters": item.letters}
    aids = vars(item.aids()) | {"known": vars(item.aids().known)}
    return {field: getattr(item, field) for field in RECORDED_FIELDS} | {"aids": aids}


def made_from(lesson_key: LessonKey, name: str) -> str:
    """A digest of all that one answer's checks come from, so that a build can skip the others."""
    source, item = lesson_key.source, lesson_key.item(name)
    texts, values = [currency.judge_digest(), source.answers[name]], b""
    if isinstance(item, Suite):
        key = lesson_key.keys[name]
        texts.append(repr([key.mistakes, key.alternatives]))
        values = plain_data.encode([item.cases, item.public, item.expected, item.numeric])
    defining = [text for text in source.solved_code if cells.defined(text)]
    for text in texts:  # grows by each cell that it could call
        words = set(re.findall(r"\w+", text))
        texts += [cell for cell in defining if cells.defined(cell) & words and cell not in texts]
    texts += [text for text in source.released_code if text not in source.experiments]
    others = {
        n: data
        for n, data in currency.files_behind_checks(source).items()
        if not n.endswith("keys.py")
    }
    return files.digest(others | {"code": json.dumps(texts).encode(), "values": values})[:16]


def record(
    source: Source,
    student: dict[str, Any],
    items: dict[str, Any],
    origins: dict[str, str],
    tried: list[str],
    stale_variants: int,
) -> bytes:
    tagged = [cell for cell in student["cells"] if cells.name(cell)]
    code = [cell for cell in tagged if cell["cell_type"] == "code"]
    recording = {
        "format": RECORDING_FORMAT,
        "lesson": source.id,
        "about": student["metadata"].get("heldout", {}),
        "source": source.version,
        "checks": currency.checks_digest(source),
        "released": content_digest(student),
        "made_from": origins,
        "tried": tried,
        "stale_variants": stale_variants,
        "supplied": [cells.text(c) for c in code if not (cells.is_answer(c) or cells.is_test(c))],
        "written": {
            cells.name(c): cells.text(c)
            for c in tagged
            if cells.is_answer(c) and cells.is_manual(c)
        },
        "items": items,
    }
    data, last = plain_data.encode(recording), source.files.get(RECORDING, b"")
    with contextlib.suppress(OSError, EOFError, zlib.error):
        if gzip.decompress(last) == data:  # another zlib may pack it otherwise
            return last
    return gzip.compress(data, mtime=0)


def recorded(folder: Path, field: str) -> str | None:
    with contextlib.suppress(OSError, EOFError, ValueError, NotebookProblem):
        return read_recording(folder / RECORDING)[field]
    return None


def is_worked_in(path: Path) -> bool:
    """Whether someone has typed in a released notebook since it was built."""
    try:
        return content_digest(json.loads(path.read_bytes())) != recorded(path.parent, "released")
    except FileNotFoundError:
        return False
    except (ValueError, LookupError, TypeError):
        return True


def is_built(course: Course, source: Source) -> bool:
    built_from = recorded(course.path("source", ".", source.id), "source")
    return not source.is_lesson or built_from == source.version or built_from == source.exact_digest


def require_built(course: Course, source: Source) -> None:
    if not is_built(course, source):
        raise UsageError(
            f"{source.id} has changed since it was built. Run `heldout build {source.id}` first."
        )


def built_notebook(course: Course, assignment: str) -> dict[str, Any] | None:
    """The students' notebook as the last build left it, unless someone has typed in it."""
    path = course.path("release", ".", assignment) / f"{assignment}.ipynb"
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        notebook = json.loads(path.read_bytes())
        if content_digest(notebook) == recorded(course.path("source", ".", assignment), "released"):
            return notebook
    return None


def released(course: Course, source: Source, name: str) -> Release:
    """From the last build if that is current, which saves importing nbgrader."""
    student = name == source.id and is_built(course, source) and built_notebook(course, name)
    originals = {cells.name(cell): cell for cell in source.notebooks[name]["cells"]}
    tagged = [cell for cell in student["cells"] if cells.name(cell)] if student else []
    points = {cells.name(cell): cells.points(cell) for cell in tagged}
    if not student or points != {n: cells.points(c) for n, c in originals.items() if n}:
        return nbgrader_adapter.release(course, source, name)
    for cell in student["cells"]:  # it may have been run
        cell["source"] = cells.text(cell)
        if cell["cell_type"] == "code":
            cell |= {"outputs": [], "execution_count": None}
    master = [
        cell | {"source": cells.text(originals[cells.name(cell)])} if cells.is_test(cell) else cell
        for cell in student["cells"]
    ]
    return Release(student | {"cells": master}, student)


def remember_built(course: Course, assignment: str) -> None:
    """Students may hold it, whatever the lesson becomes."""
    if notebook := built_notebook(course, assignment):
        versions.remember(course, assignment, assignment, notebook)


def current_recording(source: Source, student: dict[str, Any]) -> bytes:
    """The last build's, or a new one if the judge has changed since."""
    if currency.current_items(source) or not source.answers:
        return source.files[RECORDING]
    lesson_key = LessonKey(source)
    return record(
        source, student, {name: item_of(lesson_key, name) for name in source.answers}, {}, [], 0
    )
