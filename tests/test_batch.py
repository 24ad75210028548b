"""`heldout grade` on a class: nothing is lost, and nothing is done twice."""

import json
import os
import signal
import sqlite3
import subprocess
from datetime import timedelta

import psutil

from heldout_grader.answer_key.samples import write_class
from heldout_grader.term.reading import read_results
from support import (
    BIN,
    COST,
    FULL,
    cell_of,
    configure,
    grade,
    heldout,
    nbgrader_book,
    no_half,
    scores,
    solved,
    submit,
    wait_until,
)


def page(course, student):
    return (course.path("feedback", student, "02_l2") / "02_l2.html").read_text()


def test_one_bad_file_stops_nothing_and_is_never_a_zero(course):
    paths = [
        submit(course, "right", solved()),
        submit(course, "wrong", no_half()),
        submit(course, "cut", "{"),
    ]
    before = [path.read_bytes() for path in paths]
    students = grade(course, expect=1)
    assert scores(students) == {"cut": None, "right": FULL, "wrong": FULL - 2.25}
    assert (
        students["cut"]["status"] == "needs_attention"
        and "truncated" in students["cut"]["notes"][0]
    )
    assert students["cut"]["exercises"][COST]["score"] is None
    assert students["right"]["exercises"][COST]["diagnosis"] is None
    assert [path.read_bytes() for path in paths] == before
    with nbgrader_book(course) as book:
        assert book.find_submission("02_l2", "wrong").score == FULL - 2.25
        assert book.find_submission("02_l2", "cut").needs_manual_grade
    assert "Not graded" in page(course, "cut")
    assert all(
        part in page(course, "wrong")
        for part in ("21.75 of 24", "1/2 is missing", "Hint", "lambd / m * squares")
    )
    assert (
        "lambd / (2 * m) * squares"
        not in page(course, "wrong").split(f"<code>{COST}</code>:")[1].split("</section>")[0]
    )


def test_a_regrade_redoes_only_what_changed_and_keeps_what_staff_entered(course):
    path = submit(course, "a", solved())
    submit(course, "b", no_half())
    grade(course)
    with nbgrader_book(course) as book:
        book.find_grade("check_deep_cost", "02_l2", "02_l2", "a").manual_score = 1
        book.find_comment("deep_cost", "02_l2", "02_l2", "a").manual_comment = "<b>See me</b>"
        book.find_submission("02_l2", "a").extension = timedelta(days=2)
        book.find_submission_notebook("02_l2", "02_l2", "a").late_submission_penalty = 0.5
        book.db.commit()
    assert "0 marked now, 2 unchanged" in heldout(course, "grade", "02_l2").stdout
    assert "&lt;b&gt;See me" in page(course, "a")

    worse, times = no_half(), path.stat()
    worse["cells"].remove(cell_of(worse, f"check_{COST}"))
    submit(course, "a", worse)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert "1 marked now, 1 unchanged" in heldout(course, "grade", "02_l2").stdout

    keys = course.root / "solutions/02_l2/feedback/keys.py"
    keys.write_text(keys.read_text().replace("its 1/2 is missing", "halve it"))
    assert "heldout build" in heldout(course, "grade", "02_l2", expect=2).stderr
    heldout(course, "build")
    assert "2 marked now" in heldout(course, "grade", "02_l2").stdout
    assert "halve it" in page(course, "b")
    a = read_results(course, "02_l2")["a"]
    assert (a.score, a.extension) == (FULL - 2.25 - 1 - 0.5, timedelta(days=2))
    assert a.comments == {("02_l2", "deep_cost"): "<b>See me</b>"}


def test_a_killed_run_is_finished_by_the_next_with_the_same_scores_at_any_jobs(course):
    write_class(course, "02_l2", 90, accidents=False)
    with subprocess.Popen(
        [BIN / "heldout", "grade", "02_l2", "--jobs", "2"], cwd=course.root
    ) as run:
        wait_until(lambda: read_results(course, "02_l2"))
        run.send_signal(signal.SIGSTOP)
        assert "Another heldout command" in heldout(course, "grade", "02_l2", expect=2).stderr
        helpers = psutil.Process(run.pid).children(recursive=True)
        run.kill()
    wait_until(lambda: not any(p.is_running() and p.status() != "zombie" for p in helpers), 30)
    saved = read_results(course, "02_l2")
    assert 0 < len(saved) < 90 and not any(standing.pending for standing in saved.values())
    assert sqlite3.connect(course.gradebook).execute("PRAGMA integrity_check").fetchone() == ("ok",)
    assert (
        f"{90 - len(saved)} marked now" in heldout(course, "grade", "02_l2", "--jobs", "3").stdout
    )
    assert grade(course) == grade(course, "--force", "--jobs", "1")


def test_a_run_leaves_nothing_in_the_temporary_folder(course, tmp_path_factory):
    write_class(course, "02_l2", 4, accidents=False)
    temporary = tmp_path_factory.mktemp("temporary")
    for jobs in ("1", "2"):
        heldout(course, "grade", "02_l2", "--force", "--jobs", jobs, env={"TMPDIR": str(temporary)})
        assert not list(temporary.iterdir())


def test_a_large_class_has_its_pages_written_on_every_core(course):
    write_class(course, "02_l2", 100, accidents=False)
    heldout(course, "grade", "02_l2", "--jobs", "2")
    for student, result in read_results(course, "02_l2").items():
        assert f">{round(result.score, 2):g} of {FULL:g} points" in page(course, student)


def test_due_dates_extensions_and_the_daily_penalty(course):
    configure(
        course.root, "c.Heldout.late_percent_per_day = 10\nc.Heldout.timezone = 'Europe/Paris'"
    )
    for student, time in [
        ("punctual", "2027-03-01 22:59:00 UTC"),
        ("late", "2027-03-02 23:30:00.1 UTC"),
    ]:
        submit(course, student, solved())
        submit(course, student, time, name="timestamp.txt")
    assert "not clear" in heldout(course, "due", "02_l2", "03/01/2027", expect=2).stderr
    heldout(course, "due", "02_l2", "2027-03-01")
    assert scores(grade(course)) == {"late": FULL - 4.8, "punctual": FULL}
    heldout(course, "extend", "02_l2", "late", "1")
    assert all(
        s in page(course, "late")
        for s in ("Due 2027-03-01 23:59 CET", "extended by 1 d", "31 min late", "penalty of 2.4")
    )
    with nbgrader_book(course) as book:
        late = book.find_submission("02_l2", "late")
        assert (late.late_submission_penalty, round(late.total_seconds_late)) == (2.4, 1801)


def test_nbgraders_own_late_plugin_is_obeyed(course):
    configure(course.root, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    submit(course, "late", solved())
    submit(course, "late", "2027-03-05 10:00:00 UTC", name="timestamp.txt")
    heldout(course, "due", "02_l2", "1 March 2027 5pm")
    assert scores(grade(course)) == {"late": 0}


def test_a_dask_cluster_gives_the_local_scores_though_a_worker_dies(course, tmp_path):
    write_class(course, "02_l2", 60)
    local = grade(course, expect=1)
    course.gradebook.unlink()
    elsewhere, info = tmp_path / "elsewhere", tmp_path / "scheduler.json"
    elsewhere.mkdir()

    def dask(*arguments):
        options = [
            "--scheduler-file",
            info,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        return subprocess.Popen(
            [BIN / "dask", *arguments, *options], cwd=elsewhere, stderr=subprocess.DEVNULL
        )

    processes = [
        dask("scheduler", "--port", "0"),
        *(dask("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)),
    ]
    try:
        address = json.loads(
            wait_until(
                lambda: (
                    info.exists() and info.read_text().strip().endswith("}") and info.read_text()
                )
            )
        )["address"]
        command = [BIN / "heldout", "grade", "02_l2", "--json", "--scheduler", address]
        with subprocess.Popen(command, cwd=course.root, stdout=subprocess.PIPE) as run:
            victim = psutil.Process(processes[1].pid)
            wait_until(lambda: len(victim.children(recursive=True)) > 1)  # it is marking someone
            victim.kill()
            assert run.poll() is None
            assert json.loads(run.stdout.read())["students"] == local
        processes[2].kill()
        processes.append(dask("worker", "--no-nanny", "--nthreads", "1"))
        with subprocess.Popen(
            [*command, "--force"], cwd=course.root, stderr=subprocess.PIPE
        ) as run:
            last = psutil.Process(processes[-1].pid)
            wait_until(lambda: len(last.children(recursive=True)) > 1)
            last.kill()
            assert run.wait(90) == 2 and b"has no workers" in run.stderr.read()
    finally:
        for process in processes:
            process.kill()
            process.wait()
