"""Which steps of a run could have had a part in an answer.

This only ever asks for more running or more judging, and so it says yes wherever it cannot tell.
"""

import ast
import sys
from collections.abc import Callable, Sequence

from heldout_grader.sandbox.program import Step
from heldout_grader.sandbox.statements import ANY_NAME, IMPORTS, NAMESPACE_TOOLS, Statement

FILE_READERS = {"open", "load", "loadtxt", "genfromtxt", "fromfile", "read_text", "read_bytes"}
LOOKS_OUTSIDE = FILE_READERS | NAMESPACE_TOOLS | {"exists", "listdir", "environ", "get_ipython"}
REBINDS = NAMESPACE_TOOLS | {"get_ipython", "modules", "__dict__", "__globals__", "reload"}
libraries: set[str] = set()  # loaded before any student's code ran


def note_libraries() -> None:
    libraries.update(sys.modules)


def is_inert(statement: Statement) -> bool:
    """It changes nothing but the names that it binds, and to the same values in any run."""
    if isinstance(statement.node, IMPORTS):
        return statement.imports <= libraries
    return statement.only_declares


def steps_behind(
    wanted: set[str], steps: Sequence[Step], names_in: Callable[[Statement], set[str]]
) -> list[Step]:
    """The steps that bind these names, or what those steps read, and so on. `wanted` grows."""
    binders: dict[str, list[Step]] = {}
    for step in steps:
        for name in step.statement.binds:
            binders.setdefault(name, []).append(step)
    found: dict[int, Step] = {}
    waiting = [*wanted, ANY_NAME]
    while waiting:
        for step in binders.pop(waiting.pop(), ()):
            found[id(step)] = step
            new = names_in(step.statement) - wanted
            wanted |= new
            waiting += new
    return list(found.values())


def last_influence(name: str, steps: Sequence[Step]) -> int:
    """The place of the last step that could have changed what the answer does."""
    ran, wanted = [step for step in steps if step.outcome != "held back"], {name}
    behind = steps_behind(wanted, ran, lambda statement: statement.mentions)
    is_out_of_reach = (
        all(is_inert(step.statement) for step in behind)
        and is_sealed(name, behind, wanted, ran)
        and not any(reaches_far(step.statement) for step in ran if not step.released)
    )
    ids_behind = set(map(id, behind))
    for place in reversed(range(len(ran))):
        step = ran[place]
        if id(step) in ids_behind or not (is_out_of_reach or is_harmless(step)):
            return place
    return -1


def reaches_far(statement: Statement) -> bool:
    """It could change a library, or a name that it does not visibly bind."""
    unknown = statement.imports - libraries
    return bool(unknown or statement.binds_when_called or statement.mentions & REBINDS)


def is_harmless(step: Step) -> bool:
    is_call = isinstance(step.statement.node, (ast.Expr, ast.Assert))  # such as summary()
    return is_inert(step.statement) or (step.released and is_call)


def is_sealed(name: str, behind: Sequence[Step], wanted: set[str], steps: Sequence[Step]) -> bool:
    """The answer is made of functions, libraries and constants, which no other cell can alter."""
    for step in behind:
        statement = step.statement
        if step.released:
            continue
        has_state = isinstance(statement.node, ast.ClassDef) and name not in statement.binds
        if step.outcome != "done" or has_state or not is_inert(statement):
            return False
        if statement.imports - libraries or statement.mentions & LOOKS_OUTSIDE:
            return False
    return not any(step.statement.binds_when_called & wanted for step in steps if not step.released)


def cells_to_finish(name: str, steps: Sequence[Step]) -> set[int]:
    """The cells that were cut short or held back, and on which the answer could depend."""

    def unfinished(names_in: Callable[[Statement], set[str]]) -> list[Step]:
        wanted = {name}
        behind = steps_behind(wanted, steps, names_in)
        troubled = [step for step in steps if not step.released and step.outcome != "done"]
        if troubled and not is_sealed(name, behind, wanted, steps):
            wanted.update(*(names_in(step.statement) for step in troubled))
            behind = troubled + steps_behind(wanted, steps, names_in)
        return [step for step in behind if step.outcome in ("cut", "held back")]

    if not unfinished(lambda statement: statement.mentions):  # the quick look
        return set()
    return {step.index for step in unfinished(lambda statement: statement.reads)}
