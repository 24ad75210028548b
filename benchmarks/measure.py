"""Time commands, and watch the memory of their whole process trees."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

BIN = Path(sys.executable).parent
ENVIRONMENT = os.environ | {
    "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
    "OPENBLAS_NUM_THREADS": "1",
}


class Run(NamedTuple):
    seconds: float
    peak_mb: float  # summed resident memory, which counts shared pages once for each process


def tree_mb(processes: Sequence[psutil.Popen]) -> float:
    total = 0
    for root in processes:
        with contextlib.suppress(psutil.Error):
            for process in [root, *root.children(recursive=True)]:
                with contextlib.suppress(psutil.Error):
                    total += process.memory_info().rss
    return total / 2**20


def timed(*commands: tuple[str, Path], allowed: Sequence[int] = (0,)) -> Run:
    """Run shell commands side by side, each in its folder."""
    os.sync()  # so that writing out the test files is not timed
    started, peak = time.perf_counter(), 0.0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    running = [
        psutil.Popen(line, shell=True, cwd=cwd, env=ENVIRONMENT, **quiet) for line, cwd in commands
    ]
    next_look = started
    while any(process.poll() is None for process in running):
        if time.perf_counter() > next_look:
            peak, next_look = max(peak, tree_mb(running)), time.perf_counter() + 0.25
        time.sleep(0.005)
    if any(process.returncode not in allowed for process in running):
        raise SystemExit(f"This failed: {commands}")
    return Run(time.perf_counter() - started, peak)
