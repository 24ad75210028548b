"""Time every command and notebook call. Each is also shown as a ratio to a peer in the same run.

python benchmarks/interfaces.py [commands] [notebooks] [grading]
"""

import contextlib
import io
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ |= {"OPENBLAS_NUM_THREADS": "1", "MPLBACKEND": "Agg"}

from measure import timed

import heldout
from heldout_grader.answer_key.lesson_key import LessonKey
from heldout_grader.answer_key.samples import write_class
from heldout_grader.course.folder import Course
from heldout_grader.course.source import Source
from heldout_grader.handout.folders import init

CLASS_SIZE = 40


def clock(action: Callable[..., Any], *arguments: Any) -> float:
    started = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        action(*arguments)
    return time.perf_counter() - started


def commands(course: Course) -> None:
    write_class(course, "02_l2", 30, accidents=False)
    lines = [
        "nbgrader --version",
        "heldout --help",
        "python -c 'import heldout'",
        "heldout init fresh",
        "heldout study --version",
        "heldout check submitted/sample01/02_l2/02_l2.ipynb",
        "heldout build 02_l2 --strict",
        "sed -i 's/np.sum(W3\\*\\*2)/0 + &/' solutions/02_l2/02_l2.ipynb; heldout build 02_l2",
        "heldout build",
        "heldout bundle one.zip 02_l2",
        "heldout bundle all.zip",
        "heldout grade 02_l2",
        "heldout export 02_l2",
        "heldout report 02_l2",
        "heldout status",
        "heldout new 20_new",
        "heldout upgrade",
        "heldout gradescope 02_l2 out.zip",
        "heldout demo",
    ]
    times = [timed((line, course.root), allowed=(0, 1)).seconds for line in lines]
    for line, seconds in zip(lines, times):
        print(
            f"{line.rpartition('; ')[2][:40]:42}{seconds:7.2f} s{seconds / times[0]:7.2f} x {lines[0]}"
        )


def notebooks(course: Course) -> None:
    print(
        "lesson                  whole run   slowest check, right and wrong   slider   (s, one core)"
    )
    for lesson in [name for name in course.assignments if name != "13_frameworks"]:
        book = LessonKey(Source.read(folder := course.path("source", ".", lesson)))
        sliders: list[float] = []

        def slider(
            draw: Any, name: str, values: Any, value: Any, times: list[float] = sliders
        ) -> None:
            def redraw(value: Any) -> None:
                draw(value)
                sys.modules["matplotlib.pyplot"].savefig(io.BytesIO())

            redraw(value)
            times.append(max(clock(redraw, other) for other in (values[0], values[-1])))

        heldout.slider = slider
        names: dict[str, Any] = {"__name__": "__main__"}
        with contextlib.chdir(folder):
            whole = sum(clock(exec, text, names) for text in book.source.solved_code)
            right: dict[str, float] = {}
            wrong: dict[str, float] = {}
            for name, key in book.keys.items():
                right[name] = clock(exec, f"check({name})", names)
                for mistake in key.mistakes:
                    changed = dict(names)
                    exec(mistake.source(name, book.source.answers[name]), changed)
                    wrong[name] = max(wrong.get(name, 0), clock(exec, f"check({name})", changed))
        sys.modules["matplotlib.pyplot"].close("all")
        slow = [
            f"{n} {max(right[n], wrong[n]):.2f}" for n in right if max(right[n], wrong[n]) > 0.2
        ]
        moved = f"{max(sliders):9.2f}" if sliders else " " * 9
        print(
            f"{lesson:24}{whole:9.1f}{max(right.values()):16.3f}{max(wrong.values()):8.3f}{' ' * 9}{moved}",
            *slow,
            flush=True,
        )


def grading(course: Course) -> None:
    times = {}
    for lesson in [name for name in course.assignments if name != "13_frameworks"]:
        write_class(course, lesson, CLASS_SIZE, seed=9, accidents=False)
        times[lesson] = timed(
            (f"heldout grade {lesson} --force --json > {lesson}.json", course.root)
        ).seconds
        assert (
            len(json.loads((course.root / f"{lesson}.json").read_bytes())["students"]) >= CLASS_SIZE
        )
    for lesson, seconds in times.items():
        print(
            f"grade {lesson:24}{CLASS_SIZE} students{seconds:7.1f} s{seconds / times['03_dropout']:6.1f} x 03_dropout"
        )


if __name__ == "__main__":
    for part in sys.argv[1:] or ["commands", "notebooks", "grading"]:
        with tempfile.TemporaryDirectory() as scratch:
            init(Path(scratch))
            {"commands": commands, "notebooks": notebooks, "grading": grading}[part](
                Course.find(Path(scratch))
            )
