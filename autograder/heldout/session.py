"""One sitting with a lesson: what has been run in this kernel, and what has not."""

import os
import traceback
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NoReturn

from heldout import render, saved
from heldout.judging.observe import Namespace
from heldout.judging.symptoms import LAMBDA, uses_lambda_as_name
from heldout.judging.verdict import Verdict
from heldout.lesson import Lesson, NotebookProblem, judge_item


def under_nbgrader() -> bool:
    return "NBGRADER_EXECUTION" in os.environ


class NotRun:
    """Holds an answer's name until its cell is run, so that using it says what to do."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise NotebookProblem(f"Run the cell that defines `{self.__name__}` first.")


@dataclass
class Session:
    lesson: Lesson
    names: dict[str, Any]
    hints_shown: Counter[str] = field(default_factory=Counter)
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    passed_with: dict[str, dict[str, Any]] = field(default_factory=dict)  # the objects that it used
    ran: list[str] = field(default_factory=list)  # the cells run since the set-up cell
    defined: dict[str, tuple[Any, str | None]] = field(default_factory=dict)  # answer, and cell id
    outdated: dict[str, str] = field(default_factory=dict)  # why a last edit is not in force

    def after_cell(self, result: Any) -> None:
        """IPython calls this. A cell that fails leaves the answer's old version in force."""
        source, cell_id = result.info.raw_cell, getattr(result.info, "cell_id", None)
        error = result.error_before_exec or result.error_in_exec
        self.ran.append(source)
        if isinstance(error, SyntaxError) and uses_lambda_as_name(error.text or ""):
            render.show_note("That line cannot run", [LAMBDA])
        for name in self.lesson.items:
            answer, (before, home) = self.names.get(name), self.defined.get(name, (None, None))
            if answer is not before and not isinstance(answer, NotRun):
                self.defined[name] = answer, cell_id
                self.outdated.pop(name, None)
                continue
            is_its_cell = cell_id and cell_id == home and name in source
            # Another cell that stops on purpose, as with `assert False`, holds an old attempt.
            is_meant = isinstance(error, SyntaxError) or not self.is_run(name)
            if error and (is_its_cell or (is_meant and saved.defines(source, name))):
                line = f" in line {error.lineno}" if isinstance(error, SyntaxError) else ""
                self.outdated[name] = (
                    f"Its cell stopped with {type(error).__name__}{line}, so that code is not in force. Mend the cell, and run it."
                )

    def run_supplied(self) -> None:
        """The lesson's read-only definitions are always there, whether or not their cells were run."""
        for source in self.lesson.supplied:
            if (
                "start(" not in source
                and not saved.definitions_in(source).keys() <= self.names.keys()
            ):
                exec(source, self.names)

    def is_run(self, name: str) -> bool:
        return name in self.outdated or not isinstance(self.names.get(name, NotRun(name)), NotRun)

    def judged(self, name: str) -> Verdict:
        self.passed_with.pop(name, None)
        if not self.is_run(name):
            return Verdict("not run", seen=f"Run the cell that defines `{name}` first.")
        if name in self.outdated:
            return Verdict("failed", diagnosis=self.outdated[name])
        self.run_supplied()
        item, answers = self.lesson.item(name), Namespace(self.names)
        try:
            verdict = self.verdicts[name] = judge_item(item, answers)
        except KeyboardInterrupt as interrupt:
            raise NotebookProblem(self.where_stopped(name, interrupt)) from None
        used = [name, *answers.read(name, item.stub).reaches]
        if verdict.passed:
            self.passed_with[name] = {other: self.names.get(other) for other in used}
        # An answer that failed only for want of another cell has not been tried.
        is_tried = all(self.is_run(other) for other in used if other in self.lesson.items)
        version = saved.versions(self.ran, [name], self.lesson.supplied).get(name)
        if version and is_tried and not under_nbgrader():
            saved.record(self.lesson.home, name, version, verdict.status)
        return verdict

    def where_stopped(self, name: str, interrupt: BaseException) -> str:
        frames = traceback.walk_tb(interrupt.__traceback__)
        own = traceback.StackSummary.extract(
            (frame, line) for frame, line in frames if frame.f_globals is self.names
        )
        if not own:
            return f"The check of `{name}` was interrupted."
        return (
            f"Interrupted in line {own[-1].lineno} of `{own[-1].name}`:\n    {own[-1].line}\n"
            "If it would never have ended, look at what should change to end the loop around that line."
        )

    def still_passes(self, name: str) -> bool:
        """Without judging it again, unless it or something that it uses has been replaced."""
        used = self.passed_with.get(name)
        if (
            used
            and not self.outdated.keys() & used
            and all(self.names.get(n) is v for n, v in used.items())
        ):
            return True
        return self.judged(name).passed
