"""Faults that no answer key lists are located by experiment, and no cause is made up."""

import numpy as np
import pytest

from heldout.judging import chance
from heldout.judging.judge import judge
from heldout.judging.observe import Namespace
from heldout.judging.verdict import Verdict
from heldout_grader.answer_key.variants import Mistake
from lessons import GRADED, LESSONS, book
from support import BACKWARD, COST, edited

DROP = "backward_propagation_with_dropout"
FAULTS = [
    (COST, "(2 * m)", "(4 * m)", "The L2 term in the cost is `1/2` times"),
    (COST, "(2 * m)", "(2 * m**0.5)", "`sqrt(m)` times"),
    (COST, "(2 * m)", "(2 * 211)", "hard-coded number stands where `m` belongs"),
    (COST, "compute_cost(A3, Y)", "compute_cost(A3, Y) * m", "wrong even at `lambd=0`"),
    (COST, "np.sum(W2**2)", "np.sum(W2**4)", "right at `lambd=0`, so the fault is in the L2 term"),
    (COST, "    m = Y.shape[1]", "    m = Y.shape[1]\n    lambd = 0.1", "hard-coded"),
    (COST, "cost = compute", "cost = np.nan + compute", "NaN"),
    (BACKWARD, "lambd / m * W2", "3 * lambd / m * W2", "L2 term in `dW2` is `3` times"),
    (
        BACKWARD,
        "db2 = np.sum(dZ2, axis=1, keepdims=True) / m",
        "db2 = dZ2.sum(1)[:, None]",
        "`db2` is `m` times",
    ),
    (BACKWARD, "(W3.T @ dZ3)", "np.abs(W3.T @ dZ3)", "from layer 3 to layer 2"),
    (BACKWARD, '"dW1": dW1', '"dW1": dW1.T', "transposed"),
    (BACKWARD, '"db3": db3', '"db_3": db3', "`db3` is missing"),
    ("deep_gradients", "range(1, L + 1)", "range(2, L + 1)", "`dW` of the first layer is missing"),
    (
        "weight_decay_step",
        "1 - alpha * lambd / m",
        "1 - alpha * lambd * m",
        "fault is in the decay",
    ),
    (DROP, "D2, keep_prob", "D2, 0.8", "keep_prob"),
]


def verdict(name, source, hidden=True):
    lesson = book("03_dropout" if name == DROP else "02_l2")
    return judge(lesson.item(name, hidden), lesson.program(**{name: source}))


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize("name, old, new, words", FAULTS)
def test_an_unlisted_fault_is_located(name, old, new, words, hidden):
    found = verdict(name, edited(name, old, new, "03_dropout" if name == DROP else "02_l2"), hidden)
    assert found.credit < 1
    assert words in found.diagnosis


def test_a_global_in_place_of_an_argument_is_named_and_a_constant_is_not():
    renamed = edited(COST, "parameters, lambd):", "parameters, price):")
    assert "`lambd` from the notebook" in verdict(COST, f"lambd = 0.7\n{renamed}").diagnosis
    with_constant = "tiny = 1e-15\n" + edited(COST, "(2 * m)", "(3 * m + tiny)")
    assert "`2/3` times" in verdict(COST, with_constant).diagnosis


def test_two_mistakes_at_once_are_not_reported_as_one():
    source = edited(BACKWARD, "lambd / m", "lambd").replace("db1 = ", "db1 = 1 + ")
    assert verdict(BACKWARD, source).diagnosis.endswith(
        "not divided by m. Something else is wrong as well."
    )
    both = verdict(COST, edited(COST, "(2 * m)", "m").replace("np.sum(W3**2)", "0")).diagnosis
    assert "1/2 is missing" in both and "leaves out W3" in both


@pytest.mark.parametrize(
    "old, new, marked",
    [('"dW1": dW1', '"dw1": dW1', ""), (", keepdims=True", "", "db1")],
)
def test_the_marked_line_is_the_one_that_the_message_is_about(old, new, marked):
    found = verdict(BACKWARD, book("02_l2").source.answers[BACKWARD].replace(old, new))
    assert found.code.partition(" = ")[0] == marked and marked in found.diagnosis


def test_with_no_evidence_no_cause_is_claimed():
    lesson, name = book("03_dropout"), "dropout_backward"
    source = edited(name, "dA_dropped * D", "np.tanh(dA_dropped) * D", "03_dropout")
    found = judge(lesson.item(name), lesson.program(**{name: source}))
    assert found.diagnosis is None and "values are wrong" in found.seen
    assert found.example.yours != found.example.expected


def test_partial_credit_follows_the_criteria_and_junk_earns_none():
    found = verdict(BACKWARD, edited(BACKWARD, "lambd / m", "lambd"))
    assert [met for _, met in found.criteria] == [True, True, False, True]
    assert found.credit == 2 / 5
    assert [name for name, error in found.layers.items() if error] == ["dW1", "dW2", "dW3"]
    assert verdict(COST, f"def {COST}(*arguments):\n    return 0.0").credit == 0
    assert Verdict("failed", 0.9999).points(1) < 1


def test_finite_differences_catch_a_wrong_reference():
    from heldout_grader.answer_key.lesson_key import LessonKey
    from heldout_grader.course.source import Source

    files = dict(book("02_l2").source.files)
    files["02_l2.ipynb"] = files["02_l2.ipynb"].replace(b"dZ2 @ A1.T / m", b"dZ2 @ A1.T / m / 2")
    broken = LessonKey(Source("02_l2", files))
    assert not judge(broken.item(BACKWARD), broken.reference_program).passed


def test_a_hidden_case_is_never_quoted():
    suite = book("02_l2").item(COST)
    secret = suite.cases[suite.public + 1]["lambd"]
    leak = f"if lambd == {secret}: raise ValueError(lambd)\n    m = "
    found = verdict(COST, edited(COST, "m = ", leak))
    assert "ValueError" in found.diagnosis and str(secret) not in repr(found)


def test_a_leftover_placeholder_is_not_a_blank():
    found = verdict(
        COST, edited(COST, "    return cost", "    raise NotImplementedError()\n    return cost")
    )
    assert found.status == "failed" and "delete the line" in found.diagnosis
    assert (
        verdict(
            COST, book("02_l2").stub(COST).replace("raise NotImplementedError()", "pass")
        ).status
        == "not attempted"
    )


def test_the_statistical_tests_tell_near_rates_and_laws_apart():
    rng = np.random.default_rng(0)
    events = rng.random(200_000) < 0.8
    assert chance.fits_rate(events, 0.8) and not chance.fits_rate(events, 0.788)
    assert not chance.independent(events, events, 0.8, 0.8)
    assert chance.fits_distribution(rng.normal(size=20_000), chance.normal_cdf)
    assert not chance.fits_distribution(rng.uniform(-1.73, 1.73, 20_000), chance.normal_cdf)


def judged(lesson, name, change):
    key = book(next(one for one in LESSONS if one.startswith(lesson)))
    return judge(key.item(name), key.program(**{name: key.code_of(name, Mistake("", change))}))


@pytest.mark.parametrize(
    "lesson, name, change, said, unsaid",
    [
        ("03", "dropout_forward", {"< keep_prob": "< 0.95 * keep_prob"}, "keeps", "randn"),
        ("03", "dropout_forward", {"< keep_prob": "< 0.8"}, "hard-coded", "randn"),
        (
            "03",
            "dropout_forward",
            {"rng.random(A.shape) <": "np.random.randn(*A.shape) >"},
            "randn",
            "hard",
        ),
        (
            "03",
            "dropout_forward",
            {"rng.random(A.shape)": "np.random.rand(A.shape)"},
            "*A.shape",
            "hard",
        ),
        (
            "03",
            "dropout_forward",
            {"rng.random(A.shape)": "rng.randn(*A.shape)"},
            "standard_normal",
            "hard",
        ),
        ("02", "logistic_cost", {"W**2": "W^2"}, "not a power", "shape"),
        (
            "01",
            "split_data",
            {"[m_dev : m_dev + m_test]": "[-m_test:]", "[m_dev + m_test :]": "[m_dev:-m_test]"},
            "`m_test` is 0",
            "Y.shape",
        ),
        ("01", "shuffle_labels", "return rng.shuffle(Y.copy(), axis=1)", "in place", "is missing"),
        ("01", "error_rate", {"!=": "==", "100 * ": ""}, "fraction", "shape"),
        (
            "07",
            "rotate",
            {"np.radians(degrees)": "degrees", "(h - 1) / 2, (w - 1) / 2": "h / 2, w / 2"},
            "radians",
            "shape",
        ),
        ("08", "initialize_he", {"np.sqrt(2 / sizes[l - 1])": "2 / sizes[l]"}, "fan-out", "Xavier"),
        (
            "10",
            "batch_norm_predict",
            {"running_var + epsilon)": "running_var) + epsilon"},
            "after the division",
            "zero",
        ),
    ],
)
def test_a_named_cause_fits_the_code(lesson, name, change, said, unsaid):
    diagnosis = judged(lesson, name, change).diagnosis
    assert said in diagnosis and unsaid not in diagnosis


@pytest.mark.parametrize(
    "lesson, name, change, least, most",
    [
        ("01", "error_rate", "return 100 - network.accuracy(AL, Y)", 0, 0),
        ("08", "initialize_he", "parameters = network.new_network(sizes, rng.integers(999))", 0, 0),
        ("02", "deep_gradients", {" + lambd / m * parameters": " + 0 * parameters"}, 0, 0),
        ("02", "weight_decay_step", "updated = parameters", 0, 0),
        ("12", "fit_predict", "return data.mnist1d(train=5000)", 0, 0),
        (
            "12",
            "fit_predict",
            "MORE = data.mnist1d()\ndef fit_predict(*_, more=MORE):\n    return more",
            0,
            0,
        ),
        ("01", "split_data", {"rng.permutation(": "np.arange("}, 0, 0.5),
        ("12", "random_search", {"max(history": "(lambda h, key: h[-1])(history"}, 0, 0.5),
        ("10", "batch_norm_forward", {", keepdims=True": ""}, 0.5, 0.99),
        ("02", BACKWARD, {'"db3": db3': '"dB3": db3'}, 0.5, 0.99),
        ("04", "relative_error", {"size == 0": "False"}, 0.5, 0.99),
        ("11", "matmul_backward", {"A.T @ grad": "2 * A.T @ grad"}, 0.5, 0.99),
    ],
)
def test_the_general_rules_of_credit(lesson, name, change, least, most):
    found = judged(lesson, name, change)
    assert least <= found.credit <= most
    assert lesson != "12" or name != "fit_predict" or "arguments alone" in found.diagnosis


@pytest.mark.parametrize("lesson", GRADED)
def test_handing_an_argument_back_earns_nothing(lesson):
    key = book(lesson)
    for name in key.signatures.keys() & key.keys.keys():
        for position in range(min(len(key.signatures[name]), 2)):
            idle = Namespace({name: lambda *arguments, at=position, **_: arguments[at]})
            assert judge(key.item(name), idle).credit == 0, name


def test_the_name_of_an_error_carries_nothing_from_a_hidden_case():
    suite = book("02_l2").item(COST)
    secret = suite.cases[suite.public + 1]["lambd"]
    for leak in ("raise type(f'E{lambd}', (Exception,), {})", "return type(f'E{lambd}', (), {})()"):
        found = verdict(COST, edited(COST, "m = ", f"if lambd == {secret}: {leak}\n    m = "))
        assert not found.passed and str(secret) not in repr(found)
