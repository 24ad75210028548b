"""What a wrong answer earns. These rules hold for every exercise.

1. It earns the share of the criteria that it meets, and at most half.
2. A near miss earns at least half, and is not held to half.
3. Doing nothing, or handing on what supplied code returns, earns nothing.
4. Changing an input halves what is left.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from heldout.judging.code_facts import CodeFacts
from heldout.judging.compare import close
from heldout.judging.known import behaviour
from heldout.judging.suite import Suite
from heldout.judging.trial import Trial

HALF = 0.5
EDGE_SHARE = 1 / 3  # of the cases
SUPPLIED_PASSES = {"backward", "plain_gradients", "compute_cost"}


class Credit(NamedTuple):
    share: float
    why: str = ""


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def by_value(leaf: Any) -> Any:
    """Hashable, and equal for equal numbers of any dtype."""
    if not isinstance(leaf, np.ndarray):
        return leaf
    return (leaf.shape, (leaf + 0.0).astype(float).tobytes()) if leaf.ndim else leaf.item()


def does_nothing(trials: Sequence[Trial]) -> bool:
    """All that it returns is an input as it came, or the same value over and over."""
    constants = set()
    for trial in trials:
        given = {
            by_value(leaf)
            for leaf in leaves(trial.case)
            if isinstance(leaf, (np.ndarray, float, str))
        }
        for leaf in leaves(trial.value):
            if by_value(leaf) in given:
                continue
            if isinstance(leaf, np.ndarray) and leaf.size and np.any(leaf != leaf.flat[0]):
                return False
            constants.add(
                repr(leaf.flat[0].item() if isinstance(leaf, np.ndarray) and leaf.size else leaf)
            )
            if len(constants) > 2:
                return False
    return True


def lacks_the_term(suite: Suite, trials: Sequence[Trial]) -> bool:
    twinned = [
        (trial, trials[twin]) for trial, twin in zip(trials, suite.twins) if twin is not None
    ]
    return bool(twinned) and all(
        close(trial.got.get(name), want)
        for trial, twin in twinned
        for name, want in twin.want.items()
    )


def near_miss(suite: Suite, trials: Sequence[Trial]) -> str | None:
    """Finishes "It is right but for ...". The trials overlook slips of form."""
    failed = [trial for trial in trials if not trial.right]
    if not failed:
        return "a shape or a key"
    if len(failed) <= EDGE_SHARE * len(trials) and len(trials) > 3:
        return "an edge case"
    parts = {name for trial in trials for name in trial.want}
    wrong = {name for trial in failed for name in trial.wrong}
    if len(wrong) == 1 < len(parts) and not any(
        trial.error or trial.complaints for trial in failed
    ):
        return "one of its outputs"
    return None


def credit(
    suite: Suite, trials: Sequence[Trial], lenient: Sequence[Trial], facts: CodeFacts
) -> Credit:
    exercise, aids = suite.exercise, suite.aids()
    unmet = {number for trial in trials for number in trial.unmet}
    met = [number not in unmet for number in range(len(exercise.criteria))]
    share = float(np.average(met, weights=[criterion.weight for criterion in exercise.criteria]))
    mistake = aids.known.exactly(behaviour(trials[: suite.public]), exercise.tolerance)
    if any(trial.error and trial.error["type"] == "Withheld" for trial in trials):
        return Credit(0)
    if lacks_the_term(suite, lenient) and SUPPLIED_PASSES.intersection(facts.calls):
        return Credit(0, "That is what the supplied code returns, so it earns nothing yet.")
    if not unmet or exercise.is_in_steps:
        found = Credit(share)
    elif mistake in aids.known.minor:
        found = Credit(max(share, HALF), "It is right but for a shape, which earns at least half.")
    elif does_nothing(trials) and not all(trial.right for trial in lenient):
        why = "It returns only its inputs or constants, so it earns nothing yet."
        found = Credit(0, "" if any(trial.error for trial in trials) else why)
    elif slip := near_miss(suite, lenient):
        found = Credit(max(share, HALF), f"It is right but for {slip}, which earns at least half.")
    else:
        found = Credit(min(share, HALF))
    if any(trial.changed for trial in trials):
        return Credit(found.share * HALF, "" if found.share else found.why)
    return found
