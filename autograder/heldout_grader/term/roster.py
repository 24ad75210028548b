"""Who the students are, from the LMS's own sheets, and whose work each submission is."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

from heldout_grader.course import files
from heldout_grader.course.errors import UsageError
from heldout_grader.course.folder import Course
from heldout_grader.term.results import StudentResult


@dataclass
class Person:
    key: str  # the same in every sheet
    name: str
    ids: list[str]
    has_left: bool = False


@dataclass
class Listed:
    """A row of a sheet."""

    person: Person
    groups: list[str]  # its group; or, in a sheet of unknown language, whatever may name one
    participant: str = ""  # Moodle's id, which belongs to one assignment
    time: str = ""  # handed in, in ISO form, on the LMS's clock


@dataclass
class Enrolment:
    """What the sheets said about one assignment, by each person's key."""

    participants: dict[str, str] = field(default_factory=dict)
    groups: dict[str, list[str]] = field(default_factory=dict)
    named_groups: dict[str, list[str]] = field(default_factory=dict)  # as they were when work came
    times: dict[str, str] = field(default_factory=dict)
    # The attempt that each time is for.
    timed_attempts: dict[str, str] = field(default_factory=dict)
    extensions: dict[str, float] = field(default_factory=dict)  # days, granted before handing in


@cache
def plain_id(text: str) -> str:
    """The same for every way in which a spreadsheet may spell an id."""
    text = unicodedata.normalize("NFC", text).strip().lstrip("#'").casefold()
    if number := re.fullmatch(r"0*(\d+|\d{1,3}(?:[ ,.\u00a0]\d{3})+)(?:[.,]00?)?", text):
        return re.sub(r"\D", "", number[1])
    return text


@cache
def words_of(text: str) -> tuple[str, ...]:
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return tuple(
        re.findall(r"[^\W_]+", "".join(c for c in decomposed if not unicodedata.combining(c)))
    )


@cache
def plain_name(text: str) -> str:
    return " ".join(sorted(words_of(text)))


def plain_group(text: str) -> str:
    return "".join(words_of(text))


@dataclass
class Roster:
    system: str = ""
    people: dict[str, Person] = field(default_factory=dict)
    # Given for no assignment in particular.
    groups: dict[str, list[str]] = field(default_factory=dict)
    enrolments: dict[str, Enrolment] = field(default_factory=dict)
    gone: dict[str, list[str]] = field(default_factory=dict)  # by assignment: nobody's submissions

    @classmethod
    def load(cls, course: Course) -> "Roster":
        roster = cls(**files.read_json(course.state / "roster.json"))
        roster.people = {key: Person(**p) for key, p in roster.people.items()}  # type: ignore[arg-type]
        roster.enrolments = {a: Enrolment(**e) for a, e in roster.enrolments.items()}  # type: ignore[arg-type]
        return roster

    def save(self, course: Course) -> None:
        files.write(course.state / "roster.json", json.dumps(self, default=vars))

    def enrolment(self, assignment: str) -> Enrolment:
        return self.enrolments.setdefault(assignment, Enrolment())

    def take(
        self, system: str, rows: Sequence[Listed], assignments: Sequence[str] = ()
    ) -> list[str]:
        """Add a sheet's people. Its groups, ids and times are for these assignments.

        Returns what staff should know.
        """
        moved, returned = [], []
        if system != self.system:
            self.system, self.people, self.groups = system, {}, {}
        for row in rows:
            key = row.person.key
            if known := self.people.get(key):
                if known.has_left:
                    returned.append(known.name or key)
                known.name, known.has_left = row.person.name or known.name, False
                known.ids = row.person.ids if len(row.person.ids) >= len(known.ids) else known.ids
            else:
                self.people[key] = row.person
            if row.groups and not assignments and not row.participant:
                self.groups[key] = row.groups
            for enrolment in map(self.enrolment, assignments):
                if row.participant:
                    enrolment.participants[key] = row.participant
                if row.groups:
                    if len(row.groups) == 1 and enrolment.groups.get(key, row.groups) != row.groups:
                        moved.append(f"{row.person.name} to {row.groups[0]}")
                    enrolment.groups[key] = row.groups
                # An older sheet's time does not replace a newer one.
                if row.time and row.time >= enrolment.times.get(key, ""):
                    enrolment.times[key] = row.time
                    enrolment.timed_attempts.pop(key, None)
        news = {
            "Moved to another group, and to its score": moved,
            "Had left, and is back on the roster since this sheet lists them": returned,
        }
        return [f"{what}: {'; '.join(names)}." for what, names in news.items() if names]

    def owners(self, assignment: str, results: Iterable[StudentResult]) -> dict[str, StudentResult]:
        """The submission of each person who has one. A group's members share theirs."""
        results, enrolment = list(results), self.enrolment(assignment)
        teams = members_by_group(enrolment.groups)
        claims: dict[str, list[StudentResult]] = {}
        finder = Finder(self, enrolment, results)
        for result in results:
            keys = finder.people_for(result)
            team = teams.get(plain_group(result.lms_name)) if self.system == "Moodle" else None
            is_own = any(
                plain_name(self.people[k].name) == plain_name(result.lms_name) for k in keys
            )
            # Moodle names a team's folder after the team, with an id that is no participant's.
            for key in team if team and not is_own else keys:
                claims.setdefault(key, []).append(result)
        for key, rivals in claims.items():
            if len(rivals) > 1:
                raise UsageError(
                    f"In {assignment}, the submissions {rivals[0].student} and {rivals[1].student} "
                    f"both fit {self.people[key].name or key}. Check that row of the sheet, or "
                    "remove one from submitted/."
                )
        owned = {key: rivals[0] for key, rivals in claims.items() if key in self.people}
        if self.system != "Moodle":
            self.share_within_groups(owned, enrolment)
        return owned

    def share_within_groups(self, owned: dict[str, StudentResult], enrolment: Enrolment) -> None:
        """Canvas gives a group's files under the group's name and one member's id.

        Work stays with the members that its group had then, whatever groups come later.
        """
        settled = members_by_group(enrolment.named_groups)
        open_groups = members_by_group(
            {k: g for k, g in self.groups.items() if k not in enrolment.named_groups}
        )
        for group, members in (members_by_group(enrolment.groups) or open_groups | settled).items():
            handed = [owned[key] for key in members if key in owned]
            if not enrolment.groups:
                handed = [r for r in handed if plain_group(r.origin.lms.get("prefix", "")) == group]
                enrolment.named_groups |= dict.fromkeys(members if handed else (), [group])
            if handed:
                latest = max(
                    handed, key=lambda r: (r.origin.lms.get("upload", 0), str(r.timestamp or ""))
                )
                owned |= dict.fromkeys(filter(self.people.__contains__, members), latest)


def members_by_group(groups: dict[str, list[str]]) -> dict[str, list[str]]:
    members: dict[str, list[str]] = {}
    for key, names in groups.items():
        for name in filter(None, map(plain_group, names)):
            members.setdefault(name, []).append(key)
    return members


class Finder:
    """Finds the person behind a submission by the LMS's id, or else by a name that is unique."""

    def __init__(
        self, roster: Roster, enrolment: Enrolment, results: Sequence[StudentResult]
    ) -> None:
        self.system, self.people, self.participants = (
            roster.system,
            roster.people,
            enrolment.participants,
        )
        self.by_id: dict[str, list[tuple[int, str]]] = {}
        self.by_name: dict[str, list[str]] = {}
        for key, person in self.people.items():
            ids = person.ids
            if self.system == "Moodle":
                ids = [re.sub(r"^\D+", "", self.participants.get(key, "")), *ids]
            for rank, text in enumerate(ids):
                if text:
                    self.by_id.setdefault(plain_id(text), []).append((rank, key))
            self.by_name.setdefault(plain_name(person.name), []).append(key)
        self.namesakes = Counter(plain_name(r.lms_name or r.student) for r in results)

    def people_for(self, result: StudentResult) -> list[str]:
        system, found = (
            result.origin.lms.get("system"),
            self.by_id.get(plain_id(result.student), []),
        )
        first = 0 if system == self.system != "Brightspace" else min(found, default=(0, ""))[0]
        keys = [key for rank, key in found if rank == first]
        if system == self.system == "Canvas":
            return keys
        # Brightspace's downloads carry an internal id, and Moodle's may carry a group's.
        if words := set(words_of(result.lms_name)):
            keys = [key for key in keys if self.could_be_called(key, words)]
        name = plain_name(result.lms_name or result.student)
        is_unique = self.namesakes[name] == 1 == len(self.by_name.get(name, []))
        has_other_id = (
            system == "Moodle" and is_unique and self.by_name[name][0] in self.participants
        )
        return keys or (self.by_name[name] if name and is_unique and not has_other_id else [])

    def could_be_called(self, key: str, words: set[str]) -> bool:
        """Under Moodle's blind marking, everyone is called by the word for "Participant"."""
        name, label = self.people[key].name, re.sub(r"\d", "", self.participants.get(key, ""))
        return not name or bool(words & {*words_of(name), *words_of(label)})
