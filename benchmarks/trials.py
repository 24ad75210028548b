"""Trials of the judge. Every answer runs in a limited process, as it would in grading.

python benchmarks/trials.py blind [ID...]      answers written without sight of the checks
python benchmarks/trials.py mutants [ID...]    every small mechanical change to each reference
python benchmarks/trials.py chance [ID...]     right answers to random exercises, 1,000 times each
"""

import argparse
import tomllib
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from mutants import mutants

from heldout.judging.judge import judge
from heldout.judging.suite import Suite
from heldout.judging.verdict import Verdict
from heldout.layout import CHECKS
from heldout_grader.answer_key.lesson_key import LessonKey
from heldout_grader.course.folder import Course, Limits
from heldout_grader.course.source import Source
from heldout_grader.sandbox.launch import launcher
from heldout_grader.sandbox.notebook_run import NotebookRun
from heldout_grader.sandbox.remote_answers import RemoteAnswers
from heldout_grader.sandbox.setting import Setting

ROOT = Path(__file__).resolve().parents[1]
EQUIVALENT = tomllib.loads((ROOT / "benchmarks/equivalent_mutants.toml").read_text("utf-8"))
TRAINS = "fit_predict"  # judged by accuracy, so most changes to it are right answers too
Lines = Iterator[tuple[str, str]]  # (what to count, what to print)


class Bench:
    def __init__(self, lesson: str, unlisted: bool) -> None:
        self.book = LessonKey(Source.read(ROOT / "solutions" / lesson), uses_recording=not unlisted)
        if unlisted:
            self.book.keys = {
                name: replace(key, mistakes=()) for name, key in self.book.keys.items()
            }
        lesson_part = {
            "checks": self.book.source.files[CHECKS].decode(),
            "answers": list(self.book.source.answers),
            "released": self.book.source.released_code,
            "support": {},
            "has_hand_written_tests": False,
        }
        self.launcher = launcher(Setting("none", Limits(cpu_seconds=2), [], [], lesson_part))

    def verdict(self, name: str, source: str, hidden: bool) -> Verdict:
        suite = self.book.item(name, hidden)
        assert isinstance(suite, Suite)
        cells = self.book.cells(**{name: source})
        with closing(NotebookRun(self.launcher, {}, cells)) as run:
            run.position = len(cells)
            return judge(suite, RemoteAnswers(run))


def blind(bench: Bench, options: argparse.Namespace) -> Lines:
    paths = sorted(ROOT.glob(f"tests/blind/{options.round}/{bench.book.source.id}.toml"))
    for answer in (a for path in paths for a in tomllib.loads(path.read_text("utf-8"))["answers"]):
        name = answer["exercise"]
        found = bench.verdict(name, answer["code"], hidden=True)
        said = f"{name} | {answer['note']} | {found.diagnosis or found.seen}"
        if answer["right"]:
            yield ("right, accepted", "") if found.passed else ("RIGHT, REJECTED", said)
        elif found.passed:
            yield "WRONG, ACCEPTED", said
        else:
            yield "wrong, named" if found.diagnosis else "wrong, unnamed", said
            if bench.verdict(name, answer["code"], hidden=False).passed:
                yield "PASSED THE PUBLIC CHECKS ONLY", said


def mutation(bench: Bench, options: argparse.Namespace) -> Lines:
    for name in sorted(bench.book.keys.keys() - {TRAINS}):
        for change, source in mutants(bench.book.source.answers[name]):
            if not (found := bench.verdict(name, source, hidden=False)).passed:
                yield "caught, named" if found.diagnosis else "caught, unnamed", ""
            elif not bench.verdict(name, source, hidden=True).passed:
                yield "PASSED THE PUBLIC CHECKS ONLY", f"{name}: {change}"
            elif change in EQUIVALENT.get(name, {}):
                yield "equivalent", ""
            else:
                yield "SURVIVED", f"{name}: {change}"


def with_new_seeds(suite: Suite, rng: np.random.Generator) -> Suite:
    def fresh(key: str, value: Any) -> Any:
        return int(rng.integers(2**31)) if key == "seed" else value

    return replace(suite, cases=[{k: fresh(k, v) for k, v in case.items()} for case in suite.cases])


def chance(bench: Bench, options: argparse.Namespace) -> Lines:
    book, rng = bench.book, np.random.default_rng()
    for name, key in book.keys.items():
        suite, reference = book.item(name), book.source.answers[name]
        assert isinstance(suite, Suite)
        if name == TRAINS or suite.exercise.compares or "rng" not in reference:
            continue

        def drive(answer: Any, /, own: Any = suite.exercise.drive, **case: Any) -> Any:
            np.random.seed(rng.integers(2**31))  # the judge would otherwise repeat its draws
            return own(answer, **case)

        suite = replace(suite, exercise=replace(suite.exercise, drive=drive))
        sources = [reference, *(book.code_of(name, other) for other in key.alternatives)]
        answers = [book.program(**{name: source}) for source in sources]
        for run in range(options.runs):
            found = judge(with_new_seeds(suite, rng), answers[run % len(answers)])
            yield (
                ("passed", "")
                if found.passed
                else ("FAILED", f"{name}: {found.diagnosis or found.seen}")
            )
        yield "random exercises", ""


TRIALS = {"blind": blind, "mutants": mutation, "chance": chance}


def run_lesson(trial: str, lesson: str, options: argparse.Namespace) -> list[tuple[str, str]]:
    bench = Bench(lesson, options.unlisted)
    with closing(bench.launcher):
        return list(TRIALS[trial](bench, options))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("trial", choices=TRIALS)
    parser.add_argument("lessons", nargs="*", default=Course.find(ROOT).assignments)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--round", default="*", help="one folder of tests/blind")
    parser.add_argument("--unlisted", action="store_true", help="switch the listed mistakes off")
    parser.add_argument("--verbose", action="store_true", help="print every diagnosis")
    args = parser.parse_args()
    totals = Counter[str]()
    with ProcessPoolExecutor() as pool:
        for job in [pool.submit(run_lesson, args.trial, lesson, args) for lesson in args.lessons]:
            for outcome, said in job.result():
                totals[outcome] += 1
                if said and (args.verbose or outcome.isupper()):
                    print(f"{outcome}: {said}", flush=True)
    print(*(f"{count:6}  {outcome}" for outcome, count in sorted(totals.items())), sep="\n")
    return int(any(outcome.isupper() for outcome in totals))


if __name__ == "__main__":
    raise SystemExit(main())
