"""Where work runs: in this process, in a pool of processes, or on a Dask cluster."""

import contextlib
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from typing import Any, NamedTuple, TypeVar

from heldout_grader.course.errors import UsageError
from heldout_grader.course.start_up import avoid_slow_imports, cores, log, log_verbosely

CONNECT_SECONDS = 10
RESTART_SECONDS = 20  # for a cluster that has lost every worker
Item = TypeVar("Item")
Result = TypeVar("Result")
_inherited: list[Callable[[int], Any]] = []


class Pool(NamedTuple):
    executor: Executor
    width: int  # how many tasks it runs at once
    require_workers: Callable[[], None] = lambda: None  # call it while nothing is finishing


def start_worker(free_cores: Any, log_level: int) -> None:
    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    # A worker and its student process take turns, which is quickest on a core of their own.
    if (core := free_cores.get()) is not None:
        os.sched_setaffinity(0, [core])
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    avoid_slow_imports()
    if log_level == logging.DEBUG:
        log_verbosely()


def may_fork() -> bool:
    """A fork saves the workers their imports. It is not safe beside threads, or in Jupyter's server."""
    if asyncio := sys.modules.get("asyncio"):
        with contextlib.suppress(RuntimeError):
            asyncio.get_running_loop()
            return False
    return sys.platform == "linux" and threading.active_count() == 1


@contextlib.contextmanager
def local(jobs: int) -> Iterator[Pool]:
    pool: Executor
    if jobs == 1:
        pool = ThreadPoolExecutor(1)
    else:
        context = multiprocessing.get_context("fork" if may_fork() else "spawn")
        usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()
        free_cores = context.SimpleQueue()
        for core in usable if len(usable) == jobs else [None] * jobs:
            free_cores.put(core)
        pool = ProcessPoolExecutor(jobs, context, start_worker, (free_cores, log.level))
        pool.submit(int)  # starts the workers now, before the caller opens files or starts threads
    try:
        yield Pool(pool, jobs)
    except BrokenExecutor:
        raise UsageError(
            "A worker was killed, perhaps for lack of memory. Run again, with fewer --jobs."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


@contextlib.contextmanager
def shared_out(
    task: Callable[[Item], Result], items: Sequence[Item], jobs: int = cores()
) -> Iterator[Iterator[Result]]:
    """The results in order, from forked workers, or else from this process as they are asked for.

    Workers inherit the task and the items, so only the results need to be pickled.
    """
    if min(jobs, len(items)) < 2 or not may_fork():
        yield map(task, items)
        return
    _inherited.append(lambda index: task(items[index]))
    try:
        with local(min(jobs, len(items))) as pool:
            chunk = 1 + len(items) // 100
            yield pool.executor.map(run_inherited, range(len(items)), chunksize=chunk)
    finally:
        _inherited.pop()


def run_inherited(index: int) -> Any:
    return _inherited[-1](index)


@contextlib.contextmanager
def cluster(address: str) -> Iterator[Pool]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise UsageError(
            '--scheduler needs Dask: install Heldout with its extra, as in pip install ".[cluster]".'
        ) from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"No Dask scheduler answers at {address}: {error}") from error
    lost = f"The cluster at {address} has no workers, or is gone. What was marked is saved."

    def require_workers(seconds: float = RESTART_SECONDS) -> None:
        try:
            client.wait_for_workers(1, timeout=seconds)
        except (TimeoutError, OSError, AttributeError):  # the last, once the client has closed
            raise UsageError(lost) from None

    with client:
        require_workers(6 * CONNECT_SECONDS)
        try:
            yield Pool(
                client.get_executor(pure=False), sum(client.nthreads().values()), require_workers
            )
        except (CancelledError, KilledWorker):
            raise UsageError(lost) from None
