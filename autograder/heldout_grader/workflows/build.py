"""`heldout build`: verify the lessons, then regenerate what students open. All or nothing."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from heldout.layout import RECORDING
from heldout_grader.answer_key import currency, recording, verify
from heldout_grader.answer_key.lesson_key import LessonKey
from heldout_grader.answer_key.verify import Problem
from heldout_grader.course import files, pools, versions
from heldout_grader.course.errors import UsageError
from heldout_grader.course.folder import Course
from heldout_grader.course.nbgrader_adapter import as_saved, release
from heldout_grader.course.source import Source

_keys: dict[str, LessonKey] = {}  # in each worker


@dataclass
class Built:
    changes: dict[Path, bytes] = field(default_factory=dict)  # in the order of writing
    stale_variants: list[str] = field(default_factory=list)


class BuiltAnswer(NamedTuple):
    made_from: str
    item: dict[str, Any] | None  # None if the last build's still holds
    problems: list[Problem]


def key_of(source: Source) -> LessonKey:
    if source.version not in _keys:
        _keys.clear()
        _keys[source.version] = LessonKey(source, uses_recording=False)
    return _keys[source.version]


def build_answer(source: Source, name: str, last_made_from: str | None) -> BuiltAnswer:
    lesson_key = key_of(source)
    if (made_from := recording.made_from(lesson_key, name)) == last_made_from:
        return BuiltAnswer(made_from, None, [])
    problems = [p._replace(text=f"{name}: {p.text}") for p in verify.in_answer(lesson_key, name)]
    return BuiltAnswer(made_from, recording.item_of(lesson_key, name), problems)


def try_experiments(source: Source, chosen: list[str]) -> list[Problem]:
    return list(verify.in_experiments(key_of(source), chosen))


def changes_in(
    course: Course, source: Source, student: dict[str, Any], recorded: bytes
) -> dict[Path, bytes]:
    """The recordings come last: they say that a lesson is built, and a build may be interrupted."""
    origin, target = (course.path(step, ".", source.id) for step in ("source", "release"))
    wanted = {
        target / n: data for n, data in source.support(course.ignore).items() if n != RECORDING
    }
    notebook = target / f"{source.id}.ipynb"
    if not recording.is_worked_in(notebook) or versions.is_known(
        course, source.id, notebook, student
    ):
        wanted[notebook] = as_saved(student)
    elif recording.recorded(target, "released") != versions.content_digest(student):
        raise UsageError(
            f"The build changed nothing. {notebook} has been worked in, and its lesson has changed. "
            "Move it away (its place is under work/), then build again."
        )
    wanted[target / RECORDING] = wanted[origin / RECORDING] = recorded
    return {p: data for p, data in wanted.items() if not p.is_file() or p.read_bytes() != data}


def plan(course: Course, ids: Sequence[str], jobs: int, strict: bool) -> Built:
    """Checks and experiments that have not changed since the last build are not run again."""
    every = (Source.read(course.path("source", ".", name)) for name in course.chosen(ids))
    if not (lessons := [source for source in every if source.is_lesson]):
        raise UsageError(
            "No Heldout lesson to build. For others, use `nbgrader generate_assignment`."
        )
    built, faults = Built(), []
    with pools.local(jobs) as pool:
        running = []
        for source in lessons:
            last, kept = currency.last_recording(source), currency.current_items(source)
            digests = verify.experiment_digests(source)
            untried = [text for text in digests if digests[text] not in last.get("tried", [])]
            tried = pool.executor.submit(try_experiments, source, untried) if untried else None
            is_trusted = not (strict or last.get("stale_variants"))
            verified = last.get("made_from", {}) if is_trusted else {}
            futures = {
                name: pool.executor.submit(build_answer, source, name, verified.get(name))
                for name in (() if kept and is_trusted else source.answers)
            }
            running.append((source, last, kept, list(digests.values()), tried, futures))
        for source, last, kept, digests_tried, tried, futures in running:
            student = release(course, source, source.id).student
            answers = {name: future.result() for name, future in futures.items()}
            problems = [*verify.in_notebook(source), *(tried.result() if tried else ())]
            problems += [problem for answer in answers.values() for problem in answer.problems]
            faults += [f"{source.id}: {p.text}" for p in problems if p.blocks or strict]
            stale = [f"{source.id}: {p.text}" for p in problems if not p.blocks]
            built.stale_variants += stale
            if not faults:
                # Floats differ in their last digits between machines, so current items are kept.
                if kept:
                    items, origins = kept, last.get("made_from", {})
                else:
                    items = {name: a.item or last["items"][name] for name, a in answers.items()}
                    origins = {name: answer.made_from for name, answer in answers.items()}
                recorded = recording.record(
                    source, student, items, origins, digests_tried, len(stale)
                )
                built.changes |= changes_in(course, source, student, recorded)
    if faults:
        raise UsageError("\n  ".join(["The build failed, and changed nothing.", *faults]))
    return built


def build(course: Course, ids: Sequence[str] = (), jobs: int = 1, strict: bool = False) -> Built:
    built = plan(course, ids, jobs, strict)
    for name in course.chosen(ids):
        recording.remember_built(course, name)
    for path, data in built.changes.items():
        files.write(path, data)
    return built


def command(args: Namespace) -> int:
    course = Course.find(Path.cwd())
    built = (plan if args.check else build)(course, args.ids, args.jobs, args.strict)
    changed = ", ".join(str(path.relative_to(course.root)) for path in built.changes)
    if args.check and changed:
        raise UsageError(f"Run `heldout build`. These are stale: {changed}")
    if built.stale_variants:
        print(
            "Mend or delete these in keys.py, when you have time:",
            *built.stale_variants,
            sep="\n  ",
        )
    print("Every check behaves.", f"Wrote {changed}." if changed else "Nothing needed writing.")
    return 0
