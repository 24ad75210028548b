"""Whether what a build recorded still holds."""

import contextlib
import json
from functools import cache
from pathlib import Path
from typing import Any

import heldout
from heldout.layout import RECORDING
from heldout.lesson import NotebookProblem, decode_recording
from heldout_grader.course import cells, files
from heldout_grader.course.source import Source

_RUNTIME, _GRADER = Path(heldout.__file__).parent, Path(__file__).parents[1]
# The code that recorded cases, results and mistakes depend on.
JUDGE_FOLDERS = [_RUNTIME / "judging", _GRADER / "answer_key", _GRADER / "authoring"]
JUDGE_FILES = [_RUNTIME / f"{name}.py" for name in ("network", "training", "data", "tensor")]


@cache
def judge_digest() -> str:
    paths = [path for folder in JUDGE_FOLDERS for path in folder.glob("*.py")] + JUDGE_FILES
    return files.digest_of_code(paths)


def checks_digest(source: Source) -> str:
    """Of all that the checks are made from, which leaves out prose, points and experiments."""
    code = [
        text for text in source.solved_code if text not in source.experiments or cells.defined(text)
    ]
    facts = json.dumps([judge_digest(), code, list(source.answers)])
    return files.digest(files_behind_checks(source) | {"code": facts.encode()})


def files_behind_checks(source: Source) -> dict[str, bytes]:
    return {n: d for n, d in source.files.items() if not n.endswith((".ipynb", ".svg", RECORDING))}


def last_recording(source: Source) -> dict[str, Any]:
    with contextlib.suppress(KeyError, OSError, EOFError, ValueError, NotebookProblem):
        return decode_recording(source.files[RECORDING])
    return {}


def current_items(source: Source) -> dict[str, Any]:
    recording = last_recording(source)
    return recording["items"] if recording.get("checks") == checks_digest(source) else {}
