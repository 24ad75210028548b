"""A term, as an instructor lives it: downloads, resubmissions, marks by hand and exports."""

import json
import os
import sqlite3
import zipfile
from datetime import UTC, datetime

import pytest

from heldout_grader import cli
from heldout_grader.course import archives, cells
from heldout_grader.course.times import parse_time
from heldout_grader.lms.collect import collect
from heldout_grader.term import database
from heldout_grader.term.roster import Roster
from lessons import ROOT, book
from support import (
    COST,
    FULL,
    as_bytes,
    cell_of,
    change_source,
    configure,
    download,
    grade,
    heldout,
    index_of,
    mark_by_hand,
    new_course,
    no_half,
    scores,
    snapshot,
    solved,
    submit,
    table,
)

WRONG = FULL - 2.25
CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,02_l2 (8),3. Dropout (9)
    Points Possible,,,,,24.00,
"A, Student",4821,,a,One,{},
"B, Student",4822,,b,One,{},
"C, Student",4823,,c,One,,
"""
MOODLE = """Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Grade can be changed,Last modified (submission),Last modified (grade),Feedback comments
Participant 11,Student A,a@example.org,Submitted,Team Blue,,24.00,Yes,"Monday, 1 March 2027, 9:00 AM",-,
Participant 12,Student B,b@example.org,Submitted,Team Red,,24.00,Yes,"Tuesday, 2 March 2027, 9:00 AM",-,
Participant 13,Student C,c@example.org,Submitted,Team Red,,24.00,Yes,"Tuesday, 2 March 2027, 9:00 AM",-,
"""


def sheet(course, text):
    (course.root / "sheet.csv").write_text(text)
    return "sheet.csv"


def held(course, student):
    folder = course.path("submitted", student, "02_l2")
    return {p.name: p.read_text() for p in folder.iterdir() if p.suffix in (".ipynb", ".py")}


def take(course, path):
    return collect(course, "02_l2", [path], Roster.load(course))


def test_files_that_belong_together_stay_together(course, tmp_path):
    canvas = {
        "studenta_4821_99310_part-1.ipynb": "1",
        "studenta_4821_99311_part-2.ipynb": "2",
        "studenta_4821_99312_helpers-1.py": "h",
    }
    take(course, download(tmp_path, canvas))
    assert held(course, "4821") == {"part-1.ipynb": "1", "part-2.ipynb": "2", "helpers.py": "h"}
    for time, name in [("107", "new.ipynb"), ("105", "helpers.py"), ("100", "old.ipynb")]:
        take(
            course, download(tmp_path, {f"71-900 - Student A - Mar 1, 2027 {time} PM/{name}": time})
        )
    assert held(course, "71") == {"helpers.py": "105", "new.ipynb": "107"}


def test_another_assignments_download_is_refused_and_changes_nothing(course, tmp_path):
    grade(course, download(tmp_path, {"studenta_4821_99310_02_l2.ipynb": solved()}))
    before = snapshot(course.root)
    other = download(tmp_path, {"studenta_4821_99999_hw.ipynb": solved("03_dropout")})
    assert "03_dropout" in heldout(course, "grade", "02_l2", other, expect=2).stderr
    assert snapshot(course.root) == before


def test_nobody_is_merged_on_a_guess_and_no_work_goes_unmentioned(course, tmp_path):
    days = {"monday/a.ipynb": solved(), "monday/b.ipynb": no_half(), "s3/02_l2.ipynb": solved()}
    days["s4/work.zip"] = archives.make(
        [("heldout/02_l2.ipynb", as_bytes(solved())), ("heldout/heldout/__init__.py", b"")]
    )
    (course.root / "submitted/s7").mkdir(parents=True)
    (course.root / "submitted/s7/02_l2.ipynb").write_bytes(as_bytes(solved()))
    done = heldout(course, "grade", "02_l2", download(tmp_path, days), "--json", expect=1)
    assert scores(json.loads(done.stdout)["students"]) == {"s3": FULL, "s4": FULL}
    assert all(
        name in done.stderr for name in ("monday/a.ipynb", "monday/b.ipynb", "s7/02_l2.ipynb")
    )
    heldout(course, "roster", sheet(course, CANVAS.format("", "")))
    assert scores(grade(course, tmp_path / "download.zip", expect=1)) == {"a": FULL, "b": WRONG}


def test_moodle_teams_reach_every_member_with_the_worksheets_times(course, tmp_path):
    configure(course.root, "c.Heldout.late_percent_per_day = 10\nc.Heldout.timezone = 'UTC'")
    heldout(course, "due", "02_l2", "2027-03-01")
    teams = {
        "Team Red_11_assignsubmission_file/02_l2.ipynb": solved(),
        "Team Blue_12_assignsubmission_file/02_l2.ipynb": no_half(),
    }
    path = download(tmp_path, teams)
    os.utime(path, (2e9, 2e9))  # downloaded after the times in the sheet
    assert "could not be applied" in heldout(course, "grade", "02_l2", path).stdout
    heldout(course, "export", sheet(course, MOODLE))
    out = course.root / "exports"
    assert [row["Grade"] for row in table(out / "02_l2/moodle-upload.csv")] == [
        "21.75",
        "21.60",
        "21.60",
    ]
    assert [(r["name"], r["02_l2"]) for r in table(out / "term.csv")] == [
        ("Student A", "21.75"),
        ("Student B", "21.6"),
        ("Student C", "21.6"),
    ]
    days_late = {row["name"]: row["days_late"] for row in table(out / "02_l2/grades.csv")}
    assert days_late == {"Student A": "0.0", "Student B": "0.375", "Student C": "0.375"}


def test_a_canvas_term(tmp_path):
    course = new_course(tmp_path / "50%20 of a course?", "02_l2", "03_dropout")
    submit(course, "last_term", solved())
    week = {
        "teamred_4821_99310_02_l2.ipynb": no_half(),
        "studentc_4823_99311_02_l2.ipynb": solved(),
    }
    grade(course, download(tmp_path, week))
    dropout = {"studenta_4821_99400_03.ipynb": solved("03_dropout")}
    grade(course, download(tmp_path, dropout), lesson="03_dropout")
    (course.root / "groups.csv").write_text(
        "name,canvas_user_id,user_id,login_id,sections,group_name\n"
        "Student A,4821,,a,One,Team Red\nStudent B,4822,,b,One,Team Red\n"
    )
    assert (
        "last_term"
        in heldout(course, "roster", sheet(course, CANVAS.format("", "")), "groups.csv").stdout
    )
    assert "heldout export 02_l2" in heldout(course, "status").stdout
    before = course.gradebook.read_bytes()
    heldout(course, "export", "sheet.csv")
    heldout(course, "report")
    assert course.gradebook.read_bytes() == before
    out = course.root / "exports"
    filled = [(row["02_l2 (8)"], row["3. Dropout (9)"]) for row in table(out / "canvas-upload.csv")]
    assert filled[1:] == [("21.75", "28.00"), ("21.75", ""), ("24.00", "")]
    assert [row["student"] for row in table(out / "term.csv")] == ["4821", "4822", "4823"]
    assert "teamred_4821_99310_02_l2.html" in zipfile.ZipFile(out / "02_l2/feedback.zip").namelist()
    assert "heldout export" not in heldout(course, "status").stdout

    # The group hands in again, under its other member; and one grade is typed over in Canvas.
    grade(course, download(tmp_path, {"teamred_4822_99500_02_l2.ipynb": solved()}))
    said = heldout(course, "export", "02_l2", sheet(course, CANVAS.format("21.75", "20"))).stdout
    assert [row["02_l2 (8)"] for row in table(out / "02_l2/canvas-upload.csv")][1:3] == [
        "24.00",
        "20",
    ]
    assert "B, Student (4822) has 20, and Heldout 24.00" in said

    # The next project has other groups, and this one's work stays with those who did it.
    groups = course.root / "groups.csv"
    groups.write_text(groups.read_text().replace("Student A,4821", "Student C,4823"))
    mark_by_hand(course, "4822", COST, 1)
    heldout(course, "roster", "groups.csv")
    heldout(course, "export")
    assert [row["02_l2"] for row in table(out / "term.csv")] == ["22.0", "22.0", "24.0"]


def test_a_time_written_by_staff_counts_and_outlasts_the_next_download(course, tmp_path):
    configure(course.root, "c.Heldout.late_percent_per_day = 10\nc.Heldout.timezone = 'UTC'")
    heldout(course, "due", "02_l2", "2027-03-01")
    week = download(tmp_path, {"studenta_LATE_4821_99310_02_l2.ipynb": solved()})
    assert "timestamp.txt" in heldout(course, "grade", "02_l2", week).stdout
    (course.root / "submitted/4821/02_l2/timestamp.txt").write_text("2027-03-02 09:15 UTC")
    assert scores(grade(course)) == scores(grade(course, week)) == {"4821": 21.6}


def test_a_sheet_that_brings_someone_back_says_so(course):
    submit(course, "4821", solved())
    grade(course)
    whole = CANVAS.format("", "")
    heldout(course, "roster", sheet(course, whole))
    heldout(course, "roster", sheet(course, whole.partition('"C, ')[0]))
    assert "lists them: C, Student" in heldout(course, "export", sheet(course, whole)).stdout
    refusal = heldout(course, "export", "02_l2", "sheet.csv", "--column", "nope", expect=2).stderr
    assert "is called nope" in refusal


def test_a_mark_by_hand_belongs_to_the_answer_that_was_read(course):
    submit(course, "a", no_half())
    pdf = submit(course, "b", "%PDF", name="mine.pdf")
    grade(course, expect=1)
    mark_by_hand(
        course, "a", COST, 1, "Mind the **half**. [x](javascript:alert(1)) ![](http://x/y)"
    )
    mark_by_hand(course, "a", "deep_cost", 1.5)
    for name in book("02_l2").source.answers:
        mark_by_hand(course, "b", name, 0)
    assert scores(grade(course)) == {"a": FULL - 2.5, "b": 0}
    page = (course.root / "feedback/a/02_l2/02_l2.html").read_text()
    assert "<strong>half</strong>" in page and 'href="javascript' not in page and "<img" not in page

    pdf.unlink()
    for student in "ab":
        submit(course, student, solved())
    students = grade(course, expect=1)
    assert scores(students) == {"a": FULL - 0.5, "b": FULL}
    assert students["a"]["set_aside"] == [f"1 of 3 on {COST} (answer changed)"]
    assert "half</strong>" not in (course.root / "feedback/a/02_l2/02_l2.html").read_text()
    mark_by_hand(course, "a", COST, None)  # formgrader's Resolve
    assert not grade(course, "--force", expect=1)["a"]["set_aside"]
    submit(course, "a", no_half())
    assert scores(grade(course, expect=1))["a"] == FULL - 2.5


def test_nothing_stale_is_written_and_an_autosave_is_no_change(course):
    path = submit(course, "a", solved())
    grade(course)

    def autosave(notebook):
        notebook["metadata"]["language_info"] = {"name": "python", "version": "3.99"}
        for cell in notebook["cells"]:
            cell["metadata"] |= {"editable": True, "tags": []}
        notebook["cells"].append(cells.new("code", "") | {"id": "new"})

    change_source(course, autosave)
    heldout(course, "bundle", "out.zip")
    assert "0 marked now" in heldout(course, "grade", "02_l2").stdout
    path.write_bytes(as_bytes(no_half()))
    for command in ("export", "report"):
        assert "files of a have changed" in heldout(course, command, expect=2).stderr
    grade(course)
    change_source(course, lambda n: cells.tag(cell_of(n, f"check_{COST}")).update(points=6))
    heldout(course, "build")
    assert "lesson has changed" in heldout(course, "export", expect=2).stderr
    assert not (course.root / "exports").exists()


def test_penalties_are_written_only_on_purpose(course):
    configure(course.root, "c.Heldout.late_percent_per_day = 10")
    heldout(course, "due", "02_l2", "2027-02-01", "23:59", "UTC+2")
    heldout(course, "extend", "02_l2", "early", "3")
    for student in ("late", "early"):
        submit(course, student, solved())
        submit(course, student, "2027-02-02 14:58:23.9 America/Los_Angeles", name="timestamp.txt")
    expected = {"late": FULL - 4.8, "early": FULL}
    assert scores(grade(course)) == expected
    configure(course.root, "c.Heldout.late_percent_per_day = 20")
    assert "late penalties" in heldout(course, "report", expect=2).stderr
    configure(course.root, "c.Heldout.late_percent_per_day = 0")
    heldout(course, "report")
    assert scores(grade(course)) == expected


@pytest.mark.parametrize(
    "text, hour",
    [
        ("23:59 UTC+2", 21),
        ("23:59 GMT-05:30", 5),
        ("23:59 +0200", 21),
        ("23:59 Europe/Paris", 22),
        ("11:59 pm", 23),
    ],
)
def test_a_zone_means_what_people_mean(text, hour):
    assert parse_time(f"2027-03-01 {text}", UTC).hour == hour


@pytest.mark.parametrize(
    "text", ["2027", "2027-03", "March 2027", "23:59", "1 March", "2027-03-01 9:00 Mars/Base"]
)
def test_part_of_a_date_is_no_date(text):
    with pytest.raises(ValueError, match="not clear|unknown"):
        parse_time(text, UTC)
    assert parse_time("2027-03-13", UTC) == datetime(2027, 3, 13, 23, 59, 59)


def test_a_reflection_reaches_its_marker_wherever_it_was_typed(mark):
    lesson = "12_capstone"
    notebook = solved(lesson, fit_predict=book(lesson).stub("fit_predict"))
    assert mark(notebook, lesson).verdicts["reflection"].status == "not attempted"
    notebook["cells"].insert(
        index_of(notebook, "reflection") + 1, cells.new("markdown", "It overfits.")
    )
    printed = {"output_type": "stream", "name": "stdout", "text": "dev 71.3%"}
    notebook["cells"].append(cells.new("code", "pass") | {"outputs": [printed]})
    result = mark(notebook, lesson)
    shown = json.loads(result.notebook)
    assert (
        result.verdicts["reflection"] is None
        and cell_of(shown, "reflection")["source"] == "It overfits."
    )
    assert b"Marking guide" in result.notebook and b"dev 71.3%" in result.notebook


def test_staff_only_text_is_flagged_for_staff_alone(course):
    submit(course, "a", (ROOT / "solutions/02_l2/02_l2.ipynb").read_bytes())
    submit(course, "b", solved())
    students = grade(course)
    assert scores(students) == {"a": FULL, "b": FULL}
    assert "only staff" in students["a"]["flags"][0] and not students["b"]["flags"]
    assert "only staff" not in (course.root / "feedback/a/02_l2/02_l2.html").read_text()


def test_a_gradebook_that_cannot_be_written_gets_one_line(course, monkeypatch, capsys):
    heldout(course, "due", "02_l2", "none")
    monkeypatch.chdir(course.root)
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.1)
    holder = sqlite3.connect(course.gradebook)
    holder.execute("BEGIN EXCLUSIVE")
    assert cli.main(["due", "02_l2", "2027-03-01"]) == 2
    holder.close()
    connect = sqlite3.connect

    def with_pragma(pragma):
        def limited(*arguments, **options):
            db = connect(*arguments, **options)
            db.execute(f"PRAGMA {pragma}")
            return db

        monkeypatch.setattr(sqlite3, "connect", limited)

    submit(course, "a", solved())
    for pragma in ("query_only = ON", "max_page_count = 1"):
        with_pragma(pragma)
        assert cli.main(["grade", "02_l2", "--json", "--jobs", "1"]) == 2
    locked, read_only, full = capsys.readouterr().err.splitlines()
    assert "another program" in locked and "read-only" in read_only and "disk is full" in full
