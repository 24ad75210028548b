"""Run a source notebook's own experiments on other seeds, and load its references."""

import contextlib
import os
import warnings
from functools import cache
from pathlib import Path
from types import SimpleNamespace

from heldout.layout import CHECKS, RECORDING
from heldout_grader.answer_key.lesson_key import LessonKey, Reference
from heldout_grader.course.source import Source

ROOT = Path(__file__).parents[1]
LESSONS = sorted(folder.name for folder in (ROOT / "solutions").iterdir() if folder.is_dir())
GRADED = [lesson for lesson in LESSONS if lesson != "13_frameworks"]
OWN_SEEDS = "SEEDS = range(5)"
FIRST_SEED = int(os.environ.get("HELDOUT_FIRST_SEED", 100))


@cache
def book(lesson):
    return LessonKey(Source.read(ROOT / "solutions" / lesson))


def reference(lesson):
    """The lesson's reference answers and supplied code, as attributes."""
    return Reference(book(lesson))


@cache
def run_lesson(lesson):
    """The notebook's variables after a run from top to bottom, on five seeds not its own."""
    import matplotlib.pyplot as plt

    source = book(lesson).source
    code = source.solved_code
    assert sum(OWN_SEEDS in text for text in code) == 1
    names = {"__name__": "__main__"}
    with source.support_folder() as folder, contextlib.chdir(folder):
        assert Path(CHECKS).exists() and Path(RECORDING).exists()
        for text in code:
            with warnings.catch_warnings(action="error", category=RuntimeWarning):
                exec(
                    text.replace(OWN_SEEDS, f"SEEDS = range({FIRST_SEED}, {FIRST_SEED + 5})"), names
                )
            plt.close("all")
    return SimpleNamespace(**names)
