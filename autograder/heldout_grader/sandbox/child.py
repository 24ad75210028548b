"""The student's process: it runs cells and answers on request, and sends back plain data."""

import contextlib
import os
import random
import signal
import socket
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import numpy as np

from heldout.judging.exercise import Exercise, Exercises, declared, direct
from heldout.judging.observe import Unusable
from heldout.layout import CHECKS
from heldout_grader.course.errors import MachineFailure
from heldout_grader.sandbox import influence, last_words, shell, wire
from heldout_grader.sandbox.kernel import DISK_FULL, Kernel
from heldout_grader.sandbox.lending import Line, Parameters, in_place_of
from heldout_grader.sandbox.program import Cell, ignore


def write_files(files: dict[str, bytes]) -> None:
    for name, data in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)


class DrawnSeed(np.random.SeedSequence):
    """Gives each generator a state from np.random's stream, with no need to hash a seed."""

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> np.ndarray:
        return np.random.random(n_words).view(dtype)[:n_words]


def seed_fresh_generators() -> None:
    """An unseeded default_rng() follows np.random's seed, so that a file's score never varies."""
    make, drawn = np.random.default_rng, DrawnSeed(0)

    def default_rng(seed: Any = None) -> np.random.Generator:
        return make(drawn if seed is None else seed)

    np.random.default_rng = default_rng
    np.random.seed(1)  # not the stream that answers will draw from


@dataclass
class Lesson:
    """What every submission shares. All of it is public."""

    checks: str
    answers: Sequence[str]
    released: Sequence[str]  # the code cells, other than answers and tests
    support: dict[str, bytes]  # the files handed out beside the notebook
    has_hand_written_tests: bool

    @cached_property
    def exercises(self) -> Exercises:
        return Exercises(declared(self.checks, CHECKS, Exercise))

    @cached_property
    def kernel(self) -> Kernel:
        return Kernel(self.released, self.answers)

    def warm_up(self) -> None:
        """Do once, before any fork, what every submission would repeat."""
        seed_fresh_generators()
        sys.dont_write_bytecode = True  # a module may be rewritten within the second
        sys.path.append("")
        shell.the_shell()
        if self.has_hand_written_tests:  # they need an empty namespace
            os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
            if any("matplotlib" in source for source in self.released):
                import_module("matplotlib.pyplot")
            return
        write_files(self.support)
        _ = self.kernel, self.exercises


class Server:
    """Each public method answers the request of its name."""

    def __init__(self, requests: IO[bytes], replies: IO[bytes], lesson: Lesson) -> None:
        self.requests, self.replies, self.lesson = requests, replies, lesson
        self.checks_made = 0

    def serve(self, until: str = "") -> Any:
        """Answer requests, up to one of the kind `until`, whose arguments are returned."""
        while True:
            method, *arguments = wire.next_request(self.requests)
            if method == until:
                return arguments
            reply: tuple[str, Any]
            try:
                reply = "done", getattr(self, method)(*arguments)
            except Unusable as problem:
                reply = "unusable", problem.fields
            except MachineFailure as failure:
                reply = "machine", str(failure)
            wire.reply(self.replies, *reply)

    def start(self, files: dict[str, bytes], cells: list[Cell]) -> None:
        try:
            write_files(files)
        except OSError as error:
            if error.errno in DISK_FULL:
                raise MachineFailure("the temporary folder is full") from None
            raise
        random.seed(1)
        self.cells = cells

    def try_canaries(self, paths: list[str]) -> tuple[list[str], bool]:
        """Those that can be read, and whether a socket can be made. It connects to nothing."""
        readable, has_sockets = [], False
        for path in paths:
            with contextlib.suppress(OSError):
                os.close(os.open(path, os.O_RDONLY))
                readable.append(path)
        with contextlib.suppress(OSError), socket.socket():
            has_sockets = True
        return readable, has_sockets

    def run_with_outputs(self, source: str, output_limit: int) -> Any:
        return shell.run(source, output_limit)

    def run(
        self, first: int, end: int, seconds: float | None, stops: dict[int, Any], checks: bool
    ) -> None:
        kernel = self.lesson.kernel
        for index in range(first, end):
            kernel.on_check = partial(self.pause, index) if checks else ignore
            stop = (stops[index][0], Unusable(*stops[index][1])) if index in stops else None
            kernel.run_cell(index, self.cells[index], seconds, stop)

    def pause(self, index: int, names: list[str]) -> None:
        """The notebook has called check() or summary(), so the judge gets a turn."""
        self.checks_made += 1
        if self.checks_made <= wire.MAX_CHECKS:
            wire.reply(self.replies, "done", (index, names))
            self.serve(until="resume")

    def observe(
        self,
        name: str,
        driven: bool,
        inputs: list[bytes],
        borrowed: dict[str, Parameters],
        restores: bool,
    ) -> list[bytes]:
        kernel, line = self.lesson.kernel, Line(self.borrow, {})
        replaced = kernel.overridden(name) if restores else {}
        for other, parameters in borrowed.items():
            replaced[other] = in_place_of(
                kernel.names.get(other), partial(line.call, other), parameters
            )
        exercise = self.lesson.exercises[name] if driven else direct(name)
        observations = kernel.namespace(name, replaced).observe(exercise, inputs)
        if sum(map(len, observations)) > wire.MAX_REPLY * 0.9:
            raise Unusable(f"Its results are far too large: over {wire.MAX_REPLY >> 20} MB.")
        return observations

    def borrow(self, message: bytes) -> bytes:
        wire.reply(self.replies, "borrow", message)
        return self.serve(until="lent")[0]

    def read(self, name: str, stub: str) -> Any:
        return tuple(self.lesson.kernel.read(name, stub))

    def state_of(self, names: list[str]) -> list[tuple[int, bool]]:
        kernel = self.lesson.kernel
        return [
            (influence.last_influence(n, kernel.steps), bool(kernel.overridden(n))) for n in names
        ]

    def cells_to_finish(self, names: list[str]) -> list[int]:
        steps = self.lesson.kernel.steps
        return [index for name in names for index in influence.cells_to_finish(name, steps)]

    def offer(self, names: list[str]) -> None:
        """In the references' process: from now on, these functions may be called."""
        self.line = Line(self.call_back, {name: self.lesson.kernel.names[name] for name in names})
        np.random.seed(2)
        random.seed(2)

    def relay(self, message: bytes) -> tuple[bytes, bool]:
        """The reply for the student's process, and whether the call is still going on."""
        return self.line.serve(*self.line.unpack(message)[1:]), False

    def call_back(self, message: bytes) -> bytes:
        wire.reply(self.replies, "done", (message, True))
        return self.serve(until="relay")[0]


def serve(requests: IO[bytes], replies: IO[bytes], words: int, lesson: Lesson) -> None:
    last_words.keep_in(words)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    Server(requests, replies, lesson).serve()


def main() -> None:
    """Where there is no fork, each submission gets a new interpreter that starts here."""
    requests, replies, words = os.dup(0), os.dup(1), os.dup(2)
    for standard in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), standard)
    with open(requests, "rb") as incoming, open(replies, "wb") as outgoing:
        wire.reply(outgoing, os.getpid())
        lesson = Lesson(**wire.next_request(incoming)[0])
        lesson.warm_up()
        serve(incoming, outgoing, words, lesson)


if __name__ == "__main__":
    main()
