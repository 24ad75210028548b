"""Show a failure on a public case: the line, yours beside expected, and which layers are off."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from heldout.judging.code_facts import CodeFacts
from heldout.judging.compare import Misfit, size_of
from heldout.judging.exercise import Case
from heldout.judging.observe import MAX_MESSAGE, Answers
from heldout.judging.suite import Suite
from heldout.judging.trial import Trial
from heldout.judging.verdict import Example, Verdict

SMALL_CASE = -1
MAX_INPUT_LINES = 60


def small_suite(suite: Suite) -> Suite | None:
    if not (small := suite.aids().small):
        return None
    if SMALL_CASE not in suite.verdicts:
        one = {"cases": [small[0]], "expected": [small[1]], "numeric": [None], "twins": [None]}
        suite.verdicts[SMALL_CASE] = replace(suite, public=1, **one)  # type: ignore[arg-type]
    return suite.verdicts[SMALL_CASE]


def illustrate(verdict: Verdict, suite: Suite, trials: Sequence[Trial], answers: Answers) -> None:
    failed = [number for number, trial in enumerate(trials) if not trial.right]
    if not failed:
        return
    verdict.case = min(failed, key=lambda n: (not trials[n].error, len(suite.inputs[n])))
    if not trials[verdict.case].wrong:
        return
    trial = first = next(trial for trial in trials if trial.wrong)
    verdict.parts = parts_to_mark(trials)
    for name, want in first.want.items():
        if re.fullmatch(r"d[A-Za-z]+\d+", name):
            got = first.got[name]
            error = np.max(np.abs(got - want)) / size_of(want) if type(got) is np.ndarray else 1
            verdict.layers[name] = float(np.fmin(error, 1e6)) if name in first.wrong else 0.0
    trial = trials[verdict.case]
    if small := small_suite(suite):
        [tried] = small.trials(answers.observe(small.exercise, small.inputs)[:1])
        if tried.wrong and not tried.error:
            trial, verdict.case = tried, SMALL_CASE
    name = min(trial.wrong, key=lambda name: np.size(trial.want[name]))
    if not isinstance(trial.got[name], Misfit):
        where, yours, expected = worst_corner(trial.got[name], trial.want[name])
        verdict.example = Example(given(trial.case), name + where, shown(yours), shown(expected))


def parts_to_mark(trials: Sequence[Trial]) -> list[str]:
    """A diagnosis speaks of the first part of a wrong form. If that is absent, no line set it wrongly."""
    wrong = [(name, trial.got[name]) for trial in trials for name in trial.wrong]
    for name, got in wrong:
        if isinstance(got, Misfit):
            return [name] if got.problem.startswith(f"{name} ") else []
    return list(dict.fromkeys(name for name, _ in wrong))


def mark_line(verdict: Verdict, facts: CodeFacts) -> Verdict:
    """The first line that sets an output which came out wrong."""
    for number, text in facts.lines if verdict.line is None else ():
        target = re.match(r"""\s*(?:\w+\[f?["'])?(\w+)(?:["']\])?\s*[-+*/]?=[^=]""", text)
        if target and target[1] in verdict.parts:
            verdict.line, verdict.code = int(number), text.strip()[:MAX_MESSAGE]
            break
    return verdict


def worst_corner(got: Any, want: Any) -> tuple[str, Any, Any]:
    """Of large arrays, the few entries from the largest difference on, with their index."""
    if not isinstance(want, np.ndarray) or (
        want.size <= 18 and max(want.shape[-1:], default=0) <= 4
    ):
        return "", got, want
    worst = np.unravel_index(np.argmax(np.abs(got - want)), want.shape)
    spans = ([1] * want.ndim + [3, 3])[-want.ndim :]
    starts = [max(0, min(int(at), n - span)) for at, n, span in zip(worst, want.shape, spans)]
    window = tuple(slice(at, min(at + span, n)) for at, span, n in zip(starts, spans, want.shape))
    return f"[{', '.join(f'{s.start}:{s.stop}' for s in window)}]", got[window], want[window]


def shown(part: object) -> str:
    if not isinstance(part, np.ndarray):
        return repr(part)[:200]
    return np.array2string(
        part, max_line_width=70, threshold=40, formatter={"float": "{:.6g}".format}
    )


def as_code(value: object) -> str:
    if isinstance(value, np.ndarray) and value.size > 60:
        return f"<an array of shape {value.shape}>"
    if isinstance(value, (list, tuple)) or (isinstance(value, np.ndarray) and value.ndim):
        return f"[{', '.join(map(as_code, value[:60]))}]"
    if isinstance(value, (float, np.number, np.ndarray)):
        return f"{value:.6g}"
    return str(value) if isinstance(value, np.generic) else repr(value)


def assignments(name: str, value: object) -> Iterator[str]:
    """Dicts and tuples of arrays take a line for each."""
    if isinstance(value, dict):
        items = list(value.items())
    else:
        items = list(enumerate(value)) if isinstance(value, (list, tuple)) else []
    if arrays := [(key, item) for key, item in items if isinstance(item, (np.ndarray, dict))]:
        for key, item in arrays:
            yield from assignments(f"{name}[{key!r}]", item)
    else:
        yield f"{name} = {as_code(value)[:400]}"


def given(case: Case) -> str:
    lines = [
        line for name, value in case.items() if name[0] != "_" for line in assignments(name, value)
    ]
    return "\n".join(lines[:MAX_INPUT_LINES])
