"""The judge's handle on a student's process. Nothing that comes back from it is trusted."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import psutil

from heldout.judging.observe import MAX_MESSAGE, Unusable
from heldout_grader.course.errors import MachineFailure, Ungradable
from heldout_grader.sandbox import last_words, wire
from heldout_grader.sandbox.launch import Launcher, Started
from heldout_grader.sandbox.program import Cell
from heldout_grader.sandbox.watchdog import Watch, watched

Relay = Callable[[bytes], bytes]
MAX_RESTARTS = 20


class Remote:
    """Starts a process on first use, and another whenever one dies."""

    def __init__(
        self, launcher: Launcher, files: Mapping[str, bytes], cells: Sequence[Cell] = ()
    ) -> None:
        self.launcher, self.files, self.cells = launcher, files, cells
        self.limits = launcher.setting.limits
        self.running = contextlib.ExitStack()
        self.started: Started | None = None

    def close(self) -> None:
        self.started = None
        self.running.close()

    def start(self) -> Started:
        try:
            started = self.started = self.running.enter_context(self.launcher.launch())
            self.process = psutil.Process(started.pid)
        except (EOFError, OSError, psutil.Error) as error:
            raise MachineFailure(f"no process could be started ({error})") from error
        try:
            self.ask(("start", self.files, self.cells), self.limits.cell_seconds)
        except Unusable as problem:  # before any exercise, so it must not become a 0 in each
            raise Ungradable(f"The notebook and its files could not be loaded. {problem}") from None
        return started

    def ask(
        self, message: Any, cpu_seconds: float | None = None, relay: Relay | None = None
    ) -> Any:
        started = self.started or self.start()
        watch = Watch(self.process, self.limits, cpu_seconds or self.limits.cpu_seconds)
        try:
            with watched(watch):
                kind, content = converse(started, message, relay)
            if watch.breach:
                raise EOFError
            if kind == "unusable":
                text, cause, line, code = content
                line = line if isinstance(line, int) else None
                raise Unusable(
                    str(text)[: 2 * MAX_MESSAGE],
                    str(cause)[:MAX_MESSAGE],
                    line,
                    str(code)[:MAX_MESSAGE],
                )
        except (EOFError, OSError, ValueError, TypeError, LookupError):
            died = last_words.post_mortem(
                started.last_words, watch.breach, [c.source for c in self.cells]
            )
            from_outside = not watch.breach and started.was_killed()
            self.close()
            if from_outside or died.cause == "suspended":
                raise MachineFailure("its process was stopped from outside") from None
            raise died from None
        if kind == "machine":
            raise MachineFailure(str(content)[:MAX_MESSAGE])
        return content


def converse(started: Started, message: Any, relay: Relay | None) -> tuple[str, Any]:
    while True:
        wire.request(started.requests, *message)
        kind, content = wire.next_reply(started.replies)
        if kind != "borrow" or not relay:
            return kind, content
        message = "lent", relay(content)
