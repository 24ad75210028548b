"""Cases, known mistakes and right alternatives for 01_overfitting."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from heldout import network
from heldout.judging import Case
from heldout_grader.authoring import Alternative, AnswerKey, Located, Mistake
from heldout_grader.authoring.cases import random_labels, two_more


def picture_cases(rng, reference):
    yield {"images": np.arange(12.0).reshape(2, 2, 3) + rng.integers(1, 4)}
    for shape in [(5, 3, 4), (3, 8, 8), (1, 4, 2), (7, 1, 5), (4, 6, 3)]:
        yield {"images": rng.integers(0, 17, shape).astype(float)}


def error_cases(rng, reference):
    for n_y, m, wrong in [(2, 3, 1), (3, 7, 2), (10, 13, 9), (4, 1, 1), (5, 9, 0), (6, 11, 4)]:
        Y = random_labels(rng, n_y, m)
        predicted = Y.argmax(axis=0)
        predicted[rng.permutation(m)[:wrong]] += rng.integers(1, n_y, wrong)
        # The winner is often below one half, which a threshold would miss.
        Z = rng.uniform(0, 0.5, (n_y, m)) + np.eye(n_y)[:, predicted % n_y] * rng.uniform(0.6, 2, m)
        yield {"AL": network.softmax(Z), "Y": Y}
    tied = np.array([[0.4, 0.2, 0.1, 0.4], [0.4, 0.4, 0.2, 0.2], [0.2, 0.4, 0.7, 0.4]])
    yield {"AL": tied, "Y": np.eye(3)[:, [0, 1, 2, 2]]}


def seed_from(rng):
    return int(rng.integers(2**31))


def split_cases(rng, reference):
    for n_x, n_y, m, m_dev, m_test in [
        (3, 2, 16, 4, 7),
        (2, 4, 64, 21, 12),
        (5, 1, 13, 6, 0),
        (4, 3, 11, 0, 5),
        (1, 5, 9, 1, 2),
        (2, 3, 4, 1, 1),  # so small that a shuffle which misses some orders shows
    ]:
        X = rng.normal(size=(n_x, m))
        X[0] = rng.permutation(m) + 0.5  # tells the judge which column is which
        Y = random_labels(rng, n_y, m)
        yield {"X": X, "Y": Y, "m_dev": m_dev, "m_test": m_test, "seed": seed_from(rng)}


def scaling_cases(rng, reference):
    for n_x, counts, constant in [
        (2, (4, 3, 1), None),
        (3, (9, 5, 7), None),
        (5, (12, 1, 4), None),
        (1, (6, 2, 3), None),
        (3, (8, 2, 5), 0.0),
        (4, (7, 6, 3), 4.0),
    ]:
        centre, spread = rng.uniform(-9, 9, (n_x, 1)), rng.permutation([0.3, 0.6, 2, 5, 11])[:n_x]
        sets = [centre + spread[:, None] * rng.normal(size=(n_x, m)) for m in counts]
        if constant is not None:
            row = rng.integers(n_x)
            sets[0][row] = constant  # a whole number, so every honest test for it agrees
            if constant:
                for X in sets:
                    X[row - 1] /= 200  # small, and not constant
        yield dict(zip(("X_train", "X_dev", "X_test"), sets)) | {"_constant": constant is not None}


def diagnosis_cases(rng, reference):
    """The shortfall and the gap are multiples of slack. All are exact in binary, so ties are too."""
    clear = [(0.25, 3), (3, 0.5), (1.25, 1.25), (0.75, 0.75), (0, 1.25), (1.25, 0), (4, 2), (0, 0)]
    edges = [(1, 2), (2, 1), (1, 1), (-2, 2.5), (3, -1.5)]
    for i, (shortfall, gap) in enumerate(clear + edges):
        slack = [2.0, 8.0, 1.0, 4.0, 0.5][i % 5]
        target = 2 * slack + int(rng.integers(1, 9))
        train_error = target + shortfall * slack
        errors = {"train_error": train_error, "dev_error": train_error + gap * slack}
        yield errors | {"target": target, "slack": slack, "_edge": i >= len(clear)}
    for shortfall, gap, slack in [
        (0, 0.25, 0.0),
        (2 + 2**-10, 2 - 2**-10, 2.0),
        (-1, 3 + 2**-10, 3.0),
    ]:
        target = int(rng.integers(2, 9))
        errors = {"train_error": target + shortfall, "dev_error": target + shortfall + gap}
        yield errors | {"target": target, "slack": slack, "_edge": True}


def curve_cases(rng, reference):
    for n_x, n_y, m, m_dev, sizes in [
        (2, 3, 31, 23, [7, 15, 31]),
        (4, 2, 40, 29, [5, 11, 19, 37]),
        (3, 4, 35, 17, [26]),
        (5, 3, 44, 37, [33, 9, 21]),
        (2, 5, 38, 41, [13, 27, 13]),
    ]:
        means = rng.normal(0, 0.6, (n_x, n_y))
        Y_train, Y_dev = random_labels(rng, n_y, m), random_labels(rng, n_y, m_dev)
        X_train, X_dev = (means @ Y + rng.normal(size=(n_x, Y.shape[1])) for Y in (Y_train, Y_dev))
        yield {
            "X_train": X_train,
            "Y_train": Y_train,
            "X_dev": X_dev,
            "Y_dev": Y_dev,
            "sizes": sizes,
        }


def label_cases(rng, reference):
    """Sorted by class, so that a shuffle that keeps neighbours together shows.

    The last case is so small that a shuffle which misses some orders shows too.
    """
    for counts in [(3, 2, 2), (8, 7), (4, 1, 3, 2), (14, 17, 15, 18), (2, 3, 0, 1, 3), (1, 2)]:
        classes = np.repeat(range(len(counts)), counts)
        yield {"Y": np.eye(len(counts))[:, classes], "seed": seed_from(rng)}


def group_cases(rng: np.random.Generator, reference: Any) -> Iterator[Case]:
    """Group numbers have gaps, and are scattered. Equal sizes let a count land exactly on m_dev."""
    settings: list[tuple[Any, int]] = [
        ([2, 5, 3, 4, 2, 3, 4], 8),
        ([3] * 8, 9),
        ([1] * 7, 3),
        ([4] * 5, 1),
        (rng.integers(2, 5, 64), 64),
    ]
    for sizes, m_dev in settings:
        numbers = rng.permutation(900)[: len(sizes)]
        groups = rng.permutation(np.repeat(numbers, sizes))
        yield {"groups": groups, "m_dev": m_dev, "seed": seed_from(rng)}


FLAT = "images.reshape(m, -1).T"
to_columns = AnswerKey(
    "to_columns",
    cases=picture_cases,
    mistakes=[
        Mistake(
            "The shape is right, but each column mixes pixels of different pictures: `reshape` "
            "fills its result row by row. Give each picture a row first, and then transpose.",
            "return images.reshape(-1, len(images))",
        ),
        Mistake(
            "Each picture is read column by column. We read it row by row, so flatten before you "
            "transpose.",
            {FLAT: "images.T.reshape(-1, m)"},
        ),
        Located("hard-coded", {"(m, -1)": "(m, 64)"}),
    ],
    alternatives=[
        Alternative("stacked", "return np.column_stack([picture.ravel() for picture in images])"),
        Alternative("axes moved", "return np.moveaxis(images, 0, -1).reshape(-1, len(images))"),
    ],
)

WRONG = "np.argmax(AL, axis=0) != np.argmax(Y, axis=0)"
error_rate = AnswerKey(
    "error_rate",
    cases=error_cases,
    mistakes=[
        Mistake("This is the accuracy. Count the predictions that are wrong.", {"!=": "=="}),
        Mistake("This is a fraction. We give error rates in percent.", {"100 * ": ""}),
        Mistake(
            "This is the number of wrong predictions. Divide by m, and multiply by 100.",
            {"100 * np.mean": "np.sum"},
        ),
        Mistake(
            "`argmax` runs along the wrong axis. Each column is an example, so use `axis=0`.",
            {"axis=0": "axis=1"},
        ),
        Mistake(
            "Single entries are compared with one half. Compare one class for each column.",
            {WRONG: "(AL > 0.5) != Y"},
        ),
        Mistake(
            "A prediction counts only above one half. The likeliest class wins, however low it is.",
            {WRONG: "np.sum(AL * Y, axis=0) <= 0.5"},
        ),
        Mistake(
            "A tie counts as right for every tied class. Only the first of them is the prediction.",
            {WRONG: "np.sum(AL * Y, axis=0) < AL.max(axis=0)"},
        ),
        *(
            Mistake(
                "The percentage is rounded. Return it unrounded.", {"100 * np.mean(wrong)": rounded}
            )
            for rounded in (
                "round(100 * np.mean(wrong))",
                "round(100 * np.mean(wrong), 1)",
                "round(100 * np.mean(wrong), 2)",
                "int(100 * np.mean(wrong))",
            )
        ),
        Mistake(
            "The count is divided by all the entries of Y. Divide by its columns, `Y.shape[1]`.",
            {"np.mean(wrong)": "np.sum(wrong) / Y.size"},
        ),
        Mistake(
            "A tie goes to the last of the tied classes. The first is the prediction.",
            {"np.argmax(AL, axis=0)": "len(AL) - 1 - np.argmax(AL[::-1], axis=0)"},
        ),
    ],
    alternatives=[
        Alternative(
            "a loop",
            """
            misses = 0
            for column, label in zip(AL.T.tolist(), Y.T):
                misses += int(label[column.index(max(column))] == 0)
            return misses / Y.shape[1] * 100
            """,
        ),
    ],
)

CYCLIC = """order = np.arange(Y.shape[1])
    for i in range(len(order) - 1, 0, -1):
        j = rng.integers(i)
        order[[i, j]] = order[[j, i]]"""
ORDER = "rng.permutation(X.shape[1])"
RETURNED = "X[:, rest], Y[:, rest], X[:, dev], Y[:, dev], X[:, test], Y[:, test]"
split_data = AnswerKey(
    "split_data",
    cases=split_cases,
    hidden_cases=two_more(split_cases),
    mistakes=[
        Located("Shuffle before you cut", {ORDER: "np.arange(X.shape[1])"}),
        Located("Do not set a seed", {ORDER: f"np.random.default_rng(0).{ORDER[4:]}"}),
        Located("Do not set a seed", {"default_rng(rng)": "default_rng(rng or 0)"}),
        Located("dealt twice", {ORDER: "rng.integers(X.shape[1], size=X.shape[1])"}),
        Located("dealt twice", {"order[m_dev : m_dev + m_test]": "order[:m_test]"}),
        Located("dealt twice", {"order[:m_dev]": f"{ORDER}[:m_dev]"}),
        Located("out of step", {"    dev = ": f"    Y = Y[:, {ORDER}]\n    dev = "}),
        Located(
            "out of step", {f"order = {ORDER}": f"X, order = X[:, {ORDER}], np.arange(Y.shape[1])"}
        ),
        Located("X_train should be", {"order[m_dev + m_test :]": "order"}),
        Located("X_train should be", {"X.shape[1]": "X.shape[0]"}),
        Located("X_test should be", {"m_dev : m_dev + m_test": "m_dev:m_test"}),
        Located(
            "X_test should be an array of shape (5, 0)",
            {
                "order[m_dev : m_dev + m_test]": "order[-m_test:]",
                "order[m_dev + m_test :]": "order[m_dev : len(order) - m_test]",
            },
        ),
        Located(
            "wrong order",
            {RETURNED: "X[:, rest], X[:, dev], X[:, test], Y[:, rest], Y[:, dev], Y[:, test]"},
        ),
        Located(
            "Move whole columns", {"    dev = ": "    X = rng.permuted(X, axis=1)\n    dev = "}
        ),
        Located("not fair", {ORDER: "np.roll(np.arange(X.shape[1]), 2 + rng.integers(3))"}),
        Located("not fair", {f"order = {ORDER}": CYCLIC}),
        Located(
            "in more than one set",
            {
                "order[:m_dev]": f"{ORDER}[:m_dev]",
                "order[m_dev + m_test :]": "np.setdiff1d(order, [*dev, *test])",
            },
        ),
    ],
    alternatives=[
        Alternative(
            "shuffled arrays, cut with the training set first",
            """
            order = np.argsort(np.random.rand(X.shape[1]))
            cuts = [X.shape[1] - m_dev - m_test, X.shape[1] - m_test]
            Xs, Ys = np.split(X[:, order], cuts, axis=1), np.split(Y[:, order], cuts, axis=1)
            return [array for pair in zip(Xs, Ys) for array in pair]
            """,
        ),
        Alternative(
            "a ticket for each example, which keeps the order within a set, and no rng",
            """
            def split_data(X, Y, m_dev, m_test):
                tickets = np.repeat([0, 1, 2], [X.shape[1] - m_dev - m_test, m_dev, m_test])
                np.random.shuffle(tickets)
                return tuple(A[:, tickets == k] for k in range(3) for A in (X, Y))
            """,
        ),
    ],
)

SCALED = "(X - mu) / sigma"
GUARD = "np.where(constant, 1, sigma)"
BY_SIGMA = {"where(constant": "where(sigma == 0"}
standardize = AnswerKey(
    "standardize",
    cases=scaling_cases,
    mistakes=[
        Mistake(
            "Each set is scaled by its own statistics. Use the training set's for all three.",
            """
            def scaled(X):
                sigma = X.std(axis=1, keepdims=True)
                return (X - X.mean(axis=1, keepdims=True)) / np.where(sigma == 0, 1, sigma)

            return scaled(X_train), scaled(X_dev), scaled(X_test)
            """,
        ),
        Mistake(
            "The statistics come from all three sets together, so held-out data leaks into "
            "training. Use the training set alone.",
            {"(X_train, axis": "(np.hstack([X_train, X_dev, X_test]), axis"} | BY_SIGMA,
        ),
        Mistake(
            "The statistics come from the test set. Use the training set's.",
            {"(X_train, axis": "(X_test, axis"} | BY_SIGMA,
        ),
        Mistake(
            "The dev and test sets come back unscaled. Apply the raw training set's mean and "
            "standard deviation to them too.",
            {f"{SCALED} for": f"{SCALED} if X is X_train else X for"},
        ),
        Mistake(
            "One mean and one standard deviation serve all features. Each row needs its own: "
            "pass `axis=1`.",
            {"axis=1, ": ""},
        ),
        Mistake(
            "The standard deviation divides by m - 1, which is the convention of pandas and "
            "PyTorch. Ours divides by m, as `np.std` does by default.",
            {"np.std(X_train,": "np.std(X_train, ddof=1,"},
        ),
        Mistake(
            "A feature that never varies in training is divided by 0. Use 1 as its deviation.",
            {GUARD: "sigma"},
        ),
        *(
            Mistake(
                "A tiny number stands in for a deviation of 0. Some sources do that, but it makes the "
                "feature huge if it varies in a held-out set. Our convention is to divide by 1.",
                {GUARD: guard},
            )
            for guard in (
                "sigma + 1e-8",
                "np.maximum(sigma, 1e-8)",
                "sigma + 1e-12",
                "sigma + 1e-5",
            )
        ),
        Mistake(
            "A feature that never varies in training is set to 0 in every set. Only shift it.",
            {GUARD: "np.where(sigma == 0, np.inf, sigma)"},
        ),
        Mistake(
            "Every deviation below 1 is raised to 1. Replace only those that are 0.",
            {GUARD: "np.maximum(sigma, 1)"},
        ),
        Mistake(
            "A feature that never varies in training is left as it is. It should still be shifted.",
            {SCALED: "(X - mu * ~constant) / sigma"},
        ),
        Mistake(
            "1 is added to every deviation. It replaces only those that are 0.",
            {GUARD: "sigma + 1"},
        ),
        Mistake(
            "Each set is centred on its own mean. Use the training set's mean for all three.",
            {SCALED: "(X - X.mean(axis=1, keepdims=True)) / sigma"},
        ),
        Mistake(
            "The dev set helps to set the statistics, so it leaks into training. Use the training set alone.",
            {"(X_train, axis": "(np.hstack([X_train, X_dev]), axis"} | BY_SIGMA,
        ),
        Mistake(
            "This scales by the smallest and largest values. Use the mean and the standard deviation.",
            {"np.mean(": "np.min(", "np.std(": "np.ptp("},
        ),
    ],
    alternatives=[
        Alternative(
            "a feature at a time",
            """
            results = [X.copy() for X in (X_train, X_dev, X_test)]
            for j, row in enumerate(X_train):
                mean = sum(row) / len(row)
                deviation = (sum((row - mean) ** 2) / len(row)) ** 0.5 or 1
                for X in results:
                    X[j] = (X[j] - mean) / deviation
            return results
            """,
        ),
        Alternative("a threshold for zero", {"where(constant": "where(sigma < 1e-8"}),
        Alternative("an exact test for zero", {"where(constant": "where(sigma == 0"}),
    ],
)

SHORTFALL, GAP = "train_error - target", "dev_error - train_error"
diagnose = AnswerKey(
    "diagnose",
    cases=diagnosis_cases,
    mistakes=[
        Mistake(
            "The two names are swapped. A training error far above the target is underfitting.",
            {"underfits = ": "first = ", "overfits = ": "underfits = ", "first = ": "overfits = "},
        ),
        Mistake(
            "The gap is measured from the target. Measure it from the training error.",
            {GAP: "dev_error - target"},
        ),
        Mistake(
            "The gap is subtracted the wrong way round. These are errors, so overfitting makes "
            "the dev number the larger.",
            {GAP: "train_error - dev_error"},
        ),
        Mistake(
            "A training error far below the target counts as underfitting. Keep the sign.",
            {SHORTFALL: f"abs({SHORTFALL})"},
        ),
        Mistake(
            "A dev error far below the training error counts as overfitting. Keep the sign.",
            {GAP: f"abs({GAP})"},
        ),
        Mistake(
            "Negative differences count too. Keep their signs: drop `abs`.",
            {SHORTFALL: f"abs({SHORTFALL})", GAP: f"abs({GAP})"},
        ),
        Mistake(
            'It never says "both": underfitting is returned first. Test for the two together '
            "before either alone.",
            {'return "both"': 'return "underfitting"'},
        ),
        Mistake(
            'It never says "both": overfitting is returned first. Test for the two together '
            "before either alone.",
            {'return "both"': 'return "overfitting"'},
        ),
        *(
            Mistake(
                "The differences are rounded, so one just above `slack` does not count. Do not round.",
                {SHORTFALL: f"round({SHORTFALL}, {digits})", GAP: f"round({GAP}, {digits})"},
            )
            for digits in (0, 2)
        ),
    ],
    alternatives=[
        Alternative(
            "a table",
            """
            table = [["neither", "overfitting"], ["underfitting", "both"]]
            return table[int(train_error > target + slack)][int(dev_error > train_error + slack)]
            """,
        )
    ],
)

ON_TRAIN, ON_DEV = "probabilities(X, parameters), Y)", "probabilities(X_dev, parameters), Y_dev)"
learning_curve = AnswerKey(
    "learning_curve",
    cases=curve_cases,
    mistakes=[
        Mistake(
            "The training error is measured on the whole training set, which includes examples "
            "that this network never saw. Use the same m that it was fitted to.",
            {ON_TRAIN: "probabilities(X_train, parameters), Y_train)"},
        ),
        Mistake(
            "The dev set is cut to m examples too. Score every network on all of it.",
            {ON_DEV: "probabilities(X_dev[:, :m], parameters), Y_dev[:, :m])"},
        ),
        Mistake(
            "Every network is fitted to the whole training set. Pass `fit` the first m examples.",
            {"fit(X, Y)": "fit(X_train, Y_train)"},
        ),
        Mistake(
            "The size is never used: each point comes from the whole training set.",
            {"[:, :m]": ""},
        ),
        Mistake(
            "The dev error comes from a network fitted to the dev set. Score the one that was "
            "fitted to the m training examples.",
            {ON_DEV: "probabilities(X_dev, fit(X_dev, Y_dev)), Y_dev)"},
        ),
        Mistake("It takes the last m examples. Take the first m.", {"[:, :m]": "[:, -m:]"}),
        Mistake("It takes m + 1 examples. `:m` already gives m.", {"[:, :m]": "[:, : m + 1]"}),
        Mistake(
            "The two lists are swapped. Return the training errors first.",
            {"return train_errors, dev_errors": "return dev_errors, train_errors"},
        ),
        Mistake(
            "These are accuracies. Return error rates.", {"(error_rate(": "(100 - error_rate("}
        ),
        Mistake(
            "These are fractions. Return percentages.", {"(error_rate(": "(0.01 * error_rate("}
        ),
        Mistake("The sizes are sorted. Keep the order given.", {"in sizes": "in sorted(sizes)"}),
        Mistake(
            "The training set is overwritten by its slice, so it can never grow again. Give the slices names of their own.",
            {"X, Y = X_train[": "X, Y = X_train, Y_train = X_train["},
        ),
        Mistake("It takes m - 1 examples. `:m` gives exactly m.", {"[:, :m]": "[:, : m - 1]"}),
        Mistake(
            "One network, fitted to the first size, serves them all. Call `fit` for each size.",
            {"fit(X, Y)": "fit(X_train[:, : sizes[0]], Y_train[:, : sizes[0]])"},
        ),
    ],
    alternatives=[
        Alternative(
            "one array, and the supplied accuracy",
            """
            errors = np.zeros((2, len(sizes)))
            for i, size in enumerate(sizes):
                seen = X_train.T[:size].T, Y_train.T[:size].T
                fitted = fit(*seen)
                for row, (X, Y) in enumerate([seen, (X_dev, Y_dev)]):
                    errors[row, i] = 100 - network.accuracy(network.forward(X, fitted)[0], Y)
            return errors
            """,
        )
    ],
)

shuffle_labels = AnswerKey(
    "shuffle_labels",
    cases=label_cases,
    hidden_cases=two_more(label_cases),
    mistakes=[
        Located("only renames the classes", "return rng.permutation(Y)"),
        Located("no longer one-hot", "return rng.permuted(Y, axis=1)"),
        Located("with replacement", "return Y[:, rng.integers(Y.shape[1], size=Y.shape[1])]"),
        Located("drawn afresh", "return np.eye(len(Y))[:, rng.integers(len(Y), size=Y.shape[1])]"),
        Located("nothing is shuffled", {"Y[:, order]": "Y.copy()"}),
        Located("Do not set a seed", {"default_rng(rng)": "default_rng(0)"}),
        Located("should be an array of shape (3, 7)", {"shape[1]": "shape[0]"}),
        Located("move together", "return np.roll(Y, rng.integers(Y.shape[1]), axis=1)"),
        Located("never stays", {"order = rng.permutation(Y.shape[1])": CYCLIC}),
    ],
    alternatives=[
        Alternative("along an axis", "return rng.permutation(Y, axis=1)"),
        Alternative(
            "class numbers, shuffled by np.random",
            """
            classes = Y.argmax(axis=0)
            np.random.shuffle(classes)
            return np.arange(len(Y))[:, None] == classes
            """,
        ),
    ],
)

SHUFFLED = "rng.permutation(np.unique(groups))"
hold_out_groups = AnswerKey(
    "hold_out_groups",
    cases=group_cases,
    hidden_cases=two_more(group_cases),
    mistakes=[
        Located("on both sides", "return rng.permutation(len(groups)) < m_dev"),
        Located("larger than it need be", f"return np.isin(groups, {SHUFFLED}[: m_dev // 2 + 2])"),
        Located("larger than it need be", {">= m_dev": "> m_dev"}),
        Located("fewer than `m_dev`", {SHUFFLED: "rng.permutation(len(np.unique(groups)))"}),
        Located("the same groups", {SHUFFLED: "np.unique(groups)"}),
        Located("should hold booleans", {"dtype=bool": "dtype=int"}),
    ],
    alternatives=[
        Alternative("the groups of examples drawn at random", {"np.unique(groups)": "groups"}),
        Alternative(
            "a running total",
            """
            numbers, sizes = np.unique(groups, return_counts=True)
            order = np.random.permutation(len(numbers))
            needed = np.searchsorted(np.cumsum(sizes[order]), m_dev) + 1
            return np.isin(groups, numbers[order[:needed]])
            """,
        ),
    ],
)
