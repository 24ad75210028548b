"""Notebook cells as plain dicts, with nbgrader's meaning.

nbgrader has the same predicates, but importing it takes longer than grading 30 submissions.
"""

import re
from functools import lru_cache
from typing import Any

Cell = dict[str, Any]
Notebook = dict[str, Any]
CHECK_PREFIX = "check_"
DEFINITION = re.compile(r"(?m)^(?:def|class)[ \t]+(\w+)|^(\w+)[ \t]*=[ \t]*lambda\b")
START = re.compile(r"(?m)^start\([\"']([\w .-]{1,80})[\"']\)")


def text(cell: Cell) -> str:
    source = cell["source"]
    return source if isinstance(source, str) else "".join(source)


def tag(cell: Cell) -> dict[str, Any]:
    return cell["metadata"].get("nbgrader", {})


def name(cell: Cell) -> str:
    return tag(cell).get("grade_id", "")


def is_answer(cell: Cell) -> bool:
    return bool(tag(cell).get("solution"))


def is_test(cell: Cell) -> bool:
    return bool(tag(cell).get("grade")) and not is_answer(cell) and cell["cell_type"] == "code"


def is_manual(cell: Cell) -> bool:
    """Has points that a person gives."""
    return bool(tag(cell).get("grade") or tag(cell).get("task")) and not is_test(cell)


def points(cell: Cell) -> float:
    return float(tag(cell).get("points", 0))


def new(kind: str, source: str, metadata: dict[str, Any] | None = None) -> Cell:
    cell: Cell = {"cell_type": kind, "metadata": metadata or {}, "source": source}
    return cell | {"outputs": [], "execution_count": None} if kind == "code" else cell


@lru_cache(maxsize=256)
def defined(source: str) -> set[str]:
    """The functions and classes at the top level of a cell's text. It need not be valid Python."""
    if '"""' in source or "'''" in source:  # an old attempt may be parked in a string
        source = re.sub(r'(?s)""".*?"""|\'\'\'.*?\'\'\'', "", source)
    return {function or variable for function, variable in DEFINITION.findall(source.lstrip())}


def lessons_started(source: str) -> list[str]:
    return START.findall(source) if "start(" in source else []
