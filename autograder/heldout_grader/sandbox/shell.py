"""IPython's shell, and a run of a cell that keeps its outputs, for tests written by hand."""

import base64
import builtins
import contextlib
import io
from functools import cache
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from heldout.judging.observe import MAX_MESSAGE
from heldout_grader.sandbox.program import ignore

MAX_IMAGES = 20


class Outputs:
    """A cell's outputs as (kind, text) pairs, cut off at a limit."""

    def __init__(self, limit: int) -> None:
        self.items: list[list[str]] = []
        self.room, self.images = limit, 0

    def add(self, kind: str, text: str) -> None:
        # The first words on stderr are kept in any case: to nbgrader they mean a failed test.
        if self.room <= 0 and (kind != "stderr" or any(k == kind for k, _ in self.items)):
            return
        if len(text) >= self.room:
            text = text[: max(self.room, 0)] + "\n[output cut off]\n"
        self.room -= len(text)
        if kind.startswith("std") and self.items and self.items[-1][0] == kind:
            self.items[-1][1] += text
        else:
            self.items.append([kind, text])

    def show(self, kind: str, data: dict[str, Any]) -> None:
        if (image := data.get("image/png")) and self.images < MAX_IMAGES:
            self.images += 1
            self.items.append(
                ["png", image if isinstance(image, str) else base64.b64encode(image).decode()]
            )
        elif kind == "result":  # may be a test's partial credit
            self.items.append([kind, data.get("text/plain", "")[: max(self.room, MAX_MESSAGE)]])
        else:
            self.add(kind, data.get("text/plain", ""))


outputs = Outputs(0)


class Stream(io.TextIOBase):
    def __init__(self, kind: str) -> None:
        self.kind = kind

    def write(self, text: str) -> int:
        if text:
            outputs.add(self.kind, text)
        return len(text)


class Results(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        outputs.show("result", format_dict)


class Displays(DisplayPublisher):
    def publish(self, data: Any, *args: Any, **kwargs: Any) -> None:
        outputs.show("display", data)


@cache
def the_shell() -> InteractiveShell:
    config = Config({"HistoryManager": {"enabled": False}})
    config.DisplayFormatter.active_types = ["text/plain", "image/png"]
    shell = InteractiveShell.instance(
        config=config, displayhook_class=Results, display_pub_class=Displays, cache_size=0
    )
    # Errors are read from each cell's result; `!` commands and exit() have no effect.
    for method in ("showtraceback", "showsyntaxerror", "system", "enable_gui", "ask_exit"):
        setattr(shell, method, ignore)
    shell.user_ns.update(exit=ignore, quit=ignore)
    builtins.input = lambda prompt="": ""
    return shell


def run(source: str, limit: int) -> list[list[str]]:
    global outputs
    outputs = Outputs(limit)
    shell = the_shell()
    with contextlib.redirect_stdout(Stream("stdout")), contextlib.redirect_stderr(Stream("stderr")):
        result = shell.run_cell(source)
    if not result.success:
        error = result.error_before_exec or result.error_in_exec
        outputs.items.append(["error", f"{type(error).__name__}: {str(error)[:MAX_MESSAGE]}"])
    return outputs.items
