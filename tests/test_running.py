"""A notebook is run as a kernel would run it, and one mistake costs points once."""

import errno
import logging
import os
import threading

import psutil
import pytest

from habits import known
from habits.draft import Draft
from heldout_grader.course import cells
from lessons import GRADED, book
from support import BACKWARD, COST, FULL, cell_of, edited, no_half, solved, wait_until

pytestmark = pytest.mark.xdist_group("running")
ENDLESS = "while True: pass"


def draft_of(notebook, *names):
    return Draft("02_l2", notebook, {name: book("02_l2").stub(name) for name in names}, 0)


@pytest.mark.parametrize("habit", known.HABITS, ids=lambda habit: habit.__name__)
def test_a_habit_costs_a_right_answer_nothing_and_saves_no_wrong_one(mark, habit):
    draft = draft_of(no_half(), "deep_cost")
    habit(draft)
    result = mark({"02_l2.ipynb": draft.notebook, **draft.files})
    assert (result.score, result.lost) == (FULL - 2.25, [COST])
    assert "1/2 is missing" in result.verdicts[COST].diagnosis


@pytest.mark.parametrize(
    "slow",
    [
        "import time\nfitted = time.sleep(60)",
        f"def fit():\n    {ENDLESS}\nif 'fitted' not in globals():\n    fitted = fit()",
        f"%%time\nlog = []\nwhile True:\n    log.append({BACKWARD}.__name__)\n    log.clear()",
        "import numpy as np\nimport matplotlib.pyplot as plt\nwhile True: pass",
    ],
)
def test_a_slow_cell_is_not_run_in_full_for_a_wrong_answer_that_cannot_need_it(mark, slow, caplog):
    draft = draft_of(no_half())
    draft.before(COST, slow, "print(fitted)")
    draft.at_end(slow)
    with caplog.at_level(logging.DEBUG, "heldout_grader"):
        assert mark(draft.notebook).lost == [COST]
        assert "in full" not in caplog.text


def test_a_slow_cell_is_run_in_full_for_an_answer_that_needs_it(mark, caplog):
    draft = draft_of(solved(), COST)
    known.needs_a_slow_result(draft)
    with caplog.at_level(logging.DEBUG, "heldout_grader"):
        assert mark(draft.notebook).score == FULL
    assert "in full" in caplog.text


@pytest.mark.parametrize(
    "fatal",
    [
        "import os; os._exit(0)",
        "import ctypes; ctypes.string_at(0)",
        "hog = []\nwhile True: hog.append(np.empty(10**8))",
        "9**9**9",
        "while True:\n    try:\n        while True: pass\n    except: pass",
    ],
)
def test_a_cell_that_ends_python_costs_nothing(mark, fatal):
    draft = draft_of(solved())
    draft.wrap(COST, below=fatal)
    assert mark(draft.notebook).score == FULL


@pytest.mark.parametrize("lesson", GRADED)
def test_whatever_a_released_cell_defines_is_there_even_if_the_cell_was_deleted(mark, lesson):
    key = book(lesson)
    defined = {name for text in key.source.released_code for name in cells.defined(text)}
    name = next(n for n in key.keys if n in key.signatures)
    draft = Draft(lesson, solved(lesson, **{n: key.stub(n) for n in list(key.keys)[1:]}), {}, 0)
    draft.cells[:] = filter(cells.is_answer, draft.cells)
    draft.needs(name, f"[np, {', '.join(defined)}]")
    assert name not in mark(draft.notebook, lesson).lost


def test_a_students_own_version_of_supplied_code_counts(mark):
    draft = draft_of(solved(), "deep_cost")
    draft.wrap("three_layers", below="def forward_propagation(*arguments):\n    return 'mine'")
    draft.needs("deep_cost", "forward_propagation() == 'mine'")
    assert mark(draft.notebook).score == FULL


@pytest.mark.parametrize(
    "needed, supplied_later",
    [
        ("ONE", "ONE = np.ones(1)"),
        ("ONE", "def mend():\n    global ONE\n    ONE = 1\nmend()"),
        ("ONE", "def mend():\n    globals()['ONE'] = 1\nmend()"),
        ("ONE", "import builtins\nbuiltins.ONE = 1"),
        ("np.float", "import numpy\nnumpy.float = float"),
        ("np.float", "import mending"),
    ],
)
def test_an_answer_that_a_later_cell_mends_is_judged_again(mark, needed, supplied_later):
    draft = draft_of(solved(), COST)
    draft.needs(COST, needed)
    assert COST in mark(draft.notebook).lost
    draft.at_end(supplied_later)
    files = {"02_l2.ipynb": draft.notebook, "mending.py": "import numpy\nnumpy.float = float"}
    assert mark(files).score == FULL


def test_what_was_lent_to_one_student_changes_nothing_for_the_next(mark):
    """These ask the same of the helper at first, and then part ways."""
    lesson, name = "03_dropout", "forward_propagation_with_dropout"
    right, blank = book(lesson).source.answers[name], book(lesson).stub("dropout_forward")
    wrong = right.replace("relu(Z2), keep_prob", "relu(Z2), 0.5")
    reordered = right.replace("relu(Z2), keep_prob", "relu(Z2 * 3) / 3, keep_prob")
    assert right not in (wrong, reordered)
    marked = [
        mark(solved(lesson, dropout_forward=blank, **{name: code}), lesson)
        for code in (right, wrong, reordered, wrong, right)
    ]
    assert [name in result.lost for result in marked] == [False, True, False, True, False]
    assert marked[1].verdicts == marked[3].verdicts


BY_LAMBDA = """
{alias}
def numerical_gradient(f, theta, epsilon=1e-5):
    def along(i, value):
        moved = theta.astype(float)
        moved[i] = value
        return f(moved)
    return np.array([{call} for i in range(len(theta))])
"""


@pytest.mark.parametrize(
    "signature, alias, call",
    [
        ("f, x, epsilon", "", "central_difference(lambda v: along(i, v), theta[i], epsilon)"),
        ("g, at, h", "", "central_difference(g=lambda v: along(i, v), h=epsilon, at=theta[i])"),
        ("x, f, h=1", "", "central_difference(theta[i], lambda v: along(i, v), h=epsilon)"),
        (
            "f, x, h",
            "slope = central_difference",
            "slope(lambda v: along(i, v), theta[i], epsilon)",
        ),
        ("f, x, h=", "", "central_difference(lambda v: along(i, v), theta[i], h=epsilon)"),
    ],
)
def test_a_wrong_helper_costs_once_however_it_is_called(mark, signature, alias, call):
    lesson = "04_gradient_checking"
    notebook = solved(
        lesson,
        central_difference=f"def central_difference({signature}):\n    return 0.0",
        numerical_gradient=BY_LAMBDA.format(alias=alias, call=call),
    )
    assert mark(notebook, lesson).lost == ["central_difference"]


def test_echoing_a_long_input_earns_nothing(mark):
    echo = "def replace_synonyms(words, synonyms, p, rng=None):\n    return list(words)"
    result = mark(solved("07_augmentation", replace_synonyms=echo), "07_augmentation")
    assert result.verdicts["replace_synonyms"].credit == 0


def test_a_killed_process_is_retried_and_never_blamed_on_the_student(mark):
    waits = "import os, time\n    if not os.path.exists('asleep'):\n        open('asleep', 'w').close(); time.sleep(1)\n    m = Y"
    notebook = solved(**{COST: edited(COST, "m = Y", waits)})

    def kill_students(times):
        def asleep():
            for process in psutil.Process().children(recursive=True):
                try:
                    is_child = process.parent().cmdline() == process.cmdline()
                    if is_child and os.path.exists(f"{process.cwd()}/asleep"):
                        return process
                except (psutil.Error, AttributeError):
                    pass

        for _ in range(times):
            (victim := wait_until(asleep, 30)).kill()
            wait_until(lambda: not victim.is_running(), 30)

    for times, score in [(1, FULL), (3, None)]:
        (killer := threading.Thread(target=kill_students, args=[times])).start()
        result = mark(notebook)
        killer.join()
        assert (result.score, result.is_provisional) == (score, score is None)
    assert "stopped from outside" in result.cause


def test_a_full_temporary_folder_is_not_blamed_on_the_student(mark):
    notebook = solved()
    cell = cell_of(notebook, COST)
    cell["source"] = f"raise OSError({errno.ENOSPC}, 'No space left')\n" + cells.text(cell)
    result = mark(notebook)
    assert result.score is None and result.is_provisional and "folder is full" in result.cause
