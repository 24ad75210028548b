"""Recognise a student's cells, and put the course's own cells back around them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from heldout.judging.code_facts import is_blank
from heldout.judging.symptoms import listed
from heldout_grader.course import cells
from heldout_grader.course.cells import defined
from heldout_grader.intake.parse import Handed
from heldout_grader.intake.template import Template

MAX_OWN_CELL = 1_000_000


@dataclass
class Placed:
    handed: Handed
    name: str = ""  # the grade_id that it has in the repaired notebook


@dataclass
class Repaired:
    template: Template
    cells: list[Placed] = field(default_factory=list)
    answers: dict[str, Handed] = field(default_factory=dict)
    as_handed: list[Placed] = field(default_factory=list)  # with edits and moves left as they were
    foreign: int = 0
    not_handed_out: set[str] = field(default_factory=set)  # added after their version
    notes: list[str] = field(default_factory=list)

    def is_attempted(self, name: str) -> bool:
        if name not in self.answers:
            return False
        given, stub = self.answers[name].source, cells.text(self.template.answers[name])
        if self.template.answers[name]["cell_type"] != "code":
            return given.strip() not in ("", stub.strip())
        return not is_blank(given, stub)


def repair(handed: Sequence[Handed], template: Template) -> Repaired:
    result = Repaired(template)
    tags = [tag_of(cell, template) for cell in handed]
    places = find_answers(handed, tags, template, result.notes)
    if handed and template.other_versions:
        result.not_handed_out = template.added_since(
            {c.source.strip() for c in handed}, {*tags, *places}
        )
    missing = [n for n in template.answers if n not in places and n not in result.not_handed_out]
    result.notes += [f"The cell of `{name}` is missing." for name in missing]
    handed = with_written_answers_joined(handed, places, template, result.notes)
    names = {index: name for name, index in reversed(places.items())}
    locked: set[str] = set()
    for index, (cell, tag) in enumerate(zip(handed, tags)):
        if name := names.get(index):
            kind = template.answers[name]["cell_type"]
            if cell.kind != kind:
                result.notes.append(
                    f"The cell of `{name}` was a {cell.kind[:10]} cell, and was read as {kind}."
                )
            result.cells.append(Placed(cell._replace(kind=kind), name))
            result.as_handed.append(result.cells[-1])
        elif tag and tag not in template.answers:
            result.as_handed.append(Placed(cell, tag))
            text = cell.source.strip()
            is_intact = text in template.released_texts or text == template.full_text[tag].strip()
            if is_intact and tag not in locked:
                locked.add(tag)
                result.cells.append(
                    Placed(cell._replace(source=cells.text(template.skeleton[tag])), tag)
                )
        elif len(cell.source) > MAX_OWN_CELL:
            result.notes.append(
                f"A cell of {len(cell.source):,} characters is too long, and was left out."
            )
        else:
            result.foreign += bool(cell.grade_id) and not tag
            result.cells.append(Placed(cell))
            result.as_handed.append(Placed(cell, tag))
    result.answers = {name: handed[index] for name, index in places.items()}
    if restored := [n for n in restore_skeleton(result) if n not in result.not_handed_out]:
        which = listed(restored) if len(restored) <= 3 else f"{len(restored)} set-up and test cells"
        result.notes.append(
            f"The course's own version of {which} was put back: it was deleted, edited or moved."
        )
    if result.foreign:
        result.notes.append("Cells from another assignment were treated as ordinary cells.")
    own = (p.handed for p in result.cells if p.handed.source.strip() not in template.released_texts)
    if any(
        c.kind == "code" and re.search(r"(?m)^[ \t]*(![a-z]|%pip|%conda)", c.source) for c in own
    ):
        result.notes.append("Shell commands, such as `!pip install`, are not run in grading.")
    return result


def with_written_answers_joined(
    handed: Sequence[Handed], places: dict[str, int], template: Template, notes: list[str]
) -> list[Handed]:
    """A written answer goes on in the student's own text cells below its placeholder."""
    joined = list(handed)
    for name, at in places.items():
        if template.answers[name]["cell_type"] == "code":
            continue
        own = takewhile(lambda index: is_own(handed[index], template), range(at + 1, len(handed)))
        if more := [i for i in own if handed[i].kind != "code" and handed[i].source.strip()]:
            texts = [handed[index].source for index in [at, *more]]
            if texts[0].strip() == cells.text(template.answers[name]).strip():
                del texts[0]
            images = {n: image for i in [at, *more] for n, image in handed[i].images.items()}
            joined[at] = handed[at]._replace(source="\n\n".join(texts), images=images)
            for index in more:
                joined[index] = handed[index]._replace(source="", images={})
            notes.append(f"The text in the cells below `{name}` was taken as part of it.")
    return joined


def is_own(cell: Handed, template: Template) -> bool:
    is_released = (
        cell.source.strip() in template.released_texts or cell.cell_id in template.released_ids
    )
    return not (cell.grade_id or is_released)


def tag_of(cell: Handed, template: Template) -> str:
    if cell.grade_id:
        return cell.grade_id if cell.grade_id in template.skeleton else ""
    return template.locked_by_text.get(cell.source.strip()) or template.by_cell_id.get(
        cell.cell_id, ""
    )


def find_answers(
    handed: Sequence[Handed], tags: list[str], template: Template, notes: list[str]
) -> dict[str, int]:
    """The index of each answer's cell: the last attempt to define it, or else the last with its tag."""
    defining: dict[str, list[int]] = {}
    for index, (cell, tag) in enumerate(zip(handed, tags)):
        runs = cell.kind == "code" or tag in template.answers
        foreign = cell.grade_id and not tag
        if runs and not foreign and cell.source.strip() not in template.released_texts:
            for name in {
                template.answer_defining.get(function) for function in defined(cell.source)
            }:
                if name:
                    defining.setdefault(name, []).append(index)
    places, untagged = {}, []
    for name in template.answers:
        tagged = [index for index, tag in enumerate(tags) if tag == name]
        found = defining.get(name, [])
        if name not in template.judged:  # its tests run where the tagged cell stands
            found = tagged or found
        found = found or tagged or after_its_prompt(handed, tags, template, name)
        if not found:
            continue
        stub = cells.text(template.answers[name])
        if len(found) > 1 and name in template.judged:
            found = [i for i in found if not is_blank(handed[i].source, stub)] or found[-1:]
        places[name] = found[-1]
        if len(found) > 1:
            is_exercise = name in template.judged and name not in template.questions
            rule = (
                "The best one that is checked or left in force" if is_exercise else "The last one"
            )
            notes.append(f"`{name}` is in {len(found)} cells. {rule} counts.")
        elif handed[found[-1]].grade_id != name:
            untagged.append(name)
    if untagged:
        which = listed(untagged) if len(untagged) <= 3 else f"{len(untagged)} answers"
        notes.append(f"Cell metadata was missing, so {which} had to be found by name or place.")
    return places


def after_its_prompt(
    handed: Sequence[Handed], tags: list[str], template: Template, name: str
) -> list[int]:
    """An answer with no tag and no name, such as a written one, follows the cell before it."""
    released = template.student["cells"]
    at = released.index(template.answers[name])
    prompt = cells.text(released[at - 1]).strip() if at else None
    return [
        index
        for index, (before, cell) in enumerate(zip(handed, handed[1:]), 1)
        if before.source.strip() == prompt
        and cell.kind == released[at]["cell_type"]
        and not tags[index]
        and cell.source.strip() not in template.released_texts
        and not defined(cell.source) & template.answer_defining.keys()
    ][:1]


def restore_skeleton(result: Repaired) -> list[str]:
    """Give each missing or misplaced course cell its place again. Returns the read-only ones."""
    template, placed, restored = result.template, result.cells, []
    order = list(template.skeleton)
    frontier = 0  # just past every course cell that should come before this one
    for rank, name in enumerate(order):
        positions = {p.name: i for i, p in enumerate(placed) if p.name}
        at, original = positions.get(name), template.skeleton[name]
        if name in template.answers:
            # An empty cell, because a blank stub could override an answer given elsewhere.
            source = ""
        else:
            source = cells.text(original)
            later = [positions[n] for n in order[rank:] if n in template.answers and n in positions]
            ceiling = min((i for i in later if i >= frontier), default=len(placed))
            if at is not None and not (frontier <= at < ceiling):
                del placed[at]
                frontier, at = frontier - (at < frontier), None
            if at is None:
                restored.append(name)
        if at is None:
            at = frontier
            placed.insert(at, Placed(Handed(original["cell_type"], source, name, "", {}), name))
        frontier = max(frontier, at + 1)
    return restored
