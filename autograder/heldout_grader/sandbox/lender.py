"""The judge's handle on the process that lends right functions."""

import hashlib
from collections.abc import Collection, Sequence

from heldout_grader.sandbox.launch import Launcher
from heldout_grader.sandbox.notebook_run import NotebookRun
from heldout_grader.sandbox.program import Cell

MAX_REMEMBERED_BYTES = 24 * 2**20


class Lender:
    """The references, in a process of their own, since students' code chooses their arguments.

    A reply depends only on the messages since the offer. Right code sends the same ones as other
    right code, so most replies are remembered.
    """

    def __init__(self, launcher: Launcher, cells: Sequence[Cell]) -> None:
        self.run = NotebookRun(launcher, {}, cells)
        self.run.position = len(cells)
        self.is_in_a_call = False
        self.replies: dict[bytes, bytes] = {}  # by the digest of all that led to them
        self.bytes_held = 0

    def offer(self, names: Collection[str]) -> None:
        self.offered: list[str] | None = list(names)
        self.unsent: list[bytes] = []
        self.history = hashlib.sha256(repr(self.offered).encode())

    def relay(self, message: bytes) -> bytes:
        self.history.update(hashlib.sha256(message).digest())
        self.unsent.append(message)
        if (key := self.history.digest()) not in self.replies:
            reply = self.catch_up()
            if self.bytes_held > MAX_REMEMBERED_BYTES:
                self.replies, self.bytes_held = {}, 0
            self.replies[key] = reply
            self.bytes_held += len(message) + len(reply)
        return self.replies[key]

    def catch_up(self) -> bytes:
        """Send what has been answered from memory too, and return the last reply."""
        if self.offered is not None:
            if self.is_in_a_call:  # its last borrower died
                self.run.close()
                self.is_in_a_call = False
            self.run.ask(("offer", self.offered))
            self.offered = None
        for message in self.unsent:
            reply, self.is_in_a_call = self.run.remote.ask(("relay", message))
        self.unsent = []
        return reply
