"""Run an answer on cases. This side shares a process with student code, so it judges nothing."""

import contextlib
import io
import linecache
import random
import time
import traceback
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from heldout.judging import code_facts, plain_data, withheld
from heldout.judging.exercise import Case, Exercise

MAX_MESSAGE = 300
MAX_PRINTED = 2000
# In a browser there is no CPU clock, and only one thread.
cpu_time = getattr(time, "thread_time", time.perf_counter)
_spare_streams = [np.random.MT19937()]


class Unusable(Exception):
    """The answer gave no results at all: it is not defined, or it broke a limit."""

    def __init__(self, text: str, cause: str = "", line: int | None = None, code: str = "") -> None:
        super().__init__(text)
        self.cause, self.line, self.code = cause or text, line, code

    @property
    def fields(self) -> tuple[str, str, int | None, str]:
        return str(self), self.cause, self.line, self.code


class Answers(Protocol):
    """A student's answers, in this process or in a sandbox."""

    def observe(self, exercise: Exercise, inputs: Sequence[bytes]) -> list[bytes]:
        """One encoded observation for each encoded case."""

    def read(self, name: str, stub: str) -> code_facts.CodeFacts:
        """What the answer's code shows without being run."""


class Discard(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


class Beginning(io.TextIOBase):
    text = ""

    def write(self, text: str) -> int:
        if len(self.text) <= MAX_PRINTED:
            self.text += text[: MAX_PRINTED + 1]
        return len(text)


@contextlib.contextmanager
def quiet(seed: int = 0) -> Iterator[None]:
    """Printing and warnings cost no marks, and random draws are repeatable."""
    own_stream, own_state = get_bit_generator(), random.getstate()
    stream = _spare_streams.pop() if _spare_streams else np.random.MT19937()
    set_bit_generator(stream)  # far quicker than saving its state
    np.random.seed(seed)
    random.seed(seed)
    try:
        with (
            contextlib.redirect_stdout(Discard()),
            contextlib.redirect_stderr(Discard()),
            warnings.catch_warnings(action="ignore"),
            np.errstate(all="ignore"),
        ):
            yield
    finally:  # the student's own draws go on undisturbed
        set_bit_generator(own_stream)
        _spare_streams.append(stream)
        random.setstate(own_state)


def describe_error(error: BaseException, namespace: dict[str, Any]) -> dict[str, Any]:
    """The error, and the innermost line of the student's own code that it passed through."""
    line, code = None, ""
    for frame, number in traceback.walk_tb(error.__traceback__):
        if frame.f_globals is namespace:
            line, code = number, linecache.getline(frame.f_code.co_filename, number).strip()
    return {
        "type": type(error).__name__,
        "message": str(error)[:MAX_MESSAGE],
        "line": line,
        "code": code[:MAX_MESSAGE],
    }


def snapshot(value: Any) -> Any:
    """Equal before and after a call, unless the call changed the value."""
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype.char, value.tobytes()
    if isinstance(value, dict):
        return list(value), [snapshot(item) for item in value.values()]
    if isinstance(value, (list, tuple)):
        return [snapshot(item) for item in value]
    return str(value)


class Namespace:
    """Answers that live in this process."""

    def __init__(
        self,
        names: dict[str, Any],
        replaced: Mapping[str, Any] | None = None,
        failures: Mapping[str, str] | None = None,
    ) -> None:
        self.names = names
        self.replaced = replaced or {}  # stand in for their namesakes while an answer runs
        self.failures = failures or {}  # why the statement that should have set a name did not

    def observe(self, exercise: Exercise, inputs: Sequence[bytes]) -> list[bytes]:
        if exercise.name not in self.names:
            raise Unusable(f"`{exercise.name}` is not defined: its cell is missing or renamed.")
        replaced = dict(self.replaced)
        for name, value in self.replaced.items():
            if callable(function := self.names.get(name)):  # and under its other names
                replaced |= {other: value for other, v in self.names.items() if v is function}
        own = {name: self.names[name] for name in replaced if name in self.names}
        self.names.update(replaced)
        started = cpu_time()
        try:
            with quiet():
                observations = [self._observe_case(exercise, case) for case in inputs]
        finally:
            for name in replaced:
                self.names.pop(name, None)
            self.names.update(own)
        if exercise.cpu_seconds and cpu_time() - started > exercise.cpu_seconds:
            raise Unusable(
                f"It needs more than its budget of {exercise.cpu_seconds:g} CPU seconds.",
                "too slow",
            )
        return observations

    def printed(self, exercise: Exercise, encoded: bytes) -> str:
        """What the answer prints on one case."""
        with quiet(), contextlib.redirect_stdout(kept := Beginning()):
            self._observe_case(exercise, encoded)
        return kept.text[:MAX_PRINTED].rstrip() + (
            "\n[and more]" if len(kept.text) > MAX_PRINTED else ""
        )

    def drive(self, exercise: Exercise, case: Case) -> Any:
        answer = self.names[exercise.name]
        if not (exercise.without or exercise.closed_book):
            return exercise.drive(answer, **case)
        with withheld.without(exercise.without), contextlib.ExitStack() as stack:
            if exercise.closed_book:
                stack.enter_context(withheld.closed_book(answer, self.names))
            return exercise.drive(answer, **case)

    def _observe_case(self, exercise: Exercise, encoded: bytes) -> bytes:
        case = plain_data.decode(encoded)
        before = {name: snapshot(given) for name, given in case.items()}
        try:
            value = self.drive(exercise, case)
            changed = [name for name, given in case.items() if snapshot(given) != before[name]]
            return plain_data.encode((value, changed, None))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            found = describe_error(error, self.names)
            if isinstance(error, NameError) and (cause := self.failures.get(error.name or "")):
                found["type"] = "an error"
                found["message"] = f"the code that sets `{error.name}` failed. {cause}"
            return plain_data.encode((None, [], found))

    def read(self, name: str, stub: str) -> code_facts.CodeFacts:
        return code_facts.read(self.names, name, stub)
