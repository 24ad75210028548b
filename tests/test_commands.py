"""init, build, study, check and demo, as their users call them."""

import json
import re
import subprocess
import sys

import pytest

from heldout.judging import plain_data
from heldout.lesson import read_recording
from heldout_grader.answer_key.lesson_key import LessonKey
from heldout_grader.answer_key.recording import made_from
from heldout_grader.answer_key.samples import answered
from heldout_grader.course import cells
from heldout_grader.course.source import Source
from lessons import ROOT
from support import (
    COST,
    FULL,
    cell_of,
    change_source,
    grade,
    heldout,
    nbgrader_book,
    new_course,
    no_half,
    scores,
    snapshot,
    solved,
    submit,
)


def reword(notebook):
    notebook["cells"][0]["source"] = "# A new title"


def test_the_demo_runs_from_any_folder(tmp_path):
    said = heldout(tmp_path, "demo").stdout
    assert all(
        words in said for words in ("model-written", "29 graded", "Commonest mistakes", "truncated")
    )
    assert str(tmp_path / "heldout-demo/feedback") in said
    assert len(list(tmp_path.glob("heldout-demo/feedback/*/02_l2/02_l2.html"))) == 30


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["grade", "02_L2"], "Did you mean 02_l2"),
        (["grade", "02_l2"], "no submissions"),
        (["grade", "02_l2", "nowhere"], "no file or folder"),
        (["grade", "02_l2", "nbgrader_config.py"], "not a zip"),
        (["check", "nowhere.ipynb"], "no notebook"),
        (["check", "nbgrader_config.py"], "not a notebook"),
        (["export"], "Nothing is graded"),
        (["init", "."], "already in use"),
    ],
)
def test_a_mistake_gets_one_line(course, arguments, words):
    [line] = heldout(course, *arguments, expect=2).stderr.splitlines()
    assert words in line


def test_outside_a_course_commands_say_so_and_check_works(tmp_path):
    assert "heldout init" in heldout(tmp_path, "study", expect=2).stderr
    (tmp_path / "Untitled.ipynb").write_text(json.dumps(no_half()))
    found = json.loads(heldout(tmp_path, "check", "Untitled.ipynb", "--json", expect=1).stdout)
    assert (found["status"], found["score"], found["max_score"]) == ("graded", FULL - 2.25, FULL)
    assert found["exercises"][COST]["score"] == 0.75


def test_a_failed_build_changes_nothing_and_staleness_is_seen(course):
    change_source(course, reword)
    assert "stale" in heldout(course, "build", "--check", expect=2).stderr
    keys = course.root / "solutions/02_l2/feedback/keys.py"
    keys.write_text(keys.read_text().replace('{factor: "lambd / m"}', '{factor: "lambd / 2 / m"}'))
    before = snapshot(course.root)
    assert "1/2 is missing.' reads: passed" in heldout(course, "build", "--strict", expect=2).stderr
    assert snapshot(course.root) == before
    assert "1/2 is missing.' reads: passed" in heldout(course, "build").stdout


def test_work_survives_build_update_and_reset(course):
    released, mine = (
        course.root / folder / "02_l2/02_l2.ipynb" for folder in ("notebooks", "work")
    )
    heldout(course, "study", "--version")
    work = json.dumps(no_half())
    for path in (released, mine):
        path.write_text(work)
    change_source(course, reword)
    assert "has been worked in" in heldout(course, "build", expect=2).stderr
    assert released.read_text() == work
    released.unlink()
    heldout(course, "build")
    assert (
        "new version" in heldout(course, "study", "--version").stdout and mine.read_text() == work
    )
    heldout(course, "study", "--reset", "02_l2")
    assert "A new title" in mine.read_text()
    assert [path.read_text() for path in mine.parent.glob("*reset*")] == [work]


def test_the_guides_changes_to_a_graded_lesson_lose_nothing(course):
    answer, test, exercise, key = (
        re.sub(r"(?m)^   ", "", block).strip()
        for block in re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/authors.md").read_text())
    )
    notebook = solved()
    notebook["cells"].append(cells.new("code", answer))
    submit(course, "a", notebook)
    grade(course)
    with nbgrader_book(course) as book:
        book.find_grade("check_deep_cost", "02_l2", "02_l2", "a").manual_score = 1
        book.db.commit()

    def change(source):
        def tagged(text, name, **tag):
            flags = {"grade": False, "solution": False, "locked": False, "schema_version": 3}
            return cells.new("code", text, {"nbgrader": flags | tag | {"grade_id": name}}) | {
                "id": name
            }

        source["cells"][-1:-1] = [
            tagged(answer, "shrink_factor", solution=True),
            tagged(test, "check_shrink_factor", grade=True, locked=True, points=2),
            tagged(
                "assert shrink_factor(1, 1, 2) == 0.5\n0.5",
                "by_hand",
                grade=True,
                locked=True,
                points=1,
            ),
        ]
        cells.tag(cell_of(source, f"check_{COST}"))["points"] = 10
        for name in ("question_4", "check_question_4"):
            source["cells"].remove(cell_of(source, name))

    change_source(course, change)
    for name, addition in [("checks.py", exercise), ("feedback/keys.py", key)]:
        with (course.root / "solutions/02_l2" / name).open("a") as file:
            file.write(f"\n{addition}\n")
    heldout(course, "build", "02_l2")
    assert scores(grade(course)) == {"a": FULL - 1 + 2 + 0.5 + 7 - 1}
    assert list((course.state / "backups").iterdir())


def test_the_student_package_and_the_command_line_import_lightly():
    code = "import sys, heldout, heldout_grader.cli; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_reference_may_be_respaced_and_renamed(course):
    def rewrite(notebook):
        for cell in filter(cells.is_answer, notebook["cells"]):
            text = re.sub(r"\blambd\b", "strength", cells.text(cell)).replace("**2", " ** 2")
            cell["source"] = text.replace("squares", "total").replace('"W1"', "'W1'")

    change_source(course, rewrite)
    stale = [line for line in heldout(course, "build").stdout.splitlines() if line.startswith("  ")]
    assert not [line for line in stale if "no longer applies" in line]


def test_a_new_lesson_works_and_a_broken_one_does_not_build(course):
    heldout(course, "new", "20_mine")
    with (course.root / "solutions/20_mine/feedback/questions.toml").open("a") as file:
        file.write('also_right = ["a"]\n')
    heldout(course, "build", "20_mine")
    blank = json.loads((course.root / "notebooks/20_mine/20_mine.ipynb").read_bytes())
    answers = {
        "mean_square": "def mean_square(W, scale):\n    return scale * np.sum(W**2, axis=1, keepdims=True)",
        "question_1": 'def question_1():\n    return "a"',
    }
    submit(course, "a", answered(blank, answers), "20_mine")
    found = grade(course, lesson="20_mine")["a"]
    assert (
        found["score"] == 1
        and "times what it should be" in found["exercises"]["mean_square"]["diagnosis"]
    )

    def spoil(notebook):
        for cell in notebook["cells"]:
            cell["source"] = (
                cells.text(cell)
                .replace('start("20_mine', 'start("02_l2')
                .replace("panels", "pannels")
            )

    change_source(course, spoil, "20_mine")
    refusal = heldout(course, "build", "20_mine", expect=2).stderr
    assert 'start("20_mine")' in refusal and "pannels" in refusal


@pytest.mark.parametrize(
    "edited_answer, rebuilt",
    [
        ("predict", {"predict"}),
        (
            "dropout_backward",
            {"dropout_backward", "backward_propagation_with_dropout", "deep_backward"},
        ),
    ],
)
def test_a_build_redoes_only_what_an_edit_reaches(tmp_path, edited_answer, rebuilt):
    course = new_course(tmp_path / "course", "03_dropout")
    source = Source.read(course.path("source", ".", "03_dropout"))
    before = {name: made_from(LessonKey(source, False), name) for name in source.answers}

    def edit(notebook):
        cell = cell_of(notebook, edited_answer)
        cell["source"] = cells.text(cell) + "\n# changed"

    change_source(course, edit, "03_dropout")
    key = LessonKey(Source.read(course.path("source", ".", "03_dropout")), False)
    assert {name for name in before if made_from(key, name) != before[name]} == rebuilt


def test_a_partial_build_records_what_a_whole_one_does(course):
    path = course.root / "solutions/02_l2/recording.bin"

    def edit(notebook):
        cell = cell_of(notebook, COST)
        cell["source"] = cells.text(cell).replace("np.sum(W3**2)", "np.sum(W3**2) + 0")

    change_source(course, edit)
    heldout(course, "build")
    partial = read_recording(path)
    path.unlink()
    heldout(course, "build")
    assert plain_data.encode(read_recording(path)) == plain_data.encode(partial)


def test_an_interrupted_build_is_seen_and_finished(course):
    folders = [course.root / step / "02_l2" for step in ("notebooks", "solutions")]
    before = [(folder / "recording.bin").read_bytes() for folder in folders]
    change_source(course, reword)
    heldout(course, "build")
    built = snapshot(course.root)
    for folder, recording in zip(folders, before):  # it stopped after the notebook
        (folder / "recording.bin").write_bytes(recording)
    heldout(course, "build", "--check", expect=2)
    heldout(course, "build")
    assert snapshot(course.root).items() >= built.items()


def test_version_and_verbose(course):
    assert re.fullmatch(r"heldout [\d.]+ .*\n", heldout(course, "--version").stdout)
    assert "Traceback" in heldout(course, "grade", "02_l2", "--verbose", expect=2).stderr
