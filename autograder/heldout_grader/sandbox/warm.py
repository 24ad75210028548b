"""The warm parent. It has the libraries loaded, and forks a process for each submission.

It starts with an empty environment, and is never given a reference or a submission.
"""

import contextlib
import gc
import os
import shutil
import signal
import socket
import sys
import time
from typing import Any

from heldout_grader.sandbox import child, confine, last_words, wire
from heldout_grader.sandbox.setting import OWN_FOLDERS


def run_child(
    descriptors: list[int], settings: dict[str, Any], system_calls: Any, lesson: child.Lesson
) -> None:
    requests, replies, words = descriptors
    null = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(null, standard)
    if settings["isolation"] == "user":
        confine.become_nobody()
    confine.limit_resources(settings["memory_mb"])
    if system_calls:
        system_calls.load()
    child.serve(open(requests, "rb"), open(replies, "wb"), words, lesson)  # noqa: SIM115


def empty(folder: str) -> None:
    """If this fails the parent dies, and its successor gets a new folder."""
    for entry in os.scandir(folder):
        (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)


def signal_that_ended(pid: int) -> int | None:
    """Its pipes close a moment before it has ended."""
    for _ in range(100):
        if ended := os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            return None if ended.si_code == os.CLD_EXITED else ended.si_status
        time.sleep(0.01)
    return None


def own_socket(descriptors: list[int]) -> socket.socket:
    """Split into one parent for each socket, which saves each of them the imports."""
    own = descriptors[0]
    for descriptor in descriptors[1:]:
        if os.fork() == 0:
            own = descriptor
            break
    for descriptor in set(descriptors) - {own}:
        os.close(descriptor)
    return socket.socket(fileno=own)


def main() -> None:
    control = own_socket(list(map(int, sys.argv[1:])))
    orders, reports = control.makefile("rb"), control.makefile("wb")
    settings, system_calls = wire.next_request(orders)[0], None
    os.chdir(scratch := settings["scratch"])
    os.environ.update(dict.fromkeys(OWN_FOLDERS, scratch))
    lesson = child.Lesson(**settings["lesson"])
    if settings["isolation"] != "none":
        system_calls = confine.system_call_filter()
    if settings["isolation"] == "sandbox":
        confine.restrict_files(settings["readable"], settings["listable"], scratch)
    lesson.warm_up()
    empty(scratch)
    gc.freeze()  # or the collector would touch, and so copy, every page in each child
    wire.reply(reports, "ready")
    while descriptors := socket.recv_fds(control, 1, 3)[1]:
        if not (pid := os.fork()):
            try:
                os.close(control.detach())
                run_child(descriptors, settings, system_calls, lesson)
            finally:
                last_words.leave(1)
        for descriptor in descriptors:
            os.close(descriptor)
        try:
            wire.reply(reports, pid)
            while control.recv(1) == b"?":  # until the judge is done, or gone
                wire.reply(reports, signal_that_ended(pid))
        finally:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            empty(scratch)


if __name__ == "__main__":
    with contextlib.suppress(EOFError, ConnectionError):  # the judge has gone
        main()
    last_words.leave(0)  # at once: the judge is waiting, and nothing needs tidying
