"""A student's notebook, running in the student's process with IPython's shell behind it."""

import errno
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

from IPython.core.interactiveshell import ExecutionInfo

from heldout import notebook
from heldout.judging.observe import Unusable
from heldout_grader.course.errors import MachineFailure
from heldout_grader.sandbox import influence, last_words
from heldout_grader.sandbox.budget import SHORT_SECONDS, Budget
from heldout_grader.sandbox.program import Cell, CutShort, Program, Step, ignore, standing_in
from heldout_grader.sandbox.shell import the_shell

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


def no_failing_case(answer: Any) -> None:
    raise NameError("grading has no failing case")  # so the rest of its cell still counts


class Kernel(Program):
    interrupts = ()

    def __init__(self, released: Sequence[str], answers: Sequence[str]) -> None:
        """The course's own code runs first, so it is there whatever became of the student's copy."""
        self.shell, self.answers = the_shell(), answers
        super().__init__(self.shell.user_ns, self.shell.transform_cell)
        self.shell.magics_manager.register_function(ignore, "line", "matplotlib")
        self.calls = standing_in(
            check=self.check, summary=self.summary, ready=self.ready, failing_case=no_failing_case
        )
        self.calls.__enter__()
        self.on_check: Callable[[list[str]], None] = ignore
        self.budget, self.runs_experiments = Budget(math.inf), False
        self.library_folders = tuple(filter(None, sys.path))
        self.stop: tuple[int, Unusable] | None = None
        self.disk_is_full = False
        shell_names = set(self.names)
        for source in released:
            self.run(-1, Cell(source, released=True))
        for step in self.steps:  # worked out once here, and not in each child
            _ = step.statement.binds, step.statement.mentions, step.statement.imports
        self.supplied = {n: value for n, value in self.names.items() if n not in shell_names}
        self.steps.clear()
        self.failures.clear()
        influence.note_libraries()

    def run_cell(
        self, index: int, cell: Cell, seconds: float | None, stop: tuple[int, Unusable] | None
    ) -> None:
        """`seconds` is a full budget. `stop` is a statement that ended an earlier process."""
        self.budget, self.stop = Budget(seconds or SHORT_SECONDS), stop
        self.runs_experiments = seconds is not None
        if cell.released:
            self.run(index, cell)
            return
        # The cell before may have written a module within one tick of the folder's clock.
        for folder in [
            f for f in sys.path_importer_cache if not f.startswith(self.library_folders)
        ]:
            del sys.path_importer_cache[folder]
        if self.shell.events.callbacks["pre_run_cell"]:  # autoreload
            info = ExecutionInfo(cell.source, False, False, True, None)
            self.shell.events.trigger("pre_run_cell", info)
        self.run(index, cell)
        self.shell.events.trigger("post_execute")
        # Jupyter closes figures once it has shown them.
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")
        if self.disk_is_full:
            raise MachineFailure("the temporary folder is full")

    def execute(self, step: Step, number: int) -> None:
        if self.stop and self.stop[0] == number:
            raise CutShort if self.stop[1].cause == "too slow" else self.stop[1]
        last_words.note_place(step.index, number)
        if step.statement.only_declares or (step.released and influence.is_inert(step.statement)):
            super().execute(step, number)
            return
        try:
            with self.budget.spending():
                super().execute(step, number)
        except MemoryError:  # whatever it still holds would starve the rest
            last_words.leave_with("MemoryError")
        except OSError as error:
            self.disk_is_full |= error.errno in DISK_FULL
            raise

    def ready(self, *answers: Any) -> bool:
        """Experiments wait, unless an answer needs what they leave behind."""
        if not self.runs_experiments:
            self.steps[-1].outcome = "held back"
        return self.runs_experiments

    def check(self, answer: Any) -> None:
        self.pause_for([notebook.name_of(answer, self.names, self.answers)])

    def summary(self) -> None:
        self.pause_for(list(self.answers))

    def pause_for(self, names: list[str]) -> None:
        if self.budget.running:  # and not from inside an answer being judged
            self.budget.pause()
            self.on_check(names)
            self.budget.resume()

    def overridden(self, name: str) -> dict[str, Any]:
        """The course's own values of the names that the answer uses and the student has rebound."""
        own = [step for step in self.steps if not step.released]
        bound = set().union(*(step.statement.binds for step in own))
        rebound = {
            n for n in bound & self.supplied.keys() if self.names.get(n) is not self.supplied[n]
        }
        if rebound:
            wanted = {name}
            influence.steps_behind(wanted, self.steps, lambda statement: statement.mentions)
            rebound &= wanted
        return {n: self.supplied[n] for n in rebound}
