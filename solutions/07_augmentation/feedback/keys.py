"""Cases, known mistakes and right alternatives for 07_augmentation."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from heldout.judging import Case
from heldout_grader.authoring import Alternative, AnswerKey, Located, Mistake
from heldout_grader.authoring.cases import distinct_sizes, random_labels, two_more

# No picture is square by habit, and the one that is 3 wide can be taken for a colour picture.
STACKS = [(2, 4, 6), (3, 7, 5), (2, 5, 7, 3), (1, 6, 6), (4, 6, 4, 3), (2, 5, 3), (1, 5, 8)]


def draws(rng, repeats):
    return {"seed": int(rng.integers(2**31)), "repeats": repeats}


def pictures(rng, shape):
    """No pixel is 0, so that a filled one always shows."""
    return rng.integers(1, 257, shape) / 256


def noise_cases(rng, reference):
    for n_x, m, strength, repeats in [
        (5, 300, round(rng.uniform(0.2, 0.35), 2), 14),
        (3, 250, round(rng.uniform(1.6, 2.2), 2), 4),
        (4, 200, 0.05, 2),
        (2, 210, 1.0, 2),
        (3, 5, 0.0, 2),
    ]:
        units = rng.permutation([0.125, 0.5, 4, 16, 64])[:n_x, None]
        X = units * (np.rint(8 * rng.normal(size=(n_x, m))) / 8 + 3)
        if n_x == 4:
            X[1] = 7.0
        if n_x == 2:
            X = (64 * X).astype(int)
        yield {"X": X, "strength": strength, **draws(rng, repeats)}


def flip_cases(rng, reference):
    return [{"images": pictures(rng, shape)} for shape in STACKS]


def shift_cases(rng, reference):
    moves = [(1, 2), (-2, 1), (3, -int(rng.integers(1, 3))), (0, 0), (0, 3), (-4, -2), (-1, 0)]
    for shape, (down, right) in zip(STACKS, moves, strict=True):
        yield {"images": pictures(rng, shape), "down": down, "right": right}


def crop_cases(rng, reference):
    for shape, height, width, repeats in [
        ((50, 5, 7), 3, 4, 38),
        ((40, 5, 4, 3), 3, 2, 28),
        ((3, 4, 6), 4, 6, 2),
        ((1, 6, 5, 3), 1, 5, 2),
        ((4, 1, 9), 1, int(rng.integers(2, 7)), 2),
    ]:
        size = np.prod(shape)  # a pixel's value tells its place, which the checks rely on
        images = np.arange(size).reshape(shape) / size
        yield {"images": images, "height": height, "width": width, **draws(rng, repeats)}


def clear_angle(rng, shape, low, high):
    """An angle at which no source lies halfway between two pixels, so that rounding is settled."""
    centre = (np.array(shape[1:3]) - 1).reshape(2, 1, 1) / 2
    y, x = np.indices(shape[1:3]) - centre
    while True:
        degrees = round(rng.uniform(low, high), 1)
        turned = (x + 1j * y) * np.exp(1j * np.radians(degrees))
        if np.abs((centre + [turned.imag, turned.real]) % 1 - 0.5).min() > 1e-3:
            return degrees


def rotate_cases(rng, reference):
    angles = [90, (20, 40), (-70, -50), (100, 160), 180, 0, (-35, -15)]
    for shape, angle in zip(STACKS, angles, strict=True):
        degrees = clear_angle(rng, shape, *angle) if isinstance(angle, tuple) else angle
        yield {"images": pictures(rng, shape), "degrees": degrees}


def colour_cases(rng, reference):
    low, high = rng.uniform(0.3, 0.8, 3).round(2), rng.uniform(1.3, 1.9, 3).round(2)
    settings = [(low[0], high[0]), (high[1], low[1]), (high[2], 1), (low[2], 1), (1, 0), (1.2, 2.5)]
    shapes = [(2, 4, 5), (4, 2, 6), (1, 5, 2), (2, 1, 4), (3, 3, 3), (1, 4, 6)]
    for shape, (brightness, saturation) in zip(shapes, settings, strict=True):
        images = pictures(rng, (*shape, 3))
        yield {"images": images, "brightness": float(brightness), "saturation": float(saturation)}


def synonym_cases(rng, reference):
    synonyms = {  # model-written; "big" leads to a word that has synonyms of its own
        "big": ["large", "huge"],
        "large": ["vast", "broad", "roomy"],
        "dog": ["hound"],
        "quick": ["fast", "swift"],
        "TV": ["television"],  # longer than any word of the sentence
    }
    vocabulary = [*synonyms, "the", "Big", "dog,"]
    for copies, p, repeats in [
        (16, 0.27, 78),
        (12, round(rng.uniform(0.75, 0.85), 2), 22),
        (2, 1.0, 10),
        (2, 0.0, 2),
        (0, 0.5, 2),
    ]:
        words = rng.permutation(vocabulary * copies).tolist()
        yield {"words": words, "synonyms": synonyms, "p": p, **draws(rng, repeats)}


def smoothing_cases(rng, reference):
    epsilons = [0.1, *rng.uniform(0.15, 0.45, 3).round(2).tolist(), 0.0, 1.0]
    for (K, m), epsilon in zip([(4, 6), (10, 3), (2, 5), (3, 1), (5, 4), (3, 7)], epsilons):
        Y = random_labels(rng, K, m)
        yield {"Y": Y.astype(int) if K in (2, 10) else Y, "epsilon": epsilon}


def mixup_cases(rng, reference):
    for i, m in enumerate([7, 8, 9, 4, 1, 10]):
        n_x, n_y = (4, 4) if m == 4 else distinct_sizes(rng, 2)  # square: wrong axes run
        partners = rng.integers(m, size=m) if i == 2 else (np.arange(m) + 1 + i % 2 * 2) % m
        shares = rng.uniform(0.05, 0.95, m).round(2)
        if i == 5:
            partners, shares[:2] = rng.permutation(m), (0, 1)
        X, Y = rng.normal(size=(n_x, m)), random_labels(rng, n_y, m)
        if i in (1, 2):
            Y = Y.astype(int)
        if i == 2:
            X = (10 * X).astype(int)
        yield {"X": X, "Y": Y, "partners": partners, "shares": shares}


def set_cases(rng, reference):
    for m, dev_size, copies in [(9, 3, 2), (11, 4, 3), (7, 2, 1), (8, 1, 0), (6, 0, 2), (10, 7, 2)]:
        n_x, n_y = distinct_sizes(rng, 2)
        X, Y = rng.normal(2, 1, (n_x, m)), random_labels(rng, n_y, m)
        if m == 11:
            X, Y = (10 * X).astype(int), Y.astype(int)
        yield {"X": X, "Y": Y, "dev_size": dev_size, "copies": copies}


NORMAL, SPREAD = "rng.standard_normal(X.shape)", "np.std(X, axis=1, keepdims=True)"
RESEED = Located("Do not set a seed", {"default_rng(rng)": "default_rng(0)"})
RESEED_BY_DEFAULT = Located("Do not set a seed", {"default_rng(rng)": "default_rng(rng or 0)"})

add_noise = AnswerKey(
    "add_noise",
    cases=noise_cases,
    mistakes=[
        Located("never negative", {NORMAL: "rng.random(X.shape)"}),
        Located("not normally distributed", {NORMAL: "rng.uniform(-1, 1, X.shape) * 3**0.5"}),
        Located("not centred on X", {NORMAL: "rng.normal(1, 1, X.shape) * 0.4"}),
        Located("across examples", {NORMAL: "rng.standard_normal((len(X), 1))"}),
        Located("across features", {NORMAL: "rng.standard_normal(X.shape[1])"}),
        Located("not scaled by each feature's spread", {SPREAD: "1"}),
        Located("that of the whole table", {SPREAD: "np.std(X)"}),
        Located("wrong axis", {"axis=1": "axis=0"}),
        Located("the variance", {"np.std": "np.var"}),
        Located("in proportion to each value", {SPREAD: "X"}),
        Located("ignores `strength`", {"strength * spread": "spread"}),
        Located("Add noise of mean 0 to X", {"X + strength": "strength"}),
        RESEED,
        RESEED_BY_DEFAULT,
        Located("as uniform draws do", {NORMAL: "rng.uniform(-1, 1, X.shape)"}),
        Located("as uniform draws do", {NORMAL: "(rng.random(X.shape) - 0.5)"}),
        Located("root of `strength`", {"strength * spread": "strength**0.5 * spread"}),
        Located("root of the standard deviation", {"* spread": "* spread**0.5"}),
        Located("scaled by the range", {"np.std": "np.ptp"}),
        Located(
            "loses its fractions", {"return X": "return (X", NORMAL: f"{NORMAL}).astype(X.dtype)"}
        ),
    ],
    alternatives=[
        Alternative("one draw around X", "return rng.normal(X, strength * X.std(axis=1)[:, None])"),
        Alternative("the spread over m - 1", {"axis=1,": "axis=1, ddof=1,"}),
        Alternative(
            "no rng, a row at a time",
            """
            def add_noise(X, strength):
                return np.array([x + np.random.randn(len(x)) * x.std() * strength for x in X])
            """,
        ),
    ],
)
flip = AnswerKey(
    "flip",
    cases=flip_cases,
    mistakes=[
        Mistake(
            "The pictures are turned upside down. In a stack, axis 1 counts rows (it is the axis "
            "that `np.fliplr` reverses), and axis 2 counts columns.",
            "return images[:, ::-1]",
        ),
        Mistake(
            "The order of the pictures is reversed, which puts the labels out of step. Axis 0 "
            "counts pictures.",
            "return images[::-1]",
        ),
        Mistake(
            "The last axis is reversed. In a colour stack that swaps red and blue.",
            "return images[..., ::-1]",
        ),
        Mistake(
            "The second axis from the end is reversed. In a grey stack that one counts rows.",
            "return np.flip(images, -2)",
        ),
        Mistake("Rows and columns are both reversed: a half turn.", "return images[:, ::-1, ::-1]"),
        Mistake("Every axis is reversed: `np.flip` needs an `axis`.", "return np.flip(images)"),
        Mistake(
            "Rows and columns are exchanged. Reverse the columns.", "return images.swapaxes(1, 2)"
        ),
        Mistake(
            "The mirror is off by one. Column c comes from w - 1 - c, not from -c.",
            "return images[:, :, -np.arange(images.shape[2])]",
        ),
    ],
    alternatives=[
        Alternative("picture by picture", "return np.stack([np.fliplr(one) for one in images])")
    ],
)

INSIDE = "(r >= 0) & (r < h) & (c >= 0) & (c < w)"
EDGE_MISTAKES = [
    Mistake(
        "Negative sources wrap round to the far side. Check that they are at least 0.",
        {INSIDE: "(r >= -h) & (r < h) & (c >= -w) & (c < w)"},
    ),
    Mistake(
        "The empty space repeats the edge pixels. Some libraries do that; ours is filled with 0.",
        {f"inside = {INSIDE}": f"r, c = r.clip(0, h - 1), c.clip(0, w - 1); inside = {INSIDE}"},
    ),
    Mistake(
        "The empty space keeps the old picture. Start from zeros, not from a copy.",
        {"np.zeros_like(images)": "images.copy()"},
    ),
    Mistake(
        "Row 0 and column 0 are treated as outside the picture. They are inside.",
        {"r >= 0": "r > 0", "c >= 0": "c > 0"},
    ),
    Mistake(
        "The last row and column are treated as outside the picture. They are inside.",
        {"r < h": "r < h - 1", "c < w": "c < w - 1"},
    ),
    Mistake(
        "The result holds integers, which cuts the fraction off every pixel.",
        {"np.zeros_like(images)": "np.zeros(images.shape, int)"},
    ),
]


def rolled(blank):
    """A shift by `np.roll`. `blank` is the slice that is then zeroed, for a move of n."""
    return f"""
        result = np.roll(images, (down, right), axis=(1, 2))
        rows, columns = ({blank} for n in (down, right))
        result[:, rows] = result[:, :, columns] = 0
        return result
        """


shift = AnswerKey(
    "shift",
    cases=shift_cases,
    mistakes=[
        Mistake(
            "The picture wraps round, as with `np.roll`. What leaves is lost, and zeros move in.",
            "return np.roll(images, (down, right), axis=(1, 2))",
        ),
        Mistake(
            "The picture moves the opposite way. A pixel comes from row r - down and column "
            "c - right.",
            {"row - down, column - right": "row + down, column + right"},
        ),
        Mistake(
            "`down` and `right` are swapped: `down` goes with the rows, on axis 1.",
            {"row - down, column - right": "row - right, column - down"},
        ),
        Mistake(
            "Negative shifts are treated as positive ones.",
            {"row - down, column - right": "row - abs(down), column - abs(right)"},
        ),
        *EDGE_MISTAKES,
        Mistake(
            "A shift of 0 along either axis blanks the whole picture: the slice `0:`, or `-0:`, "
            "takes everything. At 0, nothing should be blanked.",
            rolled("slice(n) if n > 0 else slice(n, None)"),
        ),
        Mistake(
            "Shifts up or left wrap round. They need zeros too, at the bottom or on the right.",
            rolled("slice(max(n, 0))"),
        ),
        Mistake(
            "For shifts up or left, the part that should stay is blanked. The empty space is then "
            "at the bottom or on the right.",
            rolled("slice(n)"),
        ),
    ],
    alternatives=[
        Alternative(
            "slices",
            """
            h, w = images.shape[1:3]
            result = np.zeros(images.shape)
            kept = images[:, max(-down, 0) : h - max(down, 0), max(-right, 0) : w - max(right, 0)]
            result[:, max(down, 0) : h + min(down, 0), max(right, 0) : w + min(right, 0)] = kept
            return result
            """,
        )
    ],
)

TOPS, LEFTS = "rng.integers(h - height + 1, size=m)", "rng.integers(w - width + 1, size=m)"
random_crop = AnswerKey(
    "random_crop",
    cases=crop_cases,
    mistakes=[
        Located("last possible top row", {"h - height + 1": "max(h - height, 1)"}),
        Located("last possible left column", {"w - width + 1": "max(w - width, 1)"}),
        Located("ValueError", {" + 1, size": ", size"}),
        Located("never 0", {TOPS: "rng.integers(min(1, h - height), h - height + 1, size=m)"}),
        Located("Each picture needs its own", {"+ 1, size=m)": "+ 1, size=1).repeat(m)"}),
        Located("always in the same place", {TOPS: "[(h - height) // 2] * m", LEFTS: "[0] * m"}),
        Located("not equally likely", {LEFTS: "rng.uniform(0, w - width, m).round().astype(int)"}),
        Located(
            "go together",
            {
                f"tops = {TOPS}": "u = rng.random(m); tops = (u * (h - height + 1)).astype(int)",
                LEFTS: "(u * (w - width + 1)).astype(int)",
            },
        ),
        Located("out of step", {"zip(images,": "zip(rng.permutation(images),"}),
        Located("a list of length", {"np.array(windows)": "windows"}),
        RESEED,
        RESEED_BY_DEFAULT,
    ],
    alternatives=[
        Alternative(
            "one draw for both coordinates, and no loop",
            """
            m, h, w = images.shape[:3]
            count = (h - height + 1) * (w - width + 1)
            top, left = np.divmod(np.random.randint(count, size=(m, 1, 1)), w - width + 1)
            row, column = np.indices((height, width))
            return images[np.arange(m)[:, None, None], top + row, left + column].astype("float32")
            """,
        )
    ],
)
rotate = AnswerKey(
    "rotate",
    cases=rotate_cases,
    mistakes=[
        Mistake(
            "The picture turns clockwise. Sources differ on the direction; ours is anticlockwise, "
            "with rows counted downwards.",
            {"np.radians(degrees)": "-np.radians(degrees)"},
        ),
        Mistake("The angle is not converted to radians.", {"np.radians(degrees)": "degrees"}),
        Mistake(
            "The centre is taken at h/2 and w/2. Rows run from 0 to h - 1, so it is at (h - 1)/2.",
            {"(h - 1) / 2, (w - 1) / 2": "h / 2, w / 2"},
        ),
        *(
            Mistake(
                "The centre is rounded with `//`. For an even size it lies between two pixels.",
                {"(h - 1) / 2, (w - 1) / 2": centre},
            )
            for centre in ("h // 2, w // 2", "(h - 1) // 2, (w - 1) // 2")
        ),
        Mistake("The centre's row and column are swapped.", {"r0, c0 =": "c0, r0 ="}),
        Mistake(
            "The sources are cut off by `int`, not rounded to the nearest pixel.", {"np.rint": ""}
        ),
        Mistake(
            "Old pixels are sent to new places, which leaves holes. Ask where each new pixel "
            "comes from.",
            {
                "np.radians(degrees)": "-np.radians(degrees)",
                "result[:, inside] = images[:, r[inside], c[inside]]": (
                    "result[:, r[inside], c[inside]] = images[:, inside]"
                ),
            },
        ),
        *EDGE_MISTAKES,
        Mistake(
            "`int(x + 0.5)` rounds negative numbers wrongly: -1.2 becomes 0, which is inside the "
            "picture. Use `np.rint` or `round`.",
            {"np.rint(": "(0.5 + "},
        ),
        Mistake("The sources are rounded down, not to the nearest pixel.", {"np.rint": "np.floor"}),
        Mistake("The sources are rounded up, not to the nearest pixel.", {"np.rint": "np.ceil"}),
        *(
            Mistake(
                "The bounds are tested before rounding, which loses pixels at the edges. Round "
                "first: a source at -0.3 is pixel 0.",
                {
                    "np.rint": "",
                    ".astype(int)": "",
                    INSIDE: f"{inside}; r, c = np.rint([r, c]).astype(int)",
                },
            )
            for inside in (
                "(r >= 0) & (r <= h - 1) & (c >= 0) & (c <= w - 1)",
                "(r >= 0) & (np.rint(r) < h) & (c >= 0) & (np.rint(c) < w)",
            )
        ),
        *(
            Mistake(
                "One coordinate is overwritten before the other is computed. Both formulas need "
                "the original y and x.",
                edit,
            )
            for edit in (
                {"c0 - y *": "c0 - (y * np.cos(theta) + x * np.sin(theta)) *"},
                {"+ x * np.sin": "+ (x * np.cos(theta) - y * np.sin(theta)) * np.sin"},
            )
        ),
        Mistake(
            "The centre is not added back after the turn.", {"(r0 + y": "(y", "(c0 - y": "(-y"}
        ),
        Mistake(
            "The sine and the cosine are swapped.",
            {"np.radians(degrees)": "np.radians(90 - degrees)"},
        ),
        Mistake(
            "The angle is converted the wrong way. Radians are degrees times pi / 180.",
            {"np.radians": "np.degrees"},
        ),
    ],
    alternatives=[
        Alternative(
            "loops, and complex numbers",
            """
            h, w = images.shape[1:3]
            centre, turn = complex(w - 1, h - 1) / 2, np.exp(1j * np.pi * degrees / 180)
            result = np.zeros(images.shape)
            for r, c in np.ndindex(h, w):
                source = centre + (complex(c, r) - centre) * turn
                i, j = int(np.floor(source.imag + 0.5)), int(np.floor(source.real + 0.5))
                if i in range(h) and j in range(w):
                    result[:, r, c] = images[:, i, j]
            return result
            """,
        )
    ],
)

WEIGHTS, CLIPPED = "[0.299, 0.587, 0.114]", "np.clip(brightness * mixed, 0, 1)"
adjust_colour = AnswerKey(
    "adjust_colour",
    cases=colour_cases,
    mistakes=[
        Mistake("The result is not clipped at 1, the largest value.", {"0, 1)": "0, 255)"}),
        Mistake("The result is not clipped at 0.", {"0, 1)": "None, 1)"}),
        Mistake(
            "It is clipped before the brightness is applied. Clip at the end.",
            {CLIPPED: "brightness * np.clip(mixed, 0, 1)"},
        ),
        *(
            Mistake("It clips after each step, as some libraries do. Clip once, at the end.", edit)
            for edit in (
                {"brightness * mixed": "brightness * mixed.clip(0, 1)"},
                {
                    "    grey =": "    images = (brightness * images).clip(0, 1)\n    grey =",
                    "brightness * mixed": "mixed",
                },
            )
        ),
        Mistake(
            "The brightness is added. Some libraries do that; ours multiplies.",
            {"brightness * mixed": "brightness + mixed"},
        ),
        Mistake(
            "The grey level is the plain mean of the channels. Weight them.", {WEIGHTS: "(1 / 3)"}
        ),
        Mistake(
            "The weights are in the order blue, green, red. Our channels are red, green, blue.",
            {WEIGHTS: "[0.114, 0.587, 0.299]"},
        ),
        Mistake(
            "The grey level uses the HDTV weights (0.2126, ...). Ours are 0.299, 0.587 and 0.114.",
            {WEIGHTS: "[0.2126, 0.7152, 0.0722]"},
        ),
        Mistake(
            "One grey level serves the whole picture, which changes contrast. Each pixel has its "
            "own.",
            {"keepdims=True)": "keepdims=True).mean(axis=(1, 2), keepdims=True)"},
        ),
        Mistake(
            "The blend runs the wrong way: saturation 1 keeps the colours, and 0 gives grey.",
            {"grey + saturation * (images - grey)": "images + saturation * (grey - images)"},
        ),
        Mistake(
            "The grey level is not brightened. Brightness multiplies the whole blend.",
            {"(images - grey)": "(brightness * images - grey)", "brightness * mixed": "mixed"},
        ),
        Mistake(
            "Brightness multiplies only one part of the blend. Put the whole sum in brackets.",
            {"mixed = grey": "mixed = brightness * grey", "brightness * mixed": "mixed"},
        ),
        *(
            Mistake(
                "A weight of the grey level is not exact. They are 0.299, 0.587 and 0.114.",
                {WEIGHTS: weights},
            )
            for weights in (
                "[0.299, 0.587, 0.144]",
                "[0.229, 0.587, 0.114]",
                "[0.299, 0.578, 0.114]",
                "[0.2989, 0.587, 0.114]",
                "[0.3, 0.59, 0.11]",
            )
        ),
    ],
    alternatives=[
        Alternative(
            "one matrix for the channels",
            f"""
            matrix = saturation * np.eye(3) + (1 - saturation) * np.array([{WEIGHTS}] * 3)
            return np.minimum(1, np.maximum(0, images @ matrix.T * brightness))
            """,
        )
    ],
)

COIN, PICK = "rng.random() < p", "str(rng.choice(synonyms[word]))"
replace_synonyms = AnswerKey(
    "replace_synonyms",
    cases=synonym_cases,
    hidden_cases=two_more(synonym_cases),
    mistakes=[
        Located("comparison is flipped", {COIN: "rng.random() > p"}),
        Located("`randn`", {COIN: "rng.standard_normal() < p"}),
        Located("`p` is ignored", {f" and {COIN}": ""}),
        Located("whole sentence", {COIN: "swap", "result = []": f"result, swap = [], {COIN}"}),
        Located(
            "change together",
            {
                COIN: "swap[word]",
                "result = []": f"result, swap = [], {{w: {COIN} for w in synonyms}}",
            },
        ),
        Located("not picked equally often", {PICK: "synonyms[word][0]"}),
        Located("its own synonym", {PICK: "rng.choice([word, *synonyms[word]])"}),
        Located("Pick one word", {PICK: "synonyms[word]"}),
        Located("replaced again", {"if word in": "while word in"}),
        Located("not as long as", {"        result.append": "            result.append"}),
        Located("a list of words", {"return result": "return ' '.join(result)"}),
        Located("KeyError", {"word in synonyms and ": ""}),
        RESEED,
        RESEED_BY_DEFAULT,
        Located(
            "exactly as written",
            {"word in synonyms": "word.lower() in synonyms", "[word]": "[word.lower()]"},
        ),
        Located("exactly as written", {"in words:": "in (w.strip(',') for w in words):"}),
        Located("cut short", {"return result": "return np.array(result, np.array(words).dtype)"}),
    ],
    alternatives=[
        Alternative(
            "one weighted choice for each word, from the random module",
            """
            import random

            def pick(word):
                options = synonyms.get(word, [word])
                weights = [1 - p] + [p / len(options)] * len(options)
                return random.choices([word, *options], weights)[0]

            return tuple(map(pick, words))
            """,
        ),
        Alternative("an array of words", {"return result": "return np.array(result)"}),
    ],
)

TRUNCATED = (
    "When an input holds integers, the result loses its fractions. A copy or `zeros_like` of an "
    "integer array can store only integers."
)
smooth_labels = AnswerKey(
    "smooth_labels",
    cases=smoothing_cases,
    mistakes=[
        Mistake(
            "Epsilon is shared among the K - 1 wrong classes only, as in some sources. Ours goes "
            "to all K classes.",
            "return (1 - epsilon) * Y + (1 - Y) * epsilon / (len(Y) - 1)",
        ),
        Mistake("The number of classes is fixed at 10.", {"Y.shape[0]": "10"}),
        Mistake(
            "The right class does not get its own epsilon/K, so the columns sum to less than 1.",
            "return np.where(Y == 1, 1 - epsilon, epsilon / len(Y))",
        ),
        Mistake(
            "Epsilon is the share that is kept. It should be the share that is spread.",
            "return epsilon * Y + (1 - epsilon) / len(Y)",
        ),
        Mistake(
            "Epsilon is spread by how common each class is in the batch. Each class gets 1/K of it.",
            {"/ Y.shape[0]": "* Y.mean(axis=1, keepdims=True)"},
        ),
        Mistake(
            "Epsilon is divided by K - 1. It goes to all K classes.", {"Y.shape[0]": "(len(Y) - 1)"}
        ),
        Mistake(
            "Epsilon is divided by the number of entries, not of classes.", {"shape[0]": "size"}
        ),
        Mistake(TRUNCATED, "return ((1 - epsilon) * Y + epsilon / len(Y)).astype(Y.dtype)"),
    ],
    alternatives=[
        Alternative("a step towards the column's mean", "return Y + epsilon * (Y.mean(axis=0) - Y)")
    ],
)

MIXED_Y = "shares * Y + (1 - shares) * Y[:, partners]"
mixup = AnswerKey(
    "mixup",
    cases=mixup_cases,
    mistakes=[
        Mistake("The labels are not mixed. Blend them as the inputs are blended.", {MIXED_Y: "Y"}),
        Mistake(
            "Each example takes the label of its larger part. Blend the two labels.",
            {MIXED_Y: "np.where(shares >= 0.5, Y, Y[:, partners])"},
        ),
        Mistake(
            "The share goes to the partner. It is the part that an example keeps of itself.",
            {"    X_mixed =": "    shares = 1 - shares\n    X_mixed ="},
        ),
        Mistake(
            "The labels are blended the other way round from the inputs.",
            {MIXED_Y: "(1 - shares) * Y + shares * Y[:, partners]"},
        ),
        Mistake(
            "The two are averaged, whatever the share.",
            {"    X_mixed =": "    shares = 0.5\n    X_mixed ="},
        ),
        Mistake(
            "The partner is scaled by 1 minus its own share. Both parts use example i's share.",
            {"(1 - shares)": "(1 - shares[partners])"},
        ),
        Mistake(
            "The partners index the rows. Examples are columns.", {"[:, partners]": "[partners]"}
        ),
        Located(
            "draws numbers of its own",
            {"    X_mixed =": "    shares = np.random.rand(len(shares))\n    X_mixed ="},
        ),
        Mistake(
            "Some partners have already been mixed when they are read. Blend the original columns.",
            """
            X_mixed, Y_mixed = X.astype(float), Y.astype(float)
            for i, (j, t) in enumerate(zip(partners, shares)):
                for mixed in (X_mixed, Y_mixed):
                    mixed[:, i] = t * mixed[:, i] + (1 - t) * mixed[:, j]
            """,
        ),
        Mistake(
            "The first share serves every example. Each has its own.",
            {"    X_mixed =": "    shares = shares[0]\n    X_mixed ="},
        ),
        Mistake(TRUNCATED, {MIXED_Y: f"({MIXED_Y}).astype(Y.dtype)"}),
        Mistake(
            TRUNCATED,
            {"return X_mixed, Y_mixed": "return X_mixed.astype(X.dtype), Y_mixed.astype(Y.dtype)"},
        ),
    ],
    alternatives=[
        Alternative(
            "one mixing matrix",
            """
            own = np.eye(len(shares))
            blend = own * shares + own[:, partners] * (1 - shares)
            X_mixed, Y_mixed = X @ blend, Y @ blend
            """,
        )
    ],
)

COPIES, MEAN = "[transform(X_rest) for _ in range(copies)]", "np.mean(X_rest,"
build_sets = AnswerKey(
    "build_sets",
    cases=set_cases,
    mistakes=[
        Mistake(
            "The dev set is transformed. It must stay as the real data is.",
            {"X_dev - mean": "transform(X_dev) - mean"},
        ),
        Mistake(
            "The data is augmented before it is split, so copies of dev examples are trained on.",
            {
                "transform(X_rest)": "transform(X)",
                "np.tile(Y_rest, 1 + copies)": "np.hstack([Y_rest] + [Y] * copies)",
            },
        ),
        Mistake(
            "The labels are out of step: each is repeated in place, while the inputs are repeated "
            "block by block.",
            {"np.tile(Y_rest, 1 + copies)": "np.repeat(Y_rest, 1 + copies, axis=1)"},
        ),
        Mistake(
            "The mean includes the dev examples. Take it from the training examples alone.",
            {MEAN: "np.mean(X,"},
        ),
        Mistake(
            "The mean includes the copies. Take it from the original training examples.",
            {MEAN: "np.mean(X_train,"},
        ),
        Mistake(
            "The dev set is centred by its own mean. Use the training mean for both sets.",
            {"X_dev - mean": "X_dev - X_dev.mean(axis=1, keepdims=True)"},
        ),
        Mistake(
            "The examples are centred before they are transformed. Centre last.",
            {
                "transform(X_rest)": "transform(X_rest - mu) + mu",
                "    X_train = np": "    mu = X_rest.mean(axis=1)[:, None]\n    X_train = np",
            },
        ),
        Mistake(
            "One transformed copy is repeated. Call `transform` again for each copy.",
            {COPIES: "[transform(X_rest)] * copies"},
        ),
        Mistake(
            "Each copy is made from the one before. Make them all from the originals.",
            {
                "    X_train = np": "    last = X_rest\n    X_train = np",
                "transform(X_rest)": "(last := transform(last))",
            },
        ),
        Mistake(
            "The originals come last. Put them before the copies.",
            {f"[X_rest] + {COPIES}": f"{COPIES} + [X_rest]"},
        ),
        Mistake(
            "The dev set is taken from the end. Here it is the first `dev_size` columns.",
            {":dev_size]": "X.shape[1] - dev_size :]", " dev_size:]": " : X.shape[1] - dev_size]"},
        ),
        Mistake(
            "The copies are not centred. Subtract the mean from the whole training set.",
            {
                "[X_rest] +": "[X_rest - X_rest.mean(axis=1)[:, None]] +",
                "X_train - mean": "X_train",
            },
        ),
        Mistake(TRUNCATED, {"X_train - mean": "X_train.astype(X.dtype) - mean"}),
    ],
    alternatives=[
        Alternative(
            "grown in a loop",
            """
            X_dev, originals = np.split(X, [dev_size], axis=1)
            Y_dev, labels = np.split(Y, [dev_size], axis=1)
            mean = originals.sum(axis=1)[:, None] / originals.shape[1]
            X_train, Y_train, X_dev = originals - mean, labels, X_dev - mean
            for _ in range(copies):
                X_train = np.append(X_train, transform(originals) - mean, axis=1)
                Y_train = np.append(Y_train, labels, axis=1)
            """,
        )
    ],
)


def penalty_cases(rng: np.random.Generator, reference: Any) -> Iterator[Case]:
    strengths = [*rng.uniform([0.2, 1.3, 0.6, 2.2, 0.1], [0.4, 1.8, 0.9, 3, 0.2]).round(2), 0]
    shapes = [(3, 1, 7), (4, 2, 9), (2, 5, 6), (3, 3, 8), (1, 4, 5), (5, 2, 4)]
    for (n_x, n_y, m), strength in zip(shapes, strengths, strict=True):
        X = rng.normal(1, 1, (n_x, m)) * rng.permutation([0.3, 0.6, 2, 3, 5])[:n_x, None]
        yield {"X": X, "W": rng.normal(size=(n_y, n_x)), "strength": float(strength)}


noise_penalty = AnswerKey(
    "noise_penalty",
    cases=penalty_cases,
    mistakes=[
        Mistake(
            "This is plain L2. Each feature's noise has a size of its own, and so each column "
            "of W has a strength of its own.",
            {"W * spread": "W"},
        ),
        Mistake(
            "The squared weights are multiplied by the standard deviation. Squaring the noise "
            "gives its variance.",
            {"(W * spread) ** 2": "W**2 * spread"},
        ),
        Mistake(
            "`strength` is not squared. It scales the noise, and the cost squares the noise.",
            {"strength**2": "strength"},
        ),
        Mistake(
            "The features' terms are added and then squared, as if all shared one draw. The "
            "draws are independent, so products of different features have a mean of 0.",
            {"W * spread": "W @ spread"},
        ),
        Mistake(
            "The penalty is divided by m. All m examples get noise, which cancels the cost's 1/m.",
            {"/ 2": "/ (2 * X.shape[1])"},
        ),
        Mistake(
            "The spread divides by m - 1. Here it is as `np.std` gives it, dividing by m.",
            {"axis=1": "axis=1, ddof=1"},
        ),
    ],
    alternatives=[
        Alternative(
            "a trace, with the noise's covariance",
            "return np.trace(W @ np.diag(strength**2 * X.var(axis=1)) @ W.T) / 2",
        )
    ],
)
