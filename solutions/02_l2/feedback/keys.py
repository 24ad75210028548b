"""Cases, known mistakes and right alternatives for 02_l2."""

from heldout import network
from heldout_grader.authoring import Alternative, AnswerKey, Located, Mistake
from heldout_grader.authoring.cases import distinct_sizes, random_problem, slopes


def problems(rng, depths, outputs=(1,) * 7):
    """X, Y, parameters and lambd. The last cases have one example, and no penalty."""
    lambds = [
        0.7,
        *rng.uniform([0.05, 1.5, 0.2, 8, 2], [0.2, 5, 0.9, 30, 6]).round(2).tolist(),
        0.0,
    ]
    counts = [*rng.permutation([9, 10, 11, 13, 14]).tolist(), 1, 12]
    for depth, n_y, m, lambd in zip(depths, outputs, counts, lambds, strict=True):
        yield *random_problem(rng, [*distinct_sizes(rng, depth), n_y], m), lambd


def logistic_cases(rng, reference):
    for X, Y, parameters, lambd in problems(rng, [1] * 7):
        yield {"X": X, "Y": Y, "W": parameters["W1"], "b": parameters["b1"], "lambd": lambd}


def cost_cases(rng, reference):
    for X, Y, parameters, lambd in problems(rng, [3] * 7):
        A3 = reference.forward_propagation(X, parameters)[0]
        yield {"A3": A3, "Y": Y, "parameters": parameters, "lambd": lambd}


def backward_cases(rng, reference):
    for X, Y, parameters, lambd in problems(rng, [3] * 7):
        cache = reference.forward_propagation(X, parameters)[1]
        yield {"X": X, "Y": Y, "cache": cache, "lambd": lambd, "_parameters": parameters}


def deep_cases(rng, reference):
    for X, Y, parameters, lambd in problems(rng, (3, 2, 4, 1, 3, 5, 2), (1, 3, 1, 2, 4, 1, 3)):
        yield {"X": X, "Y": Y, "parameters": parameters, "lambd": lambd}
    # W1 is shaped like a bias, and "W10" and "W11" defeat sorting and parsing by one digit.
    X, Y, parameters = random_problem(rng, [1, *[3] * 10, 1], 4)
    yield {"X": X, "Y": Y, "parameters": parameters, "lambd": 0.4}


def decay_cases(rng, reference):
    for case in deep_cases(rng, reference):
        X, Y, parameters, lambd = case.values()
        gradients = network.backward(Y, parameters, network.forward(X, parameters)[1])
        alpha = round(rng.uniform(0.02, 0.3), 3)
        step = {"alpha": alpha, "lambd": lambd, "m": X.shape[1]}
        yield {"parameters": parameters, "gradients": gradients, **step}


def logistic_slopes(reference, X, Y, W, b, lambd):
    cost = reference.logistic_cost
    return tuple(slopes(lambda p: cost(X, Y, p["W"], p["b"], lambd), {"W": W, "b": b}).values())


def deep_slopes(reference, X, Y, parameters, lambd):
    cost = reference.deep_cost
    return slopes(lambda p: cost(X, Y, p, lambd), parameters)


def cost_mistakes(total, squared):
    """`total` is the reference's sum of squares; `squared(text)` rewrites each matrix's share."""
    factor = "lambd / (2 * m)"
    return [
        Mistake(
            "The penalty is multiplied by m: `lambd / 2 * m` means `(lambd / 2) * m`. Put `2 * m` "
            "in brackets.",
            {factor: "lambd / 2 * m"},
        ),
        Mistake("The penalty is twice too large: its 1/2 is missing.", {factor: "lambd / m"}),
        Mistake(
            "The penalty is not divided by m, or `m` comes from the wrong axis: it counts columns.",
            {factor: "lambd / 2"},
        ),
        Mistake("The penalty lacks its whole factor 1/(2m).", {factor: "lambd"}),
        Mistake("`lambd` is applied twice in the penalty.", {factor: f"lambd * {factor}"}),
        Mistake(
            "The penalty has the wrong sign: it must be added.", {f"+ {factor}": f"- {factor}"}
        ),
        Mistake("The penalty is missing: this is the cross-entropy alone.", {total: "0 * lambd"}),
        Mistake(
            "The cross-entropy is missing: this is the penalty alone.",
            {"compute_cost(": "0 * compute_cost("},
        ),
        Mistake(
            "The weights are summed and then squared. Square each entry first.",
            squared("np.sum({}) ** 2"),
        ),
        Mistake("The norm is not squared.", squared("np.linalg.norm({})")),
        Mistake("The weights are summed without being squared.", squared("np.sum({})")),
        Mistake("The penalty sums absolute values, which is L1.", squared("np.sum(np.abs({}))")),
        Mistake("The squares are averaged. They should be summed.", squared("np.mean({} ** 2)")),
        Mistake("The penalty is divided by m twice.", {factor: f"{factor} / m"}),
        Mistake(
            "The cross-entropy is divided by m again: `compute_cost` already returns a mean.",
            {"compute_cost(": "1 / m * compute_cost("},
        ),
        Located("hard-coded", {factor: "lambd / (2 * 5)"}),
        Located("`lambd` is never used", {factor: "0.7 / (2 * m)"}),
    ]


def gradient_mistakes(weights):
    def term(text):
        return {f"+ lambd / m * {W}": text.format(W) for W in weights}

    return [
        Mistake(
            "The L2 term keeps the cost's 1/2, so cost and gradient differ by a factor of 2. "
            "Differentiating the square cancels it.",
            term("+ lambd / (2 * m) * {}"),
        ),
        Mistake(
            "The L2 term is twice too large: the 2 from the square cancels the cost's 1/2.",
            term("+ 2 * lambd / m * {}"),
        ),
        Mistake("The L2 term is not divided by m.", term("+ lambd * {}")),
        Mistake("The L2 term is divided by m twice.", term("+ lambd / m / m * {}")),
        Mistake(
            "The L2 term has the wrong sign. Add it here; the update does the subtracting.",
            term("- lambd / m * {}"),
        ),
        Mistake("`lambd` is applied twice in the L2 term.", term("+ lambd**2 / m * {}")),
        Mistake(
            "The penalty's value is added in place of its gradient, which is shaped like W.",
            term("+ lambd / (2 * m) * np.sum({} ** 2)"),
        ),
        Mistake(
            "The L2 term uses W squared. Its derivative uses W.", term("+ lambd / m * {} ** 2")
        ),
        Mistake("The L2 term is missing: these are the plain gradients.", term("+ 0 * lambd * {}")),
    ]


WRONG_AXIS = Mistake(
    "`m` comes from the wrong axis. Examples are columns, so it is `X.shape[1]`.",
    {"X.shape[1]": "X.shape[0]"},
)
EVERY_LABEL = Mistake(
    "`m` counts every entry of Y. With several outputs, only its columns are examples.",
    {"X.shape[1]": "Y.size"},
)
BIASES = "The penalty includes the biases. Only weights are penalised."
BIAS_GRADIENTS = "The bias gradients get an L2 term. Biases are not penalised."
SPECTRAL = (
    "`np.linalg.norm(W, 2)` is the spectral norm, the largest singular value. The penalty needs "
    "the sum of all squared entries."
)


def squared_three(text):
    return {f"np.sum(W{l}**2)": text.format(f"W{l}") for l in (1, 2, 3)}


def squared_deep(text):
    return {'np.sum(parameters[f"W{l}"] ** 2)': text.format('parameters[f"W{l}"]')}


logistic_cost = AnswerKey(
    "logistic_cost",
    cases=logistic_cases,
    mistakes=[
        *cost_mistakes("np.sum(W**2)", lambda text: {"np.sum(W**2)": text.format("W")}),
        Mistake(BIASES, {"np.sum(W**2)": "(np.sum(W**2) + np.sum(b**2))"}),
        Mistake("The prediction leaves out the bias b.", {"W @ X + b": "W @ X"}),
        WRONG_AXIS,
    ],
    alternatives=[
        Alternative(
            "the cross-entropy written out",
            """
            A = 1 / (1 + np.exp(-(np.dot(W, X) + b)))
            loss = -np.mean(Y * np.log(A) + (1 - Y) * np.log(1 - A))
            return float(loss + 0.5 * lambd * np.linalg.norm(W) ** 2 / Y.size)
            """,
        )
    ],
)
logistic_gradients = AnswerKey(
    "logistic_gradients",
    cases=logistic_cases,
    numeric=logistic_slopes,
    mistakes=[
        *gradient_mistakes(["W"]),
        Mistake(BIAS_GRADIENTS, {"True) / m": "True) / m + lambd / m * b"}),
        WRONG_AXIS,
        Mistake(
            "dZ is Y - A, and should be A - Y.",
            {"sigmoid(W @ X + b) - Y": "Y - sigmoid(W @ X + b)"},
        ),
        Located("keepdims", {", keepdims=True": ""}),
    ],
    alternatives=[
        Alternative(
            "one division, and a mean",
            """
            error = sigmoid(np.dot(W, X) + b) - Y
            dW = (np.dot(X, error.T).T + lambd * W) / X.shape[1]
            db = error.mean().reshape(1, 1)
            """,
        )
    ],
)
compute_cost_with_regularization = AnswerKey(
    "compute_cost_with_regularization",
    cases=cost_cases,
    mistakes=[
        *cost_mistakes("np.sum(W1**2) + np.sum(W2**2) + np.sum(W3**2)", squared_three),
        Mistake(SPECTRAL, squared_three("np.linalg.norm({}, 2) ** 2")),
        Mistake(BIASES, {"* squares": "* sum(np.sum(p**2) for p in parameters.values())"}),
        *(
            Mistake(
                f"The penalty leaves out W{l}. Every layer is penalised.", {f"np.sum(W{l}**2)": "0"}
            )
            for l in (1, 2, 3)
        ),
        Mistake(
            "A layer index is wrong: W2 is counted twice, and W3 not at all.",
            {'parameters["W3"]': 'parameters["W2"]'},
        ),
        Mistake(
            "The factor lambd/(2m) multiplies only W1's squares. Put the whole sum in brackets.",
            {"* squares": "* np.sum(W1**2) + np.sum(W2**2) + np.sum(W3**2)"},
        ),
        Mistake(
            "The three norms are added and then squared. Square each one first.",
            {"* squares": "* sum(map(np.linalg.norm, (W1, W2, W3))) ** 2"},
        ),
    ],
    alternatives=[
        Alternative("a Python float", {"return cost": "return float(cost)"}),
        Alternative("the Frobenius norm, squared", squared_three("np.linalg.norm({}, 'fro') ** 2")),
        Alternative(
            "a loop over the keys",
            """
            weights = [value for name, value in parameters.items() if name.startswith("W")]
            cost = compute_cost(A3, Y)
            for W in weights:
                cost += lambd * np.square(W).sum() / 2 / A3.shape[1]
            """,
        ),
    ],
)
backward_propagation_with_regularization = AnswerKey(
    "backward_propagation_with_regularization",
    cases=backward_cases,
    numeric=lambda ref, X, Y, cache, lambd, _parameters: deep_slopes(ref, X, Y, _parameters, lambd),
    mistakes=[
        *gradient_mistakes(["W1", "W2", "W3"]),
        Mistake(
            BIAS_GRADIENTS,
            {f"db{l} = ": f"db{l} = lambd / m * b{l} + " for l in (1, 2, 3)},
        ),
        *(
            Mistake(f"dW{l} lacks its L2 term. Every layer has one.", {f" + lambd / m * W{l}": ""})
            for l in (1, 2, 3)
        ),
        WRONG_AXIS,
        Mistake("dZ3 is Y - A3, and should be A3 - Y.", {"A3 - Y": "Y - A3"}),
        Mistake("ReLU's gate [Z > 0] is missing from dZ.", {" * (Z2 > 0)": "", " * (Z1 > 0)": ""}),
        Mistake(
            "dZ is multiplied by ReLU's value. It needs ReLU's slope, which is 0 or 1.",
            {"(Z2 > 0)": "A2", "(Z1 > 0)": "A1"},
        ),
        Mistake(
            "dW uses the previous layer's Z. It needs that layer's activation A.",
            {"A2.T": "Z2.T", "A1.T": "Z1.T"},
        ),
        Located("keepdims", {", keepdims=True": ""}),
        Mistake(
            "dZ3 has an extra sigmoid slope. A3 - Y already includes it.",
            {"A3 - Y": "(A3 - Y) * A3 * (1 - A3)"},
        ),
        Mistake("The data's part of dW is not divided by m.", {".T / m +": ".T +"}),
        Located("hard-coded", {"X.shape[1]": "5"}),
    ],
    alternatives=[
        Alternative("the gate from A", {"(Z2 > 0)": "np.int64(A2 > 0)", "(Z1 > 0)": "(A1 > 0)"}),
        Alternative(
            "1/m folded into the last dZ",
            {"A3 - Y": "(A3 - Y) / m", ".T / m": ".T", "True) / m": "True)"},
        ),
        Alternative("more keys", {'{"dW1"': '{"dZ3": dZ3, "dZ1": dZ1, "dW1"'}),
    ],
)
deep_cost = AnswerKey(
    "deep_cost",
    cases=deep_cases,
    mistakes=[
        *cost_mistakes('np.sum(parameters[f"W{l}"] ** 2)', squared_deep),
        Mistake(SPECTRAL, squared_deep("np.linalg.norm({}, 2) ** 2")),
        Mistake(BIASES, {"* squares": "* sum(np.sum(p**2) for p in parameters.values())"}),
        Mistake("The last layer is left out: `range(1, L)` stops before L.", {"L + 1": "L"}),
        Mistake(
            "Only the last layer is counted: the loop overwrites the total.",
            {"range(1, L + 1)": "[L]"},
        ),
        EVERY_LABEL,
    ],
    alternatives=[
        Alternative(
            "weights picked by name",
            """
            penalty = sum(np.vdot(W, W) for name, W in parameters.items() if name[0] == "W")
            return compute_cost(probabilities(X, parameters), Y) + lambd * penalty / (2 * Y.shape[1])
            """,
        )
    ],
)
deep_gradients = AnswerKey(
    "deep_gradients",
    cases=deep_cases,
    numeric=deep_slopes,
    mistakes=[
        *gradient_mistakes(['parameters[f"W{l}"]']),
        Mistake(
            BIAS_GRADIENTS,
            {
                "L + 1):\n": 'L + 1):\n        gradients[f"db{l}"] += lambd / m * parameters[f"b{l}"]\n'
            },
        ),
        Mistake("The last layer lacks its L2 term: `range(1, L)` stops before L.", {"L + 1": "L"}),
        Mistake(
            "The L2 term replaces the plain gradient. It should be added to it.",
            {'= gradients[f"dW{l}"] + ': "= "},
        ),
        EVERY_LABEL,
    ],
    alternatives=[
        Alternative(
            "backpropagation written out",
            """
            AL, cache = network.forward(X, parameters)
            m, dZ, gradients = Y.shape[1], AL - Y, {}
            for l in reversed(range(1, len(parameters) // 2 + 1)):
                W, below = parameters["W" + str(l)], cache["A" + str(l - 1)]
                gradients["dW" + str(l)] = (dZ @ below.T + lambd * W) / m
                gradients["db" + str(l)] = dZ.mean(axis=1, keepdims=True)
                dZ = np.where(below > 0, W.T @ dZ, 0)
            """,
        )
    ],
)
weight_decay_step = AnswerKey(
    "weight_decay_step",
    cases=decay_cases,
    mistakes=[
        Mistake("The decay factor lacks the learning rate alpha.", {"alpha * lambd": "lambd"}),
        Mistake("The decay factor lacks the division by m.", {"lambd / m": "lambd"}),
        Mistake("The decay factor keeps the cost's 1/2.", {"lambd / m": "lambd / (2 * m)"}),
        Mistake("The factor is above 1, so the weights grow.", {"1 - alpha": "1 + alpha"}),
        Mistake(
            "The biases decay too. Only weights do.",
            {'= parameters[f"b': '= shrink * parameters[f"b'},
        ),
        Mistake(
            "The decay is applied after the step, so it shrinks the step too. Shrink first.",
            {"shrink * parameters": "shrink * (parameters", 'dW{l}"]': 'dW{l}"])'},
        ),
        Mistake(
            "The step goes up the gradient. Subtract it.", {"- alpha * grad": "+ alpha * grad"}
        ),
    ],
    alternatives=[
        Alternative(
            "the penalty's gradient in place of the factor",
            """
            updated = {}
            for name, value in parameters.items():
                spring = lambd / m * value if name.startswith("W") else 0
                updated[name] = value - alpha * (gradients["d" + name] + spring)
            """,
        )
    ],
)
