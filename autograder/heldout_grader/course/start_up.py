"""What every process does first."""

import logging
import os
import sys

log = logging.getLogger("heldout_grader")


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def avoid_slow_imports() -> None:
    """jsonschema loads this optional URL checker if it can. It takes over a second, unused."""
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


def log_verbosely() -> None:
    logging.basicConfig(format="%(asctime)s %(name)s: %(message)s", datefmt="%H:%M:%S")
    log.setLevel(logging.DEBUG)
