"""What an answer's code shows without being run. It never decides whether one passes."""

import dis
import linecache
import re
import types
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

PROSE = re.compile(r'(?s)""".*?"""|#[^\n]*')
MAX_LINES = 200
LOADS = ("LOAD_GLOBAL", "LOAD_NAME")
PLACEHOLDERS = {"pass", "...", "return", "returnNone", "raiseNotImplementedError"}


class CodeFacts(NamedTuple):
    blank: bool = False
    calls: tuple[str, ...] = ()  # the notebook's functions that it uses, at any depth
    variables: tuple[str, ...] = ()  # the notebook's variables that it reads
    unused: tuple[int, ...] = ()  # positions of the arguments that it never reads
    lines: tuple[tuple[int, str], ...] = ()  # its own code, numbered as in its cell
    reaches: tuple[str, ...] = ()  # every name of the notebook that it mentions, at any depth
    numbers: tuple[str, ...] = ()  # the fractions that are written in it


@lru_cache(maxsize=128)
def code_lines(source: str) -> set[str]:
    """The lines of code, without docstrings, comments or spacing."""
    return {"".join(line.split()) for line in PROSE.sub("", source).splitlines()} - {""}


def is_blank(source: str, stub: str) -> bool:
    return code_lines(source) <= code_lines(stub) | PLACEHOLDERS


def functions_of(answer: Any, names: dict[str, Any]) -> list[types.FunctionType]:
    """The function itself, or a class's methods, if the notebook defined them."""
    members = vars(answer).values() if isinstance(answer, type) else [answer]
    return [f for f in members if isinstance(f, types.FunctionType) and f.__globals__ is names]


def code_within(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from code_within(constant)


def mentioned(code: types.CodeType) -> list[str]:
    """Global names, and attribute names too. Far quicker to find than globals_read."""
    return [name for inner in code_within(code) for name in inner.co_names]


def globals_read(code: types.CodeType) -> set[str]:
    instructions = (op for inner in code_within(code) for op in dis.get_instructions(inner))
    return {op.argval for op in instructions if op.opname in LOADS}


def source_of(code: types.CodeType) -> str:
    """The function's lines; empty if it was made by exec. inspect would tokenize them, slowly."""
    lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 :]
    last = max(line or 0 for inner in code_within(code) for _, _, line in inner.co_lines())
    length = last - code.co_firstlineno + 1
    # Its last statement may go on for a few lines more.
    depth = len(lines[0]) - len(lines[0].lstrip()) if lines else 0
    rest = takewhile(lambda line: not line[: depth + 1].strip(), lines[length:])
    return "".join([*lines[:length], *rest])


def unused_arguments(code: types.CodeType) -> tuple[int, ...]:
    """Those that are never read, or are replaced by a number."""
    text = PROSE.sub("", source_of(code))
    replaced = re.findall(r"(?m)^    (\w+) *= *[\d.]+ *$", text)
    words = re.findall(r"\w+", text)
    arguments = enumerate(code.co_varnames[: code.co_argcount])
    return tuple(i for i, name in arguments if words.count(name) == 1 or name in replaced)


def is_variable(name: str, value: Any, stub: str) -> bool:
    """Data that an experiment left behind, as opposed to a constant such as EPS."""
    if isinstance(value, (int, float)):
        return name in ("m", "L") or (name.lower() != "eps" and name in re.findall(r"\w+", stub))
    items = (
        value.values() if isinstance(value, dict) else value if type(value) is tuple else [value]
    )
    return any(isinstance(item, np.ndarray) for item in items)


def read(names: dict[str, Any], name: str, stub: str) -> CodeFacts:
    answer = names.get(name)
    reached = [f.__code__ for f in functions_of(answer, names)]
    sources = list(map(source_of, reached))
    used: dict[str, None] = {}
    for code in reached:  # grows as helpers are found
        for other in mentioned(code):
            if other not in used:
                used[other] = None
                reached += [f.__code__ for f in functions_of(names.get(other), names)]
    suspects = [n for n in used if n in names and is_variable(n, names[n], stub)]
    calls = [name for name in used if name not in names or callable(names[name])]
    calls += [f.__name__ for name in calls for f in functions_of(names.get(name), names)]  # aliases
    return CodeFacts(
        bool(sources) and all(sources) and is_blank("".join(sources), stub),
        tuple(dict.fromkeys(calls)),
        tuple(n for n in suspects if any(n in globals_read(code) for code in reached)),
        unused_arguments(answer.__code__) if isinstance(answer, types.FunctionType) else (),
        tuple(enumerate(sources[0].split("\n")[:MAX_LINES], reached[0].co_firstlineno))
        if sources
        else (),
        tuple(name for name in used if name in names),
        tuple({str(c): None for code in reached for c in code.co_consts if type(c) is float}),
    )
