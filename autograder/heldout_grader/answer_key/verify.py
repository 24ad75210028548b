"""Run an exercise's reference, blank, known mistakes and alternatives through the judge."""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from heldout.judging.judge import judge
from heldout.judging.observe import quiet
from heldout.judging.questions import Question, judge_question
from heldout.judging.verdict import Verdict
from heldout_grader.answer_key.lesson_key import LessonKey
from heldout_grader.answer_key.variants import Alternative, Mistake, Variant
from heldout_grader.course import cells, files
from heldout_grader.course.source import Source, is_check
from heldout_grader.sandbox.program import Cell, standing_in


class Problem(NamedTuple):
    text: str
    blocks: bool = True  # as opposed to a listed variant that no longer applies


def finding(verdict: Verdict) -> str:
    return verdict.diagnosis or verdict.seen or verdict.status


def in_notebook(source: Source) -> Iterator[Problem]:
    for cell in source.lesson_cells:
        answer = cells.name(cell).removeprefix(cells.CHECK_PREFIX)
        if is_check(cell) and answer not in source.answers:
            yield Problem(
                f"the test cell `{cells.name(cell)}` needs the id check_<its answer cell's id>"
            )
        elif is_check(cell) and not re.search(rf"check\(\W?{answer}\W?\)", cells.text(cell)):
            yield Problem(f"the test cell `{cells.name(cell)}` should call check({answer})")
    if [name for text in source.released_code for name in cells.lessons_started(text)] != [
        source.id
    ]:
        yield Problem(f'its set-up cell should call start("{source.id}"), after the folder\'s name')


def in_answer(lesson_key: LessonKey, name: str) -> Iterator[Problem]:
    item, references = lesson_key.item(name), lesson_key.reference_program
    if isinstance(item, Question):
        if not judge_question(item, references).passed or not set(item.right) <= set(item.letters):
            yield Problem(
                f"each right choice needs an explanation in its table, which has {', '.join(item.letters)}"
            )
        return
    public, key = lesson_key.suite(name, hidden=False), lesson_key.keys[name]
    for criterion in item.exercise.criteria:
        if not any(map(criterion.when, public.cases)):
            yield Problem(f"no case exercises the criterion {criterion.name!r}")
    if not (verdict := judge(item, references)).passed:
        yield Problem(f"the reference fails: {finding(verdict)}")
        return
    if (
        verdict := judge(public, lesson_key.program(**{name: item.stub}))
    ).status != "not attempted":
        yield Problem(f"the blank reads: {finding(verdict)}")
    for variant in [*key.mistakes, *key.alternatives]:
        if text := misbehaviour(lesson_key, name, variant):
            yield Problem(f"{type(variant).__name__} {variant.message!r} {text}", blocks=False)


def misbehaviour(lesson_key: LessonKey, name: str, variant: Variant) -> str | None:
    try:
        answers = lesson_key.program(**{name: lesson_key.code_of(name, variant)})
    except ValueError as error:
        return f"no longer applies: {error}"
    # A diagnosis comes from the public cases; a right answer must pass them all.
    suite = lesson_key.suite(name, hidden=isinstance(variant, Alternative))
    verdict = judge(suite, answers)
    if isinstance(variant, Alternative):
        is_fine = verdict.passed
    elif isinstance(variant, Mistake) and suite.exercise.compares:
        is_fine = verdict.diagnosis == variant.message
    else:
        is_fine = variant.message in (verdict.diagnosis or "")
    return None if is_fine else f"reads: {finding(verdict)}"


def experiment_digests(source: Source) -> dict[str, str]:
    """For each experiment: a digest of its code, the supplied code, and the answers that it names."""
    supplied = [text for text in source.released_code if text not in source.experiments]
    digests = {}
    for text in source.experiments:
        named = [code for name, code in source.answers.items() if name in text]
        digests[text] = files.digest({"code": json.dumps([text, supplied, named]).encode()})[:16]
    return digests


def in_experiments(lesson_key: LessonKey, chosen: list[str]) -> Iterator[Problem]:
    """Run them, as a student with right answers would."""
    os.environ["MPLBACKEND"] = "Agg"
    source = lesson_key.source
    with source.support_folder() as folder, contextlib.chdir(folder):
        program, done = lesson_key.program(), 0
        with quiet(), standing_in(ready=lambda *answers: True):
            for text in source.released_code:
                if text not in source.experiments and (
                    problem := program.failure_of(Cell(text, released=True))
                ):
                    yield Problem(
                        f"the cell that starts with `{text.splitlines()[0]}` fails. {problem}"
                    )
            for text in chosen:
                if problem := program.failure_of(Cell(text, released=True)):
                    at = source.experiments.index(text)
                    for earlier in source.experiments[done:at]:  # it may build on those
                        program.failure_of(Cell(earlier, released=True))
                    problem, done = program.failure_of(Cell(text, released=True)), at
                if problem:
                    first = next(line for line in text.split("\n") if "ready(" in line)
                    yield Problem(f"the experiment under `{first.strip()}` fails. {problem}")
