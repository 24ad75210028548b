"""Faults that any exercise can have, and that show directly: errors, forms, stray variables."""

import re
from collections.abc import Sequence

from heldout.judging.code_facts import CodeFacts
from heldout.judging.compare import Misfit
from heldout.judging.exercise import Wrong, call
from heldout.judging.suite import Suite
from heldout.judging.trial import Trial

LAMBDA = "`lambda` is a reserved word in Python, so it cannot name an argument: write `lambd`."
IN_PLACE = ("shuffle", "sort", "append", "extend", "update", "fill", "reverse", "print")


def listed(names: Sequence[str]) -> str:
    quoted = [name if " " in name else f"`{name}`" for name in names]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))


def capitalised(text: str) -> str:
    return text.capitalize()[0] + text[1:] if text.startswith(("the ", "each ", "on ")) else text


def uses_lambda_as_name(line: str) -> bool:
    """Whether a line that failed to parse has a `lambda` that starts no anonymous function."""
    return bool(re.search(r"\blambda\b(?![\w\s,=.]*:)", line.partition("#")[0]))


def no_return(trials: Sequence[Trial], facts: CodeFacts) -> str | None:
    def nothing(value: object) -> bool:
        return value is None or (type(value) is list and {type(v) for v in value} == {type(None)})

    if not all(not trial.error and nothing(trial.value) for trial in trials):
        return None
    if not any(re.match(r"\s*return\s+\S", text) for _, text in facts.lines):
        return "The function returns nothing: its `return` is missing."
    if in_place := [name for name in IN_PLACE if name in facts.calls]:
        return f"It returns None. `{in_place[0]}` works in place, and itself returns None."
    return "It returns None, although it has a `return`: see what that line is given, and when it is reached."


def notebook_variable(facts: CodeFacts) -> str | None:
    if facts.variables:
        return (
            f"It reads {listed(facts.variables)} from the notebook's global variables, which do "
            "not follow the arguments. Work from the arguments alone."
        )
    return None


def ignored_argument(suite: Suite, facts: CodeFacts) -> str | None:
    if suite.exercise.drive is not call:
        return None
    for position, (name, value) in enumerate(suite.cases[0].items()):
        if position in facts.unused and isinstance(value, (int, float)) and name[0] != "_":
            return f"The argument `{name}` is never used: it is ignored or hard-coded."
    return None


def changed_inputs(trials: Sequence[Trial]) -> str | None:
    names = list(dict.fromkeys(name for trial in trials for name in trial.changed))
    if names:
        return (
            f"It changes its input {listed(names)}. `-=`, `*=` and assigning into an array or a "
            "dict alter the caller's data: build a new one."
        )
    return None


def wrong_form(trials: Sequence[Trial]) -> str | None:
    parts = (trial.got[name] for trial in trials for name in trial.wrong)
    return next((capitalised(p.problem) for p in parts if isinstance(p, Misfit)), None)


def error_raised(trial: Trial) -> Wrong:
    assert trial.error
    kind, message = str(trial.error["type"])[:60], str(trial.error["message"])[:300]
    line, code = trial.error["line"], str(trial.error["code"])
    where = f"Line {line}" if isinstance(line, int) else "Using the answer as its docstring says"
    if kind == "NotImplementedError":
        advice = "fill in that part, and delete the line"
        return Wrong(f"{where} still raises NotImplementedError: {advice}.", kind)
    if kind == "Withheld":
        return Wrong(
            f"{message} It earns nothing as it is." if trial.public else "It uses what is withheld."
        )
    if kind == "MemoryError":
        return Wrong(f"{where} ran out of memory.", "out of memory")
    # On a hidden case the message could quote the inputs.
    text = f"{where} raised {kind}: {message.strip()}" if trial.public else f"{where} raised {kind}"
    usual = usual_cause(kind, message, code)
    return Wrong(
        f"{text.rstrip(': .')}. {usual}".strip(),
        f"{kind}: {usual or message.strip()}" if trial.public else f"{kind}: {usual}",
    )


def usual_cause(kind: str, message: str, code: str) -> str:
    if kind == "NameError":
        return (
            "That name is neither an argument nor set in the function: it is misspelt, or it is "
            "a global variable of your notebook."
        )
    if "bitwise_xor" in message or "for ^:" in message:
        return "In Python `^` is not a power. Write `**`, as in `W ** 2`."
    if "'tuple' object cannot be interpreted as an integer" in message and re.search(
        r"randn?\(", code
    ):
        return "`rand` and `randn` take the sizes one by one. Write `*` before the shape, as in `*A.shape`."
    if found := re.search(r"Generator' object has no attribute '(\w+)'", message):
        names = {
            "randn": "standard_normal(shape)",
            "rand": "random(shape)",
            "randint": "integers(low, high, shape)",
        }
        return f"A generator calls that `rng.{names[found[1]]}`." if found[1] in names else ""
    if re.search(r"Cannot interpret '\d+' as a data type", message):
        return "The shape goes in as one tuple, in brackets of its own: `((rows, columns))`."
    if kind == "KeyError" and re.search(r"[A-Za-z]-?\d+'", message):
        return (
            "There is no such layer. Check the layer index: layers count from 1 to L, and L varies."
        )
    if "could not be broadcast" in message or "non-broadcastable" in message:
        if re.search(r"\*\s*[\w\[\]\"'{}() +-]+\.T\b|\.T\s*\*", code):
            return "`*` multiplies entry by entry; the matrix product is `@`."
        return "The arrays' shapes do not fit: check that the right ones meet, by layer index, name and axis."
    if "mismatch in its core dimension" in message or "not aligned" in message:
        return "The matrix product's shapes do not fit: check transposes, order and layer index."
    if "cannot reshape" in message:
        return "The shape does not follow the input: is it hard-coded?"
    return ""
