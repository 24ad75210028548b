"""Cases, known mistakes and right alternatives for 03_dropout."""

import numpy as np

from heldout import network
from heldout_grader.authoring import Alternative, AnswerKey, Located, Mistake
from heldout_grader.authoring.cases import (
    clear_of_kinks,
    distinct_sizes,
    random_labels,
    random_parameters,
    slopes,
    two_more,
)

# At 0.27 the flipped, normal, squared and usual hard-coded rates all lie far apart.
TELLING_RATE = 0.27


def draws(rng, repeats):
    return {"seed": int(rng.integers(2**31)), "repeats": repeats}


def layer_cases(rng, reference):
    for shape, keep_prob, repeats in [
        ((37, 41), TELLING_RATE, 16),
        ((29, 43), round(rng.uniform(0.8, 0.95), 3), 4),
        ((3, 5), 1.0, 0),
        ((9, 1), 0.5, 0),
    ]:
        A = rng.normal(size=shape).round(1)  # with negatives and zeros, as an input layer has
        yield {"A": A, "keep_prob": keep_prob, **draws(rng, repeats)}


def layer_backward_cases(rng, reference):
    for keep_prob, dtype in zip([0.8, *rng.uniform(0.2, 0.9, 3).round(2), 1.0], "?di??"):
        shape = [size + 1 for size in distinct_sizes(rng, 2)]
        D = reference.dropout_forward(np.ones(shape), keep_prob, rng)[1].astype(dtype)
        yield {"dA_dropped": rng.normal(size=shape), "D": D, "keep_prob": float(keep_prob)}


def forward_cases(rng, reference):
    for sizes, m, keep_prob, repeats in [
        ([3, 23, 21, 1], 50, TELLING_RATE, 3),
        ([2, 21, 21, 1], 49, round(rng.uniform(0.8, 0.95), 3), 1),
        ([*distinct_sizes(rng, 3), 1], 7, 1.0, 0),
        ([*distinct_sizes(rng, 3), 1], 1, 0.6, 0),
    ]:
        X, parameters = rng.normal(size=(sizes[0], m)), random_parameters(rng, sizes)
        yield {"X": X, "parameters": parameters, "keep_prob": keep_prob, **draws(rng, repeats)}


def deep_forward_cases(rng, reference):
    for sizes, m, keep_probs, repeats in [
        ([17, 19, 18, 3], 60, [TELLING_RATE, 0.9, round(rng.uniform(0.45, 0.55), 2)], 2),
        ([*distinct_sizes(rng, 4), 1], 8, [1.0, 0.8, 0.6, 0.7], 0),
        ([*distinct_sizes(rng, 1), 2], 6, [0.75], 0),
        ([*distinct_sizes(rng, 2), 1], 1, [1.0, 1.0], 0),
    ]:
        X, parameters = rng.normal(size=(sizes[0], m)), random_parameters(rng, sizes)
        yield {"X": X, "parameters": parameters, "keep_probs": keep_probs, **draws(rng, repeats)}


def masked_problem(rng, reference, sizes, m, keep_probs):
    """A real forward pass in which no ReLU is near its kink, and gradient reaches every layer."""
    while True:
        X, parameters = rng.normal(size=(sizes[0], m)), random_parameters(rng, sizes)
        Y, seed = random_labels(rng, sizes[-1], m), int(rng.integers(2**31))
        cache = reference.deep_forward(X, parameters, keep_probs, seed)[1]
        hidden = [cache[f"Z{l}"] for l in range(1, len(keep_probs))]
        gradients = reference.deep_backward(Y, parameters, cache, keep_probs)
        if clear_of_kinks(hidden) and gradients["dW1"].any():
            facts = {"_X": X, "_parameters": parameters, "_keep_probs": keep_probs, "_seed": seed}
            return Y, cache, facts


def backward_cases(rng, reference):
    order = ("Z1", "D1", "A1", "W1", "b1", "Z2", "D2", "A2", "W2", "b2", "Z3", "A3", "W3", "b3")
    rates = [0.8, *rng.uniform([0.3, 0.55, 0.6], [0.45, 0.7, 0.9]).round(2).tolist(), 1.0, 1.0]
    for i, (m, keep_prob) in enumerate(zip([7, 11, 9, 1, 8, 10], rates)):
        # One case has equal hidden layers: only there can swapped masks run without an error.
        sizes = [3, 5, 5, 1] if i == 2 else [*distinct_sizes(rng, 3), 1]
        Y, cache, facts = masked_problem(rng, reference, sizes, m, [1.0, keep_prob, keep_prob])
        cache |= facts["_parameters"] | {D: cache[D].astype("?di"[i % 3]) for D in ("D1", "D2")}
        cached = tuple(cache[name] for name in order)
        yield {"X": facts["_X"], "Y": Y, "cache": cached, "keep_prob": keep_prob, **facts}


def deep_backward_cases(rng, reference):
    for L, n_y, m, drop in [(3, 1, 8, 1), (2, 3, 9, 1), (4, 2, 10, 1), (1, 1, 1, 1), (3, 2, 11, 0)]:
        keep_probs = rng.permutation([0.55, 0.65, 0.75, 0.9])[:L].tolist() if drop else [1.0] * L
        sizes = [*distinct_sizes(rng, L), n_y]
        Y, cache, facts = masked_problem(rng, reference, sizes, m, keep_probs)
        parameters = facts["_parameters"]
        yield {"Y": Y, "parameters": parameters, "cache": cache, "keep_probs": keep_probs, **facts}


def predict_cases(rng, reference):
    for case in deep_backward_cases(rng, reference):
        yield {"X": case["_X"], "parameters": case["parameters"], "keep_probs": case["keep_probs"]}
    parameters = random_parameters(rng, [1, *[3] * 10, 2])  # more layers than inputs, and past ten
    yield {"X": rng.normal(size=(1, 4)), "parameters": parameters, "keep_probs": [0.9] * 11}


def frozen_mask_slopes(reference, Y, _X, _parameters, _keep_probs, _seed, **_):
    """The same seed draws the same masks, so the cost is a plain function of the parameters."""
    forward, rng = reference.deep_forward, np.random.default_rng(_seed)
    start = rng.bit_generator.state

    def cost(parameters):
        rng.bit_generator.state = start
        return network.compute_cost(forward(_X, parameters, _keep_probs, rng)[0], Y)

    return slopes(cost, _parameters)


DRAW, SCALE = "rng.random(A.shape) < keep_prob", "A * D / keep_prob"
MASK_FAULTS = [
    ("`randn`", DRAW, "rng.standard_normal(A.shape) < keep_prob"),
    ("comparison is flipped", DRAW, "rng.random(A.shape) > keep_prob"),
    ("Do not set a seed", DRAW, "np.random.default_rng(1).random(A.shape) < keep_prob"),
    ("one mask for all examples", DRAW, "rng.random((len(A), 1)) < keep_prob"),
    (
        "Each example needs its own",
        DRAW,
        "np.tile(rng.random((len(A), 1)) < keep_prob, A.shape[1])",
    ),
    ("hard-coded", DRAW, "rng.random(A.shape) < 0.5"),
    ("exact number", DRAW, "rng.permutation(A.size).reshape(A.shape) < keep_prob * A.size"),
    ("not rescaled", SCALE, "A * D"),
    ("divided by the drop rate", SCALE, "A * D / max(1 - keep_prob, 1e-9)"),
    ("multiplied by keep_prob", SCALE, "A * D * keep_prob"),
    ("raw random draws", "return A_dropped, D", "return A_dropped, rng.random(A.shape)"),
]
FAIR_DRAWS = [
    "rng.random(A.shape) >= 1 - keep_prob",
    "rng.binomial(1, keep_prob, A.shape)",
    "rng.choice([0.0, 1.0], A.shape, p=[1 - keep_prob, keep_prob])",
    "(rng.random(A.shape[::-1]) < keep_prob).T",
    "(np.random.rand(*A.shape) < keep_prob).astype(int)",
    "np.random.default_rng().uniform(size=A.shape) < keep_prob",
]


def own_dropout(old, new):
    """An edit that gives a forward pass its own one-layer dropout, with `old` changed to `new`."""
    helper = f"def drop(A, keep_prob, rng):\n    D = {DRAW}\n    A_dropped = {SCALE}\n"
    helper = f"{helper}    return A_dropped, D\n".replace(old, new)
    return {"dropout_forward(": "drop(", "def ": f"{helper}\n\ndef "}


def backward_mistakes(through):
    """`through(text)` rewrites each step through dropout, from {dA}, {D} and {k}."""
    return [
        Mistake("The gradient is masked, but not divided by keep_prob.", through("{dA} * {D}")),
        Mistake("The gradient is rescaled, but the mask is not applied.", through("{dA} / {k}")),
        Mistake("The gradient skips dropout: no mask, and no rescaling.", through("{dA}")),
        Mistake(
            "The gradient is multiplied by keep_prob. Divide, as the forward pass did.",
            through("{dA} * {D} * {k}"),
        ),
        Mistake(
            "The gradient is divided by the drop rate, 1 - keep_prob. Divide by keep_prob.",
            through("{dA} * {D} / (1 - {k})"),
        ),
        Mistake("The gradient is divided by keep_prob twice.", through("{dA} * {D} / {k} ** 2")),
        Mistake(
            "The mask is inverted: the gradient should reach the units that were kept.",
            through("{dA} * (1 - {D}) / {k}"),
        ),
        Located("fresh mask", through("{dA} * (np.random.rand(*{D}.shape) < {k}) / {k}")),
    ]


def through_three(text):
    steps = [("W3.T @ dZ3", "D2"), ("W2.T @ dZ2", "D1")]
    return {
        f"dropout_backward({dA}, {D}, keep_prob)": text.format(dA=f"({dA})", D=D, k="keep_prob")
        for dA, D in steps
    }


def through_deep(text):
    D, k = 'cache[f"D{l - 1}"]', "keep_probs[l - 1]"
    return {f"dropout_backward(dA, {D}, {k})": text.format(dA="dA", D=D, k=k)}


NO_GATE = "ReLU's gate [Z > 0] is missing from dZ. The mask does not replace it."

dropout_forward = AnswerKey(
    "dropout_forward",
    cases=layer_cases,
    hidden_cases=two_more(layer_cases),
    mistakes=[
        *(Located(message, {old: new}) for message, old, new in MASK_FAULTS),
    ],
    alternatives=[Alternative(draw, {DRAW: draw}) for draw in FAIR_DRAWS],
)
dropout_backward = AnswerKey(
    "dropout_backward",
    cases=layer_backward_cases,
    mistakes=backward_mistakes(
        lambda text: {
            "dA_dropped * D / keep_prob": text.format(dA="dA_dropped", D="D", k="keep_prob")
        }
    ),
    alternatives=[Alternative("np.where", "return np.where(D, dA_dropped / keep_prob, 0)")],
)
forward_propagation_with_dropout = AnswerKey(
    "forward_propagation_with_dropout",
    cases=forward_cases,
    hidden_cases=two_more(forward_cases),
    mistakes=[
        *(Located(message, own_dropout(old, new)) for message, old, new in MASK_FAULTS),
        Located(
            "applied to the output", {"sigmoid(Z3)": "dropout_forward(sigmoid(Z3), keep_prob)[0]"}
        ),
        Located("as it was before dropout", {"(Z1, D1, A1,": "(Z1, D1, relu(Z1),"}),
        Located("activations before dropout", {"W2 @ A1": "W2 @ relu(Z1)"}),
        Located("Do not set a seed", {"default_rng(rng)": "default_rng(rng or 0)"}),
        Located("in this order", {"Z1, D1, A1, W1": "Z1, A1, W1"}),
    ],
    alternatives=[
        *(Alternative(draw, own_dropout(DRAW, draw)) for draw in FAIR_DRAWS),
        Alternative(
            "no rng, and both masks drawn first",
            """
            def forward_propagation_with_dropout(X, parameters, keep_prob=0.5):
                W1, W2, W3 = parameters["W1"], parameters["W2"], parameters["W3"]
                b1, b2, b3 = parameters["b1"], parameters["b2"], parameters["b3"]
                D2 = np.random.rand(len(W2), X.shape[1]) < keep_prob
                D1 = np.random.rand(len(W1), X.shape[1]) < keep_prob
                Z1 = np.dot(W1, X) + b1
                A1 = relu(Z1) / keep_prob * D1
                Z2 = np.dot(W2, A1) + b2
                A2 = relu(Z2) / keep_prob * D2
                Z3 = np.dot(W3, A2) + b3
                A3 = sigmoid(Z3)
                return A3, (Z1, D1, A1, W1, b1, Z2, D2, A2, W2, b2, Z3, A3, W3, b3)
            """,
        ),
    ],
)
backward_propagation_with_dropout = AnswerKey(
    "backward_propagation_with_dropout",
    cases=backward_cases,
    numeric=frozen_mask_slopes,
    mistakes=[
        *backward_mistakes(through_three),
        Mistake(
            "The masks are swapped: D2 belongs to layer 2, and D1 to layer 1.",
            {"dZ3, D2": "dZ3, D1", "dZ2, D1": "dZ2, D2"},
        ),
        Mistake(NO_GATE, {" * (Z2 > 0)": "", " * (Z1 > 0)": ""}),
        Mistake(
            "dW uses activations without dropout. Use the cached A, which the next layer saw.",
            {"A2.T": "relu(Z2).T", "A1.T": "relu(Z1).T"},
        ),
        Mistake(
            "The cached activations are rescaled again for dW. They are already masked and scaled.",
            {"A2.T": "A2.T / keep_prob", "A1.T": "A1.T / keep_prob"},
        ),
        Mistake(
            "dZ is multiplied by ReLU's value. It needs ReLU's slope, which is 0 or 1.",
            {"(Z2 > 0)": "relu(Z2)", "(Z1 > 0)": "relu(Z1)"},
        ),
        *(
            Mistake(
                f"Layer {l}'s step back skips dropout. Both hidden layers need it.",
                {f"D{l}, keep_prob": "1, 1"},
            )
            for l in (1, 2)
        ),
    ],
    alternatives=[
        Alternative(
            "no mask, since the gate from the dropped A includes it",
            through_three("{dA} / {k}") | {"(Z2 > 0)": "(A2 > 0)", "(Z1 > 0)": "(A1 > 0)"},
        ),
        Alternative(
            "1/m folded into the last dZ",
            {"A3 - Y": "(A3 - Y) / m", ".T / m": ".T", "True) / m": "True)"},
        ),
    ],
)
deep_forward = AnswerKey(
    "deep_forward",
    cases=deep_forward_cases,
    hidden_cases=two_more(deep_forward_cases),
    mistakes=[
        *(Located(message, own_dropout(old, new)) for message, old, new in MASK_FAULTS),
        Located("D1 keeps", {"keep_probs[l], rng": "keep_probs[0], rng"}),
        Located("not the output activation", {"output_activation(Z)": "sigmoid(Z)"}),
        Located("no key `A3`", {'AL = cache[f"A{L}"]': "AL"}),
    ],
    alternatives=[
        Alternative(
            "the input handled before the loop",
            """
            D = rng.binomial(1, keep_probs[0], X.shape)
            AL = X * D / keep_probs[0]
            cache = {"A0": AL, "D0": D}
            for l in range(1, len(keep_probs) + 1):
                Z = cache[f"Z{l}"] = parameters[f"W{l}"].dot(AL) + parameters[f"b{l}"]
                if l == len(keep_probs):
                    AL = output_activation(Z)
                else:
                    AL, cache[f"D{l}"] = dropout_forward(relu(Z), keep_probs[l])
                cache[f"A{l}"] = AL
            """,
        )
    ],
)
deep_backward = AnswerKey(
    "deep_backward",
    cases=deep_backward_cases,
    numeric=frozen_mask_slopes,
    mistakes=[
        *backward_mistakes(through_deep),
        Mistake(
            "The rate comes from the layer below: the mask Dl goes with keep_probs[l].",
            {"keep_probs[l - 1]": "keep_probs[l - 2]"},
        ),
        Mistake(NO_GATE, {' * (cache[f"Z{l - 1}"] > 0)': ""}),
        Mistake(
            "`m` counts every entry of Y. Only its columns are examples.", {"Y.shape[1]": "Y.size"}
        ),
    ],
    alternatives=[
        Alternative(
            "the gate from the dropped A",
            through_deep("{dA} / {k}") | {'f"Z{l - 1}"': 'f"A{l - 1}"'},
        )
    ],
)
predict = AnswerKey(
    "predict",
    cases=predict_cases,
    mistakes=[
        Located("still on at prediction", {"[1.0] * len(keep_probs)": "keep_probs"}),
        *(
            Mistake(
                f"The activations are {how} by keep_prob. Inverted dropout did its scaling in "
                "training, so prediction needs none.",
                f"""
                scaled = dict(parameters)
                for l, keep_prob in enumerate(keep_probs, 1):
                    scaled["W" + str(l)] = parameters["W" + str(l)] {operator} keep_prob
                return network.probabilities(X, scaled)
                """,
            )
            for how, operator in [("multiplied", "*"), ("divided", "/")]
        ),
        Mistake("It returns classes. Return the probabilities.", {"[0]": "[0] > 0.5"}),
    ],
    alternatives=[
        Alternative("the plain forward pass", "return network.forward(X, parameters)[0]")
    ],
)
