"""Open the gradebook: nbgrader's tables, with Heldout's beside them so that both save together."""

import contextlib
import sqlite3
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from heldout_grader.course.errors import UsageError
from heldout_grader.course.folder import Course

NBGRADER_TABLES = Path(__file__).with_name("nbgrader_schema.sql")
OWN_TABLES = [
    """CREATE TABLE IF NOT EXISTS heldout_record (
        submission_id VARCHAR(32) PRIMARY KEY, fingerprint VARCHAR(128), record TEXT)""",
    "CREATE TABLE heldout_origin (submission_id VARCHAR(32) PRIMARY KEY, origin TEXT)",
    """CREATE TABLE heldout_set_aside (
        submission_id VARCHAR(32), notebook TEXT, cell TEXT, reason TEXT, answer_id TEXT,
        answer TEXT, score FLOAT, out_of FLOAT, extra_credit FLOAT, comment TEXT, stand_in FLOAT)""",
    "CREATE INDEX heldout_set_aside_by_submission ON heldout_set_aside (submission_id)",
]
NEW_ID = "lower(hex(randomblob(16)))"
WAIT_SECONDS = 10
CACHE_KB = 50_000  # a large class's grades are passed over once for each cell
EPOCH = datetime(1970, 1, 1)  # nbgrader stores an extension as a date this long after it
ADVICE = {
    "SQLITE_BUSY": "another program holds it. Close that, and run this again",
    "SQLITE_READONLY": "it or its folder is read-only",
    "SQLITE_CANTOPEN": "it or its folder is not open to you",
    "SQLITE_FULL": "the disk is full. Free some space, and run this again",
    "SQLITE_IOERR": "the disk is full or failing",
}


@contextlib.contextmanager
def connected(course: Course, mode: str) -> Iterator[sqlite3.Connection]:
    """`mode` is SQLite's: "rwc" to write. Any failure of the file becomes one line."""
    address = f"{course.gradebook.as_uri()}?mode={mode}"
    try:
        db = sqlite3.connect(address, timeout=WAIT_SECONDS, isolation_level=None, uri=True)
        with contextlib.closing(db):
            db.execute(f"PRAGMA cache_size = -{CACHE_KB}")
            yield db
    except sqlite3.DatabaseError as error:
        kind = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        why = ADVICE.get(kind, f"it is damaged, or not nbgrader's gradebook ({error})")
        raise UsageError(f"{course.gradebook} cannot be used: {why}.") from error


@contextlib.contextmanager
def reading(course: Course) -> Iterator[sqlite3.Connection]:
    # Not "ro", which could not roll back what a killed run left half written.
    with connected(course, "rw") as db:
        db.execute("PRAGMA query_only = ON")
        db.execute("BEGIN")  # one consistent view, even while a run is writing
        yield db


@contextlib.contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    with db:
        db.execute("BEGIN IMMEDIATE")
        yield


def tables_in(db: sqlite3.Connection) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM sqlite_master")}


def back_up(course: Course) -> None:
    folder, stamp = course.state / "backups", time.strftime("%Y%m%d-%H%M%S")
    folder.mkdir(parents=True, exist_ok=True)
    copy = folder / f"gradebook-{stamp}-{len(list(folder.iterdir())) + 1}.db"
    with reading(course) as source, contextlib.closing(sqlite3.connect(copy)) as target:
        source.backup(target)


def stored_time(moment: datetime | None) -> str | None:
    return moment.isoformat(" ", "microseconds") if moment else None


def stored_span(span: timedelta) -> str | None:
    return stored_time(EPOCH + span) if span else None


def read_time(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


def read_span(text: str | None) -> timedelta:
    return (read_time(text) or EPOCH) - EPOCH
