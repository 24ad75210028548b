"""Start student processes: forked from a warm parent on Linux, and afresh anywhere else."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

import psutil

from heldout_grader.course.errors import MachineFailure
from heldout_grader.sandbox import readable, wire
from heldout_grader.sandbox.setting import OWN_FOLDERS, Setting

THREAD_SETTINGS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")
NEEDED_TO_START = ("SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE")
FROM_OUTSIDE = {
    getattr(signal, f"SIG{name}", -1) for name in ("KILL", "TERM", "HUP", "INT", "QUIT")
}


class Started(NamedTuple):
    pid: int
    requests: IO[bytes]
    replies: IO[bytes]
    last_words: IO[bytes]
    was_killed: Callable[[], bool]  # by a signal that it cannot have brought on itself


def python(module: str, setting: Setting, scratch: str, *arguments: str, **options: Any) -> Any:
    environment = {name: os.environ[name] for name in NEEDED_TO_START if name in os.environ}
    environment |= dict.fromkeys(THREAD_SETTINGS, "1")
    environment |= dict.fromkeys(OWN_FOLDERS, scratch)
    environment |= {
        "PYTHONPATH": os.pathsep.join(map(str, readable.import_path(setting.private))),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        # Freed memory is kept for reuse: fresh pages are the dearest part of a short run.
        "MALLOC_MMAP_THRESHOLD_": str(2**24),
        "MALLOC_TRIM_THRESHOLD_": str(2**26),
        "MPLBACKEND": "Agg",
        "NBGRADER_EXECUTION": "autograde",
    }
    command = [sys.executable, "-P", "-m", f"heldout_grader.sandbox.{module}", *arguments]
    return subprocess.Popen(
        command, env=environment, cwd=scratch, start_new_session=True, **options
    )


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="heldout-", ignore_cleanup_errors=True)


class Spawner:
    """Needs no fork, and confines nothing."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    def warm(self, *others: Any) -> None:
        pass

    close = warm

    @contextlib.contextmanager
    def launch(self) -> Iterator[Started]:
        with scratch_folder() as scratch, tempfile.TemporaryFile() as last_words:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": last_words}
            with (
                contextlib.suppress(BrokenPipeError),
                python("child", self.setting, scratch, **pipes) as process,
            ):

                def was_killed() -> bool:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        return -process.wait(1) in FROM_OUTSIDE
                    return False

                try:
                    # In a Windows venv, python.exe only launches the process that runs the code.
                    [pid] = wire.next_reply(process.stdout)
                    wire.request(process.stdin, self.setting.lesson)
                    yield Started(pid, process.stdin, process.stdout, last_words, was_killed)
                finally:
                    with contextlib.suppress(psutil.Error):
                        for launched in psutil.Process(process.pid).children():
                            launched.kill()
                    process.kill()


class Forker:
    """One warm parent, with one child at a time."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.resources = contextlib.ExitStack()
        self.control: socket.socket | None = None

    def warm(self, *others: Any) -> None:
        """Start the parent, without waiting for it. Those of `others` split off after its imports."""
        if self.control:
            return
        with contextlib.ExitStack() as passed:
            ends = [passed.enter_context(one.connect()).fileno() for one in (self, *others)]
            silent = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
            self.resources.enter_context(
                python("warm", self.setting, self.scratch, *map(str, ends), pass_fds=ends, **silent)
            )
        setting = self.setting
        orders = {
            "isolation": setting.isolation,
            "memory_mb": setting.limits.memory_mb,
            "readable": list(map(str, readable.readable_paths(setting.private, setting.secret))),
            "listable": list(map(str, readable.import_path(setting.private))),
            "lesson": setting.lesson,
        }
        for one in (self, *others):
            assert one.control
            with one.control.makefile("wb") as stream:
                wire.request(stream, orders | {"scratch": one.scratch})

    def connect(self) -> socket.socket:
        """Make a new parent's folder and socket. Returns the parent's end."""
        # Without Landlock all students run as one user, so none may learn another's folder's name.
        os.chmod(unlisted := self.resources.enter_context(scratch_folder()), 0o711)
        self.scratch = tempfile.mkdtemp(dir=unlisted)
        self.control, theirs = socket.socketpair()
        self.reports, self.ready = self.control.makefile("rb"), False
        return theirs

    def close(self) -> None:
        if self.control:
            with self.control, self.reports, contextlib.suppress(OSError):
                self.control.shutdown(socket.SHUT_WR)
                self.reports.read()  # until the parent has ended, and left its folder
        self.control = None
        with contextlib.suppress(RecursionError):  # a scratch folder too deep to remove
            self.resources.close()

    def fork(self, descriptors: list[int]) -> int:
        for _ in range(2):  # the parent may have died after the last submission
            try:
                self.warm()
                assert self.control
                self.ready = self.ready or bool(wire.next_reply(self.reports))
                socket.send_fds(self.control, [b"f"], descriptors)
                return wire.next_reply(self.reports)[0]
            except (EOFError, ConnectionError):
                self.close()
        raise MachineFailure("the sandbox could not start, and its own error is printed above")

    @contextlib.contextmanager
    def launch(self) -> Iterator[Started]:
        with contextlib.ExitStack() as ours:
            last_words = ours.enter_context(tempfile.TemporaryFile())
            (their_in, our_out), (our_in, their_out) = os.pipe(), os.pipe()
            ours.enter_context(contextlib.suppress(BrokenPipeError))
            requests, replies = (
                ours.enter_context(open(*end)) for end in [(our_out, "wb"), (our_in, "rb")]
            )
            try:
                pid = self.fork([their_in, their_out, last_words.fileno()])
            finally:
                os.close(their_in)
                os.close(their_out)
            try:
                yield Started(pid, requests, replies, last_words, self.child_was_killed)
            finally:
                assert self.control
                with contextlib.suppress(ConnectionError):
                    self.control.send(b"k")

    def child_was_killed(self) -> bool:
        assert self.control
        try:
            self.control.send(b"?")
            return wire.next_reply(self.reports)[0] in FROM_OUTSIDE
        except (EOFError, ConnectionError):  # the parent is gone too
            return True


Launcher = Spawner | Forker


def launcher(setting: Setting) -> Launcher:
    return Forker(setting) if sys.platform == "linux" else Spawner(setting)
