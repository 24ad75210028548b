"""The tasks that a worker runs. It keeps its grader from one submission to the next."""

import gc
import pickle
import threading
from dataclasses import replace
from multiprocessing.util import Finalize

from heldout_grader.course.errors import UsageError
from heldout_grader.intake.submission import Submission
from heldout_grader.marking.grader import Grader, Marked
from heldout_grader.marking.job import engine_digest
from heldout_grader.sandbox.availability import required_isolation

_graders: dict[bytes, Grader] = {}
_turn = threading.Lock()


def mark(pickled_job: bytes, submission: Submission) -> Marked:
    """The task that a worker runs. The job comes from the instructor's own process."""
    with _turn:
        if pickled_job not in _graders:
            retire()
            job = pickle.loads(pickled_job)
            if job.engine != engine_digest():
                raise UsageError(
                    "A worker has another version of Heldout. Install the same on all."
                )
            if job.setting.isolation != "none":  # each machine of a cluster has its own way
                job.setting = replace(job.setting, isolation=required_isolation())
            _graders[pickled_job] = Grader(job)
            gc.freeze()
            Finalize(None, retire, exitpriority=0)  # a forked worker ends without running atexit
        return _graders[pickled_job].mark(submission)


def retire() -> None:
    while _graders:
        _graders.popitem()[1].close()
