"""One run of a notebook from top to bottom, steered from the judge's process."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from heldout_grader.course.errors import Ungradable
from heldout_grader.sandbox import wire
from heldout_grader.sandbox.budget import SHORT_SECONDS, TICK_SECONDS
from heldout_grader.sandbox.last_words import Died
from heldout_grader.sandbox.launch import Launcher
from heldout_grader.sandbox.program import Cell
from heldout_grader.sandbox.remote import MAX_RESTARTS, Relay, Remote


class State(NamedTuple):
    """An answer at one point of the run."""

    version: int  # stays the same while nothing could have changed it
    uses_overridden: bool  # it uses a supplied name that the student has rebound


class NotebookRun:
    """If the process dies, another catches up, leaving out the statement that was to blame."""

    def __init__(
        self,
        launcher: Launcher,
        files: Mapping[str, bytes],
        cells: Sequence[Cell],
        in_full: Collection[int] = (),
    ) -> None:
        self.remote = Remote(launcher, files, cells)
        self.in_full = in_full  # the cells that get the full budget, and whose experiments run
        self.position = 0  # the cells before this one have been run
        self.stops: dict[int, tuple[int, Any]] = {}
        self.checks_heard = Counter[int]()
        self.deaths = 0

    def close(self) -> None:
        self.remote.close()

    def run_to(self, end: int) -> Iterator[list[str]]:
        """Run the cells before `end`. At each check() or summary(), yield the answers named."""
        while self.position < end:
            self.catch_up()
            stop = self.end_of_stretch(self.position, end)
            process, heard = self.remote.started, Counter[int]()
            try:
                paused = self.run_stretch(self.position, stop, checks=True)
                while paused:
                    index, names = paused
                    if not self.position <= index < stop or heard.total() >= wire.MAX_CHECKS:
                        raise Ungradable("The notebook interfered with the grader.")
                    self.position = index
                    heard[index] += 1
                    if heard[index] > self.checks_heard[index]:
                        self.checks_heard[index] += 1
                        yield names
                    if self.remote.started is not process:  # an answer ended it
                        break
                    paused = self.remote.ask(("resume",), self.seconds_for(index, stop))
                else:
                    self.position = stop
            except Died as died:
                self.leave_out(died)

    def end_of_stretch(self, first: int, end: int) -> int:
        """Cells with a short budget go in one request; any other goes alone."""
        if first in self.in_full:
            return first + 1
        return min([end, *(index for index in self.in_full if index > first)])

    def seconds_for(self, first: int, end: int) -> float:
        """The backstop, for code that the process itself cannot interrupt."""
        limits = self.remote.limits
        own = limits.own_cell_seconds if first in self.in_full else SHORT_SECONDS + TICK_SECONDS
        return limits.cpu_seconds + own * (end - first)

    def run_stretch(self, first: int, end: int, checks: bool) -> Any:
        seconds = self.remote.limits.own_cell_seconds if first in self.in_full else None
        request = ("run", first, end, seconds, self.stops, checks)
        return self.remote.ask(request, self.seconds_for(first, end))

    def leave_out(self, died: Died) -> None:
        self.deaths += 1
        if not died.place or self.deaths > MAX_RESTARTS:
            raise Ungradable(f"The notebook keeps stopping Python. {died}")
        index, statement = died.place
        self.stops[index] = statement, died.fields

    def catch_up(self) -> None:
        while not self.remote.started:
            self.remote.start()
            first = 0
            try:
                while first < self.position:
                    end = self.end_of_stretch(first, self.position)
                    self.run_stretch(first, end, checks=False)
                    first = end
            except Died as died:
                self.leave_out(died)

    def ask(
        self, message: Any, cpu_seconds: float | None = None, relay: Relay | None = None
    ) -> Any:
        self.catch_up()
        return self.remote.ask(message, cpu_seconds, relay)

    def states(self, names: Sequence[str]) -> dict[str, State]:
        found = self.ask(("state_of", names)) if names else []
        return {name: State(*state) for name, state in zip(names, found, strict=True)}

    def cells_to_finish(self, names: Sequence[str]) -> set[int]:
        """The cells that did not run in full, and on which one of these answers could depend."""
        found = self.ask(("cells_to_finish", names)) if names else []
        return set(found) & set(range(len(self.remote.cells)))
